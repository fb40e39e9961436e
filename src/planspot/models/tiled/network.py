"""The tiled network: the pathways, their fusion and a head, as the config selects them."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from planspot.core import Array, Drawing, Strokes, Taxonomy
from planspot.models.decoding import ScoreCalibrator
from planspot.models.network import Network, Tensors, gather_rows, trace_to_onnx
from planspot.models.settings import Settings
from planspot.models.tiled.config import GRAPH_ENCODERS, POINT_ENCODERS, TiledModelConfig
from planspot.models.tiled.encoders import GraphEncoder, PointUNet
from planspot.models.tiled.features import ChunkInputs, compute_chunk_inputs, count_features
from planspot.models.tiled.heads import EdgeHead, QueryDecoder, VoteHead
from planspot.models.tiled.hrnet import HRNet, load_hrnet_weights
from planspot.models.tiled.inference import GRAPH_MEMBER, TiledSpotter
from planspot.models.tiled.layers import ConcatFusion, LayerPooling, as_tensors, make_dense, pool_max, pool_mean
from planspot.models.tiled.losses import compute_chunk_losses

TILED_OPSET = 18  # The first with scatter by maximum.
TRACE_STROKE_COUNT = 40


class TiledNetwork(Network[TiledModelConfig]):
    """Processes one chunk. Image features are fused after a point encoder, and are input to any other encoder."""

    def __init__(self, config: TiledModelConfig, taxonomy: Taxonomy) -> None:
        super().__init__(config, taxonomy)
        width, features = config.widths[0], count_features(config)
        if config.pixels:
            self.image = HRNet(config)
            self.image_out = nn.Linear(sum(self.image.widths), width)
        if config.encoder in POINT_ENCODERS:
            self.points = PointUNet(features + 2 * (config.encoder == "ptv3"), config)
            if config.pixels:
                self.fusion, width = ConcatFusion(width, config.fusion == "gate"), 2 * width
        elif config.encoder in GRAPH_ENCODERS:
            self.graph = GraphEncoder(features + width * bool(config.pixels), config)
        else:
            self.alone = make_dense(width, width)
        if config.layer_prior:
            self.layer_pooling = LayerPooling(width)
        self.head: nn.Module
        if config.head == "queries":
            coarser = config.widths[1:] if config.encoder in POINT_ENCODERS else [width] * (len(config.widths) - 1)
            self.head = QueryDecoder([width, *coarser], len(taxonomy), config)
        elif config.head == "votes":
            self.head = VoteHead(width, len(taxonomy))
        else:
            self.head = EdgeHead(width, config.attention_heads, len(taxonomy))

    def _encode_points(self, features: Tensor, inputs: Tensors) -> list[Tensor]:
        """Return the stroke states, followed by the point states of each coarser level."""
        if self.config.encoder != "ptv3":
            return self.points(features, inputs)
        stroke, group_count = inputs["stroke"], features.shape[0]
        positions = (inputs["positions0"] - 0.5).to(features.dtype)
        points, *coarser = self.points(torch.cat([gather_rows(features, stroke), positions], 1), inputs)
        return [pool_mean(points, stroke, group_count) + pool_max(points, stroke, group_count), *coarser]

    def _decode_queries(self, state: Tensor, coarser: list[Tensor], inputs: Tensors) -> Tensors:
        levels, self_index = range(1, len(self.config.widths)), torch.arange(state.shape[0], device=state.device)
        ancestors, positions = ([inputs[f"{name}{level}"] for level in levels] for name in ("owner", "positions"))
        # Without a point encoder, a coarse point is the mean of its strokes.
        coarser = coarser or [pool_mean(state, o, p.shape[0]) for o, p in zip(ancestors, positions, strict=True)]
        return self.head([state, *coarser], [self_index, *ancestors], [inputs["centres"], *positions], inputs)

    def forward(self, inputs: Tensors) -> Tensors:
        config, dtype = self.config, next(self.parameters()).dtype
        features, coarser, attention = inputs["features"].to(dtype), [], None
        image_features = (
            [self.image_out(self.image(inputs["image"].to(dtype), inputs["centres"]))] if config.pixels else []
        )
        if config.encoder in POINT_ENCODERS:
            state, *coarser = self._encode_points(features, inputs)
            state = self.fusion(state, *image_features) if image_features else state
        elif config.encoder in GRAPH_ENCODERS:
            state, attention = self.graph(torch.cat([features, *image_features], 1), inputs)
        else:
            state = self.alone(*image_features)
        if config.layer_prior:
            state = self.layer_pooling(state, inputs["layer"])
        if config.head == "queries":
            return self._decode_queries(state, coarser, inputs)
        return self.head(state) if config.head == "votes" else self.head(state, attention, inputs["neighbours0"])

    def infer(self, inputs: Tensors) -> Tensors:
        """Return the outputs that spotting needs: for a query decoder, only its last stage."""
        outputs = self(inputs)
        return {name: outputs[name][-1] for name in ("classes", "masks")} if "masks" in outputs else outputs

    def compute_losses(self, batch: Sequence, settings: Settings) -> Iterator[tuple[float, Tensors]]:
        for example in batch:
            torch.manual_seed(example.seed)
            inputs = as_tensors(example.inputs, self.device)
            losses = compute_chunk_losses(self(inputs), inputs, example, self.config, self.taxonomy, settings.loss)
            yield 1 / len(batch), losses

    def get_loss_weights(self, settings: Settings) -> Mapping[str, float]:
        return vars(settings.loss)

    def load_pretrained(self, settings: Settings) -> None:
        if self.config.pixels and settings.image_weights != "none":
            load_hrnet_weights(self.image, settings.image_weights)

    def make_spotter(self, calibrator: ScoreCalibrator | None = None) -> TiledSpotter:
        """Return a spotter that runs the network on its own device, without an export."""

        @torch.no_grad()
        def run_network(inputs: ChunkInputs) -> dict[str, Array]:
            return {name: output.cpu().numpy() for name, output in self.infer(as_tensors(inputs, self.device)).items()}

        return TiledSpotter(self.config, self.taxonomy, run_network)

    @torch.no_grad()
    def export_graphs(self) -> dict[str, bytes]:
        starts = np.random.default_rng(0).uniform(0, 0.9 * self.config.chunk_mm, (TRACE_STROKE_COUNT, 2))
        sample = Drawing.of(Strokes.lines(starts, starts + self.config.chunk_mm / 100))
        inputs = as_tensors(compute_chunk_inputs(sample, self.config), self.device)
        module = _PositionalAdapter(self, list(inputs)).eval()
        return {GRAPH_MEMBER: trace_to_onnx(module, inputs, TILED_OPSET, list(self.infer(inputs)))}


class _PositionalAdapter(nn.Module):
    """Expose `TiledNetwork.infer` with the positional inputs and outputs that the exporter requires."""

    def __init__(self, network: TiledNetwork, input_names: list[str]) -> None:
        super().__init__()
        self.network = network
        self.input_names = input_names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network.infer(dict(zip(self.input_names, inputs, strict=True))).values())
