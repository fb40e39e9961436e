"""Explanation of the residual strokes of two revisions as moved, changed, added and removed symbols.

Only residual strokes can give rise to a change, so labels that differ on equal geometry give none. Each step claims the
strokes that it explains. A symbol need not be labelled in both revisions, because its shape is searched for.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from planspot.analysis.matching.search import find_shape
from planspot.analysis.revisions.records import CHANGE_STATUSES, Change, ChangeStatus, Occurrence
from planspot.analysis.revisions.revision import Revision
from planspot.analysis.revisions.unlabelled import find_unlabelled_symbols
from planspot.analysis.symbols.marks import OPENING_CLASSES
from planspot.analysis.symbols.records import Symbol
from planspot.core import LOW_SCORE_THRESHOLD, UNKNOWN, Array, Origin, Strokes
from planspot.core.arrays import split_rows_by_group
from planspot.core.geometry.boxes import (
    BoxIndex,
    compute_box_areas,
    compute_box_centres,
    compute_box_gaps,
    compute_box_sizes,
    contains,
    intersect_boxes,
    pad_boxes,
)

MAX_MOVE_MM = 3000  # A symbol that reappears farther away is removed and added.
# Residual length as a fraction of a symbol's length:
MIN_EDITED_FRACTION = 0.1  # for the symbol to differ at all
MIN_ABSENT_FRACTION = 0.3  # for it to be absent from the other revision; a window shares its faces with the wall
MIN_NOVEL_FRACTION = 0.9  # for it to be new as a whole, and no merger of a new symbol with an old one
MIN_REPLACED_OVERLAP = 0.4  # of the smaller box, between a symbol and its replacement of the same class
MIN_FRAGMENT_OVERLAP = 0.5
MIN_RECLASSIFIED_IOU = 0.6  # likewise of the union, if the classes differ
PLOT_NOISE = 5  # in tolerances; the reader of a plot may merge or shift strokes that nearly coincide
SIZE_TOLERANCE = 0.03
MIN_EXAMPLE_STROKES = 2
BOX_MARGIN_MM = 50
TAG_DISTANCE_MM = 1500


class _Part(NamedTuple):
    """Some strokes of one revision, and the symbol that they are labelled as, if any."""

    revision: Revision
    rows: Array
    symbol: Symbol | None

    @property
    def box(self) -> Array:
        return self.revision.compute_box(self.rows)

    @property
    def length(self) -> float:
        return self.revision.compute_length(self.rows)


def find_symbol_changes(old: Revision, new: Revision, tolerance_mm: float) -> list[Change]:
    """Return the changes in counted views, in order of status, class and position."""
    finder = _ChangeFinder(old, new, tolerance_mm)
    finder.match_moved_symbols()
    finder.match_replaced_symbols()
    finder.match_known_shapes()
    finder.add_remaining_symbols()
    finder.add_unlabelled_symbols()
    finder.match_retagged_symbols()
    return sorted(
        finder.changes,
        key=lambda change: (CHANGE_STATUSES.index(change.status), change.name, -change.bbox_mm[3], change.bbox_mm[0]),
    )


class _ChangeFinder:
    def __init__(self, old: Revision, new: Revision, tolerance_mm: float) -> None:
        self.old = old
        self.new = new
        self.tolerance_mm = tolerance_mm
        self.others = {old: new, new: old}
        self.unexplained = {old: old.residual.copy(), new: new.residual.copy()}
        self.changes: list[Change] = []

    def match_moved_symbols(self) -> None:
        """Pair each edited symbol with a congruent shape nearby: large symbols first, and then short distances."""
        pairs = [(part, copy) for part in self._list_edited_symbols() for copy in self._find_moved_copies(part)]
        for part, copy in sorted(pairs, key=lambda pair: (-round(5 * np.log(pair[0].length)), _get_distance(*pair))):
            if not self._is_unclaimed(part) or not self._is_unclaimed(copy):
                continue
            is_in_position = _get_distance(part, copy) <= PLOT_NOISE * self.tolerance_mm
            is_slight = max(self._get_fraction(part), self._get_fraction(copy)) < MIN_ABSENT_FRACTION
            if is_in_position and is_slight and (self.old.is_plot or self.new.is_plot):
                self.unexplained[part.revision][part.rows] = self.unexplained[copy.revision][copy.rows] = 0
            else:
                self._add_change("moved", part, copy)

    def match_replaced_symbols(self) -> None:
        """Pair each edited symbol with what the other revision draws in its position."""
        for part in sorted(self._list_edited_symbols(), key=lambda part: -self._get_fraction(part) * part.length):
            if self._get_fraction(part) >= MIN_EDITED_FRACTION and (replacement := self._find_replacement(part)):
                self._add_change("changed", part, replacement)
                self._claim_fragments(part.revision, replacement.box)
                self._claim_fragments(replacement.revision, part.box)

    def match_known_shapes(self) -> None:
        """Report the copies of any labelled symbol among the unexplained strokes, even if they are mislabelled."""
        examples = self._list_examples()
        for revision, unexplained in self.unexplained.items():
            rows = np.flatnonzero(unexplained)
            drawing = revision.drawing[rows]
            lengths = np.r_[np.sort(drawing.strokes.lengths), np.inf]
            for shape, symbol in examples if len(rows) else ():
                nearest = lengths[np.searchsorted(lengths, shape.lengths - self.tolerance_mm)]
                if np.average(nearest <= shape.lengths + self.tolerance_mm, weights=shape.lengths) < 0.5:
                    continue
                for part in self._find_copies(revision, rows, shape):
                    if self._is_unclaimed(part) and not self._splits_symbol(part):
                        self._add_single_change(part, symbol)

    def add_remaining_symbols(self) -> None:
        for part in sorted(self._list_edited_symbols(), key=lambda part: -part.length):
            fraction = self._get_fraction(part)
            others = self._list_symbols_near(self.others[part.revision], part.box)
            has_counterpart = any(_compute_iou(part, other) >= MIN_REPLACED_OVERLAP for other in others)
            is_same_format = self.old.is_plot == self.new.is_plot
            min_fraction = MIN_EDITED_FRACTION if is_same_format else MIN_ABSENT_FRACTION
            if part.symbol and fraction >= (2 * MIN_ABSENT_FRACTION if has_counterpart else min_fraction):
                self._add_single_change(self._join_fragments(part, part.symbol), part.symbol)

    def add_unlabelled_symbols(self) -> None:
        """Report the symbol-sized groups of background strokes that are no part of another change."""
        boxes = [change.bbox_mm for change in self.changes]
        boxes += [tuple(self.old.compute_box(change.old.rows)) for change in self.changes if change.old]
        explained = BoxIndex(pad_boxes(np.reshape(boxes, (-1, 4)), BOX_MARGIN_MM))
        old_parts, new_parts = (
            [
                _Part(revision, symbol.rows, symbol)
                for symbol in find_unlabelled_symbols(revision, self.unexplained[revision])
                if not len(explained.query_intersecting(np.array(symbol.bbox_mm)))
            ]
            for revision in (self.old, self.new)
        )
        new_index = BoxIndex(np.reshape([part.box for part in new_parts], (-1, 4)))
        for part in old_parts:
            nearby = (new_parts[index] for index in new_index.query_intersecting(pad_boxes(part.box, MAX_MOVE_MM)))
            for other in sorted(filter(self._is_unclaimed, nearby), key=partial(_get_distance, part)):
                is_moved = self._has_equal_size(part, other) and _get_distance(part, other) <= MAX_MOVE_MM
                if is_moved or _compute_iou(part, other) >= MIN_REPLACED_OVERLAP:
                    self._add_change("moved" if is_moved else "changed", part, other)
                    break
        for part in filter(self._is_unclaimed, (*old_parts, *new_parts)):
            # A plot draws hatch patterns, line types and lettering that a CAD file only names.
            if part.symbol and (not part.revision.is_plot or self.others[part.revision].is_plot):
                self._add_single_change(part, part.symbol)

    def match_retagged_symbols(self) -> None:
        """Report the doors and windows whose strokes are unchanged and whose printed tag is not."""
        for symbol in self.new.symbols:
            if not symbol.tag or self.new.residual[symbol.rows].any():
                continue
            part = _Part(self.new, symbol.rows, symbol)
            for other in self._list_symbols_near(self.old, part.box):
                tag = other.symbol.tag if other.symbol else None
                is_same = not self.old.residual[other.rows].any() and _compute_iou(part, other) >= MIN_NOVEL_FRACTION
                if tag and is_same and self._lacks_text(other, symbol.tag) and self._lacks_text(part, tag):
                    self._add_change("changed", part, other)
                    break

    def _join_fragments(self, part: _Part, symbol: Symbol) -> _Part:
        """Return `part` with the edited symbols of its class that overlap it, which only furniture really does."""
        fragments = [
            other.rows
            for other in self._list_symbols_near(part.revision, part.box)
            if other.symbol and other.symbol.name == symbol.name != "furniture" and not self._is_opening(other)
            if self._get_fraction(other) >= MIN_ABSENT_FRACTION
            and _compute_overlap(part, other) >= MIN_FRAGMENT_OVERLAP
        ]
        return part._replace(rows=np.unique(np.concatenate([part.rows, *fragments])))

    def _get_fraction(self, part: _Part) -> float:
        return float(self.unexplained[part.revision][part.rows].sum() / max(part.length, 1e-9))

    def _is_unclaimed(self, part: _Part) -> bool:
        """Return whether most of the residual of `part` is still unexplained."""
        return 2 * self.unexplained[part.revision][part.rows].sum() > part.revision.residual[part.rows].sum()

    def _list_edited_symbols(self) -> list[_Part]:
        parts = (_Part(revision, symbol.rows, symbol) for revision in self.others for symbol in revision.symbols)
        return [part for part in parts if self._get_fraction(part) >= MIN_EDITED_FRACTION]

    def _list_symbols_near(self, revision: Revision, box: Array, margin_mm: float = BOX_MARGIN_MM) -> list[_Part]:
        indices = np.unique(revision.symbol_index[revision.find_rows_near(box, margin_mm)])
        symbols = (revision.symbols[index] for index in indices[indices != UNKNOWN])
        return [_Part(revision, symbol.rows, symbol) for symbol in symbols]

    def _find_copies(self, revision: Revision, rows: Array, shape: Strokes) -> Iterator[_Part]:
        copy_index, _ = find_shape(revision.drawing[rows], shape, min_tolerance_mm=self.tolerance_mm / 2)
        rows, copy_index = rows[copy_index != UNKNOWN], copy_index[copy_index != UNKNOWN]
        for members in split_rows_by_group(copy_index):
            yield _Part(revision, rows[members], revision.find_main_symbol(rows[members]))

    def _find_moved_copies(self, part: _Part) -> list[_Part]:
        other = self.others[part.revision]
        rows = other.find_rows_near(part.box, MAX_MOVE_MM + compute_box_sizes(part.box).max() / 2)
        if not other.residual[rows].any():
            return []

        def select_copies(copies: Iterator[_Part]) -> list[_Part]:
            near = (copy for copy in copies if _get_distance(part, copy) <= MAX_MOVE_MM)
            return [copy for copy in near if self._get_fraction(copy) >= MIN_EDITED_FRACTION]

        strokes = part.revision.drawing.strokes
        if copies := select_copies(self._find_copies(other, rows, strokes[part.rows])):
            return copies
        neighbours = self._list_symbols_near(other, part.box, MAX_MOVE_MM)
        if copies := select_copies(copy for copy in neighbours if self._has_equal_size(part, copy)):
            return copies
        # The label may include strokes of a neighbour that stayed behind.
        residual_rows = part.rows[part.revision.residual[part.rows] > 0]
        if len(residual_rows) in (1, len(part.rows)) or self._get_fraction(part) < MIN_ABSENT_FRACTION:
            return []
        copies = select_copies(self._find_copies(other, rows, strokes[residual_rows]))
        return [copy for copy in copies if not self._splits_symbol(copy)]

    def _has_equal_size(self, left: _Part, right: _Part) -> bool:
        """Return whether two symbols are congruent as far as their class, length and oriented box tell."""
        if not left.symbol or not right.symbol or left.symbol.name != right.symbol.name:
            return False
        differences = left.symbol.length_mm - right.symbol.length_mm, left.symbol.depth_mm - right.symbol.depth_mm
        is_equally_long = abs(left.length - right.length) <= SIZE_TOLERANCE * left.length
        return is_equally_long and max(map(abs, differences)) <= 2 * self.tolerance_mm

    def _find_replacement(self, part: _Part) -> _Part | None:
        other, box = self.others[part.revision], pad_boxes(part.box, BOX_MARGIN_MM)
        candidates = []
        for candidate in self._list_symbols_near(other, part.box):
            is_same_class = bool(part.symbol and candidate.symbol and part.symbol.name == candidate.symbol.name)
            if self._get_fraction(candidate) >= MIN_EDITED_FRACTION:
                is_match = is_same_class and _compute_overlap(part, candidate) >= MIN_REPLACED_OVERLAP
                is_match |= _compute_iou(part, candidate) >= MIN_RECLASSIFIED_IOU
            else:  # Strokes were added to the candidate or deleted from it, as for a second door leaf.
                is_match = is_same_class and self._is_extension(part, candidate)
            if is_match:
                candidates.append(candidate)
        if candidates:
            return max(candidates, key=lambda candidate: _compute_iou(part, candidate))
        rows = other.find_rows_near(part.box, 0)
        is_inside = contains(pad_boxes(box, 0.4 * compute_box_sizes(box).max()), other.drawing.strokes.bounds[rows])
        rows = rows[is_inside & (self.unexplained[other][rows] > 0) & (other.symbol_index[rows] == UNKNOWN)]
        unlabelled = _Part(other, rows, None)
        # A wall that closes an opening does not replace it.
        is_wall = other.get_class_mask("wall")[rows] & self._is_opening(part)
        min_length = 0.7 * part.revision.residual[part.rows].sum()
        is_comparable = min_length <= unlabelled.length <= 1.5 * part.length and 2 * is_wall.sum() < len(rows)
        return unlabelled if is_comparable and _compute_iou(part, unlabelled) >= MIN_REPLACED_OVERLAP else None

    def _is_extension(self, part: _Part, base: _Part) -> bool:
        """Return whether `part` is the unedited symbol `base` with further strokes, and not two merged symbols."""
        kept_rows = part.rows[part.revision.residual[part.rows] == 0]
        if not len(kept_rows) or base.revision.residual[base.rows].sum() >= MIN_EDITED_FRACTION * base.length:
            return False
        if part.revision.is_plot != base.revision.is_plot and not self._is_opening(part):
            return False  # A plot draws the hatch patterns and attributes that a CAD file only names.
        extra_box = part.revision.compute_box(np.setdiff1d(part.rows, kept_rows))
        if any(compute_box_gaps(extra_box, np.array(change.bbox_mm)) <= BOX_MARGIN_MM for change in self.changes):
            return False  # The further strokes are those of a neighbour that has changed.
        kept = _Part(part.revision, kept_rows, None)
        is_within = _compute_iou(part, base) >= MIN_RECLASSIFIED_IOU or self._is_opening(part)
        return is_within and _compute_iou(kept, base) >= MIN_RECLASSIFIED_IOU

    @staticmethod
    def _is_opening(part: _Part) -> bool:
        return part.symbol is not None and part.symbol.name in OPENING_CLASSES

    def _claim_fragments(self, revision: Revision, box: Array) -> None:
        """Claim the other symbols within `box`, as which the model may have labelled the rest of a changed symbol."""
        for part in self._list_symbols_near(revision, box):
            if contains(pad_boxes(box, 0.15 * compute_box_sizes(box).max()), part.box):
                self.unexplained[revision][part.rows] = 0

    def _list_examples(self) -> list[tuple[Strokes, Symbol]]:
        """Return the shape of one confident symbol per type and revision, longest first."""
        examples = {
            (revision, symbol.type): (revision, symbol)
            for revision in self.others
            for symbol in sorted(revision.symbols, key=lambda symbol: symbol.score)
            if symbol.counted and symbol.score >= LOW_SCORE_THRESHOLD and len(symbol.rows) >= MIN_EXAMPLE_STROKES
        }
        shapes = [(revision.drawing.strokes[symbol.rows], symbol) for revision, symbol in examples.values()]
        return sorted((entry for entry in shapes if entry[0].lengths.any()), key=lambda entry: -entry[0].lengths.sum())

    def _splits_symbol(self, part: _Part) -> bool:
        """Return whether `part` is a minor piece of a symbol that is new as a whole, like a leaf of a double door."""
        revision = part.revision
        indices = np.unique(revision.symbol_index[part.rows])
        for symbol in (revision.symbols[index] for index in indices[indices != UNKNOWN]):
            rest = _Part(revision, np.setdiff1d(symbol.rows, part.rows), None)
            if rest.length > 0.25 * part.length and self._get_fraction(rest) >= MIN_ABSENT_FRACTION:
                return True
        return False

    def _lacks_text(self, part: _Part, tag: str) -> bool:
        """Return whether `tag` is certainly not printed near `part`. Recognised lettering may be misread."""
        spotting = part.revision.takeoff.spotting
        texts = spotting.drawing.texts
        box = pad_boxes(np.array(part.symbol.bbox_mm if part.symbol else part.box), TAG_DISTANCE_MM)
        has_glyphs = (spotting.drawing.origin == Origin.GLYPH).any()
        return not has_glyphs and not any(tag in text for text in texts.content[contains(box, texts.position)])

    def _add_single_change(self, part: _Part, example: Symbol) -> None:
        self.unexplained[part.revision][part.rows] = 0
        symbol = part.symbol if part.symbol and part.symbol.name == example.name else example
        occurrence = part.revision.make_occurrence(part.rows, symbol, is_labelled=symbol is part.symbol)
        if part.revision.is_counted(occurrence.view):
            box = tuple(part.box.tolist())
            is_new = part.revision is self.new
            self.changes.append(
                Change("added", None, occurrence, box) if is_new else Change("removed", occurrence, None, box)
            )

    def _add_change(self, status: ChangeStatus, labelled: _Part, other: _Part) -> None:
        old, new = (labelled, other) if labelled.revision is self.old else (other, labelled)
        fallback = next(part.symbol for part in (old, new) if part.symbol)
        occurrences: list[Occurrence] = []
        for part in (old, new):
            self.unexplained[part.revision][part.rows] = 0
            is_consistent = status == "changed" or (part.symbol is not None and part.symbol.name == fallback.name)
            symbol = part.symbol if part.symbol and is_consistent else fallback
            occurrences.append(part.revision.make_occurrence(part.rows, symbol, is_labelled=symbol is part.symbol))
        if self.old.is_counted(occurrences[0].view) or self.new.is_counted(occurrences[1].view):
            box = tuple(new.box.tolist())
            self.changes.append(Change(status, occurrences[0], occurrences[1], box, _get_distance(old, new)))


def _get_distance(left: _Part, right: _Part) -> float:
    return float(np.hypot(*(compute_box_centres(left.box) - compute_box_centres(right.box))))


def _compute_overlap(left: _Part, right: _Part) -> float:
    """Return the intersection of the boxes as a fraction of the smaller one."""
    boxes = pad_boxes(np.array([left.box, right.box]), BOX_MARGIN_MM)
    return float(compute_box_areas(intersect_boxes(*boxes)) / compute_box_areas(boxes).min())


def _compute_iou(left: _Part, right: _Part) -> float:
    boxes = pad_boxes(np.array([left.box, right.box]), BOX_MARGIN_MM)
    shared = compute_box_areas(intersect_boxes(*boxes))
    return float(shared / (compute_box_areas(boxes).sum() - shared))
