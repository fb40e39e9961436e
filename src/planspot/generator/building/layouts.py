"""Floor layouts: houses, corridor blocks and halls, as wings of rectangular cells."""

import cmath
import math
from dataclasses import dataclass
from itertools import accumulate, pairwise

from planspot.generator.building.elements import Cell, Wing
from planspot.generator.building.rooms import (
    M2,
    copy_cell,
    create_dwelling,
    create_stairwell,
    create_suite,
    snap_length,
    split_strip,
    subdivide_cell,
)
from planspot.generator.canvas import Use
from planspot.generator.geometry import ArcFrame
from planspot.generator.sampling import RandomSampler, StyleSampler


@dataclass(frozen=True)
class BuildingType:
    """The sampling parameters of one type of building."""

    weight: float  # Relative frequency among generated plans.
    area_m2: tuple[float, float]  # Default range of the floor area.
    bay: tuple[float, float]  # Range of the structural grid spacing.
    rooms: dict[Use, float]  # Sampling weight of each room use.
    hall: Use = "lobby"
    hall_probability: float = 0  # Probability that a wing is one open space of the use `hall`.


_WORKPLACE_USES: dict[Use, float] = {
    "office": 6,
    "meeting": 1.5,
    "store": 1,
    "toilet_block": 0.8,
    "kitchen": 0.4,
    "lobby": 0.6,
}
_SCHOOL_USES: dict[Use, float] = {
    "classroom": 6, "laboratory": 1, "office": 2, "toilet_block": 1, "library": 0.4, "lecture_hall": 0.5, "lobby": 0.7,
}  # fmt: skip
BUILDINGS = {
    "house": BuildingType(27, (70, 330), (3000, 5000), {}),
    "flats": BuildingType(16, (200, 650), (3000, 4500), {"living": 1}),
    "office": BuildingType(15, (200, 1100), (3600, 8400), _WORKPLACE_USES | {"open_office": 1.5}, "open_office", 0.4),
    "school": BuildingType(12, (350, 1600), (3300, 9000), _SCHOOL_USES, "restaurant", 0.08),
    "hotel": BuildingType(5, (250, 800), (3400, 4500), {"hotel_room": 9, "store": 1, "lobby": 1}, "restaurant", 0.1),
    "dormitory": BuildingType(3, (250, 900), (3200, 4200), {"dormitory": 9, "toilet_block": 1, "utility": 0.6}),
    "hospital": BuildingType(4, (300, 1100), (3400, 7200), _WORKPLACE_USES | {"ward": 9, "laboratory": 1}),
    "mall": BuildingType(5, (500, 2500), (6000, 9000), {"shop": 7, "restaurant": 1, "toilet_block": 1}, "shop", 0.6),
    "factory": BuildingType(
        7, (300, 3500), (4500, 9000), _WORKPLACE_USES | {"warehouse": 2, "workshop": 2}, "workshop", 0.9
    ),
    "car_park": BuildingType(3, (500, 2500), (5400, 8400), {"store": 3, "utility": 1, "office": 1}, "car_park", 1),
    "structure": BuildingType(19, (55, 2200), (3600, 8400), _WORKPLACE_USES, "warehouse", 0.4),
}
MAX_DWELLING_AREA = 420 * M2
MAX_WING_LENGTH = 130_000


def create_wings(building: str, area: float, style: StyleSampler) -> list[Wing]:
    """Sample one to three wings with a total area of approximately `area` mm²."""
    rng, building_type = style.rng, BUILDINGS[building]
    if area > 350 * M2:
        wing_count = rng.sample_weighted({1: 7, 2: 2.2, 3: 1})
    else:
        wing_count = 1 + (area > 130 * M2 and rng.sample_bool(0.1))
    wing_area = area / wing_count
    wings = []
    for _ in range(wing_count):
        if (building == "house" and wing_area < MAX_DWELLING_AREA) or wing_area < 110 * M2:
            wings.append(_create_house(wing_area, building, style))
        elif rng.sample_bool(building_type.hall_probability):
            wings.append(_create_hall(wing_area, building_type, style))
        else:
            wings.append(_create_block(wing_area, building_type if building_type.rooms else BUILDINGS["flats"], style))
    _arrange_wings(wings, building, rng)
    for wing in wings:
        _vary_outline(wing, building, style)
    return wings


