"""Layers that all tiled networks share. No norm uses batch statistics, so chunks do not affect each other."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from planspot.models.network import Tensors, gather_rows, make_gate, make_mlp
from planspot.models.tiled.features import ChunkInputs
from planspot.models.tiled.neighbourhoods import PADDING_INDEX

MASKED_LOGIT = -1e4  # Softmax maps this to 0 in every precision.


def as_tensors(inputs: ChunkInputs, device: torch.device) -> Tensors:
    return {name: torch.from_numpy(table).to(device) for name, table in inputs.items()}


def make_dense(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.LayerNorm(outputs), nn.ReLU())


def make_feed_forward(width: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width))


def gather_neighbours(table: Tensor, neighbours: Tensor) -> Tensor:
    """Return each row's neighbours. The caller must mask entries at PADDING_INDEX."""
    return gather_rows(table, neighbours.clamp(min=0))


def normalise_attention(logits: Tensor, neighbours: Tensor) -> Tensor:
    """Apply softmax over the second axis of (rows, neighbours, heads), ignoring padding."""
    return logits.masked_fill((neighbours == PADDING_INDEX)[..., None], MASKED_LOGIT).softmax(1)


def pool_sum(values: Tensor, group: Tensor, group_count: int) -> Tensor:
    totals = values.new_zeros((group_count, values.shape[1]), dtype=torch.float32)
    return totals.scatter_add(0, group[:, None].expand_as(values), values.float())


def pool_mean(values: Tensor, group: Tensor, group_count: int) -> Tensor:
    sizes = pool_sum(torch.ones_like(values[:, :1]), group, group_count).clamp(min=1)
    return (pool_sum(values, group, group_count) / sizes).to(values.dtype)


def pool_max(values: Tensor, group: Tensor, group_count: int) -> Tensor:
    floor = values.new_full((group_count, values.shape[1]), MASKED_LOGIT)
    return floor.scatter_reduce(0, group[:, None].expand_as(values), values, "amax")


def apply_attention(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, heads: int) -> Tensor:
    """Apply multi-head attention to (sets, rows, width). `mask` has the shape (sets, queries or 1, keys)."""

    def split_heads(rows: Tensor) -> Tensor:
        return rows.reshape(rows.shape[0], rows.shape[1], heads, -1).transpose(1, 2)

    mixed = functional.scaled_dot_product_attention(
        split_heads(queries), split_heads(keys), split_heads(values), mask[:, None]
    )
    return mixed.transpose(1, 2).flatten(2)


class ConcatFusion(nn.Module):
    """U = concat(X, w V), where w is the gate, or 1 without one."""

    def __init__(self, width: int, is_gated: bool) -> None:
        super().__init__()
        self.gate = make_gate(width, width) if is_gated else None
        self.image, self.merge = make_dense(width, width), make_dense(2 * width, 2 * width)

    def forward(self, points: Tensor, image: Tensor) -> Tensor:
        gate = self.gate(torch.cat([points, image], 1)).sigmoid() if self.gate else 1
        return self.merge(torch.cat([points, gate * self.image(image)], 1))


class LayerPooling(nn.Module):
    """Gives each stroke the mean, maximum and attention-weighted sum of its layer, regardless of its name."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score, self.summarise = nn.Linear(width, 1, bias=False), make_mlp(3 * width, 2 * width, width)
        self.merge = nn.Linear(2 * width, width)

    def forward(self, state: Tensor, layer: Tensor) -> Tensor:
        group_count = state.shape[0]  # An upper bound on the number of layers.

        def broadcast_to_strokes(pooled: Tensor) -> Tensor:
            return gather_rows(pooled, layer).to(state.dtype)

        scores = self.score(state)
        weights = (scores - broadcast_to_strokes(pool_max(scores.detach(), layer, group_count))).exp()
        attended = broadcast_to_strokes(pool_sum(state * weights, layer, group_count)) / broadcast_to_strokes(
            pool_sum(weights, layer, group_count)
        )
        pooled = [
            broadcast_to_strokes(pool_mean(state, layer, group_count)),
            broadcast_to_strokes(pool_max(state, layer, group_count)),
            attended,
        ]
        return self.merge(torch.cat([state, self.summarise(torch.cat(pooled, 1))], 1))
