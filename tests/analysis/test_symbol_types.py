import numpy as np
import pytest
from sheet_sketches import SheetBuilder, make_box, make_door, sample_transform

from planspot.analysis import symbol_types
from planspot.core import Strokes, Taxonomy


def test_symbol_types_numbers_types_by_frequency_per_class():
    sheet = SheetBuilder()
    for width in (800, 900, 900, 910, 900, 800):
        sheet.add_strokes(make_door(width), "door")
    sheet.add_strokes(make_box(1200, 200), "window")
    sheet.add_strokes(make_box(1200, 200), "furniture")
    sheet.add_strokes(make_box(1200, 200), "fixture")
    sheet.add_strokes(make_box(9000, 200), "wall")
    assert list(symbol_types(sheet.build_spotting()).values()) == [
        "D2",
        "D1",
        "D1",
        "D3",
        "D1",
        "D2",
        "W1",
        "F1",
        "FI1",
    ]


@pytest.mark.parametrize("seed", range(5))
def test_symbol_types_is_invariant_to_rigid_motion_and_mirroring(seed):
    rng, sheet = np.random.default_rng(seed), SheetBuilder()
    for _ in range(20):
        lines = Strokes.lines(*rng.uniform(0, 900, (2, 4, 2)))
        shape = Strokes.concatenate([lines, Strokes.arcs(rng.uniform(0, 900, 2), 300, 0, rng.uniform(1, 6))])
        for _ in range(4):
            sheet.add_strokes(shape[rng.permutation(5)].apply_transform(sample_transform(rng, 5e9)), "furniture")
    marks = np.reshape(list(symbol_types(sheet.build_spotting()).values()), (20, 4))
    assert (marks == marks[:, :1]).all()
    assert len(set(marks[:, 0])) == 20


def test_symbol_types_is_invariant_to_stroke_splitting():
    sheet = SheetBuilder()
    sheet.add_strokes(make_door(900), "door")
    leaf = Strokes.lines([(0, 0), (0, 900)], [(0, 250), (0, 250)])
    sheet.add_strokes(Strokes.concatenate([leaf, make_door(900)[1:].flattened(0.1)]), "door")
    assert symbol_types(sheet.build_spotting()) == {0: "D1", 1: "D1"}


def test_symbol_types_rearranged_strokes_get_another_type():
    sheet = SheetBuilder()
    for x in (300, 400, 900):
        sheet.add_strokes(Strokes.concatenate([make_box(1200, 600), Strokes.arcs((x, 300), 200)]), "fixture")
    assert symbol_types(sheet.build_spotting()) == {0: "FI1", 1: "FI2", 2: "FI1"}


def test_symbol_types_does_not_chain_similar_sizes():
    sheet = SheetBuilder()
    for width in range(800, 901, 2):
        sheet.add_strokes(make_door(width), "door")
    marks = symbol_types(sheet.build_spotting())
    assert all(marks[index] != marks[index + 5] for index in range(45))


def test_symbol_types_handles_empty_drawing_zero_length_and_custom_classes():
    sheet = SheetBuilder(Taxonomy.from_dict({"pump": {"countable": True}, "p2": {"countable": True}, "other": {}}))
    assert symbol_types(sheet.build_spotting()) == {}
    sheet.add_strokes(Strokes.lines((5, 5), (5, 5)), "pump")
    sheet.add_strokes(make_box(5, 5), "p2")
    assert symbol_types(sheet.build_spotting()) == {0: "P1", 1: "p2-1"}
