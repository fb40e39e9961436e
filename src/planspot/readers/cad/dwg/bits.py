"""Read one DWG object as bit streams, for the fields that ezdwg does not expose.

The docstrings give the type codes of the Open Design Specification for .dwg files.
"""

import struct
from enum import IntEnum
from typing import NamedTuple

from planspot.readers.cad.shapes import Point
from planspot.readers.cad.text import unescape_text

_DOUBLE = struct.Struct("<d")


class Version(IntEnum):
    R13 = 1012
    R14 = 1014
    R2000 = 1015
    R2004 = 1018
    R2007 = 1021
    R2010 = 1024
    R2013 = 1027
    R2018 = 1032


class Dialect(NamedTuple):
    version: Version
    encoding: str


class BitReader:
    """A bit stream. Reading past its end raises ValueError."""

    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data, self.position = data, position

    def read_bits(self, bit_count: int) -> int:
        start, end = self.position, self.position + bit_count
        end_byte = (end + 7) >> 3
        if end_byte > len(self.data) or start < 0:
            raise ValueError(f"bits {start} to {end} are outside an object of {len(self.data)} bytes")
        self.position = end
        return int.from_bytes(self.data[start >> 3 : end_byte]) >> (-end & 7) & ((1 << bit_count) - 1)

    def read_bytes(self, size: int) -> bytes:
        return self.read_bits(8 * size).to_bytes(size)

    def read_unsigned(self, size: int) -> int:
        """Read an RC, RS or RL: a little-endian integer of `size` bytes."""
        return int.from_bytes(self.read_bytes(size), "little")

    def read_short(self) -> int:
        """Read a BS."""
        code = self.read_bits(2)
        return self.read_unsigned(2 - code) if code < 2 else 256 * (code - 2)

    def read_long(self) -> int:
        """Read a BL."""
        code = self.read_bits(2)
        return self.read_unsigned(1 if code else 4) if code < 2 else 0

    def read_raw_double(self) -> float:
        """Read an RD."""
        return _DOUBLE.unpack(self.read_bytes(8))[0]

    def read_double(self) -> float:
        """Read a BD."""
        code = self.read_bits(2)
        return float(code == 1) if code else self.read_raw_double()

    def read_delta_double(self, default: float) -> float:
        """Read a DD: a double stored as the bytes in which it differs from `default`."""
        code, default_bytes = self.read_bits(2), _DOUBLE.pack(default)
        if code == 1:
            return _DOUBLE.unpack(self.read_bytes(4) + default_bytes[4:])[0]
        if code == 2:
            patch = self.read_bytes(6)
            return _DOUBLE.unpack(patch[2:] + patch[:2] + default_bytes[6:])[0]
        return self.read_raw_double() if code else default

    def read_point(self) -> Point:
        """Read a 3BD."""
        return self.read_double(), self.read_double(), self.read_double()

    def read_point_2d(self, z: float = 0.0) -> Point:
        """Read a 2RD, and append `z`."""
        return (*struct.unpack("<2d", self.read_bytes(16)), z)

    def read_modular(self, size: int) -> int:
        """Read an MC or MS: little-endian words of `size` bytes, whose top bit is a continuation flag."""
        width = 8 * size - 1
        value = 0
        for shift in range(0, 64, width):
            has_more, word = divmod(self.read_unsigned(size), 1 << width)
            value |= word << shift
            if not has_more:
                break
        return value

    def read_handle(self, object_handle: int = 0) -> int:
        """Read an H, which may be relative to `object_handle`."""
        code, value = self.read_bits(4), self.read_bits(8 * self.read_bits(4))
        offset = {6: 1, 8: -1, 10: value, 12: -value}.get(code)
        return value if offset is None else object_handle + offset


