"""Parse a DXF file into a stream of records: the tags from one group code 0 to the next.

Constructing an ezdxf object per entity would dominate the reading time, so tags are split here, in chunks.
"""

import struct
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, BinaryIO

from planspot.core import ReadError
from planspot.readers.cad.shapes import Z_AXIS, Point
from planspot.readers.cad.text import unescape_text
from planspot.readers.formats import BINARY_DXF

CHUNK_BYTES = 1 << 20
DEFAULT_ENCODING = "cp1252"
Tags = tuple[list[int], list[Any]]  # codes, and values as bytes or numbers


class TagRecord:
    """The tags of one entity, table entry or object. The getters of a single value use the first tag with `code`."""

    __slots__ = ("codes", "encoding", "first_values", "kind", "values")

    def __init__(self, codes: list[int], values: list[Any], encoding: str) -> None:
        self.kind: bytes = values[0].strip()
        self.codes, self.values, self.encoding = codes, values, encoding
        self.first_values = dict(zip(reversed(codes), reversed(values), strict=False))

    def get_float(self, code: int, default: float = 0.0) -> float:
        return float(self.first_values.get(code, default))

    def get_int(self, code: int, default: int = 0) -> int:
        return int(float(self.first_values.get(code, default)))

    def get_point(self, code: int) -> Point:
        values = self.first_values
        return float(values.get(code, 0)), float(values.get(code + 10, 0)), float(values.get(code + 20, 0))

    @property
    def normal(self) -> Point:
        return self.get_point(210) if 230 in self.first_values else Z_AXIS

    @property
    def handle(self) -> str:
        return decode_handle(self.first_values.get(5, b""))

    def get_text(self, code: int) -> str:
        return self.decode_text(self.first_values.get(code, b"")).strip()

    def decode_text(self, value: bytes) -> str:
        return unescape_text(value.rstrip(b"\r").decode(self.encoding, "replace"))

    def get_values(self, code: int) -> list[Any]:
        return [value for tag_code, value in zip(self.codes, self.values, strict=True) if tag_code == code]

    def get_floats(self, code: int) -> list[float]:
        return list(map(float, self.get_values(code)))

    def get_points(self, code: int) -> list[Point]:
        xs = self.get_floats(code)
        return list(zip(xs, self.get_floats(code + 10), self.get_floats(code + 20) or [0.0] * len(xs), strict=True))

    def split_at(self, code: int) -> list["TagRecord"]:
        """Split into sub-records that each start with `code`."""
        starts = [index for index, tag_code in enumerate(self.codes) if tag_code == code]
        return [self.get_slice(start, end) for start, end in pairwise([*starts, len(self.codes)])]

    def get_slice(self, start: int, end: int | None = None) -> "TagRecord":
        return TagRecord([0, *self.codes[start:end]], [self.kind, *self.values[start:end]], self.encoding)

    def slice_before(self, code: int) -> "TagRecord":
        """Return the tags before the first `code`, or all tags if it is absent."""
        return self.get_slice(1, self.codes.index(code)) if code in self.first_values else self


def decode_handle(value: bytes) -> str:
    return value.strip().decode("latin-1")


class RecordReader:
    """An iterable of a file's records. The caller sets `encoding` after it has parsed the header."""

    def __init__(self, path: Path, display_path: Path) -> None:
        self.path, self.display_path = path, display_path
        with path.open("rb") as file:
            self.head = file.read(64)
        self.is_binary = self.head.startswith(BINARY_DXF)
        self.encoding = "utf-8" if self.is_binary else DEFAULT_ENCODING
        self.invalid_line_count = 0

    def __iter__(self) -> Iterator[TagRecord]:
        with self.path.open("rb") as file:
            codes: list[int] = []
            values: list[Any] = []
            chunks = self._read_binary_tags(file) if self.is_binary else self._read_text_tags(file)
            for chunk_codes, chunk_values in chunks:
                starts = [0] if codes else []
                starts += [index for index, code in enumerate(chunk_codes, len(codes)) if code == 0]
                codes += chunk_codes
                values += chunk_values
                for start, end in pairwise(starts):
                    yield TagRecord(codes[start:end], values[start:end], self.encoding)
                incomplete_start = starts[-1] if starts else len(codes)
                del codes[:incomplete_start], values[:incomplete_start]
            if codes:
                yield TagRecord(codes, values, self.encoding)

    def _read_text_tags(self, file: BinaryIO) -> Iterator[Tags]:
        remainder: list[bytes] = []
        while chunk := file.read(CHUNK_BYTES) + file.readline():
            lines = remainder + chunk.removeprefix(b"\xef\xbb\xbf").removesuffix(b"\n").split(b"\n")
            try:
                parsed_codes = {code: int(code) for code in set(lines[::2])}
            except ValueError:
                lines = self._resynchronise_lines(lines)
                parsed_codes = {code: int(code) for code in set(lines[::2])}
            remainder = [lines.pop()] if len(lines) % 2 else []
            yield list(map(parsed_codes.__getitem__, lines[::2])), lines[1::2]

    def _resynchronise_lines(self, lines: list[bytes]) -> list[bytes]:
        """Drop the lines that are not valid where a group code is expected, such as blank lines and wrapped text."""
        kept: list[bytes] = []
        for index, line in enumerate(lines):
            code = line.strip()
            # After a missing line, a value of 0 resembles group code 0, but only the code is followed by a name.
            is_false_start = code == b"0" and index + 1 < len(lines) and lines[index + 1].strip().isdigit()
            if len(kept) % 2 or (code.isdigit() and len(code) < 5 and not is_false_start):
                kept.append(line)
                if code == b"EOF" and len(kept) % 2 == 0 and int(kept[-2]) == 0:
                    break
            elif code:
                self.invalid_line_count += 1
        return kept

    def _read_binary_tags(self, file: BinaryIO) -> Iterator[Tags]:
        from ezdxf import DXFError
        from ezdxf.lldxf.tagger import binary_tags_loader

        def iterate_tags() -> Iterator[Any]:
            for tag in binary_tags_loader(file.read(), errors="replace"):
                yield tag
                if tag.code == 0 and tag.value == "EOF":
                    return

        tags = iterate_tags()
        try:
            while batch := list(islice(tags, CHUNK_BYTES // 16)):
                yield convert_tags(batch)
        except (DXFError, ValueError, LookupError, struct.error) as error:
            raise ReadError(f"{self.display_path}: the binary DXF is truncated or damaged") from error


def convert_tags(tags: list[Any]) -> Tags:
    """Convert ezdxf tags to codes and values: strings become UTF-8, binary data hexadecimal, and numbers stay."""

    def encode_value(value: Any) -> Any:
        if isinstance(value, bytes):
            value = value.hex()
        return value.encode(errors="replace") if isinstance(value, str) else value

    return [tag.code for tag in tags], [encode_value(tag.value) for tag in tags]
