import numpy as np
import pytest

from planspot.core import Strokes, make_transform
from planspot.models.graph.chains import find_chains
from planspot.models.graph.features import EDGE_FEATURES, NODE_FEATURES, PIXEL_MM, FeatureExtractor, render_tiles
from planspot.models.graph.structure import FAR, NEAR, Graph


def explode_polyline(points, rng):
    """Return a polyline as separate lines, in random order and direction."""
    pairs = np.stack([points[:-1], points[1:]], 1)[rng.permutation(len(points) - 1)]
    flip = rng.random(len(pairs)) < 0.5
    pairs[flip] = pairs[flip, ::-1]
    return Strokes.lines(pairs[:, 0], pairs[:, 1])


def sample_circle(radius, sweep, item_count):
    angles = np.linspace(0, sweep, item_count + 1)
    return radius * np.c_[np.cos(angles), np.sin(angles)]


def make_random_strokes(rng, item_count=150):
    starts = rng.uniform(0, 12_000, (item_count, 2))
    lines = Strokes.lines(starts, starts + rng.normal(0, 1500, (item_count, 2)))
    arcs = Strokes.arcs(rng.uniform(0, 12_000, (20, 2)), rng.uniform(100, 900, 20), rng.uniform(0, 6, 20), 1.5)
    return Strokes.concatenate([lines, arcs])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("sweep", [np.pi / 2, 2 * np.pi], ids=["swing", "circle"])
def test_find_chains_exploded_arc_gives_one_chain_with_its_circle(seed, sweep):
    chains = find_chains(explode_polyline(sample_circle(900, sweep, 40), np.random.default_rng(seed)))

    assert len(chains.paths) == 1
    assert chains.paths.lengths[0] == pytest.approx(900 * sweep, rel=0.002)
    centre, radius = Graph.from_paths(chains.paths).nodes.fit_circles()
    assert radius == pytest.approx(900, rel=0.05)
    assert np.abs(centre).max() < 45


def test_find_chains_corners_and_junctions_end_a_chain():
    corner = Strokes.lines([[0, 0], [100, 0]], [[100, 0], [100, 100]])
    junction = Strokes.lines([[0, 500], [100, 500], [100, 500]], [[100, 500], [200, 500], [100, 600]])

    assert len(find_chains(Strokes.concatenate([corner, junction])).paths) == 5


def test_find_chains_duplicates_and_short_strokes_merge():
    strokes = Strokes.lines([[0, 0], [1000, 0], [0, 5000], [3, 5003]], [[1000, 0], [0, 0], [1000, 5000], [6, 5006]])

    original, reversed_copy, distant, short_stroke = find_chains(strokes).chain_index

    assert original == reversed_copy != distant == short_stroke


def test_find_chains_box_diagonals_stay_separate():
    assert len(find_chains(Strokes.lines([[0, 0], [0, 400]], [[400, 400], [400, 0]])).paths) == 2


def test_find_chains_only_short_strokes_gives_no_chain():
    assert len(find_chains(Strokes.lines([0, 0], [1, 1])).paths) == 0


@pytest.mark.parametrize("seed", range(4))
def test_feature_extractor_rotation_and_translation_preserve_features(seed):
    rng = np.random.default_rng(seed)
    strokes = make_random_strokes(rng)
    moved = strokes.apply_transform(make_transform(5e8, -3e8, rng.uniform(0, 6)))

    def extract_features(transformed):
        extractor = FeatureExtractor(Graph.from_paths(find_chains(transformed).paths))
        nodes, edges = extractor.compute_node_features(), extractor.compute_edge_features()
        assert nodes.shape[1:] == (NODE_FEATURES,)
        assert edges.shape[1:] == (NEAR + FAR, EDGE_FEATURES)
        return np.sort(nodes, 0), edges.mean((0, 1))

    (nodes, edges), (moved_nodes, moved_edges) = extract_features(strokes), extract_features(moved)

    np.testing.assert_allclose(moved_nodes, nodes, atol=2e-3)
    np.testing.assert_allclose(moved_edges, edges, atol=0.01)


def test_find_neighbours_dense_detail_keeps_parallel_wall_face():
    rng = np.random.default_rng(0)
    dots = rng.uniform([0, 20], [800, 180], (2000, 2))
    faces = Strokes.lines([[0, 0], [0, 200]], [[800, 0], [800, 200]])
    chains = find_chains(Strokes.concatenate([faces, Strokes.lines(dots, dots + 15)]))
    graph = Graph.from_paths(chains.paths)

    seen = graph.nodes.chain[graph.neighbours[graph.nodes.chain == chains.chain_index[0]]]

    assert chains.chain_index[1] in seen


def test_render_tiles_lines_appear_at_node_positions():
    rows = np.arange(12) * 400.0
    graph = Graph.from_paths(Strokes.lines(np.c_[0 * rows, rows], np.c_[0 * rows + 3000, rows]))

    tiles = render_tiles(graph)

    x, y = tiles.position.astype(int).T
    is_tiled = tiles.tile < len(tiles.images) - 1
    assert is_tiled.any()
    assert (tiles.images[tiles.tile, y, x][is_tiled] > 0.2).all()
    assert (tiles.images[tiles.tile, y + round(200 / PIXEL_MM), x] == 0).all()
