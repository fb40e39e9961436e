"""Type marks as in a door schedule: by tag, by kind and size, or by shape."""

from bisect import bisect
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from itertools import count

import numpy as np

from planspot.analysis.symbols.marks import OPENING_CLASSES, normalise_mark
from planspot.analysis.symbols.records import Symbol
from planspot.core import UNKNOWN, Array, Spotting, Strokes, Taxonomy
from planspot.core.arrays import compute_group_bounds, factorize

WIDTH_TOLERANCE = 0.01  # distinguishes a 900 mm door from a 910 mm door
# Tags number the individual doors if this many of them, and this fraction, occur only once.
MIN_INSTANCE_TAG_COUNT = 8
MIN_INSTANCE_TAG_FRACTION = 0.85
TOLERANCE = 0.005  # between the signatures of congruent shapes
MAX_CHORD_ANGLE = np.pi / 16
BATCH_SIZE = 20_000  # strokes whose chords are in memory at once
# Three-point Gauss quadrature is exact for moments up to order 5, so splitting a line does not change them.
GAUSS_NODES = (0.5 - 0.15**0.5, 0.5, 0.5 + 0.15**0.5)
GAUSS_WEIGHTS = (5 / 18, 8 / 18, 5 / 18)


def find_congruent_symbols(strokes: Strokes, symbol_index: Array, labels: Array) -> Array:
    """Return an index per symbol that is equal for those of one label that are congruent, mirroring included.

    Larger shapes have lower indices, so the result does not depend on the entity order.

    Args:
        strokes: The strokes of all symbols.
        symbol_index: The symbol of each stroke.
        labels: The class of each symbol.
    """
    signatures = _compute_signatures(strokes, symbol_index)
    representatives, shape = np.unique(_cluster_signatures(np.c_[labels, signatures]), return_inverse=True)
    return np.argsort(np.argsort(-signatures[representatives, 0], kind="stable"))[shape]


def assign_types(symbols: list[Symbol], shapes: Array, taxonomy: Taxonomy) -> list[Symbol]:
    """Return `symbols` with their `type`: the tag, or else a mark such as "D1" for the most frequent door.

    Doors and windows without a type tag are grouped by kind and size, and other symbols by `shapes`.
    """
    prefixes = {taxonomy.names[label]: prefix for label, prefix in _assign_prefixes(taxonomy).items()}
    types = _name_tagged_types(symbols, prefixes)
    untagged = [row for row in range(len(symbols)) if row not in types]
    sizes = _cluster_sizes([symbols[row] for row in untagged if symbols[row].name in OPENING_CLASSES])
    groups: dict[Hashable, list[int]] = {}
    for row in untagged:
        groups.setdefault(sizes.get(symbols[row].id, shapes.item(row)), []).append(row)

    def rank_group(rows: list[int]) -> tuple[int, int, int]:
        return -sum(symbols[row].counted for row in rows), -len(rows), shapes[rows].min()

    printed_marks = {normalise_mark(symbol.tag) for symbol in symbols if symbol.tag}
    numbers = {name: count(1) for name in prefixes}
    for rows in sorted(groups.values(), key=rank_group):
        name = symbols[rows[0]].name
        marks = (f"{prefixes[name]}{number}" for number in numbers[name])
        types |= dict.fromkeys(rows, next(mark for mark in marks if normalise_mark(mark) not in printed_marks))
    return [replace(symbol, type=types[row]) for row, symbol in enumerate(symbols)]


def _name_tagged_types(symbols: list[Symbol], prefixes: dict[str, str]) -> dict[int, str]:
    """Return the type of each symbol, by index, whose tag names a type and not that one symbol."""
    rows_by_class: dict[str, dict[str, list[int]]] = {}
    for row, symbol in enumerate(symbols):
        if symbol.tag:
            rows_by_class.setdefault(symbol.name, {}).setdefault(normalise_mark(symbol.tag), []).append(row)
    class_counts = Counter(mark for rows_by_mark in rows_by_class.values() for mark in rows_by_mark)
    types: dict[int, str] = {}
    for name, rows_by_mark in rows_by_class.items():
        # A repeated or uncounted view shows the same door again, so tags are compared within each view.
        is_single = [len({symbols[row].view for row in rows}) == len(rows) for rows in rows_by_mark.values()]
        has_size_codes = any(symbols[rows[0]].width_source == "tag" for rows in rows_by_mark.values())
        if not has_size_codes and sum(is_single) >= max(
            MIN_INSTANCE_TAG_COUNT, MIN_INSTANCE_TAG_FRACTION * len(is_single)
        ):
            continue
        for mark, rows in rows_by_mark.items():
            tag = min(symbols[row].tag or "" for row in rows)
            types |= dict.fromkeys(rows, tag if class_counts[mark] == 1 else f"{prefixes[name]}/{tag}")
    return types


