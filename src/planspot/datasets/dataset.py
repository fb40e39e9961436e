"""`Dataset`, a lazy sequence of labelled samples, and `Sample`, one of its items."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, overload

import numpy as np

from planspot import corrections
from planspot.core import UNKNOWN, Array, Drawing, PlanspotError, Spotting, Taxonomy
from planspot.core.arrays import factorize, split_rows_by_group
from planspot.rules import Check, Flag

SPLITS = ("train", "validation", "test")
Progress = Callable[[int, int], object]  # called with the completed and the total item count
FLAG_BITS = {check: 1 << bit_index for bit_index, check in enumerate(Check)}


@dataclass(frozen=True, eq=False)
class Sample:
    """One item of a dataset: a chunk or a whole drawing. Coordinates run from 0 to `size_mm`, with y upwards."""

    name: str
    drawing_name: str
    spotting: Spotting
    size_mm: tuple[float, float]
    corner_mm: tuple[float, float]  # a chunk's origin in its whole drawing
    stroke: Array  # each stroke's index in the source drawing; the pieces of a clipped stroke share it
    flags: Array  # each stroke's FLAG_BITS

    @staticmethod
    def from_spotting(name: str, drawing_name: str, spotting: Spotting, size_mm: tuple[float, float]) -> "Sample":
        """Return a sample that has no parent drawing and no flags."""
        stroke_count = len(spotting)
        return Sample(
            name, drawing_name, spotting, size_mm, (0, 0), np.arange(stroke_count), np.zeros(stroke_count, np.uint16)
        )


def parse_split(name: str) -> str:
    """Return the entry of SPLITS that `name` or its usual abbreviation means. Raises PlanspotError."""
    split = {"val": "validation", "valid": "validation"}.get(name.lower(), name.lower())
    if split not in SPLITS:
        raise PlanspotError(f"a split must be one of {', '.join(SPLITS)}, got {name!r}")
    return split


def encode_flags(drawing: Drawing, flags: list[Flag]) -> Array:
    """Return the bitwise OR of the FLAG_BITS of each stroke's flags, shape (n,)."""
    bits = np.zeros(len(drawing), np.uint16)
    for flag in flags:
        bits[flag.rows] |= FLAG_BITS[flag.check]
    return bits


def decode_flags(sample: Sample) -> list[Flag]:
    """Return one flag per symbol or layer. Messages are generic, because the original ones quote private names."""
    drawing, instance = sample.spotting.drawing, sample.spotting.instance
    flags = []
    for check, bit in FLAG_BITS.items():
        rows = np.flatnonzero(sample.flags & bit)
        is_layer_check = check in (Check.UNKNOWN_LAYER, Check.AMBIGUOUS_LAYER, Check.LAYER_ZERO)
        by_layer = is_layer_check | (instance[rows] == UNKNOWN)
        group = factorize(np.where(by_layer, -1 - drawing.layer[rows], instance[rows]))
        flags += [
            Flag.from_rows(drawing, check, check.replace("_", " "), rows[members])
            for members in split_rows_by_group(group)
        ]
    return sorted(flags, key=lambda flag: -flag.severity)


def is_dashed_linetype(name: str) -> bool:
    return name.lower() not in ("continuous", "bylayer", "byblock", "solid", "")


def is_dashed(drawing: Drawing) -> Array:
    """Return whether each stroke's line type is other than solid, shape (n,)."""
    return np.array(list(map(is_dashed_linetype, drawing.linetypes)), bool)[drawing.linetype]


class Dataset(Sequence[Spotting]):
    """A sequence whose items are read on access. It can be pickled for the workers of a data loader."""

    def __init__(self, directory: Path, taxonomy: Taxonomy, splits: list[str], corrected: bool) -> None:
        self.directory = directory
        self.taxonomy = taxonomy
        self.corrected = corrected
        self.splits = splits  # of each item

    def __len__(self) -> int:
        return len(self.splits)

    def __repr__(self) -> str:
        return f"<Dataset {self.directory}: {len(self)} samples>"

    @overload
    def __getitem__(self, index: int) -> Spotting: ...
    @overload
    def __getitem__(self, index: slice) -> list[Spotting]: ...
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[item_index] for item_index in range(len(self))[index]]
        return self.read_sample(index).spotting

    def __iter__(self) -> Iterator[Spotting]:
        return map(self.__getitem__, range(len(self)))

    @cached_property
    def names(self) -> list[str]:
        """The name of each item, which is stable across builds."""
        return self._read_names()

    def read_sample(self, index: int) -> Sample:
        """Return the item at `index` with its name, extent and flag bits."""
        sample = self._read_sample(range(len(self))[index])
        return self._apply_corrections(sample) if self.corrected else sample

    def flags(self, index: int) -> list[Flag]:
        """Return the stored compliance flags of the item at `index`, in descending order of severity."""
        return decode_flags(self._read_sample(range(len(self))[index]))

    def get_building_type(self, index: int) -> str:
        return ""

    def get_corrections_path(self, name: str) -> Path:
        return self.directory / "corrections" / f"{name}.jsonl"

    def _apply_corrections(self, sample: Sample) -> Sample:
        path = self.get_corrections_path(sample.name)
        if not path.exists():
            return sample
        return replace(sample, spotting=corrections.apply_corrections(sample.spotting, path, labels_only=True))

    @abstractmethod
    def _read_names(self) -> list[str]: ...

    @abstractmethod
    def _read_sample(self, index: int) -> Sample: ...
