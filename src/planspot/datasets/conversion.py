"""Import and export between stored datasets and the public formats."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from planspot.core import PlanspotError
from planspot.datasets.dataset import SPLITS, Dataset, Progress
from planspot.datasets.formats import archcad, coco, raster, svg, yolo
from planspot.datasets.formats.dataset import PublicDataset
from planspot.datasets.store import parquet
from planspot.datasets.store.card import save_card
from planspot.datasets.store.dataset import CHUNKS, MANIFEST_NAME, Manifest, Shard, require_empty_directory
from planspot.pipeline import Failure, run_tasks
from planspot.storage import write_atomically

IMAGE_WRITERS: dict[str, type[coco.CocoWriter | yolo.YoloWriter]] = {
    "coco": coco.CocoWriter,
    "coco-panoptic": coco.CocoPanopticWriter,
    "yolo": yolo.YoloWriter,
}
EXPORT_FORMATS = ("floorplancad", "floorplancad-original", "archcad", "archcad-svg", *IMAGE_WRITERS)
SAMPLES_PER_SHARD = 256
PUBLIC_LICENCE = "cc-by-nc-4.0"  # of both public datasets


@dataclass
class ConversionReport:
    samples: int = 0
    failures: list[str] = field(default_factory=list)
    losses: Counter[str] = field(default_factory=Counter)  # stroke count per inexact class mapping


def import_dataset(
    source: Path | str,
    directory: Path | str,
    *,
    native: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> ConversionReport:
    """Store a FloorPlanCAD or ArchCAD directory as Parquet. Invalid files are skipped and listed in the report.

    Raises:
        PlanspotError: `source` is not a public dataset, or `directory` is neither empty nor an interrupted import.
    """
    public, directory = PublicDataset(Path(source), None, native, corrected=True), Path(directory)
    if (
        not (directory / MANIFEST_NAME).exists()
        or (previous := Manifest.load(directory)).is_finished
        or previous.has_drawings
    ):
        require_empty_directory(directory)
    manifest = Manifest(public.taxonomy, (), False, False, {"credit": public.classes.credit})
    manifest.save(directory)
    batches = []
    for split in SPLITS:
        indices = [index for index, item_split in enumerate(public.splits) if item_split == split]
        for start in range(0, len(indices), SAMPLES_PER_SHARD):
            batches.append(
                (Shard(f"part-{start // SAMPLES_PER_SHARD:05}", split, 0), indices[start : start + SAMPLES_PER_SHARD])
            )

    report, shards = ConversionReport(), []
    for (shard, _), result in run_tasks(
        partial(_encode_shard, public), batches, 1 if len(public) < SAMPLES_PER_SHARD else workers
    ):
        if isinstance(result, Failure):
            raise PlanspotError(f"{source}: {result.reason}")
        content, sample_count, failures = result
        report.samples += sample_count
        report.failures += failures
        if sample_count:
            write_atomically(shard.get_path(directory, CHUNKS), content)
            shards.append(replace(shard, chunks=sample_count))
        if progress:
            progress(report.samples + len(report.failures), len(public))
    shards.sort(key=lambda shard: (SPLITS.index(shard.split), shard.name))
    counts = {shard.key: parquet.count_strokes(shard.get_path(directory, CHUNKS), public.taxonomy) for shard in shards}
    manifest = replace(manifest, parts=tuple(shards), is_finished=True, stroke_counts=counts)
    save_card(directory, manifest, PUBLIC_LICENCE)
    manifest.save(directory)
    return report


def _encode_shard(public: PublicDataset, batch: tuple[Shard, list[int]]) -> tuple[bytes, int, list[str]]:
    samples, failures = [], []
    for index in batch[1]:
        try:
            samples.append(public.read_sample(index))
        except (PlanspotError, OSError) as error:
            failures.append(str(error))
    return *parquet.encode_samples(samples, public.taxonomy), failures


def export_dataset(
    dataset: Dataset,
    directory: Path | str,
    file_format: str,
    *,
    pixels: int = raster.PIXELS,
    progress: Progress | None = None,
) -> ConversionReport:
    """Write one file per sample under `directory`, and for the image formats also their annotations.

    Raises:
        PlanspotError: `file_format` is not in EXPORT_FORMATS, or `directory` is not empty.
    """
    if file_format not in EXPORT_FORMATS:
        raise PlanspotError(f"{file_format!r} is not a format; the formats are {', '.join(EXPORT_FORMATS)}")
    directory, report = Path(directory), ConversionReport()
    require_empty_directory(directory)
    writer = IMAGE_WRITERS[file_format](dataset.taxonomy, report.losses) if file_format in IMAGE_WRITERS else None

    def write_files(files: coco.Files) -> None:
        for name, content in files.items():
            write_atomically(Path(directory, name), content)

    for index, split in enumerate(dataset.splits):
        sample = dataset.read_sample(index)
        if Path(sample.name).name != sample.name:
            raise PlanspotError(f"{dataset.directory}: a sample's name, {sample.name!r}, is not a file name")
        if writer:
            write_files(writer.format_sample(raster.RasterSample(sample, pixels), split))
        elif file_format == "archcad":
            write_files({f"{split}/{sample.name}.json": archcad.format_sample(sample, report.losses)})
        else:
            write_files(
                {f"{split}/{sample.name}.svg": svg.format_sample(sample, svg.VARIANTS[file_format], report.losses)}
            )
        report.samples += 1
        if progress:
            progress(report.samples, len(dataset))
    write_files(writer.format_indices() if writer else {})
    return report
