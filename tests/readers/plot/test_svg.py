import numpy as np
import pytest
from plotted_files import make_floor_strokes, write_svg

from planspot.core import LimitError, Origin, ReadError, Shape, make_transform
from planspot.readers import read
from planspot.readers.svg import read_svg

LINE = '<line x2="10"/>'


@pytest.fixture
def file(tmp_path):
    return tmp_path / "plan.svg"


@pytest.fixture
def read_body(file):
    return lambda *parts: read_svg(write_svg(file, *parts))[0]


@pytest.mark.parametrize(
    ("element", "shapes", "length"),
    [
        ('<line x1="10%" y1="5" x2="1in" y2="5"/>', [Shape.LINE], 36),
        ('<polyline points="0,0 30,40 30,50"/>', [Shape.LINE] * 2, 60),
        ('<polygon points="0 0 30 0 30 40"/>', [Shape.LINE] * 3, 120),
        ('<rect x="5" y="5" width="30" height="20"/>', [Shape.LINE] * 4, 100),
        ('<rect x="5" y="5" width="30" height="20" rx="5"/>', [Shape.LINE, Shape.ARC] * 4, 60 + 10 * np.pi),
        ('<circle cx="50" cy="50" r="10"/>', [Shape.CIRCLE], 20 * np.pi),
        ('<ellipse cx="50" cy="50" rx="20" ry="10"/>', [Shape.ELLIPSE], 96.884),
        ('<path d="m50 50h20a20 20 0 0 1-20 20z"/>', [Shape.LINE, Shape.ARC, Shape.LINE], 40 + 10 * np.pi),
        ('<path d="M50 50A0 0 0 0 1 60 50"/>', [Shape.LINE], 10),
        ('<path d="M0 0Q10 20 20 0T40 0" transform="translate(9 50)"/>', [Shape.CURVE], 59.158),
    ],
)
def test_read_svg_each_shape_gives_expected_strokes(read_body, element, shapes, length):
    strokes = read_body(element).strokes
    assert strokes.shape.tolist() == shapes
    assert strokes.lengths.sum() == pytest.approx(length, rel=2e-3)


def test_read_svg_nested_transforms_and_uses_map_arc_exactly(read_body):
    rng = np.random.default_rng(0)
    for _ in range(25):
        body, matrix = '<path id="n0" d="M20 0A20 20 0 0 1 0 20"/>', np.eye(3)
        for level in range(3):
            x, y, degrees = rng.uniform(-30, 30, 3)
            factor, flip = rng.uniform(0.7, 1.4), rng.choice([-1, 1])
            link = "href" if level % 2 else "xlink:href"
            body += f'<use id="n{level + 1}" {link}="#n{level}" x="{x}" y="{y}" '
            body += f'transform="rotate({degrees}) scale({factor * flip},{factor})"/>'
            matrix = make_transform(0, 0, np.radians(degrees), factor * flip, factor) @ make_transform(x, y) @ matrix
        drawing = read_body(f'<defs>{body}</defs><use id="top" href="#n3" x="300" y="200"/>')
        expected = (make_transform(300, 200, scale_y=-1) @ matrix @ [[20, 0, 0], [0, 20, 0], [1, 1, 1]])[:2].T
        assert drawing.strokes.shape.tolist() == [Shape.ARC]
        assert np.r_[drawing.strokes.ends[0], drawing.strokes.get_conics()[1]] == pytest.approx(expected, abs=0.01)
    assert drawing.ids.tolist() == ["top/n3/n2/n1/n0"]
    assert [drawing.blocks[block] for block in drawing.references.block] == ["n3", "n2", "n1", "n0"]
    assert (drawing.references.parent.tolist(), drawing.reference.tolist()) == ([-1, 0, 1, 2], [3])


def test_read_svg_symbol_view_box_fits_use(read_body):
    drawing = read_body(
        f'<symbol id="s" viewBox="0 0 10 10">{LINE}</symbol><use href="#s" x="5" y="7" width="60" height="40"/>'
    )
    assert drawing.strokes.ends.tolist() == [[[15, 393], [55, 393]]]


@pytest.mark.parametrize(
    ("root", "mm_per_unit"),
    [
        ('viewBox="0 0 100 50" width="20cm" height="10cm"', 2),
        ('viewBox="0 0 100 50" width="10in" height="1in"', 0.508),
        ('width="210mm" height="297mm"', 25.4 / 96),
        ('viewBox="0 0 100 50" width="800" height="400px"', None),
        ('viewBox="0 0 100 50" width="100%"', None),
        ("", None),
    ],
)
def test_read_svg_root_size_gives_paper_unit(file, root, mm_per_unit):
    assert read_svg(write_svg(file, LINE, root))[1].paper_mm_per_unit == pytest.approx(mm_per_unit)


@pytest.mark.parametrize(
    ("root", "unit"),
    [('width="240mm" height="100mm"', 100), ('width="24000mm" height="10000mm"', 1), ("", 10), ("", 1000)],
    ids=["at 1:100", "full size", "centimetres", "metres"],
)
def test_read_svg_plan_is_scaled_to_millimetres(file, root, unit):
    flattened = (
        make_floor_strokes().flattened(max_angle=0.1).apply_transform(make_transform(0, 0, 0, 1 / unit, 1 / unit))
    )
    body = "".join(
        f'<polyline points="{points.ravel().tolist()}"/>'
        for points in np.split(flattened.points, flattened.offsets[1:-1])
    )
    drawing = read(write_svg(file, body, f'{root} viewBox="0 0 {24_000 / unit} {10_000 / unit}"'))
    assert drawing.scale.mm_per_unit == pytest.approx(unit)
    assert np.hypot(*drawing.strokes.get_conics()[2].T) == pytest.approx([900] * 12, rel=1e-3)


