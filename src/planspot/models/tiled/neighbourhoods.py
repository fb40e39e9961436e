"""Point sampling, the pooling hierarchy of the point encoders, and the stroke graph of the graph encoders.

The keys of the returned tables are input names of stored ONNX graphs.
"""

import numpy as np
from scipy.spatial import cKDTree

from planspot.core import Array, Strokes
from planspot.core.arrays import compute_group_means, compute_ragged_indices, factorize
from planspot.models.graph.features import ALIGNED, TOUCHING_MM, compute_signed_log
from planspot.models.tiled.config import TiledModelConfig

OFFSET_FEATURES = 3
PADDING_INDEX = -1  # Marks an unused entry of an index table.
SAMPLED_FRACTION = 0.25  # Of the points, per level of farthest-point sampling.
INTERPOLATED = 3
CURVE_BITS = 12
GRAPH_EDGE_FEATURES = OFFSET_FEATURES + 5
GRAPH_RADIUS_MM = 300.0


def interpolate_strokes(strokes: Strokes, rows: Array, fractions: Array) -> Array:
    """Return the point at each of `fractions` along the stroke in the corresponding entry of `rows`."""
    paths = strokes.flattened()
    steps = np.hypot(*np.diff(paths.points, axis=0).T)
    # A step of 1 between strokes keeps the distances increasing.
    steps[paths.offsets[1:-1] - 1] = 1
    travelled = np.r_[0, np.cumsum(steps)]
    start, end = travelled[paths.offsets[rows]], travelled[paths.offsets[rows + 1] - 1]
    return np.stack([np.interp(start + fractions * (end - start), travelled, axis) for axis in paths.points.T], 1)


def compute_stroke_centres(strokes: Strokes) -> Array:
    """Return the mean of four samples per stroke: its ends and thirds, or its quadrant points if closed."""
    is_closed = np.abs(strokes.ends[:, 0] - strokes.ends[:, 1]).max(1) < 1e-6
    rows, index = compute_ragged_indices(np.full(len(strokes), 4))
    return interpolate_strokes(strokes, rows, index / (3 + is_closed[rows])).reshape(-1, 4, 2).mean(1)


def sample_dense_points(strokes: Strokes, spacing_mm: float) -> tuple[Array, Array]:
    """Return evenly spaced points, at least one per stroke, and the stroke of each."""
    counts = np.maximum(np.ceil(strokes.lengths / spacing_mm), 1).astype(np.int64)
    rows, index = compute_ragged_indices(counts)
    return interpolate_strokes(strokes, rows, (index + 0.5) / counts[rows]), rows


def sample_farthest_points(points: Array, count: int) -> Array:
    """Return the rows of `count` points by farthest-point sampling, starting nearest to the centroid."""
    positions = (points @ [1, 1j]).astype(np.complex64)
    chosen, gap = [int(np.abs(positions - positions.mean()).argmin())], np.full(len(points), np.inf, np.float32)
    for _ in range(min(count, len(points)) - 1):
        np.minimum(gap, np.abs(positions - positions[chosen[-1]]), out=gap)
        gap[chosen[-1]] = -1
        chosen.append(int(gap.argmax()))
    return np.array(chosen)


def encode_offsets(offsets_mm: Array) -> Array:
    """Return x, y and distance on a signed logarithmic scale, shape (..., OFFSET_FEATURES)."""
    return compute_signed_log(np.concatenate([offsets_mm, np.linalg.norm(offsets_mm, axis=-1, keepdims=True)], -1))


def query_nearest(points: Array, queries: Array, count: int) -> tuple[Array, Array]:
    """Return the distances and rows of the nearest `points`, padded with infinity and PADDING_INDEX."""
    distances, rows = cKDTree(points).query(queries, list(range(1, count + 1)))
    return distances, np.where(rows == len(points), PADDING_INDEX, rows)


def _pool_by_grid(points: Array, cell_mm: float) -> tuple[Array, dict[str, Array]]:
    """Pool each grid cell, as Point Transformer V2 and V3 do. Unpooling copies a cell to its members."""
    cell = factorize(np.floor(points / cell_mm).astype(np.int64))
    tables = {"children": np.arange(len(points)), "parents": cell, "above": cell[:, None]}
    return compute_group_means(points, cell), tables | {"shares": np.ones((len(points), 1))}


