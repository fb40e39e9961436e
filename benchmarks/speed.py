"""Time every stage and command, with peak memory. Needs Linux or macOS, and the train extra for `dpss`.

    python benchmarks/speed.py WORK_DIRECTORY [--real DIRECTORY] [--baseline CHECKOUT] [--only PART...]

WORK_DIRECTORY keeps the generated plans between runs. With --baseline, each command is also timed with the source in
that checkout. Times are wall-clock seconds, so run this on an idle machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import planspot
from planspot import analysis, writers
from planspot.core import Drawing, Spotting, Strokes, Taxonomy, make_transform
from planspot.core.arrays import factorize, split_rows_by_group
from planspot.core.geometry.clipping import clip_strokes
from planspot.generator import generate
from planspot.pipeline import Pipeline

STROKE_COUNTS = (1_000, 10_000, 100_000, 1_000_000)
MAX_FLOOR_STROKES = 100_000
PAPER_AREA_M2 = 11_000
TIMED_CHUNK_COUNT, MIN_CHUNK_STROKES = 6, 20
# A child process inherits its parent's peak memory, so a small launcher does the measuring.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
process = subprocess.run(sys.argv[1:], capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, process.returncode)
"""


def measure_python(*arguments: object, checkout: Path | None = None) -> str:
    """Run the interpreter with `arguments`, and describe its time and the peak memory of its largest process."""
    environment = os.environ | ({"PYTHONPATH": str(checkout / "src")} if checkout else {})
    command = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, arguments)]
    report = subprocess.run(command, env=environment, check=True, capture_output=True).stdout
    seconds, peak, exit_status = map(float, report.split())
    peak_gib = peak / (1 << (30 if sys.platform == "darwin" else 20))
    return f"{seconds:.2f} s, {peak_gib:.2f} GiB" + (f", exit status {exit_status:.0f}" if exit_status else "")


def time_command(title: str, baseline: Path | None, *arguments: object) -> None:
    reports = []
    for checkout in [None, baseline] if baseline else [None]:
        with tempfile.TemporaryDirectory() as directory:
            reports.append(
                measure_python("-m", "planspot", *arguments, "-o", Path(directory, "out"), checkout=checkout)
            )
    print(f"{title}: {'; baseline '.join(reports)}", flush=True)


def measure_call(function: Callable[[], object], repeat_count: int = 1) -> float:
    """Return the shortest duration of `function` in seconds."""
    durations = []
    for _ in range(repeat_count):
        start = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start)
    return min(durations)


