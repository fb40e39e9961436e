"""Annotation of one drawing, from its file to its Parquet bytes. This is the task that each worker runs."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np

from planspot import corrections, readers, rules
from planspot.core import UNKNOWN, Array, Drawing, Evidence, PlanspotError, Spotting
from planspot.core.geometry.boxes import BoxIndex, compute_box_centres
from planspot.core.pages import get_scales
from planspot.datasets.builder.preparation import CHUNK_MM, check_chunking, cut_plan_chunks, make_whole_sample
from planspot.datasets.builder.records import BuildRecord, Status
from planspot.datasets.builder.selection import assign_plan_views
from planspot.datasets.builder.sources import SourceFile, compute_file_digest
from planspot.datasets.dataset import FLAG_BITS, encode_flags
from planspot.datasets.splits import compute_signature
from planspot.datasets.store import parquet
from planspot.models import locate_model
from planspot.pipeline import Pipeline
from planspot.rules import Check, Flag, NameTable
from planspot.scale import describe_scale, parse_units

MAX_DEVIATION = 0.05
CONTEXT_MM = 1_500
MAX_UNSCORED_FRACTION = 0.2
ENGINE_VERSION = 2  # An increment makes builds process every drawing again.


@dataclass(frozen=True)
class Screening:
    deviation: float  # unknown layers over layers, counting only non-empty ones
    stroke_fraction: float  # strokes on unknown layers over all strokes
    unknown_layers: tuple[str, ...]  # in descending order of stroke count


def screen_drawing(drawing: Drawing, table: NameTable, is_corrected: Array | None = None) -> Screening:
    """Measure the paper's deviation from the name table. A layer whose strokes are all corrected counts as known."""
    stroke_counts = np.bincount(drawing.layer, minlength=len(drawing.layers))
    uncorrected = drawing.layer if is_corrected is None else drawing.layer[~is_corrected]
    unknown = np.bincount(uncorrected, minlength=len(stroke_counts)) * ~table.match_layers(drawing).known[:-1]
    layers = tuple(drawing.layers[layer] for layer in np.argsort(-unknown, kind="stable") if unknown[layer])
    return Screening(
        len(layers) / max(int(np.count_nonzero(stroke_counts)), 1), float(unknown.sum() / max(len(drawing), 1)), layers
    )


@dataclass(frozen=True)
class Settings:
    """The options that determine how a drawing is labelled and stored.

    Args:
        table: The name rules, and with them the dataset's taxonomy.
        max_deviation: The maximum fraction of a drawing's non-empty layers that match no rule.
        chunk_mm: The side length of a chunk.
        overlap_mm: The overlap of neighbouring chunks.
        anonymous: Whether to remove names, texts and site coordinates.
        units: The unit of every drawing, such as "mm"; estimated per drawing by default.
        pipeline: Supplies the model, which selects among the classes that a name allows. It runs without priors and
            corrections, so that its vote is independent, and only near such names. With None, no model runs.
        cross_check: Run the model on all strokes, and flag those whose names it contradicts.

    Raises:
        PlanspotError: A value is out of range, or `units` is unknown.
    """

    table: NameTable = field(default_factory=NameTable.default)
    max_deviation: float = MAX_DEVIATION
    chunk_mm: float = CHUNK_MM
    overlap_mm: float = 0.0
    anonymous: bool = True
    units: str | None = None
    pipeline: Pipeline | None = None
    cross_check: bool = False

    def __post_init__(self) -> None:
        check_chunking(self.chunk_mm, self.overlap_mm)
        if not 0 <= self.max_deviation <= 1:
            raise PlanspotError(f"`max_deviation` must be a fraction from 0 to 1, got {self.max_deviation}")
        if self.units:
            parse_units(self.units)

    @cached_property
    def model_digest(self) -> str:
        return compute_file_digest(locate_model(self.pipeline.model)) if self.pipeline else ""

    @cached_property
    def has_user_table(self) -> bool:
        return not all(rule.is_built_in for rule in self.table.rules)

    def read_drawing(self, source: SourceFile) -> Drawing:
        """Read `source` at its own units or scale if it has either, and else at `units` or as review set it."""
        units = source.units if source.scale else source.units or self.units
        return corrections.apply_stored_scales(readers.read(source.path, units=units, scale=source.scale))

    def predict_labels(self, drawing: Drawing) -> Spotting | None:
        """Return the model's labels from geometry alone, or None without a `pipeline`."""
        return replace(self.pipeline, priors="none", corrections=False).spot_drawing(drawing) if self.pipeline else None

    def compute_fingerprint(self, source: SourceFile, record: BuildRecord, *other_inputs: str) -> str:
        """Return a hash of all inputs to the drawing's result. Of the table, only the matches of its names count."""
        class_matches = [self.table.match_layer(name, source.path) for name in record.layers]
        class_matches += [self.table.match_block(name, source.path) for name in record.blocks]
        options: list[object] = [
            float(self.max_deviation),
            float(self.chunk_mm),
            float(self.overlap_mm),
            self.anonymous,
            self.units,
        ]
        options += [source.units, source.scale, self.cross_check, *other_inputs]
        software = [ENGINE_VERSION, version("planspot"), self.model_digest, self.table.taxonomy.to_dict()]
        files = [
            compute_file_digest(path)
            for path in (corrections.get_corrections_path(source.path), *map(Path, record.attachments))
        ]
        text = json.dumps([source.digest, files, options, software, repr(class_matches)])
        return hashlib.sha256(text.encode()).hexdigest()


