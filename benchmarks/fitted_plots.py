"""Measure scale estimation on plots that were fitted to their page.

    python benchmarks/fitted_plots.py DIRECTORY

Each DWG and DXF file is resized to fill a page, keeping its texts but not its entity types. Any scale note is then
stale, and there is no viewport. The truth is the unit that planspot reads from the file itself.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import planspot
from planspot.core import Drawing, Scale, ScaleHints, make_transform
from planspot.scale import MM_PER_POINT, describe_scale, resolve_scale

PAGE_SIDE_POINTS = 1600
MARGIN_POINTS = 30
MAX_EXTENT_MM = 250_000  # A larger model holds several sheets.


def measure_error(drawing: Drawing) -> tuple[float, Scale]:
    """Return the relative error of the scale that is estimated for the fitted plot, and that scale."""
    x0, y0, x1, y1 = drawing.extent_mm
    factor = PAGE_SIDE_POINTS / max(x1 - x0, y1 - y0)
    matrix = make_transform(MARGIN_POINTS - x0 * factor, MARGIN_POINTS - y0 * factor, 0, factor, factor)
    plot = drawing[~drawing.outlier_mask].apply_transform(matrix)
    page = (0, 0, (x1 - x0) * factor + 2 * MARGIN_POINTS, (y1 - y0) * factor + 2 * MARGIN_POINTS)
    plot = replace(plot, scale=Scale(), pages={1: page}, origin=np.zeros_like(plot.origin))
    scale = resolve_scale(plot, ScaleHints(MM_PER_POINT, on_paper=True)).scale
    return scale.mm_per_unit * factor - 1, scale


def main(directory: Path) -> None:
    errors: dict[bool, list[float]] = {False: [], True: []}
    for path in sorted(directory.glob("*.d[wx][gf]")):
        drawing = planspot.read(path)
        if np.ptp(np.reshape(drawing.extent_mm, (2, 2)), axis=0).max() < MAX_EXTENT_MM:
            error, scale = measure_error(drawing)
            errors[scale.is_guessed].append(abs(error))
            print(f"{path.name:40} {error:+7.1%}  {describe_scale(scale)}", flush=True)
    for is_guessed, values in errors.items():
        within = ", ".join(
            f"{sum(value < limit for value in values)} within {limit:.0%}" for limit in (0.01, 0.05, 0.15)
        )
        print(f"{'guessed' if is_guessed else 'stated'}: {len(values)} plots, {within}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
