"""The reader of SVG files, as CAD programs, plotting libraries and Inkscape write them."""

from planspot.readers.svg.document import SvgDocument
from planspot.readers.svg.reader import read_svg
from planspot.readers.svg.styles import get_tag, parse_numbers, resolve_colour

__all__ = ["SvgDocument", "get_tag", "parse_numbers", "read_svg", "resolve_colour"]
