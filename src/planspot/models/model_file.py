"""The model file: a zip archive of ONNX graphs, the weights for fine-tuning and a JSON record."""

import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Generic

from planspot.core import Taxonomy
from planspot.models.decoding import ScoreCalibrator
from planspot.models.settings import Config
from planspot.models.symbol_model import SymbolModel
from planspot.storage import open_atomic_path

MODEL_FORMAT = 2  # Format 1 has no symbol model.
MODEL_FILE_NAME = "model.zip"
RECORD_MEMBER = "model.json"
WEIGHTS_MEMBER = "weights.safetensors"
SHIPPED_MODEL_PATH = Path(__file__).with_name(MODEL_FILE_NAME)


@dataclass(frozen=True, eq=False)
class ModelFile(Generic[Config]):
    """The contents of a model file."""

    config: Config
    taxonomy: Taxonomy
    calibrator: ScoreCalibrator
    training: dict[str, Any]  # The settings and data digest of the run that produced it.
    members: dict[str, bytes]  # The graphs, as NAME.onnx, and WEIGHTS_MEMBER.
    symbol_model: SymbolModel | None = None  # Where there is one, it replaces `calibrator`.

    def save(self, path: Path) -> None:
        """Write the model to `path` atomically."""
        record = {
            "format": MODEL_FORMAT,
            "architecture": self.config.ARCHITECTURE,
            "recipe": asdict(self.config),
            "taxonomy": self.taxonomy.to_dict(),
            "judge": asdict(self.calibrator),
            "symbol_model": self.symbol_model and asdict(self.symbol_model),
            "training": self.training,
        }
        # Members are not deflated: weights barely compress, and every command would have to inflate them.
        with open_atomic_path(path) as temporary_path, zipfile.ZipFile(temporary_path, "w") as archive:
            for name, content in ({RECORD_MEMBER: json.dumps(record, indent=1).encode()} | self.members).items():
                archive.writestr(zipfile.ZipInfo(name), content)


def locate_model(model: Path | str | None) -> Path:
    """Return the path of the model file for a file path, a run directory, or the shipped model (None or "shipped")."""
    if model is None or model == "shipped":
        return SHIPPED_MODEL_PATH
    return Path(model) / MODEL_FILE_NAME if Path(model).is_dir() else Path(model)
