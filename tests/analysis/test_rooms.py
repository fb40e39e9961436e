from dataclasses import replace

import numpy as np
import pytest
import shapely
from floor_plans import EXTERIOR, INTERIOR, make_random_floor, make_shell, make_two_rooms
from sample_spotting import make_box, make_spotting

from planspot.analysis import Takeoff
from planspot.core import Strokes, View, make_transform
from planspot.generator import generate_with_truth

TWO_ROOM_AREAS = [2.8 * 4.7, 4.8 * 4.7]
STYLES = ["double", "layered", "hatched", "crossing", "imprecise"]


def measure_areas(builder):
    return [room.area_m2 for room in Takeoff(builder.build_spotting()).rooms]


def test_rooms_of_two_room_plan_have_exact_quantities():
    builder = make_two_rooms()
    builder.add_part("toilet", make_box(7000, 500, 7400, 1200))
    building = Takeoff(builder.build_spotting()).building
    kitchen, office = building.rooms
    assert kitchen.polygon.normalize().equals_exact(shapely.box(150, 150, 2950, 4850).normalize(), 0.1)
    assert (kitchen.name, kitchen.symbols, office.name, office.symbols) == ("Kitchen", (), "Office", (4,))
    assert (office.area_m2, office.perimeter_m, office.net_perimeter_m) == pytest.approx((22.56, 19, 18.2), abs=0.001)
    assert kitchen.net_perimeter_m == pytest.approx(15 - 1 - 0.8, abs=0.001)
    assert {opening.symbol: set(opening.rooms) for opening in building.openings} == {
        1: {0, None},
        2: {1, None},
        3: {0, 1},
    }
    (floor,) = building.floors
    assert (floor.gross_area_m2, floor.net_area_m2) == pytest.approx((8.3 * 5.3, sum(TWO_ROOM_AREAS)), abs=0.001)
    assert (floor.wall_length_m, floor.exterior_wall_length_m) == pytest.approx((31, 26), abs=0.001)
    assert building.findings == building.diagnostics == []


def test_rooms_are_not_cut_by_furniture_dimensions_or_rooflights():
    builder = make_two_rooms()
    builder.add_part("cabinet", make_box(7250, 150, 7850, 4850))
    builder.add_part("dimension", Strokes.lines([(-900, 1500), (-900, 1600)], [(9000, 1500), (9000, 1600)]))
    builder.add_part("window", make_box(5000, 2500, 6000, 3500))
    builder.add_part("wall", make_box(4000, 700, 6000, 1900))  # a table with the wrong label
    assert measure_areas(builder) == pytest.approx(TWO_ROOM_AREAS, abs=0.01)


def test_rooms_have_a_hole_for_a_free_standing_column():
    builder = make_two_rooms()
    builder.add_part("column", make_box(5000, 2000, 5500, 2500))
    takeoff = Takeoff(builder.build_spotting())
    office = takeoff.rooms[1]
    assert (len(office.polygon.interiors), office.area_m2) == (1, pytest.approx(TWO_ROOM_AREAS[1] - 0.25, abs=0.01))
    assert len(takeoff.walls) == 5


@pytest.mark.parametrize("names", [(), ("Kitchen", "Office")])
def test_rooms_close_at_a_doorless_opening(names):
    builder = make_two_rooms(None, names)
    builder.add_gap(3000, 2000, 900, INTERIOR, np.pi / 2)
    building = Takeoff(builder.build_spotting()).building
    assert [room.area_m2 for room in building.rooms] == pytest.approx(TWO_ROOM_AREAS, abs=0.01)
    (finding,) = building.findings
    opening = building.openings[finding.opening]
    assert (finding.code, opening.kind, opening.width_mm, set(opening.rooms)) == (
        "missed_opening",
        "passage",
        900,
        {0, 1},
    )


