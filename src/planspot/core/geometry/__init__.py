"""Array geometry: strokes, boxes, clipping and contact."""
