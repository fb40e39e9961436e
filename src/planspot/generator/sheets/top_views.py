"""Roof and site plans, and the overlays of ceiling and services plans."""

import math

import numpy as np
import shapely
from shapely import affinity

from planspot.core import Box
from planspot.generator.geometry import get_bin_centres, get_bins
from planspot.generator.sheets.sketch import Sketch
from planspot.generator.stroke_builder import StrokeBuilder

MAX_DEVICES_PER_SIDE = 12


def draw_roof_plan(sketch: Sketch, footprint: shapely.Polygon) -> None:
    """Draw a flat or pitched roof over `footprint`."""
    rng = sketch.rng
    if rng.sample_bool(0.5):
        _draw_flat_roof(sketch, footprint)
    else:
        _draw_pitched_roof(sketch, footprint)
    for _ in range(rng.choose(0, 2, 4, 8)):  # slope arrows
        x, y = _sample_point(sketch, footprint)
        direction = 1j ** rng.randrange(4)
        sketch["marker"].add_segment(complex(x, y) - 1200 * direction, complex(x, y))
        sketch["marker"].add_arrowhead(complex(x, y), direction, 250, 0.3, closed=False)
        sketch.add_text(f"{rng.randint(1, 35)}%", x, y + 200)
    if rng.sample_bool(0.25):
        _draw_plot(sketch, footprint, 4000)


def draw_site_plan(sketch: Sketch, footprint: shapely.Polygon) -> None:
    """Draw `footprint` on its plot, or the plot among its neighbours."""
    rng = sketch.rng
    if rng.sample_bool(0.3):
        _draw_location_map(sketch)
        return
    form = rng.choose("outline", "hatched", "flat", "pitched")
    if form == "flat":
        _draw_flat_roof(sketch, footprint)
    elif form == "pitched":
        _draw_pitched_roof(sketch, footprint)
    else:
        sketch.add_outline("wall", footprint)
        if form == "hatched":
            sketch.add_hatch(footprint, rng.uniform(200, 700), math.pi / 4)
    plot = _draw_plot(sketch, footprint, 20_000)
    x0, y0, x1, y1 = plot.bounds
    if rng.sample_bool(0.7):
        road = rng.uniform(4000, 12_000)
        for offset in (1500, 1650, 1650 + road / 2, 1650 + road, 3000 + road)[: rng.randint(2, 5)]:
            sketch["other"].add_line(x0 - 3000, y0 - offset, x1 + 3000, y0 - offset)
        sketch.add_text("STREET", (x0 + x1) / 2, y0 - road / 2)
    garden = plot - footprint.buffer(1500)
    for _ in range(rng.choose(0, 3, 8, 20)):
        sketch.add_foliage(*_sample_point(sketch, garden), rng.uniform(500, 2500))
    for _ in range(rng.randint(0, 4)):  # paths, terraces and outbuildings
        x, y = _sample_point(sketch, garden)
        paving = shapely.box(x, y0 if rng.sample_bool(0.5) else y - 3000, x + rng.uniform(1000, 6000), y) & garden
        sketch.add_outline("other", paving.buffer(0))
        sketch.add_hatch(paving, rng.sample_log_uniform(300, 3000), *rng.choose((), (0,), (0, math.pi / 2)))
    for y in get_bin_centres(y0, y1, rng.choose(0, 0, 0, 9)):  # contours
        points = [(x, y + 1500 * math.sin(x / 6000 + y / 9000)) for x in np.linspace(x0, x1, 25).tolist()]
        sketch["other"].add_path(*points)


def draw_ceiling(sketch: Sketch, footprint: shapely.Polygon) -> None:
    """Draw ceiling grids and luminaires in `footprint`."""
    for bay in _split_box(sketch, footprint.bounds, 3):
        if sketch.rng.sample_bool(0.8):
            sketch.add_hatch(shapely.box(*bay).buffer(-200) & footprint, 600, 0, math.pi / 2)
    for x, y in _sample_grid(sketch, footprint):
        sketch["other"].add_rect(x, y, x + 600, y + sketch.style.get_choice("luminaire", {600: 1, 1200: 1}))


