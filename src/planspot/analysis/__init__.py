"""Analysis of a labelled drawing: view detection, shape matching and the take-off."""

from planspot.analysis.building.heights import Heights
from planspot.analysis.building.overrides import UNMATCHED_OVERRIDES
from planspot.analysis.building.records import Building, Finding, Floor, Opening, Room, Wall
from planspot.analysis.building.storeys import Storey, stack_storeys
from planspot.analysis.excerpts import make_excerpt, make_search_excerpt
from planspot.analysis.matching.blocks import BlockCount, count_blocks
from planspot.analysis.matching.queries import Query, find_by_example, search_drawings
from planspot.analysis.matching.registration import IndexedStrokes, Registration, register_strokes
from planspot.analysis.matching.search import find_copies
from planspot.analysis.revisions.alignment import Alignment, align_revisions
from planspot.analysis.revisions.change_set import ChangeSet, compare_revisions
from planspot.analysis.revisions.records import CHANGE_STATUSES, Change, Occurrence, QuantityChange
from planspot.analysis.schedule.records import Check, Line, ScheduleDrawing, ScheduleLevel, SymbolItem
from planspot.analysis.schedule.schedule import Schedule, build_schedule
from planspot.analysis.schedule.table import Cell, Column, Row, Table, order_columns
from planspot.analysis.symbols.records import Symbol
from planspot.analysis.symbols.schedule_checks import ScheduleCheck
from planspot.analysis.symbols.schedules import ScheduleEntry
from planspot.analysis.takeoff import Takeoff, symbol_types
from planspot.analysis.views.detection import detect_views
from planspot.analysis.views.file_levels import resolve_files
from planspot.analysis.views.kinds import FLOOR_KINDS, STRUCTURAL_KINDS
from planspot.analysis.views.levels import Level, parse_level
from planspot.analysis.views.resolution import resolve_views
from planspot.analysis.views.selection import select_region
from planspot.analysis.walls.footprints import compute_footprints, find_joined_end

__all__ = [
    "CHANGE_STATUSES",
    "FLOOR_KINDS",
    "STRUCTURAL_KINDS",
    "UNMATCHED_OVERRIDES",
    "Alignment",
    "BlockCount",
    "Building",
    "Cell",
    "Change",
    "ChangeSet",
    "Check",
    "Column",
    "Finding",
    "Floor",
    "Heights",
    "IndexedStrokes",
    "Level",
    "Line",
    "Occurrence",
    "Opening",
    "QuantityChange",
    "Query",
    "Registration",
    "Room",
    "Row",
    "Schedule",
    "ScheduleCheck",
    "ScheduleDrawing",
    "ScheduleEntry",
    "ScheduleLevel",
    "Storey",
    "Symbol",
    "SymbolItem",
    "Table",
    "Takeoff",
    "Wall",
    "align_revisions",
    "build_schedule",
    "compare_revisions",
    "compute_footprints",
    "count_blocks",
    "detect_views",
    "find_by_example",
    "find_copies",
    "find_joined_end",
    "make_excerpt",
    "make_search_excerpt",
    "order_columns",
    "parse_level",
    "register_strokes",
    "resolve_files",
    "resolve_views",
    "search_drawings",
    "select_region",
    "stack_storeys",
    "symbol_types",
]
