"""Clipping to polygons and masking, checked against Shapely's overlay of finely flattened strokes."""

import numpy as np
import pytest
import shapely

from planspot.core import TEXT, Shape, Strokes, Texts
from planspot.core.geometry.visibility import clip_to_regions, find_covered_texts, remove_covered_strokes


def make_random_strokes(rng):
    def sample_points(*shape):
        return rng.uniform(0, 100, (*shape, 2))

    axes = rng.uniform(-30, 30, (2, 10, 2))
    return Strokes.concatenate(
        [
            Strokes.lines(sample_points(10), sample_points(10)),
            Strokes.arcs(sample_points(5), rng.uniform(1, 30, 5)),
            Strokes.ellipses(sample_points(10), *axes, rng.uniform(0, 6, 10), rng.uniform(-6, 6, 10)),
            Strokes.curves(sample_points(5, 6)),
        ]
    )


def make_random_polygons(rng):
    polygons = shapely.make_valid(shapely.polygons(rng.uniform(0, 100, (4, 5, 2))), method="structure")
    return shapely.difference(polygons, shapely.box(45, 45, 55, 55))


def convert_to_lines(strokes):
    flat = strokes.flattened(max_angle=0.01)
    return np.array([shapely.LineString(points) for points in np.split(flat.points, flat.offsets[1:])[:-1]], object)


def assert_same_geometry(pieces, source, expected):
    actual = convert_to_lines(pieces)
    assert np.bincount(source, shapely.length(actual), len(expected)) == pytest.approx(
        shapely.length(expected), abs=0.1
    )
    assert shapely.covers(shapely.buffer(expected, 0.1)[source], actual).all()


@pytest.mark.parametrize("seed", range(5))
def test_clip_to_regions_random_strokes_matches_shapely(seed):
    rng = np.random.default_rng(seed)
    strokes, regions = make_random_strokes(rng), make_random_polygons(rng)
    region_index = rng.integers(-1, len(regions), len(strokes))
    lines = convert_to_lines(strokes)
    expected = np.where(region_index < 0, lines, shapely.intersection(lines, regions[region_index]))
    assert_same_geometry(*clip_to_regions(strokes, regions, region_index), expected)


@pytest.mark.parametrize("seed", range(5))
def test_remove_covered_strokes_random_strokes_matches_shapely(seed):
    rng = np.random.default_rng(seed)
    strokes, masks = make_random_strokes(rng), make_random_polygons(rng)
    order, mask_order = rng.integers(0, 5, len(strokes)), np.arange(1, 5)
    covers = [shapely.union_all(masks[mask_order > value]) for value in order]
    expected = shapely.difference(convert_to_lines(strokes), covers)
    assert_same_geometry(*remove_covered_strokes(strokes, order, masks, mask_order), expected)


def test_clip_to_regions_circle_across_its_start_gives_one_arc():
    actual, _ = clip_to_regions(Strokes.arcs([0, 0], 10), [shapely.box(0, -20, 20, 20)])
    assert actual.shape.tolist() == [Shape.ARC]
    assert actual.ends[0] == pytest.approx(np.array([[0, -10], [0, 10]]), abs=1e-5)


def test_remove_covered_strokes_line_on_border_is_kept():
    strokes = Strokes.lines([[0, 0], [0, 5]], [[10, 0], [10, 5]])
    _, source = remove_covered_strokes(strokes, np.zeros(2), [shapely.box(0, 0, 10, 10)], np.ones(1))
    assert source.tolist() == [0]


def test_visibility_without_polygons_changes_nothing():
    strokes = Strokes.lines([0, 0], [1, 1])
    assert len(remove_covered_strokes(strokes, np.zeros(1), [], np.zeros(0))[0]) == 1
    assert len(clip_to_regions(strokes, [shapely.Polygon()])[0]) == 0
    assert find_covered_texts(Texts(), np.zeros(0), [], np.zeros(0)).tolist() == []


def test_find_covered_texts_only_earlier_texts_under_mask_are_hidden():
    content = np.array(["under", "above", "beside", "starts outside"], TEXT)
    position = np.array([[10, 10], [10, 10], [10, 60], [-15, 10]], float)
    texts = Texts(content, position, np.full(4, 2.5), np.zeros(4), np.zeros(4, np.int32))
    actual = find_covered_texts(texts, np.array([0, 2, 0, 0]), [shapely.box(0, 0, 50, 50)], np.array([1]))
    assert actual.tolist() == [True, False, False, True]
