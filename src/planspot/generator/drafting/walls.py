"""Walls: faces, layers, junctions and hatching."""

import math

from planspot.core import Origin
from planspot.generator.building.elements import Wall
from planspot.generator.canvas import Canvas
from planspot.generator.drafting.joints import LEFT, RIGHT, LineMerger, WallJoints
from planspot.generator.geometry import subdivide_interval, subtract_intervals
from planspot.generator.sampling import StyleSampler
from planspot.generator.stroke_builder import StrokeBuilder

_FINISH = (0.17, 10, 28)  # Probability, minimum and maximum thickness of a plaster or board layer.
_SOLID_FILLS = {None: 90, "outlines": 9, "triangles": 1}
_FILLS = {
    None: 84,
    "hatch": 7,
    "cross": 1.5,
    "pairs": 1.5,
    "zigzag": 1.5,
    "studs": 1.5,
    "batts": 0.8,
    "stipple": 1,
    "courses": 1,
}


def get_drawn_thickness(wall: Wall, style: StyleSampler) -> float:
    """Return the thickness of `wall`, or 0 if the style draws it as a single line."""
    single = style.get_choice("single lines", {(): 95, ("partition",): 3.5, ("partition", "bearing", "outer"): 1.5})
    return 0 if wall.role in single else wall.thickness


