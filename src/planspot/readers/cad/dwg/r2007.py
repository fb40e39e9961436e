"""Repair the R2007 files that ezdwg rejects with "section map has no entries".

Their section map starts with the unnamed, empty section, which ezdwg treats as the terminator. The repaired copy
omits that entry. It has no valid checksums, so only ezdwg, which ignores them, can read it. The layout is that of
the Open Design Specification for .dwg files, chapter 5.
"""

import struct
from itertools import accumulate

HEADER_OFFSET, PAGES_OFFSET = 0x80, 0x480
HEADER_BLOCKS, HEADER_BYTES = 3, 0x110
BLOCK_DATA, BLOCK_BYTES = 239, 255  # data and total size of a Reed-Solomon block
MAX_MAP_BYTES = 1 << 24
# Indices of the file header fields with a map's (compressed size, size, number of copies), and with its location.
PAGE_MAP, PAGE_MAP_OFFSET = (10, 11, 3), 7
SECTION_MAP, SECTION_MAP_PAGE, SECTION_COUNT = (22, 25, 27), 24, 20
# A literal run is stored as pieces of these lengths in reverse order; pieces of 2 and 3 bytes are themselves reversed.
LITERAL_PIECES = (
    (), (1,), (2,), (3,), (4,), (4, 1), (1, 4, 1), (1, 4, 2), (8,), (8, 1), (1, 8, 1), (1, 8, 2), (8, 4), (8, 4, 1),
    (1, 8, 4, 1), (1, 8, 4, 2), (8, 8), (8, 1, 8), (1, 8, 8, 1), (8, 8, 3), (8, 8, 4), (8, 8, 4, 1), (8, 8, 4, 2),
    (8, 8, 4, 3), (8, 8, 8), (8, 8, 1, 8), (8, 8, 1, 8, 1), (8, 8, 1, 8, 2), (8, 8, 8, 4), (8, 8, 8, 4, 1),
    (8, 8, 8, 4, 2), (2, 8, 8, 8, 4, 1), (8, 8, 8, 8),
)  # fmt: skip


def repair_section_map(file: bytes) -> bytes:
    """Return a copy of `file` without unnamed sections. Raise ValueError, LookupError or struct.error if damaged."""
    preamble = _deinterleave_blocks(file, HEADER_OFFSET, HEADER_BLOCKS)
    (stored,) = struct.unpack_from("<i", preamble, 24)
    body = preamble[32 : 32 + abs(stored)]
    header = list(struct.unpack_from("<34Q", _decompress_lz77(body) if stored > 0 else body))

    page_map = _read_system_page(file, PAGES_OFFSET + header[PAGE_MAP_OFFSET], *(header[field] for field in PAGE_MAP))
    pages = [page for page in struct.iter_unpack("<2q", page_map) if any(page)]
    *addresses, end = accumulate((size for size, _ in pages), initial=PAGES_OFFSET)
    address = addresses[[page_id for _, page_id in pages].index(header[SECTION_MAP_PAGE])]
    sections = _get_named_sections(_read_system_page(file, address, *(header[field] for field in SECTION_MAP)))
    if not PAGES_OFFSET <= end <= len(file) + MAX_MAP_BYTES:
        raise ValueError("the pages run past the end of the file")

    # Both maps go uncompressed after the last page, the new section map as a page of its own.
    section_map = b"".join(sections)
    section_page = _interleave_blocks(section_map)
    header[SECTION_MAP_PAGE] = max(page_id for _, page_id in pages) + 1
    page_map = b"".join(struct.pack("<2q", *page) for page in [*pages, (len(section_page), header[SECTION_MAP_PAGE])])
    for (stored_size, size, copies), content in ((PAGE_MAP, page_map), (SECTION_MAP, section_map)):
        header[stored_size], header[size], header[copies] = len(content), len(content), 1
    header[PAGE_MAP_OFFSET], header[SECTION_COUNT] = end - PAGES_OFFSET + len(section_page), len(sections) + 1
    preamble = struct.pack("<24x2i34Q", -HEADER_BYTES, 0, *header).ljust(HEADER_BLOCKS * BLOCK_DATA, b"\0")
    start = (file[:HEADER_OFFSET] + _interleave_blocks(preamble, HEADER_BLOCKS)).ljust(PAGES_OFFSET, b"\0")
    return (start + file[PAGES_OFFSET:end]).ljust(end, b"\0") + section_page + _interleave_blocks(page_map)


