"""The CAD reader returns what a plot shows."""

import random

import numpy as np
import pytest
import shapely
from cad_samples import get_layer_names, get_sorted_bounds, make_empty_dxf, write_and_read
from ezdxf.addons.drawing import Frontend, RenderContext, recorder
from ezdxf.xclip import XClip

WHITE = {"true_color": 0xFFFFFF}
BOX = [(0, 0), (100, 0), (100, 100), (0, 100)]


def add_fill(layout, corners, **attributes):
    hatch = layout.add_hatch()
    hatch.paths.add_polyline_path(corners)
    hatch.update_dxf_attribs(attributes)
    return hatch


def add_text(layout, content="SECRET", **attributes):
    return layout.add_text(content, height=5, dxfattribs={"insert": (10, 10)} | attributes)


def add_random_content(layout, rng, block_name=None):
    def sample_point():
        return rng.uniform(0, 100), rng.uniform(0, 100)

    for _ in range(12):
        kind = rng.choice(["line", "line", "arc", "wipeout", "reference"])
        attributes = {"layer": rng.choice(["A", "A", "A", "B", "OFF", "NO-PLOT"])}
        if kind == "line":
            layout.add_line(sample_point(), sample_point(), attributes)
        elif kind == "arc":
            layout.add_arc(sample_point(), rng.uniform(5, 40), 0, rng.uniform(30, 350), dxfattribs=attributes)
        elif kind == "wipeout":
            layout.add_wipeout([sample_point() for _ in range(rng.choice([2, 3]))], attributes)
        elif block_name:
            placement = {"layer": "A", "rotation": rng.uniform(-30, 30), "xscale": rng.choice([1, -1])}
            reference = layout.add_blockref(block_name, (rng.uniform(0, 50), 0), placement)
            if rng.random() < 0.4:
                XClip(reference).set_block_clipping_path([(20, 20), (80, 90)])
    layout.add_line((-5, -5), (105, -5), {"layer": "A"})


def render_visible_lines(document):
    """Paint the primitives of ezdxf's renderer in order, and return the line work that remains."""
    backend = recorder.Recorder()
    Frontend(RenderContext(document, export_mode=True), backend).draw_layout(document.modelspace())
    lines = []
    for record in backend.records:
        if isinstance(record, recorder.PathRecord):
            lines += [shapely.LineString(list(path.flattening(0.005))) for path in record.path.sub_paths()]
        elif len(points := record.points.vertices()) == 2:
            lines.append(shapely.LineString(points))
        else:
            mask = shapely.make_valid(shapely.Polygon(points))
            lines = [line - mask for line in lines]
    return shapely.GeometryCollection([part for part in shapely.get_parts(lines) if part.length > 1e-6])


@pytest.mark.parametrize("seed", range(30))
def test_read_random_masked_clipped_and_layered_drawing_matches_ezdxf(tmp_path, seed):
    rng = random.Random(seed)
    document, space = make_empty_dxf()
    document.header["$XCLIPFRAME"] = 0
    for name in ("A", "B", "OFF", "NO-PLOT"):
        document.layers.add(name, plot=name != "NO-PLOT")
    document.layers.get("OFF").off()
    add_random_content(document.blocks.new("BLOCK"), rng)
    add_random_content(space, rng, "BLOCK")
    if seed % 2:
        handles = [entity.dxf.handle for entity in space]
        space.set_redraw_order(zip(handles, rng.sample(handles, len(handles)), strict=True))

    strokes = write_and_read(document, tmp_path).strokes.flattened(max_angle=0.02)
    actual = shapely.MultiLineString(np.split(strokes.points, strokes.offsets[1:-1]))
    expected = render_visible_lines(document)
    assert actual.length == pytest.approx(expected.length, rel=3e-3)
    for one, other in ((actual, expected), (expected, actual)):
        assert shapely.distance(shapely.points(shapely.get_coordinates(one)), other).max() < 0.2