def _arrange_wings(wings: list[Wing], building: str, rng: RandomSampler) -> None:
    """Curve some wings, and attach each at a corner of the previous one, alternating left and right."""
    for index, wing in enumerate(wings):
        origin, direction = 0j, 1 + 0j
        if index:
            previous = wings[index - 1]
            angle = math.radians(rng.sample_weighted({90: 4, 45: 1.5, 30: 1, 60: 0.7, rng.uniform(15, 80): 3}))
            is_left = index % 2 == 1
            direction = previous.frame.get_tangent(previous.xs[-1]) * cmath.rect(1, angle if is_left else -angle)
            pivot = previous.get_point(previous.xs[-1], previous.ys[-1] * is_left)
            origin = pivot - 1j * direction * wing.ys[-1] * is_left
        curvature = 0.0
        if building != "house" and rng.sample_bool(0.07):
            curvature = -rng.uniform(0.3, 2.4 if len(wings) == 1 else 0.6) / max(wing.xs[-1], 1.2 * wing.ys[-1])
        wing.frame = ArcFrame(origin, direction, curvature)
        wing.joined = (index > 0, index < len(wings) - 1)
    if not wings[-1].frame.curvature and rng.sample_bool(0.13):
        wings[-1].skew = rng.sample_sign() * rng.sample_log_uniform(0.05, 0.5)
    elif len(wings) == 1 and not wings[0].frame.curvature and rng.sample_bool(0.12):
        wings[0].shear = rng.sample_sign() * rng.sample_log_uniform(0.004, 0.05)
        wings[0].jitter = rng.sample_log_uniform(20, 450) * rng.sample_bool(0.7)


def _create_house(area: float, building: str, style: StyleSampler) -> Wing:
    rng = style.rng
    width = snap_length(math.sqrt(area * rng.sample_log_uniform(0.5, 2.2)))
    region = Cell(0, 0, width, snap_length(area / width), "living")
    if building in ("house", "flats"):
        cells = create_dwelling(region, rng, with_stair=rng.sample_bool(0.75))
    else:
        cells = subdivide_cell(region, 15, 50, rng)
        for cell in cells:
            cell.use = rng.sample_weighted(BUILDINGS[building].rooms)
    spacing = style.get_log_uniform("closest axes", 900, 3200)
    xs = _filter_grid_lines({x for cell in cells for x in (cell.x0, cell.x1)}, spacing)
    return Wing(cells, xs, _filter_grid_lines({y for cell in cells for y in (cell.y0, cell.y1)}, spacing))


def _filter_grid_lines(lines: set[int], spacing: float) -> list[int]:
    """Return a sorted subset of `lines` at least `spacing` apart that includes both extremes."""
    lowest, *inner, highest = sorted(lines)
    kept = [lowest]
    for line in inner:
        if min(line - kept[-1], highest - line) >= spacing:
            kept.append(line)
    return [*kept, highest]


def _sample_grid(length: float, bay: float, style: StyleSampler) -> list[int]:
    rng = style.rng
    bay_count = max(2, round(length / bay))
    bays = [bay * (rng.uniform(0.8, 1.3) if style.sample_occurrence("odd bays", 0.5) else 1) for _ in range(bay_count)]
    return [0, *accumulate(map(snap_length, bays))]


def _create_block(area: float, building_type: BuildingType, style: StyleSampler) -> Wing:
    """Create a wing with rows of rooms along corridors."""
    rng = style.rng
    is_flats = "living" in building_type.rooms
    depth = snap_length(rng.uniform(7000, 11000) if is_flats else rng.uniform(4800, 8800))
    passage = snap_length(rng.uniform(1500, 2400) if is_flats else rng.uniform(1700, 3600))
    rows = [depth, passage]
    if area > 2.2 * (depth + passage) * depth * 2 and rng.sample_bool(0.78):
        rows.append(depth if rng.sample_bool(0.6) else snap_length(depth * rng.uniform(0.75, 1.2)))
    rows *= math.ceil(area / sum(rows) / MAX_WING_LENGTH) + (area > 900 * M2 and rng.sample_bool(0.2))
    ys = [0, *accumulate(rows)]
    xs = _sample_grid(area / ys[-1], style.get_log_uniform("bay", *building_type.bay), style)
    cells, has_stair = [], False
    for row, (y0, y1) in enumerate(pairwise(ys)):
        if y1 - y0 == passage:
            is_gallery = y1 == ys[-1] and rng.sample_bool(0.55)
            cells.append(Cell(0, y0, xs[-1], y1, "balcony" if is_gallery else "corridor", space=2 + row))
        else:
            faces_up = row + 1 < len(rows) and rows[row + 1] == passage
            with_stairs = not has_stair or rng.sample_bool(0.3)
            cells += _create_row(xs, y0, y1, building_type.rooms, style, faces_up=faces_up, with_stairs=with_stairs)
            has_stair = True
    if len(ys) > 3 and rng.sample_bool(0.25):
        del ys[rng.randint(1, 2)]
    return Wing(cells, xs, ys)


