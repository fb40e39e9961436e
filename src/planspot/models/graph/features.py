"""Extract node features, edge features and, for the image pathway, raster tiles."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from planspot.core import UNKNOWN, Array
from planspot.core.arrays import compute_ragged_indices
from planspot.models.graph.structure import Graph

NODE_FEATURES, EDGE_FEATURES = 24, 32
PRIOR_NODE_FEATURES, PRIOR_EDGE_FEATURES = 2, 4  # Appended for a network with priors.
TOUCHING_MM = 3.0
ALIGNED = 0.02  # The sine of the largest angle between parallel nodes.
PIXEL_MM = 60.0
TILE, MARGIN = 96, 16  # pixels
SIDE = TILE + 2 * MARGIN
MIN_TILE_NODES = 8


def get_feature_counts(priors: bool) -> tuple[int, int]:
    """Return the number of features per node and per edge."""
    return NODE_FEATURES + priors * PRIOR_NODE_FEATURES, EDGE_FEATURES + priors * PRIOR_EDGE_FEATURES


def compute_signed_log(mm: Array, xp: ModuleType = np) -> Array:
    """Compress lengths: linear below 10 mm and logarithmic above, with the sign preserved."""
    return xp.copysign(xp.log(abs(mm) * 0.1 + 1), mm) * 0.25


class NodeTable(NamedTuple):
    """What edge features are computed from: NumPy arrays or torch tensors with one row per node."""

    origin: Any  # The midpoint of the chord, as a complex number.
    # Relative to the origin, so that they stay precise in float32.
    chain_start: Any
    chain_end: Any
    centre: Any
    inverse_rotation: Any
    half: Any  # Of the chord's length.
    radius: Any
    log_length: Any  # Of the chain.
    layer: Any
    reference: Any

    @staticmethod
    def from_graph(graph: Graph) -> "NodeTable":
        nodes = graph.nodes
        origin = (nodes.start + nodes.end) / 2
        centre, radius = nodes.fit_circles()
        return NodeTable(
            origin,
            chain_start=(nodes.chain_start - origin).astype(np.complex64),
            chain_end=(nodes.chain_end - origin).astype(np.complex64),
            centre=(centre - origin).astype(np.complex64),
            inverse_rotation=nodes.direction.conj().astype(np.complex64),
            half=(np.abs(nodes.end - nodes.start) / 2).astype(np.float32),
            radius=radius.astype(np.float32),
            log_length=np.log(nodes.chain_length).astype(np.float32),
            layer=graph.layer.astype(np.int32),
            reference=graph.reference.astype(np.int32),
        )


class FeatureExtractor:
    """Computes a graph's features one slice of nodes at a time, so that the work stays in the CPU cache."""

    def __init__(self, graph: Graph, priors: bool = False) -> None:
        self.graph = graph
        self.priors = priors
        self.table = NodeTable.from_graph(graph)

    def compute_node_features(self, rows: slice = slice(None)) -> Array:
        """Return the features of the nodes in `rows`, shape (rows, features)."""
        nodes = self.graph.nodes[rows]
        table = NodeTable(*(column[rows] for column in self.table))
        half, radius = table.half, table.radius
        rise = ((nodes.middle - table.origin) * table.inverse_rotation).imag
        size = table.log_length - 6
        turning = np.minimum(nodes.chain_turning, 13)
        span = np.abs(nodes.chain_end - nodes.chain_start) / nodes.chain_length
        slant = ((nodes.direction * self.graph.dominant_direction.conjugate()) ** 4).real
        columns = [
            *(compute_signed_log(2 * half), size / 2, np.maximum(size - 2, 0), compute_signed_log(radius), radius > 0),
            *(np.tanh(3 * rise / (half + 1)), np.tanh(3 * np.abs(rise) / (half + 1)), turning / 3, span, span < 0.01),
            *(np.abs(turning - np.pi / 2) < 0.15, np.exp(-4 * np.log((radius + 1) / 850) ** 2)),
            *(2 * nodes.position, 2 * np.abs(nodes.position), slant, slant > 0.99),
            *(compute_signed_log(np.abs(tip)) for tip in (table.chain_start, table.chain_end)),
            *(wave(size * rate) for wave in (np.sin, np.cos) for rate in (1, 2, 4)),
        ]
        if self.priors:
            columns += [table.layer != UNKNOWN, table.reference != UNKNOWN]
        return np.stack(columns, 1, dtype=np.float32)

    def compute_edge_features(self, rows: slice = slice(None)) -> Array:
        """Return edge features in each node's frame, shape (rows, neighbours, features)."""
        other = self.graph.neighbours[rows].astype(np.intp)
        is_other = other != np.arange(*rows.indices(len(self.graph)))[:, None]
        columns = compute_edge_columns(self.table, rows, other, is_other, self.priors, np)
        return (np.stack(columns, dtype=np.float32) * is_other).transpose(1, 2, 0)


