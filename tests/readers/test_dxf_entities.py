import math

import numpy as np
import pytest
from cad_samples import (
    get_layer_names,
    get_sorted_bounds,
    make_empty_dxf,
    make_proxy_graphics,
    make_varied_dxf,
    write_and_read,
)
from ezdxf.math import Vec2
from ezdxf.render import forms, mleader

from planspot.core import Origin, Shape
from planspot.readers import read


def test_read_ids_are_handles_with_segment_indices(tmp_path):
    document, space = make_empty_dxf()
    line = space.add_line((0, 0), (5, 0)).dxf.handle
    polyline = space.add_lwpolyline([(0, 0, 0), (10, 0, -1), (10, 10, 0)], "xyb", close=True).dxf.handle
    drawing = write_and_read(document, tmp_path)
    assert drawing.ids.tolist() == [line, f"{polyline}:0", f"{polyline}:1", f"{polyline}:2"]
    assert drawing.strokes.shape.tolist() == [Shape.LINE, Shape.LINE, Shape.ARC, Shape.LINE]
    assert drawing.strokes.bounds[2] == pytest.approx([5, 0, 10, 10])


def test_read_all_entity_types_give_unique_ids_and_match_binary_dxf(tmp_path):
    document = make_varied_dxf()
    drawing = write_and_read(document, tmp_path)
    document.saveas(tmp_path / "binary.dxf", fmt="bin")
    assert len(set(drawing.ids.tolist())) == len(drawing)
    assert not any("Not read" in warning for warning in drawing.warnings)
    assert get_sorted_bounds(read(tmp_path / "binary.dxf", units="mm")) == get_sorted_bounds(drawing)


@pytest.mark.parametrize("anticlockwise", [True, False])
def test_read_hatch_edges_are_independent_of_direction(tmp_path, anticlockwise):
    document, space = make_empty_dxf()
    hatch = space.add_hatch()
    hatch.paths.add_edge_path().add_arc((0, 0), 10, 0, 90, ccw=anticlockwise)
    hatch.paths.add_edge_path().add_ellipse((100, 0), (20, 0), 0.5, 0, 45, ccw=anticlockwise)
    hatch.set_pattern_fill("ANSI31")
    drawing = write_and_read(document, tmp_path)
    on_diagonal = math.sqrt(80)  # x = y on x²/400 + y²/100 = 1
    np.testing.assert_allclose(
        get_sorted_bounds(drawing), [(0, 0, 10, 10), (100 + on_diagonal, 0, 120, on_diagonal)], atol=1e-3
    )
    assert set(drawing.origin) == {Origin.HATCH}


def test_read_solid_outline_reorders_corners(tmp_path):
    document, space = make_empty_dxf()
    space.add_solid([(0, 0), (4, 0), (0, 3), (4, 3)])
    drawing = write_and_read(document, tmp_path)
    assert drawing.strokes.lengths.tolist() == [4, 3, 4, 3]
    assert set(drawing.origin) == {Origin.FILL}


def test_read_rational_spline_lies_on_circle(tmp_path):
    document, space = make_empty_dxf()
    space.add_rational_spline([(900, 0), (900, 900), (0, 900)], [1, math.sqrt(0.5), 1], degree=2)
    points = write_and_read(document, tmp_path).strokes.points
    assert len(points) > 5
    assert np.hypot(*points.T) == pytest.approx(900)


def test_read_multiline_has_mitred_corners_and_gaps(tmp_path):
    document, space = make_empty_dxf()
    wall = space.add_mline([(0, 0), (3000, 0), (3000, 2000)], dxfattribs={"scale_factor": 200, "justification": 1})
    wall.vertices[0].line_params[0] = (100, 0, 1000, 1900)
    assert get_sorted_bounds(write_and_read(document, tmp_path)) == [
        (0, -100, 3100, -100),
        (0, 100, 1000, 100),
        (1900, 100, 2900, 100),
        (2900, 100, 2900, 2000),
        (3100, -100, 3100, 2000),
    ]


@pytest.mark.parametrize("has_block", [True, False])
def test_read_dimension_gives_strokes_and_text_without_reference(tmp_path, has_block):
    document, space = make_empty_dxf()
    dimension = space.add_linear_dim((0, -500), (0, 0), (4200, 0), dxfattribs={"layer": "DIM"})
    dimension.render()
    if not has_block:
        document.blocks.delete_block(dimension.dimension.dxf.geometry, safe=False)
    drawing = write_and_read(document, tmp_path)
    assert drawing.texts.content.tolist() == ["4200"]
    assert drawing.texts.position[0] == pytest.approx([2100, -500], abs=400)
    assert (set(drawing.origin), set(drawing.reference), len(drawing.references)) == ({Origin.DIMENSION}, {-1}, 0)
    assert set(get_layer_names(drawing)) == {"DIM"}


