"""The propagation of a layer rule, and of its undo and redo, to the other drawings of a directory."""

from collections.abc import Callable
from pathlib import Path

from planspot.core import PlanspotError
from planspot.corrections import Edit, Journal, LayerRule


def propagate_rule(
    edit: Edit, rule: LayerRule, is_undo: bool, journal_path: Path, read_layer_names: Callable[[], set[str]]
) -> bool:
    """Apply or undo the layer rule of `edit` in one drawing, and return whether its journal was modified.

    A drawing that lacks the layer is left alone. An undo keeps the edits that were made after the rule.

    Args:
        edit: The edit in the drawing where the rule was made.
        rule: Its layer rule, which has a batch.
        is_undo: Whether the rule is withdrawn.
        journal_path: The drawing's journal.
        read_layer_names: Returns the case-folded names of the drawing's layers that have strokes.

    Raises:
        PlanspotError: The drawing was finished, or it or its journal is unreadable.
    """
    journal = Journal(journal_path)
    edits = journal.active_edits
    index = next((index for index, other in enumerate(edits) if other.layer and other.layer.batch == rule.batch), None)
    if (index is None) == is_undo:
        return False
    if not is_undo and rule.layer.casefold() not in read_layer_names():
        return False
    if any(other.finishes for other in edits[index:]):
        raise PlanspotError("it was finished")
    if not is_undo:
        journal.append_edit(Edit(edit.summary, layer=rule, new_class=edit.new_class))
    elif journal.done[-1] is edits[index or 0]:
        journal.append_undo()
    else:
        journal.append_edit(Edit(f"Withdraw: {edit.summary}", revokes=rule.batch))
    return True
