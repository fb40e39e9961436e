"""Measure the accuracy of scale estimation with a correct, missing or wrong header.

    python benchmarks/scale.py DIRECTORY

DIRECTORY holds DXF plans in millimetres. Each is rotated by a random angle and converted, in memory, to other units.
"""

import sys
import time
from collections import Counter
from math import isclose
from pathlib import Path

import numpy as np

from planspot.core import Drawing, Scale, ScaleHints, make_transform
from planspot.readers import read
from planspot.scale import MM_PER_UNIT, resolve_scale


def list_trials(rng: np.random.Generator) -> list[tuple[str, float, float | None, float]]:
    """Return the name, true mm_per_unit, header value and relative tolerance of each trial of one plan."""
    units = MM_PER_UNIT.values()
    return [
        *(("correct header", unit, unit, 1e-9) for unit in units),
        *(("no header", unit, None, 1e-9) for unit in units),
        *(("wrong header", unit, 25.4 if unit == 1 else 1.0, 1e-9) for unit in units),
        *(("no standard unit", float(10 ** rng.uniform(-0.5, 3)), None, 0.15) for _ in units),
    ]


def convert_to_units(plan: Drawing, mm_per_unit: float, angle: float) -> Drawing:
    return plan.apply_scale(Scale()).apply_transform(
        make_transform(angle=angle, scale_x=1 / mm_per_unit, scale_y=1 / mm_per_unit)
    )


def main(directory: Path) -> None:
    rng = np.random.default_rng(0)
    trial_counts, correct_counts, seconds = Counter[str](), Counter[str](), 0.0
    for file in sorted(directory.glob("*.dxf")):
        plan = read(file, units="mm")
        for name, expected, header, tolerance in list_trials(rng):
            drawing = convert_to_units(plan, expected, rng.uniform(0, 2 * np.pi))
            start_time = time.process_time()
            scale = resolve_scale(drawing, ScaleHints(header)).scale
            seconds += time.process_time() - start_time
            is_correct = isclose(scale.mm_per_unit, expected, rel_tol=tolerance)
            trial_counts[name] += 1
            correct_counts[name] += is_correct
            if not is_correct:
                print(f"{file.name}: {name}: {expected:.4g} taken as {scale}")
    for name, trial_count in trial_counts.items():
        print(f"{name}: {correct_counts[name]} of {trial_count}")
    print(f"{1000 * seconds / trial_counts.total():.0f} ms of CPU per drawing")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
