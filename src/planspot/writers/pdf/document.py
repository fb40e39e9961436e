"""PDF objects, fonts and content stream operators."""

import io
import unicodedata
from collections.abc import Mapping
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from pypdf import PdfWriter, generic

from planspot.core import Array, Strokes

CAP_HEIGHT = 0.72  # of Helvetica, as a fraction of the font size
CHARACTER_WIDTH = 0.556  # exact for Helvetica's digits, and an estimate for other narrow characters
CODE_PAGE_SIZE = 128
FIRST_WIDE_CHARACTER = "\u2e80"
# The font and character collection for which a viewer substitutes an installed East Asian font.
WIDE_FONTS = {
    "Chinese": ("STSong-Light", "UniGB-UTF16-H", "GB1"),
    "Korean": ("HYSMyeongJo-Medium", "UniKS-UTF16-H", "Korea1"),
}


class Name(str):
    """A PDF name, without its solidus. Any other `str` is written as a text string."""


class Document:
    """A PDF under construction, and the fonts that its new content streams share. No font is embedded."""

    def __init__(self, writer: PdfWriter) -> None:
        self.writer = writer
        self._fonts = generic.DictionaryObject()
        self.resources = {"Font": self.add_object(self._fonts)}

    def add_object(self, value: Any) -> generic.IndirectObject:
        return self.writer._add_object(convert_value(value))  # pypdf has no public equivalent.

    def add_stream(self, operators: str, entries: Mapping[str, Any] | None = None) -> generic.IndirectObject:
        stream = generic.DecodedStreamObject()
        stream.update(convert_value(entries or {}))
        stream.set_data(operators.encode("ascii"))
        return self.add_object(stream.flate_encode())

    def format_text(self, text: str, x: float, y: float, size: float, angle: float = 0) -> str:
        """Return the operators that show one line. It is hex-encoded, so no character can act as an operator."""
        text = "".join(character if character.isprintable() else " " for character in text)
        runs = []
        for font, characters in groupby(unicodedata.normalize("NFC", text), _select_font):
            if f"/{font}" not in self._fonts:
                self._fonts[generic.NameObject(f"/{font}")] = self.add_object(_describe_font(font))
            runs.append(f"/{font} {size:.3f} Tf <{_encode_text(''.join(characters), font).hex()}> Tj")
        cos, sin = np.cos(angle), np.sin(angle)
        return f"BT {cos:.5f} {sin:.5f} {-sin:.5f} {cos:.5f} {x:.2f} {y:.2f} Tm {' '.join(runs)} ET\n"

    def to_bytes(self) -> bytes:
        content = io.BytesIO()
        self.writer.write(content)
        return content.getvalue()


def convert_value(value: Any) -> Any:
    """Return the pypdf object for a name, string, number, mapping, sequence or array."""
    if isinstance(value, generic.PdfObject):
        return value
    if isinstance(value, Name):
        return generic.NameObject(f"/{value}")
    if isinstance(value, str):
        return generic.TextStringObject(value.encode(errors="replace").decode())
    if isinstance(value, Mapping):
        return generic.DictionaryObject({convert_value(Name(key)): convert_value(item) for key, item in value.items()})
    if isinstance(value, int | float):
        return generic.NumberObject(value) if isinstance(value, int) else generic.FloatObject(round(value, 4))
    return generic.ArrayObject(map(convert_value, value.ravel().tolist() if isinstance(value, np.ndarray) else value))


def measure_text(text: str) -> float:
    """Estimate the width of `text` as a multiple of the font size."""
    return sum(1 if character >= FIRST_WIDE_CHARACTER else CHARACTER_WIDTH for character in text)


def parse_colour(colour: str) -> list[float]:
    """Convert "#rrggbb" to three values from 0 to 1."""
    return [channel / 255 for channel in bytes.fromhex(colour[1:])]


def format_colour(colour: str) -> str:
    """Return the operators that set both the stroke and the fill colour."""
    channels = " ".join(f"{channel:.3f}" for channel in parse_colour(colour))
    return f"{channels} RG {channels} rg\n"


def format_matrix(matrix: Array) -> str:
    return " ".join(f"{value:.8f}" for value in matrix[:2].T.ravel()) + " cm\n"


def format_paths(polylines: Strokes) -> str:
    """Return a subpath per stroke of `polylines`, which has no conics. The caller appends the painting operator."""
    vertices = [f"{x:.2f} {y:.2f}" for x, y in polylines.points.tolist()]
    return "".join(
        f"{vertices[start]} m {' l '.join(vertices[start + 1 : end])} l\n"
        for start, end in pairwise(polylines.offsets.tolist())
    )


def _select_font(character: str) -> str:
    if character.encode("cp1252", "ignore"):
        return "Helv"
    if character < FIRST_WIDE_CHARACTER:
        return f"Helv{ord(character) // CODE_PAGE_SIZE}"
    return "Korean" if "\uac00" <= character <= "\ud7a3" else "Chinese"


def _encode_text(text: str, font: str) -> bytes:
    if font in WIDE_FONTS:
        return text.encode("utf-16-be")
    if font == "Helv":
        return text.encode("cp1252")
    return bytes(CODE_PAGE_SIZE + ord(character) % CODE_PAGE_SIZE for character in text)


def _describe_font(font: str) -> dict[str, Any]:
    if font in WIDE_FONTS:
        family, encoding, ordering = map(Name, WIDE_FONTS[font])
        descriptor = {"Type": Name("FontDescriptor"), "FontName": family, "Flags": 6, "ItalicAngle": 0, "StemV": 80}
        descriptor |= {"FontBBox": [0, -200, 1000, 900], "Ascent": 880, "Descent": -120, "CapHeight": 720}
        common = {"Type": Name("Font"), "BaseFont": family}
        collection = {"Registry": "Adobe", "Ordering": str(ordering), "Supplement": 2}
        descendant = {"Subtype": Name("CIDFontType0"), "CIDSystemInfo": collection, "FontDescriptor": descriptor}
        return common | {"Subtype": Name("Type0"), "Encoding": encoding, "DescendantFonts": [common | descendant]}
    helvetica = {"Type": Name("Font"), "Subtype": Name("Type1"), "BaseFont": Name("Helvetica")}
    if font == "Helv":
        return helvetica | {"Encoding": Name("WinAnsiEncoding")}
    first = int(font.removeprefix("Helv")) * CODE_PAGE_SIZE
    code_points = range(first, first + CODE_PAGE_SIZE)
    return helvetica | {
        "Encoding": {"Differences": [CODE_PAGE_SIZE, *(Name(f"uni{code_point:04X}") for code_point in code_points)]},
        "FirstChar": CODE_PAGE_SIZE,
        "LastChar": 2 * CODE_PAGE_SIZE - 1,
        "Widths": [700 if chr(code_point).isupper() else 560 for code_point in code_points],
    }
