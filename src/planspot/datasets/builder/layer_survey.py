"""Proposal of a layer table for an archive, from layer names and a model's votes."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from planspot import rules
from planspot.core import UNKNOWN, Array, Evidence, Taxonomy
from planspot.core.arrays import split_rows_by_group
from planspot.datasets.builder.annotation import Settings
from planspot.datasets.builder.context_votes import correct_votes
from planspot.datasets.builder.layer_pictures import render_layer_pictures
from planspot.datasets.builder.sources import SCALE_COLUMNS, SourceFile, find_sources, read_drawing_table
from planspot.datasets.dataset import Progress
from planspot.pipeline import Failure, run_tasks
from planspot.rules import ClassMatch, strip_xref_prefix
from planspot.storage import write_rows

MIN_COVERAGE = 0.8  # of a layer's length: a proposal names the smallest set of classes that covers it
MAX_CHOICES = 4
HEADER = ("layer", "class", "drawing", "stroke_share", "strokes", "drawings", "proposed_by", "model_vote", "example")


@dataclass
class _LayerUsage:
    """One layer in one drawing."""

    name: str
    drawing: str
    strokes: int
    class_match: ClassMatch | None
    votes: Array = field(repr=False)  # stroke length per predicted class
    picture: bytes = field(repr=False)  # emptied unless a row can show it


@dataclass(frozen=True)
class LayerRow:
    layer: str
    proposed: str  # empty without a rule or a vote
    drawing: str  # empty for all drawings
    stroke_fraction: float
    strokes: int
    drawings: int
    proposed_by: str
    model_vote: str
    example: str  # the drawing with the most strokes on the layer
    picture: bytes = field(repr=False)  # a PNG of the layer in that drawing


@dataclass(frozen=True)
class LayerSurvey:
    rows: list[LayerRow]  # in the table's order
    drawings: int
    failures: dict[str, str]

    def save(self, path: Path) -> None:
        write_rows(path, HEADER, (list(vars(row).values())[: len(HEADER)] for row in self.rows))


def survey_layers(
    archive: Path | str,
    settings: Settings | None = None,
    *,
    scales: Path | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
    progress: Progress | None = None,
) -> LayerSurvey:
    """List every layer name in descending order of stroke count, with a proposed class.

    A name that matches a rule keeps that rule's classes; any other gets the model's vote. A drawing whose vote
    differs from the archive's, as is common for layer 0, gets a row of its own above the general row.
    The arguments are those of `build`.
    """
    settings, sources = settings or Settings(), find_sources(Path(archive))
    if scales:
        table = read_drawing_table(scales, SCALE_COLUMNS, sources)
        sources = [source.apply_overrides(table[source.relative]) for source in sources]
    usages: dict[str, list[_LayerUsage]] = defaultdict(list)
    failures = {}
    for done, (source, result) in enumerate(
        run_tasks(partial(_measure_layers, settings), sources, workers, ray_address), 1
    ):
        if isinstance(result, Failure):
            failures[source.relative] = result.reason.removeprefix(f"{source.path}: ")
        else:
            for usage in result:
                _add_usage(usages[usage.name.casefold()], usage, settings)
        if progress:
            progress(done, len(sources))
    strokes = {name: sum(usage.strokes for usage in group) for name, group in usages.items()}
    total = sum(strokes.values())
    ordered = sorted(usages, key=lambda name: (-strokes[name], name))
    rows = [row for name in ordered for row in _propose_rows(usages[name], total, settings)]
    return LayerSurvey(rows, len(sources) - len(failures), dict(sorted(failures.items())))


def _add_usage(usages: list[_LayerUsage], usage: _LayerUsage, settings: Settings) -> None:
    """Append `usage`. Of a name that has one rule for all drawings, only the best example keeps its picture."""
    usages.append(usage)
    if _rank_example(usages[0]) < _rank_example(usage):
        usages[0], usages[-1] = usage, usages[0]
    if len(usages) > 1 and usages[-1].class_match and usages[-1].class_match == settings.table.match_layer(usage.name):
        usages[-1].picture = b""


def _rank_example(usage: _LayerUsage) -> tuple[int, str]:
    return usage.strokes, usage.drawing


def _measure_layers(settings: Settings, source: SourceFile) -> list[_LayerUsage]:
    drawing, table = settings.read_drawing(source), settings.table
    names = [strip_xref_prefix(name) or name for name in drawing.layers]
    _, first_rows, merged = np.unique([name.casefold() for name in names], return_index=True, return_inverse=True)
    layer = merged[drawing.layer]
    votes = np.zeros((len(first_rows), len(table.taxonomy)), np.float32)
    if (prediction := settings.predict_labels(drawing)) is not None:
        named = rules.label(drawing, table)
        predicted = correct_votes(prediction.map_taxonomy(table.taxonomy), named)
        # Strokes labelled by block name or entity type do not vote, unless the layer has no others.
        is_decided = np.isin(named.evidence, (Evidence.BLOCK, Evidence.ENTITY))
        is_decided &= np.bincount(layer, ~is_decided, len(first_rows))[layer] > 0
        has_vote = (predicted != UNKNOWN) & ~is_decided
        np.add.at(votes, (layer[has_vote], predicted[has_vote]), drawing.strokes.lengths[has_vote])
    row_groups, usages = split_rows_by_group(layer), []
    for rows, picture in zip(row_groups, render_layer_pictures(drawing, row_groups), strict=True):
        index = first_rows[layer[rows[0]]]
        class_match = table.match_layer(drawing.layers[index], source.path)
        usages.append(
            _LayerUsage(names[index], source.relative, len(rows), class_match, votes[layer[rows[0]]], picture)
        )
    return usages


def _propose_rows(usages: list[_LayerUsage], total: int, settings: Settings) -> list[LayerRow]:
    taxonomy = settings.table.taxonomy
    # A row for `a.dwg` also matches `old/a.dwg`, so deeper paths come first.
    usages = sorted(usages, key=lambda usage: (-usage.drawing.count("/"), usage.drawing))

    def make_row(group: list[_LayerUsage], named: ClassMatch | None, drawing: str) -> LayerRow:
        votes, strokes = np.sum([usage.votes for usage in group], 0), sum(usage.strokes for usage in group)
        class_match = named or _match_votes(votes)
        proposed, proposed_by = (
            (class_match.format_classes(taxonomy), "name" if named else "model") if class_match else ("", "")
        )
        fraction, vote = round(strokes / total, 5), _format_votes(votes, taxonomy)
        example = max(group, key=_rank_example)
        columns = (proposed, drawing, fraction, strokes, len(group), proposed_by, vote, example.drawing)
        return LayerRow(usages[0].name, *columns, example.picture)

    named = settings.table.match_layer(usages[0].name)
    general = named or _match_votes(np.sum([usage.votes for usage in usages], 0))
    exceptions = [
        usage for usage in usages if (usage.class_match or named or _match_votes(usage.votes) or general) != general
    ]
    return [*(make_row([usage], usage.class_match, usage.drawing) for usage in exceptions), make_row(usages, named, "")]


def _match_votes(votes: Array) -> ClassMatch | None:
    if not votes.any():
        return None
    order = np.argsort(-votes, kind="stable")
    class_count = int(np.searchsorted(np.cumsum(votes[order]), MIN_COVERAGE * votes.sum())) + 1
    return ClassMatch(tuple(order[:class_count].tolist()) if class_count <= MAX_CHOICES else ())


def _format_votes(votes: Array, taxonomy: Taxonomy) -> str:
    fractions = votes / max(votes.sum(), 1e-9)
    leading = [label for label in np.argsort(-fractions, kind="stable")[:3] if fractions[label] >= 0.05]
    return ", ".join(f"{taxonomy.names[label]} {fractions[label]:.0%}" for label in leading)
