"""Labelled plans for training: their sources, their coarse classes and their augmentation."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from planspot.core import UNKNOWN, Spotting, Taxonomy, make_transform
from planspot.generator import generate
from planspot.generator.library import SymbolLibrary
from planspot.generator.restyle import paste_symbols, restyle

# The labels of a case file are coarser than the taxonomy. "other" covers every class that is not listed here.
COARSE_CLASSES = {
    "wall": ("wall",),
    "door": ("door",),
    "window": ("window", "curtain_wall"),
    "column": ("column",),
    "stair": ("stair", "escalator"),
    "furnishing": ("furniture", "fixture", "appliance"),
    "axis": ("axis",),
    "dimension": ("dimension",),
}
TYPICAL_STROKES = 1000
DROP_CLASS_PROBABILITY = 0.15
PASTE_PROBABILITY = 0.15
PLOT_PROBABILITY, PLOT_GRID_MM = 0.25, (0.3, 9.0)  # 600 dpi at 1:100 is 4.2 mm
MAX_STROKES = 7000


def group_coarse_labels(taxonomy: Taxonomy) -> dict[str, list[int]]:
    """Return the labels of `taxonomy` that each coarse class covers."""
    labels = {
        name: [taxonomy.names.index(n) for n in fine if n in taxonomy.names] for name, fine in COARSE_CLASSES.items()
    }
    named = {label for group in labels.values() for label in group}
    rest = [label for label in range(len(taxonomy)) if label not in named and label != taxonomy.background]
    return labels | {"other": [taxonomy.background, *rest]}


@dataclass(frozen=True, eq=False)
class SampleSource:
    """One labelled plan that is loaded on demand."""

    load: Callable[[], Spotting]  # Lazy, so that a dataset's samples stay on disk.
    drafter: str  # Plans of one drafter are held out together.
    strokes: int = TYPICAL_STROKES

    @staticmethod
    def from_spotting(truth: Spotting, drafter: str) -> "SampleSource":
        return SampleSource(lambda: truth, drafter, len(truth))

    @property
    def visits(self) -> int:
        """The number of examples that the plan contributes to an epoch."""
        return max(round(self.strokes / TYPICAL_STROKES), 1)


@dataclass(frozen=True)
class Augmenter:
    """Generates plans with the classes of `taxonomy`, and randomly transforms real ones."""

    library: SymbolLibrary | None = None
    taxonomy: Taxonomy = field(default_factory=Taxonomy.default)

    def generate_plan(self, rng: np.random.Generator) -> Spotting:
        """Return a random generated plan, cropped and restyled."""
        truth = _crop_randomly(generate(int(rng.integers(1 << 62)), library=self.library), rng)
        return _quantise_randomly(restyle(truth, rng), rng).map_taxonomy(self.taxonomy)

    def augment_plan(self, truth: Spotting, rng: np.random.Generator) -> Spotting:
        """Return `truth` with random classes dropped, cropped, restyled and possibly with symbols pasted in."""
        if not self.taxonomy.is_equivalent(Taxonomy.default()):  # The other transformations assume built-in classes.
            return restyle(truth, rng)
        keep = np.ones(len(truth), bool)
        for name, labels in group_coarse_labels(truth.taxonomy).items():
            if name not in ("wall", "door") and rng.random() < DROP_CLASS_PROBABILITY:
                keep &= ~np.isin(truth.label, labels)
        if (truth.label[keep] != UNKNOWN).any():
            truth = truth[keep]
        truth = _crop_randomly(truth, rng)
        if rng.random() < PASTE_PROBABILITY:
            truth = paste_symbols(truth, rng, self.library)
        return _quantise_randomly(restyle(truth, rng), rng)


def _quantise_randomly(truth: Spotting, rng: np.random.Generator) -> Spotting:
    """Sometimes round all points to a plotter's grid, so that the model does not rely on exact coincidence."""
    if rng.random() > PLOT_PROBABILITY:
        return truth
    grid = np.exp(rng.uniform(*np.log(PLOT_GRID_MM)))
    drawing = truth.drawing.apply_transform(make_transform(*rng.uniform(0, grid, 2)))
    strokes = replace(drawing.strokes, points=np.round(drawing.strokes.points / grid) * grid)
    return replace(truth, drawing=replace(drawing, strokes=strokes))


def _crop_randomly(truth: Spotting, rng: np.random.Generator) -> Spotting:
    """Keep the MAX_STROKES strokes nearest to a random scored one, since windows use only part of a large plan."""
    if len(truth) <= MAX_STROKES:
        return truth
    bounds, weights = truth.drawing.strokes.bounds, truth.drawing.strokes.weights * (truth.label != UNKNOWN)
    centre = truth.drawing.strokes.ends[rng.choice(len(weights), p=weights / weights.sum()), 0]
    distance = np.maximum(bounds[:, :2] - centre, centre - bounds[:, 2:]).max(1)
    return truth[np.sort(np.argpartition(distance, MAX_STROKES)[:MAX_STROKES])]
