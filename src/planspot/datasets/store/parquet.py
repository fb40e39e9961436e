"""The Parquet schema: one row per sample, with list columns of its strokes. docs/datasets.md describes them."""

import json
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from planspot.core import TEXT, UNKNOWN, Array, Drawing, ReadError, References, Spotting, Strokes, Taxonomy, Texts
from planspot.core.arrays import compute_offsets, compute_ragged_indices
from planspot.datasets.dataset import Sample, is_dashed

FORMAT = 1
GROUP_ROWS = 16  # samples per row group, the unit of reading
_FLOAT, _INT, _BYTE = pa.float64(), pa.int32(), pa.uint8()
_SCALARS = {"name": pa.string(), "drawing": pa.string()} | dict.fromkeys(
    ("x_mm", "y_mm", "width_mm", "height_mm"), _FLOAT
)
_LISTS = {
    "label": pa.int16(),
    "kind": pa.int16(),
    "instance": _INT,
    "score": pa.float32(),
    "evidence": _BYTE,
    "flags": pa.uint16(),
    "shape": _BYTE,
    "length_mm": pa.float32(),
    "sweep": _FLOAT,
    "point_count": _INT,
    "points": _FLOAT,
    "choice_count": _BYTE,
    "choices": pa.int16(),
    "stroke": _INT,
    "layer": _INT,
    "reference": _INT,
    "block": _INT,
    "colour": _INT,
    "dashed": _BYTE,
    "lineweight": pa.float32(),
    "origin": _BYTE,
    "layer_names": pa.string(),
    "block_names": pa.string(),
    "texts": pa.string(),
    "text_places": _FLOAT,
}


def encode_samples(samples: Iterable[Sample], taxonomy: Taxonomy) -> tuple[bytes, int]:
    """Return the bytes of a Parquet file and the number of samples in it."""
    metadata = {"format": FORMAT, "classes": taxonomy.names, "kinds": taxonomy.kinds}
    fields = _SCALARS | {name: pa.list_(data_type) for name, data_type in _LISTS.items()}
    schema = pa.schema(fields, {"planspot": json.dumps(metadata)})
    sink, rows, sample_count = pa.BufferOutputStream(), map(_encode_row, samples), 0
    with pq.ParquetWriter(sink, schema, compression="zstd", write_statistics=False, use_dictionary=False) as writer:
        while group := list(islice(rows, GROUP_ROWS)):
            columns = [pa.array([row[name] for row in group], data_type) for name, data_type in _SCALARS.items()]
            columns += [
                _make_list_column([row[name] for row in group], data_type) for name, data_type in _LISTS.items()
            ]
            writer.write_table(pa.table(columns, schema=schema))
            sample_count += len(group)
    return sink.getvalue().to_pybytes(), sample_count


def read_names(path: Path) -> list[str]:
    return _read_table(path, None, ["name"])["name"].to_pylist()


def read_group(path: Path, group: int) -> pa.Table:
    return _read_table(path, group, None)


def read_drawing(path: Path) -> Sample:
    """Return the whole drawing in a file without its manifest. Classes have their names but no other properties."""
    table = read_group(path, 0)
    names = json.loads(table.schema.metadata[b"planspot"])["classes"]
    return decode_sample(table, 0, Taxonomy.from_dict({name: {} for name in names}), path.parent, is_whole=True)


def count_strokes(path: Path, taxonomy: Taxonomy) -> dict[str, int]:
    """Return the number of strokes of each class that occurs in a file."""
    labels = _read_table(path, None, ["label"])["label"].combine_chunks().flatten().to_numpy()
    counts = np.bincount(labels[labels != UNKNOWN]).tolist()
    return {name: stroke_count for name, stroke_count in zip(taxonomy.names, counts, strict=False) if stroke_count}


def _read_table(path: Path, group: int | None, columns: list[str] | None) -> pa.Table:
    try:
        with pq.ParquetFile(path) as file:
            if group is None:
                return file.read(columns, use_threads=False)
            return file.read_row_group(group, columns, use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise ReadError(f"{path}: missing or damaged; build the dataset again with `redo`") from error


def _make_list_column(values: Sequence[Any], data_type: pa.DataType) -> pa.Array:
    if data_type == pa.string():
        texts = [[text.encode(errors="replace").decode() for text in row] for row in values]
        return pa.array(texts, pa.list_(data_type))
    offsets = compute_offsets(np.array([len(row) for row in values])).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, pa.array(np.concatenate(values)).cast(data_type, safe=False))


def _factorize_by_first_use(values: Array) -> tuple[Array, Array]:
    """Return codes in order of first use, which leaks no order of names, and the original value of each code."""
    used, first_rows, codes = np.unique(values, return_index=True, return_inverse=True)
    order = np.argsort(np.where(used == UNKNOWN, len(values), first_rows))
    return np.where(values == UNKNOWN, UNKNOWN, np.argsort(order)[codes]), used[order][used[order] != UNKNOWN]


