"""The recovery of CAD strokes from painted paths, tested through the PDF reader."""

import numpy as np
import pytest
from plotted_files import KAPPA, format_polyline, make_arc_points, write_pdf

from planspot.core import Origin, Shape
from planspot.readers.pdf import read_pdf

GRID = 0.12  # 600 dpi


@pytest.fixture
def read_content(tmp_path):
    return lambda content, **options: read_pdf(write_pdf(tmp_path / "plot.pdf", content, **options))[0]


def get_circle(drawing):
    _, centre, u, _ = drawing.strokes.get_conics()
    return (*centre[0], np.hypot(*u[0]))


def format_bezier_circle(radius, quarters=4):
    curve = np.array([1 + KAPPA * 1j, KAPPA + 1j, 1j]) * radius
    curves = (" ".join(f"{p.real:.4f} {p.imag:.4f}" for p in curve * 1j**quarter) + " c" for quarter in range(quarters))
    return f"{radius} 0 m {' '.join(curves)} S "


def test_recover_drawing_path_splits_into_lines(read_content):
    drawing = read_content("10 20 100 50 re S 5 5 m 6 5 7 5 30 5 c S")
    assert drawing.strokes.shape.tolist() == [Shape.LINE] * 5
    assert sorted(drawing.strokes.lengths) == [25, 50, 50, 100, 100]
    assert drawing.ids.tolist() == ["p1/0:0", "p1/0:1", "p1/0:2", "p1/0:3", "p1/1"]


@pytest.mark.parametrize(("quarters", "shape"), [(1, Shape.ARC), (3, Shape.ARC), (4, Shape.CIRCLE)])
def test_recover_drawing_beziers_become_one_arc_or_circle(read_content, quarters, shape):
    drawing = read_content("1 0 0 1 200 150 cm " + format_bezier_circle(40, quarters))
    assert drawing.strokes.shape.tolist() == [shape]
    assert get_circle(drawing) == pytest.approx((200, 150, 40), abs=0.05)
    assert drawing.strokes.sweep[0] == pytest.approx(quarters * np.pi / 2, abs=0.01)


def test_recover_drawing_non_circular_beziers_become_ellipse_or_curve(read_content):
    drawing = read_content("10 60 m 40 140 70 0 100 60 c S 1.6 1.2 -0.6 0.8 200 150 cm " + format_bezier_circle(40))
    assert drawing.strokes.shape.tolist() == [Shape.CURVE, Shape.ELLIPSE]
    half_width = np.hypot(1.6, 0.6) * 40
    assert drawing.strokes.bounds[1, ::2] == pytest.approx([200 - half_width, 200 + half_width], abs=0.1)


def test_recover_drawing_tangent_arcs_stay_separate(read_content):
    small, large = 20 * KAPPA, 50 * KAPPA
    drawing = read_content(
        f"1 0 0 1 200 150 cm 20 0 m 20 {small} {small} 20 0 20 c {-large} 20 -50 {large - 30} -50 -30 c S"
    )
    assert np.hypot(*drawing.strokes.get_conics()[2].T) == pytest.approx([20, 50], abs=0.05)


@pytest.mark.parametrize("one_path", [True, False], ids=["one path", "one path per chord"])
def test_recover_drawing_quantized_chords_become_arc(read_content, one_path):
    rng = np.random.default_rng(1)
    for _ in range(40):
        radius, start, chords = rng.uniform(10, 60), rng.uniform(0, 7), rng.integers(6, 16)
        sweep = rng.choice([-1, 1]) * rng.uniform(1.3, 2)
        points = np.round(make_arc_points(200, 150, radius, start, sweep, chords) / GRID) * GRID
        drawing = read_content(
            format_polyline(points) if one_path else "".join(format_polyline(points[n : n + 2]) for n in range(chords))
        )
        assert drawing.strokes.shape.tolist() == [Shape.ARC]
        assert get_circle(drawing) == pytest.approx((200, 150, radius), abs=0.6)
        assert drawing.strokes.ends[0] == pytest.approx(points[[0, -1]], abs=1e-3)


def test_recover_drawing_swing_and_leaf_in_one_path_are_split(read_content):
    drawing = read_content(format_polyline([*make_arc_points(100, 100, 25, 0, np.pi / 2, 10), (100, 100)]))
    assert drawing.strokes.shape.tolist() == [Shape.ARC, Shape.LINE]


@pytest.mark.parametrize(("sweep", "sides"), [(2 * np.pi, 8), (np.pi / 2, 3)], ids=["octagon", "bay window"])
def test_recover_drawing_polygon_keeps_corners(read_content, sweep, sides):
    assert (
        read_content(format_polyline(make_arc_points(200, 150, 60, 0, sweep, sides))).strokes.shape.tolist()
        == [Shape.LINE] * sides
    )


@pytest.mark.parametrize("pattern", [(8, 3), (20, 3, 4, 3), (12, 3, 0, 3)], ids=["dashed", "centre", "dash dot"])
def test_recover_drawing_dashes_become_one_dashed_line(read_content, pattern):
    stops = np.cumsum([0, *pattern * 6, pattern[0]])
    points = np.round((np.outer(stops, [0.8, 0.6]) + 20) / GRID) * GRID
    drawing = read_content("".join(format_polyline(dash) for dash in points.reshape(-1, 2, 2)))
    assert drawing.strokes.ends == pytest.approx(points[None, [0, -1]], abs=1e-3)
    assert drawing.linetypes[drawing.linetype[0]] == "Dashed"


