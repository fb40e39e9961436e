import csv

import numpy as np
import pytest
from plotted_files import DEPTHS, POINTS_PER_MM, WIDTHS, format_polyline, make_floor_strokes, plot_strokes, write_pdf

from planspot import Result, read, spot
from planspot.core import TEXT, Strokes, Texts
from planspot.core.pages import get_scales
from planspot.scale import describe_scale, select_scales
from planspot.scale.notes import find_noted_ratios

SHEET = (2400, 1400)
TEXT_MM = 2.2  # The height of capitals on paper.


def plot_text(content, x_mm, y_mm, ratio, is_vertical=False):
    """Return a text that is centred on a point of the building."""
    x, y = 60 + np.array([x_mm, y_mm]) * POINTS_PER_MM / ratio
    size = TEXT_MM * POINTS_PER_MM / 0.72
    half_width = 0.27 * size * len(content)
    matrix = f"0 1 -1 0 {x} {y - half_width}" if is_vertical else f"1 0 0 1 {x - half_width} {y}"
    return f"BT /F {size:.2f} Tf {matrix} Tm ({content}) Tj ET "


def plot_chain(ratio, terminator="tick", format_length=str, is_vertical=False):
    """Return a dimension chain with one line through all its marks."""
    spans = (4200, 1800, 3350) if is_vertical else WIDTHS
    positions, offset, radius = np.r_[0, np.cumsum(spans)], -800, 0.5 * ratio
    anchors = np.c_[positions, np.full(len(positions), offset)]
    marks = {
        "tick": Strokes.lines(anchors - 2 * radius, anchors + 2 * radius),
        "dot": Strokes.arcs(anchors, [radius] * len(anchors)),
        "extension": Strokes.lines(anchors - [0, 2 * radius], anchors + np.array([0, 600])),
    }[terminator]
    strokes = Strokes.concatenate([Strokes.lines(anchors[0], anchors[-1]), marks])
    swap = np.eye(3)[[1, 0, 2]] if is_vertical else np.eye(3)
    content = plot_strokes(strokes.apply_transform(swap), ratio)
    for span, middle in zip(spans, (positions[:-1] + positions[1:]) / 2, strict=True):
        x, y = (offset - 0.6 * ratio, middle) if is_vertical else (middle, offset + 0.6 * ratio)
        content += plot_text(format_length(span), x, y, ratio, is_vertical)
    return content


def plot_bar(ratio, labels, positions_mm):
    anchors = np.c_[positions_mm, np.full(len(labels), -1500)]
    lines = Strokes.lines([anchors[0], *anchors], [anchors[-1], *(anchors + np.array([0, 2 * ratio]))])
    texts = (plot_text(label, x, y + 3 * ratio, ratio) for label, (x, y) in zip(labels, anchors, strict=True))
    return plot_strokes(lines, ratio) + "".join(texts)


def plot_view(ratio, note=None, x=0, extra="", door_count=12):
    strokes = make_floor_strokes()
    strokes = strokes[: len(strokes) - 12 + door_count]
    caption = plot_text(note, 3000, -12 * ratio - 800, ratio) if note else ""
    return f"q 1 0 0 1 {x + 100} 150 cm {plot_strokes(strokes, ratio)} {caption} {extra} Q "


def read_sheet(tmp_path, *contents, **options):
    return read(write_pdf(tmp_path / "sheet.pdf", *contents, size=SHEET, **options))


def get_ratio(drawing):
    return drawing.scale.mm_per_unit * POINTS_PER_MM


def get_door_radii(drawing):
    radii = np.hypot(*drawing.strokes.get_conics()[2].T)
    return radii[radii > 200]


def get_codes(drawing):
    return [diagnostic.code for diagnostic in drawing.diagnostics]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SCALE:1/70", [70]),
        ("S=1/60", [60]),
        ("Ｓ＝１／６０", [60]),
        ("ESC. 1/20", [20]),
        ("1階平面図 1/100", [100]),
        ("Sheet 1/20", []),
        ("WD-1/50", []),
        ("1/12/2024", []),
        ('Scale 1/16" thick', []),
        ("屋根勾配 1/50", []),
        ("i=1/100", []),
    ],
)
def test_find_noted_ratios_slash_notation_excludes_other_fractions(text, expected):
    texts = Texts(np.array([text], TEXT), np.zeros((1, 2)), np.ones(1), np.zeros(1), np.zeros(1, int))
    assert list(find_noted_ratios(texts)) == expected


@pytest.mark.parametrize("ratio", [71, 99, 137])
@pytest.mark.parametrize(
    ("terminator", "format_length"), [("tick", str), ("extension", str), ("dot", lambda mm: f"{mm / 1000:.2f}")]
)
def test_read_unbroken_chain_overrides_stale_note(tmp_path, ratio, terminator, format_length):
    drawing = read_sheet(tmp_path, plot_view(ratio, "SCALE 1:100", extra=plot_chain(ratio, terminator, format_length)))
    assert describe_scale(drawing.scale) == f"1:{ratio}, from the dimensions"
    assert get_codes(drawing) == ["stale_scale_note"] * (ratio != 99)