def draw_services(sketch: Sketch, footprint: shapely.Polygon) -> None:
    """Draw devices in `footprint`, connected by wires, pipes or ducts."""
    rng, builder = sketch.rng, sketch["other"]
    form, radius = rng.choose("wires", "wires", "pipes", "ducts"), rng.uniform(80, 220)
    previous = None
    for x, y in _sample_grid(sketch, footprint):
        builder.add_circle(x, y, radius)
        builder.add_cross(x - radius, y - radius, x + radius, y + radius)
        builder.add_circle(x + rng.uniform(-1500, 1500), y + rng.uniform(-1500, 1500), radius * 0.6)
        sketch.add_text(f"C{rng.randint(1, 9)}", x + radius, y + radius)
        if previous and math.dist(previous, (x, y)) < 8000:
            if form == "wires":
                builder.add_bulge(previous, (x, y), rng.uniform(0.4, 1.2))
            for offset in {"wires": (), "pipes": (0, 80), "ducts": (-200, 200)}[form]:
                builder.add_path((previous[0] + offset, previous[1]), (x + offset, y - offset), (x + 900, y - offset))
        previous = x, y


def _draw_flat_roof(sketch: Sketch, footprint: shapely.Polygon) -> None:
    rng = sketch.rng
    thickness = rng.sample_log_uniform(100, 350)
    parts = [shapely.box(*box) & footprint for box in _split_box(sketch, footprint.bounds, rng.randint(0, 3))]
    decks = shapely.union_all([part.buffer(-thickness / 2, quad_segs=1) for part in parts])
    decks &= footprint.buffer(-thickness, quad_segs=1)
    sketch.add_outline("wall", footprint)
    sketch.add_outline("wall" if rng.sample_bool(0.8) else "other", decks.buffer(0))
    for deck in shapely.get_parts(decks.buffer(0)):
        if deck.is_empty:
            continue
        x, y = _sample_point(sketch, deck)
        if sketch.style.sample_occurrence("sheeting", 0.3):
            sketch.add_hatch(deck, sketch.style.get_uniform("sheet", 150, 1000), rng.choose(0, math.pi / 2))
        elif sketch.style.get_bool("falls", 0.3):
            sketch["other"].add_circle(x, y, 100)
            for corner in deck.envelope.exterior.coords[:4]:
                sketch["other"].add_path(corner, (x, y))
    for _ in range(rng.choose(0, 1, 2, 4)):  # stair heads, tanks, skylights and plant
        x, y = _sample_point(sketch, footprint)
        box = x, y, x + rng.sample_log_uniform(600, 5000), y + rng.sample_log_uniform(600, 4000)
        name = rng.choose("wall", "other")
        sketch[name].add_rect(*box)
        sketch[name].add_rect(*box, inset=rng.uniform(50, 200))
        if rng.sample_bool(0.3):
            sketch["other"].add_cross(*box)
        elif rng.sample_bool(0.25):
            sketch["other"].add_circle(x - 900, y, rng.uniform(400, 800))
        elif rng.sample_bool(0.25):
            treads = StrokeBuilder()
            for index in range(9):
                treads.add_rect(280 * index, 0, 280 * (index + 1), 1100)
            sketch.add_symbol("stair", treads.build(), x, y)


def _draw_pitched_roof(sketch: Sketch, footprint: shapely.Polygon) -> None:
    rng, style = sketch.rng, sketch.style
    overhang = rng.uniform(200, 900)
    x0, y0, x1, y1 = footprint.bounds
    boxes = [(x0, y0, x1, y1)]
    for _ in range(rng.choose(0, 1, 1, 2, 3)):
        x, y = rng.uniform(x0, x1), rng.choose(y0, y1)
        half_width, half_depth = (min(x1 - x0, y1 - y0) * rng.uniform(0.15, 0.5) for _ in range(2))
        boxes.append((x - half_width, y - half_depth, x + half_width, y + half_depth))
    covered = shapely.Polygon()
    for box in boxes:
        roof = shapely.box(*box).buffer(overhang, join_style="mitre")
        x0, y0, x1, y1 = roof.bounds
        half = min(x1 - x0, y1 - y0) / 2
        hip = half * style.get_choice("hipped", {0: 1, 1: 1.3})
        dx, dy = (hip, half) if x1 - x0 > y1 - y0 else (half, hip)
        start, end = (x0 + dx, y0 + dy), (x1 - dx, y1 - dy)
        corners = [(x0, y0), (x1, y0), (x0, y1), (x1, y1)]
        hips = [[corner, min(start, end, key=lambda point: math.dist(point, corner))] for corner in corners]
        ridges = shapely.MultiLineString([[start, end], *hips])
        sketch.add_outline("other", ridges.buffer(60, quad_segs=1) if style.get_bool("caps", 0.3) else ridges)
        for inset in (0, 120)[: style.get_choice("eaves lines", {1: 1, 2: 1})]:
            sketch.add_outline("other", roof.buffer(-inset, join_style="mitre").boundary - covered)
        if style.get_bool("tiles", 0.5):
            angles = rng.choose((0,), (math.pi / 2,), (0, math.pi / 2))
            sketch.add_hatch(roof - covered, style.get_uniform("tile", 150, 700), *angles)
        covered |= roof
    if rng.sample_bool(0.4):
        sketch.add_outline("wall", footprint)


