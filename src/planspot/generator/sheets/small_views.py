"""Details, legends, schedules and title blocks."""

import math
from itertools import accumulate, pairwise

import shapely

from planspot.generator.geometry import get_bin_centres
from planspot.generator.sheets.side_views import draw_opening_face, draw_stair_profile
from planspot.generator.sheets.sketch import WORDS, Sketch
from planspot.generator.stroke_builder import StrokeBuilder

FIELDS = ("PROJECT", "CLIENT", "SCALE", "DATE", "DRAWN", "CHECKED", "SHEET", "REV")


def draw_detail(sketch: Sketch) -> None:
    """Draw an enlarged construction detail."""
    sketch.rng.choose(_draw_junction, _draw_junction, _draw_footing, _draw_stair, _draw_opening_types)(sketch)


def draw_legend(sketch: Sketch) -> None:
    """Draw a column of captioned samples: doors and windows in pieces of wall, devices or hatch patterns."""
    rng = sketch.rng
    has_openings = rng.sample_bool(0.4)
    pitch = rng.uniform(1400, 2000) if has_openings else sketch.text_height * rng.uniform(2.5, 5)
    row_count, width = rng.randint(3, 7 if has_openings else 14), 1.5 * pitch + 20 * sketch.text_height
    for y in get_bin_centres(0, row_count * pitch, row_count):
        builder, size = StrokeBuilder(), rng.choose(700, 800, 900) if has_openings else pitch * 0.6
        if has_openings:
            for x in (0, 500 + size):
                sketch["wall"].add_rect(x, y - 500, x + 500, y - 350)
            builder.add_line(0, 0, 0, size)
            builder.add_arc((0, 0), size, 0, math.pi / 2)
            sketch.add_symbol("door", builder.build(), 500, y - 350)
        elif sketch.style.get_bool("swatches", 0.4):
            sketch["other"].add_rect(0, y - size / 2, 2 * size, y + size / 2)
            sketch.add_hatch(shapely.box(0, y - size / 2, 2 * size, y + size / 2), size / 4, rng.uniform(0, 3))
        else:
            sketch["other"].add_circle(size, y, size / 3)
            sketch["other"].add_rays(size, y, 0, size / 2, rng.randint(1, 6))
        sketch.add_text(rng.choice(WORDS), 1.5 * pitch, y)
        if sketch.style.get_bool("ruled", 0.35):
            sketch["other"].add_line(-200, y + pitch / 2, width, y + pitch / 2)
    if sketch.style.get_bool("ruled", 0.35) or rng.sample_bool(0.4):
        sketch["other"].add_rect(-200, 0, width, row_count * pitch + 2 * sketch.text_height)


def draw_schedule(sketch: Sketch) -> None:
    """Draw a ruled table."""
    rng, size = sketch.rng, sketch.text_height
    xs = [0, *accumulate(size * rng.sample_log_uniform(5, 25) for _ in range(rng.randint(2, 9)))]
    pitch, row_count = size * rng.uniform(1.6, 4), round(rng.sample_log_uniform(4, 40))
    top, fill = pitch * row_count, rng.choose(0, 0.6, 1, 1, 1)
    for x in xs:
        sketch["other"].add_line(x, 0, x, top - pitch * (0 < x < xs[-1]))
    for row in range(row_count + 1):
        sketch["other"].add_line(0, row * pitch, xs[-1], row * pitch)
        for x0, x1 in pairwise(xs):
            if row < row_count and rng.sample_bool(fill):
                sketch.add_text(rng.choice(WORDS)[: int((x1 - x0) / size) - 1], x0 + size / 2, (row + 0.2) * pitch)


def draw_title_block(sketch: Sketch) -> None:
    """Draw rows of labelled fields of unequal heights."""
    rng, size = sketch.rng, sketch.text_height
    width = size * rng.uniform(25, 70)
    ys = [0, *accumulate(size * rng.sample_log_uniform(2.5, 12) for _ in range(rng.randint(4, 9)))]
    sketch["other"].add_rect(0, 0, width, ys[-1])
    fields = iter(rng.sample(FIELDS, len(FIELDS)) * 4)
    for y0, y1 in pairwise(ys):
        for x0, x1 in pairwise([0, *sorted(width * rng.uniform(0.25, 0.75) for _ in range(rng.randint(0, 2))), width]):
            sketch["other"].add_path((x0, y1), (x1, y1), (x1, y0))
            sketch.add_text(next(fields), x0 + size / 3, y1 - size, size * 0.6)


