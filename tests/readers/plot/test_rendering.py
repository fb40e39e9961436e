"""On seeded random pages, the strokes and words that are read are those that PDFium or Chromium renders."""

import io
import re

import numpy as np
import pypdfium2 as pdfium
import pytest
import shapely
from chromium import launch_browser
from PIL import Image
from plotted_files import (
    format_polyline,
    make_arc_points,
    make_floor_strokes,
    make_pdf_stream,
    plot_strokes,
    write_pdf,
    write_svg,
)
from scipy.spatial import KDTree

from planspot.readers.pdf import read_pdf
from planspot.readers.svg import read_svg

SIDE = 300
ZOOM = 3
SEEDS = range(12)
SVG_ROOT = f'viewBox="0 0 {SIDE} {SIDE}" width="{SIDE * ZOOM}" height="{SIDE * ZOOM}"'
# Objects 3 and 4 are groups that are on and off. The others are membership dictionaries.
LAYERS = [
    "<< /Type /OCG /Name (A) >>",
    "<< /Type /OCG /Name (A) >>",
    *(f"<< /Type /OCMD /OCGs [3 0 R 4 0 R] /P /{policy} >>" for policy in ("AnyOn", "AllOn", "AnyOff", "AllOff")),
    "<< /Type /OCMD /VE [/And 3 0 R [/Not 4 0 R]] >>",
    "<< /Type /OCMD /VE [/Or 4 0 R [/Not 3 0 R]] >>",
]
LAYER_IDS = range(3, 3 + len(LAYERS))
CELLS = [(x, y) for x in range(0, SIDE + 1, 60) for y in range(0, SIDE, 30)]  # The last column is off the page.


@pytest.fixture(scope="module")
def render_svg():
    with launch_browser() as browser:
        page = browser.new_page(viewport={"width": SIDE * ZOOM, "height": SIDE * ZOOM})

        def render(path):
            page.goto(path.as_uri())
            return np.array(Image.open(io.BytesIO(page.screenshot())).convert("L"))

        yield render


def render_pdf(path):
    with pdfium.PdfDocument(path) as document:
        return np.array(document[0].render(scale=ZOOM).to_pil().convert("L"))


def sample_rings(rng):
    return [rng.uniform(-20, SIDE + 20, (rng.integers(3, 7), 2)) for _ in range(rng.integers(1, 3))]


def sample_polyline(rng):
    if rng.random() < 0.6:
        return rng.uniform(-20, SIDE + 20, (2, 2))
    return make_arc_points(*rng.uniform(0, SIDE, 2), rng.uniform(20, 80), rng.uniform(0, 6), rng.uniform(1, 6), 60)


def format_pdf_rings(rng):
    return "".join(format_polyline(ring, "h") for ring in sample_rings(rng))


def format_svg_rings(rng):
    return "".join(f"M{' '.join(map(str, ring.ravel().round(3)))}z" for ring in sample_rings(rng))


def write_layered_pdf(path, content, forms=()):
    properties = " ".join(f"/L{object_id} {object_id} 0 R" for object_id in LAYER_IDS)
    objects = " ".join(f"/X{index} {LAYER_IDS.stop + index} 0 R" for index in range(len(forms)))
    states = "/Half << /ca 0.1 >> /Clear << /ca 0 >> /Multiply << /BM /Multiply >>"
    resources = f"/Properties << {properties} >> /XObject << {objects} >> /ExtGState << {states} >>"
    catalog = "/OCProperties << /OCGs [3 0 R 4 0 R] /D << /OFF [4 0 R] >> >>"
    return write_pdf(path, content, resources=resources, catalog=catalog, extras=[*LAYERS, *forms], size=(SIDE, SIDE))


