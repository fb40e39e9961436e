import numpy as np
import pypdf
import pytest
from plotted_files import POINTS_PER_MM, make_floor_strokes, make_pdf_stream, plot_strokes, write_pdf

from planspot.core import LimitError, PlanspotError, ReadError, ScaleHints, Shape
from planspot.readers import ReadOptions, read
from planspot.readers.pdf import read_pdf
from planspot.scale.length_quantization import compute_quantization_score

LINE = "10 20 m 110 20 l S "
IMAGE = "q 600 0 0 400 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q "
SHEET = (1400, 700)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "plan.pdf"


def make_form(content, entries=""):
    return make_pdf_stream(content, f"/Type /XObject /Subtype /Form /BBox [0 0 50 50] {entries}")


def format_text(content, x=100, y=30):
    return f"BT /F 10 Tf {x} {y} Td ({content}) Tj ET "


def get_arc_radii(drawing):
    return np.hypot(*drawing[drawing.strokes.shape == Shape.ARC].strokes.get_conics()[2].T)


@pytest.mark.parametrize(
    ("entries", "ends", "box"),
    [
        ("", [(10, 20), (110, 20)], (0, 0, 600, 400)),
        ("/Rotate 90", [(20, 590), (20, 490)], (0, 0, 400, 600)),
        ("/Rotate 180", [(590, 380), (490, 380)], (0, 0, 600, 400)),
        ("/Rotate 270", [(380, 10), (380, 110)], (0, 0, 400, 600)),
        ("/UserUnit 2", [(20, 40), (220, 40)], (0, 0, 1200, 800)),
        ("/CropBox [5 5 200 200]", [(10, 20), (110, 20)], (5, 5, 200, 200)),
    ],
)
def test_read_pdf_page_rotation_and_units_give_displayed_coordinates(file, entries, ends, box):
    drawing, hints = read_pdf(write_pdf(file, LINE, page=entries))
    assert drawing.strokes.ends[0] == pytest.approx(np.array(ends))
    assert (drawing.pages, hints) == ({1: box}, ScaleHints(25.4 / 72, on_paper=True))


def test_read_pdf_stroke_style_is_preserved(file):
    drawing, _ = read_pdf(write_pdf(file, f"2 0 0 2 0 0 cm 1 0 0 RG {0.25 * POINTS_PER_MM} w [3 1] 0 d {LINE}"))
    assert (drawing.colour[0], drawing.lineweight[0], drawing.linetypes[drawing.linetype[0]]) == (
        0xFF0000,
        0.5,
        "Dashed",
    )


def test_read_pdf_nested_forms_are_transformed_and_clipped(file):
    inner = make_form("0 5 m 80 5 l S", "/Matrix [0.5 0 0 0.5 0 10]")
    outer = make_form("1 0 0 1 5 0 cm /In Do", "/Resources << /XObject << /In 3 0 R >> >>")
    write_pdf(file, "2 0 0 2 100 100 cm /Out Do", resources="/XObject << /Out 4 0 R >>", extras=[inner, outer])
    drawing, _ = read_pdf(file)
    assert drawing.strokes.ends == pytest.approx(np.array([[(110, 125), (160, 125)]]), abs=0.02)
    assert drawing.ids.tolist() == ["p1/0/0/0"]


def test_read_pdf_repeated_nested_form_reads_every_instance(file):
    instances = "".join(f"q 1 0 0 1 {n % 100 * 0.4:.1f} {n // 100 * 0.5} cm /In Do Q " for n in range(6000))
    extras = [make_form("0 0 m 0 0.1 l S"), make_form(instances, "/Resources << /XObject << /In 3 0 R >> >>")]
    assert len(read_pdf(write_pdf(file, "/Out Do", resources="/XObject << /Out 4 0 R >>", extras=extras))[0]) == 6000


def test_read_pdf_exponential_form_expansion_raises(file):
    extras = [make_form("0 0 m 9 9 l S")]
    extras += [make_form("/In Do " * 10, f"/Resources << /XObject << /In {3 + n} 0 R >> >>") for n in range(9)]
    with pytest.raises(LimitError, match="limit"):
        read_pdf(write_pdf(file, "/Out Do", resources="/XObject << /Out 12 0 R >>", extras=extras))


