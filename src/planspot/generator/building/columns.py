"""Column placement, and the intersections of columns with walls and rooms."""

from collections import deque
from collections.abc import Iterator

import numpy as np
import shapely

from planspot.core import Box
from planspot.generator.building.elements import RESIDENTIAL_BUILDINGS, Column, Storey, Wall, Wing, get_point_key
from planspot.generator.geometry import subdivide_interval
from planspot.generator.sampling import StyleSampler

_QUADRANTS = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])
_FRAME_PROBABILITIES = {"house": 0.55, "flats": 0.7, "factory": 0.95, "car_park": 1}
_FREESTANDING_SECTIONS = {"round": 3, "square": 2, "octagon": 0.2}
_STEEL_SECTIONS = {"i_section": 6, "hollow": 2, "pipe": 1}
_CONCRETE_SECTIONS = {"square": 5, "oblong": 4.5, "round": 1.1}


def add_columns(storey: Storey, style: StyleSampler, *, is_structural: bool = False) -> None:
    """Add columns on the structural grid or at wall junctions, and record them as obstacles of their rooms."""
    is_framed = is_structural or style.get_bool("framed", _FRAME_PROBABILITIES.get(storey.building, 0.8))
    if not is_structural:
        _add_colonnade(storey, style.get_scope("colonnade"))
    if not is_framed and not style.get_bool("porch posts", 0.4):
        _link_columns_to_walls(storey)
        return
    wall_thickness = max((wall.thickness for wall in storey.walls if wall.role == "outer"), default=150)
    occupied = set(storey.cut_corners)
    curtain_walls = [wall for wall in storey.walls if wall.role == "curtain" and wall.is_exterior]
    glazed_points = {get_point_key(wall.get_point(x)) for wall in curtain_walls for x in (0, wall.length)}
    is_mostly_glazed = 2 * len(curtain_walls) > sum(wall.is_exterior for wall in storey.walls)
    for wing in storey.wings:
        boxes = shapely.box(*np.array([[cell.x0, cell.y0, cell.x1, cell.y1] for cell in wing.cells]).T)
        is_residential = storey.building in RESIDENTIAL_BUILDINGS
        at_junctions = not is_framed or style.get_bool("at junctions", 0.75 if is_residential else 0.1)
        wing.has_column_grid = not at_junctions
        grid_points = (x + y * 1j for x in wing.xs for y in wing.ys)
        points = np.array(list(_iter_junctions(wing, style) if at_junctions else grid_points))
        probes = (points[:, None] + 60 * _QUADRANTS).ravel()
        probe_cells = np.full(len(probes), -1)
        probe_index, cell = shapely.STRtree(boxes).query(shapely.points(probes.real, probes.imag))
        probe_cells[probe_index] = cell
        for point, cell_indices in zip(points.tolist(), probe_cells.reshape(-1, 4).tolist(), strict=True):
            cells = [wing.cells[index] for index in dict.fromkeys(cell_indices) if index >= 0]
            key = get_point_key(wing.get_point(point.real, point.imag))
            is_porch = all(cell.use == "balcony" for cell in cells)
            is_in_room = len(cells) == 1 and min(cell_indices) >= 0
            if not cells or key in occupied or not (is_framed or is_porch) or (is_in_room and cells[0].area < 30e6):
                continue
            if style.sample_occurrence("missing", 0.3, 0.05, 0.3):
                continue
            occupied.add(key)
            inward = complex(_QUADRANTS[np.array(cell_indices) >= 0].sum())
            is_free = is_porch or is_in_room or (all(cell.space for cell in cells) and not inward)
            is_glazed = key in glazed_points or bool(inward and is_mostly_glazed)
            column = _create_column(wing, point, inward, is_free, is_glazed, storey.building, wall_thickness, style)
            storey.columns.append(column)
            half_size = complex(column.width, column.depth) / 2 * column.direction
            for room in cells:
                room.obstacles.append((column.centre - half_size, column.centre + half_size))
    _link_columns_to_walls(storey)


