"""Canopies, plinths, shrubs and sun blades along the exterior walls."""

import math
from collections.abc import Iterator

import numpy as np

from planspot.core import Array, make_transform
from planspot.generator.clutter.context import ClutterContext, scale_strokes
from planspot.generator.clutter.site import make_plant
from planspot.generator.furnishing.patterns import mirror_points
from planspot.generator.geometry import get_bin_centres

PROBE_DISTANCE_MM = 900  # A point this far behind a wall face is in the next room or outdoors.
MAX_ATTEMPTS = 60


def _sample_facades(context: ClutterContext, max_count: int) -> Iterator[tuple[Array, float]]:
    """Yield the frame and length of up to `max_count` exterior walls, with x along the inner face and y outwards."""
    rooms = context.floor.rooms
    if not rooms:
        return
    to_rooms = np.linalg.inv([room.matrix for room in rooms])
    sizes, visited = np.array([(room.width, room.depth) for room in rooms]), set()
    for _ in range(MAX_ATTEMPTS):
        frame, length = context.sample_wall(context.rng.choice(rooms))
        local = (to_rooms @ frame @ (length / 2, -PROBE_DISTANCE_MM, 1))[:, :2]
        if frame.tobytes() not in visited and not ((local > -300) & (local < sizes + 300)).all(1).any():
            visited.add(frame.tobytes())
            yield frame @ make_transform(scale_y=-1), length
            if len(visited) == max_count:
                return


def draw_canopies(context: ClutterContext) -> None:
    """Draw one to four parallel lines beside a wall, straight or returning to it at both ends."""
    rng = context.rng
    insets = np.cumsum([0, *(rng.sample_log_uniform(25, 350) for _ in range(rng.randint(0, 3)))]).tolist()
    face, overhang = rng.uniform(250, 450), rng.sample_log_uniform(150, 2800)
    form = rng.choose("open", "open", "open", "closed", "strip", "bowed")
    radius = rng.choose(0, 0, 0, rng.uniform(100, 900))
    for frame, length in _sample_facades(context, rng.randint(1, 12)):
        builder, half_length = context.create_builder(), length * rng.choose(0.5, rng.uniform(0.15, 0.7))
        for inset in insets:
            x, y = half_length + inset, face + overhang + inset
            if form == "strip":
                builder.add_line(-half_length, y, half_length, y)
            elif form == "bowed":
                builder.add_path((x, face), (x, y))
                builder.add_bulge((x, y), (-x, y), 0.8)
                builder.add_path((-x, y), (-x, face))
            else:
                builder.add_path(*mirror_points((x, face), (x, y)), radius=radius and radius + inset)
        if form == "closed":
            builder.add_line(-half_length - insets[-1], face, half_length + insets[-1], face)
        context.add_symbol("other", context.apply_linetype(builder.build()), frame, length / 2)


def draw_shrubs(context: ClutterContext) -> None:
    """Draw rows and clusters of small plants, some in a planting bed."""
    rng = context.rng
    sizes = [rng.sample_log_uniform(250, 1400) for _ in range(rng.randint(1, 3))]
    variants = [(scale_strokes(make_plant(context), size), size) for size in sizes]
    for frame, length in [*_sample_facades(context, rng.randint(1, 6)), context.sample_side()]:
        shrub, size = rng.choice(variants)
        offset, scatter = 500 + size / 2 + rng.sample_log_uniform(30, 4000), rng.choose(0, 0.3, 1.2) * size
        if not scatter and rng.sample_bool(0.4):
            builder = context.create_builder()
            for inset in (0, -rng.uniform(40, 150))[: rng.randint(1, 2)]:
                builder.add_rect(0, offset - size / 2, length, offset + size / 2, inset=inset)
            context.add_symbol("other", builder.build(), frame)
        for x in get_bin_centres(0, length, min(rng.randint(2, 14), 1 + int(length / size))):
            scale_factor = rng.uniform(0.6, 1.3) if scatter else 1
            position = x + rng.uniform(-1, 1) * scatter, offset + rng.uniform(0, 2) * scatter
            placement = make_transform(*position, rng.uniform(0, math.tau), scale_factor, scale_factor)
            context.add_symbol("other", shrub, frame @ placement)


def draw_fins(context: ClutterContext) -> None:
    """Draw rows of thin sun blades along a wall: a hard negative for open door leaves."""
    rng = context.rng
    blade, depth = context.create_builder(), rng.sample_log_uniform(200, 1000)
    blade.add_rect(-depth / 2, 0, depth / 2, rng.sample_log_uniform(15, 90))
    offset, pitch = rng.uniform(300, 500) + rng.sample_log_uniform(100, 1500), rng.sample_log_uniform(250, 1400)
    slant = rng.choose(math.tau / 4, rng.uniform(0.4, 2.7), rng.uniform(0.4, 2.7))
    for frame, length in _sample_facades(context, rng.randint(2, 8)):
        for x in np.arange(0, length, pitch)[:60]:
            context.add_symbol("other", blade.build(), frame, x, offset, slant)