def make_pdf_content(rng, forms, depth=0):
    content = ""
    for kind in rng.choice(
        ["line", "mask", "clip", "layer", "form"], 5 if depth else 14, p=[0.5, 0.17, 0.11, 0.11, 0.11]
    ):
        if kind == "mask":
            state = rng.choice(["", "", "/Half gs", "/Multiply gs"])
            content += f"q 1 g {state} {format_pdf_rings(rng)} {rng.choice(['f', 'f*'])} Q "
        elif kind == "line" or depth == 2:
            content += format_polyline(sample_polyline(rng))
        else:
            inner = make_pdf_content(rng, forms, depth + 1)
            if kind == "clip":
                content += f"q {format_pdf_rings(rng)} {rng.choice(['W', 'W*'])} n {inner} Q "
            elif kind == "layer":
                content += f"/OC /L{rng.choice(LAYER_IDS)} BDC {inner} EMC "
            else:
                entries = f"/Subtype /Form /BBox [20 20 250 280] /Matrix [0 1 -1 0 {SIDE} 0]"
                forms.append(make_pdf_stream(inner, f"{entries} /OC {rng.choice(LAYER_IDS)} 0 R"))
                content += f"/X{len(forms) - 1} Do "
    return content


def make_svg_content(rng, depth=0):
    content = ""
    for kind in rng.choice(["line", "cover", "group"], 5 if depth else 14, p=[0.5, 0.17, 0.33]):
        rule = rng.choice(["nonzero", "evenodd"])
        if kind == "cover":
            style = rng.choice(["", "", "opacity:0.1", "fill-opacity:0.1", "visibility:hidden"])
            content += (
                f'<path d="{format_svg_rings(rng)}" fill="white" stroke="none" fill-rule="{rule}" style="{style}"/>'
            )
        elif kind == "line" or depth == 2:
            content += f'<polyline points="{" ".join(map(str, sample_polyline(rng).ravel().round(3)))}"/>'
        else:
            name, inner = f"d{rng.integers(1e9)}", make_svg_content(rng, depth + 1)
            shape = f'<path d="{format_svg_rings(rng)}" clip-rule="{rule}"/>'
            box = '<rect x="0.1" y="0.2" width="0.6" height="0.7"/>'
            mask = f'<rect width="{SIDE}" height="{SIDE}" fill="white"/><g fill="black">{shape}</g>'
            content += rng.choice(
                [
                    f'<clipPath id="{name}">{shape}</clipPath><g clip-path="url(#{name})">{inner}</g>',
                    f'<clipPath id="{name}" clipPathUnits="objectBoundingBox">{box}</clipPath>'
                    f'<g clip-path="url(#{name})">{inner}</g>',
                    f'<mask id="{name}" stroke="none">{mask}</mask>'
                    f'<g mask="url(#{name})"><polyline points="0 9 200 290"/></g>',
                    f'<svg x="30" y="20" width="200" height="220">{inner}</svg>',
                    f'<g transform="rotate({rng.integers(360)})" transform-origin="center">{inner}</g>',
                    f'<g class="off" style="display:inline">{inner}</g>',
                    f'<g class="top">{inner}</g>',
                ]
            )
    return content


def assert_strokes_match_image(drawing, image):
    flat = drawing.strokes.flattened(max_angle=0.02)
    lines = [shapely.LineString(points) for points in np.split(flat.points, flat.offsets[1:-1])]
    actual = shapely.get_coordinates(shapely.segmentize(lines, 0.5))
    row, column = np.nonzero(image < 160)
    expected = np.c_[column + 0.5, SIDE * ZOOM - row - 0.5] / ZOOM
    # A line that grazes an edge shows part of its width, which allows for a few mismatches.
    assert (KDTree(expected).query(actual)[0] > 1.5).mean() < 0.005
    assert (KDTree(actual).query(expected)[0] > 1.5).mean() < 0.005


def assert_words_match_images(drawing, image, image_without_text):
    differs = abs(image.astype(int) - image_without_text)[::-1] > 16
    expected = {f"W{x}x{y}" for x, y in CELLS if differs[y * ZOOM : (y + 30) * ZOOM, x * ZOOM : (x + 60) * ZOOM].any()}
    assert 5 < len(expected) < len(CELLS) - 15
    assert set(" ".join(drawing.texts.content).split()) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_read_pdf_random_page_gives_strokes_that_pdfium_renders(tmp_path, seed):
    forms = []
    content = make_pdf_content(np.random.default_rng(seed), forms)
    file = write_layered_pdf(tmp_path / "page.pdf", f"0.6 w {content} 5 5 m 50 5 l S", forms)
    assert_strokes_match_image(read_pdf(file)[0], render_pdf(file))


