"""Remove what clipping paths and the page boundary hide."""

from dataclasses import replace

import numpy as np
import shapely

from planspot.core import Array
from planspot.core.arrays import compute_group_bounds, split_rows_by_group
from planspot.core.geometry.boxes import compute_box_sizes, pad_boxes
from planspot.readers.plot.canvas import Canvas
from planspot.readers.plot.chords import STRAIGHT, Chords, as_complex, as_xy
from planspot.readers.plot.regions import get_ring_edges, intersect_regions, make_fill_regions


def close_clipped_fills(chords: Chords, is_filled: Array, canvas: Canvas) -> Chords:
    """Replace the outline of each fill that its clip cuts with the outline of the visible area.

    `is_filled` has one row per path.
    """
    ends = as_xy(np.c_[chords.start, chords.end])
    bounds = compute_group_bounds(np.c_[ends.min(1), ends.max(1)], chords.path, len(is_filled))
    path = np.flatnonzero(is_filled & (compute_box_sizes(bounds).min(1) > 2 * canvas.resolution))
    boxes = shapely.box(*pad_boxes(bounds[path], -canvas.resolution).T)
    path = path[~shapely.covers(canvas.clips[canvas.clip[path]], boxes)]
    regions, clips = make_fill_regions(chords, path, canvas.is_even_odd), canvas.clips[canvas.clip[path]]
    visible = intersect_regions(regions, clips)
    is_cut = shapely.area(regions) - shapely.area(visible) > canvas.resolution * shapely.length(visible) / 4
    if not is_cut.any():
        return chords

    path = path[is_cut]
    parts, row = shapely.get_parts(shapely.simplify(visible[is_cut], canvas.resolution / 100), return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    start, end, ring = get_ring_edges(rings)
    outlines = Chords(start, end, path[row[part[ring]]], chords.subpath.max() + 1 + ring, np.full(len(ring), STRAIGHT))
    chords = Chords.concatenate(chords[~np.isin(chords.path, path)], outlines)
    return chords[np.argsort(chords.path, kind="stable")]


def clip_chords(chords: Chords, regions: list[shapely.Geometry], region_of_path: Array, resolution: float) -> Chords:
    """Return the parts of `chords` within `regions[region_of_path[chords.path]]`. An index of -1 means no clip."""
    region = region_of_path[chords.path]
    kept, cut, pieces = [np.flatnonzero(region < 0)], [np.zeros(0, np.int64)], [np.zeros((0, 2), complex)]
    for rows in split_rows_by_group(region):
        if region[rows[0]] < 0:
            continue
        if (area := regions[region[rows[0]]]).is_empty:
            continue
        ends = as_xy(np.c_[chords.start[rows], chords.end[rows]])
        if area.area >= (1 - 1e-9) * area.envelope.area:  # Fast path for a rectangular region.
            low, high = np.reshape(area.bounds, (2, 2))
            is_inside = ((ends >= low - resolution) & (ends <= high + resolution)).all((1, 2))
            kept.append(rows[is_inside])
            rows, ends = rows[~is_inside], ends[~is_inside]
        if len(rows):
            is_inside, line_index, piece = _clip_lines(
                shapely.linestrings(ends), area.buffer(resolution / 10, join_style="mitre")
            )
            kept.append(rows[is_inside])
            is_long = abs(piece[:, 1] - piece[:, 0]) > resolution / 2
            cut.append(rows[line_index[is_long]])
            pieces.append(piece[is_long])
    whole, parts, (start, end) = np.concatenate(kept), np.concatenate(cut), np.concatenate(pieces).T
    visible = Chords.concatenate(chords[whole], replace(chords[parts], start=start, end=end))
    return visible[np.argsort(np.r_[whole, parts], kind="stable")]


def _clip_lines(lines: Array, area: shapely.Geometry) -> tuple[Array, Array, Array]:
    """Return the mask of `lines` within `area`, and the line index and ends of each visible part of the others."""
    shapely.prepare(area)
    is_inside = shapely.covers(area, lines)
    crossing = np.flatnonzero(~is_inside & shapely.intersects(area, lines))
    pieces, line = shapely.get_parts(shapely.intersection(lines[crossing], area), return_index=True)
    is_line = shapely.length(pieces) > 0
    ends = [as_complex(shapely.get_coordinates(shapely.get_point(pieces[is_line], end))) for end in (0, -1)]
    return is_inside, crossing[line[is_line]], np.stack(ends, 1)