class WallDrafter:
    """A builder of wall strokes in one style."""

    def __init__(self, style: StyleSampler, has_steel: bool) -> None:
        self.style, self.builder = style, StrokeBuilder()
        self.fill_builder, self.solid_builder = StrokeBuilder(), StrokeBuilder()
        self.lines = LineMerger(self.builder, merge=style.get_bool("merges", 0.7))
        self.stops_at_columns = style.get_bool("stops at columns", 0.1 if has_steel else 0.68)
        self._face_gaps: dict[tuple[Wall, int], tuple[float, float]] = {}  # Spans where a projection interrupts a face.
        self.through_windows = style.get_bool("through windows", 0.14)
        self.through_doors = style.get_bool("through doors", 0.25 if self.through_windows else 0.02)

    def get_half_thickness(self, wall: Wall) -> float:
        return get_drawn_thickness(wall, self.style) / 2

    def get_splay(self, wall: Wall) -> float:
        """Return the additional interior width of an opening in a thick wall, per jamb."""
        is_thick = wall.is_exterior and self.get_half_thickness(wall) > 190
        return min(250, wall.thickness * self.style.get_optional("splay", 0.5, 0.1, 0.35)) * is_thick

    def get_gaps(self, wall: Wall, offset: float, *, is_face: bool = True) -> list[tuple[float, float]]:
        """Return the spans where openings, projections or columns interrupt the line at `offset`."""
        gaps = []
        for opening in wall.openings:
            is_unbroken = self.through_windows if opening.is_window else self.through_doors and opening.kind != "gap"
            if not (is_face and is_unbroken):
                splay = self.get_splay(wall) * (is_face and offset > 0)
                gaps.append((opening.start - splay, opening.end + splay))
        if is_face and (projection := self._face_gaps.get((wall, LEFT if offset > 0 else RIGHT))):
            gaps.append(projection)
        if self.stops_at_columns:
            gaps += [(start, end) for start, low, end, high in wall.column_boxes if low - 1 < offset < high + 1]
        return gaps

    def draw_parallel(self, wall: Wall, span: tuple[float, float], offset: float, *, is_face: bool = True) -> None:
        for start, end in subtract_intervals(*span, self.get_gaps(wall, offset, is_face=is_face)):
            self.lines.add_parallel(wall, start, end, offset)

    def draw_crossing(self, wall: Wall, distance: float, low: float, high: float) -> None:
        """Draw a line across `wall` at `distance`, unless a column covers it."""
        boxes = wall.column_boxes
        is_covered = any(x0 - 1 < distance < x1 + 1 and y0 - 1 < low and high < y1 + 1 for x0, y0, x1, y1 in boxes)
        if not (self.stops_at_columns and is_covered):
            self.builder.add_segment(wall.get_point(distance, low), wall.get_point(distance, high))

    def draw_faces(self, wall: Wall, joints: WallJoints) -> None:
        half = self.get_half_thickness(wall)
        for side in (LEFT, RIGHT) if half else (LEFT,):
            self.draw_parallel(wall, joints.get_span(wall, side, self.get_half_thickness), side * half)
        for at_end in (False, True):
            if joints.is_free_end(wall, at_end):
                self.draw_crossing(wall, wall.length * at_end, -half, half)
            elif at_end and self.style.get_bool("shows mitres", 0.07):
                left, right = (joints.get_span(wall, side, self.get_half_thickness)[1] for side in (LEFT, RIGHT))
                self.builder.add_segment(wall.get_point(left, half), wall.get_point(right, -half))
            elif self.style.get_bool("mitres to the centre", 0.05):
                side = LEFT if at_end else RIGHT
                distance = joints.get_span(wall, side, self.get_half_thickness)[at_end]
                self.builder.add_segment(wall.get_point(distance, side * half), wall.get_point(wall.length * at_end))
            for side in (LEFT, RIGHT):
                if (other := joints.get_collinear_wall(wall, at_end, side)) and self.get_half_thickness(other) < half:
                    self.draw_crossing(wall, wall.length * at_end, side * self.get_half_thickness(other), side * half)

    def draw_rectangle(self, wall: Wall, joints: WallJoints) -> None:
        """Draw `wall` as a separate rectangle that overlaps adjacent walls."""
        half = self.get_half_thickness(wall)
        overlap = half * self.style.get_choice("overlap", {1: 3, 0: 1, -1: 2})
        span = [0.0, wall.length]
        for at_end in (False, True):
            if not (joints.get_collinear_wall(wall, at_end, LEFT) or joints.get_collinear_wall(wall, at_end, RIGHT)):
                is_vertical = abs(wall.frame.direction.imag) > 0.7
                span[at_end] += (overlap if is_vertical else half) * (1 if at_end else -1)
                self.draw_crossing(wall, span[at_end], -half, half)
        for side in (LEFT, RIGHT):
            self.draw_parallel(wall, (span[0], span[1]), side * half)

    def draw_jambs(self, wall: Wall) -> None:
        half = self.get_half_thickness(wall)
        rebate = self.style.get_optional("rebate", 0.08, 40, 70) if wall.is_exterior and half > 140 else 0
        for opening in wall.openings:
            if opening.is_window and not self.through_windows and self.style.get_bool("wall below windows", 0.06):
                for side in (LEFT, RIGHT):
                    self.builder.add_parallel(wall.frame, opening.start, opening.end, side * half)
            if opening.is_window and not self.style.get_bool("window jambs", 0.25 if self.through_windows else 0.8):
                continue
            if not opening.is_window and not self.style.get_bool("door jambs", 0.94):
                continue
            for distance, inward in ((opening.start, 1), (opening.end, -1)):
                if wrap := self.style.get_optional("finish", *_FINISH) * self.style.get_bool("finish wraps", 0.4):
                    self.draw_crossing(wall, distance - inward * wrap, wrap - half, half - wrap)
                if splay := self.get_splay(wall):
                    knee, splayed = -half * self.style.get_uniform("knee", 0, 0.7), distance - inward * splay
                    step = [(splayed, knee)] * self.style.get_bool("stepped", 0.35)
                    corners = [(distance, -half), (distance, knee), *step, (splayed, half)]
                    self.builder.add_path(*(wall.get_point(*corner) for corner in corners))
                elif rebate and opening.is_window:
                    lip = distance + inward * rebate
                    depth = 120 - half
                    corners = [(distance, -half), (lip, -half), (lip, depth), (distance, depth), (distance, half)]
                    self.builder.add_path(*(wall.get_point(*corner) for corner in corners))
                else:
                    self.draw_crossing(wall, distance, -half, half)

    def draw_projection(self, wall: Wall) -> None:
        """Optionally draw a pier, chimney breast, fin or duct. These resemble columns but are labelled as wall."""
        style, rng, half = self.style, self.style.rng, self.get_half_thickness(wall)
        if not half or wall.role == "parapet" or not style.sample_occurrence("projections", 0.3, 0.03, 0.2):
            return
        occupied = [(opening.start, opening.end) for opening in wall.openings] + [box[::2] for box in wall.column_boxes]
        shape = rng.sample_weighted({"pier": 3, "fin": 3, "duct": 3, "chimney": 1})
        widths = {"fin": 2 * half, "chimney": rng.uniform(900, 1600)}
        width = widths.get(shape) or style.get_log_uniform(shape, 300, 700)
        spans = [span for span in subtract_intervals(200, wall.length - 200, occupied) if span[1] - span[0] > width]
        if not spans:
            return
        low, high = rng.choice(spans)
        start, side = rng.uniform(low, high - width), rng.sample_sign()
        depth = rng.uniform(*((80, 250) if shape == "pier" else (280, 700)))
        builder = self.builder.with_frame(
            wall.get_point(start, side * half), wall.get_tangent(start), mirrored=side < 0
        )
        builder.add_path(0, depth * 1j, complex(width, depth), width)
        if shape in ("duct", "chimney"):
            lining = style.get_log_uniform("lining", 20, 110)
            builder.add_rect(lining, 0, width - lining, depth - lining)
        if shape != "duct":
            self._face_gaps[wall, side] = start, start + width

    def draw_layers(self, walls: list[Wall], joints: WallJoints) -> None:
        """Draw finish lines on all walls, and the leaves and cavities of exterior walls."""
        style = self.style
        if finish := style.get_optional("finish", *_FINISH):
            for wall in walls:
                for side in (LEFT, RIGHT) if self.get_half_thickness(wall) else ():
                    span = joints.get_span(wall, side, lambda wall: self.get_half_thickness(wall) - finish)
                    self.draw_parallel(wall, span, side * (self.get_half_thickness(wall) - finish), is_face=False)
        outer = [wall for wall in walls if wall.role == "outer" and self.get_half_thickness(wall)]
        leaves = style.get_choice("leaves", {0: 70, 1: 14, 2: 11, 3: 3, 4: 2})
        envelope = WallJoints(outer if leaves else [])
        for leaf in range(leaves):
            fraction = style.get_uniform(f"leaf {leaf}", -0.35, 0.44) if leaf else style.get_uniform("skin", 0.05, 0.45)
            for wall in outer:
                span = envelope.get_span(wall, RIGHT, lambda wall, fraction=fraction: wall.thickness * fraction)  # type: ignore[misc]
                self.draw_parallel(wall, span, -wall.thickness * fraction, is_face=False)

    def draw_fill(self, wall: Wall) -> None:
        style, half = self.style, self.get_half_thickness(wall)
        pattern = style.get_choice("fill", _FILLS)
        if not pattern or not half or wall.is_curved or not style.get_bool(f"fills {wall.role}", 0.7):
            return
        builder = self.fill_builder.with_frame(wall.start, wall.frame.direction)
        spacing = style.get_log_uniform("fill spacing", 90, 450)
        for start, end in subtract_intervals(0, wall.length, self.get_gaps(wall, 0, is_face=False)):
            if pattern == "zigzag":
                low = -half * 0.9
                high = low + half * style.get_uniform("insulation", 0.6, 1.8)
                stops = subdivide_interval(start, end, spacing / 2)
                builder.add_path(*(complex(x, high if index % 2 else low) for index, x in enumerate(stops)))
            elif pattern == "batts":
                radius = max(45, half * 0.45)
                for index, x in enumerate(subdivide_interval(start, end, 2 * radius)[1:-1]):
                    builder.add_arc(x, radius, 0, math.pi if index % 2 else -math.pi)
            elif pattern == "courses":
                for x in subdivide_interval(start, end, spacing + 120)[1:-1]:
                    builder.add_line(x, -half, x, half)
            elif pattern == "stipple":
                for x in subdivide_interval(start, end, spacing)[1:-1]:
                    y = half * style.rng.uniform(-0.6, 0.6)
                    if style.rng.sample_bool(0.3):
                        builder.add_polygon(x, y, min(half * 0.35, 30), 3, style.rng.uniform(0, math.tau))
                    else:
                        builder.add_line(x, y, x + 8, y + 6)
            elif pattern == "studs":
                for x in subdivide_interval(start + 20, end - 20, 500):
                    builder.add_rect(x - 19, 12 - half, x + 19, half - 12)
            else:
                builder.add_hatch(start, -half, end, half, spacing)
                if pattern == "cross":
                    builder.add_hatch(start, -half, end, half, spacing, -1)
                if pattern == "pairs":
                    builder.with_frame(45).add_hatch(start - 45, -half, end - 45, half, spacing)

    def draw_solid_fill(self, wall: Wall, joints: WallJoints) -> None:
        """Draw the outline, or the two triangles, of each filled part of `wall` between its openings."""
        half, fill = self.get_half_thickness(wall), self.style.get_choice("solid fill", _SOLID_FILLS)
        if not fill or not half or wall.is_curved or not self.style.get_bool(f"solid {wall.role}", 0.8):
            return
        left, right = (joints.get_span(wall, side, self.get_half_thickness) for side in (LEFT, RIGHT))
        for start, end in subtract_intervals(0, wall.length, self.get_gaps(wall, 0, is_face=False)):
            low, high = (
                [wall.get_point(start or span[0], y), wall.get_point(end if end < wall.length else span[1], y)]
                for span, y in ((right, -half), (left, half))
            )
            self.solid_builder.add_loop(*low, *reversed(high))
            if fill == "triangles":
                self.solid_builder.add_segment(low[0], high[1])


