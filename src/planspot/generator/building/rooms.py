"""Subdivision of a rectangular cell into the rooms of a dwelling, a suite or a circulation core."""

from dataclasses import replace

from planspot.generator.building.elements import Cell
from planspot.generator.canvas import Use
from planspot.generator.sampling import RandomSampler

M2 = 1e6
MIN_ROOM_WIDTH = 1250
ALIGN_TOLERANCE = 550  # A split within this distance of an earlier split is aligned with it.


def snap_length(length: float) -> int:
    """Round `length` to a multiple of 50 mm."""
    return round(length / 50) * 50


def copy_cell(cell: Cell, **changes: object) -> Cell:
    """Return a copy of `cell` with `changes` applied, and without insets, entrances or obstacles."""
    return replace(cell, insets=[0.0] * 4, entrances=[], obstacles=[], **changes)  # type: ignore[arg-type]


def split_cell(cell: Cell, position: int, *, vertical: bool) -> tuple[Cell, Cell]:
    if vertical:
        return copy_cell(cell, x1=position), copy_cell(cell, x0=position)
    return copy_cell(cell, y1=position), copy_cell(cell, y0=position)


def split_strip(cell: Cell, size: float, *, vertical: bool, low: bool) -> tuple[Cell, Cell]:
    """Return a strip of width `size` from the low or high side of `cell`, and the remainder."""
    start, end = cell.get_interval(vertical)
    lower, upper = split_cell(cell, start + snap_length(size) if low else end - snap_length(size), vertical=vertical)
    return (lower, upper) if low else (upper, lower)


def subdivide_cell(region: Cell, min_m2: float, max_m2: float, rng: RandomSampler) -> list[Cell]:
    """Partition `region` by binary splits, until each cell is below an area sampled from [`min_m2`, `max_m2`]."""
    lines: dict[bool, set[int]] = {True: set(), False: set()}
    rooms, stack = [], [region]
    while stack:
        cell = stack.pop()
        vertical = cell.width * rng.uniform(0.8, 1.25) > cell.depth
        start, end = cell.get_interval(vertical)
        if cell.area < rng.sample_log_uniform(min_m2, max_m2) * M2 or end - start < 2.4 * MIN_ROOM_WIDTH:
            rooms.append(cell)
            continue
        low, high = start + MIN_ROOM_WIDTH, end - MIN_ROOM_WIDTH
        position = snap_length(min(max(start + (end - start) * rng.uniform(0.3, 0.7), low), high))
        candidates = (position + step for step in range(-ALIGN_TOLERANCE, ALIGN_TOLERANCE + 1, 50))
        aligned = (line for line in candidates if line in lines[vertical] and low - 200 <= line <= high + 200)
        position = next(aligned, position)
        lines[vertical].add(position)
        stack += split_cell(cell, position, vertical=vertical)
    return rooms


def create_dwelling(region: Cell, rng: RandomSampler, *, with_stair: bool) -> list[Cell]:
    """Partition `region` into the rooms of a house or flat."""
    fixed: list[Cell] = []
    parts = [region]
    if min(region.width, region.depth) > 7500 and rng.sample_bool(0.5):
        vertical = rng.sample_bool(0.5)
        span = region.width if vertical else region.depth
        part_a, rest = split_strip(region, span * rng.uniform(0.36, 0.48), vertical=vertical, low=rng.sample_bool(0.5))
        is_low = (rest.x0, rest.y0) != (region.x0, region.y0)
        hall, part_b = split_strip(rest, rng.uniform(1100, 1700), vertical=vertical, low=is_low)
        hall.use = "corridor"
        fixed, parts = [hall], [part_a, part_b]
    area_factor = rng.sample_log_uniform(0.8, 1.6)
    rooms = [room for part in parts for room in subdivide_cell(part, 11 * area_factor, 34 * area_factor, rng)]
    rooms.sort(key=lambda room: -room.area)
    if with_stair:
        fixed.append(_allocate_stair(rooms, rng))
    for room in rooms[1:]:
        if room.area > 13 * M2 and max(room.width, room.depth) > 4400 and rng.sample_bool(0.55):
            rooms.remove(room)
            rooms += _split_en_suite(room, rng)
    rooms.sort(key=lambda room: -room.area)
    for rank, room in enumerate(rooms):
        room.use = _sample_dwelling_use(room, rank, len(rooms), rng)
    if with_stair and rng.sample_bool(0.22):
        _allocate_lift(rooms, rng)
    if rng.sample_bool(0.3):
        rooms = [part for room in rooms for part in _split_closet(room, rng)]
    return rooms + fixed


def _allocate_lift(rooms: list[Cell], rng: RandomSampler) -> None:
    """Replace a corner of the first of `rooms`, if it is large enough, with a lift shaft."""
    room = rooms[0]
    if min(room.width, room.depth) > 3600:
        strip, rest = split_strip(room, rng.uniform(1450, 2100), vertical=True, low=rng.sample_bool(0.5))
        lift, hall = split_strip(strip, rng.uniform(1450, 2100), vertical=False, low=rng.sample_bool(0.5))
        hall.space = rest.space = room.space or rng.getrandbits(40)
        rooms[:1] = [rest, copy_cell(hall, use="corridor"), copy_cell(lift, use="lift", space=0)]


