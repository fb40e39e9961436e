"""File plumbing: atomic writes, format versions, CSV tables, file discovery and output paths."""

from planspot.storage.atomic import open_atomic_path, write_atomically
from planspot.storage.csv_tables import format_csv, read_rows, write_rows
from planspot.storage.discovery import DRAWING_SUFFIXES, EXPORT_INFIX, find_drawings
from planspot.storage.output_paths import make_result_path, make_result_stems
from planspot.storage.outputs import OutputSet, check_output_directory, claim_outputs
from planspot.storage.versions import check_format_version, read_json

__all__ = [
    "DRAWING_SUFFIXES",
    "EXPORT_INFIX",
    "OutputSet",
    "check_format_version",
    "check_output_directory",
    "claim_outputs",
    "find_drawings",
    "format_csv",
    "make_result_path",
    "make_result_stems",
    "open_atomic_path",
    "read_json",
    "read_rows",
    "write_atomically",
    "write_rows",
]
