"""The parser of JSON results, and the restoration of a result onto its drawing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from planspot.core import (
    UNKNOWN,
    Array,
    Box,
    Diagnostic,
    Drawing,
    Evidence,
    Overrides,
    ReadError,
    Scale,
    Spotting,
    Status,
    Taxonomy,
    View,
)
from planspot.core.geometry.boxes import (
    compute_box_areas,
    compute_box_centres,
    compute_box_sizes,
    contains,
    union_boxes,
)
from planspot.core.overrides import MARKER_LAYER, add_markers, get_marker_name
from planspot.core.pages import arrange_pages, get_placements, locate_shapes, map_from_file, restore_file_layout
from planspot.scale import STATED_SOURCES
from planspot.storage import read_json
from planspot.writers.result import FORMAT_VERSION

BOX_TOLERANCE_MM = 1.0


@dataclass(frozen=True)
class SavedSegment:
    """An entry of "segments" or "uncounted". Only its class and entities are required."""

    name: str
    kind: str | None
    entities: list[str]
    score: float
    id: int | None
    view: int | None
    evidence: str
    bbox_mm: list[float] | None
    entity_views: list[int] | None  # the view of each entity of an uncountable class, or -1


@dataclass(frozen=True)
class SavedPage:
    """An entry of "pages"."""

    number: int
    is_view: bool
    file_box: Box
    scale: Scale


@dataclass(frozen=True)
class SavedResult:
    """A parsed result file. In a file from another program, the optional fields keep their defaults."""

    segments: list[SavedSegment]  # those of "segments", then those of "uncounted"
    taxonomy: Taxonomy | None  # None if the file does not declare one
    scale: Scale | None = None
    views: tuple[View, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    pages: list[SavedPage] | None = None  # None in a file without the key, whose boxes are in drawing coordinates
    stroke_count: int | None = None
    unselected_count: int | None = None  # None in a file from release 0.1.0
    layer_statuses: dict[str, Status] = field(default_factory=dict, kw_only=True)
    overrides: Overrides = field(default_factory=Overrides, kw_only=True)


def read_result(path: Path | str) -> SavedResult:
    """Parse a result file from planspot or from another program. Class names and entity ids are not resolved.

    Raises:
        ReadError: The file is missing, malformed or of a newer format.
    """
    record = read_json(path, "result", FORMAT_VERSION)
    with _translate_errors(path):
        segments = [_parse_segment(entry) for entry in record["segments"] + record.get("uncounted", [])]
        taxonomy = Taxonomy.from_dict(record["taxonomy"]) if "taxonomy" in record else None
        if not record.keys() >= {"format", "scale", "views", "warnings"}:
            return SavedResult(segments, taxonomy)
        scale = _parse_scale(record)
        pages = [_parse_page(entry, scale) for entry in record["pages"]] if "pages" in record else None
        views = [_parse_view(entry) for entry in record["views"]]
        stroke_counts = (int(record[key]) if key in record else None for key in ("strokes", "unselected_strokes"))
        diagnostics = tuple(_parse_diagnostics(record))
        statuses = {name: Status[status.upper()] for name, status in record.get("layer_statuses", {}).items()}
        return SavedResult(
            segments,
            taxonomy,
            scale,
            tuple(views),
            diagnostics,
            pages,
            *stroke_counts,
            layer_statuses=statuses,
            overrides=Overrides.from_dict(record.get("overrides", {})),
        )


def load_result(path: Path | str, drawing: Drawing) -> Spotting:
    """Restore the result saved at `path` onto `drawing`, with the saved scale, views and diagnostics.

    Each stroke gets the score, kind and evidence of its segment.

    Raises:
        PlanspotError: The file is missing, malformed or of a newer format, or does not match `drawing`.
    """
    saved = read_result(path)
    if saved.scale is None:
        raise ReadError(f"{path}: not a planspot result (it lacks format, scale, views or warnings)")
    with _translate_errors(path):
        drawing = _restore_markers(saved.segments, saved.scale, drawing)
        drawing, bounds, views = _restore_layout(saved, saved.scale, replace(drawing, diagnostics=saved.diagnostics))
    drawing = replace(drawing, layer_statuses=saved.layer_statuses)
    drawing = drawing.add_diagnostics(*_check_stroke_count(path, saved, drawing))
    taxonomy = saved.taxonomy or Taxonomy.default()
    defaults = Spotting.from_drawing(drawing)
    columns = {name: getattr(defaults, name).copy() for name in Spotting.COLUMNS}
    row_by_id = {stroke_id: row for row, stroke_id in enumerate(drawing.ids.tolist())}
    with _translate_errors(path):
        for segment in saved.segments:
            rows = np.array([row_by_id.get(entity, UNKNOWN) for entity in segment.entities])
            if UNKNOWN in rows or abs(union_boxes(bounds[rows]) - segment.bbox_mm).max() > BOX_TOLERANCE_MM:
                raise ReadError(f"{path}: does not match {drawing.name}, which is another drawing or has changed")
            columns["label"][rows], columns["kind"][rows] = taxonomy.resolve(segment.kind or segment.name)
            columns["instance"][rows] = UNKNOWN if segment.id is None else segment.id
            columns["view"][rows] = _restore_views(segment, saved.views, bounds[rows])
            columns["score"][rows] = segment.score
            columns["evidence"][rows] = Evidence[segment.evidence.upper()]
    return Spotting.from_drawing(drawing, taxonomy=taxonomy, views=views, overrides=saved.overrides, **columns)


def _restore_markers(segments: list[SavedSegment], scale: Scale, drawing: Drawing) -> Drawing:
    """Add the strokes of the symbols that were placed in review, unless `drawing` has them."""
    placed = {name: s.bbox_mm for s in segments if s.entities and (name := get_marker_name(s.entities[0]))}
    if not placed or MARKER_LAYER in drawing.layers:
        return drawing
    boxes = np.array(list(placed.values())) * drawing.scale.mm_per_unit / scale.mm_per_unit
    return add_markers(drawing, list(placed), map_from_file(drawing, boxes))


def _restore_views(segment: SavedSegment, views: tuple[View, ...], bounds: Array) -> Array | int:
    """Return the view index of the strokes of `segment`. If none is saved, use the smallest view around each stroke."""
    if segment.id is not None:
        return UNKNOWN if segment.view is None else range(len(views))[segment.view]
    if segment.entity_views is not None:
        return np.r_[np.arange(len(views)), UNKNOWN][segment.entity_views]
    if len(views) <= 1:
        return len(views) - 1
    boxes = np.array([view.bbox_mm for view in views])
    view_index, centres = np.full(len(bounds), UNKNOWN), compute_box_centres(bounds)
    for index in np.argsort(-compute_box_areas(boxes)).tolist():
        view_index[contains(boxes[index], centres)] = index
    return view_index


def _restore_layout(saved: SavedResult, scale: Scale, drawing: Drawing) -> tuple[Drawing, Array, tuple[View, ...]]:
    """Return the drawing at the saved scales, its stroke boxes in the file's coordinates, and the views in its own."""
    hints = drawing.scale.hints
    in_file = restore_file_layout(drawing).apply_scale(replace(scale, hints=hints))
    if saved.pages is None:
        drawing = _infer_page_scales(saved.segments, in_file, drawing) if len(drawing.pages) > 1 else in_file
        return drawing, drawing.strokes.bounds, saved.views
    page_by_number = {page.number: page for page in get_placements(in_file)}
    placements = [
        replace(page, file_box=entry.file_box, scale=replace(entry.scale, hints=hints), is_view=entry.is_view)
        for entry in saved.pages
        if (page := page_by_number.get(entry.number))
    ]
    drawing = arrange_pages(in_file, placements) if placements else in_file
    boxes = map_from_file(drawing, np.array([view.bbox_mm for view in saved.views])).tolist()
    views = tuple(replace(view, bbox_mm=tuple(box)) for view, box in zip(saved.views, boxes, strict=True))
    return drawing, in_file.strokes.bounds, views


