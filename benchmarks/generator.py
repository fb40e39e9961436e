"""Measure generator throughput. `python benchmarks/generator.py SHEET.png` also renders the plans of seeds 0 to 23."""

import sys
import time

import numpy as np
from PIL import Image, ImageDraw

from planspot.core import Spotting
from planspot.generator import generate

COLUMNS, ROWS = 6, 4
TILE = 400  # Pixels.
OVERSAMPLING = 2


def report_throughput(name: str, seeds: range, **arguments) -> None:
    start = time.process_time()
    sizes = [len(generate(seed, **arguments)) for seed in seeds]
    seconds = time.process_time() - start
    low, median, high = np.percentile(sizes, [10, 50, 90])
    print(f"{name:20} {median:9,.0f} strokes ({low:,.0f} to {high:,.0f}), {sum(sizes) / seconds:,.0f} per CPU second")


def render_plan(plan: Spotting) -> Image.Image:
    size = TILE * OVERSAMPLING
    low, high = np.reshape(plan.only("wall", "curtain_wall", "column", "axis", "dimension").drawing.extent_mm, (2, 2))
    strokes = plan.drawing.strokes.flattened(max_angle=0.1)
    points = (strokes.points - (low + high) / 2) * [1, -1] * 0.92 * size / (high - low).max() + size / 2
    image = Image.new("RGB", (size, size), "white")
    draw = ImageDraw.Draw(image)
    for row in np.argsort(-plan.label, kind="stable"):
        vertices = points[strokes.offsets[row] : strokes.offsets[row + 1]]
        draw.line(vertices.ravel().tolist(), plan.taxonomy.classes[plan.label[row]].colour, OVERSAMPLING)
    draw.rectangle((0, 0, size - 1, size - 1), outline="#dddddd")
    return image.reduce(OVERSAMPLING)


def save_contact_sheet(path: str) -> None:
    sheet = Image.new("RGB", (COLUMNS * TILE, ROWS * TILE))
    for seed in range(COLUMNS * ROWS):
        sheet.paste(render_plan(generate(seed)), (seed % COLUMNS * TILE, seed // COLUMNS * TILE))
    sheet.quantize(128, Image.Quantize.FASTOCTREE).save(path, optimize=True)


if __name__ == "__main__":
    report_throughput("default mix", range(200))
    for area_m2 in (1000, 10_000, 100_000):
        report_throughput(f"flats, {area_m2:,} m²", range(3), building="flats", area_m2=area_m2)
    for path in sys.argv[1:]:
        save_contact_sheet(path)
