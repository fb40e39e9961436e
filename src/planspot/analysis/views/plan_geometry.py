"""`PlanGeometry`: the strokes by which a plan is compared with other plans."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from planspot.analysis.matching.registration import IndexedStrokes
from planspot.analysis.views.captions import find_cues
from planspot.analysis.views.kinds import FLOOR_KINDS
from planspot.analysis.views.levels import Level, parse_level
from planspot.analysis.views.stroke_masks import FABRIC_CLASSES, get_class_mask
from planspot.core import Array, Spotting, View
from planspot.core.geometry.boxes import union_boxes

MIN_STROKE_MM = 40


@dataclass(frozen=True, eq=False)
class PlanGeometry:
    """One counted view of a set of drawings, with lazily indexed subsets of its strokes."""

    spotting: Spotting
    drawing_index: int
    view_index: int
    rows: Array

    @property
    def view(self) -> View:
        return self.spotting.views[self.view_index]

    @property
    def level(self) -> Level:
        return parse_level(self.view.title)

    @property
    def is_secondary(self) -> bool:
        """Whether the view is no floor plan. Only a title shows that, if the view has a floor's walls and doors."""
        return self.view.kind != "plan" and (bool(self.view.title) or self.view.kind not in FLOOR_KINDS)

    @cached_property
    def fabric(self) -> IndexedStrokes:
        """The walls, openings, columns and circulation."""
        return self._index_rows(self.select_rows(*FABRIC_CLASSES))

    @cached_property
    def fabric_box(self) -> Array:
        """The bounding box of `fabric`, which must not be empty."""
        return union_boxes(self.fabric.strokes.bounds)

    @cached_property
    def doors(self) -> IndexedStrokes:
        return self._index_rows(self.select_rows("door"))

    @cached_property
    def linework(self) -> IndexedStrokes:
        """The strokes of all classes, so that a stroke is found even where a copy of it has another label."""
        return self._index_rows(self.rows[self.spotting.drawing.strokes.lengths[self.rows] >= MIN_STROKE_MM])

    def has_cue(self, name: str) -> bool:
        """Return whether the title has a word of the group `name` in titles.toml."""
        return name in find_cues(self.view.title)

    def select_rows(self, *names: str) -> Array:
        """Return the rows of the view's strokes whose class is one of `names`."""
        return self.rows[get_class_mask(self.spotting, names, self.rows)]

    def count_symbols(self, *names: str) -> int:
        """Count the view's symbols whose class is one of `names`."""
        instances = self.spotting.instance[self.select_rows(*names)]
        return len(np.unique(instances[instances >= 0]))

    def _index_rows(self, rows: Array) -> IndexedStrokes:
        return IndexedStrokes(self.spotting.drawing.strokes[rows])