@pytest.mark.parametrize(
    ("labels", "positions_mm"),
    [
        (["0", "1", "2", "3", "4", "5 m"], [0, 1000, 2000, 3000, 4000, 5000]),
        (["0", "2", "5", "10m"], [0, 2000, 5000, 10_000]),
        (["0", "4'", "8'", "16'"], [0, 1219.2, 2438.4, 4876.8]),
        (["5", "0", "5", "10", "20"], [0, 1524, 3048, 4572, 7620]),
        (["0", "10 m"], [0, 10_000]),
        (["0", "2500", "5000"], [0, 2500, 5000]),
    ],
)
def test_read_scale_bar_overrides_stale_note(tmp_path, labels, positions_mm):
    drawing = read_sheet(tmp_path, plot_view(113, "SCALE 1:100", extra=plot_bar(113, labels, positions_mm)))
    assert describe_scale(drawing.scale) == "1:113, from the scale bar"


def test_read_numbered_grid_is_not_scale_bar(tmp_path):
    drawing = read_sheet(tmp_path, plot_view(100, "1:100", extra=plot_bar(100, list("12345"), np.arange(5) * 1130)))
    assert describe_scale(drawing.scale) == "1:100, from the scale note"


@pytest.mark.parametrize(
    "format_size",
    [
        lambda width, depth: f"{width} x {depth}",
        lambda width, depth: f"{depth / 1000:.2f}X{width / 1000:.2f} m".replace(".", ","),
        lambda width, depth: f"Office {width / 1000:.2f}m x {depth / 1000:.2f}m",
        lambda *sides: " x ".join("{}'-{}\"".format(*divmod(round(side / 25.4), 12)) for side in sides),
        lambda width, depth: f"{width * depth / 1e6:.1f} m2",
    ],
    ids=["mm", "metres, swapped", "named", "imperial", "area"],
)
def test_read_room_sizes_give_scale(tmp_path, format_size):
    middles = np.cumsum(np.add(WIDTHS, 150)) - np.divide(WIDTHS, 2)
    sizes = [plot_text(format_size(width, DEPTHS[0]), x, 8000, 87) for width, x in zip(WIDTHS, middles, strict=True)]
    drawing = read_sheet(tmp_path, plot_view(87, extra="".join(sizes)))
    assert (get_ratio(drawing), drawing.scale.decided_by) == (pytest.approx(87, rel=0.01), "room size texts")


def test_read_unequally_resized_page_warns_and_gives_true_sizes(tmp_path):
    view = plot_view(100, "1:100", extra=plot_chain(100) + plot_chain(100, is_vertical=True))
    drawing = read_sheet(tmp_path, f"1.1 0 0 0.92 0 0 cm {view}")
    assert get_codes(drawing) == ["stretched_page"]
    assert (get_ratio(drawing), drawing.scale.stretch) == pytest.approx((100 / 1.1, 1.1 / 0.92), rel=0.002)
    # The outer walls are 22,250 mm long and 4,200 + 1,050 mm to one side.
    assert all(abs(drawing.strokes.lengths - expected).min() < 10 for expected in (22_250, 5250))


@pytest.mark.parametrize("other_ratio", [50, 200])
def test_read_two_noted_views_gives_true_sizes_in_both(tmp_path, other_ratio):
    other = plot_view(other_ratio, f"SCALE 1:{other_ratio}", x=800, door_count=6)
    border = format_polyline([(10, 10), (2390, 10), (2390, 1390), (10, 1390), (10, 10)])
    drawing = read_sheet(tmp_path, border + plot_view(100, "SCALE 1:100") + other)
    assert get_ratio(drawing) == pytest.approx(100)
    assert get_door_radii(drawing) == pytest.approx([900] * 18, rel=0.005)
    scales = get_scales(drawing, drawing.strokes.get_conics()[1])
    assert [scale.mm_per_unit * POINTS_PER_MM for scale in scales] == pytest.approx([100] * 12 + [other_ratio] * 6)
    assert get_codes(drawing) == ["view_scales"]


def test_read_shrunk_sheet_corrects_note_of_view_without_dimensions(tmp_path):
    views = plot_view(100, "1:100", extra=plot_chain(100)) + plot_view(50, "1:50", x=800, door_count=6)
    drawing = read_sheet(tmp_path, f"0.85 0 0 0.85 0 0 cm {views}")
    assert get_door_radii(drawing) == pytest.approx([900] * 18, rel=0.005)


