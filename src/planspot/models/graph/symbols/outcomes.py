"""What a candidate may be: a kind, a countable class without a kind, or no symbol."""

from dataclasses import dataclass

import numpy as np

from planspot.core import UNKNOWN, Array, Taxonomy

# The possible length and depth of a symbol's oriented box: minimum and maximum length, minimum and maximum depth.
# A kind that is not listed has the limits of its class.
POSSIBLE_SIZES_MM = {
    "door": (350, 9000, 0, 4500),
    "single_door": (350, 2900, 0, 2000),
    "window": (280, 12_000, 0, 3000),
    "column": (50, 3000, 40, 2500),
    "stair": (600, 25_000, 400, 15_000),
    "escalator": (2000, 40_000, 500, 6000),
    "lift": (800, 7000, 700, 5000),
    "furniture": (150, 25_000, 0, 12_000),
    "bed": (1100, 4200, 500, 3200),
    "fixture": (100, 5000, 50, 2500),
    "sink": (200, 4000, 150, 1500),
    "toilet": (350, 1300, 220, 1000),
    "squat_toilet": (300, 1300, 150, 1000),
    "urinal": (180, 4000, 120, 800),
    "bathtub": (900, 2800, 500, 2300),
    "shower": (80, 3000, 50, 2200),
    "appliance": (100, 5000, 50, 3000),
    "stove": (300, 2200, 200, 1300),
    "refrigerator": (400, 2400, 350, 1700),
    "pile": (100, 4000, 80, 4000),
    "parking_space": (1800, 18_000, 0, 7000),
    "hydrant": (100, 2500, 0, 2000),
}
ANY_SIZE_MM = (0, np.inf, 0, np.inf)
SIZE_FLOOR_MM = 60.0  # Added before the logarithm, so that thin symbols have a finite depth.
DEFAULT_SIZE_DISTRIBUTION = (6.5, 6.0, 1.5, 1.5)


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The outcomes of a taxonomy. The last one is "no symbol", with the background class."""

    taxonomy: Taxonomy
    label: Array
    kind: Array
    names: list[str]

    @staticmethod
    def from_taxonomy(taxonomy: Taxonomy) -> "Outcomes":
        names = [name for entry in taxonomy.classes if entry.countable for name in (entry.name, *entry.kinds)]
        label, kind = np.array([*map(taxonomy.resolve, names), (taxonomy.background, UNKNOWN)]).T
        return Outcomes(taxonomy, label, kind, [*names, "none"])

    def __len__(self) -> int:
        return len(self.names)

    @property
    def is_symbol(self) -> Array:
        return np.arange(len(self)) < len(self) - 1

    @property
    def class_matrix(self) -> Array:
        """Shape (classes, outcomes): 1 where a stroke of the class may have the outcome."""
        matrix = np.arange(len(self.taxonomy))[:, None] == self.label
        matrix[:, -1] = ~self.taxonomy.countable
        return matrix.astype(np.float32)

    def is_size_possible(self, sizes: Array) -> Array:
        """Return whether each outcome can have each length and depth, shape (n, outcomes)."""
        limits = np.array(
            [
                POSSIBLE_SIZES_MM.get(name) or POSSIBLE_SIZES_MM.get(self.taxonomy.names[label], ANY_SIZE_MM)
                for name, label in zip(self.names, self.label, strict=True)
            ]
        )
        return np.asarray(((limits[:, ::2] <= sizes[:, None]) & (sizes[:, None] <= limits[:, 1::2])).all(2))

    def compute_size_deviations(self, sizes: Array, distributions: dict[str, tuple[float, ...]]) -> Array:
        """Return how unusual each length and depth is for each outcome, from 0, shape (n, outcomes)."""
        rows = np.array([distributions.get(name, DEFAULT_SIZE_DISTRIBUTION) for name in self.names], np.float32)
        deviations = (np.log(sizes + SIZE_FLOOR_MM, dtype=np.float32)[:, None] - rows[:, :2]) / rows[:, 2:]
        return np.log1p(np.square(deviations).sum(2) / 4) * self.is_symbol
