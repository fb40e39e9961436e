"""The kinds of view."""

SIDE_KINDS = ("elevation", "section")
ANNOTATION_KINDS = ("legend", "schedule", "title_block")
STRUCTURAL_KINDS = ("framing_plan", "foundation_plan")
OVERHEAD_KINDS = ("site_plan", "roof_plan")
# The plans that show a floor's walls and doors.
FLOOR_KINDS = ("plan", "services_plan", "ceiling_plan", "demolition_plan")
# The views that can stand for a floor, in order of preference. Each counts only where its floor has no better view.
PLAN_KINDS = (*FLOOR_KINDS, *STRUCTURAL_KINDS, *OVERHEAD_KINDS)
# Content tells these groups apart more reliably than it tells apart the kinds within one.
KIND_GROUPS: tuple[tuple[str, ...], ...] = (
    FLOOR_KINDS,
    STRUCTURAL_KINDS,
    OVERHEAD_KINDS,
    SIDE_KINDS,
    ("detail",),
    ANNOTATION_KINDS,
)


def get_kind_group(kind: str) -> tuple[str, ...]:
    """Return the entry of KIND_GROUPS that contains `kind`."""
    return next(group for group in KIND_GROUPS if kind in group)


def sum_probabilities(probabilities: dict[str, float], kinds: tuple[str, ...]) -> float:
    """Return the probability that a view is of any of `kinds`."""
    return sum(probabilities.get(kind, 0) for kind in kinds)


def describe_kind(kind: str) -> str:
    """Return `kind` as a noun phrase, such as "an elevation" or "a roof plan"."""
    return f"{'an' if kind[0] in 'aeiou' else 'a'} {kind.replace('_', ' ')}"
