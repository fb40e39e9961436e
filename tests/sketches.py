"""A builder of small drawings with named layers and nested blocks."""

import numpy as np

from planspot.core import TEXT, Drawing, References, Strokes


class Sketch:
    def __init__(self):
        self.strokes, self.layers, self.stroke_references, self.reference_rows = [], [], [], []

    def add_reference(self, block, layer="0", parent=-1):
        self.reference_rows.append((block, layer, parent))
        return len(self.reference_rows) - 1

    def add_line(self, layer, start, end, parent=-1):
        self.strokes.append(Strokes.lines(start, end))
        self.layers.append(layer)
        self.stroke_references.append(parent)

    def add_box(self, layer, x, y, width, height, parent=-1):
        corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
        for start, end in zip(corners, corners[1:] + corners[:1], strict=True):
            self.add_line(layer, start, end, parent)

    def add_symbol(self, block, layer, x, y, width=900, height=900, parent=-1):
        reference = self.add_reference(block, layer, parent)
        self.add_box(layer, x, y, width, height, reference)
        return reference

    def build_drawing(self, **drawing_fields):
        layers = tuple(dict.fromkeys([*self.layers, *(layer for _, layer, _ in self.reference_rows)]))
        blocks = tuple(dict.fromkeys(block for block, _, _ in self.reference_rows))
        references = References(
            np.arange(len(self.reference_rows)).astype(TEXT),
            np.array([blocks.index(block) for block, _, _ in self.reference_rows], np.int32),
            np.array([parent for _, _, parent in self.reference_rows], np.int32),
            np.array([layers.index(layer) for _, layer, _ in self.reference_rows], np.int32),
        )
        return Drawing.of(
            Strokes.concatenate(self.strokes),
            layer=np.array([layers.index(layer) for layer in self.layers], np.int32),
            reference=np.array(self.stroke_references, np.int32),
            layers=layers,
            blocks=blocks,
            references=references,
            **drawing_fields,
        )
