"""The interface of a model architecture.

To add one, write a sub-package with a `ModelConfig`, a `Spotter`, a `Network` and an `Architecture` that builds them,
and list that `Architecture` in `registry.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Generic, Protocol

from planspot.core import Drawing, Spotting, Taxonomy
from planspot.models.model_file import ModelFile
from planspot.models.settings import Config, Settings
from planspot.models.symbol_model import SymbolModel
from planspot.rules import NameTable

if TYPE_CHECKING:
    from planspot.models.network import Network
    from planspot.models.samples import Augmenter, SampleSource


class Spotter(Protocol):
    """A loaded model that labels whole drawings."""

    taxonomy: Taxonomy

    def spot(self, drawing: Drawing, names: NameTable | None = None) -> Spotting:
        """Label every stroke: from geometry alone, or also from layers, blocks and entity types if given `names`."""


class Sampler(Protocol):
    """A source of batches. A batch depends on the seed and the step alone, so that a run resumes exactly."""

    def sample_batch(self, step: int, rank: int = 0, world_size: int = 1) -> list:
        """Return the examples of `step` that belong to process `rank` of `world_size`."""


class Architecture(ABC, Generic[Config]):
    """A family of networks. Only `build_network` may import torch.

    Attributes:
        config_type: The class of `Settings.recipe` and `ModelFile.config`.
        presets: Training settings by preset name.
        unused_settings: Fields of `Settings` that this architecture ignores, and that a user therefore may not set.
        inherited_settings: Fields of `Settings` that fine-tuning takes from the base model's training record.
    """

    config_type: type[Config]
    presets: Mapping[str, Settings]
    unused_settings: tuple[str, ...] = ()
    inherited_settings: tuple[str, ...] = ()

    @abstractmethod
    def make_spotter(self, model: ModelFile[Config]) -> Spotter:
        """Return a spotter that runs the ONNX graphs of `model`."""

    @abstractmethod
    def build_network(self, config: Config, taxonomy: Taxonomy) -> "Network":
        """Return a network with random weights."""

    @abstractmethod
    def make_sampler(self, sources: "Sequence[SampleSource]", augmenter: "Augmenter", settings: Settings) -> Sampler:
        """Return the sampler whose batches `Network.compute_losses` takes."""

    @abstractmethod
    def make_fine_tuning_settings(self, config: Config) -> Settings:
        """Return the default settings for fine-tuning a model with `config`."""

    def adapt_to_base(self, settings: Settings, base_config: Config) -> Settings:
        """Return `settings` changed so that the weights of a base model with `base_config` remain valid."""
        return settings

    def resolve_settings(self, settings: Settings) -> Settings:
        """Return `settings` with dependent values filled in.

        Raises:
            PlanspotError: The values are inconsistent.
        """
        return settings

    def fit_symbol_model(self, model: ModelFile[Config], truths: Iterable[Spotting]) -> SymbolModel | None:
        """Return a symbol model for the network of `model`, or None if there is none or `truths` are too few."""
        return None
