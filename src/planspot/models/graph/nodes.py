"""Split chains into graph nodes, and group the nodes for pooling.

A long wall becomes several nodes, so that it has neighbours along its whole length. Pooling over groups propagates
context further than messages between neighbours do.
"""

from dataclasses import dataclass, fields

import numpy as np

from planspot.core import Array, Strokes
from planspot.core.arrays import compute_ragged_indices, factorize, label_components

NODE_MM = 900.0
MAX_UNIFORM_NODES = 4  # Beyond this count, nodes grow with their chain.
MAX_NODES = 32
NODE_ANGLE = np.radians(100)
MIN_CURVED_MM = 70.0
STRAIGHT_RADIUS_MM = 50_000.0
CELLS_MM = {"cell": 1100.0, "room": 3300.0, "zone": 9000.0}
CONTACT_MM = 2.0


@dataclass(frozen=True, eq=False)
class GraphNodes:
    """Sections of chains, in order along them. Points are complex numbers, x + iy, in millimetres."""

    start: Array
    middle: Array  # On the path, and therefore off the chord of a curve.
    end: Array
    chain: Array
    position: Array  # From -0.5 at the chain's start to 0.5 at its end.
    chain_start: Array
    chain_end: Array
    chain_length: Array
    chain_turning: Array  # The chain's total absolute turning angle, in radians.

    def __len__(self) -> int:
        return len(self.chain)

    def __getitem__(self, rows: Array | slice) -> "GraphNodes":
        return GraphNodes(*(getattr(self, column.name)[rows] for column in fields(self)))

    @property
    def direction(self) -> Array:
        chord = self.end - self.start
        return np.where(chord == 0, 1, chord / np.maximum(np.abs(chord), 1e-30))

    def fit_circles(self) -> tuple[Array, Array]:
        """Return the centre and radius of the circle through each node; its midpoint and 0 if it is straight."""
        direction = self.direction
        rise = ((self.middle - self.start) * direction.conj()).imag
        half = np.abs(self.end - self.start) / 2
        is_curved = (half**2 + rise**2) < 2 * np.abs(rise) * STRAIGHT_RADIUS_MM
        radius = np.divide(half**2 + rise**2, 2 * rise, np.zeros(len(self)), where=is_curved)
        return self.middle - 1j * direction * radius, np.abs(radius)


def as_complex(points: Array) -> Array:
    return points[..., 0] + 1j * points[..., 1]


def split_chains(paths: Strokes) -> GraphNodes:
    """Split each chain into nodes of similar length and turning angle."""
    points, chain_index = as_complex(paths.points), compute_ragged_indices(paths.counts)[0]
    chord, is_inside = np.diff(points), np.diff(chain_index) == 0
    # A step of 1 between chains keeps the distances increasing, as interpolation requires.
    travelled = np.r_[0, np.cumsum(np.where(is_inside, np.abs(chord), 1))]
    first_index, last_index = paths.offsets[:-1], paths.offsets[1:] - 1
    length = travelled[last_index] - travelled[first_index]
    bend = np.abs(np.angle(chord[1:] * chord[:-1].conj())) * (is_inside[1:] & is_inside[:-1])
    # n chords have n - 1 bends: add the half bends at the ends, so that coarse and fine chords agree.
    chords = paths.counts - 1
    turning = np.bincount(chain_index[1:-1], bend, len(paths)) * chords / np.maximum(chords - 1, 1)

    by_length = length / NODE_MM
    by_length = np.minimum(by_length, MAX_UNIFORM_NODES * (by_length / MAX_UNIFORM_NODES) ** 0.6)
    by_angle = np.minimum(turning / NODE_ANGLE, np.maximum(length / MIN_CURVED_MM, 1.5 * (turning > 4)))
    # The offset keeps round lengths, which are frequent, away from the boundary between two counts.
    node_counts = np.clip(np.ceil(np.maximum(by_length, by_angle) - 0.13), 1, MAX_NODES).astype(np.int64)
    chain, index = compute_ragged_indices(node_counts)
    start, middle, end = (
        np.interp(travelled[first_index][chain] + (index + fraction) * (length / node_counts)[chain], travelled, points)
        for fraction in (0, 0.5, 1)
    )
    position = (index + 0.5) / node_counts[chain] - 0.5
    return GraphNodes(
        start,
        middle,
        end,
        chain,
        position,
        points[first_index][chain],
        points[last_index][chain],
        length[chain],
        turning[chain],
    )


def find_dominant_direction(nodes: GraphNodes) -> complex:
    """Return the unit direction that most of the drawing's length is parallel or perpendicular to."""
    votes = (np.abs(nodes.end - nodes.start) * nodes.direction**4).sum()
    return complex(np.exp(1j * np.angle(votes) / 4))


def _compute_cell_keys(points: Array, size: float) -> Array:
    column, row = np.floor(points.real / size), np.floor(points.imag / size)
    return column.astype(np.int64) * (1 << 31) + row.astype(np.int64)


def find_groups(nodes: GraphNodes) -> dict[str, Array]:
    """Return each node's group index, shape (nodes,), for every `config.GroupName`."""
    # The grid rotates and translates with the drawing, and is symmetric about its origin.
    origin, rotation = nodes.middle.mean(), find_dominant_direction(nodes).conjugate()
    groups = {
        name: factorize(_compute_cell_keys((nodes.middle - origin) * rotation, size)) for name, size in CELLS_MM.items()
    }

    chain_count = int(nodes.chain.max()) + 1
    tips: Array = np.concatenate([nodes.chain_start, nodes.chain_end])
    vertex = factorize(_compute_cell_keys((tips - origin) * rotation, CONTACT_MM))
    contact = label_components(np.tile(nodes.chain, 2), chain_count + vertex, chain_count + vertex.max() + 1)[
        nodes.chain
    ]

    # "twins" have equal length, curvature and component length: they are copies of one part of a symbol.
    outline = np.bincount(contact, np.abs(nodes.end - nodes.start))[contact]
    # The offsets keep round lengths away from the boundary between two keys.
    signature: Array = np.c_[nodes.chain_length + 0.37, nodes.chain_turning * 3, outline / 4 + 0.37]
    return groups | {"run": nodes.chain, "contact": contact, "twins": factorize(np.round(signature).astype(np.int64))}
