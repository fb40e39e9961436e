"""Dimension chains around the building, in rooms and along walls."""

import cmath
import math
from itertools import pairwise

from planspot.core import Origin
from planspot.generator.building.elements import Storey, Wall, Wing
from planspot.generator.canvas import Canvas
from planspot.generator.geometry import ArcFrame
from planspot.generator.sampling import StyleSampler
from planspot.generator.stroke_builder import StrokeBuilder

_MAX_SETBACK = 2500  # Walls with a smaller setback are included in the chains of a side.
_TERMINATORS = {
    "tick": 50, "closed arrow": 16, "open arrow": 7, "dot": 8, "dot and tick": 2, "hidden": 9, "bold": 4, "cross": 1,
    "none": 4,
}  # fmt: skip


class DimensionDrafter:
    """A builder of exploded dimensions, each with a dimension line, extension lines and terminators."""

    def __init__(self, canvas: Canvas, paper_scale: float, style: StyleSampler) -> None:
        self.canvas, self.style, self.builder = canvas, style, StrokeBuilder()
        size_range = style.get_choice("size range", {(0.7, 3.5): 8, (0.1, 0.7): 1})
        self.size = paper_scale * style.get_log_uniform("terminator size", *size_range)
        self.text_height = paper_scale * style.get_uniform("text", 1.8, 3.5)
        self.terminator = style.get_choice("terminator", _TERMINATORS)
        self.is_arrow = "arrow" in self.terminator or self.terminator == "hidden"

    def draw_chain(self, frame: ArcFrame, stops: list[float], extension: float) -> None:
        """Draw dimensions between `stops` on the straight `frame`, for objects at `extension` to its left."""
        style, builder = self.style, self.builder.with_frame(frame.origin, frame.direction)
        overshoot = self.size * style.get_optional("extension overrun", 0.88, 0.4, 2.2)
        overrun = 0 if self.is_arrow else self.size * style.get_optional("line overrun", 0.35, 0.5, 2)
        fixed_length = self.size * style.get_optional("fixed extension", 0.45, 1, 7)
        if fixed_length:
            extension = min(fixed_length, extension or fixed_length)
        else:
            extension = max(extension - style.get_log_uniform("gap", 20, 500), overshoot * (extension > 0))
        is_shared = style.get_bool("common ends", 0.2)
        if is_shared and style.get_bool("one line", 0.6) and len(stops) > 1:
            builder.add_line(stops[0] - overrun, 0, stops[-1] + overrun, 0)
        for index, (start, end) in enumerate(pairwise(stops)):
            is_tight = self.is_arrow and end - start < 2.5 * self.size
            if not (is_shared and style.get_bool("one line", 0.6)):
                self._draw_line(builder, start, end, overrun, is_tight)
            for x, outward in ((start, -1), (end, 1)):
                is_repeat = is_shared and index and outward < 0
                if not is_repeat and extension:
                    builder.add_line(x, -overshoot, x, extension)
                if not is_repeat or self.is_arrow:
                    self._draw_terminator(builder, x, -outward if is_tight else outward)
            position = frame.get_point((start + end) / 2 - self.text_height, self.text_height / 3)
            content = f"{end - start:.0f}" if style.get_bool("in mm", 0.6) else f"{(end - start) / 1000:.2f}"
            angle = cmath.phase(frame.direction)
            self.canvas.add_text(content, position.real, position.imag, self.text_height, angle, "dimension")

    def _draw_line(self, builder: StrokeBuilder, start: float, end: float, overrun: float, is_tight: bool) -> None:
        if is_tight:
            builder.add_line(start - 2 * self.size, 0, start - self.size, 0)
            builder.add_line(end + self.size, 0, end + 2 * self.size, 0)
            return
        inset = self.size if self.terminator in ("closed arrow", "hidden") else -overrun
        gaps = [start + inset, end - inset]
        if self.style.get_bool("text in line", 0.2) and end - start > 4 * self.text_height + 2 * self.size:
            gaps[1:1] = [(start + end) / 2 - 1.7 * self.text_height, (start + end) / 2 + 1.7 * self.text_height]
        for left, right in zip(gaps[::2], gaps[1::2], strict=True):
            builder.add_line(left, 0, right, 0)

    def _draw_terminator(self, builder: StrokeBuilder, x: float, outward: int) -> None:
        tick = cmath.rect(self.size * 0.7, math.radians(self.style.get_choice("tick angle", {45: 9, 60: 1})))
        if "tick" in self.terminator:
            builder.add_segment(x - tick, x + tick)
        if self.terminator == "cross":
            builder.add_segment(x - tick * 1j, x + tick * 1j)
            builder.add_segment(x - tick, x + tick)
        if "dot" in self.terminator:
            for index in range(arc_count := self.style.get_choice("arcs in a dot", {1: 1, 2: 1})):
                builder.add_arc(x, self.size * 0.3, index * math.pi, math.tau / arc_count)
        if "arrow" in self.terminator:
            flare = self.style.get_choice("flare", {1 / 6: 5, 0.27: 1, 0.5: 0.5, 1: 0.3})
            builder.add_arrowhead(x, outward, self.size, flare, closed=self.terminator == "closed arrow")
        if self.terminator == "bold":
            builder.with_frame(x, tick / abs(tick)).add_rect(-abs(tick), -self.size / 14, abs(tick), self.size / 14)


