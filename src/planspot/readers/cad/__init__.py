"""The DXF and DWG readers.

`dxf` and `dwg` parse a file into a `Document`, `expansion` turns that into a `Drawing`, and `loading` runs both.
"""