def _add_colonnade(storey: Storey, style: StyleSampler) -> None:
    """Add a row of columns in front of some exterior walls, as for a porch or veranda."""
    section = style.get_choice("section", {"square": 3.5, "round": 5, "oblong": 1.5, "pipe": 1, "hollow": 1})
    max_size = 220 if section in _STEEL_SECTIONS else 600 if storey.building == "house" else 1600
    size = round(style.get_log_uniform("size", max_size / 5, max_size), -1)
    depth = round(size * style.get_uniform("aspect", 1.3, 2.5), -1) if section == "oblong" else size
    pair_spacing = size * style.get_optional("paired", 0.2, 1.2, 2)
    spacing = style.get_uniform("spacing", 2000, 4500) + 2 * size
    setback = style.get_uniform("setback", 1000, 4000) + depth
    recent_centres: deque[complex] = deque(maxlen=50)
    for wall in storey.walls:
        if not (wall.is_exterior and not wall.right and wall.length > 2500 and _has_colonnade(wall, style)):
            continue
        for distance in subdivide_interval(0, wall.length, spacing):
            centre, tangent = wall.get_point(distance, -setback), wall.get_tangent(distance)
            if all(abs(centre - other) > pair_spacing + 1.5 * depth for other in recent_centres):
                recent_centres.append(centre)
                for shift in {0, pair_spacing}:
                    storey.columns.append(Column(centre + shift * tangent, tangent, size, depth, section))


def _has_colonnade(wall: Wall, style: StyleSampler) -> bool:
    if style.get_bool("all round", 0.5):
        return style.get_bool("any", 0.2) and style.get_bool(f"face {get_point_key(wall.frame.direction)}", 0.4)
    return style.sample_occurrence("porches", 0.2, 0.05, 0.25)


def _iter_junctions(wing: Wing, style: StyleSampler) -> Iterator[complex]:
    """Yield cell corners that are a minimum distance apart, starting with the largest cells."""
    spacing = style.get_uniform("min spacing", 1500, 3200)
    grid: dict[tuple[float, float], complex] = {}
    for cell in sorted(wing.cells, key=lambda cell: -cell.area):
        for x in (cell.x0, cell.x1):
            for y in (cell.y0, cell.y1):
                point, i, j = complex(x, y), x // spacing, y // spacing
                neighbours = (grid.get((i + di, j + dj)) for di in (-1, 0, 1) for dj in (-1, 0, 1))
                if all(other is None or abs(other - point) > spacing for other in neighbours):
                    grid[i, j] = point
                    yield point


