"""`compare`: label two revisions, reconcile their scales, and report what differs."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from planspot import analysis, storage, writers
from planspot.api import Result
from planspot.comparison.transfer import CarriedCorrections, carry_corrections
from planspot.core import Diagnostic, Drawing, Scale, Spotting
from planspot.pipeline import Pipeline, ReadOptions
from planspot.rules import NameTable

OUTPUT_STEM = "changes"
MAX_SCALE_ERROR = 0.002
PLOT_SUFFIXES = (".pdf", ".svg")

Source = Path | str | Drawing | Spotting


@dataclass(frozen=True)
class ComparisonOutputs:
    """What `Comparison.save` wrote."""

    json: Path
    page: Path
    workbook: Path
    diagnostics: list[Diagnostic]  # why the files have a numbered name, if they do


class Comparison:
    """The differences between two revisions. `compare` creates it.

    Attributes:
        old, new: The result for each revision.
        changes: A `Change` per symbol, which `added`, `removed`, `moved` and `changed` divide by status.
        diagnostics: What was assumed in order to compare the two.
    """

    def __init__(self, old: Result, new: Result, change_set: analysis.ChangeSet) -> None:
        self.old = old
        self.new = new
        self.change_set = change_set
        self.changes = change_set.changes
        self.diagnostics = change_set.diagnostics
        self.added, self.removed, self.moved, self.changed = (
            [change for change in self.changes if change.status == status] for status in analysis.CHANGE_STATUSES
        )

    def __repr__(self) -> str:
        return f"<Comparison {self.old.drawing.name} to {self.new.drawing.name}: {self.counts()}>"

    def counts(self) -> dict[str, int]:
        """Return the number of changes per status."""
        return {status: len(getattr(self, status)) for status in analysis.CHANGE_STATUSES}

    @property
    def quantities(self) -> list[analysis.QuantityChange]:
        """Every total of either revision, with its change."""
        return self.change_set.quantities

    def save(self, output_directory: Path | str) -> ComparisonOutputs:
        """Write `changes.json`, `changes.html` and `changes.xlsx`. Files that are edited or of another pair are kept.

        Raises:
            PlanspotError: `output_directory` is not writable.
        """
        storage.check_output_directory(Path(output_directory))
        drawings = self.old.drawing, self.new.drawing
        source = "\n".join(str(drawing.source.resolve() if drawing.source else drawing.name) for drawing in drawings)
        outputs = storage.claim_outputs(Path(output_directory), OUTPUT_STEM, writers.CHANGE_FORMATS, source)
        outputs.write_files(lambda suffix: writers.CHANGE_FORMATS[suffix](self.change_set))
        paths = outputs.paths
        return ComparisonOutputs(
            paths["json"], paths["html"], paths["xlsx"], [outputs.conflict] if outputs.conflict else []
        )

    def carry_corrections(self) -> CarriedCorrections:
        """Store the old revision's corrections for the new one. They apply from the next time that it is spotted.

        Raises:
            PlanspotError: A revision has no source file, or the new one already has corrections.
        """
        return carry_corrections(self.change_set)


def compare(
    old: Source,
    new: Source,
    *,
    priors: Literal["auto", "none"] = "auto",
    layers: Path | str | NameTable | None = None,
    model: Path | str | None = None,
    corrections: bool = True,
    display_units: str = "auto",
    **read_options: Any,
) -> Comparison:
    """Align two revisions of a drawing, and find the symbols and quantities that differ.

    >>> compare("level3-A.dwg", "level3-B.pdf").counts()  # doctest: +SKIP
    {'added': 2, 'removed': 1, 'moved': 0, 'changed': 1}

    Args:
        old, new: Each a DWG, DXF, PDF or SVG file, a drawing from `read`, or a result of `spot`.
        priors, layers, model, corrections, display_units, read_options: As for `spot`. If one file is a plot and the
            other is not, `scale` and `pages` apply to the plot and `units` to the other.

    Raises:
        PlanspotError: A file is unreadable, an option is invalid, or the drawings are not revisions of one plan.
    """
    pipeline = Pipeline(ReadOptions(**read_options), priors, layers, model, corrections, display_units)
    spottings = [_spot_source(pipeline, old, new), _spot_source(pipeline, new, old)]
    alignment = analysis.align_revisions(*spottings)
    diagnostics = []
    if abs(alignment.registration.scale - 1) > MAX_SCALE_ERROR:
        scales = [spotting.drawing.scale for spotting in spottings]
        index = 0 if scales[0].is_guessed and not scales[1].is_guessed else 1
        factor = alignment.registration.scale ** (1 if index == 0 else -1)
        template = "{name} was resized by a factor of {factor:.4g} to match the scale of {other}."
        if isinstance((old, new)[index], Spotting):  # Its labels are the caller's, so they are kept.
            template = "The sizes of {name} differ from those of {other} by a factor of {factor:.4g}; check its scale."
        else:
            scale = Scale(scales[index].mm_per_unit * factor, "the other revision", hints=scales[index].hints)
            scale = replace(scale, is_guessed=scales[1 - index].is_guessed, stretch=scales[index].stretch)
            spottings[index] = pipeline.spot_drawing(spottings[index].drawing.apply_scale(scale))
            alignment = analysis.align_revisions(*spottings)
        names = {"name": spottings[index].drawing.name, "other": spottings[1 - index].drawing.name}
        diagnostics.append(Diagnostic("revision_scale", template, factor=factor, **names))
    old_result, new_result = (
        spotting if isinstance(spotting, Result) else Result.from_spotting(spotting) for spotting in spottings
    )
    change_set = analysis.compare_revisions(old_result.takeoff, new_result.takeoff, alignment)
    return Comparison(old_result, new_result, replace(change_set, diagnostics=diagnostics))


def _spot_source(pipeline: Pipeline, source: Source, other: Source) -> Spotting:
    if isinstance(source, Spotting):
        return source
    if isinstance(source, Drawing):
        return pipeline.spot_drawing(source)
    is_plot = Path(source).suffix.lower() in PLOT_SUFFIXES
    if isinstance(other, Path | str) and is_plot != (Path(other).suffix.lower() in PLOT_SUFFIXES):
        omitted: dict[str, Any] = {"units": None} if is_plot else {"scale": None, "pages": None}
        pipeline = replace(pipeline, read_options=replace(pipeline.read_options, **omitted))
    return pipeline.spot_file(source)
