"""`Plan`: the geometry of one view, in the form that the wall and room algorithms read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from scipy.spatial import KDTree

from planspot.analysis.walls.edges import Edges, make_points, to_complex, to_coordinates
from planspot.analysis.walls.free_space import STROKE_RADIUS_MM, FreeSpace, get_polygons
from planspot.core import Array, Spotting
from planspot.core.arrays import factorize, label_components, split_rows_by_group
from planspot.core.geometry.arcs import fit_three_point_arcs
from planspot.core.geometry.boxes import union_boxes
from planspot.core.pages import get_scales

STRUCTURE_CLASSES = ("wall", "curtain_wall", "column", "door", "window")
NOTATION_CLASSES = ("axis", "dimension", "label", "marker")
FURNISHING_CLASSES = ("furniture", "fixture", "appliance", "stair", "escalator", "lift", "parking_space")
MAX_UNSPLIT_STROKES = 4000
MIN_BUILDING_DISTANCE_MM = 6400.0  # exceeds the widest gap that is closed
FLATTENING_TOLERANCE_MM = 3.0
MIN_STROKE_LENGTH_MM = 45.0  # Shorter strokes are detail; the gaps that they leave are closed with the other gaps.
MIN_PANE_LENGTH_MM = 140.0
MIN_DOOR_WIDTH_MM, MAX_LEAF_MM = 330.0, 1600.0
SWING_BULGE = (0.03, 0.3)  # sagitta over chord length, for opening angles from 14° to 124°
MAX_HINGE_DISTANCE_MM = 170.0
WIDE_STROKE_MM = (72.0, 820.0)  # A narrower stroke is a bold face line, not a whole wall.
MAX_PEN_MM = 1.05  # on paper
ENDPOINT_TOLERANCE_MM = 3.0
MAX_WINDOW_DISTANCE_MM = 270.0
MAX_CONVEX_COLUMN_MM = 750.0  # A larger column may have limbs, which its convex hull would join.
MAX_COLUMN_SIZE_MM = 2500.0  # The convex hull of a larger column could cover a room.


@dataclass(frozen=True, eq=False)
class SymbolShapes:
    """The symbols of some classes, in order of id."""

    ids: Array
    hulls: Array  # convex hulls, slightly inflated so that each is a polygon
    chords: Edges
    chord_symbol: Array  # index into ids
    chord_row: Array  # row of the stroke


@dataclass(frozen=True, eq=False)
class Plan:
    """The labelled strokes of one view. Classes that the taxonomy lacks are empty."""

    spotting: Spotting

    def split(self) -> list["Plan"]:
        """Divide a large plan along the strips that no wall, door or window crosses, such as those between buildings.

        Polygon operations are superlinear in the number of holes, so this keeps the time linear on a large site.
        """
        bounds = self.spotting.drawing.strokes.bounds
        structure = bounds[self.get_mask(*STRUCTURE_CLASSES)]
        if len(structure) > MAX_UNSPLIT_STROKES:
            for axis in (0, 1):
                low, high = structure[np.argsort(structure[:, axis]), axis::2].T
                high = np.maximum.accumulate(high)
                cuts = ((low[1:] + high[:-1]) / 2)[low[1:] - high[:-1] > MIN_BUILDING_DISTANCE_MM]
                if len(cuts):
                    groups = split_rows_by_group(np.searchsorted(cuts, bounds[:, axis::2].mean(1)))
                    return [part for rows in groups for part in Plan(self.spotting[rows]).split()]
        return [self]

    @cached_property
    def box(self) -> Array:
        """The bounding box of the walls, columns, doors and windows, of which there must be at least one."""
        return union_boxes(self.spotting.drawing.strokes.bounds[self.get_mask(*STRUCTURE_CLASSES)])

    def get_mask(self, *names: str) -> Array:
        """Return whether each stroke has one of the classes `names`."""
        labels = [label for label, name in enumerate(self.spotting.taxonomy.names) if name in names]
        return np.isin(self.spotting.label, labels)

    def build_chords(self, mask: Array, min_length: float = MIN_STROKE_LENGTH_MM) -> tuple[Edges, Array]:
        """Return the chords of the strokes of `mask` that are at least `min_length` long, and their stroke rows."""
        rows = np.flatnonzero(mask & (self.stroke_sizes >= min_length))
        starts, ends, index = (
            self.spotting.drawing.strokes[rows].flattened(tolerance=FLATTENING_TOLERANCE_MM).get_chords()
        )
        edges = Edges(to_complex(starts), to_complex(ends))
        return edges[edges.length > 0.01], rows[index[edges.length > 0.01]]

    def build_shapes(self, *names: str) -> SymbolShapes:
        """Return the symbols of the classes `names`."""
        chords, rows = self.build_chords(self.get_mask(*names) & (self.spotting.instance >= 0), min_length=1)
        instance = self.spotting.instance[rows]
        symbol = factorize(instance)
        order = np.argsort(symbol, kind="stable")
        points = to_coordinates(np.c_[chords.start, chords.end][order].ravel())
        outlines = (
            shapely.linestrings(points, indices=np.repeat(symbol[order], 2)) if len(rows) else np.empty(0, object)
        )
        hulls = shapely.buffer(shapely.convex_hull(outlines), STROKE_RADIUS_MM, cap_style="square", join_style="bevel")
        return SymbolShapes(np.unique(instance), hulls, chords, symbol, rows)

    def find_swings(self, rows: Array) -> tuple[Array, Array, Array]:
        """Return the centre, both ends and whether it has the shape of a door swing, for each stroke of `rows`."""
        strokes = self.spotting.drawing.strokes[rows].flattened()
        centre, radius, bulge = fit_three_point_arcs(strokes)
        is_swing = (
            (radius > MIN_DOOR_WIDTH_MM) & (radius < MAX_LEAF_MM) & (bulge > SWING_BULGE[0]) & (bulge < SWING_BULGE[1])
        )
        return to_complex(np.where(is_swing[:, None], centre, 0)), to_complex(strokes.ends), is_swing

    def _measure_widths(self, rows: Array) -> Array:
        """Return the true width of the strokes `rows`: that of a wide polyline, or of a plot's heavy pen."""
        drawing = self.spotting.drawing
        if paper_mm_per_unit := drawing.scale.hints.paper_mm_per_unit:
            (scale,) = get_scales(drawing, np.array([drawing.extent_mm]))
            lineweight = drawing.lineweight[rows]
            return np.where(lineweight > MAX_PEN_MM, lineweight * scale.mm_per_unit / paper_mm_per_unit, 0)
        if not drawing.polyline_widths:
            return np.zeros(len(rows))
        return np.array([drawing.polyline_widths.get(stroke_id, 0.0) for stroke_id in drawing.ids[rows].tolist()])

    @cached_property
    def stroke_sizes(self) -> Array:
        return self.spotting.drawing.strokes.lengths

    @cached_property
    def doors(self) -> SymbolShapes:
        return self.build_shapes("door")

    @cached_property
    def windows(self) -> SymbolShapes:
        return self.build_shapes("window")

    @cached_property
    def columns(self) -> Array:
        """The convex hulls of the columns."""
        hulls = self.build_shapes("column").hulls
        return hulls[2 * shapely.minimum_bounding_radius(hulls) < MAX_COLUMN_SIZE_MM]

    @cached_property
    def furnishing_centres(self) -> Array:
        """A point in each symbol that stands in a room."""
        rows = np.flatnonzero(self.get_mask(*FURNISHING_CLASSES) & (self.spotting.instance >= 0))
        symbol = factorize(self.spotting.instance[rows])
        middles = to_complex(self.spotting.drawing.strokes.ends[rows]).mean(1)
        return (np.bincount(symbol, middles.real) + 1j * np.bincount(symbol, middles.imag)) / np.bincount(symbol)

    @cached_property
    def wall_chords(self) -> Edges:
        """The chords of walls, curtain walls and columns, without duplicates. A wide stroke gives its outline."""
        chords, rows = self.build_chords(self.get_mask("wall", "curtain_wall", "column"))
        widths = self._measure_widths(rows)
        is_wide = (widths > WIDE_STROKE_MM[0]) & (widths < WIDE_STROKE_MM[1])
        if is_wide.any():
            outlines = [
                shapely.line_merge(
                    shapely.set_precision(shapely.multilinestrings(chords.lines[is_wide][group]), 0.01)
                ).buffer(widths[is_wide][group[0]] / 2, cap_style="flat", join_style="mitre")
                for group in split_rows_by_group(widths[is_wide].round())
            ]
            chords = Edges.concatenate(chords[~is_wide], Edges.from_polygons(get_polygons(np.array(outlines)))[0])
        keys = to_coordinates(np.sort(np.c_[chords.start, chords.end].round(), axis=1)).reshape(-1, 4)
        chords = chords[np.unique(factorize(keys), return_index=True)[1]]
        return Edges.concatenate(chords, self._find_missing_chords(chords))

    def _find_missing_chords(self, walls: Edges) -> Edges:
        """Return the lines of other classes that join two dangling ends of `walls`, and so complete their outline."""
        ends = np.r_[walls.start, walls.end]
        end_index, _ = walls.query_near(make_points(ends), ENDPOINT_TOLERANCE_MM)
        dangling = KDTree(to_coordinates(ends[np.bincount(end_index, minlength=len(ends)) == 1]))
        strokes = self.spotting.drawing.strokes
        is_other = ~self.get_mask(*STRUCTURE_CLASSES, *NOTATION_CLASSES)
        lines = strokes.ends[is_other & (strokes.counts == 2) & (self.stroke_sizes > MIN_STROKE_LENGTH_MM)]
        lines = lines[np.isfinite(dangling.query(lines, distance_upper_bound=ENDPOINT_TOLERANCE_MM)[0]).all(1)]
        return Edges(*to_complex(lines).T)

    @cached_property
    def is_window_attached(self) -> Array:
        """Whether each window is near a wall, directly or through other windows and doors. A rooflight is not."""
        hulls = np.r_[self.windows.hulls, self.doors.hulls]
        left, right = shapely.STRtree(hulls).query(hulls, "dwithin", MAX_WINDOW_DISTANCE_MM)
        group = label_components(left, right, len(hulls))
        attached, _ = self.wall_chords.tree.query_nearest(hulls, MAX_WINDOW_DISTANCE_MM, all_matches=False)
        return np.isin(group, group[attached])[: len(self.windows.ids)]

    def build_free_space(self) -> FreeSpace:
        """Return the space around the strokes of walls, columns and windows. The plan must have wall chords."""
        windows = self.windows
        is_straight = self.spotting.drawing.strokes.counts[windows.chord_row] == 2
        is_pane = (windows.chords.length > is_straight * MIN_PANE_LENGTH_MM) & self.is_window_attached[
            windows.chord_symbol
        ]
        # The swing of a casement, or of a door that is labelled as a window, does not bound the room.
        curves = np.unique(windows.chord_row[~is_straight])
        hinges, _, is_swing = self.find_swings(curves)
        is_swing &= windows.chords.is_near(hinges, MAX_HINGE_DISTANCE_MM)
        is_pane &= ~np.isin(windows.chord_row, curves[is_swing])
        chords = Edges.concatenate(self.wall_chords, windows.chords[is_pane])
        is_small = 2 * shapely.minimum_bounding_radius(self.columns) < MAX_CONVEX_COLUMN_MM
        space = FreeSpace.from_chords(chords, self.columns[is_small])
        _, inner_cells = space.tree.query(self.columns, "contains")
        return space.select(~np.isin(np.arange(len(space.cells)), inner_cells))
