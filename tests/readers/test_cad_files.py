"""Read CAD files with other encodings and suffixes, and truncated or corrupted ones."""

import math
import os
import random

import numpy as np
import pytest
from cad_samples import get_layer_names, get_sorted_bounds, make_empty_dxf, make_varied_dxf, write_and_read, write_dwg

from planspot.core import LimitError, ReadError
from planspot.readers import limits, read

DAMAGED_COPIES = int(os.environ.get("PLANSPOT_DAMAGED_COPIES", 120))


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    directory = tmp_path_factory.mktemp("samples")
    document = make_varied_dxf()
    document.saveas(directory / "text.dxf")
    document.saveas(directory / "binary.dxf", fmt="bin")
    write_dwg(directory / "native.dwg")
    return {path.stem: path.read_bytes() for path in directory.iterdir()}


def read_bytes(content, directory, name="plan.dxf"):
    (directory / name).write_bytes(content)
    return read(directory / name, units="mm")


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda text: text.replace(b"\n", b"\r\n"), id="crlf"),
        pytest.param(lambda text: b"\xef\xbb\xbf" + text, id="byte-order mark"),
        pytest.param(lambda text: b"\n\n" + text, id="blank lines"),
        pytest.param(lambda text: b"999\nmade by a script\n" + text, id="comment"),
        pytest.param(lambda text: text + b"\x1a\x00junk\n0\nLINE\n11\n5", id="junk after the end"),
        pytest.param(lambda text: text[: text.rindex(b"  0\nEOF")], id="no end"),
        pytest.param(lambda text: text.replace(b"\nHall\n", b"\nHall\nway\n"), id="line break in a text"),
    ],
)
def test_read_untidy_dxf_matches_clean_dxf(samples, tmp_path, monkeypatch, change):
    clean = read_bytes(samples["text"], tmp_path)
    monkeypatch.setattr("planspot.readers.cad.dxf.records.CHUNK_BYTES", 997)
    untidy = read_bytes(change(samples["text"]), tmp_path)
    assert (get_sorted_bounds(untidy), untidy.layers) == (get_sorted_bounds(clean), clean.layers)
    assert untidy.texts.content.tolist() == clean.texts.content.tolist()


@pytest.mark.parametrize(
    ("code_page", "encoded", "name"),
    [
        ("gbk", "门窗".encode("gbk"), "门窗"),
        ("cp1251", "Двери".encode("cp1251"), "Двери"),
        ("cp1252", "Türen".encode("cp1252"), "Türen"),
        ("cp1252", b'\xd8\xbd"', 'Ø½"'),  # also valid UTF-8, for U+063D
        ("cp1252", rb"\U+95E8\U+7A97", "门窗"),
        ("cp1252", rb"\M+5C3C5\M+5B4B0", "门窗"),
        ("cp1252", b"=1+1 <b>", "=1+1 <b>"),
    ],
)
def test_read_decodes_layer_names(tmp_path, code_page, encoded, name):
    document, space = make_empty_dxf("R2000")
    document.encoding = code_page
    space.add_line((0, 0), (1, 0), {"layer": "PLACEHOLDER"})
    document.saveas(tmp_path / "plan.dxf")
    content = (tmp_path / "plan.dxf").read_bytes().replace(b"PLACEHOLDER", encoded)
    assert get_layer_names(read_bytes(content, tmp_path)) == [name]


@pytest.mark.parametrize("version", ["R2000", "R2018"])
@pytest.mark.parametrize("entity_type", ["text", "mtext"])
def test_read_decodes_texts_with_declared_encoding(tmp_path, version, entity_type):
    document, space = make_empty_dxf(version)
    space.add_line((0, 0), (1, 0))
    getattr(space, f"add_{entity_type}")('Ø½"')
    assert write_and_read(document, tmp_path).texts.content.tolist() == ['Ø½"']


def test_read_missing_or_duplicate_handles_give_distinct_ids(tmp_path):
    lines = b"0\nLINE\n11\n5\n" * 2 + b"0\nLINE\n5\nA\n11\n5\n" * 2
    drawing = read_bytes(b"0\nSECTION\n2\nENTITIES\n" + lines + b"0\nENDSEC\n0\nEOF\n", tmp_path)
    assert drawing.ids.tolist() == ["#0", "#1", "A", "A#3"]


def test_read_detects_format_from_content(samples, tmp_path):
    assert read_bytes(samples["native"], tmp_path, "really a dwg.dxf").blocks == ("DOOR",)
    assert "ROOM" in read_bytes(samples["text"], tmp_path, "really a dxf.DWG").blocks


