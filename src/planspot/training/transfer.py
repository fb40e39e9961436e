"""The initial weights of a run: random, a pretrained image encoder's, or another model's."""

import re
from dataclasses import replace

import torch
from torch.nn import functional

from planspot.core import PlanspotError, Taxonomy
from planspot.models import ModelFile, ScoreCalibrator, Settings
from planspot.models.network import Network, build_network, load_network

BY_CLASS, BY_KIND = re.compile(r"head\.(classes|stroke_classes|guides)\."), re.compile(r"head\.kinds\.")
INPUT_LAYERS = re.compile(r"(node|edge)\.0\.weight")  # Of a graph network.


@torch.no_grad()
def transfer_weights(source: Network, target: Network) -> None:
    """Copy the weights whose shapes match. Class rows match by name; a former kind takes its class's row."""
    source_weights, old, new, copied = source.state_dict(), source.taxonomy, target.taxonomy, 0
    class_rows = {row: old.index(name) for row, name in enumerate(new.names) if name in old.names + old.kinds}
    kind_rows = {row: old.kinds.index(name) for row, name in enumerate(new.kinds) if name in old.kinds}
    for name, value in target.state_dict().items():
        rows = class_rows if BY_CLASS.match(name) else kind_rows if BY_KIND.match(name) else None
        if name in source_weights and INPUT_LAYERS.match(name):
            # Features are only ever appended, and an added one starts without effect.
            added_count = value.shape[1] - source_weights[name].shape[1]
            source_weights[name] = functional.pad(source_weights[name], (0, added_count))
        if name not in source_weights or source_weights[name].shape[1:] != value.shape[1:]:
            continue
        if rows is not None:
            value[list(rows)] = source_weights[name][list(rows.values())]
        elif source_weights[name].shape == value.shape:
            value.copy_(source_weights[name])
            copied += value.ndim > 1
    if not copied:
        raise PlanspotError("none of the weights of `start` fit this preset; leave out one of the two")


def initialise_network(settings: Settings, taxonomy: Taxonomy, base: ModelFile | None, is_resumed: bool) -> Network:
    """Build the seeded network of a run. A resumed run skips pretrained and base weights."""
    torch.manual_seed(settings.seed)
    network = build_network(settings.recipe, taxonomy)
    if is_resumed:
        return network
    network.load_pretrained(settings)
    if base:
        transfer_weights(load_network(base), network)
    return network


@torch.no_grad()
def blend_with_base(network: Network, settings: Settings, base: ModelFile | None) -> Network:
    """Return `network` interpolated towards its initial weights by `settings.base_share`.

    This retains much of what fine-tuning taught, and restores much of what it displaced.
    """
    if not base or not settings.base_share:
        return network
    blended = initialise_network(settings, network.taxonomy, base, is_resumed=False).to(network.device).eval()
    for initial, tuned in zip(blended.parameters(), network.parameters(), strict=True):
        initial.lerp_(tuned, 1 - settings.base_share)
    return blended


def transfer_calibrator(base: ModelFile | None, taxonomy: Taxonomy) -> ScoreCalibrator:
    """Return the base model's calibrator, with its mean offset for each new class."""
    if not base or not base.calibrator.offsets:
        return base.calibrator if base else ScoreCalibrator()
    offsets = dict(zip(base.taxonomy.names, base.calibrator.offsets, strict=True))
    mean_offset = sum(offsets.values()) / len(offsets)
    return replace(base.calibrator, offsets=tuple(offsets.get(name, mean_offset) for name in taxonomy.names))
