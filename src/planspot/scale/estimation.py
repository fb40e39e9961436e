"""Estimate a scale: the candidate with the highest log-prior plus log-likelihood of the evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from planspot.core import Array, Box, Drawing, Scale, ScaleHints, Strokes
from planspot.scale.evidence import (
    EQUALITY_TOLERANCE,
    ScaleEvidence,
    collect_measured_evidence,
    collect_round_length_evidence,
    collect_size_evidence,
    select_building_strokes,
)
from planspot.scale.length_quantization import find_quantized_scale
from planspot.scale.sources import STATED_SOURCES, Source
from planspot.scale.units import MM_PER_UNIT

# Unnormalised prior probabilities.
HEADER_PRIOR = 2.0
UNIT_PRIORS = {"millimetres": 0.12, "metres": 0.1, "inches": 0.08, "centimetres": 0.04, "feet": 0.015}
METRIC_PRIORS = {100: 0.06, 50: 0.03, 200: 0.03} | dict.fromkeys((20, 25, 75, 125, 150, 250, 300, 400, 500), 0.005)
IMPERIAL_PRIORS = {48: 0.02, 96: 0.02} | dict.fromkeys((24, 32, 64, 128, 192), 0.005)
PLOT_RATIO_PRIORS = METRIC_PRIORS | IMPERIAL_PRIORS
INCH_PAPER_FACTOR = 6  # Multiplies IMPERIAL_PRIORS on paper that is sized in inches.
STANDARD_PLOT_RATIOS = (15, 450)
UNUSUAL_RATIO_FACTOR = 0.2
FULL_SIZE_PAGE_PRIOR = 0.05
PAPER_NOTE_PRIOR = 1.0
MODEL_NOTE_PRIOR = 0.003  # A model is normally full size, whatever its notes state.
VIEWPORT_PRIOR = 20.0
RESIZED_PRIOR = 0.3  # For a non-standard scale that is the only one to give round lengths.
MODEL_MEASUREMENT_PRIOR = 2e-4  # For a value that only measured texts give; their likelihood is high.
PAPER_MEASUREMENT_PRIOR = 0.01  # Plots are often fitted to the page.
MODEL_PRIOR_DENSITY = 0.002  # For non-standard scales, per unit of ln(mm_per_unit).
PAPER_PRIOR_DENSITY = 0.1

GRID_STEP = 0.02  # The search grid for non-standard scales, in ln(mm_per_unit).
GRID_VALUES = np.exp(np.arange(np.log(1e-3), np.log(1e6), GRID_STEP))
MIN_LOG_SEPARATION = 0.25  # Closer values are not alternatives to each other.
MIN_ALTERNATIVE_ODDS = 0.15
MIN_STATED_ALTERNATIVE_ODDS = 0.5  # Against a scale that a plot states.
MAX_ALTERNATIVES = 3
MAX_PLAUSIBLE_DEFICIT_NATS = 7  # A unit whose log-likelihood is lower by more than this is ruled out.
MEASUREMENT_TOLERANCE = 0.005  # In ln(mm_per_unit).


@dataclass(frozen=True)
class Candidate:
    mm_per_unit: float
    prior: float
    source: Source | None = None  # What in the file states exactly this value.
    is_approximate: bool = False


@dataclass(frozen=True)
class ScaleEstimate:
    scale: Scale
    source: Source  # The main basis of the scale.
    evidence: list[ScaleEvidence]
    log_posterior: float  # Unnormalised.
    viewport: Sequence[float] = ()  # The values that the viewport allows.
    noted_ratio: float | None = None  # On paper, the ratio in a note that is nearest to the scale.

    @property
    def is_certain(self) -> bool:
        """Whether the file states this scale, and the evidence leaves no alternative."""
        hints = self.scale.hints
        if hints.paper_mm_per_unit:
            return not self.scale.is_guessed
        return self.scale.mm_per_unit == hints.header_mm_per_unit and not self.scale.alternatives

    def compute_log_likelihood(self, mm_per_unit: float) -> float:
        """Return the support of the evidence for `mm_per_unit`, in nats, without any prior."""
        return sum(float(item.compute_log_likelihood(np.array([mm_per_unit]))[0]) for item in self.evidence)


def estimate_scale(drawing: Drawing, viewport: Sequence[float], notes: dict[float, float]) -> ScaleEstimate:
    """Return the most probable scale of a drawing, with its alternatives.

    Args:
        drawing: A drawing, page or view in its file's units, with the file's hints in `drawing.scale`.
        viewport: The possible values of mm_per_unit according to the viewport that contains it.
        notes: The ratios that its notes state, each with a weight from 0 to 1.
    """
    hints, strokes = drawing.scale.hints, select_building_strokes(drawing)
    sizes = collect_size_evidence(strokes, drawing.texts)
    explicit = collect_measured_evidence(drawing)
    prior = PAPER_MEASUREMENT_PRIOR if hints.paper_mm_per_unit else MODEL_MEASUREMENT_PRIOR
    measured = [
        Candidate(value, prior * _get_plausibility(value, hints), item.source)
        for item in sorted(explicit, key=lambda item: -item.nats.max())
        for value in item.values.tolist()
    ]
    candidates = _list_standard_candidates(drawing, viewport, notes) + measured
    if paper_unit := hints.paper_mm_per_unit:
        exact = [*(paper_unit * ratio for ratio in (*PLOT_RATIO_PRIORS, *notes)), *viewport]
        explicit.append(collect_round_length_evidence(strokes, np.unique(exact)))
    if sizes:
        peaks = _search_grid(sizes, PAPER_PRIOR_DENSITY if hints.on_paper else MODEL_PRIOR_DENSITY)
        refined = [] if hints.on_paper or explicit else _refine_peak(strokes, sizes, peaks[0], candidates)
        candidates += [*peaks, *refined]
    candidates = _merge_candidates(candidates)

    values = np.array([candidate.mm_per_unit for candidate in candidates])
    evidence: list[ScaleEvidence] = [*sizes, *explicit]
    nats = np.array([item.compute_log_likelihood(values) for item in evidence]).reshape(len(evidence), len(values))
    log_posterior = np.log([candidate.prior for candidate in candidates]) + nats.sum(0)

    ranking = np.argsort(-log_posterior, kind="stable")
    selected = [ranking[0]]
    is_stated_plot = paper_unit and candidates[ranking[0]].source in STATED_SOURCES
    min_odds = MIN_STATED_ALTERNATIVE_ODDS if is_stated_plot else MIN_ALTERNATIVE_ODDS
    for index in ranking[log_posterior[ranking] > log_posterior.max() + np.log(min_odds)]:
        if (abs(np.log(values[selected] / values[index])) > MIN_LOG_SEPARATION).all():
            selected.append(index)
    best, *others = selected
    sources = [source] if (source := candidates[best].source) else _rank_sources(evidence, nats[:, best])
    alternatives = tuple(values[others[:MAX_ALTERNATIVES]].tolist())
    value, source, noted_ratio = float(values[best]), sources[0], None
    if paper_unit:
        value, source = _correct_by_measurement(value, source, measured)
        noted_ratio = min(notes, key=lambda ratio: abs(log(ratio * paper_unit / value)), default=None)
    is_guessed = bool(alternatives) or source not in STATED_SOURCES
    scale = Scale(value, " and ".join([source, *sources[1:]]), alternatives, hints, is_guessed)
    return ScaleEstimate(scale, source, evidence, float(log_posterior[best]), viewport, noted_ratio)


def _correct_by_measurement(value: float, source: Source, measured: list[Candidate]) -> tuple[float, Source]:
    """Replace a standard or noted scale by what dimensions or a bar give, where that differs slightly but surely."""
    for candidate in measured if source is not Source.VIEWPORT else ():
        difference = abs(log(candidate.mm_per_unit / value))
        if difference < EQUALITY_TOLERANCE and candidate.source in (Source.DIMENSION_TEXTS, Source.SCALE_BAR):
            return (candidate.mm_per_unit, candidate.source) if difference > MEASUREMENT_TOLERANCE else (value, source)
    return value, source


def _list_standard_candidates(
    drawing: Drawing, viewport: Sequence[float], notes: dict[float, float]
) -> list[Candidate]:
    """Return the values that the file states, and the standard units or plot scales."""
    hints = drawing.scale.hints
    paper_unit, ratios = hints.paper_mm_per_unit, notes.items()
    candidates = []
    if paper_unit:
        candidates.append(Candidate(paper_unit, FULL_SIZE_PAGE_PRIOR, Source.PAGE_SIZE))
        for ratio, fraction in ratios:
            candidates.append(Candidate(paper_unit * ratio, PAPER_NOTE_PRIOR * fraction, Source.SCALE_NOTE))
    elif not hints.on_paper:
        if hints.header_mm_per_unit:
            candidates.append(Candidate(hints.header_mm_per_unit, HEADER_PRIOR, Source.HEADER))
        candidates += [Candidate(ratio, MODEL_NOTE_PRIOR * fraction) for ratio, fraction in ratios]
    candidates += [
        Candidate(value, VIEWPORT_PRIOR / len(viewport) * _get_plausibility(value, hints), Source.VIEWPORT)
        for value in viewport
    ]
    if not paper_unit:
        return [Candidate(MM_PER_UNIT[name], prior) for name, prior in UNIT_PRIORS.items()] + candidates
    # Sizes cannot separate 1:96 from 1:100, but imperial scales go with imperial paper sizes.
    is_imperial = any(_is_inch_paper(box, paper_unit) for box in drawing.pages.values())
    factors = dict.fromkeys(IMPERIAL_PRIORS if is_imperial else (), INCH_PAPER_FACTOR)
    return candidates + [
        Candidate(paper_unit * ratio, prior * factors.get(ratio, 1)) for ratio, prior in PLOT_RATIO_PRIORS.items()
    ]


def _get_plausibility(mm_per_unit: float, hints: ScaleHints) -> float:
    """Return a factor for the prior of a value whose unit may be unknown. Few plans are plotted at 1:1000."""
    low, high = STANDARD_PLOT_RATIOS
    paper_unit = hints.paper_mm_per_unit
    return 1 if not paper_unit or low <= mm_per_unit / paper_unit <= high else UNUSUAL_RATIO_FACTOR


def _is_inch_paper(page: Box, mm_per_unit: float) -> bool:
    half_inches = 2 * np.subtract(page[2:], page[:2]) * mm_per_unit / MM_PER_UNIT["inches"]
    return bool((abs(half_inches - np.round(half_inches)) < 0.03).all())


def _search_grid(evidence: Sequence[ScaleEvidence], prior_density: float) -> list[Candidate]:
    """Return the highest likelihood peaks on GRID_VALUES, best first. Each has the prior mass of its width."""
    likelihood = np.exp(np.sum([item.compute_log_likelihood(GRID_VALUES) for item in evidence], axis=0))
    log_values = np.log(GRID_VALUES)
    candidates = []
    for _ in range(1 + MAX_ALTERNATIVES):
        peak = np.argmax(likelihood)
        is_near = abs(log_values - log_values[peak]) < 2 * MIN_LOG_SEPARATION
        width = GRID_STEP * likelihood[is_near].sum() / likelihood[peak]
        value = np.exp(np.average(log_values[is_near], weights=likelihood[is_near] ** 2))
        candidates.append(Candidate(float(f"{value:.3g}"), prior_density * width, is_approximate=True))
        likelihood[is_near] = 0
    return candidates


def _refine_peak(
    strokes: Strokes, evidence: Sequence[ScaleEvidence], peak: Candidate, standard: list[Candidate]
) -> list[Candidate]:
    """Return an exact value near `peak`, if lengths are round there and in no plausible `standard` unit."""
    units = [candidate for candidate in standard if candidate.prior > MODEL_NOTE_PRIOR]
    values = np.array([candidate.mm_per_unit for candidate in (peak, *units)])
    peak_nats, *unit_nats = np.sum([item.compute_log_likelihood(values) for item in evidence], axis=0)
    plausible = [
        unit.mm_per_unit
        for unit, nats in zip(units, unit_nats, strict=True)
        if nats > peak_nats - MAX_PLAUSIBLE_DEFICIT_NATS or unit.source is Source.HEADER
    ]
    exact = find_quantized_scale(strokes, peak.mm_per_unit, plausible)
    if exact and (abs(np.log(values[1:] / exact)) > 2 * EQUALITY_TOLERANCE).all():
        return [Candidate(exact, RESIZED_PRIOR, Source.ROUND_LENGTHS)]
    return []


def _merge_candidates(candidates: list[Candidate]) -> list[Candidate]:
    """Sum the priors of equal values. Each group keeps its most probable exact value."""
    merged: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda candidate: (candidate.is_approximate, -candidate.prior)):
        for index, other in enumerate(merged):
            if abs(np.log(other.mm_per_unit / candidate.mm_per_unit)) < EQUALITY_TOLERANCE:
                source = other.source or candidate.source
                merged[index] = Candidate(other.mm_per_unit, other.prior + candidate.prior, source)
                break
        else:
            merged.append(candidate)
    return merged


def _rank_sources(evidence: Sequence[ScaleEvidence], nats: Array) -> list[Source]:
    """Return the one or two sources that contribute most. Every plan has an extent, so that is the last resort."""
    ranked = [evidence[index].source for index in np.argsort(-nats) if nats[index] > 1]
    sources = [source for source in dict.fromkeys(ranked) if source is not Source.EXTENT] or ranked
    return sources[:2] or [Source.DEFAULT]
