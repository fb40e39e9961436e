import json
import zipfile

import pytest

from planspot.core import PlanspotError, Taxonomy
from planspot.models import PRESETS, ModelFile, ScoreCalibrator, load_model
from planspot.models.model_file import SHIPPED_MODEL_PATH


def write_model(path, **changes):
    with zipfile.ZipFile(SHIPPED_MODEL_PATH) as shipped, zipfile.ZipFile(path, "w") as archive:
        record = json.loads(shipped.read("model.json"))
        del record["architecture"]
        archive.writestr("model.json", json.dumps(record | changes))
        archive.writestr("stage.onnx", b"")
    return path


@pytest.mark.parametrize("name", PRESETS)
def test_load_model_saved_config_round_trips(name, tmp_path):
    config = PRESETS[name].recipe
    ModelFile(config, Taxonomy.default(), ScoreCalibrator(), {}, {"stage.onnx": b""}).save(tmp_path / "model.zip")
    assert load_model(tmp_path).config == config


def test_load_model_without_architecture_key_infers_it(tmp_path):
    assert load_model(write_model(tmp_path / "graph.zip")).config.ARCHITECTURE == "graph"
    assert load_model(write_model(tmp_path / "tiled.zip", recipe={"chunk_mm": 8000})).config.ARCHITECTURE == "tiled"


def test_load_model_unknown_architecture_raises(tmp_path):
    with pytest.raises(PlanspotError, match="unknown architecture 'mesh'"):
        load_model(write_model(tmp_path / "model.zip", architecture="mesh"))
