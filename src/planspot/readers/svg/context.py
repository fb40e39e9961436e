"""The state that an SVG element inherits from its ancestors."""

from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from planspot.readers.plot.canvas import MIN_OPACITY
from planspot.readers.plot.paths import Affine
from planspot.readers.svg.styles import Style, get_font_size, parse_length, resolve_paint


@dataclass(slots=True)
class Context:
    matrix: Affine
    viewport: tuple[float, float]
    style: Style = field(default_factory=dict)
    layer: str = ""
    clip: int = -1
    reference: int = -1
    depth: int = 0
    opacity: float = 1.0
    is_blended: bool = False
    is_measuring: bool = False  # Only the bounding box is needed, which clips do not affect.
    is_clip_path: bool = False  # Only the geometry matters, not its paint.

    def parse_length(self, text: str | None, axis: int, default: float = 0.0) -> float:
        """Return a length along x (`axis` 0) or y (1) in user units."""
        return parse_length(text, self.viewport[axis], default, get_font_size(self.style)) if text else default

    def parse_offset(self, element: Element) -> Affine:
        return Affine(e=self.parse_length(element.get("x"), 0), f=self.parse_length(element.get("y"), 1))

    def resolve_paints(self) -> list[tuple[int | None, float]]:
        """Return the colour and opacity of the stroke, then of the fill. The colour is None if it does not show."""
        if self.is_clip_path:
            return [(None, 0.0), (0, 1.0)]
        paints = resolve_paint(self.style, "stroke", "none"), resolve_paint(self.style, "fill", "black")
        return [
            (colour if alpha * self.opacity >= MIN_OPACITY else None, alpha * self.opacity) for colour, alpha in paints
        ]