def draw_walls(canvas: Canvas, walls: list[Wall], style: StyleSampler, *, has_steel: bool = False) -> None:
    drafter = WallDrafter(style, has_steel)
    solid = [wall for wall in walls if wall.role not in ("curtain", "railing")]
    structural = [wall for wall in solid if wall.role in ("outer", "bearing")]
    junctions = style.get_choice("junctions", {"clean": 66, "butted": 22, "boxes": 12})
    joints = WallJoints(solid)
    structural_joints = WallJoints(structural) if junctions == "butted" else joints
    for wall in solid:
        drafter.draw_projection(wall)
        if junctions == "boxes":
            drafter.draw_rectangle(wall, joints)
        else:
            drafter.draw_faces(wall, structural_joints if wall.role in ("outer", "bearing") else joints)
        drafter.draw_jambs(wall)
        drafter.draw_fill(wall)
        drafter.draw_solid_fill(wall, joints)
    drafter.draw_layers(solid, joints)
    for wall in walls:
        if wall.role == "curtain" and wall.is_exterior and (sill := style.get_optional("upstand", 0.3, 30, 250)):
            offsets = wall.thickness / 2 + sill, -wall.thickness / 2 - 30
            for offset in offsets[: style.get_choice("upstand lines", {1: 1, 2: 1})]:
                drafter.draw_parallel(wall, (0, wall.length), offset)
    drafter.lines.flush()
    canvas.add_symbol("wall", drafter.builder.build())
    canvas.add_symbol("wall_fill", drafter.fill_builder.build())
    origin = Origin.FILL if style.get_choice("solid fill", _SOLID_FILLS) == "triangles" else Origin.HATCH
    canvas.add_symbol("wall_fill", drafter.solid_builder.build(), origin=origin)
