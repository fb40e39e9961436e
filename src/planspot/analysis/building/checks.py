"""The checks of labels and printed areas against the building."""

from collections import Counter
from dataclasses import replace
from typing import TypeVar

import numpy as np

from planspot.analysis.building.records import Building, Finding
from planspot.analysis.walls.gaps import MAX_DOORWAY_MM
from planspot.core import Diagnostic, Evidence, Segment, Spotting
from planspot.core.geometry.boxes import contains, pad_boxes

AREA_TOLERANCE, MIN_AREA_TOLERANCE_M2 = 0.05, 0.15
MAX_HALF_THICKNESS_MM = 250  # from the centreline of a wall to its face
FINDING_SCORE_FACTOR = 0.7  # multiplies the score of a symbol that the building contradicts
CONFIRMED_EVIDENCE = (Evidence.PERSON, Evidence.GENERATOR)

SegmentT = TypeVar("SegmentT", bound=Segment)


def add_findings(building: Building, spotting: Spotting) -> None:
    """Append the findings and diagnostics of `building`, which was reconstructed from `spotting`."""
    building.findings.extend(
        [*_check_symbols(building, spotting), *_check_gaps(building, spotting), *_check_areas(building)]
    )
    if building.floors and not building.rooms and not spotting.drawing.unselected_count:
        building.diagnostics.append(Diagnostic("no_rooms", "the walls enclose no room, so no floor area is reported"))
    if mismatch_count := sum(finding.code == "area_mismatch" for finding in building.findings):
        template = "the printed area differs from the measured one by more than {percent}% in {room_count} of the rooms"
        percent = round(100 * AREA_TOLERANCE)
        building.diagnostics.append(Diagnostic("area_mismatch", template, percent=percent, room_count=mismatch_count))


def apply_findings(symbols: list[SegmentT], findings: list[Finding]) -> list[SegmentT]:
    """Return `symbols` with a lower score for each one that a finding refers to."""
    doubtful = {finding.symbol for finding in findings}
    return [replace(s, score=s.score * FINDING_SCORE_FACTOR) if s.id in doubtful else s for s in symbols]


def is_same_area(measured_m2: float, printed_m2: float) -> bool:
    """Return whether a measured area agrees with a printed one."""
    return abs(measured_m2 - printed_m2) <= max(AREA_TOLERANCE * printed_m2, MIN_AREA_TOLERANCE_M2)


def _check_symbols(building: Building, spotting: Spotting) -> list[Finding]:
    """Find the doors and windows outside walls, and the fixtures outside rooms.

    A view is skipped if it has no room or most of its doors and windows are in no wall: its walls are then at fault.
    """
    placed = set[int]().union(*(wall.openings for wall in building.walls), *(room.symbols for room in building.rooms))
    symbols = [symbol for symbol in spotting.symbols if symbol.counted]
    balance = Counter[int | None]()
    for symbol in symbols:
        if symbol.name in ("door", "window"):
            balance[symbol.view] += 1 if symbol.id in placed else -1
    views = {floor.view for floor in building.floors if floor.room_count and balance[floor.view] >= 0}
    findings = []
    for symbol in symbols:
        if symbol.view not in views or symbol.id in placed or symbol.evidence in CONFIRMED_EVIDENCE:
            continue
        if symbol.name in ("door", "window"):
            message = f"This {symbol.name} lies in no wall."
            findings.append(Finding("opening_without_wall", symbol.view, symbol.bbox_mm, message, symbol=symbol.id))
        elif symbol.name == "fixture":
            message = f"This {(symbol.kind or symbol.name).replace('_', ' ')} lies in no room."
            findings.append(Finding("fixture_without_room", symbol.view, symbol.bbox_mm, message, symbol=symbol.id))
    return findings


def _check_gaps(building: Building, spotting: Spotting) -> list[Finding]:
    """Find the gaps without a symbol that have a swing, lead outside, or are as narrow as a door."""
    demolished = [s.bbox_mm for s in spotting.symbols if s.status == "demolish" and s.name in ("door", "window")]
    demolished_boxes = pad_boxes(np.reshape(demolished, (-1, 4)), MAX_HALF_THICKNESS_MM)
    findings = []
    for opening in building.openings:
        if opening.symbol is not None or opening.rooms == (None, None):
            continue
        if contains(demolished_boxes, np.array(opening.line.centroid.coords[0])).any():
            continue  # The gap has a symbol, which is not counted.
        if opening.kind == "door":
            reason = "has a door swing"
        elif None in opening.rooms:
            reason = "opens a room to the outside"
        elif opening.width_mm < MAX_DOORWAY_MM:
            reason = "joins two rooms"
        else:
            continue
        message = f"A gap of {opening.width_mm:,} mm {reason}, but no door or window is labelled in it."
        box = opening.line.buffer(opening.width_mm / 2, cap_style="flat").bounds
        findings.append(Finding("missed_opening", opening.view, box, message, opening=opening.id))
    return findings


def _check_areas(building: Building) -> list[Finding]:
    return [
        Finding(
            "area_mismatch",
            room.view,
            room.polygon.bounds,
            f"The drawing prints {room.printed_area_m2:,.2f} m² in this room, which measures {room.area_m2:,.2f} m².",
            room=room.id,
        )
        for room in building.rooms
        if room.printed_area_m2 and not is_same_area(room.area_m2, room.printed_area_m2)
    ]
