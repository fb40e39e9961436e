"""Small archives of layered DXF files."""

import ezdxf
import numpy as np


def make_plan(seed, origin=(0, 0), extra_walls=0):
    """Return a 30 m plan with 40 random walls and three door blocks."""
    document = ezdxf.new(units=ezdxf.units.MM)
    model, rng = document.modelspace(), np.random.default_rng(seed)
    door = document.blocks.new("DOOR")
    door.add_line((0, 0), (0, 900))
    door.add_arc((0, 0), 900, 0, 90)
    # Ten crossing walls join the others into one view. A closed outline would look like a sheet border.
    size = 25_000 + 1000 * rng.random(2)
    for axis in (0, 1):
        for position in np.linspace(0.05, 0.85, 5) + 0.1 * rng.random(5):
            start, end = (np.roll((position, side), axis) * size + origin for side in (0, 1))
            model.add_line(start, end, {"layer": "A-WALL"})
    for x, y, length, orientation in rng.random((30 + extra_walls, 4)):
        start = np.array([x, y]) * 25_000 + origin
        step = (1000 + 4000 * length) * np.array([orientation < 0.5, orientation >= 0.5])
        model.add_line(start, start + step, {"layer": "A-WALL"})
    for x in (2000, 6000, 20_000):
        model.add_blockref("DOOR", np.add((x, 3000), origin), {"layer": "A-DOOR"})
    return document


def write_archive(directory, seeds):
    directory.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        make_plan(seed).saveas(directory / f"plan{seed}.dxf")
    return directory


def read_files(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() for path in directory.rglob("*") if path.is_file()
    }
