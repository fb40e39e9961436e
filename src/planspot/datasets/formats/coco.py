"""PNG images with COCO instance or panoptic annotations."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from planspot.core import BACKGROUND, UNKNOWN, Array, Taxonomy
from planspot.datasets.formats.raster import RasterSample, encode_png

Files = dict[str, str | bytes]  # contents by relative path


class CocoWriter:
    """COCO instances. A symbol is its convex hull; an uncountable class is one crowd mask of its strokes per image."""

    annotation_prefix = ""

    def __init__(self, taxonomy: Taxonomy, losses: Counter[str]) -> None:
        self.taxonomy = taxonomy
        self.losses = losses
        self.splits: dict[str, dict[str, list[dict[str, Any]]]] = {}

    def format_sample(self, sample: RasterSample, split: str) -> Files:
        """Add `sample` to the annotations of `split`, and return its own files."""
        images, annotations = self.splits.setdefault(split, {"images": [], "annotations": []}).values()
        image_id, file_name = len(images) + 1, f"{sample.name}.png"
        images.append({"id": image_id, "file_name": file_name, "width": sample.width, "height": sample.height})
        files: Files = {f"{split}/{file_name}": sample.render_png()}
        for entry in self._annotate_sample(sample, split, files):
            annotations.append({"id": len(annotations) + 1, "image_id": image_id, **entry})
        return files

    def format_indices(self) -> Files:
        """Return the annotation file of each split."""
        shared = {"info": {}, "licenses": [], "categories": self._list_categories()}
        return {
            f"annotations/{self.annotation_prefix}{split}.json": json.dumps(shared | lists)
            for split, lists in self.splits.items()
        }

    def _list_categories(self) -> list[dict[str, Any]]:
        return [
            {
                "id": label + 1,
                "name": entry.name,
                "supercategory": entry.group,
                "isthing": int(entry.countable),
                "color": list(bytes.fromhex(entry.colour[1:])),
            }
            for label, entry in enumerate(self.taxonomy.classes)
        ]

    def _annotate_sample(self, sample: RasterSample, split: str, files: Files) -> Iterator[dict[str, Any]]:
        if unscored_count := int((sample.spotting.label == UNKNOWN).sum()):
            self.losses["unscored as background"] += unscored_count
        for segment in sample.spotting.segments:
            entry = {"category_id": self.taxonomy.index(segment.name) + 1, "iscrowd": int(segment.id is None)}
            if segment.id is not None and (hull := sample.compute_hull(segment)):
                x0, y0, x1, y1 = hull.bounds
                yield entry | {
                    "bbox": np.round([x0, y0, x1 - x0, y1 - y0], 2).tolist(),
                    "area": round(hull.area, 2),
                    "segmentation": [np.round(hull.exterior.coords[:-1], 2).ravel().tolist()],
                }
            elif segment.id is None and segment.name != BACKGROUND:
                mask = sample.render_indices([segment.rows]) > 0
                if mask.any():
                    yield entry | _measure_mask(mask) | {"segmentation": _encode_run_lengths(mask)}


class CocoPanopticWriter(CocoWriter):
    """COCO panoptic. A segment is the pixels of its strokes. Paper is `other`, and unscored strokes are void."""

    annotation_prefix = "panoptic_"

    def _annotate_sample(self, sample: RasterSample, split: str, files: Files) -> Iterator[dict[str, Any]]:
        from PIL import Image
        from scipy.ndimage import find_objects

        # Symbols are drawn last, so that walls do not hide them.
        segments = [segment for segment in sample.spotting.segments if segment.name != BACKGROUND]
        segments.sort(key=lambda segment: (segment.id is not None, -len(segment.rows)))
        groups = [np.flatnonzero(sample.spotting.label == UNKNOWN), *(segment.rows for segment in segments)]
        ids = np.r_[1, 0, 2 : len(groups) + 1].astype("<u4")[sample.render_indices(groups)]
        names = [(BACKGROUND, False), *((segment.name, segment.id is None) for segment in segments)]
        areas, infos = np.bincount(ids.ravel()).tolist(), []
        for segment_id, ((name, has_no_instance), window) in enumerate(zip(names, find_objects(ids), strict=False), 1):
            if window:
                label, (rows, columns) = self.taxonomy.index(name), window
                infos.append({
                    "id": segment_id,
                    "category_id": label + 1,
                    "iscrowd": int(has_no_instance and self.taxonomy.countable[label]),
                    "bbox": [columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start],
                    "area": areas[segment_id],
                })  # fmt: skip
        colours = ids.view(np.uint8).reshape(*ids.shape, 4)[..., :3]  # id = R + 256 G + 256² B
        files[f"annotations/{self.annotation_prefix}{split}/{sample.name}.png"] = encode_png(Image.fromarray(colours))
        yield {"file_name": f"{sample.name}.png", "segments_info": infos}


def _measure_mask(mask: Array) -> dict[str, Any]:
    (x0, x1), (y0, y1) = (np.flatnonzero(mask.any(axis))[[0, -1]].tolist() for axis in (0, 1))
    return {"bbox": [x0, y0, x1 - x0 + 1, y1 - y0 + 1], "area": int(mask.sum())}


def _encode_run_lengths(mask: Array) -> dict[str, Any]:
    """Return COCO's uncompressed RLE: alternating runs of 0 and 1 in column-major order."""
    changes = np.flatnonzero(np.diff(mask.ravel("F"), prepend=False))
    return {"size": list(mask.shape), "counts": np.diff(np.r_[0, changes, mask.size]).tolist()}
