"""The layers of the graph network: message-passing blocks, the image pathway and the head."""

import torch
from torch import Tensor, nn

from planspot.core import Taxonomy
from planspot.models.graph.config import GraphModelConfig
from planspot.models.graph.structure import NEAR
from planspot.models.network import gather_rows, make_gate, make_mlp, sample_bilinear

EDGE_WIDTH = 32
STRIDE = 4
KEY_WIDTH = 32


def broadcast_group_means(values: Tensor, group: Tensor) -> Tensor:
    """Return the mean of each row's group."""
    # Tables of one row per node need no group count, which would synchronise with the device.
    sizes = torch.zeros_like(group).index_add_(0, group, torch.ones_like(group)).clamp(min=1)
    totals = torch.zeros_like(values, dtype=torch.float32).index_add_(0, group, values.float())
    return gather_rows(totals / sizes[:, None], group).to(values.dtype)


class Block(nn.Module):
    """One message-passing round. `publish` and `update`, named as their ONNX stages, accept any slice of nodes."""

    def __init__(self, config: GraphModelConfig) -> None:
        super().__init__()
        self.has_messages = config.points
        width, message, context = config.width, config.message_width, config.context_width
        self.widths = [message, message, context, context]
        self.publish_norm, self.update_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.project = nn.Linear(width, sum(self.widths))
        self.relate = nn.Linear(EDGE_WIDTH, message, bias=False)
        self.mix = make_mlp(width + 2 * message + 2 * context, 2 * width, width)

    def publish(self, state: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return each node's target and source features, and its contributions to its chain and its group."""
        target, source, for_chain, for_group = self.project(self.publish_norm(state)).split(self.widths, 1)
        return target, source, for_chain.relu(), for_group.relu()

    def update(
        self,
        state: Tensor,
        target: Tensor,
        source: Tensor,
        chain_mean: Tensor,
        pooled: Tensor,
        edges: Tensor,
        rows: Tensor,
    ) -> Tensor:
        """Return the new state. With messages, `source` is the full table that `rows` index; the rest are slices."""
        if self.has_messages:
            related = torch.addmm(source.index_select(0, rows.flatten()), edges.flatten(0, 1), self.relate.weight.T)
            messages = (related.view(-1, NEAR, self.widths[0]) + target[:, None]).relu_()
            # The two halves of a neighbour set come from different searches, so they are summed separately.
            aggregated = messages.reshape(-1, NEAR // 2, self.widths[0]).sum(1).reshape(-1, 2 * self.widths[0]) * 0.3
        else:
            aggregated = torch.cat([target, source], 1).relu()
        return state + self.mix(torch.cat([self.update_norm(state), aggregated, chain_mean, pooled], 1))


def _make_convolution(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation), nn.ReLU(inplace=True))


class LightImageEncoder(nn.Module):
    """A small convolutional encoder with a receptive field of about 3.5 m."""

    width = 32

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(1, self.width, 2 * STRIDE, STRIDE, STRIDE // 2), nn.ReLU(inplace=True))
        self.layers = nn.ModuleList(
            _make_convolution(self.width, self.width, dilation=dilation) for dilation in (1, 2, 4)
        )

    def forward(self, images: Tensor, tile: Tensor, position: Tensor) -> Tensor:
        maps = self.stem(images[:, None].contiguous(memory_format=torch.channels_last))
        for layer in self.layers:
            maps = maps + layer(maps)
        return sample_bilinear(maps, tile, position / STRIDE)


class GatedFusion(nn.Module):
    """Adds the gated image features to the node state."""

    def __init__(self, point_width: int, image_width: int) -> None:
        super().__init__()
        self.gate = make_gate(point_width, image_width)
        self.merge = nn.Linear(point_width + image_width, point_width)

    def forward(self, points: Tensor, image: Tensor) -> Tensor:
        gate = self.gate(torch.cat([points, image], 1)).sigmoid()
        return points + self.merge(torch.cat([points, gate * image], 1))


class LinkHead(nn.Module):
    """Predicts classes, kinds, centres and links. Unlike decoder queries, links do not limit the symbol count."""

    def __init__(self, width: int, taxonomy: Taxonomy) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.classes, self.kinds = nn.Linear(width, len(taxonomy)), nn.Linear(width, max(len(taxonomy.kinds), 1))
        self.offset, self.key = make_mlp(width, width // 2, 2), nn.Linear(width, 2 * KEY_WIDTH)
        self.relate, self.apart = nn.Linear(EDGE_WIDTH, KEY_WIDTH), nn.Linear(2, KEY_WIDTH, bias=False)
        self.unlike, self.link = nn.Linear(KEY_WIDTH, KEY_WIDTH, bias=False), nn.Linear(KEY_WIDTH, 1)

    def describe(self, state: Tensor, frames: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        """Return class logits, kind logits, the symbol's centre in metres, and two keys for `links`."""
        state = self.norm(state)
        (forward, left), (x, y, cos, sin) = self.offset(state).float().unbind(1), frames.unbind(1)
        centres = torch.stack([x + forward * cos - left * sin, y + forward * sin + left * cos], 1)
        target, keys = self.key(state).split(KEY_WIDTH, 1)
        return self.classes(state), self.kinds(state), centres, target, keys

    def links(
        self,
        target: Tensor,
        local_keys: Tensor,
        local_centres: Tensor,
        keys: Tensor,
        centres: Tensor,
        edges: Tensor,
        rows: Tensor,
    ) -> Tensor:
        """Return the logit that each neighbour is in the same symbol. `keys` and `centres` are full tables."""
        gap = (
            (gather_rows(centres.detach(), rows) - local_centres.detach()[:, None]).square().sum(2, keepdim=True).sqrt()
        )
        apart = self.apart(torch.cat([torch.log(gap + 0.05), gap.clamp(max=1)], 2).to(edges.dtype))
        unlike = self.unlike((gather_rows(keys, rows) - local_keys[:, None]).abs())
        return self.link((unlike + apart + self.relate(edges) + target[:, None]).relu_())[..., 0]
