"""Datasets: building from an archive of layered drawings, Parquet storage, and the public datasets' formats."""

from planspot.datasets.builder.annotation import Settings
from planspot.datasets.builder.incremental import build
from planspot.datasets.builder.layer_survey import LayerRow, LayerSurvey, survey_layers
from planspot.datasets.builder.report import BuildReport
from planspot.datasets.conversion import EXPORT_FORMATS, export_dataset, import_dataset
from planspot.datasets.dataset import SPLITS, Dataset, Sample
from planspot.datasets.loading import is_dataset, load, load_predictions
from planspot.datasets.statistics import Statistics, compute_statistics

__all__ = [
    "EXPORT_FORMATS",
    "SPLITS",
    "BuildReport",
    "Dataset",
    "LayerRow",
    "LayerSurvey",
    "Sample",
    "Settings",
    "Statistics",
    "build",
    "compute_statistics",
    "export_dataset",
    "import_dataset",
    "is_dataset",
    "load",
    "load_predictions",
    "survey_layers",
]
