"""Panoptic quality, F1 and average precision."""

from planspot.metrics.evaluation import Evaluation, evaluate
from planspot.metrics.matching import Segments, published_counts, standard_counts
from planspot.metrics.scores import Panoptic, Quality, Scores

__all__ = ["Evaluation", "Panoptic", "Quality", "Scores", "Segments", "evaluate", "published_counts", "standard_counts"]
