"""Details of the DXF and DWG formats that common drawings rarely contain."""

import ezdwg
import ezdxf
import numpy as np
import pytest
from cad_samples import get_sorted_bounds, make_empty_dxf, write_and_read
from ezdxf.entities import MText
from ezdxf.math import Vec2
from ezdxf.render.mleader import ConnectionSide
from ezdxf.xclip import XClip

from planspot.core import ReadError, Shape, Spotting
from planspot.readers import read
from planspot.writers import write_output

COLUMN_OUTLINE = [(0, -250, 0, 250), (0, -250, 500, -250), (0, 250, 500, 250), (500, -250, 500, 250)]


@pytest.fixture
def space():
    space = make_empty_dxf()[1]
    space.add_line((-900, -900), (-800, -900))
    return space


def test_read_image_only_raises_despite_proxy_frame(tmp_path):
    document, space = make_empty_dxf()
    space.add_image(document.add_image_def("scan.png", (200, 100)), (0, 0), (2000, 1000))
    with pytest.raises(ReadError, match=r"no visible geometry.*IMAGE"):
        write_and_read(document, tmp_path)


def test_read_multileader_block_matches_ezdxf(space, tmp_path):
    block = space.doc.blocks.new("TAG")
    block.add_circle((0, 0), 10)
    block.add_attdef("MARK", (-5, -2), "?", height=4)
    builder = space.add_multileader_block()
    builder.set_content("TAG", scale=2)
    builder.set_attribute("MARK", "D12")
    builder.add_leader_line(ConnectionSide.left, [Vec2(-50, -50)])
    builder.build(Vec2(300, 200))
    x, y, _ = next(item for item in builder.multileader.virtual_entities() if item.dxftype() == "INSERT").dxf.insert
    drawing = write_and_read(space.doc, tmp_path)
    assert drawing.strokes.bounds[drawing.strokes.shape == Shape.CIRCLE].tolist() == [[x - 20, y - 20, x + 20, y + 20]]
    assert (drawing.texts.content.tolist(), drawing.texts.position.tolist()) == (["D12"], [[x - 10, y - 4]])


def test_read_multiline_attribute_has_all_lines(space, tmp_path):
    space.doc.blocks.new("ROOM")
    content = MText.new(dxfattribs={"char_height": 200})
    content.text = r"MEETING\PROOM 2"
    space.add_blockref("ROOM", (0, 0)).add_attrib("NAME", "").set_mtext(content)
    assert write_and_read(space.doc, tmp_path).texts.content.tolist() == ["MEETING\nROOM 2"]


def test_read_array_repeats_attribute_as_ezdxf_does(space, tmp_path):
    space.doc.blocks.new("SEAT")
    array = space.add_blockref("SEAT", (70, 0), {"rotation": 30, "xscale": 2}).grid((2, 3), (500, 400))
    array.add_attrib("ROW", "X", (80, 20))
    texts = write_and_read(space.doc, tmp_path).texts
    expected = [cell.attribs[0].dxf.insert.vec2 for cell in array.multi_insert()]
    assert texts.position == pytest.approx(np.array([tuple(point) for point in expected]))
    assert not texts.angle.any()


def test_read_decodes_caret_in_text(space, tmp_path):
    space.add_text("A^ B m^2")
    assert write_and_read(space.doc, tmp_path).texts.content.tolist() == ["A^B m^2"]


@pytest.mark.parametrize("kind", ["constant width", "vertex widths", "heavy polyline"])
def test_read_short_wide_polyline_gives_outline(tmp_path, kind):
    document, space = make_empty_dxf()
    if kind == "heavy polyline":
        space.add_polyline2d([(0, 0), (500, 0)], dxfattribs={"default_start_width": 500, "default_end_width": 500})
    elif kind == "vertex widths":
        space.add_lwpolyline([(0, 0, 500, 500), (500, 0, 0, 0)], "xyse")
    else:
        space.add_lwpolyline([(0, 0), (500, 0)], dxfattribs={"const_width": 500})
    space.add_lwpolyline([(900, 0), (5000, 0)], dxfattribs={"const_width": 50})
    assert get_sorted_bounds(write_and_read(document, tmp_path)) == [*COLUMN_OUTLINE, (900, 0, 5000, 0)]


def test_read_dwg_short_wide_polyline_gives_outline(tmp_path):
    document = ezdwg.new()
    document.modelspace().add_lwpolyline([(0, 0), (500, 0)], const_width=500)
    document.save(str(tmp_path / "plan.dwg"))
    assert get_sorted_bounds(read(tmp_path / "plan.dwg", units="mm")) == COLUMN_OUTLINE


def test_read_header_unit_us_survey_inch(space, tmp_path):
    space.doc.header["$INSUNITS"] = 22
    assert write_and_read(space.doc, tmp_path).scale.hints.header_mm_per_unit == pytest.approx(25.4000508)


def test_read_clipped_arc_remains_arc(space, tmp_path):
    space.doc.blocks.new("SWING").add_arc((0, 0), 100, 0, 180)
    XClip(space.add_blockref("SWING", (0, 0))).set_block_clipping_path([(0, -10), (200, 200)])
    strokes = write_and_read(space.doc, tmp_path).strokes
    assert (strokes.shape[1], strokes.sweep[1]) == (Shape.ARC, pytest.approx(np.pi / 2))


@pytest.mark.parametrize("content", ["word " * 600 + "end", "门" * 3000, "%" * 3000], ids=["ascii", "cjk", "escaped"])
def test_write_dxf_splits_long_text_within_string_limit(space, tmp_path, content):
    space.add_mtext(content.replace("%", "%%%"))
    path = write_output(Spotting.from_drawing(write_and_read(space.doc, tmp_path)), tmp_path / "out.dxf")
    assert max(map(len, path.read_bytes().splitlines())) <= 2049
    actual = "".join(text.dxf.text for text in ezdxf.readfile(path).modelspace().query("TEXT"))
    assert actual.replace("%%%", "%") == content


@pytest.mark.parametrize(
    ("label", "expected"),
    [(r"{\fArial|b0;<>{\H0.7x;y}}", "9445y"), (r"{\C1;<>{\Sy}}", "9445y"), (r"\A1;<>{\H0.7x;\S1/2}", "9445 1/2")],
)
@pytest.mark.parametrize("entity_type", ["DIMENSION", "TEXT"])
def test_read_strips_formatting_from_dimension_text(space, tmp_path, entity_type, label, expected):
    if entity_type == "TEXT":
        space.add_text(label.replace("<>", "9445"))
    else:
        space.add_linear_dim((0, 500), (0, 0), (9445, 0), text=label)
    assert write_and_read(space.doc, tmp_path).texts.content.tolist() == [expected]
