"""The status of a layer in a renovation: new, existing or to be demolished."""

import re
from dataclasses import replace

from planspot.core import Drawing, Status
from planspot.rules.table import NameTable
from planspot.rules.words import match_words, strip_xref_prefix

# The last field of a National CAD Standard name, as in A-DOOR-D or A-WALL-FULL-N.
_STATUS_FIELD = re.compile(r"[A-Z]{1,2}-[A-Z]{4}(?:-[A-Z0-9]{4}){0,2}-([NED])", re.IGNORECASE)
_STATUS_BY_FIELD = {"N": Status.NEW, "E": Status.EXISTING, "D": Status.DEMOLISH}


def assign_layer_statuses(drawing: Drawing, table: NameTable) -> Drawing:
    """Return a copy of `drawing` whose `layer_statuses` come from the user's rules in `table` and the layer names.

    A layer that a user's rule names in full is demolished only if that rule says so.
    """
    statuses: dict[str, Status] = {}
    for name in drawing.layers:
        status = _parse_status(name)
        rule = table.find_user_rule(name, drawing.source)
        if rule and rule.status is not None:
            status = rule.status
        elif rule and rule.is_exact and rule.class_match.labels and status == Status.DEMOLISH:
            status = Status.NONE
        if status != Status.NONE:
            statuses[name] = status
    return replace(drawing, layer_statuses=statuses)


def _parse_status(name: str) -> Status:
    if match := _STATUS_FIELD.fullmatch(strip_xref_prefix(name)):
        return _STATUS_BY_FIELD[match[1].upper()]
    # The order matters for a name such as "existing to be removed".
    candidates = (Status.DEMOLISH, Status.NEW, Status.EXISTING)
    return next((status for status in candidates if match_words([name], f"@{status.name}")[0]), Status.NONE)
