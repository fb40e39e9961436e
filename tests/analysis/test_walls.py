from dataclasses import replace

import ezdxf
import numpy as np
import pytest
import shapely
from floor_plans import EXTERIOR, INTERIOR, PlanBuilder, make_shell, make_two_rooms, trace_lines
from sample_spotting import make_box, make_door, make_spotting, make_window

import planspot
from planspot.analysis import Takeoff
from planspot.core import Scale, ScaleHints, Spotting, Strokes


def list_walls(walls):
    """Return the bounds of each centreline to the nearest 10 mm, with its thickness and whether it is exterior."""
    return sorted((*np.round(w.centreline.bounds, -1).tolist(), w.thickness_mm, w.is_exterior) for w in walls)


SHELL_WALLS = [
    (0, 0, 0, 5000, 300, True),
    (0, 0, 8000, 0, 300, True),
    (0, 5000, 8000, 5000, 300, True),
    (8000, 0, 8000, 5000, 300, True),
]
TWO_ROOM_WALLS = sorted([*SHELL_WALLS, (3000, 0, 3000, 5000, 100, False)])


@pytest.mark.parametrize("style", ["double", "layered", "hatched", "crossing", "imprecise"])
def test_walls_in_any_style_meet_on_centrelines_and_run_through_openings(style):
    actual = Takeoff(make_two_rooms().build_spotting(style)).walls
    assert np.array(list_walls(actual)) == pytest.approx(np.array(TWO_ROOM_WALLS), abs=2)


def test_walls_drawn_as_single_lines_have_zero_thickness():
    builder = make_shell()
    builder.add_wall([(3000, 0), (3000, 5000)], INTERIOR)
    builder.add_door(3000, 2000, 800, 0, np.pi / 2)
    takeoff = Takeoff(builder.build_spotting("single"))
    assert list_walls(takeoff.walls) == [(*wall[:4], 0, wall[5]) for wall in TWO_ROOM_WALLS]
    assert [room.area_m2 for room in takeoff.rooms] == pytest.approx([15, 25], abs=0.02)


def test_walls_drawn_as_wide_polylines_take_their_width(tmp_path):
    document = ezdxf.new(units=6)
    block = document.blocks.new("shell")
    block.add_lwpolyline([(0, 0), (4, 0), (4, 2.5), (0, 2.5)], close=True, dxfattribs={"const_width": 0.15})
    document.modelspace().add_blockref("shell", (0, 0), {"xscale": 2, "yscale": 2})
    document.modelspace().add_lwpolyline([(3, 0), (3, 5)], dxfattribs={"const_width": 0.1})
    document.saveas(tmp_path / "wide.dxf")
    drawing = planspot.read(tmp_path / "wide.dxf", units="m")
    actual = Takeoff(Spotting.from_drawing(drawing, label=np.zeros(len(drawing), np.int32))).walls
    assert list_walls(actual) == TWO_ROOM_WALLS


def test_walls_plotted_with_a_heavy_pen_take_its_true_width():
    spotting = make_shell().build_spotting("single")
    scale = Scale(100, hints=ScaleHints(1.0, on_paper=True))
    drawing = replace(spotting.drawing, scale=scale, lineweight=np.full(len(spotting), 3.0))
    assert list_walls(Takeoff(replace(spotting, drawing=drawing)).walls) == SHELL_WALLS


def test_walls_with_columns_in_them_continue_through_the_columns():
    builder = make_two_rooms()
    for x, y in ((0, 0), (3000, 5000), (5500, 0)):
        builder.gaps.append(shapely.box(x - 250, y - 250, x + 250, y + 250))
        builder.add_part("column", make_box(x - 250, y - 250, x + 250, y + 250))
    assert list_walls(Takeoff(builder.build_spotting()).walls) == TWO_ROOM_WALLS


def test_walls_that_are_curved_follow_the_arc():
    arcs = Strokes.arcs([(0, 0), (0, 0)], [3900, 4100], 0, np.pi)
    base = trace_lines(
        shapely.MultiLineString([[(-3900, 0), (3900, 0)], [(-4100, 0), (-4100, -200), (4100, -200), (4100, 0)]])
    )
    takeoff = Takeoff(make_spotting([("wall", "0", Strokes.concatenate([arcs, base]), 1)]))
    curved, straight = sorted(takeoff.walls, key=lambda wall: -wall.length_mm)
    assert (curved.length_mm, curved.thickness_mm) == pytest.approx((np.pi * 4000 + 200, 200), rel=0.015)
    assert (straight.length_mm, straight.thickness_mm) == pytest.approx((8000, 200), rel=0.01)
    assert takeoff.rooms[0].area_m2 == pytest.approx(np.pi * 3.9**2 / 2, rel=0.005)


