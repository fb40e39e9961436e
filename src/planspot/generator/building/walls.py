"""Wall creation: walls between cells, links between wings, cut corners, bays and freestanding walls."""

import cmath
import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from planspot.generator.building.elements import Cell, Opening, Role, Storey, Wall, Wing, get_point_key
from planspot.generator.geometry import ArcFrame, subdivide_interval
from planspot.generator.sampling import StyleSampler

_OPEN_PLAN_USES = {"living", "dining", "kitchen", "corridor", "lobby", "stair", "open_office"}
_CORE_USES = {"stair", "lift", "shaft"}
_THICKNESS_RANGES = {(140, 260): 6, (240, 420): 3.5, (400, 750): 0.8, (650, 1300): 0.35}  # Exterior walls.
_GLAZING_PROBABILITIES = {"office": 0.55, "mall": 0.6, "house": 0.06, "flats": 0.03, "car_park": 0.02}
_GLAZED_USES = {"office", "meeting", "shop", "restaurant", "library"}
_LARGE_ROOM_USES = ("living", "lobby", "shop", "open_office", "restaurant", "library", "workshop", "lecture_hall")

# The coordinate of a line, an interval on it, and the cells before and after the line.
_Border = tuple[int, int, int, Cell | None, Cell | None]


def create_walls(storey: Storey, style: StyleSampler) -> None:
    """Add the walls on the cell borders of each wing, and those that link consecutive wings."""
    for wing in storey.wings:
        for vertical in (False, True):
            for border in _iter_borders(wing.cells, vertical=vertical):
                if wall := _create_wall(wing, border, vertical, storey.building, style):
                    storey.walls.append(wall)
    for index, (before_wing, after_wing) in enumerate(pairwise(storey.wings)):
        storey.walls += _link_wings(before_wing, after_wing, style, is_anticlockwise=index % 2 == 0)


def _iter_borders(cells: list[Cell], *, vertical: bool) -> Iterator[_Border]:
    """Yield the segments of the horizontal or vertical cell edges, split wherever an adjacent cell changes."""
    edges: dict[int, list[tuple[int, int, int, Cell]]] = defaultdict(list)
    for cell in cells:
        start, end = cell.get_interval(vertical)
        low, high = cell.get_interval(not vertical)
        edges[end].append((low, high, 0, cell))
        edges[start].append((low, high, 1, cell))
    for line, line_edges in edges.items():
        stops = sorted({stop for low, high, _, _ in line_edges for stop in (low, high)})
        stop_index = {stop: index for index, stop in enumerate(stops)}
        sides: list[list[Cell | None]] = [[None, None] for _ in stops[1:]]
        for low, high, side, cell in line_edges:
            for index in range(stop_index[low], stop_index[high]):
                sides[index][side] = cell
        for (low, high), (before, after) in zip(pairwise(stops), sides, strict=True):
            if before or after:
                yield line, low, high, before, after


def _create_wall(wing: Wing, border: _Border, vertical: bool, building: str, style: StyleSampler) -> Wall | None:
    """Return the wall on one border segment, or None if the border is open."""
    line, low, high, before, after = border
    start = wing.get_point(line, high) if vertical else wing.get_point(low, line)
    end = wing.get_point(line, low) if vertical else wing.get_point(high, line)
    is_joint = vertical and ((line == 0 and wing.joined[0]) or (line == wing.xs[-1] and wing.joined[1]))
    indoors = [cell for cell in (before, after) if cell and cell.use != "balcony"]
    is_exterior = len(indoors) < 2 and not is_joint
    cells = [cell for cell in (before, after) if cell]
    if is_joint:
        role: Role | None = None if cells[0].space or cells[0].use in _OPEN_PLAN_USES - {"stair"} else "bearing"
    elif not indoors:
        role = style.get_choice("balcony edge", {"railing": 5, "parapet": 4, "curtain": 1.3, None: 1})
    elif is_exterior:
        role = _sample_facade_role(indoors[0], (vertical, line), building, style)
    else:
        role = _sample_interior_role(*indoors, on_grid=line in (wing.xs if vertical else wing.ys), style=style)
    if role is None:
        for cell in cells:
            cell.entrances.append((start + end) / 2)
            cell.obstacles.append((start, end))
        return None
    thickness = get_wall_thickness(role, style)
    if role in ("outer", "bearing", "partition") and style.get_bool("built in stages", 0.15):
        thickness = round(thickness * style.get_uniform(f"stage {vertical} {line}", 0.8, 1.5), -1)
    for cell in cells:
        side = (0 if vertical else 1) + 2 * (cell is before)
        cell.insets[side] = max(cell.insets[side], thickness / 2)
    sweep = 0 if vertical else (high - low) * wing.frame.curvature
    left, right = after, before
    if left is None or (left.use == "balcony" and right):
        start, end, left, right, sweep = end, start, right, left, -sweep
    return Wall(*ArcFrame.from_endpoints(start, end, sweep), thickness, role, left, right, is_exterior)


