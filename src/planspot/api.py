"""The Python interface: `read`, `spot` and `Result`."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from planspot import analysis, writers
from planspot.core import Array, Box, Drawing, PlanspotError, Segment, Spotting
from planspot.pipeline import Pipeline, ReadOptions
from planspot.readers import read, start_worker
from planspot.rules import NameTable

__all__ = ["Result", "read", "spot"]

NOTEBOOK_HEIGHT = 620


def _get_fields(spotting: Spotting) -> dict[str, Any]:
    return {entry.name: getattr(spotting, entry.name) for entry in fields(Spotting)}


@dataclass(frozen=True, eq=False, repr=False)
class Result(Spotting):
    """A `Spotting` with measurements, file output, search by example and notebook display."""

    # Of the result that this one is selected from. Its walls and texts give the symbols their tags and sizes.
    _parent: analysis.Takeoff | None = field(default=None, init=False)

    @classmethod
    def from_spotting(cls, spotting: Spotting) -> Self:
        """Return a result that shares the arrays of `spotting`."""
        return cls(**_get_fields(spotting))

    @classmethod
    def from_takeoff(cls, takeoff: analysis.Takeoff) -> Self:
        """Return a result that shares the arrays and the finished measurements of `takeoff`."""
        result = cls.from_spotting(takeoff.spotting)
        vars(result)["takeoff"] = takeoff
        return result

    @classmethod
    def load(cls, path: Path | str, drawing: Drawing) -> Self:
        """Restore the JSON result at `path` onto `drawing`.

        Raises:
            PlanspotError: The file is missing, malformed or of a newer format, or does not match `drawing`.
        """
        return cls.from_spotting(writers.load_result(path, drawing))

    def __getitem__(self, rows: Array | slice) -> Self:
        """Select strokes, as in `result[result.score > 0.9]`. Of the sheet's texts, only their symbols' tags remain."""
        selection = super().__getitem__(rows)
        return self._link_selection(selection if len(selection) == len(self) else analysis.make_excerpt(selection))

    def _link_selection(self, selection: Self) -> Self:
        object.__setattr__(selection, "_parent", self.takeoff)
        return selection

    @cached_property
    def takeoff(self) -> analysis.Takeoff:
        """The measurements, each computed on first use."""
        # Passing `self` would form a reference cycle, which keeps the arrays until the next garbage collection.
        return analysis.Takeoff(Spotting(**_get_fields(self)), parent=self._parent)

    @property
    def segments(self) -> list[Segment]:
        """One segment per symbol and per uncountable class."""
        return self.takeoff.spotting.segments

    @property
    def symbols(self) -> list[analysis.Symbol]:  # type: ignore[override]
        """The symbols with their `type`, `width_mm` and other measurements."""
        return list(self.takeoff.symbols)

    @property
    def walls(self) -> list[analysis.Wall]:
        """The walls of the counted views, with Shapely centrelines."""
        return list(self.takeoff.walls)

    @property
    def rooms(self) -> list[analysis.Room]:
        """The rooms of the counted views, with Shapely polygons."""
        return list(self.takeoff.rooms)

    @property
    def openings(self) -> list[analysis.Opening]:
        """The doors, windows and passages, with their host walls, clear widths and rooms."""
        return list(self.takeoff.building.openings)

    @property
    def floors(self) -> list[analysis.Floor]:
        """The gross and net floor area of each counted view that has walls."""
        return list(self.takeoff.building.floors)

    @property
    def findings(self) -> list[analysis.Finding]:
        """The labels and printed areas that disagree with the walls and rooms."""
        return list(self.takeoff.building.findings)

    @property
    def schedule(self) -> analysis.Schedule:
        """The numbered lines and the tables of quantities."""
        return self.takeoff.schedule

    @property
    def warnings(self) -> tuple[str, ...]:
        """The diagnostics of the drawing and of its measurements, as sentences."""
        return tuple(diagnostic.format_message() for diagnostic in self.takeoff.diagnostics)

    def save(self, path: Path | str, *, heights: Mapping[str, float | str] | str | None = None) -> Path:
        """Write JSON, HTML, XLSX, PDF, CSV, SVG, PNG, DXF or IFC, chosen by the suffix of `path`, and return the path.

        Args:
            path: The file to write or replace.
            heights: Default heights for IFC in millimetres, such as `{"storey": 3200}`; see `analysis.Heights`.

        Raises:
            PlanspotError: The suffix is unknown, or `path` is the source drawing.
        """
        takeoff = self.takeoff.assume_heights(analysis.Heights.parse_values(heights)) if heights else self.takeoff
        return writers.write_output(takeoff, path)

    def region(self, region: str | int | Box) -> Self:
        """Select a view by its number from 1 or a substring of its title, or a box (x0, y0, x1, y1) in millimetres.

        Raises:
            PlanspotError: `region` matches no view or several, or the box is invalid or empty.
        """
        selection = analysis.select_region(Spotting(**_get_fields(self)), region)
        return self._link_selection(self.from_spotting(analysis.make_excerpt(selection, keep_texts=True)))

    def find(
        self,
        like: int | str | Sequence[str] | None = None,
        *,
        block: str | None = None,
        box: Box | None = None,
        scaled: bool = False,
        name: str | None = None,
    ) -> Self:
        """Return a result whose symbols are the copies of an example, whether rotated, mirrored or exploded.

        Args:
            like: A symbol id, or the ids of entities or block references.
            block: Instead of `like`, a block name, in which * and ? are wildcards.
            box: Instead of `like`, the strokes that lie wholly in (x0, y0, x1, y1), in millimetres.
            scaled: Whether enlarged and reduced copies match.
            name: The class of the copies, such as "socket". By default they have that of the example.

        Raises:
            PlanspotError: The example does not exist or has zero length.
        """
        copies = analysis.search_drawings([self], analysis.Query(like, block, box, scaled, name))[0]
        return self.from_spotting(analysis.make_search_excerpt(copies))

    def count_blocks(self) -> list[analysis.BlockCount]:
        """Return the number of references to each block, the most frequent first."""
        return analysis.count_blocks(self)

    def _repr_html_(self) -> str:
        page = html.escape(str(writers.render_output(self.takeoff, "html")))
        style = f"width:100%;height:{NOTEBOOK_HEIGHT}px;border:0"
        return f'<iframe srcdoc="{page}" sandbox="allow-scripts" style="{style}"></iframe>'


def spot(
    source: Path | str | Drawing,
    *,
    priors: Literal["auto", "none"] = "auto",
    layers: Path | str | NameTable | None = None,
    model: Path | str | None = None,
    corrections: bool = True,
    display_units: Literal["auto", "metric", "imperial"] = "auto",
    **read_options: Any,
) -> Result:
    """Classify every stroke of a drawing, and group the strokes into symbols.

    >>> spot("level3.dwg").counts()  # doctest: +SKIP
    {'door': 42, 'window': 31, 'column': 18}

    Args:
        source: A DWG, DXF, PDF or SVG file, or a drawing from `read`.
        priors: With "auto", layers, blocks and entity types count as evidence. With "none", geometry alone decides.
        layers: A table of layer and block names, or its CSV file, which takes precedence over the built-in table.
        model: A training run's directory or a model file, instead of the shipped model.
        corrections: Whether to apply what `planspot review` stored beside the file.
        display_units: The units of the page, the workbook and the tables. With "auto", they follow the drawing.
        read_options: Options for `read`, such as `units="in"`.

    Raises:
        PlanspotError: The drawing, the table or the model is unreadable or invalid.
    """
    if isinstance(source, Drawing) and read_options:
        raise PlanspotError(f"`{next(iter(read_options))}` applies to a file, but `source` is already a Drawing")
    if not isinstance(source, Drawing):
        start_worker()
    pipeline = Pipeline(ReadOptions(**read_options), priors, layers, model, corrections, display_units)
    spotting = pipeline.spot_drawing(source) if isinstance(source, Drawing) else pipeline.spot_file(source)
    drawing = spotting.drawing
    unused_rules = pipeline.name_table.report_unused_rules(drawing.layers, drawing.blocks)
    return Result.from_spotting(replace(spotting, drawing=drawing.add_diagnostics(*unused_rules)))
