"""Geometric matching of shapes under rotation and mirroring."""
