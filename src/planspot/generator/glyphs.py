"""Text rendered as strokes, as in exploded drawings and plots, from built-in glyph skeletons."""

import random
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely

from planspot.core import Array, Strokes

# Each digit string is a polyline of x, y pairs on a grid of width 4. The baseline is y = 2 and the cap line is y = 8.
_SKELETONS = {
    "A": "022842 1434", "B": "02083847463505 3544433202", "C": "4738180703123243", "D": "02082846442202",
    "E": "48080242 0535", "F": "480802 0535", "G": "47381807031232434525", "H": "0208 4248 0545",
    "I": "2228", "J": "4843321203", "K": "0208 4804 1542", "L": "080242", "M": "0208244842", "N": "02084248",
    "O": "120307183847433212", "P": "02083847463505", "Q": "120307183847433212 2441", "R": "02083847463505 2542",
    "S": "473818070615354443321203", "T": "0848 2822", "U": "080312324348", "V": "082248", "W": "0812263248",
    "X": "0248 0842", "Y": "082548 2522", "Z": "08480242",
    "0": "120307183847433212", "1": "172822", "2": "07183847460242", "3": "07183847463525 354443321203",
    "4": "32380444", "5": "480805354443321203", "6": "38280603123243443505", "7": "084812",
    "8": "15060718384746351504031232434435", "9": "12224447381807061545",
    "a": "4642 4536160503123243", "b": "0802 0516364543321203", "c": "4536160503123243", "d": "4842 4536160503123243",
    "e": "044445361605031232", "g": "4641301001 4536160503123243", "h": "0802 0516364542", "i": "2226 2728",
    "l": "2822", "m": "0206 05162522 25364542", "n": "0206 0516364542", "o": "120305163645433212",
    "p": "0600 0516364543321203", "r": "1216 15263645", "s": "45361605143443321203", "t": "2823324233 1636",
    "u": "0603123243 4642", "y": "0622 461000",
    ".": "2223", ",": "2311", "-": "0545", "+": "0545 2327", "=": "0444 0646", "/": "0248", ":": "2324 2526",
    "'": "2826", '"': "1816 3836", "(": "38262432", ")": "18262412", "%": "0248 0718 3243", "±": "0646 2428 0242",
}  # fmt: skip
BASELINE = 2
CAP_HEIGHT = 6
ADVANCE = 5.4
IDEOGRAPH_WIDTH = 1.6  # Relative to the width of a letter.


@dataclass(frozen=True)
class Font:
    weight: float = 0  # Stem width in grid units; 0 gives a single-stroke font.
    is_round: bool = False
    stretch: float = 1
    slant: float = 0
    is_exploded: bool = True  # Emit separate lines instead of polylines.

    @staticmethod
    def from_rng(rng: np.random.Generator) -> "Font":
        single, weight, rounded, stretch, slanted, exploded = rng.random(6).tolist()
        stem = 0 if single < 0.6 else 0.5 + 0.25 * int(3 * weight)
        return Font(stem, rounded < 0.4, 0.65 + 0.5 * stretch, 0.25 * (slanted < 0.15), exploded < 0.8)

    def measure_width(self, text: str, height: float) -> float:
        return sum(map(_get_advance, text)) * self.stretch * height / CAP_HEIGHT

    def render_text(self, text: str, height: float) -> Strokes:
        """Render one line of text with the cap height `height` and the left end of its baseline at the origin."""
        glyphs, x = [], 0.0
        for character in text:
            glyph = _render_glyph(character, self.weight, self.is_round, self.is_exploded)
            glyphs.append(Strokes(glyph.points + np.array([x, -BASELINE]), glyph.offsets, glyph.sweep))
            x += _get_advance(character)
        matrix = np.array([[self.stretch, self.slant, 0], [0, 1, 0], [0, 0, 1]]) * height / CAP_HEIGHT
        return Strokes.concatenate(glyphs).apply_transform(matrix)


def render_random_text(text: str, height: float, rng: np.random.Generator) -> Strokes:
    """Render `text` as `Font.render_text` does, in a font sampled from `rng`."""
    return Font.from_rng(rng).render_text(text, height)


def _is_ideograph(character: str) -> bool:
    return unicodedata.east_asian_width(character) == "W"


def _get_advance(character: str) -> float:
    return ADVANCE * (IDEOGRAPH_WIDTH if _is_ideograph(character) else 1)


def _get_skeleton(character: str) -> list[Array]:
    """Return the polylines of `character`. Undefined characters get pseudo-random glyphs of similar texture."""
    if character.isspace():
        return []
    rng = random.Random(ord(character))
    if _is_ideograph(character):
        return [_sample_ideograph_stroke(rng) for _ in range(rng.randint(5, 11))]
    letter = unicodedata.normalize("NFD", character)[0]
    polylines = _SKELETONS.get(letter) or _SKELETONS.get(letter.upper()) or rng.choice(list(_SKELETONS.values()))
    return [np.array(list(polyline), np.float64).reshape(-1, 2) for polyline in polylines.split()]


def _sample_ideograph_stroke(rng: random.Random) -> Array:
    x0, x1 = sorted(rng.sample(range(8), 2))
    y0, y1 = sorted(rng.sample(range(2, 9), 2))
    horizontal, vertical = [(x0, y1), (x1, y1)], [(x0, y0), (x0, y1)]
    hook, sweep = [*horizontal, (x1, y0)], [(x1, y1), ((x0 + 2 * x1) / 3, (y0 + y1) / 2), (x0, y0)]
    return np.array(rng.choice([horizontal, horizontal, vertical, vertical, hook, sweep]), np.float64)


def _round_corners(polyline: Array) -> Array:
    """Cut obtuse corners, which approximate curves. Right-angled and acute corners are kept."""
    points = [polyline[0]]
    for before, corner, after in zip(polyline, polyline[1:], polyline[2:], strict=False):
        is_obtuse = np.dot(corner - before, after - corner) > 0
        points += [0.75 * corner + 0.25 * before, 0.75 * corner + 0.25 * after] if is_obtuse else [corner]
    return np.array([*points, polyline[-1]])


@lru_cache(maxsize=8192)
def _render_glyph(character: str, weight: float, is_round: bool, is_exploded: bool) -> Strokes:
    polylines = [_round_corners(polyline) if is_round else polyline for polyline in _get_skeleton(character)]
    if weight and polylines:
        outline = shapely.MultiLineString(polylines).buffer(
            weight / 2, cap_style="square", join_style="mitre", mitre_limit=1.5
        )
        polylines = [
            shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(outline.simplify(0.03)))
        ]
    strokes = Strokes.curves(polylines)
    return Strokes.lines(*strokes.get_chords()[:2]) if is_exploded and polylines else strokes