def _create_row(
    xs: list[int], y0: int, y1: int, uses: dict[Use, float], style: StyleSampler, *, faces_up: bool, with_stairs: bool
) -> list[Cell]:
    rng = style.rng
    stairs = set(rng.sample(range(len(xs) - 1), 1 + xs[-1] // 28_000)) if with_stairs else set()
    cells: list[Cell] = []
    start, mirrored = 0, False
    while start < len(xs) - 1:
        use = "stair" if start in stairs else rng.sample_weighted(uses)
        end = start + 1
        target_width = _ROOM_WIDTHS.get(use, 0) * rng.uniform(0.8, 1.2)
        while end < len(xs) - 1 and end not in stairs and xs[end] - xs[start] < target_width:
            end += 1
        width, depth = xs[end] - xs[start], y1 - y0
        region = Cell(0, 0, width, depth, use)
        repeats = style.get_bool("repeats units", 0.75) and use != "office"
        key = use, width, depth
        rooms = style.get_or_create(key, _create_unit, region, style) if repeats else _create_unit(region, style)
        unit, mirrored = rng.getrandbits(40), not mirrored
        for room in rooms:
            left, right = (width - room.x1, width - room.x0) if mirrored else (room.x0, room.x1)
            low, high = (depth - room.y1, depth - room.y0) if faces_up else (room.y0, room.y1)
            box = {"x0": xs[start] + left, "x1": xs[start] + right, "y0": y0 + low, "y1": y0 + high}
            cells.append(copy_cell(room, **box, unit=room.unit and unit, space=room.space and room.space + unit))
        start = end
    return cells


_ROOM_WIDTHS = {
    "living": 7500, "classroom": 7000, "laboratory": 8000, "library": 10_000, "lecture_hall": 11_000, "meeting": 4500,
    "open_office": 10_000, "restaurant": 10_000, "warehouse": 9000, "workshop": 9000, "stair": 3500,
}  # fmt: skip


def _create_unit(region: Cell, style: StyleSampler) -> list[Cell]:
    """Partition one unit of a row into rooms that are entered from y0."""
    rng = style.rng
    if region.use == "stair":
        return create_stairwell(region, rng)
    if region.use == "living":
        return create_dwelling(copy_cell(region, unit=1), rng, with_stair=False)
    if region.use in ("hotel_room", "ward", "dormitory") and region.width >= 3000 and region.depth > 5200:
        return create_suite(copy_cell(region, unit=1), rng) if style.get_bool("en suite", 0.8) else [region]
    if region.use in ("office", "store", "toilet_block", "utility", "kitchen"):
        return subdivide_cell(region, 16, 70, rng)
    return [region]


def _create_hall(area: float, building_type: BuildingType, style: StyleSampler) -> Wing:
    """Create a wing that is one open space on a grid, with stair cores and rooms along some walls."""
    rng = style.rng
    bay = max(4500, style.get_log_uniform("bay", *building_type.bay))
    xs = _sample_grid(math.sqrt(area * rng.sample_log_uniform(1, 3)), bay, style)
    ys = _sample_grid(area / xs[-1], bay * rng.uniform(0.8, 1.3), style)
    has_side_rooms = [rng.sample_bool(0.35) for _ in range(4)]
    bays = [(i, j) for i in range(len(xs) - 1) for j in range(len(ys) - 1)]
    cores = set(rng.sample(bays, rng.sample_weighted({0: 1, 1: 4, 2: 3}) + len(bays) // 50))
    cells: list[Cell] = []
    for i, j in bays:
        cell = Cell(xs[i], ys[j], xs[i + 1], ys[j + 1], building_type.hall)
        at_edge = (i == 0, j == 0, i == len(xs) - 2, j == len(ys) - 2)
        side = next((side for side in range(4) if has_side_rooms[side] and at_edge[side]), None)
        if (i, j) in cores:
            cells += create_stairwell(cell, rng)
            continue
        if (side is not None and rng.sample_bool(0.85)) or style.sample_occurrence("interior rooms", 0.5, 0.05, 0.3):
            strip, depth = cell, style.get_uniform("depth of side rooms", 3000, 6000)
            if side is not None and min(cell.width, cell.depth) > depth + 1500:
                strip, cell = split_strip(cell, depth, vertical=side % 2 == 0, low=side < 2)
            for room in subdivide_cell(strip, 14, 70, rng):
                cells.append(copy_cell(room, use=rng.sample_weighted(building_type.rooms)))
            if strip is cell:
                continue
        cells.append(copy_cell(cell, space=1))
    if building_type.hall == "workshop" and rng.sample_bool(0.6):
        ys = [*ys[: -1 : rng.randint(2, 4)], ys[-1]]
    return Wing(_merge_open_bays(cells), xs, ys)


def _merge_open_bays(cells: list[Cell]) -> list[Cell]:
    """Merge the open bays of a hall into large rectangles, so that furniture and parking rows span them."""
    open_bays = [cell for cell in cells if cell.space]
    for band_edges, start, end in ((("y0", "y1"), "x0", "x1"), (("x0", "x1"), "y0", "y1")):
        merged_by_edge: dict[tuple[int, ...], Cell] = {}
        for cell in sorted(open_bays, key=lambda cell: getattr(cell, start)):
            band = tuple(getattr(cell, name) for name in band_edges)
            merged = merged_by_edge.pop((*band, getattr(cell, start)), cell)
            setattr(merged, end, getattr(cell, end))
            merged_by_edge[(*band, getattr(merged, end))] = merged
        open_bays = list(merged_by_edge.values())
    return [cell for cell in cells if not cell.space] + open_bays


def _vary_outline(wing: Wing, building: str, style: StyleSampler) -> None:
    """Project some perimeter cells outwards, add balconies and remove some corner cells."""
    rng = style.rng
    is_residential = building in ("house", "flats", "hotel", "dormitory")
    length, depth = wing.xs[-1], wing.ys[-1]
    free_start, free_end = not wing.joined[0], not (wing.joined[1] or wing.skew)
    for cell in list(wing.cells):
        at_start, at_end = cell.x0 == 0, cell.x1 == length
        if (at_start and not free_start) or (at_end and not free_end) or cell.space or cell.use == "lift":
            continue
        sides = [side for side, is_outer in enumerate((at_start, cell.y0 == 0, at_end, cell.y1 == depth)) if is_outer]
        if not sides:
            continue
        is_corner = len(sides) == 2 and sum(sides) % 2 == 1
        is_removable = is_corner and cell.use != "stair" and len(wing.cells) > 6
        if is_removable and rng.sample_bool(0.25 if is_residential else 0.08):
            if rng.sample_bool(0.5):
                wing.cells.remove(cell)
            else:
                cell.use = "balcony"
            continue
        side = rng.choice(sides)
        edge, opposite_edge = ("x0", "y0", "x1", "y1")[side], ("x1", "y1", "x0", "y0")[side]
        line = getattr(cell, edge)
        outward = 1 if side >= 2 else -1
        allows_balcony = is_residential and cell.use not in ("stair", "bathroom")
        if allows_balcony and style.sample_occurrence("balconies", 0.6, 0.15, 0.6):
            outer_line = line + outward * snap_length(style.get_uniform("balcony depth", 1000, 2200))
            wing.cells.append(copy_cell(cell, use="balcony", **{edge: outer_line, opposite_edge: line}))
        elif style.sample_occurrence("projections", 0.75 if is_residential else 0.35, 0.12, 0.5):
            projection = snap_length(style.get_log_uniform(f"projection {rng.randint(0, 1)}", 600, 2000))
            setattr(cell, edge, line + outward * projection)
