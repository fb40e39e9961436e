"""`Job`: the data, settings and base model of a training run."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from planspot.core import PlanspotError, Taxonomy
from planspot.generator.library import SymbolLibrary
from planspot.models import WEIGHTS_MEMBER, ModelFile, Sampler, Settings, get_architecture, load_model
from planspot.models.samples import Augmenter
from planspot.training.sources import SourceSplit, find_dataset_taxonomy, gather_plans, is_held_out


def _compute_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class Job:
    settings: Settings
    plans: SourceSplit
    taxonomy: Taxonomy
    augmenter: Augmenter
    base: ModelFile | None = None

    @staticmethod
    def of(
        sources: Sequence[Path],
        settings: Settings,
        *,
        start: str | None = None,
        symbols: Path | None = None,
        hold_out: Sequence[str] = (),
        native: bool = False,
    ) -> "Job":
        """Collect the data of a run. The classes are the first dataset's, else the base model's, else built-in.

        Args:
            sources: Datasets, directories of cases, or drawings with known names or corrections.
            settings: From `choose_settings`. If `epochs` is set, the job derives `steps` from it.
            start: The model to fine-tune: "shipped", a run directory or a model file.
            symbols: A directory of DXF symbols for the generator.
            hold_out: Substrings of the names of the drafters to validate on.
            native: Keep the classes of FloorPlanCAD or ArchCAD.

        Raises:
            PlanspotError: A source is unreadable, or there is nothing to train on.
        """
        base = load_model(start) if start else None
        taxonomy = find_dataset_taxonomy(sources, native) or (base.taxonomy if base else Taxonomy.default())
        plans = gather_plans(sources, hold_out, taxonomy, start, native).sample_fraction(
            settings.fraction, settings.seed
        )
        if not plans.training and settings.generated_share < 1:
            raise PlanspotError("there are no plans to train on; name some, or set `generated_share` to 1")
        if settings.epochs:
            if not plans.training:
                raise PlanspotError("generated plans are unlimited, so they have no epochs; set `steps`")
            visits = settings.epochs * sum(plan.visits for plan in plans.training)
            settings = replace(settings, steps=math.ceil(visits / settings.windows))
        drafters = {plan.drafter for plan in plans.validation if is_held_out(plan.drafter, hold_out)}
        library = SymbolLibrary.load(symbols, leave_out_repos=tuple(drafters)) if symbols else None
        return Job(settings, plans, taxonomy, Augmenter(library, taxonomy), base)

    def make_sampler(self) -> Sampler:
        """Return the sampler of the job's training batches."""
        return get_architecture(self.settings.recipe).make_sampler(self.plans.training, self.augmenter, self.settings)

    @cached_property
    def record(self) -> dict[str, Any]:
        """What must be equal for a run to resume. The model file stores it, so it names no drawing."""
        plans = [
            [(plan.drafter, plan.strokes) for plan in part] for part in (self.plans.training, self.plans.validation)
        ]
        return asdict(self.settings) | {
            "plans": len(self.plans.training),
            "data": _compute_digest(repr((plans, self.augmenter.library is None)).encode()),
            "classes": self.taxonomy.names,
            "start": self.base and _compute_digest(self.base.members.get(WEIGHTS_MEMBER, b"")),
        }
