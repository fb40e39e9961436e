"""The heads: a masked-attention query decoder, and per-stroke classifiers with centre votes or links."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from planspot.models.network import Tensors, gather_rows, make_mlp
from planspot.models.tiled.config import TiledModelConfig
from planspot.models.tiled.layers import apply_attention, gather_neighbours, make_feed_forward, pool_mean

COSINE_SCALE = 30.0


class FourierPositions(nn.Module):
    frequencies: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        # Rounded, so that they are identical in every precision.
        self.register_buffer("frequencies", torch.randn(2, width // 2).bfloat16().float())

    def forward(self, positions: Tensor) -> Tensor:
        phases = 2 * math.pi * positions @ self.frequencies.float()
        return torch.cat([phases.sin(), phases.cos()], 1).to(self.frequencies.dtype)


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.leave = (nn.Linear(width, width) for _ in range(4))

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
        projected = self.query(queries)[None], self.key(keys)[None], self.value(values)[None]
        return self.leave(apply_attention(*projected, mask[None], self.heads)[0])


class DecoderLayer(nn.Module):
    def __init__(self, level_width: int, config: TiledModelConfig) -> None:
        super().__init__()
        width, heads = config.decoder_width, config.attention_heads
        self.read = nn.Linear(level_width, width)
        self.across = Attention(width, heads)
        self.among = Attention(width, heads)
        self.mix, self.dropout = make_feed_forward(width, 2 * width), nn.Dropout(config.dropout)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))

    def forward(
        self,
        queries: Tensor,
        encodings: Tensor,
        points: Tensor,
        point_encodings: Tensor,
        cross_mask: Tensor,
        self_mask: Tensor,
    ) -> Tensor:
        points = self.read(points)
        update = self.across(queries + encodings, points + point_encodings, points, cross_mask)
        queries = self.norms[0](queries + self.dropout(update))
        queries = self.norms[1](
            queries + self.dropout(self.among(queries + encodings, queries + encodings, queries, self_mask))
        )
        return self.norms[2](queries + self.dropout(self.mix(queries)))


class QueryDecoder(nn.Module):
    """Each query predicts a class and a mask over the strokes. The background class means "no object"."""

    def __init__(self, level_widths: list[int], classes: int, config: TiledModelConfig) -> None:
        super().__init__()
        self.config, width, stroke_width = config, config.decoder_width, level_widths[0]
        self.layers = nn.ModuleList(DecoderLayer(level_widths[level], config) for level in config.visits)
        self.place, self.norm, self.classes = FourierPositions(width), nn.LayerNorm(width), nn.Linear(width, classes)
        self.query_mask, self.stroke_mask = make_mlp(width, width, width), make_mlp(stroke_width, width, width)
        self.guides = nn.Embedding(classes, width) if config.guides else None
        if config.anchored:
            self.start, self.falloff = make_mlp(stroke_width, width, width), nn.Linear(width, 2)
            self.stroke_classes = nn.Linear(stroke_width, classes)
        else:
            self.starts, self.places = nn.Embedding(config.queries, width), nn.Embedding(config.queries, width)

    def _initialise_queries(self, strokes: Tensor, inputs: Tensors) -> tuple[Tensor, Tensor, Tensor]:
        """Return the queries, their position encodings and the self-attention mask, which hides the guides."""
        if self.config.anchored:
            queries = self.start(gather_rows(strokes, inputs["anchors"]))
            encodings = self.place(gather_rows(inputs["centres"], inputs["anchors"]))
        else:
            queries, encodings = self.starts.weight, self.places.weight
        ordinary = queries.shape[0]
        if self.guides and "guide_classes" in inputs:
            queries = torch.cat([queries, self.guides(inputs["guide_classes"])])
            encodings = torch.cat([encodings, self.place(inputs["guide_positions"])])
        is_ordinary = torch.arange(queries.shape[0], device=queries.device) < ordinary
        return queries, encodings, is_ordinary[None] | ~is_ordinary[:, None]

    def _compute_log_distances(self, inputs: Tensors) -> Tensor:
        """Return the log distance from each anchored query to each stroke, shape (queries, strokes)."""
        anchors = gather_rows(inputs["centres"], inputs["anchors"])
        if self.guides and "guide_classes" in inputs:
            anchors = torch.cat([anchors, inputs["guide_positions"]])
        metres = (anchors[:, None] - inputs["centres"]).square().sum(2).sqrt() * (self.config.chunk_mm / 1000)
        return 4 * torch.log(1 + metres)

    def forward(
        self, levels: list[Tensor], ancestors: list[Tensor], positions: list[Tensor], inputs: Tensors
    ) -> Tensors:
        """Return the logits before the first layer and after each.

        They are "classes", shape (stages, queries, classes), and "masks", shape (stages, queries, strokes). Level 0 is
        the strokes, and `ancestors[level]` is the point of that level to which each stroke belongs.
        """
        queries, encodings, self_mask = self._initialise_queries(levels[0], inputs)
        stroke_masks = self.stroke_mask(levels[0])
        log_distances = self._compute_log_distances(inputs) if self.config.anchored else None
        point_encodings = {level: self.place(positions[level]) for level in self.config.visits}
        classes, masks = [], []

        def append_prediction(queries: Tensor) -> None:
            queries = self.norm(queries)
            logits = (self.query_mask(queries) @ stroke_masks.T).float()
            if log_distances is not None:
                height, slope = self.falloff(queries).float().chunk(2, 1)
                logits = logits + 2 * height - functional.softplus(slope) * log_distances
            classes.append(self.classes(queries).float())
            masks.append(logits)

        append_prediction(queries)
        for level, layer in list(zip(self.config.visits, self.layers, strict=True)) * self.config.rounds:
            cross_mask = pool_mean(masks[-1].detach().T, ancestors[level], levels[level].shape[0]).T > 0
            cross_mask = cross_mask | (cross_mask.sum(1, keepdim=True) == 0)
            queries = layer(queries, encodings, levels[level], point_encodings[level], cross_mask, self_mask)
            append_prediction(queries)
        outputs = {"classes": torch.stack(classes), "masks": torch.stack(masks)}
        return outputs | ({"stroke_classes": self.stroke_classes(levels[0]).float()} if self.config.anchored else {})


class VoteHead(nn.Module):
    """CADTransformer's head: a cosine classifier, and each stroke's offset to its symbol's centre in metres."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.describe, self.classes = make_mlp(width, width, width), nn.Linear(width, classes, bias=False)
        self.shift = make_mlp(width, width, 2)

    def forward(self, state: Tensor) -> Tensors:
        strokes, classes = (functional.normalize(rows.float()) for rows in (self.describe(state), self.classes.weight))
        return {"stroke_classes": COSINE_SCALE * strokes @ classes.T, "shifts": self.shift(state).float()}


class EdgeHead(nn.Module):
    """GAT-CADNet's head: predicts whether a neighbour is in the same symbol, from both states and attention."""

    def __init__(self, width: int, heads: int, classes: int) -> None:
        super().__init__()
        self.describe, self.classes = nn.Linear(width, width), nn.Linear(width, classes)
        self.link = make_mlp(2 * width + heads, width, 1)

    def forward(self, state: Tensor, attention: Tensor, neighbours: Tensor) -> Tensors:
        others = gather_neighbours(state, neighbours)
        links = self.link(torch.cat([state[:, None].expand_as(others), others, attention], 2))[..., 0]
        return {"stroke_classes": self.classes(self.describe(state).relu()).float(), "links": links.float()}
