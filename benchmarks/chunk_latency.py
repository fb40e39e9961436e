"""The size of every full-size preset, and its time on one generated chunk of 14 m. The weights are random.

python benchmarks/chunk_latency.py [PRESET...]
"""

import sys
import time

import numpy as np
import torch

from planspot.core import Taxonomy
from planspot.generator import generate
from planspot.models import PRESETS
from planspot.models.network import build_network
from planspot.models.settings import Augmentation
from planspot.models.tiled.sampler import sample_chunk
from planspot.training.config import choose_settings

STROKES = 1000


def main(names: list[str]) -> None:
    device, clock = ("cuda", time.perf_counter) if torch.cuda.is_available() else ("cpu", time.process_time)
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    chunks = (sample_chunk(generate(seed, building="office"), 14_000, Augmentation(), rng) for seed in range(10))
    chunk = min(chunks, key=lambda candidate: abs(len(candidate) - STROKES)).drawing
    print(f"{len(chunk)} strokes on {device}, from strokes to symbols")
    for name in names:
        network = build_network(choose_settings(name).recipe, Taxonomy.default()).to(device).eval()
        times = []
        for _ in range(5 if device == "cuda" else 2):
            start_time = clock()
            network.make_spotter().spot(chunk)
            times.append(clock() - start_time)
        weights = sum(map(torch.numel, network.parameters()))
        print(f"{name:16}{weights / 1e6:6.1f} million weights{1000 * min(times):8.0f} ms", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or [name for name in PRESETS if name not in ("graph", "shipped") and not name.endswith("-small")])
