"""`Document`: a CAD file before block expansion, which the DXF and DWG parsers fill through a `DocumentBuilder`."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from planspot.core import Array, Diagnostic, Origin
from planspot.readers.cad.shapes import Z_AXIS, Point, Shapes

BY_LAYER, BY_BLOCK = -1, -2
MAX_LINEWEIGHT = 211
MIN_WHITE_CHANNEL = 250
MODEL_SPACE, PAPER_SPACE = "*model_space", "*paper_space"
HIDDEN = "hidden"  # the key under which hidden entities are counted as skipped
# Exceptions that malformed values raise during parsing. The entity is counted as skipped, and parsing continues.
PARSE_ERRORS = (ValueError, LookupError, ArithmeticError, TypeError)
# Millimetres for each value of $INSUNITS that a building could be drawn in.
MM_PER_UNIT = {1: 25.4, 2: 304.8, 4: 1.0, 5: 10.0, 6: 1000.0, 7: 1e6, 10: 914.4, 14: 100.0}
MM_PER_UNIT |= {21: 1_200_000 / 3937, 22: 100_000 / 3937, 23: 3_600_000 / 3937}  # US survey foot, inch and yard
MAX_HANDLE_LENGTH = 32
NON_PLOTTING_LAYER = "defpoints"  # never plots, whatever its flag
# AutoCAD saves each scale of an annotative object on a layer such as `DIMS @ 100`, and merges them again on opening.
SCALE_LAYER = re.compile(r" @ [\d.]+$")
TRANSPARENCY_APPLICATION = "AcCmTransparency"
VIEWPORT_OFF = 0x20000
# Entities whose proxy graphics are only the frame of a picture.
PICTURE_KINDS = frozenset({"IMAGE", "PDFUNDERLAY", "DWFUNDERLAY", "DGNUNDERLAY", "OLE2FRAME"})


class Style(NamedTuple):
    """The display properties of an entity. Every field except `layer` may be BY_LAYER or BY_BLOCK."""

    layer: int = 0
    colour: int = BY_LAYER  # 0xRRGGBB
    linetype: int = BY_LAYER
    lineweight: int = BY_LAYER  # hundredths of a millimetre


@dataclass
class Layer:
    name: str
    colour: int = 0
    linetype: int = 0
    lineweight: int = 0
    off: bool = False  # hides the layer's entities
    frozen: bool = False  # also hides the whole of each block reference on it
    plots: bool = True
    is_transparent: bool = False
    defined: bool = False


@dataclass
class Block:
    name: str
    base: Point = (0.0, 0.0, 0.0)
    defined: bool = False
    is_layout: bool = False
    attached_path: str | None = None  # the path saved in an xref
    is_overlay: bool = False
    diagnostic: Diagnostic | None = None  # reported only if the block is inserted
    skipped: Counter[str] = field(default_factory=Counter)


class Insert(NamedTuple):
    entity: int
    block: int
    position: Point = (0.0, 0.0, 0.0)
    scale: Point = (1.0, 1.0, 1.0)
    angle: float = 0.0
    grid: tuple[int, int] = (1, 1)  # columns and rows
    spacing: tuple[float, float] = (0.0, 0.0)
    is_grid_only: bool = False  # the content is repeated on the grid, but not transformed


class Viewport(NamedTuple):
    """A layout's window on model space."""

    block: int
    paper_centre: Point
    paper_size: tuple[float, float]
    view_centre: Point  # in display coordinates: relative to `target`, and rotated by `twist` radians
    view_height: float
    target: Point
    twist: float
    frozen_layers: frozenset[int]

    def contains_points(self, points: Array) -> Array:
        """Return whether the window contains each of the model space `points`, shape (n, 2)."""
        display = ((points - self.target[:2]) @ [1, 1j]) * np.exp(1j * self.twist) - complex(*self.view_centre[:2])
        width = self.view_height * self.paper_size[0] / self.paper_size[1]
        return (abs(display.real) <= width / 2) & (abs(display.imag) <= self.view_height / 2)


class Text(NamedTuple):
    entity: int
    content: str
    position: Point
    height: float
    angle: float
    non_white_content: str | None = None  # set if formatting codes make a part of `content` white


class Clip(NamedTuple):
    """The boundary of a clipped block reference, in the block's coordinates. An inverted one has a keyhole."""

    corners: Sequence[Sequence[float]]

    @staticmethod
    def from_filter(corners: Sequence[Sequence[float]], to_block: Sequence[float]) -> "Clip":
        """Build a clip from a SPATIAL_FILTER's corners (two define a rectangle) and 3 × 4 inverse insert matrix."""
        if len(corners) == 2:
            (x0, y0), (x1, y1) = corners
            corners = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
        xx, xy, _, dx, yx, yy, _, dy = to_block[:8]
        return Clip([(xx * x + xy * y + dx, yx * x + yy * y + dy) for x, y in corners])


