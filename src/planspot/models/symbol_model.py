"""The fitted parameters of the symbol-level model, which `graph.symbols` applies."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from planspot.core import Array

Weights = dict[str, float]
Features = Iterable[tuple[str, Array]]


@dataclass(frozen=True)
class SymbolModel:
    """Three linear models and the usual sizes of symbols.

    All keys are names of features, classes or kinds, and a missing one has no effect. A model therefore remains valid
    for another taxonomy.

    Attributes:
        sizes: Per class or kind, the means and standard deviations of the logarithms of a symbol's length and depth.
        outcome: A conditional logit model of a candidate's class and kind.
        whole: A logistic model of whether a candidate is exactly one symbol.
        match: A logistic model of whether a selected candidate matches a true symbol of its class.
    """

    sizes: dict[str, tuple[float, ...]]
    outcome: Weights
    whole: Weights
    match: Weights

    @staticmethod
    def from_dict(values: dict[str, Any]) -> "SymbolModel":
        """Build a model from its JSON form. Raise ValueError, TypeError or LookupError if it is not one."""
        sizes = {name: tuple(np.array(row, float).reshape(4).tolist()) for name, row in values["sizes"].items()}
        parts = ({name: float(x) for name, x in values[key].items()} for key in ("outcome", "whole", "match"))
        return SymbolModel(sizes, *parts)


def compute_logits(weights: Weights, features: Features) -> Array:
    """Return the weighted sum of the named `features`, whose shapes must broadcast."""
    return np.asarray(sum(np.float32(weights.get(name, 0)) * values for name, values in features))