def test_recover_drawing_dashes_below_resolution_become_one_line(read_content):
    drawing = read_content("".join(format_polyline([(10 + 0.15 * n, 20), (10.075 + 0.15 * n, 20)]) for n in range(200)))
    assert drawing.strokes.lengths == pytest.approx([29.925], abs=1e-3)


def test_recover_drawing_dashed_swing_becomes_one_arc(read_content):
    drawing = read_content(
        "".join(format_polyline(make_arc_points(100, 100, 30, n * np.pi / 11, np.pi / 22, 2)[::2]) for n in range(6))
    )
    assert drawing.strokes.shape.tolist() == [Shape.ARC]
    assert (*get_circle(drawing), drawing.strokes.sweep[0]) == pytest.approx((100, 100, 30, np.pi / 2), abs=0.01)


@pytest.mark.parametrize("rooms", [(90, 90, 90, 90), (20, 35, 12, 28, 17, 30)], ids=["equal rooms", "cupboards"])
def test_recover_drawing_wall_faces_are_not_joined_as_dashes(read_content, rooms):
    starts = 10 + np.cumsum([0, *rooms[:-1]]) + 3 * np.arange(len(rooms))
    assert len(
        read_content("".join(format_polyline([(x, 50), (x + room, 50)]) for x, room in zip(starts, rooms, strict=True)))
    ) == len(rooms)


def test_recover_drawing_triangles_merge_into_outline(read_content):
    triangles = [
        [(10, 10), (90, 10), (90, 20)],
        [(10, 10), (90, 20), (10, 20)],
        [(10, 20), (20, 20), (20, 70)],
        [(10, 20), (20, 70), (10, 70)],
    ]
    drawing = read_content("".join(format_polyline(triangle, "h b") for triangle in triangles))
    assert sorted(drawing.strokes.lengths) == [10, 10, 50, 60, 70, 80]
    assert set(drawing.origin) == {Origin.FILL}


def test_recover_drawing_fill_is_closed_and_degenerate_triangle_is_line(read_content):
    drawing = read_content("10 10 m 50 10 l 50 40 l 10 40 l f 100 5 m 200 5 l 150 5 l h b")
    assert drawing.strokes.lengths.tolist() == [40, 30, 40, 30, 100]


def test_recover_drawing_background_masks_are_removed(read_content):
    assert read_content("1 g 10 10 50 50 re f 1 G 1 1 m 9 9 l S 0 G 5 5 m 25 5 l S").strokes.lengths.tolist() == [20]
    assert read_content("0 g 0 0 600 400 re f 10 10 50 50 re f 1 G 5 5 m 25 5 l S").strokes.lengths.tolist() == [20]


def test_recover_drawing_clip_cuts_lines_and_arcs(read_content):
    drawing = read_content(
        "q 100 100 m 200 100 l 100 200 l W n 0 120 m 300 120 l S 0 0 m 50 0 l S Q "
        f"q 300 200 100 100 re W n 1 0 0 1 300 200 cm {format_bezier_circle(30)} Q 590 5 m 700 5 l S"
    )
    assert drawing.strokes.shape.tolist() == [Shape.LINE, Shape.ARC, Shape.LINE]
    assert drawing.strokes.lengths == pytest.approx([80, 15 * np.pi, 10], abs=0.1)


LETTERS = {
    "V": [[(0, 7), (2.5, 0), (5, 7)]],
    "A": [[(0, 0), (2.5, 7), (5, 0)], [(1, 2.5), (4, 2.5)]],
    "N": [[(0, 0), (0, 7)], [(0, 7), (5, 0)], [(5, 7), (5, 0)]],
    "L": [[(0, 7), (0, 0), (4, 0)]],
}


def format_word(word):
    return "".join(
        format_polyline(np.add(subpath, [7 * index, 0]))
        for index, letter in enumerate(word)
        for subpath in LETTERS[letter]
    )


@pytest.mark.parametrize("rotation", ["1 0 0 1", "0 1 -1 0"], ids=["horizontal", "vertical"])
def test_recover_drawing_stroke_font_word_is_glyphs_and_repeated_symbol_is_not(read_content, rotation):
    drawing = read_content(
        f"0 5 m 300 5 l S {rotation} 100 100 cm {format_word('NAVAL')} 1 0 0 1 0 40 cm {format_word('AAAAA')}"
    )
    assert (drawing.origin == Origin.GLYPH).tolist() == [False] + [True] * 9 + [False] * 15


def test_recover_drawing_shuffled_filled_word_is_glyphs(read_content):
    outlines = {
        "V": [(0, 7), (2, 0), (3, 0), (5, 7), (4, 7), (2.5, 1), (1, 7)],
        "L": [(0, 7), (0, 0), (4, 0), (4, 1), (1, 1), (1, 7)],
        "I": [(0, 0), (1, 0), (1, 7), (0, 7)],
    }
    word = [
        format_polyline(np.add(outlines[letter], [50 + 6 * index, 50]), "h") for index, letter in enumerate("VIVLV")
    ]
    assert read_content("".join(word[index] for index in (3, 0, 4, 2, 1)) + "f").origin.tolist() == [Origin.GLYPH] * 5


def test_recover_drawing_shx_comment_gives_text_and_glyphs(read_content):
    comment = "/Annots [<< /Subtype /Square /Rect [100 100 112 107] /T (AutoCAD SHX Text) /Contents (LL) >>]"
    drawing = read_content(f"0 103 m 300 103 l S 1 0 0 1 100 100 cm {format_word('LL')}", page=comment)
    assert drawing.origin.tolist() == [Origin.PLAIN, Origin.GLYPH, Origin.GLYPH]
    assert (drawing.texts.content.tolist(), drawing.skipped) == (["LL"], {})
