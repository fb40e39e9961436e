"""Score the network on the validation plans, keep the best model, and fit its symbol model."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from planspot.core import Spotting
from planspot.metrics import evaluate
from planspot.models import get_architecture, load_model
from planspot.models.network import Network
from planspot.rules import NameTable
from planspot.training.checkpoint import Progress
from planspot.training.job import Job
from planspot.training.transfer import blend_with_base, transfer_calibrator

STEPS_PER_FITTING_PLAN = 8  # Keeps the fit of the symbol model a small part of a short run.
MAX_FITTING_PLANS = 300


def run_validation(network: Network, job: Job, progress: Progress, model_path: Path) -> None:
    """Append a validation result to `progress`, and save the model unless an earlier one had a higher PQ."""
    network = blend_with_base(network, job.settings, job.base)
    calibrator = transfer_calibrator(job.base, job.taxonomy)
    result: dict[str, float] = {"step": progress.step}
    result |= {f"{name}_loss": float(np.mean([step[name] for step in progress.losses])) for name in progress.losses[0]}
    if job.plans.validation:
        spotter = network.make_spotter(calibrator)
        names = NameTable.default(job.taxonomy) if network.config.has_priors else None
        truths = (plan.load() for plan in job.plans.validation)
        scores = evaluate((truth, spotter.spot(truth.drawing, names)) for truth in truths)
        result |= {"pq": scores.pq, "wf1": scores.wf1}
    min_step = job.settings.keep_from * job.settings.steps
    if all(result.get("pq", 0) >= earlier.get("pq", 0) for earlier in progress.checks if earlier["step"] >= min_step):
        model = network.to_model_file(calibrator, job.record | {"step": progress.step})
        replace(model, symbol_model=job.base.symbol_model if job.base else None).save(model_path)
    progress.checks.append(result)
    progress.losses.clear()


def fit_symbol_model(model_path: Path, job: Job) -> None:
    """Add a symbol model to the model in `model_path`, unless it has its base model's or its architecture has none."""
    model = load_model(model_path)
    if model.symbol_model:
        return
    if symbol_model := get_architecture(model.config).fit_symbol_model(model, iterate_fitting_plans(job)):
        replace(model, symbol_model=symbol_model).save(model_path)


def iterate_fitting_plans(job: Job) -> Iterator[Spotting]:
    """Yield the validation plans, then generated ones, which alone label every kind and instance."""
    yield from (plan.load() for plan in job.plans.validation)
    if job.settings.generated_share:
        for index in range(min(job.settings.steps // STEPS_PER_FITTING_PLAN, MAX_FITTING_PLANS)):
            yield job.augmenter.generate_plan(np.random.default_rng([job.settings.seed, 3, index]))
