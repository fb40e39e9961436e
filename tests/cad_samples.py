"""Small CAD files for the readers' tests."""

import math
import struct

import ezdwg
import ezdxf
import numpy as np
from ezdxf.render import mleader
from ezdxf.xclip import XClip

from planspot.readers import read


def make_empty_dxf(version="R2018"):
    document = ezdxf.new(version, units=4)
    return document, document.modelspace()


def write_and_read(document, directory, name="plan.dxf", **options):
    document.saveas(directory / name)
    return read(directory / name, units="mm", **options)


def get_sorted_bounds(drawing):
    """Return the rounded bounding box of each stroke, sorted."""
    return sorted(map(tuple, np.round(drawing.strokes.bounds, 4).tolist()))


def get_layer_names(drawing):
    return [drawing.layers[layer] for layer in drawing.layer]


def make_proxy_graphics(*polylines):
    """Return proxy graphics of 3D polylines, in the layout of the Open Design Specification."""
    bodies = [struct.pack("<I", len(line)) + np.array(line, "<f8").tobytes() for line in polylines]
    chunks = b"".join(struct.pack("<2I", len(body) + 8, 6) + body for body in bodies)
    return struct.pack("<2I", len(chunks) + 8, len(bodies)) + chunks


def make_varied_dxf(version="R2018"):
    """Return a document with one or two entities of each common type."""
    document, space = make_empty_dxf(version)
    door = document.blocks.new("DOOR", base_point=(5, 5))
    door.add_line((0, 0), (0, 900))
    door.add_arc((0, 0), 900, 0, 90)
    room = document.blocks.new("ROOM")
    room.add_blockref("DOOR", (100, 0), {"rotation": 90, "xscale": -1})
    room.add_lwpolyline([(0, 0, 0), (4000, 0, 0.3), (4000, 3000, 0), (0, 3000, 0)], "xyb", close=True)
    space.add_blockref("ROOM", (0, 0), {"layer": "A-WALL"}).add_attrib("NAME", "Kitchen", (500, 500))
    space.add_blockref("DOOR", (0, 9000)).grid((2, 3), (1200, 1200))
    XClip(space.add_blockref("ROOM", (9000, 0))).set_block_clipping_path([(-10, -10), (2000, 2000)])
    space.add_circle((500, 500), 200)
    space.add_ellipse((0, 0), (500, 100), 0.5, 0, math.pi)
    space.add_spline([(0, 0), (100, 300), (500, 400), (900, 0)])
    space.add_open_spline([(0, 0), (100, 300), (500, 400), (900, 0)])
    space.add_polyline2d([(0, 0), (50, 50), (100, 0)])
    space.add_polyface().append_face([(0, 0, 0), (90, 0, 0), (90, 90, 50)])
    space.add_mline([(0, 0), (3000, 0), (3000, 2000)])
    space.add_solid([(0, 0), (100, 0), (0, 100), (100, 100)])
    edges = space.add_hatch().paths.add_edge_path()
    edges.add_line((-100, 0), (100, 0))
    edges.add_arc((0, 0), 100, 0, 180)
    space.add_linear_dim((0, -500), (0, 0), (4000, 0)).render()
    space.add_leader([(0, 0), (300, 300), (600, 300)])
    note = space.add_multileader_mtext()
    note.set_content("Note")
    note.add_leader_line(mleader.ConnectionSide.left, [ezdxf.math.Vec2(-50, -50)])
    note.build(ezdxf.math.Vec2(0, 0))
    space.add_text("Hall", height=200)
    space.add_mtext(r"{\fArial;Living}\Proom")
    return document


def write_dwg(path):
    """Write a DWG in millimetres with two doors, a wall with an arc, a hatch, a dimension and two texts."""
    document = ezdwg.new()
    document.header["insunits"] = 4
    document.layers |= {"A-WALL": {"color_index": 1}, "A-DOOR": {"color_index": 3}}
    door = document.blocks.new("DOOR", base_point=(10, 0, 0))
    door.add_line((10, 0), (10, 900))
    door.add_arc((10, 0), 900, 0, 90)
    space = document.modelspace()
    reference = space.add_blockref("DOOR", (1000, 0, 0), layer="A-DOOR")
    space.add_attrib(reference, "MARK", "D1", (1100, 100, 0), 100)
    space.add_blockref("DOOR", (5000, 0, 0), scale=(-1, 1, 1), layer="A-DOOR")
    space.add_lwpolyline([(0, 0), (6000, 0), (6000, 4000)], bulges=[0, 1, 0], layer="A-WALL")
    space.add_circle((3000, 3000), 150, layer="A-WALL")
    space.add_hatch([{"points": [(0, 5000), (200, 5000)], "bulges": [1, 0], "closed": True}])
    space.add_linear_dim((0, -500), (0, 0), (6000, 0), text="6000")
    space.add_text("Hall", (2000, 2000), 200)
    document.save(str(path))
    return path
