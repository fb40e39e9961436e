"""Resolution of the views of several files, with the file names as further evidence of their levels."""

from collections.abc import Sequence
from dataclasses import replace

from planspot.analysis.matching.search import SpottingT
from planspot.analysis.views.levels import parse_level
from planspot.analysis.views.resolution import resolve_views


def resolve_files(spottings: Sequence[SpottingT], stems: Sequence[str]) -> list[SpottingT]:
    """Return `resolve_views(spottings)`, where a file's name stands in for a title that names no floor.

    "level1.dwg" and "level2.dwg" are therefore two floors even if their plans are identical and untitled. A file name
    never sets a multiplier, because "floor 1-50" may state a scale.

    Args:
        spottings: Labels with detected views.
        stems: A distinct name per file, without its suffix.
    """
    titled = []
    for spotting, stem in zip(spottings, stems, strict=True):
        is_single = sum(view.counted for view in spotting.views) == 1 and parse_level(stem).is_known
        views = tuple(
            replace(view, title=stem) if is_single and view.counted and not parse_level(view.title).is_known else view
            for view in spotting.views
        )
        titled.append(replace(spotting, views=views))
    return [
        _restore_views(resolved, original, stem)
        for resolved, original, stem in zip(resolve_views(titled), spottings, stems, strict=True)
    ]


def _restore_views(resolved: SpottingT, original: SpottingT, stem: str) -> SpottingT:
    """Restore the titles and multipliers of `original`, and name the untitled levels after the file."""
    views = list(resolved.views)
    is_single = sum(view.counted for view in views) == 1
    for index, before in enumerate(original.views):
        views[index] = replace(views[index], title=before.title, multiplier=before.multiplier)
        if views[index].counted and not (before.title or before.given_level):
            views[index] = replace(views[index], level=stem if is_single else f"{stem} #{index + 1}")
    return replace(resolved, views=tuple(views))
