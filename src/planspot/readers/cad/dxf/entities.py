"""Convert DXF entities to a document's shapes, texts and inserts."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import Any

from planspot.core import Origin
from planspot.readers.cad import compound, text
from planspot.readers.cad.document import (
    BY_LAYER,
    HIDDEN,
    PARSE_ERRORS,
    PICTURE_KINDS,
    DocumentBuilder,
    Insert,
    Viewport,
    get_rgb,
)
from planspot.readers.cad.dxf.records import TagRecord, convert_tags, decode_handle
from planspot.readers.cad.shapes import Z_AXIS, Point, Shapes, compute_sweep

CLOSED, POLYLINE_3D, POLYGON_MESH, CLOSED_N, POLYFACE = 1, 8, 16, 32, 64
MESH_VERTEX, FACE_VERTEX = 64, 128
TRANSPARENCY, OPAQUE, FULLY_TRANSPARENT = 440, 0x020000FF, 0x02000000
CARET_CODES = {" ": "^", "I": " ", "J": "\n"}


class DxfEntities:
    """Adds entities to `block`. Each handler takes a record, whose VERTEX or ATTRIB records are in `subentities`."""

    def __init__(self, builder: DocumentBuilder) -> None:
        self.builder, self.shapes, self.document = builder, builder.shapes, builder.document
        self.block = builder.model_space
        self.subentities: Sequence[TagRecord] = ()
        self.class_names: list[str] = []  # custom object types, in the order of the CLASSES section
        self.layer_by_handle: dict[str, int] = {}
        self.attribute_definitions: dict[str, TagRecord] = {}  # by handle
        self.block_leaders: list[tuple[int, TagRecord]] = []  # their blocks may come later in the file
        self.multilines: list[tuple[int, list[compound.Joint], int, str]] = []  # their styles come later in the file
        self._styles: dict[tuple[Any, ...], int] = {}
        self._handlers: dict[bytes, Callable[[TagRecord], None]] = {
            b"LINE": self._add_line,
            b"ARC": self._add_arc,
            b"CIRCLE": self._add_circle,
            b"ELLIPSE": self._add_ellipse,
            b"SPLINE": self._add_spline,
            b"HELIX": self._add_spline,
            b"LWPOLYLINE": self._add_lwpolyline,
            b"POLYLINE": self._add_polyline,
            b"MLINE": self._add_multiline,
            b"HATCH": self._add_hatch,
            b"MPOLYGON": self._add_hatch,
            b"SOLID": self._add_solid,
            b"TRACE": self._add_solid,
            b"3DFACE": self._add_face,
            b"MESH": self._add_mesh,
            b"INSERT": self._add_insert,
            b"ACAD_TABLE": self._add_table,
            b"DIMENSION": self._add_dimension,
            b"ARC_DIMENSION": self._add_dimension,
            b"LARGE_RADIAL_DIMENSION": self._add_dimension,
            b"LEADER": self._add_leader,
            b"MULTILEADER": self._add_multileader,
            b"MLEADER": self._add_multileader,
            b"TEXT": self._add_text,
            b"ATTRIB": self._add_attribute,
            b"ATTDEF": self._add_attribute,
            b"MTEXT": self._add_mtext,
            b"WIPEOUT": self._add_wipeout,
            b"VIEWPORT": self._add_viewport,
        }

    def add_record(self, record: TagRecord, block: int, subentities: Sequence[TagRecord] = ()) -> None:
        self.block, self.subentities = block, subentities
        try:
            is_clear = TRANSPARENCY in record.first_values and record.get_int(TRANSPARENCY) == FULLY_TRANSPARENT
            if is_clear or (60 in record.first_values and record.get_int(60)):
                self.builder.count_skipped(block, HIDDEN)
            else:
                self._handlers.get(record.kind, self._add_custom_entity)(record)
        except PARSE_ERRORS:
            self.builder.count_skipped(block, f"damaged {_get_type_name(record)}")

    def _new_entity(self, record: TagRecord, normal: Point = Z_AXIS, origin: int = Origin.PLAIN) -> int:
        get = record.first_values.get
        key = (get(8), get(62), get(420), get(6), get(370))
        style = self._styles.get(key)
        if style is None:
            colour = get_rgb(record.get_int(62, 256), record.get_int(420) if 420 in record.first_values else None)
            properties = record.get_text(8), colour, record.get_text(6), record.get_int(370, BY_LAYER)
            style = self._styles[key] = self.builder.get_style_index(*properties)
        return self.builder.add_entity(self.block, record.handle, style, origin, normal)

    def _add_line(self, record: TagRecord) -> None:
        self.shapes.add_line(self._new_entity(record), record.get_point(10), record.get_point(11))

    def _add_arc(self, record: TagRecord) -> None:
        start, end = math.radians(record.get_float(50)), math.radians(record.get_float(51, 360))
        entity = self._new_entity(record, record.normal)
        self.shapes.add_arc(entity, record.get_point(10), record.get_float(40), start, compute_sweep(start, end))

    def _add_circle(self, record: TagRecord) -> None:
        self.shapes.add_arc(self._new_entity(record, record.normal), record.get_point(10), record.get_float(40))

    def _add_ellipse(self, record: TagRecord) -> None:
        parameters = record.get_float(40, 1), record.get_float(41), record.get_float(42)  # axis ratio, start and end
        entity = self._new_entity(record)
        self.shapes.add_ellipse(entity, record.get_point(10), record.get_point(11), record.normal, *parameters)

    def _add_spline(self, record: TagRecord) -> None:
        entity = self._new_entity(record)
        if record.kind == b"HELIX":
            record = record.split_at(100)[1]
        controls, fits = record.get_points(10), record.get_points(11)
        knots, weights = record.get_floats(40), record.get_floats(41)
        if record.get_int(70) & CLOSED:
            fits += fits[:1]
        tangents = record.get_point(12), record.get_point(13)
        self.shapes.add_spline(entity, record.get_int(71, 3), controls, knots, weights, fits, tangents)

    def _add_lwpolyline(self, record: TagRecord) -> None:
        vertices = _parse_vertices(record, record.get_float(38))
        widths = [record.get_float(43) or record.get_float(code) for code in (40, 41)]
        entity = self._new_entity(record, record.normal)
        self.shapes.add_wide_polyline(entity, vertices, bool(record.get_int(70) & CLOSED), widths)

    def _add_polyline(self, record: TagRecord) -> None:
        flags = record.get_int(70)
        closed = bool(flags & CLOSED)
        vertices = [vertex for vertex in self.subentities if not vertex.get_int(70) & compound.SPLINE_FRAME]
        if flags & POLYFACE:
            is_face = [vertex.get_int(70) & (MESH_VERTEX | FACE_VERTEX) == FACE_VERTEX for vertex in vertices]
            points = [vertex.get_point(10) for vertex, face in zip(vertices, is_face, strict=True) if not face]
            faces = [list(map(vertex.get_int, range(71, 75))) for vertex in compress(vertices, is_face)]
            self.shapes.add_faces(self._new_entity(record), points, faces)
        elif flags & POLYGON_MESH:
            columns = record.get_int(74 if len(vertices) < len(self.subentities) else 72)
            points = [vertex.get_point(10) for vertex in vertices]
            self.shapes.add_grid(self._new_entity(record), points, columns, closed, bool(flags & CLOSED_N))
        elif flags & POLYLINE_3D:
            self.shapes.add_path(self._new_entity(record), [vertex.get_point(10) for vertex in vertices], closed)
        else:
            bulged = [(v.get_float(10), v.get_float(20), record.get_float(30), v.get_float(42)) for v in vertices]
            widths = [(vertices or [record])[0].get_float(code, record.get_float(code)) for code in (40, 41)]
            self.shapes.add_wide_polyline(self._new_entity(record, record.normal), bulged, closed, widths)

    def _add_multiline(self, record: TagRecord) -> None:
        joints = []
        for vertex in record.split_at(11):
            elements = [element.get_floats(41) or [0.0] for element in vertex.split_at(74)]
            joints.append(compound.Joint(vertex.get_point(11), vertex.get_point(12), vertex.get_point(13), elements))
        self.multilines.append((self._new_entity(record), joints, record.get_int(71), record.get_text(340)))

    def _add_hatch(self, record: TagRecord) -> None:
        entity = self._new_entity(record, record.normal, Origin.HATCH)
        if _add_boundaries(self.shapes, entity, record) and record.kind == b"HATCH" and record.get_int(70):
            self._add_opaque_fill(record, entity)

    def _add_solid(self, record: TagRecord) -> None:
        entity = self._new_entity(record, record.normal, Origin.FILL)
        self.shapes.add_solid(entity, _get_corners(record))
        self._add_opaque_fill(record, entity)

    def _add_opaque_fill(self, record: TagRecord, entity: int) -> None:
        if record.get_int(TRANSPARENCY) in (0, OPAQUE):
            self.document.opaque_fills.append(entity)

    def _add_wipeout(self, record: TagRecord) -> None:
        frame = [record.get_point(code) for code in (10, 11, 12)]
        self.builder.add_wipeout(self._new_entity(record), frame, record.get_float(23, 1), record.get_points(14))

    def _add_viewport(self, record: TagRecord) -> None:
        self.builder.count_skipped(self.block, "VIEWPORT")
        # In a layout that is not the current one, both the status and the id are 0.
        status, viewport_id = record.get_int(68, 1), record.get_int(69)
        if viewport_id == 1 or (viewport_id and not status):
            return
        handles = map(decode_handle, record.get_values(331) + record.get_values(341))
        frozen = frozenset(self.layer_by_handle[handle] for handle in handles if handle in self.layer_by_handle)
        paper = record.get_point(10), (record.get_float(40), record.get_float(41))
        view = record.get_point(12), record.get_float(45), record.get_point(17), math.radians(record.get_float(51))
        self.builder.add_viewport(Viewport(self.block, *paper, *view, frozen), record.get_point(16), record.get_int(90))

    def _add_face(self, record: TagRecord) -> None:
        self.shapes.add_face(self._new_entity(record), _get_corners(record), record.get_int(70))

    def _add_mesh(self, record: TagRecord) -> None:
        body = record.get_slice(record.codes.index(71))
        sizes_and_corners = list(map(int, body.get_slice(body.codes.index(93)).slice_before(94).get_values(90)))
        faces, index = [], 0
        while index < len(sizes_and_corners):
            end = index + 1 + max(sizes_and_corners[index], 0)
            faces.append([corner + 1 for corner in sizes_and_corners[index + 1 : end]])
            index = end
        self.shapes.add_faces(self._new_entity(record), body.slice_before(93).get_points(10), faces)

    def _get_block_index(self, record: TagRecord) -> int:
        name = record.get_text(2)
        return self.builder.get_block_index(name.lower(), name)

    def _add_insert(self, record: TagRecord) -> None:
        entity = self._new_entity(record, record.normal)
        scale = record.get_float(41, 1), record.get_float(42, 1), record.get_float(43, 1)
        grid, spacing = (record.get_int(70, 1), record.get_int(71, 1)), (record.get_float(44), record.get_float(45))
        angle = math.radians(record.get_float(50))
        block = self._get_block_index(record)
        insert = Insert(entity, block, record.get_point(10), scale, angle, grid, spacing)
        self.document.inserts.append(insert)
        if self.subentities and not self.document.layers[self.builder.get_layer_index(record.get_text(8))].frozen:
            for attribute in self.subentities:
                if attribute.get_text(8) == "0":
                    attribute.first_values[8] = record.first_values.get(8, b"0")
                attribute_entity = len(self.document.handles)
                self.add_record(attribute, self.block)
                if attribute_entity < len(self.document.handles):
                    self.builder.attach_attribute(insert, attribute_entity)

    def _add_table(self, record: TagRecord) -> None:
        x, y, _ = record.get_point(11)
        entity, block = self._new_entity(record), self._get_block_index(record)
        self.document.inserts.append(Insert(entity, block, record.get_point(10), angle=math.atan2(y, x)))

    def _add_dimension(self, record: TagRecord) -> None:
        entity, kind = self._new_entity(record, origin=Origin.DIMENSION), record.get_int(70) & 15
        block = self._get_block_index(record)
        # Inside a block, a dimension's geometry block may be defined later in the file.
        if self.document.blocks[block].defined or (record.get_text(2) and self.block != self.builder.model_space):
            self.document.inserts.append(Insert(entity, block, record.get_point(12)))
        elif record.kind == b"DIMENSION" and kind in (0, 1):
            angle = None if kind else math.radians(record.get_float(50))
            ends = record.get_point(13), record.get_point(14)
            compound.add_linear_dimension(self.builder, entity, ends, record.get_point(10), angle, record.get_text(1))
        else:
            self.builder.count_skipped(self.block, "DIMENSION without its picture")

    def _add_leader(self, record: TagRecord) -> None:
        self.shapes.add_path(self._new_entity(record, origin=Origin.LEADER), record.get_points(10))

    def _add_multileader(self, record: TagRecord) -> None:
        entity = self._new_entity(record, origin=Origin.LEADER)
        context = record.get_slice(record.codes.index(300)).slice_before(301)
        for leader in context.split_at(302):
            head = leader.slice_before(304)
            landing = head.get_points(10)[:1]
            for line in leader.split_at(304):
                self.shapes.add_path(entity, line.slice_before(305).get_points(10) + landing)
            if landing and head.get_float(40):
                landing_end = compound.move_point(landing[0], head.get_point(11), head.get_float(40))
                self.shapes.add_line(entity, landing[0], landing_end)
        label = context.slice_before(302)
        if label.get_int(296):
            self.block_leaders.append((entity, record))
        x, y, _ = label.get_point(13)
        layout = label.get_point(12), label.get_float(41), math.atan2(y, x), label.get_int(171, 1)
        self.document.texts.append(text.make_mtext(entity, label.get_text(304), *layout))

    def add_leader_block(self, entity: int, record: TagRecord, block_names: dict[str, str]) -> None:
        """Add the block that is a multileader's content, and its attributes. `block_names` is keyed by handle."""
        content = record.get_slice(record.codes.index(300)).slice_before(301).slice_before(302)
        name = block_names[content.get_text(341)]
        block = self.builder.get_block_index(name.lower(), name)
        scale = content.get_point(16) if 16 in content.first_values else (1.0, 1.0, 1.0)
        insert = Insert(entity, block, content.get_point(15), scale, content.get_float(46))
        self.block = self.builder.add_block(("attributes", entity))
        self.document.blocks[self.block].base = self.document.blocks[block].base
        self.document.inserts += [insert, insert._replace(block=self.block)]
        for attribute in record.get_slice(record.codes.index(301)).split_at(330):
            definition = self.attribute_definitions[attribute.get_text(330)].get_slice(1)
            if text.is_shown_attribute(definition.get_int(70), is_definition=False):
                definition.first_values[1] = attribute.first_values.get(302, b"")
                self._add_text(definition, vertical_code=74)

    def _add_text(self, record: TagRecord, vertical_code: int = 73) -> None:
        anchor = record.get_point(11) if 11 in record.first_values else None
        height, angle = record.get_float(40), math.radians(record.get_float(50))
        align = record.get_int(72), record.get_int(vertical_code)
        entity, content, start = self._new_entity(record, record.normal), record.get_text(1), record.get_point(10)
        content = re.sub(r"\^([ IJ])", lambda code: CARET_CODES[code[1]], content)
        self.document.texts.append(text.make_text(entity, content, start, anchor, height, angle, align))

    def _add_attribute(self, record: TagRecord) -> None:
        if record.kind == b"ATTDEF":
            self.attribute_definitions[record.handle] = record
        if not text.is_shown_attribute(record.get_int(70), is_definition=record.kind == b"ATTDEF"):
            return
        if 101 in record.first_values:  # A multiline attribute embeds an MTEXT.
            self._add_mtext_content(self._new_entity(record), record.get_slice(record.codes.index(101)))
        else:
            self._add_text(record, vertical_code=74)

    def _add_mtext(self, record: TagRecord) -> None:
        self._add_mtext_content(self._new_entity(record), record.slice_before(101))  # Columns repeat the codes.

    def _add_mtext_content(self, entity: int, record: TagRecord) -> None:
        chunks = record.get_values(3) + record.get_values(1)
        content = record.decode_text(b"".join(chunk.rstrip(b"\r") for chunk in chunks))
        x, y, _ = record.get_point(11)
        angle = math.atan2(y, x) if x or y else math.radians(record.get_float(50))
        layout = record.get_point(10), record.get_float(40), angle, record.get_int(71)
        self.document.texts.append(text.make_mtext(entity, content, *layout))

    def _add_custom_entity(self, record: TagRecord) -> None:
        """Add an entity of any other type from its proxy graphics, or count it as skipped."""
        name = _get_type_name(record)
        if record.kind == b"ACAD_PROXY_ENTITY" and 0 <= record.get_int(91) - 500 < len(self.class_names):
            name = self.class_names[record.get_int(91) - 500]
        block, graphics = self.block, _get_proxy_graphics(record)
        if name in PICTURE_KINDS or not (
            graphics and self.add_proxy(self._new_entity(record), name, graphics, record.encoding)
        ):
            self.builder.count_skipped(block, name)

    def add_proxy(self, entity: int, name: str, graphics: bytes, encoding: str) -> bool:
        """Add proxy graphics as a reference to a new block called `name`. Return False if they are empty."""
        entities = list(_parse_proxy_graphics(graphics, encoding))
        if not entities:
            return False
        block = self.builder.add_block(("proxy", entity), name)
        self.document.inserts.append(Insert(entity, block))
        for record, *subentities in entities:
            self.add_record(record, block, subentities)
        return True


