"""`planspot dataset`: build, layers, stats, import and export."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from planspot.cli import options
from planspot.cli.outputs import write_report
from planspot.cli.terminal import output, print_tables, print_warning, sanitise_text, show_progress

if TYPE_CHECKING:
    from planspot.datasets import BuildReport, Settings

MAX_LISTED = 10  # rejected drawings in the terminal, and layers of each; the report has them all

Archive = Annotated[Path, typer.Argument(metavar="ARCHIVE", help="A directory of drawings, searched recursively.")]
DatasetPath = Annotated[
    Path, typer.Argument(metavar="DATASET", help="A built dataset, or FloorPlanCAD or ArchCAD files.")
]
OutputDirectory = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The directory to write.")]
Native = Annotated[bool, typer.Option("--native", help="Keep a public dataset's own classes.")]
NoModel = Annotated[bool, typer.Option("--no-model", help="Use the names alone, which is faster.")]
Classes = Annotated[Path | None, typer.Option("--taxonomy", metavar="TOML", help="Your own classes.")]
Scales = Annotated[Path | None, typer.Option(metavar="CSV", help="Columns drawing, and units or scale.")]


def build_dataset(
    archive: Archive,
    output_directory: OutputDirectory,
    layers: options.Layers = None,
    max_deviation: Annotated[float, typer.Option(help="The maximum fraction of unknown layers.")] = 0.05,
    chunk_size: Annotated[float, typer.Option(metavar="METRES", min=1, max=1000, help="A chunk's side.")] = 14,
    overlap: Annotated[float, typer.Option(metavar="METRES", help="How far neighbouring chunks overlap.")] = 0,
    seed: Annotated[int | None, typer.Option(help="Determines the splits. Default: the last one, or 0.")] = None,
    types: Annotated[Path | None, typer.Option(metavar="CSV", help="Columns drawing and building_type.")] = None,
    scales: Scales = None,
    splits: Annotated[Path | None, typer.Option(metavar="CSV", help="Columns drawing, and split or project.")] = None,
    licence: Annotated[str | None, typer.Option(metavar="ID", help="For the dataset card, such as cc-by-4.0.")] = None,
    keep_names: Annotated[bool, typer.Option("--keep-names", help="Do not anonymise.")] = False,
    private: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For files that identify the sources. Default: DIR.private.")
    ] = None,
    redo: Annotated[bool, typer.Option("--redo", help="Process unchanged drawings again.")] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Remove drawings that are not in ARCHIVE or no longer pass.")
    ] = False,
    taxonomy: Classes = None,
    units: options.Units = None,
    model: options.Model = None,
    no_model: NoModel = False,
    cross_check: Annotated[
        bool, typer.Option("--cross-check", help="Run the model on every stroke, to flag names that it contradicts.")
    ] = False,
    workers: options.Workers = None,
    ray: options.Ray = None,
) -> None:
    """Build a training set from layered drawings. Run it again to resume or update the build."""
    from planspot import datasets
    from planspot.core import PlanspotError

    if cross_check and no_model:
        raise PlanspotError("give --cross-check or --no-model, not both")
    settings = replace(
        _make_settings(layers, taxonomy, units, model, no_model),
        max_deviation=max_deviation,
        chunk_mm=1000 * chunk_size,
        overlap_mm=1000 * overlap,
        anonymous=not keep_names,
        cross_check=cross_check,
    )
    with show_progress("Building") as progress:
        report = datasets.build(
            archive,
            output_directory,
            settings,
            seed=seed,
            types=types,
            scales=scales,
            splits=splits,
            licence=licence,
            private=private,
            workers=workers,
            ray_address=ray,
            redo=redo,
            prune=prune,
            progress=progress,
        )
    _print_report(report)
    if not report.select_outcomes("passed"):
        has_unknown_layers = any(outcome.deviation > max_deviation for outcome in report.outcomes)
        remedy = "; make a table with `planspot dataset layers` for --layers" if has_unknown_layers else ""
        raise PlanspotError(f"{archive}: no drawing passed{remedy}")


def propose_layers(
    archive: Archive,
    table: Annotated[Path, typer.Option("--output", "-o", metavar="CSV", help="The table to write.")] = Path(
        "layers.csv"
    ),
    layers: options.Layers = None,
    scales: Scales = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the table if it exists.")] = False,
    taxonomy: Classes = None,
    units: options.Units = None,
    model: options.Model = None,
    no_model: NoModel = False,
    workers: options.Workers = None,
    ray: options.Ray = None,
) -> None:
    """List an archive's layers with proposed classes, to edit in a spreadsheet and pass to build --layers."""
    from planspot import datasets, reports
    from planspot.core import PlanspotError

    if table.suffix.lower() != ".csv":
        raise PlanspotError(f"{table}: the table's name must end in .csv")
    if table.exists() and layers and table.samefile(layers):
        raise PlanspotError(f"{table}: this is also the table being read; choose another -o")
    if table.exists() and not force:
        raise PlanspotError(f"{table}: exists, and may contain your edits; choose another -o, or add --force")
    settings = _make_settings(layers, taxonomy, units, model, no_model)
    with show_progress("Reading") as progress:
        survey = datasets.survey_layers(
            archive, settings, scales=scales, workers=workers, ray_address=ray, progress=progress
        )
    for drawing, reason in survey.failures.items():
        print_warning(f"{drawing}: {reason}")
    if not survey.drawings:
        raise PlanspotError(f"{archive}: none of its drawings could be read")
    survey.save(table)
    contents = {"html": reports.render_layer_page(f"Layers of {archive.resolve().name}", survey)}
    page = write_report(table.parent, table.stem, archive, contents)["html"]
    sources = [row.proposed_by for row in survey.rows if not row.drawing]
    output.print(
        f"{len(sources):,} layer names in {survey.drawings:,} drawings: {sources.count('name'):,} known by name, "
        f"{sources.count('model'):,} proposed by the model, {sources.count(''):,} left empty."
    )
    output.print(sanitise_text(f"Check the class column of {table} against {page}, then build with --layers {table}"))


