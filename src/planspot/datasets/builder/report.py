"""The report of a build, as records and as CSV files in the private directory."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path

from planspot.datasets.builder.records import BuildRecord
from planspot.storage import write_rows


@dataclass(frozen=True)
class DrawingOutcome:
    """One row of `report.csv`. The field names are its columns."""

    drawing: str
    status: str
    name: str
    split: str  # empty unless it is in the dataset; with a status other than passed, that is an earlier version
    chunks: int
    deviation: float
    stroke_share: float
    unknown_layers: tuple[str, ...]
    flags: int
    reason: str
    warnings: tuple[str, ...]
    project: str
    scale: str
    removed: bool = False  # from the dataset, by this build

    @staticmethod
    def from_record(record: BuildRecord, project: str) -> "DrawingOutcome":
        """Return the outcome of a drawing that is not in the dataset."""
        return DrawingOutcome(
            record.source,
            record.status,
            name="",
            split="",
            chunks=0,
            deviation=record.deviation,
            stroke_share=record.stroke_share,
            unknown_layers=tuple(record.unknown_layers),
            flags=len(record.flags),
            reason=record.reason,
            warnings=tuple(record.warnings),
            project=project,
            scale=record.scale_description,
        )


@dataclass(frozen=True)
class BuildReport:
    outcomes: list[DrawingOutcome]
    private: Path
    flags: Counter[str] = field(default_factory=Counter)  # by check
    unused_rows: tuple[str, ...] = ()  # names in the user's table that no drawing has, perhaps misspelt
    missing_classes: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by split: those only in the others
    lost_edits: dict[str, int] = field(default_factory=dict)  # by drawing: edited strokes that it no longer has
    reused: int = 0  # drawings that were up to date

    def select_outcomes(self, status: str) -> list[DrawingOutcome]:
        return [outcome for outcome in self.outcomes if outcome.status == status]


def write_outcomes(path: Path, outcomes: list[DrawingOutcome]) -> None:
    def format_cell(value: object) -> object:
        return " | ".join(value) if isinstance(value, tuple) else round(value, 4) if isinstance(value, float) else value

    header = [column.name for column in fields(DrawingOutcome)]
    write_rows(path, header, (map(format_cell, vars(outcome).values()) for outcome in outcomes))


def write_flags(path: Path, records: Iterable[BuildRecord]) -> Counter[str]:
    """Write one row per flag, with its box in the source's units, and return the number of flags per check."""
    rows = [
        (record.source, check, message, stroke_count, *(round(side / record.mm_per_unit, 3) for side in box))
        for record in records
        for check, message, stroke_count, *box in record.flags
    ]
    write_rows(path, ("drawing", "check", "message", "strokes", "x0", "y0", "x1", "y1"), rows)
    return Counter(row[1] for row in rows)