def _encode_row(sample: Sample) -> dict[str, Any]:
    spotting, drawing = sample.spotting, sample.spotting.drawing
    strokes, texts = drawing.strokes, drawing.texts
    choices = np.zeros((len(drawing), 0), bool) if spotting.choices is None else spotting.choices
    choices = choices & (choices.sum(1) > 1)[:, None]
    layer, layers = _factorize_by_first_use(drawing.layer)
    in_block = drawing.reference != UNKNOWN
    block = np.full(len(drawing), UNKNOWN)
    block[in_block] = drawing.references.block[drawing.reference[in_block]]
    block, blocks = _factorize_by_first_use(block)
    return {
        "name": sample.name,
        "drawing": sample.drawing_name,
        **dict(zip(("x_mm", "y_mm", "width_mm", "height_mm"), (*sample.corner_mm, *sample.size_mm), strict=True)),
        **{name: getattr(spotting, name) for name in ("label", "kind", "instance", "score", "evidence")},
        **{name: getattr(drawing, name) for name in ("colour", "lineweight", "origin")},
        "flags": sample.flags,
        "shape": strokes.shape,
        "length_mm": strokes.lengths,
        "sweep": strokes.sweep,
        "point_count": strokes.counts,
        "points": strokes.points.ravel(),
        "choice_count": choices.sum(1),
        "choices": np.nonzero(choices)[1],
        "stroke": sample.stroke,
        "layer": layer,
        "reference": _factorize_by_first_use(drawing.reference)[0],
        "block": block,
        "dashed": is_dashed(drawing).astype(np.uint8),
        "layer_names": [drawing.layers[index] for index in layers] if drawing.layers else [],
        "block_names": [drawing.blocks[index] for index in blocks] if drawing.blocks else [],
        "texts": texts.content.tolist(),
        "text_places": np.c_[texts.position, texts.height, texts.angle].ravel(),
    }


def decode_sample(table: pa.Table, row: int, taxonomy: Taxonomy, directory: Path, is_whole: bool) -> Sample:
    """Return the sample in `row`. Stroke ids are source indices if `is_whole`, and row indices otherwise."""
    cells = {name: table[name][row].as_py() for name in _SCALARS}
    for name, data_type in _LISTS.items():
        values = table[name][row].values
        cells[name] = values.to_pylist() if data_type == pa.string() else np.array(values)
    label, choices = cells["label"].astype(np.int32), None
    if len(cells["choices"]):
        choices = label[:, None] == np.arange(len(taxonomy))
        choices[compute_ragged_indices(cells["choice_count"].astype(np.int64))[0], cells["choices"]] = True
    ids = cells["stroke"] if is_whole else np.arange(len(label))
    spotting = Spotting.from_drawing(
        _decode_drawing(cells, ids.astype(TEXT), directory / cells["name"]),
        taxonomy=taxonomy,
        label=label,
        kind=cells["kind"].astype(np.int32),
        choices=choices,
        **{name: cells[name] for name in ("instance", "score", "evidence")},
    )
    size, corner = (cells["width_mm"], cells["height_mm"]), (cells["x_mm"], cells["y_mm"])
    return Sample(cells["name"], cells["drawing"], spotting, size, corner, cells["stroke"], cells["flags"])


def _decode_drawing(cells: dict[str, Any], ids: Array, source: Path) -> Drawing:
    def get_names(column: str, prefix: str) -> tuple[str, ...]:
        # Layer 1 of one sample is not layer 1 of another, so they must not share a name.
        generated = (f"{prefix}{index}@{cells['name']}" for index in range(cells[column].max(initial=-1) + 1))
        return tuple(cells[f"{column}_names"] or generated)

    used, first_rows = np.unique(cells["reference"], return_index=True)
    first_rows = first_rows[used != UNKNOWN]
    indices, parents = np.arange(len(first_rows)), np.full(len(first_rows), UNKNOWN, np.int32)
    text_geometry = cells["text_places"].reshape(-1, 4)
    content, text_layers = np.array(cells["texts"], TEXT), np.zeros(len(text_geometry), np.int32)
    return Drawing.of(
        Strokes(cells["points"].reshape(-1, 2), compute_offsets(cells["point_count"]), cells["sweep"]),
        ids=ids,
        **{name: cells[name] for name in ("layer", "reference", "lineweight", "origin")},
        colour=cells["colour"].astype(np.uint32),
        linetype=cells["dashed"].astype(np.int32),
        linetypes=("Continuous", "Dashed"),
        layers=get_names("layer", "L") or ("0",),
        blocks=get_names("block", "B"),
        references=References(indices.astype(TEXT), cells["block"][first_rows], parents, cells["layer"][first_rows]),
        texts=Texts(content, text_geometry[:, :2], text_geometry[:, 2], text_geometry[:, 3], text_layers),
        source=source,
    )