@pytest.mark.parametrize("seed", SEEDS)
def test_read_svg_random_page_gives_strokes_that_chromium_renders(tmp_path, render_svg, seed):
    style = "<style>.off{display:none!important} svg>g>.top{display:none} @media print{polyline{display:none}}</style>"
    content = make_svg_content(np.random.default_rng(seed))
    file = write_svg(tmp_path / "page.svg", f'{style}<g stroke-width="0.6">{content}<path d="M5 5H50"/></g>', SVG_ROOT)
    assert_strokes_match_image(read_svg(file)[0], render_svg(file))


@pytest.mark.parametrize("seed", range(4))
def test_read_pdf_random_page_gives_words_that_pdfium_renders(tmp_path, seed):
    rng = np.random.default_rng(seed)
    box, image = "1 1 58 28 re", "58 0 0 28 1 1 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI"
    content = ""
    for x, y in CELLS:
        behind = rng.choice(["", "", f"0 g {box} f", f"0.5 g {box} f", image])
        state = rng.choice(["", "", "", "1 g", "1 g", "3 Tr", "1 g 1 Tr", "/Clear gs", "0 0 60 4 re W n"])
        covers = [f"1 g {box} f", f"0 g {box} f", f"/Half gs {box} f", "20 w 1 15 m 59 15 l S", image]
        word = f"/OC /L{rng.choice([3, 3, *LAYER_IDS[:3]])} BDC BT /F 9 Tf 6 11 Td (W{x}x{y}) Tj ET EMC"
        content += f"q 1 0 0 1 {x} {y} cm q {behind} Q q {state} {word} Q {rng.choice([''] * 8 + covers)} Q "
    content += f"0.1 w {plot_strokes(make_floor_strokes(), 250)}"  # Or the page would be refused as a picture.
    file = write_layered_pdf(tmp_path / "page.pdf", content)
    blank = write_layered_pdf(tmp_path / "blank.pdf", re.sub(r"\(\w+\)", "()", content))
    assert_words_match_images(read_pdf(file)[0], render_pdf(file), render_pdf(blank))


@pytest.mark.parametrize("seed", range(4))
def test_read_svg_random_page_gives_words_that_chromium_renders(tmp_path, render_svg, seed):
    rng = np.random.default_rng(seed)
    box = '<rect x="1" y="1" width="58" height="28" {}/>'.format
    content = '<clipPath id="c"><rect width="60" height="4"/></clipPath><path d="M1 1H9" stroke="black"/>'
    for x, y in CELLS:
        behind = rng.choice(["", "", box('fill="black"'), box('fill="gray"')])
        style = rng.choice(
            [*[""] * 5, "fill:white", "fill:none", "fill-opacity:0", "visibility:hidden", "display:none"]
        )
        clip = rng.choice([""] * 7 + ['clip-path="url(#c)"'])
        covers = [
            box('fill="white"'),
            box(""),
            box('opacity="0.1"'),
            '<path d="M1 15H59" stroke="red" stroke-width="20"/>',
        ]
        word = f'<text x="6" y="19" font-size="9" {clip}><tspan style="{style}">W{x}x{y}</tspan></text>'
        content += f'<g transform="translate({x} {SIDE - 30 - y})">{behind}{word}{rng.choice([""] * 8 + covers)}</g>'
    content = f'<g stroke="none" fill="black">{content}</g>'
    file = write_svg(tmp_path / "page.svg", content, SVG_ROOT)
    blank = write_svg(tmp_path / "blank.svg", re.sub(r"W\d+x\d+", "", content), SVG_ROOT)
    assert_words_match_images(read_svg(file)[0], render_svg(file), render_svg(blank))
