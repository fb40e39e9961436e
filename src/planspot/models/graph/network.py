"""The graph network: message passing, an optional gated image pathway, and the link head."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from planspot.core import Taxonomy
from planspot.models.graph.batches import Batch, GraphInputs, map_arrays
from planspot.models.graph.config import GraphModelConfig
from planspot.models.graph.export import export_stages
from planspot.models.graph.features import compute_edge_columns, get_feature_counts
from planspot.models.graph.layers import (
    EDGE_WIDTH,
    Block,
    GatedFusion,
    LightImageEncoder,
    LinkHead,
    broadcast_group_means,
)
from planspot.models.graph.losses import LOSS_WEIGHTS, compute_graph_losses
from planspot.models.graph.structure import NEAR
from planspot.models.network import Network, Tensors, make_mlp
from planspot.models.settings import Settings

Record = TypeVar("Record", Batch, GraphInputs)


def _collate_windows(windows: Sequence[Batch]) -> list[Batch]:
    """Join `windows` into tensors, which a worker process passes on in shared memory."""
    return [map_arrays(Batch.concatenate(windows), torch.from_numpy)]


class GraphOutputs(NamedTuple):
    classes: Tensor
    kinds: Tensor
    centres: Tensor
    links: Tensor


class GraphNetwork(Network[GraphModelConfig]):
    STORES_FLOAT16 = True  # The shipped model is part of the wheel.
    HAS_STATIC_SHAPES = True

    def __init__(self, config: GraphModelConfig, taxonomy: Taxonomy) -> None:
        super().__init__(config, taxonomy)
        node_width, edge_width = get_feature_counts(config.priors)
        self.node = make_mlp(node_width, config.width, config.width)
        self.edge = make_mlp(edge_width, 2 * EDGE_WIDTH, EDGE_WIDTH)
        self.blocks = nn.ModuleList(Block(config) for _ in config.contexts)
        if config.image:
            self.image, self.fusion = LightImageEncoder(), GatedFusion(config.width, LightImageEncoder.width)
        self.head = LinkHead(config.width, taxonomy)

    def embed(self, nodes: Tensor, edges: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return each node's initial state, and its edge embeddings for the near set and the far set."""
        return self.node(nodes), self.edge(edges[:, :NEAR].contiguous()), self.edge(edges[:, NEAR:].contiguous())

    def fuse(self, state: Tensor, images: Tensor, tile: Tensor, position: Tensor) -> Tensor:
        return self.fusion(state, self.image(images.to(state.dtype), tile, position))

    def forward(self, inputs: GraphInputs) -> GraphOutputs:
        inputs = self._move_to_device(inputs)
        dtype = self.head.link.weight.dtype
        neighbours = inputs.neighbours.long()
        is_other = neighbours != torch.arange(len(neighbours), device=neighbours.device)[:, None]
        columns = compute_edge_columns(inputs.table, slice(None), neighbours, is_other, self.config.priors, torch)
        edge_features = (torch.stack([column.to(dtype) for column in columns]) * is_other).permute(1, 2, 0)
        state, *edges = self.embed(inputs.nodes.to(dtype), edge_features)
        rows = [half.contiguous() for half in neighbours.split(NEAR, 1)]
        chain, *groups = inputs.groups.T.contiguous()
        for depth, (block, group) in enumerate(zip(self.blocks, groups, strict=True)):
            assert isinstance(block, Block)
            if depth == self.config.fusion_depth:
                state = self.fuse(state, inputs.images, inputs.tile.long(), inputs.position)
            target, source, for_chain, for_group = block.publish(state)
            pooled = broadcast_group_means(for_chain, chain), broadcast_group_means(for_group, group)
            state = block.update(state, target, source.contiguous(), *pooled, edges[depth % 2], rows[depth % 2])
        classes, kinds, centres, target, keys = self.head.describe(state, inputs.frames)
        if self.config.optional_kinds:
            kinds = functional.pad(kinds, (0, 1))
        keys = keys.contiguous()
        links = [self.head.links(target, keys, centres, keys, centres, *half) for half in zip(edges, rows, strict=True)]
        return GraphOutputs(classes.float(), kinds.float(), centres, torch.cat(links, 1).float())

    def _move_to_device(self, record: Record) -> Record:
        device = self.device
        return map_arrays(record, lambda array: torch.as_tensor(array).to(device, non_blocking=True))

    def get_collate_function(self) -> Callable[[Sequence], list]:
        # One window at a time stays in a CPU's cache; a GPU is faster with the whole batch.
        return _collate_windows if self.device.type == "cuda" else list

    def compute_losses(self, batch: Sequence[Batch], settings: Settings) -> Iterator[tuple[float, Tensors]]:
        window_count = sum(part.window_count for part in batch)
        for part in map(self._move_to_device, batch):
            yield part.window_count / window_count, compute_graph_losses(part, *self(part.inputs))

    def get_loss_weights(self, settings: Settings) -> Mapping[str, float]:
        return LOSS_WEIGHTS

    def export_graphs(self) -> dict[str, bytes]:
        return export_stages(self)
