"""The hyperparameters of a tiled network."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import MinLen

from planspot.core import PlanspotError
from planspot.models.settings import ModelConfig, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, Sizes

Feature = Literal["position", "angle", "polar_angle", "direction", "length", "log_length", "shape", "lineweight"]
POINT_ENCODERS = ("ptv1", "ptv2", "ptv3")
GRAPH_ENCODERS = ("neighbours", "graph")
GROUP_WIDTH = 8  # Channels that share one weight of vector attention.


@dataclass(frozen=True)
class TiledModelConfig(ModelConfig):
    """The defaults are DPSS at the paper's size."""

    ARCHITECTURE = "tiled"

    chunk_mm: PositiveFloat = 14_000.0
    most_strokes: PositiveInt = 16_384  # Of a denser chunk, the network gets the longest strokes.
    features: Annotated[tuple[Feature, ...], MinLen(1)] = ("position", "angle", "length", "shape", "lineweight")
    layer_prior: bool = False
    colour_prior: bool = False

    # The point pathway: a Point Transformer U-Net, attention among neighbours, or graph attention.
    encoder: Literal["ptv1", "ptv2", "ptv3", "neighbours", "graph", "none"] = "ptv2"
    widths: Sizes = (64, 128, 256, 512, 1024)  # One per level; a graph encoder has one level.
    depths: Sizes = (1, 2, 3, 5, 2)  # Blocks per level, or per stage of a graph encoder.
    neighbours: PositiveInt = 16
    cell_mm: PositiveFloat = 300.0  # Of the first grid pooling.
    cell_growth: PositiveFloat = 2.5
    spacing_mm: PositiveFloat = 14.0  # Between the dense points of ptv3.
    patch: PositiveInt = 256  # Points that attend to each other in ptv3.
    attention_heads: PositiveInt = 8

    # The image pathway: HRNetV2.
    pixels: NonNegativeInt = 700  # 0 disables it.
    image_width: PositiveInt = 48
    image_stem: PositiveInt = 64
    image_blocks: PositiveInt = 4
    image_modules: Sizes = (1, 4, 3)  # Per stage after the first.
    image_norm: Literal["group", "frozen"] = "group"  # Pretrained weights require frozen batch norms.
    fusion: Literal["gate", "concat"] = "gate"

    head: Literal["queries", "votes", "links"] = "queries"
    queries: PositiveInt = 800
    decoder_width: PositiveInt = 256
    visits: Annotated[tuple[NonNegativeInt, ...], MinLen(1)] = (4, 3, 2, 1)  # The level each decoder layer attends to.
    rounds: PositiveInt = 3
    dropout: NonNegativeFloat = 0.1
    guides: bool = True
    anchored: bool = False  # Initialise queries from strokes sampled across the chunk, which shortens training.

    @property
    def has_priors(self) -> bool:
        return self.layer_prior or self.colour_prior

    def check_consistency(self) -> None:
        """Raise PlanspotError if the fields contradict each other."""
        is_graph = self.encoder in GRAPH_ENCODERS
        has_queries = self.head == "queries"
        divisor = GROUP_WIDTH if self.encoder in ("ptv1", "ptv2", "none") else self.attention_heads
        multiple = 2 * self.attention_heads
        level_count = len(self.widths)
        deepest = max(self.visits)
        min_pixels = 8 << len(self.image_modules)
        violations = {
            "a graph encoder has one width": is_graph and level_count != 1,
            "widths and depths must be equally long": not is_graph and level_count != len(self.depths),
            f"widths must be multiples of {divisor}": any(width % divisor for width in self.widths),
            f"decoder_width must be a multiple of {multiple}": has_queries and self.decoder_width % multiple,
            f"visits must be below the number of levels, {level_count}": has_queries and deepest >= level_count,
            'head = "links" needs a graph encoder': self.head == "links" and not is_graph,
            'encoder = "none" needs pixels': self.encoder == "none" and not self.pixels,
            f"pixels must be 0, or at least {min_pixels}": 0 < self.pixels < min_pixels,
            "dropout must be below 1": self.dropout >= 1,
        }
        for message, is_violated in violations.items():
            if is_violated:
                raise PlanspotError(f"recipe: {message}")
