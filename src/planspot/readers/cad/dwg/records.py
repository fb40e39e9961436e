"""Parse the DWG entities and objects that ezdwg decodes incompletely.

ezdwg omits multiline offsets, hatch arcs, xref paths, dynamic block names, clip boundaries and proxy graphics, and
resolves the blocks of arrays and dimensions heuristically.
"""

from planspot.readers.cad import compound
from planspot.readers.cad.document import Block, Clip, Insert
from planspot.readers.cad.dwg.bits import DwgObject, Version
from planspot.readers.cad.shapes import Point, Shapes


def read_block(header: DwgObject) -> Block:
    name = header.read_entry_name()
    header.read_bits(2)  # whether it is anonymous, and has attributes
    is_attached, is_overlay = header.read_bits(1), bool(header.read_bits(1))
    is_unloaded = header.version >= Version.R2000 and header.read_bits(1)
    if header.version >= Version.R2004 and not (is_attached or is_overlay):
        header.read_long()  # the number of its entities
    base, path = header.read_point(), header.read_text()
    shown_path = path if is_attached and not is_unloaded else None
    return Block(name, base, defined=True, attached_path=shown_path, is_overlay=is_overlay)


def read_insert(record: DwgObject, is_array: bool) -> tuple[Insert, Point]:
    """Read a block reference or table. Return an `Insert` whose `block` is a handle, and the extrusion direction."""
    position = record.read_point()
    if record.version < Version.R2000:
        scale = record.read_point()
    else:
        form = record.read_bits(2)
        x = 1.0 if form & 1 else record.read_raw_double()
        scale = (x, x, x) if form & 2 else (x, record.read_delta_double(x), record.read_delta_double(x))
    angle, normal = record.read_double(), record.read_point()
    insert = Insert(-1, record.read_reference(), position, scale, angle)
    if is_array:
        if record.read_bits(1) and record.version >= Version.R2004:
            record.read_long()  # the number of attributes
        grid = record.read_short(), record.read_short()
        insert = insert._replace(grid=grid, spacing=(record.read_double(), record.read_double()))
    return insert, normal


def read_dimension(record: DwgObject) -> tuple[int, Point, str]:
    """Read a dimension. Return the handle and position of its geometry block, and its text override."""
    if record.version >= Version.R2010:
        record.read_bits(8)  # class version
    record.read_point(), record.read_point_2d()  # extrusion and text position
    record.read_double(), record.read_bits(8)  # elevation and flags
    label = record.read_text()
    for _ in range(6):  # three angles and a scale
        record.read_double()
    if record.version >= Version.R2000:
        record.read_short(), record.read_short(), record.read_double()  # text layout
        record.read_double()  # measurement
    if record.version >= Version.R2007:
        record.read_bits(3)  # flipped arrows
    record.read_reference()  # the style
    return record.read_reference(), record.read_point_2d(), label


def read_multiline(record: DwgObject) -> tuple[list[compound.Joint], int, int]:
    """Read a multiline. Return its joints, its flags and the handle of its style."""
    record.read_double(), record.read_bits(8)  # scale and justification
    record.read_point(), record.read_point()  # start and extrusion
    flags, element_count = record.read_short(), record.read_bits(8)
    joints = []
    for _ in range(record.read_short()):
        position, direction, mitre, elements = record.read_point(), record.read_point(), record.read_point(), []
        for _ in range(element_count):
            elements.append([record.read_double() for _ in range(record.read_short())] or [0.0])
            for _ in range(record.read_short()):  # the fill
                record.read_double()
        joints.append(compound.Joint(position, direction, mitre, elements))
    return joints, flags, record.read_reference()


def read_multiline_style_flags(style: DwgObject) -> int:
    style.read_text(), style.read_text()  # name and description
    return style.read_short()


def read_clip(spatial_filter: DwgObject) -> Clip | None:
    corners = [spatial_filter.read_point_2d()[:2] for _ in range(spatial_filter.read_short())]
    spatial_filter.read_point(), spatial_filter.read_point()  # extrusion and origin
    is_on = spatial_filter.read_short()
    for _ in ("front", "back"):
        if spatial_filter.read_short():
            spatial_filter.read_double()
    return Clip.from_filter(corners, [spatial_filter.read_double() for _ in range(12)]) if is_on else None


