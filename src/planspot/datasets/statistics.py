"""Dataset statistics: the quantities that the ArchCAD-400k paper reports for its dataset."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from planspot.core import UNKNOWN, Evidence, Taxonomy
from planspot.datasets.dataset import FLAG_BITS, SPLITS, Progress
from planspot.datasets.loading import load

FORMAT = 1
AREA_EDGES_M2 = (100, 1_000, 10_000, 100_000)


@dataclass(frozen=True)
class ClassTotals:
    primitives: int
    instances: int | None  # None for uncountable classes
    length_m: float


@dataclass(frozen=True)
class Statistics:
    """Dataset totals. Primitives and instances are counted in whole drawings, if stored, to count each once."""

    taxonomy: Taxonomy
    drawings: dict[str, int]  # by split
    chunks: dict[str, int]
    areas_m2: list[float]  # of each drawing's box, or of all its tiles
    classes: dict[str, ClassTotals]
    groups: dict[str, ClassTotals]
    unscored: int
    building_types: dict[str, int]
    evidence: dict[str, int]  # primitives, per source of evidence
    flagged: dict[str, int]  # primitives, by check

    @property
    def area_bins(self) -> dict[str, int]:
        counts = np.bincount(np.searchsorted(AREA_EDGES_M2, self.areas_m2, "right"), minlength=len(AREA_EDGES_M2) + 1)
        middle = [f"{low:,} to {high:,}" for low, high in pairwise(AREA_EDGES_M2)]
        names = [f"under {AREA_EDGES_M2[0]:,}", *middle, f"{AREA_EDGES_M2[-1]:,} or more"]
        return dict(zip(names, counts.tolist(), strict=True))

    @property
    def mean_area_m2(self) -> float:
        return sum(self.areas_m2) / max(len(self.areas_m2), 1)

    def to_dict(self) -> dict[str, Any]:
        plain = ("drawings", "chunks", "unscored", "building_types", "evidence", "flagged")
        return {
            "format": FORMAT,
            **{name: getattr(self, name) for name in plain},
            "area_m2": {"total": sum(self.areas_m2), "mean": self.mean_area_m2, "drawings": self.area_bins},
            "classes": {name: vars(totals) for name, totals in self.classes.items()},
            "groups": {name: vars(totals) for name, totals in self.groups.items()},
        }


def compute_statistics(directory: Path | str, *, native: bool = False, progress: Progress | None = None) -> Statistics:
    """Count the drawings, chunks, areas, primitives and instances of the dataset in `directory`."""
    dataset = load(directory, whole=True, native=native)
    taxonomy = dataset.taxonomy
    totals = np.zeros((3, len(taxonomy)))  # primitives, instances and length
    areas: dict[str, float] = {}
    metadata: dict[str, tuple[str, str]] = {}
    evidence: Counter[str] = Counter()
    flagged: Counter[str] = Counter()
    unscored = 0
    for index, split in enumerate(dataset.splits):
        sample = dataset.read_sample(index)
        spotting, name = sample.spotting, sample.drawing_name
        areas[name] = areas.get(name, 0) + sample.size_mm[0] * sample.size_mm[1] / 1e6
        metadata[name] = (split, dataset.get_building_type(index))
        rows = np.flatnonzero(spotting.label != UNKNOWN)
        label, instance = spotting.label[rows], spotting.instance[rows]
        symbols = label[instance != UNKNOWN][np.unique(instance[instance != UNKNOWN], return_index=True)[1]]
        totals[0] += np.bincount(label, minlength=len(taxonomy))
        totals[1] += np.bincount(symbols, minlength=len(taxonomy)) * taxonomy.countable
        totals[2] += np.bincount(label, spotting.drawing.strokes.lengths[rows], len(taxonomy)) / 1000
        unscored += len(spotting) - len(rows)
        evidence.update({kind.name.lower(): int((spotting.evidence[rows] == kind).sum()) for kind in Evidence if kind})
        flagged.update({check.value: int(np.count_nonzero(sample.flags & bit)) for check, bit in FLAG_BITS.items()})
        if progress:
            progress(index + 1, len(dataset))

    def sum_totals(labels: list[int]) -> ClassTotals:
        primitives, instances, length = totals[:, labels].sum(1).tolist()
        return ClassTotals(int(primitives), int(instances) if taxonomy.countable[labels].any() else None, length)

    present = [label for label in np.argsort(-totals[0], kind="stable").tolist() if totals[0, label]]
    groups: dict[str, list[int]] = {}
    for label in present:
        groups.setdefault(taxonomy.classes[label].group, []).append(label)
    chunk_splits = load(directory, native=native).splits
    return Statistics(
        taxonomy,
        drawings={split: sum(item_split == split for item_split, _ in metadata.values()) for split in SPLITS},
        chunks={split: chunk_splits.count(split) for split in SPLITS},
        areas_m2=list(areas.values()),
        classes={taxonomy.names[label]: sum_totals([label]) for label in present},
        groups={group: sum_totals(labels) for group, labels in groups.items()},
        unscored=unscored,
        building_types=dict(Counter(kind for _, kind in metadata.values() if kind).most_common()),
        evidence=dict(+evidence),
        flagged=dict(+flagged),
    )
