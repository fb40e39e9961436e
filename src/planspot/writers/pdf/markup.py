"""The annotations of the marked-up PDF: one per counted symbol, wall and room, and a legend per sheet."""

import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely

from planspot.analysis import Line, Room, Symbol, Takeoff, Wall
from planspot.core import Array, Measure, Strokes, transform_points
from planspot.core.geometry.boxes import compute_box_sizes, pad_boxes, transform_box, union_boxes
from planspot.writers.image_layout import UNLABELLED
from planspot.writers.pdf.document import (
    Document,
    Name,
    convert_value,
    format_colour,
    format_matrix,
    format_paths,
    parse_colour,
)
from planspot.writers.pdf.legend import MAX_DESCRIPTION_LENGTH, LegendRow, format_badge, format_legend, place_legend
from planspot.writers.pdf.sheets import Sheet, copy_source_pages, draw_view_sheets

AUTHOR = "planspot"
PRINT_FLAG = 4
ROOM_COLOUR = "#0b7a53"
WALL_COLOURS = {"exterior wall": "#c62828", "interior wall": "#5c6bc0", "curtain wall": "#00a3c4"}
FILL_OPACITY = {"symbol": 0.22, "wall": 0.45, "room": 0.07}
NUMBER_SIZE_MM = 230  # in the building; limited on paper to NUMBER_SIZE_RANGE points
NUMBER_SIZE_RANGE = (2.0, 8.0)
LEGEND_SIZE_FRACTION = 0.0075  # the font size, as a fraction of the sheet's longer side


def render_takeoff(takeoff: Takeoff) -> bytes:
    """Return the marked-up PDF. A selection is always redrawn, because its source pages show the rest of the sheet."""
    spotting, drawing = takeoff.spotting, takeoff.spotting.drawing
    is_whole = not drawing.unselected_count and not drawing.is_excerpt
    if is_whole and drawing.pages and drawing.placements and drawing.source and drawing.source.is_file():
        document, sheets = copy_source_pages(spotting, drawing.source)
    else:
        document, sheets = draw_view_sheets(spotting, takeoff.display_units)
    for sheet in sheets:
        _SheetMarker(document, sheet, takeoff).add_marks()
    document.writer.add_metadata({"/Title": convert_value(f"Take-off: {drawing.name}"), "/Producer": AUTHOR})
    return document.to_bytes()


