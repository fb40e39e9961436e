"""Find the ratios that scale notes state."""

import re
import unicodedata
from collections import Counter

import numpy as np

from planspot.core import Texts
from planspot.core.arrays import sample_row_indices
from planspot.scale.units import find_ratio

MAX_NOTES = 5000
MAX_RATIOS = 5
MIN_RATIO = 10
SCALE_PATTERN = re.compile(
    r"scal|escala|chelle|schaal|ma(ß|ss)stab|skala|ölçek|масштаб|比例|縮尺|축척"
    r"|^[mм]\b|\b(esc|ech|sc)\b|(?<![a-z])s ?[=:]",
    re.IGNORECASE,
)
SLOPE_PATTERN = re.compile(
    "slope|fall|ramp|grad|pitch|pend|gef[aä]lle|mortar|mix|уклон|坡|勾配|砂浆|水泥|i ?=", re.IGNORECASE
)
# Excludes fractions of an inch, dates and drawing numbers such as WD-1/20.
SLASH_RATIO = re.compile(r"""(?<![\d/-])(?<!\d[.,])1 ?/ ?([1-9]\d{1,3})(?![\d/]|[.,]\d| ?["'″”])""")
# Without a word for scale, 1/20 may be the first of 20 sheets.
BARE_SLASH_RATIOS = (50, 60, 75, 100, 125, 150, 200, 250, 300, 400, 500)


def find_noted_ratios(texts: Texts) -> dict[float, float]:
    """Return the ratios in scale notes, each with its fraction of the votes."""
    rows = np.flatnonzero(sum(np.strings.find(texts.content, sign) >= 0 for sign in ":：∶=/／"))
    votes: Counter[float] = Counter()
    for text in texts.content[rows[sample_row_indices(len(rows), MAX_NOTES)]].tolist():
        text = unicodedata.normalize("NFKC", text.replace("″", '"'))  # Full-width digits and signs become ASCII.
        has_keyword = bool(SCALE_PATTERN.search(text))
        ratio = find_ratio(text) or _find_slash_ratio(text, has_keyword)
        if ratio and ratio >= MIN_RATIO and not SLOPE_PATTERN.search(text):
            votes[ratio] += 2 if has_keyword else 1
    return {ratio: vote_count / votes.total() for ratio, vote_count in votes.most_common(MAX_RATIOS)}


def _find_slash_ratio(text: str, has_keyword: bool) -> float | None:
    match = SLASH_RATIO.search(text)
    return float(match[1]) if match and (has_keyword or int(match[1]) in BARE_SLASH_RATIOS) else None
