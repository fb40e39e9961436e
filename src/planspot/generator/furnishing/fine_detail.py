"""The fine detail of manufacturers' blocks: hundreds of strokes, many too small to see at plan scale."""

import math

import numpy as np

from planspot.core import Box, Strokes, make_transform
from planspot.generator.furnishing.patterns import explode_to_chords, make_hatch
from planspot.generator.geometry import from_polar, get_bin_centres
from planspot.generator.glyphs import render_random_text
from planspot.generator.sampling import RandomSampler
from planspot.generator.stroke_builder import SymbolBuilder

MAX_SYMBOL_STROKES = 600


def tessellate_curves(strokes: Strokes, rng: RandomSampler) -> Strokes:
    """Replace curves with short lines, as a file format conversion does."""
    max_angle = max(rng.sample_log_uniform(0.12, 0.6), strokes.sweep.sum() / MAX_SYMBOL_STROKES)
    return explode_to_chords(strokes, max_angle)[0]


def simulate_projection(strokes: Strokes, rng: RandomSampler) -> Strokes:
    """Return `strokes` as a BIM export draws a solid: the wall hides its back edge, and some edges are repeated."""
    is_visible = strokes.bounds[:, 3] > 1
    if is_visible.sum() >= 6 and rng.sample_bool(0.6):
        strokes = strokes[is_visible]
    if 2 * len(strokes) > MAX_SYMBOL_STROKES or rng.sample_bool(0.5):
        return strokes
    repeated = strokes[rng.spawn_numpy_rng().random(len(strokes)) < rng.uniform(0.2, 1)]
    scale = rng.choose(1, rng.uniform(0.96, 1))
    return Strokes.concatenate([strokes, repeated.apply_transform(make_transform(0, 0, 0, scale, scale))])


def _make_bevels(strokes: Strokes, box: Box, rng: RandomSampler) -> Strokes:
    """Return inset copies of the outline, as in the top view of a bevelled solid."""
    centre, size = np.add(box[:2], box[2:]) / 2, np.subtract(box[2:], box[:2])
    numpy_rng, step, bevels = rng.spawn_numpy_rng(), rng.sample_log_uniform(1, 18), []
    for level in range(1, rng.randint(2, 4)):
        scale_factor = 1 - 2 * level * step / np.maximum(size, 200)
        x, y = centre * (1 - scale_factor)
        bevel = strokes.apply_transform(make_transform(x, y, 0, *scale_factor))
        bevels.append(bevel[numpy_rng.random(len(bevel)) < rng.uniform(0.4, 1.2)])
    return Strokes.concatenate(bevels)


def _make_mesh_edges(strokes: Strokes, box: Box, rng: RandomSampler) -> Strokes:
    """Return a smaller outline with edges to the original at every vertex."""
    starts, ends, _ = strokes.flattened(rng.uniform(0.3, 0.8)).get_chords()
    centre, fraction = np.add(box[:2], box[2:]) / 2, rng.sample_log_uniform(0.02, 0.25)
    inner_starts, inner_ends = (points + (centre - points) * fraction for points in (starts, ends))
    edges = [(inner_starts, inner_ends), (starts, inner_starts), (starts, inner_ends)][: rng.randint(2, 3)]
    return Strokes.concatenate([Strokes.lines(*edge) for edge in edges])


def _make_fittings(strokes: Strokes, box: Box, rng: RandomSampler) -> Strokes:
    """Return screws, hinges or feet at some vertices, and a product label."""
    builder, size, side_count = SymbolBuilder(rng), rng.sample_log_uniform(3, 22), rng.randint(6, 16)
    for x, y in rng.sample(strokes.ends[:, 0].tolist(), min(len(strokes), rng.randint(2, 8))):
        builder.add_polygon(x, y, size, side_count)
        builder.add_rect(x - size / 2, y - size / 2, x + size / 2, y + size / 2)
    name = render_random_text(
        rng.choose("", "REF", "DW", "TV", "W/D", "Model 40"), rng.sample_log_uniform(8, 90), rng.spawn_numpy_rng()
    )
    name = name.apply_transform(make_transform(box[0] / 2, box[3] * rng.uniform(0.2, 0.7)))
    return Strokes.concatenate([builder.build(), name])


def _make_texture(strokes: Strokes, box: Box, rng: RandomSampler) -> Strokes:
    """Return wood grain, a weave, creases or a floral print over part of `box`."""
    builder, form = SymbolBuilder(rng), rng.choose("grain", "weave", "print", "creases")
    x0, x1, y0, y1 = box[0] * 0.85, box[2] * 0.85, box[3] * rng.uniform(0.1, 0.6), box[3] * 0.92
    if form == "weave":
        spacing, angle = max(rng.sample_log_uniform(20, 120), (x1 - x0) / 40), rng.choose(0, math.tau / 8)
        rotations = (0, math.tau / 4)[: rng.randint(1, 2)]
        return Strokes.concatenate([make_hatch((x0, y0, x1, y1), spacing, angle + rotation) for rotation in rotations])
    if form == "grain":
        for y in get_bin_centres(y0, y1, rng.randint(4, 9)):
            builder.add_curve(*((x, y + rng.uniform(-0.07, 0.07) * (y1 - y0)) for x in get_bin_centres(x0, x1, 6)))
        return builder.build()
    size = min(rng.uniform(30, 120), (x1 - x0) / 8)
    for _ in range(rng.randint(5, 20)):
        x, y, start = rng.uniform(x0 + size, x1 - size), rng.uniform(y0, y1), rng.uniform(0, math.tau)
        if form == "creases":
            builder.add_curve(
                (x, y), from_polar(size, start, x, y), from_polar(2 * size, start + rng.uniform(-0.7, 0.7), x, y)
            )
        for petal in range(5 * (form == "print")):
            builder.add_bulge((x, y), from_polar(size, start + petal * math.tau / 5, x, y), 2.2)
    return builder.build()


def add_fine_detail(strokes: Strokes, box: Box, rng: RandomSampler, has_texture: bool) -> Strokes:
    """Return `strokes` with up to three kinds of detail; any that would exceed MAX_SYMBOL_STROKES is omitted."""
    generators = [_make_bevels, _make_bevels, _make_mesh_edges, _make_fittings, *[_make_texture] * (3 * has_texture)]
    for generate in rng.sample(generators, rng.randint(1, 3)):
        extra = generate(strokes, box, rng)
        if len(strokes) + len(extra) <= MAX_SYMBOL_STROKES:
            strokes = Strokes.concatenate([strokes, extra[extra.lengths > 0.1]])
    return strokes
