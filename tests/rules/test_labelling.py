from dataclasses import replace

import numpy as np
import pytest
from sketches import Sketch

from planspot import rules
from planspot.core import Drawing, Evidence, Origin, Spotting, Strokes, Taxonomy

get_label = Taxonomy.default().index


def get_class_names(spotting):
    return [spotting.taxonomy.names[label] if label >= 0 else None for label in spotting.label]


def find_symbol_set(sketch):
    return set(rules.find_symbol_references(sketch.build_drawing()).tolist())


def test_label_and_flags_empty_drawing_return_empty():
    drawing = Drawing.of(Strokes.empty())
    assert (len(rules.label(drawing)), rules.flags(drawing)) == (0, [])


@pytest.mark.parametrize("named", [True, False])
def test_find_symbol_references_nested_containers_are_skipped(named):
    def choose_name(word):
        return word if named else f"B{len(word)}"

    sketch = Sketch()
    floor = sketch.add_symbol("X", choose_name("WALLS"), 0, 0, 20_000, 12_000)
    room = sketch.add_symbol(choose_name("Toilet room"), choose_name("WALLS"), 0, 0, 2000, 1600, floor)
    toilet = sketch.add_symbol(choose_name("WC"), choose_name("SANITARY"), 100, 100, 400, 700, room)
    door = sketch.add_symbol(choose_name("Door"), choose_name("PUERTAS"), 1000, 700, 800, 800, room)
    sketch.add_symbol(choose_name("Door handle 1"), choose_name("PUERTAS"), 1100, 700, 120, 50, door)
    assert rules.find_symbol_references(sketch.build_drawing()).tolist() == [-1] * 8 + [toilet] * 4 + [door] * 8


@pytest.mark.parametrize(("parent_name", "leaf"), [("Double door", "Door leaf"), ("B1", "B2"), ("B1", "Door")])
def test_find_symbol_references_double_door_is_one_symbol(parent_name, leaf):
    sketch = Sketch()
    door = sketch.add_reference(parent_name)
    for x in (0, 900):
        sketch.add_symbol(leaf, "0", x, 0, parent=door)
    assert find_symbol_set(sketch) == {door}


def test_label_dining_set_gives_separate_chairs():
    sketch = Sketch()
    table = sketch.add_symbol("Dining table", "FURNITURE", 0, 0, 1600, 900)
    for x in (100, 900):
        sketch.add_symbol("Chair", "FURNITURE", x, 950, 450, 450, table)
    assert [symbol.kind for symbol in rules.label(sketch.build_drawing()).symbols] == ["chair", "chair", None]


def test_label_block_names_resolve_choices_and_override_layers():
    sketch = Sketch()
    sketch.add_symbol("$DorLib2D$01", "WINDOW", 0, 0)
    sketch.add_symbol("B2", "WINDOW", 2000, 0, 1500, 200)
    door = sketch.add_symbol("Sliding door", "A-WALL", 5000, 0)
    sketch.add_line("A-DOOR-IDEN", (5000, 0), (5100, 0), door)
    sketch.add_line("L7", (0, 0), (1, 1))
    result = rules.label(sketch.build_drawing())
    assert get_class_names(result) == ["door"] * 4 + ["window"] * 4 + ["door"] * 4 + ["label", None]
    assert result.accepted.sum(1).tolist() == [1] * 4 + [2] * 4 + [1] * 5 + [0]
    assert [(s.kind, s.evidence) for s in result.symbols] == [
        (None, Evidence.BLOCK),
        ("sliding_door", Evidence.BLOCK),
        (None, Evidence.LAYER),
    ]


def test_label_model_selects_only_allowed_classes():
    sketch = Sketch()
    sketch.add_symbol("B1", "WINDOW", 0, 0)
    sketch.add_symbol("B2", "WINDOW", 2000, 0)
    drawing = sketch.build_drawing()
    model = Spotting.from_drawing(
        drawing, label=np.array([get_label("door")] * 3 + [get_label("window")] + [get_label("wall")] * 4)
    )
    assert get_class_names(rules.label(drawing, model=model)) == ["door"] * 4 + ["window"] * 4


