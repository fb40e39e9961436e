"""Run the model page by page, so that a page gets the same labels alone as within its set."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from planspot.core import UNKNOWN, Drawing, Spotting, make_transform
from planspot.core.arrays import split_rows_by_group
from planspot.core.pages import locate_shapes, split_pages
from planspot.models import Spotter, find_best_scale
from planspot.scale import select_scales

# A page's position in its set changes its coordinates by rounding errors, which would break ties between equal
# distances differently. This grid is far coarser than those errors and far finer than any plot.
GRID_MM = 2**-16
GRID_PHASE = 0.1 * np.pi  # Binary fractions, which PDF coordinates are, would often fall halfway between grid lines.


def resolve_alternatives(drawing: Drawing, spotter: Spotter) -> Drawing:
    """Replace each scale that has alternatives by the candidate at which `spotter` is most confident."""
    scales = [page.scale or drawing.scale for page in drawing.placements] or [drawing.scale]
    if not any(scale.alternatives for scale in scales):
        return drawing
    samples = {drawing.scale: drawing}
    if drawing.placements:  # The fullest page or view decides for all that share its scale.
        indices = locate_shapes(drawing, drawing.strokes.bounds)
        rows_by_scale = {scales[indices[rows[0]]]: rows for rows in sorted(split_rows_by_group(indices), key=len)}
        samples = {scale: replace(drawing[rows], scale=scale) for scale, rows in rows_by_scale.items()}
    choices = {scale: find_best_scale(sample, spotter) for scale, sample in samples.items() if scale.alternatives}
    return select_scales(drawing, choices, "the model's confidence")


def spot_pages(drawing: Drawing, spot: Callable[[Drawing], Spotting]) -> Spotting:
    """Call `spot` on each page of a PDF, or once on any other drawing. Instances are numbered through the pages."""
    if not drawing.pages:
        return spot(drawing)
    defaults = Spotting.from_drawing(drawing)
    columns = {name: getattr(defaults, name).copy() for name in Spotting.COLUMNS}
    instance_count = 0
    for rows, page in split_pages(drawing):
        result = spot(_normalise_position(page))
        for name, column in columns.items():
            column[rows] = getattr(result, name)
        columns["instance"][rows[result.instance != UNKNOWN]] += instance_count
        instance_count += result.instance.max(initial=UNKNOWN) + 1
    return Spotting.from_drawing(drawing, taxonomy=result.taxonomy, **columns)


def _normalise_position(page: Drawing) -> Drawing:
    left, bottom, _, _ = next(iter(page.pages.values()))
    page = page.apply_transform(make_transform(-left, -bottom))
    points = np.round(page.strokes.points / GRID_MM + GRID_PHASE) * GRID_MM
    return replace(page, strokes=replace(page.strokes, points=points))