def get_wall_thickness(role: Role, style: StyleSampler) -> float:
    if role in ("curtain", "railing"):
        return style.get_log_uniform(role, 60, 320) if role == "curtain" else style.get_log_uniform(role, 30, 100)
    outer = style.get_log_uniform("outer", *style.get_choice("masonry", _THICKNESS_RANGES))
    if role == "outer" or (role != "parapet" and style.get_bool("one thickness", 0.3) and outer < 300):
        return round(outer, -1)
    if role == "bearing":
        return round(min(outer, style.get_log_uniform("bearing", 140, 420) * max(1, outer / 500)), -1)
    return round(min(outer, style.get_log_uniform(role, 70, 180)), -1)


def _sample_facade_role(cell: Cell, face_key: tuple[bool, int], building: str, style: StyleSampler) -> Role:
    if cell.use in _CORE_USES or cell.use in ("bathroom", "toilet_block", "store"):
        return "outer"
    probability = style.get_optional("glazed faces", _GLAZING_PROBABILITIES.get(building, 0.2), 0.25, 1.3)
    return "curtain" if style.get_bool(f"glazed {face_key}", probability) else "outer"


def _sample_interior_role(cell_a: Cell, cell_b: Cell, *, on_grid: bool, style: StyleSampler) -> Role | None:
    uses = {cell_a.use, cell_b.use}
    if cell_a.space and cell_a.space == cell_b.space:
        return None
    if cell_a.unit == cell_b.unit and uses <= _OPEN_PLAN_USES:
        is_passage = "corridor" in uses and uses <= {"corridor", "lobby", "stair"}
        if style.rng.sample_bool(0.6 if is_passage else style.get_uniform("open plan", 0.1, 0.8)):
            return None
    if uses & _CORE_USES:
        return "bearing"
    is_front = uses & _GLAZED_USES and (cell_a.space or cell_b.space) and not (cell_a.unit or cell_b.unit)
    if is_front and style.sample_occurrence("glass partitions", 0.2):
        return "curtain"
    is_party_wall = cell_a.unit != cell_b.unit
    return "bearing" if (on_grid or is_party_wall) and style.get_bool("bearing walls", 0.55) else "partition"


def _link_wings(before: Wing, after: Wing, style: StyleSampler, *, is_anticlockwise: bool) -> list[Wall]:
    """Return the wall that closes the wedge between two wings."""
    start = before.get_point(before.xs[-1], 0 if is_anticlockwise else before.ys[-1])
    end = after.get_point(0, 0 if is_anticlockwise else after.ys[-1])
    angle = abs(cmath.phase(after.frame.direction / before.frame.get_tangent(before.xs[-1])))
    if not is_anticlockwise:
        start, end = end, start
    role: Role = "curtain" if style.rng.sample_bool(0.3) else "outer"
    frame, length = ArcFrame.from_endpoints(start, end, angle if style.rng.sample_bool(0.5) else 0)
    lobby = Cell(0, 0, 0, 0, "lobby")
    return [Wall(frame, length, get_wall_thickness(role, style), role, lobby, None, is_exterior=True)]


def reshape_walls(storey: Storey, style: StyleSampler) -> None:
    """Chamfer or round some corners, and add bays to some exterior walls."""
    junctions = defaultdict(list)
    for wall in storey.walls:
        junctions[get_point_key(wall.start)].append((wall, False))
        junctions[get_point_key(wall.end)].append((wall, True))
    for key, ends in junctions.items():
        if len(ends) == 2 and ends[0][1] != ends[1][1] and style.sample_occurrence("cut corners", 0.25, 0.15, 0.8):
            (outgoing, _), (incoming, _) = sorted(ends, key=lambda end: end[1])
            if corner := _cut_corner(incoming, outgoing, style):
                storey.walls.append(corner)
                storey.cut_corners.add(key)
    walls = []
    for wall in storey.walls:
        allows_bay = wall.is_exterior and not wall.right and not wall.is_curved and 2600 < wall.length < 12_000
        walls += _add_bay(wall, style) if allows_bay and style.sample_occurrence("bays", 0.2, 0.05, 0.3) else [wall]
    storey.walls = walls


def _cut_corner(incoming: Wall, outgoing: Wall, style: StyleSampler) -> Wall | None:
    """Shorten two walls at their corner and return the wall between them, or None if the corner is unsuitable."""
    angle = cmath.phase(outgoing.frame.direction / incoming.frame.direction)
    size = min(incoming.length, outgoing.length, 9000) * style.get_uniform("corner cut", 0.25, 0.6)
    cells = incoming.cells
    is_curved = incoming.is_curved or outgoing.is_curved
    if is_curved or not 1 < abs(angle) < 2 or size < 2 * incoming.thickness or any(c.use in _CORE_USES for c in cells):
        return None
    start, end = incoming.frame.get_point(incoming.length - size), outgoing.frame.get_point(size)
    incoming.length -= size
    outgoing.frame, outgoing.length = ArcFrame(end, outgoing.frame.direction), outgoing.length - size
    for cell in cells:
        cell.obstacles.append((start, end))
    return incoming.with_geometry(start, end, angle if style.get_bool("rounds corners", 0.5) else 0)


