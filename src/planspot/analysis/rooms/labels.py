"""The names, numbers and areas that a drawing prints in its rooms."""

import re
import tomllib
import unicodedata
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from planspot.analysis.walls.edges import to_complex
from planspot.core import Texts
from planspot.core.geometry.visibility import LINE_SPACING

CHARACTER_WIDTH = 0.8  # Likewise. East Asian characters are square.
MAX_NAME_WORDS, MAX_NAME_LENGTH = 6, 44
MAX_LINE_DISTANCE = 2.2  # between the lines of one label, as a multiple of the text height
MAX_LABEL_DISTANCE = 4.2  # from a name to its number or area, likewise
MAX_NUMBER_REPEATS = 2
NAME_SEPARATOR = " / "
M2_PER_SQUARE_FOOT = 0.3048**2

AREA = re.compile(
    r"(?:\b(?:area|[asf]|nf|bf)\s*[:=]?\s*)?(?<![\d.,])(\d+(?:[.,]\d+)*)\s*"
    r"(?:(?P<metric>[mм]\s?\^?2|sq\.?\s?m\b|[qm][mq]\b|кв\.?\s?м|平方米|平米)|s\.?f\b\.?|sq\.?\s?ft\b\.?|ft2|sft\b)",
    re.IGNORECASE,
)
SIZE = re.compile(r"""\(?\d[\d.,'"’”\-/ ]*(?:mm?|cm)?\s*[x×*]\s*\d[\d.,'"’”\-/ ]*(?:mm?\b|cm\b)?\)?""", re.IGNORECASE)
NUMBER = re.compile(r"(?:[A-Za-zА-я]{1,3}[-.]?)?\d{1,4}(?:[-.][^\W_]{1,4}){0,4}[^\W\d]?")
SHORT_NUMBER = re.compile(r".{1,2}|\d\.\d\d|\d{3}0")
# Lengths and levels, and the marks of doors and windows.
NOT_NUMBER = re.compile(
    r"\d+\.\d(?:\d\d+|[05])?|\d\d\.\d\d|\d[\d.]*c?m+|(?:[DWMCPVJ]|[FLT][MC]|SD|DW)-?\d+[a-z]?", re.IGNORECASE
)


class LineKind(Enum):
    ROOM_NAME = auto()  # has a word of the vocabulary
    OTHER_NAME = auto()  # could be a name
    NUMBER = auto()
    SHORT_NUMBER = auto()  # a room's only beside its name; otherwise that of a tread, a note or a length
    AREA = auto()
    NOTE = auto()  # describes construction


NUMBER_KINDS = (LineKind.NUMBER, LineKind.SHORT_NUMBER)


@dataclass(frozen=True)
class TextLine:
    """One line of text that may be part of a room's label."""

    kind: LineKind
    content: str
    centre: complex
    direction: complex
    height: float
    width: float
    area_m2: float | None = None

    @property
    def identifies_room(self) -> bool:
        """Whether the line alone shows that its space is a room."""
        return self.kind in (LineKind.ROOM_NAME, LineKind.NUMBER, LineKind.AREA)


@dataclass(frozen=True)
class RoomLabel:
    """What is printed in one room."""

    names: tuple[str, ...]
    number: str | None
    area_m2: float | None


def parse_text_lines(texts: Texts) -> list[TextLine]:
    """Return the lines of `texts` that may belong to room labels."""
    lines = []
    columns = (texts.content, to_complex(texts.position), texts.height, np.exp(1j * texts.angle))
    for content, position, height, direction in zip(*(column.tolist() for column in columns), strict=True):
        for index, line in enumerate(content.splitlines()):
            for kind, text, area in _classify_line(line):
                width = height * sum(1 if unicodedata.east_asian_width(c) == "W" else CHARACTER_WIDTH for c in line)
                centre = position + direction * complex(width / 2, height * (0.5 - index * LINE_SPACING))
                lines.append(TextLine(kind, text, centre, direction, height, width, area))
    # Text is often drawn twice at one position. A number that recurs elsewhere marks a type or a finish, not a room.
    lines = list({(line.content, np.round(line.centre / max(line.height, 1))): line for line in lines}.values())
    counts = Counter(line.content for line in lines)
    return [line for line in lines if line.kind not in NUMBER_KINDS or counts[line.content] <= MAX_NUMBER_REPEATS]


def build_label(lines: list[TextLine]) -> RoomLabel:
    """Select the names, number and area among the `lines` inside one room.

    Stacked lines form one name. Names with a word of the vocabulary take precedence; otherwise the largest text wins.
    """
    blocks: list[list[TextLine]] = []
    words = [line for line in lines if line.kind not in (*NUMBER_KINDS, LineKind.AREA)]
    for line in sorted(words, key=lambda line: -(line.centre / line.direction).imag):
        if block := next((block for block in blocks if _is_below(line, block[-1])), None):
            block.append(line)
        else:
            blocks.append([line])
    blocks = [block for block in blocks if block[0].kind != LineKind.NOTE]
    blocks = [[line for line in block if line.kind != LineKind.NOTE] for block in blocks]
    named = [block for block in blocks if any(line.kind == LineKind.ROOM_NAME for line in block)]
    if named:
        largest = max(block[0].height for block in named)
        named = [block for block in named if block[0].height > 0.6 * largest]
    else:
        named = sorted((block for block in blocks if len(block) <= 3), key=lambda block: -block[0].height)[:1]
    names = tuple(dict.fromkeys(" ".join(line.content for line in block[:4]) for block in named))

    anchors = [line for block in named for line in block]
    numbers = [
        line for line in lines if line.kind == LineKind.NUMBER or (anchors and line.kind == LineKind.SHORT_NUMBER)
    ]
    numbers = _select_adjacent(numbers, anchors) if anchors else sorted(numbers, key=lambda line: -line.height)
    anchors += numbers[:1]
    area_lines = [line for line in lines if line.kind == LineKind.AREA]
    areas = [line.area_m2 or 0 for line in (_select_adjacent(area_lines, anchors) if anchors else area_lines)]
    # The areas of open-plan zones add up to that of the room only if every zone has one.
    area = sum(areas) if len(areas) == max(len(named), 1) else 0
    return RoomLabel(names, numbers[0].content if numbers else None, area or None)


