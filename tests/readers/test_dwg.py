import math
import random
import shutil
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
from cad_samples import get_layer_names, get_sorted_bounds, make_empty_dxf, make_varied_dxf, write_and_read, write_dwg
from ezdwg import raw

from planspot.core import Origin, ReadError
from planspot.readers import limits, read
from planspot.readers.cad.dwg import r2007, subprocesses

LETTERS = b"NOPQRSTUVWXYZ"  # every pair is a valid UTF-16 code unit
needs_libredwg = pytest.mark.skipif(not shutil.which("dwg2dxf"), reason="LibreDWG is not installed")
needs_scripts = pytest.mark.skipif(sys.platform == "win32", reason="the stub executables are shell scripts")


@pytest.fixture(scope="module")
def dwg(tmp_path_factory):
    return write_dwg(tmp_path_factory.mktemp("dwg") / "-Étage 平面.dwg")


def make_stub_executable(directory, name, script):
    program = directory / name
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return str(program)


@pytest.mark.parametrize("reader", ["ezdwg", pytest.param("libredwg", marks=needs_libredwg)])
def test_read_dwg_returns_blocks_layers_and_texts(dwg, reader):
    drawing = read(dwg, dwg_reader=reader)
    doors = drawing[drawing.reference >= 0]
    walls = drawing[drawing.layer == drawing.layers.index("A-WALL")]
    assert get_sorted_bounds(doors) == [
        (1000, 0, 1000, 900),
        (1000, 0, 1900, 900),
        (4100, 0, 5000, 900),
        (5000, 0, 5000, 900),
    ]
    assert (set(get_layer_names(doors)), set(doors.colour.tolist()), drawing.blocks) == (
        {"A-DOOR"},
        {0x00FF00},
        ("DOOR",),
    )
    assert get_sorted_bounds(walls) == [(0, 0, 6000, 0), (2850, 2850, 3150, 3150), (6000, 0, 8000, 4000)]
    assert get_sorted_bounds(drawing[drawing.origin == Origin.HATCH]) == [(0, 4900, 200, 5000), (0, 5000, 200, 5000)]
    assert (drawing.origin == Origin.DIMENSION).sum() >= 3
    assert sorted(drawing.texts.content.tolist()) == ["6000", "D1", "Hall"]
    assert drawing.scale.mm_per_unit == 1


@pytest.mark.parametrize("version", ["R14", "R2000", "R2004", "R2010", "R2013", "R2018"])
def test_read_dwg_of_each_version_matches_dxf(tmp_path, version):
    def summarise_drawing(drawing):
        is_loose = (drawing.reference < 0) & (drawing.origin != Origin.DIMENSION)
        part = drawing[(drawing.origin != Origin.LEADER) & (is_loose | (version != "R14"))]
        return get_sorted_bounds(part), sorted(get_layer_names(part)), set(drawing.texts.content.tolist()) - {"Note"}

    drawing = read(Path(__file__).parent / "dwg" / f"{version}.dwg", units="mm", dwg_reader="ezdwg")
    assert summarise_drawing(drawing) == summarise_drawing(write_and_read(make_varied_dxf(), tmp_path))


@needs_scripts
@pytest.mark.parametrize(("script", "cause"), [("kill -KILL $$", "it crashed"), ("exec sleep 60", "timed out")])
def test_read_decoder_crash_or_timeout_raises_with_install_hint(dwg, tmp_path, monkeypatch, script, cause):
    monkeypatch.setattr(sys, "executable", make_stub_executable(tmp_path, "python", script))
    monkeypatch.setattr(limits, "DWG_TIMEOUT_SECONDS", 0.3 if "sleep" in script else 30)
    monkeypatch.setattr(subprocesses, "find_converters", dict)
    with pytest.raises(ReadError, match=f"{cause}.*install LibreDWG"):
        read(dwg)


@needs_scripts
@needs_libredwg
def test_read_falls_back_to_libredwg_when_ezdwg_fails(dwg, tmp_path, monkeypatch):
    expected = get_sorted_bounds(read(dwg))
    monkeypatch.setattr(sys, "executable", make_stub_executable(tmp_path, "python", "exit 1"))
    assert get_sorted_bounds(read(dwg)) == expected


@pytest.mark.parametrize("has_converter", [False, pytest.param(True, marks=needs_libredwg)])
def test_read_entities_missed_by_ezdwg_are_converted_or_reported(dwg, monkeypatch, has_converter):
    stroke_count, decode = len(read(dwg)), subprocesses.run_ezdwg

    def decode_without_circles(path):
        tables = decode(path)
        tables["rows"]["CIRCLE"] = []
        return tables

    monkeypatch.setattr(subprocesses, "run_ezdwg", decode_without_circles)
    if not has_converter:
        monkeypatch.setattr(subprocesses, "find_converters", dict)
    drawing = read(dwg)
    assert len(drawing) == (stroke_count if has_converter else stroke_count - 1)
    assert any("install LibreDWG" in warning for warning in drawing.warnings) != has_converter


