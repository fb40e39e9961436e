"""The losses of each head. With partial labels, unannotated strokes contribute no gradient."""

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional

from planspot.core import UNKNOWN, Taxonomy
from planspot.models.network import Tensors
from planspot.models.settings import LossWeights
from planspot.models.tiled.config import TiledModelConfig
from planspot.models.tiled.layers import MASKED_LOGIT
from planspot.models.tiled.neighbourhoods import PADDING_INDEX
from planspot.models.tiled.sampler import ChunkExample

FOCAL_ALPHA, FOCAL_GAMMA = 0.25, 4
APART_COST, JOINED_COST = 20.0, 2.0  # For a link within one class, against 1 for any other.


def _compute_cross_entropy(logits: Tensor, accepted: Tensor) -> Tensor:
    """Return the cross-entropy for which any of the `accepted` classes is correct."""
    return -logits.log_softmax(-1).masked_fill(~accepted, MASKED_LOGIT).logsumexp(-1)


def _compute_dice_loss(shared: Tensor, sizes: Tensor) -> Tensor:
    return 1 - (2 * shared + 1) / (sizes + 1)


@torch.no_grad()
def match_queries(
    classes: Tensor, masks: Tensor, accepted: Tensor, targets: Tensor, weights: LossWeights
) -> np.ndarray:
    """Apply Hungarian matching per stage. Return the rows stage, query and segment, shape (3, matches)."""
    probabilities = masks.sigmoid()
    bce = (functional.softplus(masks).sum(2, keepdim=True) - masks @ targets.T) / max(masks.shape[2], 1)
    dice = _compute_dice_loss(probabilities @ targets.T, probabilities.sum(2, keepdim=True) + targets.sum(1))
    fit = (classes.softmax(2) @ accepted.float().T * (1 - dice) / (1 + dice)).clamp(1e-8, 1 - 1e-6)
    focal = (1 - FOCAL_ALPHA) * fit**FOCAL_GAMMA * (1 - fit).log() - FOCAL_ALPHA * (1 - fit) ** FOCAL_GAMMA * fit.log()
    costs = (weights.classes * focal + weights.bce * bce + weights.dice * dice).nan_to_num(0, 0, 0).cpu().numpy()
    pairs = [np.array(linear_sum_assignment(cost)) for cost in costs]
    return np.hstack([np.vstack([np.full(pair.shape[1], stage), pair]) for stage, pair in enumerate(pairs)])


def _compute_query_losses(
    outputs: Tensors, truth: Tensors, guides: int, background: int, weights: LossWeights
) -> Tensors:
    """Sum the losses over the decoder's stages. A guide is assigned to its segment without matching."""
    classes, is_unannotated, accepted = outputs["classes"], truth["is_unannotated"], truth["segment_accepted"]
    (stages, queries, _), known = classes.shape, (~is_unannotated).nonzero()[:, 0]
    masks, ordinary = outputs["masks"], queries - guides
    targets = (truth["segment"][known] == torch.arange(len(accepted)).to(known)[:, None]).float()
    pairs = match_queries(classes[:, :ordinary], masks.detach()[:, :ordinary, known], accepted, targets, weights)
    stage_of_guide, guide = np.divmod(np.arange(stages * guides), max(guides, 1))
    stage, query, segment = torch.from_numpy(np.c_[pairs, [stage_of_guide, ordinary + guide, guide]]).to(known)

    target = torch.zeros_like(classes, dtype=torch.bool)
    target[..., background] = True
    target[stage, query] = accepted[segment]
    # A query that covers unannotated strokes may have detected an unannotated symbol.
    is_claimed = masks > 0
    cost = weights.no_object * (2 * (is_claimed & is_unannotated).sum(2) <= is_claimed.sum(2))
    cost[stage, query] = 1
    class_loss = ((cost * _compute_cross_entropy(classes, target)).sum(1) / cost.sum(1).clamp(min=1e-6)).sum()

    logits = masks.flatten(0, 1).index_select(0, stage * queries + query).index_select(1, known)
    probabilities, targets, matches_per_stage = logits.sigmoid(), targets[segment], max(len(segment) / stages, 1)
    bce = functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum") / max(len(known), 1)
    dice = _compute_dice_loss((probabilities * targets).sum(1), probabilities.sum(1) + targets.sum(1)).sum()
    return {"classes": class_loss, "bce": bce / matches_per_stage, "dice": dice / matches_per_stage}


def _compute_vote_loss(shifts: Tensor, centres: Tensor, truth: Tensors, chunk_mm: float) -> Tensor:
    rows = truth["is_thing"].nonzero()[:, 0]
    boxes = truth["boxes"][truth["segment"][rows]].float()
    target = ((boxes[:, :2] + boxes[:, 2:]) / 2 - centres[rows]) * chunk_mm / 1000
    return (shifts[rows] - target).abs().sum() / max(len(rows), 1)


def _compute_link_loss(links: Tensor, neighbours: Tensor, truth: Tensors) -> Tensor:
    label, segment, is_unannotated = truth["accepted"].byte().argmax(1), truth["segment"], truth["is_unannotated"]
    is_joined = (segment[neighbours] == segment[:, None]) & (segment != UNKNOWN)[:, None]
    is_alike = (label[neighbours] == label[:, None]) & (segment != UNKNOWN)[:, None]
    is_known = (neighbours != PADDING_INDEX) & ~is_unannotated[neighbours] & ~is_unannotated[:, None]
    cost = torch.where(is_alike, torch.where(is_joined, JOINED_COST, APART_COST), 1) * is_known
    total = functional.binary_cross_entropy_with_logits(links, is_joined.float(), cost, reduction="sum")
    return total / is_known.sum().clamp(min=1)


def compute_chunk_losses(
    outputs: Tensors,
    inputs: Tensors,
    example: ChunkExample,
    config: TiledModelConfig,
    taxonomy: Taxonomy,
    weights: LossWeights,
) -> Tensors:
    """Return the unweighted losses, keyed by the fields of `LossWeights`."""
    arrays = {name: value for name, value in vars(example).items() if isinstance(value, np.ndarray)}
    truth = {name: torch.from_numpy(value).to(inputs["centres"].device) for name, value in arrays.items()}
    parts = {}
    if "stroke_classes" in outputs:
        is_scored = truth["accepted"].any(1)
        parts["strokes"] = (
            _compute_cross_entropy(outputs["stroke_classes"], truth["accepted"]) * is_scored
        ).sum() / is_scored.sum().clamp(min=1)
    if config.head == "queries":
        return parts | _compute_query_losses(
            outputs, truth, len(inputs.get("guide_classes", ())), taxonomy.background, weights
        )
    if config.head == "votes":
        return parts | {"votes": _compute_vote_loss(outputs["shifts"], inputs["centres"], truth, config.chunk_mm)}
    return parts | {"links": _compute_link_loss(outputs["links"], inputs["neighbours0"], truth)}
