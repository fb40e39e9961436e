"""Migration of a dataset's review edits to a rebuilt drawing, whose coordinates, stroke indices and names differ."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from planspot.core import TEXT, UNKNOWN, Array, Spotting
from planspot.core.arrays import factorize
from planspot.core.geometry.boxes import compute_box_centres
from planspot.corrections import Corrector, Edit, Journal
from planspot.datasets.dataset import Sample

TOLERANCE_MM = 0.5
MAX_TRANSLATIONS = 32  # Views that anonymisation moves together differ in their translation.
# The keys of dismissed flags, as the review session forms them: a check, a check and a stroke id, or a layer's name.
_STROKE_KEY = re.compile(r"(\w+) (\d+)")
_LAYER_KEY = re.compile(
    r"(symbols on layer |(?:loose_symbol|unknown_layer|ambiguous_layer|layer_zero) )(.*?)( are not blocks.*|)",
    re.DOTALL,
)


@dataclass(frozen=True, eq=False)
class DrawingVersion:
    sample: Sample
    source_ids: list[str]  # which `sample.stroke` indexes; empty if unknown

    def get_entity_ids(self) -> Array:
        stroke = self.sample.stroke
        is_known = stroke.max(initial=-1) < len(self.source_ids)
        return np.array(self.source_ids, TEXT)[stroke] if is_known else stroke.astype(TEXT)


def migrate_journal(source: Path, target: Path, old: DrawingVersion, new: DrawingVersion) -> int:
    """Write the journal `source`, which refers to `old`, to the new file `target` so that it refers to `new`.

    The undo and redo stacks are preserved. If the drawing's name changes, no text of the old journal is.

    Returns:
        The number of edited strokes that `new` lacks.
    """
    journal, migrated = Journal(source), Journal(target)
    translator = _EditTranslator(old.sample.spotting, new.sample.spotting, match_strokes(old, new))
    is_renamed = old.sample.name != new.sample.name
    undone_count = 0
    for index, edit in enumerate([*journal.done, *reversed(journal.undone)]):
        if translated := translator.translate_edit(edit):
            migrated.append_edit(replace(translated, summary=_describe_edit(translated)) if is_renamed else translated)
            undone_count += index >= len(journal.done)
    for _ in range(undone_count):
        migrated.append_undo()
    target.parent.mkdir(parents=True, exist_ok=True)
    target.touch()
    return len(translator.lost_rows)


def match_strokes(old: DrawingVersion, new: DrawingVersion) -> Array:
    """Return the row in `new` of each stroke of `old`, or UNKNOWN, shape (n,).

    Pairs with the same entity id or a unique shape vote for translations. Strokes then match by their geometry under
    each translation in order of votes, so neither the ids nor the order of the entities need to be stable.
    """
    from scipy.spatial import KDTree

    row_by_id = {entity_id: row for row, entity_id in enumerate(new.get_entity_ids().tolist())}
    by_id = np.array([row_by_id.get(entity_id, UNKNOWN) for entity_id in old.get_entity_ids().tolist()], np.int64)
    source, target = (_compute_landmarks(version.sample.spotting) for version in (old, new))
    source = source * _estimate_scale_factor(old.sample.spotting, new.sample.spotting, by_id)
    matches = np.full(len(source), UNKNOWN)
    is_free = np.ones(len(target), bool)
    tree = KDTree(target.reshape(len(target), -1))
    for translation in _vote_translations(source, target, by_id):
        rows = np.flatnonzero(matches == UNKNOWN)
        moved = source[rows] + translation
        distance, nearest = tree.query(moved.reshape(-1, 6), p=np.inf, distance_upper_bound=TOLERANCE_MM)
        # The id decides between coincident strokes.
        has_same_id = (by_id[rows] != UNKNOWN) & (abs(target[by_id[rows]] - moved) <= TOLERANCE_MM).all((1, 2))
        candidates = np.where(has_same_id, by_id[rows], nearest)[np.isfinite(distance)]
        rows = rows[np.isfinite(distance)]
        matches[rows] = np.where(is_free[candidates], candidates, UNKNOWN)
        is_free[candidates] = False
    return matches


def _compute_landmarks(spotting: Spotting) -> Array:
    """Return each stroke's end points and the centre of its box, shape (n, 3, 2)."""
    strokes = spotting.drawing.strokes
    return np.concatenate([strokes.ends, compute_box_centres(strokes.bounds)[:, None]], 1)


