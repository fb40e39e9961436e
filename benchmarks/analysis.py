"""Measure the CPU time of views, types and find, or the agreement of types and find with real drawings' blocks.

python benchmarks/analysis.py            # generated plans, side by side
python benchmarks/analysis.py FILE...    # drawings with blocks
"""

import sys
import time
from collections import Counter, defaultdict

import numpy as np

from planspot import analysis, readers, rules
from planspot.core import UNKNOWN, Drawing, Spotting, Strokes, make_transform
from planspot.generator import generate

SEED = 1
EXAMPLES_PER_FILE = 8


def tile_plan(plan, min_stroke_count):
    copies = -(-min_stroke_count // len(plan))
    side = int(copies**0.5) + 1
    pitch = np.ptp(plan.drawing.strokes.bounds.reshape(-1, 2), axis=0) + 10_000
    transforms = [make_transform(*pitch * divmod(copy, side)) for copy in range(copies)]
    strokes = Strokes.concatenate([plan.drawing.strokes.apply_transform(transform) for transform in transforms])
    instance = plan.instance + np.arange(copies)[:, None] * (plan.instance.max() + 1)
    instance[:, plan.instance == UNKNOWN] = UNKNOWN
    _ = strokes.bounds, strokes.lengths  # Already cached in the pipeline, so excluded from the timing.
    return Spotting.from_drawing(Drawing.of(strokes), label=np.tile(plan.label, copies), instance=instance.ravel())


def measure_cpu_time(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def benchmark_speed():
    plan = generate(SEED)
    door = plan.only("door").symbols[0].id
    analysis.find_by_example(analysis.detect_views(plan), door)  # Triggers the lazy imports.
    for size in (10_000, 100_000, 1_000_000):
        sheet = tile_plan(plan, size)
        result, views_s = measure_cpu_time(analysis.detect_views, sheet)
        types, types_s = measure_cpu_time(analysis.symbol_types, sheet)
        copies, find_s = measure_cpu_time(analysis.find_by_example, sheet, door)
        print(
            f"{len(sheet):>9,} strokes: {len(result.views)} views {views_s:.2f} s, "
            f"types of {len(types):,} symbols {types_s:.2f} s, {len(copies.symbols):,} copies {find_s:.2f} s"
        )


def benchmark_agreement(files):
    """Print the recall on exploded drawings. References of one block with equal stroke lengths are the true copies."""
    total = Counter()
    for file in files:
        labelled = rules.label(readers.read(file))
        drawing, groups = labelled.drawing, defaultdict(list)
        for symbol in labelled.symbols:
            references = drawing.reference[symbol.rows]
            if references.min() != UNKNOWN:
                lengths = np.sort(drawing.strokes.lengths[symbol.rows]).round().tobytes()
                groups[symbol.name, drawing.references.block[references.min()], lengths].append(symbol)
        exploded = Spotting.from_drawing(Drawing.of(drawing.strokes), label=labelled.label, instance=labelled.instance)
        marks = analysis.symbol_types(exploded)
        for symbols in sorted(groups.values(), key=len, reverse=True)[:EXAMPLES_PER_FILE]:
            example, *others = symbols
            copies = analysis.find_by_example(exploded, example.id)
            total["examples"] += bool(others)
            total["copies"] += len(others)
            total["with the example's type"] += sum(marks[other.id] == marks[example.id] for other in others)
            for other in others:
                is_matched = copies.instance[other.rows] != UNKNOWN
                total["matched"] += int(np.average(is_matched, weights=drawing.strokes.lengths[other.rows]) > 0.5)
    print(dict(total))


if __name__ == "__main__":
    benchmark_agreement(sys.argv[1:]) if sys.argv[1:] else benchmark_speed()
