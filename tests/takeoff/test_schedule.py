from dataclasses import replace

import numpy as np
import pytest
from office_floors import draw_floor, finish_floor, make_floor, make_tower

from planspot import PlanspotError, Project, Result
from planspot.core import Evidence, Scale, Status


def get_cells(schedule, name, *keys):
    return [tuple(row.cells.get(key) for key in keys) for row in schedule.build_table(name).rows]


def get_messages(schedule, topic):
    return [check.message for check in schedule.checks if check.topic == topic]


@pytest.fixture(scope="module")
def tower():
    return Project(make_tower())


def test_summary_multiplies_typical_floor(tower):
    actual = get_cells(tower.schedule, "summary", "item", "kind", "level_0", "level_1", "total")

    assert actual[:3] == [("door", None, 2, 3, 14), ("window", None, 2, 3, 14), ("fixture", "toilet", 2, 3, 14)]
    # Centrelines are 12.4 m by 5.2 m with one partition, and 12.6 m by 5.2 m with two.
    expected = {
        ("wall", "all"): 40.4 + 4 * 46.0,
        ("wall", "exterior"): 35.2 + 4 * 35.6,
        ("wall", "interior"): 5.2 + 4 * 10.4,
        ("room", None): 14,
        ("floor area", "net"): 60 + 4 * 60,
        ("floor area", "gross"): 5.4 * (12.6 + 4 * 12.8),
    }
    assert {row[:2]: row[4] for row in actual[3:]} == pytest.approx(expected, rel=0.005)
    assert (tower.counts()["door"], tower.count_all_floors()["door"]) == (5, 14)


def test_door_schedule_merges_equal_sizes_across_drawings(tower):
    expected = [(1, 800, None, 1, 4), (2, 900, 1, 2, 9), (3, 1000, 1, None, 1)]
    assert get_cells(tower.schedule, "doors", "number", "width", "level_0", "level_1", "total") == expected
    assert get_cells(tower.results[0].schedule, "doors", "number", "total") == [(2, 1), (3, 1)]


def test_wall_schedule_subtracts_openings(tower):
    totals = {row[:3]: row[3] for row in get_cells(tower.schedule, "walls", "item", "basis", "thickness", "total")}

    openings_m = (1.9 + 2 * 1.2) + 4 * (2.6 + 3 * 1.2)
    difference = totals["exterior wall", "gross", 200] - totals["exterior wall", "less openings", 200]
    assert difference == pytest.approx(openings_m, abs=0.05)
    assert totals["interior wall", "less openings", 200] == totals["interior wall", "gross", 200]


def test_door_schedule_absorbs_noise_but_separates_real_sizes():
    schedule = Result.from_spotting(make_floor("plan.dxf", [900, 902, 899, 900, 950])).schedule
    assert get_cells(schedule, "doors", "width", "total") == [(900, 4), (950, 1)]


def test_door_schedule_groups_by_tag_and_checks_schedule_in_other_file():
    plan, notes = draw_floor([900, 900, 900, 800]), draw_floor([700], room_width=9000)
    for index, tag in enumerate(["D10", "D2", "D2", "D3"]):
        plan.add_text(tag, index * 4200 + 1000, -400, 200)
    table = [["DOOR SCHEDULE"], ["MARK", "SIZE", "QTY"], ["D2", "900x2100", "2"], ["D3", "1500x2100", "1"]]
    for row_index, row in enumerate([*table, ["D10", "900x2100", "5"]]):
        for index, text in enumerate(row):
            notes.add_text(text, 30_000 + 2500 * index, -500 * row_index, 200)

    schedule = Project([finish_floor(plan, "a.dxf", "Level 1"), finish_floor(notes, "b.dxf", "Level 2")]).schedule

    assert get_cells(schedule, "doors", "tag", "total") == [("D2", 2), ("D3", 1), ("D10", 1), (None, 1)]
    assert get_messages(schedule, "Drawing's schedule") == [
        "The schedule gives D3 a width of 1500 mm; 1 drawn with another width.",
        "The schedule lists 5 of D10; 1 counted.",
    ]


@pytest.mark.parametrize(
    ("names", "expected_levels"),
    [
        (["plan.dxf", "copy.dxf"], ["plan"]),
        (["level1.dxf", "level2.dxf"], ["level1", "level2"]),
        (["level 2.dxf", "level 2 furniture.dxf"], ["level 2"]),
    ],
)
def test_project_counts_identical_plans_once_unless_file_names_differ_in_level(names, expected_levels):
    project = Project([make_floor(name, [900, 800, 700, 1000]) for name in names])

    assert [level.name for level in project.schedule.levels] == expected_levels
    assert project.counts()["door"] == 4 * len(expected_levels)
    assert len(get_messages(project.schedule, "View not counted")) == 2 - len(expected_levels)


