"""Apply a scale to a drawing, or one to each of its pages and views.

`resolve_scale` applies the caller's value or the best estimate. Where the estimate has alternatives, the pipeline lets
the model compare them and passes its choice to `select_scales`.
"""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from planspot.core import Box, Diagnostic, Drawing, Scale, ScaleHints
from planspot.core.pages import arrange_pages, get_placements, locate_shapes, map_to_file, restore_file_layout
from planspot.scale.diagnostics import (
    is_same_scale,
    make_stale_note_diagnostics,
    make_uncertainty_diagnostic,
    report_scales,
)
from planspot.scale.notes import find_noted_ratios
from planspot.scale.sources import Source
from planspot.scale.units import MM_PER_PIXEL, MM_PER_UNIT, parse_scale, parse_units

if TYPE_CHECKING:
    from planspot.scale.sheets import PageEstimate

logger = logging.getLogger(__name__)

PLAUSIBLE_EXTENT_METRES = (1, 1000)


def resolve_scale(
    drawing: Drawing, hints: ScaleHints, *, units: str | float | None = None, scale: str | float | None = None
) -> Drawing:
    """Convert a drawing from its file's units to millimetres of building.

    Args:
        drawing: The drawing in the file's units.
        hints: What the file states about those units.
        units: Overrides the unit: a name such as "mm", or a number of millimetres.
        scale: Overrides the plot scale, such as "1:100". It multiplies the unit.

    Returns:
        The rescaled drawing, with an "uncertain_scale" diagnostic unless the file or the caller states the scale.

    Raises:
        PlanspotError: `units` or `scale` cannot be parsed.
    """
    if drawing.pages and units is not None and parse_units(units) in MM_PER_UNIT.values():
        template = "`units` {units} does not apply to a PDF, which takes `scale`."
        drawing = drawing.add_diagnostics(Diagnostic("units_ignored", template, units=units))
        units = None
    if units is not None or scale is not None:
        return _apply_explicit_scale(drawing, hints, units, scale)

    # These modules import SciPy.
    from planspot.scale.estimation import estimate_scale
    from planspot.scale.sheets import estimate_sheet_scales

    drawing = replace(drawing, scale=replace(drawing.scale, hints=hints))
    with np.errstate(all="ignore"):  # Sizes in a damaged file overflow; they support no candidate.
        if hints.paper_mm_per_unit and len(drawing):
            return _apply_page_estimates(drawing, estimate_sheet_scales(drawing))
        estimate = estimate_scale(drawing, (), find_noted_ratios(drawing.texts))
    logger.debug("Estimated the scale of %s: %s", drawing.name, estimate.scale)
    if estimate.scale.mm_per_unit != drawing.scale.mm_per_unit:
        drawing = drawing.apply_scale(estimate.scale)
    drawing = replace(drawing, scale=estimate.scale)
    return drawing if estimate.is_certain else drawing.add_diagnostics(make_uncertainty_diagnostic(estimate.scale))


def select_scales(drawing: Drawing, choices: Mapping[Scale, float], decided_by: str) -> Drawing:
    """Replace scales by one of their candidates wherever they apply, and update the diagnostics that name them.

    Args:
        drawing: Any drawing.
        choices: For a scale of the drawing or of its placements, the current value or one of its alternatives. The
            other candidates become the alternatives.
        decided_by: The basis of the choices, such as "the model's confidence".
    """
    selected: dict[Scale | None, Scale] = {}
    for scale, value in choices.items():
        others = tuple(other for other in (scale.mm_per_unit, *scale.alternatives) if other != value)
        selected[scale] = replace(scale, mm_per_unit=value, decided_by=decided_by, alternatives=others, is_guessed=True)
        logger.debug("Selected a scale of %s: %s", drawing.name, selected[scale])
    placements = [replace(page, scale=selected.get(page.scale, page.scale)) for page in drawing.placements]
    if drawing.scale in selected:
        drawing = restore_file_layout(drawing).apply_scale(selected[drawing.scale])
    return report_scales(arrange_pages(drawing, placements) if placements else drawing)


def set_view_scale(drawing: Drawing, box: Box, mm_per_unit: float) -> Drawing:
    """Give one view a measured scale. Strokes and texts keep their rows, and other views keep their sizes.

    Args:
        drawing: Any drawing.
        box: The view's box in drawing coordinates. The strokes that lie entirely in it are resized.
        mm_per_unit: The view's scale in millimetres per unit of the file. `get_scales` returns its current value.
    """
    placements, boxes = list(get_placements(drawing)), np.array([box], np.float64)
    index = locate_shapes(drawing, boxes).item()
    page, scale = placements[index], Scale(mm_per_unit, Source.MEASUREMENT, hints=drawing.scale.hints)
    if page.is_view:
        placements[index] = replace(page, scale=scale)
    else:
        file_box = tuple((map_to_file(drawing, boxes)[0] / drawing.scale.mm_per_unit).tolist())
        placements.append(replace(page, file_box=file_box, scale=scale, is_view=True))
    return arrange_pages(drawing, placements)


def _apply_explicit_scale(
    drawing: Drawing, hints: ScaleHints, units: str | float | None, scale: str | float | None
) -> Drawing:
    """Apply the caller's values, and warn of an implausible extent, as after "1:100" for a full-size model."""
    default_unit = hints.header_mm_per_unit or (MM_PER_PIXEL if hints.on_paper else 1.0)
    unit = default_unit if units is None else parse_units(units)
    ratio = 1.0 if scale is None else parse_scale(scale)
    parameter = "units" if scale is None else "scale"
    # Result files store "--units" and "--scale" as values of `scale.decided_by`.
    drawing = drawing.apply_scale(Scale(unit * ratio, f"--{parameter}", hints=hints))
    x0, y0, x1, y1 = drawing.extent_mm
    metres = max(x1 - x0, y1 - y0) / 1000
    if PLAUSIBLE_EXTENT_METRES[0] < metres < PLAUSIBLE_EXTENT_METRES[1]:
        return drawing
    template = "With `{parameter}` the drawing is {metres:,} m across; check that value."
    metres = round(metres, 3 if metres < 1 else None)
    return drawing.add_diagnostics(Diagnostic("implausible_extent", template, parameter=parameter, metres=metres))


def _apply_page_estimates(drawing: Drawing, pages: list["PageEstimate"]) -> Drawing:
    """Resize a plot's pages and views. The drawing's scale is the first page's, from the page that states it best."""
    scales = [page.estimate.scale for page in pages]
    logger.debug("Estimated the page scales of %s: %s", drawing.name, scales)
    scale = min((item for item in scales if is_same_scale(item, scales[0])), key=lambda item: item.is_guessed)
    drawing = drawing.apply_scale(scale)
    if drawing.pages or pages[0].views or scale.stretch != 1:
        placements = [
            item for page in pages for item in (replace(page.placement, scale=page.estimate.scale), *page.views)
        ]
        drawing = arrange_pages(drawing, placements)
    notes = [(page.placement.number, page.estimate.noted_ratio, page.estimate.scale) for page in pages]
    return report_scales(drawing.add_diagnostics(*make_stale_note_diagnostics(notes)))