def draw_dimensions(
    canvas: Canvas, storey: Storey, paper_scale: float, style: StyleSampler, *, has_axes: bool
) -> dict[Wing, list[float]]:
    """Draw all dimensions, and return the margin that they occupy at the sides x0, y0, x1 and y1 of each wing."""
    margins = {wing: [style.get_log_uniform("first chain", 500, 3000)] * 4 for wing in storey.wings}
    if not style.get_bool("any", 0.68):
        return margins
    drafter = DimensionDrafter(canvas, paper_scale, style)
    exterior_walls = [wall for wall in storey.walls if wall.is_exterior]
    for wing, side_margins in margins.items():
        if not wing.frame.curvature and style.get_bool("outside", 0.85):
            for side, margin in enumerate(side_margins):
                side_margins[side] = _draw_side_chains(drafter, exterior_walls, wing, side, margin, has_axes)
        _draw_room_dimensions(drafter, wing)
        for _ in range(style.get_choice("through chains", {0: 7, 1: 1, 2: 1, 4: 1}) * (not wing.frame.curvature)):
            _draw_through_chain(drafter, wing)
    for wall in storey.walls:
        _draw_wall_dimensions(drafter, wall)
    canvas.add_symbol("dimension", drafter.builder.build(), origin=Origin.DIMENSION)
    return margins