def report_statistics(
    dataset: DatasetPath,
    output_directory: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="For the page and JSON.")
    ] = Path("results"),
    native: Native = False,
) -> None:
    """Count drawings, chunks, areas, primitives and instances, and write a page with plots and sample chunks."""
    from planspot import datasets, reports

    with show_progress("Counting") as progress:
        statistics = datasets.compute_statistics(dataset, native=native, progress=progress)
    name = dataset.resolve().name
    contents = {
        "json": json.dumps(statistics.to_dict(), indent=1) + "\n",
        "html": reports.render_dataset_page(name, statistics, datasets.load(dataset, native=native)),
    }
    page = write_report(output_directory, f"{name}.stats", dataset, contents)["html"]
    print_tables(reports.make_dataset_tables(statistics))
    output.print(sanitise_text(f"Open {page}"))


def import_dataset(
    source: Annotated[Path, typer.Argument(metavar="DIR", help="FloorPlanCAD's SVG, or ArchCAD's JSON or SVG.")],
    output_directory: OutputDirectory,
    native: Native = False,
    workers: options.Workers = None,
) -> None:
    """Store a public dataset as Parquet, which loads much faster."""
    from planspot import datasets

    with show_progress("Importing") as progress:
        report = datasets.import_dataset(source, output_directory, native=native, workers=workers, progress=progress)
    for failure in report.failures:
        print_warning(failure)
    output.print(sanitise_text(f"Imported {report.samples:,} samples into {output_directory}"))
    if report.failures:
        raise typer.Exit(1)


def export_dataset(
    dataset: DatasetPath,
    output_directory: OutputDirectory,
    file_format: Annotated[
        str,
        typer.Option(
            "--format",
            "-f",
            help="floorplancad, floorplancad-original, archcad, archcad-svg, coco, coco-panoptic or yolo.",
        ),
    ],
    split: Annotated[str | None, typer.Option(help="train, validation or test. Default: all.")] = None,
    pixels: Annotated[int, typer.Option(min=32, max=8192, help="The side of a COCO or YOLO image.")] = 980,
) -> None:
    """Write chunks in a public dataset's format, or as PNG with COCO or YOLO annotations."""
    from planspot import datasets

    with show_progress("Exporting") as progress:
        chunks = datasets.load(dataset, split)
        report = datasets.export_dataset(
            chunks, output_directory, file_format.lower(), pixels=pixels, progress=progress
        )
    if report.losses:
        losses = "; ".join(
            f"{stroke_count:,} {description}" for description, stroke_count in report.losses.most_common()
        )
        print_warning(f"the format has no exact class for some strokes; wrote {losses}")
    output.print(sanitise_text(f"Exported {report.samples:,} samples to {output_directory}"))


