"""Matching of words in many languages, without case or accents."""

import re
import unicodedata

UNSPACED_SCRIPTS_START = "\u1100"  # Scripts from this code point on have no spaces between words.


def fold_text(text: str) -> str:
    """Remove case and accents from `text`."""
    return _strip_accents(text.casefold())


def normalise_line(line: str) -> str:
    """Fold `line` and close its letter spacing: "P L A N:" gives "plan"."""
    return re.sub(r"(?<=\b[^\W\d]) (?=[^\W\d]\b)", "", fold_text(line)).strip(" :.-")


def compile_words(words: list[str]) -> re.Pattern[str]:
    """Return a pattern for any of the regular expressions `words`: as a whole word, or anywhere in unspaced scripts."""
    spaced = "|".join(_strip_accents(word) for word in words if word < UNSPACED_SCRIPTS_START)
    unspaced = [word for word in words if word >= UNSPACED_SCRIPTS_START]
    return re.compile("|".join([rf"(?<![^\W\d])(?:{spaced})(?![^\W\d])", *unspaced]))


def _strip_accents(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text)
    return unicodedata.normalize("NFC", "".join(letter for letter in letters if not unicodedata.combining(letter)))
