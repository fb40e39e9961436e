"""The presets of DPSS and its baselines. docs/paper.md lists where each departs from its paper."""

from dataclasses import replace
from typing import Any

from planspot.models.settings import Augmentation, LossWeights, Settings
from planspot.models.tiled.config import TiledModelConfig

Preset = Settings[TiledModelConfig]


def _replace_config(preset: Preset, **parts: Any) -> Preset:
    config = replace(preset.recipe, **parts)
    return replace(preset, recipe=config, image_weights=preset.image_weights if config.pixels else "none")


DPSS = Settings(
    TiledModelConfig(),
    epochs=50.0,
    windows=16,
    optimiser="adamw",
    schedule="cosine",
    rate=2e-4,
    decay=0.1,
    clip=2.0,
    check_every=2000,
    average_steps=1,
    image_weights="timm/hrnet_w48.ms_in1k",
    augmentation=Augmentation(flip=0.3),
)
SYMPOINT_V2 = replace(
    _replace_config(DPSS, encoder="ptv1", pixels=0, queries=500),
    epochs=250.0,
    loss=LossWeights(bce=5.0, no_object=0.1),
    augmentation=Augmentation(flip=0.5, scale=0.5, shift=0.5),
)
SYMPOINT = replace(
    _replace_config(SYMPOINT_V2, features=("position", "polar_angle", "length", "shape"), guides=False, dropout=0.0),
    rate=1e-4,
    decay=1e-4,
    clip=0.01,
    augmentation=Augmentation(flip=0.5, turn=0.5, scale=0.5, shift=0.5),
)
CADTRANSFORMER = _replace_config(
    replace(DPSS, rate=2.5e-5, decay=0.0),
    features=("position",),
    encoder="neighbours",
    widths=(384,),
    depths=(3, 3, 3, 3),
    attention_heads=6,
    head="votes",
)
GAT_CADNET = _replace_config(
    replace(DPSS, rate=1e-3, decay=0.0),
    features=("direction", "length", "shape"),
    encoder="graph",
    widths=(128,),
    depths=(8,),
    neighbours=30,
    pixels=0,
    head="links",
)
CADSPOTTING = _replace_config(
    replace(DPSS, loss=LossWeights(classes=0.5, bce=1.0, dice=1.0, no_object=0.1)),
    features=("position",),
    encoder="ptv3",
    widths=(32, 64, 128, 256, 512),
    depths=(2, 2, 2, 6, 2),
    neighbours=8,
    cell_mm=28.0,
    cell_growth=2.0,
    pixels=0,
    queries=256,
    visits=(0, 0, 0),
    rounds=1,
    guides=False,
)


def _shrink_preset(preset: Preset) -> Preset:
    """Return the same components at a size that trains on a CPU, with one schedule for all presets."""
    full = preset.recipe
    is_graph, is_dense = len(full.widths) == 1, full.encoder == "ptv3"
    config = replace(
        full,
        chunk_mm=8000.0,
        most_strokes=2000,
        features=tuple(dict.fromkeys([*full.features, "direction", "log_length"])),
        widths=(64,) if is_graph else (48, 64, 96),
        depths=((4,) if len(full.depths) == 1 else (1, 1, 1, 1)) if is_graph else (1, 1, 1),
        neighbours=16 if is_graph else min(full.neighbours, 12),
        cell_mm=500.0,
        cell_growth=2.5,
        spacing_mm=300.0,
        patch=64,
        attention_heads=4,
        pixels=192 if full.pixels else 0,
        image_width=16,
        image_stem=16,
        image_blocks=1,
        image_modules=(1, 1),
        queries=96,
        decoder_width=64,
        visits=(0, 0) if is_dense else (2, 1),
        rounds=1,
        dropout=0.0,
        anchored=full.head == "queries",
    )
    loss = LossWeights(no_object=0.2, strokes=4.0 if config.anchored else 1.0, votes=1.0)
    return Settings(
        config, steps=1000, windows=2, rate=5e-3, average_steps=50, loss=loss, augmentation=Augmentation(0.5)
    )


_FULL_SIZE = {
    "dpss": DPSS,
    "dpss-points": _replace_config(DPSS, pixels=0),
    "dpss-image": _replace_config(DPSS, encoder="none"),
    "dpss-concat": _replace_config(DPSS, fusion="concat"),
    "sympoint": SYMPOINT,
    "sympoint-v2": SYMPOINT_V2,
    "cadtransformer": CADTRANSFORMER,
    "gat-cadnet": GAT_CADNET,
    "cadspotting": CADSPOTTING,
}
TILED_PRESETS: dict[str, Settings] = {}
for _name, _preset in _FULL_SIZE.items():
    TILED_PRESETS |= {_name: _preset, f"{_name}-small": _shrink_preset(_preset)}