def _make_settings(
    layers: Path | None, taxonomy: Path | None, units: str | None, model: Path | None, no_model: bool
) -> "Settings":
    from planspot.core import PlanspotError, Taxonomy
    from planspot.datasets import Settings
    from planspot.pipeline import Pipeline
    from planspot.rules import NameTable

    if model and no_model:
        raise PlanspotError("give --model or --no-model, not both")
    pipeline = None if no_model else Pipeline(model=model and model.resolve())
    classes = Taxonomy.load(taxonomy) if taxonomy else None
    table = NameTable.load(layers, classes) if layers else NameTable.default(classes)
    return Settings(table, units=units, pipeline=pipeline)


def _print_warnings(report: "BuildReport") -> None:
    for outcome in report.select_outcomes("failed")[:MAX_LISTED]:
        print_warning(f"{outcome.drawing}: {outcome.reason}")
    if report.unused_rows:
        print_warning(f"no drawing has these names of the table: {_format_names(report.unused_rows)}")
    if stale := tuple(
        entry.drawing for entry in report.outcomes if entry.split and entry.status not in ("passed", "absent")
    ):
        print_warning(f"these did not pass, so their earlier versions stay in the dataset: {_format_names(stale)}")
    for drawing, stroke_count in report.lost_edits.items():
        print_warning(
            f"{drawing}: {stroke_count:,} edited strokes are no longer in the dataset; "
            f"the previous edits are in {report.private / 'backups'}"
        )
    for split, classes in report.missing_classes.items():
        print_warning(f"the {split} split has no {', '.join(classes)}")


def _print_report(report: "BuildReport") -> None:
    from planspot.datasets import SPLITS

    _print_warnings(report)
    passed, rejected, held, failed = map(report.select_outcomes, ("passed", "rejected", "held", "failed"))
    for outcome in rejected[:MAX_LISTED]:
        layers = f": {_format_names(outcome.unknown_layers)}" if outcome.unknown_layers else ""
        output.print(sanitise_text(f"rejected {outcome.drawing}: {outcome.reason}{layers}"))
    for outcome in held[:MAX_LISTED]:
        output.print(sanitise_text(f"held {outcome.drawing}: {outcome.reason}"))
    summary = f"{len(passed):,} passed, {len(rejected):,} rejected, {len(failed):,} failed"
    summary += f", {len(held):,} held until --scales gives their units or scale" if held else ""
    output.print(summary + (f" ({report.reused:,} unchanged)" if report.reused else ""), style="bold")
    if absent_count := sum(bool(outcome.split) for outcome in report.select_outcomes("absent")):
        output.print(f"  kept {absent_count:,} drawings that are not in this archive; --prune removes them")
    if removed_count := sum(outcome.removed for outcome in report.outcomes):
        output.print(f"  removed {removed_count:,} drawings")
    chunk_count = sum(outcome.chunks for outcome in report.outcomes)
    for split in SPLITS if chunk_count else ():
        chunks = [outcome.chunks for outcome in report.outcomes if outcome.split == split]
        output.print(f"  {split}: {len(chunks):,} drawings, {sum(chunks):,} chunks ({sum(chunks) / chunk_count:.0%})")
    if report.flags:
        output.print(
            "  flags: "
            + ", ".join(f"{flag_count:,} {check.replace('_', ' ')}" for check, flag_count in report.flags.most_common())
        )
    report_path = report.private / "report.csv"
    output.print(sanitise_text(f"The report is {report_path}. Its directory identifies the sources: keep it private."))


def _format_names(names: tuple[str, ...]) -> str:
    return ", ".join(names[:MAX_LISTED]) + (f" and {len(names) - MAX_LISTED} more" if len(names) > MAX_LISTED else "")


def register_commands(app: typer.Typer) -> None:
    group = typer.Typer(help="Make, describe and convert training sets.", no_args_is_help=True)
    group.command("build")(build_dataset)
    group.command("layers")(propose_layers)
    group.command("stats")(report_statistics)
    group.command("import")(import_dataset)
    group.command("export")(export_dataset)
    app.add_typer(group, name="dataset")
