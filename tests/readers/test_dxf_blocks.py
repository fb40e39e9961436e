import math
import random

import ezdxf
import numpy as np
import pytest
import shapely
from cad_samples import get_layer_names, get_sorted_bounds, make_empty_dxf, write_and_read
from ezdxf import xref
from ezdxf.disassemble import recursive_decompose
from ezdxf.path import make_path
from ezdxf.xclip import XClip

from planspot.core import LimitError, ReadError
from planspot.readers import limits, read

UNITS = {"mm": 1, "cm": 10, "m": 1000, "in": 25.4, "ft": 304.8}


def add_random_strokes(layout, rng):
    def sample_point():
        return rng.uniform(-50, 50), rng.uniform(-50, 50)

    def sample_extrusion():
        return {"extrusion": (0, 0, rng.choice([1, -1]))}

    layout.add_line(sample_point(), sample_point())
    layout.add_arc(
        sample_point(), rng.uniform(1, 30), rng.uniform(-360, 360), rng.uniform(0, 720), dxfattribs=sample_extrusion()
    )
    layout.add_circle(sample_point(), rng.uniform(1, 30), sample_extrusion())
    layout.add_ellipse(
        sample_point(), sample_point(), rng.uniform(0.2, 1), rng.uniform(0, 6), rng.uniform(0, 6), sample_extrusion()
    )
    vertices = [(*sample_point(), rng.choice([0, rng.uniform(-2, 2)])) for _ in range(3)]
    layout.add_lwpolyline(vertices, "xyb", close=rng.random() < 0.5, dxfattribs=sample_extrusion())


def add_random_reference(layout, name, rng, may_stretch):
    size = rng.uniform(0.5, 2)
    scales = [rng.choice([1, -1]) * (rng.uniform(0.5, 2) if may_stretch else size) for _ in "xy"]
    attributes = {"xscale": scales[0], "yscale": scales[1], "zscale": size, "rotation": rng.uniform(0, 360)}
    attributes["extrusion"] = rng.choice([(0, 0, 1), (0, 0, -1), (0.3, 0.2, 0.9)])
    return layout.add_blockref(name, (rng.uniform(-99, 99), rng.uniform(-99, 99)), attributes)


def explode_layout(layout):
    return [make_path(entity, segments=8) for entity in recursive_decompose(layout)]


def transform_layout(layout):
    """Transform paths by each reference's matrix. Unlike exploding, this is exact for sheared references."""
    paths = [make_path(entity, segments=8) for entity in layout.query("* !INSERT")]
    for reference in layout.query("INSERT"):
        for cell in reference.multi_insert():
            paths += [path.transform(cell.matrix44()) for path in transform_layout(reference.block())]
    return paths


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("oracle", [explode_layout, transform_layout])
def test_read_random_nesting_matches_ezdxf(tmp_path, oracle, seed):
    rng = random.Random(seed)
    document, space = make_empty_dxf()
    depth = rng.randint(1, 4)
    for level in range(depth):
        block = document.blocks.new(f"B{level}", base_point=(rng.uniform(-20, 20), rng.uniform(-20, 20)))
        add_random_strokes(block, rng)
        if level:
            add_random_reference(block, f"B{level - 1}", rng, may_stretch=level == 1 or oracle is transform_layout)
    top = add_random_reference(space, f"B{depth - 1}", rng, may_stretch=depth == 1 or oracle is transform_layout)
    top.grid((rng.randint(1, 2), rng.randint(1, 2)), (150, -120))
    document.saveas(tmp_path / "plan.dxf")
    unit = rng.choice(list(UNITS))

    strokes = read(tmp_path / "plan.dxf", units=unit).strokes.flattened(max_angle=0.02)
    actual = shapely.MultiLineString([run / UNITS[unit] for run in np.split(strokes.points, strokes.offsets[1:-1])])
    paths = oracle(space)
    expected = shapely.MultiLineString([np.array([p.xyz[:2] for p in path.flattening(0.02)]) for path in paths])
    assert actual.length == pytest.approx(expected.length, rel=1e-3)
    for one, other in ((actual, expected), (expected, actual)):
        samples = shapely.points(shapely.get_coordinates(one)[::37])
        assert shapely.distance(samples, other).max() < 0.2


def test_read_nested_nonuniform_scales_shear_exactly(tmp_path):
    document, space = make_empty_dxf()
    document.blocks.new("INNER").add_line((0, 0), (1, 1))
    document.blocks.new("OUTER").add_blockref("INNER", (0, 0), {"xscale": 2, "rotation": 45})
    space.add_blockref("OUTER", (0, 0), {"yscale": 3})
    assert write_and_read(document, tmp_path).strokes.points[1] == pytest.approx(np.array([1, 9]) / math.sqrt(2))


