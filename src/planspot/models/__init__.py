"""Model files and the architectures that run them.

Importing this package does not import torch. Training also uses the modules `network`, which does, and `samples`.
"""

from planspot.models.architecture import Architecture, Sampler, Spotter
from planspot.models.decoding import ScoreCalibrator
from planspot.models.model_file import MODEL_FILE_NAME, WEIGHTS_MEMBER, ModelFile, locate_model
from planspot.models.registry import PRESETS, find_preset, get_architecture, load_model, load_spotter
from planspot.models.scale_selection import find_best_scale
from planspot.models.settings import Settings

__all__ = [
    "MODEL_FILE_NAME",
    "PRESETS",
    "WEIGHTS_MEMBER",
    "Architecture",
    "ModelFile",
    "Sampler",
    "ScoreCalibrator",
    "Settings",
    "Spotter",
    "find_best_scale",
    "find_preset",
    "get_architecture",
    "load_model",
    "load_spotter",
    "locate_model",
]
