"""`Pipeline`: read, select the scale, run the model, detect views and apply corrections."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from planspot import analysis, corrections, readers
from planspot.core import DisplayUnits, Drawing, PlanspotError, Spotting
from planspot.models import Spotter, load_spotter
from planspot.pipeline.pages import resolve_alternatives, spot_pages
from planspot.readers import ReadOptions
from planspot.rules import NameTable, apply_user_rules, assign_layer_statuses
from planspot.scale import detect_display_units

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Pipeline:
    """The configuration that every command and the review server label drawings with. Instances can be pickled.

    The fields are the arguments of `planspot.spot`. Construction loads the model and the name table, so that an error
    common to all files is raised once, before any file is read.

    Raises:
        PlanspotError: `priors`, `layers`, `model` or `display_units` is invalid.
    """

    read_options: ReadOptions = field(default_factory=ReadOptions)
    priors: Literal["auto", "none"] = "auto"
    layers: Path | str | NameTable | None = None
    model: Path | str | None = None
    corrections: bool = True
    display_units: str = "auto"

    def __post_init__(self) -> None:
        if self.priors not in ("auto", "none"):
            raise PlanspotError(f'`priors` must be "auto" or "none", got {self.priors!r}')
        DisplayUnits.parse_name(self.display_units)
        logger.debug("Model has %d classes; priors=%s", len(self.name_table.taxonomy), self.priors)

    @property
    def spotter(self) -> Spotter:
        return load_spotter(self.model)

    @cached_property
    def name_table(self) -> NameTable:
        taxonomy = self.spotter.taxonomy
        if isinstance(self.layers, NameTable):
            return self.layers
        return NameTable.load(self.layers, taxonomy) if self.layers else NameTable.default(taxonomy)

    def resolve_paths(self) -> "Pipeline":
        """Return a copy whose paths are absolute, for processes that have another working directory."""
        xref_folders = tuple(Path(directory).absolute() for directory in self.read_options.xref_folders)
        read_options = replace(self.read_options, xref_folders=xref_folders)
        model = self.model and Path(self.model).absolute()
        return replace(self, read_options=read_options, layers=self.name_table, model=model)

    def spot_file(self, path: Path | str) -> Spotting:
        """Read and label the drawing at `path`. Raises ReadError if it cannot be read."""
        return self.spot_drawing(self.read_file(path))

    def read_file(self, path: Path | str) -> Drawing:
        """Read the drawing at `path` with `read_options`."""
        return readers.read(path, **vars(self.read_options))

    def spot_drawing(self, drawing: Drawing) -> Spotting:
        """Label `drawing`, rescaled first if the model prefers one of its alternative scales."""
        drawing = corrections.apply_stored_scales(drawing) if self.corrections else drawing
        drawing = resolve_alternatives(drawing, self.spotter)
        units = DisplayUnits.parse_name(self.display_units) or detect_display_units(drawing)
        drawing = replace(drawing, display_units=units)  # Stored, because a selection loses the texts that show them.
        names = self.name_table if self.priors == "auto" else None
        spotting = spot_pages(drawing, lambda page: self.spotter.spot(page, names))
        if self.priors == "auto":
            spotting = replace(spotting, drawing=assign_layer_statuses(spotting.drawing, self.name_table))
            spotting = apply_user_rules(spotting, self.name_table)
        spotting = analysis.detect_views(spotting)
        return corrections.apply_corrections(spotting) if self.corrections else spotting
