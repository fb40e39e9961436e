"""`planspot spot` and `planspot example`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from planspot.cli import options
from planspot.cli.report import print_drawing_report
from planspot.cli.terminal import make_progress_bar, output, print_error, print_warning, sanitise_text

if TYPE_CHECKING:
    from planspot.analysis import Heights, Schedule
    from planspot.pipeline import Pipeline
    from planspot.storage import OutputSet


class _FileReport(NamedTuple):
    schedule: "Schedule"
    outputs: "OutputSet"
    layers: tuple[str, ...]
    blocks: tuple[str, ...]


def spot(
    context: typer.Context,
    sources: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="DWG, DXF, PDF or SVG files, or directories.")
    ],
    output_directory: options.OutputDirectory = Path("results"),
    formats: options.Formats = None,
    region: Annotated[
        str | None, typer.Option(metavar="VIEW", help="Keep one view: its number, title, or x0,y0,x1,y1 in mm.")
    ] = None,
    display_units: options.DisplayUnits = options.DisplayUnitsChoice.AUTO,
    heights: options.Heights = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    units: options.Units = None,
    scale: options.Scale = None,
    pages: options.Pages = None,
    xref_folders: options.XrefFolders = None,
    dwg_reader: options.DwgReader = "auto",
    priors: options.Priors = options.PriorsChoice.AUTO,
    layers: options.Layers = None,
    model: options.Model = None,
) -> None:
    """Count the symbols of drawings, and write a JSON result and a page for each."""
    from planspot import storage

    files = storage.find_drawings(sources)
    if not ray and (len(files) == 1 or workers == 1):
        from planspot.readers import start_worker

        start_worker()
    from planspot.analysis import Heights
    from planspot.core import PlanspotError
    from planspot.pipeline import Failure, run_file_tasks

    suffixes, pipeline = options.parse_formats(formats), options.make_pipeline(context)
    storage.check_output_directory(output_directory)
    items = [
        (file, (file.absolute() if ray else file, stem))
        for file, stem in zip(files, storage.make_result_stems(files), strict=True)
    ]
    if ray:  # The cluster's processes have another working directory.
        pipeline, output_directory = pipeline.resolve_paths(), output_directory.absolute()
    task = partial(_spot_file, pipeline, region, Heights.parse_values(heights), output_directory, suffixes)
    outcomes = run_file_tasks(task, items, workers, ray)
    layer_names, block_names = set[str](), set[str]()
    failure_count = 0
    with make_progress_bar() as progress:
        for outcome in progress.track(outcomes, len(files), description="Spotting"):
            if isinstance(outcome, Failure):
                print_error(PlanspotError(outcome.reason))
                failure_count += 1
                continue
            layer_names.update(outcome.layers)
            block_names.update(outcome.blocks)
            print_drawing_report(outcome.schedule)
            if outcome.outputs.conflict:
                print_warning(outcome.outputs.conflict.format_message())
            output.print(sanitise_text(f"Open {outcome.outputs.paths['html']}"), end="\n\n")
    if layer_names:
        for diagnostic in pipeline.name_table.report_unused_rules(layer_names, block_names):
            print_warning(diagnostic.format_message())
    if failure_count:
        raise typer.Exit(1)


def example(
    context: typer.Context,
    output_directory: options.OutputDirectory = Path("results"),
    formats: options.Formats = None,
    display_units: options.DisplayUnits = options.DisplayUnitsChoice.AUTO,
) -> None:
    """Spot the bundled example plan."""
    from planspot import EXAMPLE

    spot(context, [EXAMPLE], output_directory, formats)


def _spot_file(
    pipeline: "Pipeline",
    region: str | None,
    heights: "Heights",
    output_directory: Path,
    suffixes: list[str],
    item: tuple[Path, str],
) -> _FileReport:
    """Label one file and write its outputs. This may run in a worker process, so it prints nothing."""
    from planspot import api, writers

    file, stem = item
    whole = api.Result.from_spotting(pipeline.spot_file(file))
    result = whole.region(region) if region else whole
    takeoff = result.takeoff.assume_heights(heights)
    outputs = writers.save_outputs(takeoff, file, output_directory, stem, suffixes)
    return _FileReport(takeoff.schedule, outputs, whole.drawing.layers, whole.drawing.blocks)


def register_commands(app: typer.Typer) -> None:
    app.command()(spot)
    app.command()(example)
