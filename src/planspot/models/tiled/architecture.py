"""The registry entry of the tiled architecture."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from planspot.core import Taxonomy
from planspot.models.architecture import Architecture, Sampler, Spotter
from planspot.models.model_file import ModelFile
from planspot.models.settings import Settings
from planspot.models.tiled.config import TiledModelConfig
from planspot.models.tiled.inference import TiledSpotter
from planspot.models.tiled.presets import TILED_PRESETS

if TYPE_CHECKING:
    from planspot.models.network import Network
    from planspot.models.samples import Augmenter, SampleSource

OPTIMISER_SETTINGS = ("windows", "rate", "decay", "optimiser", "schedule", "clip", "average_steps")


class TiledArchitecture(Architecture[TiledModelConfig]):
    config_type = TiledModelConfig
    presets = TILED_PRESETS
    unused_settings = ("window_pieces", "windows_per_plan", "streams")
    inherited_settings = (*OPTIMISER_SETTINGS, "augmentation", "loss")

    def make_spotter(self, model: ModelFile[TiledModelConfig]) -> Spotter:
        return TiledSpotter.from_model(model)

    def build_network(self, config: TiledModelConfig, taxonomy: Taxonomy) -> "Network":
        from planspot.models.tiled.network import TiledNetwork

        return TiledNetwork(config, taxonomy)

    def make_sampler(self, sources: "Sequence[SampleSource]", augmenter: "Augmenter", settings: Settings) -> Sampler:
        from planspot.models.tiled.sampler import ChunkSampler

        return ChunkSampler(sources, augmenter, settings)

    def make_fine_tuning_settings(self, config: TiledModelConfig) -> Settings:
        return Settings(config, steps=400)

    def adapt_to_base(self, settings: Settings, base_config: TiledModelConfig) -> Settings:
        if not base_config.pixels:
            return settings
        config = replace(settings.recipe, image_norm=base_config.image_norm)
        return replace(settings, recipe=config, image_weights="none")

    def resolve_settings(self, settings: Settings) -> Settings:
        settings.recipe.check_consistency()
        if settings.image_weights == "none":
            return settings
        return replace(settings, recipe=replace(settings.recipe, image_norm="frozen"))
