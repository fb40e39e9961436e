"""Random sampling: independent draws (`RandomSampler`) and draws that are cached per plan (`StyleSampler`)."""

import math
import random
from collections.abc import Callable, Hashable, Mapping
from typing import Any, Self, TypeVar

import numpy as np

T = TypeVar("T")


class RandomSampler(random.Random):
    """A source of scalar samples, for which the standard library has less call overhead than NumPy."""

    @classmethod
    def from_numpy(cls, numpy_rng: np.random.Generator) -> Self:
        """Create a sampler that is seeded by one draw from `numpy_rng`."""
        return cls(int(numpy_rng.integers(2**62)))

    def spawn_numpy_rng(self) -> np.random.Generator:
        """Create a NumPy generator that is seeded by one draw from this sampler."""
        return np.random.default_rng(self.getrandbits(62))

    def sample_bool(self, probability: float) -> bool:
        return self.random() < probability

    def sample_sign(self) -> int:
        return 1 if self.sample_bool(0.5) else -1

    def sample_log_uniform(self, low: float, high: float) -> float:
        return low * math.exp(self.random() * math.log(high / low))

    def sample_weighted(self, weights: Mapping[T, float]) -> T:
        """Return a key of `weights` with probability proportional to its value."""
        return self.choices(list(weights), list(weights.values()))[0]

    def choose(self, *options: T) -> T:
        """Return one of `options` uniformly. Repeating an option increases its probability."""
        return options[int(self.random() * len(options))]


class StyleSampler:
    """The design or drafting conventions of one plan.

    Each `get_` method samples a value on the first call with a `key`, and returns the cached value afterwards.
    """

    def __init__(self, rng: RandomSampler) -> None:
        self.rng = rng
        self._cache: dict[Hashable, Any] = {}

    def get_or_create(self, key: Hashable, factory: Callable[..., T], *arguments: Any) -> T:
        if key not in self._cache:
            self._cache[key] = factory(*arguments)
        return self._cache[key]

    def get_scope(self, *key: Hashable) -> "StyleSampler":
        """Return a nested sampler with its own key namespace, for example for doors."""
        return self.get_or_create(key, StyleSampler, self.rng)

    def get_bool(self, key: str, probability: float) -> bool:
        return self.get_or_create(key, self.rng.sample_bool, probability)

    def get_uniform(self, key: str, low: float, high: float) -> float:
        return self.get_or_create(key, self.rng.uniform, low, high)

    def get_log_uniform(self, key: str, low: float, high: float) -> float:
        return self.get_or_create(key, self.rng.sample_log_uniform, low, high)

    def get_optional(self, key: str, probability: float, low: float, high: float) -> float:
        """Return a log-uniform value in [`low`, `high`] with `probability`, and otherwise 0."""
        return self.get_log_uniform(key, low, high) if self.get_bool(f"has {key}", probability) else 0.0

    def get_choice(self, key: str, weights: Mapping[T, float]) -> T:
        return self.get_or_create(key, self.rng.sample_weighted, weights)

    def sample_occurrence(self, key: str, probability: float, low: float = 0.3, high: float = 1.0) -> bool:
        """Sample a new boolean on every call, at the cached rate that `get_optional` returns for these arguments."""
        return self.rng.sample_bool(self.get_optional(key, probability, low, high))
