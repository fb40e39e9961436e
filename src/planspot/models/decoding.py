"""Decoding that all architectures share: class families and score calibration."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from planspot.core import Array, Taxonomy

# Classes so similar that the model splits its probability between them. A family competes as one class.
FAMILIES = (
    ("furniture", "fixture", "appliance"),
    ("window", "curtain_wall"),
    ("stair", "escalator"),
    ("label", "marker", "other"),
)


def compute_family_matrix(taxonomy: Taxonomy) -> Array:
    """Return a matrix, shape (classes, classes), that is 1 where two classes are equal or of one family."""
    matrix = np.eye(len(taxonomy), dtype=np.float32)
    for names in FAMILIES:
        labels = [taxonomy.names.index(name) for name in names if name in taxonomy.names]
        matrix[np.ix_(labels, labels)] = 1
    return matrix


def select_class(probabilities: Array, families: Array) -> tuple[Array, Array]:
    """Return each row's most probable class within its most probable family, and that family's probability."""
    family_probabilities = probabilities @ families
    label = (family_probabilities + 1e-3 * probabilities).argmax(1)
    return label, family_probabilities[np.arange(len(label)), label]


@dataclass(frozen=True)
class ScoreCalibrator:
    """A logistic regression from a proposed symbol's features to the probability that it is correct."""

    # The unfitted default is the class probability, reduced for symbols of few strokes.
    weights: tuple[float, ...] = (0.7, 0.5, 0, -3, 0, 0, 0, 0)
    offsets: tuple[float, ...] = ()

    def compute_scores(self, features: Array, label: Array) -> Array:
        """Return the score, shape (n,), of proposals with `features`, shape (n, 8), and class `label`."""
        return expit(features @ self.weights + (np.array(self.offsets)[label] if self.offsets else 0))
