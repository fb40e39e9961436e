"""Recognise lettering that a file holds as shapes and not as text. See docs/scale.md."""

from planspot.recognition.lettering import add_recognised_texts, find_lettering
from planspot.recognition.recogniser import (
    IMAGE_HEIGHT,
    IMAGE_MARGIN,
    MAX_ASPECT_RATIO,
    MIN_CONFIDENCE,
    recognise_lines,
)

__all__ = [
    "IMAGE_HEIGHT",
    "IMAGE_MARGIN",
    "MAX_ASPECT_RATIO",
    "MIN_CONFIDENCE",
    "add_recognised_texts",
    "find_lettering",
    "recognise_lines",
]
