"""The lines of a drawing's texts, with the separately placed parts of each tag joined."""

import re
import unicodedata
from dataclasses import dataclass, replace

import numpy as np

from planspot.analysis.rooms.labels import CHARACTER_WIDTH, LINE_SPACING
from planspot.analysis.symbols.size_notation import normalise_quotes
from planspot.analysis.walls.edges import to_complex
from planspot.core import Array, Texts

MAX_LINE_LENGTH = 80  # Longer lines are notes.
NEIGHBOUR_COUNT = 8
# The remaining distances are multiples of the text height.
MAX_FRAGMENT_GAP = 1.1
MAX_BASELINE_OFFSET = 0.4
MAX_STACK_DISTANCE = 2.3

_PREFIX = re.compile(r"[A-ZА-Я]{1,4}[甲乙丙]?[-.]?|[甲乙丙]")
_NUMBER = re.compile(r"-?\d{1,6}[A-Za-z]?")
_GRADE = re.compile(r"[甲乙丙]\d*")  # the fire rating in a Chinese door tag
_LENGTH = re.compile(r"[1-9]\d{1,3}(?:[.,]5)?|\d?[.,]\d{2,3}")


@dataclass(frozen=True, eq=False)
class Line:
    """One line of text. Points are complex numbers, in millimetres."""

    content: str
    start: complex  # left end of the baseline
    direction: complex
    width: float  # estimated from the number of characters
    height: float
    layer: int
    is_stacked_size: bool = False  # joined from a width printed above a height

    @property
    def centre(self) -> complex:
        return self.start + self.direction * complex(self.width, self.height) / 2


def split_lines(texts: Texts) -> list[Line]:
    """Return the distinct short lines of `texts`, with normalised characters and spaces."""
    lines = {}
    columns = (texts.content, to_complex(texts.position), np.exp(1j * texts.angle), texts.height, texts.layer)
    for content, position, direction, height, layer in zip(*(column.tolist() for column in columns), strict=True):
        for index, raw_line in enumerate(content.splitlines() if height > 0 else ()):
            text = " ".join(unicodedata.normalize("NFKC", normalise_quotes(raw_line)).split())
            if 0 < len(text) <= MAX_LINE_LENGTH:
                start = position - 1j * direction * height * index * LINE_SPACING
                wide_count = 0 if text.isascii() else sum(unicodedata.east_asian_width(c) == "W" for c in text)
                width = height * (CHARACTER_WIDTH * (len(text) - wide_count) + wide_count)
                lines[text, round(start.real), round(start.imag)] = Line(text, start, direction, width, height, layer)
    return list(lines.values())


def join_fragments(lines: list[Line]) -> list[Line]:
    """Join a prefix to the number that follows it ("FM", "乙", "1021"), or that is stacked with it ("JV" over "2")."""
    for _ in range(2):  # A tag has at most three parts.
        lines = _join_pairs(lines, _PREFIX, (_NUMBER, _GRADE), is_stacked=False)
    return _join_pairs(lines, _PREFIX, (_NUMBER,), is_stacked=True)


def find_stacked_sizes(lines: list[Line]) -> list[Line]:
    """Return a line such as "80/210" for each number that is printed above another."""
    numbers = [line for line in lines if _LENGTH.fullmatch(line.content)]
    return [
        replace(_stack_lines(upper, lower, "/"), is_stacked_size=True)
        for upper, lower in _find_pairs(numbers, numbers, is_stacked=True)
        if ((upper.centre - lower.centre) / upper.direction).imag > 0 and upper.content != lower.content
    ]


def get_centres(lines: list[Line]) -> Array:
    """Return the centre of each line, shape (n, 2)."""
    return np.array([line.centre for line in lines], complex).view(float).reshape(-1, 2)


def _join_pairs(
    lines: list[Line], first: re.Pattern[str], seconds: tuple[re.Pattern[str], ...], is_stacked: bool
) -> list[Line]:
    prefixes = [line for line in lines if first.fullmatch(line.content)]
    suffixes = [line for line in lines if any(pattern.fullmatch(line.content) for pattern in seconds)]
    joined, used = [], set[Line]()
    for prefix, suffix in _find_pairs(prefixes, suffixes, is_stacked):
        if prefix not in used and suffix not in used:
            used |= {prefix, suffix}
            width = abs(suffix.start - prefix.start) + suffix.width
            inline = replace(prefix, content=prefix.content + suffix.content, width=width)
            joined.append(_stack_lines(prefix, suffix, " ") if is_stacked else inline)
    return [line for line in lines if line not in used] + joined


def _stack_lines(first: Line, second: Line, separator: str) -> Line:
    start = first.start + (second.centre - first.centre) / 2
    return replace(first, content=first.content + separator + second.content, start=start)


def _find_pairs(firsts: list[Line], seconds: list[Line], is_stacked: bool) -> list[tuple[Line, Line]]:
    """Return the pairs of adjacent lines that have one layer, direction and size, nearest first."""
    from scipy.spatial import KDTree

    if not firsts or not seconds:
        return []
    neighbour_count = min(NEIGHBOUR_COUNT, len(seconds))
    distances, neighbours = KDTree(get_centres(seconds)).query(get_centres(firsts), range(1, neighbour_count + 1))
    is_near = distances < np.array([line.width + 4 * line.height for line in firsts])[:, None]
    pairs = []
    for row, index in zip(np.nonzero(is_near)[0].tolist(), neighbours[is_near].tolist(), strict=True):
        first, second = firsts[row], seconds[index]
        is_similar = abs(first.direction - second.direction) < 0.1 and 0.7 < first.height / second.height < 1.4
        if first is second or first.layer != second.layer or not is_similar:
            continue
        if is_stacked:
            offset = (second.centre - first.centre) / first.direction / first.height
            is_adjacent = abs(offset.real) < 1 and 0.9 < abs(offset.imag) < MAX_STACK_DISTANCE
        else:
            offset = (second.start - first.start) / first.direction / first.height
            length = first.width / first.height
            is_adjacent = (
                abs(offset.imag) < MAX_BASELINE_OFFSET and 0.4 * length < offset.real < length + MAX_FRAGMENT_GAP
            )
        if is_adjacent:
            pairs.append((abs(offset), first, second))
    return [(first, second) for _, first, second in sorted(pairs, key=lambda pair: pair[0])]
