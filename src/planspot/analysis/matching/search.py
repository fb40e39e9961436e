"""Search for the copies of an example by geometry alone."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from planspot.analysis.matching.template import (
    Poses,
    ShapeTemplate,
    generate_poses,
    propose_scale_factors,
    to_complex,
    to_points,
)
from planspot.core import UNKNOWN, Array, Drawing, Spotting, Strokes, make_transform
from planspot.core.arrays import factorize, split_rows_by_group
from planspot.core.geometry.boxes import compute_box_sizes

MIN_COVERAGE = 0.95  # fraction of the example's stroke length
MAX_SHARED_FRACTION = 0.5  # of a copy's length, with any one other copy; adjacent copies may share an edge
MAX_POSES = 500  # per batch
MAX_STROKES = 20_000  # poses per batch times strokes of the example

SpottingT = TypeVar("SpottingT", bound=Spotting)


def find_copies(drawing: Drawing, example: Array, *, scaled: bool = False) -> tuple[Array, Array]:
    """Find the rotated, mirrored or exploded copies of the strokes in the rows `example`, and with `scaled` any size.

    Returns:
        The copy index of each stroke or UNKNOWN, shape (n,), and the fraction of the example that each copy covers,
        shape (copy_count,). Copy 0 is the example.
    """
    search = _CopySearch(drawing)
    search.add_copies(drawing.strokes[example], scaled=scaled, own_rows=example)
    return search.assign_strokes(example), np.array(search.coverages)


def find_shape(
    drawing: Drawing, shape: Strokes, *, scaled: bool = False, min_tolerance_mm: float = 0
) -> tuple[Array, Array]:
    """Find the copies of `shape`, which need not be a part of `drawing`. The result is as for `find_copies`."""
    search = _CopySearch(drawing, min_tolerance_mm)
    search.add_copies(shape, scaled=scaled)
    return search.assign_strokes(), np.array(search.coverages)


class _CopySearch:
    """The copies accepted so far, and a spatial index of the strokes that are small enough to belong to one."""

    def __init__(self, drawing: Drawing, min_tolerance_mm: float = 0) -> None:
        self.drawing = drawing
        self.min_tolerance_mm = min_tolerance_mm
        self.centres: list[complex] = []
        self.coverages: list[float] = []
        self.copies_by_row: dict[int, list[int]] = defaultdict(list)

    def add_copies(self, shape: Strokes, *, scaled: bool, own_rows: Array | None = None) -> None:
        """Accept the copies of `shape`. If it is a part of the drawing, `own_rows` become the first copy."""
        from scipy.spatial import KDTree

        strokes = self.drawing.strokes
        for factor in (1.0, *(propose_scale_factors(strokes, shape) if scaled else ())):
            self.example = shape.apply_transform(make_transform(scale_x=factor, scale_y=factor))
            self.template = ShapeTemplate(self.example, self.min_tolerance_mm)
            self.candidate_rows = np.flatnonzero(compute_box_sizes(strokes.bounds).max(1) <= 2 * self.template.radius)
            self.tree = KDTree(strokes.ends[self.candidate_rows, 0], balanced_tree=False)
            if own_rows is not None and not self.centres:
                self._accept_copy(own_rows, self.template.centre, 1.0)
            for poses in generate_poses(strokes, self.example, self.template):
                self.try_poses(poses)

    def try_poses(self, poses: Poses) -> None:
        from scipy.spatial import KDTree

        # A symmetric shape matches one position at several poses; skip positions that are already accepted.
        accepted = KDTree(to_points(np.array(self.centres, complex)))
        poses = poses[accepted.query(to_points(poses.centre))[0] > self.template.tolerance]
        batch_size = min(MAX_POSES, MAX_STROKES // len(self.example) + 1)
        for start in range(0, len(poses), batch_size):
            for rows, centre, coverage in self._match_poses(poses[start : start + batch_size]):
                self._accept_copy(rows, centre, coverage)

    def _match_poses(self, poses: Poses) -> Iterator[tuple[Array, complex, float]]:
        from scipy.spatial import KDTree

        strokes, template = self.drawing.strokes, self.template
        near = KDTree(to_points(poses.centre)).sparse_distance_matrix(self.tree, template.radius, output_type="ndarray")
        pose, rows = near["i"], self.candidate_rows[near["j"]]
        for end in (0, 1):
            is_on_template = template.contains_points(poses[pose].apply_inverse(to_complex(strokes.ends[rows, end])))
            pose, rows = pose[is_on_template], rows[is_on_template]
        has_enough = (np.bincount(pose, strokes.lengths[rows]) >= MIN_COVERAGE * template.length)[pose]
        pose, rows = pose[has_enough], rows[has_enough]
        is_on_template, coverages = template.match_strokes(strokes[rows], poses[pose])
        pose, rows, coverages = pose[is_on_template], rows[is_on_template], coverages[is_on_template]
        for members in split_rows_by_group(pose):
            coverage = coverages[members].any(0).mean()
            if coverage >= MIN_COVERAGE:
                main_members = members[self._get_main_source_mask(rows[members])]
                # If the main source alone covers the template, exclude coincident strokes from other sources.
                is_complete = len(main_members) == len(members) or coverages[main_members].any(0).mean() == coverage
                yield rows[main_members if is_complete else members], poses.centre[pose[members[0]]], float(coverage)

    def _get_main_source_mask(self, rows: Array) -> Array:
        """Return a mask of the `rows` in the block reference, or else the layer, with the greatest stroke length."""
        reference = self.drawing.reference[rows]
        source = np.where(reference == UNKNOWN, -1 - self.drawing.layer[rows], reference)
        if (source == source[0]).all():
            return np.ones(len(rows), bool)
        source = factorize(source)
        return source == np.bincount(source, self.drawing.strokes.lengths[rows]).argmax()

    def _accept_copy(self, rows: Array, centre: complex, coverage: float) -> None:
        lengths, shared = self.drawing.strokes.lengths[rows], defaultdict[int, float](float)
        for row, length in zip(rows.tolist(), lengths.tolist(), strict=True):
            for other in self.copies_by_row.get(row, ()):
                shared[other] += length
        if max(shared.values(), default=0) > MAX_SHARED_FRACTION * lengths.sum():
            return
        for row in rows.tolist():
            self.copies_by_row[row].append(len(self.centres))
        self.centres.append(centre)
        self.coverages.append(coverage)

    def assign_strokes(self, own_rows: Array | None = None) -> Array:
        """Return the copy index of each stroke. Coincident strokes are distributed round-robin among their copies."""
        copy_index = np.full(len(self.drawing), UNKNOWN, np.int32)
        if own_rows is not None:
            copy_index[own_rows] = 0
        rows = np.array([row for row in self.copies_by_row if copy_index[row] == UNKNOWN], np.int64)
        positions = factorize(np.rint(self.drawing.strokes.bounds[rows] / self.template.tolerance))
        assigned_counts = Counter[int]()
        for row, position in zip(rows.tolist(), positions.tolist(), strict=True):
            copy_index[row] = self.copies_by_row[row][assigned_counts[position] % len(self.copies_by_row[row])]
            assigned_counts[position] += 1
        return copy_index
