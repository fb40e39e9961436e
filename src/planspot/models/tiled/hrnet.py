"""HRNetV2 (Wang et al., 2020) with timm's parameter names, and the loading of its pretrained weights."""

import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from planspot.core import PlanspotError
from planspot.models.network import sample_bilinear
from planspot.models.tiled.config import TiledModelConfig

Norm = Callable[[int], nn.Module]
EXPANSION = 4
WRAPPERS = re.compile(r"^((module|model|backbone)\.)+")
SUFFIXES = (".safetensors", ".pth", ".pt", ".bin", ".ckpt")
REMEDY = "set `image_weights` to a file, or to none"


class FrozenBatchNorm(nn.BatchNorm2d):
    """Keeps its pretrained statistics, which a few chunks cannot estimate. Scale and shift are trained."""

    def forward(self, maps: Tensor) -> Tensor:
        return functional.batch_norm(maps, self.running_mean, self.running_var, self.weight, self.bias, eps=self.eps)


def _make_group_norm(width: int) -> nn.Module:
    return nn.GroupNorm(1, width)


def _make_convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)


def _make_conv_norm(
    inputs: int, outputs: int, norm: Norm, size: int = 3, stride: int = 1, relu: bool = True
) -> nn.Sequential:
    return nn.Sequential(
        _make_convolution(inputs, outputs, size, stride), norm(outputs), nn.ReLU() if relu else nn.Identity()
    )


class BasicBlock(nn.Module):
    def __init__(self, width: int, norm: Norm) -> None:
        super().__init__()
        self.conv1, self.bn1 = _make_convolution(width, width), norm(width)
        self.conv2, self.bn2 = _make_convolution(width, width), norm(width)

    def forward(self, maps: Tensor) -> Tensor:
        return (maps + self.bn2(self.conv2(self.bn1(self.conv1(maps)).relu()))).relu()


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, norm: Norm) -> None:
        super().__init__()
        outputs = EXPANSION * width
        self.conv1, self.bn1 = _make_convolution(inputs, width, 1), norm(width)
        self.conv2, self.bn2 = _make_convolution(width, width), norm(width)
        self.conv3, self.bn3 = _make_convolution(width, outputs, 1), norm(outputs)
        self.downsample = nn.Identity() if inputs == outputs else _make_conv_norm(inputs, outputs, norm, 1, relu=False)

    def forward(self, maps: Tensor) -> Tensor:
        narrow = self.bn2(self.conv2(self.bn1(self.conv1(maps)).relu())).relu()
        return (self.downsample(maps) + self.bn3(self.conv3(narrow))).relu()


class Exchange(nn.Module):
    """Residual blocks at every resolution, followed by fusion across all resolutions."""

    def __init__(self, widths: list[int], blocks: int, norm: Norm) -> None:
        super().__init__()
        self.branches = nn.ModuleList(nn.Sequential(*(BasicBlock(w, norm) for _ in range(blocks))) for w in widths)

        def make_route(source: int, target: int) -> nn.Module:
            inputs, outputs = widths[source], widths[target]
            if source >= target:
                return nn.Identity() if source == target else _make_conv_norm(inputs, outputs, norm, 1, relu=False)
            halvings = [_make_conv_norm(inputs, inputs, norm, stride=2) for _ in range(target - source - 1)]
            return nn.Sequential(*halvings, _make_conv_norm(inputs, outputs, norm, stride=2, relu=False))

        levels = range(len(widths))
        self.fuse_layers = nn.ModuleList(
            nn.ModuleList(make_route(source, target) for source in levels) for target in levels
        )

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        maps = [branch(level) for branch, level in zip(self.branches, maps, strict=True)]
        fused = []
        for target, routes in enumerate(self.fuse_layers):
            total = maps[target]
            for source, route in enumerate(routes.children()):
                if source < target:
                    total = total + route(maps[source])
                elif source > target:
                    total = total + functional.interpolate(route(maps[source]), total.shape[2:])
            fused.append(total.relu())
        return fused