def _estimate_scale_factor(old: Spotting, new: Spotting, by_id: Array) -> float:
    """Return the ratio of lengths on which most pairs agree, as after the units were corrected, or else 1."""
    rows = np.flatnonzero((by_id != UNKNOWN) & (old.drawing.strokes.lengths > 0))
    ratios = new.drawing.strokes.lengths[by_id[rows]] / old.drawing.strokes.lengths[rows]
    median = float(np.median(ratios)) if len(rows) else 1.0
    return median if 2 * np.isclose(ratios, median, rtol=1e-4).sum() > len(by_id) else 1.0


def _vote_translations(source: Array, target: Array, by_id: Array) -> Array:
    """Return the most frequent translations between strokes that probably correspond, shape (k, 2)."""
    landmarks = np.concatenate([source, target])
    shape = factorize(np.rint((landmarks[:, 1:] - landmarks[:, :1]).reshape(-1, 4) / TOLERANCE_MM).astype(np.int64))
    source_shape, target_shape = shape[: len(source)], shape[len(source) :]
    row_by_shape = np.full(len(shape), UNKNOWN)
    row_by_shape[target_shape] = np.arange(len(target))
    is_unique = np.bincount(source_shape)[source_shape] == 1
    is_unique &= np.bincount(target_shape, minlength=len(shape))[source_shape] == 1
    has_same_id = (by_id != UNKNOWN) & (target_shape[by_id] == source_shape)
    rows = np.flatnonzero(is_unique | has_same_id)
    translations = target[np.where(is_unique, row_by_shape[source_shape], by_id)[rows], 0] - source[rows, 0]
    _, first_rows, votes = np.unique(
        np.rint(translations / TOLERANCE_MM), axis=0, return_index=True, return_counts=True
    )
    order = np.argsort(-votes, kind="stable")[:MAX_TRANSLATIONS]
    return translations[first_rows[order[votes[order] > 1]]]


class _EditTranslator:
    def __init__(self, old: Spotting, new: Spotting, matches: Array) -> None:
        self.old, self.new = Corrector(old), Corrector(new)
        self.matches = matches
        self.lost_rows: set[int] = set()

    def translate_edit(self, edit: Edit) -> Edit | None:
        """Return the same edit of the new drawing, or None if nothing that it modifies is left."""
        edit = replace(edit, accepted=tuple(filter(None, map(self._translate_flag_key, edit.accepted))))
        if edit.layer:
            layer = self._translate_layer(edit.layer.layer)
            return replace(edit, layer=replace(edit.layer, layer=layer)) if layer else None
        if not edit.parts:
            return edit
        indices, rows = self.old.index.find_strokes([name for part in edit.parts for name in part.ids], edit.marks)
        order = np.argsort(indices, kind="stable")
        boundaries = np.searchsorted(indices[order], np.cumsum([len(part.ids) for part in edit.parts]))
        parts = []
        for part, part_rows in zip(edit.parts, np.split(rows[order], boundaries[:-1]), strict=True):
            new_rows = np.setdiff1d(self.matches[part_rows], UNKNOWN)
            if len(new_rows) and not (part.whole and 2 * len(new_rows) <= len(part.ids)):
                parts.append((part.name, part.whole, new_rows))
        if not edit.finishes:
            self.lost_rows.update(rows[self.matches[rows] == UNKNOWN].tolist())
        translated = self.new.make_stroke_edit(edit.summary, parts)
        return replace(edit, parts=translated.parts, marks=translated.marks) if parts else None

    def _translate_layer(self, name: str) -> str | None:
        old, new = self.old.base.drawing, self.new.base.drawing
        is_on_layer = np.array([layer.casefold() == name.casefold() for layer in old.layers])[old.layer]
        rows = self.matches[is_on_layer & (self.matches != UNKNOWN)]
        if not len(rows):
            self.lost_rows.update(np.flatnonzero(is_on_layer).tolist())
            return None
        return new.layers[np.bincount(new.layer[rows]).argmax()]

    def _translate_flag_key(self, key: str) -> str | None:
        if match := _LAYER_KEY.fullmatch(key):
            layer = self._translate_layer(match[2])
            return layer and match[1] + layer + match[3]
        if match := _STROKE_KEY.fullmatch(key):
            rows = self.matches[(self.old.base.drawing.ids == match[2]) & (self.matches != UNKNOWN)]
            return f"{match[1]} {self.new.base.drawing.ids[rows[0]]}" if len(rows) else None
        return key


def _describe_edit(edit: Edit) -> str:
    if edit.layer:
        return f"Set layer {edit.layer.layer} to {edit.layer.name}"
    if edit.finishes:
        return "Finish"
    return f"Set strokes to {edit.parts[0].name}" if edit.parts else "Dismiss a flag"