class Document:
    """The tables of a CAD file. Shapes, texts and inserts refer to an entity by its index in order of addition."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.layers = [Layer("0")]
        self.linetypes = ["Continuous"]
        self.blocks: list[Block] = []
        self.styles: dict[Style, int] = {}
        self.handles: list[str] = []
        self.entities = array("i")  # block, style and origin of each
        self.normals: dict[int, Point] = {}  # extrusion direction by entity index, if it is not Z_AXIS
        self.shapes = Shapes()
        self.texts: list[Text] = []
        self.inserts: list[Insert] = []
        self.clips: dict[int, Clip] = {}
        self.wipeouts: list[int] = []  # entities whose shapes are the boundary of a mask, and are not drawn
        self.opaque_fills: list[int] = []  # entities whose shapes are the boundary of a solid fill
        self.sort_handles: dict[int, str] = {}  # by entity; they replace its handle in the drawing order
        self.parents: dict[int, int] = {}  # the block reference's entity, by the entity of an attribute
        self.viewports: list[Viewport] = []
        self.diagnostics: list[Diagnostic] = []
        self.layer_indices = {"0": 0}
        self.linetype_indices = {"continuous": 0, "": BY_LAYER, "bylayer": BY_LAYER, "byblock": BY_BLOCK}


class DocumentBuilder:
    """Adds one file to a document: the main file, or an xref, whose layer names get `prefix`."""

    def __init__(self, document: Document, path: Path, prefix: str = "") -> None:
        self.document, self.path, self.prefix = document, path, prefix
        self.shapes = document.shapes
        self.blocks: dict[Hashable, int] = {}
        self.mm_per_unit: float | None = None
        self.entity_by_handle: dict[str, int] = {}
        self.model_space, self.paper_space = map(self.get_block_index, (MODEL_SPACE, PAPER_SPACE))
        document.blocks[self.paper_space] = Block(PAPER_SPACE, defined=True, is_layout=True)
        document.blocks[self.model_space].defined = True

    def get_block_index(self, key: Hashable, name: str = "") -> int:
        """Return the index of the block identified by `key`, creating an undefined block on first use."""
        if key not in self.blocks:
            self.blocks[key] = len(self.document.blocks)
            self.document.blocks.append(Block(name))
        return self.blocks[key]

    def get_layer_index(self, name: str) -> int:
        name = self.prefix + name if name not in ("0", "") else "0"
        index = self.document.layer_indices.setdefault(name.lower(), len(self.document.layers))
        if index == len(self.document.layers):
            is_defpoints = re.split(r"[|$]", name)[-1].lower() == NON_PLOTTING_LAYER  # also with an xref's prefix
            self.document.layers.append(Layer(name, plots=not is_defpoints))
        return index

    def define_layer(
        self, name: str, colour: int, linetype: str, lineweight: int, off: bool, frozen: bool, plots: bool
    ) -> None:
        """Set a layer's properties. The first definition wins, so the main file overrides the layers of an xref."""
        layer = self.document.layers[self.get_layer_index(name)]
        if not layer.defined:
            layer.colour, layer.lineweight = max(colour, 0), lineweight if 0 < lineweight <= MAX_LINEWEIGHT else 0
            layer.linetype = max(self._get_linetype_index(linetype), 0)
            layer.off, layer.frozen, layer.defined = off, frozen, True
            layer.plots &= plots

    def get_style_index(self, layer: str, colour: int, linetype: str, lineweight: int) -> int:
        weight = lineweight if BY_BLOCK <= lineweight <= MAX_LINEWEIGHT else 0
        style = Style(self.get_layer_index(layer), colour, self._get_linetype_index(linetype), weight)
        return self.document.styles.setdefault(style, len(self.document.styles))

    def _get_linetype_index(self, name: str) -> int:
        index = self.document.linetype_indices.setdefault(name.lower(), len(self.document.linetypes))
        if index == len(self.document.linetypes):
            self.document.linetypes.append(name)
        return index

    def add_entity(
        self, block: int, handle: str, style: int, origin: int = Origin.PLAIN, normal: Point = Z_AXIS
    ) -> int:
        """Add an entity and return its index. A missing or duplicate handle gets that index as a suffix: `#12`."""
        document = self.document
        index = len(document.handles)
        if not handle.isalnum() or len(handle) > MAX_HANDLE_LENGTH:
            handle = f"#{index}"
        elif handle in self.entity_by_handle:
            handle = f"{handle}#{index}"
        self.entity_by_handle[handle] = index
        document.handles.append(handle)
        document.entities.extend((block, style, origin))
        if normal != Z_AXIS:
            document.normals[index] = normal
        return index

    def attach_attribute(self, insert: Insert, entity: int) -> None:
        """Make `entity` an attribute of `insert`, so that it shares its visibility and repeats in each array cell."""
        document = self.document
        if max(insert.grid) <= 1:
            document.parents[entity] = insert.entity
            return
        key = "attributes", insert.entity
        if key not in self.blocks:
            block, style, _ = document.entities[3 * insert.entity : 3 * insert.entity + 3]
            grid_entity = self.add_entity(block, "", style, Origin.GLYPH, document.normals.get(insert.entity, Z_AXIS))
            document.parents[grid_entity] = insert.entity
            document.inserts.append(insert._replace(entity=grid_entity, block=self.add_block(key), is_grid_only=True))
        document.entities[3 * entity] = self.blocks[key]

    def add_block(self, key: Hashable, name: str = "") -> int:
        """Define a block that the file does not contain, such as one for proxy graphics, and return its index."""
        index = self.get_block_index(key, name)
        self.document.blocks[index].defined = True
        return index

    def add_wipeout(self, entity: int, frame: Sequence[Point], pixel_height: float, boundary: Sequence[Point]) -> None:
        """Add a mask from its `frame` (origin, u and v vectors) and its `boundary` in pixels from the top left."""
        corners = [point[:2] for point in boundary] or [(-0.5, -0.5), (0.5, 0.5)]
        if len(corners) == 2:
            (x0, y0), (x1, y1) = corners
            corners = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
        points = np.array([(1, x + 0.5, pixel_height - y - 0.5) for x, y in corners]) @ np.array(frame)
        self.shapes.add_path(entity, points.tolist(), closed=True)
        self.document.wipeouts.append(entity)

    def add_viewport(self, viewport: Viewport, direction: Point, status_flags: int) -> None:
        """Add a viewport of the main file if it shows model space from above. Each layout's first shows the paper."""
        shows_paper = math.isclose(viewport.view_height, viewport.paper_size[1], rel_tol=1e-3) and (
            math.dist(viewport.view_centre[:2], viewport.paper_centre[:2]) < 1e-3 * viewport.view_height
        )
        is_plan = math.hypot(*direction[:2]) < 1e-6 and viewport.paper_size[1] > 0
        if is_plan and not (self.prefix or shows_paper or status_flags & VIEWPORT_OFF):
            layers = self.document.layers
            frozen = frozenset(index for index in viewport.frozen_layers if not SCALE_LAYER.search(layers[index].name))
            self.document.viewports.append(viewport._replace(frozen_layers=frozen))

    def set_sort_handles(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Store the entries of a SORTENTSTABLE: pairs of entity handle and sort handle, in hexadecimal."""
        for handle, sort_handle in pairs:
            if handle in self.entity_by_handle:
                self.document.sort_handles[self.entity_by_handle[handle]] = sort_handle

    def set_units(self, insunits: int) -> None:
        self.mm_per_unit = MM_PER_UNIT.get(insunits)

    def count_skipped(self, block: int, reason: str) -> None:
        self.document.blocks[block].skipped[reason] += 1

    def add_diagnostic(self, code: str, template: str, **parameters: Any) -> None:
        """Add a diagnostic to the document. For an xref, the message starts with its file name."""
        template = "{file_name}: " + template if self.prefix else template
        self.document.diagnostics.append(Diagnostic(code, template, file_name=self.path.name, **parameters))


def is_white(colours: Array | int) -> Array:
    """Return whether each of the 0xRRGGBB `colours` is invisible on white paper."""
    return (np.asarray(colours)[..., None] >> [0, 8, 16] & 0xFF).min(-1) >= MIN_WHITE_CHANNEL


def get_rgb(index: int, true_colour: int | None = None) -> int:
    """Return 0xRRGGBB, BY_LAYER or BY_BLOCK for an AutoCAD colour index. Index 7, the foreground, is black."""
    from ezdxf.colors import DXF_DEFAULT_COLORS

    if true_colour is not None:
        return true_colour & 0xFFFFFF
    if 0 < index < 256:
        return 0 if index == 7 else DXF_DEFAULT_COLORS[index]
    return BY_BLOCK if index == 0 else BY_LAYER
