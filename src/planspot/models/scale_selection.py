"""Choose among candidate scales by the model's confidence, which peaks at a plan's true size."""

import numpy as np

from planspot.core import Drawing, Origin, make_transform
from planspot.models.architecture import Spotter

SAMPLE_STROKES = 6000
# Any geometry resembles annotation at some scale, so only building elements vote.
VOTING_CLASSES = ("wall", "door", "window", "column", "stair", "furniture", "fixture")
MIN_ADVANTAGE = 1.1  # The factor by which an alternative must outscore the reader's estimate.


def find_best_scale(drawing: Drawing, spotter: Spotter) -> float:
    """Return the drawing's `mm_per_unit` or the alternative at which `spotter` is most confident."""
    strokes = drawing.strokes[drawing.origin != Origin.GLYPH]
    if len(strokes) > SAMPLE_STROKES:
        middles = strokes.ends.mean(1)
        distance = np.abs(middles - middles[np.argsort(middles[:, 0])[len(middles) // 2]]).max(1)
        strokes = strokes[np.argpartition(distance, SAMPLE_STROKES)[:SAMPLE_STROKES]]
    voting_labels = [label for label, name in enumerate(spotter.taxonomy.names) if name in VOTING_CLASSES]

    def compute_confidence(mm_per_unit: float) -> float:
        scale_factor = mm_per_unit / drawing.scale.mm_per_unit
        result = spotter.spot(
            Drawing.of(strokes.apply_transform(make_transform(scale_x=scale_factor, scale_y=scale_factor)))
        )
        confidence = strokes.weights * result.score**4
        # The square root favours a scale at which all classes are detected over one at which a single class is.
        return float(np.sqrt(np.bincount(result.label, confidence, len(spotter.taxonomy))[voting_labels]).sum())

    current = drawing.scale.mm_per_unit
    return max(
        (current, *drawing.scale.alternatives),
        key=lambda value: compute_confidence(value) * (MIN_ADVANTAGE if value == current else 1),
    )
