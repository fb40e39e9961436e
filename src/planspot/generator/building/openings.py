"""Placement and sizing of doors and windows."""

from collections import defaultdict

from planspot.generator.building.elements import RESIDENTIAL_BUILDINGS, Cell, Opening, Storey, Wall
from planspot.generator.geometry import subdivide_interval, subtract_intervals
from planspot.generator.sampling import StyleSampler

# A room's door connects to the neighbour whose use has the lowest index here.
_PUBLIC_USES = ("corridor", "lobby", "living", "dining", "open_office", "workshop", "car_park", "shop", "restaurant")
_SMALL_USES = ("bathroom", "store", "utility", "shaft", "toilet_block")
_MODEL_COUNTS = {1: 6, 2: 3, 3: 1}  # Weight of each number of door or window models in a plan.
_GARDEN_USES = ("living", "dining", "bedroom")
_LARGE_USES = (
    "lecture_hall",
    "library",
    "restaurant",
    "shop",
    "workshop",
    "warehouse",
    "lobby",
    "meeting",
    "open_office",
)


def add_openings(storey: Storey, style: StyleSampler) -> None:
    walls = [wall for wall in storey.walls if wall.role not in ("parapet", "railing")]
    max_thickness = max((wall.thickness for wall in walls), default=0)
    walls_by_cell: dict[Cell, list[Wall]] = defaultdict(list)
    for wall in walls:
        for cell in wall.cells:
            walls_by_cell[cell].append(wall)
    door_style, window_style = style.get_scope("doors"), style.get_scope("windows")
    margin = max_thickness / 2 + door_style.get_log_uniform("nib", 10, 160)
    _add_room_doors(walls_by_cell, margin, door_style)
    _add_entrances(storey, margin, door_style)
    for wall in walls:
        if wall.role != "curtain":
            _add_windows(wall, margin, storey.building, window_style)


def _get_free_spans(wall: Wall, margin: float, gap: float = 100) -> list[tuple[float, float]]:
    occupied = [(box[0], box[2]) for box in wall.column_boxes] + [(o.start - gap, o.end + gap) for o in wall.openings]
    return subtract_intervals(margin, wall.length - margin, occupied)


def _add_room_doors(walls_by_cell: dict[Cell, list[Wall]], margin: float, style: StyleSampler) -> None:
    rng = style.rng
    connected_units: set[int] = set()
    for cell, walls in walls_by_cell.items():
        interior_walls = [wall for wall in walls if wall.left and wall.right and wall.length > 900]
        interior_walls = [wall for wall in interior_walls if _get_neighbour(cell, wall).use != "lift"]
        interior_walls.sort(key=lambda wall: _get_door_cost(cell, wall) + rng.random())
        needs_door = not cell.entrances or (cell.use == "living" and rng.sample_bool(0.4))
        if cell.unit and cell.unit not in connected_units and cell.use not in _SMALL_USES:
            fronts = (wall for wall in interior_walls if _is_common_space(_get_neighbour(cell, wall)))
            if any(_add_door(wall, cell, margin, style, is_front=True) for wall in fronts):
                connected_units.add(cell.unit)
        if not needs_door or (cell.use == "shaft" and rng.sample_bool(0.6)):
            continue
        for wall in interior_walls:
            if _add_door(wall, cell, margin, style):
                if cell.use == "lift":
                    break
                has_second_door = wall.length > 6000 and style.sample_occurrence("second doors", 0.7)
                if has_second_door or style.sample_occurrence("twins", 0.3, 0.05, 0.2):
                    _add_door(wall, cell, margin, style)
                break


def _get_neighbour(cell: Cell, wall: Wall) -> Cell:
    return (wall.right if wall.left is cell else wall.left) or cell


def _is_common_space(cell: Cell) -> bool:
    return bool(cell.space and not cell.unit)


def _get_door_cost(cell: Cell, wall: Wall) -> float:
    """Return the cost of a door from `cell` through `wall`. Walls are tried in ascending order of cost."""
    other = _get_neighbour(cell, wall)
    if other.use in ("lift", "shaft") or other.unit != cell.unit:
        return 30
    if other.space:
        return 0
    if other.use in _PUBLIC_USES:
        return _PUBLIC_USES.index(other.use)
    return 12 + 5 * (other.use in (*_SMALL_USES, "stair", "balcony"))