def _infer_page_scales(segments: list[SavedSegment], in_file: Drawing, estimated: Drawing) -> Drawing:
    """Migrate a result without "pages": arrange the pages at the scales that the sizes of the saved boxes imply.

    A page that contains no whole segment takes the scale that it has in `estimated`, relative to the first page.
    """
    bounds, pages = in_file.strokes.bounds, list(get_placements(in_file))
    page_index = locate_shapes(in_file, bounds)
    row_by_id = {stroke_id: row for row, stroke_id in enumerate(in_file.ids.tolist())}
    box_pairs: list[list[Array]] = [[] for _ in pages]
    for segment in segments:
        rows = [row_by_id[entity] for entity in segment.entities if entity in row_by_id]
        if rows and not np.ptp(page_index[rows]):
            box_pairs[page_index[rows[0]]].append(np.array([segment.bbox_mm, union_boxes(bounds[rows])]))
    values = [(page.scale or estimated.scale).mm_per_unit for page in get_placements(estimated) if not page.is_view]
    for index in range(1, len(pages)):
        factor = values[index] / values[0]
        if box_pairs[index]:
            saved_size, size = (compute_box_sizes(union_boxes(boxes)).sum() for boxes in np.stack(box_pairs[index], 1))
            factor = 1 if abs(saved_size - size) < BOX_TOLERANCE_MM / 10 else saved_size / size
        scale = replace(in_file.scale, mm_per_unit=float(in_file.scale.mm_per_unit * factor))
        pages[index] = replace(pages[index], scale=scale)
    return arrange_pages(in_file, pages)


