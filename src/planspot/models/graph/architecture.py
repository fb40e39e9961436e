"""The registry entry of the graph architecture."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from planspot.core import Spotting, Taxonomy
from planspot.models.architecture import Architecture, Sampler, Spotter
from planspot.models.graph.config import GraphModelConfig
from planspot.models.graph.inference import GraphSpotter
from planspot.models.model_file import ModelFile
from planspot.models.settings import Settings
from planspot.models.symbol_model import SymbolModel

if TYPE_CHECKING:
    from planspot.models.network import Network
    from planspot.models.samples import Augmenter, SampleSource

# Sized for a CPU. Checkpoints of the default preset resume only while these values stay the same.
GRAPH_PRESET = Settings(GraphModelConfig(), steps=10_000, generated_share=0.85, check_every=1000, keep_from=0.8)
# Sized for one GPU and 16 cores.
SHIPPED_PRESET = Settings(
    GraphModelConfig(
        contexts=("block", "cell", "twins", "room", "block", "layer", "cell", "twins"), priors=True, optional_kinds=True
    ),
    steps=30_000,
    windows=24,
    window_pieces=1600,
    rate=6e-3,
    generated_share=0.88,
    check_every=10_000,
    keep_from=1.0,
    windows_per_plan=20,
    streams=15,
)


class GraphArchitecture(Architecture[GraphModelConfig]):
    config_type = GraphModelConfig
    presets: Mapping[str, Settings] = {"graph": GRAPH_PRESET, "shipped": SHIPPED_PRESET}
    unused_settings = ("image_weights", "augmentation", "loss")

    def make_spotter(self, model: ModelFile[GraphModelConfig]) -> Spotter:
        return GraphSpotter(model)

    def build_network(self, config: GraphModelConfig, taxonomy: Taxonomy) -> "Network":
        from planspot.models.graph.network import GraphNetwork

        return GraphNetwork(config, taxonomy)

    def make_sampler(self, sources: "Sequence[SampleSource]", augmenter: "Augmenter", settings: Settings) -> Sampler:
        from planspot.models.graph.sampler import WindowSampler

        return WindowSampler(sources, augmenter, settings)

    def make_fine_tuning_settings(self, config: GraphModelConfig) -> Settings:
        # Generated plans stay in the mix, so that the model retains what the new drawings do not show.
        return Settings(config, steps=400, rate=1e-3, generated_share=0.3, check_every=200, average_steps=30)

    def fit_symbol_model(self, model: ModelFile, truths: Iterable[Spotting]) -> SymbolModel | None:
        from planspot.models.graph.symbols.fitting import Observation, fit_symbol_model

        spotter = GraphSpotter(model)
        observations = (
            Observation.from_truth(spotter, truth, np.random.default_rng(index)) for index, truth in enumerate(truths)
        )
        return fit_symbol_model(filter(None, observations))
