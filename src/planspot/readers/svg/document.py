"""The element tree of an SVG file and its internal links. No external resource is opened."""

import base64
import io
import re
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import svgelements

from planspot.core import ReadError
from planspot.readers.limits import check_depth, check_strokes
from planspot.readers.plot.paths import MAX_COORDINATE, Affine
from planspot.readers.svg.shapes import SHAPES, count_segments
from planspot.readers.svg.styles import StyleSheet, get_tag, parse_numbers, parse_transform

XLINK = "{http://www.w3.org/1999/xlink}"
CONTAINERS = frozenset(["svg", "g", "a", "switch"])
DEFINITIONS = frozenset(["symbol", "clipPath", "mask"])  # These are rendered only where they are referred to.
GRAPHICS = CONTAINERS | SHAPES | {"use", "text", "image", "foreignObject"}


class SvgDocument:
    """A parsed SVG file.

    Raises:
        ReadError: The file is not well-formed SVG, or a `use` refers to itself.
        LimitError: The file expands past the limits.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            # Expat never fetches an external entity, and limits entity expansion.
            self.root = ElementTree.parse(path).getroot()
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise ReadError(f"{path}: not an SVG, or a damaged or truncated one ({error})") from error
        if get_tag(self.root) != "svg":
            raise ReadError(f"{path}: not an SVG, but XML of another kind")
        self._indices = {element: index for index, element in enumerate(self.root.iter())}
        self._by_id = {element.get("id"): element for element in reversed(self._indices)}
        self._sizes: dict[Element, tuple[int, int] | None] = {}
        self._element_count = 0
        self._segment_count = 0
        self.check_expansion(self.root)
        try:
            self.styles = StyleSheet(self.root)
        except RecursionError as error:
            raise ReadError(f"{path}: its style sheet is nested too deeply") from error

    def check_expansion(self, element: Element) -> None:
        """Add the expanded size of `element`, which is about to be rendered, to the total. Raises LimitError."""
        element_count, segment_count = self._compute_expanded_size(element, 0)
        self._element_count += element_count
        self._segment_count += segment_count
        check_strokes(self.path, self._element_count, "elements")
        check_strokes(self.path, self._segment_count, "segments and characters")

    def get_name(self, element: Element) -> str:
        """Return the element's id if it resolves to the element, or else its tag and index, as in `path@17`."""
        name = element.get("id")
        return name if name and self._by_id[name] is element else f"{get_tag(element)}@{self._indices[element]}"

    def resolve_link(self, link: str | None) -> Element | None:
        """Return the element that `#id` or `url(#id)` refers to, or None."""
        match = re.fullmatch(r"""(?:url\(\s*['"]?)?#([^'")\s]+)['"]?\s*\)?""", link or "")
        return self._by_id.get(match[1]) if match else None

    def get_use_target(self, use: Element) -> Element | None:
        return self.resolve_link(get_link(use))

    def get_rendered_children(self, container: Element) -> list[Element]:
        if get_tag(container) == "switch":
            return [child for child in container if get_tag(child) in GRAPHICS and _passes_conditions(child)][:1]
        return [child for child in container if get_tag(child) in GRAPHICS]

    def _compute_expanded_size(self, element: Element, depth: int) -> tuple[int, int]:
        """Return the number of elements, and of segments and characters, after expanding every `use`."""
        if element not in self._sizes:
            tag = get_tag(element)
            check_depth(self.path, depth, "groups")
            self._sizes[element] = None
            if tag in SHAPES:
                self._sizes[element] = 1, count_segments(element)
            elif tag == "text":
                self._sizes[element] = len(list(element.iter())), sum(map(len, element.itertext()))
            else:
                children = self.get_rendered_children(element) if tag in CONTAINERS | DEFINITIONS else []
                if tag == "use" and (target := self.get_use_target(element)) is not None:
                    children = [target]
                sizes = [self._compute_expanded_size(child, depth + 1) for child in children]
                self._sizes[element] = 1 + sum(size[0] for size in sizes), sum(size[1] for size in sizes)
        if (size := self._sizes[element]) is None:
            raise ReadError(f"{self.path}: the element {self.get_name(element)} uses itself")
        return size


def get_link(element: Element) -> str:
    return element.get("href") or element.get(f"{XLINK}href", "")


def inspect_embedded_image(link: str) -> tuple[tuple[int, int], bool]:
    """Return the pixel size of a PNG or JPEG in a `data:` link, and whether its header declares it opaque.

    Any other link gives (0, 0) and False.
    """
    from PIL import Image

    try:
        data = base64.b64decode(link.partition(",")[2] if link.startswith("data:") else "")
        with Image.open(io.BytesIO(data), formats=["PNG", "JPEG"]) as image:
            return image.size, not image.has_transparency_data
    except (ValueError, OSError, Image.DecompressionBombError):
        return (0, 0), False


def _passes_conditions(element: Element) -> bool:
    """Return whether a browser set to English, without extensions, renders this child of a `switch`."""
    languages = [tag.strip().partition("-")[0] for tag in element.get("systemLanguage", "en").split(",")]
    return "requiredExtensions" not in element.attrib and "en" in languages


def parse_view_box(element: Element) -> list[float] | None:
    box = parse_numbers(element.get("viewBox"))
    return box if len(box) == 4 and max(map(abs, box)) < MAX_COORDINATE and min(box[2:]) > 1 / MAX_COORDINATE else None


def compute_viewport(element: Element, width: float, height: float) -> tuple[Affine, tuple[float, float]]:
    """Return the map that fits the element's `viewBox` into `width` × `height`, and the size in its own units."""
    if not (box := parse_view_box(element)):
        return Affine(), (width, height)
    fit = svgelements.Viewbox.viewbox_transform(0, 0, width, height, *box, element.get("preserveAspectRatio"))
    return parse_transform(fit), (box[2], box[3])
