"""Collection of what a person should check in one take-off."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from planspot.analysis.building.records import Finding, Room
from planspot.analysis.schedule.items import find_page_numbers
from planspot.analysis.schedule.records import Check, ScheduleDrawing
from planspot.analysis.symbols.schedule_checks import ScheduleCheck, check_schedule
from planspot.analysis.symbols.schedules import ScheduleEntry
from planspot.core import LOW_SCORE_THRESHOLD, DisplayUnits, Evidence, Measure

if TYPE_CHECKING:
    from planspot.analysis.takeoff import Takeoff

MISSING_FILE = "File not included"
SCALE = "Scale"
OWN_SCHEDULE = "Drawing's schedule"
EXCLUDED_VIEW = "View not counted"
WARNING = "Warning"
BUILDING = "Walls and rooms"
DOUBTFUL_SYMBOL = "Doubtful symbol"
TOPICS = (MISSING_FILE, SCALE, OWN_SCHEDULE, WARNING, EXCLUDED_VIEW, BUILDING, DOUBTFUL_SYMBOL)  # gravest first


def collect_checks(takeoff: "Takeoff", entry: ScheduleDrawing, units: DisplayUnits) -> list[Check]:
    """Return the diagnostics, the views that are not counted, the findings and the symbols with a low score."""
    located = list(_find_located_checks(takeoff, entry, units))
    pages = find_page_numbers(takeoff.spotting.drawing, [check.bbox_mm for check in located if check.bbox_mm])
    return [
        *(
            Check(_get_topic(diagnostic.code), diagnostic.format_message(), entry.name, entry.index)
            for diagnostic in takeoff.diagnostics
            if diagnostic.code != "area_mismatch"  # Each such room has a finding.
        ),
        *(replace(check, page=page) for check, page in zip(located, pages, strict=True)),
    ]


def compare_printed_schedules(
    takeoffs: Sequence["Takeoff"], drawings: Sequence[ScheduleDrawing], units: DisplayUnits
) -> Iterator[Check]:
    """Yield the disagreements between the door and window schedules that any drawing prints and all symbols.

    A printed quantity may refer to its own drawing or to the whole set, with or without the multipliers.
    """
    # A row that several drawings print is checked once.
    sources: dict[ScheduleEntry, tuple[ScheduleCheck, Takeoff, ScheduleDrawing]] = {}
    for takeoff, drawing in zip(takeoffs, drawings, strict=True):
        if not takeoff.spotting.drawing.unselected_count:  # A selection lacks some of the scheduled symbols.
            for own in takeoff.schedule_checks:
                sources.setdefault(replace(own.entry, x_mm=0, y_mm=0), (own, takeoff, drawing))
    by_drawing = [check_schedule(list(sources), takeoff.symbols, takeoff.spotting.views) for takeoff in takeoffs]
    for (own, source, drawing), *matches in zip(sources.values(), *by_drawing, strict=True):
        entry = own.entry
        box = entry.x_mm, entry.y_mm, entry.x_mm, entry.y_mm
        [page] = find_page_numbers(source.spotting.drawing, [box])
        template = Check(OWN_SCHEDULE, "", drawing.name, drawing.index, page, bbox_mm=box)
        total = sum(match.drawn_quantity for match in matches)
        if own.has_quantity_mismatch and entry.quantity not in (total, sum(len(match.symbols) for match in matches)):
            yield replace(template, message=f"The schedule lists {entry.quantity} of {entry.tag}; {total} counted.")
        if mismatch_count := sum(len(match.size_mismatches) for match in matches):
            width = units.format_size(entry.width_mm)
            message = f"The schedule gives {entry.tag} a width of {width}; {mismatch_count} drawn with another width."
            yield replace(template, message=message)


def _get_topic(code: str) -> str:
    return SCALE if "scale" in code or code == "stretched_page" else WARNING


def _find_located_checks(takeoff: "Takeoff", entry: ScheduleDrawing, units: DisplayUnits) -> Iterator[Check]:
    template = Check("", "", entry.name, entry.index)
    views_with_symbols = {symbol.view for symbol in takeoff.symbols}
    for index, view in enumerate(entry.views):
        if not view.counted and view.reason and (index in views_with_symbols or view.kind != "title_block"):
            message = f"{view.title or f'View {index + 1}'}: {view.reason}."
            yield replace(template, topic=EXCLUDED_VIEW, message=message, view=index, bbox_mm=view.bbox_mm)
    for finding in takeoff.building.findings:
        topic = BUILDING if finding.symbol is None else DOUBTFUL_SYMBOL
        message = _describe_finding(finding, takeoff, units)
        yield replace(
            template, topic=topic, message=message, view=finding.view, symbol=finding.symbol, bbox_mm=finding.bbox_mm
        )
    reported = {finding.symbol for finding in takeoff.building.findings}
    taxonomy = takeoff.spotting.taxonomy
    for symbol in sorted(takeoff.symbols, key=lambda symbol: (taxonomy.index(symbol.name), symbol.score)):
        name = (symbol.kind or symbol.name).replace("_", " ")
        if symbol.counted and symbol.score < LOW_SCORE_THRESHOLD and symbol.id not in reported:
            message = f"This {name} has a score of {symbol.score:.2f}."
        elif symbol.evidence == Evidence.CANDIDATE and (symbol.view is None or entry.views[symbol.view].counted):
            message = f"This possible {name} is not counted, because no layer, block or text confirms it."
        else:
            continue
        yield replace(
            template, topic=DOUBTFUL_SYMBOL, message=message, view=symbol.view, symbol=symbol.id, bbox_mm=symbol.bbox_mm
        )


def _describe_finding(finding: Finding, takeoff: "Takeoff", units: DisplayUnits) -> str:
    """Return the finding as a sentence in `units`. Its own `message` is metric, like the rest of the JSON result."""
    if finding.code == "missed_opening" and finding.opening is not None:
        opening = takeoff.building.openings[finding.opening]
        sides = " and ".join(
            "the outside" if side is None else _name_room(takeoff.rooms[side]) for side in opening.rooms
        )
        return f"A gap of {units.format_size(opening.width_mm)} between {sides} has no door or window labelled in it."
    if finding.code == "area_mismatch" and finding.room is not None:
        room = takeoff.rooms[finding.room]
        printed, area = (
            units.format_quantity(value or 0, Measure.AREA) for value in (room.printed_area_m2, room.area_m2)
        )
        return f"The drawing prints {printed} in {_name_room(room)}, which measures {area}."
    return finding.message


def _name_room(room: Room) -> str:
    return " ".join(filter(None, (room.number, room.name))) or f"the room with id {room.id}"
