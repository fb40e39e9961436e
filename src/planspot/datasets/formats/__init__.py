"""The public formats: FloorPlanCAD's SVG, ArchCAD's JSON and SVG, and PNG with COCO or YOLO annotations."""
