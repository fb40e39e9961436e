"""The assembly of `Symbol` records from geometry, tags, schedules and a person's overrides."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from planspot.analysis.building.records import Opening
from planspot.analysis.symbols.lettering import Line
from planspot.analysis.symbols.marks import OPENING_CLASSES, Mark, normalise_mark, parse_mark
from planspot.analysis.symbols.nominal_sizes import DrawnWidth, combine_widths, list_block_readings
from planspot.analysis.symbols.records import SizeSource, Symbol
from planspot.analysis.symbols.schedules import ScheduleEntry
from planspot.analysis.symbols.size_notation import SizeReading
from planspot.analysis.symbols.sizes import measure_sizes
from planspot.analysis.symbols.symbol_types import assign_types, find_congruent_symbols
from planspot.analysis.symbols.tags import Tag, assign_tags
from planspot.core import Array, Spotting, SymbolOverride
from planspot.core.geometry.boxes import compute_box_centres

MIN_AGREEING_FRACTION = 2 / 3  # of the tags with size codes, for the codes to be trusted on imperfect symbols
MIN_AGREEING_COUNT = 3
TRUSTED_CODE_RATIOS = (0.45, 1.25)  # of the code's width to the drawn one; a pocket door is drawn twice as long
INHERITED_FIELDS = ("tag", "width_mm", "height_mm", "width_source", "height_source", "score")


def measure_symbols(
    spotting: Spotting,
    openings: list[Opening],
    lines: list[Line],
    schedule: list[ScheduleEntry],
    overrides: Mapping[int, SymbolOverride],
) -> list[Symbol]:
    """Return a record per symbol of `spotting`, in order of class and id.

    Args:
        spotting: The labelled drawing.
        openings: The gaps in its walls.
        lines: Its lettering, without the cells of schedules.
        schedule: The rows of the schedules that it prints.
        overrides: A person's values, by symbol id.
    """
    symbols, has_swing, shapes = _measure_strokes(spotting)
    rows = [row for row, symbol in enumerate(symbols) if symbol.name in OPENING_CLASSES]
    if rows:
        selected = [symbols[row] for row in rows]
        opening_widths = {opening.symbol: opening.width_mm for opening in openings}
        widths = combine_widths(
            [symbol.name for symbol in selected],
            [symbol.width_mm or 0 for symbol in selected],
            [opening_widths.get(symbol.id) for symbol in selected],
            has_swing[rows],
            shapes[rows],
        )
        for row, symbol in zip(rows, _read_tags(spotting, selected, widths, lines, schedule, overrides), strict=True):
            symbols[row] = symbol
    symbols = [
        _apply_override(symbol, overrides[symbol.id]) if symbol.id in overrides else symbol for symbol in symbols
    ]
    return assign_types(symbols, shapes, spotting.taxonomy)


def measure_selection(selection: Spotting, originals: list[Symbol]) -> list[Symbol]:
    """Return the records of some strokes of a drawing, whose symbols in the whole drawing are `originals`.

    The selection may lack the walls and texts that gave a symbol its tag, size and score, so whole symbols keep them.
    """
    symbols, _, shapes = _measure_strokes(selection)
    by_key = {(symbol.id, symbol.name, len(symbol.rows)): symbol for symbol in originals}
    for row, symbol in enumerate(symbols):
        if original := by_key.get((symbol.id, symbol.name, len(symbol.rows))):
            symbols[row] = replace(symbol, **{name: getattr(original, name) for name in INHERITED_FIELDS})
    return assign_types(symbols, shapes, selection.taxonomy)


def _measure_strokes(spotting: Spotting) -> tuple[list[Symbol], Array, Array]:
    """Return records without tags or types, whether each has a swing, and the index of each one's shape."""
    segments = [segment for segment in spotting.segments if segment.id is not None]
    if not segments:
        return [], np.zeros(0, bool), np.zeros(0, int)
    drawing = spotting.drawing
    rows = np.concatenate([segment.rows for segment in segments])
    stroke_counts = [len(segment.rows) for segment in segments]
    symbol_index = np.repeat(np.arange(len(segments)), stroke_counts)
    longest = rows[np.lexsort((drawing.strokes.lengths[rows], symbol_index))[np.cumsum(stroke_counts) - 1]]
    strokes = drawing.strokes[rows]
    length, depth, angle, width, has_swing = measure_sizes(segments, strokes, symbol_index)
    centres = compute_box_centres(np.array([segment.bbox_mm for segment in segments])).round(1)
    symbols = [
        Symbol(
            **vars(segment),
            type="",
            x_mm=centres.item(index, 0),
            y_mm=centres.item(index, 1),
            length_mm=round(length.item(index)),
            depth_mm=round(depth.item(index)),
            angle_degrees=angle.item(index),
            width_mm=round(width.item(index)) if width[index] >= 0 else None,
            width_source="strokes" if width[index] >= 0 else None,
            layer=drawing.layers[drawing.layer[row]],
            entity=drawing.ids[row],
        )
        for index, (segment, row) in enumerate(zip(segments, longest.tolist(), strict=True))
    ]
    return symbols, has_swing, find_congruent_symbols(strokes, symbol_index, spotting.label[longest])