def _create_column(
    wing: Wing,
    point: complex,
    inward: complex,
    is_free: bool,
    is_glazed: bool,
    building: str,
    wall_thickness: float,
    style: StyleSampler,
) -> Column:
    """Sample the column at `point`, in wing coordinates. `inward` points away from the facade, or is 0."""
    rng = style.rng
    is_small = building in ("house", "flats", "dormitory", "hotel")
    is_steel = style.get_bool("steel", {"factory": 0.55, "office": 0.25}.get(building, 0.12))
    if is_free and style.get_bool("free columns differ", 0.4):
        model = style.get_scope("free")
        section = model.get_choice("section", _STEEL_SECTIONS if is_steel else _FREESTANDING_SECTIONS)
    else:
        model = style.get_scope(rng.randrange(style.get_choice("models", {1: 5, 2: 3, 4: 2})))
        section = style.get_choice("section", _STEEL_SECTIONS if is_steel else _CONCRETE_SECTIONS)
    if is_steel:
        width = model.get_log_uniform("width", *((80, 200) if is_small else (100, 400)))
    elif building == "house" and section == "square" and style.get_bool("timber posts", 0.15):
        width = model.get_uniform("post", 90, 190)
    elif is_small and not is_free and style.get_bool("as thick as walls", 0.5):
        width = min(wall_thickness, 380)
    else:
        is_massive = style.get_bool("massive", 0.15)
        width = model.get_log_uniform("width", *((200, 480) if is_small else (600, 1600) if is_massive else (280, 900)))
    depth = width
    if section in ("oblong", "i_section"):
        is_blade = section == "oblong" and style.get_bool("blades", 0.15)
        depth *= model.get_log_uniform("aspect", *((3, 6) if is_blade else (1.15, 2.5)))
    depth = min(depth, max(width, 1700))
    signs = complex(np.sign(inward.real), np.sign(inward.imag))
    direction: complex = 1
    if section == "oblong" and not is_free and is_small and style.get_bool("shaped", 0.15):
        # The limbs have the thickness of the walls, so the column lies inside the junction.
        section = "ell" if signs.real and signs.imag else "tee" if signs or not rng.sample_bool(0.5) else "cross"
        direction = signs / (1 + 1j) if section == "ell" else signs / 1j or 1
        centre = wing.get_point(point.real, point.imag)
        limb = model.get_uniform("limb", 2.2, 4.5) * min(wall_thickness, 250)
        direction *= wing.frame.get_tangent(point.real)
        return Column(centre, direction, round(min(wall_thickness, 300)), round(limb), section)
    is_rotated = style.sample_occurrence("rotated", 0.8 if is_small else 0.2, 0.3, 0.6)
    if is_rotated or (is_steel and signs.real and not signs.imag):
        direction = 1j
    size_x, size_y = (depth, width) if direction == 1j else (width, depth)
    flush = complex(signs.real * (size_x - wall_thickness), signs.imag * (size_y - wall_thickness)) / 2
    inside_weight = 8 if is_steel else 0.1 if is_small else 1
    alignment = style.get_choice("alignment", {"centred": 3, "flush": 5, "proud": 1, "inside": inside_weight})
    inside = flush + signs * (wall_thickness + style.get_optional("stand-off", 0.5, 30, 500))
    if style.get_bool("behind glass", 0.7) and is_glazed:
        alignment = "inside"
    shift = {"centred": 0j, "flush": flush, "proud": -flush, "inside": inside}[alignment]
    if not signs and not is_free and style.sample_occurrence("off centre", 0.45):
        shift = complex(*(rng.sample_sign() * max(0, size - wall_thickness) for size in (size_x, size_y))) / 2
    tangent = wing.frame.get_tangent(point.real)
    centre = wing.get_point(point.real, point.imag) + shift * tangent
    return Column(centre, direction * tangent, round(width, -1), round(depth, -1), section)


def get_column_boxes(column: Column) -> list[Box]:
    """Return the rectangles that cover `column`, in its own coordinates."""
    x, y = column.width / 2, column.depth / 2
    limb = column.depth - x
    return {
        "ell": [(-x, -x, limb, x), (-x, -x, x, limb)],
        "tee": [(-y, -x, y, x), (-x, -x, x, limb)],
        "cross": [(-y, -x, y, x), (-x, -y, x, y)],
    }.get(column.section, [(-x, -y, x, y)])


def _link_columns_to_walls(storey: Storey) -> None:
    """Fill `Wall.column_boxes` and `Column.walls` for each intersecting pair."""
    if not storey.columns or not storey.walls:
        return
    paths = np.array([[wall.start, wall.get_point(wall.length / 2), wall.end] for wall in storey.walls])
    centres = np.array([column.centre for column in storey.columns])
    max_distances = [max(column.width, column.depth) + 200 for column in storey.columns]
    tree = shapely.STRtree(shapely.linestrings(paths.real, paths.imag))
    pairs = tree.query(shapely.points(centres.real, centres.imag), "dwithin", max_distances)
    for column_index, wall_index in pairs.T.tolist():
        column, wall = storey.columns[column_index], storey.walls[wall_index]
        for x0, y0, x1, y1 in get_column_boxes(column):
            corners = (complex(x, y) for x in (x0, x1) for y in (y0, y1))
            local_corners = [wall.frame.to_local(column.centre + corner * column.direction) for corner in corners]
            xs, ys = [corner.real for corner in local_corners], [corner.imag for corner in local_corners]
            if min(ys) < wall.thickness / 2 + 1 and max(ys) > -wall.thickness / 2 - 1:
                wall.column_boxes.append((min(xs), min(ys), max(xs), max(ys)))
                column.walls.append(wall)