class DwgObject(BitReader):
    """An object whose data, string and handle streams are positioned after the common header."""

    def __init__(self, data: bytes, dialect: Dialect, is_entity: bool) -> None:
        super().__init__(data)
        self.version, self.encoding = version, _ = dialect
        size = self.read_modular(2)
        if version >= Version.R2010:
            handle_bits = self.read_modular(1)
            end = self.position + 8 * size - handle_bits
            self.read_bytes(1 if self.read_bits(2) < 2 else 2)  # the type
        else:
            start = self.position
            self.read_short()  # the type
            end = start + self.read_unsigned(4) if version >= Version.R2000 else start
        self.object_handle = self.read_handle()
        self.extended: dict[int, bytes] = {}  # extended data, by the handle of its application
        while size := self.read_short():
            application = self.read_handle()
            self.extended[application] = self.read_bytes(size)
        self.graphics = b""
        if is_entity and self.read_bits(1):
            self.graphics = self.read_bytes(self.read_unsigned(self.read_bits(3) if version >= Version.R2010 else 4))
        if version < Version.R2000:
            end += self.read_unsigned(4)
        self._handles = BitReader(data, end)
        self._strings = self._find_string_stream(end) if version >= Version.R2007 else self

        has_owner = not is_entity or self.read_bits(2) == 0
        reactors = self.read_long()
        has_dictionary = version < Version.R2004 or not self.read_bits(1)
        if version >= Version.R2013:
            self.read_bits(1)
        self.owner_handle = self.read_reference() if has_owner else 0
        self.colour: tuple[int, int | None] = (256, None)
        self.is_transparent = False
        for _ in range(reactors + has_dictionary + (self._read_entity_header() if is_entity else 0)):
            self.read_reference()

    def _find_string_stream(self, end: int) -> BitReader | None:
        if not BitReader(self.data, end - 1).read_bits(1):
            return None
        end -= 17
        size = BitReader(self.data, end).read_unsigned(2)
        if size & 0x8000:
            end -= 16
            size = size & 0x7FFF | BitReader(self.data, end).read_unsigned(2) << 15
        return BitReader(self.data, end - size)

    def _read_entity_header(self) -> int:
        """Read the common entity fields, and return the number of handles that they have in the handle stream."""
        version, references = self.version, 1  # the layer
        if version < Version.R2000:
            references += not self.read_bits(1)  # a line type
        if version < Version.R2004:
            references += 0 if self.read_bits(1) else 2  # the entities before and after
        flags, index = divmod(self.read_short(), 512)
        is_from_book, is_rgb, is_transparent = (version >= Version.R2004 and flags & bit for bit in (32, 64, 16))
        self.colour = index, self.read_long() if is_rgb and not is_from_book else None
        references += bool(is_from_book)
        if is_transparent:
            self.is_transparent = self.read_long() & 0xFF != 0xFF
        self.read_double()  # line type scale
        if version >= Version.R2000:
            references += (self.read_bits(2) == 3) + (self.read_bits(2) == 3)  # line type and plot style
        if version >= Version.R2007:
            references += self.read_bits(2) == 3  # material
            references += self.read_bits(8) == 3  # shadows
        if version >= Version.R2010:
            references += self.read_bits(3).bit_count()  # visual styles
        self.read_short()  # invisibility
        if version >= Version.R2000:
            self.read_bits(8)  # lineweight
        return references

    def read_reference(self) -> int:
        return self._handles.read_handle(self.object_handle)

    def read_text(self) -> str:
        """Read a TV from the string stream."""
        if self._strings is None:
            return ""
        width, encoding = (2, "utf-16-le") if self.version >= Version.R2007 else (1, self.encoding)
        encoded = self._strings.read_bytes(width * self._strings.read_short())
        return unescape_text(encoded.decode(encoding, "replace").rstrip("\0"))

    def read_entry_name(self) -> str:
        """Read the common fields of a table entry, and return its name."""
        name = self.read_text()
        if self.version >= Version.R2007:
            self.read_short()
        else:
            self.read_bits(1), self.read_short(), self.read_bits(1)  # whether it came from an attached drawing
        return name
