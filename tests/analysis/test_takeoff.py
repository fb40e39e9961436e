import weakref

import numpy as np
import pytest
from sample_spotting import make_apartment, make_box, make_door, make_spotting, make_window

from planspot import Result
from planspot.analysis import Takeoff
from planspot.core import Strokes, make_transform

concatenate = Strokes.concatenate
MIRROR = make_transform(scale_x=-1)
OPENINGS = {
    "single": ("door", make_door(0, 0, 850), 850),
    "with a frame": (
        "door",
        concatenate([make_door(0, 0), make_box(-60, -240, 0, 0), make_box(900, -240, 960, 0)]),
        900,
    ),
    "ajar": ("door", concatenate([Strokes.lines([0, 0], [779, 450]), Strokes.arcs([0, 0], 900, 0, np.pi / 6)]), 900),
    "double": ("door", concatenate([make_door(0, 0, 750), make_door(-1500, 0, 750).apply_transform(MIRROR)]), 1500),
    "unequal": ("door", concatenate([make_door(0, 0, 900), make_door(-1300, 0, 400).apply_transform(MIRROR)]), 1300),
    "both ways": ("door", concatenate([make_door(0, 0), Strokes.arcs([0, 0], 900, 0, -np.pi / 2)]), 900),
    "swing as a curve": ("door", make_door(0, 0).flattened(0.2), 900),
    "triangle": ("door", Strokes.lines([[0, 0], [0, 800]], [[0, 800], [800, 0]]), 800),
    "sliding": ("door", concatenate([make_box(0, 0, 950, 40), make_box(850, 40, 1800, 80)]), 1800),
    "window": ("window", make_window(0, 0, 1500), 1500),
    "slit in a thick wall": ("window", make_window(0, 0, 400, 500), 400),
}


@pytest.mark.parametrize(("name", "strokes", "width"), OPENINGS.values(), ids=OPENINGS)
def test_takeoff_opening_width_is_invariant_to_rotation(name, strokes, width):
    angles = [0, np.pi / 2, *np.random.default_rng(0).uniform(0, 2 * np.pi, 20)]
    transformed = [
        strokes.apply_transform(make_transform(4e8, 5e9, angle, (-1) ** index)) for index, angle in enumerate(angles)
    ]
    symbols = Takeoff(make_spotting([(name, "0", symbol_strokes, 1) for symbol_strokes in transformed])).symbols
    assert [symbol.width_mm for symbol in symbols] == pytest.approx([width] * len(angles), abs=1)


def test_result_symbols_have_types_and_sizes():
    symbols = Result.from_spotting(make_apartment()).symbols
    assert [symbol.type for symbol in symbols] == ["D1", "D1", "D2", "W1", "W1", "C1", "F1"]
    assert [symbol.width_mm for symbol in symbols] == [900, 900, 800, 1200, 1200, None, None]
    window = symbols[3]
    assert (window.x_mm, window.y_mm, window.length_mm, window.depth_mm) == (1600, 5600, 1200, 200)
    assert (window.name, window.layer, window.rows.tolist()) == ("window", "windows", [10, 11, 12, 13, 14])


def test_result_takeoff_is_cached_and_not_shared_with_selections():
    result = Result.from_spotting(make_apartment())
    assert result.takeoff is result.takeoff
    assert result.symbols[0] is result.symbols[0]
    assert [symbol.type for symbol in result.only("window").symbols] == ["W1", "W1"]


def test_result_with_takeoff_is_freed_without_garbage_collection():
    result = Result.from_spotting(make_apartment())
    reference = weakref.ref(result.takeoff)
    del result
    assert reference() is None