TEXT_CASES = {
    "under a wipeout": (lambda space: (add_text(space), space.add_wipeout(BOX)), False),
    "over a wipeout": (lambda space: (space.add_wipeout(BOX), add_text(space)), True),
    "under a white fill": (lambda space: (add_text(space), add_fill(space, BOX, **WHITE)), False),
    "under a black fill": (lambda space: (add_text(space), add_fill(space, BOX)), False),
    "under a solid": (lambda space: (add_text(space), space.add_solid([*BOX[:2], BOX[3], BOX[2]])), False),
    "under a transparent fill": (lambda space: (add_text(space), add_fill(space, BOX, transparency=0x2000080)), True),
    "under a fill on a transparent layer": (lambda space: (add_text(space), add_fill(space, BOX, layer="TINT")), True),
    "under a pattern": (lambda space: (add_text(space), add_fill(space, BOX).set_pattern_fill("ANSI31")), True),
    "white": (lambda space: add_text(space, **WHITE), False),
    "white on a black fill": (lambda space: (add_fill(space, BOX), add_text(space, **WHITE)), True),
    "white like the line work": (lambda space: (space.add_line(*BOX[:2], WHITE), add_text(space, **WHITE)), True),
    "invisible": (lambda space: add_text(space, invisible=1), False),
    "fully transparent": (lambda space: add_text(space, transparency=0x2000000), False),
    "non-plotting": (lambda space: add_text(space, layer="NOTES"), False),
    "on Defpoints": (lambda space: add_text(space, layer="Defpoints"), False),
    "attribute of a non-plotting reference": (
        lambda space: space.add_blockref("TAG", (0, 0), {"layer": "NOTES"}).add_attrib(
            "A", "SECRET", dxfattribs={"layer": "A"}
        ),
        False,
    ),
}


@pytest.mark.parametrize("name", TEXT_CASES)
def test_read_keeps_only_visible_text(tmp_path, name):
    add_content, is_visible = TEXT_CASES[name]
    document, space = make_empty_dxf()
    document.layers.add("NOTES", plot=False)
    document.layers.add("TINT", transparency=0.7)
    document.blocks.new("TAG")
    space.add_line((0, -50), (100, -50))
    add_content(space)
    assert write_and_read(document, tmp_path).texts.content.tolist() == ["SECRET"] * is_visible


@pytest.mark.parametrize("is_wipeout_first", [True, False])
def test_read_wipeout_in_door_block_cuts_wall_and_keeps_door(tmp_path, is_wipeout_first):
    document, space = make_empty_dxf()
    door = document.blocks.new("DOOR")
    steps = [lambda: door.add_wipeout([(0, -10), (90, 90)]), lambda: door.add_arc((0, 0), 90, 0, 90)]
    for step in steps if is_wipeout_first else steps[::-1]:
        step()
    wall = space.add_line((0, 0), (500, 0)).dxf.handle
    space.add_blockref("DOOR", (100, 0))
    drawing = write_and_read(document, tmp_path)
    assert get_sorted_bounds(drawing) == [(0, 0, 100, 0), (100, 0, 190, 90), (190, 0, 500, 0)]
    assert drawing.ids.tolist()[:2] == [f"{wall}~0", f"{wall}~1"]


def test_read_white_fill_hides_strokes_and_black_fill_does_not(tmp_path):
    for attributes, expected in ((WHITE, False), ({}, True)):
        document, space = make_empty_dxf()
        space.add_circle((50, 50), 10, {"layer": "OLD"})
        add_fill(space, BOX, **attributes)
        assert ("OLD" in write_and_read(document, tmp_path).layers) == expected


def add_lines(layout, line_count, layer="0", x=0):
    for y in range(line_count):
        layout.add_line((x, y), (x + 10, y), {"layer": layer})


