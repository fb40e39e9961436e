"""A builder of labelled sheets with plans, frames and texts."""

import numpy as np

from planspot.core import TEXT, UNKNOWN, Drawing, Spotting, Strokes, Taxonomy, Texts, make_transform


def make_box(width, height):
    corners = [(0, 0), (width, 0), (width, height), (0, height)]
    return Strokes.lines(corners, corners[1:] + corners[:1])


def make_door(width=900):
    return Strokes.concatenate([Strokes.lines((0, 0), (0, width)), Strokes.arcs((0, 0), width, 0, np.pi / 2)])


def sample_transform(rng, max_offset):
    return make_transform(*rng.uniform(-max_offset, max_offset, 2), rng.uniform(0, 7), rng.choice([-1, 1]))


class SheetBuilder:
    def __init__(self, taxonomy=None):
        self.taxonomy = taxonomy or Taxonomy.default()
        self.strokes, self.labels, self.instances, self.texts = [], [], [], []
        self.symbol_count = 0

    def add_strokes(self, strokes, name="other", x=0, y=0):
        label = self.taxonomy.index(name)
        is_symbol = bool(self.taxonomy.countable[label])
        self.strokes.append(strokes.apply_transform(make_transform(x, y)))
        self.labels += [label] * len(strokes)
        self.instances += [self.symbol_count if is_symbol else UNKNOWN] * len(strokes)
        self.symbol_count += is_symbol

    def add_text(self, content, x, y, height=300):
        self.texts.append((content, x, y, height))

    def add_plan(self, x=0, y=0, door_count=3, room_width=4000):
        """Add a row of rooms, 8 m deep, each with a door and a table."""
        self.add_strokes(make_box(room_width * door_count, 8000), "wall", x, y)
        for left in range(x, x + room_width * door_count, room_width):
            self.add_strokes(make_box(room_width - 400, 7600), "wall", left + 200, y + 200)
            self.add_strokes(make_door(), "door", left + 600, y + 200)
            self.add_strokes(make_box(800, 800), "furniture", left + 1600, y + 4000)

    def build_spotting(self, **drawing_fields):
        geometry = np.array([text[1:] for text in self.texts], float).reshape(-1, 3)
        contents, zeros = np.array([text[0] for text in self.texts], TEXT), np.zeros(len(geometry), np.int32)
        texts = Texts(contents, geometry[:, :2], geometry[:, 2], zeros.astype(float), zeros)
        drawing = Drawing.of(Strokes.concatenate(self.strokes), texts=texts, **drawing_fields)
        label, instance = np.array(self.labels, np.int32), np.array(self.instances, np.int32)
        return Spotting.from_drawing(drawing, taxonomy=self.taxonomy, label=label, instance=instance)
