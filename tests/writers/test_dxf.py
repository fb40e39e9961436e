from dataclasses import replace

import ezdxf
import numpy as np
import pytest
from ezdxf.path import make_path
from sample_spotting import MARKUP, make_apartment, make_spotting

from planspot import writers
from planspot.core import TEXT, Strokes, make_transform


def write_and_read(spotting, tmp_path):
    document = ezdxf.readfile(writers.write_output(spotting, tmp_path / "out.dxf"))
    audit = document.audit()
    assert not audit.errors and not audit.fixes
    return document


def test_write_dxf_uses_blocks_standard_layers_and_source_units(tmp_path):
    document = write_and_read(make_apartment(x=254_000, mm_per_unit=25.4), tmp_path)
    modelspace = document.modelspace()
    assert document.units == ezdxf.units.IN
    assert len(modelspace.query('LINE[layer=="A-WALL"]')) == 4
    doors = modelspace.query('INSERT[layer=="A-DOOR"]')
    assert len(doors) == 3
    _, swing = doors[0].virtual_entities()
    assert swing.dxf.center.isclose((255_000 / 25.4, 500 / 25.4))
    assert (swing.dxf.radius, swing.dxf.end_angle) == pytest.approx((900 / 25.4, 90))
    assert modelspace.query("TEXT")[0].plain_text() == MARKUP


@pytest.mark.parametrize("stretch", [(1, 1), (-1, 1), (2, 0.5), (-0.5, 3), (1, 0)])
def test_write_dxf_preserves_mirrored_and_stretched_arcs(tmp_path, stretch):
    rng = np.random.default_rng(1)
    arcs = Strokes.arcs(rng.uniform(0, 900, (20, 2)), np.full(20, 300), *rng.uniform(0.2, 6, (2, 20)))
    arcs = arcs.apply_transform(make_transform(5, 7, 0.6, *stretch))
    modelspace = write_and_read(make_spotting([("other", "0", arcs, 1)]), tmp_path).modelspace()
    for entity, bounds in zip(modelspace, arcs.bounds, strict=True):
        points = np.array([point.vec2 for point in make_path(entity).flattening(0.05)])
        assert np.r_[points.min(0), points.max(0)] == pytest.approx(bounds, abs=8 if 0 in stretch else 1)


def test_write_dxf_escapes_text(tmp_path):
    spotting = make_apartment()
    texts = replace(spotting.drawing.texts, content=np.array(["a\n0\nCIRCLE\n5%%c 门"], TEXT))
    modelspace = write_and_read(
        replace(spotting, drawing=replace(spotting.drawing, texts=texts)), tmp_path
    ).modelspace()
    assert [text.dxf.text for text in modelspace.query('TEXT[layer=="A-ANNO-TEXT"]')] == [
        "a",
        "0",
        "CIRCLE",
        "5%%%%%%c 门",
    ]


def test_write_dxf_gives_every_entity_a_unique_handle_below_the_seed(tmp_path):
    document = write_and_read(make_apartment(), tmp_path)

    handles = [int(entity.dxf.handle, 16) for block in document.blocks for entity in block]

    assert len(set(handles)) == len(handles) >= len(make_apartment())
    assert max(handles) < int(document.header["$HANDSEED"], 16)
    assert not document.query("POINT")