def _cluster_sizes(symbols: list[Symbol]) -> dict[int, Hashable]:
    """Return a key per symbol id that is equal for doors or windows of one kind, height and nearly one width."""
    widths_by_kind: dict[Hashable, Counter[int]] = {}
    for symbol in symbols:
        widths_by_kind.setdefault((symbol.name, symbol.kind, symbol.height_mm), Counter())[symbol.width_mm or 0] += 1
    keys: dict[Hashable, Hashable] = {}
    for kind, counts in widths_by_kind.items():
        widths = sorted(counts)
        for width in sorted(widths, key=lambda width: -counts[width]):
            if (kind, width) not in keys:
                start, end = (bisect(widths, width * factor) for factor in (1 - WIDTH_TOLERANCE, 1 + WIDTH_TOLERANCE))
                for other in (width, *widths[start:end]):
                    keys.setdefault((kind, other), (kind, width))
    return {symbol.id: keys[(symbol.name, symbol.kind, symbol.height_mm), symbol.width_mm or 0] for symbol in symbols}


def get_symbol_mask(spotting: Spotting) -> Array:
    """Return a mask of the strokes that belong to a symbol, shape (n,)."""
    return (spotting.label != UNKNOWN) & spotting.taxonomy.countable[spotting.label] & (spotting.instance != UNKNOWN)


def _compute_signatures(strokes: Strokes, symbol: Array) -> Array:
    """Return one row per symbol of size and moment invariants, unchanged by rigid motion and mirroring."""
    symbol_count = int(symbol.max()) + 1
    # Moments are accumulated relative to a corner, because large coordinates would lose precision.
    corner = compute_group_bounds(strokes.bounds, symbol, symbol_count)[:, :2] @ [1, 1j]
    orders = [(p, q) for p in range(5) for q in range(min(p, 4 - p) + 1)]
    sums = {order: np.zeros(symbol_count, complex) for order in orders}
    centre = corner
    for pass_orders in ([(0, 0), (1, 0)], [order for order in orders if sum(order) > 1]):
        for start in range(0, len(strokes), BATCH_SIZE):
            starts, ends, row = strokes[start : start + BATCH_SIZE].flattened(MAX_CHORD_ANGLE).get_chords()
            chord_symbol = symbol[start + row]
            chord = (ends - starts) @ [1, 1j]
            points = starts @ [1, 1j] - centre[chord_symbol] + np.outer(GAUSS_NODES, chord)
            weights = np.outer(GAUSS_WEIGHTS, abs(chord))
            squares = points.real**2 + points.imag**2
            for p, q in pass_orders:
                np.add.at(sums[p, q], chord_symbol, (weights * squares**q * points ** (p - q)).sum(0))
        length = np.maximum(sums[0, 0].real, 1e-9)
        centre = corner + sums[1, 0] / length

    radius = np.sqrt(np.maximum(sums[1, 1].real / length, 1e-9))
    moment = {(p, q): total / (length * radius ** (p + q)) for (p, q), total in sums.items()}
    # A moment's sensitivity to coordinate noise is proportional to its order, so it is divided by that order.
    sizes = [abs(moment[p, q]) / (p + q) for p, q in orders if p + q > 1 and (p, q) != (1, 1)]
    stretch, skew = moment[2, 0], moment[2, 1]
    phases = [stretch * skew.conj() ** 2, moment[3, 0] * (stretch * skew).conj(), moment[4, 0] * stretch.conj() ** 2]
    return np.column_stack([np.log(radius), np.log(length), *sizes, *(phase.real / 4 for phase in phases)])


def _cluster_signatures(signatures: Array) -> Array:
    """Return the index of each row's cluster representative.

    Clusters of radius TOLERANCE are formed greedily, most frequent shape first. Single linkage would chain a series
    of slightly different sizes into one type.
    """
    from scipy.spatial import KDTree

    shape = factorize(np.round(signatures / (TOLERANCE / 50)))
    _, first_index, frequencies = np.unique(shape, return_index=True, return_counts=True)
    distinct = signatures[first_index]
    tree = KDTree(distinct)
    is_isolated = np.isinf(tree.query(distinct, k=2, p=np.inf, distance_upper_bound=TOLERANCE)[0][:, 1])
    representative = np.where(is_isolated, np.arange(len(first_index)), UNKNOWN)
    order = np.argsort(-frequencies, kind="stable")
    for row in order[~is_isolated[order]].tolist():
        if representative[row] == UNKNOWN:
            near = np.array(tree.query_ball_point(distinct[row], TOLERANCE, p=np.inf))
            representative[near[representative[near] == UNKNOWN]] = row
    return first_index[representative[shape]]


def _assign_prefixes(taxonomy: Taxonomy) -> dict[int, str]:
    """Map each countable label to the shortest prefix of its class name that no earlier class uses."""
    prefixes: dict[int, str] = {}
    for label in np.flatnonzero(taxonomy.countable).tolist():
        name = taxonomy.names[label]
        candidates = (name[:size].upper() for size in range(1, len(name) + 1))
        unused = (prefix for prefix in candidates if prefix.isalpha() and prefix not in prefixes.values())
        prefixes[label] = next(unused, f"{name}-")
    return prefixes
