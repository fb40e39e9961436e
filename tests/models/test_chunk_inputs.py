from dataclasses import replace

import numpy as np
import pytest
from tiny_training import make_room

from planspot.core import Drawing, Strokes
from planspot.models.tiled.config import TiledModelConfig
from planspot.models.tiled.features import compute_chunk_inputs, render_chunk
from planspot.models.tiled.neighbourhoods import sample_farthest_points

PLAIN = TiledModelConfig(chunk_mm=10_000, pixels=0)


def test_compute_chunk_inputs_line_and_circle_match_published_features():
    strokes = Strokes.concatenate([Strokes.lines([4000, 5000], [1000, 1000]), Strokes.arcs([7500, 7000], 2000)])
    inputs = compute_chunk_inputs(Drawing.of(strokes, lineweight=np.array([0.25, 0.5])), PLAIN)
    assert inputs["centres"] == pytest.approx(np.array([[0.25, 0.3], [0.75, 0.7]]))
    line, circle = inputs["features"]
    assert line == pytest.approx([-0.25, -0.2, np.arctan(4 / 3), 0.5, 1, 0, 0, 0, 0.5])
    assert circle == pytest.approx([0.25, 0.2, 0, 1, 0, 0, 1, 0, 1], abs=1e-6)


def test_render_chunk_line_covers_only_crossed_pixels():
    picture = render_chunk(Strokes.lines([2000, 3500], [6000, 3500]), np.array([[1.0, 0, 0]]), 10_000, 10)
    assert np.argwhere(picture[1] < 1).tolist() == [[3, 2], [3, 3], [3, 4], [3, 5]]
    assert picture[0, 3, 2] > picture[1, 3, 2]


def test_sample_farthest_points_duplicates_are_never_repeated():
    points = np.c_[[0, 1, 5, 9, 11, 5], np.zeros(6)]
    assert sample_farthest_points(points, 3).tolist() == [2, 4, 0]
    assert sorted(sample_farthest_points(points, 99).tolist()) == list(range(6))


def test_build_graph_ends_within_300_mm_are_linked():
    strokes = Strokes.lines(
        [[0, 0], [1000, 0], [1000, 1250], [5000, 0]], [[1000, 0], [1000, 1000], [0, 1250], [6000, 0]]
    )
    inputs = compute_chunk_inputs(Drawing.of(strokes), replace(PLAIN, encoder="graph", neighbours=3))
    assert inputs["neighbours0"].tolist() == [[0, 1, -1], [1, 0, 2], [2, 1, -1], [3, -1, -1]]
    assert inputs["edges"][1, 1:, -3:].tolist() == [[0, 1, 1], [0, 1, 0]]  # parallel, perpendicular, touching


@pytest.mark.parametrize("has_priors, use_priors", [(False, True), (True, False), (True, True)])
def test_compute_chunk_inputs_priors_need_config_and_argument(has_priors, use_priors):
    config, plain = TiledModelConfig(pixels=64, layer_prior=has_priors, colour_prior=has_priors), make_room(0).drawing
    layered = replace(plain, layer=np.arange(len(plain)), colour=np.full(len(plain), 0xFF8000, np.uint32))
    before, after = (compute_chunk_inputs(drawing, config, use_priors) for drawing in (plain, layered))
    changed = {name for name in before if not np.array_equal(before[name], after[name])}
    assert changed == ({"features", "image", "layer"} if has_priors and use_priors else set())
