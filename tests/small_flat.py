"""An apartment written with ezdxf, independently of the generator: 3 doors, 4 windows and 4 columns."""

import ezdxf

COUNTS = {"door": 3, "window": 4, "column": 4}
STANDARD = {"wall": "A-WALL", "door": "A-DOOR", "window": "A-GLAZ", "column": "S-COLS"}
DOOR_HINGES = [(1500, 0), (1500, 3500), (6000, 3500)]
WINDOW_CORNERS = [(6000, 0), (1500, 7000), (4000, 7000), (6500, 7000)]


def make_rectangle(x0, y0, x1, y1):
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


def write_apartment(path, layers=STANDARD, blocks=True, block_names=("B1", "B2", "B3"), copies=1):
    document = ezdxf.new(units=ezdxf.units.MM)
    space = document.modelspace()
    door, window, column = (document.blocks.new(name) for name in block_names)
    door.add_lwpolyline(make_rectangle(0, 200, 40, 1100), close=True)
    door.add_arc((0, 200), 900, 0, 90)
    window.add_lwpolyline(make_rectangle(0, 0, 1500, 200), close=True)
    for y in (70, 130):
        window.add_line((0, y), (1500, y))
    column.add_lwpolyline(make_rectangle(-100, -100, 300, 300), close=True)

    wall_intervals = {0: [300, 1500, 2400, 6000, 7500, 8900], 3500: [200, 1500, 2400, 6000, 6900, 9000]}
    wall_intervals[7000] = [300, 1500, 3000, 4000, 5500, 6500, 8000, 8900]
    walls = [
        make_rectangle(a, y, b, y + 200)
        for y, xs in wall_intervals.items()
        for a, b in zip(xs[::2], xs[1::2], strict=True)
    ]
    walls += [
        make_rectangle(0, 300, 200, 6900),
        make_rectangle(9000, 300, 9200, 6900),
        make_rectangle(3400, 3700, 3550, 7000),
    ]
    corners = [(x, y) for x in (0, 9000) for y in (0, 7000)]
    for _ in range(copies):
        for outline in walls:
            space.add_lwpolyline(outline, close=True, dxfattribs={"layer": layers["wall"]})
        for name, block, positions in (
            ("door", door, DOOR_HINGES),
            ("window", window, WINDOW_CORNERS),
            ("column", column, corners),
        ):
            for position in positions:
                reference = space.add_blockref(block.name, position, dxfattribs={"layer": layers[name]})
                for entity in [] if blocks else reference.explode():
                    entity.dxf.layer = layers[name]
    path.parent.mkdir(parents=True, exist_ok=True)
    document.saveas(path)
    return path
