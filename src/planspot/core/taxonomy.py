"""The classes that a stroke can have, and the kinds that refine them."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from planspot.core.arrays import Array
from planspot.core.errors import PlanspotError

BACKGROUND = "other"


@dataclass(frozen=True)
class SymbolClass:
    name: str
    group: str
    countable: bool
    colour: str  # "#rrggbb"
    layer: str  # the standard layer that exports use
    kinds: tuple[str, ...] = ()


@dataclass(frozen=True)
class Taxonomy:
    """Labels are indices into `names`, and kinds are indices into `kinds`."""

    classes: tuple[SymbolClass, ...]

    @staticmethod
    @cache
    def default() -> "Taxonomy":
        return Taxonomy.load(Path(__file__).with_name("taxonomy.toml"))

    @staticmethod
    def load(path: Path | str) -> "Taxonomy":
        """Read a TOML file with one table per class. Raises PlanspotError if it is not one."""
        try:
            return Taxonomy.from_dict(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
        except (OSError, ValueError) as error:
            raise PlanspotError(f"{path}: not a taxonomy: {error}") from error

    @staticmethod
    def from_dict(tables: dict[str, Any]) -> "Taxonomy":
        classes = tuple(_parse_class(name, table) for name, table in tables.items())
        if BACKGROUND not in tables:
            raise ValueError(f"it has no class named {BACKGROUND}, for the background")
        names = [name for entry in classes for name in (entry.name, *entry.kinds)]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"{min(repeated)} is named twice")
        return Taxonomy(classes)

    def to_dict(self) -> dict[str, Any]:
        return {
            entry.name: {key: getattr(entry, key) for key in ("group", "countable", "colour", "layer")}
            | {"kinds": list(entry.kinds)}
            for entry in self.classes
        }

    def __len__(self) -> int:
        return len(self.classes)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self.classes)

    @cached_property
    def kinds(self) -> tuple[str, ...]:
        return tuple(kind for entry in self.classes for kind in entry.kinds)

    @cached_property
    def countable(self) -> Array:
        return np.array([entry.countable for entry in self.classes])

    @cached_property
    def class_of_kind(self) -> Array:
        return np.array([label for label, entry in enumerate(self.classes) for _ in entry.kinds], np.int64)

    @cached_property
    def background(self) -> int:
        return self.index(BACKGROUND)

    def is_equivalent(self, other: "Taxonomy") -> bool:
        """Return whether both have the same classes and kinds, ignoring groups, colours and layers."""
        left, right = ([(c.name, c.countable, c.kinds) for c in taxonomy.classes] for taxonomy in (self, other))
        return left == right

    def find_names(self, candidates: Sequence[Sequence[str]]) -> Array:
        """Return the label and kind of the first known name of each entry, or -1 for both, shape (n + 1, 2).

        The extra last row is (-1, -1), so that indexing with UNKNOWN gives UNKNOWN.
        """
        known = {name: self.resolve(name) for name in self.names + self.kinds}
        return np.array([next((known[n] for n in names if n in known), (-1, -1)) for names in (*candidates, ())])

    def index(self, name: str) -> int:
        """Return the label of a class, or of the class that a kind belongs to."""
        return self.resolve(name)[0]

    def resolve(self, name: str) -> tuple[int, int]:
        """Return the label and kind of `name`; the kind is -1 for the name of a class."""
        if name in self.names:
            return self.names.index(name), -1
        if name in self.kinds:
            return int(self.class_of_kind[self.kinds.index(name)]), self.kinds.index(name)
        raise PlanspotError(f"{name!r} is not a class or a kind; the classes are {', '.join(self.names)}")

    def resolve_count_name(self, name: str) -> str:
        """Return the class or kind that `name` spells, ignoring case and underscores, or else `name` for a new class.

        Raises:
            PlanspotError: `name` is empty, or names an uncountable class.
        """
        known = {entry.replace("_", " ").casefold(): entry for entry in self.names + self.kinds}
        name = known.get(name.strip().replace("_", " ").casefold(), name.strip())
        if not name or (name in known.values() and not self.countable[self.index(name)]):
            raise PlanspotError(f"a count needs a name that is not that of an uncounted class, got {name!r}")
        return name


def _parse_class(name: str, table: Any) -> SymbolClass:
    defaults = {"group": "other", "countable": False, "colour": "#808080", "layer": name.upper(), "kinds": []}
    if not isinstance(table, dict):
        raise ValueError(f"{name} is not a table")
    for key, value in table.items():
        if key not in defaults:
            raise ValueError(f"{name} has the unknown key {key}; the keys are {', '.join(defaults)}")
        if not isinstance(value, type(defaults[key])):
            raise ValueError(f"{key} of {name} must be a {type(defaults[key]).__name__}")
    values: dict[str, Any] = defaults | table
    if not re.fullmatch("#[0-9a-fA-F]{6}", values["colour"]):
        raise ValueError(f"colour of {name} must look like #1a2b3c")
    values["kinds"] = tuple(map(str, values["kinds"]))
    return SymbolClass(name, **values)
