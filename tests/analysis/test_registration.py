import numpy as np
import pytest

from planspot.analysis import register_strokes
from planspot.core import Strokes, make_transform, transform_points
from planspot.generator import generate


def make_walls(seed):
    return generate(seed, building="house", area_m2=200).only("wall", "door", "window").drawing.strokes


@pytest.mark.parametrize("seed", range(6))
def test_register_strokes_recovers_similarity_transform(seed):
    rng, source = np.random.default_rng(seed), make_walls(seed)
    scale, angle, sign = rng.choice([0.5, 1, 2.5]), rng.uniform(-3, 3), (-1) ** seed
    expected = make_transform(*rng.uniform(-1e8, 1e8, 2), angle, scale, sign * scale)
    target = source.apply_transform(expected)[rng.permutation(len(source))]
    target = Strokes(target.points + rng.normal(0, 0.3, target.points.shape), target.offsets, target.sweep)

    actual = register_strokes(source, target)

    errors = transform_points(source.points, actual.matrix) - transform_points(source.points, expected)
    assert abs(errors).max() < 5
    assert (actual.scale, actual.angle) == pytest.approx((scale, angle), abs=1e-3)
    assert actual.is_mirrored == (sign < 0)
    assert min(actual.source_overlap, actual.target_overlap) > 0.98


def test_register_strokes_part_has_asymmetric_overlap():
    whole = make_walls(1)
    is_kept = whole.bounds[:, 2] < np.median(whole.bounds[:, 2])
    actual = register_strokes(whole[is_kept].apply_transform(make_transform(9000, 0, 0, 2, 2)), whole)
    assert actual.scale == pytest.approx(0.5)
    assert actual.source_overlap == 1
    assert actual.target_overlap == pytest.approx(whole.lengths[is_kept].sum() / whole.lengths.sum(), abs=0.06)


def test_register_strokes_unrelated_plans_have_little_overlap():
    actual = register_strokes(make_walls(1), make_walls(2))
    assert actual is None or min(actual.source_overlap, actual.target_overlap) < 0.3


@pytest.mark.parametrize("strokes", [Strokes.empty(), Strokes.lines((0, 0), (900, 0)), Strokes.arcs((0, 0), 500)])
def test_register_strokes_too_few_strokes_returns_none(strokes):
    assert register_strokes(strokes, make_walls(1)) is None
    assert register_strokes(make_walls(1), strokes) is None
