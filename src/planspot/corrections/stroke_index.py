"""Lookup of an edit's strokes after the drawing was saved again, modified or read at another scale."""

import base64
import re
import zlib
from functools import cached_property
from typing import Any

import numpy as np

from planspot.core import UNKNOWN, Array, Drawing
from planspot.core.geometry.boxes import compute_box_centres
from planspot.core.pages import GUTTER, restore_file_layout

POSITION_TOLERANCE_MM = 0.5
GEOMETRY_COLUMNS = 6
PAGE_PATTERN = re.compile(r"p(\d+)/")


class StrokeIndex:
    """An index of strokes by id and by signature.

    A signature is seven numbers: both end points and the bounding box centre in file units, and the layer's CRC-32.
    """

    def __init__(self, drawing: Drawing) -> None:
        self.drawing = drawing

    def build_tables(self) -> None:
        """Build the lookup tables eagerly, to reduce the latency of the first edit."""
        _ = self._signatures, self._row_by_id

    def encode_signatures(self, rows: Array) -> str:
        """Return the signatures of `rows` as little-endian float64 in base64."""
        return base64.b64encode(self._signatures[rows].astype("<f8").tobytes()).decode()

    def find_strokes(self, ids: list[str], encoded_signatures: str) -> tuple[Array, Array]:
        """Match stored strokes by id and geometry, or else by layer and geometry.

        Returns:
            Indices into `ids` and the matching rows of the drawing, both of shape (match_count,).
        """
        signatures = np.frombuffer(base64.b64decode(encoded_signatures), "<f8").reshape(len(ids), GEOMETRY_COLUMNS + 1)
        tolerance = POSITION_TOLERANCE_MM / self.drawing.scale.mm_per_unit
        rows = np.array([self._row_by_id.get(stroke_id, UNKNOWN) for stroke_id in ids], np.int64)
        pages = self.parse_page_numbers(ids)
        signatures = self._align_pages(signatures, rows, pages, tolerance)
        is_match = rows != UNKNOWN
        current, stored = self._signatures[rows[is_match]], signatures[is_match]
        is_unchanged = (abs(current - stored)[:, :GEOMETRY_COLUMNS] <= tolerance).all(1)
        is_match[is_match] = is_unchanged | self._match_resized_pages(current, stored, tolerance)
        indices = np.flatnonzero(is_match)
        unmatched = np.flatnonzero(~is_match)
        if not len(unmatched):
            return indices, rows
        matches = self._tree.query_ball_point(signatures[unmatched], tolerance, p=np.inf)
        indices = np.r_[indices, np.repeat(unmatched, list(map(len, matches)))]
        rows = np.r_[rows[is_match], np.concatenate(matches)].astype(np.int64)
        is_same_page = pages[indices] == self.parse_page_numbers(self.drawing.ids[rows].tolist())
        return indices[is_same_page], rows[is_same_page]

    def parse_page_numbers(self, ids: list[str]) -> Array:
        """Return the PDF page in each id, such as 3 in `p3/17`, or 0 if there is none."""
        if not self.drawing.pages:
            return np.zeros(len(ids), np.int64)
        return np.array([int(match[1]) if (match := PAGE_PATTERN.match(name)) else 0 for name in ids], np.int64)

    def find_absent_pages(self, ids: list[str]) -> list[int]:
        """Return the PDF pages in `ids` that the drawing lacks."""
        return sorted(set(self.parse_page_numbers(ids).tolist()) - {0, *self.drawing.pages})

    def _align_pages(self, signatures: Array, rows: Array, pages: Array, tolerance: float) -> Array:
        """Translate stored `signatures` to the current position of their page, which depends on the pages read.

        The translation is the median over the strokes that have the same id, in `rows`, and the same shape.
        """
        signatures = signatures.copy()
        for page_number, (x0, _, x1, _) in self.drawing.pages.items():
            is_known = (pages == page_number) & (rows != UNKNOWN)
            shifts = (self._signatures[rows[is_known]] - signatures[is_known])[:, :GEOMETRY_COLUMNS]
            shifts = shifts[(np.ptp(shifts.reshape(-1, 3, 2), axis=1) <= tolerance).all(1)]
            shift = np.median(shifts, 0) if len(shifts) else np.zeros(GEOMETRY_COLUMNS)
            if abs(shift[0]) * self.drawing.scale.mm_per_unit >= GUTTER * (x1 - x0):
                signatures[pages == page_number, :GEOMETRY_COLUMNS] += shift
        return signatures

    def _match_resized_pages(self, current: Array, stored: Array, tolerance: float) -> Array:
        """Return whether each `stored` signature is the `current` one on a page that was resized and shifted along x.

        Version 0.1.0 stored the signatures of a PDF with mixed page scales after resizing the pages to the first one's.
        """
        if len(self.drawing.pages) < 2:
            return np.zeros(len(current), bool)
        _, bottom, right, _ = np.divide(next(iter(self._in_file.pages.values())), self.drawing.scale.mm_per_unit)
        x, stored_x = current[:, 0:GEOMETRY_COLUMNS:2], stored[:, 0:GEOMETRY_COLUMNS:2]
        y, stored_y = current[:, 1:GEOMETRY_COLUMNS:2] - bottom, stored[:, 1:GEOMETRY_COLUMNS:2] - bottom
        factor = stored_y.sum(1, keepdims=True) / np.maximum(y.sum(1, keepdims=True), tolerance)
        error = np.maximum(abs(factor * y - stored_y).max(1), np.ptp(factor * x - stored_x, axis=1))
        return (error <= tolerance) & (x[:, 0] > right) & (current[:, -1] == stored[:, -1])

    @cached_property
    def _in_file(self) -> Drawing:
        return restore_file_layout(self.drawing)

    @cached_property
    def _signatures(self) -> Array:
        drawing = self._in_file
        geometry = np.c_[drawing.strokes.ends.reshape(-1, 4), compute_box_centres(drawing.strokes.bounds)]
        checksums = np.array([zlib.crc32(name.casefold().encode(errors="replace")) for name in drawing.layers])
        return np.c_[geometry / drawing.scale.mm_per_unit, checksums[drawing.layer]]

    @cached_property
    def _row_by_id(self) -> dict[str, int]:
        return dict(zip(self.drawing.ids.tolist(), range(len(self.drawing)), strict=True))

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self._signatures, balanced_tree=False)