def compute_edge_columns(
    table: NodeTable, rows: slice, other: Any, is_other: Any, priors: bool, xp: ModuleType
) -> list[Any]:
    """Return one array per edge feature, each of the shape of `other`.

    Args:
        table: All nodes of the graph.
        rows: The nodes whose edges to describe.
        other: Their neighbours, shape (rows, neighbours).
        is_other: False where a neighbour is the node itself, as padding.
        priors: Whether to append the features of layers and block references.
        xp: The module of the arrays: numpy, or torch, so that training computes the features on its device.
    """

    def compress(mm: Any) -> Any:
        return compute_signed_log(mm, xp)

    def compute_norm(x: Any, y: Any) -> Any:
        return xp.sqrt(x * x + y * y)

    def split_complex(points: Any) -> tuple[Any, Any]:
        return points.real + 0, points.imag + 0  # Contiguous copies.

    source = NodeTable(*(column[rows, None] for column in table))
    target = NodeTable(*(column[other] for column in table))
    rotation, half, other_half = source.inverse_rotation, source.half, target.half
    offset = xp.asarray(target.origin - source.origin, dtype=xp.complex64) * rotation
    x, y = split_complex(offset)
    cos, sin = split_complex(target.inverse_rotation.conj() * rotation)
    # The neighbour's ends in the node's frame, and the node's ends in the neighbour's frame.
    target_ends = [(x + side * other_half * cos, y + side * other_half * sin) for side in (-1, 1)]
    source_ends = [((side * half - x) * cos - y * sin, (x - side * half) * sin - y * cos) for side in (-1, 1)]
    corner = xp.minimum(*(compute_norm(abs(u) - half, v) for u, v in target_ends))
    gap_to_source = xp.minimum(*(compute_norm((abs(u) - half).clip(min=0), v) for u, v in target_ends))
    gap_to_target = xp.minimum(*(compute_norm((abs(u) - other_half).clip(min=0), v) for u, v in source_ends))
    crosses_source = target_ends[0][1] * target_ends[1][1] < -(TOUCHING_MM**2)
    crosses_target = source_ends[0][1] * source_ends[1][1] < -(TOUCHING_MM**2)
    slide = xp.clip(-x * cos - y * sin, -other_half, other_half)
    closest_x, closest_y = x + slide * cos, y + slide * sin

    source_start, source_end, source_centre = (
        p * rotation for p in (source.chain_start, source.chain_end, source.centre)
    )
    start, end, centre = (p * rotation + offset for p in (target.chain_start, target.chain_end, target.centre))
    end_gap = xp.minimum(*(xp.minimum(abs(tip - start), abs(tip - end)) for tip in (source_start, source_end)))
    before = xp.minimum(start.real, end.real) - source_start.real
    after = xp.maximum(start.real, end.real) - source_end.real
    is_source_curved = source.radius > 0
    is_target_curved = target.radius > 0
    hinge = xp.where(
        is_source_curved,
        xp.minimum(abs(start - source_centre), abs(end - source_centre)),
        xp.minimum(abs(centre - source_start), abs(centre - source_end)),
    )
    ratio = target.log_length - source.log_length
    across = compress(closest_y)
    is_parallel = abs(sin) < ALIGNED
    columns = [
        *(compress(closest_x), across, compress(abs(closest_x)), abs(across), xp.sin(8 * abs(across))),
        *(abs(cos), abs(sin), 2 * cos * sin, is_parallel, abs(cos) < ALIGNED),
        *(is_parallel & (abs(y) < TOUCHING_MM), compress(y), compress(corner), end_gap < TOUCHING_MM),
        *(compress(end_gap), compress(gap_to_source), gap_to_source < TOUCHING_MM, compress(gap_to_target)),
        *(gap_to_target < TOUCHING_MM, crosses_source, crosses_source & crosses_target),
        *(compress(before), compress(after), abs(before) + abs(after) < 2 * TOUCHING_MM),
        *(ratio * 0.5, abs(ratio) < 0.005, is_target_curved),
        *(
            xp.exp(hinge * -0.015) * (is_source_curved | is_target_curved),
            abs(centre - source_centre) < 3 * TOUCHING_MM,
        ),
        *(abs(ratio) * 0.5, target.log_length * 0.5 - 3, is_other),
    ]
    if priors:
        for local, neighbour in ((source.layer, target.layer), (source.reference, target.reference)):
            columns += [(local == neighbour) & (local != UNKNOWN), local != neighbour]
    return columns


