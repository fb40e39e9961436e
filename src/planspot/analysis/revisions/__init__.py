"""Comparison of two revisions of a drawing. Geometry decides what changed; labels only name it."""