def test_read_reference_on_defpoints_is_omitted_unless_it_is_the_plan(tmp_path):
    for line_count, expected in ((5, (3, "unplotted_layers")), (100, (103, "unplotted_plan"))):
        document, space = make_empty_dxf()
        add_lines(document.blocks.new("BLOCK"), line_count, "A-DOOR")
        add_lines(space, 3)
        space.add_blockref("BLOCK", (0, 0), {"layer": "Defpoints"})
        drawing = write_and_read(document, tmp_path)
        assert (len(drawing), drawing.diagnostics[0].code) == expected


@pytest.mark.parametrize(
    ("viewports", "expected"),
    [
        pytest.param([(0, ["OLD"])], ["NEW", "BESIDE"], id="only viewport"),
        pytest.param([(0, ["OLD"]), (0, [])], ["NEW", "OLD", "BESIDE"], id="another sheet shows it"),
        pytest.param([(0, ["OLD"]), (1000, [])], ["NEW", "BESIDE"], id="another sheet shows another part"),
        pytest.param([(1000, ["OLD", "NEW"])], ["NEW", "OLD", "BESIDE"], id="the sheet shows a small part"),
    ],
)
def test_read_omits_layers_that_viewports_freeze(tmp_path, viewports, expected):
    document, space = make_empty_dxf()
    for layer, x in (("NEW", 0), ("OLD", 0), ("BESIDE", 1000)):
        document.layers.add(layer)
        add_lines(space, 4, layer, x)
    add_lines(space, 20, "0", 20)
    for index, (x, frozen_layers) in enumerate(viewports):
        sheet = document.layouts.new(f"Sheet {index}")
        sheet.page_setup()
        sheet.add_viewport((100, 100), (200, 100), (x, 0), 50).frozen_layers = frozen_layers
    actual = get_layer_names(write_and_read(document, tmp_path))
    assert [name for name in dict.fromkeys(actual) if name != "0"] == expected


@pytest.mark.parametrize(
    ("model_count", "has_viewport", "expected"), [(1, False, 300), (1, True, 300), (40, False, 300), (40, True, 40)]
)
def test_read_prefers_plan_in_layout_to_stray_lines_in_model_space(tmp_path, model_count, has_viewport, expected):
    document, space = make_empty_dxf()
    sheet = document.layouts.new("Sheet")
    add_lines(space, model_count)
    add_lines(sheet, 300)
    if has_viewport:
        sheet.add_viewport((100, 100), (200, 100), (0, 0), 50)
    assert len(write_and_read(document, tmp_path)) == expected


@pytest.mark.parametrize(
    ("length", "width", "is_above", "expected"),
    [(100, 8, True, []), (40, 20, True, []), (100, 8, False, ["SECRET"]), (100, 1, True, ["SECRET"])],
)
def test_read_wide_polyline_hides_earlier_text(tmp_path, length, width, is_above, expected):
    document, space = make_empty_dxf()
    if is_above:
        add_text(space)
    space.add_lwpolyline([(0, 12.5), (length, 12.5)], dxfattribs={"const_width": width})
    if not is_above:
        add_text(space)
    assert write_and_read(document, tmp_path).texts.content.tolist() == expected


@pytest.mark.parametrize(
    ("content", "is_on_fill", "expected"),
    [
        (r"A{\C255;SECRET}B", False, ["AB"]),
        (r"A\c16777215;SE{\H2x;CR}ET\C256;B", False, ["AB"]),
        (r"{\C255;SECRET}", False, []),
        (r"A{\C7;B}{\C1;C}{\C0;D}", False, ["ABCD"]),
        (r"A{\C255;B}", True, ["AB"]),
    ],
)
def test_read_mtext_omits_white_spans_on_paper(tmp_path, content, is_on_fill, expected):
    document, space = make_empty_dxf()
    space.add_line((0, -10), (100, -10))
    if is_on_fill:
        add_fill(space, BOX)
    space.add_mtext(content, {"insert": (10, 50), "char_height": 5})
    assert write_and_read(document, tmp_path).texts.content.tolist() == expected
