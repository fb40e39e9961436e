"""The flags of the queue. Each describes the corrected labels that the editor shows."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from planspot.analysis import Takeoff
from planspot.core import UNKNOWN, Array, Box, Evidence, Spotting
from planspot.core.arrays import compute_group_bounds, compute_offsets, split_rows_by_group
from planspot.core.geometry.boxes import BoxIndex, compute_box_centres, compute_box_sizes, contains, pad_boxes
from planspot.core.geometry.contact import group_by_contact
from planspot.corrections import Anchor
from planspot.rules import SEVERITY, Check, Flag, get_size_limits, select_classes
from planspot.viewer import pack_array

LAYER_CHECKS = (Check.AMBIGUOUS_LAYER, Check.UNKNOWN_LAYER, Check.LAYER_ZERO, Check.LOOSE_SYMBOL)
MAX_SYMBOL_SIZE_MM = 4000
# A stroke's score is the probability of its class. Below this value, most of the rest lies on countable classes.
MAX_CANDIDATE_SCORE = 0.25
MIN_CANDIDATE_SIZE_MM = 350
MIN_CANDIDATE_STROKES = 2
CONTACT_TOLERANCE_MM = 30
MAX_HALF_THICKNESS_MM = 250  # From the centreline of a wall to its face.
CANDIDATE_CONFIDENCE = 0.72
FINDING_CONFIDENCE = {"missed_opening": 0.45, "opening_without_wall": 0.4}
DEFAULT_FINDING_CONFIDENCE = 0.55

# Release 0.1.0 stored the message of a layer's flag as its key. These are the messages of that release.
LEGACY_KEYS = {
    r"\d+ strokes are on layer (0)": Check.LAYER_ZERO,
    r"layer (.*) is not in the table": Check.UNKNOWN_LAYER,
    r"layer (.*) may be [^ ]+(?: or [^ ]+)+": Check.AMBIGUOUS_LAYER,
    r"symbols on layer (.*) are not blocks, so check how they are grouped": Check.LOOSE_SYMBOL,
}


@dataclass(frozen=True, eq=False)
class ReviewIssue:
    """A queue entry.

    Attributes:
        key: Stored in `Edit.accepted`, so it must be stable across runs and releases.
        confidence: Comparable to a score, so that flags and symbols sort into one queue.
        scope: "symbol" if `rows` are whole symbols; "candidate" if they may be one uncounted symbol; "layer" if they
            are part of a layer; "area" if the issue has only a box.
        labels: The classes whose queue includes the issue.
    """

    key: str
    message: str
    confidence: float
    scope: Literal["symbol", "candidate", "layer", "area"]
    rows: Array
    labels: list[int]
    bbox_mm: Box | None = None


def migrate_key(key: str) -> str:
    """Return the current form of a key in `Edit.accepted`. The name of a check alone accepts all of its flags."""
    if key.replace(" ", "_") in LAYER_CHECKS:  # Release 0.1.0 gave all layers of a dataset's drawing this message.
        return key.replace(" ", "_")
    matches = ((re.fullmatch(pattern, key, re.DOTALL), check) for pattern, check in LEGACY_KEYS.items())
    return next((f"{check} {match[1]}" for match, check in matches if match), key)


def serialize_issues(issues: Iterable[ReviewIssue]) -> dict[str, Any]:
    """Return `issues` as JSON, with their rows in one packed array."""
    issues = list(issues)
    names = ("key", "message", "confidence", "scope", "labels", "bbox_mm")
    return {
        "flags": [{name: getattr(issue, name) for name in names} for issue in issues],
        "rows": pack_array(np.concatenate([np.zeros(0), *(issue.rows for issue in issues)]), "int32"),
        "offsets": pack_array(compute_offsets(np.array([len(issue.rows) for issue in issues], np.int64)), "int32"),
    }


def find_label_issues(spotting: Spotting, pinned: Array, flags: list[Flag]) -> list[ReviewIssue]:
    """Return the issues of the counted views that need no building.

    Args:
        spotting: The corrected labels.
        pinned: Whether each stroke was edited individually, which resolves the issues of its symbol.
        flags: The compliance flags of the uncorrected drawing.
    """
    is_counted = np.array([*(view.counted for view in spotting.views), True])[spotting.view]
    is_open = is_counted & (spotting.evidence != Evidence.PERSON)
    is_unpinned = is_counted & ~np.r_[pinned, np.ones(len(spotting) - len(pinned), bool)]
    return [
        *_convert_layer_flags(spotting, flags, is_open, is_unpinned),
        *_convert_symbol_flags(spotting, flags, is_open, is_unpinned),
        *_check_sizes(spotting, is_unpinned),
        *_find_candidates(spotting, is_open),
    ]


def find_building_issues(takeoff: Takeoff) -> list[ReviewIssue]:
    """Return an issue per finding of the building. That of a missed opening has the strokes in its gap, if any."""
    spotting, drawing = takeoff.spotting, takeoff.spotting.drawing
    symbols = {symbol.id: symbol for symbol in spotting.symbols}
    is_excluded = select_classes(spotting.taxonomy, "wall", "curtain_wall", "axis", "dimension", "label", "marker")
    free_rows = np.flatnonzero((spotting.instance == UNKNOWN) & ~is_excluded[spotting.label])
    index = BoxIndex(drawing.strokes.bounds[free_rows])
    opening_labels = np.flatnonzero(select_classes(spotting.taxonomy, "door", "window")).tolist()
    issues = []
    for finding in takeoff.building.findings:
        confidence = FINDING_CONFIDENCE.get(finding.code, DEFAULT_FINDING_CONFIDENCE)
        if finding.symbol is not None:
            rows = symbols[finding.symbol].rows
            issues.append(_make_issue(spotting, finding.code, finding.message, confidence, "symbol", rows))
            continue
        anchor = Anchor.from_points(drawing, compute_box_centres(np.array([finding.bbox_mm])))
        key = f"{finding.code} {anchor.page} {anchor.points[0][0]:.6g} {anchor.points[0][1]:.6g}"
        if finding.code != "missed_opening" or finding.opening is None:
            issues.append(ReviewIssue(key, finding.message, confidence, "area", free_rows[:0], [], finding.bbox_mm))
            continue
        opening = takeoff.building.openings[finding.opening]
        # The swing of a door reaches as far from the wall as the gap is wide.
        depth = 1.2 * opening.width_mm if opening.kind == "door" else MAX_HALF_THICKNESS_MM
        box = pad_boxes(np.array(opening.line.buffer(depth, cap_style="flat").bounds), 100)
        rows = free_rows[index.query_intersecting(box[None])[1]]
        rows = np.sort(rows[contains(box, drawing.strokes.bounds[rows])])
        gap = opening.line.buffer(50, cap_style="flat").bounds
        issues.append(ReviewIssue(key, finding.message, confidence, "candidate", rows, opening_labels, gap))
    return issues


def _make_issue(spotting: Spotting, code: str, message: str, confidence: float, scope: Any, rows: Array) -> ReviewIssue:
    key = f"{code} {spotting.drawing.ids[rows[0]]}"
    return ReviewIssue(key, message, confidence, scope, rows, np.unique(spotting.label[rows]).tolist())


def _convert_layer_flags(
    spotting: Spotting, flags: list[Flag], is_open: Array, is_unpinned: Array
) -> Iterator[ReviewIssue]:
    """Yield an issue per layer and check. A layer rule resolves the class of its strokes, but not their grouping."""
    drawing = spotting.drawing
    groups: dict[tuple[Check, str], list[Flag]] = {}
    for flag in flags:
        if flag.check in LAYER_CHECKS:
            groups.setdefault((flag.check, drawing.layers[drawing.layer[flag.rows[0]]]), []).append(flag)
    for (check, layer), members in groups.items():
        rows = np.concatenate([flag.rows for flag in members])
        rows = rows[(is_unpinned if check == Check.LOOSE_SYMBOL else is_open)[rows]]
        if not len(rows):
            continue
        labels, counts = np.unique(spotting.label[rows], return_counts=True)
        main_class = (*spotting.taxonomy.names, "unlabelled")[labels[counts.argmax()]].replace("_", " ")
        message = {
            Check.LOOSE_SYMBOL: f"symbols on layer {layer} are not blocks, so check how they are grouped",
            Check.AMBIGUOUS_LAYER: f"{members[0].message}; it is read mostly as {main_class}",
        }.get(check, f"the name of layer {layer} implies no class; it is read mostly as {main_class}")
        yield ReviewIssue(f"{check} {layer}", message, 1 - SEVERITY[check] / 2, "layer", rows, labels.tolist())


def _convert_symbol_flags(
    spotting: Spotting, flags: list[Flag], is_open: Array, is_unpinned: Array
) -> Iterator[ReviewIssue]:
    """Yield the flags on blocks and symbols, fitted to the symbols that exist.

    A flag was raised on the strokes that names and contact group together. It takes each symbol that lies mostly in
    these strokes, and is dropped if they are mostly fragments of other symbols.
    """
    rows_by_symbol = {symbol.id: symbol.rows for symbol in spotting.symbols}
    for flag in flags:
        if flag.check in (*LAYER_CHECKS, Check.IMPLAUSIBLE_SIZE):
            continue
        is_disagreement = flag.check == Check.MODEL_DISAGREES
        instance = spotting.instance[flag.rows]
        symbol_ids, counts = np.unique(instance[instance != UNKNOWN], return_counts=True)
        symbols = [rows_by_symbol[i] for i, n in zip(symbol_ids, counts, strict=True) if 2 * n > len(rows_by_symbol[i])]
        rows = np.concatenate([flag.rows[(instance == UNKNOWN) & is_disagreement], *symbols])
        if 2 * len(rows) < len(flag.rows) or not (is_open if is_disagreement else is_unpinned)[rows].any():
            continue
        is_small = compute_box_sizes(np.array(flag.bbox_mm)).max() <= MAX_SYMBOL_SIZE_MM
        scope: Any = "symbol" if symbols else "candidate"
        scope = scope if is_small or len(symbols) == 1 else "layer"
        labels = np.unique(spotting.label[rows]).tolist()
        key = f"{flag.check} {spotting.drawing.ids[flag.rows[0]]}"
        yield ReviewIssue(key, flag.message, 1 - flag.severity, scope, rows, labels)


def _check_sizes(spotting: Spotting, is_unpinned: Array) -> Iterator[ReviewIssue]:
    limits = get_size_limits(spotting.taxonomy).tolist()
    for symbol in spotting.symbols:
        x0, y0, x1, y1 = symbol.bbox_mm
        length = max(x1 - x0, y1 - y0)
        min_length, max_length = limits[spotting.label[symbol.rows[0]]]
        if not min_length <= length <= max_length and symbol.counted and is_unpinned[symbol.rows].any():
            message = f"this {symbol.name.replace('_', ' ')} is {length:,.0f} mm long"
            check = Check.IMPLAUSIBLE_SIZE
            yield _make_issue(spotting, check, message, 1 - SEVERITY[check], "symbol", symbol.rows)


def _find_candidates(spotting: Spotting, is_open: Array) -> Iterator[ReviewIssue]:
    """Yield the groups of touching strokes that the model took for part of a symbol, but did not count."""
    is_countable = spotting.taxonomy.countable[spotting.label] & (spotting.label != UNKNOWN)
    is_doubtful = is_countable | ((spotting.score < MAX_CANDIDATE_SCORE) & (spotting.label != UNKNOWN))
    rows = np.flatnonzero(is_open & is_doubtful & (spotting.instance == UNKNOWN))
    if not len(rows):
        return
    strokes = spotting.drawing.strokes[rows]
    group = group_by_contact(strokes, CONTACT_TOLERANCE_MM)
    sides = compute_box_sizes(compute_group_bounds(strokes.bounds, group, group.max() + 1)).max(1)
    for members in split_rows_by_group(group):
        side = sides[group[members[0]]]
        if len(members) >= MIN_CANDIDATE_STROKES and MIN_CANDIDATE_SIZE_MM <= side <= MAX_SYMBOL_SIZE_MM:
            message = "these strokes may be a symbol, and are not counted"
            yield _make_issue(
                spotting, "uncounted_candidate", message, CANDIDATE_CONFIDENCE, "candidate", rows[members]
            )
