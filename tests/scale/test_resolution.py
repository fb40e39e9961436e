import numpy as np
import pytest
from plotted_files import add_dimensions, make_floor_strokes

from planspot.core import Diagnostic, Drawing, PlanspotError, Scale, ScaleHints, Strokes, make_transform
from planspot.scale import evidence, parse_scale, parse_units, resolve_scale, select_scales

UNITS = [1, 10, 1000, 25.4, 304.8]


def resolve_with_header(drawing, header_mm_per_unit, **options):
    return resolve_scale(drawing, ScaleHints(header_mm_per_unit), **options)


def convert_to_units(drawing, mm_per_unit, angle=0.0):
    drawing = Drawing.of(drawing) if isinstance(drawing, Strokes) else drawing
    return drawing.apply_transform(make_transform(0, 0, angle, 1 / mm_per_unit, 1 / mm_per_unit))


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("doors", [True, False])
def test_resolve_scale_correct_header_is_kept_without_warning(unit, doors):
    drawing = resolve_with_header(convert_to_units(make_floor_strokes(doors), unit), unit)
    assert (drawing.scale.mm_per_unit, drawing.scale.decided_by, drawing.scale.alternatives) == (unit, "header", ())
    assert drawing.warnings == ()
    assert drawing.extent_mm[2] == pytest.approx(22_350)


@pytest.mark.parametrize("unit", UNITS)
def test_resolve_scale_missing_header_is_inferred_at_any_angle(unit):
    for angle in np.random.default_rng(0).uniform(0, 7, 4):
        drawing = resolve_with_header(convert_to_units(make_floor_strokes(), unit, angle), None)
        assert drawing.scale.mm_per_unit == unit
        assert "door swings" in drawing.scale.decided_by
        assert "states none" in drawing.warnings[0] and "`units`" in drawing.warnings[0]


@pytest.mark.parametrize(
    ("unit", "header", "header_name"), [(1, 25.4, "inches"), (1000, 1, "millimetres"), (25.4, 1, "milli")]
)
@pytest.mark.parametrize("doors", [True, False])
def test_resolve_scale_wrong_header_is_overridden(unit, header, header_name, doors):
    drawing = resolve_with_header(convert_to_units(make_floor_strokes(doors), unit), header)
    assert drawing.scale.mm_per_unit == unit
    assert f"header says {header_name}" in drawing.warnings[0]


@pytest.mark.parametrize("door_mm", [600, 1200])
def test_resolve_scale_unusual_doors_keep_correct_header(door_mm):
    assert resolve_with_header(Drawing.of(make_floor_strokes(door_mm=door_mm)), 1).scale.mm_per_unit == 1


def test_resolve_scale_rounded_corners_are_not_doors():
    corner = Strokes.concatenate(
        [
            Strokes.arcs([(0, 0)], 85, 0, np.pi / 2),
            Strokes.lines([(0, 0), (85, 0), (0, 85)], [(85, 0), (85, -600), (-600, 85)]),
        ]
    )
    desks = [corner.apply_transform(make_transform(900 * index, 6500)) for index in range(24)]
    drawing = resolve_with_header(Drawing.of(Strokes.concatenate([make_floor_strokes(doors=False), *desks])), None)
    assert drawing.scale.mm_per_unit == 1 and "door" not in drawing.scale.decided_by


@pytest.mark.parametrize(
    "stroke", [Strokes.empty(), Strokes.lines([(0, 0)], [(10, 0)]), Strokes.arcs([(0, 0)], 3, 0, 1.57)]
)
@pytest.mark.parametrize("header", [1, 1000])
def test_resolve_scale_no_evidence_uses_header(stroke, header):
    assert resolve_with_header(Drawing.of(stroke), header).scale.mm_per_unit == header


@pytest.mark.parametrize(
    "format_length",
    [str, lambda mm: f"{mm / 1000:.2f}".replace(".", ","), lambda mm: f"{mm:,}", lambda mm: f"{mm / 10:g} cm"],
    ids=["mm", "metres with a comma", "thousands", "with a unit"],
)
def test_resolve_scale_dimension_texts_give_exact_scale(format_length):
    drawing = resolve_with_header(
        convert_to_units(add_dimensions(make_floor_strokes(doors=False), format_length), 0.7, angle=0.4), 1
    )
    assert drawing.scale.mm_per_unit == pytest.approx(0.7, rel=1e-3)
    assert drawing.scale.decided_by == "dimension texts"


def test_resolve_scale_dimension_texts_override_nearby_estimate():
    for door_mm in range(800, 900, 10):
        drawing = resolve_with_header(
            convert_to_units(add_dimensions(make_floor_strokes(door_mm=door_mm), str), 3.217), None
        )
        assert drawing.scale.mm_per_unit == pytest.approx(3.217)


def test_resolve_scale_imperial_dimension_texts_give_exact_scale():
    texts = {3048: "10'", 4267.2: "14'-0\"", 2451.1: "8'-0 1/2\"", 3657.6: '144"', 5105.4: "16′ 9″", 1524: "5'"}
    drawing = resolve_with_header(
        convert_to_units(add_dimensions(make_floor_strokes(doors=False), texts.get, list(texts)), 61), None
    )
    assert drawing.scale.mm_per_unit == pytest.approx(61)


