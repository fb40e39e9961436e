"""`Drawing`: what a file holds, as arrays in millimetres."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from planspot.core.arrays import Array
from planspot.core.diagnostics import Diagnostic
from planspot.core.geometry.boxes import transform_box, union_boxes
from planspot.core.geometry.strokes import Strokes, make_transform, transform_points
from planspot.core.units import DisplayUnits

TEXT = np.dtypes.StringDType()
Box = tuple[float, float, float, float]

# A stroke is an outlier if it lies beyond the box that leaves out a fraction of the strokes on each side, by more than
# a multiple of that box's size. The fewer such strokes there are, the nearer they may be.
OUTLIER_LIMITS = ((0.002, 1), (0.02, 3), (0.1, 30))
MIN_OUTLIER_DISTANCE_MM = 50_000
MIN_CORE_STROKES = 20


class Origin(IntEnum):
    """The kind of entity that a stroke came from."""

    PLAIN = 0
    DIMENSION = 1
    LEADER = 2
    HATCH = 3  # the outline of a hatch
    FILL = 4  # the outline of a solid, or of a filled path
    GLYPH = 5  # lettering drawn as strokes, where the reader detects it


class Status(IntEnum):
    """The fate of a layer's content in a renovation."""

    NONE = 0
    NEW = 1
    EXISTING = 2
    DEMOLISH = 3


# The class that an entity type implies, whatever its layer.
CLASS_OF_ORIGIN = {Origin.DIMENSION: "dimension", Origin.LEADER: "label", Origin.GLYPH: "label"}


def _make_column(dtype: Any, *shape: int) -> Any:
    return field(default_factory=lambda: np.zeros((0, *shape), dtype))


@dataclass(frozen=True, eq=False)
class References:
    """Every placed block reference, nested ones included. A parent's row comes before its children's."""

    ids: Array = _make_column(TEXT)
    block: Array = _make_column(np.int32)  # index into Drawing.blocks
    parent: Array = _make_column(np.int32)  # -1 at the top level
    layer: Array = _make_column(np.int32)

    def __len__(self) -> int:
        return len(self.block)


@dataclass(frozen=True, eq=False)
class Texts:
    """Plain text, without formatting codes."""

    content: Array = _make_column(TEXT)
    position: Array = _make_column(np.float64, 2)  # left end of the first baseline
    height: Array = _make_column(np.float64)
    angle: Array = _make_column(np.float64)  # radians, anticlockwise
    layer: Array = _make_column(np.int32)

    @staticmethod
    def concatenate(parts: Sequence["Texts"]) -> "Texts":
        """Return the rows of one or more `parts`, whose `layer` indexes the same table."""
        return Texts(*(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(Texts)))

    def __len__(self) -> int:
        return len(self.content)

    def __getitem__(self, rows: Array | slice) -> "Texts":
        return Texts(*(getattr(self, column.name)[rows] for column in fields(self)))

    def apply_transform(self, matrix: Array) -> "Texts":
        direction = np.c_[np.cos(self.angle), np.sin(self.angle)] @ matrix[:2, :2].T
        return replace(
            self,
            position=transform_points(self.position, matrix),
            height=self.height * np.sqrt(abs(np.linalg.det(matrix[:2, :2]))),
            angle=np.arctan2(direction[:, 1], direction[:, 0]),
        )


@dataclass(frozen=True)
class Viewport:
    """A region of a PDF page for which the file stores a measuring scale."""

    page_number: int
    box: Box | None  # in the page's unrotated user space; None for the whole page
    mm_per_unit: tuple[float, ...]  # one value, or one per standard unit if the file does not name the unit


@dataclass(frozen=True)
class ScaleHints:
    """What a file states about its units. A reader returns it with the drawing."""

    header_mm_per_unit: float | None = None  # millimetres of paper if on_paper, else of building
    on_paper: bool = False  # the file is a plot, normally at a reduced scale
    viewports: tuple[Viewport, ...] = ()

    @property
    def paper_mm_per_unit(self) -> float | None:
        """The size of a unit on paper; None unless the file is a plot of known size."""
        return self.header_mm_per_unit if self.on_paper else None


@dataclass(frozen=True)
class Scale:
    """The conversion from the file's units to millimetres, and its basis."""

    mm_per_unit: float = 1.0
    decided_by: str = "default"  # in words, such as "header" or "door swings"
    alternatives: tuple[float, ...] = ()  # other values of mm_per_unit that the evidence does not rule out
    hints: ScaleHints = field(default=ScaleHints(), compare=False, repr=False)  # not stored in result files
    is_guessed: bool = False  # inferred from the typical sizes of buildings, or one of several possible values
    stretch: float = 1.0  # vertical over horizontal mm_per_unit, on a page that was resized unequally