def test_read_ids_and_references_follow_nesting(tmp_path):
    document, space = make_empty_dxf()
    line = document.blocks.new("DOOR").add_line((0, 0), (1, 0)).dxf.handle
    inner = document.blocks.new("ROOM").add_blockref("DOOR", (0, 0)).dxf.handle
    outer = space.add_blockref("ROOM", (0, 0)).grid((1, 2), (0, 5)).dxf.handle
    drawing = write_and_read(document, tmp_path)
    references = drawing.references
    assert drawing.ids.tolist() == [f"{outer}:{cell}/{inner}/{line}" for cell in (0, 1)]
    assert references.ids.tolist() == [f"{outer}:0", f"{outer}:1", f"{outer}:0/{inner}", f"{outer}:1/{inner}"]
    assert [drawing.blocks[block] for block in references.block] == ["ROOM", "ROOM", "DOOR", "DOOR"]
    assert (references.parent.tolist(), drawing.reference.tolist()) == ([-1, -1, 0, 1], [2, 3])


def test_read_layer_0_and_by_block_inherit_from_reference(tmp_path):
    document, space = make_empty_dxf()
    document.layers.add("Doors", color=1, lineweight=35)
    block = document.blocks.new("DOOR")
    block.add_line((0, 0), (1, 0))
    block.add_line((0, 0), (2, 0), {"layer": "Swing", "color": 0, "linetype": "ByBlock", "lineweight": -2})
    block.add_line((0, 0), (3, 0), {"true_color": 0x123456})
    space.add_blockref("door", (0, 0), {"layer": "DOORS", "color": 5, "linetype": "Dashed", "lineweight": 50})
    drawing = write_and_read(document, tmp_path)
    assert get_layer_names(drawing) == ["Doors", "Swing", "Doors"]
    assert drawing.colour.tolist() == [0xFF0000, 0x0000FF, 0x123456]
    assert [drawing.linetypes[row] for row in drawing.linetype] == ["Continuous", "Dashed", "Continuous"]
    assert drawing.lineweight == pytest.approx([0.35, 0.5, 0.35])


@pytest.mark.parametrize("layer", ["OLD", "0"])
@pytest.mark.parametrize(("state", "expected"), [("freeze", ["KEPT"]), ("off", ["KEPT", "OWN"])])
def test_read_frozen_layer_hides_reference_and_off_layer_hides_only_its_entities(tmp_path, layer, state, expected):
    document, space = make_empty_dxf()
    document.layers.add("OLD")
    getattr(document.layers.get(layer), state)()
    block = document.blocks.new("DOOR")
    block.add_line((0, 0), (1, 0))
    block.add_line((0, 0), (2, 0), {"layer": "OWN"})
    block.add_line((0, 0), (3, 0), {"layer": "OWN", "invisible": 1})
    space.add_blockref("DOOR", (0, 0), {"layer": layer})
    space.add_line((0, 0), (4, 0), {"layer": "KEPT"})
    assert get_layer_names(write_and_read(document, tmp_path)) == expected


def test_read_dynamic_block_has_original_name(tmp_path):
    document, space = make_empty_dxf()
    original, state = document.blocks.new("Door"), document.blocks.new_anonymous_block()
    state.add_line((0, 0), (1, 0))
    document.appids.add("AcDbBlockRepBTag")
    state.block_record.set_xdata("AcDbBlockRepBTag", [(1070, 1), (1005, original.block_record_handle)])
    space.add_blockref(state.name, (0, 0))
    assert write_and_read(document, tmp_path).blocks == ("Door",)


@pytest.mark.parametrize(
    ("inverted", "expected"),
    [(False, [(104, 0, 108, 0), (105, 1, 107, 1)]), (True, [(100, 0, 104, 0), (100, 18, 120, 18), (108, 0, 120, 0)])],
)
def test_read_clips_reference_to_boundary(tmp_path, inverted, expected):
    document, space = make_empty_dxf()
    inner = document.blocks.new("INNER")
    for ends in ([(0, 0), (10, 0)], [(2.5, 0.5), (3.5, 0.5)], [(0, 9), (10, 9)]):
        inner.add_line(*ends)
    inner.add_text("outside").set_placement((8, 8))
    document.blocks.new("FLOOR").add_blockref("INNER", (0, 0))
    clip = XClip(space.add_blockref("FLOOR", (100, 0)).set_scale(2))
    clip.set_wcs_clipping_path([(104, -2), (108, 2)])
    if inverted:
        clip.invert_clipping_path([(-20, -20), (20, 20)], ignore_acad_compatibility=True)
    drawing = write_and_read(document, tmp_path)
    assert get_sorted_bounds(drawing) == expected
    assert len(set(drawing.ids.tolist())) == len(drawing)
    assert len(drawing.texts) == inverted


def make_host_dxf(saved_path):
    document, space = make_empty_dxf()
    space.add_line((0, 0), (1, 0))
    xref.attach(document, block_name="SITE", filename=saved_path, insert=(100, 0))
    return document


def write_site(path):
    document, space = make_empty_dxf()
    space.add_line((0, 0), (0, 7), {"layer": "WALL"})
    xref.attach(document, block_name="HOST", filename="plan.dxf")
    path.parent.mkdir(exist_ok=True)
    document.saveas(path)


