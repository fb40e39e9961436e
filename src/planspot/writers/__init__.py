"""Output formats, and the reader of saved JSON results."""

from planspot.writers.changes import CHANGE_FORMATS
from planspot.writers.index_page import render_index_page
from planspot.writers.legacy_outputs import find_legacy_outputs
from planspot.writers.registry import FORMATS, render_output, save_outputs, select_formats, write_output
from planspot.writers.result import build_result_dict, build_summary
from planspot.writers.result_reader import SavedResult, load_result, read_result
from planspot.writers.workbook import render_workbook

__all__ = [
    "CHANGE_FORMATS",
    "FORMATS",
    "SavedResult",
    "build_result_dict",
    "build_summary",
    "find_legacy_outputs",
    "load_result",
    "read_result",
    "render_index_page",
    "render_output",
    "render_workbook",
    "save_outputs",
    "select_formats",
    "write_output",
]
