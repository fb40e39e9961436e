"""Strip formatting codes from CAD texts, and position them by the left end of their first baseline."""

import math
import re

from planspot.readers.cad.document import Text, get_rgb, is_white
from planspot.readers.cad.shapes import Point

GLYPH_WIDTH = 0.8  # A fraction of the text height. Fonts are not read, so the width of a text is an estimate.
LINE_PITCH = 5 / 3
MULTIBYTE_CODE_PAGES = {"1": "cp932", "2": "cp950", "3": "cp949", "4": "johab", "5": "gbk"}
INVISIBLE_ATTRIBUTE, CONSTANT_ATTRIBUTE = 1, 2
# Exporters leave these in TEXT entities: in dimensions saved as R12, and in multiline attributes.
MTEXT_CODES = re.compile(r"^\\A[012];|\{\\[A-Za-z][^;]*;")
# A colour code, with its letter and value; another code or escaped character; a brace; or a run of text.
MTEXT_TOKEN = re.compile(r"\\([Cc])(\d{1,10});|\\[AFfHQTWp][^;\\]*;|\\.|[{}]|[^\\{}]+", re.DOTALL)
SYMBOLS = {"c": "Ø", "d": "°", "p": "±", "%": "%"}


def unescape_text(text: str) -> str:
    r"""Decode `\U+95E8` and `\M+5C3C5`, the escapes for characters outside the code page of a file before R2007."""
    if "+" not in text:
        return text
    text = re.sub(r"\\[Uu]\+([0-9A-Fa-f]{4})", lambda code: chr(int(code[1], 16)), text)
    text = re.sub(
        r"\\[Mm]\+([1-5])([0-9A-Fa-f]{4})",
        lambda code: bytes.fromhex(code[2]).decode(MULTIBYTE_CODE_PAGES[code[1]], "replace"),
        text,
    )
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins surrogate pairs


def is_shown_attribute(flags: int, is_definition: bool) -> bool:
    """Return whether an attribute is displayed. A definition (ATTDEF) is displayed only if it is constant."""
    return not flags & INVISIBLE_ATTRIBUTE and (not is_definition or bool(flags & CONSTANT_ATTRIBUTE))


def make_text(
    entity: int, content: str, start: Point, anchor: Point | None, height: float, angle: float, align: tuple[int, int]
) -> Text:
    """Build the `Text` of a TEXT or attribute. If the writer did not compute `start`, derive it from `anchor`."""
    content = _decode_symbols(strip_formatting(content) if MTEXT_CODES.search(content) else content)
    horizontal, vertical = align
    if anchor is not None and any(align) and (start == anchor or not any(start)):
        left = {1: 0.5, 2: 1.0, 4: 0.5}.get(horizontal, 0.0) * len(content) * GLYPH_WIDTH
        down = 0.5 if horizontal == 4 else {2: 0.5, 3: 1.0}.get(vertical, 0.0)
        start = _offset_point(anchor, angle, left * height, down * height)
    return Text(entity, content, start, height, angle)


def strip_formatting(content: str) -> str:
    """Return the plain text of an MTEXT's content."""
    from ezdxf.tools.text import plain_mtext

    if not re.search(r"[\\{^]", content):
        return content
    # Without its semicolon, a stack would extend over the closing braces of its group.
    content = re.sub(r"(\\S[^;{}\\]*)(?=\})", r"\1;", content)
    # A stacked fraction needs a space before it, or 3 and 1/2 would read as 31/2.
    return str(plain_mtext(re.sub(r"(?<=\d)(\{?(?:\\H[\d.]+x?;)?\\S\d+)[#/]", r" \1/", content)))


def make_mtext(entity: int, content: str, anchor: Point, height: float, angle: float, attachment: int) -> Text:
    """Build the `Text` of an MTEXT. `attachment` ranges from 1 (top left) to 9 (bottom right)."""
    non_white = _remove_white_spans(content) if "\\c" in content.lower() else content
    non_white_content = None if non_white == content else _decode_symbols(strip_formatting(non_white))
    content = _decode_symbols(strip_formatting(content))
    lines = content.split("\n")
    row, column = divmod(min(max(attachment, 1), 9) - 1, 3)
    left = column / 2 * len(lines[0]) * GLYPH_WIDTH
    down = 1 - row / 2 * (1 + (len(lines) - 1) * LINE_PITCH)
    position = _offset_point(anchor, angle, left * height, down * height)
    return Text(entity, content, position, height, angle, non_white_content)


def _remove_white_spans(content: str) -> str:
    r"""Return an MTEXT's `content` without the characters that `\C` or `\c` sets in white."""
    is_white_by_depth = [False]

    def filter_token(token: re.Match[str]) -> str:
        if token[1]:
            value = int(token[2])
            colour = get_rgb(value) if token[1] == "C" else get_rgb(0, value)
            is_white_by_depth[-1] = colour >= 0 and bool(is_white(colour))
        elif token[0] == "{":
            is_white_by_depth.append(is_white_by_depth[-1])
        elif token[0] == "}":
            del is_white_by_depth[max(len(is_white_by_depth) - 1, 1) :]
        elif is_white_by_depth[-1] and token[0] != "\\P":
            return ""
        return token[0]

    return MTEXT_TOKEN.sub(filter_token, content)


def _decode_symbols(content: str) -> str:
    def decode_symbol(code: re.Match[str]) -> str:
        return chr(int(code[1])) if code[1].isdigit() else SYMBOLS.get(code[1].lower(), "")

    return re.sub(r"%%([0-9]{3}|[cdpuokCDPUOK%])", decode_symbol, content).strip()


def _offset_point(point: Point, angle: float, left: float, down: float) -> Point:
    cos, sin = math.cos(angle), math.sin(angle)
    return point[0] - left * cos + down * sin, point[1] - left * sin - down * cos, point[2]