def _draw_plot(sketch: Sketch, footprint: shapely.Polygon, max_margin: float) -> shapely.Polygon:
    rng = sketch.rng
    x0, y0, x1, y1 = (
        side + sign * rng.sample_log_uniform(1000, max_margin)
        for side, sign in zip(footprint.bounds, (-1, -1, 1, 1), strict=True)
    )
    skew = rng.choose(0, rng.uniform(0, max_margin / 2))
    plot = shapely.Polygon([(x0, y0), (x1 + skew, y0), (x1, y1 + skew / 2), (x0, y1)])
    for inset in (0, 180)[: rng.randint(1, 2)]:
        sketch.add_outline(sketch.style.get_choice("fence", {"wall": 1, "other": 2}), plot.buffer(-inset))
    if rng.sample_bool(0.6):
        sketch.add_dimensions([x0, *footprint.bounds[::2], x1], y1 + 800, is_vertical=False)
        sketch.add_dimensions([y0, *footprint.bounds[1::2], y1], x0 - 800, is_vertical=True)
    return plot


def _draw_location_map(sketch: Sketch) -> None:
    rng = sketch.rng
    lot_width, lot_depth, street = rng.uniform(8000, 15_000), rng.uniform(20_000, 35_000), rng.uniform(8000, 15_000)
    lot_count, angle = rng.randint(3, 12), rng.choose(0, 0, rng.uniform(0, 90))
    for column, row in np.ndindex(rng.choose(1, 1, 2), rng.choose(1, 1, 2, 3)):
        x, y = column * (lot_count * lot_width + street), row * (2 * lot_depth + street)
        shapes = [shapely.box(x, y, x + lot_count * lot_width, y + 2 * lot_depth).buffer(2000, quad_segs=3)]
        for x0, x1 in get_bins(x, x + lot_count * lot_width, lot_count):
            shapes += [shapely.box(x0, y0, x1, y0 + lot_depth) for y0 in (y, y + lot_depth)]
            if sketch.style.sample_occurrence("houses", 0.4):
                shapes.append(shapely.box(x0 + 1000, y + 4000, x1 - 1500, y + rng.uniform(9000, 18_000)))
        for shape in shapes:
            shape = affinity.rotate(shape, angle, (0, 0))
            sketch.add_outline("other", shape)
            if sketch.style.get_bool("lot numbers", 0.5):
                sketch.add_text(str(rng.randint(1, 40)), shape.centroid.x, shape.centroid.y, 1500)


def _split_box(sketch: Sketch, box: Box, depth: int) -> list[Box]:
    """Split `box` across its longer side, recursively, at most `depth` times."""
    x0, y0, x1, y1 = box
    if not depth or max(x1 - x0, y1 - y0) < 4000:
        return [box]
    fraction = sketch.rng.uniform(0.25, 0.75)
    x, y = x0 + fraction * (x1 - x0), y0 + fraction * (y1 - y0)
    halves = ((x0, y0, x, y1), (x, y0, x1, y1)) if x1 - x0 > y1 - y0 else ((x0, y0, x1, y), (x0, y, x1, y1))
    return [part for half in halves for part in _split_box(sketch, half, sketch.rng.randint(0, depth - 1))]


def _sample_point(sketch: Sketch, region: shapely.Geometry) -> tuple[float, float]:
    """Return a point in the box of `region`, which is in `region` itself unless that is very sparse or empty."""
    x0, y0, x1, y1 = (0, 0, 0, 0) if region.is_empty else region.bounds
    points = [(sketch.rng.uniform(x0, x1), sketch.rng.uniform(y0, y1)) for _ in range(10)]
    return points[int(shapely.contains_xy(region, points).argmax())]


def _sample_grid(sketch: Sketch, footprint: shapely.Polygon) -> list[tuple[float, float]]:
    x0, y0, x1, y1 = footprint.bounds
    spacing = sketch.rng.uniform(1800, 3200)
    xs, ys = (
        get_bin_centres(low, high, min(1 + int((high - low) / spacing), MAX_DEVICES_PER_SIDE))
        for low, high in ((x0, x1), (y0, y1))
    )
    return [(x, y) for x in xs for y in ys if shapely.contains_xy(footprint, x, y)]
