"""The painter's model of a page: which characters and strokes remain visible after everything is painted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from planspot.core import Array, Box, Strokes
from planspot.core.arrays import compute_group_bounds, compute_ragged_indices, split_rows_by_group
from planspot.core.geometry.boxes import (
    BoxIndex,
    compute_box_centres,
    compute_box_sizes,
    intersect_boxes,
    pad_boxes,
)
from planspot.core.geometry.visibility import remove_covered_strokes
from planspot.readers.plot.chords import IndexRanges, as_xy, flatten_paths
from planspot.readers.plot.paths import MAX_COORDINATE, MIXED_COLOUR, WHITE, Paths
from planspot.readers.plot.regions import intersect_regions, make_fill_regions

NO_COLOUR = -1
MIN_CONTRAST = 8  # Of 255, in any channel.
MIN_OPACITY = MIN_CONTRAST / 255
MIN_TEXT_DOTS = 0.5
MIN_WIDE_STROKE_DOTS = 24  # About 1 mm of paper. A wider stroke covers an area, as a fill does.
MIN_COLOURED_MASK_DOTS = 100  # Arrowheads and dots are smaller, and do not shorten the lines that they end.
MIN_CUTTING_THICKNESS_DOTS = 70  # Thinner coloured fills, such as ticks and walls, do not interrupt a line.
MASK_TOLERANCE_DOTS = 2  # A line this close to a mask's border shows beside it.
MAX_LABEL_MASK_RATIO = 5  # The area of a label's mask, as a multiple of the area of its characters.
PROBES = np.array([[0, 0], [-1, -1], [-1, 1], [1, -1], [1, 1]]) / 4  # Offsets from a character's centre, per size.
BATCH_SIZE = 512  # Characters whose candidate areas are in memory at once.


class TextPaint(NamedTuple):
    """How a character is painted. A colour is 0xRRGGBB, or NO_COLOUR."""

    path_count: int  # The number of paths painted before it.
    clip: int
    fill: int
    stroke: int


class Canvas:
    """The paths of one page, with an index of the areas that their fills and wide strokes paint.

    Args:
        paths: The paths in painting order.
        resolution: RESOLUTION_MM in the page's units. Constants that end in `_DOTS` are multiples of it.
        page: The page's box, if known.
        paper: The colour of the paper, as 0xRRGGBB.
    """

    def __init__(self, paths: Paths, resolution: float, page: Box | None, paper: int = WHITE) -> None:
        self.paths = paths
        self.resolution = resolution
        self.page = page
        self.chords = flatten_paths(paths)
        self.paint = np.asarray(paths.paint)
        self.clip = self.get_paint_column("clip", np.int64)
        self.is_even_odd = self.get_paint_column("is_even_odd", bool)
        self.clips = np.array([*paths.clips, shapely.box(*np.repeat([-MAX_COORDINATE, MAX_COORDINATE], 2))], object)
        shapely.prepare(self.clips)  # Index -1 is the whole plane.
        ends = as_xy(np.c_[self.chords.start, self.chords.end])
        self.path_bounds = compute_group_bounds(np.c_[ends.min(1), ends.max(1)], self.chords.path, len(paths))

        fill, stroke = (self.get_paint_column(name, np.int64) for name in ("fill", "stroke"))
        self._width = self.get_paint_column("solid_width", np.float64)
        is_wide = (self._width > MIN_WIDE_STROKE_DOTS * resolution) & (self._width < MAX_COORDINATE)
        has_area = np.c_[fill != NO_COLOUR, is_wide & (stroke != NO_COLOUR)] & np.isfinite(self.path_bounds[:, :1])
        # One row per area, in painting order.
        self._path, part = np.nonzero(has_area)
        self._is_stroke = part == 1
        self._colour = np.where(self._is_stroke, stroke[self._path], fill[self._path])
        self._is_opaque = self.get_paint_column("is_opaque", bool)[self._path]
        self._is_picture = self.get_paint_column("is_picture", bool)[self._path]
        self._bounds = pad_boxes(self.path_bounds[self._path], self._is_stroke * self._width[self._path] / 2)
        self._regions = np.full(len(self._path), None, object)

        self.background = self._find_background_colour(paper)
        # If no stroke differs from the background, the file assumes a screen of the opposite colour.
        outlines = stroke[(stroke != NO_COLOUR) & (stroke != fill)]
        self.is_inverted = bool(len(outlines)) and bool(np.isin(stroke, [NO_COLOUR, self.background]).all())
        self._paper = paper ^ WHITE if self.is_inverted else paper

    def get_paint_column(self, name: str, dtype: type) -> Array:
        """Return the attribute `name` of each path's paint, with NO_COLOUR for None."""
        values = (getattr(style, name) for style in self.paths.paints)
        return np.array([NO_COLOUR if value is None else value for value in values], dtype)[self.paint]

    def get_areas(self) -> tuple[Array, Array, Array]:
        """Return the clipped region, the colour and the opacity flag of every area, in painting order."""
        return self._get_regions(np.arange(len(self._path))), self._colour, self._is_opaque

    def get_picture_bounds(self) -> Array:
        """Return the box of each raster image within its clip's box, shape (n, 4)."""
        clip_bounds = np.nan_to_num(shapely.bounds(self.clips))[self.clip[self._path[self._is_picture]]]
        return intersect_boxes(self._bounds[self._is_picture], clip_bounds)

    def find_visible_characters(self, boxes: Array, paints: Sequence[TextPaint]) -> Array:
        """Return the mask of the characters that are unclipped, uncovered and in contrast to what lies behind them.

        Args:
            boxes: The box of each character, shape (n, 4).
            paints: The paint of each character.
        """
        is_visible = np.zeros(len(boxes), bool)
        boxes = np.where((abs(boxes) < MAX_COORDINATE).all(1, keepdims=True), boxes, 0)
        rows = np.flatnonzero(compute_box_sizes(boxes).max(1) > MIN_TEXT_DOTS * self.resolution)
        if len(rows):
            index, table = BoxIndex(self._bounds), np.array(paints, np.int64)
            for batch in np.split(rows, range(BATCH_SIZE, len(rows), BATCH_SIZE)):
                probes = compute_box_centres(boxes[batch])[:, None] + compute_box_sizes(boxes[batch])[:, None] * PROBES
                shows = self._find_visible_points(probes.reshape(-1, 2), table[batch].repeat(len(PROBES), 0), index)
                is_visible[batch] = shows.reshape(-1, len(PROBES)).any(1)
        return is_visible

    def remove_masked_strokes(
        self, strokes: Strokes, path: Array, is_glyph: Array, label_points: Array, label_areas: Array
    ) -> tuple[Strokes, Array]:
        """Remove what later opaque paint covers. A stroke that passes behind a label or thin fill stays whole.

        Args:
            strokes: The strokes of the page.
            path: The path index of each stroke.
            is_glyph: The mask of the strokes that are lettering.
            label_points: The centre of each visible text, shape (m, 2).
            label_areas: The area of each visible text, shape (m,).

        Returns:
            The visible pieces, and the source row of each.
        """
        masks, mask_order, is_blank = self._make_masks(path.min(initial=len(self.paths)), path[is_glyph])
        tolerance = MASK_TOLERANCE_DOTS * self.resolution
        pieces, rows = remove_covered_strokes(strokes, path, masks, mask_order, tolerance)
        is_changed = pieces.lengths != strokes.lengths[rows]
        cut_rows = np.unique(rows[is_changed & ~is_glyph[rows]])
        if not len(cut_rows):
            return pieces, rows

        glyph_bounds = pieces.bounds[is_glyph[rows]]
        points = np.r_[label_points, compute_box_centres(glyph_bounds)]
        areas = np.r_[label_areas, compute_box_sizes(glyph_bounds).max(1) ** 2]
        mask, label = shapely.STRtree(shapely.points(points)).query(masks, "contains")
        is_cutting = shapely.area(masks) > MAX_LABEL_MASK_RATIO * np.bincount(mask, areas[label], len(masks))
        is_cutting &= is_blank | (
            2 * shapely.area(masks) > MIN_CUTTING_THICKNESS_DOTS * self.resolution * shapely.length(masks)
        )
        recut, source = remove_covered_strokes(
            strokes[cut_rows], path[cut_rows], masks[is_cutting], mask_order[is_cutting], tolerance
        )
        is_kept = ~np.isin(rows, cut_rows)
        rows = np.r_[rows[is_kept], cut_rows[source]]
        order = np.argsort(rows, kind="stable")
        return Strokes.concatenate([pieces[is_kept], recut])[order], rows[order]

    def _find_background_colour(self, paper: int) -> int:
        """Return the colour of the last of the initial fills that cover the page, or else `paper`."""
        for area in range(min(len(self._path), 3)):
            if self.page is None or self._path[area] != area or self._is_stroke[area] or self._is_picture[area]:
                break
            region, page = self._get_regions(np.array([area]))[0], shapely.box(*self.page)
            if region.intersection(page).area < 0.96 * page.area:
                break
            paper = int(self._colour[area])
        return paper

    def _find_visible_points(self, points: Array, paints: Array, index: BoxIndex) -> Array:
        path_count, clip, *colours = paints.T
        point, area = index.query_intersecting(np.c_[points, points])
        is_inside = shapely.intersects_xy(self._get_regions(area), *points[point].T)
        point, area = point[is_inside], area[is_inside]
        top_opaque = np.full(len(points), -1)
        np.maximum.at(top_opaque, point, np.where(self._is_opaque[area], area, -1))
        first_later = np.searchsorted(self._path, path_count)
        is_backdrop = (area >= top_opaque[point]) & (area < first_later[point])
        point, backdrop = point[is_backdrop], self._colour[area[is_backdrop]]

        has_contrast = np.zeros(len(points), bool)
        for colour in colours:
            shows = np.bincount(point, _have_contrast(colour[point], backdrop), len(points)) > 0
            shows |= (top_opaque < 0) & (_have_contrast(colour, np.array(self._paper)) | self.is_inverted)
            has_contrast |= shows & (colour != NO_COLOUR)
        return has_contrast & (top_opaque < first_later) & shapely.intersects_xy(self.clips[clip], *points.T)

    def _get_regions(self, areas: Array) -> Array:
        """Return the clipped region of each of `areas`. Each is computed on first use."""
        missing = np.unique(areas[shapely.is_missing(self._regions[areas])])
        fills, strokes = missing[~self._is_stroke[missing]], missing[self._is_stroke[missing]]
        if len(fills):
            self._regions[fills] = make_fill_regions(self.chords, self._path[fills], self.is_even_odd)
        if len(strokes):
            chords = self.chords[np.isin(self.chords.path, self._path[strokes])]
            subpaths = IndexRanges.from_labels(chords.subpath)
            points, vertices = chords.get_vertices(subpaths)
            lines = shapely.linestrings(as_xy(points), indices=compute_ragged_indices(vertices.sizes)[0])
            row = np.searchsorted(self._path[strokes], chords.path[subpaths.first_index])
            self._regions[strokes] = shapely.buffer(
                shapely.multilinestrings(lines, indices=row),
                self._width[self._path[strokes]] / 2,
                quad_segs=2,
                cap_style="flat",
            )
        cut = missing[~shapely.covers(self.clips[self.clip[self._path[missing]]], self._regions[missing])]
        self._regions[cut] = intersect_regions(self._regions[cut], self.clips[self.clip[self._path[cut]]])
        shapely.prepare(self._regions[missing])
        return self._regions[areas]

    def _make_masks(self, first_path: int, glyph_paths: Array) -> tuple[Array, Array, Array]:
        """Return the polygons that hide earlier strokes, their path indices, and which have the background colour."""
        is_large = compute_box_sizes(self._bounds).max(1) > MIN_COLOURED_MASK_DOTS * self.resolution
        is_coloured_mask = is_large & ~self._is_stroke & ~np.isin(self._path, glyph_paths)
        is_mask = self._is_opaque & (self._path > first_path) & ((self._colour == self.background) | is_coloured_mask)
        areas = np.flatnonzero(is_mask)
        regions, path = self._get_regions(areas), self._path[areas]
        # Plotters tessellate areas, so merge consecutive ones. An outline of another colour separates them.
        is_plain = self.get_paint_column("is_fill", bool)
        run = np.cumsum(np.r_[True, np.diff(self.paint) != 0] | ~is_plain)[path]
        groups = split_rows_by_group(run)
        merged = [shapely.union_all(regions[rows]) if len(rows) > 1 else regions[rows[0]] for rows in groups]
        masks, group = shapely.get_parts(np.array(merged, object), return_index=True)
        first_area = np.array([areas[rows[0]] for rows in groups], np.int64)[group]
        return masks, self._path[first_area], self._colour[first_area] == self.background


def _have_contrast(left: Array, right: Array) -> Array:
    difference = [abs((left >> shift & 255) - (right >> shift & 255)) for shift in (0, 8, 16)]
    return (np.max(difference, axis=0) >= MIN_CONTRAST) | (left == MIXED_COLOUR) | (right == MIXED_COLOUR)