@dataclass(frozen=True, eq=False)
class AnnotatedDrawing:
    record: BuildRecord
    chunks: bytes = b""
    whole: bytes = b""
    ids: Sequence[str] = ()  # of the source's strokes


def _predict_ambiguous(named: Spotting, settings: Settings) -> Spotting | None:
    """Return the model's labels for the strokes that names leave in doubt, and UNKNOWN for the others.

    The model sees those strokes and all within about CONTEXT_MM of them. Returns None if no model has to run.
    """
    drawing = named.drawing
    is_doubtful = named.accepted.sum(1) > 1
    is_unscored = named.label == UNKNOWN
    if is_unscored.mean() > MAX_UNSCORED_FRACTION:  # The views cannot be classified from the names.
        is_doubtful |= is_unscored
    if not settings.pipeline or not is_doubtful.any():
        return None
    bounds = drawing.strokes.bounds
    cells = np.unique(compute_box_centres(bounds[is_doubtful]) // CONTEXT_MM, axis=0) * CONTEXT_MM
    rows = np.unique(BoxIndex(bounds).query_intersecting(np.c_[cells - CONTEXT_MM, cells + 2 * CONTEXT_MM])[1])
    if (partial := settings.predict_labels(drawing[rows])) is None:
        return None
    columns = {name: np.full(len(drawing), UNKNOWN, np.int32) for name in ("label", "kind", "instance")}
    for name, column in columns.items():
        column[rows] = np.where(is_doubtful[rows], getattr(partial, name), UNKNOWN)
    return Spotting.from_drawing(drawing, taxonomy=partial.taxonomy, **columns)


def label_drawing(drawing: Drawing, settings: Settings) -> tuple[Spotting, list[Flag]]:
    """Label by names, detect the views and apply corrections. Flags whose strokes are all corrected are dropped."""
    labels = rules.label(drawing, settings.table)
    predicted = settings.predict_labels(drawing) if settings.cross_check else _predict_ambiguous(labels, settings)
    if predicted is not None:
        labels = rules.label(drawing, settings.table, predicted)
    labels = assign_plan_views(labels, predicted)
    flags = rules.flags(drawing, settings.table, model=predicted if settings.cross_check else None, labels=labels)
    bits = encode_flags(drawing, flags)
    # A contact group of implausible size is several symbols or a fragment of one, so it gets no instance.
    is_misgrouped = (bits & FLAG_BITS[Check.LOOSE_SYMBOL] > 0) & (bits & FLAG_BITS[Check.IMPLAUSIBLE_SIZE] > 0)
    labels = replace(labels, instance=np.where(is_misgrouped, UNKNOWN, labels.instance))
    labels = corrections.apply_corrections(labels, labels_only=True)
    return labels, [flag for flag in flags if (labels.evidence[flag.rows] != Evidence.PERSON).any()]


def annotate_file(settings: Settings, source: SourceFile, name: str) -> AnnotatedDrawing:
    """Read, screen, label, anonymise, chunk and encode one drawing."""
    drawing = settings.read_drawing(source)
    table = settings.table
    labelled = None
    screening = screen_drawing(drawing, table)
    if screening.deviation <= settings.max_deviation or corrections.has_corrections(source.path):
        labelled = label_drawing(drawing, settings)
        screening = screen_drawing(drawing, table, labelled[0].evidence == Evidence.PERSON)
    record = BuildRecord(
        source.relative,
        Status.REJECTED,
        deviation=screening.deviation,
        stroke_share=screening.stroke_fraction,
        unknown_layers=screening.unknown_layers,
        layers=drawing.layers,
        blocks=drawing.blocks,
        attachments=tuple(map(str, drawing.attachments)),
        mm_per_unit=drawing.scale.mm_per_unit,
        scale_description=describe_scale(drawing.scale),
        has_missing_attachments=any(diagnostic.code == "unreadable_xref" for diagnostic in drawing.diagnostics),
        warnings=(labelled[0].drawing if labelled else drawing).warnings,
    )
    if labelled is None or screening.deviation > settings.max_deviation:
        reason = f"{screening.deviation:.0%} of its layers are not in the table"
        return AnnotatedDrawing(replace(record, reason=reason))

    labels, flags = labelled
    whole = make_whole_sample(name, labels, encode_flags(drawing, flags), table, settings.anonymous)
    # The views of a drawing at a wrong scale are unreliable, so its scale is reported before any lack of plans.
    scales = get_scales(drawing, drawing.strokes.bounds[whole.stroke]) or [drawing.scale]
    if guessed := next((scale for scale in scales if scale.is_guessed), None):
        reason = f"its scale is doubtful ({describe_scale(guessed)})"
        return AnnotatedDrawing(replace(record, status=Status.HELD, reason=reason))
    if not (samples := list(cut_plan_chunks(whole, settings.chunk_mm, settings.overlap_mm))):
        return AnnotatedDrawing(replace(record, reason="it has no labelled floor plan or structural plan"))
    chunks, chunk_count = parquet.encode_samples(samples, table.taxonomy)
    present_labels = np.setdiff1d(np.concatenate([sample.spotting.label for sample in samples]), UNKNOWN)
    record = replace(
        record,
        status=Status.PASSED,
        chunks=chunk_count,
        classes=tuple(table.taxonomy.names[label] for label in present_labels),
        signature=tuple(compute_signature(whole.spotting).tolist()),
        flags=tuple((flag.check, flag.message, len(flag.rows), *flag.bbox_mm) for flag in flags),
    )
    return AnnotatedDrawing(record, chunks, parquet.encode_samples([whole], table.taxonomy)[0], drawing.ids.tolist())
