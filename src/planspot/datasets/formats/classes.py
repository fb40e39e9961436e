"""The classes of the public datasets, and their mapping to and from planspot's taxonomy."""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from planspot.core import BACKGROUND, UNKNOWN, Array, Drawing, Spotting, SymbolClass, Taxonomy
from planspot.core.arrays import factorize
from planspot.rules import ClassMatch

# No label, FloorPlanCAD's 0, and ArchCAD's "others" as released and inside DPSS.
_BACKGROUND_IDS = {"", "none", "other", "others", "background", "-1", "0", "30", "100"}


@dataclass(frozen=True)
class PublicClass:
    name: str
    ids: Sequence[int]
    stuff: bool = False
    maps_to: str = ""
    aliases: Sequence[str] = ()
    includes: Sequence[str] = ()
    default: str = ""


@dataclass(frozen=True, eq=False)
class PublicTaxonomy:
    """A public dataset's classes. The class index `len(classes)` is the background."""

    credit: str
    classes: tuple[PublicClass, ...]

    @staticmethod
    @cache
    def load(dataset: str) -> "PublicTaxonomy":
        table = tomllib.loads(Path(__file__).with_name("classes.toml").read_text(encoding="utf-8"))[dataset]
        return PublicTaxonomy(table["credit"], tuple(PublicClass(**entry) for entry in table["classes"]))

    @cached_property
    def class_matches(self) -> list[ClassMatch]:
        """Each class in the default taxonomy. The background may be any class that the dataset does not label."""
        default = Taxonomy.default()
        class_matches = [ClassMatch.from_text(entry.maps_to or entry.name, default) for entry in self.classes]
        labelled = {label for class_match in class_matches for label in class_match.labels} | {default.background}
        return [*class_matches, ClassMatch((default.background, *sorted(set(range(len(default))) - labelled)))]

    @cached_property
    def taxonomy(self) -> Taxonomy:
        """The dataset's own classes, as its papers score them."""
        default = Taxonomy.default()
        counterparts = [default.classes[class_match.labels[0]] for class_match in self.class_matches]
        classes = [
            SymbolClass(
                entry.name,
                counterpart.group,
                not entry.stuff,
                counterpart.colour,
                entry.name.upper(),
                tuple(entry.includes),
            )
            for entry, counterpart in zip(self.classes, counterparts, strict=False)
        ]
        return Taxonomy((*classes, counterparts[-1]))

    def decode_labels(
        self, drawing: Drawing, semantics: list[Any], instances: list[Any], variant: int, native: bool
    ) -> Spotting:
        """Return labels from a file's class and instance value per stroke. Raises ValueError for an unknown class."""
        class_indices = {value: self._find_class_index(value, variant) for value in set(semantics)}
        class_index = np.array([class_indices[value] for value in semantics], np.int32)
        names = np.array(["" if value in (None, -1, "-1", "None") else str(value) for value in instances], str)
        is_symbol = self.taxonomy.countable[class_index] & (names != "")
        instance = np.full(len(class_index), UNKNOWN, np.int32)
        instance[is_symbol] = _number_instances(names[is_symbol], class_index[is_symbol])
        if native:
            return Spotting.from_drawing(drawing, taxonomy=self.taxonomy, label=class_index, instance=instance)
        choices = np.array(
            [np.isin(range(len(Taxonomy.default())), class_match.labels) for class_match in self.class_matches]
        )
        label, kind = np.array(
            [(class_match.labels[0], class_match.kind) for class_match in self.class_matches], np.int32
        )[class_index].T
        return Spotting.from_drawing(drawing, label=label, kind=kind, instance=instance, choices=choices[class_index])

    def encode_labels(
        self, spotting: Spotting, variant: int, losses: Counter[str]
    ) -> tuple[list[int | None], list[int]]:
        """Return each stroke's class id (None for background) and instance (from 1, or -1), and update `losses`."""
        taxonomy = spotting.taxonomy
        pairs, pair = np.unique(np.c_[spotting.label, spotting.kind], axis=0, return_inverse=True)
        class_index = np.full(len(pairs), len(self.classes))
        for row, (label, kind) in enumerate(pairs.tolist()):
            name = "unscored" if label == UNKNOWN else taxonomy.names[label]
            class_index[row], loss = self._find_nearest_class(name, "" if kind == UNKNOWN else taxonomy.kinds[kind])
            if loss:
                losses[loss] += int((pair == row).sum())
        class_index = class_index[pair]
        ids = [*(entry.ids[variant] for entry in self.classes), None]
        is_symbol = self.taxonomy.countable[class_index] & (spotting.instance != UNKNOWN)
        return [ids[index] for index in class_index.tolist()], np.where(is_symbol, spotting.instance + 1, -1).tolist()

    def _find_nearest_class(self, name: str, kind: str) -> tuple[int, str]:
        for target in (kind, name):
            for class_index, entry in enumerate(self.classes):
                if target == entry.name or target in entry.includes:
                    return class_index, ""
        for class_index, entry in enumerate(self.classes):
            if name == entry.default:
                return class_index, f"{name} of unknown kind as {entry.name}"
        return len(self.classes), "" if name == BACKGROUND else f"{kind or name} as background"

    def _find_class_index(self, value: Any, variant: int) -> int:
        text = re.sub(r"(?<=\w)[^\w.]+", "_", str(value).strip().lower()).removesuffix(".0")
        for class_index, entry in enumerate(self.classes):
            if text in (str(entry.ids[variant]), entry.name, *entry.aliases):
                return class_index
        if text not in _BACKGROUND_IDS:
            raise ValueError(f"{value!r} is not one of its classes")
        return len(self.classes)


def _number_instances(names: Array, class_index: Array) -> Array:
    """Return instance indices from 0. Unique positive integer ids are preserved, so that an export restores them."""
    numbers, distinct = factorize(np.c_[factorize(names), class_index]), np.unique(names).tolist()
    is_numeric = all(re.fullmatch(r"[1-9][0-9]{0,8}", name) for name in distinct)
    return names.astype(np.int64) - 1 if is_numeric and len(distinct) == numbers.max(initial=-1) + 1 else numbers
