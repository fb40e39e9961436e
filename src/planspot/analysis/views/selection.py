"""Selection of one view or a box from a spotting."""

import re
from dataclasses import replace

import numpy as np

from planspot.analysis.matching.search import SpottingT
from planspot.analysis.symbols.symbol_types import get_symbol_mask
from planspot.analysis.views.text_patterns import fold_text
from planspot.core import Array, Box, PlanspotError, Spotting, View
from planspot.core.arrays import compute_group_bounds, factorize
from planspot.core.geometry.boxes import compute_box_centres, contains, pad_boxes
from planspot.core.pages import map_from_file, restore_file_layout

TEXT_MARGIN_MM = 1_000
NUMBER_PATTERN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
BOX_PATTERN = re.compile(r"[(\[]?\s*" + r"\s*[,; ]\s*".join([f"({NUMBER_PATTERN})"] * 4) + r"\s*[)\]]?", re.IGNORECASE)


def select_region(spotting: SpottingT, region: str | int | Box) -> SpottingT:
    """Return the strokes of one view or box.

    A selected view is counted, even an elevation. A box keeps every symbol whose centre it contains, and leaves
    `views` unchanged.

    Args:
        spotting: Labels with detected views.
        region: A view number from 1, a substring of a view title, or the box x0,y0,x1,y1 in millimetres.

    Raises:
        PlanspotError: `region` matches no view or several, or the box is invalid or empty.
    """
    if isinstance(region, str) and (corners := BOX_PATTERN.fullmatch(region.strip())):
        return _select_box(spotting, np.array(corners.groups(), float))
    if not isinstance(region, str | int | np.integer):
        return _select_box(spotting, np.array(region, float))
    index = _find_view(spotting, str(region).strip())
    view = spotting.views[index]
    selected = _crop_spotting(spotting, spotting.view == index, pad_boxes(np.array(view.bbox_mm), TEXT_MARGIN_MM))
    return replace(selected, views=(view.include(_get_view_name(view)),), view=np.zeros_like(selected.view))


def _find_view(spotting: Spotting, name: str) -> int:
    indices = range(len(spotting.views))
    titles = [fold_text(_get_view_name(view)) for view in spotting.views]
    query = " ".join(fold_text(name).split())
    if name.isdecimal():
        matches = [index for index in indices if str(index + 1) == name.lstrip("0")]
    else:
        matches = [index for index in indices if query == titles[index]]
        matches = matches or [index for index in indices if query and query in titles[index]]
    if len(matches) == 1:
        return matches[0]
    listing = "; ".join(f"{index + 1} {_get_view_name(spotting.views[index])}" for index in matches or indices)
    cause = f"{name!r} matches several views" if matches else f"there is no view {name!r}"
    raise PlanspotError(
        f"{spotting.drawing.name}: {cause}. Give x0,y0,x1,y1 in mm, or one of these views: {listing or 'none'}"
    )


def _get_view_name(view: View) -> str:
    return view.level or view.title or view.kind.replace("_", " ")


def _select_box(spotting: SpottingT, corners: Array) -> SpottingT:
    drawing = restore_file_layout(spotting.drawing)  # `corners` are in the coordinates of the result file.
    if corners.shape != (4,) or not np.isfinite(corners).all():
        raise PlanspotError(f"{drawing.name}: a region's box needs four numbers, x0,y0,x1,y1 in mm")
    box = np.sort(corners.reshape(2, 2), axis=0).ravel()
    centres = compute_box_centres(drawing.strokes.bounds)
    rows = np.flatnonzero(get_symbol_mask(spotting))
    symbol = factorize(spotting.instance[rows])
    boxes = compute_group_bounds(drawing.strokes.bounds[rows], symbol, symbol.max(initial=-1) + 1)
    centres[rows] = compute_box_centres(boxes)[symbol]
    is_kept = contains(box, centres)
    if not is_kept.any():
        extent = ",".join(f"{side:.0f}" for side in drawing.extent_mm)
        raise PlanspotError(f"{drawing.name}: nothing is drawn in that region; the drawing spans {extent} in mm")
    return _crop_spotting(spotting, is_kept, map_from_file(spotting.drawing, box[None])[0])


def _crop_spotting(spotting: SpottingT, is_kept: Array, box: Array) -> SpottingT:
    selected = spotting[is_kept]
    texts = selected.drawing.texts
    return replace(selected, drawing=replace(selected.drawing, texts=texts[contains(box, texts.position)]))
