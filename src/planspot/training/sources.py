"""Collect labelled plans from paths: cases, datasets, or drawings with known names and corrections."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from planspot import api, datasets, storage
from planspot.core import UNKNOWN, Evidence, PlanspotError, Spotting, Taxonomy
from planspot.models.samples import SampleSource
from planspot.training.cases import read_case

MAX_VALIDATION_SAMPLES = 200
MAX_LISTED_DRAFTERS = 30


@dataclass(frozen=True, eq=False)
class SourceSplit:
    training: list[SampleSource]
    validation: list[SampleSource]

    def sample_fraction(self, fraction: float, seed: int) -> "SourceSplit":
        """Keep a random `fraction` of the training plans. For one seed, larger fractions contain smaller ones."""
        order = np.random.default_rng(seed).permutation(len(self.training))
        chosen = np.sort(order[: max(round(fraction * len(order)), 1)])
        return SourceSplit([self.training[index] for index in chosen], self.validation)


def find_dataset_taxonomy(sources: Sequence[Path], native: bool) -> Taxonomy | None:
    """Return the taxonomy of the first dataset among `sources`, or None."""
    directory = next(filter(_is_dataset, sources), None)
    if native and not directory:
        raise PlanspotError("`native` is for a FloorPlanCAD or ArchCAD directory, and none is given")
    return datasets.load(directory, native=native).taxonomy if directory else None


def gather_plans(
    sources: Sequence[Path], hold_out: Sequence[str], taxonomy: Taxonomy, model: str | None, native: bool = False
) -> SourceSplit:
    """Split the plans. Validation gets each dataset's validation split and the drafters that match `hold_out`."""
    plans: list[SampleSource] = []
    validation: list[SampleSource] = []
    for source in sources:
        if truth_files := sorted(source.glob("*.truth.json")):
            plans += [SampleSource.from_spotting(*read_case(file, taxonomy)) for file in truth_files]
        elif _is_dataset(source):
            plans += _list_samples(source, "train", taxonomy, native)
            samples = _list_samples(source, "validation", taxonomy, native)
            validation += samples[:: len(samples) // MAX_VALIDATION_SAMPLES + 1]
        else:
            plans += [
                SampleSource.from_spotting(_load_verified_labels(file, model).map_taxonomy(taxonomy), file.stem)
                for file in storage.find_drawings([source])
            ]
    for name in hold_out:
        if not any(is_held_out(plan.drafter, [name]) for plan in plans):
            drafters = ", ".join(sorted({plan.drafter for plan in plans})[:MAX_LISTED_DRAFTERS])
            raise PlanspotError(f"`hold_out` {name} matches no drafter; they are {drafters}")
    validation += [plan for plan in plans if is_held_out(plan.drafter, hold_out)]
    return SourceSplit([plan for plan in plans if not is_held_out(plan.drafter, hold_out)], validation)


def is_held_out(drafter: str, hold_out: Sequence[str]) -> bool:
    return any(name.casefold() in drafter.casefold() for name in hold_out)


def _is_dataset(source: Path) -> bool:
    return not any(source.glob("*.truth.json")) and datasets.is_dataset(source)


def _list_samples(directory: Path, split: str, taxonomy: Taxonomy, native: bool) -> list[SampleSource]:
    samples = datasets.load(directory, split, native=native)

    def load_sample(index: int) -> Spotting:
        return samples[index].map_taxonomy(taxonomy)

    return [SampleSource(partial(load_sample, index), f"{directory.name}/{index}") for index in range(len(samples))]


def _load_verified_labels(file: Path, model: str | None) -> Spotting:
    """Return the labels that corrections or names support. The model's own predictions are left unscored."""
    result = api.spot(file, model=model)
    is_verified = ~np.isin(result.evidence, (Evidence.NONE, Evidence.MODEL, Evidence.CANDIDATE))
    if not is_verified.any():
        raise PlanspotError(f"{file}: no known layer names and no corrections to learn from; try planspot review")
    is_known_symbol = (result.evidence == Evidence.PERSON) | (result.drawing.reference != UNKNOWN)
    return replace(
        result,
        label=np.where(is_verified, result.label, UNKNOWN),
        kind=np.where(np.isin(result.evidence, (Evidence.PERSON, Evidence.BLOCK)), result.kind, UNKNOWN),
        instance=np.where(is_verified & is_known_symbol, result.instance, UNKNOWN),
        choices=result.accepted & is_verified[:, None],
    )
