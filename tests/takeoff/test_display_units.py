import random

import pytest
from office_floors import draw_floor, finish_floor

from planspot.core import DisplayUnits, Measure, PlanspotError, Scale, ScaleHints
from planspot.scale import MM_PER_POINT, detect_display_units
from planspot.scale.units import parse_imperial_length

METRIC, IMPERIAL = DisplayUnits
PAPER = ScaleHints(MM_PER_POINT, on_paper=True)


@pytest.mark.parametrize(
    ("value", "measure", "metric", "imperial"),
    [
        (914, Measure.SIZE, "914 mm", "3'-0\""),
        (2032, Measure.SIZE, "2032 mm", "6'-8\""),
        (927, Measure.SIZE, "927 mm", "3'-0 1/2\""),
        (124, Measure.SIZE, "124 mm", '4 7/8"'),
        (304, Measure.SIZE, "304 mm", "1'-0\""),
        (13, Measure.SIZE, "13 mm", '1/2"'),
        (0, Measure.SIZE, "0 mm", '0"'),
        (-457, Measure.SIZE, "-457 mm", "-1'-6\""),
        (1524, Measure.LENGTH, "1,524.0 m", "5,000.0 LF"),
        (-0.001, Measure.LENGTH, "0.0 m", "0.0 LF"),
        (92.90304, Measure.AREA, "92.9 m²", "1,000 SF"),
        (1200, Measure.COUNT, "1,200", "1,200"),
    ],
)
def test_format_quantity_matches_trade_notation(value, measure, metric, imperial):
    assert [units.format_quantity(value, measure) for units in (METRIC, IMPERIAL)] == [metric, imperial]


def test_format_size_imperial_parses_back_within_sixteenth_inch():
    for size_mm in random.Random(0).sample(range(30_000), 500):
        assert parse_imperial_length(IMPERIAL.format_size(size_mm)) == pytest.approx(size_mm, abs=25.4 / 16 + 1e-9)


@pytest.mark.parametrize(
    ("scale", "texts", "expected"),
    [
        (Scale(1), ["3600", "12.5 m²"], METRIC),
        (Scale(25.4), [], IMPERIAL),
        (Scale(304.8), [], IMPERIAL),
        (Scale(48 * MM_PER_POINT, hints=PAPER), [], IMPERIAL),
        (Scale(50 * MM_PER_POINT, hints=PAPER), [], METRIC),
        (Scale(96 * MM_PER_POINT, hints=PAPER, is_guessed=True), [], METRIC),
        (Scale(59 * MM_PER_POINT, hints=PAPER), ["12'-6.5\"", "3' - 4 1/2\"", "120 SF"], IMPERIAL),
        (Scale(1), ["N 12°30'15\" E", "S 4°10'05\" W", "N 88°01'40\" W"], METRIC),
    ],
)
def test_detect_display_units_follows_unit_plot_scale_and_texts(scale, texts, expected):
    sheet = draw_floor([900])
    for text in texts:
        sheet.add_text(text, 0, -2000)
    assert detect_display_units(finish_floor(sheet, "plan.dxf", scale=scale).drawing) is expected


def test_parse_name_unknown_name_raises():
    assert [DisplayUnits.parse_name(name) for name in ("auto", " Imperial")] == [None, IMPERIAL]
    with pytest.raises(PlanspotError, match=r"`display_units`.*'feet'"):
        DisplayUnits.parse_name("feet")
