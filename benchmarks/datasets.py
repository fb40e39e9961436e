"""Measure how `dataset build` scales on generated drawings.

    python benchmarks/datasets.py [--counts 100 1000] [--large 6]

Small drawings (copies of 20 plans of 30 m²) show whether time is linear and memory flat. Drawings of the paper's mean
size give the rate in chunks, without and with the model. Each build runs in a process of its own on one core, and
times are CPU time, so that other work on the machine does not count.
"""

import argparse
import multiprocessing
import resource
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from planspot import datasets, generator, readers, writers
from planspot.pipeline import Pipeline

SMALL_M2, SMALL_PLANS = 30, 20
PAPER_M2, PAPER_CHUNKS, PAPER_DRAWINGS, PAPER_PASSED = 11_000, 413_062, 11_917, 5_538


def write_plans(directory: Path, plan_count: int, building: str | None, area_m2: float) -> list[Path]:
    plans = (
        generator.generate(seed, building=building, area_m2=area_m2, standard_layers=True) for seed in range(plan_count)
    )
    return [writers.write_output(plan, directory / f"{index}.dxf") for index, plan in enumerate(plans)]


def measure_build(archive: Path, with_model: bool) -> tuple[int, int, float, float, float]:
    """Return the drawing count, chunk count, CPU seconds of reading and of processing, and peak memory in MB."""
    reading, read = 0.0, readers.read

    def read_and_time(*arguments, **options):
        nonlocal reading
        start = time.process_time()
        drawing = read(*arguments, **options)
        reading += time.process_time() - start
        return drawing

    readers.read = read_and_time
    settings = datasets.Settings(units="mm", pipeline=Pipeline() if with_model else None)
    with tempfile.TemporaryDirectory() as temporary_directory:
        datasets.build(min(archive.iterdir()), Path(temporary_directory, "warm-up"), settings, workers=1)
        reading, start = 0.0, time.process_time()
        passed = datasets.build(archive, Path(temporary_directory, "set"), settings, workers=1).select_outcomes(
            "passed"
        )
        processing = time.process_time() - start - reading
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return len(passed), sum(outcome.chunks for outcome in passed), reading, processing, peak_mb


def run_in_subprocess(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def report_build(title: str, archive: Path, with_model: bool = False) -> tuple[float, float]:
    """Print one result row, and return the CPU seconds per chunk of reading and of processing."""
    drawings, chunks, reading, processing, peak_mb = run_in_subprocess(measure_build, archive, with_model)
    times = f"reading {reading:6.1f} s, processing {processing:6.1f} s, {chunks / processing:4.0f} chunks/s"
    print(f"{title:12} {drawings:5} drawings {chunks:5} chunks: {times}, peak {peak_mb:.0f} MB", flush=True)
    return reading / chunks, processing / chunks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--counts", type=int, nargs="*", default=[100, 1000])
    parser.add_argument("--large", type=int, default=6)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        small = SMALL_PLANS if arguments.counts else 0
        plans = run_in_subprocess(write_plans, Path(temporary_directory, "plans"), small, "house", SMALL_M2)
        for plan_count in arguments.counts:
            archive = Path(temporary_directory, str(plan_count))
            archive.mkdir()
            for index in range(plan_count):
                shutil.copy(plans[index % len(plans)], archive / f"{index}.dxf")
            report_build("small", archive)
        run_in_subprocess(write_plans, Path(temporary_directory, "large"), arguments.large, None, PAPER_M2)
        for title, with_model in (("large", False), ("with model", True)):
            reading, processing = report_build(title, Path(temporary_directory, "large"), with_model)
            hours = PAPER_CHUNKS * (reading * PAPER_DRAWINGS / PAPER_PASSED + processing) / 3600
            print(f"  an archive of the paper's size, rejected drawings read too: {hours:.1f} core hours")


if __name__ == "__main__":
    main()
