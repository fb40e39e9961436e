"""Training examples, losses, optimisers and convergence."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from tiny_training import make_job, make_room, shrink_settings

torch = pytest.importorskip("torch")

from planspot.core import UNKNOWN, Taxonomy
from planspot.metrics import evaluate
from planspot.models import PRESETS
from planspot.models.settings import Augmentation, LossWeights
from planspot.models.tiled.layers import as_tensors
from planspot.models.tiled.losses import compute_chunk_losses, match_queries
from planspot.models.tiled.sampler import ChunkExample, sample_chunk
from planspot.training.config import choose_settings
from planspot.training.optimiser import Muon, make_optimisers
from planspot.training.trainer import Trainer
from planspot.training.transfer import initialise_network

CPU, TAXONOMY = torch.device("cpu"), Taxonomy.default()


@pytest.mark.parametrize(
    "name, recipe, steps",
    [
        pytest.param("dpss-small", {"anchored": False, "queries": 12, "pixels": 64}, 150, id="learned queries"),
        pytest.param("dpss-points-small", {}, 70, id="anchored queries"),
        pytest.param("cadtransformer-small", {"pixels": 64}, 80, id="votes"),
        pytest.param("gat-cadnet-small", {}, 60, id="links"),
    ],
)
def test_run_step_each_head_overfits_few_chunks(name, recipe, steps):
    rooms = [make_room(seed) for seed in range(3)]
    settings = choose_settings(name, recipe=recipe, steps=steps, windows=1, rate=4e-3, augmentation={"flip": 0})
    trainer = Trainer(initialise_network(settings, TAXONOMY, None, False), settings, CPU)
    stream, spotter = make_job(settings, rooms).make_sampler(), trainer.average.make_spotter()
    assert evaluate((truth, spotter.spot(truth.drawing)) for truth in rooms).pq < 30
    for step in range(steps):
        trainer.run_step(stream.sample_batch(step), step)
    assert evaluate((truth, spotter.spot(truth.drawing)) for truth in rooms).pq > 90


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_match_queries_assigns_query_with_matching_mask(order):
    targets = torch.eye(3).repeat_interleave(2, 1)
    masks = torch.cat([-torch.ones(1, 6), 10 * targets[list(order)] - 5])[None]
    _, queries, segments = match_queries(
        torch.zeros(1, 4, 2), masks, torch.ones(3, 2, dtype=bool), targets, LossWeights()
    )
    assert (queries.tolist(), segments.tolist()) == ([1, 2, 3], list(order))


def compute_loss_values(truth, classes, masks):
    recipe = replace(PRESETS["sympoint"].recipe, chunk_mm=8000)
    example = ChunkExample.from_spotting(truth, recipe, False, np.random.default_rng(0))
    outputs, inputs = {"classes": classes, "masks": masks}, as_tensors(example.inputs, CPU)
    parts = compute_chunk_losses(outputs, inputs, example, recipe, TAXONOMY, LossWeights())
    return {name: part.item() for name, part in parts.items()}


def test_compute_chunk_losses_uniform_outputs_match_closed_form():
    """One door of two strokes beside two of background, at two stages, with uniform probabilities."""
    truth = make_room(0)[np.array([8, 9, -1, -1])]
    actual = compute_loss_values(truth, torch.zeros(2, 3, len(TAXONOMY)), torch.zeros(2, 3, 4))
    dice = 1 - (2 * 1 + 1) / (2 + 2 + 1)
    assert actual == pytest.approx({"classes": 2 * np.log(len(TAXONOMY)), "bce": 2 * np.log(2), "dice": 2 * dice})


@pytest.mark.parametrize("column", ["label", "instance"])
def test_compute_chunk_losses_unannotated_symbol_costs_nothing(column):
    truth = make_room(0).only("door")
    partial = replace(truth, **{column: np.r_[getattr(truth, column)[:2], UNKNOWN, UNKNOWN]})
    classes = 30 * torch.eye(len(TAXONOMY))[TAXONOMY.index("door")].expand(1, 2, -1)
    masks = 30 * torch.tensor([[[1.0, 1, -1, -1], [-1, -1, 1, 1]]])
    assert sum(compute_loss_values(partial, classes, masks).values()) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("name", ["dpss-small", "cadtransformer-small", "gat-cadnet-small"])
def test_run_step_background_only_chunk_has_finite_loss(name):
    settings = shrink_settings(PRESETS[name])
    trainer = Trainer(initialise_network(settings, TAXONOMY, None, False), settings, CPU)
    losses = trainer.run_step(make_job(settings, [make_room(0).only("other")]).make_sampler().sample_batch(0), 0)
    assert 0 < sum(losses.values()) < 100


def test_sample_chunk_augmentation_keeps_frame_and_labels():
    truth, rng, positions = make_room(0), np.random.default_rng(0), set()
    for _ in range(30):
        chunk = sample_chunk(truth, 8000, Augmentation(0.5, 0.5, 0.5, 0.5), rng)
        bounds = chunk.drawing.strokes.bounds
        assert bounds.min() > -1e-6 and bounds.max() < 8000 + 1e-6
        assert (chunk.instance == truth.instance[chunk.drawing.ids.astype(int)]).all()
        positions.add(bounds.sum().round())
    assert len(positions) > 20


def test_sample_batch_epoch_visits_each_chunk_once_in_new_order():
    settings = choose_settings("gat-cadnet-small", windows=3)
    stream = make_job(settings, [make_room(0)[:count] for count in range(1, 7)]).make_sampler()
    sizes = [len(example.segment) for step in range(4) for example in stream.sample_batch(step)]
    assert sorted(sizes[:6]) == sorted(sizes[6:]) == [1, 2, 3, 4, 5, 6]
    assert sizes[:6] != sizes[6:]


def test_map_taxonomy_matches_labels_by_name():
    theirs = Taxonomy.from_dict({"other": {}, "single_door": {"countable": True}, "wall": {}})
    truth = make_room(0)
    truth = replace(truth, kind=np.where(truth.instance == 2, TAXONOMY.resolve("single_door")[1], UNKNOWN))
    translated = truth.map_taxonomy(theirs)
    assert translated.label.tolist() == [2] * 8 + [1] * 2 + [UNKNOWN] * 10 + [0]
    assert (translated.accepted == (translated.label[:, None] == np.arange(3))).all()


@pytest.mark.parametrize("dtype, tolerance", [(torch.bfloat16, 1e-6), (torch.float32, 5e-3)])
@pytest.mark.parametrize("shape", [(48, 16), (16, 48), (16, 4, 3, 3)])
def test_muon_steps_and_state_match_torch(shape, dtype, tolerance):
    torch.manual_seed(0)
    actual = torch.nn.Parameter(torch.randn(shape))
    expected = torch.nn.Parameter(actual.detach().flatten(1).clone())
    optimiser = Muon([actual], 0.02, 0.05, dtype)
    reference = torch.optim.Muon([expected], 0.02, weight_decay=0.05, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        actual.grad = torch.randn(shape)
        expected.grad = actual.grad.flatten(1).clone()
        optimiser.step()
        reference.step()
    torch.testing.assert_close(actual.flatten(1), expected, atol=tolerance, rtol=0)
    torch.testing.assert_close(optimiser.state_dict()["state"], reference.state_dict()["state"])


@pytest.mark.parametrize("has_bfloat16, expected", [(False, torch.float32), (True, torch.bfloat16)])
def test_make_optimisers_muon_precision_follows_cpu(has_bfloat16, expected, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_bfloat16})
    muon, _ = make_optimisers(torch.nn.Linear(32, 32), PRESETS["shipped"])
    assert muon.dtype == expected
