"""The comparison of a sheet's printed schedules with its doors and windows."""

from dataclasses import dataclass

from planspot.analysis.symbols.marks import normalise_mark
from planspot.analysis.symbols.nominal_sizes import WIDTH_TOLERANCE
from planspot.analysis.symbols.records import Symbol
from planspot.analysis.symbols.schedules import ScheduleEntry
from planspot.core import View


@dataclass(frozen=True)
class ScheduleCheck:
    """A row of a printed schedule, and the counted symbols that have its tag."""

    entry: ScheduleEntry
    symbols: tuple[int, ...]  # their ids
    drawn_quantity: int  # their number, each weighted by the multiplier of its view
    size_mismatches: tuple[int, ...]  # the ids of those whose width contradicts the row

    @property
    def has_quantity_mismatch(self) -> bool:
        """Whether the row states a quantity that is neither the number drawn nor that on all floors."""
        return self.entry.quantity not in (None, len(self.symbols), self.drawn_quantity)


def check_schedule(
    schedule: list[ScheduleEntry], symbols: list[Symbol], views: tuple[View, ...]
) -> list[ScheduleCheck]:
    """Return one check per entry of `schedule`."""
    by_mark: dict[str, list[Symbol]] = {}
    for symbol in symbols:
        if symbol.tag and symbol.counted:
            by_mark.setdefault(normalise_mark(symbol.tag), []).append(symbol)
    checks = []
    for entry in schedule:
        tagged = [symbol for symbol in by_mark.get(normalise_mark(entry.tag), ()) if entry.name in (None, symbol.name)]
        quantity = sum(1 if symbol.view is None else views[symbol.view].multiplier for symbol in tagged)
        mismatches = tuple(
            symbol.id
            for symbol in tagged
            if entry.width_mm and abs((symbol.width_mm or 0) / entry.width_mm - 1) > WIDTH_TOLERANCE
        )
        checks.append(ScheduleCheck(entry, tuple(symbol.id for symbol in tagged), quantity, mismatches))
    return checks
