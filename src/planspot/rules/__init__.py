"""Rule-based labelling: layer and block names give classes, and block references give instances."""

from planspot.rules.blocks import find_symbol_references, get_size_limits
from planspot.rules.compliance import SEVERITY, Check, Flag, flags
from planspot.rules.labelling import apply_user_rules, classify_by_origin, label
from planspot.rules.status import assign_layer_statuses
from planspot.rules.table import ClassMatch, ClassMatches, NameTable, Rule, allows_only, select_classes
from planspot.rules.words import match_words, strip_name_affixes, strip_xref_prefix

__all__ = [
    "SEVERITY",
    "Check",
    "ClassMatch",
    "ClassMatches",
    "Flag",
    "NameTable",
    "Rule",
    "allows_only",
    "apply_user_rules",
    "assign_layer_statuses",
    "classify_by_origin",
    "find_symbol_references",
    "flags",
    "get_size_limits",
    "label",
    "match_words",
    "select_classes",
    "strip_name_affixes",
    "strip_xref_prefix",
]
