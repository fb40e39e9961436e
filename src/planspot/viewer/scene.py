"""Serialisation of a drawing for the browser canvas: JSON, with large arrays in base64."""

import base64
from pathlib import Path
from typing import Any

import numpy as np

from planspot.core import LOW_SCORE_THRESHOLD, Array, Spotting

STATIC = Path(__file__).with_name("static")
MAX_FLOAT32_EXTENT_MM = 1e6  # Up to this distance from the origin, float32 is accurate to 0.03 mm.


def pack_array(values: Array, dtype: str) -> dict[str, str]:
    """Encode `values` as `dtype`, for `unpackArrays` in data.js to decode into a typed array."""
    little_endian = np.ascontiguousarray(values, np.dtype(dtype).newbyteorder("<"))
    return {"dtype": dtype, "base64": base64.b64encode(little_endian.tobytes()).decode()}


def build_scene(spotting: Spotting) -> dict[str, Any]:
    """Return the geometry, texts and classes, in millimetres relative to "origin" to preserve precision."""
    drawing = spotting.drawing
    texts = drawing.texts
    corners = np.reshape(drawing.extent_mm, (2, 2))
    origin = corners.mean(0)
    precision = "float32" if (corners[1] - origin).max() < MAX_FLOAT32_EXTENT_MM else "float64"
    return {
        "origin": origin.tolist(),
        "extent": (corners - origin).ravel().tolist(),
        "points": pack_array(drawing.strokes.points - origin, precision),
        "offsets": pack_array(drawing.strokes.offsets, "int32"),
        "sweep": pack_array(drawing.strokes.sweep, "float32"),
        "layer": pack_array(drawing.layer, "int32"),
        "layers": list(drawing.layers),
        "texts": {
            "content": texts.content.tolist(),
            "position": pack_array(texts.position - origin, precision),
            "height": pack_array(texts.height, "float32"),
            "angle": pack_array(texts.angle, "float32"),
        },
        "classes": [{"name": name, **entry} for name, entry in spotting.taxonomy.to_dict().items()],
        "lowScoreThreshold": LOW_SCORE_THRESHOLD,
    }
