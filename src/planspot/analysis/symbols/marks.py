"""The syntax of door and window marks in the conventions of many countries."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from planspot.analysis.symbols.size_notation import SizeReading, parse_size, parse_size_code

MAX_TAG_LENGTH = 40
OPENING_CLASSES = ("door", "window")

_MARK = re.compile(
    r"(?P<mark>(?P<prefix>(?:[^\W\d_]{1,5}[-.]?[甲乙丙]?)?)[-. _]{0,2}"
    r"(?P<number>\d{1,6}(?:[-.]\d{1,3}){0,2})(?:[-.]?[^\W\d_]{1,2}\d?)?'?)(?:(?: ?[-=:] ?| |(?=\())(?P<rest>.+))?"
)
_LETTER_MARK = re.compile(r"(?P<mark>(?P<prefix>[A-ZА-Я]{1,2}|[dwv]))(?P<number>)(?: ?[-=:] ?(?P<rest>\d.*[x×X*].+))?")
_SIZE_LABEL = re.compile(r"""\(?[.,]?\d[\d.,'"/ cm-]*[x×х*/][\d.,'"/ cmx×х*-]+\)?(?: [A-Z. ]{2,12})?""", re.IGNORECASE)
_OPERATION = re.compile(r"[A-Za-z][A-Za-z./() -]{0,24}")  # follows a size code, as in "6068 S.G.D."


class Specificity(IntEnum):
    """How strongly a text alone indicates a door or window."""

    NONE = 0  # as for "12" or "A"
    SHARED = 1  # as for "P1" or "C1", which also mark piles and columns
    SPECIFIC = 2  # as for "D1" or "ДВ-1"


# The first match applies. Chinese prefixes are pinyin initials that end in M (men, door) or C (chuang, window).
_PREFIXES = [
    (re.compile(pattern), name, specificity)
    for pattern, name, specificity in (
        ("DW|PJ|PF|PV|FD|FT", None, Specificity.SPECIFIC),
        (
            "D|DR|DOOR|[AEGILMSW]D|SSD|D[EGILST]|RS|P[MT]|T[UÜ]R|Д[А-Я]{0,2}|ВР|.*[门門]|[A-Z]*(?:MLC|MC|[FL]M)[A-Z]?",
            "door",
            Specificity.SPECIFIC,
        ),
        ("W|WN|WIN|[AEFGKPSW]W|J[A-Z]?|FE|О[А-Я]|OK|.*[窗窓]|[A-Z]?[FLT]C|BYC?", "window", Specificity.SPECIFIC),
        ("P[A-Z]?|[AI]?T|[A-Z]{0,3}M|K|Đ", "door", Specificity.SHARED),
        ("V[A-Z]?|F|O|О|[A-Z]{0,3}C", "window", Specificity.SHARED),
    )
]


class Mark(NamedTuple):
    """A text that has the form of a tag."""

    text: str  # without a size that follows it; for a size label, the whole text
    pattern: str  # shared by the marks of one series, such as "D#"
    name: str | None  # the class that the prefix implies
    specificity: Specificity
    readings: tuple[SizeReading, ...] = ()
    is_size_label: bool = False  # a size without a mark, as in "80x210"
    has_size_suffix: bool = False  # as in "P1 80x210"


@lru_cache(1 << 14)
def parse_mark(text: str) -> Mark | None:
    """Return the mark in one line of text, or None if it does not have the form of a tag."""
    if len(text) > MAX_TAG_LENGTH:
        return None
    if _SIZE_LABEL.fullmatch(text) and (readings := parse_size(text)):
        return Mark(text, "#x#", None, Specificity.NONE, readings, is_size_label=True)
    match = _MARK.fullmatch(text) or _LETTER_MARK.fullmatch(text)
    if not match or not text[0].isalnum():
        return None
    mark, number, rest = match["mark"], match["number"], match["rest"]
    prefix = re.sub("[-.甲乙丙]", "", match["prefix"]).upper()
    if not prefix and re.fullmatch(r"\d+\.\d+[cm]?m?2?|\d+[cm]?m2?", mark):  # a length, level or area
        return None
    readings = parse_size_code(mark)
    has_size_suffix = bool(rest and parse_size(rest))
    if has_size_suffix:
        readings = parse_size(rest)
    elif rest and readings and _OPERATION.fullmatch(rest):
        mark = text
    elif rest:
        return None
    name, specificity = next((entry[1:] for entry in _PREFIXES if entry[0].fullmatch(prefix)), (None, Specificity.NONE))
    if not number:
        specificity = Specificity.SHARED if prefix in ("D", "W", "V", "MD", "SD", "DW") else Specificity.NONE
    elif re.fullmatch(r"\d{3}[A-Z]", mark):  # a room's number and a letter per door
        name, specificity = "door", Specificity.SHARED
    pattern = prefix + "#" if prefix and number else "A" if prefix else "####" if readings else "#"
    return Mark(mark, pattern, name, specificity, readings, has_size_suffix=has_size_suffix)


def normalise_mark(text: str) -> str:
    """Return a key that is equal for the spellings of one mark, such as "D-01" and "d1"."""
    return "".join(
        part.lstrip("0") + "." if part.isdigit() else part for part in re.findall(r"\d+|[^\W\d_]+|'", text.upper())
    )
