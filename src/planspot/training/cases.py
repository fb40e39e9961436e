"""Labelled cases: `NAME.dxf` beside `NAME.truth.json`, which maps each scored handle to [label, symbol, weight]."""

import json
from pathlib import Path

import numpy as np

from planspot import readers
from planspot.core import UNKNOWN, Drawing, PlanspotError, Spotting, Taxonomy
from planspot.models.samples import group_coarse_labels


def label_case(drawing: Drawing, entities: dict[str, list], taxonomy: Taxonomy) -> Spotting:
    """Return the labels of `drawing` from `entities`, which maps each scored handle to [label, symbol, weight]."""
    coarse = group_coarse_labels(taxonomy)
    choices = np.zeros((len(drawing), len(taxonomy)), bool)
    label, instance = np.full(len(drawing), UNKNOWN), np.full(len(drawing), UNKNOWN)
    for row, handle in enumerate(drawing.ids.tolist()):
        if handle in entities:
            names, symbol, _ = entities[handle]
            accepted = [index for name in names.split("|") for index in coarse.get(name) or [taxonomy.index(name)]]
            choices[row, accepted], label[row] = True, accepted[0]
            instance[row] = UNKNOWN if symbol is None else symbol
    return Spotting.from_drawing(drawing, label=label, instance=instance, choices=choices, taxonomy=taxonomy)


def read_case(truth_file: Path, taxonomy: Taxonomy) -> tuple[Spotting, str]:
    """Read the case of `truth_file`. Return its labels and its drafter: the "repo" of NAME.source.json, or NAME.

    Raises:
        PlanspotError: The drawing or the truth file is invalid.
    """
    name = truth_file.name.removesuffix(".truth.json")
    source = truth_file.with_name(f"{name}.source.json")
    drawing = readers.read(truth_file.with_name(f"{name}.dxf"), units="mm")
    try:
        truth = label_case(drawing, json.loads(truth_file.read_bytes())["entities"], taxonomy)
        return (truth, json.loads(source.read_bytes()).get("repo", name) if source.exists() else name)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise PlanspotError(f"{truth_file}: not the truth of a case: {error!r}") from error
