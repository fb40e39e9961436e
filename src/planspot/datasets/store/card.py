"""The dataset card: a README whose header declares the splits and the licence to Hugging Face `datasets`."""

import json
import re
from collections import Counter
from pathlib import Path

from planspot.datasets.dataset import SPLITS
from planspot.datasets.store.dataset import CHUNKS, DRAWINGS, Manifest
from planspot.storage import write_atomically

START_MARKER, END_MARKER = "<!-- planspot: generated -->", "<!-- planspot: end -->"
_HEADER = re.compile(r"(?s)\A---\n(.*?\n)---\n+")
_SECTION = re.compile(f"(?s){START_MARKER}.*?{END_MARKER}")


def save_card(directory: Path, manifest: Manifest, licence: str | None) -> None:
    """Write `README.md`. Header fields and text that the user added are preserved, as is the licence if it is None."""
    path = directory / "README.md"
    credit = manifest.about.get("credit", "")
    text = f"Labelled floor plans, stored by planspot. {credit}".strip() + "\n"
    if path.exists():
        text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    header = _HEADER.match(text)
    entries = re.findall(r"(?m)^[^\s-].*\n(?:[\s-].*\n|\n)*", header[1]) if header else []
    fields = {entry.partition(":")[0]: entry for entry in entries}
    fields.setdefault("license", "license: unknown\n")
    if licence:
        fields["license"] = f"license: {json.dumps(licence)}\n"
    fields["configs"] = _format_configs(manifest)
    body, section = _HEADER.sub("", text), "\n".join([START_MARKER, *_format_tables(manifest), END_MARKER])
    body = _SECTION.sub(lambda _: section, body) if _SECTION.search(body) else f"{body}\n{section}\n"
    write_atomically(path, f"---\n{''.join(fields.values())}---\n\n{body}".encode(errors="surrogateescape"))


def _format_configs(manifest: Manifest) -> str:
    splits = [split for split in SPLITS if any(shard.split == split for shard in manifest.parts)]
    lines = ["configs:"]
    for view in (CHUNKS, DRAWINGS) if manifest.has_drawings else (CHUNKS,):
        lines += [f"- config_name: {view}", f"  default: {str(view == CHUNKS).lower()}", "  data_files:"]
        lines += [f"  - {{split: {split}, path: {view}/{split}/*.parquet}}" for split in splits]
    return "\n".join(lines) + "\n"


def _format_tables(manifest: Manifest) -> list[str]:
    def format_row(*cells: object) -> str:
        texts = (f"{cell:,}" if isinstance(cell, int) else re.sub(r"[|<\n]", " ", str(cell)) for cell in cells)
        return f"| {' | '.join(texts)} |"

    shards = {split: [shard for shard in manifest.parts if shard.split == split] for split in SPLITS}
    stroke_counts = {split: Counter[str]() for split in SPLITS}
    for shard in manifest.parts:
        stroke_counts[shard.split].update(manifest.stroke_counts.get(shard.key, {}))
    lines = ["", "## Splits", "", format_row("", *SPLITS), "|---|" + "--:|" * len(SPLITS)]
    if manifest.has_drawings:
        lines.append(format_row("drawings", *map(len, shards.values())))
    lines.append(format_row("chunks", *(sum(shard.chunks for shard in group) for group in shards.values())))
    lines += ["", "## Classes", "", "Strokes in the chunks of each split, without the edits in `corrections/`.", ""]
    lines += [format_row("label", "class", "countable", *SPLITS), "|--:|---|---|" + "--:|" * len(SPLITS)]
    for label, entry in enumerate(manifest.taxonomy.classes):
        counts = (stroke_counts[split][entry.name] for split in SPLITS)
        lines.append(format_row(label, entry.name, "yes" if entry.countable else "no", *counts))
    return [*lines, ""]
