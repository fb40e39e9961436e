"""Wall geometry: the free space between strokes, the openings that interrupt walls, and centrelines."""
