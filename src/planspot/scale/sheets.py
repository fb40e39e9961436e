"""Estimate the scale of each page of a plot, and of each view that differs from its page."""

from dataclasses import dataclass, replace
from math import isclose, log

import numpy as np

from planspot.core import Array, Drawing, Origin, Page, Scale, Viewport, make_transform
from planspot.core.geometry.boxes import compute_box_centres, contains
from planspot.core.pages import get_placements, split_pages
from planspot.scale.dimensions import measure_stretch
from planspot.scale.estimation import ScaleEstimate, estimate_scale
from planspot.scale.evidence import MAX_STROKES, select_building_strokes
from planspot.scale.notes import find_noted_ratios
from planspot.scale.regions import Region, find_regions, select_viewports
from planspot.scale.sources import STATED_SOURCES, Source
from planspot.scale.swings import find_swing_radii

MIN_SCALE_DIFFERENCE = 0.05  # In ln(mm_per_unit). A view that differs by less has its page's scale.
MIN_VIEW_MARGIN_NATS = 7.5  # By how much a view's measurements must prefer their scale to the page's.
RESIZE_RANGE = (0.45, 2.9)  # How much a page may have been resized after its notes were written: A1 to A4 is 2.83.
UNRESIZED_NOTE_WEIGHT = 0.3  # Where it is unknown whether the page was resized.
SHARED_SCALE_PRIOR = 1.0  # That a page has the scale of the page with the strongest evidence.
NOTE_MARGIN_NATS = 0.5  # A note loses to the shared scale where the content prefers that by more.


@dataclass(frozen=True)
class PageEstimate:
    placement: Page
    estimate: ScaleEstimate  # Of the page's main view.
    views: list[Page]  # Those with another scale.


def estimate_sheet_scales(drawing: Drawing) -> list[PageEstimate]:
    """Return the estimate for each page of a plot that is in file coordinates and has its hints in `drawing.scale`.

    A page is estimated as if it were alone. Only if its own evidence is weak does it take the scale of another.
    """
    pages = [_estimate_page(page, get_placements(page)[0]) for _, page in split_pages(drawing)]
    shared = max(
        (page.estimate for page in pages), key=lambda estimate: (not estimate.scale.is_guessed, estimate.log_posterior)
    )
    borrowed = replace(shared.scale, stretch=1.0)
    if not shared.scale.is_guessed:
        borrowed = replace(borrowed, decided_by=Source.OTHER_PAGE, is_guessed=True)
    for index, page in enumerate(pages):
        local = page.estimate
        is_unit_open = local.scale.is_guessed or local.source is Source.VIEWPORT
        if shared.source is Source.VIEWPORT and is_unit_open and shared.scale.mm_per_unit in local.viewport:
            scale = replace(shared.scale, stretch=local.scale.stretch)  # The other page settles the model's unit.
        elif local is not shared and not _prefers_local_scale(local, shared.scale):
            scale = borrowed
        else:
            continue
        views = [view for view in page.views if view.scale and _is_different(view.scale, scale)]
        pages[index] = PageEstimate(page.placement, replace(local, scale=scale), views)
    return pages


def _is_different(left: Scale, right: Scale) -> bool:
    return abs(log(left.mm_per_unit / right.mm_per_unit)) > MIN_SCALE_DIFFERENCE


def _prefers_local_scale(estimate: ScaleEstimate, shared: Scale) -> bool:
    if estimate.source in STATED_SOURCES and not estimate.scale.alternatives:
        return True
    shared_nats = estimate.compute_log_likelihood(shared.mm_per_unit)
    if estimate.source is Source.SCALE_NOTE:
        return estimate.compute_log_likelihood(estimate.scale.mm_per_unit) > shared_nats - NOTE_MARGIN_NATS
    is_same = isclose(estimate.scale.mm_per_unit, shared.mm_per_unit)
    return not is_same and estimate.log_posterior > log(SHARED_SCALE_PRIOR) + shared_nats


def _estimate_page(page: Drawing, placement: Page) -> PageEstimate:
    viewports = select_viewports(page, placement)
    has_several_scales = len({viewport.mm_per_unit for _, viewport in viewports}) > 1
    regions = find_regions(page, np.array([box for box, _ in viewports if has_several_scales]))
    if len(regions) < 2:
        values = viewports[0][1].mm_per_unit if viewports else ()
        return PageEstimate(placement, _estimate_stretched(page, values, find_noted_ratios(page.texts)), [])

    main, *others = sorted(regions, key=_compute_importance, reverse=True)
    main_notes, main_viewport = find_noted_ratios(main.drawing.texts), _find_viewport_values(main, viewports)
    estimate = _estimate_stretched(main.drawing, main_viewport, main_notes or find_noted_ratios(page.texts))
    scales = {
        region: scale
        for region in others
        if (scale := _estimate_view(region, estimate, bool(main_notes), main_viewport, viewports))
    }
    # The rest of the page shares the main view's scale, and may hold its bar or further dimensions.
    rest = _remove_regions(page, list(scales))
    with_rest = _estimate_stretched(rest, main_viewport, main_notes or find_noted_ratios(rest.texts))
    if estimate.scale.is_guessed or not with_rest.scale.is_guessed:
        estimate = with_rest
    views = [
        replace(placement, file_box=tuple(region.box.tolist()), scale=scale, is_view=True)
        for region, scale in scales.items()
        if _is_different(scale, estimate.scale)
    ]
    return PageEstimate(placement, estimate, views)


