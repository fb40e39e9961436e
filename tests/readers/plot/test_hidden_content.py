"""Hidden, damaged, raster and oversized content of PDF and SVG files."""

import base64
import io
import zlib

import numpy as np
import pytest
from PIL import Image
from plotted_files import make_floor_strokes, make_pdf_stream, plot_strokes, write_pdf, write_svg

from planspot.core import LimitError, ReadError, Shape
from planspot.readers import ReadOptions
from planspot.readers.pdf import read_pdf
from planspot.readers.svg import read_svg

LINE = "10 20 m 210 20 l S "
PLAN = plot_strokes(make_floor_strokes(), 150)
PIXEL = "BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI"
LETTERING = "100 100 m 103 108 l 106 100 l S 108 108 m 108 100 l 112 100 l S "
COMMENT = "/T (AutoCAD SHX Text) /Contents (AL) /Rect [100 100 112 108]"
LAYERS = "/OCProperties << /OCGs [3 0 R] /D << /OFF [3 0 R] >> >>"


@pytest.fixture
def read_content(tmp_path):
    return lambda *contents, **options: read_pdf(write_pdf(tmp_path / "plan.pdf", *contents, **options))[0]


@pytest.fixture
def read_body(tmp_path):
    return lambda *parts: read_svg(write_svg(tmp_path / "plan.svg", *parts))[0]


def format_text(content, x=100, y=100):
    return f"BT /F 10 Tf {x} {y} Td ({content}) Tj ET "


def format_mask(x, y, width, height):
    return f"q 1 g {x} {y} {width} {height} re f Q "


def write_encoded_pdf(path, data, filters="/FlateDecode", page_count=1):
    """Write pages that each draw one form, whose encoded stream is `data`."""
    form = make_pdf_stream(data.decode("latin-1"), f"/Subtype /Form /BBox [0 0 600 400] /Filter {filters}")
    return write_pdf(path, *["/X Do"] * page_count, resources="/XObject << /X 3 0 R >>", extras=[form])


def test_read_pdf_mask_cuts_line_and_keeps_arc_an_arc(read_content):
    arc = "140 200 m 140 222.091 122.091 240 100 240 c S "
    strokes = read_content(LINE + arc + format_mask(60, 10, 60, 300)).strokes
    assert strokes.shape.tolist() == [Shape.LINE, Shape.LINE, Shape.ARC]
    assert strokes.lengths == pytest.approx([50, 90, 40 * np.pi / 3], abs=0.3)


def test_read_pdf_tessellated_mask_leaves_no_seam(read_content):
    triangles = "1 g 50 50 m 150 50 l 150 150 l f 50 50 m 150 150 l 50 150 l f"
    assert len(read_content(f"{LINE} 60 60 m 140 140 l S {triangles}")) == 1


def test_read_pdf_label_mask_keeps_wall_whole_and_removes_what_it_encloses(read_content):
    drawing = read_content(LINE + "102 18 m 120 24 l S " + format_mask(98, 15, 50, 12) + format_text("KITCHEN", y=17))
    assert (drawing.strokes.lengths.tolist(), drawing.texts.content.tolist()) == ([200], ["KITCHEN"])


def test_read_pdf_tick_does_not_shorten_dimension_line(read_content):
    assert read_content(LINE + "200 11 m 202 10 l 220 29 l 218 30 l f").strokes.lengths[0] == 200


def test_read_pdf_pattern_fill_hides_nothing(read_content):
    entries = "/PatternType 1 /PaintType 2 /TilingType 1 /BBox [0 0 9 9] /XStep 9 /YStep 9 /Resources << >>"
    drawing = read_content(
        LINE + format_text("Hall") + "/C cs 1 1 1 /P scn 5 5 300 300 re f",
        resources="/Pattern << /P 3 0 R >> /ColorSpace << /C [/Pattern /DeviceRGB] >>",
        extras=[make_pdf_stream("0 0 1 1 re f", entries)],
    )
    assert (drawing.strokes.lengths[0], drawing.texts.content.tolist()) == (200, ["Hall"])