def _add_bay(wall: Wall, style: StyleSampler) -> list[Wall]:
    """Return the walls that replace `wall` with a round or canted bay in its middle."""
    shoulder, get_point = wall.length * style.get_uniform("shoulder", 0.12, 0.22), wall.get_point
    points = [wall.start, get_point(shoulder), get_point(wall.length - shoulder), wall.end]
    sweeps = [0, style.get_uniform("bay sweep", 0.9, math.pi), 0]
    if style.get_bool("canted bays", 0.5):
        depth = wall.length * style.get_uniform("bay depth", 0.14, 0.2)
        points[2:2] = [get_point(shoulder + depth, -depth), get_point(wall.length - shoulder - depth, -depth)]
        sweeps = [0] * 5
    return [wall.with_geometry(*ends, sweep) for ends, sweep in zip(pairwise(points), sweeps, strict=True)]


def add_freestanding_walls(storey: Storey, style: StyleSampler) -> None:
    """Add round rooms and screen walls to some large cells, and optionally facet all curved walls."""
    for wing in storey.wings:
        for cell in wing.cells:
            size = min(cell.width, cell.depth)
            if cell.use in _LARGE_ROOM_USES and size > 5500 and style.sample_occurrence("round rooms", 0.2, 0.2, 0.7):
                storey.walls += _create_round_room(wing, cell, style)
            elif cell.use in _LARGE_ROOM_USES and size > 3800 and style.sample_occurrence("screens", 0.25):
                storey.walls += _create_screen_wall(wing, cell, style)
    if facet_length := style.get_optional("facets", 0.35, 500, 3000):
        storey.walls = [facet for wall in storey.walls for facet in _facet_wall(wall, facet_length)]


def _create_round_room(wing: Wing, cell: Cell, style: StyleSampler) -> list[Wall]:
    """Return the walls of a circular or polygonal room in the centre of `cell`."""
    rng = style.rng
    radius = min(cell.width, cell.depth, 16_000) * rng.uniform(0.24, 0.36)
    centre = wing.get_point((cell.x0 + cell.x1) / 2, (cell.y0 + cell.y1) / 2)
    side_count, start = rng.choice((5, 6, 8, 8, 12)), rng.uniform(0, math.tau)
    corners = [centre + cmath.rect(radius, start + math.tau * index / side_count) for index in range(side_count + 1)]
    role: Role = rng.sample_weighted({"partition": 3, "bearing": 3, "curtain": 1})
    sweep, thickness = math.tau / side_count * rng.sample_bool(0.5), get_wall_thickness(role, style)
    walls = [Wall(*ArcFrame.from_endpoints(*ends, sweep), thickness, role, None, None) for ends in pairwise(corners)]
    if walls[0].length > 1100:
        walls[0].openings.append(Opening("single_door", walls[0].length / 2 - 425, 850))
    half_size = radius * (1 + 1j) * wing.frame.get_tangent(cell.x0)
    cell.obstacles.append((centre - half_size, centre + half_size))
    return walls


def _create_screen_wall(wing: Wing, cell: Cell, style: StyleSampler) -> list[Wall]:
    """Return a straight, curved or angled wall inside `cell` that touches no other wall."""
    rng = style.rng
    x, y = cell.x0 + cell.width * rng.uniform(0.35, 0.65), cell.y0 + cell.depth * rng.uniform(0.35, 0.65)
    start = wing.get_point(x, y)
    right_angles = rng.randrange(4) if rng.sample_bool(0.7) else rng.uniform(0, 4)
    direction = wing.frame.get_tangent(cell.x0) * 1j**right_angles
    length = max(1200, min(cell.width, cell.depth) * rng.uniform(0.2, 0.33))
    points = [start - direction * length * rng.random(), start + direction * length]
    sweep = rng.uniform(0.5, 2) * rng.sample_bool(0.25)
    if not sweep and rng.sample_bool(0.4):
        points.append(points[-1] + direction * 1j ** rng.choice((1, -1, 0.5)) * length * 0.7)
    role: Role = rng.choice(("partition", "bearing"))
    cell.obstacles += pairwise(points)
    thickness = get_wall_thickness(role, style)
    return [Wall(*ArcFrame.from_endpoints(*ends, sweep), thickness, role, None, None) for ends in pairwise(points)]


def _facet_wall(wall: Wall, facet_length: float) -> list[Wall]:
    """Approximate a curved wall without openings by straight walls."""
    if not wall.is_curved or wall.openings:
        return [wall]
    corners = map(wall.get_point, subdivide_interval(0, wall.length, max(facet_length, 3 * wall.thickness)))
    return [wall.with_geometry(*ends) for ends in pairwise(corners)]
