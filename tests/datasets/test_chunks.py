import numpy as np
import pytest
import shapely

from planspot import datasets, generator, writers
from planspot.core import Drawing, LimitError, Shape, Spotting, Strokes
from planspot.core.arrays import compute_ragged_indices
from planspot.datasets.builder.preparation import cut_chunks


def cut_strokes(strokes, size=1000, overlap=0):
    return list(
        cut_chunks(
            datasets.Sample.from_spotting("a", "a", Spotting.from_drawing(Drawing.of(strokes)), (0, 0)), size, overlap
        )
    )


@pytest.mark.parametrize("overlap", [0, 300])
@pytest.mark.parametrize("seed", range(3))
def test_cut_chunks_random_strokes_match_shapely_intersection(seed, overlap):
    rng = np.random.default_rng(seed)
    centres = rng.uniform(1200, 2800, (20, 2))
    u, v = rng.uniform(-800, 800, (2, 20, 2))
    strokes = Strokes.concatenate(
        [
            Strokes.lines(*rng.uniform(0, 4000, (2, 20, 2))),
            Strokes.curves(rng.uniform(0, 4000, (8, 6, 2))),
            Strokes.arcs(centres, rng.uniform(50, 1100, 20)),
            Strokes.ellipses(centres, u, v, rng.uniform(0, 6, 20), rng.uniform(-6, 6, 20)),
        ]
    )
    flattened = strokes.flattened(0.01)
    lines = shapely.linestrings(flattened.points, indices=compute_ragged_indices(flattened.counts)[0])
    for chunk in cut_strokes(strokes, overlap=overlap):
        pieces, (x, y) = chunk.spotting.drawing.strokes, chunk.corner_mm
        expected = shapely.length(shapely.intersection(lines, shapely.box(x, y, x + 1000, y + 1000)))
        assert np.bincount(chunk.stroke, pieces.lengths, len(lines)) == pytest.approx(expected, rel=0.002, abs=2)
        assert pieces.bounds.min() > -1e-6 and pieces.bounds.max() < 1000 + 1e-6


def test_cut_chunks_border_strokes_count_once_and_arcs_stay_arcs():
    square = [(0, 0), (2000, 0), (2000, 1000), (0, 1000), (0, 0)]
    circles = Strokes.arcs([(1000, 1000), (500, 500)], [400, 500])
    chunks = cut_strokes(
        Strokes.concatenate([Strokes.lines((1000, 0), (1000, 2000)), Strokes.curves([square]), circles])
    )
    lengths = sum(np.bincount(chunk.stroke, chunk.spotting.drawing.strokes.lengths, 4) for chunk in chunks)
    assert lengths == pytest.approx([2000, 6000, 800 * np.pi, 1000 * np.pi])
    assert [shape for chunk in chunks for shape in chunk.spotting.drawing.strokes.shape[chunk.stroke == 2]] == [
        Shape.ARC
    ] * 4


def test_cut_chunks_implausible_extent_raises():
    with pytest.raises(LimitError, match="check its units"):
        cut_strokes(Strokes.lines((0, 0), (1e8, 1e8)))


@pytest.mark.parametrize(("seed", "building"), [(1, "house"), (2, "office"), (3, "structure"), (4, None), (5, None)])
def test_build_generated_drawing_preserves_labels_and_instances(tmp_path, seed, building):
    plan = generator.generate(seed, building=building, area_m2=250, standard_layers=True)
    writers.write_output(plan, tmp_path / "archive/plan.dxf")
    datasets.build(tmp_path / "archive", tmp_path / "set", datasets.Settings(anonymous=False, units="mm"), workers=1)
    (whole,) = datasets.load(tmp_path / "set", whole=True)

    # The other classes also occur outside the plan's view.
    is_building = np.array([entry.group not in ("notation", "site", "other") for entry in plan.taxonomy.classes])

    def sum_class_lengths(spotting):
        return np.bincount(spotting.label, spotting.drawing.strokes.lengths, len(is_building))[is_building]

    def list_symbol_boxes(spotting):
        corner = np.tile(spotting.drawing.strokes.bounds[is_building[spotting.label], :2].min(0), 2)
        return sorted(
            (symbol.name, *(np.array(symbol.bbox_mm) - corner + 0.013).round(1))
            for symbol in spotting[is_building[spotting.label]].symbols
        )

    assert sum_class_lengths(whole) == pytest.approx(sum_class_lengths(plan), rel=1e-4)
    assert list_symbol_boxes(whole) == list_symbol_boxes(plan)
    assert sum(map(sum_class_lengths, datasets.load(tmp_path / "set"))) == pytest.approx(
        sum_class_lengths(plan), rel=0.02
    )