def test_read_svg_layers_are_inkscape_layers_or_outermost_groups(read_body):
    drawing = read_body(
        f'<g id="page"><g ink:groupmode="layer" ink:label="Türen" id="l1"><g id="g7">{LINE}</g></g>{LINE}</g>{LINE}'
    )
    assert [drawing.layers[layer] for layer in drawing.layer] == ["Türen", "page", "0"]
    assert drawing.ids.tolist() == ["line@4", "line@5", "line@6"]


def test_read_svg_styles_cascade_by_specificity(read_body):
    drawing = read_body(
        "<style>/* a { } */ #a{stroke:#00f} .r, .s {stroke: red} g.in line{stroke:lime; stroke-dasharray: 2 1}</style>"
        '<line x2="9" class="x r" stroke="gray"/><line x2="9" id="a" class="r"/><g class="in"><line x2="9"/></g>'
        '<line x2="9" class="r" color="#123456" style="stroke:currentColor;stroke-width:2"/>'
    )
    assert drawing.colour.tolist() == [0xFF0000, 0x0000FF, 0x00FF00, 0x123456]
    assert drawing.linetype.tolist() == [0, 0, 1, 0]
    assert drawing.lineweight[3] == pytest.approx(0.71)


def test_read_svg_hidden_elements_are_omitted(read_body):
    drawing = read_body(
        f'<g style="display:none">{LINE}</g><g visibility="hidden">{LINE}<line x2="7" visibility="visible"/></g>'
        f'<g opacity="0">{LINE}</g><line x2="9" stroke="none"/><defs>{LINE}</defs><marker>{LINE}</marker>'
        '<rect width="9" height="9" fill="#fff" stroke="none"/><line x1="700" x2="800"/>'
        '<clipPath id="c"><rect width="4" height="9"/></clipPath>'
        '<g clip-path="url(#c)" transform="translate(50 50) scale(2)"><line y1="1" x2="90" y2="1"/></g>'
    )
    assert drawing.strokes.lengths == pytest.approx([7, 8], abs=0.02)


def test_read_svg_white_lines_on_dark_or_transparent_page_are_kept(read_body):
    white = '<line x2="10" stroke="white"/>'
    assert len(read_body(white)) == 1
    assert len(read_body(f'<rect width="100%" height="100%" fill="#212830" stroke="none"/>{white}{LINE}')) == 2
    assert read_body('<rect width="9" height="9" fill="red" stroke="none"/>').origin.tolist() == [Origin.FILL] * 4


def test_read_svg_text_keeps_position_height_and_angle(read_body):
    texts = read_body(
        f'{LINE}<text x="5" y="100" font-size="10">A <tspan>&lt;b&gt;</tspan></text>'
        '<text transform="rotate(-90)" style="font-size:20px">'
        '<tspan x="-50" y="8">up</tspan><tspan x="-50" dy="1em">two</tspan></text>'
    ).texts
    assert texts.content.tolist() == ["A <b>", "up", "two"]
    assert texts.position == pytest.approx(np.array([(5, 300), (8, 350), (28, 350)]))
    assert np.c_[texts.height, texts.angle] == pytest.approx(np.array([(7.2, 0), (14.4, np.pi / 2), (14.4, np.pi / 2)]))


def test_read_svg_external_links_are_counted_and_not_followed(read_body, tmp_path):
    write_svg(tmp_path / "other.svg", '<line id="a" x2="99"/>')
    drawing = read_body(f'{LINE}<use href="other.svg#a"/><image href="other.svg"/><path d="M0 0L"/>')
    assert drawing.strokes.lengths.tolist() == [10]
    assert drawing.skipped == {"use of an outside or missing element": 1, "image": 1, "damaged path": 1}
    assert "Not read" in drawing.warnings[0]


def test_read_svg_external_entity_raises_without_content(file, tmp_path):
    (tmp_path / "note.txt").write_text("private")
    write_svg(file, f"{LINE}<text>&x;</text>")
    file.write_text(f'<!DOCTYPE svg [<!ENTITY x SYSTEM "{(tmp_path / "note.txt").as_uri()}">]>{file.read_text()}')
    with pytest.raises(ReadError, match="entity") as raised:
        read_svg(file)
    assert "private" not in str(raised.value)


def test_read_svg_exponential_use_expansion_raises(read_body):
    levels = "".join(f'<g id="n{n + 1}">' + f'<use href="#n{n}"/>' * 10 + "</g>" for n in range(9))
    with pytest.raises(LimitError, match="limit"):
        read_body(f'<defs><line id="n0" x2="1"/>{levels}</defs><use href="#n9"/>')


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('<g id="loop"><use href="#loop"/></g>', "loop uses itself"),
        ("<g>" * 2000 + "</g>" * 2000, "nested"),
        ("<g>", "damaged"),
        ("<text>words</text>", "no geometry"),
        ('<image href="data:image/png;base64,"/>', "scan"),
    ],
    ids=["loop", "deep", "truncated", "empty", "picture"],
)
def test_read_svg_invalid_file_raises_with_name_and_cause(read_body, body, cause):
    with pytest.raises(ReadError, match=rf"plan\.svg.*{cause}"):
        read_body(body)
