"""The project of a drawing, inferred from its path. All drawings of a project get the same split."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from planspot.rules import match_words

# A directory with more drawings than both limits is a category, such as `schools/` or `2021/`.
MAX_PROJECT_DRAWINGS = 12
MAX_PROJECT_FRACTION = 0.1
_JOB_NUMBER = re.compile(r"[a-z]{0,3}\d{4,}(?=[\W_])")
_SHEET_NUMBER = re.compile(r"(?<![^\W_])([a-z]{1,2}[-.]?\d+([-.]\d+)?[a-z]?|\d+(st|nd|rd|th|f|og))(?![^\W_])")


def infer_projects(relative_paths: Sequence[str]) -> list[str]:
    """Return the project of each path: its outermost directory that is not a category, or else its common stem."""
    paths = [PurePosixPath(path.casefold()) for path in relative_paths]
    drawing_counts = Counter(directory for path in paths for directory in path.parents)
    max_count = min(max(MAX_PROJECT_DRAWINGS, MAX_PROJECT_FRACTION * len(paths)), len(paths) - 1)

    def infer_project(path: PurePosixPath) -> str:
        directories = (directory for directory in reversed(path.parents) if drawing_counts[directory] <= max_count)
        return str(next(directories, path.parent / _remove_sheet_words(path.stem)))

    return list(map(infer_project, paths))


def _remove_sheet_words(stem: str) -> str:
    """Return the job number in `stem`, or `stem` without floors, trades and sheet numbers if anything else is left."""
    if job_number := _JOB_NUMBER.match(stem):
        return job_number[0]
    words = re.findall(r"[^\W\d_]+|\d+", _SHEET_NUMBER.sub(" ", stem))
    is_sheet_word = match_words(words, "@sheet_subject").tolist()
    follows_sheet_word = [False, *is_sheet_word]
    kept = [
        word
        for index, word in enumerate(words)
        if not (is_sheet_word[index] or (word.isdecimal() and follows_sheet_word[index]))
    ]
    return " ".join(kept) or stem
