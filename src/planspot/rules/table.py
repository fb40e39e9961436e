"""`NameTable`: ordered rules that map layer and block names to classes."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from planspot.core import UNKNOWN, Array, Diagnostic, Drawing, PlanspotError, Status, Taxonomy
from planspot.rules.words import contains_any_term, parse_words, split_words, strip_xref_prefix
from planspot.storage import read_rows

UNSCORED = "unscored"
DROP = "drop"
MAX_CACHED_NAMES = 50_000  # an archive has millions of names
MAX_LISTED_RULES = 10
BUILT_IN_PATH = Path(__file__).with_name("names.csv")
_NameMatcher = Callable[[str, str], object]
_HEADINGS = {name: name for name in ("name", "class", "applies_to", "match", "drawing", "layer_status")} | {
    "layer": "name"
}


@dataclass(frozen=True)
class ClassMatch:
    """The classes that a name allows, most probable first. With none, the name is known but unscored."""

    labels: tuple[int, ...]
    kind: int = UNKNOWN
    is_dropped: bool = False  # Datasets omit the strokes. Elsewhere they are unscored.

    @staticmethod
    def from_text(text: str, taxonomy: Taxonomy) -> "ClassMatch":
        """Parse a class, a kind, a choice such as `door|window`, `unscored` or `drop`."""
        known = {name.lower(): name for name in (*taxonomy.names, *taxonomy.kinds)}
        names = [re.sub(r"[\s-]+", "_", name.strip().lower()) for name in re.split(r"[|/,;]", text) if name.strip()]
        if names == [UNSCORED] or (names == [DROP] and DROP not in known):
            return ClassMatch((), is_dropped=names == [DROP])
        pairs = [taxonomy.resolve(known.get(name, name)) for name in names or [text]]
        return ClassMatch(
            tuple(dict.fromkeys(label for label, _ in pairs)), pairs[0][1] if len(pairs) == 1 else UNKNOWN
        )

    def format_classes(self, taxonomy: Taxonomy) -> str:
        """Return the text that `from_text` parses."""
        if self.kind != UNKNOWN:
            return taxonomy.kinds[self.kind]
        return "|".join(taxonomy.names[label] for label in self.labels) or (DROP if self.is_dropped else UNSCORED)


@dataclass(frozen=True)
class Rule:
    """One row of a name table. docs/rules.md describes the columns."""

    pattern: str
    class_match: ClassMatch
    applies_to: str = "layer"  # layer, block or any
    match: str = "name"  # name, words or regex
    drawing: str = ""  # if given, the rule applies only to paths with this suffix
    is_built_in: bool = False
    status: Status | None = None  # None if the row does not give one

    def __post_init__(self) -> None:
        if self.applies_to not in ("layer", "block", "any"):
            raise ValueError(f"applies_to is {self.applies_to!r}, but must be layer, block or any")
        if self.match not in ("name", "words", "regex"):
            raise ValueError(f"match is {self.match!r}, but must be name, words or regex")
        if self.match == "words":
            parse_words(self.pattern)
        elif not self.is_exact:
            _compile_matcher(self.match, self.pattern)

    @property
    def is_exact(self) -> bool:
        return self.match == "name" and "*" not in self.pattern

    def applies_to_file(self, source: Path | None) -> bool:
        if not self.drawing:
            return True
        if source is None:
            return False
        path, path_suffix = _normalise_path(str(source)), _normalise_path(self.drawing)
        return (
            fnmatchcase(path, "*" + path_suffix.replace("[", "[[]"))
            if "*" in path_suffix
            else path.endswith(path_suffix)
        )


@dataclass(frozen=True)
class ClassMatches:
    """The matches of n names as arrays of n + 1 rows. The last row matches nothing, so index -1 is valid."""

    known: Array
    label: Array  # the most probable class
    kind: Array
    choices: Array
    is_override: Array  # whether a user's rule gives classes, other than those that the built-in table gives


@dataclass(frozen=True, eq=False)
class NameTable:
    """An ordered list of rules, of which the first match applies.

    >>> table = NameTable.default()
    >>> table.match_layer("A-DOOR-FRAM").format_classes(table.taxonomy)
    'door'
    """

    rules: tuple[Rule, ...]
    taxonomy: Taxonomy = field(default_factory=Taxonomy.default)

    @staticmethod
    @cache
    def default(taxonomy: Taxonomy | None = None) -> "NameTable":
        """Return the taxonomy's standard layers, followed by the built-in rules whose classes it has."""
        taxonomy = taxonomy or Taxonomy.default()
        standard = [
            Rule(entry.layer, ClassMatch((label,)), is_built_in=True) for label, entry in enumerate(taxonomy.classes)
        ]
        return NameTable((*standard, *_read_rules(BUILT_IN_PATH, taxonomy, built_in=True)), taxonomy)

    @staticmethod
    def load(path: Path | str, taxonomy: Taxonomy | None = None) -> "NameTable":
        """Return the rules of a CSV file, followed by the built-in rules.

        Raises:
            PlanspotError: The file is missing or unreadable, or a row is invalid. The message gives the line.
        """
        built_in = NameTable.default(taxonomy)
        return built_in.prepend_rules(_read_rules(Path(path), built_in.taxonomy))

    def prepend_rules(self, rules: Sequence[Rule]) -> "NameTable":
        """Return a table in which `rules` take precedence over this table's."""
        return NameTable((*rules, *self.rules), self.taxonomy)

    def __reduce__(self) -> tuple[type, tuple]:
        return NameTable, (self.rules, self.taxonomy)  # omits the caches

    def match_layer(self, name: str, source: Path | None = None) -> ClassMatch | None:
        """Return the classes of the layer `name` in the file `source`, or None if no rule matches."""
        return self._find_match("layer", name, source)

    def match_block(self, name: str, source: Path | None = None) -> ClassMatch | None:
        return self._find_match("block", name, source)

    def find_user_rule(self, layer_name: str, source: Path | None = None) -> Rule | None:
        """Return the first rule that matches a layer of the file `source` and is not built in."""
        rules = self._find_rules("layer", layer_name)
        return next((rule for rule in rules if not rule.is_built_in and rule.applies_to_file(source)), None)

    def match_layers(self, drawing: Drawing) -> ClassMatches:
        return self._match_names("layer", drawing.layers, drawing.source)

    def match_blocks(self, drawing: Drawing) -> ClassMatches:
        return self._match_names("block", drawing.blocks, drawing.source)

    def match_texts(self, contents: Sequence[str]) -> ClassMatches:
        """Return the classes that texts on or beside a symbol imply. They are read as block names are."""
        return self._match_names("block", contents, None)

    def find_unused_names(self, names: Iterable[str], block_names: Iterable[str] | None = None) -> tuple[str, ...]:
        """Return the names and patterns of the user's rules that match nothing.

        Args:
            names: The layer names or, without `block_names`, the names of both layers and blocks.
            block_names: The block names.
        """
        user_table = NameTable(tuple(rule for rule in self.rules if not rule.is_built_in), self.taxonomy)
        if not user_table.rules:
            return ()
        layer_names = set(names)
        typed_names = {"layer": layer_names, "block": layer_names if block_names is None else set(block_names)}
        used = {
            rule
            for name_type, candidates in typed_names.items()
            for name in candidates
            for rule in user_table._find_rules(name_type, name)
        }
        return tuple(dict.fromkeys(rule.pattern for rule in user_table.rules if rule not in used))

    def report_unused_rules(self, layer_names: Iterable[str], block_names: Iterable[str]) -> list[Diagnostic]:
        """Return a diagnostic that lists the user's rules that match none of the names, if there are any."""
        unused = self.find_unused_names(layer_names, block_names)
        if not unused:
            return []
        listing = ", ".join(map(repr, unused[:MAX_LISTED_RULES]))
        if len(unused) > MAX_LISTED_RULES:
            listing += f" and {len(unused) - MAX_LISTED_RULES:,} more"
        template = "No visible layer or block matches these rows of `layers`: {listing}. Check spelling and encoding."
        return [Diagnostic("unused_name_rules", template, listing=listing)]

    def _match_names(self, name_type: str, names: Sequence[str], source: Path | None) -> ClassMatches:
        class_matches = [self._find_match(name_type, name, source) for name in names]
        is_override = [
            bool(match and match.labels and match != self._find_match(name_type, name, source, built_in_only=True))
            for name, match in zip(names, class_matches, strict=True)
        ]
        row_count = len(class_matches) + 1
        label, kind = np.full((2, row_count), UNKNOWN, np.int32)
        choices = np.zeros((row_count, len(self.taxonomy)), bool)
        for row, class_match in enumerate(class_matches):
            if class_match and class_match.labels:
                label[row], kind[row] = class_match.labels[0], class_match.kind
                choices[row, list(class_match.labels)] = True
        known = np.array([class_match is not None for class_match in (*class_matches, None)])
        return ClassMatches(known, label, kind, choices, np.array([*is_override, False]))

    def _find_match(
        self, name_type: str, name: str, source: Path | None, built_in_only: bool = False
    ) -> ClassMatch | None:
        if (name_type, name) not in self._rules_by_name:
            if len(self._rules_by_name) > MAX_CACHED_NAMES:
                self._rules_by_name.clear()
                self._rows_by_words.clear()
            self._rules_by_name[name_type, name] = self._find_rules(name_type, name)
        rules = (rule for rule in self._rules_by_name[name_type, name] if rule.is_built_in or not built_in_only)
        return next((rule.class_match for rule in rules if rule.applies_to_file(source)), None)

    def _find_rules(self, name_type: str, name: str) -> list[Rule]:
        exact, patterns = self._index
        local_name = strip_xref_prefix(name)
        rows = [row for key in _list_spellings(name) for row in exact.get(key, ())]
        rows += [row for row, matcher in patterns[name_type] if matcher(name, local_name)]
        rows += self._find_word_rows(split_words(name))
        return [self.rules[row] for row in sorted(rows) if self.rules[row].applies_to in (name_type, "any")]

    def _find_word_rows(self, words: str) -> list[int]:
        # Thousands of block names often differ only in their digits, and so have the same words.
        if words not in self._rows_by_words:
            word_groups = self._word_groups
            is_present = {
                terms: contains_any_term(words, terms)
                for terms in {terms for groups in word_groups.values() for terms in groups}
            }
            self._rows_by_words[words] = [
                row for row, groups in word_groups.items() if all(map(is_present.get, groups))
            ]
        return self._rows_by_words[words]

    @cached_property
    def _index(self) -> tuple[dict[str, list[int]], dict[str, list[tuple[int, _NameMatcher]]]]:
        """The rule indices per exact name, and the wildcard and regex matchers for layers and for blocks."""
        exact: dict[str, list[int]] = {}
        patterns: dict[str, list[tuple[int, _NameMatcher]]] = {"layer": [], "block": []}
        for row, rule in enumerate(self.rules):
            if rule.is_exact:
                exact.setdefault(_normalise_name(rule.pattern), []).append(row)
            elif rule.match != "words":
                for name_type in patterns if rule.applies_to == "any" else [rule.applies_to]:
                    patterns[name_type].append((row, _compile_matcher(rule.match, rule.pattern)))
        return exact, patterns

    @cached_property
    def _word_groups(self) -> dict[int, tuple[frozenset[str], ...]]:
        return {row: parse_words(rule.pattern) for row, rule in enumerate(self.rules) if rule.match == "words"}

    @cached_property
    def _rules_by_name(self) -> dict[tuple[str, str], list[Rule]]:
        return {}

    @cached_property
    def _rows_by_words(self) -> dict[str, list[int]]:
        return {}


