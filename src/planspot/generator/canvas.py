"""The data that the generator's stages exchange: labelled geometry and the floor's rooms. Lengths are millimetres."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from planspot.core import Array, Box, Origin, Strokes
from planspot.generator.subjects import SUBJECTS

Use = Literal[
    "living", "dining", "kitchen", "bedroom", "bathroom", "toilet_block", "utility", "store", "balcony", "corridor",
    "lobby", "office", "open_office", "meeting", "classroom", "lecture_hall", "library", "laboratory", "restaurant",
    "shop", "hotel_room", "ward", "dormitory", "workshop", "warehouse", "garage", "car_park", "stair", "lift", "shaft",
]  # fmt: skip


@dataclass(eq=False)
class Room:
    """The rectangle from (0, 0) to (`width`, `depth`) between wall faces, in room coordinates."""

    use: Use
    width: float
    depth: float
    matrix: Array  # Room to plan coordinates.
    obstacles: list[Box] = field(default_factory=list)  # Door swings, columns and stairs, in room coordinates.


@dataclass(eq=False)
class Floor:
    """The input of the furnishing and clutter stages."""

    building: str
    rooms: list[Room]
    footprint: Box  # Bounding box of the exterior walls, in plan coordinates.
    paper_scale: float  # 100 for 1:100. Tag and text sizes are proportional to it.


@dataclass(frozen=True, eq=False)
class PlacedSymbol:
    """Strokes of one class with their placement. For a countable class they form one instance."""

    class_name: str  # A class or kind of the taxonomy.
    strokes: Strokes  # In local coordinates. Symbols that share this object become references to one block.
    matrix: Array  # Local to plan coordinates.
    origin: Origin
    subject: str = ""  # A key of SUBJECTS, where the class or kind does not say what the symbol depicts.
    shares_block: bool = False  # Whether it is in the block reference, and on the layer, of the preceding symbol.


@dataclass(frozen=True)
class TextItem:
    """One line of text, anchored at the left end of its baseline."""

    content: str
    x: float
    y: float
    height: float
    angle: float
    class_name: str  # Determines the layer.


@dataclass
class Canvas:
    """The labelled symbols and texts of a plan, in drawing order."""

    symbols: list[PlacedSymbol] = field(default_factory=list)
    texts: list[TextItem] = field(default_factory=list)

    def add_symbol(
        self,
        class_name: str,
        strokes: Strokes,
        matrix: Array | None = None,
        origin: Origin = Origin.PLAIN,
        *,
        shares_block: bool = False,
    ) -> None:
        """Add `strokes`, placed by `matrix` (default: identity). Empty `strokes` are ignored.

        `class_name` is a class, a kind or a key of SUBJECTS.
        """
        if len(strokes):
            subject = class_name if class_name in SUBJECTS else ""
            class_name = SUBJECTS[subject].class_name if subject else class_name
            matrix = np.eye(3) if matrix is None else matrix
            self.symbols.append(PlacedSymbol(class_name, strokes, matrix, origin, subject, shares_block))

    def add_text(
        self, content: str, x: float, y: float, height: float, angle: float = 0, class_name: str = "label"
    ) -> None:
        self.texts.append(TextItem(content, x, y, height, angle, class_name))
