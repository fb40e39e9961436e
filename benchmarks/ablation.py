"""Train short runs that each lack or add one thing, and score them on real plans.

    python benchmarks/ablation.py TRAINING_CASES TEST_CASES --symbols DIR -o RUNS

Finished runs are not repeated.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

from cases import print_case_metrics, read_cases

from planspot.models import load_model
from planspot.models.graph.architecture import GRAPH_PRESET
from planspot.models.graph.config import GraphModelConfig
from planspot.models.graph.inference import GraphSpotter
from planspot.training.job import Job
from planspot.training.run import train

STEPS = 300
BASE = replace(GRAPH_PRESET, steps=STEPS, check_every=STEPS)
WITHOUT_TWINS = tuple("run" if context == "twins" else context for context in GraphModelConfig().contexts)
RUNS = {
    "both": BASE,
    "real-only": replace(BASE, generated_share=0),
    "generated-only": replace(BASE, generated_share=1),
    "no-partners": replace(BASE, recipe=GraphModelConfig(partners=False)),
    "no-twins": replace(BASE, recipe=GraphModelConfig(contexts=WITHOUT_TWINS)),
    "with-image": replace(BASE, recipe=GraphModelConfig(image=True)),
    "image-only": replace(BASE, recipe=GraphModelConfig(image=True, points=False)),
    "4-plans": replace(BASE, generated_share=1, generated_plans=4),
    "16-plans": replace(BASE, generated_share=1, generated_plans=16),
    "64-plans": replace(BASE, generated_share=1, generated_plans=64),
    "no-averaging": replace(BASE, average_steps=1),
    "another-seed": replace(BASE, seed=1),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("training", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--symbols", type=Path)
    parser.add_argument("-o", dest="runs", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=RUNS, default=list(RUNS))
    arguments = parser.parse_args()
    cases = read_cases(arguments.test)
    for name in arguments.only:
        job = Job.of([arguments.training], RUNS[name], symbols=arguments.symbols)
        model = load_model(train(job, arguments.runs / name))
        # These runs have no held-out plans to fit a symbol model on, so all use the shipped one.
        spotter = GraphSpotter(replace(model, symbol_model=load_model().symbol_model))
        start_time = time.process_time()
        print_case_metrics(name, cases, spotter.spot)
        print(f"{'':34} spotted in {time.process_time() - start_time:.1f} s of CPU")
        if name == "both":
            print_case_metrics("no-symbol-model", cases, GraphSpotter(model).spot)


if __name__ == "__main__":
    main()