def read_image_boundary(image: DwgObject) -> tuple[list[Point], float, list[Point]]:
    """Read an image or a wipeout. Return its origin with its u and v vectors, its pixel height and its boundary."""
    image.read_long()  # class version
    frame, size = [image.read_point() for _ in range(3)], image.read_point_2d()
    image.read_short(), image.read_bits(1 + 3 * 8)  # display flags; clipping, brightness, contrast and fade
    if image.version >= Version.R2010:
        image.read_bits(1)  # clip mode
    point_count = 2 if image.read_short() == 1 else image.read_long()
    return frame, size[1], [image.read_point_2d() for _ in range(point_count)]


def read_sort_handles(table: DwgObject) -> list[tuple[str, str]]:
    """Read a SORTENTSTABLE. Return pairs of entity handle and sort handle, in hexadecimal."""
    sort_handles = [table.read_handle() for _ in range(table.read_long())]
    table.read_reference()  # the block
    return [(f"{table.read_reference():X}", f"{sort_handle:X}") for sort_handle in sort_handles]


def read_hatch_plane(hatch: DwgObject) -> tuple[float, Point]:
    """Read a hatch's elevation and extrusion direction, which precede its boundaries in the stream."""
    if hatch.version >= Version.R2004:  # a gradient, whether used or not
        hatch.read_long(), hatch.read_long(), hatch.read_double(), hatch.read_double()  # flag, reserved, angle, shift
        hatch.read_long(), hatch.read_double()  # single-colour flag and tint
        for _ in range(hatch.read_long()):
            hatch.read_double(), hatch.read_short(), hatch.read_long(), hatch.read_bits(8)
        hatch.read_text()
    return hatch.read_double(), hatch.read_point()


def add_boundaries(shapes: Shapes, entity: int, hatch: DwgObject, z: float) -> bool:
    """Add a hatch's boundary paths. Return whether it is a solid fill without gaps for texts."""
    _, is_solid, _ = hatch.read_text(), hatch.read_bits(1), hatch.read_bits(1)  # between pattern name and associativity
    for _ in range(hatch.read_long()):
        flags = hatch.read_long()
        target = Shapes() if flags & compound.TEXT_BOX else shapes
        is_solid &= target is shapes
        if flags & compound.POLYLINE_PATH:
            has_bulges, _ = hatch.read_bits(1), hatch.read_bits(1)
            vertex_count = hatch.read_long()
            vertices = [
                (*hatch.read_point_2d(z), hatch.read_double() if has_bulges else 0.0) for _ in range(vertex_count)
            ]
            target.add_polyline(entity, vertices, closed=True)
        else:
            for _ in range(hatch.read_long()):
                _add_edge(target, entity, hatch, z)
        hatch.read_long()  # the number of entities that the path follows
    return bool(is_solid)


def _add_edge(shapes: Shapes, entity: int, hatch: DwgObject, z: float) -> None:
    kind = hatch.read_bits(8)
    if kind == compound.LINE_EDGE:
        shapes.add_line(entity, hatch.read_point_2d(z), hatch.read_point_2d(z))
    elif kind in (compound.ARC_EDGE, compound.ELLIPSE_EDGE):
        centre = hatch.read_point_2d(z)
        major = (hatch.read_double(), 0.0, 0.0) if kind == compound.ARC_EDGE else hatch.read_point_2d()
        ratio = 1.0 if kind == compound.ARC_EDGE else hatch.read_double()
        span = hatch.read_double(), hatch.read_double()
        compound.add_conic_edge(shapes, entity, centre, major, ratio, span, bool(hatch.read_bits(1)))
    elif kind == compound.SPLINE_EDGE:
        degree, is_rational, _ = hatch.read_long(), hatch.read_bits(1), hatch.read_bits(1)
        knot_count, control_count = hatch.read_long(), hatch.read_long()
        knots = [hatch.read_double() for _ in range(knot_count)]
        controls, weights = [], []
        for _ in range(control_count):
            controls.append(hatch.read_point_2d(z))
            weights += [hatch.read_double()] if is_rational else []
        fits = [hatch.read_point_2d(z) for _ in range(hatch.read_long() if hatch.version >= Version.R2010 else 0)]
        tangents = [hatch.read_point_2d(), hatch.read_point_2d()] if fits else []
        shapes.add_spline(entity, degree, controls, knots, weights, fits, tangents)
    else:
        raise ValueError(f"unknown hatch edge type {kind}")
