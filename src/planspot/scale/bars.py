"""Measure scale bars: rows of numbers that grow in proportion to the positions of the ticks beside them."""

import re
from collections.abc import Iterator

import numpy as np

from planspot.core import Array, Strokes, Texts
from planspot.core.arrays import factorize, sample_row_indices, split_rows_by_group
from planspot.scale.measurements import (
    Measurement,
    compute_text_centres,
    compute_text_widths,
    get_line_ends,
    parse_length,
    select_verticals,
)
from planspot.scale.units import parse_units

MAX_LABELS = 2000
MAX_BARS = 12
MIN_LABELS = 2
# These distances are in text heights.
ROW_TOLERANCE = 0.4
MAX_LABEL_GAP = 60
MAX_TICK_DISTANCE = 4
MIN_BAR_LENGTH = 6
TICK_TOLERANCE = 0.006  # A fraction of the bar's length.
MAX_END_TICKS = 8
UNIT_PATTERN = re.compile(r"\b(mm|cm|m|met(?:re|er)s?|ft|feet)\b", re.IGNORECASE)


def measure_scale_bars(strokes: Strokes, texts: Texts) -> list[Measurement]:
    """Return a measurement per scale bar. Its `vote_margin` counts its labels, and its unit if it names one."""
    ends, measurements = get_line_ends(strokes), []
    for _, (labels, values, unit) in zip(range(MAX_BARS), _find_label_rows(texts), strict=False):
        rotation, height = np.exp(-1j * labels.angle[0]), labels.height[0]
        centres = compute_text_centres(labels) * rotation
        endpoints = select_verticals(ends * rotation).ravel()
        ticks = np.unique(endpoints.real[abs(endpoints.imag - centres[0].imag) < MAX_TICK_DISTANCE * height])
        if slope := _fit_ticks(values, centres.real, compute_text_widths(labels) / 2 + height, ticks):
            unit = unit or _find_unit_nearby(texts, centres, rotation, height)
            measurements.append(Measurement((unit or 1) / slope, values[-1] / 2, len(values) + bool(unit), bool(unit)))
    return measurements


def _find_label_rows(texts: Texts) -> Iterator[tuple[Texts, Array, float | None]]:
    """Yield the labels of each possible bar, their values, and the millimetres per value if a label has a unit."""
    rows = np.flatnonzero((np.strings.str_len(texts.content) <= 10) & (texts.height > 0))
    lengths = {
        row: length
        for row in rows[sample_row_indices(len(rows), MAX_LABELS)]
        if (length := _parse_label(texts.content[row]))
    }
    if len(lengths) < MIN_LABELS:
        return
    labels = texts[np.array(list(lengths))]
    value, unit = np.array(list(lengths.values())).T
    position = (labels.position @ np.array([1, 1j])) * np.exp(-1j * labels.angle)
    for group in split_rows_by_group(factorize(np.round(labels.angle, 2))):
        group = group[np.argsort(position[group].imag)]
        is_new_row = np.diff(position[group].imag) > ROW_TOLERANCE * labels.height[group[1:]]
        for row in np.split(group, np.flatnonzero(is_new_row) + 1):
            row = row[np.argsort(position[row].real)]
            is_far = np.diff(position[row].real) > MAX_LABEL_GAP * labels.height[row[1:]]
            for run in np.split(row, np.flatnonzero(is_far | (np.diff(value[row]) <= 0)) + 1):
                # Grid lines and treads are numbered too, but from 1 and without a unit.
                has_zero = value[run[0]] == 0
                is_bar = (has_zero or unit[run].all()) if len(run) > 2 else (has_zero and unit[run[-1]] > 0)
                if is_bar and np.ptp(position[run].real) > MIN_BAR_LENGTH * labels.height[run[0]]:
                    yield labels[run], value[run], unit[run].max() or None


def _parse_label(text: str) -> tuple[float, float] | None:
    """Return the number in a label and the millimetres in its unit; 0 if it has none."""
    text = re.sub(r"(?i)met(re|er)s?", "m", re.sub(r"(?i)feet", "ft", text))
    if not (length := parse_length(text)):
        return None
    value, has_unit = length
    if not has_unit:
        return value, 0
    unit = parse_units(match[0] if (match := re.search("(?i)[a-z]+", text)) else "ft")
    return value / unit, unit


def _fit_ticks(values: Array, centres: Array, max_offsets: Array, ticks: Array) -> float | None:
    """Return the drawn length per value that puts a tick at every label, or None."""
    first, last = (ticks[np.argsort(abs(ticks - centres[index]))[:MAX_END_TICKS]] for index in (0, -1))
    if not len(first):
        return None
    first, last = (side.reshape(-1, 1) for side in np.meshgrid(first, last))
    expected = first + (last - first) * (values - values[0]) / np.ptp(values)
    above = np.searchsorted(ticks, expected).clip(0, len(ticks) - 1)
    error = np.minimum(abs(ticks[above] - expected), abs(ticks[above - 1] - expected))
    is_fit = ((error < TICK_TOLERANCE * (last - first)) & (abs(expected - centres) < max_offsets)).all(1)
    if not is_fit.any():
        return None
    best = np.argmin(np.where(is_fit, np.std(expected - centres, 1), np.inf))
    return (last - first).item(best) / np.ptp(values)


def _find_unit_nearby(texts: Texts, centres: Array, rotation: complex, height: float) -> float | None:
    """Return the unit that a caption beside the bar names, as in "SCALE IN FEET"."""
    position = (texts.position @ np.array([1, 1j])) * rotation
    margin = 2 * MAX_TICK_DISTANCE * height
    is_near = (abs(position.imag - centres[0].imag) < margin) & (
        abs(position.real - centres.real.mean()) < np.ptp(centres.real) / 2 + margin
    )
    matches = (UNIT_PATTERN.search(text) for text in texts.content[is_near].tolist() if not re.search(r"\d", text))
    return next((parse_units(match[1]) for match in matches if match), None)