@dataclass(frozen=True, eq=False)
class Tiles:
    images: Array  # Coverage from 0 to 1, shape (tiles, SIDE, SIDE). The last is blank, for nodes in no tile.
    tile: Array  # Of each node.
    position: Array  # Of each node's midpoint in its tile, in pixels, shape (nodes, 2).


def _compute_tile_keys(pixels: Array) -> Array:
    return (pixels[:, 0] // TILE).astype(np.int64) * (1 << 31) + (pixels[:, 1] // TILE).astype(np.int64)


def render_tiles(graph: Graph) -> Tiles:
    """Rasterise the populated tiles. They follow the dominant direction, so they are invariant to rotation."""
    nodes = graph.nodes

    def to_pixels(points: Array) -> Array:
        rotated = (points - nodes.middle.mean()) * graph.dominant_direction.conjugate() / PIXEL_MM
        return np.c_[rotated.real, rotated.imag]

    middles = to_pixels(nodes.middle)
    keys, counts = np.unique(_compute_tile_keys(middles), return_counts=True)
    keys = np.append(keys[counts >= MIN_TILE_NODES], np.iinfo(np.int64).max)
    blank = len(keys) - 1

    def find_tiles(pixels: Array) -> Array:
        query_keys = _compute_tile_keys(pixels)
        index = np.searchsorted(keys, query_keys)
        return np.where(keys[index] == query_keys, index, blank)

    length = np.abs(nodes.end - nodes.start) / PIXEL_MM
    sample_counts = np.clip(np.ceil(1.5 * length), 1, 4 * SIDE).astype(np.int64)
    node, sample_index = compute_ragged_indices(sample_counts)
    t = (sample_index + 0.5) / sample_counts[node]
    start, middle, end = nodes.start[node], nodes.middle[node], nodes.end[node]
    samples = to_pixels(start * (1 - t) * (1 - 2 * t) + 4 * middle * t * (1 - t) + end * t * (2 * t - 1))
    images = np.zeros((len(keys), SIDE, SIDE), np.float32)
    cell = samples // TILE
    # A sample near a border also falls in the margins of the adjacent tiles.
    beyond = np.where(samples % TILE < TILE / 2, -1, 1)
    for step in ([0, 0], [1, 0], [0, 1], [1, 1]):
        corner = (cell + beyond * step) * TILE
        local, tile = np.floor(samples - corner + MARGIN).astype(np.int64), find_tiles(corner)
        is_inside = (tile != blank) & ((local >= 0) & (local < SIDE)).all(1)
        np.add.at(
            images,
            (tile[is_inside], *local[is_inside].T[::-1]),
            (length / sample_counts)[node[is_inside]].astype(np.float32),
        )
    return Tiles(np.tanh(images / 2), find_tiles(middles), (middles % TILE + MARGIN).astype(np.float32))
