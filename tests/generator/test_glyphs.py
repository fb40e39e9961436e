import numpy as np
import pytest

from planspot.generator.glyphs import Font, render_random_text


def test_render_text_capitals_span_baseline_to_height():
    strokes = Font().render_text("HE", 250)
    assert len(strokes) == 3 + 4
    assert strokes.bounds[:, :2].min(0) == pytest.approx([0, 0])
    assert strokes.bounds[:, 3].max() == pytest.approx(250)


def test_render_text_with_outline_font_gives_closed_rings():
    strokes = Font(weight=0.75, is_exploded=False).render_text("O", 100)
    assert len(strokes) == 2
    assert strokes.ends[:, 0] == pytest.approx(strokes.ends[:, 1])


@pytest.mark.parametrize("text", ["Küche 12.5 m²", "спальня", "卫生间", "±0.000"])
def test_render_random_text_supports_any_script(text):
    for seed in range(12):
        assert len(render_random_text(text, 100, np.random.default_rng(seed))) >= len(text.replace(" ", ""))


@pytest.mark.parametrize("text", ["", "  "])
def test_render_random_text_with_blank_text_is_empty(text):
    assert len(render_random_text(text, 100, np.random.default_rng(0))) == 0