def test_walls_that_are_partly_exterior_are_split():
    builder = make_shell()
    builder.add_wall([(8000, 0), (12_000, 0), (12_000, 3000), (8000, 3000)], EXTERIOR)
    actual = list_walls(Takeoff(builder.build_spotting()).walls)
    assert {(8000, 0, 8000, 3000, 300, False), (8000, 3000, 8000, 5000, 300, True)} <= set(actual)


def test_walls_list_their_joins_and_openings():
    walls = Takeoff(make_two_rooms().build_spotting()).walls
    (partition,) = (wall for wall in walls if not wall.is_exterior)
    assert partition.openings == (3,)
    assert sorted((walls[index].centreline.centroid.y, walls[index].openings) for index in partition.joins) == [
        (pytest.approx(0, abs=1), (1,)),
        (pytest.approx(5000, abs=1), (2,)),
    ]


def test_walls_ignore_the_sill_of_a_long_window():
    builder = make_shell()
    strokes = Strokes.concatenate([make_window(0, -150, 7000, 300), make_box(-50, -230, 7050, -150)])
    builder.add_door(500, 0, 7000, EXTERIOR, name="window", strokes=strokes)
    building = Takeoff(builder.build_spotting()).building
    assert list_walls(building.walls) == SHELL_WALLS
    assert building.openings[0].width_mm == 7000


DOOR_STROKES = {
    "swing": make_door(0, 50, 1200),
    "framed": Strokes.concatenate([make_box(0, -60, 40, 60), make_box(1160, -60, 1200, 60), make_door(40, 60, 1120)]),
    "double": Strokes.concatenate([make_door(0, 50, 600), Strokes.arcs([1200, 50], 600, np.pi / 2, np.pi / 2)]),
    "triangle": Strokes.lines([(0, 50), (0, 1250)], [(0, 1250), (1200, 50)]),
    "leaf": make_box(0, 50, 40, 1250),
    "sliding": Strokes.concatenate([make_box(0, -35, 630, 0), make_box(570, 0, 1200, 35)]),
    "surface sliding": make_box(-700, 70, 600, 110),
    "folding": Strokes.lines(
        [(0, 0), (200, 450), (1200, 0), (1000, 450)], [(200, 450), (400, 0), (1000, 450), (800, 0)]
    ),
}


@pytest.mark.parametrize("kind", DOOR_STROKES)
def test_openings_of_any_door_have_host_wall_clear_width_and_rooms(kind):
    builder = make_two_rooms(inner_door=None, names=())
    builder.add_door(3000, 2000, 1200, INTERIOR, np.pi / 2, "door", DOOR_STROKES[kind])
    building = Takeoff(builder.build_spotting()).building
    (actual,) = (opening for opening in building.openings if opening.symbol == 3)
    assert actual.line.bounds == pytest.approx((3000, 2000, 3000, 3200), abs=1)
    assert (actual.width_mm, sorted(actual.rooms)) == (1200, [0, 1])
    assert not building.walls[actual.wall].is_exterior


def test_openings_across_a_corridor_close_it_without_a_wall_stub():
    builder = make_shell(6000, 1200)
    builder.add_part("door", make_door(0, 0, 900).apply_transform(np.array([[0, 1, 2000], [1, 0, 150], [0, 0, 1]])))
    actual = [room.area_m2 for room in Takeoff(builder.build_spotting()).rooms]
    assert actual == pytest.approx([1.85 * 0.9, 3.85 * 0.9], abs=0.01)


def test_walls_without_a_closed_room_are_reported_with_a_warning():
    builder = PlanBuilder()
    builder.add_wall([(0, 4000), (0, 0), (9000, 0)], 200)
    builder.add_door(2000, 0, 900, 200)
    takeoff = Takeoff(builder.build_spotting())
    assert sum(wall.length_mm for wall in takeoff.walls) == pytest.approx(13_000, abs=5)
    assert (takeoff.rooms, len(takeoff.symbols)) == ([], 1)
    assert [diagnostic.code for diagnostic in takeoff.diagnostics] == ["no_rooms"]
