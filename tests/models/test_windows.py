"""Decoding and merging, with stubs in place of the network."""

from dataclasses import replace

import numpy as np
import pytest
from tiny_training import make_room, make_spotting

from planspot.core import UNKNOWN, Drawing, Evidence, Strokes, Taxonomy, make_transform
from planspot.metrics import evaluate
from planspot.models.tiled.config import TiledModelConfig
from planspot.models.tiled.decoding import ChunkPrediction, decode_outputs
from planspot.models.tiled.inference import TiledSpotter
from planspot.rules import NameTable

TAXONOMY = Taxonomy.default()
DOOR, WALL, OTHER = map(TAXONOMY.index, ("door", "wall", "other"))
CONFIG = TiledModelConfig(chunk_mm=8000, pixels=0)


class OracleSpotter(TiledSpotter):
    """Returns the true labels of each window, with new instance numbers per window."""

    def __init__(self, truth, corrupt=lambda chunk, prediction: prediction):
        super().__init__(CONFIG, TAXONOMY, None)
        self.truth, self.corrupt, self.windows = truth, corrupt, 0

    def predict_chunk(self, chunk, priors=False):
        self.windows += 1
        seen = self.truth[chunk.ids.astype(int)]
        instance = np.where(seen.instance == UNKNOWN, UNKNOWN, seen.instance + 1000 * self.windows)
        return self.corrupt(chunk, ChunkPrediction(seen.label, instance, np.full(len(seen), 0.9)))


def make_scattered_doors(seed, count=40):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-15_000, 15_000, (count, 1, 2)) + rng.uniform(-1e7, 1e7, 2)
    doors = [("door", Strokes.lines(*(corner + rng.uniform(0, 1500, (2, 4, 2))))) for corner in corners]
    return make_spotting([*doors, ("wall", Strokes.lines(corners[:5, 0], corners[5:10, 0]))])


@pytest.mark.parametrize("seed", range(5))
def test_spot_symbol_on_window_border_counts_once(seed):
    truth = make_scattered_doors(seed)
    oracle = OracleSpotter(truth)
    result = oracle.spot(truth.drawing)
    assert oracle.windows > 20
    assert result.counts() == {"door": 40}
    assert evaluate([(truth, result)]).pq == pytest.approx(100)


def test_spot_errors_at_window_borders_are_outvoted():
    def corrupt(chunk, prediction):
        is_cut = ((chunk.strokes.bounds < 1e-3) | (chunk.strokes.bounds > 8000 - 1e-3)).any(1) & (
            prediction.label == DOOR
        )
        label = np.where(is_cut, TAXONOMY.index("window"), prediction.label)
        return ChunkPrediction(label, np.where(is_cut, np.arange(len(label)), prediction.instance), prediction.score)

    truth = make_scattered_doors(7)
    assert evaluate([(truth, OracleSpotter(truth, corrupt).spot(truth.drawing))]).pq == pytest.approx(100)


def test_spot_symbol_longer_than_window_counts_once():
    x = np.arange(0, 30_000, 280.0)
    truth = make_spotting(
        [("stair", Strokes.lines(np.c_[x, 0 * x + y], np.c_[x, 0 * x + y + 1200])) for y in (0, 1500)]
    )
    assert OracleSpotter(truth).spot(truth.drawing).counts() == {"stair": 2}


@pytest.mark.parametrize("shift", [0, -1e6])
def test_spot_single_chunk_at_any_position_uses_one_window(shift):
    oracle = OracleSpotter(make_room(0))
    assert oracle.spot(make_room(0).drawing.apply_transform(make_transform(shift))).counts() == {"door": 2, "column": 2}
    assert oracle.windows == 1


def test_spot_empty_drawing_gives_empty_result():
    assert len(OracleSpotter(make_room(0)).spot(Drawing.of(Strokes.empty()))) == 0


def test_spot_layer_name_overrides_model():
    truth = make_room(0)
    drawing = replace(
        truth.drawing, layers=("0", "A-COLS"), layer=(truth.label == TAXONOMY.index("column")).astype(int)
    )

    def miss_columns(chunk, prediction):
        label, instance = (
            np.where(chunk.layer, OTHER, prediction.label),
            np.where(chunk.layer, UNKNOWN, prediction.instance),
        )
        return ChunkPrediction(label, instance, np.where(chunk.layer, 0.4, 0.95))

    assert OracleSpotter(truth, miss_columns).spot(drawing).counts() == {"door": 2}
    result = OracleSpotter(truth, miss_columns).spot(drawing, NameTable.default())
    assert result.counts() == {"door": 2, "column": 2}
    assert set(result.only("column").evidence) == {Evidence.LAYER}


def make_logits(*labels, strength=9.0):
    return np.eye(len(TAXONOMY))[list(labels)] * np.reshape(strength, (-1, 1))


def test_spot_strokes_beyond_limit_copy_nearest():
    strokes = Strokes.lines([[0, 0], [5000, 0], [5100, 50], [100, 50]], [[900, 0], [5900, 0], [5110, 50], [110, 50]])
    outputs = {"classes": make_logits(DOOR, WALL), "masks": np.array([[9.0, -9], [-9, 9]])}
    spotter = TiledSpotter(replace(CONFIG, most_strokes=2), TAXONOMY, lambda inputs: outputs)
    assert spotter.spot(Drawing.of(strokes)).label.tolist() == [DOOR, WALL, WALL, DOOR]


def test_decode_outputs_occluded_and_background_queries_are_dropped():
    masks = 9.0 * np.array([[1, 1, -1, -1, -1], [1, 1, 1, -1, -1], [-1, -1, -1, 1, -1], [1, 1, 1, 1, 1]])
    outputs = {"classes": make_logits(DOOR, DOOR, WALL, OTHER, strength=[9, 5, 9, 20]), "masks": masks}
    prediction = decode_outputs(outputs, {}, CONFIG, TAXONOMY)
    assert prediction.label.tolist() == [DOOR, DOOR, OTHER, WALL, OTHER]
    assert prediction.instance.tolist() == [0, 0, UNKNOWN, UNKNOWN, UNKNOWN]


def test_decode_outputs_votes_for_one_centre_form_one_instance():
    centres, shifts = np.c_[[1, 2, 2.1, 3], np.zeros(4)] / 8, np.c_[[0.5, -0.45, 0.5, -0.5], np.zeros(4)]
    outputs = {"stroke_classes": make_logits(*[DOOR] * 4), "shifts": shifts}
    assert decode_outputs(outputs, {"centres": centres}, replace(CONFIG, head="votes"), TAXONOMY).instance.tolist() == [
        0,
        0,
        1,
        1,
    ]


def test_decode_outputs_only_confident_links_within_class_join():
    outputs = {
        "stroke_classes": make_logits(DOOR, DOOR, DOOR, WALL),
        "links": np.array([[2, 9], [0.5, 0], [9, 9], [9, 9]]),
    }
    inputs = {"neighbours0": np.array([[1, 3], [2, 0], [3, -1], [0, 2]])}
    assert decode_outputs(outputs, inputs, replace(CONFIG, head="links"), TAXONOMY).instance.tolist() == [
        0,
        0,
        1,
        UNKNOWN,
    ]