@needs_scripts
def test_read_passes_directories_to_oda_and_loads_its_dxf(dwg, tmp_path, monkeypatch):
    document, space = make_empty_dxf()
    space.add_line((0, 0), (7, 0))
    document.saveas(tmp_path / "converted.dxf")
    script = f'[ -f "$1/$7" ] && [ "$4" = DXF ] && cp "{tmp_path}/converted.dxf" "$2/${{7%.dwg}}.dxf"'
    monkeypatch.setattr(subprocesses, "find_converters", lambda: {"oda": make_stub_executable(tmp_path, "oda", script)})
    monkeypatch.setenv("DISPLAY", "unused")
    assert get_sorted_bounds(read(dwg, units="mm", dwg_reader="oda")) == [(0, 0, 7, 0)]


def interleave_blocks(content, block_count):
    """Return `content` as interleaved Reed-Solomon blocks of 239 data bytes, with zero parity and padding."""
    data = np.frombuffer(content.ljust(block_count * 239, b"\0"), np.uint8)
    return data.reshape(block_count, 239).T.tobytes().ljust(block_count * 256, b"\0")


def make_r2007_container(compressed_map, map_size):
    """Return a file that consists of a header, a page map and a compressed section map."""
    page = interleave_blocks(compressed_map, math.ceil(math.ceil(len(compressed_map) / 8) * 8 / 239))
    header = [0] * 34
    header[3], header[10], header[11] = 1, 32, 32
    header[20], header[22], header[24], header[25], header[27] = 3, len(compressed_map), 2, map_size, 1
    start = b"AC1021".ljust(0x80, b"\0") + interleave_blocks(struct.pack("<24x2i34Q", -0x110, 0, *header), 3)
    return start.ljust(0x480, b"\0") + struct.pack("<4q", 256, 1, len(page), 2).ljust(256, b"\0") + page


def encode_literal_length(length):
    """Return the opcode of a literal run. Lengths under 8 are stored in the preceding copy instead."""
    if length < 23:
        return bytes([length - 8]) if length >= 8 else b""
    return bytes([15, length - 23]) if length < 278 else struct.pack("<2BH", 15, 255, length - 278)


def make_lz77_instructions(rng):
    """Return random instructions, with every form of copy and every literal length up to 40, and their output size."""
    stream, size = b"", 0
    for index, literal_length in enumerate([*range(41), 0, 0, 0, 0, 0, 300]):
        distance = rng.choice([1, 2, 5, rng.randint(1, 512), 512])  # short distances overlap their own output
        high, low = divmod(distance - 1, 256)
        extra = rng.randrange(32)
        follows_copy = index == 1 or index > 41
        length, instruction = [
            (extra % 12 + 3, [(extra % 12 + 3) << 4 | low & 15, (distance - 1) >> 4 << 3]),
            (extra + 19, [0xF0 * follows_copy | extra & 15, low, high << 3 | (extra & 16) << 3]),
            (extra % 16 + 3, [0x10 | extra & 15, low, high << 3]),
            (extra + 64, [0x20 | extra & 7, distance & 255, distance >> 8, (extra + 64) & 0xF8]),
            (extra + 256, [0x28 | extra & 7, low, high, extra >> 3, 0]),
        ][index % 5]
        instruction[-1] |= literal_length if literal_length < 8 else 0
        stream += bytes(instruction) + encode_literal_length(literal_length)
        stream += bytes(rng.choices(LETTERS, k=literal_length))
        size += length + literal_length
    return stream, size


def write_r2007_container(path, seed, has_unnamed_section):
    """Write a file with one named section, whose name is the output of random LZ77 instructions."""
    rng = random.Random(seed)
    letters = bytes(rng.choices(LETTERS, k=640))
    instructions, size = make_lz77_instructions(rng)
    name_size = (len(letters) + size) // 2 * 2
    entry = struct.pack("<8Q", 0, 0, 0, 5, 0, 1, 0, name_size)  # a literal stores each four fields in reverse order
    literal = bytes(64 * has_unnamed_section) + entry + letters
    compressed_map = encode_literal_length(len(literal)) + literal + instructions
    path.write_bytes(make_r2007_container(compressed_map, len(literal) + size))
    return path


@pytest.mark.parametrize("seed", range(5))
def test_repair_section_map_decompresses_like_ezdwg_and_drops_unnamed_section(tmp_path, seed):
    # ezdwg's own decompressor is the oracle: it reads the same instructions from a file that it accepts.
    expected = raw.list_section_locators(str(write_r2007_container(tmp_path / "accepted.dwg", seed, False)))
    assert [(len(name) > 2000, size) for name, _, size in expected] == [(True, 5)]
    rejected = write_r2007_container(tmp_path / "rejected.dwg", seed, True)
    with pytest.raises(ValueError, match="section map has no entries"):
        raw.list_section_locators(str(rejected))
    (tmp_path / "repaired.dwg").write_bytes(r2007.repair_section_map(rejected.read_bytes()))
    assert raw.list_section_locators(str(tmp_path / "repaired.dwg")) == expected


def test_repair_section_map_raises_for_back_reference_before_start():
    literal_then_copy = bytes([0]) + bytes(8) + bytes([0x3F, 0xF8])  # 8 bytes, then a copy from 512 bytes back
    with pytest.raises(ValueError, match="distance 512 is outside the 8 bytes"):
        r2007.repair_section_map(make_r2007_container(literal_then_copy, 64))