@pytest.mark.parametrize("view", ["/OFF [4 0 R]", "/BaseState /OFF /ON [3 0 R]"])
def test_read_pdf_optional_content_gives_layers_and_omits_hidden_ones(file, view):
    write_pdf(
        file,
        f"/OC /a BDC {LINE} {format_text('Hall')} EMC "
        f"/OC /b BDC 0 0 m 5 5 l S {format_text('Gone', y=90)} EMC 0 9 m 7 9 l S",
        resources="/Properties << /a 3 0 R /b 4 0 R >>",
        catalog=f"/OCProperties << /OCGs [3 0 R 4 0 R] /D << {view} >> >>",
        extras=["<< /Type /OCG /Name <FEFF5899> >>", "<< /Type /OCG /Name (OLD) >>"],
    )
    drawing, _ = read_pdf(file)
    assert [drawing.layers[layer] for layer in (*drawing.layer, *drawing.texts.layer)] == ["墙", "0", "墙"]
    assert drawing.warnings == ()


def test_read_pdf_text_keeps_position_height_and_angle(file):
    letters = format_text("W", 300, 200) + format_text("C", 309.4, 200)
    write_pdf(file, LINE + format_text("Caf\xe9 1") + letters + "BT /F 10 Tf 0 2 -2 0 50 60 Tm [(12) -9000 (34)] TJ ET")
    texts = read_pdf(file)[0].texts
    actual = {
        content: (*texts.position[row], texts.height[row], texts.angle[row])
        for row, content in enumerate(texts.content)
    }
    assert set(actual) == {"Café 1", "WC", "12", "34"}
    assert actual["Café 1"] == pytest.approx((100, 30, 7.2, 0))
    assert actual["12"] == pytest.approx((50, 60, 14.4, np.pi / 2))


@pytest.mark.parametrize("ratio", [50, 100, 200, 73])
def test_read_plot_without_text_infers_scale_from_geometry(file, ratio):
    drawing = read(write_pdf(file, plot_strokes(make_floor_strokes(), ratio), size=SHEET))
    assert get_arc_radii(drawing) == pytest.approx([900] * 12, rel=0.1 if ratio == 73 else 0.001)
    assert "`scale`" in drawing.warnings[0]


@pytest.mark.parametrize(("note", "ratio"), [("SCALE 1:80", 80), ('3/16" = 1\'-0"', 64)])
def test_read_scale_note_decides_scale(file, note, ratio):
    drawing = read(
        write_pdf(
            file,
            plot_strokes(make_floor_strokes(), ratio) + format_text(note) + format_text("ramp 1:12", 400),
            size=SHEET,
        )
    )
    assert drawing.scale.mm_per_unit == pytest.approx(ratio * 25.4 / 72)
    assert (drawing.scale.decided_by, drawing.warnings) == ("scale note", ())


def test_read_half_size_print_overrides_scale_note(file):
    drawing = read(write_pdf(file, plot_strokes(make_floor_strokes(), 100) + format_text("SCALE 1:50"), size=SHEET))
    assert drawing.scale.mm_per_unit == pytest.approx(100 * 25.4 / 72)


def test_read_viewport_gives_exact_scale(file):
    viewport = f"/VP [<< /Measure << /X [<< /C {83 / 72} /U ( ) >>] >> >>]"
    drawing = read(write_pdf(file, plot_strokes(make_floor_strokes(), 83), page=viewport, size=SHEET))
    assert (drawing.scale.mm_per_unit, drawing.scale.decided_by) == (pytest.approx(83 * 25.4 / 72), "viewport")


def test_read_pdf_multiple_pages_are_laid_out_and_omissions_reported(file):
    plan = plot_strokes(make_floor_strokes(), 100)
    write_pdf(file, format_text("Cover") + LINE, plan, IMAGE, plan, size=(800, 400))
    drawing, _ = read_pdf(file)
    assert drawing.pages == {2: (0, 0, 800, 400), 4: (880, 0, 1680, 400)}
    first_points, second_points = (
        drawing[np.strings.startswith(drawing.ids, f"p{page}/")].strokes.points for page in (2, 4)
    )
    assert second_points == pytest.approx(first_points + np.array([880, 0]))
    assert [warning[:6] for warning in drawing.warnings] == ["Page 3", "Page 1"]
    for pages in ("4-", [4], " 4, 4"):
        assert read_pdf(file, ReadOptions(pages=pages))[0].pages == {4: (0, 0, 800, 400)}


