"""Rotation-invariant sizes of symbols."""

import numpy as np

from planspot.core import Array, Segment, Strokes
from planspot.core.arrays import compute_group_bounds, compute_offsets
from planspot.core.geometry.arcs import fit_three_point_arcs

DIRECTION_BINS = 180  # lines within a degree of each other count as parallel
SWING_RADIUS_MM = (200, 2500)
SWING_BULGE = (0.03, 0.55)  # sagitta over chord length, for opening angles from 14° to 180°
MIN_SWING_FRACTION = 0.25  # of the door's length; smaller arcs are handles and hinges


def measure_sizes(symbols: list[Segment], strokes: Strokes, symbol_index: Array) -> tuple[Array, ...]:
    """Measure the oriented bounding box of each symbol, and the drawn width of doors and windows.

    Args:
        symbols: At least one symbol.
        strokes: The strokes of all `symbols`.
        symbol_index: The index into `symbols` of each stroke.

    Returns:
        Length and depth in millimetres, the direction of the long side in degrees, the width of a door or window in
        millimetres (NaN for other classes), and whether that is a swing's, each of shape (len(symbols),).
    """
    symbol_count = len(symbols)
    strokes = strokes.flattened()
    point_symbol = np.repeat(symbol_index, strokes.counts)

    # The main direction can be a diagonal, as in a door drawn as a triangle; the second then gives a tighter box.
    main, second = _find_main_directions(strokes, symbol_index, symbol_count)
    main_box, second_box = (_compute_extents(strokes.points, point_symbol, angle) for angle in (main, second))
    is_tighter = second_box.sum(1) < 0.99 * main_box.sum(1)
    box, angle = np.where(is_tighter[:, None], second_box, main_box), np.where(is_tighter, second, main)
    length = box.max(1)
    degrees = (np.degrees(angle) + 90 * (box[:, 1] > box[:, 0] + 1e-6)).round(1) % 180

    is_door, is_window = (np.array([symbol.name == name for symbol in symbols]) for name in ("door", "window"))
    can_swing = is_door & np.array([symbol.kind != "revolving_door" for symbol in symbols])
    swing = _measure_swing_widths(strokes, symbol_index, np.where(can_swing, MIN_SWING_FRACTION * length, np.inf))
    # Most of a window's lines run along the wall, which may be thicker than the window is wide.
    width = np.select([swing > 0, is_door, is_window], [swing, length, main_box[:, 0]], np.nan)
    return length, box.min(1), degrees, width, swing > 0


def _find_main_directions(strokes: Strokes, symbol_index: Array, symbol_count: int) -> tuple[Array, Array]:
    """Return the two directions with the greatest stroke length in each symbol, in radians."""
    starts, ends, row = strokes.get_chords()
    step = ends - starts
    angle, length = np.arctan2(step[:, 1], step[:, 0]) % np.pi, np.hypot(*step.T)
    key = symbol_index[row] * DIRECTION_BINS + np.rint(angle / np.pi * DIRECTION_BINS).astype(np.int64) % DIRECTION_BINS
    keys, bin_index = np.unique(key, return_inverse=True)
    total, symbol = np.bincount(bin_index, length), keys // DIRECTION_BINS
    # The circular mean of the doubled angles is continuous at the wrap from 180° to 0°.
    mean = np.arctan2(*(np.bincount(bin_index, length * function(2 * angle)) for function in (np.sin, np.cos))) / 2
    ranked = mean[np.lexsort((-total, symbol))]
    offsets = compute_offsets(np.bincount(symbol, minlength=symbol_count))
    return ranked[offsets[:-1]], ranked[np.minimum(offsets[:-1] + 1, offsets[1:] - 1)]


def _compute_extents(points: Array, symbol_index: Array, angle: Array) -> Array:
    """Return the extent of each symbol's points along and across its `angle`, shape (symbol_count, 2)."""
    cos, sin, (x, y) = np.cos(angle)[symbol_index], np.sin(angle)[symbol_index], points.T
    along, across = x * cos + y * sin, y * cos - x * sin
    boxes = compute_group_bounds(np.c_[along, across, along, across], symbol_index, len(angle))
    return boxes[:, 2:] - boxes[:, :2]


def _measure_swing_widths(strokes: Strokes, symbol_index: Array, min_radius: Array) -> Array:
    """Return per symbol the radius of a single swing, the distance between the hinges of two, or 0 without a swing."""
    rows = np.flatnonzero((strokes.counts > 2) & np.isfinite(min_radius[symbol_index]))
    centre, radius, bulge = fit_three_point_arcs(strokes[rows])
    is_swing = (bulge > SWING_BULGE[0]) & (bulge < SWING_BULGE[1]) & (radius < SWING_RADIUS_MM[1])
    is_swing &= radius > np.maximum(SWING_RADIUS_MM[0], min_radius[symbol_index[rows]])
    door, hinge, radius = symbol_index[rows][is_swing], centre[is_swing], radius[is_swing]

    reference_hinge = np.zeros((len(min_radius), 2))
    reference_hinge[door] = hinge
    width = np.zeros(len(min_radius))
    np.maximum.at(width, door, np.maximum(radius, np.hypot(*(hinge - reference_hinge[door]).T)))
    return width
