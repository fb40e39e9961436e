"""Small labelled plans, and networks small enough to train in a test."""

from dataclasses import replace

import numpy as np

from planspot.core import UNKNOWN, Drawing, Spotting, Strokes, Taxonomy
from planspot.storage import write_atomically


def _make_box(x, y, width, height):
    corners = np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]])
    return Strokes.lines(corners, np.roll(corners, -1, 0))


def _make_door(x, y):
    return Strokes.concatenate([Strokes.lines([x, y], [x, y + 800]), Strokes.arcs([x, y], 800, 0, np.pi / 2)])


def make_spotting(parts, taxonomy=None):
    """Build labels from pairs of a class name and its strokes. Each pair of a countable class is one symbol."""
    taxonomy = taxonomy or Taxonomy.default()
    part = np.repeat(np.arange(len(parts)), [len(strokes) for _, strokes in parts])
    label = np.array([taxonomy.index(name) for name, _ in parts])[part]
    drawing = Drawing.of(Strokes.concatenate([strokes for _, strokes in parts]))
    return Spotting.from_drawing(
        drawing, label=label, instance=np.where(taxonomy.countable[label], part, UNKNOWN), taxonomy=taxonomy
    )


def make_room(seed, taxonomy=None, square="column"):
    """Build a 7 m room with double walls, and two doors, two squares and a circle at random grid positions."""
    rng = np.random.default_rng(seed)
    positions = 900 + 2000 * np.array(np.divmod(rng.permutation(9)[:5], 3)).T + rng.uniform(0, 300, (5, 2))
    parts = [("wall", _make_box(300, 300, 7000, 7000)), ("wall", _make_box(500, 500, 6600, 6600))]
    parts += [("door", _make_door(*position)) for position in positions[:2]]
    parts += [(square, _make_box(*position, 300, 300)) for position in positions[2:4]]
    return make_spotting([*parts, ("other", Strokes.arcs(positions[4], 90))], taxonomy)


def shrink_settings(settings, **changes):
    """Return a tiled preset with the same components, levels and head, but narrower and shallower."""
    config = settings.recipe
    config = replace(
        config,
        widths=(8 * config.attention_heads if len(config.widths) == 1 else 16,) * len(config.widths),
        depths=(1,) * len(config.depths),
        pixels=config.pixels and 64,
        image_width=4,
        image_stem=4,
        image_blocks=1,
        image_modules=(1,) * len(config.image_modules),
        most_strokes=300,
        spacing_mm=400.0,
        patch=32,
        queries=16,
        decoder_width=32,
    )
    return replace(settings, **({"recipe": config, "epochs": 0.0, "image_weights": "none"} | changes))


def make_job(settings, training, validation=(), base=None):
    from planspot.models.samples import Augmenter, SampleSource
    from planspot.training.job import Job
    from planspot.training.sources import SourceSplit

    plans = SourceSplit(*([SampleSource.from_spotting(truth, "") for truth in part] for part in (training, validation)))
    return Job(settings, plans, training[0].taxonomy, Augmenter(taxonomy=training[0].taxonomy), base)


def write_dataset(directory, **splits):
    """Write a dataset of chunks, as in `write_dataset(directory, train=[make_room(0)])`."""
    from planspot.datasets import Sample
    from planspot.datasets.store import parquet
    from planspot.datasets.store.dataset import CHUNKS, Manifest, Shard

    taxonomy, parts = splits["train"][0].taxonomy, []
    for split, truths in splits.items():
        samples = [Sample.from_spotting(f"{split}{n}", split, truth, (8000, 8000)) for n, truth in enumerate(truths)]
        parts.append(Shard("part-00000", split, len(samples)))
        write_atomically(parts[-1].get_path(directory, CHUNKS), parquet.encode_samples(samples, taxonomy)[0])
    replace(Manifest(taxonomy, (), False, False, {}), parts=tuple(parts), is_finished=True).save(directory)
    return directory
