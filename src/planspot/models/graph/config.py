"""The hyperparameters of a graph network."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import MinLen

from planspot.models.settings import ModelConfig, PositiveInt

# See `nodes.find_groups` and `Graph.with_priors`.
GroupName = Literal["run", "contact", "twins", "cell", "room", "zone", "layer", "block"]
DEFAULT_CONTEXTS: tuple[GroupName, ...] = ("contact", "cell", "twins", "room", "contact", "zone", "cell", "twins")


@dataclass(frozen=True)
class GraphModelConfig(ModelConfig):
    """The defaults are those of model files that lack the key, so they must not change."""

    ARCHITECTURE = "graph"

    width: PositiveInt = 128
    message_width: PositiveInt = 64
    context_width: PositiveInt = 48
    # One block per entry, which names the group that the block pools over in addition to the chain.
    contexts: Annotated[tuple[GroupName, ...], MinLen(1)] = DEFAULT_CONTEXTS
    partners: bool = True  # Search for parallel and equally long neighbours as well as for the nearest.
    points: bool = True  # Pass messages between neighbours.
    image: bool = False  # Add the image pathway.
    priors: bool = False  # Take as input which strokes share a layer or a block reference.
    optional_kinds: bool = False  # Predict "no kind" as one more outcome, whose logit is 0.

    @property
    def has_priors(self) -> bool:
        return self.priors

    @property
    def fusion_depth(self) -> int | None:
        """The block before which image features are fused: early enough for them to propagate."""
        return len(self.contexts) // 4 if self.image else None
