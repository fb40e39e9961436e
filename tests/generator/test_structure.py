from itertools import combinations

import numpy as np
import pytest
import shapely

from planspot.generator import generate
from planspot.generator.building.beams import merge_beams
from planspot.generator.building.elements import Beam
from planspot.generator.drafting.foundations import get_pile_positions
from planspot.generator.drafting.outlines import find_panels, make_beam_polygons, merge_polygons


@pytest.fixture(scope="module")
def plans():
    return [generate(seed, building="structure", area_m2=250) for seed in range(60)]


def get_lines(plan, name):
    starts, ends, _ = plan.only(name).drawing.strokes.flattened().get_chords()
    return shapely.linestrings(np.stack([starts, ends], 1))


@pytest.mark.parametrize("name", ["beam", "hole", "pile", "foundation", "rebar"])
def test_generate_structure_draws_class_in_many_plans(plans, name):
    assert sum(len(plan.only(name)) > 0 for plan in plans) >= 6


def test_generate_structure_concrete_beams_touch_columns(plans):
    fractions = []
    for plan in plans:
        if len(plan.only("concrete_beam")) and len(plan.only("concrete_column")):
            boxes = [shapely.box(*symbol.bbox_mm) for symbol in plan.only("column").symbols]
            touching = shapely.STRtree(get_lines(plan, "beam")).query(boxes, "dwithin", 5)[0]
            fractions.append(len(set(touching)) / len(boxes))
    assert len(fractions) > 15
    assert np.median(fractions) > 0.9


@pytest.mark.parametrize("pile_count", range(1, 10))
def test_get_pile_positions_returns_centred_group_with_unit_spacing(pile_count):
    actual = get_pile_positions(pile_count)
    assert len(actual) == pile_count
    assert sum(actual) == pytest.approx(0, abs=1e-9)
    assert min((abs(a - b) for a, b in combinations(actual, 2)), default=1) == pytest.approx(1)


def test_merge_beams_joins_only_touching_collinear_beams():
    beams = [Beam(0, 3000, 200, False), Beam(5000, 3000, 250, True), Beam(6000, 9000, 200, False)]
    assert merge_beams(beams) == [Beam(0, 5000, 250, True), beams[2]]


def test_find_panels_returns_rectangle_between_beam_faces():
    corners = [0, 5000, 5000 + 3000j, 3000j]
    beams = [Beam(corners[index - 1], corner, 200, True) for index, corner in enumerate(corners)]
    [panel] = find_panels(merge_polygons(make_beam_polygons(beams)))
    assert (panel.corner, panel.width, panel.depth) == pytest.approx((100 + 100j, 4800, 2800), abs=1)
    assert panel.get_point(panel.width, panel.depth) == pytest.approx(4900 + 2900j, abs=1)
