"""Decide which optional content of a PDF is shown."""

from typing import Any

from planspot.readers.limits import MAX_DEPTH
from planspot.readers.pdf.streams import get_entry, get_items


class OptionalContent:
    """The default configuration of the optional-content groups in the catalog `root`."""

    def __init__(self, root: Any) -> None:
        view = get_entry(get_entry(root, "/OCProperties", {}), "/D", {})
        self._is_on_by_default = get_entry(view, "/BaseState", "/ON") != "/OFF"
        self._states = {id(group): key == "/ON" for key in ("/ON", "/OFF") for group in get_items(view, key)}
        self._expressions: dict[int, bool] = {}

    def is_visible(self, entry: Any) -> bool:
        """Return whether the content of a group or membership dictionary is shown both on screen and in print."""
        if get_entry(entry, "/Type", "") != "/OCMD":
            usage = get_entry(entry, "/Usage", {})
            states = [get_entry(get_entry(usage, use, {}), f"{use}State", "/ON") for use in ("/View", "/Print")]
            return not entry or (self._states.get(id(entry), self._is_on_by_default) and "/OFF" not in states)
        if expression := get_entry(entry, "/VE", None):
            return self._evaluate_expression(expression, 0)
        are_on = [self.is_visible(group) for group in _get_groups(entry)]
        policies = {"/AllOn": all(are_on), "/AnyOff": not all(are_on), "/AllOff": not any(are_on)}
        return not are_on or policies.get(get_entry(entry, "/P", ""), any(are_on))

    def get_name(self, entry: Any) -> str:
        """Return the name of a group, or of the first visible group of a membership dictionary."""
        groups = _get_groups(entry) if get_entry(entry, "/Type", "") == "/OCMD" else [entry]
        return next((str(get_entry(group, "/Name", "")) for group in groups if self.is_visible(group)), "")

    def _evaluate_expression(self, expression: Any, depth: int) -> bool:
        if not isinstance(expression, list):
            return get_entry(expression, "/Type", "") == "/OCMD" or self.is_visible(expression)
        if id(expression) not in self._expressions and depth < MAX_DEPTH:
            values = [self._evaluate_expression(operand.get_object(), depth + 1) for operand in expression[1:]]
            self._expressions[id(expression)] = {"/And": all(values), "/Or": any(values)}.get(
                expression[0], not any(values)
            )
        return self._expressions.get(id(expression), False)


def _get_groups(membership: Any) -> list[Any]:
    groups = get_items(membership, "/OCGs")
    return [group for group in groups if isinstance(group, dict) and get_entry(group, "/Type", "") != "/OCMD"]
