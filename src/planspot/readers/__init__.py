"""Read a DWG, DXF, PDF or SVG file as a `Drawing` in millimetres."""

from planspot.readers.formats import ReadOptions, read
from planspot.readers.isolation import start_worker
from planspot.readers.limits import MAX_FILE_BYTES

__all__ = ["MAX_FILE_BYTES", "ReadOptions", "read", "start_worker"]
