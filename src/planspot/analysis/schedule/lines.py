"""Grouping of symbols into numbered lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import mode
from typing import Any, TypeVar

from planspot.analysis.schedule.records import Line, SymbolItem
from planspot.analysis.symbols.marks import OPENING_CLASSES, normalise_mark

ItemT = TypeVar("ItemT")
KeyT = TypeVar("KeyT", bound=Hashable)

SIZE_TOLERANCE_MM = 7  # absorbs measurement noise, and distinguishes 900 mm from 910 mm
TAGGED_SIZE_TOLERANCE_MM = 50  # One tag with sizes further apart than this gets a line per size.


def group_items(items: Iterable[ItemT], get_key: Callable[[ItemT], KeyT]) -> dict[KeyT, list[ItemT]]:
    """Return the items by key, in order of first occurrence."""
    groups = defaultdict(list)
    for item in items:
        groups[get_key(item)].append(item)
    return groups


def group_by_size(
    items: Sequence[ItemT], get_size_mm: Callable[[ItemT], int], tolerance_mm: int = SIZE_TOLERANCE_MM
) -> dict[int, list[ItemT]]:
    """Group items under the most frequent size within `tolerance_mm`. Ties go to the rounder, then the smaller size."""
    frequencies = Counter(map(get_size_mm, items))
    representatives: dict[int, int] = {}
    for size in sorted(frequencies, key=lambda size: (-frequencies[size], size % 10 != 0, size)):
        if size not in representatives:
            for neighbour in range(size - tolerance_mm, size + tolerance_mm + 1):
                representatives.setdefault(neighbour, size)
    return group_items(items, lambda item: representatives[get_size_mm(item)])


def make_natural_key(text: str | None) -> tuple[Any, ...]:
    """Return a sort key that puts "D2" before "D10", and None last."""
    parts = re.split(r"(\d{1,9})", (text or "").casefold())
    return text is None, *(int(part) if index % 2 else part for index, part in enumerate(parts))


def build_lines(items: Iterable[SymbolItem], class_names: Sequence[str], first_number: int = 1) -> list[Line]:
    """Group `items` into lines, numbered in the order of `class_names`. Other names follow."""
    ranks = {name: rank for rank, name in enumerate(class_names)}
    by_name = group_items(items, lambda item: item.name)
    lines: list[Line] = []
    for name in sorted(by_name, key=lambda name: (ranks.get(name, len(ranks)), name)):
        for members, width_mm in _split_class(by_name[name]):
            sample = members[0]
            tag, height_mm = (None, None) if width_mm is None else (sample.tag, sample.height_mm)
            kind = mode(item.kind for item in members)
            number = first_number + len(lines)
            lines.append(Line(number, name, kind, sample.status, tag, width_mm, height_mm, tuple(members)))
    return lines


def _split_class(items: list[SymbolItem]) -> list[tuple[list[SymbolItem], int | None]]:
    """Return the members and the width of each line of one class, in schedule order."""
    if items[0].name not in OPENING_CLASSES or items[0].is_named:
        by_kind = group_items(items, lambda item: (make_natural_key(item.kind), item.status or ""))
        return [(by_kind[key], None) for key in sorted(by_kind)]
    # A printed tag outweighs the predicted kind, which may differ between the symbols of one tag.
    groups = group_items(
        items,
        lambda item: (
            item.tag and normalise_mark(item.tag),
            None if item.tag else item.kind,
            item.status,
            item.height_mm,
        ),
    )
    keyed_lines = []
    for (tag, kind, status, height_mm), members in groups.items():
        tolerance_mm = TAGGED_SIZE_TOLERANCE_MM if tag else SIZE_TOLERANCE_MM
        for width_mm, same_size in group_by_size(members, lambda item: item.width_mm or 0, tolerance_mm).items():
            key = make_natural_key(tag), make_natural_key(kind), width_mm, height_mm or 0, status or ""
            keyed_lines.append((key, same_size, width_mm))
    return [(members, width_mm) for _, members, width_mm in sorted(keyed_lines, key=lambda entry: entry[0])]