def _sample_door(cell: Cell, style: StyleSampler, is_front: bool) -> tuple[str, float]:
    """Return the kind and width of a door into `cell`."""
    rng = style.rng
    double_width = style.get_uniform(f"double {rng.randint(0, 1)}", 1200, 2000)
    if cell.use == "lift":
        return "gap", min(style.get_uniform("lift", 800, 1100), min(cell.width, cell.depth) * 0.5)
    if cell.use == "balcony" and style.sample_occurrence("door and window sets", 0.25, 0.5):
        return "single_door", style.get_uniform("set", 1500, 2700)
    if cell.use == "balcony" and style.sample_occurrence("patio doors", 0.7, 0.6):
        return rng.sample_weighted({"sliding_door": 4, "double_door": 1}), style.get_uniform("patio", 1500, 3600)
    if cell.use in ("kitchen", "dining", "living", "corridor") and not is_front and rng.sample_bool(0.45):
        kind = rng.sample_weighted(
            {"gap": 3, "sliding_door": 1.5, "double_door": 1, "folding_door": 0.3, "opening_symbol": 0.1}
        )
        return kind, double_width
    is_closet = min(cell.width, cell.depth) < 900
    if cell.use in ("store", "utility") and (is_closet or style.sample_occurrence("closet doors", 0.25)):
        kind = rng.sample_weighted({"folding_door": 2, "sliding_door": 1.5, "double_door": 1})
        return kind, rng.choice((750, 900, 1200, 1200, 1500, 1800))
    if cell.use in _SMALL_USES:
        kind = "sliding_door" if style.sample_occurrence("pocket doors", 0.12) else "single_door"
        return kind, style.get_uniform("small", 600, 900)
    is_wide = cell.use in (*_LARGE_USES, "stair") and rng.sample_bool(0.7)
    if is_wide or (not cell.unit and style.sample_occurrence("pairs", 0.25, 0.1, 0.8)):
        return "double_door", double_width
    if (is_front or cell.use in ("ward", "classroom", "laboratory")) and style.get_bool("unequal", 0.25):
        return "unequal_door", style.get_uniform("unequal width", 1100, 1400)
    if style.sample_occurrence("side lights", 0.15, 0.1, 0.6):
        return "single_door", style.get_uniform("with side light", 1300, 1800)
    if style.sample_occurrence("sliding room doors", 0.12, 0.1, 0.5):
        return "sliding_door", style.get_uniform("sliding", 750, 1500)
    return "single_door", style.get_uniform(f"single {is_front}", 780, 1100)


def _add_door(wall: Wall, cell: Cell, margin: float, style: StyleSampler, *, is_front: bool = False) -> bool:
    kind, width = _sample_door(cell, style, is_front)
    inward = 1 if wall.left is cell else -1
    side = -inward if style.sample_occurrence("opening out", 0.7, 0.05, 0.4) else inward
    return _fit_door(wall, kind, width, side, margin, style) or (
        kind != "gap" and _fit_door(wall, "single_door", style.get_uniform("small", 600, 900), side, margin, style)
    )


def _fit_door(wall: Wall, kind: str, width: float, side: int, margin: float, style: StyleSampler) -> bool:
    """Add a door in a free span of `wall`, and return whether one was wide enough."""
    rng, width = style.rng, round(width, -1)
    spans = [span for span in _get_free_spans(wall, margin) if span[1] - span[0] >= width >= 500]
    if not spans:
        return False
    low, high = rng.choice(spans)
    in_corner = kind in ("single_door", "unequal_door") and rng.sample_bool(0.8)
    fraction = rng.randint(0, 1) if in_corner else rng.choice((0.5, 0.5, rng.random()))
    if any(cell.use == "lift" for cell in wall.cells):
        fraction = 0.5
    if wall.openings and in_corner:
        is_adjacent = wall.length < 6000 or rng.sample_bool(0.25)
        fraction = (wall.openings[0].start < low) != is_adjacent
    start = low + (high - low - width) * fraction
    if wall.openings and kind.endswith("door") and style.sample_occurrence("door banks", 0.5, 0.5):
        start = low if wall.openings[0].start < low else high - width
    model = rng.randrange(style.get_choice("models", _MODEL_COUNTS))
    wall.openings.append(Opening(kind, start, width, side, (fraction > 0.5) != rng.sample_bool(0.1), model))
    for cell, facing in ((wall.left, 1), (wall.right, -1)):
        if cell:
            clearance = min(width, 1100) + wall.thickness / 2 if facing == side else 700
            cell.entrances.append(wall.get_point(start + width / 2))
            cell.obstacles.append((wall.get_point(start), wall.get_point(start + width, facing * clearance)))
    return True


