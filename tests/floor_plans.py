"""Floor plans with known walls, openings and rooms, drawn in several styles. Lengths are millimetres."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely
from sample_spotting import make_door, make_spotting, make_window

from planspot.core import TEXT, Strokes, Texts, make_transform

EXTERIOR, INTERIOR = 300, 100
TEXT_HEIGHT = 150


def trace_lines(geometry):
    """Return a line per edge of a Shapely geometry."""
    parts = shapely.get_parts(geometry.boundary if geometry.area else geometry)
    edges = np.array([edge for part in parts for edge in pairwise(part.coords)])
    return Strokes.lines(edges[:, 0], edges[:, 1])


class PlanBuilder:
    """Collects walls by their centrelines, and cuts the openings out of them."""

    def __init__(self):
        self.walls, self.gaps, self.parts, self.texts = [], [], [], []

    def add_wall(self, points, thickness):
        line = shapely.LineString(points)
        self.walls.append((shapely.LinearRing(points) if line.is_closed else line, thickness))

    def add_gap(self, x, y, width, thickness, angle=0.0):
        """Cut a gap that starts at (x, y) on a centreline and runs in the direction `angle`."""
        line = shapely.LineString([(x, y), (x + width * np.cos(angle), y + width * np.sin(angle))])
        self.gaps.append(line.buffer(thickness / 2 + 1, cap_style="flat"))

    def add_door(self, x, y, width, thickness, angle=0.0, name="single_door", strokes=None):
        self.add_gap(x, y, width, thickness, angle)
        strokes = make_door(0, thickness / 2, width) if strokes is None else strokes
        self.add_part(name, strokes.apply_transform(make_transform(x, y, angle)))

    def add_window(self, x, y, width, thickness, angle=0.0):
        self.add_door(x, y, width, thickness, angle, "window", make_window(0, -thickness / 2, width, thickness))

    def add_part(self, name, strokes):
        self.parts.append((name, "0", strokes, 0.9))

    def add_text(self, content, x, y):
        self.texts.append((content, x, y))

    def draw_walls(self, style):
        gaps = shapely.union_all(self.gaps)
        if style == "single":
            return trace_lines(shapely.union_all([line for line, _ in self.walls]).difference(gaps))
        bodies = [line.buffer(thickness / 2, cap_style="flat", join_style="mitre") for line, thickness in self.walls]
        solid = shapely.union_all(bodies).difference(gaps)
        if style == "layered":
            return Strokes.concatenate([trace_lines(solid), trace_lines(solid.buffer(-20, join_style="mitre"))])
        if style == "hatched":
            x0, y0, x1, y1 = solid.bounds
            hatch = shapely.MultiLineString([[(x, y0), (x + y1 - y0, y1)] for x in np.arange(x0 - y1 + y0 + 7, x1, 90)])
            return Strokes.concatenate([trace_lines(solid), trace_lines(hatch.intersection(solid))])
        if style == "crossing":  # Each wall is outlined on its own, through the junctions.
            return Strokes.concatenate([trace_lines(body.difference(gaps)) for body in bodies])
        outline = trace_lines(solid)
        if style == "imprecise":  # Every line stops short or overshoots.
            starts, ends = outline.ends[:, 0], outline.ends[:, 1]
            errors = np.random.default_rng(0).uniform(-30, 30, (2, len(outline), 1))
            direction = (ends - starts) / outline.lengths[:, None]
            return Strokes.lines(starts + errors[0] * direction, ends + errors[1] * direction)
        return outline

    def build_spotting(self, style="double"):
        spotting = make_spotting([("wall", "0", self.draw_walls(style), 0.9), *self.parts])
        count = len(self.texts)
        contents = np.array([content for content, *_ in self.texts], TEXT)
        positions = np.reshape([position for _, *position in self.texts], (-1, 2)).astype(float)
        texts = Texts(contents, positions, np.full(count, float(TEXT_HEIGHT)), np.zeros(count), np.zeros(count, int))
        return replace(spotting, drawing=replace(spotting.drawing, texts=texts))


def make_shell(width=8000, depth=5000):
    builder = PlanBuilder()
    builder.add_wall([(0, 0), (width, 0), (width, depth), (0, depth), (0, 0)], EXTERIOR)
    return builder


def make_two_rooms(inner_door="single_door", names=("Kitchen", "Office")):
    """Return 8 m by 5 m between centrelines, divided at x = 3 m. The rooms are 2.8 and 4.8 m wide, and 4.7 m deep.

    The symbols are the entrance (id 1), the window (2) and, unless `inner_door` is None, the inner door (3).
    """
    builder = make_shell()
    builder.add_wall([(3000, 0), (3000, 5000)], INTERIOR)
    builder.add_door(1000, 0, 1000, EXTERIOR)
    builder.add_window(5000, 5000, 1500, EXTERIOR)
    if inner_door:
        builder.add_door(3000, 2000, 800, INTERIOR, np.pi / 2, inner_door)
    for name, x in zip(names, (500, 4500), strict=False):
        builder.add_text(name, x, 3800)
    return builder


def make_random_floor(seed):
    """Return a floor that is split recursively into rooms with a door each, and the rooms' polygons."""
    rng = np.random.default_rng(seed)
    width, depth = rng.integers(9000, 20_000, 2).tolist()
    builder, pending = make_shell(width, depth), [(0, 0, width, depth)]
    builder.add_door(500, 0, 900, EXTERIOR)
    builder.add_window(500, depth, 1200, EXTERIOR)
    while pending:
        x0, y0, x1, y1 = pending.pop()
        if max(x1 - x0, y1 - y0) < 5500:
            continue
        thickness, door_width = rng.choice([75, 100, 150, 240]), rng.choice([700, 800, 900])
        if x1 - x0 > y1 - y0:
            x = rng.integers(x0 + 2300, x1 - 2300)
            builder.add_wall([(x, y0), (x, y1)], thickness)
            builder.add_door(x, y0 + 1100, door_width, thickness, np.pi / 2)
            pending += [(x0, y0, x, y1), (x, y0, x1, y1)]
        else:
            y = rng.integers(y0 + 2300, y1 - 2300)
            builder.add_wall([(x0, y), (x1, y)], thickness)
            builder.add_door(x0 + 300, y, door_width, thickness)
            pending += [(x0, y0, x1, y), (x0, y, x1, y1)]
    bodies = [line.buffer(thickness / 2, join_style="mitre", cap_style="flat") for line, thickness in builder.walls]
    return builder, shapely.get_parts(shapely.box(0, 0, width, depth).difference(shapely.union_all(bodies)))