def _draw_junction(sketch: Sketch) -> None:
    """Draw the layers of a wall, and those of the floors or the roof that meet it."""
    rng, enlargement = sketch.rng, sketch.rng.sample_log_uniform(1.5, 12)
    height = rng.sample_log_uniform(700, 3000) * enlargement
    xs = [0, *accumulate(rng.sample_log_uniform(12, 300) * enlargement for _ in range(rng.randint(2, 6)))]
    layers = [shapely.box(x0, 0, x1, height) for x0, x1 in pairwise(xs)]
    for _ in range(rng.randint(0, 2)):
        y, length = rng.uniform(0, height), rng.uniform(500, 1400) * enlargement
        fall = rng.choose(0, 0, rng.uniform(0.2, 0.8)) * length
        ys = accumulate((rng.sample_log_uniform(15, 200) * enlargement for _ in range(rng.randint(2, 5))), initial=y)
        for y0, y1 in pairwise(ys):
            layers.append(shapely.Polygon([(0, y0), (-length, y0 + fall), (-length, y1 + fall), (0, y1)]))
    for layer in layers:
        sketch.add_outline(sketch.style.get_choice("class", {"wall": 1, "other": 1}), layer)
        if rng.sample_bool(0.5):
            sketch.add_hatch(layer, rng.uniform(20, 80) * enlargement, *rng.choose((0.8,), (2.4,), (0.8, 2.4), (0,)))
    sketch.add_leaders((0, 0, xs[-1], height), rng.randint(1, 8))
    sketch.add_dimensions(xs, -600, is_vertical=False)


def _draw_footing(sketch: Sketch) -> None:
    rng, builder = sketch.rng, sketch["other"]
    width, depth, stem, height = (value * rng.uniform(2, 5) for value in (1200, 350, 300, 1400))
    for inset in (0, 120):
        builder.add_rect(-width / 2, 0, width / 2, depth, inset=inset)
        builder.add_rect(-stem / 2, 0, stem / 2, depth + height, inset=inset)
    for x in get_bin_centres(-width / 2, width / 2, rng.randint(5, 12)):
        builder.add_circle(x, 160, 30)
    sketch.add_hatch(shapely.box(-stem / 2, depth, stem / 2, depth + height), rng.uniform(300, 700), 0)
    sketch.add_leaders((0, 0, width / 2, height), rng.randint(1, 5))
    sketch.add_dimensions([0, depth, depth + height], -width / 2 - 600, is_vertical=True)


def _draw_stair(sketch: Sketch) -> None:
    rng = sketch.rng
    rise, run = rng.uniform(900, 3600), rng.uniform(3000, 12_000)
    if rng.sample_bool(0.7):
        draw_stair_profile(sketch, 0, 0, rise, run)
        run = min(run, rise * 1.7)
    else:  # a ramp
        rise = run / rng.uniform(6, 14)
        for y in (-150, 0, 700, 900, 950):
            sketch["other"].add_path((0, y), (run, y + rise), (run + 1200, y + rise))
    sketch["other"].add_rect(-600, -200, run + 1200, 0)
    sketch.add_dimensions([0, rise], run + 1800, is_vertical=True)
    sketch.add_leaders((0, 0, run, rise), rng.randint(0, 4))


def _draw_opening_types(sketch: Sketch) -> None:
    rng, x = sketch.rng, 0.0
    enlargement = rng.choose(1, 1, 2, 3)
    for _ in range(rng.randint(1, 7)):
        name, width = rng.choose("door", "window"), rng.uniform(700, 2400) * enlargement
        sill = 0 if name == "door" else rng.uniform(600, 1400) * enlargement
        draw_opening_face(sketch, name, x, sill, width, 2100 * enlargement - sill)
        sketch.add_dimensions([x, x + width], -400, is_vertical=False)
        sketch.add_dimensions([sill, 2100 * enlargement], x - 300, is_vertical=True)
        x += width + rng.uniform(600, 1200)
    if rng.sample_bool(0.5):
        sketch["other"].add_rect(-800, rng.choose(0, -1500), x, 2100 * enlargement + 500)
