import io
import subprocess
from collections import Counter
from dataclasses import replace
from shutil import which

import numpy as np
import pypdfium2 as pdfium
import pytest
import shapely
from plotted_files import POINTS_PER_MM, make_pdf_stream, plot_strokes, write_pdf
from pypdf import PdfReader, PdfWriter
from sample_spotting import make_apartment

import planspot
from planspot import storage, writers
from planspot.core import TEXT, Spotting, Taxonomy, Texts, View

SECRET = "BT /F 8 Tf 300 330 Td (Confidential) Tj ET "
DOOR_HINGES = [(1000, 500), (4000, 500), (7000, 500)]


def read_plot(path, scale="1:100", **options):
    """Label each arc of the plot as a door, so that no test depends on the model."""
    drawing = planspot.read(path, scale=scale, **options)
    is_door = (drawing.strokes.sweep > 1) & (drawing.strokes.sweep < 2)
    label = np.where(is_door, *map(Taxonomy.default().index, ("door", "other")))
    spotting = Spotting.from_drawing(drawing, label=label, instance=np.where(is_door, is_door.cumsum(), -1))
    return planspot.Result.from_spotting(spotting)


def make_plot(ratio=100):
    return plot_strokes(make_apartment().drawing.strokes, ratio)


def render_pdf(result):
    return writers.render_output(getattr(result, "takeoff", result), "pdf")


def list_annotations(content, subject=None):
    pages = PdfReader(io.BytesIO(content)).pages
    annotations = [entry.get_object() for page in pages for entry in page.annotations or ()]
    return [entry for entry in annotations if subject in (None, entry.get("/Subj"))]


def extract_text(content):
    return "".join(page.get_textpage().get_text_range() for page in pdfium.PdfDocument(content))


def read_streams(content):
    reader = PdfReader(io.BytesIO(content))
    objects = (reader.get_object(number) for number in reader.xref[0])
    return b"".join(entry.get_data() for entry in objects if hasattr(entry, "get_data"))


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize(("entries", "scale"), [("", "1:100"), ("/CropBox [40 30 500 380] /UserUnit 2", "1:50")])
def test_render_pdf_rotated_page_marks_lie_on_strokes(tmp_path, rotation, entries, scale):
    path = write_pdf(tmp_path / "plot.pdf", make_plot(), page=f"/Rotate {rotation} {entries}")

    content = render_pdf(read_plot(path, scale))

    marks = [shapely.Polygon(np.reshape(entry["/Vertices"], (-1, 2))) for entry in list_annotations(content, "Door")]
    marks.sort(key=lambda mark: mark.bounds)
    for mark, (x, y), width in zip(marks, DOOR_HINGES, (900, 900, 800), strict=True):
        expected = 60 + np.array([x, y, x + width, y + width]) * POINTS_PER_MM / 100
        np.testing.assert_allclose(mark.bounds, expected, atol=1.5)
    original, marked = PdfReader(path).pages[0], PdfReader(io.BytesIO(content)).pages[0]
    assert marked.get_contents().get_data() == original.get_contents().get_data()
    assert (marked.rotation, marked.cropbox) == (original.rotation, original.cropbox)


@pytest.mark.skipif(not which("pdftoppm"), reason="Poppler is not installed")
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_render_pdf_appearance_covers_rendered_swings(tmp_path, rotation):
    from PIL import Image
    from scipy.ndimage import binary_dilation

    def render_page(path):
        image = subprocess.run(["pdftoppm", "-cropbox", "-r", "100", path], capture_output=True, check=True).stdout
        return np.asarray(Image.open(io.BytesIO(image))).astype(int)

    entries = f"/Rotate {rotation} /CropBox [40 30 500 380]"
    strokes = make_apartment().only("door").drawing.strokes
    swings = write_pdf(tmp_path / "swings.pdf", plot_strokes(strokes[strokes.sweep > 0], 100), page=entries)
    marked = read_plot(write_pdf(tmp_path / "plot.pdf", make_plot(), page=entries)).save(tmp_path / "marked.pdf")

    is_swing, pixels = render_page(swings).min(2) < 128, render_page(marked)
    is_coloured = binary_dilation(pixels[..., 0] - pixels[..., 2] > 20, iterations=3)
    assert is_swing.any()
    assert is_coloured[is_swing].all()
    assert is_coloured.mean() < 0.03