def _read_tags(
    spotting: Spotting,
    symbols: list[Symbol],
    widths: list[DrawnWidth],
    lines: list[Line],
    schedule: list[ScheduleEntry],
    overrides: Mapping[int, SymbolOverride],
) -> Iterator[Symbol]:
    """Yield each of the doors and windows `symbols` with its tag and nominal size."""
    entries: dict[str, list[ScheduleEntry]] = {}
    for entry in schedule:
        entries.setdefault(normalise_mark(entry.tag), []).append(entry)
    marks, size_labels = assign_tags(spotting, symbols, widths, lines, set(entries))
    code_unit = _find_code_unit(marks, widths)

    for row, (symbol, width) in enumerate(zip(symbols, widths, strict=True)):
        mark, size_label = marks[row].mark if row in marks else None, size_labels.get(row)
        text = mark.text if mark else _get_label_text(size_label)
        if (override := overrides.get(symbol.id)) and override.tag is not None:
            text, mark = override.tag, parse_mark(override.tag)
        scheduled = [
            SizeReading(entry.width_mm, entry.height_mm, "stated")
            for entry in entries.get(normalise_mark(text or ""), ())
            if entry.width_mm and entry.name in (None, symbol.name)
        ]
        printed = [*(mark.readings if mark else ()), *(size_label.mark.readings if size_label else ())]
        blocks = map(width.select_reading, list_block_readings(spotting.drawing, symbol.rows))
        readings: list[tuple[SizeSource, SizeReading | None]] = [
            ("schedule", width.select_reading(scheduled)),
            ("tag", width.select_reading(printed)),
            ("block", next(filter(None, blocks), None)),
            ("tag", _select_trusted_code(mark, width, code_unit) if mark else None),
        ]
        yield _apply_size(
            replace(symbol, tag=text or None), width, [(source, size) for source, size in readings if size]
        )


def _get_label_text(size_label: Tag | None) -> str | None:
    return size_label.mark.text if size_label and not size_label.line.is_stacked_size else None


def _find_code_unit(marks: dict[int, Tag], widths: list[DrawnWidth]) -> str | None:
    """Return the unit of the drawing's size codes, if the geometry confirms most of them in that unit."""
    sizes = [widths[row].select_reading(tag.mark.readings) for row, tag in marks.items() if tag.mark.readings]
    unit_counts = Counter(size.unit for size in sizes if size and not size.is_swapped)
    min_count = max(MIN_AGREEING_FRACTION * len(sizes), MIN_AGREEING_COUNT)
    return next((unit for unit, agreeing_count in unit_counts.items() if agreeing_count >= min_count), None)


def _select_trusted_code(mark: Mark, width: DrawnWidth, unit: str | None) -> SizeReading | None:
    """Read a size code whose symbol has too many or too few strokes, or is the door of a door-and-window set."""
    low, high = width.range_mm
    max_width = np.inf if "MLC" in mark.pattern else TRUSTED_CODE_RATIOS[1] * high
    readings = (size for size in mark.readings if size.unit == unit and not size.is_swapped)
    return next((size for size in readings if TRUSTED_CODE_RATIOS[0] * low <= size.width_mm <= max_width), None)


def _apply_size(symbol: Symbol, width: DrawnWidth, readings: list[tuple[SizeSource, SizeReading]]) -> Symbol:
    """Take the width and the height from the first of `readings` that has each, or the width from the opening."""
    if readings:
        symbol = replace(symbol, width_mm=readings[0][1].width_mm, width_source=readings[0][0])
    elif width.opening_mm and not width.is_leaf_nominal():
        symbol = replace(symbol, width_mm=width.opening_mm, width_source="opening")
    for source, reading in readings:
        if reading.height_mm:
            return replace(symbol, height_mm=reading.height_mm, height_source=source)
    return symbol


def _apply_override(symbol: Symbol, override: SymbolOverride) -> Symbol:
    if override.tag is not None:
        symbol = replace(symbol, tag=override.tag or None)
    if override.width_mm is not None:
        symbol = replace(symbol, width_mm=override.width_mm, width_source="person")
    if override.height_mm is not None:
        symbol = replace(symbol, height_mm=override.height_mm, height_source="person")
    return symbol
