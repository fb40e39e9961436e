"""Convert the content of a `clipPath` or `mask` to the region that it leaves visible."""

import shapely

from planspot.readers.plot.canvas import MIN_CONTRAST, Canvas
from planspot.readers.plot.chords import IndexRanges
from planspot.readers.plot.paths import Paths


def make_clip_path_region(paths: Paths) -> shapely.Geometry:
    """Return the union of the filled `paths`."""
    regions, _, _ = Canvas(paths, 0, None).get_areas()
    return shapely.union_all(regions)


def make_mask_region(paths: Paths, *, uses_alpha: bool) -> shapely.Geometry:
    """Return the area where the painted `paths` are lighter than black or, with `uses_alpha`, not transparent."""
    regions, colours, is_opaque = Canvas(paths, 0, None).get_areas()
    is_light = uses_alpha | (((colours >> 16) | (colours >> 8) | colours) & 255 >= MIN_CONTRAST)
    regions, is_light = regions[is_light | is_opaque], is_light[is_light | is_opaque]
    visible, ranges = shapely.Polygon(), IndexRanges.from_labels(is_light)
    for first_index, last_index in zip(ranges.first_index, ranges.last_index, strict=True):
        painted = shapely.union_all(regions[first_index : last_index + 1])
        visible = visible.union(painted) if is_light[first_index] else visible.difference(painted)
    return visible