def test_read_multileader_gives_line_and_text(tmp_path):
    document, space = make_empty_dxf()
    note = space.add_multileader_mtext()
    note.set_content("Fire door")
    note.add_leader_line(mleader.ConnectionSide.left, [Vec2(-50, -70)])
    note.build(Vec2(0, 0))
    drawing = write_and_read(document, tmp_path)
    assert drawing.texts.content.tolist() == ["Fire door"]
    assert drawing.strokes.ends[0, 0].tolist() == [-50, -70]
    assert set(drawing.origin) == {Origin.LEADER}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (r"{\fArial|b1;Living}\Proom", "Living\nroom"),
        (r"\A1;3'-6{\H0.7x;\S1#2;}" + '"', "3'-6 1/2\""),
        ("%%c100 %%p5 90%%d", "Ø100 ±5 90°"),
        (r"\U+95E8", "门"),
        ("long " * 100, ("long " * 100).strip()),
    ],
    ids=["font", "fraction", "symbols", "escape", "chunks"],
)
def test_read_strips_text_formatting(tmp_path, content, expected):
    document, space = make_empty_dxf()
    space.add_line((0, 0), (1, 0))
    space.add_mtext(content)
    assert write_and_read(document, tmp_path).texts.content.tolist() == [expected]


def test_read_transforms_block_texts_and_skips_invisible_attributes(tmp_path):
    document, space = make_empty_dxf()
    tag = document.blocks.new("TAG")
    tag.add_circle((0, 0), 5)
    tag.add_text("Room", height=3).set_placement((10, 0))
    tag.add_attdef("NUMBER", text="000")
    reference = space.add_blockref("TAG", (100, 100), {"rotation": 90, "layer": "TAGS"}).set_scale(2)
    reference.add_attrib("NUMBER", "12", (7, 8))
    reference.add_attrib("COST", "900").is_invisible = True
    drawing = write_and_read(document, tmp_path)
    texts = drawing.texts
    assert texts.content.tolist() == ["12", "Room"]
    assert [*texts.position[1], texts.height[1], texts.angle[1]] == pytest.approx([100, 120, 6, math.pi / 2])
    assert [drawing.layers[layer] for layer in texts.layer] == ["TAGS", "TAGS"]


@pytest.mark.parametrize("render", ["render_mesh", "render_polyface"])
def test_read_projects_mesh_onto_plan(tmp_path, render):
    document, space = make_empty_dxf()
    getattr(forms.cube(center=False).scale(4, 3, 2), render)(space)
    drawing = write_and_read(document, tmp_path)
    assert get_sorted_bounds(drawing) == sorted([(0, 0, 4, 0), (0, 3, 4, 3), (0, 0, 0, 3), (4, 0, 4, 3)] * 2)
    assert drawing.skipped == {"zero length in plan": 4}


def test_read_custom_object_uses_proxy_graphics_or_is_reported(tmp_path):
    graphics = make_proxy_graphics([(0, 0, 0), (900, 0, 0), (900, 50, 0)])
    tags = [0, "SECTION", 2, "ENTITIES", 0, "AEC_DOOR", 5, "A1", 8, "DOORS", 92, len(graphics), 310, graphics.hex()]
    tags += [0, "TCH_WALL", 0, "TCH_WALL", 0, "3DSOLID", 0, "POINT", 0, "ENDSEC", 0, "EOF"]
    (tmp_path / "plan.dxf").write_text("\n".join(map(str, tags)))
    drawing = read(tmp_path / "plan.dxf", units="mm")
    assert get_sorted_bounds(drawing) == [(0, 0, 900, 0), (900, 0, 900, 50)]
    assert (drawing.blocks, drawing.references.ids.tolist(), set(get_layer_names(drawing))) == (
        ("AEC_DOOR",),
        ["A1"],
        {"DOORS"},
    )
    assert drawing.skipped == {"TCH_WALL": 2, "3DSOLID": 1, "POINT": 1}
    assert "Not read: 2 TCH_WALL, 1 3DSOLID." in drawing.warnings
    assert any("export the drawing as T3" in warning for warning in drawing.warnings)
