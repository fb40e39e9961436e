"""Word-level matching of layer and block names in any script."""

import re
import tomllib
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from planspot.core import Array

_XREF_PREFIX = re.compile(r"^.*(\||\$\d+\$)(?=.)")
# Revit names a block "Family - Type-id-View", and the view name is unrelated to the symbol's class.
_REVIT_VIEW = re.compile(r"(?<=.)-(\d{5,}|V\d+)-.*$")
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-zß-ÿа-я])(?=[A-ZÀ-ÞА-Я])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENTS = re.compile("[\u0300-\u036f]")
_CJK_TEXT = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_WORD = re.compile(r"[^\W\d_]+")
_TRANSLITERATION = str.maketrans({"ł": "l", "ı": "i", "ø": "o", "æ": "ae", "œ": "oe", "đ": "d"})


def strip_xref_prefix(name: str) -> str:
    """Return `name` without the prefix that an external reference adds."""
    return _XREF_PREFIX.sub("", name).strip()


def strip_name_affixes(name: str) -> str:
    """Return `name` without an external reference's prefix, and without the element id and view that Revit appends."""
    return _REVIT_VIEW.sub("", strip_xref_prefix(name))


@lru_cache(1 << 15)
def split_words(name: str) -> str:
    """Return `name` as normalised lower-case words with a space at each end: `A-Türen_01` gives ` a turen `."""
    return _remove_false_friends(f" {_fold_text(_CAMEL_CASE_BOUNDARY.sub(' ', strip_name_affixes(name)))} ")


@lru_cache(1 << 12)
def _remove_false_friends(text: str) -> str:
    for term in _get_entry_terms("false_friends"):
        text = text.replace(term, " ")
    return text


@cache
def parse_words(pattern: str) -> tuple[frozenset[str], ...]:
    """Return one set of alternative substrings of `split_words` per required group of `pattern`.

    `a, b + @c` requires a or b, and a term of the vocabulary entry c.

    Raises:
        ValueError: A term has no letters, or names an unknown vocabulary entry.
    """
    return tuple(frozenset(_parse_terms(group)) for group in pattern.split("+"))


def contains_any_term(words: str, terms: frozenset[str]) -> bool:
    return any(map(words.__contains__, terms))


def match_words(names: Sequence[str], pattern: str) -> Array:
    """Return whether each name matches `pattern`, which has the syntax of `parse_words`."""
    groups = parse_words(pattern)
    return np.array([all(contains_any_term(split_words(name), terms) for terms in groups) for name in names], bool)


def _fold_text(text: str) -> str:
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())).translate(_TRANSLITERATION)
    return " ".join(_WORD.findall(_CJK_TEXT.sub(r" \g<0> ", unicodedata.normalize("NFC", text))))


def _parse_terms(term_list: str) -> tuple[str, ...]:
    terms: list[str] = []
    for term in filter(None, map(str.strip, term_list.split(","))):
        if term.startswith("@"):
            terms += _get_entry_terms(term[1:].lower())
        elif not (folded := _fold_text(term)):
            raise ValueError(f"{term!r} has no letters")
        elif _CJK_TEXT.search(folded):
            terms.append(folded)
        else:
            terms.append(("" if term.startswith("*") else " ") + folded + ("" if term.endswith("*") else " "))
    return tuple(terms)


@cache
def _get_entry_terms(name: str) -> tuple[str, ...]:
    if name not in _load_vocabulary():
        raise ValueError(f"the vocabulary has no entry @{name}")
    return _parse_terms(_load_vocabulary()[name])


@cache
def _load_vocabulary() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8"))
