"""Convert one chunk to named arrays, which training and the ONNX graph both take. Nothing is padded to a batch."""

import numpy as np

from planspot.core import Array, Drawing, Shape, Strokes
from planspot.core.arrays import factorize
from planspot.models.graph.features import compute_signed_log
from planspot.models.tiled.config import GRAPH_ENCODERS, TiledModelConfig
from planspot.models.tiled.neighbourhoods import (
    build_graph,
    build_levels,
    compute_chord_angles,
    compute_stroke_centres,
    sample_dense_points,
    sample_farthest_points,
)

ChunkInputs = dict[str, Array]
FEATURE_WIDTHS = {"position": 2, "direction": 2, "shape": 4}  # Every other feature is a scalar.
IMAGENET_MEAN, IMAGENET_STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
MAX_BRIGHTNESS = 0.75  # White strokes must remain visible on the white background.
MAX_DENSE_POINTS = 120_000


def count_features(config: TiledModelConfig) -> int:
    return sum(FEATURE_WIDTHS.get(name, 1) for name in config.features) + 3 * config.colour_prior


def select_longest_strokes(strokes: Strokes, count: int) -> Array:
    """Return the rows of the `count` longest strokes, in ascending row order."""
    return np.sort(np.argsort(-strokes.lengths, kind="stable")[:count])


def _compute_stroke_features(drawing: Drawing, centres: Array, config: TiledModelConfig) -> Array:
    strokes, angles = drawing.strokes, compute_chord_angles(drawing.strokes)
    position = (centres - centres.mean(0)) / config.chunk_mm
    columns = {
        "position": position,
        "angle": angles,
        "polar_angle": np.arctan2(position[:, 1], position[:, 0]) / np.pi,
        "direction": np.c_[np.cos(2 * angles), np.sin(2 * angles)],
        "length": np.minimum(strokes.lengths / config.chunk_mm, 1),
        "log_length": 4 * compute_signed_log(strokes.lengths) - 3,
        "shape": np.eye(4)[np.minimum(strokes.shape, Shape.ELLIPSE)],
        "lineweight": drawing.lineweight / max(drawing.lineweight.max(), 1e-6),
    }
    return np.column_stack([columns[name] for name in config.features])


def render_chunk(strokes: Strokes, colours: Array, chunk_mm: float, pixels: int) -> Array:
    """Rasterise on white, from 0 to 1, shape (3, pixels, pixels). The row index increases with y."""
    pixel_mm = chunk_mm / pixels
    points, rows = sample_dense_points(strokes, pixel_mm / 2)
    x, y = np.clip(points / pixel_mm, 0, pixels - 1).astype(np.int64).T
    coverage = (strokes.lengths / np.bincount(rows) / pixel_mm)[rows]
    darkness = [
        np.bincount(y * pixels + x, coverage * (1 - MAX_BRIGHTNESS * channel[rows]), pixels**2) for channel in colours.T
    ]
    return np.exp(-np.stack(darkness).astype(np.float32)).reshape(3, pixels, pixels)


def compute_chunk_inputs(drawing: Drawing, config: TiledModelConfig, priors: bool = False) -> ChunkInputs:
    """Return the network's inputs.

    Args:
        drawing: One or more strokes with coordinates from 0 to `config.chunk_mm`.
        config: Selects the arrays.
        priors: If false, all strokes count as black and on one layer.
    """
    strokes, centres = drawing.strokes, compute_stroke_centres(drawing.strokes)
    colours = ((drawing.colour[:, None] >> [16, 8, 0]) & 255) / 255 * (priors and config.colour_prior)
    features = _compute_stroke_features(drawing, centres, config)
    inputs = {"features": np.c_[features, colours] if config.colour_prior else features}
    inputs["centres"] = centres / config.chunk_mm
    if config.encoder in GRAPH_ENCODERS:
        inputs |= build_graph(strokes, centres, config)
    elif config.encoder == "ptv3":
        spacing_mm = max(config.spacing_mm, strokes.lengths.sum() / MAX_DENSE_POINTS)
        points, inputs["stroke"] = sample_dense_points(strokes, spacing_mm)
        inputs |= build_levels(points, np.searchsorted(inputs["stroke"], np.arange(len(strokes))), config)
    else:
        inputs |= build_levels(centres, np.arange(len(strokes)), config)
    if config.pixels:
        image = render_chunk(strokes, colours, config.chunk_mm, config.pixels)
        # Unless pretrained weights expect otherwise, the background is 0, so that it does not dominate the norms.
        zero = IMAGENET_MEAN[:, None, None] if config.image_norm == "frozen" else 1
        inputs["image"] = (image - zero) / IMAGENET_STD[:, None, None]
    if config.layer_prior:
        inputs["layer"] = factorize(drawing.layer * priors)
    if config.anchored:
        inputs["anchors"] = sample_farthest_points(centres, config.queries)
    return {name: table.astype(np.float32 if table.dtype.kind == "f" else np.int64) for name, table in inputs.items()}
