"""A labelled plan with known rooms and walls, for the tests of corrections to the take-off."""

from dataclasses import replace

import numpy as np
from sample_spotting import make_box, make_door, make_spotting

from planspot.core import TEXT, Strokes, Texts, View

SOCKET_POSITIONS = [(1000, 3000), (2000, 3000), (6000, 3000)]


def make_two_rooms(source):
    """Return rooms of 4 × 4 m and 5 × 4 m within 200 mm walls, a 100 mm partition with a door, and three sockets."""
    sockets = [
        Strokes.concatenate([Strokes.arcs([x, y], 150), Strokes.lines([x, y], [x, y + 300])])
        for x, y in SOCKET_POSITIONS
    ]
    parts = [
        ("wall", "A-WALL", Strokes.concatenate([make_box(-200, -200, 9300, 4200), make_box(0, 0, 9100, 4000)]), 1),
        ("wall", "A-WALL", Strokes.concatenate([make_box(4000, 0, 4100, 500), make_box(4000, 1400, 4100, 4000)]), 1),
        ("single_door", "A-DOOR", make_door(4100, 500), 1),
        ("other", "E-POWR", Strokes.concatenate(sockets), 1),
    ]
    positions = np.array([[1500.0, 2000], [7500, 2000]])
    texts = Texts(np.array(["Kitchen", "Office"], TEXT), positions, np.full(2, 150.0), np.zeros(2), np.zeros(2, int))
    plan = make_spotting(parts, source=source, texts=texts)
    view = View("plan", plan.drawing.extent_mm, level="Plan 1")
    return replace(plan, views=(view,), view=np.zeros(len(plan), np.int32))
