"""The registered architectures and their presets, and the loading of model files."""

import json
import logging
import zipfile
import zlib
from functools import lru_cache
from pathlib import Path

from planspot.core import PlanspotError, Taxonomy
from planspot.models.architecture import Architecture, Spotter
from planspot.models.decoding import ScoreCalibrator
from planspot.models.graph.architecture import GraphArchitecture
from planspot.models.model_file import MODEL_FORMAT, RECORD_MEMBER, ModelFile, locate_model
from planspot.models.settings import ModelConfig, Settings
from planspot.models.symbol_model import SymbolModel
from planspot.models.tiled.architecture import TiledArchitecture
from planspot.storage import check_format_version

logger = logging.getLogger(__name__)

MAX_MODEL_BYTES = 4 << 30
# zipfile raises RuntimeError for a damaged compression method or encryption flag.
_DAMAGE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
)

ARCHITECTURES: dict[str, Architecture] = {
    architecture.config_type.ARCHITECTURE: architecture for architecture in (GraphArchitecture(), TiledArchitecture())
}
PRESETS = {name: preset for entry in ARCHITECTURES.values() for name, preset in entry.presets.items()}


def get_architecture(config: ModelConfig) -> Architecture:
    """Return the architecture that `config` describes."""
    return ARCHITECTURES[config.ARCHITECTURE]


def find_preset(name: str) -> Settings:
    """Return the settings of the preset `name`, ignoring case.

    Raises:
        PlanspotError: No preset has this name.
    """
    if name.lower() not in PRESETS:
        raise PlanspotError(f"{name!r} is not a preset; the presets are {', '.join(PRESETS)}")
    return PRESETS[name.lower()]


def load_model(model: Path | str | None = None) -> ModelFile:
    """Read a model file, given as for `locate_model`. This executes no code from the file.

    Raises:
        PlanspotError: The file is missing, damaged, too large or from a later release.
    """
    path = locate_model(model)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
                raise PlanspotError(f"{path}: the model exceeds the limit of {MAX_MODEL_BYTES >> 30} GiB")
            members = {name: archive.read(name) for name in archive.namelist()}
        record = json.loads(members.pop(RECORD_MEMBER))
        check_format_version(path, "model", record["format"], MODEL_FORMAT)
        # Files from release 0.1.0 do not name their architecture.
        name = record.get("architecture", "tiled" if "chunk_mm" in record["recipe"] else "graph")
        if name not in ARCHITECTURES:
            raise PlanspotError(f"{path}: unknown architecture {name!r}; upgrade planspot")
        config = ARCHITECTURES[name].config_type.from_dict(record["recipe"])
        calibrator = ScoreCalibrator(**{key: tuple(values) for key, values in record["judge"].items()})
        if not any(member.endswith(".onnx") for member in members):
            raise PlanspotError(f"{path}: the model is incomplete; it contains no ONNX graph")
        logger.debug("Loaded a %s model from %s", name, path)
        symbol_model = SymbolModel.from_dict(record["symbol_model"]) if record.get("symbol_model") else None
        taxonomy = Taxonomy.from_dict(record["taxonomy"])
        return ModelFile(config, taxonomy, calibrator, record["training"], members, symbol_model)
    except OSError as error:
        raise PlanspotError(f"{path}: cannot open the model: {error.strerror}") from error
    except _DAMAGE_ERRORS as error:
        raise PlanspotError(f"{path}: not a planspot model, or a damaged one") from error


def load_spotter(model: Path | str | None = None) -> Spotter:
    """Return a spotter for a model, given as for `locate_model`. It is cached until the file changes.

    Raises:
        PlanspotError: As for `load_model`.
    """
    path = locate_model(model)
    return _load_cached_spotter(path.resolve(), path.stat().st_mtime_ns if path.exists() else 0)


@lru_cache(2)
def _load_cached_spotter(path: Path, _modified_ns: int) -> Spotter:
    model = load_model(path)
    try:
        return get_architecture(model.config).make_spotter(model)
    except PlanspotError as error:
        raise PlanspotError(f"{path}: {error}") from error
    except _DAMAGE_ERRORS as error:
        raise PlanspotError(f"{path}: the model is incomplete ({type(error).__name__}: {error})") from error
