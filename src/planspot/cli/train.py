"""`planspot train`."""

import importlib.util
import os
from pathlib import Path
from typing import Annotated

import typer

from planspot.cli.dataset import Native
from planspot.cli.terminal import make_progress_bar, output, sanitise_text


def train(
    sources: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="DATA...", help="Datasets, directories of cases, or drawings with known layers or corrections."
        ),
    ] = None,
    run: Annotated[
        Path, typer.Option("--output", "-o", metavar="RUN", help="The run directory. A stopped run resumes.")
    ] = Path("run"),
    preset: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="graph (the default), shipped, dpss, dpss-points, dpss-image, dpss-concat, sympoint, sympoint-v2, "
            "cadtransformer, gat-cadnet or cadspotting. Add -small to any but the first two for a CPU's size.",
        ),
    ] = None,
    config: Annotated[Path | None, typer.Option(metavar="TOML", help="Settings that override the preset's.")] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="MODEL", help="Fine-tune `shipped`, a run or a model file.")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="How many steps to train for.")] = None,
    epochs: Annotated[float | None, typer.Option(min=0.001, help="How many passes over the data.")] = None,
    batch: Annotated[int | None, typer.Option(min=1, help="Examples per step, over all processes.")] = None,
    rate: Annotated[float | None, typer.Option(help="The peak learning rate.")] = None,
    fraction: Annotated[float | None, typer.Option(help="Train on this fraction of the data.")] = None,
    generated: Annotated[
        float | None, typer.Option(min=0, max=1, help="The fraction of generated plans in the mix.")
    ] = None,
    symbols: Annotated[
        Path | None, typer.Option(metavar="DIR", help="DXF symbols for the generator, one directory per kind.")
    ] = None,
    hold_out: Annotated[
        list[str] | None, typer.Option(metavar="DRAFTER", help="Validate on this drafter's plans. May be repeated.")
    ] = None,
    native: Native = False,
    image_weights: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="Pretrained HRNet: a hub name, a file or none.")
    ] = None,
    workers: Annotated[int, typer.Option(min=0, help="Extra processes that prepare batches.")] = 0,
    seed: Annotated[int | None, typer.Option(help="Seeds the initial weights and the order of the data.")] = None,
    show: Annotated[bool, typer.Option("--show", help="Print the settings as TOML, and do not train.")] = False,
) -> None:
    """Train a model, or fine-tune one. Use it with `planspot spot --model RUN`."""
    from planspot.core import PlanspotError
    from planspot.training.config import choose_settings, format_toml

    length = {"steps": steps, "epochs": epochs, "windows": batch}
    data = {"fraction": fraction, "generated_share": generated, "seed": seed}
    settings = choose_settings(preset, config, start, rate=rate, image_weights=image_weights, **length, **data)
    if show:
        output.print(format_toml(settings), end="")
        return
    if not all(map(importlib.util.find_spec, ("torch", "onnx", "safetensors", "tensorboard"))):
        raise PlanspotError('training needs the train extra: run pip install ".[train]" in the checkout')
    from planspot.training.checkpoint import Progress
    from planspot.training.job import Job
    from planspot.training.run import train

    job = Job.of(sources or [], settings, start=start, symbols=symbols, hold_out=hold_out or (), native=native)
    if os.environ.get("RANK", "0") != "0":  # Under torchrun, only rank 0 prints.
        train(job, run, workers)
        return
    plans = f"{len(job.plans.training):,} to train on, {len(job.plans.validation):,} to validate on"
    output.print(f"Steps: {job.settings.steps:,}. Plans: {plans}. Classes: {len(job.taxonomy)}.")
    with make_progress_bar() as bar:
        task = bar.add_task("Training", total=job.settings.steps)

        def report_progress(progress: Progress) -> None:
            bar.update(task, completed=progress.step)
            if not progress.losses:
                output.print("  ".join(f"{name} {round(value, 3)}" for name, value in progress.checks[-1].items()))

        model = train(job, run, workers, report_progress)
    output.print(sanitise_text(f"Wrote {model}"))


def register_commands(app: typer.Typer) -> None:
    app.command()(train)
