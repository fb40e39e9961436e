"""Export a graph network as ONNX stages."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from planspot.models.graph.features import SIDE, get_feature_counts
from planspot.models.graph.layers import Block
from planspot.models.graph.structure import FAR, NEAR
from planspot.models.network import trace_to_onnx

if TYPE_CHECKING:
    from planspot.models.graph.network import GraphNetwork

GRAPH_OPSET = 17


class _Stage(nn.Module):
    """One method of a network as a module. Edge embeddings cross stages in float16, as they dominate memory."""

    def __init__(self, network: nn.Module, method: Callable[..., Any], float16_outputs: tuple[int, ...]) -> None:
        super().__init__()
        self.network, self.method, self.float16_outputs = network, method, float16_outputs

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        outputs = self.method(*(x.float() if x.dtype == torch.float16 else x for x in inputs))
        outputs = outputs if isinstance(outputs, tuple) else (outputs,)
        return tuple(x.half() if index in self.float16_outputs else x for index, x in enumerate(outputs))


@torch.no_grad()
def export_stages(network: "GraphNetwork") -> dict[str, bytes]:
    """Return the ONNX graph of each stage, by member name."""
    files = {}

    def export_stage(
        name: str, method: Callable[..., Any], *inputs: Tensor, float16_outputs: tuple[int, ...] = ()
    ) -> tuple[Tensor, ...]:
        stage = _Stage(network, method, float16_outputs)
        files[f"{name}.onnx"] = trace_to_onnx(stage, {f"in{index}": x for index, x in enumerate(inputs)}, GRAPH_OPSET)
        return stage(*inputs)

    row_count = 5
    rows = torch.zeros(row_count, NEAR, dtype=torch.int32)
    node_width, edge_width = get_feature_counts(network.config.priors)
    samples = torch.zeros(row_count, node_width), torch.zeros(row_count, NEAR + FAR, edge_width)
    state, edges, _ = export_stage("embed", network.embed, *samples, float16_outputs=(1, 2))
    if network.config.image:
        export_stage(
            "fuse", network.fuse, state, torch.zeros(2, SIDE, SIDE), rows[:, 0].long(), torch.zeros(row_count, 2)
        )
    for depth, block in enumerate(network.blocks):
        assert isinstance(block, Block)
        export_stage(
            f"update{depth}", block.update, state, *export_stage(f"publish{depth}", block.publish, state), edges, rows
        )
    _, _, centres, target, keys = export_stage("describe", network.head.describe, state, torch.zeros(row_count, 4))
    export_stage("links", network.head.links, target, keys, centres, keys, centres, edges, rows)
    return files
