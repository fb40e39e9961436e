"""Measure walls and rooms on generated plans: their accuracy against the generator's truth, or their CPU time.

python benchmarks/building.py accuracy            # with the generator's labels
python benchmarks/building.py accuracy --model    # with the shipped model's labels, from geometry alone
python benchmarks/building.py speed
"""

import argparse
from collections import defaultdict

import numpy as np
import shapely
from analysis import measure_cpu_time, tile_plan

import planspot
from planspot.analysis import Takeoff
from planspot.generator import generate_with_truth

FIRST_SEED = 900_000
AREA_TOLERANCE, MIN_AREA_TOLERANCE_M2 = 0.05, 0.15
MIN_ROOM_AREA_M2 = 1.0
SAMPLE_STEP_MM, THICKNESS_TOLERANCE_MM, MIN_OFFSET_TOLERANCE_MM = 250, 25, 60
WIDTH_TOLERANCE = 0.02


def find_missed_rooms(building, truth):
    """Return the enclosed true rooms, and those that no room overlaps by half with the same area."""
    expected = [room.polygon for room in truth.rooms if room.is_enclosed and room.polygon.area > MIN_ROOM_AREA_M2 * 1e6]
    actual = np.array([room.polygon for room in building.rooms], object)
    missed = []
    for polygon in expected:
        areas = shapely.area(actual[shapely.area(shapely.intersection(actual, polygon)) > polygon.area / 2])
        if not (abs(areas - polygon.area) <= max(AREA_TOLERANCE * polygon.area, MIN_AREA_TOLERANCE_M2 * 1e6)).any():
            missed.append(polygon)
    return expected, missed


def compute_coverage(walls, others):
    """Return the fraction of the length of `walls` that lies on one of `others` with the same thickness."""
    samples = [
        (wall.centreline.interpolate(distance), wall.thickness_mm)
        for wall in walls
        for distance in np.arange(SAMPLE_STEP_MM / 2, wall.centreline.length, SAMPLE_STEP_MM)
    ]
    if not samples:
        return 0.0
    points, thickness = map(np.array, zip(*samples, strict=True))
    tree = shapely.STRtree([wall.centreline for wall in others])
    sample, other = tree.query(points, "dwithin", np.maximum(thickness / 2, MIN_OFFSET_TOLERANCE_MM))
    is_equal = (
        abs(np.array([wall.thickness_mm for wall in others])[other] - thickness[sample]) <= THICKNESS_TOLERANCE_MM
    )
    return len(np.unique(sample[is_equal])) / len(points)


def score_building(building, truth):
    """Return each figure as a fraction. Railings and curtain walls are neither required nor penalised."""
    expected, missed = find_missed_rooms(building, truth)
    solid_walls = [wall for wall in truth.walls if wall.role not in ("railing", "curtain")]
    precision = compute_coverage([wall for wall in building.walls if not wall.is_curtain_wall], truth.walls)
    recall = compute_coverage(solid_walls, building.walls)
    scores = {"wall_f1": 2 * precision * recall / (precision + recall or 1)}
    if expected:
        scores["room_recall"] = 1 - len(missed) / len(expected)
    tree = shapely.STRtree([opening.line for opening in building.openings])
    for suffix in ("door", "window"):
        if lines := [line for wall in solid_walls for kind, line in wall.openings if kind.endswith(suffix)]:
            matches = {
                index
                for index, other in tree.query(shapely.centroid(lines), "dwithin", 250).T.tolist()
                if abs(building.openings[other].width_mm / lines[index].length - 1) <= WIDTH_TOLERANCE
                and building.openings[other].wall is not None
            }
            scores[f"{suffix}_widths"] = len(matches) / len(lines)
    return scores


def benchmark_accuracy(plan_count, use_model):
    figures = defaultdict(list)
    for seed in range(FIRST_SEED, FIRST_SEED + plan_count):
        plan, truth = generate_with_truth(seed)
        if truth.walls:
            takeoff = planspot.spot(plan.drawing, priors="none").takeoff if use_model else Takeoff(plan)
            for name, value in score_building(takeoff.building, truth).items():
                figures[name].append(value)
    for name, values in figures.items():
        print(f"{name:14} {100 * np.mean(values):5.1f} (mean of {len(values)} plans)")


def benchmark_speed():
    plan, _ = generate_with_truth(FIRST_SEED, building="flats", area_m2=400)
    _ = Takeoff(plan).building  # Triggers the lazy imports.
    for stroke_count in (10_000, 100_000, 1_000_000):
        sheet = tile_plan(plan, stroke_count)
        building, seconds = measure_cpu_time(lambda spotting: Takeoff(spotting).building, sheet)
        print(
            f"{len(sheet):>9,} strokes: {len(building.walls):,} walls, {len(building.rooms):,} rooms, {seconds:.2f} s"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=["accuracy", "speed"])
    parser.add_argument("--plans", type=int, default=100, help="number of seeds")
    parser.add_argument("--model", action="store_true", help="label the strokes with the shipped model")
    arguments = parser.parse_args()
    if arguments.benchmark == "speed":
        benchmark_speed()
    else:
        benchmark_accuracy(arguments.plans, arguments.model)