@pytest.mark.parametrize(("state", "expected"), [("", ["new"]), ("/Multiply gs", ["old", "new"])])
def test_read_pdf_pasted_transparency_group_hides_page_unless_blended(read_content, state, expected):
    form = make_pdf_stream(
        format_mask(0, 0, 600, 400) + LINE + format_text("new", 200),
        "/Subtype /Form /BBox [0 0 600 400] /Group << /S /Transparency >>",
    )
    resources = "/XObject << /X 3 0 R >> /ExtGState << /Multiply << /BM /Multiply >> >>"
    drawing = read_content(f"{format_text('old')} {state} /X Do", resources=resources, extras=[form])
    assert drawing.texts.content.tolist() == expected


def test_read_pdf_redacted_word_is_removed_from_its_sentence(read_content):
    drawing = read_content(LINE + format_text("Owner: Secret Ltd") + "133 97 31 12 re f")
    assert " ".join(drawing.texts.content).split() == ["Owner:", "Ltd"]


def test_read_pdf_text_repeated_over_its_mask_is_read_once(read_content):
    drawing = read_content(LINE + format_text("Hall") + format_mask(90, 90, 90, 30) + format_text("Hall"))
    assert drawing.texts.content.tolist() == ["Hall"]


@pytest.mark.parametrize(("entries", "expected"), [("/IC [1]", []), ("/IC [1] /CA 0.5", ["Hall"]), ("", ["Hall"])])
def test_read_pdf_opaque_annotation_hides_text(read_content, entries, expected):
    page = f"/Annots [<< /Subtype /Square /Rect [90 90 190 120] {entries} >>]"
    assert read_content(LINE + format_text("Hall"), page=page).texts.content.tolist() == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [(LETTERING, ["AL"]), (LETTERING + format_mask(90, 90, 50, 50), []), (f"/OC /a BDC {LETTERING} EMC", [])],
    ids=["shown", "masked", "hidden layer"],
)
def test_read_pdf_shx_comment_is_read_only_if_its_strokes_show(read_content, content, expected):
    options = {"resources": "/Properties << /a 3 0 R >>", "catalog": LAYERS, "extras": ["<< /Type /OCG /Name (A) >>"]}
    assert read_content(LINE + content, page=f"/Annots [<< {COMMENT} >>]", **options).texts.content.tolist() == expected


def test_read_pdf_unprinted_and_masked_layers_are_not_named(read_content):
    drawing = read_content(
        f"/OC /a BDC 0 9 m 7 9 l S EMC /OC /b BDC {LETTERING} EMC {format_mask(90, 90, 50, 50)} {LINE}",
        resources="/Properties << /a 3 0 R /b 4 0 R >>",
        extras=["<< /Type /OCG /Name (A) /Usage << /Print << /PrintState /OFF >> >> >>", "<< /Type /OCG /Name (B) >>"],
    )
    assert (len(drawing), drawing.layers) == (1, ("0",))


def test_read_pdf_operators_inside_strings_are_left_alone(read_content):
    content = "a (b) 1 1 l W* /P scn"
    assert read_content(LINE + format_text(content)).texts.content.tolist() == [content]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("100 50 m 300 50 l 300 60 l 110 60 l 110 120 l 100 120 l h W n 0 0 600 400 re f", [10, 10, 60, 70, 190, 200]),
        ("0 0 200 400 re W n 100 50 200 10 re f", [10, 10, 100, 100]),
    ],
    ids=["fill through a clip", "cut fill"],
)
def test_read_pdf_clipped_fill_gives_outline_of_visible_area(read_content, content, expected):
    assert sorted(read_content(content).strokes.lengths) == pytest.approx(expected)