def _select_adjacent(lines: list[TextLine], anchors: list[TextLine]) -> list[TextLine]:
    """Return those of `lines` that are above, below or beside one of `anchors`, nearest first."""

    def measure_gap(line: TextLine, anchor: TextLine) -> float:
        offset = (line.centre - anchor.centre) / anchor.direction
        gap = 2 * max(abs(offset.real) - (line.width + anchor.width) / 2, 0) + abs(offset.imag)
        return gap / max(anchor.height, line.height, 1) if abs(line.direction - anchor.direction) < 0.1 else np.inf

    gaps = {line: min(measure_gap(line, anchor) for anchor in anchors) for line in lines}
    return sorted((line for line in lines if gaps[line] < MAX_LABEL_DISTANCE), key=gaps.__getitem__)


def matches_names(label: RoomLabel, key: str) -> bool:
    """Return whether `label` has names, and each has a stem under `key` in words.toml and none of `indoor_stems`."""
    stems, indoor_stems = _compile_stems(key), _compile_stems("indoor_stems")
    names = [_fold_text(name) for name in label.names]
    return bool(names) and all(stems.search(name) and not indoor_stems.search(name) for name in names)


def _is_below(line: TextLine, above: TextLine) -> bool:
    offset = (line.centre - above.centre) / above.direction
    is_stacked = -offset.imag < MAX_LINE_DISTANCE * above.height and abs(offset.real) < (line.width + above.width) / 2
    return (
        is_stacked
        and abs(line.direction - above.direction) < 0.1
        and abs(line.height - above.height) <= 0.15 * above.height
    )


@lru_cache(maxsize=4096)
def _classify_line(line: str) -> tuple[tuple[LineKind, str, float | None], ...]:
    """Split `line` into its area, number and name, each with its kind, text and value in square metres."""
    if len(line) > 3 * MAX_NAME_LENGTH:
        return ()
    line = " ".join(unicodedata.normalize("NFKC", line).split())
    parts: list[tuple[LineKind, str, float | None]] = []
    if match := AREA.search(line):
        parts.append((LineKind.AREA, match[0], _parse_area(match[1], is_metric=bool(match["metric"]))))
    line = SIZE.sub("", AREA.sub("", line)).replace("()", "").strip(" :=-,")
    vocabulary = _load_words()
    folded = _fold_text(line)
    words = re.findall(r"[^\W\d_]+", folded)
    is_room = not vocabulary["room_words"].isdisjoint(words) or bool(_compile_stems("room_stems").search(folded))
    if not is_room and NUMBER.fullmatch(line):
        kind = LineKind.SHORT_NUMBER if SHORT_NUMBER.fullmatch(line) else LineKind.NUMBER
        return tuple(parts) if NOT_NUMBER.fullmatch(line) else (*parts, (kind, line, None))
    if words and not is_room:  # The area is that of something else, such as a window or a flat.
        parts.clear()
    if not words or (not is_room and words[0] in vocabulary["note_words"]):
        return tuple(parts)
    if (
        len(words) > MAX_NAME_WORDS
        or len(line) > MAX_NAME_LENGTH
        or vocabulary["construction_words"].intersection(words)
    ):
        return (*parts, (LineKind.NOTE, line, None))
    letter_count = sum(map(len, words))
    is_word = max(map(len, words)) >= (2 if unicodedata.east_asian_width(words[0][0]) == "W" else 3)
    if not is_room and (not is_word or letter_count < 0.6 * len(line) or re.search("[=@%°Ø]", line)):
        return tuple(parts)
    if match := re.fullmatch(r"(\D*\w\D) (\w?\d{3,4}\w?)|(\w?\d{3,4}\w?) (\D+)", line):
        line = match[1] or match[4]
        parts.append((LineKind.NUMBER, match[2] or match[3], None))
    return (*parts, (LineKind.ROOM_NAME if is_room else LineKind.OTHER_NAME, line, None))


def _parse_area(number: str, is_metric: bool) -> float:
    """Convert `number` to square metres. The last separator is decimal, unless it is a comma before three digits."""
    *whole, last = re.split("[.,]", number)
    has_decimals = (bool(whole) and number[-4:-3] != ",") or (is_metric and len(whole) == 1 and len(whole[0]) > 1)
    value = float("".join(whole) + "." * has_decimals + last)
    return value if is_metric else value * M2_PER_SQUARE_FOOT


def _fold_text(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.casefold().translate({248: "o", 230: "ae", 322: "l"}))
    return "".join(character for character in decomposed if not unicodedata.combining(character))


@cache
def _compile_stems(key: str) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, _load_words()[key])))


@cache
def _load_words() -> dict[str, frozenset[str]]:
    tables = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
    return {key: frozenset(_fold_text(words).split()) for key, words in tables.items()}
