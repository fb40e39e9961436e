"""The tables of docs/paper.md: every small preset on one budget, scored on generated and on real chunks.

    python benchmarks/paper.py CASES WORK [--hold-out DRAFTER...]

CASES is a directory of labelled cases. WORK keeps the plans, runs and scores, so a stopped benchmark resumes.
"""

import argparse
import json
import pickle
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from planspot.core import UNKNOWN, Spotting, Taxonomy
from planspot.generator import generate
from planspot.metrics import evaluate
from planspot.models import load_model
from planspot.models.network import load_network
from planspot.models.samples import COARSE_CLASSES, Augmenter, SampleSource, group_coarse_labels
from planspot.models.settings import Augmentation
from planspot.models.tiled.sampler import sample_chunk
from planspot.training.cases import read_case
from planspot.training.config import choose_settings
from planspot.training.job import Job
from planspot.training.run import train
from planspot.training.sources import SourceSplit, is_held_out

STEPS, TUNING_STEPS = 500, 300
TRAINING_PLANS, TEST_PLANS, CHUNKS_PER_REAL_PLAN = 400, 200, 8
ABLATION = ("dpss-points", "dpss-image", "dpss-concat", "dpss")
BASELINES = ("sympoint", "sympoint-v2", "cadtransformer", "gat-cadnet", "cadspotting")
THINGS = ("door", "window", "column", "stair", "furnishing")
CLASSES = Taxonomy.from_dict({name: {"countable": name in THINGS} for name in (*COARSE_CLASSES, "other")})
MAX_STROKES = 600  # the few dense chunks would take most of the budget
FRACTIONS = (1 / 100, 1 / 10)


def map_to_coarse_classes(truth: Spotting) -> Spotting:
    """Keep only the classes that real cases distinguish."""
    mapping = np.zeros((len(truth.taxonomy), len(CLASSES)), bool)
    for name, labels in group_coarse_labels(truth.taxonomy).items():
        mapping[labels, CLASSES.index(name)] = True
    label = np.where(truth.label == UNKNOWN, UNKNOWN, mapping.argmax(1)[truth.label])
    # A curtain wall is a window here, and of no known symbol.
    instance = np.where(truth.taxonomy.countable[truth.label], truth.instance, UNKNOWN)
    choices = None if truth.choices is None else truth.choices @ mapping
    return Spotting.from_drawing(truth.drawing, label=label, instance=instance, choices=choices, taxonomy=CLASSES)


def load_plans(cases: Path, cache: Path) -> tuple[list, list, list]:
    """Return generated training plans, generated test plans, and the real plans with their drafters."""
    if not cache.exists():
        generated = [map_to_coarse_classes(generate(seed)) for seed in range(TRAINING_PLANS + TEST_PLANS)]
        real = [read_case(file, Taxonomy.default()) for file in sorted(cases.glob("*.truth.json"))]
        real = [(map_to_coarse_classes(plan), drafter) for plan, drafter in real]
        cache.write_bytes(pickle.dumps((generated[:TRAINING_PLANS], generated[TRAINING_PLANS:], real)))
    return pickle.loads(cache.read_bytes())


def sample_chunks(plans: list, chunks_per_plan: int) -> list:
    rng, size_mm = np.random.default_rng(0), choose_settings("dpss-small").recipe.chunk_mm
    return [sample_chunk(plan, size_mm, Augmentation(), rng) for plan in plans for _ in range(chunks_per_plan)]


def train_and_score(
    run: Path, preset: str, plans: list, tests: dict, base: Path | None = None, **flags: object
) -> dict:
    """Train and score a preset, or return its cached scores."""
    saved = run / "scores.json"
    if not saved.exists():
        settings = choose_settings(
            f"{preset}-small",
            **({"steps": STEPS, "check_every": STEPS, "recipe": {"most_strokes": MAX_STROKES}} | flags),
        )
        training = SourceSplit([SampleSource.from_spotting(plan, "") for plan in plans], []).sample_fraction(
            settings.fraction, settings.seed
        )
        job, start_time = Job(settings, training, CLASSES, Augmenter()), time.process_time()
        model = train(replace(job, base=base and load_model(base / "model.zip")), run)
        network = load_network(load_model(model)).eval()
        row = {
            "train s": time.process_time() - start_time,
            "thousand weights": sum(map(torch.numel, network.parameters())) / 1e3,
        }
        for name, chunks in tests.items():
            spotter, start_time = network.make_spotter(), time.process_time()
            pairs = [(chunk, spotter.spot(chunk.drawing)) for chunk in chunks]
            row[f"{name} ms"], scores = 1000 * (time.process_time() - start_time) / len(chunks), evaluate(pairs)
            row |= {
                f"{name} PQ": scores.pq,
                f"{name} published PQ": scores.published.total.pq,
                f"{name} wF1": scores.wf1,
            }
        saved.write_text(json.dumps(row))
    return json.loads(saved.read_text())


def print_row(name: str, row: dict) -> None:
    print(f"{name:28}", "  ".join(f"{key} {value:.1f}" for key, value in row.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--hold-out", nargs="+", default=["Packt"], help="the test drafters of the pretraining table")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    arguments.work.mkdir(parents=True, exist_ok=True)
    training, unseen, real = load_plans(arguments.cases, arguments.work / "plans.pickle")
    tests = {
        "generated": sample_chunks(unseen, 1),
        "real": sample_chunks([plan for plan, _ in real], CHUNKS_PER_REAL_PLAN),
    }

    for preset in (*ABLATION, *BASELINES):
        print_row(preset, train_and_score(arguments.work / preset, preset, training, tests))

    training_plans = [plan for plan, drafter in real if not is_held_out(drafter, arguments.hold_out)]
    held_out_plans = [plan for plan, drafter in real if is_held_out(drafter, arguments.hold_out)]
    held_out = {"generated": tests["generated"], "real": sample_chunks(held_out_plans, 2 * CHUNKS_PER_REAL_PLAN)}
    for name, base in (("pretrained", arguments.work / "dpss"), ("scratch", None)):
        print_row(
            name, train_and_score(arguments.work / name, "dpss", training_plans, held_out, base, steps=TUNING_STEPS)
        )

    for fraction in FRACTIONS:
        name = f"{round(fraction * TRAINING_PLANS)}-plans"
        print_row(name, train_and_score(arguments.work / name, "dpss", training, tests, fraction=fraction))


if __name__ == "__main__":
    main()
