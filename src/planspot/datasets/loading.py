"""Loading of datasets in any supported format, and of saved predictions for their samples."""

from pathlib import Path

import numpy as np

from planspot import writers
from planspot.core import UNKNOWN, PlanspotError, ReadError, Spotting, Taxonomy
from planspot.datasets.dataset import Dataset, parse_split
from planspot.datasets.formats.dataset import PublicDataset, find_public_files
from planspot.datasets.store.dataset import MANIFEST_NAME, StoredDataset


def load(
    directory: Path | str,
    split: str | None = None,
    whole: bool = False,
    *,
    native: bool = False,
    corrected: bool = True,
) -> Dataset:
    """Open a built dataset, or a FloorPlanCAD or ArchCAD directory, as in `load("set", "train")[0]`.

    Args:
        directory: The dataset's root.
        split: "train", "validation" or "test"; all by default.
        whole: Return whole drawings instead of chunks. The public datasets have only chunks.
        native: Keep a public dataset's own classes, for comparison with published results.
        corrected: Apply the corrections that `planspot review` stored in `directory`.

    Raises:
        PlanspotError: `directory` is not a complete dataset, or `split` or `native` is invalid for it.
    """
    directory, split = Path(directory), None if split is None else parse_split(split)
    if not (directory / MANIFEST_NAME).exists():
        return PublicDataset(directory, split, native, corrected)
    if native:
        raise PlanspotError(f"{directory}: a stored dataset has a fixed taxonomy; omit `native`")
    return StoredDataset(directory, split, whole, corrected)


def is_dataset(directory: Path | str) -> bool:
    """Return whether `directory` is a dataset that `load` opens, as opposed to drawings."""
    directory = Path(directory)
    return (directory / MANIFEST_NAME).exists() or (directory.is_dir() and bool(find_public_files(directory)[1]))


def load_predictions(path: Path, truth: Spotting) -> Spotting:
    """Return the labels that a result file from any program assigns to the strokes of `truth`.

    Only each segment's class and entities are required. Boxes are not checked, because a dataset's samples have their
    own coordinates. A stroke that several segments list belongs to the first.

    Raises:
        ReadError: The file is missing or malformed, has an unknown class, or mostly lists entities of another drawing.
    """
    result = writers.read_result(path)
    taxonomy = result.taxonomy
    if taxonomy is None:
        is_default = {segment.name for segment in result.segments} <= set(Taxonomy.default().names)
        taxonomy = Taxonomy.default() if is_default else truth.taxonomy
    label, kind, instance = np.full((3, len(truth)), UNKNOWN, np.int32)
    score = np.ones(len(truth), np.float32)
    row_by_id = {stroke_id: row for row, stroke_id in enumerate(truth.drawing.ids.tolist())}
    matched_count = 0
    for index, segment in enumerate(result.segments):
        # The SVG reader may split one element into parts with the ids ID:0, ID:1 and so on.
        rows = [row_by_id.get(entity, row_by_id.get(entity.rpartition(":")[0], UNKNOWN)) for entity in segment.entities]
        matched_count += len(rows) - rows.count(UNKNOWN)
        rows = [row for row in rows if row != UNKNOWN and label[row] == UNKNOWN]
        try:
            label[rows], kind[rows] = taxonomy.resolve(segment.kind or segment.name)
        except PlanspotError as error:
            raise ReadError(f"{path}: {error}") from error
        instance[rows] = index
        score[rows] = segment.score
    if 2 * matched_count < sum(len(segment.entities) for segment in result.segments):
        raise ReadError(f"{path}: most of its entities are not strokes of {truth.drawing.name}")
    columns = {"label": label, "kind": kind, "instance": instance, "score": score}
    return Spotting.from_drawing(truth.drawing, taxonomy=taxonomy, **columns)
