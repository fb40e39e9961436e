"""The DXF reader: text and binary, R12 to 2018."""

from planspot.readers.cad.dxf.sections import load_dxf

__all__ = ["load_dxf"]
