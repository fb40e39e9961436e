from dataclasses import replace

import numpy as np
import pytest
import shapely
from office_floors import ROOM_DEPTH_MM, WALL_MM, make_floor, make_tower

import planspot
from planspot import writers
from planspot.analysis import Heights, Takeoff, compute_footprints, stack_storeys
from planspot.core import PlanspotError, make_transform, transform_points
from planspot.generator import generate

ifcopenshell = pytest.importorskip("ifcopenshell")
geom = pytest.importorskip("ifcopenshell.geom")
validate = pytest.importorskip("ifcopenshell.validate")
element_util = pytest.importorskip("ifcopenshell.util.element")
shape_util = pytest.importorskip("ifcopenshell.util.shape")


def write_and_read(spotting, tmp_path, **options):
    return ifcopenshell.open(planspot.Result.from_spotting(spotting).save(tmp_path / "model.ifc", **options))


def build_shape(element):
    settings = geom.settings()
    settings.set("use-world-coords", True)
    return geom.create_shape(settings, element)


def measure_volume(element):
    shape = build_shape(element)
    return shape_util.get_volume(shape.geometry)


def get_quantities(model, ifc_class, name):
    sets = (element_util.get_psets(element, qtos_only=True) for element in model.by_type(ifc_class))
    return [values[name] for quantity_sets in sets for values in quantity_sets.values()]


@pytest.mark.parametrize("building", ["house", "office"])
def test_write_ifc_generated_plan_is_valid_and_matches_json(building, tmp_path):
    plan = generate(5, building=building, area_m2=150)
    expected = writers.build_result_dict(Takeoff(plan))

    model = write_and_read(plan, tmp_path)

    log = validate.json_logger()
    validate.validate(model, log)
    assert log.statements == []
    assert all(len(build_shape(product).geometry.faces) for product in model.by_type("IfcElement"))
    lengths = get_quantities(model, "IfcWall", "Length") + get_quantities(model, "IfcCurtainWall", "Length")
    assert sorted(lengths) == pytest.approx(sorted(wall["length_mm"] for wall in expected["walls"]), abs=1)
    areas = sorted(room["area_m2"] for room in expected["rooms"])
    assert sorted(get_quantities(model, "IfcSpace", "NetFloorArea")) == pytest.approx(areas, abs=0.01)
    assert len(model.by_type("IfcDoor")) == expected["counts"]["door"]


def test_write_ifc_wall_solids_have_the_volume_of_walls_less_openings(tmp_path):
    outer_area = (2 * 4200 + WALL_MM) * (ROOM_DEPTH_MM + 2 * WALL_MM)
    wall_area = outer_area - 2 * 4000 * ROOM_DEPTH_MM
    opening_area = (900 + 800) * 2000 + 2 * 1200 * 1000
    expected = (wall_area * 3300 - opening_area * WALL_MM) / 1e9

    model = write_and_read(make_floor("a.dxf", [900, 800]), tmp_path, heights="storey=3.5m, door=2000, window=100cm")

    assert sum(map(measure_volume, model.by_type("IfcWall"))) == pytest.approx(expected, rel=1e-3)
    assert len(model.by_type("IfcRelConnectsPathElements")) == 6
    assert sorted(door.OverallWidth for door in model.by_type("IfcDoor") if door.FillsVoids) == [800, 900]
    assert element_util.get_pset(model.by_type("IfcDoor")[0], "Planspot_Assumed", "Height") is True
    assert [fixture.PredefinedType for fixture in model.by_type("IfcSanitaryTerminal")] == ["TOILETPAN"] * 2


def test_compute_footprints_do_not_overlap():
    footprints = compute_footprints(Takeoff(make_floor("a.dxf", [900, 800, 900])).walls)

    assert shapely.union_all(footprints).area == pytest.approx(shapely.area(footprints).sum())