def _get_type_name(record: TagRecord) -> str:
    name = record.kind.decode("latin-1")
    return name if name.isprintable() and name.isascii() and 0 < len(name) < 64 else "unknown entity"


def _get_corners(record: TagRecord) -> list[Point]:
    return [record.get_point(code) for code in (10, 11, 12, 13 if 13 in record.first_values else 12)]


def _parse_vertices(record: TagRecord, elevation: float) -> list[list[float]]:
    """Return the vertices (x, y, z, bulge) of an LWPOLYLINE or a hatch path. An omitted bulge is 0."""
    vertices: list[list[float]] = []
    for code, value in zip(record.codes, record.values, strict=True):
        if code == 10:
            vertices.append([float(value), 0.0, elevation, 0.0])
        elif code == 20:
            vertices[-1][1] = float(value)
        elif code == 42:
            vertices[-1][3] = float(value)
    return vertices


def _add_boundaries(shapes: Shapes, entity: int, hatch: TagRecord) -> bool:
    """Add a hatch's boundary paths. Return False if they are incomplete because it leaves gaps for texts."""
    is_complete = True
    elevation = hatch.get_float(30)
    paths = hatch.get_slice(hatch.codes.index(91)).slice_before(75).slice_before(98).slice_before(76)
    for path in paths.split_at(92):
        if path.get_int(92) & compound.TEXT_BOX:
            is_complete = False
        elif path.get_int(92) & compound.POLYLINE_PATH:
            shapes.add_polyline(entity, _parse_vertices(path, elevation), closed=True)
        else:
            for edge in path.split_at(72):
                _add_edge(shapes, entity, edge, elevation)
    return is_complete


