"""Sheet content outside the plan: frames, tables, elevations and sections."""

import math
from itertools import pairwise, product

from planspot.core import Strokes, make_transform
from planspot.generator.clutter.context import ClutterContext
from planspot.generator.clutter.services import make_light, make_wall_outlet
from planspot.generator.clutter.surfaces import FINISHES, make_finish
from planspot.generator.furnishing.patterns import make_hatch
from planspot.generator.geometry import get_bin_centres, get_bins
from planspot.generator.stroke_builder import SymbolBuilder

TEXTS = ("GROUND FLOOR PLAN", "SCALE 1:100", "DRAWN BY", "CHECKED", "DATE", "REV", "A-101", "900x2100", "D1", "W2")


def _draw_table(context: ClutterContext, x: float, y: float, width: float, row_count: int, row_height: float) -> None:
    """Draw a table, ruled with long lines or cell by cell. Equal cells are a hard negative for parking bays."""
    rng, builder = context.rng, context.create_builder()
    column_count, top = rng.randint(2, 9), y + row_count * row_height
    edges = [x, *sorted(x + width * rng.uniform(0.1, 0.9) for _ in range(column_count - 1)), x + width]
    columns = get_bins(x, x + width, column_count) if rng.sample_bool(0.4) else list(pairwise(edges))
    rows, ruling = get_bins(y, top, row_count), rng.choose("lines", "lines", "cells", "edges")
    if ruling == "lines":
        builder.add_rect(x, y, x + width, top)
        for x0, _ in columns[1:]:
            builder.add_line(x0, y, x0, top - rng.choose(0, 0, row_height))
        for y0, _ in rows[1:]:
            builder.add_line(x, y0, x + width, y0)
    else:
        builder.add_path((x, top), (x, y), (x + width, y))
        for (x0, x1), (y0, y1) in product(columns, rows):
            builder.add_path((x0, y1), (x1, y1), (x1, y0), *[(x0, y0)] * (ruling == "cells"), closed=ruling == "cells")
    context.add_symbol("other", builder.build())
    for (x0, x1), (y0, y1) in product(columns, rows):
        text = rng.choice(TEXTS)
        if len(text) * row_height * 0.4 < x1 - x0:
            context.add_text(text, (x0 + x1) / 2, (y0 + y1) / 2, row_height * 0.4)


def draw_title_frame(context: ClutterContext) -> None:
    rng, builder = context.rng, context.create_builder()
    x0, y0, x1, y1 = context.floor.footprint
    margin = max(x1 - x0, y1 - y0) * rng.uniform(0.1, 0.3) + 3000
    strip = margin * rng.uniform(0.7, 1.3)
    x0, y0, x1, y1 = x0 - margin, y0 - margin, x1 + margin + strip, y1 + margin
    border = rng.sample_log_uniform(1.5, 12) * context.paper_mm
    for inset in (0, -border)[: rng.choose(1, 2, 2)]:
        builder.add_rect(x0, y0, x1, y1, inset=inset)
    for x in get_bin_centres(x0, x1, 8 * rng.sample_bool(0.3)):
        builder.add_line(x, y0, x, y0 - border)
        builder.add_line(x, y1, x, y1 + border)
    if rng.sample_bool(0.5):
        builder.add_line(x1 - strip, y0, x1 - strip, y1)
    context.add_symbol("other", builder.build())
    _draw_table(context, x1 - strip, y0, strip, rng.randint(3, 10), (y1 - y0) * rng.uniform(0.012, 0.04))


def draw_schedule(context: ClutterContext) -> None:
    rng, (_, y0, x1, y1) = context.rng, context.floor.footprint
    paper_mm = context.paper_mm * rng.choose(1, 1, rng.uniform(1, 3.5))
    width, row_height = rng.uniform(50, 180) * paper_mm, rng.uniform(4, 10) * paper_mm
    _draw_table(
        context, x1 + rng.uniform(3000, 7000), rng.uniform(y0, (y0 + y1) / 2), width, rng.randint(4, 16), row_height
    )


def draw_legend(context: ClutterContext) -> None:
    """Draw swatches of floor finishes, each with a label."""
    rng, (x0, _, _, y1) = context.rng, context.floor.footprint
    width, height = rng.uniform(10, 25) * context.paper_mm, rng.uniform(4, 10) * context.paper_mm
    x = x0 - rng.uniform(4000, 8000) - 4 * width
    for row in range(rng.randint(2, 8)):
        builder, y = context.create_builder(), y1 - 1.6 * height * row
        builder.add_rect(x, y, x + width, y + height)
        sample = make_finish(context, (x, y, x + width, y + height), rng.choice(FINISHES), height / 2)
        context.add_symbol("other", Strokes.concatenate([builder.build(), sample]))
        context.add_text(rng.choice(TEXTS), x + 2.5 * width, y + height / 2, height / 3)


def draw_symbol_legend(context: ClutterContext) -> None:
    """Draw a column of electrical symbols, each with a label, optionally in a ruled box."""
    rng, builder, (x0, y0, _, _) = context.rng, context.create_builder(), context.floor.footprint
    pitch, x, is_ruled = rng.uniform(700, 1300), x0 - rng.uniform(11_000, 15_000), rng.sample_bool(0.6)
    for row in range(rng.randint(4, 12)):
        y = y0 + row * pitch
        context.add_symbol("outlet", rng.choose(make_light, make_wall_outlet)(context), x=x, y=y + pitch * 0.4)
        context.add_text(rng.choice(TEXTS), x + 3 * pitch, y + pitch / 2, pitch / 4)
        for left, right in ((-1, 1), (1, 5))[: 2 * is_ruled]:
            builder.add_rect(x + left * pitch, y, x + right * pitch, y + pitch)
    context.add_symbol("other", builder.build())


