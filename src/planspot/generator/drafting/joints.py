"""Wall junctions: mitring and merging of lines that are parallel to walls."""

import cmath
import math
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise

from planspot.generator.building.elements import Wall, get_point_key
from planspot.generator.stroke_builder import StrokeBuilder

OffsetFunction = Callable[[Wall], float]
LEFT, RIGHT = 1, -1
MAX_COLLINEAR_SINE = 0.15  # Walls are collinear if the sine of their angle is below this.


class WallJoints:
    """The adjacent wall of each wall face, at both ends."""

    def __init__(self, walls: list[Wall]) -> None:
        junctions = defaultdict(list)
        for wall in walls:
            junctions[get_point_key(wall.start)].append((cmath.phase(wall.frame.direction), wall, False))
            junctions[get_point_key(wall.end)].append((cmath.phase(-wall.get_tangent(wall.length)), wall, True))
        self._neighbours: dict[tuple[Wall, bool, int], tuple[Wall, float]] = {}
        for ends in junctions.values():
            ends.sort(key=lambda end: end[0])
            for (angle, wall, at_end), (other_angle, other, other_at_end) in pairwise([*ends, ends[0]]):
                self._neighbours[wall, at_end, RIGHT if at_end else LEFT] = other, other_angle - angle
                self._neighbours[other, other_at_end, LEFT if other_at_end else RIGHT] = wall, other_angle - angle

    def is_free_end(self, wall: Wall, at_end: bool) -> bool:
        return self._neighbours[wall, at_end, LEFT][0] is wall

    def get_collinear_wall(self, wall: Wall, at_end: bool, side: int) -> Wall | None:
        other, angle = self._neighbours[wall, at_end, side]
        return other if other is not wall and abs(math.sin(angle)) < MAX_COLLINEAR_SINE else None

    def get_span(self, wall: Wall, side: int, get_offset: OffsetFunction) -> tuple[float, float]:
        """Return the start and end distances of a line beside `wall`, mitred with the lines of its neighbours."""
        setbacks = []
        for at_end in (False, True):
            other, angle = self._neighbours[wall, at_end, side]
            sine = math.sin(angle)
            wall_offset, other_offset, cosine = get_offset(wall), get_offset(other), math.cos(angle)
            is_obtuse_mitre = wall_offset == other_offset and cosine < 0 and abs(sine) > 1e-9
            is_mitred = is_obtuse_mitre or abs(sine) >= MAX_COLLINEAR_SINE
            setbacks.append((other_offset + wall_offset * cosine) / sine if is_mitred else 0)
        return setbacks[0], wall.length - setbacks[1]

    def get_parallel_span(self, wall: Wall, side: int, distance: float) -> tuple[float, float]:
        """Return `get_span` for a line at the same `distance` from the centre line of every wall."""
        return self.get_span(wall, side, lambda _: distance)


class LineMerger:
    """A buffer of lines parallel to walls. With `merge`, contiguous collinear lines become one line."""

    def __init__(self, builder: StrokeBuilder, *, merge: bool) -> None:
        self.builder, self._merge = builder, merge
        self._segments: dict[tuple[int, int], list[tuple[float, float, complex, complex]]] = defaultdict(list)

    def add_parallel(self, wall: Wall, start: float, end: float, offset: float) -> None:
        if wall.is_curved or not self._merge:
            self.builder.add_parallel(wall.frame, start, end, offset)
            return
        start_point, end_point = wall.get_point(start, offset), wall.get_point(end, offset)
        direction = wall.frame.direction
        if direction.real + 0.01 * direction.imag < 0:
            start_point, end_point, direction = end_point, start_point, -direction
        local = start_point / direction
        key = get_point_key(complex(cmath.phase(direction) * 1e5, local.imag))
        self._segments[key].append((local.real, local.real + end - start, start_point, end_point))

    def flush(self) -> None:
        """Add the merged lines to the builder."""
        for segments in self._segments.values():
            segments.sort(key=lambda segment: segment[0])
            _, max_end, start_point, end_point = segments[0]
            for start, end, next_start, next_end in segments[1:]:
                if start > max_end + 1:
                    self.builder.add_segment(start_point, end_point)
                    start_point = next_start
                if end > max_end:
                    max_end, end_point = end, next_end
            self.builder.add_segment(start_point, end_point)
