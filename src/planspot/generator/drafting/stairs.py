"""Stair symbols. A stair fills the rectangle from (0, 0) to (width, depth), starts near y = 0 and turns left."""

import cmath
import math
from itertools import pairwise

from planspot.generator.geometry import subdivide_interval
from planspot.generator.sampling import StyleSampler
from planspot.generator.stroke_builder import StrokeBuilder

_GOING = (215, 330)
_STRINGERS = (0.2, 25, 60)  # Probability, minimum and maximum thickness.


class StairBuilder:
    """A builder of flights and landings. `position` advances along the left edge of the stair in `direction`."""

    def __init__(self, builder: StrokeBuilder, start: complex, width: float, style: StyleSampler) -> None:
        self.builder, self.width, self.style = builder, width, style
        self.going = style.get_uniform("going", *_GOING)
        self.position, self.direction = start, 1j
        self.inner, self.outer, self.walking_line = [start], [start + width], [start + width / 2]
        self.is_cut_off = False

    def _get_local_builder(self) -> StrokeBuilder:
        """Return a builder with x in the walking direction, and y across the flight from its left edge."""
        return self.builder.with_frame(self.position, self.direction, mirrored=True)

    def add_landing(self, length: float) -> None:
        if self.is_cut_off:
            return
        self.position += self.direction * length
        self._extend_edges()

    def _extend_edges(self) -> None:
        right = -1j * self.direction * self.width
        self.inner.append(self.position)
        self.outer.append(self.position + right)
        self.walking_line.append(self.position + right / 2)

    def add_flight(self, treads: int, *, broken: bool = False) -> None:
        if self.is_cut_off or treads < 1:
            return
        style, builder, length = self.style, self._get_local_builder(), treads * self.going
        broken = broken and treads > 3
        slant = min(length * 0.5, self.width * style.get_uniform("break slope", 0.25, 0.9))
        cut = (length - slant) * style.get_uniform("break position", 0.4, 0.9)
        hides_upper = broken and style.get_bool("hides upper part", 0.4)
        gap = style.get_optional("double break", 0.45, 40, 160)
        nosing = style.get_optional("nosing", 0.3, 15, 50)
        for tread in range(treads + 1):
            for x in (tread * self.going, tread * self.going + nosing)[: 1 + bool(nosing)]:
                below, above = (min(max((x - break_x) / slant, 0), 1) * self.width for break_x in (cut, cut + gap))
                if hides_upper or (broken and gap and below > 0 and above < self.width):
                    builder.add_line(x, below, x, self.width)
                    builder.add_line(x, 0, x, above * (not hides_upper))
                elif tread < treads and not nosing and style.get_bool("treads as boxes", 0.14):
                    builder.add_rect(x, 0, x + self.going, self.width)
                else:
                    builder.add_line(x, 0, x, self.width)
        for x in (cut, cut + gap)[: 1 + (gap > 0 and not hides_upper)] if broken else ():
            _draw_break_line(builder, x, complex(x + slant, self.width), style)
        if hides_upper and (dash := style.get_optional("dashes above", 0.35, 50, 200)):
            for tread in range(math.ceil((cut + slant) / self.going), treads + 1):
                for low, high in list(pairwise(subdivide_interval(0, self.width, dash)))[::2]:
                    builder.add_line(tread * self.going, low, tread * self.going, high)
        if stringer := style.get_optional("stringers", *_STRINGERS):
            self._add_stringers(builder, int(cut // self.going) if hides_upper else treads, stringer)
        if hides_upper:
            self.add_landing(cut)
            self.outer[-1] += self.direction * slant
            self.is_cut_off = True
        self.add_landing(length)

    def _add_stringers(self, builder: StrokeBuilder, treads: int, thickness: float) -> None:
        """Add stringers with one segment per tread, as BIM programs export them."""
        stops = [tread * self.going for tread in range(treads + 1)]
        for y, offset in ((0, -thickness), (self.width, thickness)):
            builder.add_path((0, y), (0, y + offset), (stops[-1], y + offset), (stops[-1], y))
            builder.add_path(*(complex(x, y) for x in stops))

    def add_quarter_landing(self, winders: int = 0) -> None:
        """Rotate 90° to the left, on a landing or over `winders` treads."""
        if self.is_cut_off:
            return
        builder, is_round = self._get_local_builder(), self.style.get_bool("round landings", 0.07)
        for step in range(1, winders + 1):
            ray = cmath.rect(self.width, math.pi / 2 * (1 - step / winders))
            builder.add_segment(0, ray if is_round else ray * self.width / max(ray.real, ray.imag))
        corner = self.direction * (1 - 1j) * self.width
        if is_round:
            for index in range(5, 0, -1):
                self.outer.append(self.position + self.direction * cmath.rect(self.width, -math.pi / 12 * index))
        else:
            self.outer.append(self.position + corner)
        self.walking_line.append(self.position + corner / 2)
        self.direction *= 1j
        self._extend_edges()

    def add_angled_landing(self, angle: float) -> None:
        """Rotate by `angle` radians to the left, on a wedge-shaped landing."""
        if self.is_cut_off:
            return
        bisector = -1j * self.direction * cmath.rect(self.width / math.cos(angle / 2), angle / 2)
        self.outer.append(self.position + bisector)
        self.walking_line.append(self.position + bisector / 2)
        self.direction *= cmath.rect(1, angle)
        self._extend_edges()

    def add_edges(self, *, is_free: bool) -> None:
        """Add the edges, handrails and walking line. Call this last."""
        style, builder = self.style, self.builder
        inner, outer = _simplify_path(self.inner), _simplify_path(self.outer)
        is_edged = not style.get_optional("stringers", *_STRINGERS)
        if is_edged and (is_free or style.get_bool("inner edge", 0.9)):
            builder.add_path(*inner)
        if len(inner) == 4 and style.get_bool("closed well", 0.4):
            builder.add_segment(inner[0], inner[-1])
        if (is_edged or len(inner) > 2) and (is_free or style.get_bool("outer edge", 0.4)):
            builder.add_path(*outer)
        rail = style.get_optional("handrail", 0.65, 30, 70)
        railed = [(inner, -1), (outer, 1)][: 1 + (is_free or style.get_bool("wall rail", 0.3))] if rail else []
        for edge, side in railed:
            inset = style.get_optional("rail inset", 0.45, 20, 80)
            near, far = _offset_path(edge, side * inset), _offset_path(edge, side * (inset + rail))
            builder.add_path(near[0], *far, near[-1])
            if (newel := style.get_optional("newels", 0.12, 40, 70)) and len(far) > 1:
                for post in far:
                    builder.with_frame(post).add_rect(-newel, -newel, newel, newel)
            if inset:
                builder.add_path(*near)
            if spacing := style.get_optional("balusters", 0.08, 250, 1000):
                for a, b in pairwise(_offset_path(edge, side * (inset + rail / 2))):
                    for fraction in subdivide_interval(0, 1, spacing / max(1, abs(b - a))):
                        builder.add_arc(a + (b - a) * fraction, rail * 0.45)
        if style.get_bool("arrow", 0.75):
            _draw_walking_line(builder, _simplify_path(self.walking_line), style)


def _simplify_path(points: list[complex]) -> list[complex]:
    """Remove duplicate and collinear points."""
    kept = points[:1]
    for point in points[1:]:
        if abs(point - kept[-1]) < 1:
            continue
        if len(kept) > 1 and abs(cmath.phase((point - kept[-1]) / (kept[-1] - kept[-2]))) < 1e-6:
            kept.pop()
        kept.append(point)
    return kept


def _offset_path(path: list[complex], offset: float) -> list[complex]:
    """Return the mitred parallel of `path` at `offset` to its left."""
    normals = [1j * (b - a) / abs(b - a) for a, b in pairwise(path)] or [0j]
    normal_pairs = pairwise([normals[0], *normals, normals[-1]])
    vertices = zip(path, normal_pairs, strict=False)
    return [point + offset * (a + b) / max(0.5, 1 + (a * b.conjugate()).real) for point, (a, b) in vertices]


def _draw_break_line(builder: StrokeBuilder, start: complex, end: complex, style: StyleSampler) -> None:
    middle, direction = (start + end) / 2, (end - start) / abs(end - start)
    overrun = direction * style.get_optional("break overrun", 0.4, 40, 200)
    zigzag = direction * style.get_optional("zigzag", 0.75, 50, 150)
    zigzag_points = [middle + zigzag * step for step in (-1, -0.4 + 1.3j, 0.4 - 1.3j, 1)] if zigzag else []
    builder.add_path(start - overrun, *zigzag_points, end + overrun)


def _draw_walking_line(builder: StrokeBuilder, path: list[complex], style: StyleSampler) -> None:
    if len(path) < 2:
        return
    legs = [path]
    if len(path) > 2 and style.get_bool("up and down", 0.45):
        break_point = path[0] + (path[1] - path[0]) * 0.4
        legs = [[path[0], break_point], [*path[:0:-1], path[0] + (path[1] - path[0]) * 0.75]]
        if style.get_bool("arrow for each flight", 0.4):
            legs = [[path[0], path[0] + (path[1] - path[0]) * 0.7], [path[-1] + (path[-2] - path[-1]) * 0.7, path[-1]]]
    for leg in legs:
        start_direction = (leg[1] - leg[0]) / abs(leg[1] - leg[0])
        end_direction = (leg[-1] - leg[-2]) / abs(leg[-1] - leg[-2])
        start = leg[0] - start_direction * style.get_optional("lead in", 0.4, 100, 500)
        builder.add_path(start, *leg[1:])
        size, flare = style.get_log_uniform("arrow size", 90, 350), style.get_log_uniform("arrow flare", 0.12, 0.9)
        builder.add_arrowhead(leg[-1], end_direction, size, flare, closed=style.get_bool("closed arrow", 0.45))
        if dot := style.get_optional("start dot", 0.3, 25, 70):
            builder.add_arc(start, dot)


def draw_stair(width: float, depth: float, style: StyleSampler, *, is_free: bool = False) -> StrokeBuilder:
    rng, builder = style.rng, StrokeBuilder()
    shapes = {"straight": 1.0 if width < 1750 or depth > 2.2 * width else 0.1 + (width > 4500)}
    if width >= 1750:
        shapes |= {"u": 6 if width < 4300 else 2, "l": 1.2 if depth < 1.4 * width else 0.4}
        shapes |= {"three": 1.3 * (width > 2700), "spiral": 0.35, "angled": 0.5}
        shapes |= {"imperial": 1.5 * (width > 4300 and depth > 4500), "curved": 0.6 * (width > 3000)}
    shape = rng.sample_weighted(shapes)
    if shape in ("spiral", "curved"):
        _draw_spiral(builder, min(width, depth, 2600 if shape == "spiral" else 6000) / 2, shape == "curved", style)
    elif shape == "angled":
        _draw_angled_flights(builder, width, depth, style)
    elif shape == "imperial":
        for side in (builder.with_frame(width / 2), builder.with_frame(width / 2, -1, mirrored=True)):
            _draw_flights(side, "u", width / 2, depth, style, is_free)
    else:
        _draw_flights(builder, shape, width, depth, style, is_free)
    return builder


def _draw_angled_flights(builder: StrokeBuilder, width: float, depth: float, style: StyleSampler) -> None:
    """Draw two flights that meet at an oblique landing."""
    flight_width, angle = min(1300, width * 0.42), style.rng.uniform(0.5, 1.2)
    stairs = StairBuilder(builder, complex(width - flight_width), flight_width, style)
    upper_length = min((width - flight_width) / math.sin(angle), depth * 0.4, 2500)
    lower_length = min(depth - upper_length * math.cos(angle) - flight_width, 3000)
    stairs.add_flight(max(1, int(lower_length // stairs.going)))
    stairs.add_angled_landing(angle)
    stairs.add_flight(int(upper_length // stairs.going), broken=style.rng.sample_bool(0.4))
    stairs.add_edges(is_free=True)


def _draw_flights(
    builder: StrokeBuilder, shape: str, width: float, depth: float, style: StyleSampler, is_free: bool
) -> None:
    rng = style.rng
    well = min(width / 4.5, style.get_optional("well", 0.85, 50, 900))
    flight_widths = {"straight": min(width, 6000), "u": (width - well) / 2}
    flight_width = flight_widths.get(shape, min(1500, max(850, width * 0.33)))
    going = style.get_uniform("going", *_GOING)
    landing = 0 if shape == "straight" else min(flight_width, depth / 2)
    available_depth = depth - landing - (0 if is_free else min(max(0, depth - landing - 1800), rng.uniform(0, 1400)))
    max_treads = rng.randint(14, 24) if shape == "straight" else rng.randint(8, 14)
    treads = max(1, min(int(available_depth // going), max_treads))
    start = complex(width - flight_width, depth - flight_width * bool(landing) - treads * going)
    stairs = StairBuilder(builder, start, flight_width, style)
    break_index = rng.randint(1, 3) if style.sample_occurrence("break lines", 0.65, 0.6, 1.5) else 0
    winders = style.get_choice("winders", {0: 6, 2: 1.5, 3: 2}) if flight_width < 1250 else 0
    if shape == "straight" and treads > rng.randint(11, 17):
        lower_treads = rng.randint(3, treads - 7)
        stairs.add_flight(lower_treads)
        stairs.add_landing(4 * going)
        stairs.add_flight(treads - lower_treads - 4, broken=bool(break_index))
    else:
        stairs.add_flight(treads, broken=break_index in (1, 2) or (break_index == 3 and shape == "straight"))
    if shape != "straight":
        stairs.add_quarter_landing(winders)
        middle_length = width - flight_width * (1 if shape == "l" else 2)
        middle_treads = 0 if shape == "u" else min(12, int(middle_length // going))
        stairs.add_flight(middle_treads, broken=break_index == 3 and shape == "l")
        if shape != "l":
            stairs.add_landing(middle_length - middle_treads * going)
            stairs.add_quarter_landing(winders)
            stairs.add_flight(treads - rng.sample_weighted({0: 8, 1: 1, 3: 1, 5: 1}), broken=break_index == 3)
    if shape == "u" and well > 120 and style.get_bool("boxed well", 0.3):
        top = depth - flight_width
        builder.add_rect(flight_width + 40, top - treads * going, flight_width + well - 40, top)
    stairs.add_edges(is_free=is_free)


def _draw_spiral(builder: StrokeBuilder, radius: float, is_wide: bool, style: StyleSampler) -> None:
    centre = complex(radius, radius)
    if is_wide:
        core = max(300, radius - style.get_uniform("curved flight", 950, 1500))
    else:
        core = style.get_log_uniform("newel", 50, 250)
    start, sweep = style.rng.uniform(0, math.tau), style.rng.uniform(*((1.6, 4) if is_wide else (4.2, 6.2)))
    middle = (core + radius) / 2
    for angle in subdivide_interval(start, start + sweep, 270 / middle):
        builder.add_segment(centre + cmath.rect(core, angle), centre + cmath.rect(radius, angle))
    rail = style.get_optional("handrail", 0.65, 30, 70)
    for edge in {core, radius, radius - rail, core + rail * is_wide}:
        builder.add_arc(centre, edge, start, sweep if is_wide or style.get_bool("open spiral", 0.4) else math.tau)
    if style.get_bool("arrow", 0.75):
        builder.add_arc(centre, middle, start, sweep)
        radial = cmath.rect(1, start + sweep)
        is_closed = style.get_bool("closed arrow", 0.45)
        builder.add_arrowhead(centre + radial * middle, radial * 1j, 160, 0.3, closed=is_closed)


def draw_steps(width: float, style: StyleSampler) -> StrokeBuilder:
    """Draw entrance steps that descend from a wall at y = 0, centred on x = 0."""
    rng, builder = style.rng, StrokeBuilder()
    landing = rng.uniform(300, 1800)
    going = rng.uniform(270, 380)
    step_count = rng.sample_weighted({1: 1, 2: 4, 3: 3, 4: 2, 6: 1, 9: 0.4, 15: width / 6000})
    half_width, variant = width / 2, style.get_choice("steps", {"straight": 5, "cheeks": 2, "wrapped": 3, "round": 0.7})
    foot = landing + step_count * going
    for step in range(step_count + 1):
        y, x = landing + step * going, half_width + step * going
        if variant == "round":
            builder.add_arc(0, x, 0, math.pi)
        elif variant == "wrapped":
            builder.add_path(-x, complex(-x, y), complex(x, y), x)
        else:
            builder.add_line(-half_width, y, half_width, y)
    for side in (-1, 1):
        if variant == "cheeks":
            builder.add_rect(side * half_width, 0, side * (half_width + style.get_log_uniform("cheek", 50, 350)), foot)
        elif variant == "straight":
            builder.add_line(side * half_width, 0, side * half_width, foot)
    if style.get_bool("arrow on steps", 0.25):
        _draw_walking_line(builder, [foot * 1j, landing * 1j], style)
    return builder


def draw_ramp(width: float, style: StyleSampler) -> StrokeBuilder:
    """Draw a ramp that descends from a wall at y = 0, centred on x = 0."""
    builder, half_width = StrokeBuilder(), width / 2
    landing, foot = style.rng.uniform(900, 1600), style.rng.uniform(3000, 7000)
    builder.add_path(-half_width, complex(-half_width, foot), complex(half_width, foot), half_width)
    builder.add_line(-half_width, landing, half_width, landing)
    for side in (-1, 1) if style.get_bool("kerbs", 0.6) else ():
        builder.add_rect(side * half_width, 0, side * (half_width + 80), foot)
    if style.get_bool("vee on ramps", 0.4):
        builder.add_path(complex(-half_width, foot), landing * 1j, complex(half_width, foot))
    else:
        _draw_walking_line(builder, [foot * 1j, landing * 1j], style)
    return builder