def make_plan(stroke_count: int) -> Spotting:
    """Return the central `stroke_count` strokes of an office floor, tiled if that exceeds MAX_FLOOR_STROKES."""
    floor_stroke_count = min(stroke_count, MAX_FLOOR_STROKES)
    area_m2 = max(floor_stroke_count / 2.5, 300)
    while len(plan := generate(3, building="office", area_m2=area_m2)) < floor_stroke_count:
        area_m2 *= 1.5
    centres = plan.drawing.strokes.ends.mean(1)
    plan = plan[np.sort(np.argsort(np.abs(centres - np.median(centres, 0)).max(1))[:floor_stroke_count])]
    x0, _, x1, _ = plan.drawing.extent_mm
    shifts = np.arange(stroke_count // floor_stroke_count) * (x1 - x0)
    floors = [plan.drawing.strokes.apply_transform(make_transform(shift)) for shift in shifts]
    return Spotting.from_drawing(Drawing.of(Strokes.concatenate(floors)), label=np.tile(plan.label, len(floors)))


def get_exploded_dxf(work_directory: Path, stroke_count: int) -> Path:
    path = work_directory / f"exploded-{stroke_count}.dxf"
    if not path.exists():
        writers.write_output(analysis.Takeoff(make_plan(stroke_count), includes_building=False), path)
    return path


def measure_stages(path: Path) -> dict[str, float]:
    pipeline, results, seconds = Pipeline(), {}, {}

    def run_stage(name: str, function: Callable[[], object]) -> None:
        seconds[name] = measure_call(lambda: results.update({name: function()}))

    run_stage("read", partial(planspot.read, path))
    run_stage("label", partial(pipeline.spotter.spot, results["read"], pipeline.name_table))
    run_stage("views", partial(analysis.detect_views, results["label"]))
    takeoff = analysis.Takeoff(results["views"])
    for part in ("building", "symbols", "schedule"):
        run_stage(part, partial(getattr, takeoff, part))
    for suffix in writers.select_formats(["all"]):
        run_stage(suffix, partial(writers.render_output, takeoff, suffix))
    return seconds


def time_startup(options: argparse.Namespace) -> None:
    print("imports:", measure_python("-c", "import ezdxf, onnxruntime, scipy.spatial"))
    print("--help:", measure_python("-m", "planspot", "--help"))


def time_sizes(options: argparse.Namespace) -> None:
    import ezdxf

    for stroke_count in STROKE_COUNTS:
        path = get_exploded_dxf(options.work_directory, stroke_count)
        time_command(f"spot, {stroke_count:,} strokes", options.baseline, "spot", path)
        if stroke_count < STROKE_COUNTS[-1]:
            stages = {"ezdxf.readfile": measure_call(partial(ezdxf.readfile, path))} | measure_stages(path)
            print(" ", ", ".join(f"{name} {seconds:.2f}" for name, seconds in stages.items()), flush=True)


def time_dpss(_: argparse.Namespace) -> None:
    """Give DPSS its best case: no overlap, each stroke in one chunk, and no chunk for a few outlying strokes."""
    from planspot.models import find_preset
    from planspot.models.network import build_network

    drawing = generate(3, building="office", area_m2=PAPER_AREA_M2).drawing
    shipped_seconds = measure_call(partial(planspot.spot, drawing), 2)
    config = find_preset("dpss").recipe
    dpss = build_network(config, Taxonomy.default()).eval().make_spotter()
    size = config.chunk_mm
    corners = drawing.strokes.bounds[:, :2] // size * size
    tiles = [rows for rows in split_rows_by_group(factorize(corners)) if len(rows) >= MIN_CHUNK_STROKES]
    durations = []
    for rows in tiles[:: len(tiles) // TIMED_CHUNK_COUNT]:
        strokes = drawing.strokes[rows].apply_transform(make_transform(*-corners[rows[0]]))
        chunk = Drawing.of(clip_strokes(strokes, np.tile([0, 0, size, size], (len(rows), 1)))[0])
        durations.append(measure_call(partial(dpss.spot, chunk)))
    dpss_seconds = len(tiles) * float(np.mean(durations[1:]))  # The first chunk includes the warm-up.
    print(f"{len(drawing):,} strokes, {len(tiles)} chunks: shipped {shipped_seconds:.2f} s, dpss {dpss_seconds:.0f} s")


def time_degenerate_geometry(_: argparse.Namespace) -> None:
    for stroke_count in (25_000, 100_000):
        fractions = np.arange(stroke_count) / stroke_count
        rays = 3000 * np.c_[np.cos(np.pi * fractions), np.sin(np.pi * fractions)]
        hatch_starts = np.c_[np.zeros(stroke_count), np.arange(stroke_count)]
        long_lines = Strokes.lines(-rays[::5000] * 833, rays[::5000] * 833)
        cases = {
            "lines through one point": Strokes.lines(-rays, rays),
            "lines from one point": Strokes.lines(0 * rays, rays),
            "hatch at 1 mm": Strokes.lines(hatch_starts, hatch_starts + 1000),
            "plan with 5 km lines": Strokes.concatenate([make_plan(stroke_count).drawing.strokes, long_lines]),
        }
        for name, strokes in cases.items():
            seconds = measure_call(lambda strokes=strokes: planspot.spot(Drawing.of(strokes)).rooms)
            print(f"{stroke_count:,} {name}: {seconds:.1f} s", flush=True)


def time_commands(options: argparse.Namespace) -> None:
    plans = options.work_directory / "plans"
    subprocess.run([sys.executable, "-m", "planspot", "generate", "-n", "10", "-o", plans], check=True)
    time_command("generate -n 10", options.baseline, "generate", "-n", 10)
    time_command("dataset build of those", options.baseline, "dataset", "build", plans)
    time_command("takeoff of those", None, "takeoff", plans)
    time_command("compare a plan with itself", None, "compare", *[plans / "plan-000000.dxf"] * 2)


def time_real_files(options: argparse.Namespace) -> None:
    for patterns in (("*.dwg", "*.dxf"), ("*.pdf",)) if options.real else ():
        if files := sorted(file for pattern in patterns for file in options.real.glob(pattern)):
            time_command(f"spot, {len(files)} files {' '.join(patterns)}", options.baseline, "spot", *files)


PARTS = {
    "startup": time_startup,
    "sizes": time_sizes,
    "dpss": time_dpss,
    "degenerate": time_degenerate_geometry,
    "commands": time_commands,
    "real": time_real_files,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work_directory", type=Path)
    parser.add_argument("--real", type=Path, help="a directory of real drawings")
    parser.add_argument("--baseline", type=Path, help="a checkout of another commit")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    for name in options.only:
        print(f"## {name}", flush=True)
        PARTS[name](options)


if __name__ == "__main__":
    main()
