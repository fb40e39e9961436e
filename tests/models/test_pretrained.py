from dataclasses import replace

import pytest

torch = pytest.importorskip("torch")

import safetensors.torch

from planspot.core import PlanspotError
from planspot.models.network import sample_bilinear
from planspot.models.tiled.config import TiledModelConfig
from planspot.models.tiled.hrnet import HRNet, load_hrnet_weights

CONFIG = TiledModelConfig(image_width=4, image_stem=4, image_blocks=1, image_modules=(1, 1, 1), image_norm="frozen")


def test_hrnet_w18_parameters_match_timm():
    with torch.device("meta"):
        weights = HRNet(TiledModelConfig(image_width=18, image_norm="frozen")).state_dict()
    published = {
        "conv1.weight": (64, 3, 3, 3),
        "layer1.0.downsample.0.weight": (256, 64, 1, 1),
        "transition1.0.0.weight": (18, 256, 3, 3),
        "transition3.3.0.0.weight": (144, 72, 3, 3),
        "stage2.0.branches.1.0.conv2.weight": (36, 36, 3, 3),
        "stage4.2.fuse_layers.0.3.0.weight": (18, 144, 1, 1),
        "stage4.2.fuse_layers.3.0.2.0.weight": (144, 18, 3, 3),
    }
    assert {name: weights[name].shape for name in published} == published


@pytest.mark.parametrize("name", ["weights.safetensors", "segmenter.pth", "hub"])
def test_load_hrnet_weights_file_or_hub_reproduces_maps(name, tmp_path, monkeypatch):
    trained, fresh, path = HRNet(CONFIG), HRNet(CONFIG), tmp_path / name
    trained.bn1.running_mean += 1
    weights = trained.state_dict() | {"classifier.weight": torch.ones(3)}
    if name == "segmenter.pth":
        torch.save({"state_dict": {f"model.{key}": value for key, value in weights.items()}}, path)
    else:
        safetensors.torch.save_file(weights, path.with_suffix(".safetensors"))
        monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_: path.with_suffix(".safetensors"))
    load_hrnet_weights(fresh, "some/hrnet" if name == "hub" else str(path))
    image = torch.randn(1, 3, 70, 70)
    torch.testing.assert_close(fresh.train().compute_maps(image), trained.eval().compute_maps(image))


def test_load_hrnet_weights_invalid_file_raises(tmp_path):
    safetensors.torch.save_file(HRNet(replace(CONFIG, image_width=8)).state_dict(), tmp_path / "wide.safetensors")
    torch.save(HRNet(CONFIG), tmp_path / "pickled.pth")
    for name, cause in (("wide.safetensors", "recipe's size"), ("pickled.pth", "plain weights"), ("no.pt", "no such")):
        with pytest.raises(PlanspotError, match=cause):
            load_hrnet_weights(HRNet(CONFIG), str(tmp_path / name))


def test_sample_bilinear_matches_grid_sample():
    maps, positions = torch.randn(1, 5, 9, 9), torch.rand(200, 2)
    expected = torch.nn.functional.grid_sample(
        maps, 2 * positions[None, None] - 1, padding_mode="border", align_corners=False
    )
    actual = sample_bilinear(maps, torch.zeros(200, dtype=torch.int64), 9 * positions)
    torch.testing.assert_close(actual, expected[0, :, 0].T, atol=0.01, rtol=0)
