"""Stored scales. They apply before the model runs, because its labels depend on true sizes."""

from collections.abc import Sequence
from dataclasses import replace

from planspot.core import Diagnostic, Drawing, Page, Scale
from planspot.core.pages import arrange_pages, get_placements, restore_file_layout
from planspot.corrections.edits import Edit, ScaleRule
from planspot.corrections.journal import read_edits
from planspot.scale import Source, report_scales, set_view_scale

OBSOLETE_DIAGNOSTICS = ("implausible_extent", "stale_scale_note")  # They describe the scale that a rule replaces.


def apply_stored_scales(drawing: Drawing) -> Drawing:
    """Resize `drawing` by the scales in its journal, unless `units` or `scale` gave it another one when it was read.

    Raises:
        PlanspotError: The journal is damaged or has a newer format.
    """
    edits = read_edits(drawing.source)
    rules = select_scale_rules(drawing, edits)
    if get_given_scale(drawing) not in (None, _get_last_given_scale(edits)) and _collect_rules(edits):
        parameter = "units" if drawing.scale.decided_by == Source.UNITS_OPTION else "scale"
        template = "`{parameter}` overrides the scale that was set in planspot review."
        drawing = drawing.add_diagnostics(Diagnostic("overridden_scale", template, parameter=parameter))
    return apply_scale_rules(drawing, rules)


def get_given_scale(drawing: Drawing) -> ScaleRule | None:
    """Return the scale of `drawing` as a rule if `units` or `scale` set it."""
    is_given = drawing.scale.decided_by in (Source.UNITS_OPTION, Source.SCALE_OPTION)
    return ScaleRule(drawing.scale.mm_per_unit, str(drawing.scale.decided_by)) if is_given else None


def select_scale_rules(drawing: Drawing, edits: Sequence[Edit]) -> list[ScaleRule]:
    """Return the rules of `edits` that apply to `drawing` as read.

    If `units` or `scale` set its scale, they are only those that were made after a review with the same value.
    """
    given = get_given_scale(drawing)
    if given is None:
        return _collect_rules(edits)
    return _collect_rules(edits)[1:] if given == _get_last_given_scale(edits) else []


def attach_given_scale(edit: Edit, drawing: Drawing, edits: Sequence[Edit]) -> Edit:
    """Return `edit` with the scale that `units` or `scale` gave `drawing`, unless `edits` already store it."""
    given = get_given_scale(drawing)
    return edit if given == _get_last_given_scale(edits) else replace(edit, given_scale=given)


def apply_scale_rules(drawing: Drawing, rules: Sequence[ScaleRule]) -> Drawing:
    """Apply `rules` in order. A rule for a page that was not read is skipped."""
    for rule in rules:
        if rule.scope != "view" or rule.anchor is None:
            drawing = _set_page_scales(drawing, rule)
        elif box := rule.anchor.locate_box(drawing):
            drawing = set_view_scale(drawing, box, rule.mm_per_unit)
    return report_scales(drawing) if rules else drawing


def _get_last_given_scale(edits: Sequence[Edit]) -> ScaleRule | None:
    return next((edit.given_scale for edit in reversed(edits) if edit.given_scale), None)


def _collect_rules(edits: Sequence[Edit]) -> list[ScaleRule]:
    """Return the last given scale, if any, and the rules after it."""
    rules: list[ScaleRule] = []
    for edit in edits:
        if edit.given_scale:
            rules = [edit.given_scale]
        if edit.scale:
            rules.append(edit.scale)
    return rules


def _set_page_scales(drawing: Drawing, rule: ScaleRule) -> Drawing:
    """Set the scale of one page, whose separately scaled views keep theirs, or of all pages and views."""
    scale = Scale(rule.mm_per_unit, rule.decided_by, hints=drawing.scale.hints)
    keeps_stretch = rule.decided_by == Source.MEASUREMENT

    def update_page(page: Page) -> Page:
        current = page.scale or drawing.scale
        if page.is_view or (rule.anchor and rule.anchor.page != page.number):
            return replace(page, scale=current)
        return replace(page, scale=replace(scale, stretch=current.stretch if keeps_stretch else 1.0))

    placements = [update_page(page) for page in get_placements(drawing) if rule.anchor or not page.is_view]
    resized = restore_file_layout(drawing).apply_scale(placements[0].scale or scale)
    if not rule.anchor or len(drawing.pages) < 2:
        resized = replace(
            resized, diagnostics=tuple(d for d in resized.diagnostics if d.code not in OBSOLETE_DIAGNOSTICS)
        )
    return arrange_pages(resized, placements) if drawing.placements else resized
