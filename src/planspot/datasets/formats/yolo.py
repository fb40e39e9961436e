"""PNG images with YOLO detection labels, in the directory layout of Ultralytics."""

import json
from collections import Counter

import numpy as np

from planspot.core import BACKGROUND, Taxonomy
from planspot.datasets.formats.coco import Files
from planspot.datasets.formats.raster import RasterSample

_SPLIT_KEYS = {"train": "train", "validation": "val", "test": "test"}


class YoloWriter:
    """One box per symbol. The format has no uncountable classes, so their strokes are counted in `losses`."""

    def __init__(self, taxonomy: Taxonomy, losses: Counter[str]) -> None:
        self.names = [entry.name for entry in taxonomy.classes if entry.countable]
        self.losses = losses
        self.splits: set[str] = set()

    def format_sample(self, sample: RasterSample, split: str) -> Files:
        """Return the image and the label file of `sample`."""
        self.splits.add(split)
        lines = []
        for segment in sample.spotting.segments:
            if segment.id is None and segment.name != BACKGROUND:
                self.losses[f"{segment.name} as background"] += len(segment.rows)
            elif segment.id is not None and (hull := sample.compute_hull(segment)):
                low, high = np.reshape(hull.bounds, (2, 2)) / (sample.width, sample.height)
                box = " ".join(f"{value:.6f}" for value in (*(low + high) / 2, *(high - low)))
                lines.append(f"{self.names.index(segment.name)} {box}\n")
        return {
            f"images/{split}/{sample.name}.png": sample.render_png(),
            f"labels/{split}/{sample.name}.txt": "".join(lines),
        }

    def format_indices(self) -> Files:
        """Return `data.yaml`, which lists the splits and the classes."""
        lines = [f"{key}: images/{split}" for split, key in _SPLIT_KEYS.items() if split in self.splits]
        return {"data.yaml": "\n".join([*lines, f"names: {json.dumps(self.names, ensure_ascii=False)}\n"])}
