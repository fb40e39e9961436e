import numpy as np
import pytest

from planspot.core import Strokes
from planspot.core.geometry.arcs import compute_chord_lengths, fit_three_point_arcs


def test_compute_chord_lengths_arc_and_line_give_end_distance():
    strokes = Strokes.concatenate([Strokes.arcs([(5, 5)], 900, 1, np.pi / 2), Strokes.lines([(0, 0)], [(3, 4)])])
    assert compute_chord_lengths(strokes) == pytest.approx([900 * np.sqrt(2), 5])


@pytest.mark.parametrize("sweep", [np.pi / 2, -np.pi / 2, np.pi])
def test_fit_three_point_arcs_flattened_arc_gives_its_circle(sweep):
    centre, radius, height_ratio = fit_three_point_arcs(Strokes.arcs([(300, -70)], 900, 0.4, sweep).flattened())
    assert (*centre[0], radius[0], height_ratio[0]) == pytest.approx((300, -70, 900, np.tan(abs(sweep) / 4) / 2))


@pytest.mark.filterwarnings("error")
def test_fit_three_point_arcs_collinear_vertices_give_no_finite_radius():
    assert not np.isfinite(fit_three_point_arcs(Strokes.curves([[(0, 0), (1, 1), (3, 3)]]))[1]).any()