def test_render_pdf_cad_drawing_lists_numbers_and_quantities_of_schedule():
    views = (View("plan", (0, 0, 10_000, 6000), "Typical floor", level="Typical floor", multiplier=3),)
    spotting = make_apartment()
    result = planspot.Result.from_spotting(replace(spotting, views=views, view=np.zeros(len(spotting), int)))

    content = render_pdf(result)

    assert Counter(entry["/Contents"] for entry in list_annotations(content, "Door")) == {
        "No. 1: single door, 800 mm; quantity 3": 1,
        "No. 2: single door, 900 mm; quantity 3": 2,
    }
    legend = list_annotations(content, "Legend")[0]["/Contents"].splitlines()
    assert {"1 single door, 800 mm: 3", "2 single door, 900 mm: 6", "Typical floor is counted 3 times."} < set(legend)


@pytest.mark.parametrize("text", [") Tj ET 0 0 999 999 re f (\\", "Küche 12 m²", "Кухня", "厨房", "주방"])
def test_render_pdf_drawing_text_stays_text(text):
    spotting = make_apartment()
    texts = Texts(np.array([text], TEXT), np.array([[500.0, 4500]]), np.array([150.0]), np.zeros(1), np.zeros(1, int))

    content = render_pdf(replace(spotting, drawing=replace(spotting.drawing, texts=texts)))

    assert text in extract_text(content)
    assert b"999 re" not in read_streams(content)


@pytest.mark.parametrize(
    "select",
    [
        lambda result: result.only("door"),
        lambda result: result.region((0, 0, 12_000, 9000)),
        lambda result: result.region((-1e6, -1e6, 1e6, 20_000)),
        lambda result: result.find(1),
    ],
    ids=["only", "region", "region with all strokes", "find"],
)
def test_render_pdf_selection_omits_rest_of_sheet(tmp_path, select):
    result = read_plot(write_pdf(tmp_path / "plot.pdf", make_plot() + SECRET.replace("330", "630"), size=(600, 700)))
    assert "Confidential" in extract_text(render_pdf(result))

    content = render_pdf(select(result))

    assert "Confidential" not in extract_text(content)
    assert b"Confidential" not in read_streams(content)
    assert list_annotations(content, "Door")


def test_render_pdf_page_selection_omits_other_pages_and_their_forms(tmp_path):
    form = make_pdf_stream(SECRET, "/Subtype /Form /BBox [0 0 600 400]")
    contents = make_plot() + "/Note Do", make_plot(), ""
    path = write_pdf(tmp_path / "set.pdf", *contents, extras=[form], resources="/XObject << /Note 3 0 R >>")

    whole, selected = render_pdf(read_plot(path)), render_pdf(read_plot(path, pages="2"))

    assert len(PdfReader(io.BytesIO(whole)).pages) == 3
    assert b"Confidential" in read_streams(whole)
    assert PdfReader(io.BytesIO(selected)).page_labels == ["2"]
    assert b"Confidential" not in read_streams(selected)


def test_render_pdf_keeps_hidden_layers_and_foreign_annotations_and_replaces_own(tmp_path):
    path = write_pdf(
        tmp_path / "plot.pdf",
        make_plot() + "/OC /Option BDC 100 300 m 400 300 l S EMC",
        extras=["<< /Type /OCG /Name (Option) >>", "<< /Subtype /Text /Rect [9 9 20 20] /Subj (Query) >>"],
        resources="/Properties << /Option 3 0 R >>",
        catalog="/OCProperties << /OCGs [3 0 R] /D << /OFF [3 0 R] >> >>",
        page="/Annots [4 0 R]",
    )
    original = read_plot(path)

    again = read_plot(original.save(tmp_path / "marked.pdf"))

    assert len(again) == len(original)
    subjects = Counter(entry["/Subj"] for entry in list_annotations(render_pdf(again)))
    assert subjects == {"Query": 1, "Door": 3, "Legend": 1}


def test_render_pdf_source_with_owner_password_is_marked(tmp_path):
    writer = PdfWriter(clone_from=write_pdf(tmp_path / "plain.pdf", make_plot()))
    writer.encrypt("", "owner", algorithm="RC4-128")
    writer.write(tmp_path / "locked.pdf")

    assert len(list_annotations(render_pdf(read_plot(tmp_path / "locked.pdf")), "Door")) == 3


def test_save_outputs_marked_pdf_is_not_found_as_drawing(tmp_path):
    path = write_pdf(tmp_path / "plot.pdf", make_plot())

    outputs = writers.save_outputs(read_plot(path).takeoff, path, tmp_path, "plot", ["pdf"])

    assert outputs.paths["pdf"].name == "plot.spotted.pdf"
    assert storage.find_drawings([tmp_path]) == [path]