def _split_closet(room: Cell, rng: RandomSampler) -> list[Cell]:
    """Split a built-in wardrobe from the corner of some bedrooms."""
    if room.use != "bedroom" or min(room.width, room.depth) < 3200 or rng.sample_bool(0.3):
        return [room]
    vertical = room.width > room.depth
    strip, rest = split_strip(room, rng.uniform(650, 800), vertical=vertical, low=rng.sample_bool(0.5))
    closet, alcove = split_strip(strip, rng.uniform(1400, 2100), vertical=not vertical, low=rng.sample_bool(0.5))
    closet.use, alcove.use = "store", "corridor"
    alcove.space = rest.space = room.space or rng.getrandbits(40)
    return [closet, alcove, rest]


def _allocate_stair(rooms: list[Cell], rng: RandomSampler) -> Cell:
    """Remove the space for a stair from `rooms`, and return it."""
    room = rooms.pop(min(rng.randint(1, 2), len(rooms) - 1))
    width = rng.uniform(1000, 1400) if rng.sample_bool(0.25) else rng.uniform(2000, 3200)
    if min(room.width, room.depth) > width + 1400 or not rooms:
        room, rest = split_strip(room, width, vertical=room.width < room.depth, low=rng.sample_bool(0.5))
        rooms.append(rest)
    room.use = "stair"
    return room


def _split_en_suite(room: Cell, rng: RandomSampler) -> list[Cell]:
    vertical = room.width > room.depth
    strip, rest = split_strip(room, rng.uniform(1300, 1900), vertical=vertical, low=rng.sample_bool(0.5))
    if max(strip.width, strip.depth) < 3200:
        return [strip, rest]
    bath, alcove = split_strip(strip, rng.uniform(1800, 2300), vertical=not vertical, low=rng.sample_bool(0.5))
    if rng.sample_bool(0.5):
        alcove.space = rest.space = rng.getrandbits(40)
    return [bath, alcove, rest]


def _sample_dwelling_use(room: Cell, rank: int, room_count: int, rng: RandomSampler) -> Use:
    """Sample the use of `room`, where `rank` is its index in descending order of area."""
    uses: dict[Use, float]
    if rank == 0:
        return "living"
    if room.area < 6.5 * M2 or min(room.width, room.depth) < 2000:
        uses = {"corridor": 1} if room.space else {"bathroom": 7, "utility": 1, "store": 1.5}
    elif rank == room_count // 2 or room.area < 8.5 * M2:
        uses = {"kitchen": 4, "bathroom": 1}
    else:
        uses = {"bedroom": 7, "dining": 1.5, "kitchen": 1, "office": 0.6, "living": 0.6, "garage": room.area > 18 * M2}
    return rng.sample_weighted(uses)


def create_suite(region: Cell, rng: RandomSampler) -> list[Cell]:
    """Partition `region` into a bathroom, an entry at y0 and a bedroom or ward."""
    strip, room = split_strip(region, rng.uniform(1800, 2600), vertical=False, low=True)
    bath, entry = split_strip(strip, min(rng.uniform(1700, 2500), region.width - 1250), vertical=True, low=True)
    bath.use, entry.use = "bathroom", "corridor"
    entry.space = room.space = 1
    return [bath, entry, room]


def create_stairwell(region: Cell, rng: RandomSampler) -> list[Cell]:
    """Partition `region` into a stair that is entered from y0 and, if space remains, lifts and stores."""
    width = rng.uniform(2500, 4200)
    cells, stair = [], region
    if region.width > width + 1800:
        stair, rest = split_strip(region, width, vertical=True, low=rng.sample_bool(0.5))
        cells += _create_lift_bank(rest, rng) if rng.sample_bool(0.65) else [copy_cell(rest, use="toilet_block")]
    if stair.depth > 8200:
        stair, rest = split_strip(stair, rng.uniform(5000, 6500), vertical=False, low=True)
        cells.append(copy_cell(rest, use="store"))
    return [*cells, copy_cell(stair, use="stair")]


def _create_lift_bank(region: Cell, rng: RandomSampler) -> list[Cell]:
    cells = []
    if region.depth > 3800:
        region, behind = split_strip(region, rng.uniform(1800, 2900), vertical=False, low=True)
        behind.use = "store"
        cells += subdivide_cell(behind, 5, 25, rng)
    shaft_width = snap_length(rng.uniform(1750, 2600))
    for _ in range(min(3, region.width // shaft_width - 1)):
        lift, region = split_strip(region, shaft_width, vertical=True, low=True)
        cells.append(copy_cell(lift, use="lift"))
    if region.width > 3000:
        region, duct = split_strip(region, shaft_width, vertical=True, low=True)
        cells.append(copy_cell(duct, use="shaft"))
    return [*cells, copy_cell(region, use="lift")]
