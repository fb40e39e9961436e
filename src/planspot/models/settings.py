"""The settings of a training run. Field names are TOML keys, and are stored in models and checkpoints.

`training.config` validates user input against the annotations.
"""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Generic, Literal, Self, TypeVar

from annotated_types import Ge, Gt, Le, MinLen

PositiveInt = Annotated[int, Gt(0)]
NonNegativeInt = Annotated[int, Ge(0)]
PositiveFloat = Annotated[float, Gt(0)]
NonNegativeFloat = Annotated[float, Ge(0)]
Probability = Annotated[float, Ge(0), Le(1)]
Sizes = Annotated[tuple[PositiveInt, ...], MinLen(1)]


@dataclass(frozen=True)
class ModelConfig:
    """The base class of a network's hyperparameters, the `[recipe]` table."""

    ARCHITECTURE: ClassVar[str]

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        """Build a config from its JSON form, in which tuples are lists."""
        return cls(**{name: tuple(value) if isinstance(value, list) else value for name, value in values.items()})

    @property
    def has_priors(self) -> bool:
        """Whether the network itself takes layers or colours as input."""
        return False


Config = TypeVar("Config", bound=ModelConfig)


@dataclass(frozen=True)
class Augmentation:
    """The probability of each transformation of a chunk."""

    flip: Probability = 0.0  # Per axis.
    turn: Probability = 0.0  # Rotation by any angle.
    scale: Probability = 0.0  # By a factor of 0.5 to 1.5.
    shift: Probability = 0.0  # By up to half a chunk.
    restyle: Probability = 0.0  # Conversion to another drafting style.
    drop_priors: Probability = 0.1  # So that a model with priors also works without them.


@dataclass(frozen=True)
class LossWeights:
    """The weights of a tiled network's losses. Each head uses a subset."""

    classes: NonNegativeFloat = 2.0
    bce: NonNegativeFloat = 7.0
    dice: NonNegativeFloat = 5.0
    no_object: NonNegativeFloat = 0.05  # An unmatched query's weight in the class loss.
    strokes: NonNegativeFloat = 1.0
    votes: NonNegativeFloat = 0.3
    links: NonNegativeFloat = 2.0


@dataclass(frozen=True)
class Settings(Generic[Config]):
    """All hyperparameters of a training run."""

    recipe: Config
    steps: PositiveInt = 2000
    windows: PositiveInt = 4  # Batch size.
    window_pieces: PositiveInt = 1200  # Graph nodes per example.
    rate: PositiveFloat = 8e-3  # Peak learning rate.
    decay: NonNegativeFloat = 0.05  # Weight decay.
    generated_share: Probability = 0.0  # Fraction of the examples that come from generated plans.
    generated_plans: NonNegativeInt = 0  # Number of distinct generated plans; 0 for no limit.
    seed: NonNegativeInt = 0
    check_every: PositiveInt = 500  # Steps between validations, each of which saves a checkpoint.
    average_steps: PositiveInt = 200  # Time constant of the moving average of the weights.
    keep_from: Probability = 0.0  # Fraction of the run before which no validation can select the final model.
    base_share: Probability = 0.0  # When fine-tuning: the weight of the base model in the saved weights.
    epochs: NonNegativeFloat = 0.0  # If positive, this determines the steps.
    fraction: Annotated[float, Gt(0), Le(1)] = 1.0  # Of the training plans.
    optimiser: Literal["muon", "adamw"] = "muon"
    schedule: Literal["trapezoid", "cosine"] = "trapezoid"
    clip: PositiveFloat = 1.0  # Maximum gradient norm.
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    # Only the graph architecture uses these. Building a plan's graph costs more than a training pass on a window.
    windows_per_plan: PositiveInt = 8
    streams: PositiveInt = 1  # Steps rotate among this many pools of plans. Equal to `workers`, none is built twice.

    # The graph architecture ignores these: its augmentation and loss weights are fixed.
    image_weights: str = "none"  # Or a name on the Hugging Face hub, or a file.
    augmentation: Augmentation = Augmentation()
    loss: LossWeights = LossWeights()