def test_project_file_name_sets_no_multiplier():
    assert Project([make_floor("floor 1-50.dxf", [900])]).count_all_floors()["door"] == 1


def test_schedule_marks_guessed_scale_and_doubtful_symbols():
    floor = make_floor("plan.dxf", [900, 800], scale=Scale(1, "door swings", is_guessed=True))
    schedule = Result.from_spotting(replace(floor, score=np.where(floor.instance == 3, 0.4, 1))).schedule

    assert [(check.symbol, check.message) for check in schedule.checks] == [(3, "This door has a score of 0.40.")]
    for name in ("summary", "doors", "windows", "fixtures", "rooms", "walls", "symbols"):
        assert ["scale is guessed" in note for note in schedule.build_table(name).notes] == [True]


def test_summary_lists_demolished_symbols_apart():
    floor = make_floor("plan.dxf", [900, 800])
    layers = {"layers": ("0", "demo"), "layer": (floor.instance == 3) * 1, "layer_statuses": {"demo": Status.DEMOLISH}}
    result = Result.from_spotting(replace(floor, drawing=replace(floor.drawing, **layers)))

    totals = dict(get_cells(result.schedule, "summary", "item", "total"))
    assert (totals["door"], totals["door to demolish"], result.counts()["door"]) == (1, 1, 1)


def test_summary_omits_candidates_and_lists_them_to_check():
    floor = make_floor("plan.dxf", [900, 800])
    is_candidate = floor.instance == floor.instance[floor.label == floor.taxonomy.index("fixture")][0]
    evidence = np.where(is_candidate, Evidence.CANDIDATE, floor.evidence).astype(np.uint8)
    result = Result.from_spotting(replace(floor, evidence=evidence))

    totals = dict(get_cells(result.schedule, "summary", "item", "total"))
    assert (totals["fixture"], result.counts()["fixture"]) == (1, 1)
    expected = ["This possible toilet is not counted, because no layer, block or text confirms it."]
    assert get_messages(result.schedule, "Doubtful symbol") == expected


def test_checks_name_the_room_beside_a_gap():
    sheet = draw_floor([900, 800])
    sheet.add_text("KITCHEN", 1500, 2500, 200)
    floor = finish_floor(sheet, "plan.dxf")
    is_first_door = floor.instance == floor.instance[floor.label == floor.taxonomy.index("door")][0]

    (message,) = get_messages(Result.from_spotting(floor[~is_first_door]).schedule, "Walls and rooms")

    assert all(part in message for part in ("900 mm", "KITCHEN", "the outside"))


def test_add_count_appends_numbered_line():
    project = Project(make_tower())
    copies = {index: result.find(result.only("toilet").symbols[0].id) for index, result in enumerate(project.results)}

    project.add_count("floor_box", copies)

    summary = get_cells(project.schedule, "summary", "number", "item", "total")
    assert summary[2:4] == [(5, "fixture", 14), (6, "floor_box", 14)]
    assert project.results[1].schedule.lines[-1].total == 12


def test_add_count_repeated_name_counts_each_copy_once():
    project = Project(make_tower())
    copies = {index: result.find(result.only("toilet").symbols[0].id) for index, result in enumerate(project.results)}

    project.add_count("floor_box", {0: copies[0]})
    project.add_count("floor_box", copies)

    assert [(line.number, line.total) for line in project.schedule.lines if line.name == "floor_box"] == [(6, 14)]


@pytest.mark.parametrize(("name", "index", "cause"), [(" ", 0, "blank"), ("socket", 2, "indices up to 1")])
def test_add_count_invalid_argument_raises(tower, name, index, cause):
    with pytest.raises(PlanspotError, match=cause):
        tower.add_count(name, {index: tower.results[0]})


def test_build_table_unknown_name_raises(tower):
    with pytest.raises(PlanspotError, match="'roofs' is not a table"):
        tower.schedule.build_table("roofs")


def test_wall_schedule_merges_rare_thicknesses(tower):
    lengths_m = {200: 500, 203: 50, 100: 12, 330: 4, 410: 1}
    walls = [
        replace(tower.schedule.walls[0], position="interior wall", thickness_mm=thickness, length_m=length)
        for thickness, length in lengths_m.items()
    ]
    actual = get_cells(replace(tower.schedule, walls=walls), "walls", "thickness", "total")
    assert actual[:4] == [("all", 567), (100, 12), (200, 550), ("other", 5)]