class _SheetMarker:
    """Appends the annotations of one sheet. Each has an appearance stream, so that all viewers draw it alike."""

    def __init__(self, document: Document, sheet: Sheet, takeoff: Takeoff) -> None:
        self.document = document
        self.sheet = sheet
        self.takeoff = takeoff
        self.schedule = takeoff.schedule
        self.units = takeoff.display_units
        self.levels = {level.view: level for level in self.schedule.levels if level.view in sheet.views}
        self.colours = {entry.name: entry.colour for entry in takeoff.spotting.taxonomy.classes}
        self.annotations: list[Any] = []

    def add_marks(self) -> None:
        for room in self.takeoff.rooms:
            if room.view in self.levels:
                self._mark_room(room)
        positions = {wall.id: wall.position for wall in self.schedule.walls}
        for wall in self.takeoff.walls:
            if wall.view in self.levels:
                self._mark_wall(wall, positions[wall.id])
        lines = self.schedule.get_lines_by_symbol()
        for symbol in self.takeoff.symbols:
            if symbol.view in self.levels and symbol.id in lines:
                self._mark_symbol(symbol, lines[symbol.id])
        self._add_legend()
        existing = self.sheet.page.annotations or ()
        kept = [entry for entry in existing if not _is_planspot_annotation(entry.get_object())]
        self.sheet.page.update(convert_value({"Annots": [*kept, *self.annotations]}))

    def _mark_symbol(self, symbol: Symbol, line: Line) -> None:
        points = self.sheet.map_points(self.takeoff.spotting.drawing.strokes[symbol.rows].flattened().points)
        font_size = self._compute_font_size(np.array([symbol.x_mm, symbol.y_mm]))
        hull = shapely.multipoints(points).convex_hull.buffer(font_size / 8, cap_style="square", join_style="bevel")
        outline = shapely.get_coordinates(hull.simplify(font_size / 40))
        colour = self.colours[symbol.name]
        x, y = hull.centroid.coords[0]
        path = format_paths(Strokes.curves([outline]))
        operators = f"{font_size / 10:.2f} w q /Tint gs {path}f Q {path}s\n"
        operators += format_badge(self.document, str(line.number), x, y, font_size, colour)
        box = union_boxes(np.array([union_boxes(outline), pad_boxes(np.array([x, y, x, y]), 1.5 * font_size)]))
        quantity = self.levels[symbol.view].multiplier
        entries = {
            "Subtype": Name("Polygon"),
            "Vertices": transform_points(outline[:-1], self.sheet.to_page),
            "Subj": _capitalise(line.name.replace("_", " ")),
            "Label": f"{line.number} {self._describe_line(line)}",
            "Contents": f"No. {line.number}: {self._describe_line(line)}; quantity {quantity}",
        }
        self._add_annotation("symbol", symbol.id, colour, pad_boxes(box, font_size / 10), operators, entries)

    def _mark_wall(self, wall: Wall, position: str) -> None:
        points = shapely.get_coordinates(wall.centreline)
        line_width = self._compute_font_size(points[0]) / 3
        points = self.sheet.map_points(points)
        label = ", ".join(filter(None, (position, self.units.format_size(wall.thickness_mm or None))))
        length = self.units.format_quantity(wall.length_mm / 1000, Measure.LENGTH)
        entries = {
            "Subtype": Name("PolyLine"),
            "Vertices": transform_points(points, self.sheet.to_page),
            "Subj": "Wall",
            "Label": label,
            "Contents": f"{label}; quantity {length}{self._describe_floors(wall.view)}",
        }
        operators = f"/Tint gs {line_width:.2f} w {format_paths(Strokes.curves([points]))}S\n"
        box = pad_boxes(union_boxes(points), line_width)
        self._add_annotation("wall", wall.id, WALL_COLOURS[position], box, operators, entries)

    def _mark_room(self, room: Room) -> None:
        if room.polygon.is_empty:
            return
        polygon = shapely.transform(room.polygon, self.sheet.map_points)
        rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(polygon))]
        label = " ".join(filter(None, (room.number, room.name))) or f"room {room.id}"
        area = self.units.format_quantity(room.area_m2, Measure.AREA)
        operators = f"/Tint gs {format_paths(Strokes.curves(rings))}f*\n"
        entries = {
            "Subtype": Name("Polygon"),
            "Vertices": transform_points(rings[0][:-1], self.sheet.to_page),
            "Subj": "Room",
            "Label": label,
            "Contents": f"{label}; quantity {area}{self._describe_floors(room.view)}",
        }
        self._add_annotation("room", room.id, ROOM_COLOUR, np.array(polygon.bounds), operators, entries)

    def _add_legend(self) -> None:
        rows = list(self._list_legend_rows())
        font_size = LEGEND_SIZE_FRACTION * compute_box_sizes(self.sheet.box).max()
        box, font_size = place_legend(rows, font_size, self.sheet.legend_area, self.sheet.occupied_boxes)
        lines = (f"{row.number} {row.description}{': ' * bool(row.quantity)}{row.quantity}".strip() for row in rows)
        entries = {"Subtype": Name("Stamp"), "Subj": "Legend", "Contents": "\n".join(lines)}
        operators = format_legend(self.document, rows, box, font_size)
        self._add_annotation(
            "legend", self.sheet.page.page_number, ROOM_COLOUR, pad_boxes(box, 0.5), operators, entries
        )

    def _list_legend_rows(self) -> Iterator[LegendRow]:
        """Yield the quantities of this sheet on all floors, so that the legends add up to the workbook's totals."""
        levels = set(self.levels.values())
        yield LegendRow(f"Take-off, {self.sheet.title}" if self.sheet.title else "Take-off")
        for line in self.schedule.lines:
            if total := sum(item.level.multiplier for item in line.items if item.level in levels):
                colour = self.colours.get(line.name, UNLABELLED.colour)
                yield LegendRow(self._describe_line(line), f"{total:,}", str(line.number), colour)
        for position, colour in WALL_COLOURS.items():
            walls = [wall for wall in self.schedule.walls if wall.level in levels and wall.position == position]
            if walls:
                length_m = sum(wall.length_m * wall.level.multiplier for wall in walls)
                yield LegendRow(position, self.units.format_quantity(length_m, Measure.LENGTH), colour=colour)
        if rooms := [room for room in self.schedule.rooms if room.level in levels]:
            area = self.units.format_quantity(sum(room.area_m2 * room.level.multiplier for room in rooms), Measure.AREA)
            yield LegendRow(f"rooms ({sum(room.level.multiplier for room in rooms):,})", area, colour=ROOM_COLOUR)
        for note in self._list_notes():
            yield from map(LegendRow, textwrap.wrap(note, MAX_DESCRIPTION_LENGTH - 8))

    def _list_notes(self) -> Iterator[str]:
        for level in self.levels.values():
            if level.multiplier > 1:
                yield f"{level.name} is counted {level.multiplier} times."
        if any(level.is_scale_guessed for level in self.levels.values()):
            yield "The scale is guessed: check the sizes."
        views = self.takeoff.spotting.views
        with_symbols = {symbol.view for symbol in self.takeoff.symbols}
        for index in self.sheet.views:
            if index is not None and not views[index].counted and (index in with_symbols or not self.levels):
                view = views[index]
                yield f"Not counted: {view.title or f'view {index + 1}'} ({view.reason or view.kind})."

    def _describe_line(self, line: Line) -> str:
        name = line.name if line.status == "demolish" or not line.kind else line.kind
        status = line.status if line.status != "demolish" else None
        size = self.units.format_size(line.width_mm or None, line.height_mm)
        return ", ".join(filter(None, (name.replace("_", " "), status, line.tag, size)))

    def _describe_floors(self, view: int | None) -> str:
        multiplier = self.levels[view].multiplier
        return f" × {multiplier} floors" if multiplier > 1 else ""

    def _compute_font_size(self, position: Array) -> float:
        ends = self.sheet.map_points(position + np.array([[0, 0], [NUMBER_SIZE_MM, 0]]))
        return float(np.clip(np.hypot(*(ends[1] - ends[0])), *NUMBER_SIZE_RANGE))

    def _add_annotation(
        self, role: str, record_id: int | None, colour: str, box: Array, operators: str, entries: dict[str, Any]
    ) -> None:
        """Append an annotation that covers `box` and is drawn by `operators`, both in sheet coordinates."""
        rectangle = transform_box(box, self.sheet.to_page)
        opacity = FILL_OPACITY.get(role, 1.0)
        resources = self.document.resources | {"ExtGState": {"Tint": {"ca": opacity, "CA": opacity}}}
        form = {"Type": Name("XObject"), "Subtype": Name("Form"), "BBox": rectangle, "Resources": resources}
        appearance = self.document.add_stream(
            format_matrix(self.sheet.to_page) + format_colour(colour) + operators, form
        )
        common = {"Type": Name("Annot"), "Rect": rectangle, "F": PRINT_FLAG, "C": parse_colour(colour)}
        common |= {"T": AUTHOR, "NM": f"{AUTHOR}-{role}-{record_id}", "P": self.sheet.page.indirect_reference}
        self.annotations.append(self.document.add_object(common | entries | {"AP": {"N": appearance}}))


def _capitalise(text: str) -> str:
    return text[:1].upper() + text[1:]


def _is_planspot_annotation(annotation: Any) -> bool:
    """Return whether an earlier run wrote `annotation`. It is replaced, or the quantities would be listed twice."""
    return isinstance(annotation, dict) and str(annotation.get("/NM", "")).startswith(f"{AUTHOR}-")
