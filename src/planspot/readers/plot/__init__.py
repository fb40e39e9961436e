"""Recover CAD strokes from painted paths. The PDF and SVG readers share this package."""
