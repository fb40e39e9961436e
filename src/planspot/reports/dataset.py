"""A dataset's statistics, as tables and as a page."""

from collections.abc import Sequence

import numpy as np

from planspot.core import Spotting
from planspot.datasets import SPLITS, Statistics
from planspot.reports import markup
from planspot.reports.markup import Table

GALLERY_SIZE = 9
MAX_GALLERY_CANDIDATES = 60


def make_dataset_tables(statistics: Statistics) -> list[Table]:
    """Return the tables of splits, areas, groups, classes and, if there are any, building types."""
    splits = [(split, statistics.drawings[split], statistics.chunks[split]) for split in SPLITS]
    splits.append(("all", sum(statistics.drawings.values()), sum(statistics.chunks.values())))
    area = f"{sum(statistics.areas_m2):,.0f} m² in total, and {statistics.mean_area_m2:,.0f} m² per drawing."
    unscored = f"{statistics.unscored:,} more primitives are unscored." if statistics.unscored else ""
    tables = [
        Table("Splits", ("split", "drawings", "chunks"), splits),
        Table("Areas", ("m²", "drawings"), list(statistics.area_bins.items()), area),
    ]
    for title, column, amounts, note in (
        ("Groups", "group", statistics.groups, ""),
        ("Classes", "class", statistics.classes, unscored),
    ):
        rows = [(name, amount.primitives, amount.instances, round(amount.length_m)) for name, amount in amounts.items()]
        tables.append(Table(title, (column, "primitives", "instances", "length, m"), rows, note))
    if statistics.building_types:
        tables.append(Table("Building types", ("type", "drawings"), list(statistics.building_types.items())))
    return tables


def render_dataset_page(title: str, statistics: Statistics, chunks: Sequence[Spotting]) -> str:
    """Return a self-contained HTML page with charts, tables and a gallery selected from `chunks`."""
    colours = {entry.name: entry.colour for entry in statistics.taxonomy.classes}
    summary: dict[str, markup.Cell] = {
        "drawings": sum(statistics.drawings.values()),
        "chunks": sum(statistics.chunks.values()),
        "m² in total": round(sum(statistics.areas_m2)),
        "primitives": sum(amount.primitives for amount in statistics.classes.values()) + statistics.unscored,
        "instances": sum(amount.instances or 0 for amount in statistics.classes.values()),
    }
    instances = {name: amount.instances for name, amount in statistics.classes.items() if amount.instances}
    primitives = {name: amount.primitives for name, amount in statistics.classes.items()}
    charts = (
        markup.render_bar_chart("Primitives by class", primitives, colours),
        markup.render_bar_chart(
            "Instances by class", dict(sorted(instances.items(), key=lambda item: -item[1])), colours
        ),
        markup.render_bar_chart("Drawings by area, m²", statistics.area_bins),
        markup.render_bar_chart("Drawings by building type", statistics.building_types),
        markup.render_bar_chart("Primitives by label source", statistics.evidence),
        markup.render_bar_chart("Flagged primitives", statistics.flagged),
    )
    # Many chunks contain only the end of a grid line, so rank the candidates by their number of classes.
    candidate_count = min(len(chunks), MAX_GALLERY_CANDIDATES)
    candidates = (chunks[index] for index in np.linspace(0, len(chunks) - 1, candidate_count).astype(int))
    gallery = sorted(candidates, key=lambda chunk: -len(np.unique(chunk.label)))[:GALLERY_SIZE]
    samples = markup.render_section(
        "Sample chunks",
        f"Of {candidate_count} evenly spaced chunks, those with the most classes.",
        markup.render_legend(entry for entry in statistics.taxonomy.classes if entry.name in statistics.classes),
        markup.render_group("gallery", (markup.render_labelled_plan(chunk, chunk.drawing.name) for chunk in gallery)),
    )
    tables = markup.render_group("columns", map(markup.render_table, make_dataset_tables(statistics)))
    parts = markup.render_summary(summary), markup.render_group("columns", charts), samples, tables
    return markup.render_document(title, "Dataset statistics", *parts)