def select_classes(taxonomy: Taxonomy, *names: str) -> Array:
    """Return a mask, shape (class_count,), of the classes whose name or group is in `names`."""
    return np.array([entry.name in names or entry.group in names for entry in taxonomy.classes])


def allows_only(choices: Array, classes: Array) -> Array:
    """Return whether each row of `choices` allows at least one class of the mask `classes`, and no other."""
    return np.asarray(choices.any(1) & ~choices[:, ~classes].any(1))


def _normalise_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _list_spellings(name: str) -> set[str]:
    """Return the spellings that match `name` in a rule. Spreadsheets convert the name 007 to 7."""
    local_name = strip_xref_prefix(name)
    return {
        _normalise_name(name),
        _normalise_name(local_name),
        local_name.lstrip("0") if local_name.isdigit() else _normalise_name(local_name),
    }


@cache
def _normalise_path(path: str) -> str:
    return "/" + _normalise_name(path).replace("\\", "/").lstrip("/")


@cache
def _compile_matcher(match: str, pattern: str) -> _NameMatcher:
    """Return a predicate of a name with and without its xref prefix."""
    if match == "regex":
        expression = re.compile(pattern, re.IGNORECASE)
        return lambda _, local_name: expression.search(local_name)
    wildcard = re.compile(".*".join(map(re.escape, _normalise_name(pattern).split("*"))))
    return lambda name, local_name: (
        wildcard.fullmatch(_normalise_name(name)) or wildcard.fullmatch(_normalise_name(local_name))
    )


def _read_rules(path: Path, taxonomy: Taxonomy, built_in: bool = False) -> list[Rule]:
    rules = []
    for line, cells in read_rows(path, _HEADINGS, ("name", "class"), "utf-8" if built_in else None):
        if not cells["class"]:
            continue
        try:
            if not cells["name"]:
                raise ValueError("the row has a class but no name")
            options: dict[str, Any] = {
                key: cells[key].lower() for key in ("applies_to", "match", "drawing") if cells.get(key)
            }
            if status := cells.get("layer_status"):
                if status.upper() not in Status.__members__:
                    raise ValueError(f"layer_status is {status!r}, but must be new, existing, demolish or none")
                options["status"] = Status[status.upper()]
            rules.append(
                Rule(cells["name"], ClassMatch.from_text(cells["class"], taxonomy), **options, is_built_in=built_in)
            )
        except (PlanspotError, ValueError, re.error) as error:
            # A user's taxonomy need not have every class that the built-in rows name.
            if not (built_in and isinstance(error, PlanspotError)):
                raise PlanspotError(f"{path}: line {line}: {error}") from error
    return rules