def _draw_side_chains(
    drafter: DimensionDrafter, walls: list[Wall], wing: Wing, side: int, margin: float, has_axes: bool
) -> float:
    """Draw the chains along one side of `wing`, and return the margin that they occupy."""
    style, is_vertical = drafter.style, side % 2 == 0
    if (is_vertical and wing.joined[side // 2]) or not style.rng.sample_bool(style.get_uniform("sides", 0.5, 1.5)):
        return margin
    edge, line = wing.extent[side], (0, 0, wing.xs[-1], wing.ys[-1])[side]
    grid, sign = wing.ys if is_vertical else wing.xs, 1 if side in (1, 2) else -1
    start = wing.frame.get_point(edge, 0) if is_vertical else wing.frame.get_point(0, edge)
    base = ArcFrame(start, wing.frame.direction * (1j if is_vertical else 1) * sign)
    junctions, jambs, half = set(), set(), 0.0
    for wall in walls:
        start_local, end_local = base.to_local(wall.start), base.to_local(wall.end)
        is_in_range = -_MAX_SETBACK < start_local.real * sign < grid[-1] + _MAX_SETBACK
        is_on_side = is_in_range and -300 < start_local.imag < abs(edge - line) + _MAX_SETBACK
        if is_on_side and abs(start_local.imag - end_local.imag) < 0.05 * wall.length:
            half = wall.thickness / 2
            junctions |= {round(start_local.real), round(end_local.real)}
            for opening in wall.openings:
                distances = [opening.start, opening.end]
                if style.get_bool("to centres", 0.2):
                    distances = [opening.start + opening.width / 2]
                jambs |= {round(base.to_local(wall.get_point(distance)).real) for distance in distances}
    axes = {sign * stop for stop in grid}
    face = round(half) * style.get_bool("to faces", 0.15 if has_axes else 0.55)
    faces = {stop + direction * face for stop in junctions for direction in (-1, 1)}
    overall = {min(axes) - face, max(axes) + face}
    chains = {"openings": jambs | (overall if face else axes), "walls": faces, "axes": axes, "overall": overall}
    probabilities = {"openings": 0.6, "walls": 0.3 if has_axes else 0.7, "axes": 0.9 * has_axes, "overall": 0.75}
    for name, stops in chains.items():
        if style.get_bool(name, probabilities[name]):
            drafter.draw_chain(ArcFrame(base.get_point(0, -margin), base.direction), sorted(stops), margin - half)
            margin += max(200, drafter.text_height * style.get_uniform("chain spacing", 1.6, 4))
    return margin


def _draw_room_dimensions(drafter: DimensionDrafter, wing: Wing) -> None:
    style, rng = drafter.style, drafter.style.rng
    for cell in wing.cells:
        corner, direction, width, depth = wing.get_clear_rect(cell)
        for frame, length, breadth in (
            (ArcFrame(corner, direction), width, depth),
            (ArcFrame(corner + direction * width, direction * 1j), depth, width),
        ):
            if length > 500 and style.sample_occurrence("in rooms", 0.45, 0.08, 0.9):
                offset = rng.uniform(0.12, 0.88) * breadth
                stops = [0, length]
                if style.sample_occurrence("wall thickness", 0.4):
                    stops.append(length + 2 * max(cell.insets))
                if style.sample_occurrence("part lengths", 0.5, 0.2, 0.6):
                    stops.insert(1, length * rng.uniform(0.1, 0.9))
                extension = rng.choice((0, 200, min(breadth - offset, 1200)))
                drafter.draw_chain(ArcFrame(frame.get_point(0, offset), frame.direction), stops, extension)


def _draw_through_chain(drafter: DimensionDrafter, wing: Wing) -> None:
    """Draw one chain through the whole wing, with a stop at each wall face."""
    rng = drafter.style.rng
    is_vertical = rng.sample_bool(0.5)
    level = rng.uniform(0, wing.xs[-1] if is_vertical else wing.ys[-1])
    stops = set()
    for cell in wing.cells:
        box, side = (cell.x0, cell.y0, cell.x1, cell.y1), int(is_vertical)
        if box[1 - side] < level < box[3 - side]:
            stops |= {box[side] + cell.insets[side], box[side + 2] - cell.insets[side + 2]}
    start = wing.frame.get_point(level, 0) if is_vertical else wing.frame.get_point(0, level)
    drafter.draw_chain(ArcFrame(start, wing.frame.direction * (1j if is_vertical else 1)), sorted(stops), 150)


def _draw_wall_dimensions(drafter: DimensionDrafter, wall: Wall) -> None:
    """Draw the distances of openings from the ends of `wall`, or its radius if it is curved."""
    style, rng = drafter.style, drafter.style.rng
    if wall.is_curved:
        radius = abs(1 / wall.frame.curvature)
        if radius < 12_000 and style.sample_occurrence("radii", 0.5):
            frame, _ = ArcFrame.from_endpoints(wall.frame.centre, wall.get_point(wall.length * rng.uniform(0.2, 0.8)))
            drafter.draw_chain(frame, [0, radius], 0)
    elif (wall.openings or wall.is_exterior) and style.sample_occurrence(f"walls {wall.is_exterior}", 0.22, 0.15, 0.9):
        stops = sorted({0, wall.length, *(x for opening in wall.openings for x in (opening.start, opening.end))})
        extension = style.get_log_uniform("off wall", 250, 900) * rng.uniform(0.9, 1.2)
        frame = ArcFrame(wall.get_point(0, -extension - wall.thickness / 2), wall.frame.direction)
        drafter.draw_chain(frame, stops, extension)
