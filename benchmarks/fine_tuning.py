"""Does fine-tuning the shipped model on two drawings of an office help on its third?

    python benchmarks/fine_tuning.py CASES DRAFTER [THIRD...]

CASES is a directory of labelled cases, and DRAFTER one whom the shipped model has not seen. By default each of
their cases is the third once.
"""

import json
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from planspot.core import Taxonomy
from planspot.metrics import evaluate
from planspot.models import load_spotter
from planspot.models.samples import SampleSource
from planspot.training.cases import read_case
from planspot.training.config import choose_settings
from planspot.training.job import Job
from planspot.training.run import train
from planspot.training.sources import SourceSplit, is_held_out


def main(cases: Path, drafter: str, test_names: list[str]) -> None:
    sources = {
        file.name.removesuffix(".source.json"): json.loads(file.read_bytes()) for file in cases.glob("*.source.json")
    }
    names = sorted(name for name, source in sources.items() if is_held_out(source["repo"], [drafter]))
    truths = {name: read_case(cases / f"{name}.truth.json", Taxonomy.default())[0] for name in names}
    settings = choose_settings(start="shipped")
    job = replace(Job.of([], replace(settings, generated_share=1), start="shipped"), settings=settings)
    for name in test_names or names:
        truth = truths[name]
        plans = [SampleSource.from_spotting(other, drafter) for other in truths.values() if other is not truth][:2]
        with tempfile.TemporaryDirectory() as run:
            start_time = time.process_time()
            model = train(replace(job, plans=SourceSplit(plans, [])), Path(run))
            spent = time.process_time() - start_time
            before, after = (evaluate([(truth, load_spotter(which).spot(truth.drawing))]) for which in (None, model))
        gains = f"PQ {before.pq:.1f} to {after.pq:.1f}, wF1 {before.wf1:.1f} to {after.wf1:.1f}"
        print(f"{name}: {len(truth):,} strokes, {spent:.0f} s of CPU, {gains}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