def _add_edge(shapes: Shapes, entity: int, edge: TagRecord, elevation: float) -> None:
    kind, start = edge.get_int(72), (*edge.get_point(10)[:2], elevation)
    if kind == compound.LINE_EDGE:
        shapes.add_line(entity, start, (*edge.get_point(11)[:2], elevation))
    elif kind == compound.SPLINE_EDGE:
        controls, fits = ([(x, y, elevation) for x, y, _ in edge.get_points(code)] for code in (10, 11))
        knots, weights = edge.slice_before(10).get_floats(40), edge.get_floats(42)
        shapes.add_spline(entity, edge.get_int(94, 3), controls, knots, weights, fits)
    elif kind in (compound.ARC_EDGE, compound.ELLIPSE_EDGE):
        is_arc = kind == compound.ARC_EDGE
        major, ratio = ((edge.get_float(40), 0.0, 0.0), 1.0) if is_arc else (edge.get_point(11), edge.get_float(40))
        angles = math.radians(edge.get_float(50)), math.radians(edge.get_float(51))
        span = [math.atan2(math.sin(angle), ratio * math.cos(angle)) for angle in angles]
        compound.add_conic_edge(shapes, entity, start, major, ratio, span, bool(edge.get_int(73, 1)))


def _get_proxy_graphics(record: TagRecord) -> bytes:
    for index, code in enumerate(record.codes[:-1]):
        if code in (92, 160) and record.codes[index + 1] == 310:
            chunks = b"".join(chunk.strip() for chunk in record.get_slice(index).get_values(310))
            return bytes.fromhex(chunks.decode())[: int(record.values[index])]
    return b""


def _parse_proxy_graphics(graphics: bytes, encoding: str) -> Iterator[list[TagRecord]]:
    """Yield the DXF records of each entity in the proxy graphics: the entity, then its vertices."""
    from ezdxf.lldxf.tagwriter import TagCollector
    from ezdxf.proxygraphic import ProxyGraphic, ProxyGraphicError

    proxy = ProxyGraphic(graphics, dxfversion="AC1021" if encoding == "utf-8" else "AC1015")
    proxy.encoding = encoding
    try:
        entities = list(proxy.virtual_entities())
    except ProxyGraphicError as error:
        raise ValueError("damaged proxy graphics") from error
    for entity in entities:
        collector = TagCollector(write_handles=False)
        entity.export_dxf(collector)
        combined = TagRecord(*convert_tags(collector.tags), "utf-8")
        records = [TagRecord(part.codes[1:], part.values[1:], "utf-8") for part in combined.split_at(0)]
        yield [record for record in records if record.kind != b"SEQEND"]
