"""Time the CAD readers against `ezdxf.readfile`, or compare the DWG backends.

    python benchmarks/reading.py [--strokes 1000 100000] [FILE...]
    python benchmarks/reading.py --routes FILE.dwg...

Times are CPU seconds, child processes included, after imports and before the scale is decided.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import ezdwg
import ezdxf
import numpy as np

from planspot.readers import ReadOptions
from planspot.readers.cad.loading import read_cad


def measure_cpu(function: Callable[..., object], path: Path) -> float:
    start_seconds = sum(os.times()[:4])
    function(path)
    return sum(os.times()[:4]) - start_seconds


def write_loose_strokes(stroke_count: int, path: Path) -> None:
    """Write lines and arcs in a ratio of 4 to 1, as DXF or DWG according to the suffix."""
    document = ezdwg.new() if path.suffix == ".dwg" else ezdxf.new()
    space = document.modelspace()
    for index, (x, y, dx, dy) in enumerate(np.random.default_rng(0).uniform(1, 1000, (stroke_count, 4)).tolist()):
        start = (100 * x, 100 * y)
        if index % 5:
            space.add_line(start, (start[0] + dx, start[1] + dy))
        else:
            space.add_arc(start, dx, 0, 90)
    (document.save if path.suffix == ".dwg" else document.saveas)(str(path))


def time_generated(stroke_count: int, directory: Path) -> None:
    dxf, dwg = directory / f"{stroke_count}.dxf", directory / f"{stroke_count}.dwg"
    write_loose_strokes(stroke_count, dxf)
    row = f"{stroke_count:>9,} strokes  ezdxf.readfile {measure_cpu(ezdxf.readfile, dxf):6.2f}"
    row += f"  DXF {measure_cpu(read_cad, dxf):6.2f}"
    if stroke_count < 1_000_000:  # ezdwg's limit
        write_loose_strokes(stroke_count, dwg)
        row += f"  DWG {measure_cpu(read_cad, dwg):6.2f}"
    print(row)


def time_file(path: Path) -> None:
    baseline = f"  ezdxf.readfile {measure_cpu(ezdxf.readfile, path):6.2f}" if path.suffix.lower() == ".dxf" else ""
    print(f"{path.name:32} planspot {measure_cpu(read_cad, path):6.2f}{baseline}")


def compare_backends(path: Path) -> None:
    """Pair strokes by id, and count the pairs whose bounds differ by over 0.1% of the stroke length."""
    native, converted = (read_cad(path, ReadOptions(dwg_reader=reader))[0] for reader in ("ezdwg", "libredwg"))
    common_ids, native_rows, converted_rows = np.intersect1d(
        native.ids.tolist(), converted.ids.tolist(), return_indices=True
    )
    deviation = np.abs(native.strokes.bounds[native_rows] - converted.strokes.bounds[converted_rows]).max(1)
    differing = (deviation > 1e-3 * native.strokes.lengths[native_rows] + 1e-6).sum()
    print(
        f"{path.name:32} same {len(common_ids) - differing:7,}  differing {differing:5,}"
        f"  only ezdwg {len(native) - len(common_ids):6,}  only LibreDWG {len(converted) - len(common_ids):6,}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--strokes", nargs="+", type=int, default=[1_000, 100_000])
    parser.add_argument("--routes", action="store_true")
    options = parser.parse_args()
    for path in options.files:
        (compare_backends if options.routes else time_file)(path)
    if not options.files:
        with tempfile.TemporaryDirectory() as directory:
            for stroke_count in options.strokes:
                time_generated(stroke_count, Path(directory))


if __name__ == "__main__":
    main()