def _pool_by_sampling(points: Array, neighbours: int) -> tuple[Array, dict[str, Array]]:
    """Pool around sampled points, as the first Point Transformer does. Unpooling interpolates."""
    coarse = points[sample_farthest_points(points, int(np.ceil(len(points) * SAMPLED_FRACTION)))]
    children = query_nearest(points, coarse, neighbours)[1]
    distances, above = query_nearest(coarse, points, INTERPOLATED)
    weights = 1 / (distances + 1e-3)
    tables = {"children": children[children != PADDING_INDEX], "parents": np.nonzero(children != PADDING_INDEX)[0]}
    return coarse, tables | {"above": np.maximum(above, 0), "shares": weights / weights.sum(1, keepdims=True)}


def _split_patches(points: Array, size: int, chunk_mm: float) -> tuple[Array, Array]:
    """Return patches of `size` points along a Z-order curve, and each point's index in the flat patches."""
    cells = np.clip(points / chunk_mm * (1 << CURVE_BITS), 0, (1 << CURVE_BITS) - 1).astype(np.int64)
    bits = np.arange(CURVE_BITS)
    order = np.argsort((((cells[..., None] >> bits) & 1) << 2 * bits).sum(2) @ [1, 2], kind="stable")
    return np.pad(order, (0, -len(order) % size), constant_values=PADDING_INDEX).reshape(-1, size), np.argsort(order)


def build_levels(points: Array, stroke_points: Array, config: TiledModelConfig) -> dict[str, Array]:
    """Return the tables of all levels, with the level as a suffix. `stroke_points` gives each stroke's point."""
    tables: dict[str, Array] = {}
    for level_index in range(len(config.widths)):
        level: dict[str, Array] = {}
        if level_index:
            fine = points
            if config.encoder == "ptv1":
                points, level = _pool_by_sampling(fine, config.neighbours)
            else:
                points, level = _pool_by_grid(fine, config.cell_mm * config.cell_growth ** (level_index - 1))
            level["drops"] = encode_offsets(fine[level["children"]] - points[level["parents"]])
            stroke_points = level["above"][stroke_points, 0]
        rows = query_nearest(points, points, config.neighbours)[1]
        level |= {"neighbours": rows, "offsets": encode_offsets(points[rows] - points[:, None])}
        level |= {"positions": points / config.chunk_mm, "owner": stroke_points}
        if config.encoder == "ptv3":
            for direction, axes in (("across", points), ("down", points[:, ::-1])):
                level[f"patches_{direction}"], level[f"places_{direction}"] = _split_patches(
                    axes, config.patch, config.chunk_mm
                )
        tables |= {f"{name}{level_index}": table for name, table in level.items()}
    return tables


def compute_chord_angles(strokes: Strokes) -> Array:
    """Return each chord's angle from -π/2 to π/2, independently of the stroke's direction."""
    x, y = (strokes.ends[:, 1] - strokes.ends[:, 0]).round(6).T
    return np.pi / 2 - (np.pi / 2 - np.arctan2(y, x)) % np.pi


def _find_nearest_by_ends(strokes: Strokes, count: int) -> tuple[Array, Array]:
    """Return the endpoint distances and rows of the nearest strokes, each stroke itself first."""
    tips, self_index = strokes.ends.reshape(-1, 2), np.arange(len(strokes))[:, None]
    gaps, end_rows = (table.reshape(len(strokes), -1) for table in query_nearest(tips, tips, 2 * count))
    gaps, rows = np.c_[np.full(len(self_index), -1), gaps], np.c_[self_index, end_rows // 2]
    order = np.lexsort((gaps, rows))
    gaps, rows = np.take_along_axis(gaps, order, 1), np.take_along_axis(rows, order, 1)
    gaps[:, 1:][rows[:, 1:] == rows[:, :-1]] = np.inf
    order = np.argsort(gaps, 1, kind="stable")[:, :count]
    return np.take_along_axis(gaps, order, 1), np.take_along_axis(rows, order, 1)


def build_graph(strokes: Strokes, centres: Array, config: TiledModelConfig) -> dict[str, Array]:
    """Return the graph of CADTransformer and GAT-CADNet, in which strokes with nearby ends are neighbours."""
    gaps, rows = _find_nearest_by_ends(strokes, config.neighbours)
    rows = np.where(gaps < (GRAPH_RADIUS_MM if config.encoder == "graph" else np.inf), rows, PADDING_INDEX)
    offsets = encode_offsets(centres[rows] - centres[:, None])
    angles, lengths = compute_chord_angles(strokes), strokes.lengths + 1e-6
    sine = np.abs(np.sin(angles[rows] - angles[:, None]))
    ratio = lengths[:, None] / (lengths[:, None] + lengths[rows])
    relations = np.stack([sine, ratio, sine < ALIGNED, sine**2 > 1 - ALIGNED**2, gaps < TOUCHING_MM], 2)
    return {"neighbours0": rows, "offsets0": offsets, "edges": np.concatenate([offsets, relations], 2)}
