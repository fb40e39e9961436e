import pytest
from office_floors import draw_floor, finish_floor
from sheet_sketches import make_box

from planspot.analysis import resolve_views


@pytest.mark.parametrize(("second_name", "expected_doors"), [("house.pdf", 3), ("annex.pdf", 6)])
def test_resolve_views_partly_matching_plan_is_a_repeat_only_in_a_plot_of_the_file(second_name, expected_doors):
    sheets = [draw_floor([900, 800, 900]) for _ in range(2)]
    for index in range(3):  # Each has walls that the other lacks, as after different labelling errors.
        sheets[0].add_strokes(make_box(3000, 100), "wall", 700 + 4200 * index, 2000)
        sheets[1].add_strokes(make_box(100, 3000), "wall", 2000 + 4200 * index, 1300)
    plans = [finish_floor(sheets[0], "house.dwg", "Plan"), finish_floor(sheets[1], second_name, "Plan")]

    actual = resolve_views(plans)

    assert sum(plan.counts().get("door", 0) for plan in actual) == expected_doors