def _remove_regions(page: Drawing, regions: list[Region]) -> Drawing:
    for region in regions:
        page = page[~contains(region.box, page.strokes.bounds)]
        page = replace(page, texts=page.texts[~contains(region.box, page.texts.position)])
    return page


def _compute_importance(region: Region) -> float:
    """Rank a region by its doors and its strokes, so that a floor plan precedes its enlarged parts and details."""
    strokes = select_building_strokes(region.drawing)
    return float((1 + find_swing_radii(strokes)[1].sum()) * np.sqrt(len(strokes)))


def _find_viewport_values(region: Region, viewports: list[tuple[Array, Viewport]]) -> tuple[float, ...]:
    """Return the values of the smallest viewport that contains the centre of `region`."""
    around = [
        (np.ptp(box[::2]), item.mm_per_unit)
        for box, item in viewports
        if contains(box, compute_box_centres(region.box))
    ]
    return min(around)[1] if around else ()


def _estimate_stretched(drawing: Drawing, viewport: tuple[float, ...], notes: dict[float, float]) -> ScaleEstimate:
    """Estimate the horizontal scale of `drawing`, after undoing any stretch that its dimensions show."""
    rows = np.flatnonzero(drawing.origin != Origin.GLYPH)[-MAX_STROKES:]
    stretch = measure_stretch(drawing.strokes[rows], drawing.texts)
    if stretch != 1:
        drawing = drawing.apply_transform(make_transform(scale_y=stretch))
    estimate = estimate_scale(drawing, viewport, notes)
    return replace(estimate, scale=replace(estimate.scale, stretch=stretch))


def _estimate_view(
    region: Region,
    main: ScaleEstimate,
    has_main_note: bool,
    main_viewport: tuple[float, ...],
    viewports: list[tuple[Array, Viewport]],
) -> Scale | None:
    """Return the scale of a region if the sheet states one that differs from the `main` view's."""
    viewport = _find_viewport_values(region, viewports)
    if viewport == main_viewport:  # A model may hold enlarged details, and its viewport does not tell.
        viewport = ()
    elif main.source is Source.VIEWPORT and len(viewport) == len(main_viewport):  # The model has one unit.
        viewport = (viewport[np.argmin(abs(np.subtract(main_viewport, main.scale.mm_per_unit)))],)
    notes = find_noted_ratios(region.drawing.texts)
    is_main_measured = main.source in STATED_SOURCES and main.source is not Source.SCALE_NOTE
    has_same_note = list(notes) == [main.noted_ratio]
    if not viewport and (not len(region.drawing.texts) or (has_same_note and not is_main_measured)):
        return None
    drawing = region.drawing.apply_transform(make_transform(scale_y=main.scale.stretch))
    estimate = estimate_scale(drawing, viewport, _resize_notes(notes, main, has_main_note))
    scale = replace(estimate.scale, stretch=main.scale.stretch)
    if estimate.source not in STATED_SOURCES or not _is_different(scale, main.scale):
        return None
    margin = estimate.compute_log_likelihood(scale.mm_per_unit) - estimate.compute_log_likelihood(
        main.scale.mm_per_unit
    )
    if estimate.source is Source.SCALE_NOTE:
        is_guessed = scale.is_guessed or main.scale.is_guessed  # The note may have been resized by a guessed factor.
        return replace(scale, is_guessed=is_guessed) if _prefers_local_scale(estimate, main.scale) else None
    if estimate.source is Source.VIEWPORT:
        return scale
    # A bar in the title block belongs to the main view, and corrects that view's note.
    is_main_bar = estimate.source is Source.SCALE_BAR and not notes and not is_main_measured
    is_main_bar &= RESIZE_RANGE[0] < scale.mm_per_unit / main.scale.mm_per_unit < RESIZE_RANGE[1]
    return scale if margin > MIN_VIEW_MARGIN_NATS and not is_main_bar else None


def _resize_notes(notes: dict[float, float], main: ScaleEstimate, has_main_note: bool) -> dict[float, float]:
    """Correct a view's notes by the factor by which the main view's note is stale, as the whole page was resized."""
    if not main.noted_ratio:
        return notes
    factor = main.scale.mm_per_unit / main.noted_ratio / (main.scale.hints.paper_mm_per_unit or 1)
    if isclose(factor, 1) or not RESIZE_RANGE[0] < factor < RESIZE_RANGE[1]:
        return notes
    unresized = {ratio: UNRESIZED_NOTE_WEIGHT * weight for ratio, weight in notes.items() if not has_main_note}
    return unresized | {ratio * factor: weight for ratio, weight in notes.items()}
