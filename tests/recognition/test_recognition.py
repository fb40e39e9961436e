import numpy as np
import pytest
from plotted_files import make_floor_strokes, make_pdf_stream, plot_strokes, write_pdf

from planspot import read
from planspot.core import TEXT, Drawing, PlanspotError, Strokes, Texts, make_transform
from planspot.generator.glyphs import Font
from planspot.recognition import add_recognised_texts, recogniser

STROKE_FONT = Font(is_round=True)


def make_lettered_plan(contents, font=STROKE_FONT, angle=0.0):
    """Return a plan with one line of 200 mm lettering per content, at (2500 * index, -3000)."""
    lines = [
        font.render_text(content, 200).apply_transform(make_transform(2500 * index, -3000, angle))
        for index, content in enumerate(contents)
    ]
    return Strokes.concatenate([make_floor_strokes(), *lines])


@pytest.mark.parametrize("angle", [0, np.pi / 2, -np.pi / 2, np.pi, 0.5])
@pytest.mark.parametrize("font", [STROKE_FONT, Font(weight=0.75, is_exploded=False)], ids=["strokes", "outlines"])
def test_add_recognised_texts_any_angle_gives_content_and_placement(angle, font):
    expected = ["KITCHEN", "4235", "FIRST PLAN"]
    actual = add_recognised_texts(Drawing.of(make_lettered_plan(expected, font, angle))).texts
    assert actual.content.tolist() == expected
    assert actual.position == pytest.approx(np.array([(0, -3000), (2500, -3000), (5000, -3000)]), abs=50)
    assert actual.height == pytest.approx([200] * 3, rel=0.25)
    assert np.exp(1j * actual.angle) == pytest.approx([np.exp(1j * angle)] * 3, abs=0.06)


def test_add_recognised_texts_real_text_is_not_repeated():
    real = Texts(np.array(["Kitchen"], TEXT), np.array([[0.0, -3000]]), np.array([200.0]), *np.zeros((2, 1), int))
    actual = add_recognised_texts(Drawing.of(make_lettered_plan(["KITCHEN", "HALL"]), texts=real)).texts
    assert actual.content.tolist() == ["Kitchen", "HALL"]


def test_add_recognised_texts_exhausted_budget_keeps_largest_lettering(monkeypatch):
    monkeypatch.setattr(recogniser, "MAX_PAGE_COLUMNS", 200)
    title = STROKE_FONT.render_text("PLAN", 500).apply_transform(make_transform(0, -6000))
    drawing = Drawing.of(Strokes.concatenate([make_lettered_plan(["KITCHEN", "HALL"]), title]))
    assert add_recognised_texts(drawing).texts.content.tolist() == ["PLAN"]


def test_read_plotted_lettering_gives_scale(tmp_path):
    content = "1 0 0 1 0 60 cm " + plot_strokes(make_lettered_plan(["SCALE 1:137"]), 137)
    drawing = read(write_pdf(tmp_path / "plan.pdf", content))
    assert drawing.scale.mm_per_unit == pytest.approx(137 * 25.4 / 72)


@pytest.mark.parametrize("page", ["", "/Rotate 90 /CropBox [10.6 20.3 590 380]", "/UserUnit 2"])
def test_read_font_without_unicode_map_gives_text(tmp_path, page):
    # A Type 3 font that draws K, E and Y for the codes 1 to 3, under names that imply no character.
    procedures = [
        make_pdf_stream("900 0 0 0 900 720 d1 70 w 1 J " + plot_glyph(STROKE_FONT.render_text(letter, 650)))
        for letter in "KEY"
    ]
    font = """<< /Type /Font /Subtype /Type3 /FontBBox [0 0 900 720] /FontMatrix [.001 0 0 .001 0 0] /FirstChar 1
        /LastChar 3 /Widths [650 650 650] /Encoding << /Differences [1 /q1 /q2 /q3] >>
        /CharProcs << /q1 3 0 R /q2 4 0 R /q3 5 0 R >> >>"""
    content = plot_strokes(make_floor_strokes(), 150) + "BT /U 8 Tf 100 300 Td <010203> Tj ET"
    path = write_pdf(tmp_path / "plan.pdf", content, extras=[*procedures, font], page=page, fonts="/U 6 0 R")
    assert read(path).texts.content.tolist() == ["KEY"]


def plot_glyph(strokes):
    starts, ends, _ = strokes.flattened().get_chords()
    return " ".join(f"{x0:.0f} {y0:.0f} m {x1:.0f} {y1:.0f} l S" for x0, y0, x1, y1 in np.c_[starts, ends] + 35)


def test_add_recognised_texts_missing_model_raises_only_if_there_is_lettering(monkeypatch):
    monkeypatch.setattr(recogniser, "MODEL_FILE", "rapidocr/models/missing.onnx")
    recogniser._load_model.cache_clear()
    assert len(add_recognised_texts(Drawing.of(make_floor_strokes())).texts) == 0
    with pytest.raises(PlanspotError, match=r"missing\.onnx is missing"):
        add_recognised_texts(Drawing.of(make_lettered_plan(["STORE"])))
