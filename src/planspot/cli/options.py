"""Options that several commands share."""

from dataclasses import fields
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from planspot.pipeline import Pipeline


class PriorsChoice(StrEnum):
    AUTO = "auto"
    NONE = "none"


class DisplayUnitsChoice(StrEnum):
    AUTO = "auto"
    METRIC = "metric"
    IMPERIAL = "imperial"


def _make_read_option(*names: str, help: str, metavar: str) -> object:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Reading")


def _make_spot_option(help: str, metavar: str | None = None) -> object:
    return typer.Option(help=help, metavar=metavar, case_sensitive=False, rich_help_panel="Spotting")


Units = Annotated[
    str | None, _make_read_option(help="The file's unit: mm, cm, m, in, ft, or its size in mm.", metavar="UNIT")
]
Scale = Annotated[str | None, _make_read_option(help="The scale of a plot, such as 1:100.", metavar="RATIO")]
Pages = Annotated[
    str | None, _make_read_option(help="Pages of a PDF, such as 1,3-5. Default: all with a plan.", metavar="LIST")
]
XrefFolders = Annotated[
    list[Path] | None,
    _make_read_option("--xref-folder", help="Another directory to search for attached drawings.", metavar="DIR"),
]
DwgReader = Annotated[str, _make_read_option(help="auto, ezdwg, libredwg or oda.", metavar="NAME")]
Priors = Annotated[PriorsChoice, _make_spot_option("auto: layers and blocks count as evidence. none: geometry alone.")]
Layers = Annotated[Path | None, _make_spot_option("A table of your own layer and block names.", "CSV")]
Model = Annotated[Path | None, _make_spot_option("A training run or model file, in place of the shipped model.", "RUN")]
OutputDirectory = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where the results go.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Processes to use. Default: one per CPU.")]
Ray = Annotated[str | None, typer.Option("--ray", metavar="ADDRESS", help="Run on this Ray cluster.")]
DisplayUnits = Annotated[
    DisplayUnitsChoice,
    typer.Option(help="The units of sizes, lengths and areas in reports. auto: the drawing's.", case_sensitive=False),
]
Heights = Annotated[
    str | None, typer.Option(metavar="LIST", help="Default heights for IFC, such as storey=3.2m,door=2100,sill=3ft.")
]
Formats = Annotated[
    list[str] | None,
    typer.Option(
        "--format", "-f", metavar="LIST", help="Also write xlsx, pdf, csv, svg, png, dxf, ifc or all. May be repeated."
    ),
]


def make_pipeline(context: typer.Context, *, corrections: bool = True) -> "Pipeline":
    """Build the pipeline from the reading and spotting options that the command of `context` declares."""
    from planspot.pipeline import Pipeline, ReadOptions

    values = context.params
    read_options = ReadOptions(
        **{field.name: values[field.name] for field in fields(ReadOptions) if values.get(field.name) is not None}
    )
    priors, display_units = (values.get(name, "auto") for name in ("priors", "display_units"))
    return Pipeline(read_options, priors, values.get("layers"), values.get("model"), corrections, display_units)


def get_spot_arguments(pipeline: "Pipeline") -> dict[str, Any]:
    """Return the settings of `pipeline` as the keyword arguments that `spot`, `Project` and `compare` share."""
    settings = {name: getattr(pipeline, name) for name in ("priors", "model", "display_units")}
    return settings | {"layers": pipeline.name_table} | vars(pipeline.read_options)


def parse_formats(arguments: list[str] | None) -> list[str]:
    """Return "json", "html" and the formats named in `arguments`, the values of --format."""
    from planspot.writers import select_formats

    return select_formats(",".join(arguments or []).split(","))