def draw_scale_bar(context: ClutterContext) -> None:
    """Draw a graphic scale, whose row of thin rectangles is a hard negative for windows."""
    rng, builder = context.rng, context.create_builder()
    length, height = rng.uniform(30, 110) * context.paper_mm, rng.uniform(1, 3.5) * context.paper_mm
    fractions = rng.choose((0, 0.2, 0.4, 0.6, 0.8, 1), (0, 0.125, 0.25, 0.5, 1), (0, 0.1, 0.2, 0.3, 0.4, 0.5, 1))
    form, (frame, side) = rng.choose("boxes", "chequered", "stepped", "ticks", "hatched"), context.sample_side()
    frame = frame @ make_transform(rng.uniform(0, side), rng.uniform(3500, 9000), math.pi)
    for index, (x0, x1) in enumerate(pairwise(fraction * length for fraction in fractions)):
        y = height * (index % 2)
        if form in ("stepped", "ticks"):
            y *= form == "stepped"
            builder.add_path((x0, height - y), (x0, y), (x1, y), (x1, height - y))
        else:
            builder.add_rect(x0, 0, x1, height)
        if form == "chequered":
            builder.add_rect(x0, y / 2, x1, (y + height) / 2)
        elif form == "hatched" and index % 2:
            builder.add_hatch(x0, 0, x1, height, height)
        context.add_text(str(index), x0, height + 2 * context.paper_mm, 2 * context.paper_mm, frame)
    symbol = context.sample_sized_symbol("scale_bar", 0.25, 2 * length)
    context.add_symbol("scale_bar", symbol or builder.build(), frame)


def draw_caption(context: ClutterContext) -> None:
    """Draw the underlined title of the plan, optionally with a scale bar."""
    rng, builder, paper_mm = context.rng, context.create_builder(), context.paper_mm
    x0, y0, x1, _ = context.floor.footprint
    x, y, half = (x0 + x1) / 2, y0 - rng.uniform(2500, 6000), rng.uniform(20, 45) * paper_mm
    context.add_text(TEXTS[0], x, y + 4 * paper_mm, 4 * paper_mm)
    for drop in (0, rng.uniform(0.6, 1.5) * paper_mm)[: rng.randint(1, 2)]:
        builder.add_line(x - half, y - drop, x + half, y - drop)
    if rng.sample_bool(0.4):
        builder.add_circle(x - half - 6 * paper_mm, y, 6 * paper_mm)
    if rng.sample_bool(0.4):
        for low, high in get_bins(x - half, x + half, rng.randint(3, 8)):
            builder.add_rect(low, y - 10 * paper_mm, high, y - 8 * paper_mm)
    context.add_symbol("label", builder.build())


def _draw_facade_window(builder: SymbolBuilder, width: float, height: float) -> None:
    rng, frame = builder.rng, builder.rng.uniform(30, 80)
    builder.add_rect(0, 0, width, height)
    for x0, x1 in get_bins(0, width, 1 + int(width / rng.uniform(600, 1400))):
        builder.add_rect(x0, 0, x1, height, inset=frame)
        if builder.sample_detail(0.25):
            builder.add_path((x0 + frame, frame), (x1 - frame, height / 2), (x0 + frame, height - frame))
    if builder.sample_detail():
        builder.add_rect(-60, -60, width + 60, 0)


def draw_elevation(context: ClutterContext) -> None:
    """Draw an elevation or a section above or below the plan."""
    rng, builder = context.rng, context.create_builder()
    x0, y0, x1, y1 = context.floor.footprint
    width, storey_count, storey = min(x1 - x0, 40_000), rng.randint(1, 4), rng.uniform(2700, 3800)
    height, rise, gap = storey_count * storey, rng.choose(0, rng.uniform(1200, 3000)), rng.uniform(5000, 9000)
    frame = make_transform(x0, y1 + gap if rng.sample_bool(0.5) else y0 - gap - height - rise)
    slab, is_section = rng.uniform(120, 300), rng.sample_bool(0.35)
    builder.add_line(-2000, 0, width + 2000, 0)
    builder.add_path((0, 0), (0, height), (width, height), (width, 0))
    for lift in (0, slab):
        hip = min(width / 2, rise * 2)
        top = height + lift
        builder.add_path((-500, top), (hip, top + rise), (width - hip, top + rise), (width + 500, top))
    for level in range(1, storey_count + 1):
        if is_section or builder.detail > 0.5:
            builder.add_rect(0, level * storey - slab, width, level * storey)
    context.add_symbol("other", builder.build(), frame)
    builder, pane = context.create_builder(), rng.uniform(700, 2200)
    _draw_facade_window(builder, pane, rng.uniform(900, 1700))
    window = builder.build()
    for level in range(storey_count):
        for x in get_bin_centres(0, width, int(width / (pane + 1800))):
            context.add_symbol("other", window, frame, x - pane / 2, level * storey + 850)
    if rng.sample_bool(0.4):
        context.add_symbol("other", make_hatch((0, 0, width, 800), rng.uniform(70, 250), rng.choose(0, 0.785)), frame)