@pytest.mark.parametrize(("layer", "layer_class"), [("A-WALL", "wall"), ("S-GRID", "axis"), ("Defpoints", "other")])
def test_label_entity_origin_overrides_any_layer(layer, layer_class):
    sketch = Sketch()
    sketch.add_box(layer, 0, 0, 10, 10)
    origin = np.array([Origin.PLAIN, Origin.DIMENSION, Origin.LEADER, Origin.HATCH], np.uint8)
    assert get_class_names(rules.label(sketch.build_drawing(origin=origin))) == [
        layer_class,
        "dimension",
        "label",
        layer_class,
    ]


def test_label_strokes_outside_blocks_are_grouped_by_contact():
    sketch = Sketch()
    for x in (0, 700):
        sketch.add_box("SANITARY", x, 0, 600, 450)
        sketch.add_box("SANITARY", x + 100, 100, 400, 250)
    for step in range(8):
        sketch.add_line("STAIRS", (3000, 280 * step), (4000, 280 * step))
    assert [len(symbol.rows) for symbol in rules.label(sketch.build_drawing()).symbols] == [8, 8, 8]


def make_compliant_sketch():
    sketch = Sketch()
    sketch.add_box("A-WALL", 0, 0, 9000, 6000)
    sketch.add_symbol("Door", "A-DOOR", 1000, 0)
    return sketch


VIOLATIONS = {
    "unknown_layer": lambda sketch: sketch.add_line("L7", (0, 0), (5, 5)),
    "ambiguous_layer": lambda sketch: sketch.add_symbol("B1", "Doors and windows", 3000, 0),
    "layer_zero": lambda sketch: sketch.add_line("0", (0, 0), (5, 5)),
    "loose_symbol": lambda sketch: sketch.add_box("A-DOOR", 3000, 0, 900, 900),
    "mixed_block": lambda sketch: sketch.add_line("A-WALL", (1000, 0), (1000, 200), parent=0),
    "block_contradicts_layer": lambda sketch: sketch.add_symbol("Toilet", "A-DOOR", 3000, 0),
    "implausible_size": lambda sketch: sketch.add_symbol("Door", "A-DOOR", 3000, 0, 90, 90),
    "duplicate_reference": lambda sketch: sketch.add_symbol("Door", "A-DOOR", 1000, 0),
}


@pytest.mark.parametrize("check", VIOLATIONS)
def test_flags_single_violation_gives_only_its_flag(check):
    sketch = make_compliant_sketch()
    VIOLATIONS[check](sketch)
    (flag,) = rules.flags(sketch.build_drawing())
    assert (flag.check, flag.rows[-1]) == (check, len(sketch.strokes) - 1)


def test_flags_model_disagreement_requires_confidence():
    drawing = make_compliant_sketch().build_drawing()
    agreeing = rules.label(drawing)
    disagreeing = replace(agreeing, label=np.array([get_label("wall")] * 4 + [get_label("window")] * 4))
    assert rules.flags(drawing, model=agreeing) == []
    assert rules.flags(drawing, model=replace(disagreeing, score=np.full(8, 0.5))) == []
    (flag,) = rules.flags(drawing, model=disagreeing)
    assert (flag.check, flag.bbox_mm) == ("model_disagrees", (1000, 0, 1900, 900))


def test_classify_by_origin_class_missing_from_taxonomy_gives_background():
    origin = np.array([Origin.PLAIN, Origin.DIMENSION, Origin.LEADER, Origin.GLYPH], np.uint8)
    drawing = Drawing.of(Strokes.lines(np.zeros((4, 2)), np.ones((4, 2))), origin=origin)
    taxonomy = Taxonomy.from_dict({"wall": {}, "other": {}, "label": {}})
    assert rules.classify_by_origin(drawing, taxonomy).tolist() == [-1, 1, 2, 2]
