"""Compare the totals of generated sets with their truth, and measure how view detection scales.

python benchmarks/sets.py [--model] [SHEET_COUNT...]    # by default 10 and 100 sheets, with the true labels
"""

import argparse
import time
import tracemalloc

import planspot
from planspot.analysis import detect_views
from planspot.generator import generate_set

FIRST_SEED = 1_000  # The classifier is fitted on lower seeds.


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sheet_counts", nargs="*", type=int, default=[10, 100], metavar="SHEET_COUNT")
    parser.add_argument("--model", action="store_true", help="label the strokes with the shipped model")
    parser.add_argument("--seeds", type=int, default=1, help="the number of sets of each size")
    parser.add_argument("--memory", action="store_true", help="also measure the peak allocation")
    arguments = parser.parse_args()
    for sheet_count in arguments.sheet_counts:
        for seed in range(FIRST_SEED, FIRST_SEED + arguments.seeds):
            expected = generate_set(seed, sheet_count)
            labelled = planspot.spot(expected.drawing, priors="none") if arguments.model else expected
            start = time.process_time()
            actual = detect_views(labelled)
            seconds = time.process_time() - start
            floors = "/".join(str(sum(view.counted for view in entry.views)) for entry in (actual, expected))
            doors = "/".join(str(entry.counts().get("door", 0)) for entry in (actual, expected))
            print(
                f"{sheet_count} sheets, {len(expected):,} strokes: floors {floors}, doors {doors}",
                end="",
            )
            if arguments.memory:
                tracemalloc.start()
                detect_views(labelled)
                print(f", {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB", end="")
                tracemalloc.stop()
            print(f", {seconds:.1f} CPU s", flush=True)


if __name__ == "__main__":
    main()
