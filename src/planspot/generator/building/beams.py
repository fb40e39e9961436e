"""Beam layout: under the walls of a storey, or on its structural grid."""

import cmath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from planspot.generator.building.elements import Beam, Storey, Wall, Wing, get_point_key
from planspot.generator.geometry import subdivide_interval
from planspot.generator.sampling import StyleSampler

CORE_USES = ("stair", "lift", "shaft")
_CHORD_LENGTH = 700  # Of the straight beams that approximate a curved wall.


def create_beams(storey: Storey, style: StyleSampler) -> list[Beam]:
    """Return the beams of `storey`. Contiguous collinear beams are merged."""
    width = min(500, max([140, *(wall.thickness for wall in storey.walls if wall.role == "outer")]))
    secondary_width = max(120, width - style.get_choice("narrower by", {0: 4, 50: 4, 100: 2}))
    on_grid = all(wing.has_column_grid and not wing.frame.curvature for wing in storey.wings)
    beams = []
    for wall in storey.walls:
        is_core = any(cell.use in CORE_USES for cell in wall.cells)
        if wall.is_exterior or not wall.right or (wall.role == "bearing" and not on_grid):
            beams += convert_wall_to_beams(wall, width, is_primary=True)
        elif is_core or not on_grid:
            beams += convert_wall_to_beams(wall, secondary_width, is_primary=False)
    for wing in storey.wings:
        if on_grid or any(cell.space and cell.area > 60e6 for cell in wing.cells):
            beams += _iter_grid_beams(wing, width, secondary_width, style)
    omitted_fraction = 0 if on_grid else style.get_optional("omitted", 0.6, 0.15, 0.9)
    beams = merge_beams(beams)
    omitted = [beam for beam in beams if not beam.is_primary and style.rng.sample_bool(omitted_fraction)]
    return _omit_beams(beams, omitted)


def convert_wall_to_beams(wall: Wall, width: float, *, is_primary: bool) -> list[Beam]:
    """Return one beam along a straight `wall`, or chords along a curved one."""
    stops = subdivide_interval(0, wall.length, _CHORD_LENGTH if wall.is_curved else wall.length)
    return [Beam(wall.get_point(start), wall.get_point(end), width, is_primary) for start, end in pairwise(stops)]


def merge_beams(beams: list[Beam]) -> list[Beam]:
    """Merge collinear beams that touch or overlap. A merged beam has the largest width of its parts."""
    lines = defaultdict(list)
    for beam in beams:
        is_reversed = beam.direction.real + 0.01 * beam.direction.imag < 0
        oriented = replace(beam, start=beam.end, end=beam.start) if is_reversed else beam
        local = oriented.start / oriented.direction
        lines[get_point_key(complex(cmath.phase(oriented.direction) * 1e4, local.imag))].append((local.real, oriented))
    merged = []
    for line in lines.values():
        line.sort(key=lambda item: item[0])
        current_start, current = line[0]
        for start, beam in line[1:]:
            current_end = current_start + current.length
            if start > current_end + 1:
                merged.append(current)
                current_start, current = start, beam
                continue
            end = beam.end if start + beam.length > current_end else current.end
            current = Beam(current.start, end, max(current.width, beam.width), current.is_primary or beam.is_primary)
        merged.append(current)
    return merged


def _omit_beams(beams: list[Beam], candidates: list[Beam]) -> list[Beam]:
    """Remove the `candidates` on which no other beam ends."""
    if not candidates:
        return beams
    ends = np.array([(beam.start, beam.end) for beam in beams]).ravel()
    lines = np.array([(beam.start + 10 * beam.direction, beam.end - 10 * beam.direction) for beam in candidates])
    tree = shapely.STRtree(shapely.points(ends.real, ends.imag))
    supporting = set(tree.query(shapely.linestrings(lines.real, lines.imag), "dwithin", 2)[0].tolist())
    omitted = {beam for index, beam in enumerate(candidates) if index not in supporting}
    return [beam for beam in beams if beam not in omitted]


def _iter_grid_beams(wing: Wing, width: float, secondary_width: float, style: StyleSampler) -> Iterator[Beam]:
    """Yield primary beams on the grid lines, and secondary beams in the bays that contain no core."""
    cores = [cell for cell in wing.cells if cell.use in CORE_USES]
    spacing = style.get_optional("secondary spacing", 0.7, 1900, 4200)
    directions = style.get_choice("secondary directions", {(True,): 3, (False,): 3, (True, False): 2})
    for x0, x1 in pairwise(wing.xs):
        for y0, y1 in pairwise(wing.ys):
            corners = [wing.get_point(x, y) for x, y in ((x0, y0), (x1, y0), (x1, y1), (x0, y1))]
            for start, end in pairwise([*corners, corners[0]]):
                yield Beam(start, end, width, True)
            if not spacing or any(core.x0 < x1 and core.x1 > x0 and core.y0 < y1 and core.y1 > y0 for core in cores):
                continue
            for is_vertical in directions:
                for stop in subdivide_interval(*((x0, x1) if is_vertical else (y0, y1)), spacing)[1:-1]:
                    ends = ((stop, y0), (stop, y1)) if is_vertical else ((x0, stop), (x1, stop))
                    yield Beam(wing.get_point(*ends[0]), wing.get_point(*ends[1]), secondary_width, False)
