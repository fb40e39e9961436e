import subprocess
import sys

import pytest

from planspot.core import PlanspotError
from planspot.models import PRESETS
from planspot.training.config import choose_settings, format_toml


def test_choose_settings_dpss_matches_paper():
    settings = choose_settings("dpss")
    recipe = settings.recipe
    assert (settings.optimiser, settings.rate, settings.decay) == ("adamw", 2e-4, 0.1)
    assert (settings.epochs, settings.windows) == (50, 16)
    assert (recipe.pixels, recipe.image_width, recipe.encoder, recipe.queries) == (700, 48, "ptv2", 800)
    assert not recipe.has_priors and not recipe.anchored


@pytest.mark.parametrize("name", PRESETS)
def test_format_toml_round_trips(name, tmp_path):
    (file := tmp_path / "settings.toml").write_text(format_toml(choose_settings(name)))
    other = "graph" if name in ("graph", "shipped") else "gat-cadnet-small"
    assert format_toml(choose_settings(other, file)) == file.read_text()


def test_choose_settings_arguments_override_file_and_preset(tmp_path):
    text = 'preset = "DPSS"\r\nRate = 1e-3\r\ncheck-every = 1e3\r\nseed = 4\r\n[recipe]\r\nlayer_prior = true\r\n'
    (file := tmp_path / "settings.toml").write_bytes(text.encode("utf-8-sig"))
    settings = choose_settings(None, file, seed=5, steps=7, rate=None)
    assert (settings.rate, settings.check_every, settings.seed, settings.decay) == (1e-3, 1000, 5, 0.1)
    assert (settings.steps, settings.epochs, settings.recipe.layer_prior) == (7, 0, True)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "no settings"),
        ("stpes = 3", "did you mean steps"),
        ('steps = "many"', "valid integer"),
        ("steps = 2.5", "valid integer"),
        ("steps = true", "valid integer"),
        ("steps = 0", "steps is 0: .* greater than 0"),
        ("steps = 5\nepochs = 2", "not both"),
        ("rate = nan", "finite number"),
        ("rate = 0,5", "not TOML"),
        ("fraction = 50", "less than or equal to 1"),
        ("rate = true", "valid number"),
        ("[augmentation]\nflip = 2", "less than or equal to 1"),
        ("window_pieces = 9", "not a setting"),
        ('recipe = "big"', "must be a table"),
        ('[recipe]\nencoder = "ptv9"', "should be 'ptv1'"),
        ("[recipe]\nwidths = []", "at least 1 item"),
        ("[recipe]\nwidths = [50, 64, 96]", "multiples of 8"),
        ("[recipe]\nvisits = [3]", "number of levels"),
        ('[recipe]\nhead = "links"', "graph encoder"),
    ],
)
def test_choose_settings_invalid_value_raises(text, cause, tmp_path):
    (file := tmp_path / "settings.toml").write_text(text)
    with pytest.raises(PlanspotError, match=cause):
        choose_settings("dpss-small", file)


def test_choose_settings_unknown_preset_lists_presets():
    with pytest.raises(PlanspotError, match="sympoint-v2-small"):
        choose_settings("sympoint2")


@pytest.mark.parametrize(
    "module, heavy", [("training.config", "torch"), ("training.cases", "torch"), ("models", "pydantic")]
)
def test_import_heavy_dependency_is_not_loaded(module, heavy):
    code = f"import sys, planspot.{module}; sys.exit({heavy!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
