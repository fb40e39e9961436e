"""`Project`: several drawings taken as one building."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

from planspot import analysis, storage, writers
from planspot.api import Result
from planspot.core import Box, Diagnostic, DisplayUnits, PlanspotError, ReadError, Spotting
from planspot.pipeline import Failure, Pipeline, ReadOptions, run_file_tasks
from planspot.rules import NameTable

WORKBOOK_STEM, INDEX_STEM = "takeoff", "index"
MIN_PARALLEL_STROKES = 200_000  # Fewer strokes are measured or written sooner than worker processes start.
MAX_REPORTED_FAILURES = 3


@dataclass(frozen=True)
class ProjectOutputs:
    """What `Project.save` wrote."""

    workbook: Path
    index_page: Path
    drawings: dict[Path, dict[str, Path]]  # by source file, then by suffix
    failures: dict[Path, str]  # why the files of a drawing were not written; its quantities are still in the workbook
    diagnostics: list[Diagnostic]  # one per output that was renamed in order to keep an existing file
    ifc_model: Path | None = None


class Project:
    """The take-off of a set of drawings. A floor that several files show is counted once.

    >>> project = Project("tender")  # doctest: +SKIP
    >>> project.save("results").workbook  # doctest: +SKIP
    PosixPath('results/takeoff.xlsx')

    Args:
        sources: DWG, DXF, PDF or SVG files, directories of them, or results of `spot`.
        priors, layers, model, corrections, display_units, read_options: As for `spot`. With "auto", the display units
            are those of most of the drawings.
        workers: The number of processes; one per CPU by default. A script needs no `__main__` guard.
        ray_address: A Ray cluster to use instead. Its nodes must see the files under the same paths.
        progress: Called after each file with the numbers of finished and of all files.

    Attributes:
        results: A `Result` per drawing that was read, with its views resolved against the other drawings.
        failures: The reason for each file that was not read. The totals omit these files.
        schedule: The numbered lines and the tables of the whole building.
        diagnostics: The rules of `layers` that match no drawing.

    Raises:
        PlanspotError: An option is invalid, or no file can be read.
    """

    def __init__(
        self,
        sources: Path | str | Iterable[Path | str | Spotting],
        *,
        priors: Literal["auto", "none"] = "auto",
        layers: Path | str | NameTable | None = None,
        model: Path | str | None = None,
        corrections: bool = True,
        display_units: str = "auto",
        workers: int | None = None,
        ray_address: str | None = None,
        progress: Callable[[int, int], None] | None = None,
        **read_options: Any,
    ) -> None:
        entries = [sources] if isinstance(sources, Path | str | Spotting) else list(sources)
        if not entries:
            raise PlanspotError("`sources` is empty; give at least one drawing or directory")
        pipeline = Pipeline(ReadOptions(**read_options), priors, layers, model, corrections, display_units)
        self._workers = workers
        self._ray_address = ray_address
        self._sources = [_get_path(entry) if isinstance(entry, Spotting) else Path(entry) for entry in entries]
        self.failures: dict[Path, str] = {}

        spottings = [entry for entry in entries if isinstance(entry, Spotting)]
        files = storage.find_drawings([Path(entry) for entry in entries if not isinstance(entry, Spotting)])
        spottings += self._spot_files(pipeline, files, progress)
        takeoffs = self._measure_drawings(spottings)
        self.schedule = analysis.build_schedule(
            takeoffs,
            title=self._find_title(),
            names=_make_names([_get_path(takeoff.spotting) for takeoff in takeoffs]),
            units=DisplayUnits.parse_name(display_units),
            failures=self._describe_failures(),
        )
        self._takeoffs = takeoffs
        layer_names, block_names = (
            {name for spotting in spottings for name in getattr(spotting.drawing, field)}
            for field in ("layers", "blocks")
        )
        self.diagnostics = list(pipeline.name_table.report_unused_rules(layer_names, block_names))

    def __repr__(self) -> str:
        return f"<Project {self.schedule.title}: {len(self._takeoffs)} drawings, {self.counts()}>"

    @cached_property
    def results(self) -> list[Result]:
        return [
            Result.from_takeoff(takeoff.attach_schedule(self.schedule.select_drawing(index)))
            for index, takeoff in enumerate(self._takeoffs)
        ]

    def counts(self) -> dict[str, int]:
        """Return the number of symbols per class, with each counted view taken once."""
        return dict(sum((Counter(takeoff.spotting.counts()) for takeoff in self._takeoffs), Counter[str]()))

    def count_all_floors(self) -> dict[str, int]:
        """Return `counts()` with each level multiplied by its number of floors, as the workbook totals it."""
        return dict(sum((Counter(takeoff.spotting.count_all_floors()) for takeoff in self._takeoffs), Counter[str]()))

    def find(
        self,
        like: int | str | Sequence[str] | None = None,
        *,
        block: str | None = None,
        box: Box | None = None,
        scaled: bool = False,
        name: str | None = None,
    ) -> dict[int, Result]:
        """Return `Result.find` for each drawing that has copies, by index in `results`, as `add_count` takes them.

        `like` and `box` refer to the first drawing.
        """
        matches = analysis.search_drawings(self.results, analysis.Query(like, block, box, scaled, name))
        return {index: Result.from_spotting(analysis.make_search_excerpt(copies)) for index, copies in matches.items()}

    def add_count(self, name: str, copies: Mapping[int, Result]) -> None:
        """Add a line called `name` to the schedule.

        Args:
            name: Such as "socket". An earlier count of this name gains the copies that it lacks.
            copies: The result of `find` for each drawing that has copies, by index in `results`.

        Raises:
            PlanspotError: `name` is blank, or a key of `copies` is not an index in `results`.
        """
        self.schedule = self.schedule.add_count(name, {index: result.takeoff for index, result in copies.items()})
        vars(self).pop("results", None)

    def save(
        self,
        output_directory: Path | str,
        formats: Sequence[str] = (),
        *,
        heights: Mapping[str, float | str] | str | None = None,
    ) -> ProjectOutputs:
        """Write `takeoff.xlsx`, `index.html`, and a JSON result and a page per drawing.

        A file that was edited, such as a priced workbook, or that has another source is kept, and the new output gets
        a numbered name.

        Args:
            output_directory: Created if absent.
            formats: Further formats per drawing, such as "csv". "ifc" writes one `takeoff.ifc` of the whole building.
            heights: Default heights for IFC, as for `Result.save`.

        Raises:
            PlanspotError: A format is unknown, or `output_directory` is not writable.
        """
        output_directory = Path(output_directory)
        suffixes = writers.select_formats([formats] if isinstance(formats, str) else formats)
        default_heights = analysis.Heights.parse_values(heights)
        storage.check_output_directory(output_directory)
        files = [_get_path(result) for result in self.results]
        stems = storage.make_result_stems([*files, Path(WORKBOOK_STEM), Path(INDEX_STEM)])
        items = [
            (file, (result.takeoff, file.absolute(), stem))
            for file, result, stem in zip(files, self.results, stems, strict=False)
        ]
        task = partial(_save_drawing, output_directory.absolute(), [suffix for suffix in suffixes if suffix != "ifc"])
        outcomes = list(self._run_on_drawings(task, items, self.results))
        written = {index: outputs for index, outputs in enumerate(outcomes) if not isinstance(outputs, Failure)}

        resolved = sorted(str(source.resolve()) for source in self._sources)
        source = self._sources[0] if len(resolved) == 1 else "\n".join(resolved)
        workbook = storage.claim_outputs(output_directory, WORKBOOK_STEM, ["xlsx", *{"ifc"} & set(suffixes)], source)
        index_page = storage.claim_outputs(output_directory, INDEX_STEM, ["html"], source)
        page_names = {index: outputs.paths["html"].name for index, outputs in written.items()}
        workbook.write_files(partial(self._render_building, default_heights))
        index_page.write_files(
            lambda _: writers.render_index_page(self.schedule, workbook.paths["xlsx"].name, page_names)
        )
        return ProjectOutputs(
            workbook.paths["xlsx"],
            index_page.paths["html"],
            {
                files[index]: {suffix: output_directory / path.name for suffix, path in outputs.paths.items()}
                for index, outputs in written.items()
            },
            {
                file: outcome.reason
                for file, outcome in zip(files, outcomes, strict=True)
                if isinstance(outcome, Failure)
            },
            [outputs.conflict for outputs in (*written.values(), workbook, index_page) if outputs.conflict],
            workbook.paths.get("ifc"),
        )

    def _render_building(self, heights: analysis.Heights, suffix: str) -> str | bytes:
        """Return the workbook or the IFC model of all drawings."""
        if suffix == "xlsx":
            return writers.render_workbook(self.schedule)
        return writers.FORMATS[suffix].import_module().render_building(self._takeoffs, self.schedule.title, heights)

    def _spot_files(
        self, pipeline: Pipeline, files: list[Path], progress: Callable[[int, int], None] | None
    ) -> list[Spotting]:
        if self._ray_address:
            pipeline = pipeline.resolve_paths()
        items = [(file, file.absolute() if self._ray_address else file) for file in files]
        outcomes = run_file_tasks(pipeline.spot_file, items, self._workers, self._ray_address)
        spottings = []
        for done_count, (file, outcome) in enumerate(zip(files, outcomes, strict=True), 1):
            if isinstance(outcome, Failure):
                self.failures[file] = outcome.reason
            else:
                spottings.append(outcome)
            if progress:
                progress(done_count, len(files))
        return spottings

    def _measure_drawings(self, spottings: list[Spotting]) -> list[analysis.Takeoff]:
        """Resolve the views and measure each drawing. If one fails, resolve again, since it may have hidden a copy."""
        while spottings:
            files = [_get_path(spotting) for spotting in spottings]
            resolved = analysis.resolve_files(spottings, storage.make_result_stems(files))
            outcomes = list(self._run_on_drawings(_measure_drawing, list(zip(files, resolved, strict=True)), resolved))
            failed = {index: outcome for index, outcome in enumerate(outcomes) if isinstance(outcome, Failure)}
            if not failed:
                return outcomes
            self.failures |= {files[index]: failure.reason for index, failure in failed.items()}
            spottings = [spotting for index, spotting in enumerate(spottings) if index not in failed]
        reasons = list(self.failures.values())
        remainder = len(reasons) - MAX_REPORTED_FAILURES
        raise ReadError(
            "; ".join(reasons[:MAX_REPORTED_FAILURES] + [f"{remainder} more files failed"] * (remainder > 0))
        )

    def _run_on_drawings(
        self, task: Callable[[Any], Any], items: list[tuple[Path, Any]], spottings: Sequence[Spotting]
    ) -> Iterable[Any]:
        if sum(map(len, spottings)) < MIN_PARALLEL_STROKES:
            return run_file_tasks(task, items, workers=1)
        return run_file_tasks(task, items, self._workers, self._ray_address)

    def _find_title(self) -> str:
        """Return the name of the only source, or of the directory that contains all sources."""
        try:
            return Path(os.path.commonpath([source.resolve() for source in self._sources])).name or "project"
        except ValueError:  # They are on several drives.
            return "project"

    def _describe_failures(self) -> dict[str, str]:
        """Return `failures` by file name and without the directory, since the workbook is sent to others."""
        names = _make_names(list(self.failures))
        return {
            name: reason.removeprefix(f"{file.absolute()}: ").removeprefix(f"{file}: ")
            for name, (file, reason) in zip(names, self.failures.items(), strict=True)
        }


def _get_path(spotting: Spotting) -> Path:
    return spotting.drawing.source or Path(spotting.drawing.name)


def _make_names(files: list[Path]) -> list[str]:
    """Return each file's name, qualified where two files share one."""
    uses = Counter(file.name for file in files)
    stems = storage.make_result_stems(files)
    return [file.name if uses[file.name] == 1 else stem for file, stem in zip(files, stems, strict=True)]


def _measure_drawing(spotting: Spotting) -> analysis.Takeoff:
    takeoff = Result.from_spotting(spotting).takeoff
    return takeoff.attach_schedule(takeoff.schedule)  # The schedule needs every measurement, so all are now cached.


def _save_drawing(
    output_directory: Path, suffixes: list[str], item: tuple[analysis.Takeoff, Path, str]
) -> storage.OutputSet:
    takeoff, source, stem = item
    return writers.save_outputs(takeoff, source, output_directory, stem, suffixes)
