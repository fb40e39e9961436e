"""The losses of the graph network. Unscored nodes and unannotated instances contribute no gradient."""

import torch
from torch import Tensor
from torch.nn import functional

from planspot.core import UNKNOWN
from planspot.models.graph.batches import Batch

SMOOTHING = 0.02  # Label smoothing, because some strokes are on the wrong layer.
WITHIN_FAMILY_COST = 0.4  # The relative cost of confusing two classes of one family.
WRONG_LINK_COST = 2.0  # A false link merges two symbols, so it costs more than a missing one.
LOSS_WEIGHTS = {"class": 1.0, "kind": 0.4, "centre": 0.5, "link": 1.5}


def compute_graph_losses(
    batch: Batch, classes: Tensor, kinds: Tensor, centres: Tensor, links: Tensor
) -> dict[str, Tensor]:
    """Return the unweighted losses of the network's outputs as means over windows, with the keys of LOSS_WEIGHTS."""
    targets = batch.targets
    log_probabilities = classes.log_softmax(1)
    by_class, by_family = (
        -log_probabilities.masked_fill(~mask, -1e4).logsumexp(1) for mask in (targets.accepted, targets.in_family)
    )
    cross_entropy = torch.lerp(by_family, by_class, WITHIN_FAMILY_COST)
    offsets = centres - batch.inputs.frames[:, :2] - targets.to_centre
    distance = (offsets.square().sum(1) + 1e-4).sqrt()
    losses = {
        "class": targets.class_weight * ((1 - SMOOTHING) * cross_entropy - SMOOTHING * log_probabilities.mean(1)),
        "kind": targets.kind_weight
        * functional.cross_entropy(kinds, targets.kind, ignore_index=UNKNOWN, reduction="none"),
        "centre": targets.symbol_weight * torch.log1p(distance / 0.3),
        "link": _compute_link_losses(links, batch),
    }
    return {name: loss.sum() / batch.window_count for name, loss in losses.items()}


def _compute_link_losses(links: Tensor, batch: Batch) -> Tensor:
    targets = batch.targets
    accepted, instance = targets.accepted, targets.instance
    other = batch.inputs.neighbours.long()
    # A neighbour is a known negative if it has another instance, or no class in common.
    label = accepted.byte().argmax(1)
    is_foreign = accepted.any(1)[other] & ~accepted[other, label[:, None]]
    is_other = other != torch.arange(len(other), device=other.device)[:, None]
    is_known = ((instance[other] != UNKNOWN) | is_foreign) & is_other
    is_same = instance[other] == instance[:, None]
    cost = targets.symbol_weight[:, None] * is_known * (WRONG_LINK_COST + (1 - WRONG_LINK_COST) * is_same)
    # Without an instance annotation, a countable node is still not linked to a node of another class.
    cost = cost + (targets.class_weight * targets.is_loose)[:, None] * is_foreign
    is_linked = (is_same & ~targets.is_loose[:, None]).float()
    return functional.binary_cross_entropy_with_logits(links, is_linked, cost, reduction="none").mean(1)
