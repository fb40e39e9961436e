"""The warnings about a drawing's scales."""

from collections.abc import Iterator
from dataclasses import replace
from math import isclose

from planspot.core import Diagnostic, Drawing, Page, Scale
from planspot.scale.sources import Source, describe_scale
from planspot.scale.units import format_scale

SCALE_CODES = ("uncertain_scale", "mixed_page_scales", "guessed_page_scales", "view_scales", "stretched_page")
SCALE_TOLERANCE = 0.02  # Smaller relative differences are not reported.


def is_same_scale(left: Scale, right: Scale) -> bool:
    """Return whether two scales have the same values, whatever their bases."""
    return isclose(left.mm_per_unit, right.mm_per_unit) and isclose(left.stretch, right.stretch)


def report_scales(drawing: Drawing) -> Drawing:
    """Replace the diagnostics with SCALE_CODES by those that the drawing's current scales call for."""
    diagnostics = [diagnostic for diagnostic in drawing.diagnostics if diagnostic.code not in SCALE_CODES]
    pages = [(page, page.scale or drawing.scale) for page in drawing.placements if not page.is_view]
    views = [(page, page.scale or drawing.scale) for page in drawing.placements if page.is_view]
    if not all(isclose(scale.mm_per_unit, drawing.scale.mm_per_unit, rel_tol=SCALE_TOLERANCE) for _, scale in pages):
        template = "The pages differ in scale ({scales}), and each is read at its own."
        template += " Use `pages` with `scale` to set one."
        diagnostics.append(Diagnostic("mixed_page_scales", template, scales=_list_scales(pages)))
    elif not drawing.scale.is_guessed and (guessed := [(page, scale) for page, scale in pages if scale.is_guessed]):
        template = "Some pages state no scale ({scales}). Use `pages` with `scale` to set one."
        diagnostics.append(Diagnostic("guessed_page_scales", template, scales=_list_scales(guessed)))
    if views:
        template = "Views that differ in scale from their page are read at their own ({scales})."
        diagnostics.append(Diagnostic("view_scales", template, scales=_list_scales(views)))
    if stretched := [(page, scale) for page, scale in pages if scale.stretch != 1]:
        template = (
            "Page {page} was resized unequally: its scale is {scale}. Sizes are corrected there"
            + " and on {other_count} more of the pages" * (len(stretched) > 1)
            + "."
        )
        parameters = {"page": stretched[0][0].number, "scale": describe_scale(stretched[0][1])}
        diagnostics.append(Diagnostic("stretched_page", template, other_count=len(stretched) - 1, **parameters))
    if drawing.scale.is_guessed:
        diagnostics.append(make_uncertainty_diagnostic(drawing.scale))
    return replace(drawing, diagnostics=tuple(diagnostics))


def make_stale_note_diagnostics(notes: list[tuple[int, float | None, Scale]]) -> Iterator[Diagnostic]:
    """Yield one diagnostic if a stated scale overrides a note. `notes` has a page number, noted ratio and scale."""
    for page_number, ratio, scale in notes:
        if not ratio or scale.is_guessed or scale.stretch != 1:
            continue
        if not isclose(scale.mm_per_unit / ratio, scale.hints.paper_mm_per_unit or 0, rel_tol=SCALE_TOLERANCE):
            template = "A note on page {page} says 1:{ratio:g}, but the page is read at {scale}."
            yield Diagnostic("stale_scale_note", template, page=page_number, ratio=ratio, scale=describe_scale(scale))
            return


def make_uncertainty_diagnostic(scale: Scale) -> Diagnostic:
    """Report the scale in use, its basis, any conflicting header, its alternatives and the parameter to set."""
    header = scale.hints.header_mm_per_unit
    paper_unit = scale.hints.paper_mm_per_unit
    template = "Scale taken as {value}" if paper_unit else "Units taken as {value}"
    template += " by default" if scale.decided_by == Source.DEFAULT else " from {decided_by}"
    if header is None:
        template += ", as the file states none"
    elif not paper_unit and header != scale.mm_per_unit:
        template += ", though the header says {header}"
    if scale.alternatives:
        template += ". The evidence is split: it could be {alternatives}"
    return Diagnostic(
        "uncertain_scale",
        template + ". Set `{parameter}` if that is wrong.",
        value=format_scale(scale.mm_per_unit, paper_unit),
        decided_by=scale.decided_by,
        header=header and format_scale(header),
        alternatives=" or ".join(format_scale(value, paper_unit) for value in scale.alternatives),
        parameter="scale" if paper_unit else "units",
    )


def _list_scales(entries: list[tuple[Page, Scale]]) -> str:
    """Return a list such as "pages 1, 3 at 1:100; page 2 at 1:50, guessed"."""
    numbers_by_value: dict[str, dict[int, None]] = {}
    for page, scale in entries:
        value = format_scale(scale.mm_per_unit, scale.hints.paper_mm_per_unit) + ", guessed" * scale.is_guessed
        numbers_by_value.setdefault(value, {})[page.number] = None
    return "; ".join(
        f"page{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))} at {value}"
        for value, numbers in numbers_by_value.items()
    )
