"""`ViewClassifier`: the probability of each kind of view, given the features of its content."""

import json
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from planspot.core import Array

DEFAULT_PATH = Path(__file__).with_name("classifier.json")
MAX_DEVIATIONS = 3.5  # Standardised features are clipped, so that an unusual view is not extrapolated.
DECIMALS = 3


@dataclass(frozen=True, eq=False)
class ViewClassifier:
    """A perceptron with one hidden layer, which `benchmarks/view_classifier.py` fits."""

    kinds: list[str]
    features: list[str]
    mean: Array  # shape (feature_count,)
    deviation: Array
    hidden_weights: Array  # shape (feature_count, hidden_count)
    hidden_bias: Array
    output_weights: Array  # shape (hidden_count, kind_count)
    output_bias: Array

    @staticmethod
    @cache
    def default() -> "ViewClassifier":
        """Return the shipped classifier."""
        record = json.loads(DEFAULT_PATH.read_text(encoding="utf-8"))
        return ViewClassifier(
            record.pop("kinds"), record.pop("features"), **{k: np.array(v) for k, v in record.items()}
        )

    def format_json(self) -> str:
        """Return the contents of a file such as DEFAULT_PATH."""
        arrays = {field.name: getattr(self, field.name).round(DECIMALS).tolist() for field in fields(self)[2:]}
        return json.dumps({"kinds": self.kinds, "features": self.features, **arrays}, separators=(",", ":")) + "\n"

    def predict_probabilities(self, features: dict[str, float]) -> dict[str, float]:
        """Return the probability of each of `kinds` for a view with `features`."""
        inputs = standardise_features(np.array([features[name] for name in self.features]), self.mean, self.deviation)
        logits = np.maximum(inputs @ self.hidden_weights + self.hidden_bias, 0) @ self.output_weights + self.output_bias
        weights = np.exp(logits - logits.max())
        return dict(zip(self.kinds, (weights / weights.sum()).tolist(), strict=True))


def standardise_features(values: Array, mean: Array, deviation: Array) -> Array:
    """Return the inputs of the classifier for feature `values` of shape (..., feature_count)."""
    return ((values - mean) / deviation).clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)
