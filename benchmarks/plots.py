"""Count doors in DXF plans, and in the same plans plotted at 1:100 to PDF and SVG by ezdxf's drawing add-on.

    python benchmarks/plots.py DIRECTORY [--every N] [--keep DIR]

DIRECTORY holds DXF plans in millimetres. The plots are read with default settings, so their scale is inferred.
"""

import argparse
import tempfile
from pathlib import Path

import ezdxf
import ezdxf.bbox
from ezdxf.addons.drawing import Frontend, RenderContext, config, layout, svg
from ezdxf.addons.drawing.matplotlib import MatplotlibBackend
from ezdxf.document import Drawing
from matplotlib.figure import Figure

import planspot
from planspot.scale import format_scale

RATIO = 100
MARGIN_MM = 10
ON_PAPER = config.Configuration(background_policy=config.BackgroundPolicy.WHITE)


def plot_pdf(document: Drawing, target: Path) -> None:
    box = ezdxf.bbox.extents(document.modelspace(), fast=True)
    box.grow(MARGIN_MM * RATIO)
    figure = Figure(figsize=(box.size.x / RATIO / 25.4, box.size.y / RATIO / 25.4))
    axes = figure.add_axes((0, 0, 1, 1))
    backend = MatplotlibBackend(axes, adjust_figure=False)
    Frontend(RenderContext(document), backend, ON_PAPER).draw_layout(document.modelspace())
    axes.set(xlim=(box.extmin.x, box.extmax.x), ylim=(box.extmin.y, box.extmax.y), aspect="auto")
    figure.savefig(target)


def plot_svg(document: Drawing, target: Path) -> None:
    backend = svg.SVGBackend()
    Frontend(RenderContext(document), backend, ON_PAPER).draw_layout(document.modelspace())
    page = layout.Page(0, 0, layout.Units.mm, layout.Margins.all(MARGIN_MM))
    target.write_text(backend.get_string(page, settings=layout.Settings(fit_page=False, scale=1 / RATIO)), "utf-8")


def write_plots(file: Path, directory: Path) -> list[Path]:
    plots = {directory / f"{file.stem}.pdf": plot_pdf, directory / f"{file.stem}.svg": plot_svg}
    for target, plot in plots.items():
        if not target.exists():
            plot(ezdxf.readfile(file), target)
    return list(plots)


def main(files: list[Path], directory: Path) -> None:
    print(f"{'':32} DXF  PDF  SVG")
    rows = []
    for file in files:
        results = [planspot.spot(path) for path in (file, *write_plots(file, directory))]
        rows.append([result.counts().get("door", 0) for result in results])
        drawings = [result.drawing for result in results[1:]]
        scales = [
            format_scale(drawing.scale.mm_per_unit, drawing.scale.hints.paper_mm_per_unit) for drawing in drawings
        ]
        print(f"{file.stem:30}", *(f"{door_count:4}" for door_count in rows[-1]), " ", *scales, flush=True)
    print(f"{'total':30}", *(f"{sum(column):4}" for column in zip(*rows, strict=True)))
    for column, name in enumerate(("PDF", "SVG"), 1):
        print(f"{name}: {sum(abs(row[column] - row[0]) <= 0.05 * row[0] for row in rows)} of {len(rows)} within 5%")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth plan")
    parser.add_argument("--keep", type=Path, help="an existing directory that caches the plots between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(sorted(options.directory.glob("*.dxf"))[:: options.every], options.keep or Path(temporary_directory))