@pytest.mark.parametrize("unit", ["mm", " "])
def test_read_viewports_scale_the_strokes_that_they_contain(tmp_path, unit):
    entries = [("0 0 950 700", 93), ("1000 0 2400 900", 53), ("0 1000 500 1400", 120)]
    if unit == " ":  # AutoCAD adds a viewport for the paper.
        entries.append(("0 0 2400 1400", 0.1 * 93))
    viewports = "".join(
        f"<< /BBox [{box}] /Measure << /X [<< /U ({unit}) /C {ratio / POINTS_PER_MM} >>] >> >>"
        for box, ratio in entries
    )
    drawing = read_sheet(tmp_path, plot_view(93) + plot_view(53, x=900, door_count=6), page=f"/VP [{viewports}]")
    assert describe_scale(drawing.scale) == "1:93, from the scale stored in the PDF"
    assert get_door_radii(drawing) == pytest.approx([900] * 18, rel=0.005)


def test_spot_page_in_set_has_same_labels_as_alone(tmp_path):
    path = write_pdf(tmp_path / "set.pdf", plot_view(50, "1:50"), plot_view(100, "1:100"), size=SHEET)
    whole, expected = spot(path), spot(path, pages=[2])
    actual = whole[np.strings.startswith(whole.drawing.ids, "p2/")]
    assert (actual.label.tolist(), actual.score.tolist()) == (expected.label.tolist(), expected.score.tolist())
    assert len(whole.symbols) == len(spot(path, pages=[1]).symbols) + len(expected.symbols) > 0


def test_save_view_with_own_scale_loads_again(tmp_path):
    views = plot_view(100, "1:100") + plot_view(200, "1:200", x=800, door_count=6)
    path = write_pdf(tmp_path / "sheet.pdf", views, size=SHEET)
    expected = spot(path)
    actual = Result.load(expected.save(tmp_path / "sheet.json"), read(path, scale=75))
    assert actual.drawing.strokes.points == pytest.approx(expected.drawing.strokes.points, abs=0.01)
    assert [view.bbox_mm for view in actual.views] == [pytest.approx(view.bbox_mm, abs=0.1) for view in expected.views]


@pytest.mark.parametrize("note", [None, "1:87"])
def test_save_guessed_scale_is_marked_in_every_output_with_sizes(tmp_path, note):
    result = spot(write_pdf(tmp_path / "sheet.pdf", plot_view(87, note), size=SHEET))
    assert result.drawing.scale.is_guessed == (note is None)
    for suffix in ("json", "html"):
        assert (", guessed from " in result.save(tmp_path / f"sheet.{suffix}").read_text("utf-8")) == (note is None)
    rows = list(csv.DictReader(result.save(tmp_path / "sheet.csv").read_text("utf-8-sig").splitlines()))
    assert {"guessed" in row["scale"] for row in rows} == {note is None}


@pytest.mark.parametrize("note", ["", "1:100"])
def test_read_bar_in_title_block_corrects_note_of_plan(tmp_path, note):
    cells = "".join(f"{1500 + 30 * column} {90 + 30 * row} 30 30 re S " for column in range(8) for row in range(3))
    bar = plot_bar(113, ["0", "1", "2", "5 m"], [0, 1000, 2000, 5000]) + plot_text(note, 0, 3000, 113)
    drawing = read_sheet(tmp_path, plot_view(113, "SCALE 1:100") + cells + f"1 0 0 1 1450 40 cm {bar}")
    assert (describe_scale(drawing.scale), get_codes(drawing)) == ("1:113, from the scale bar", ["stale_scale_note"])


def test_read_page_without_scale_is_marked_as_guessed(tmp_path):
    drawing = read_sheet(tmp_path, plot_view(87), plot_view(87, "1:87"))
    actual = [describe_scale(scale) for scale in (drawing.scale, *(page.scale for page in drawing.placements))]
    assert actual == ["1:87, from the scale note", "1:87, guessed from another page", "1:87, from the scale note"]
    assert "(page 1 at 1:87, guessed)" in drawing.warnings[0]


def test_select_scales_one_page_resizes_only_that_page(tmp_path):
    drawing = read_sheet(tmp_path, plot_view(100, "1:100"), plot_view(50, "1:50"))
    for index, expected in enumerate([[1800] * 12 + [900] * 12, [900] * 12 + [1800] * 12]):
        scale = drawing.placements[index].scale
        actual = select_scales(drawing, {scale: 2 * scale.mm_per_unit}, "a test")
        assert get_door_radii(actual) == pytest.approx(expected, rel=0.005)


def test_read_detached_dimension_chains_stay_with_their_view(tmp_path):
    # Five tiers, too thick for a strip and too far from the plan to be connected with it.
    tiers = "".join(f"1 0 0 1 0 -23 cm {plot_chain(50)}" for _ in range(5))
    other = plot_view(50, x=800, door_count=6, extra=tiers)
    drawing = read_sheet(tmp_path, plot_view(100, "1:100") + other)
    assert [page.is_view for page in drawing.placements] == [False, True]
    assert get_door_radii(drawing) == pytest.approx([900] * 18, rel=0.005)
