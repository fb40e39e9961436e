"""The floors that a view's title names."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from planspot.analysis.views.text_patterns import compile_words, fold_text, normalise_line

MAX_FLOOR_NUMBER = 200
MAX_FLOOR_COUNT = 100
SCALE_NOTE = re.compile(
    r"[(\[]?(?:\b(?:scale|esc(?:ala)?|[ms])\W*)?(?:\b1 ?[:/] ?\d{2,4}\b|[\d/]+\" ?= ?1'[-0\" ]*)[)\]]?", re.I
)
HEIGHT = re.compile(r"(?:[+±]|(?<!\S)-|отм\W*) ?\d{1,3}[.,]\d{2,3}\b")
VIEW_NUMBER = re.compile(r"^\d+\.? (?=floor plan|planta)")
IDEOGRAPHIC_DIGITS = "一二三四五六七八九"
IDEOGRAPHIC_NUMBER = re.compile(f"([{IDEOGRAPHIC_DIGITS}]?十)?([{IDEOGRAPHIC_DIGITS}])?")


@dataclass(frozen=True)
class Level:
    """The floors that a title names.

    Attributes:
        numbers: The floor numbers as written, in ascending order: 0 is the ground floor and -1 the first basement.
            Empty if the title gives none.
        name: An identifier of a floor that has no number, such as "mezzanine" or "+3.3"; otherwise "".
        building: An identifier of the building or wing, such as "b" for "Block B"; otherwise "".
    """

    numbers: tuple[int, ...] = ()
    name: str = ""
    building: str = ""

    @property
    def is_known(self) -> bool:
        """Whether the title names a floor."""
        return bool(self.numbers or self.name)

    def is_same(self, other: "Level") -> bool:
        """Return whether both titles name a floor in common."""
        return self.is_known and other.is_known and not self.is_different(other)

    def is_different(self, other: "Level") -> bool:
        """Return whether the titles name different floors or buildings."""
        if self.building and other.building and self.building != other.building:
            return True
        if self.numbers and other.numbers:
            return self.name != other.name or not set(self.numbers) & set(other.numbers)
        return self.is_known and other.is_known and self.name != other.name


@lru_cache(maxsize=4096)
def parse_level(title: str) -> Level:
    """Return the floors that `title` names, such as 2, 3, 4 and 5 for "Typical floor (2 to 5)"."""
    patterns = _load_patterns()
    text = normalise_line(remove_scale_note(title)).replace("_", " ")
    text = patterns["other_numbers"].sub("", VIEW_NUMBER.sub("", text))
    building = ""
    if match := patterns["building"].search(text):
        building = next(group for group in match.groups() if group)
        text = f"{text[: match.start()]} {text[match.end() :]}"
    name = next((name for name, pattern in patterns["names"] if pattern.search(text)), "")
    height = HEIGHT.search(text)
    text = IDEOGRAPHIC_NUMBER.sub(_convert_ideographs, HEIGHT.sub("", text))
    text = patterns["ground"].sub("0th", text)
    for number, pattern in patterns["ordinals"]:
        text = pattern.sub(f"{number}th", text)
    match = patterns["floors"].search(text)
    numbers = _expand_numbers(next(filter(None, match.groups())), patterns["range"]) if match else set()
    if name == "basement":
        numbers = {-abs(number) for number in numbers - {0} or {1}}
    elif name == "ground" and not match:
        numbers = {0}
    if not numbers and not name and height:
        name = f"{float(re.sub(r'[^-0-9.]', '', height[0].replace(',', '.')).lstrip('.')):+g}"
    is_implied = name in ("basement", "ground") or (name == "typical" and numbers)
    return Level(tuple(sorted(numbers)), "" if is_implied else name, building)


def remove_scale_note(title: str) -> str:
    """Return `title` without a note such as "Scale 1:100"."""
    return " ".join(SCALE_NOTE.sub(" ", title).split()).strip(" -–,:")


def _convert_ideographs(match: re.Match[str]) -> str:
    tens, units = match.groups()
    if not match[0]:
        return ""
    ten_count = max(IDEOGRAPHIC_DIGITS.find(tens[0]) + 1, 1) if tens else 0
    return str(10 * ten_count + (IDEOGRAPHIC_DIGITS.index(units) + 1 if units else 0))


def _expand_numbers(text: str, range_pattern: re.Pattern[str]) -> set[int]:
    """Return the numbers of a list such as "2nd-5th, 7th"; an empty set if they are implausible as floors."""
    parts = re.split(r"(\d+)", text)
    values = [int(value) for value in parts[1::2]]
    values[0] *= -1 if parts[0] == "-" else 1
    numbers = set(values)
    for low, separator, high in zip(values, parts[2::2], values[1:], strict=False):
        if range_pattern.search(separator):
            if high <= low:  # "Level 3 - 1" has a part number, and "12-05-20" is a date.
                return set() if len(values) > 2 or parts[3].startswith("0") else {values[0]}
            numbers.update(range(low, high))
    return numbers if max(numbers) <= MAX_FLOOR_NUMBER and len(numbers) <= MAX_FLOOR_COUNT else set()


@cache
def _load_patterns() -> dict[str, Any]:
    tables = tomllib.loads(Path(__file__).with_name("levels.toml").read_text(encoding="utf-8"))
    floor, suffix, to, conjunction, plan = (
        fold_text("|".join(tables[key])) for key in ("floor", "suffixes", "range", "list", "plan")
    )
    number = rf"\d{{1,3}}(?!\d|[.,]\d{{2}}\b)(?: ?(?:{suffix})(?![a-zа-я]))?"
    continuation = rf"(?: ?(?:{floor})? ?(?:{to}|{conjunction}) ?(?:(?:{floor}) ?)?{number})"
    return {
        "floors": re.compile(
            rf"(?<![\w.-])({number}{continuation}*) ?(?:{floor})(?![a-zа-я])(?! ?\d)"
            rf"|(?<![a-zа-я])(?:{floor})(?:(?: (?:{plan}))*[ :(-]*({number}{continuation}+)|[ .:#]*(-?{number}))"
            rf"|(?<![\da-z])({number}{continuation}*)(?=[层層階楼층])"
        ),
        "ground": re.compile(rf"\b(?:ground|terreo)(?= (?:(?:{floor}) )?(?:{to}|{conjunction}) )"),
        "range": re.compile(rf"(?<![a-zа-я])(?:{to})(?![a-zа-я])|[-–~〜]"),
        "other_numbers": re.compile("|".join(tables["other_numbers"])),
        "building": re.compile(fold_text("|".join(tables["building"]))),
        "names": [(name, compile_words(words)) for name, words in tables["names"].items()],
        "ordinals": [(index, compile_words(words)) for index, words in enumerate(tables["ordinals"], 1)],
    }
