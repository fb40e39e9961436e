"""Decode and measure content streams. PDFium reads a damaged stream up to the damage, and reports nothing."""

import zlib
from typing import Any

import numpy as np
from pypdf.generic import ArrayObject, EncodedStreamObject, NameObject, NullObject, StreamObject

COUNT_BYTES = 64 * 1024  # Fits the processor's cache.
INFLATE_BYTES = 16 * 1024**2
SYNC_MARKER = b"\0\0\xff\xff"  # Some producers flush the compressor and never finish it.


class DamagedStreamError(Exception):
    """A content stream is missing, truncated or corrupt. The message is a predicate, such as "is truncated"."""


def get_entry(dictionary: Any, key: str, default: Any) -> Any:
    """Return a value of a PDF dictionary, resolving an indirect reference. A null value gives `default`."""
    entry = dictionary.get(key) if isinstance(dictionary, dict) else None
    value = None if entry is None else entry.get_object()
    return default if value is None or isinstance(value, NullObject) else value


def get_items(dictionary: Any, key: str) -> list[Any]:
    """Return the resolved items of an entry that is an array or a single item."""
    value = get_entry(dictionary, key, [])
    return [item.get_object() for item in value] if isinstance(value, list) else [value]


def decode_stream(stream: Any, max_bytes: int) -> bytes | bytearray:
    """Return the data of a pypdf stream. Decoding stops soon after `max_bytes`.

    Raises:
        DamagedStreamError: The object is not a stream, or its compressed data are corrupt.
    """
    if not isinstance(stream, StreamObject):
        raise DamagedStreamError("is missing")
    filters = get_items(stream, "/Filter")
    if filters[-1:] not in (["/FlateDecode"], ["/Fl"]) or any(map(_has_predictor, get_items(stream, "/DecodeParms"))):
        return stream.get_data()
    outer = EncodedStreamObject()
    StreamObject.set_data(outer, StreamObject.get_data(stream))  # The base class gives the encoded bytes.
    outer[NameObject("/Filter")] = ArrayObject(filters[:-1])
    return _inflate(outer.get_data(), max_bytes)


def count_segments(content: bytes | bytearray) -> int:
    """Return the number of path segments and text strings that `content` draws, without tokenising it."""
    segment_count = 0
    for start in range(0, len(content), COUNT_BYTES):
        chunk = np.frombuffer(content[start : start + COUNT_BYTES + 2].ljust(COUNT_BYTES + 2), np.uint8)
        first, second, is_last = chunk[:-2], chunk[1:-1], chunk[2:] <= ord(" ")
        is_segment = (second == ord("l")) | (second == ord("c")) | (second == ord("v")) | (second == ord("y"))
        is_text = (first == ord("T")) & ((second == ord("j")) | (second == ord("J")))
        segment_count += int(np.count_nonzero(is_last & (is_text | (is_segment & (first <= ord(" "))))))
        segment_count += 4 * int(np.count_nonzero(is_last & (first == ord("r")) & (second == ord("e"))))
    return segment_count


def _has_predictor(parameters: Any) -> bool:
    return get_entry(parameters, "/Predictor", 1) > 1


def _inflate(data: bytes, max_bytes: int) -> bytearray:
    content = bytearray()
    if not data.strip():
        return content
    # Skip the zlib header and compare the checksum here, because some producers omit the checksum.
    decompressor, pending = zlib.decompressobj(-zlib.MAX_WBITS), data[2:]
    try:
        while not decompressor.eof and (chunk := decompressor.decompress(pending, INFLATE_BYTES)):
            content += chunk
            pending = decompressor.unconsumed_tail
            if len(content) > max_bytes:
                return content
    except zlib.error as error:
        raise DamagedStreamError("cannot be decompressed") from error
    if not decompressor.eof and not data.rstrip(b"\r\n").endswith(SYNC_MARKER):
        raise DamagedStreamError("is truncated")
    checksum = decompressor.unused_data[:4]
    if len(checksum) == 4 and int.from_bytes(checksum) != zlib.adler32(content):
        raise DamagedStreamError("fails its checksum")
    return content
