import json

import numpy as np
import pytest

from planspot import datasets
from planspot.core import Drawing, ReadError, Spotting, Strokes, Taxonomy


def load_segments(tmp_path, segments):
    drawing = Drawing.of(Strokes.lines(np.zeros((4, 2)), np.ones((4, 2))))
    truth = Spotting.from_drawing(drawing, taxonomy=Taxonomy.from_dict({"pump": {"countable": True}, "other": {}}))
    (tmp_path / "result.json").write_text(json.dumps({"segments": segments}))
    return datasets.load_predictions(tmp_path / "result.json", truth)


def test_load_predictions_requires_only_class_and_entities(tmp_path):
    segments = [
        {"class": "door", "score": 0.5, "entities": [0, "1:3", "absent"]},
        {"class": "window", "entities": ["1", "2"]},
    ]
    actual = load_segments(tmp_path, segments).symbols
    expected = [("door", [0, 1], 0.5), ("window", [2], 1)]
    assert [(symbol.name, symbol.rows.tolist(), symbol.score) for symbol in actual] == expected


def test_load_predictions_non_default_class_uses_truth_taxonomy(tmp_path):
    assert load_segments(tmp_path, [{"class": "pump", "entities": ["3"]}]).counts() == {"pump": 1}


def test_load_predictions_unknown_class_raises(tmp_path):
    with pytest.raises(ReadError, match=r"result\.json: 'valve' is not a class"):
        load_segments(tmp_path, [{"class": "valve", "entities": ["3"]}])
