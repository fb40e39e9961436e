"""Masks of the strokes that play a part in view detection."""

import numpy as np

from planspot.core import CLASS_OF_ORIGIN, Array, Shape, Spotting, Strokes
from planspot.core.geometry.arcs import compute_chord_lengths

# The classes that every plan of a floor shows, whatever its trade.
FABRIC_CLASSES = ("wall", "curtain_wall", "door", "window", "column", "stair", "lift", "escalator")
NOTATION_CLASSES = ("axis", "dimension", "label", "marker")
SWING_LENGTH_MM = (700, 2_100)
SWING_CHORD_RATIO = (0.85, 0.96)  # chord over arc length; 0.9 for a quarter circle
ALL_ROWS = slice(None)


def get_class_mask(spotting: Spotting, names: tuple[str, ...], rows: Array | slice = ALL_ROWS) -> Array:
    """Return whether the class of each stroke in `rows` is one of `names`."""
    return np.array([*(name in names for name in spotting.taxonomy.names), False])[spotting.label[rows]]


def get_notation_mask(spotting: Spotting, rows: Array | slice = ALL_ROWS) -> Array:
    """Return whether each stroke in `rows` is notation, by its class or its entity type."""
    is_annotation = np.isin(spotting.drawing.origin[rows], list(CLASS_OF_ORIGIN))
    return is_annotation | get_class_mask(spotting, NOTATION_CLASSES, rows)


def find_swings(strokes: Strokes) -> Array:
    """Return a mask of the curves with the size and shape of a door swing."""
    lengths = strokes.lengths
    is_swing = (strokes.shape != Shape.LINE) & (lengths >= SWING_LENGTH_MM[0]) & (lengths <= SWING_LENGTH_MM[1])
    ratios = compute_chord_lengths(strokes[is_swing]) / lengths[is_swing]
    is_swing[is_swing] = (ratios >= SWING_CHORD_RATIO[0]) & (ratios <= SWING_CHORD_RATIO[1])
    return is_swing
