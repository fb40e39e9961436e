"""Convert ezdwg's tables to a document."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from planspot.core import Origin
from planspot.readers.cad import compound, document, text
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
from planspot.readers.cad.dwg import records
from planspot.readers.cad.dwg.bits import Dialect, DwgObject
from planspot.readers.cad.dxf.entities import DxfEntities
from planspot.readers.cad.shapes import Z_AXIS, Point, compute_sweep

Row = Any  # a tuple or dict returned by an ezdwg raw decoder
IN_PAPER_SPACE, IN_MODEL_SPACE = 1, 2
IMPLIED_LINETYPES = {0: "ByLayer", 1: "ByBlock", 2: "Continuous"}
CLOSED_LIGHT_POLYLINE = 512
DEFAULT_PLANE = Z_AXIS, 0.0  # the default extrusion direction and elevation


class DwgEntities:
    """Each handler takes ezdwg's row for the entity `handle` or, if ezdwg has no decoder for it, a `DwgObject`."""

    def __init__(self, builder: DocumentBuilder, tables: dict[str, Any], dialect: Dialect) -> None:
        self.builder, self.shapes, self.document = builder, builder.shapes, builder.document
        self.tables, self.dialect = tables, dialect
        self.rows = {
            kind: {row["handle" if kind == "SPLINE" else 0]: row for row in rows}
            for kind, rows in tables["rows"].items()
        }
        self.placements = {row[0]: row for row in tables["placements"]}
        self.layers = {row[0]: row for row in tables["layers_and_linetypes"]}
        self.colours, self.lineweights = tables["colours"], tables["lineweights"]
        self.invisible, self.planes = tables["invisible"], tables["planes"]
        self.layer_names = {handle: text.unescape_text(name) for handle, name in tables["layer_names"]}
        self.linetype_names = {row[0]: text.unescape_text(row[1]) for row in tables["linetypes"]}
        self.handle, self.kind, self.block = 0, "", builder.model_space
        self.insert_by_handle: dict[int, Insert] = {}
        self.attributes: list[tuple[int, int]] = []  # the handle of the block reference, and the entity
        self.multiline_flags: dict[int, int] = {}
        self._styles: dict[tuple[Any, ...], int] = {}
        self._proxies = DxfEntities(builder)
        self._handlers: dict[str, Callable[[Any], None]] = {
            "LINE": self._add_line,
            "ARC": self._add_arc,
            "CIRCLE": self._add_circle,
            "ELLIPSE": self._add_ellipse,
            "SPLINE": self._add_spline,
            "LWPOLYLINE": self._add_lwpolyline,
            "POLYLINE_2D": self._add_polyline,
            "POLYLINE_3D": lambda row: self.shapes.add_path(self._new_entity(), row[3], row[2]),
            "POLYLINE_MESH": lambda row: self.shapes.add_grid(
                self._new_entity(), row[5], row[3], row[1] & 1, row[1] & 32
            ),
            "POLYLINE_PFACE": self._add_polyface,
            "SOLID": self._add_solid,
            "TRACE": self._add_solid,
            "3DFACE": lambda row: self.shapes.add_face(self._new_entity(), row[1:5], row[5]),
            "LEADER": lambda row: self.shapes.add_path(self._new_entity(origin=Origin.LEADER), row[3]),
            "TEXT": lambda row: self._add_text(row[1], *row[2:7]),
            "ATTRIB": self._add_attribute,
            "ATTDEF": self._add_attribute,
            "MTEXT": self._add_mtext,
            "INSERT": self._add_insert,
            "MINSERT": self._add_insert,
            "ACAD_TABLE": self._add_insert,
            "MLINE": self._add_multiline,
            "HATCH": self._add_hatch,
            "WIPEOUT": self._add_wipeout,
            "VIEWPORT": self._add_viewport,
        }
        dimensions = [kind for kind in set(tables["kinds"].values()) if kind.startswith("DIM_")]
        self._handlers |= dict.fromkeys([*dimensions, "ARC_DIMENSION", "LARGE_RADIAL_DIMENSION"], self._add_dimension)

    def load_entities(self) -> None:
        self.builder.set_units(self.tables["units"])
        applications = {
            name: handle for handle, name in self._parse_objects("APPID", DwgObject.read_entry_name).items()
        }
        self._define_layers(applications)
        self._define_blocks(applications)
        self.multiline_flags = self._parse_objects("MLINESTYLE", records.read_multiline_style_flags)
        for handle, kind in self.tables["kinds"].items():
            self.handle, self.kind, self.block = handle, kind, self.builder.model_space
            try:
                self._add_current_entity()
            except PARSE_ERRORS:
                self.builder.count_skipped(self.block, f"damaged {kind}")
        # A filter is owned by its block reference through two nested dictionaries.
        owner_handles = self._parse_objects("DICTIONARY", lambda dictionary: dictionary.owner_handle)
        filters = self._parse_objects("SPATIAL_FILTER", lambda record: (record.owner_handle, records.read_clip(record)))
        for owner_handle, clip in filters.values():
            with suppress(KeyError):
                if clip:
                    self.document.clips[self.insert_by_handle[owner_handles[owner_handles[owner_handle]]].entity] = clip
        for owner_handle, entity in self.attributes:
            if owner_handle in self.insert_by_handle:
                self.builder.attach_attribute(self.insert_by_handle[owner_handle], entity)
        for pairs in self._parse_objects("SORTENTSTABLE", records.read_sort_handles).values():
            self.builder.set_sort_handles(pairs)

    def _parse_objects(self, kind: str, read: Callable[[DwgObject], Any]) -> dict[int, Any]:
        """Return the result of `read` for each undamaged object of type `kind`, by handle."""
        results = {}
        for handle, (record_kind, data) in self.tables["records"].items():
            if record_kind == kind:
                with suppress(*PARSE_ERRORS):
                    results[handle] = read(DwgObject(data, self.dialect, is_entity=False))
        return results

    def _define_layers(self, applications: dict[str, int]) -> None:
        colours = {handle: colour for handle, *colour in self.tables["layer_colours"]}
        linetypes = dict(self.tables["layer_linetypes"])
        for handle, frozen, off, *_, plots, lineweight in self.tables["layer_states"]:
            if handle in self.layer_names:
                colour = get_rgb(*colours.get(handle, (7, None)))
                linetype = self.linetype_names.get(linetypes.get(handle), "")
                self.builder.define_layer(self.layer_names[handle], colour, linetype, lineweight, off, frozen, plots)
        application = applications.get(document.TRANSPARENCY_APPLICATION, -1)
        for handle, data in self._parse_objects("LAYER", lambda layer: layer.extended[application]).items():
            if handle in self.layer_names and len(data) > 1:  # a type code, then an integer whose low byte is alpha
                layer_index = self.builder.get_layer_index(self.layer_names[handle])
                self.document.layers[layer_index].is_transparent = 0 < data[1] < 0xFF

    def _define_blocks(self, applications: dict[str, int]) -> None:
        builder = self.builder
        headers = self._parse_objects("BLOCK_HEADER", lambda header: (records.read_block(header), header.extended))
        for handle, (block, extended) in headers.items():
            if block.name.lower() == document.MODEL_SPACE:
                builder.blocks[handle] = builder.model_space
                continue
            # The extended data of a dynamic block's anonymous instance ends with the dynamic block's handle.
            original = headers.get(int.from_bytes(extended.get(applications.get("AcDbBlockRepBTag", -1), b"")[-8:]))
            name = original[0].name if original else block.name
            if len(name) == 2 and name.startswith("*"):  # anonymous blocks are numbered only as they are loaded
                name += str(handle)
            is_layout = name.lower().startswith(document.PAPER_SPACE)
            self.document.blocks[builder.get_block_index(handle)] = replace(block, name=name, is_layout=is_layout)

    def _add_current_entity(self) -> None:
        _, space, owner_handle = self.placements[self.handle]
        is_in_insert = self.kind == "ATTRIB" and self.tables["kinds"].get(owner_handle, "").endswith("INSERT")
        if is_in_insert and owner_handle in self.placements:
            if not self._inherit_insert_layer(owner_handle):
                return
            _, space, owner_handle = self.placements[owner_handle]
        if space == IN_PAPER_SPACE:
            self.block = self.builder.paper_space
        elif space != IN_MODEL_SPACE:
            self.block = self.builder.get_block_index(owner_handle)
        if self.handle in self.invisible:
            self.builder.count_skipped(self.block, HIDDEN)
        elif self.kind == "POINT":
            self.builder.count_skipped(self.block, self.kind)
        elif self.kind in self.rows:
            self._handlers[self.kind](self.rows[self.kind][self.handle])
        else:
            record = DwgObject(self.tables["records"][self.handle][1], self.dialect, is_entity=True)
            self.colours[self.handle] = record.colour
            self._handlers.get(self.kind, self._add_custom_entity)(record)

    def _inherit_insert_layer(self, insert: int) -> bool:
        """Move an attribute on layer 0 to its block reference's layer. Return False if the reference is hidden."""
        _, layer, *linetype = self.layers[self.handle]
        insert_layer = self.layers[insert][1]
        if self.layer_names.get(layer) == "0":
            self.layers[self.handle] = (self.handle, insert_layer, *linetype)
        is_frozen = self.document.layers[self.builder.get_layer_index(self.layer_names.get(insert_layer, "0"))].frozen
        return not is_frozen and insert not in self.invisible

    def _new_entity(self, normal: Point = Z_AXIS, origin: int = Origin.PLAIN) -> int:
        handle = self.handle
        key = (self.layers[handle][1:4], self.colours.get(handle, (256, None)), self.lineweights.get(handle, BY_LAYER))
        style = self._styles.get(key)
        if style is None:
            (layer, implied, linetype), (index, rgb), lineweight = key
            style = self._styles[key] = self.builder.get_style_index(
                self.layer_names.get(layer, "0"),
                get_rgb(256 if index is None else index, rgb),
                IMPLIED_LINETYPES.get(implied) or self.linetype_names.get(linetype, ""),
                lineweight,
            )
        return self.builder.add_entity(self.block, f"{handle:X}", style, origin, normal)

    def _add_line(self, row: Row) -> None:
        self.shapes.add_line(self._new_entity(), row[1:4], row[4:7])

    def _add_arc(self, row: Row) -> None:
        handle, *centre, radius, start, end = row
        entity = self._new_entity(self.planes.get(handle, DEFAULT_PLANE)[0])
        self.shapes.add_arc(entity, centre, radius, start, compute_sweep(start, end))

    def _add_circle(self, row: Row) -> None:
        handle, *centre, radius = row
        self.shapes.add_arc(self._new_entity(self.planes.get(handle, DEFAULT_PLANE)[0]), centre, radius)

    def _add_ellipse(self, row: Row) -> None:
        self.shapes.add_ellipse(self._new_entity(), *row[1:])

    def _add_spline(self, row: Row) -> None:
        fits = row["fit_points"] + row["fit_points"][: row["closed"]]
        tangents = [row[end] for end in ("start_tangent", "end_tangent") if row[end]]
        nurbs = row["degree"], row["control_points"], row["knots"], row["weights"]
        self.shapes.add_spline(self._new_entity(), *nurbs, fits, tangents)

    def _add_lwpolyline(self, row: Row) -> None:
        handle, flags, points, bulges, vertex_widths, width = row
        normal, z = self.planes.get(handle, DEFAULT_PLANE)
        vertices = [(x, y, z, bulge) for (x, y), bulge in zip(points, bulges + [0.0] * len(points), strict=False)]
        widths = (width, width) if width else (vertex_widths or [(0, 0)])[0]
        self.shapes.add_wide_polyline(self._new_entity(normal), vertices, bool(flags & CLOSED_LIGHT_POLYLINE), widths)

    def _add_polyline(self, row: Row) -> None:
        handle, flags, points = row
        normal, z = self.planes.get(handle, DEFAULT_PLANE)
        vertices = [(x, y, z, bulge) for x, y, _, _, _, bulge, _, kind in points if not kind & compound.SPLINE_FRAME]
        widths = points[0][3:5] if points else (0, 0)
        self.shapes.add_wide_polyline(self._new_entity(normal), vertices, bool(flags & 1), widths)

    def _add_polyface(self, row: Row) -> None:
        *_, vertices, faces = row
        signed = [[corner - 0x10000 * (corner >= 0x8000) for corner in face] for face in faces]
        self.shapes.add_faces(self._new_entity(), vertices, signed)

    def _add_solid(self, row: Row) -> None:
        _, *corners, _, normal = row
        entity = self._new_entity(normal, Origin.FILL)
        self.shapes.add_solid(entity, corners)
        self.document.opaque_fills.append(entity)

    def _add_text(
        self, content: str, start: Point, anchor: Point | None, normal: Point, sizes: Row, align: Row
    ) -> None:
        _, _, height, angle, _ = sizes
        entity, content = self._new_entity(normal), text.unescape_text(content)
        self.document.texts.append(text.make_text(entity, content, start, anchor, height, angle, align[1:]))

    def _add_attribute(self, row: Row) -> None:
        if not text.is_shown_attribute(row[9], is_definition=self.kind == "ATTDEF"):
            return
        content = row[1]
        self._add_text(text.strip_formatting(content) if "\\P" in content else content, *row[4:9])
        self.attributes.append((self.placements[self.handle][2], self.document.texts[-1].entity))

    def _add_mtext(self, row: Row) -> None:
        _, content, anchor, _, (x, y, _), _, height, attachment, *_ = row
        entity, content = self._new_entity(), text.unescape_text(content)
        self.document.texts.append(text.make_mtext(entity, content, anchor, height, math.atan2(y, x), attachment))

    def _add_insert(self, record: DwgObject) -> None:
        insert, normal = records.read_insert(record, is_array=self.kind == "MINSERT")
        insert = insert._replace(entity=self._new_entity(normal), block=self.builder.get_block_index(insert.block))
        self.insert_by_handle[self.handle] = insert
        self.document.inserts.append(insert)

    def _add_dimension(self, record: DwgObject) -> None:
        block_handle, position, label = records.read_dimension(record)
        entity, block = self._new_entity(origin=Origin.DIMENSION), self.builder.get_block_index(block_handle)
        if self.document.blocks[block].defined:
            self.document.inserts.append(Insert(entity, block, position))
        elif self.kind in ("DIM_LINEAR", "DIM_ALIGNED"):
            ends, on_line, _ = (record.read_point(), record.read_point()), record.read_point(), record.read_double()
            angle = record.read_double() if self.kind == "DIM_LINEAR" else None
            compound.add_linear_dimension(self.builder, entity, ends, on_line, angle, label)
        else:
            self.builder.count_skipped(self.block, "DIMENSION without its picture")

    def _add_multiline(self, record: DwgObject) -> None:
        joints, flags, style = records.read_multiline(record)
        compound.add_multiline(self.shapes, self._new_entity(), joints, flags, self.multiline_flags.get(style, 0))

    def _add_hatch(self, record: DwgObject) -> None:
        elevation, normal = records.read_hatch_plane(record)
        entity = self._new_entity(normal, Origin.HATCH)
        if records.add_boundaries(self.shapes, entity, record, elevation) and not record.is_transparent:
            self.document.opaque_fills.append(entity)

    def _add_wipeout(self, record: DwgObject) -> None:
        self.builder.add_wipeout(self._new_entity(), *records.read_image_boundary(record))

    def _add_viewport(self, record: DwgObject) -> None:
        self.builder.count_skipped(self.block, self.kind)
        _, centre, width, height, view, frozen_handles, *_ = self.tables["viewports"].get(self.handle, [None] * 6)
        if centre and view:  # R13 and R14 store the view elsewhere.
            target, direction, twist, view_height, *_, view_centre, status_flags, _ = view
            names = (self.layer_names[handle] for handle in frozen_handles if handle in self.layer_names)
            frozen = frozenset(map(self.builder.get_layer_index, names))
            viewport = Viewport(self.block, centre, (width, height), view_centre, view_height, target, twist, frozen)
            self.builder.add_viewport(viewport, direction, status_flags)

    def _add_custom_entity(self, record: DwgObject) -> None:
        origin = Origin.LEADER if self.kind.endswith("LEADER") else Origin.PLAIN
        entity, encoding = self._new_entity(origin=origin), self.dialect.encoding
        graphics = b"" if self.kind in PICTURE_KINDS else record.graphics
        if not (graphics and self._proxies.add_proxy(entity, self.kind, graphics, encoding)):
            self.builder.count_skipped(self.block, self.kind)