class HRNet(nn.Module):
    def __init__(self, config: TiledModelConfig) -> None:
        super().__init__()
        norm: Norm = FrozenBatchNorm if config.image_norm == "frozen" else _make_group_norm
        stem, blocks = config.image_stem, config.image_blocks
        self.widths = [config.image_width << level for level in range(len(config.image_modules) + 1)]
        self.conv1, self.bn1 = _make_convolution(3, stem, stride=2), norm(stem)
        self.conv2, self.bn2 = _make_convolution(stem, stem, stride=2), norm(stem)
        wide = EXPANSION * stem
        self.layer1 = nn.Sequential(*(Bottleneck(wide if block else stem, stem, norm) for block in range(blocks)))
        for stage, (coarsest, added) in enumerate(pairwise([wide, *self.widths[1:]]), 1):
            kept = (
                [_make_conv_norm(wide, self.widths[0], norm)] if stage == 1 else [nn.Identity() for _ in range(stage)]
            )
            halving = nn.Sequential(_make_conv_norm(coarsest, added, norm, stride=2))
            exchanges = (
                Exchange(self.widths[: stage + 1], blocks, norm) for _ in range(config.image_modules[stage - 1])
            )
            self.add_module(f"transition{stage}", nn.ModuleList([*kept, halving]))
            self.add_module(f"stage{stage + 1}", nn.Sequential(*exchanges))

    def compute_maps(self, images: Tensor) -> list[Tensor]:
        """Return the feature maps at strides 4, 8, 16 and so on."""
        images = images.contiguous(memory_format=torch.channels_last)
        maps = [self.layer1(self.bn2(self.conv2(self.bn1(self.conv1(images)).relu())).relu())]
        for stage in range(1, len(self.widths)):
            transitions = self.get_submodule(f"transition{stage}").children()
            maps = [transition(level) for transition, level in zip(transitions, [*maps, maps[-1]], strict=True)]
            maps = self.get_submodule(f"stage{stage + 1}")(maps)
        return maps

    def forward(self, image: Tensor, positions: Tensor) -> Tensor:
        """Sample all feature maps at `positions`, which range from 0 to 1."""
        tile = torch.zeros_like(positions[:, 0], dtype=torch.int64)
        return torch.cat([sample_bilinear(m, tile, positions * m.shape[3]) for m in self.compute_maps(image[None])], 1)


def _locate_weights(source: str) -> Path:
    if Path(source).exists() or source.endswith(SUFFIXES):
        return Path(source)
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(source, "model.safetensors"))
    except Exception as error:  # the hub's and its HTTP client's errors share no narrower base
        raise PlanspotError(f"{source}: no such file, and the download from the hub failed; {REMEDY}") from error


def _read_weights(path: Path) -> dict[str, Tensor]:
    try:
        saved: dict = (
            safetensors.torch.load_file(path)
            if path.suffix == SUFFIXES[0]
            else torch.load(path, "cpu", weights_only=True)
        )
        return {WRAPPERS.sub("", name): value for name, value in saved.get("state_dict", saved).items()}
    except FileNotFoundError as error:
        raise PlanspotError(f"{path}: no such file") from error
    except Exception as error:  # unpickling damaged bytes can raise anything
        raise PlanspotError(f"{path}: not a file of plain weights; {REMEDY}") from error


def load_hrnet_weights(encoder: HRNet, source: str) -> None:
    """Load a file, or a hub name such as "timm/hrnet_w48.ms_in1k", without its head. This executes no code.

    Raises:
        PlanspotError: The weights are unavailable, unreadable or of another size.
    """
    loaded = _read_weights(_locate_weights(source))
    expected = {name: value for name, value in encoder.state_dict().items() if "num_batches" not in name}
    for name, value in expected.items():
        if getattr(loaded.get(name), "shape", None) != value.shape:
            raise PlanspotError(f"{source}: not an HRNet of the recipe's size: it has no {name} of {list(value.shape)}")
    encoder.load_state_dict({name: loaded[name] for name in expected}, strict=False)
