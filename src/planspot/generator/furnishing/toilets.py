"""Toilets, squat pans, urinals and bidets."""

import math

from planspot.generator.furnishing.accessories import draw_drain, draw_tap
from planspot.generator.furnishing.patterns import mirror_points
from planspot.generator.geometry import get_bin_centres
from planspot.generator.stroke_builder import SymbolBuilder


def draw_toilet(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    tank = rng.uniform(140, 230) if rng.sample_bool(0.75) else 0
    bowl, start = min(half_width, rng.uniform(165, 205)), tank or rng.uniform(40, 120)
    form, length = rng.choose("oval", "oval", "egg", "egg", "D", "D", "square", "free", "cut", "round"), depth - start
    if tank:
        if rng.sample_bool(0.15):
            builder.add_symmetric_curve(
                (half_width * rng.uniform(0.8, 1.05), 0),
                (half_width * rng.uniform(0.9, 1.1), tank * 0.5),
                (half_width * rng.uniform(0.5, 1), tank),
            )
        elif rng.sample_bool(0.12):
            builder.add_path(
                (-half_width, 0),
                (half_width, 0),
                (half_width * 0.8, tank),
                (-half_width * 0.8, tank),
                closed=True,
                radius=rng.uniform(0, 40),
            )
        elif rng.sample_bool(0.25):
            builder.add_path(*mirror_points((half_width, tank * 0.75), (half_width, 0)))
            builder.add_bulge((half_width, tank * 0.75), (-half_width, tank * 0.75), tank / half_width)
        else:
            builder.add_soft_rect(-half_width, 0, half_width, tank)
        if builder.sample_detail(0.3):
            builder.add_soft_rect(-half_width, 0, half_width, tank, inset=rng.uniform(10, 28))
        if builder.sample_detail(0.4):
            builder.add_circle(0, tank / 2, rng.uniform(14, 30))
    else:
        builder.add_path(*mirror_points((bowl * 0.7, start), (bowl * 0.7, 0)), closed=form != "oval")
        if builder.sample_detail():
            builder.add_circle(0, start / 2, 22)
            builder.add_line(22, start / 2, 120, start / 2)
    neck, nose = rng.uniform(0.55, 0.9), rng.uniform(0.4, 0.7)
    for rim in (0, rng.uniform(25, 60), rng.uniform(75, 110))[
        : 1 + builder.sample_detail(0.8) + builder.sample_detail(0.15)
    ]:
        x, y0, y1 = bowl - rim, start + rim * 1.6, depth - rim
        if form == "oval":
            builder.add_ellipse(0, (y0 + y1) / 2, x, (y1 - y0) / 2)
        elif form == "round":
            builder.add_circle(0, depth - bowl, x)
            with builder.mirrored():
                builder.add_line(bowl * neck, start, bowl * (neck if rim else 1), start if rim else depth - bowl)
        elif form == "cut":
            right = [(x * neck, y0), (x, start + length * 0.4), (x, y1 - length * 0.2), (x * nose, y1)]
            builder.add_path(*mirror_points(*right), closed=True, radius=builder.corner_ratio * 300)
        elif form == "free":
            waist = x * neck * 0.8, y0 + length * 0.15
            builder.add_symmetric_curve(
                (x * neck, y0), waist, (x * 1.1, y0 + length * 0.35), (x, y1 - length * 0.2), (x * nose, y1)
            )
        elif form == "egg":
            builder.add_symmetric_curve(
                (x * neck, y0), (x * 1.12, start + length * 0.5), (x * nose, y1), closed=rim > 0
            )
        else:
            builder.add_path(*mirror_points((x, y0), (x, y1)), radius=x if form == "D" else x / 3)
            builder.add_bulge((-x, y0), (x, y0), 1.2 * (rim > 0))
    if form == "oval":
        with builder.mirrored():
            builder.add_bulge((bowl * 0.7, start), (bowl * 0.8, start + length * 0.2), rng.choose(0, -0.7))
    if builder.sample_detail(0.25):
        builder.add_ellipse(0, start + length * 0.45, 40, 55)
    if builder.sample_detail(0.2):
        with builder.mirrored():
            builder.add_rect(50, start + 8, 95, start + 32)


def draw_squat_toilet(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    has_slab = rng.sample_bool(0.65)
    if has_slab:
        builder.add_soft_rect(-half_width, 0, half_width, depth)
    pan = half_width * (rng.uniform(0.42, 0.55) if has_slab else 0.62)
    corner = rng.choose(pan, pan, rng.uniform(20, 70))
    for rim in (0, rng.uniform(15, 35))[: 1 + (not has_slab or builder.sample_detail())]:
        builder.add_rect(-pan, 40, pan, depth - 40, corner, inset=rim)
    builder.add_circle(0, rng.choose(150, depth - 150), rng.uniform(30, 55))
    if rng.sample_bool(0.4):
        builder.add_bulge((-pan, depth * 0.7), (pan, depth * 0.7), rng.choose(0, -1.5))
    if rng.sample_bool(0.6):
        with builder.mirrored():
            builder.add_soft_rect(pan + 15, depth * 0.35, half_width - 15, depth * 0.85)
            for y in get_bin_centres(depth * 0.38, depth * 0.82, 6 * builder.sample_detail()):
                builder.add_line(pan + 25, y, half_width - 25, y)


def draw_urinal(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width, back = builder.rng, width / 2, builder.rng.uniform(25, 90)
    if rng.sample_bool(0.6):
        builder.add_rect(-half_width, 0, half_width, back)
    else:
        builder.add_line(-half_width, 0, half_width, 0)
        back = 0
    nose, is_round = rng.uniform(0.2, 0.9), rng.sample_bool(0.4)
    for rim in (0, rng.uniform(20, 50))[: 1 + builder.sample_detail(0.9)]:
        x, y = half_width * (0.88 if back else 1) - rim, depth - rim
        if is_round:
            builder.add_path(*mirror_points((x, back), (x, y)), radius=x)
        else:
            builder.add_symmetric_curve((x, back), (x, y * 0.6), (x * nose, y), closed=False)
    if builder.sample_detail(0.7):
        draw_drain(builder, 0, depth * 0.45)


BOWL_FORMS = ("U", "U", "ellipse", "egg", "pointed", "soft", "faceted")


def _draw_bowl(builder: SymbolBuilder, form: str, half_width: float, back: float, front: float, closed: bool) -> None:
    """Draw one of BOWL_FORMS between y = `back` and y = `front`. Unless `closed`, its back edge is omitted."""
    x, length = half_width, front - back
    if form == "ellipse":
        builder.add_ellipse(0, back + length / 2, x, length / 2)
    elif form in ("U", "soft"):
        corners = mirror_points((x, back), (x, front))
        builder.add_path(*corners, closed=closed, radius=x if form == "U" else x * 0.45)
    elif form == "faceted":
        right_half = (x * 0.7, back), (x, back + length * 0.3), (x * 0.9, back + length * 0.7), (x * 0.4, front)
        builder.add_path(*mirror_points(*right_half), closed=closed)
    else:
        nose = x * (0.6 if form == "egg" else 0.25)
        builder.add_symmetric_curve((x * 0.8, back), (x * 1.15, back + length * 0.45), (nose, front), closed=closed)


def _draw_flush_valve(builder: SymbolBuilder, y: float) -> None:
    rng, radius = builder.rng, builder.rng.uniform(15, 35)
    builder.add_circle(0, y, radius)
    if rng.sample_bool(0.6):
        offset = rng.uniform(90, 130)
        builder.add_path((radius, y + 10), (offset + 10, y + 10), (offset + 10, 0))
        builder.add_path((radius, y - 10), (offset - 10, y - 10), (offset - 10, 0))
    if rng.sample_bool(0.4):
        builder.add_rect(-radius - 70, y - 6, -radius, y + 6)


def draw_wall_hung_toilet(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a pan without a tank, with a concealed cistern or a flush valve."""
    rng, half_width, form = builder.rng, width / 2, builder.rng.choice(BOWL_FORMS)
    ledge = rng.uniform(50, 140) + max(0, depth - 600) * 0.7
    if form in ("U", "soft") or (form != "ellipse" and rng.sample_bool(0.3)):
        _draw_bowl(builder, form, half_width, 0, depth, closed=False)
        builder.add_line(-half_width, 0, half_width, 0)
        if rng.sample_bool(0.5):
            builder.add_line(-half_width, ledge, half_width, ledge)
    else:
        _draw_bowl(builder, form, half_width, ledge, depth, closed=rng.sample_bool(0.7))
        neck, base = half_width * 0.8, half_width * rng.uniform(0.5, 1.1)
        shoulder = ledge + (depth - ledge) * 0.2 * (form == "ellipse")
        corners = mirror_points((neck, shoulder), (base, ledge * rng.uniform(0.3, 0.9)), (base, 0))
        builder.add_path(*corners, radius=builder.corner_ratio * 150)
    inner_form, rim = rng.choose(form, form, "ellipse", "egg"), rng.uniform(25, 65)
    for inset in (rim, rim + rng.uniform(10, 60))[: rng.choose(0, 1, 1, 1, 1, 2)]:
        _draw_bowl(builder, inner_form, half_width - inset, ledge + inset, depth - inset, closed=True)
    if builder.sample_detail(0.3):
        builder.add_circle(0, ledge + (depth - ledge) * rng.uniform(0.3, 0.5), rng.uniform(25, 55))
    fitting = rng.choose("none", "none", "valve", "plate", "hinges", "cistern")
    if fitting == "valve":
        _draw_flush_valve(builder, ledge / 2)
    elif fitting == "plate":
        builder.add_rect(-115, 0, 115, rng.uniform(10, 30))
    elif fitting == "hinges":
        with builder.mirrored():
            builder.add_circle(78, ledge * 0.7, rng.uniform(10, 20))
    elif fitting == "cistern":
        builder.add_rect(-250, -rng.uniform(80, 160), 250, 0)


def draw_outline_toilet(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a schematic tank and bowl, which may be disconnected, or the outline of a one-piece toilet."""
    rng, half_width, tank = builder.rng, width / 2, builder.rng.uniform(120, 240)
    bowl, form = min(half_width, rng.uniform(150, 210)), rng.choice(BOWL_FORMS)
    if rng.sample_bool(0.25):
        _draw_bowl(builder, rng.choose("U", "soft"), half_width, 0, depth, closed=False)
        builder.add_line(-half_width, 0, half_width, 0)
        _draw_bowl(builder, form, bowl - 30, tank + 20, depth - 35, closed=True)
        if rng.sample_bool(0.6):
            builder.add_line(-half_width, tank, half_width, tank)
        return
    builder.add_rect(-half_width, 0, half_width, tank, rng.choose(0, 0, rng.uniform(15, 120)))
    gap = rng.choose(0, 0, rng.uniform(-30, 90))
    _draw_bowl(builder, form, bowl, tank + gap, depth, closed=gap > 0)
    if gap > 20 and rng.sample_bool(0.7):
        with builder.mirrored():
            builder.add_line(bowl * rng.uniform(0.4, 0.8), tank, bowl * 0.6, tank + gap + 40)
    if builder.sample_detail(0.2):
        builder.add_rect(30 - half_width, tank, 110 - half_width, tank + 18)


def draw_bidet(builder: SymbolBuilder, width: float, depth: float) -> None:
    form = builder.rng.choose("U", "egg", "soft")
    _draw_bowl(builder, form, width / 2, 0, depth, closed=True)
    _draw_bowl(builder, form, width / 2 - 40, 130, depth - 40, closed=True)
    draw_tap(builder, 0, 60)
    draw_drain(builder, 0, depth * 0.45)


def draw_oval_squat_toilet(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a pan without a slab, with optional footrests, hood and flush fitting."""
    rng, form = builder.rng, builder.rng.choose("U", "U", "ellipse", "egg", "soft", "faceted")
    back, pan = rng.choose(0, rng.uniform(60, 130)), width * rng.uniform(0.24, 0.33)
    for inset in (0, rng.uniform(15, 35), rng.uniform(45, 65))[: rng.choose(1, 2, 2, 3)]:
        _draw_bowl(builder, form, pan - inset, back + inset, depth - inset, closed=True)
    outlet = rng.choose(back + 130, depth - 130)
    builder.add_circle(0, outlet, rng.uniform(25, 50))
    if rng.sample_bool(0.4):
        builder.add_bulge((-pan, depth - 190), (pan, depth - 190), rng.uniform(-1.5, 1.5))
    footrest, y0, y1 = rng.choose("none", "box", "oval", "wing"), depth * 0.35, depth * rng.uniform(0.7, 0.85)
    with builder.mirrored():
        if footrest == "box":
            builder.add_soft_rect(pan + rng.choose(0, 15), y0, width / 2, y1)
        elif footrest == "oval":
            builder.add_ellipse((pan + width / 2) / 2 + 10, (y0 + y1) / 2, (width / 2 - pan) / 2, (y1 - y0) / 2)
        elif footrest == "wing":
            builder.add_path((pan, y0 - 60), (width / 2, y0), (width / 2, y1), (pan, y1 + 60), radius=40)
        for y in get_bin_centres(y0, y1, rng.choose(0, 4, 7) * (footrest != "none")):
            builder.add_line(pan + 20, y, width / 2 - 15, y)
    if back and rng.sample_bool(0.5):
        builder.add_soft_rect(-width * 0.4, -40, width * 0.4, back - 10)
    elif back:
        _draw_flush_valve(builder, back / 2)


def draw_shaped_urinal(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a urinal with a wedge, bell, bowed, trapezoidal or oval outline."""
    rng, half_width = builder.rng, width / 2
    form = rng.choose("wedge", "bell", "bell", "bowed", "trapezoid", "oval", "shoulders", "shoulders")
    shoulder, nose = depth * rng.uniform(0.15, 0.55), half_width * rng.uniform(0.45, 0.8)
    builder.add_line(-half_width, 0, half_width, 0)
    for inset in (0, rng.uniform(15, 45))[: rng.choose(1, 2, 2)]:
        x, y = half_width - inset, depth - inset
        if form == "wedge":
            corners = (x, inset), (x, shoulder), (0, y + 20), (-x, shoulder), (-x, inset)
            builder.add_path(*corners, closed=inset > 0, radius=rng.choose(0, 60, 130))
        elif form == "bell":
            right_half = (x, inset), (x, shoulder), (nose - inset, shoulder * 1.1), ((nose - inset) * 0.7, y)
            builder.add_symmetric_curve(*right_half, closed=False)
        elif form == "bowed":
            builder.add_path(*mirror_points((x, y * 0.6), (x, inset)))
            builder.add_bulge((x, y * 0.6), (-x, y * 0.6), 4 * math.atan(0.4 * y / x))
        elif form == "trapezoid":
            outline = mirror_points((x, inset), (nose - inset, y))
            builder.add_path(*outline, closed=inset > 0, radius=builder.corner_ratio * 250)
        elif form == "oval":
            _draw_bowl(builder, "ellipse" if inset else "egg", x * 0.95, inset * 1.5, y, closed=False)
        else:
            if not inset:
                builder.add_path(*mirror_points((x, 0), (x, shoulder)), radius=builder.corner_ratio * 100)
            _draw_bowl(builder, "pointed" if nose < 120 else "U", nose - inset, shoulder, y, closed=False)
    if builder.sample_detail(0.5):
        draw_drain(builder, 0, depth * rng.uniform(0.3, 0.55))
    if builder.sample_detail(0.25):
        _draw_flush_valve(builder, 45)
