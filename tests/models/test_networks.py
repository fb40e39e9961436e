"""Properties of every preset's network."""

from dataclasses import replace

import numpy as np
import pytest
from tiny_training import make_job, make_room, shrink_settings

torch = pytest.importorskip("torch")

from planspot.core import Drawing, Strokes, Taxonomy
from planspot.generator import generate
from planspot.models import PRESETS, ScoreCalibrator
from planspot.models.graph.batches import GraphInputs
from planspot.models.graph.inference import GraphSpotter
from planspot.models.graph.structure import Graph
from planspot.models.network import build_network
from planspot.models.settings import Augmentation
from planspot.models.tiled.features import compute_chunk_inputs
from planspot.models.tiled.inference import TiledSpotter
from planspot.models.tiled.layers import as_tensors
from planspot.models.tiled.sampler import sample_chunk
from planspot.training.config import choose_settings
from planspot.training.trainer import Trainer

CPU = torch.device("cpu")
REPRESENTATIVE_PRESETS = [
    "dpss",
    "dpss-image-small",
    "sympoint-small",
    "cadtransformer",
    "gat-cadnet",
    "cadspotting-small",
]
PRIORS = {"layer_prior": True, "colour_prior": True}


@pytest.fixture(scope="module")
def house():
    return generate(3, building="house", area_m2=120, standard_layers=True)


@pytest.fixture(scope="module")
def chunk(house):
    whole = sample_chunk(house, 8000, Augmentation(), np.random.default_rng(0))
    return whole[:: len(whole) // 150 + 1]


def make_network(settings):
    torch.manual_seed(0)
    return build_network(settings.recipe, Taxonomy.default())


def compute_gradients(settings, batch):
    trainer = Trainer(make_network(settings), replace(settings, clip=1e9), CPU)
    trainer.run_step(batch, 0)
    return {name: weight.grad for name, weight in trainer.network.named_parameters()}


@pytest.mark.parametrize(
    "name, recipe", [*((name, {}) for name in PRESETS), ("dpss", PRIORS), ("shipped", {"image": True})]
)
def test_run_step_every_preset_gives_every_weight_a_gradient(name, recipe, house):
    settings = replace(choose_settings(name, recipe=recipe, precision="float32"), windows=2, generated_share=0)
    if name not in ("graph", "shipped"):
        settings = shrink_settings(settings, augmentation=Augmentation())
    actual = compute_gradients(settings, make_job(settings, [house]).make_sampler().sample_batch(0))
    assert [name for name, gradient in actual.items() if not gradient.any()] == []


@pytest.mark.parametrize("name", REPRESENTATIVE_PRESETS)
def test_run_step_batch_gradient_is_mean_of_examples(name, chunk):
    settings = shrink_settings(PRESETS[name], windows=2)
    batch = make_job(settings, [chunk, make_room(0)]).make_sampler().sample_batch(0)
    together, first, second = (compute_gradients(settings, part) for part in (batch, batch[:1], batch[1:]))
    torch.testing.assert_close(together, {key: (first[key] + second[key]) / 2 for key in first}, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("name", ["dpss", "sympoint", "gat-cadnet", "cadspotting"])
def test_tiled_network_padding_does_not_change_outputs(name):
    """With 7 points, tables of 8 and of 40 entries differ only in their padding."""
    settings, drawing = shrink_settings(PRESETS[name]), make_room(0).drawing[10:17]
    results = []
    for table_size in (8, 40):
        recipe = replace(settings.recipe, neighbours=table_size, patch=table_size, spacing_mm=1e6)
        outputs = make_network(replace(settings, recipe=recipe)).eval()(
            as_tensors(compute_chunk_inputs(drawing, recipe), CPU)
        )
        results.append({key: value[:, :1] if key == "links" else value for key, value in outputs.items()})
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_graph_network_batched_graphs_are_independent():
    network, graphs = (
        make_network(PRESETS["shipped"]),
        [Graph.from_paths(make_room(n).drawing.strokes.flattened()) for n in (0, 1)],
    )
    inputs = [GraphInputs.from_graph(graph, network.config) for graph in graphs]
    alone, together = network(inputs[0]), network(GraphInputs.concatenate(inputs))
    torch.testing.assert_close(list(alone), [output[: len(graphs[0])] for output in together], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["dpss", "dpss-small"])
def test_query_decoder_guides_do_not_affect_other_queries(name):
    settings = shrink_settings(PRESETS[name])
    network, inputs = (
        make_network(settings).eval(),
        make_job(settings, [make_room(0)]).make_sampler().sample_batch(0)[0].inputs,
    )
    guided = network(as_tensors(inputs, CPU))["masks"]
    plain = network(as_tensors({key: value for key, value in inputs.items() if "guide" not in key}, CPU))["masks"]
    assert guided.shape[1] == plain.shape[1] + 5  # two doors, two columns and the wall
    torch.testing.assert_close(guided[:, : plain.shape[1]], plain, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", REPRESENTATIVE_PRESETS)
def test_export_graphs_any_size_matches_network(name, chunk):
    network = make_network(shrink_settings(choose_settings(name, recipe=PRIORS | {"rounds": 1}))).eval()
    exported = TiledSpotter.from_model(network.to_model_file(ScoreCalibrator(), {}))
    for drawing in (chunk.drawing, chunk.drawing[:1], Drawing.of(Strokes.lines([[5, 5]] * 3, [[5, 5]] * 3))):
        inputs = compute_chunk_inputs(drawing, network.config, priors=True)
        torch.testing.assert_close(exported.infer(inputs), network.make_spotter().infer(inputs), atol=1e-3, rtol=1e-3)


def test_export_graphs_image_pathway_spots():
    network = make_network(choose_settings(recipe={"image": True, "contexts": ["cell", "room"]}))
    assert len(GraphSpotter(network.to_model_file(ScoreCalibrator(), {})).spot(make_room(0).drawing)) == len(
        make_room(0)
    )


@pytest.mark.parametrize("name", REPRESENTATIVE_PRESETS)
def test_run_step_bfloat16_losses_match_float32(name):
    settings = shrink_settings(choose_settings(name, recipe=PRIORS | {"dropout": 0}), windows=1)
    batch = make_job(settings, [make_room(0)]).make_sampler().sample_batch(0)
    full, mixed = (
        Trainer(make_network(settings), replace(settings, precision=p), CPU) for p in ("float32", "bfloat16")
    )
    assert mixed.run_step(batch, 0) == pytest.approx(full.run_step(batch, 0), rel=0.1)
    assert {weight.dtype for weight in mixed.network.parameters()} == {torch.float32}


def test_run_step_full_size_dpss_reduces_loss():
    settings = choose_settings("dpss", image_weights="none", steps=100, windows=1, rate=2e-5)
    trainer, batch = (
        Trainer(make_network(settings), settings, CPU),
        make_job(settings, [make_room(0)]).make_sampler().sample_batch(0),
    )
    assert batch[0].inputs["image"].shape == (3, 700, 700)
    assert sum(weight.numel() for weight in trainer.network.image.parameters()) == pytest.approx(65.3e6, rel=0.01)
    before, after = (sum(trainer.run_step(batch, step).values()) for step in (0, 1))
    assert after < before
