"""The steps from a file to a labelled drawing, and the executors that run them over many files."""

from planspot.pipeline.executors import Failure, run_tasks
from planspot.pipeline.files import run_file_tasks
from planspot.pipeline.pipeline import Pipeline
from planspot.readers import ReadOptions

__all__ = ["Failure", "Pipeline", "ReadOptions", "run_file_tasks", "run_tasks"]