def test_resolve_scale_room_numbers_keep_header():
    numbers = iter(["101", "102", "117", "230", "310", "12"])
    assert (
        resolve_with_header(add_dimensions(make_floor_strokes(), lambda _: next(numbers)), 1).scale.decided_by
        == "header"
    )


def test_resolve_scale_scale_note_in_model_is_ignored():
    drawing = resolve_with_header(add_dimensions(make_floor_strokes(), lambda _: "SCALE 1:100"), 1)
    assert (drawing.scale.mm_per_unit, drawing.warnings) == (1, ())


def test_resolve_scale_round_lengths_detect_resized_plan():
    assert resolve_with_header(convert_to_units(make_floor_strokes(), 0.743), 1).scale.mm_per_unit == pytest.approx(
        0.743, rel=0.02
    )


def test_resolve_scale_stair_treads_alone_decide_unit():
    rise = np.arange(14)[:, None] * [0, 0.27]
    flights = [Strokes.lines(rise + np.array([x, 0]), rise + np.array([x + 1.2, 0])) for x in (0, 1.4, 9, 10.4)]
    drawing = resolve_with_header(Drawing.of(Strokes.concatenate(flights)), None)
    assert (drawing.scale.mm_per_unit, drawing.scale.decided_by) == (1000, "stair treads")


def test_select_scales_alternative_replaces_only_scale_diagnostic():
    unrelated = Diagnostic("other", "Units taken as an example.")
    drawing = resolve_with_header(
        convert_to_units(make_floor_strokes(doors=False), 16).add_diagnostics(unrelated), None
    )
    assert {drawing.scale.mm_per_unit, *drawing.scale.alternatives} >= {10, 25.4}
    assert "split" in drawing.warnings[1] and "`units`" in drawing.warnings[1]

    alternative = drawing.scale.alternatives[0]
    selected = select_scales(drawing, {drawing.scale: alternative}, "a second opinion")
    assert selected.extent_mm[2] == pytest.approx(22_350 / 16 * alternative)
    assert drawing.scale.mm_per_unit in selected.scale.alternatives and alternative not in selected.scale.alternatives
    assert [diagnostic.code for diagnostic in selected.diagnostics] == ["other", "uncertain_scale"]
    assert "from a second opinion, as the file states none" in selected.warnings[1]


def test_resolve_scale_large_drawing_is_sampled_in_patches(monkeypatch):
    monkeypatch.setattr(evidence, "MAX_STROKES", 800)
    tiled = Strokes.concatenate(
        [make_floor_strokes().apply_transform(make_transform(30_000 * (n % 6), 15_000 * (n // 6))) for n in range(36)]
    )
    shuffled = tiled[np.random.default_rng(0).permutation(len(tiled))]
    assert evidence.sample_patches(shuffled.ends[:, 0]).sum() <= 800
    assert resolve_with_header(convert_to_units(shuffled, 25.4), 1).scale.mm_per_unit == 25.4


@pytest.mark.parametrize(
    ("options", "expected"),
    [({"units": "CM"}, 10), ({"units": "250"}, 250), ({"scale": "1:50"}, 100), ({"units": "in", "scale": 2}, 50.8)],
)
def test_resolve_scale_explicit_value_overrides_evidence(options, expected):
    drawing = resolve_with_header(convert_to_units(make_floor_strokes(), 50), 2, **options)
    assert (drawing.scale.mm_per_unit, drawing.warnings) == (expected, ())


@pytest.mark.parametrize(
    ("text", "ratio"),
    [
        ("1:100", 100),
        (" 1 / 50 ", 50),
        ("200", 200),
        ("2:1", 0.5),
        ('1/4" = 1\'-0"', 48),
        ("1 1/2\"=1'", 8),
        ("1\"=20'", 240),
    ],
)
def test_parse_scale_common_notations_give_ratio(text, ratio):
    assert parse_scale(text) == ratio


@pytest.mark.parametrize("text", ["", "0", "-1", "nan", "inf", "1e300", "1:0", "1:2:3", "furlongs"])
def test_parse_scale_and_units_invalid_text_raises(text):
    with pytest.raises(PlanspotError, match="`scale`"):
        parse_scale(text)
    with pytest.raises(PlanspotError, match="`units`"):
        parse_units(text)


def test_resolve_scale_implausible_explicit_scale_warns():
    assert "2,235 m across" in resolve_with_header(Drawing.of(make_floor_strokes()), 1, scale="1:100").warnings[0]


def test_select_scales_plot_keeps_paper_notation():
    hints = ScaleHints(0.5, on_paper=True)
    drawing = Drawing.of(make_floor_strokes()).apply_scale(Scale(50, "wall gaps", (25,), hints))
    expected = (
        "Scale taken as 1:50 from a test. The evidence is split: it could be 1:100. Set `scale` if that is wrong."
    )
    assert select_scales(drawing, {drawing.scale: 25}, "a test").warnings == (expected,)
