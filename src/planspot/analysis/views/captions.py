"""Classification of a drawing's texts as view titles and title block fields."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np

from planspot.analysis.views.kinds import OVERHEAD_KINDS
from planspot.analysis.views.levels import parse_level
from planspot.analysis.views.text_patterns import compile_words, normalise_line
from planspot.core import TEXT, Array, Texts
from planspot.core.geometry.boxes import contains

LETTER_WIDTH = 0.8  # fraction of the text height; font metrics are not read
MAX_LETTERS = 70
MAX_WORDS = 12
CACHE_SIZE = 8_192

Patterns = list[tuple[str, re.Pattern[str]]]


@dataclass(frozen=True)
class Captions:
    """Arrays with one row per text."""

    line: Array  # the first line of the text
    box: Array
    height: Array
    kind: Array  # the view kind that the line matches as a title, or ""
    field: Array  # the title block field that the line matches, or ""

    @staticmethod
    def from_texts(texts: Texts) -> "Captions":
        """Classify the first line of each text, and estimate its bounding box."""
        lines = [" ".join(content.strip().partition("\n")[0].split()) for content in texts.content.tolist()]
        categories = {line: (classify_title(line), _classify_field(line)) for line in set(lines)}
        kind, field = np.array([categories[line] for line in lines], TEXT).reshape(-1, 2).T
        line = np.array(lines, TEXT)
        along = np.c_[np.cos(texts.angle), np.sin(texts.angle)] * texts.height[:, None]
        across, up = along * LETTER_WIDTH * np.strings.str_len(line)[:, None], along[:, ::-1] * [-1, 1]
        corners = texts.position + np.stack([0 * up, up, across, across + up])
        return Captions(line, np.hstack([corners.min(0), corners.max(0)]), texts.height, kind, field)

    @cached_property
    def field_rows(self) -> Array:
        return np.flatnonzero(self.field != "")

    def count_fields_in(self, box: Array) -> int:
        """Count the distinct title block fields whose text starts in `box`."""
        return len(set(self.field[self.field_rows[contains(box, self.box[self.field_rows, :2])]].tolist()))

    def find_kinds(self, *kinds: str) -> Array:
        """Return the rows whose `kind` is in `kinds`."""
        return np.flatnonzero(np.logical_or.reduce([self.kind == kind for kind in kinds]))


@lru_cache(maxsize=CACHE_SIZE)
def classify_title(line: str, *, is_layer: bool = False) -> str:
    """Return the kind of view that `line` names; "storey" for the bare name of a floor, "note" or "" for other text.

    The name of a layer is matched as if it named a plan, so that "A-ROOF" gives "roof_plan".
    """
    words = _get_words(line.replace("_", " ") if is_layer else line)
    patterns = _load_patterns()
    kind = next((kind for kind, pattern in patterns["titles"] if pattern.search(words)), "")
    if kind in ("plan", "storey") or (is_layer and not kind):
        subject = next((subject for subject, pattern in patterns["subjects"] if pattern.search(words)), kind)
        # "Ground floor and site plan" is a floor plan.
        return kind if subject in OVERHEAD_KINDS and parse_level(line).numbers else subject
    return kind


@lru_cache(maxsize=CACHE_SIZE)
def find_cues(line: str) -> tuple[str, ...]:
    """Return the names of the groups of cue words that occur in `line`."""
    words = _get_words(line)
    return tuple(name for name, pattern in _load_patterns()["cues"] if pattern.search(words))


def _classify_field(line: str) -> str:
    words = _get_words(line)
    return next((field for field, pattern in _load_patterns()["fields"] if pattern.match(words)), "")


def _get_words(line: str) -> str:
    """Return the normalised `line`, or "" if it has no word or is too long to be a caption."""
    if len(line) > MAX_LETTERS or not re.search(r"[^\W\d]\s?[^\W\d]", line):
        return ""
    words = normalise_line(line)
    return words if words.count(" ") < MAX_WORDS else ""


@cache
def _load_patterns() -> dict[str, Patterns]:
    tables = tomllib.loads(Path(__file__).with_name("titles.toml").read_text(encoding="utf-8"))
    titles = [(entry["kind"], compile_words(entry["words"])) for entry in tables.pop("titles")]
    others = {name: [(key, compile_words(words)) for key, words in table.items()] for name, table in tables.items()}
    return {"titles": titles, **others}