def test_rooms_in_open_plan_are_one_room_with_all_names():
    builder = make_two_rooms(None)
    builder.add_gap(3000, 1000, 3000, INTERIOR, np.pi / 2)
    (actual,) = Takeoff(builder.build_spotting()).rooms
    assert sorted(actual.name.split(" / ")) == ["Kitchen", "Office"]
    assert actual.area_m2 == pytest.approx(sum(TWO_ROOM_AREAS) + 0.3, abs=0.01)


@pytest.mark.parametrize("name", ["furniture", "other", "window"])
def test_rooms_close_at_a_door_with_the_wrong_label(name):
    assert measure_areas(make_two_rooms(name)) == pytest.approx(TWO_ROOM_AREAS, abs=0.05)


def test_rooms_close_at_a_partition_with_the_wrong_label():
    builder = make_shell()
    builder.add_part("stair", Strokes.lines([(2950, 150), (3050, 150)], [(2950, 4850), (3050, 4850)]))
    builder.add_text("101", 500, 3800)
    builder.add_text("102", 4500, 3800)
    assert measure_areas(builder) == pytest.approx(TWO_ROOM_AREAS, abs=0.01)


def test_rooms_close_at_a_missing_corner_of_the_envelope():
    builder = make_two_rooms()
    builder.gaps.append(shapely.box(7000, -200, 8200, 1000))
    assert measure_areas(builder) == pytest.approx(TWO_ROOM_AREAS, rel=0.03)


def test_rooms_exclude_the_yard_within_a_boundary_wall():
    builder = make_two_rooms()
    builder.add_window(500, 5000, 1500, EXTERIOR)
    builder.add_wall([(-4000, -4000), (12_000, -4000), (12_000, 9000), (-4000, 9000), (-4000, -4000)], 200)
    building = Takeoff(builder.build_spotting()).building
    assert [room.area_m2 for room in building.rooms] == pytest.approx(TWO_ROOM_AREAS, abs=0.01)
    assert building.floors[0].gross_area_m2 == pytest.approx(8.3 * 5.3, abs=0.01)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Kitchen\n104\n36,2 m²", ("Kitchen", "104", 36.2)),
        ("MASTER\nBEDROOM\n12'-0\" x 14'-6\"\n390 SF", ("MASTER BEDROOM", None, 36.232)),
        ("1.04\nBüro\nA = 1.036,20 m2", ("Büro", "1.04", 1036.2)),
        ("Office 204A", ("Office", "204A", None)),
        ("Bedroom 2", ("Bedroom 2", None, None)),
        ("主卧室 36.2㎡", ("主卧室", None, 36.2)),
        ("Archimedes\n+3.150", ("Archimedes", None, None)),
        ("Dapur\n\n\n\nRuang makan", ("Dapur / Ruang makan", None, None)),
        ("Ef07", (None, "Ef07", None)),
        ("UP\n3600\nD12\n17", (None, None, None)),
        ("PROVIDE NEW DOOR TO\nTHE KITCHEN", (None, None, None)),
    ],
)
def test_rooms_read_name_number_and_area_from_text(text, expected):
    builder = make_shell()
    builder.add_text(text, 2000, 3000)
    (room,) = Takeoff(builder.build_spotting()).rooms
    assert (room.name, room.number, room.printed_area_m2) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize(
    ("name", "expected_count"),
    [("Garden", 1), ("Kitchen garden", 1), ("Garden room", 2), ("Kindergarten", 2), ("Yard store", 2), ("家庭室", 2)],
)
def test_rooms_exclude_outdoor_name_unless_it_names_an_indoor_room(name, expected_count):
    assert len(Takeoff(make_two_rooms(names=("Kitchen", name)).build_spotting()).rooms) == expected_count


def test_rooms_with_another_printed_area_are_reported():
    takeoff = Takeoff(make_two_rooms(names=("Kitchen\n13.2 m²", "Office\n25.0 m²")).build_spotting())
    assert [(finding.code, finding.room) for finding in takeoff.building.findings] == [("area_mismatch", 1)]
    assert [diagnostic.code for diagnostic in takeoff.diagnostics] == ["area_mismatch"]
    assert takeoff.rooms[1].score < takeoff.rooms[0].score


