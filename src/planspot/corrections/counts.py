"""Storage of a named count as a correction, so that every later result includes it."""

from dataclasses import replace

from planspot.core import PlanspotError, Spotting, Taxonomy
from planspot.corrections.corrector import Corrector
from planspot.corrections.journal import Journal, get_corrections_path


def store_count(copies: Spotting) -> bool:
    """Append the symbols of `copies`, the result of a search with a name, to the corrections of its source file.

    Returns:
        False if the same count is already the last correction.

    Raises:
        PlanspotError: The drawing has no source file, or its corrections are damaged.
    """
    if not copies.drawing.source:
        raise PlanspotError("a count can only be stored for a drawing that was read from a file")
    parts = [(symbol.kind or symbol.name, True, symbol.rows) for symbol in copies.segments if symbol.id is not None]
    if not parts:
        return False
    name, built_in = parts[0][0], Taxonomy.default()
    edit = Corrector(copies).make_stroke_edit(f"Count {len(parts):,} as {name}", parts)
    edit = replace(edit, new_class="" if name in built_in.names + built_in.kinds else name)
    journal = Journal(get_corrections_path(copies.drawing.source))
    if is_new := journal.done[-1:] != [edit]:
        journal.append_edit(edit)
    return is_new