def test_save_project_repeats_typical_floor_in_one_model(tmp_path):
    project = planspot.Project(make_tower()[::-1], workers=1)

    model = ifcopenshell.open(project.save(tmp_path, ["ifc"], heights={"storey": 3200}).ifc_model)

    assert [storey.Elevation for storey in model.by_type("IfcBuildingStorey")] == [0, 6400, 9600, 12800, 16000]
    assert len(model.by_type("IfcDoor")) == 2 + 4 * 3
    assert len({entity.GlobalId for entity in model.by_type("IfcRoot")}) == len(model.by_type("IfcRoot"))
    assert [path.name for path in tmp_path.glob("*.ifc")] == ["takeoff.ifc"]


def test_stack_storeys_aligns_rotated_and_translated_plan():
    ground = make_floor("a.dxf", [900, 800, 1000], "Level 1")
    upper = make_floor("b.dxf", [900, 800, 1000], "Level 2")
    matrix = make_transform(70_000, -9000, 0.7)
    upper = replace(upper, drawing=upper.drawing.apply_transform(matrix))

    lower_storey, upper_storey = stack_storeys([upper, ground])

    corners = np.array([[0, 0], [12_800, 5400]])
    assert (lower_storey.drawing_index, lower_storey.floor_index, upper_storey.floor_index) == (1, 0, 1)
    actual = transform_points(corners, upper_storey.matrix @ matrix)
    assert actual == pytest.approx(transform_points(corners, lower_storey.matrix), abs=5)


@pytest.mark.parametrize(
    "expected",
    [
        {"Basement": -1, "Main floor": 0, "Upper floor": 1, "Attic": 2},
        {"Floor plan": 0, "Upper floor plan": 1},
        {"Basement": -2, "Lower ground floor": -1, "Ground floor": 0, "Mezzanine": 1, "Level 1": 2, "Level 3": 4},
        {"Level 1": 0, "Mezzanine": 1, "Level 2": 2},
    ],
)
def test_stack_storeys_orders_named_floors(expected):
    storeys = stack_storeys([make_floor("a.dxf", [900], title) for title in reversed(expected)])

    assert {storey.name: storey.floor_index for storey in storeys} == expected


def test_write_ifc_keeps_ids_of_unchanged_elements_and_text_as_text(tmp_path):
    title = "Level 1 ');#9=IFCWALL('x \\X2\\ 一层"
    floor = make_floor("a.dxf", [900, 800], title)
    without_fixtures = floor[floor.label != floor.taxonomy.index("fixture")]

    before, after = (write_and_read(spotting, tmp_path) for spotting in (floor, without_fixtures))

    assert [wall.GlobalId for wall in before.by_type("IfcWall")] == [wall.GlobalId for wall in after.by_type("IfcWall")]
    assert before.by_type("IfcBuildingStorey")[0].Name == floor.views[0].level
    assert "IFCWALL" in floor.views[0].level


@pytest.mark.parametrize(
    ("text", "cause"),
    [("story=3000", "unknown name"), ("storey=3.2", "a unit"), ("storey=3,2m", "a length"), ("slab=4m", "less than")],
)
def test_parse_heights_invalid_value_raises_with_cause(text, cause):
    with pytest.raises(PlanspotError, match=cause):
        Heights.parse_values(text)


def test_parse_heights_accepts_feet_and_inches():
    heights = Heights.parse_values("""storey=9'-6", door=80\"""")

    assert (heights.storey, heights.door) == pytest.approx((2895.6, 2032))


def test_write_ifc_opening_taller_than_wall_leaves_a_lintel(tmp_path):
    model = write_and_read(make_floor("a.dxf", [900]), tmp_path, heights={"door": 2800})

    void = model.by_type("IfcDoor")[0].FillsVoids[0].RelatingOpeningElement
    assert np.reshape(build_shape(void).geometry.verts, (-1, 3))[:, 2].max() == pytest.approx(2.79)
