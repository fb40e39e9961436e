"""Tables, storage units and the objects on them."""

import math

from planspot.generator.furnishing.patterns import mirror_points
from planspot.generator.geometry import from_polar, get_bin_centres, get_bins
from planspot.generator.stroke_builder import SymbolBuilder


def draw_table(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    form = rng.choose("plain", "plain", "plain", "plain", "soft", "soft", "boat", "racetrack", "oval", "cut")
    bulge, corner = rng.uniform(0.15, 0.4), rng.uniform(40, 160)
    for inset in (0, rng.uniform(12, 70))[: 1 + builder.sample_detail(0.3)]:
        x, y0, y1 = half_width - inset, inset, depth - inset
        if form == "oval":
            builder.add_ellipse(0, depth / 2, x, depth / 2 - inset)
        elif form == "boat":
            sag = min(width * bulge / 8, depth / 5)
            builder.add_bulge((-x, y0 + sag), (x, y0 + sag), 8 * sag / width)
            builder.add_bulge((x, y1 - sag), (-x, y1 - sag), 8 * sag / width)
            with builder.mirrored():
                builder.add_line(x, y0 + sag, x, y1 - sag)
        elif form == "cut":
            right = [(x - corner, y0), (x, y0 + corner), (x, y1 - corner), (x - corner, y1)]
            builder.add_path(*mirror_points(*right), closed=True)
        else:
            builder.add_rect(-x, y0, x, y1, {"plain": 0, "soft": corner, "racetrack": depth}[form])
    _draw_table_top(builder, half_width, depth)


def _draw_table_top(builder: SymbolBuilder, half_width: float, depth: float) -> None:
    rng = builder.rng
    if builder.sample_detail(0.15):  # glass
        x, y = rng.uniform(-0.4, 0.4) * half_width, depth / 2
        for step, extent in enumerate((0.08, 0.18, 0.08)):
            builder.add_line(
                x + 50 * step - extent * depth, y - extent * depth, x + 50 * step + extent * depth, y + extent * depth
            )
    elif builder.sample_detail(0.12):
        with builder.transformed(0, depth / 2):
            _draw_flowers(builder, min(depth / 3, rng.uniform(90, 200)))
    elif builder.sample_detail(0.06):  # boards
        for y, _ in get_bins(0, depth, rng.randint(3, 8))[1:]:
            builder.add_line(-half_width, y, half_width, y)


def _draw_flowers(builder: SymbolBuilder, radius: float) -> None:
    builder.add_circle(0, 0, radius / 3)
    leaf_count = builder.rng.randint(5, 9)
    for leaf in range(leaf_count):
        tip = from_polar(radius * builder.rng.uniform(0.7, 1), math.tau * leaf / leaf_count)
        builder.add_bulge((0, 0), tip, 1)
        builder.add_bulge((0, 0), tip, -1)


def draw_round_table(builder: SymbolBuilder, width: float, depth: float) -> None:
    builder.add_circle(0, depth / 2, depth / 2)
    if builder.sample_detail(0.35):
        builder.add_circle(
            0, depth / 2, depth / 2 * builder.rng.choose(builder.rng.uniform(0.88, 0.97), builder.rng.uniform(0.4, 0.7))
        )
    if builder.sample_detail(0.15):
        with builder.transformed(0, depth / 2):
            _draw_flowers(builder, depth / 6)


def draw_desk(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    builder.add_rect(-half_width, 0, half_width, depth, builder.corner_ratio * 150 * rng.sample_bool(0.4))
    if builder.sample_detail(0.25):
        y = rng.uniform(20, 200)
        builder.add_line(-half_width, y, half_width, y)
    if builder.sample_detail(0.15):
        builder.add_rect(half_width - rng.uniform(330, 450), 30, half_width - 25, depth - 25)
    if builder.sample_detail(0.12):
        with builder.mirrored():
            builder.add_circle(half_width - 120, 90, rng.uniform(25, 40))
    if builder.sample_detail(0.25) and width > 900:
        with builder.transformed(
            rng.uniform(-0.2, 0.2) * half_width, 50, rng.uniform(-0.3, 0.3) * rng.sample_bool(0.3)
        ):
            draw_computer(builder, rng.uniform(400, 560), depth * 0.75)


def draw_corner_desk(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    top, wing = rng.uniform(600, 800), rng.uniform(420, 650) - width / 2
    builder.add_path((half_width, top), (half_width, 0), (-half_width, 0), (-half_width, depth), (wing, depth))
    if rng.sample_bool(0.3):
        builder.add_path((wing, depth), (wing, top + 280), (wing + 280, top), (half_width, top))
    else:
        builder.add_path((wing, depth), (wing, top), (half_width, top), radius=rng.choose(0, rng.uniform(100, 500)))
    if rng.sample_bool(0.4):
        builder.add_line(-half_width, top, wing, top)
    if builder.sample_detail(0.4):
        with builder.transformed(250 - half_width, 250, -math.tau / 8):
            draw_computer(builder, 460, 480)


def draw_reception_desk(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width, top = builder.rng, width / 2, builder.rng.uniform(550, 800)
    radius = rng.choose(0, rng.uniform(600, 1500))
    for inset in (0, rng.uniform(150, 320), top):
        x = half_width - inset
        builder.add_path(*mirror_points((x, depth), (x, inset)), radius=max(0, radius - inset))
    with builder.mirrored():
        builder.add_line(half_width - top, depth, half_width, depth)


def draw_computer(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    if rng.sample_bool(0.35):
        screen = depth * 0.55
        builder.add_path(
            (-half_width * 0.5, 0),
            (half_width * 0.5, 0),
            (half_width * 0.8, screen),
            (-half_width * 0.8, screen),
            closed=True,
        )
        builder.add_rect(-half_width * 0.8, screen, half_width * 0.8, screen + 35)
    else:
        builder.add_soft_rect(-half_width, depth * 0.2, half_width, depth * 0.2 + rng.uniform(20, 50))
        builder.add_path(*mirror_points((90, depth * 0.2), (70, 0)), radius=builder.corner_ratio * 200)
    builder.add_soft_rect(-half_width * 0.85, depth * 0.7, half_width * 0.85, depth)
    if builder.sample_detail(0.3):
        for x in get_bin_centres(-half_width * 0.8, half_width * 0.8, 10):
            builder.add_line(x, depth * 0.74, x, depth * 0.96)
        for y in get_bin_centres(depth * 0.7, depth, 4):
            builder.add_line(-half_width * 0.8, y, half_width * 0.8, y)
    if builder.sample_detail():
        builder.add_rect(half_width, depth * 0.76, half_width + 60, depth * 0.96, 28)


def draw_telephone(builder: SymbolBuilder, width: float, depth: float) -> None:
    builder.add_soft_rect(-width / 2, 0, width / 2, depth)
    builder.add_rect(10 - width / 2, 10, -width / 5, depth - 10, 20)
    for x in get_bin_centres(-width / 8, width * 0.4, 3):
        for y in get_bin_centres(depth * 0.3, depth * 0.9, 1 + 2 * builder.sample_detail()):
            builder.add_rect(x - 9, y - 9, x + 9, y + 9)


def draw_night_stand(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    builder.add_soft_rect(-half_width, 0, half_width, depth)
    if builder.sample_detail(0.3):
        builder.add_soft_rect(-half_width, 0, half_width, depth, inset=rng.uniform(15, 40))
    if builder.sample_detail(0.7):
        lamp = min(half_width, depth / 2) * rng.uniform(0.45, 0.8)
        builder.add_circle(0, depth / 2, lamp)
        if rng.sample_bool(0.7):
            builder.add_circle(0, depth / 2, lamp * rng.uniform(0.3, 0.7))
        builder.add_rays(
            0, depth / 2, rng.choose(0, lamp / 2), lamp * rng.uniform(1, 1.3), rng.choose(0, 4, 4, 4, 8, 16)
        )


def draw_cabinet(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    builder.add_rect(-half_width, 0, half_width, depth)
    bays = get_bins(-half_width, half_width, max(1, round(width / rng.uniform(400, 1100))))
    marking = rng.choose("none", "none", "cross", "slash", "front", "front", "carcass", "handles", "books")
    panel, is_divided = rng.uniform(15, 50), rng.sample_bool(0.7)
    if marking in ("front", "handles"):
        builder.add_line(-half_width, depth - panel, half_width, depth - panel)
    for x0, x1 in bays:
        if marking == "carcass":
            builder.add_rect(x0, 0, x1, depth, inset=panel)
        elif is_divided and x0 > -half_width:
            builder.add_line(x0, 0, x0, depth)
        if marking == "cross":
            builder.add_cross(x0, 0, x1, depth)
        elif marking == "slash":
            builder.add_line(x0, 0, x1, depth)
        elif marking == "handles":
            x = (x0 + x1) / 2
            builder.add_path((x - 60, depth), (x - 60, depth + 25), (x + 60, depth + 25), (x + 60, depth))
        elif marking == "books" and builder.detail > 0.4:
            for x in get_bin_centres(x0, x1, int((x1 - x0) / 70)):
                builder.add_line(x, panel, x + rng.uniform(-15, 15), depth * rng.uniform(0.6, 0.9))


def draw_wardrobe(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width, middle = builder.rng, width / 2, depth / 2
    if rng.sample_bool(0.25):
        draw_cabinet(builder, width, depth)
        return
    builder.add_rect(-half_width, 0, half_width, depth)
    panel = rng.uniform(15, 40) * builder.sample_detail()
    if panel:
        builder.add_rect(-half_width, 0, half_width, depth, inset=panel)
    for y in rng.choose((middle,), (middle - 12, middle + 12)):
        builder.add_line(panel - half_width, y, half_width - panel, y)
    thickness = rng.uniform(8, 18) * builder.sample_detail()
    slant = rng.choose(0, rng.uniform(0.1, 0.45))
    hanger_radius = depth * rng.uniform(0.3, 0.42)
    is_full = rng.sample_bool(0.4)
    for x in get_bin_centres(100 - half_width, half_width - 100, max(2, int(width / rng.uniform(70, 220)))):
        if is_full or rng.sample_bool(0.65):
            with builder.transformed(x, middle, rng.uniform(-slant, slant)):
                if thickness:
                    builder.add_rect(-thickness, -hanger_radius, thickness, hanger_radius)
                else:
                    builder.add_line(0, -hanger_radius, 0, hanger_radius)


def draw_tv_cabinet(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng = builder.rng
    builder.add_soft_rect(-width / 2, 0, width / 2, depth)
    screen, y = min(width * 0.45, rng.uniform(350, 750)), depth * rng.uniform(0.35, 0.7)
    builder.add_rect(-screen, y, screen, y + rng.uniform(25, 70))
    builder.add_path(*mirror_points((screen * 0.8, y), (screen * 0.45, y * 0.25)))
    if builder.sample_detail(0.4) and width / 2 - screen > 250:
        with builder.mirrored():
            builder.add_rect(width / 2 - 220, 60, width / 2 - 50, depth - 60)
    if builder.sample_detail(0.2):
        for angle in get_bin_centres(0.9, 2.24, 3):
            builder.add_line(*from_polar(100, angle, 0, y), *from_polar(330, angle, 0, y))


def draw_rack(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width, post = builder.rng, width / 2, builder.rng.uniform(40, 100)
    if rng.sample_bool(0.5):
        draw_cabinet(builder, width, depth)
        return
    builder.add_rect(-half_width, 0, half_width, depth)
    with builder.mirrored():
        for y in (0, depth - post):
            builder.add_rect(half_width - post, y, half_width, y + post)
    if rng.sample_bool(0.5):
        for x0, x1 in get_bins(post - half_width, half_width - post, rng.randint(2, 3)):
            builder.add_rect(x0, 0, x1, depth, inset=50)
    else:
        builder.add_line(-half_width, depth / 2, half_width, depth / 2)


def draw_rug(builder: SymbolBuilder, width: float, depth: float) -> None:
    rng, half_width = builder.rng, width / 2
    builder.add_rect(-half_width, 0, half_width, depth)
    if builder.sample_detail():
        builder.add_rect(-half_width, 0, half_width, depth, inset=rng.uniform(40, 200))
    if builder.sample_detail(0.4):
        fringe = rng.uniform(40, 110)
        with builder.mirrored():
            for y in get_bin_centres(0, depth, int(depth / rng.uniform(50, 110))):
                builder.add_line(half_width, y, half_width + fringe, y)


def draw_piano(builder: SymbolBuilder, width: float, depth: float) -> None:
    half_width = width / 2
    builder.add_curve(
        (half_width, depth),
        (half_width, depth * 0.55),
        (0, depth * 0.5),
        (0, 0),
        (-half_width, 0),
        (-half_width, depth * 0.4),
    )
    builder.add_path((-half_width, depth * 0.4), (-half_width, depth), (half_width, depth))
    builder.add_rect(60 - half_width, depth - 170, half_width - 60, depth - 20)
    for x in get_bin_centres(60 - half_width, half_width - 60, 30 * builder.sample_detail()):
        builder.add_line(x, depth - 170, x, depth - 20)


def draw_games_table(builder: SymbolBuilder, width: float, depth: float) -> None:
    half_width, rim = width / 2, builder.rng.uniform(80, 140)
    builder.add_soft_rect(-half_width, 0, half_width, depth)
    builder.add_rect(-half_width, 0, half_width, depth, inset=rim)
    for x in (rim - half_width, 0, half_width - rim):
        for y in (rim, depth - rim):
            builder.add_circle(x, y, 50)


def draw_screen(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a wall-mounted television, mirror or whiteboard."""
    half_width = width / 2
    builder.add_rect(-half_width, depth / 2, half_width, depth)
    if builder.rng.sample_bool(0.6):
        builder.add_path(*mirror_points((half_width * 0.7, depth / 2), (half_width * 0.4, 0)))


def draw_shaped_table(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw a trapezoidal, wave, kidney or bullet desk."""
    rng, half_width = builder.rng, width / 2
    form = rng.choose("trapezoid", "wave", "kidney", "bullet")
    if form == "trapezoid":
        builder.add_path(
            (-half_width, 0),
            (half_width, 0),
            (half_width / 2, depth),
            (-half_width / 2, depth),
            closed=True,
            radius=builder.corner_ratio * 200,
        )
    elif form == "wave":
        builder.add_path((half_width, depth), (half_width, 0), (-half_width, 0), (-half_width, depth * 0.7))
        builder.add_curve(
            (-half_width, depth * 0.7), (-half_width / 4, depth * 0.7), (half_width / 4, depth), (half_width, depth)
        )
    elif form == "kidney":
        builder.add_symmetric_curve(
            (half_width * 0.6, 0),
            (half_width * 1.1, depth * 0.7),
            (half_width * 0.65, depth * 1.1),
            (half_width * 0.2, depth * 0.7),
        )
    else:
        builder.add_path(
            (half_width - depth / 2, 0), (-half_width, 0), (-half_width, depth), (half_width - depth / 2, depth)
        )
        builder.add_bulge((half_width - depth / 2, 0), (half_width - depth / 2, depth), math.tau / 2)


def draw_place_setting(builder: SymbolBuilder, width: float, depth: float) -> None:
    for fraction in (0.45, 0.3)[: 1 + builder.sample_detail()]:
        builder.add_circle(0, depth / 2, depth * fraction)
    with builder.mirrored():
        builder.add_rect(width / 2 - 18, depth * 0.15, width / 2, depth * 0.85)


def draw_built_in(builder: SymbolBuilder, width: float, depth: float) -> None:
    """Draw the front edge of a shelf or counter that spans two walls."""
    rng = builder.rng
    for y in (depth, depth - rng.uniform(20, 60), depth * rng.uniform(0.4, 0.7))[: rng.randint(1, 3)]:
        builder.add_line(-width / 2, y, width / 2, y)
    for x, _ in get_bins(-width / 2, width / 2, 1 + int(width / rng.uniform(450, 1000)) * rng.sample_bool(0.4))[1:]:
        builder.add_line(x, 0, x, depth)