@dataclass(frozen=True, eq=False)
class Page:
    """The placement in a drawing of a page, or of a view that has a scale of its own. See `planspot.core.pages`."""

    number: int  # of the page, from 1
    file_box: Box  # in file coordinates
    file_matrix: Array  # 3 × 3, from the page's unrotated user space to file coordinates
    matrix: Array  # 3 × 3, from the page's unrotated user space to drawing coordinates
    scale: Scale | None = None  # None for the drawing's scale
    is_view: bool = False

    @property
    def bbox_mm(self) -> Box:
        """The box in drawing coordinates."""
        return transform_box(self.file_box, self.matrix @ np.linalg.inv(self.file_matrix))


@dataclass(frozen=True, eq=False)
class Drawing:
    """One row per stroke, in true millimetres.

    Coordinates are the file's own times `scale.mm_per_unit`, with no shift, except where one of `placements` has a
    scale of its own.
    """

    strokes: Strokes
    ids: Array  # `2F1`, or `9A/2F1:3` for part 3 of an entity inside block reference 9A
    layer: Array  # index into layers
    colour: Array  # 0xRRGGBB
    linetype: Array  # index into linetypes
    lineweight: Array  # on paper, in mm; 0 if not given
    origin: Array  # an Origin
    reference: Array  # row in references of the innermost block reference; -1 for a loose stroke
    layers: tuple[str, ...] = ("0",)
    linetypes: tuple[str, ...] = ("Continuous",)
    blocks: tuple[str, ...] = ()
    references: References = field(default_factory=References)
    texts: Texts = field(default_factory=Texts)
    scale: Scale = field(default_factory=Scale)
    source: Path | None = None
    attachments: tuple[Path, ...] = ()  # the attached drawings that were read with it
    pages: dict[int, Box] = field(default_factory=dict)  # the box of each page of a PDF, by page number
    skipped: dict[str, int] = field(default_factory=dict)  # what was not read, and how many of each
    diagnostics: tuple[Diagnostic, ...] = ()
    unselected_count: int = 0  # strokes of the drawing as read that selections have left out
    placements: tuple[Page, ...] = ()  # the pages of a PDF, and the views that have a scale of their own
    layer_statuses: dict[str, Status] = field(default_factory=dict)  # by name, for the layers that have one
    display_units: DisplayUnits | None = None  # None to infer them with `scale.detect_display_units`
    polyline_widths: dict[str, float] = field(default_factory=dict)  # by id, for centre lines of wide polylines
    is_excerpt: bool = False  # texts and names outside a selection were removed, so no output may copy the source

    COLUMNS = ("ids", "layer", "colour", "linetype", "lineweight", "origin", "reference")

    def __post_init__(self) -> None:
        for name in self.COLUMNS:
            if len(getattr(self, name)) != len(self.strokes):
                raise ValueError(f"{name} has {len(getattr(self, name))} rows for {len(self.strokes)} strokes")

    @classmethod
    def of(cls, strokes: Strokes, **columns: Any) -> Self:
        """Return a drawing of `strokes`, which are by default in no block, black, on layer 0 and numbered from 0.

        Args:
            strokes: The geometry in millimetres.
            columns: Values for any other fields of `Drawing`.
        """
        stroke_count = len(strokes)
        defaults: dict[str, Any] = {
            "layer": np.zeros(stroke_count, np.int32),
            "colour": np.zeros(stroke_count, np.uint32),
            "linetype": np.zeros(stroke_count, np.int32),
            "lineweight": np.zeros(stroke_count, np.float32),
            "origin": np.zeros(stroke_count, np.uint8),
            "reference": np.full(stroke_count, -1, np.int32),
        }
        if "ids" not in columns:
            defaults["ids"] = np.arange(stroke_count).astype(TEXT)
        return cls(strokes, **(defaults | columns))

    def __len__(self) -> int:
        return len(self.strokes)

    def __repr__(self) -> str:
        return f"<Drawing {self.name}: {len(self)} strokes, {len(self.layers)} layers, {len(self.texts)} texts>"

    def __getitem__(self, rows: Array | slice) -> Self:
        """Select strokes. Texts and the tables of layers, blocks and references are not filtered."""
        strokes, columns = self.strokes[rows], {name: getattr(self, name)[rows] for name in self.COLUMNS}
        unselected_count = self.unselected_count + len(self) - len(strokes)
        return replace(self, strokes=strokes, unselected_count=unselected_count, **columns)

    def drop_unused_layers(self) -> Self:
        """Return a copy without the layers that hold no stroke, no text and no reference that contains a stroke."""
        references = self.references
        has_strokes = np.zeros(len(references) + 1, bool)
        rows = np.unique(self.reference)
        while len(rows := rows[rows >= 0]):
            has_strokes[rows] = True
            rows = np.unique(references.parent[rows])
        is_used = np.array([name == "0" for name in self.layers], bool)
        is_used[np.r_[self.layer, self.texts.layer, references.layer[has_strokes[:-1]]]] = True
        new_index = np.where(is_used, np.cumsum(is_used) - 1, 0).astype(np.int32)
        return replace(
            self,
            layers=tuple(self.layers[row] for row in np.flatnonzero(is_used)) or ("0",),
            layer=new_index[self.layer],
            texts=replace(self.texts, layer=new_index[self.texts.layer]),
            references=replace(references, layer=new_index[references.layer]),
        )

    @property
    def name(self) -> str:
        return self.source.name if self.source else "drawing"

    def apply_transform(self, matrix: Array) -> Self:
        """Return a copy with strokes, texts and pages mapped by the 3 × 3 affine `matrix`."""
        pages = {page_number: transform_box(box, matrix) for page_number, box in self.pages.items()}
        placements = tuple(replace(page, matrix=matrix @ page.matrix) for page in self.placements)
        strokes, texts = self.strokes.apply_transform(matrix), self.texts.apply_transform(matrix)
        scale_factor = float(np.sqrt(abs(np.linalg.det(matrix[:2, :2]))))
        widths = {stroke_id: width * scale_factor for stroke_id, width in self.polyline_widths.items()}
        return replace(self, strokes=strokes, texts=texts, pages=pages, placements=placements, polyline_widths=widths)

    def apply_scale(self, scale: Scale) -> Self:
        """Return a copy resized uniformly from its scale to `scale`. See `arrange_pages` for several scales."""
        scale_factor = scale.mm_per_unit / self.scale.mm_per_unit
        return replace(self.apply_transform(make_transform(scale_x=scale_factor, scale_y=scale_factor)), scale=scale)

    def add_diagnostics(self, *diagnostics: Diagnostic) -> Self:
        """Return a copy with `diagnostics` appended."""
        return replace(self, diagnostics=(*self.diagnostics, *diagnostics))

    @property
    def warnings(self) -> tuple[str, ...]:
        """The diagnostics as sentences."""
        return tuple(diagnostic.format_message() for diagnostic in self.diagnostics)

    @cached_property
    def status(self) -> Array:
        """The `Status` of each stroke's layer, or else of its innermost block reference that has one, shape (n,)."""
        by_layer = np.array([self.layer_statuses.get(name, Status.NONE) for name in self.layers], np.uint8)
        status, reference = by_layer[self.layer], self.reference.copy()
        while self.layer_statuses and len(rows := np.flatnonzero((status == Status.NONE) & (reference >= 0))):
            status[rows] = by_layer[self.references.layer[reference[rows]]]
            reference[rows] = self.references.parent[reference[rows]]
        return status

    @cached_property
    def outlier_mask(self) -> Array:
        """True for isolated strokes so distant that they would dominate the extent, shape (n,)."""
        bounds = self.strokes.bounds
        is_outlier = np.zeros(len(bounds), bool)
        is_drawn = ~np.isin(self.origin, (Origin.DIMENSION, Origin.LEADER))  # A few dimensions can have many strokes.
        core = bounds[is_drawn] if is_drawn.sum() >= MIN_CORE_STROKES else bounds
        for fraction, size_ratio in OUTLIER_LIMITS if len(core) >= MIN_CORE_STROKES else ():
            low = np.quantile(core[:, :2], fraction, axis=0, method="higher")
            high = np.quantile(core[:, 2:], 1 - fraction, axis=0, method="lower")
            max_distance = max(size_ratio * (high - low).max(), MIN_OUTLIER_DISTANCE_MM * max(size_ratio / 3, 1))
            is_outlier |= ((bounds[:, 2:] < low - max_distance) | (bounds[:, :2] > high + max_distance)).any(1)
        return is_outlier

    @cached_property
    def extent_mm(self) -> Box:
        """The bounding box of all strokes except outliers."""
        bounds = self.strokes.bounds[~self.outlier_mask]
        return tuple(union_boxes(bounds).tolist()) if len(bounds) else (0, 0, 0, 0)
