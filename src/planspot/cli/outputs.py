"""The writing of a command's output files, by way of `storage.claim_outputs`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from planspot.cli.terminal import print_warning

if TYPE_CHECKING:
    from planspot import Result
    from planspot.storage import OutputSet


def write_outputs(outputs: "OutputSet", render: Callable[[str], str | bytes]) -> dict[str, Path]:
    """Write `render(suffix)` to each of `outputs`, warn if they were renamed, and return their paths by suffix."""
    outputs.write_files(render)
    if outputs.conflict:
        print_warning(outputs.conflict.format_message())
    return outputs.paths


def write_report(output_directory: Path, stem: str, source: Path, contents: dict[str, str]) -> dict[str, Path]:
    """Write `contents`, keyed by suffix, as the report on `source`, and return the paths by suffix."""
    from planspot.storage import claim_outputs

    return write_outputs(claim_outputs(output_directory, stem, contents, source), contents.__getitem__)


def write_result(
    result: "Result", source: Path, output_directory: Path, stem: str, suffixes: Sequence[str]
) -> dict[str, Path]:
    """Write the result for the drawing `source` in the formats `suffixes`, and return the paths by suffix."""
    from planspot import writers

    outputs = writers.save_outputs(result.takeoff, source, output_directory, stem, suffixes)
    if outputs.conflict:
        print_warning(outputs.conflict.format_message())
    return outputs.paths
