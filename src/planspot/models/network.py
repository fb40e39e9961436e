"""The base class of all networks, and the torch helpers that they share. Requires the `train` extra."""

import io
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Generic

import safetensors.torch
import torch
from torch import Tensor, nn

from planspot.core import PlanspotError, Taxonomy
from planspot.models.architecture import Spotter
from planspot.models.decoding import ScoreCalibrator
from planspot.models.model_file import WEIGHTS_MEMBER, ModelFile
from planspot.models.registry import get_architecture
from planspot.models.settings import Config, ModelConfig, Settings

Tensors = dict[str, Tensor]


class Network(nn.Module, ABC, Generic[Config]):
    """What training needs from the network of any architecture.

    Attribute names are the keys of stored weights. Parameters with one row per class or kind must be named as
    `training.transfer` expects, so that fine-tuning can match their rows by name.
    """

    STORES_FLOAT16 = False  # Whether the model file holds the weights at half precision.
    HAS_STATIC_SHAPES = False  # Whether most training examples have the same size.

    def __init__(self, config: Config, taxonomy: Taxonomy) -> None:
        super().__init__()
        self.config = config
        self.taxonomy = taxonomy

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @abstractmethod
    def compute_losses(self, batch: Sequence, settings: Settings) -> Iterator[tuple[float, Tensors]]:
        """Run `batch` in one or more forward passes. Yield each one's fraction of the batch and unweighted losses."""

    @abstractmethod
    def get_loss_weights(self, settings: Settings) -> Mapping[str, float]:
        """Return the weight of each loss that `compute_losses` yields."""

    @abstractmethod
    def export_graphs(self) -> dict[str, bytes]:
        """Return the ONNX graphs by member name. The network is on the CPU, in evaluation mode."""

    def get_collate_function(self) -> Callable[[Sequence], list]:
        """Return the function that a worker process applies to a sampled batch. It must not use the device."""
        return list

    def load_pretrained(self, settings: Settings) -> None:
        """Load the pretrained backbone that `settings` names, if any."""

    def make_spotter(self, calibrator: ScoreCalibrator | None = None) -> Spotter:
        """Return a spotter with the current weights, for validation."""
        return get_architecture(self.config).make_spotter(self.to_model_file(calibrator or ScoreCalibrator(), {}))

    def to_model_file(self, calibrator: ScoreCalibrator, training: dict[str, Any]) -> ModelFile[Config]:
        """Export the network, with the record `training`."""
        weights = {name: value.detach().cpu().contiguous() for name, value in self.state_dict().items()}
        if self.STORES_FLOAT16:
            weights = {name: value.half() for name, value in weights.items()}
        # The graphs are traced from the stored weights, so that both copies in the file are the same model.
        stored = type(self)(self.config, self.taxonomy).eval()
        stored.load_state_dict(weights)
        members = stored.export_graphs() | {WEIGHTS_MEMBER: safetensors.torch.save(weights)}
        return ModelFile(self.config, self.taxonomy, calibrator, training, members)


def build_network(config: ModelConfig, taxonomy: Taxonomy) -> Network:
    """Return a network with random weights, as in `build_network(find_preset("dpss").recipe, taxonomy)`."""
    return get_architecture(config).build_network(config, taxonomy)


def load_network(model: ModelFile) -> Network:
    """Return the network with the weights of `model`.

    Raises:
        PlanspotError: The weights are missing or do not match the config.
    """
    network = build_network(model.config, model.taxonomy)
    try:
        network.load_state_dict(safetensors.torch.load(model.members[WEIGHTS_MEMBER]))
    except (safetensors.SafetensorError, KeyError, RuntimeError) as error:
        raise PlanspotError("the model is damaged: its weights do not fit its recipe") from error
    return network


def make_mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def gather_rows(table: Tensor, rows: Tensor) -> Tensor:
    """Return `table[rows]`, with a backward pass that is several times faster than that of indexing."""
    return table.index_select(0, rows.flatten()).view(-1, *rows.shape[1:], table.shape[1])


def sample_bilinear(maps: Tensor, tile: Tensor, position: Tensor) -> Tensor:
    """Sample maps, shape (tiles, channels, height, width), at (x, y) positions. Pixel centres lie at halves."""
    _, channels, height, width = maps.shape
    table = maps.permute(0, 2, 3, 1).reshape(-1, channels)
    position = torch.minimum((position - 0.5).clamp(min=0), position.new_tensor([width, height]) - 1.001)
    (column, row), (x, y) = position.long().T, (position - position.floor()).T
    corners = ((tile * height + row) * width + column)[:, None] + tile.new_tensor([0, 1, width, width + 1])
    weights = torch.stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y], 1)
    return (gather_rows(table, corners) * weights[..., None].to(table.dtype)).sum(1)


def make_gate(point_width: int, image_width: int, hidden: int = 16) -> nn.Sequential:
    """Build the gate of DPSS: one logit per primitive that weights its image features."""
    return nn.Sequential(nn.Linear(point_width + image_width, hidden), nn.Tanh(), nn.Linear(hidden, 1))


def trace_to_onnx(module: nn.Module, inputs: dict[str, Tensor], opset: int, outputs: list[str] | None = None) -> bytes:
    """Export `module` as an ONNX graph whose inputs, except "image", have a dynamic first axis."""
    file = io.BytesIO()
    # The TorchScript exporter is deprecated, but takes milliseconds per stage where the default takes seconds.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module,
            tuple(x.clone() for x in inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {0: f"rows_{name}"} for name in inputs if name != "image"},
            opset_version=opset,
            dynamo=False,
        )
    return file.getvalue()