def test_rooms_are_measured_in_counted_views_only():
    builder = make_two_rooms()
    builder.add_wall([(20_000, 0), (25_000, 0), (25_000, 5000), (20_000, 5000), (20_000, 0)], EXTERIOR)
    spotting = builder.build_spotting()
    views = (View("plan", (0, 0, 8000, 5000), counted=False), View("plan", (20_000, 0, 25_000, 5000)))
    takeoff = Takeoff(replace(spotting, views=views, view=(spotting.drawing.strokes.bounds[:, 0] > 1e4).astype(int)))
    assert [(room.id, room.view, round(room.area_m2, 2)) for room in takeoff.rooms] == [(0, 1, 22.09)]
    assert {wall.view for wall in takeoff.walls} == {1}


@pytest.mark.parametrize("name", ["wall", "curtain_wall", "column", "door", "window", "other"])
@pytest.mark.parametrize("length", [0.001, 50, 1e7])
def test_rooms_of_a_single_stroke_are_empty(name, length):
    assert Takeoff(make_spotting([(name, "0", Strokes.lines([0, 0], [length, 0]), 1)])).rooms == []


@pytest.mark.parametrize("seed", range(10))
def test_rooms_of_random_floor_are_disjoint_and_fill_gross_area_with_walls(seed):
    builder, expected = make_random_floor(seed)
    building = Takeoff(builder.build_spotting(STYLES[seed % len(STYLES)])).building
    polygons = [room.polygon for room in building.rooms]
    assert sorted(shapely.area(polygons)) == pytest.approx(sorted(shapely.area(expected)), rel=0.005)
    assert shapely.union_all(polygons).area == pytest.approx(shapely.area(polygons).sum(), rel=1e-9)
    wall_area = sum(wall.length_mm * wall.thickness_mm for wall in building.walls) / 1e6
    assert building.floors[0].net_area_m2 + wall_area == pytest.approx(building.floors[0].gross_area_m2, rel=0.02)


def transform_plan(spotting, seed):
    """Return `spotting` rotated, moved by up to a kilometre and, for odd seeds, mirrored."""
    rng = np.random.default_rng(seed)
    matrix = make_transform(*rng.uniform(-1e6, 1e6, 2), rng.uniform(0, 2 * np.pi), scale_x=(-1) ** seed)
    return replace(spotting, drawing=spotting.drawing.apply_transform(matrix))


def list_areas(spotting):
    building = Takeoff(spotting).building
    return sorted([room.area_m2 for room in building.rooms] + [floor.gross_area_m2 for floor in building.floors])


@pytest.mark.parametrize("seed", range(10))
def test_rooms_of_transformed_floor_keep_their_areas(seed):
    spotting = make_random_floor(seed)[0].build_spotting(STYLES[seed % len(STYLES)])
    assert list_areas(transform_plan(spotting, seed)) == pytest.approx(list_areas(spotting), rel=0.005)


def test_rooms_of_generated_plans_are_valid_disjoint_and_mostly_match_truth():
    matches = []
    for seed in range(8):
        spotting, truth = generate_with_truth(seed, building="flats", area_m2=150)
        polygons = np.array([room.polygon for room in Takeoff(spotting).rooms])
        assert shapely.is_valid(polygons).all()
        assert shapely.union_all(polygons).area == pytest.approx(shapely.area(polygons).sum(), rel=1e-4)
        for expected in (room.polygon for room in truth.rooms if room.is_enclosed and room.polygon.area > 2e6):
            errors = shapely.area(shapely.symmetric_difference(polygons, expected))
            matches.append(errors.min() < 0.1 * expected.area)
    assert len(matches) > 30
    assert np.mean(matches) > 0.8
