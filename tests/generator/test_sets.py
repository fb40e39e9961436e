import numpy as np
import pytest

from planspot.core import PlanspotError
from planspot.core.geometry.boxes import contains, pad_boxes
from planspot.generator import generate_set


def test_generate_set_views_contain_their_strokes_and_lie_on_pages():
    sheets = generate_set(3, 5)
    boxes = np.array([view.bbox_mm for view in sheets.views])
    rows = np.flatnonzero(sheets.view >= 0)
    assert list(sheets.drawing.pages) == [1, 2, 3, 4, 5]
    assert contains(pad_boxes(boxes[sheets.view[rows]], 1), sheets.drawing.strokes.bounds[rows]).all()
    assert contains(np.array(list(sheets.drawing.pages.values()))[:, None], boxes).any(0).all()
    assert {view.kind for view in sheets.views if view.counted} == {"plan"}
    assert {"elevation", "section"} <= {view.kind for view in sheets.views}


def test_generate_set_is_deterministic():
    left, right = generate_set(4, 2), generate_set(4, 2)
    assert left.views == right.views
    assert np.array_equal(left.drawing.strokes.points, right.drawing.strokes.points)


@pytest.mark.parametrize(("seed", "sheet_count"), [(-1, 1), (0, 0)])
def test_generate_set_invalid_argument_raises(seed, sheet_count):
    with pytest.raises(PlanspotError, match="sheet_count"):
        generate_set(seed, sheet_count)
