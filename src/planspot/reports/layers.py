"""A page with a picture of each layer of an archive, for checking a proposed layer table."""

import base64
from html import escape

from planspot.datasets import LayerRow, LayerSurvey
from planspot.reports import markup

MAX_PICTURES = 2_000  # per section; the layers with the fewest strokes are omitted
SECTIONS = {
    "model": ("Proposed by the model", "These names match no rule. Check each class."),
    "": ("Without a class", "These names match no rule, and count against their drawings until they have a class."),
    "name": ("Known by name", "These names match a rule."),
}


def render_layer_page(title: str, survey: LayerSurvey) -> str:
    """Return a self-contained HTML page of the rows of `survey`, those that need checking first."""
    sections = []
    for proposed_by, (heading, note) in SECTIONS.items():
        if rows := [row for row in survey.rows if row.proposed_by == proposed_by]:
            note += f" The first {MAX_PICTURES:,} are shown." if len(rows) > MAX_PICTURES else ""
            gallery = markup.render_group("gallery layers", map(_render_layer, rows[:MAX_PICTURES]))
            sections.append(markup.render_section(f"{heading} ({len(rows):,})", note, gallery))
    subtitle = "Each layer is red: in its whole drawing on the left, and in a 10 m square on the right."
    return markup.render_document(title, subtitle, *sections)


def _render_layer(row: LayerRow) -> str:
    source = f"data:image/png;base64,{base64.b64encode(row.picture).decode()}"
    usage = f"only in {row.drawing}" if row.drawing else f"in {row.drawings:,} drawings, such as {row.example}"
    usage = f"in {row.example}" if row.drawings == 1 and not row.drawing else usage
    vote = f"<br>Model: {escape(row.model_vote)}" if row.model_vote else ""
    return (
        f'<figure><img src="{source}" alt="{escape(row.layer)}" loading="lazy"><figcaption>'
        f"<b>{escape(row.layer)}</b> <code>{escape(row.proposed)}</code><br>"
        f"{row.strokes:,} strokes {escape(usage)}{vote}</figcaption></figure>"
    )