@pytest.mark.parametrize(
    ("saved_path", "file_name"),
    [("site.dxf", "site.dxf"), (r"X:\jobs\SITE.dxf", "site.dxf"), (r".\xrefs\site.dxf", "xrefs/site.dxf")],
)
def test_read_finds_xref_in_directory_despite_circular_attachment(tmp_path, saved_path, file_name):
    write_site(tmp_path / file_name)
    drawing = write_and_read(make_host_dxf(saved_path), tmp_path)
    assert get_sorted_bounds(drawing) == [(0, 0, 1, 0), (100, 0, 100, 7)]
    assert get_layer_names(drawing) == ["0", "SITE|WALL"]
    assert drawing.attachments == ((tmp_path / file_name).resolve(),)
    method = "its name beside the drawing" if ":" in saved_path else "its saved path"
    assert f"Attached {file_name!r} as 'SITE', found by {method}." in drawing.warnings


def test_read_xref_with_other_suffix_requires_xref_folders(tmp_path):
    write_site(tmp_path / "base.dxf")
    host = make_host_dxf(r"P:\Jobs\0412\Base.dwg")
    drawing = write_and_read(host, tmp_path)
    assert (len(drawing), drawing.attachments) == (1, ())
    assert "if 'base.dxf' is the same drawing" in drawing.warnings[0]
    drawing = write_and_read(host, tmp_path, xref_folders=[tmp_path])
    assert (len(drawing), drawing.diagnostics[0].parameters["method"]) == (2, "its stem in `xref_folders`")


@pytest.mark.parametrize("is_absolute", [False, True])
def test_read_xref_outside_directory_requires_xref_folders(tmp_path, is_absolute):
    write_site(tmp_path / "other/site.dxf")
    (tmp_path / "job").mkdir()
    host = make_host_dxf(str(tmp_path / "other/site.dxf") if is_absolute else "../other/site.dxf")
    drawing = write_and_read(host, tmp_path / "job")
    assert len(drawing) == 1
    assert any("SITE" in warning for warning in drawing.warnings)
    assert len(write_and_read(host, tmp_path / "job", xref_folders=[tmp_path / "other"])) == 2


def test_read_damaged_xref_is_skipped_with_warning(tmp_path):
    write_site(tmp_path / "site.dxf")
    content = (tmp_path / "site.dxf").read_bytes()
    (tmp_path / "site.dxf").write_bytes(content[: content.index(b"AcDbBlockReference")])
    drawing = write_and_read(make_host_dxf("site.dxf"), tmp_path)
    assert len(drawing) == 1
    assert any("truncated" in warning for warning in drawing.warnings)


def make_nested_dxf(levels, copies):
    document, space = make_empty_dxf()
    document.blocks.new("B0").add_line((0, 0), (1, 0))
    for level in range(1, levels):
        block = document.blocks.new(f"B{level}")
        for copy in range(copies):
            block.add_blockref(f"B{level - 1}", (0, copy))
    space.add_blockref(f"B{levels - 1}", (0, 0))
    return document


def test_read_billion_strokes_raises_before_expansion(tmp_path):
    with pytest.raises(LimitError, match=r"1,000,000,000 strokes, past the limit of 10,000,000"):
        write_and_read(make_nested_dxf(10, 10), tmp_path)


def test_read_million_long_texts_raises_before_expansion(tmp_path):
    document, space = make_empty_dxf()
    document.blocks.new("NOTE").add_mtext("x" * 10_000)
    space.add_blockref("NOTE", (0, 0)).grid((1000, 1000), (1, 1))
    with pytest.raises(LimitError, match="10,000,000,000 characters"):
        write_and_read(document, tmp_path)


def test_read_huge_array_of_empty_block_raises(tmp_path):
    document, space = make_empty_dxf()
    document.blocks.new("EMPTY")
    space.add_blockref("EMPTY", (0, 0)).grid((30_000, 30_000), (1, 1))
    with pytest.raises(LimitError, match="block references"):
        write_and_read(document, tmp_path)


def test_read_nesting_raises_only_above_max_depth(tmp_path):
    assert len(write_and_read(make_nested_dxf(limits.MAX_DEPTH, 1), tmp_path).references) == limits.MAX_DEPTH
    with pytest.raises(LimitError, match="nested past the limit of 64"):
        write_and_read(make_nested_dxf(limits.MAX_DEPTH + 1, 1), tmp_path)


def test_read_recursive_block_raises_with_its_name(tmp_path):
    document = make_nested_dxf(3, 1)
    document.blocks["B0"].add_blockref("B2", (0, 0))
    with pytest.raises(ReadError, match="'B2' contains itself"):
        write_and_read(document, tmp_path)


def test_read_uses_paper_space_only_if_model_space_is_empty(tmp_path):
    document = ezdxf.new()
    document.layouts.new("Sheet").add_line((0, 0), (5, 0))
    drawing = write_and_read(document, tmp_path)
    assert get_sorted_bounds(drawing) == [(0, 0, 5, 0)]
    assert any("paper" in warning for warning in drawing.warnings)
    document.modelspace().add_line((0, 0), (7, 0))
    assert get_sorted_bounds(write_and_read(document, tmp_path)) == [(0, 0, 7, 0)]