def _get_named_sections(section_map: bytes) -> list[bytes]:
    sections, offset = [], 0
    while offset + 64 <= len(section_map):
        name_bytes, page_count = struct.unpack_from("<32xQ16xQ", section_map, offset)
        end = offset + 64 + name_bytes + 56 * page_count
        if name_bytes:
            sections.append(section_map[offset:end])
        offset = end
    return sections


def _count_blocks(size: int, copies: int = 1) -> int:
    return -(-(size + -size % 8) * copies // BLOCK_DATA)


def _read_system_page(file: bytes, address: int, stored_size: int, size: int, copies: int) -> bytes:
    if max(stored_size * copies, size) > MAX_MAP_BYTES:
        raise ValueError(f"a map of {size} bytes exceeds the limit of {MAX_MAP_BYTES}")
    content = _deinterleave_blocks(file, address, _count_blocks(stored_size, copies))[:stored_size]
    return (_decompress_lz77(content) if stored_size < size else content)[:size]


def _deinterleave_blocks(file: bytes, address: int, blocks: int) -> bytes:
    return b"".join(file[address + block : address + blocks * BLOCK_DATA : blocks] for block in range(blocks))


def _interleave_blocks(content: bytes, blocks: int = 0) -> bytes:
    blocks = blocks or _count_blocks(len(content))
    content = content.ljust(blocks * BLOCK_DATA, b"\0")
    size = blocks * BLOCK_BYTES
    return b"".join(content[index::BLOCK_DATA] for index in range(BLOCK_DATA)).ljust(size + -size % 32, b"\0")


def _decompress_lz77(data: bytes) -> bytes:
    """Decompress R2007's LZ77: literal runs, and copies whose last byte holds the length of a following short run."""
    output = bytearray()
    offset, run, after_literal = (4, data[3] & 7, False) if data[0] >> 4 == 2 else (0, 0, False)
    while offset < len(data) and len(output) <= MAX_MAP_BYTES:
        if not run and not after_literal and data[offset] < 16:
            offset, run = _read_literal_length(data, offset)
        if run:
            for start in range(offset, offset + run, 32):
                output += _reorder_literal(data[start : min(start + 32, offset + run)])
            offset, run, after_literal = offset + run, 0, True
            continue
        opcode = data[offset] & 15 if data[offset] >> 4 == 15 and not after_literal else data[offset]
        offset, distance, length = _read_copy_instruction(data, offset + 1, opcode)
        if not 0 < distance <= len(output):
            raise ValueError(f"back-reference distance {distance} is outside the {len(output)} bytes of output")
        output += (output[-distance:][:length] * (length // distance + 1))[:length]
        run, after_literal = data[offset - 1] & 7, False
    return bytes(output)


def _read_literal_length(data: bytes, offset: int) -> tuple[int, int]:
    length, offset = data[offset] + 8, offset + 1
    if length == 0x17:
        has_more, length, offset = data[offset] == 0xFF, length + data[offset], offset + 1
        while has_more:
            (extra,) = struct.unpack_from("<H", data, offset)
            has_more, length, offset = extra == 0xFFFF, length + extra, offset + 2
    return offset, length


def _reorder_literal(literal: bytes) -> bytes:
    sizes = LITERAL_PIECES[len(literal)]
    pieces = [literal[end - size : end] for size, end in zip(sizes, accumulate(sizes), strict=True)]
    return b"".join(piece[::-1] if len(piece) < 4 else piece for piece in reversed(pieces))


def _read_copy_instruction(data: bytes, offset: int, opcode: int) -> tuple[int, int, int]:
    """Return the end offset of the instruction, the distance of the back-reference and its length."""
    kind, low = divmod(opcode, 16)
    if kind > 2:
        return offset + 1, ((data[offset] & 0xF8) << 1) + low + 1, kind
    byte1, byte2 = data[offset], data[offset + 1]
    if kind == 0:
        return offset + 2, ((byte2 & 0x78) << 5) + byte1 + 1, low + 0x13 + (byte2 >> 3 & 0x10)
    if kind == 1:
        return offset + 2, ((byte2 & 0xF8) << 5) + byte1 + 1, low + 3
    if low < 8:
        return offset + 3, byte1 + (byte2 << 8), low + (data[offset + 2] & 0xF8)
    length = (low & 7) + (data[offset + 2] << 3) + ((data[offset + 3] & 0xF8) << 8) + 0x100
    return offset + 4, byte1 + (byte2 << 8) + 1, length
