"""Style values that occur together, because one program wrote the file."""

from collections.abc import Hashable

from planspot.generator.sampling import StyleSampler

_WEIGHTS = {"cad": 76, "bim": 15, "plot": 9}
# Per exporter and style scope: the sampling weights that replace the default ones of some keys.
_PROFILES: dict[str, dict[tuple[Hashable, ...], dict[str, dict[Hashable, float]]]] = {
    "cad": {},
    "bim": {
        ("file",): {
            "scheme": {"revit": 1},
            "block name format": {"revit": 1},
            "explodes all": {False: 1},
            "keeps duplicates": {True: 3, False: 1},
            "has blocks with parts": {True: 3, False: 1},
            "door blocks": {True: 1},
            "window blocks": {True: 1},
            "column blocks": {True: 1},
        },
        ("walls",): {
            "merges": {False: 1},
            "junctions": {"clean": 5, "butted": 4, "boxes": 1},
            "has finish": {True: 1, False: 1},
            "leaves": {0: 4, 1: 2, 2: 2, 3: 2, 4: 1},
            "solid fill": {None: 5, "outlines": 5},
        },
        ("curtain wall", True): {"banded": {False: 1}, "separate parts": {True: 1}},
        ("door", 0): {"detail": {"normal": 3, "fine": 2}},
        ("window", 0): {"family": {"framed": 5, "profiled": 2, "timber": 3}},
        ("stair",): {"has stringers": {True: 3, False: 1}, "has nosing": {True: 3, False: 1}},
    },
    "plot": {
        ("file",): {
            "scheme": {"none": 3, "english": 1, "numbered": 1},
            "explodes all": {True: 1},
            "groups": {0: 1},
            "external reference": {False: 1},
        },
        ("walls",): {
            "fill": {None: 5, "hatch": 3, "cross": 1, "pairs": 1, "stipple": 0.5},
            "solid fill": {None: 5, "triangles": 3, "outlines": 2},
        },
        ("columns",): {"fill": {None: 3, "diagonal": 3, "hatch": 3, "net": 1}},
        (): {"lettering as strokes": {True: 1, False: 3}},
    },
}


def apply_exporter_profile(style: StyleSampler) -> None:
    """Sample an exporter, and fix the values of `style` that depend on it. Call this before drawing."""
    for scope, choices in _PROFILES[style.get_choice("exporter", _WEIGHTS)].items():
        for key, weights in choices.items():
            (style.get_scope(*scope) if scope else style).get_choice(key, weights)
