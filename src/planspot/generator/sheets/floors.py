"""The views that are derived from a generated floor plan."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from planspot.core import UNKNOWN, Array, Origin, Spotting
from planspot.core.arrays import factorize, split_rows_by_group
from planspot.core.geometry.boxes import compute_box_centres, contains, pad_boxes, union_boxes
from planspot.core.geometry.clipping import clip_strokes
from planspot.generator.canvas import Canvas
from planspot.generator.plan import generate
from planspot.generator.sampling import RandomSampler

FOOTPRINT_CLASSES = ("wall", "curtain_wall", "window", "column", "beam", "foundation")
MARGIN_MM = 2_400  # `generate` draws its legends, tables and elevations further from the building than this.
NOTATION_MARGIN_MM = 6_000
MAX_GAP_MM = 3_000  # between walls that belong to one footprint


@dataclass(frozen=True, eq=False)
class GeneratedFloor:
    """A generated plan, without the frames, tables and elevations around it."""

    plan: Spotting

    @staticmethod
    def sample(rng: RandomSampler, building: str, area_m2: float) -> "GeneratedFloor":
        plan = generate(rng.getrandbits(31), building=building, area_m2=area_m2)
        bounds, texts = plan.drawing.strokes.bounds, plan.drawing.texts
        is_fabric = _get_class_mask(plan, FOOTPRINT_CLASSES)
        box = union_boxes(bounds[is_fabric] if is_fabric.any() else bounds)
        is_kept = contains(pad_boxes(box, MARGIN_MM), bounds)
        is_kept |= _get_class_mask(plan, ("axis", "dimension")) & contains(pad_boxes(box, NOTATION_MARGIN_MM), bounds)
        is_kept &= (plan.instance == UNKNOWN) | ~np.isin(plan.instance, plan.instance[~is_kept])
        texts = texts[
            contains(pad_boxes(box, MARGIN_MM), texts.position) & (np.strings.find(texts.content, "PLAN") < 0)
        ]
        return GeneratedFloor(replace(plan[is_kept], drawing=replace(plan.drawing[is_kept], texts=texts)))

    @cached_property
    def footprint(self) -> shapely.Polygon:
        """The outline of the building."""
        is_fabric = _get_class_mask(self.plan, FOOTPRINT_CLASSES)
        strokes = self.plan.drawing.strokes[is_fabric | ~is_fabric.any()]
        box = shapely.box(*union_boxes(strokes.bounds))
        lines = shapely.linestrings(strokes.ends[np.argsort(-strokes.lengths)[:200]])
        closed = shapely.union_all(shapely.buffer(lines, MAX_GAP_MM, cap_style="square"))
        outline = shapely.Polygon(max(shapely.get_parts(closed), key=shapely.area).exterior).simplify(50)
        parts = shapely.get_parts(outline.buffer(-MAX_GAP_MM, join_style="mitre").simplify(300).buffer(0))
        return max(parts, key=shapely.area) if shapely.area(parts).sum() > box.area / 4 else box

    def draw(self, canvas: Canvas, *, without: tuple[str, ...] = (), within: Array | None = None) -> None:
        """Add the plan to `canvas`.

        Args:
            canvas: The target.
            without: Classes to omit. The texts are omitted with the class "label".
            within: If given, a box: symbols are kept whole if their centre is in it, and other strokes are clipped.
        """
        plan, drawing = self.plan, self.plan.drawing
        kept = np.flatnonzero(~_get_class_mask(plan, without))
        for members in split_rows_by_group(factorize(np.c_[plan.label, plan.instance, drawing.origin][kept])):
            rows = kept[members]
            strokes, row = drawing.strokes[rows], rows[0]
            if within is not None and plan.instance[row] == UNKNOWN:
                strokes = clip_strokes(strokes, np.tile(within, (len(rows), 1)))[0]
            elif within is not None and not contains(within, compute_box_centres(union_boxes(strokes.bounds))):
                continue
            names, index = (
                (plan.taxonomy.names, plan.label) if plan.kind[row] == UNKNOWN else (plan.taxonomy.kinds, plan.kind)
            )
            canvas.add_symbol(names[index[row]], strokes, origin=Origin(drawing.origin[row]))
        texts = drawing.texts if within is None else drawing.texts[contains(within, drawing.texts.position)]
        for row in range(0 if "label" in without else len(texts)):
            x, y = texts.position[row].tolist()
            canvas.add_text(texts.content[row], x, y, texts.height.item(row), texts.angle.item(row))


def _get_class_mask(plan: Spotting, names: tuple[str, ...]) -> Array:
    return np.isin(plan.taxonomy.names, names)[plan.label]