@pytest.mark.parametrize("notes", [False, True])
def test_read_mixed_page_scales_resizes_each_page(file, notes):
    pages = [plot_strokes(make_floor_strokes(), ratio) + format_text(f"1:{ratio}") * notes for ratio in (100, 50, 100)]
    drawing = read(write_pdf(file, *pages, size=SHEET))
    assert get_arc_radii(drawing) == pytest.approx([900] * 36, rel=0.001)
    assert drawing.scale.mm_per_unit == pytest.approx(100 * 25.4 / 72)
    assert "page 2 at 1:50" in drawing.warnings[0]
    assert drawing.pages[1][2] < drawing.pages[2][0] < drawing.pages[2][2] < drawing.pages[3][0]


def test_read_page_with_weak_evidence_uses_shared_scale(file):
    roof = "".join(f"{40 + 7 * n} 40 m {50 + 9 * n} 300 l S " for n in range(30))
    drawing = read(write_pdf(file, roof, plot_strokes(make_floor_strokes(), 200), size=SHEET))
    assert drawing.scale.mm_per_unit == pytest.approx(200 * 25.4 / 72)
    assert not any("differ" in warning for warning in drawing.warnings)


@pytest.mark.parametrize(
    ("pages", "cause"), [("2", "no page 2"), ("0", "no page 0"), ("one", "`pages`"), ([], "`pages`")]
)
def test_read_pdf_invalid_pages_raises(file, pages, cause):
    with pytest.raises(PlanspotError, match=cause):
        read_pdf(write_pdf(file, LINE), ReadOptions(pages=pages))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(IMAGE, "scan"), (IMAGE + "5 5 590 390 re S" + format_text("OCR"), "scan"), (format_text("Dear"), "no geometry")],
)
def test_read_pdf_scan_or_text_only_raises(file, content, cause):
    with pytest.raises(ReadError, match=rf"plan\.pdf.*{cause}"):
        read_pdf(write_pdf(file, content))


def test_read_pdf_plan_over_image_is_read(file):
    drawing, _ = read_pdf(
        write_pdf(file, IMAGE + plot_strokes(make_floor_strokes(), 150) + plot_strokes(make_floor_strokes(), 300))
    )
    assert len(drawing) == 2 * len(make_floor_strokes()) and drawing.skipped == {"image": 1}


def test_read_pdf_user_password_raises_and_owner_password_does_not(file):
    def write_encrypted(password):
        writer = pypdf.PdfWriter(clone_from=write_pdf(file, LINE, page="/UserUnit 2"))
        writer.encrypt(password, "owner", algorithm="RC4-128")
        writer.write(file)
        return file

    assert read_pdf(write_encrypted(""))[0].strokes.lengths.tolist() == [200]
    with pytest.raises(ReadError, match="encrypted"):
        read_pdf(write_encrypted("secret"))


def test_read_named_units_are_ignored_for_pdf(file):
    drawing = read(write_pdf(file, plot_strokes(make_floor_strokes(), 100), size=SHEET), units="mm")
    assert drawing.scale.mm_per_unit == pytest.approx(100 * 25.4 / 72)
    assert "does not apply" in drawing.warnings[0]


@pytest.mark.parametrize(("size", "ratio"), [((1224, 792), 96), ((1191, 842), 100)], ids=["tabloid", "A3"])
def test_read_paper_size_separates_similar_scales(file, size, ratio):
    drawing = read(write_pdf(file, plot_strokes(make_floor_strokes(), 103), size=size))
    assert drawing.scale.mm_per_unit == pytest.approx(ratio * 25.4 / 72)


def test_compute_quantization_score_plotter_grid_scores_low(file):
    lengths = np.round(np.random.default_rng(0).uniform(6, 130, 300) / 0.18) * 0.18  # at 1:100, quarters of an inch
    lines = "".join(f"20 {n} m {20 + length:.2f} {n} l S " for n, length in enumerate(lengths))
    assert compute_quantization_score(read_pdf(write_pdf(file, lines))[0].strokes, 100 * 25.4 / 72) < 3


def test_read_page_scale_note_overrides_shared_scale(file):
    pages = [plot_strokes(make_floor_strokes(), ratio) + format_text(f"1:{ratio}") for ratio in (100, 96)]
    assert get_arc_radii(read(write_pdf(file, *pages, size=SHEET))) == pytest.approx([900] * 24, rel=0.001)