def test_read_pdf_zeroed_or_truncated_stream_raises(tmp_path):
    data = zlib.compress(PLAN.encode())
    copies = [data[:start] + bytes(64) + data[start + 64 :] for start in range(0, len(data) - 64, 97)]
    for damaged in (*copies, data[: len(data) // 2]):
        with pytest.raises(ReadError, match="page 1 is damaged"):
            read_pdf(write_encoded_pdf(tmp_path / "plan.pdf", damaged))


def test_read_pdf_zeroed_uncompressed_page_raises_and_other_pages_are_readable(tmp_path):
    file = write_pdf(tmp_path / "plan.pdf", PLAN, PLAN[:500] + "\0" * 64 + PLAN[564:])
    with pytest.raises(ReadError, match="page 2 is damaged"):
        read_pdf(file)
    assert len(read_pdf(file, ReadOptions(pages="1"))[0]) == len(make_floor_strokes())


def test_read_pdf_intact_stream_variants_are_read(tmp_path):
    data, compressor = zlib.compress(PLAN.encode()), zlib.compressobj()
    for encoded, filters in (
        (data[:-4], "/FlateDecode"),
        (compressor.compress(PLAN.encode()) + compressor.flush(zlib.Z_SYNC_FLUSH), "/FlateDecode"),
        (base64.a85encode(data) + b"~>", "[/ASCII85Decode /FlateDecode]"),
    ):
        assert len(read_pdf(write_encoded_pdf(tmp_path / "plan.pdf", encoded, filters))[0]) == len(make_floor_strokes())


@pytest.mark.parametrize("tile_count", [1, 20])
def test_read_pdf_picture_under_grid_and_dimensions_raises(read_content, tile_count):
    height = 120 / tile_count
    tiles = "".join(f"q 200 0 0 {height} 100 {100 + row * height} cm {PIXEL} Q " for row in range(tile_count))
    grid = "".join(f"{x} 70 m {x} 240 l S {x - 2} 78 m {x + 2} 82 l S " for x in range(100, 301, 2 * 10))
    borders = "5 5 590 390 re S 10 10 580 380 re S 100 80 m 300 80 l S "
    with pytest.raises(ReadError, match="picture"):
        read_content(tiles + grid * 6 + borders + format_text("3600", 150, 83))


def test_read_svg_picture_under_grid_raises(read_body):
    grid = "".join(f'<path d="M{x} 70V240"/>' for x in range(100, 301, 20))
    with pytest.raises(ReadError, match="picture"):
        read_body(f'<image x="100" y="100" width="200" height="120" href="plan.png"/>{grid}')


@pytest.mark.parametrize(("page_count", "segment_count"), [(600, 20_000), (1, 12_000_000)])
def test_read_pdf_too_many_segments_raises_before_loading_a_page(tmp_path, monkeypatch, page_count, segment_count):
    monkeypatch.delattr("pypdfium2.PdfDocument.get_page")
    data = zlib.compress(b"0 0 m " + b"1 1 l " * segment_count + b"S", 1)
    with pytest.raises(LimitError, match="path segments"):
        read_pdf(write_encoded_pdf(tmp_path / "plan.pdf", data, page_count=page_count))


def test_read_pdf_content_past_byte_limit_raises(tmp_path, monkeypatch):
    monkeypatch.setattr("planspot.readers.pdf.content.MAX_CONTENT_BYTES", 1024**2)
    with pytest.raises(LimitError, match="1 MiB"):
        read_pdf(write_encoded_pdf(tmp_path / "plan.pdf", zlib.compress(b" " * 2 * 1024**2)))


@pytest.mark.parametrize("body", ['<use href="#n4"/>', '<mask id="m"><use href="#n4"/></mask><g mask="url(#m)"/>'])
def test_read_svg_expansion_to_too_many_segments_raises(read_body, body):
    levels = "".join(f'<g id="n{n + 1}">' + f'<use href="#n{n}"/>' * 10 + "</g>" for n in range(4))
    with pytest.raises(LimitError, match=r"20,000,000 segments"):
        read_body(f'<defs><path id="n0" d="M0 0{"h1v1" * 1000}"/>{levels}</defs>{body}')


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<line x1="1em" x2="10em" font-size="10"/>', (10, 100)),
        ('<g font-size="20"><line x1="1em" x2="10em" font-size="50%"/></g>', (10, 100)),
        ('<switch><title>x</title><line x2="7" systemLanguage="xx"/><line x2="90"/></switch>', (0, 90)),
        ('<symbol id="s"><line x1="10" x2="190"/></symbol><use href="#s" width="100" height="9"/>', (10, 100)),
        ('<svg width="100" height="9" overflow="visible"><line x1="10" x2="190"/></svg>', (10, 190)),
        (
            '<clipPath id="c"><rect width="100" height="9"/><rect width="200" height="9" display="none"/></clipPath>'
            '<line x1="10" x2="190" clip-path="url(#c)"/>',
            (10, 100),
        ),
        ('<line x1="10" x2="50" transform="scale(2)" style="transform-box:fill-box;transform-origin:left"/>', (10, 90)),
    ],
)
def test_read_svg_line_has_extent_that_specification_gives(read_body, body, expected):
    assert read_body(body).strokes.bounds[:, ::2].tolist() == [pytest.approx(expected, abs=0.02)]


