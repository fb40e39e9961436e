"""A small labelled apartment with known sizes and counts, for the tests of writers, corrections and review."""

from pathlib import Path

import numpy as np

from planspot.core import TEXT, Diagnostic, Drawing, Evidence, Scale, Spotting, Strokes, Taxonomy, Texts, make_transform

MARKUP = "</script><img src=x onerror=window.hacked=1><!--"
FORMULA = "=cmd|' /C calc'!A0"


def make_box(x0, y0, x1, y1):
    corners = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
    return Strokes.lines(corners, corners[1:] + corners[:1])


def make_door(x, y, width=900):
    """Return a leaf that is open along +y, and its swing."""
    return Strokes.concatenate([Strokes.lines([x, y], [x, y + width]), Strokes.arcs([x, y], width, 0, np.pi / 2)])


def make_window(x, y, width=1200, depth=200):
    glass = Strokes.lines([x, y + depth / 2], [x + width, y + depth / 2])
    return Strokes.concatenate([make_box(x, y, x + width, y + depth), glass])


def make_spotting(parts, **drawing_fields):
    """Return a spotting of (class or kind, layer, strokes, score) parts; each countable part is one symbol."""
    taxonomy = Taxonomy.default()
    names, layers, strokes, scores = zip(*parts, strict=True)
    part = np.repeat(np.arange(len(parts)), [len(part_strokes) for part_strokes in strokes])
    table = tuple(dict.fromkeys(layers))
    layer = np.array([table.index(name) for name in layers])[part]
    drawing = Drawing.of(Strokes.concatenate(strokes), layers=table, layer=layer, **drawing_fields)
    label, kind = np.array([taxonomy.resolve(name) for name in names])[part].T
    return Spotting.from_drawing(
        drawing,
        label=label,
        kind=kind,
        instance=np.where(taxonomy.countable[label], part, -1),
        score=np.array(scores, np.float32)[part],
        evidence=np.full(len(part), Evidence.MODEL, np.uint8),
    )


def make_apartment(x=0.0, y=0.0, mm_per_unit=1.0, source=Path("flat.dxf")):
    """Return a 10 m by 6 m plan with three doors (the last with a low score), two windows, a column and a table."""
    parts = [
        ("wall", "walls", make_box(0, 0, 10_000, 6000), 0.99),
        ("single_door", "doors", make_door(1000, 500), 0.98),
        ("single_door", "doors", make_door(4000, 500), 0.95),
        ("single_door", MARKUP, make_door(7000, 500, 800), 0.4),
        ("window", "windows", make_window(1000, 5500), 0.97),
        ("window", "windows", make_window(6000, 5500), 0.96),
        ("column", "columns", Strokes.arcs([5000, 3000], 200), 0.9),
        ("table", FORMULA, Strokes.ellipses([8000, 3500], [800, 0], [0, 400], 0, 2 * np.pi), 0.6),
    ]
    shift = make_transform(x, y)
    texts = Texts(np.array([MARKUP], TEXT), np.array([[500.0, 4500]]), np.array([150.0]), np.zeros(1), np.zeros(1, int))
    return make_spotting(
        [(name, layer, strokes.apply_transform(shift), score) for name, layer, strokes, score in parts],
        texts=texts.apply_transform(shift),
        scale=Scale(mm_per_unit, "door swings"),
        source=source,
        diagnostics=(Diagnostic("odd_layer", "layer {layer} is odd", layer=MARKUP),),
        skipped={"IMAGE": 2},
    )