def test_read_reports_outlier_stroke(tmp_path):
    document, space = make_empty_dxf()
    for x in [*range(60), 5e6]:
        space.add_line((x, 0), (x, 1000))
    assert "1 stroke lies far from the rest, outside the extent." in write_and_read(document, tmp_path).warnings


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(lambda samples: b"", "empty", id="empty"),
        pytest.param(lambda samples: b"Dear all,\n", "not a DXF", id="foreign"),
        pytest.param(lambda samples: samples["text"].partition(b"AcDbHatch\n 10")[0], "truncated", id="truncated text"),
        pytest.param(lambda samples: samples["binary"][:9001], "truncated", id="truncated binary"),
        pytest.param(lambda samples: samples["native"][:900], "DWG could not be read", id="truncated dwg"),
        pytest.param(lambda samples: b"0\nSECTION\n2\nENTITIES\n0\nENDSEC\n0\nEOF", "geometry", id="nothing drawn"),
    ],
)
def test_read_invalid_file_raises_one_line_with_name_and_cause(samples, tmp_path, content, cause):
    with pytest.raises(ReadError, match=rf"\A[^\n]*plan\.dxf: [^\n]*{cause}[^\n]*\Z"):
        read_bytes(content(samples), tmp_path)


def test_read_missing_or_oversized_file_raises(samples, tmp_path, monkeypatch):
    with pytest.raises(ReadError, match="no such file"):
        read(tmp_path / "absent.dwg")
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    with pytest.raises(LimitError, match="past the limit"):
        read_bytes(samples["text"], tmp_path)


def corrupt_content(content, rng, is_text):
    """Truncate `content`, or change, delete or repeat bytes; in a text file, also delete lines or replace values."""
    kind = rng.randrange(7 if is_text else 4)
    parts = content.split(b"\n") if kind > 3 else bytearray(content)
    for _ in range(1 if kind == 0 else rng.choice([1, 5, 40])):
        index = rng.randrange(len(parts))
        if kind == 0:
            del parts[index:]
        elif kind == 1:
            parts[index] = rng.randrange(256)
        elif kind in (2, 4):
            del parts[index : index + rng.randint(1, 30)]
        elif kind == 3:
            parts[index:index] = parts[index : index + rng.randint(1, 200)]
        else:
            for value in rng.sample(range(1, len(parts), 2), 5):
                parts[value] = rng.choice([b"nan", b"inf", b"1e300", b"-1", b"0", b"2147483647", b"", b"DOOR", b"\xff"])
    return b"\n".join(parts) if kind > 3 else bytes(parts)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("name", "copy_fraction", "min_readable_fraction"),
    [("text", 0.7, 0.7), ("binary", 0.15, 0.4), ("native", 0.15, 0.05)],
)
def test_read_damaged_copies_recovers_some_and_raises_one_line_for_the_rest(
    samples, tmp_path, monkeypatch, name, copy_fraction, min_readable_fraction
):
    monkeypatch.setattr(limits, "DWG_TIMEOUT_SECONDS", 3)  # some copies make a decoder hang
    copy_count = math.ceil(copy_fraction * DAMAGED_COPIES)
    readable_count = 0
    for seed in range(copy_count):
        try:
            drawing = read_bytes(corrupt_content(samples[name], random.Random(seed), name == "text"), tmp_path)
        except ReadError as error:
            assert str(error).startswith(str(tmp_path / "plan.dxf")), seed
            assert "\n" not in str(error), seed
        else:
            readable_count += 1
            assert len(set(drawing.ids.tolist())) == len(drawing) > 0, seed
            assert np.isfinite(drawing.strokes.bounds).all(), seed
            assert np.isfinite(drawing.texts.position).all(), seed
    assert min_readable_fraction * copy_count <= readable_count < copy_count


@pytest.mark.parametrize(
    ("value", "reason"), [(b"abc", "damaged CIRCLE"), (b"nan", "damaged geometry"), (b"1e300", "damaged geometry")]
)
def test_read_damaged_entity_is_reported_and_others_are_unchanged(samples, tmp_path, value, reason):
    clean = read_bytes(samples["text"], tmp_path)
    actual = read_bytes(samples["text"].replace(b"AcDbCircle\n 10\n500.0", b"AcDbCircle\n 10\n" + value), tmp_path)
    expected = get_sorted_bounds(clean)
    expected.remove((300, 300, 700, 700))
    assert get_sorted_bounds(actual) == expected
    assert actual.texts.content.tolist() == clean.texts.content.tolist()
    assert f"Not read: 1 {reason}." in actual.warnings