def _add_entrances(storey: Storey, margin: float, style: StyleSampler) -> None:
    rng = style.rng
    is_residential = storey.building in RESIDENTIAL_BUILDINGS
    is_ground_floor = style.get_bool("ground floor", 0.7)
    for wall in storey.walls:
        if not (wall.is_exterior and wall.left and wall.role in ("outer", "curtain")):
            continue
        use, side = wall.left.use, rng.sample_sign() if is_residential else -1
        if wall.right or not is_ground_floor:
            continue
        if use in ("garage", "workshop", "warehouse", "car_park") and rng.sample_bool(0.4):
            kind = rng.sample_weighted({"rolling_door": 3, "double_door": 1, "sliding_door": 1})
            _fit_door(wall, kind, style.get_uniform("gate", 2300, 2700 if is_residential else 4200), 1, margin, style)
        elif use in _PUBLIC_USES and rng.sample_bool(
            0.7 if use == "lobby" or wall.role == "curtain" or (wall.length < 3700 and not is_residential) else 0.22
        ):
            kinds = {"single_door": 4 * is_residential + 0.5, "double_door": 3, "sliding_door": 0.5}
            kind = rng.sample_weighted(kinds | {"revolving_door": 0.5 * (use == "lobby")})
            width = style.get_uniform(f"front {kind}", *((850, 1150) if kind == "single_door" else (1400, 2200)))
            if kind in ("single_door", "double_door") and style.sample_occurrence("glazed entrances", 0.3, 0.5):
                width += style.get_uniform("entrance glazing", 500, 1400)
            for _ in range(1 if is_residential else rng.randint(1, 3)):
                _fit_door(wall, kind, width, side, margin, style)
        elif is_residential and use in _GARDEN_USES and style.sample_occurrence("garden doors", 0.25, 0.2, 0.6):
            width = min(wall.length - 2 * margin - 600, rng.uniform(1800, 5000))
            _fit_door(wall, "sliding_door", width, 1, margin, style)
        elif use in ("kitchen", "utility", "stair") and rng.sample_bool(0.2):
            _fit_door(wall, "single_door", 900, side, margin, style)


def _add_windows(wall: Wall, margin: float, building: str, style: StyleSampler) -> None:
    rng = style.rng
    uses = {cell.use for cell in wall.cells}
    if uses & {"lift", "shaft"}:
        return
    if not wall.is_exterior:
        is_public = building not in (*RESIDENTIAL_BUILDINGS, "hotel")
        is_front = is_public and "corridor" in uses and not uses & {*_SMALL_USES, "stair"}
        occurrence = ("on corridors", 0.4, 0.5, 1.0) if is_front else ("hatches", 0.2, 0.02, 0.1)
        if not style.sample_occurrence(*occurrence):
            return
    elif not rng.sample_bool(style.get_uniform("probability", 0.55, 1.1) * (0.3 if building == "car_park" else 1)):
        return
    is_residential = building in RESIDENTIAL_BUILDINGS
    is_ribbon = style.sample_occurrence("ribbons", 0.15 if is_residential else 0.35, 0.15, 1.2)
    size_index = rng.randrange(style.get_choice("sizes", {1: 2, 2: 3, 4: 3}))
    nominal = style.get_log_uniform(f"width {size_index}", *((800, 2400) if is_residential else (900, 3300)))
    if uses & set(_SMALL_USES):
        nominal, is_ribbon = style.get_log_uniform("small", 450, 1200), False
    if is_ribbon and style.get_bool("to the corners", 0.4):
        margin = wall.thickness / 2
    for low, high in _get_free_spans(wall, margin, style.get_optional("beside doors", 0.6, 60, 400)):
        span = high - low
        if is_ribbon and span > 600:
            pier = min(style.get_optional("ribbon pier", 0.5, 50, 500), span / 5)
            for start, end in zip(stops := subdivide_interval(low, high, 12_000), stops[1:], strict=False):
                ribbon_width = round(end - start - 2 * pier)
                wall.openings.append(Opening("plain_window", start + pier, ribbon_width, model=size_index % 2))
            continue
        width = round(nominal if nominal < span else span * 0.75, -2 if nominal > span else -1)
        if width < 450 or (width < nominal * 0.5 and rng.sample_bool(0.6)):
            continue
        pitch = width + style.get_log_uniform("pier", 1200 if is_residential else 300, 3200)
        window_count = max(1, int((span + pitch - width) // pitch * 0.9))
        is_coupled = span > 2 * width + 200 and style.sample_occurrence("coupled", 0.25)
        coupled_pitch = width + style.get_optional("coupling post", 0.5, 30, 200)
        if is_coupled:
            window_count = min(int(span // coupled_pitch), rng.randint(2, 5))
        kind = "blind_window" if style.sample_occurrence("louvres", 0.08, 0.05, 0.2) else "plain_window"
        allows_bay = wall.is_exterior and not wall.right and width > 1100
        if allows_bay and style.sample_occurrence("bay windows", 0.25 * is_residential, 0.15, 0.7):
            kind = "bay_window"
        clearance = span / window_count - width
        is_off_centre = window_count == 1 and style.sample_occurrence("off centre", 0.5)
        shift = clearance * rng.choice((-0.5, 0.5, rng.random() - 0.5)) if is_off_centre else 0
        for index in range(window_count):
            start = low + (index + 0.5) * span / window_count - width / 2 + shift
            if is_coupled:
                start = low + (span - window_count * coupled_pitch) / 2 + index * coupled_pitch
            model = size_index % style.get_choice("models", _MODEL_COUNTS)
            wall.openings.append(Opening(kind, start, width, model=model))