def _check_stroke_count(path: Path | str, saved: SavedResult, drawing: Drawing) -> Iterator[Diagnostic]:
    """Raise ReadError if `drawing` gained or lost strokes. Warn instead if the result may be of a selection."""
    if saved.stroke_count is None:
        return
    actual_count = len(drawing) + drawing.unselected_count
    expected_count = saved.stroke_count + (saved.unselected_count or 0)
    if saved.unselected_count is not None and actual_count != expected_count:
        counts = f"{actual_count:,} strokes instead of {expected_count:,}"
        raise ReadError(f"{path}: does not match {drawing.name}, which is another drawing or has changed ({counts})")
    if actual_count > expected_count:
        template = "The result covers {saved:,} of {actual:,} strokes: it is a selection, or the drawing has changed."
        yield Diagnostic("partial_result", template, saved=expected_count, actual=actual_count)


@contextmanager
def _translate_errors(path: Path | str) -> Iterator[None]:
    """Raise ReadError for the exceptions that a missing key or an invalid value causes."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise ReadError(f"{path}: not a planspot result ({type(error).__name__}: {error})") from error


def _parse_scale(record: dict[str, Any]) -> Scale:
    """Parse the keys "mm_per_unit" and "scale" of a result, or of one of its pages."""
    entry = record["scale"]
    is_guessed = bool(entry.get("guessed", entry["decided_by"] not in STATED_SOURCES))
    value, stretch = float(record["mm_per_unit"]), float(entry.get("stretch", 1))
    if not (0 < value < np.inf and 0 < stretch < np.inf):
        raise ValueError(f"expected a positive mm_per_unit and stretch, got {value} and {stretch}")
    return Scale(value, entry["decided_by"], tuple(entry["rivals"]), is_guessed=is_guessed, stretch=stretch)


def _parse_page(entry: dict[str, Any], scale: Scale) -> SavedPage:
    x0, y0, x1, y1 = (side / scale.mm_per_unit for side in entry["bbox_mm"])
    return SavedPage(entry["page"], entry["is_view"], (x0, y0, x1, y1), _parse_scale(entry))


def _parse_view(entry: dict[str, Any]) -> View:
    keys = ("reason", "level", "multiplier", "is_corrected", "given_level")
    optional = {key: entry[key] for key in keys if key in entry}
    return View(entry["kind"], tuple(entry["bbox_mm"]), entry["title"], entry["counted"], **optional)


def _parse_segment(entry: dict[str, Any]) -> SavedSegment:
    return SavedSegment(
        name=str(entry["class"]),
        kind=entry.get("kind"),
        entities=[str(entity) for entity in entry["entities"]],
        score=float(entry.get("label_score", entry.get("score", 1))),
        id=entry.get("id"),
        view=entry.get("view"),
        evidence=entry.get("evidence", "none"),
        bbox_mm=entry.get("bbox_mm"),
        entity_views=entry.get("entity_views"),
    )


def _parse_diagnostics(record: dict[str, Any]) -> Iterator[Diagnostic]:
    """Yield a diagnostic per saved warning. In a file without "diagnostics", its code is "saved_warning"."""
    messages = record["warnings"]
    entries = record.get("diagnostics", [{"code": "saved_warning", "parameters": {"text": text}} for text in messages])
    for message, entry in zip(messages, entries, strict=True):
        # The braces are escaped, so that the file's text is never interpreted as a format string.
        yield Diagnostic(entry["code"], message.replace("{", "{{").replace("}", "}}"), **entry["parameters"])
