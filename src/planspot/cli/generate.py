"""`planspot generate`."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from planspot.cli.outputs import write_outputs
from planspot.cli.terminal import make_progress_bar, output, sanitise_text

if TYPE_CHECKING:
    from planspot import Spotting


def generate_plans(
    plan_count: Annotated[int, typer.Option("--count", "-n", min=1, help="Number of plans.")] = 1,
    output_directory: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Output directory.")] = Path(
        "plans"
    ),
    seed: Annotated[int, typer.Option(min=0, help="Seed of the first plan; incremented per plan.")] = 0,
    symbols: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Directory of KIND/NAME.dxf symbols to include.")
    ] = None,
    building: Annotated[
        str | None, typer.Option(metavar="KIND", help="Such as house or office. Sampled by default.")
    ] = None,
    area_m2: Annotated[float | None, typer.Option("--area", metavar="M2", help="Approximate floor area in m².")] = None,
) -> None:
    """Generate labelled floor plans: a layered DXF and its ground truth as JSON per plan."""
    from planspot import generator, storage

    storage.check_output_directory(output_directory)
    library = generator.SymbolLibrary.load(symbols) if symbols else None
    stroke_count = 0
    with make_progress_bar() as progress:
        for plan_seed in progress.track(range(seed, seed + plan_count), description="Generating"):
            plan = generator.generate(
                plan_seed, building=building, area_m2=area_m2, library=library, standard_layers=True
            )
            source = f"generate {plan_seed} {building} {area_m2} {symbols}"
            outputs = storage.claim_outputs(
                output_directory, f"plan-{plan_seed:06}", ["dxf", "json"], source, mark_drawings=False
            )
            write_outputs(outputs, _render_plan(plan, outputs.paths["dxf"].name).__getitem__)
            stroke_count += len(plan)
    noun = "plan" if plan_count == 1 else "plans"
    output.print(sanitise_text(f"Wrote {plan_count:,} {noun}, {stroke_count:,} strokes, to {output_directory}"))


def _render_plan(plan: "Spotting", dxf_name: str) -> dict[str, str | bytes]:
    """Return the plan's DXF, and its labels as JSON with the entity ids of that DXF, by suffix."""
    from planspot import generator, readers, writers
    from planspot.analysis import Takeoff

    with tempfile.TemporaryDirectory(prefix="planspot-") as temporary_directory:
        path = writers.write_output(Takeoff(plan, includes_building=False), Path(temporary_directory, dxf_name))
        labels = Takeoff(generator.transfer_labels(readers.read(path, units="mm"), plan), includes_building=False)
        return {"dxf": path.read_bytes(), "json": writers.render_output(labels, "json")}


def register_commands(app: typer.Typer) -> None:
    app.command("generate")(generate_plans)
