"""The DWG reader: R13 to 2018."""

from planspot.readers.cad.dwg.backend_selection import load_dwg

__all__ = ["load_dwg"]