@pytest.mark.parametrize(("fit", "expected"), [("none", (180, 20, 200, 40)), ("xMidYMid", (90, 20, 150, 40))])
def test_read_svg_viewport_of_other_aspect_ratio_stretches_or_widens_page(read_body, fit, expected):
    root = f'width="200mm" height="100mm" viewBox="0 0 100 100" preserveAspectRatio="{fit}"'
    assert read_body('<path d="M90 70H190M95 60V80"/>', root).extent_mm == pytest.approx(expected, abs=0.02)


def test_read_svg_text_keeps_span_tails_and_omits_titles_and_redacted_words(read_body):
    drawing = read_body(
        '<line x2="9"/><text x="5" y="20">SCALE <tspan dy="1">1</tspan>:100<title>note</title></text>'
        '<text x="100" y="100" font-size="10">Owner: Secret Ltd</text>'
        '<rect x="133" y="91" width="31" height="12" fill="black"/>'
    )
    assert drawing.texts.content.tolist() == ["SCALE 1:100", "Owner: Ltd"]


@pytest.mark.parametrize(("mode", "expected"), [("RGB", ["beside"]), ("RGBA", ["beside", "under"])])
def test_read_svg_opaque_picture_hides_text_within_its_fitted_box(read_body, mode, expected):
    Image.new(mode, (2, 2)).save(png := io.BytesIO(), "PNG")
    drawing = read_body(
        '<line x2="9"/><text y="30" font-size="9">beside</text><text x="85" y="30" font-size="9">under</text>'
        f'<image width="200" height="50" href="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"/>'
    )
    assert drawing.texts.content.tolist() == expected


def test_read_pdf_selected_pages_share_a_form_with_hidden_content(tmp_path):
    form = make_pdf_stream(f"{LINE} /OC /a BDC 0 9 m 7 9 l S EMC", "/Subtype /Form /BBox [0 0 600 400]")
    file = write_pdf(
        tmp_path / "plan.pdf",
        *("", "0 5 m 30 5 l S", "/X Do", "/X Do"),
        resources="/Properties << /a 3 0 R >> /XObject << /X 4 0 R >>",
        catalog=LAYERS,
        extras=["<< /Type /OCG /Name (A) >>", form],
    )
    drawing, _ = read_pdf(file, ReadOptions(pages="2-4"))
    assert drawing.ids.tolist() == ["p2/0", "p3/0/0", "p4/0/0"]
    assert drawing.strokes.lengths == pytest.approx([30, 200, 200])
