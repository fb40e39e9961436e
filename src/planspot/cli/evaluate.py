"""`planspot eval`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from planspot.cli import options
from planspot.cli.dataset import Native
from planspot.cli.outputs import write_report
from planspot.cli.terminal import output, print_tables, print_warning, sanitise_text, show_progress

if TYPE_CHECKING:
    from planspot.core import Spotting, Taxonomy

OutputDirectory = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="For the page and JSON.")]


def evaluate(
    dataset: Annotated[
        Path, typer.Argument(metavar="DATASET", help="A built dataset, FloorPlanCAD or ArchCAD files, or cases.")
    ],
    model: options.Model = None,
    results: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Score saved results, NAME.json per sample, and run no model.")
    ] = None,
    output_directory: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="For the page and JSON.")
    ] = Path("results"),
    split: Annotated[
        str | None, typer.Option(help="train, validation, test or all. Default: test, or all if there is none.")
    ] = None,
    whole: Annotated[bool, typer.Option("--whole", help="Score whole drawings instead of chunks.")] = False,
    native: Native = False,
    classes: Annotated[
        str | None, typer.Option(metavar="LIST", help="Score these classes; the rest are background.")
    ] = None,
    priors: options.Priors = options.PriorsChoice.NONE,
) -> None:
    """Score a model, or saved results, against a dataset: PQ, F1 and AP."""
    from planspot import metrics, reports
    from planspot.core import PlanspotError
    from planspot.pipeline import Pipeline
    from planspot.storage import check_output_directory

    check_output_directory(output_directory)
    if model and results:
        raise PlanspotError("give --model or --results, not both")
    if results and not results.is_dir():
        raise PlanspotError(f"{results}: no such directory")
    names, truths, taxonomy, scope = _load_samples(dataset, split, whole, native)
    files = [results / f"{name}.json" for name in names] if results else []
    if missing := [file for file in files if not file.exists()]:
        if len(missing) == len(files):
            raise PlanspotError(f"{results}: contains no result for any sample, such as {missing[0].name}")
        print_warning(f"{len(missing):,} samples have no result, such as {missing[0].name}; they count as missed")

    scored_classes = [name.strip().lower() for name in classes.split(",") if name.strip()] if classes else None
    evaluation = metrics.Evaluation(taxonomy, scored_classes)
    worst_samples = reports.WorstSamples()
    pipeline = None if results else Pipeline(priors=priors.value, model=model, corrections=False)
    with show_progress("Scoring") as progress:
        for index, truth in enumerate(truths):
            prediction = pipeline.spot_drawing(truth.drawing) if pipeline else _load_prediction(files[index], truth)
            worst_samples.add(truth, prediction, evaluation.add(truth, prediction))
            progress(index + 1, len(names))

    scores = evaluation.compute_scores()
    title = dataset.resolve().name
    prediction_source = f"results in {results}" if results else f"{model or 'shipped model'}, priors {priors.value}"
    subtitle = f"{len(names):,} samples ({scope}); {prediction_source}"
    metadata = {"dataset": title, "split": scope, "predictions": prediction_source, "no_result": len(missing)}
    contents = {
        "json": json.dumps(scores.to_dict() | metadata, indent=1) + "\n",
        "html": reports.render_evaluation_page(title, subtitle, scores, worst_samples),
    }
    page_path = write_report(output_directory, f"{title}.eval", dataset, contents)["html"]
    output.print(sanitise_text(f"{title}: {subtitle}"), end="\n\n")
    print_tables(reports.make_evaluation_tables(scores))
    output.print(sanitise_text(f"Open {page_path}"))


def _load_samples(
    dataset: Path, split: str | None, whole: bool, native: bool
) -> tuple[list[str], Iterable["Spotting"], "Taxonomy", str]:
    """Return the sample names, their ground truth, its taxonomy and the name of the selected split."""
    from planspot import datasets
    from planspot.core import PlanspotError, Taxonomy

    if cases := sorted(dataset.glob("*.truth.json")):
        from planspot.training.cases import read_case

        if native or split not in (None, "all"):
            raise PlanspotError(f"{dataset}: cases have no splits and no native classes")
        taxonomy = Taxonomy.default()
        names = [case.name.removesuffix(".truth.json") for case in cases]
        return names, (read_case(case, taxonomy)[0] for case in cases), taxonomy, "all"
    scope = split or ("test" if "test" in datasets.load(dataset, native=native).splits else "all")
    samples = datasets.load(dataset, None if scope == "all" else scope, whole, native=native)
    if not samples:
        raise PlanspotError(f"{dataset}: has no samples{'' if scope == 'all' else f' in the split {scope}'}")
    return samples.names, samples, samples.taxonomy, scope


def _load_prediction(file: Path, truth: "Spotting") -> "Spotting":
    from planspot import datasets
    from planspot.core import Spotting

    return datasets.load_predictions(file, truth) if file.exists() else Spotting.from_drawing(truth.drawing)


def register_commands(app: typer.Typer) -> None:
    app.command("eval")(evaluate)
