"""The stroke encoders: a U-Net for Point Transformer V1 to V3, and graph attention for two baselines."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from planspot.models.network import Tensors, gather_rows, make_mlp
from planspot.models.tiled.config import GROUP_WIDTH, TiledModelConfig
from planspot.models.tiled.layers import (
    apply_attention,
    gather_neighbours,
    make_dense,
    make_feed_forward,
    normalise_attention,
    pool_max,
)
from planspot.models.tiled.neighbourhoods import GRAPH_EDGE_FEATURES, OFFSET_FEATURES, PADDING_INDEX


class VectorAttentionBlock(nn.Module):
    """Grouped vector attention among neighbours. V2 also multiplies each relation by an encoding of its offset."""

    def __init__(self, width: int, has_multiplier: bool) -> None:
        super().__init__()
        groups = width // GROUP_WIDTH
        self.enter, self.project = make_dense(width, width), nn.Linear(width, 3 * width)
        self.bias = make_mlp(OFFSET_FEATURES, width, width)
        self.multiplier = make_mlp(OFFSET_FEATURES, width, width) if has_multiplier else None
        self.weigh = nn.Sequential(nn.Linear(width, 2 * groups), nn.ReLU(), nn.Linear(2 * groups, groups, bias=False))
        self.leave = nn.Sequential(nn.LayerNorm(width), nn.ReLU(), nn.Linear(width, width))

    def forward(self, state: Tensor, inputs: Tensors, level: int) -> Tensor:
        rows, offsets = inputs[f"neighbours{level}"], inputs[f"offsets{level}"].to(state.dtype)
        queries, keys, values = self.project(self.enter(state)).chunk(3, 1)
        relation, bias = gather_neighbours(keys, rows) - queries[:, None], self.bias(offsets)
        if self.multiplier:
            relation = relation * (1 + self.multiplier(offsets))
        weights = normalise_attention(self.weigh(relation + bias), rows)
        values = (gather_neighbours(values, rows) + bias).reshape(rows.shape[0], rows.shape[1], GROUP_WIDTH, -1)
        return state + self.leave((values * weights[:, :, None]).sum(1).flatten(1))


class PatchAttentionBlock(nn.Module):
    """V3: a local position encoding, then attention within patches along a space-filling curve."""

    def __init__(self, width: int, heads: int, direction: str) -> None:
        super().__init__()
        self.heads, self.direction = heads, direction
        self.kernel, self.place = make_mlp(OFFSET_FEATURES, width, width), make_dense(width, width)
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.leave = nn.Linear(width, width)
        self.mix = nn.Sequential(nn.LayerNorm(width), make_feed_forward(width, 4 * width))

    def forward(self, state: Tensor, inputs: Tensors, level: int) -> Tensor:
        rows, patches = inputs[f"neighbours{level}"], inputs[f"patches_{self.direction}{level}"]
        kernel = self.kernel(inputs[f"offsets{level}"].to(state.dtype)) * (rows != PADDING_INDEX)[..., None]
        state = state + self.place((gather_neighbours(state, rows) * kernel).sum(1))
        queries, keys, values = gather_neighbours(self.project(state), patches).chunk(3, 2)
        mixed = apply_attention(queries, keys, values, (patches != PADDING_INDEX)[:, None], self.heads).flatten(0, 1)
        state = state + self.leave(gather_rows(mixed, inputs[f"places_{self.direction}{level}"]))
        return state + self.mix(state)


class PointUNet(nn.Module):
    def __init__(self, inputs: int, config: TiledModelConfig) -> None:
        super().__init__()

        def make_block(width: int, index: int) -> nn.Module:
            if config.encoder == "ptv3":
                return PatchAttentionBlock(width, config.attention_heads, ("across", "down")[index % 2])
            return VectorAttentionBlock(width, config.encoder == "ptv2")

        steps, levels = list(pairwise(config.widths)), zip(config.widths, config.depths, strict=True)
        self.embed = make_dense(inputs, config.widths[0])
        self.down = nn.ModuleList(nn.ModuleList(make_block(width, n) for n in range(depth)) for width, depth in levels)
        self.pool = nn.ModuleList(make_dense(fine + OFFSET_FEATURES, coarse) for fine, coarse in steps)
        self.unpool = nn.ModuleList(make_dense(coarse, fine) for fine, coarse in steps)
        self.up = nn.ModuleList(make_block(fine, 1) for fine, _ in steps)

    def forward(self, features: Tensor, inputs: Tensors) -> list[Tensor]:
        """Return the point states of every level, finest first."""
        state, levels = self.embed(features), []
        for level, blocks in enumerate(self.down):
            if level:
                children = [gather_rows(state, inputs[f"children{level}"]), inputs[f"drops{level}"].to(state.dtype)]
                group_count = inputs[f"positions{level}"].shape[0]
                state = pool_max(self.pool[level - 1](torch.cat(children, 1)), inputs[f"parents{level}"], group_count)
            for block in blocks.children():
                state = block(state, inputs, level)
            levels.append(state)
        for level in reversed(range(len(self.up))):
            above = gather_rows(self.unpool[level](levels[level + 1]), inputs[f"above{level + 1}"])
            update = (above * inputs[f"shares{level + 1}"][..., None].to(state.dtype)).sum(1)
            levels[level] = self.up[level](levels[level] + update, inputs, level)
        return levels


class NeighbourBlock(nn.Module):
    """GAT-CADNet's edges bias the attention, and CADTransformer's offsets add to the values."""

    def __init__(self, width: int, heads: int, neighbour_count: int, has_offsets: bool) -> None:
        super().__init__()
        self.heads, self.neighbour_count, self.scale = heads, neighbour_count, (width // heads) ** -0.5
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.place = make_mlp(OFFSET_FEATURES, width, width) if has_offsets else None
        self.leave = nn.Linear(width, width)
        self.mix = nn.Sequential(nn.LayerNorm(width), make_feed_forward(width, 4 * width))

    def forward(self, state: Tensor, inputs: Tensors, bias: Tensor | None) -> tuple[Tensor, Tensor]:
        """Return the new state and the attention, shape (strokes, neighbours, heads)."""
        rows = inputs["neighbours0"][:, : self.neighbour_count]
        by_head = rows.shape[0], self.neighbour_count, self.heads, -1
        queries, keys, values = self.project(state).chunk(3, 1)
        logits = (gather_neighbours(keys, rows) * queries[:, None]).reshape(by_head).sum(3) * self.scale
        attention = normalise_attention(logits if bias is None else logits + bias, rows)
        values = gather_neighbours(values, rows)
        if self.place:
            values = values + self.place(inputs["offsets0"][:, : self.neighbour_count].to(state.dtype))
        state = state + self.leave((values.reshape(by_head) * attention[..., None]).sum(1).flatten(1))
        return state + self.mix(state), attention


class GraphEncoder(nn.Module):
    """Each stage attends to twice as many neighbours as the one before, and the last to all."""

    def __init__(self, inputs: int, config: TiledModelConfig) -> None:
        super().__init__()
        [width], heads, has_edges = config.widths, config.attention_heads, config.encoder == "graph"
        self.neighbours, self.embed, self.norm = config.neighbours, make_dense(inputs, width), nn.LayerNorm(width)
        self.bias = make_mlp(GRAPH_EDGE_FEATURES, width, heads) if has_edges else None
        self.blocks = nn.ModuleList(
            NeighbourBlock(width, heads, max(config.neighbours >> stages_left, 1), not has_edges)
            for stages_left, depth in reversed(list(enumerate(reversed(config.depths))))
            for _ in range(depth)
        )

    def forward(self, features: Tensor, inputs: Tensors) -> tuple[Tensor, Tensor]:
        """Return each stroke's state, and its attention summed over the blocks."""
        state, attentions = self.embed(features), []
        bias = self.bias(inputs["edges"].to(state.dtype)) if self.bias else None
        for block in self.blocks:
            assert isinstance(block, NeighbourBlock)
            state, attention = block(state, inputs, None if bias is None else bias[:, : block.neighbour_count])
            attentions.append(functional.pad(attention, (0, 0, 0, self.neighbours - block.neighbour_count)))
        return self.norm(state), torch.stack(attentions).sum(0)
