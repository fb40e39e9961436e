"""Read the annotations that affect a drawing: AutoCAD's comments on SHX text, and opaque mark-ups."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from planspot.core import Box
from planspot.readers.pdf.layers import OptionalContent
from planspot.readers.pdf.streams import get_entry, get_items

HIDDEN_FLAGS = 2 | 32  # Hidden and NoView.
FILL_KEYS = {"/Square": "/IC", "/Circle": "/IC", "/Polygon": "/IC", "/FreeText": "/C"}
CIRCLE_VERTEX_COUNT = 32


@dataclass
class Annotations:
    """The annotations of one page, in its default user space."""

    comments: list[tuple[str, Box]] = field(default_factory=list)  # Text that is also drawn as strokes in the box.
    covers: list[list[float]] = field(default_factory=list)  # The coordinates of each opaque polygon.
    skipped_count: int = 0


def read_annotations(page: Any, layers: OptionalContent) -> Annotations:
    """Read the annotations of a pypdf page, except those in hidden layers."""
    annotations = Annotations()
    for annotation in get_items(page, "/Annots"):
        box = _get_numbers(annotation, "/Rect")
        if len(box) != 4 or not layers.is_visible(get_entry(annotation, "/OC", None)):
            continue
        (x0, x1), (y0, y1) = sorted(box[::2]), sorted(box[1::2])
        if get_entry(annotation, "/T", "") == "AutoCAD SHX Text" and (text := get_entry(annotation, "/Contents", "")):
            annotations.comments.append((str(text), (x0, y0, x1, y1)))
            continue
        annotations.skipped_count += 1
        if _is_opaque(annotation):
            annotations.covers.append(_get_outline(annotation, (x0, y0, x1, y1)))
    return annotations


def _get_numbers(dictionary: Any, key: str) -> list[float]:
    return [float(item) for item in get_items(dictionary, key) if isinstance(item, int | float)]


def _is_opaque(annotation: Any) -> bool:
    return (
        bool(_get_numbers(annotation, FILL_KEYS.get(str(get_entry(annotation, "/Subtype", "")), "")))
        and not int(sum(_get_numbers(annotation, "/F"))) & HIDDEN_FLAGS
        and all(value >= 1 for key in ("/CA", "/ca", "/FillOpacity") for value in _get_numbers(annotation, key))
        and get_entry(annotation, "/BM", "/Normal") == "/Normal"
        and "/CL" not in annotation  # The box of a callout includes its leader.
    )


def _get_outline(annotation: Any, box: Box) -> list[float]:
    x0, y0, x1, y1 = box
    if len(vertices := _get_numbers(annotation, "/Vertices")) >= 6:
        return vertices[: len(vertices) // 2 * 2]
    if annotation["/Subtype"] != "/Circle":
        return [x0, y0, x1, y0, x1, y1, x0, y1]
    angle = np.linspace(0, 2 * np.pi, CIRCLE_VERTEX_COUNT, endpoint=False)
    return (np.c_[x0 + x1 + (x1 - x0) * np.cos(angle), y0 + y1 + (y1 - y0) * np.sin(angle)] / 2).ravel().tolist()
