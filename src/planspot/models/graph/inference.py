"""Run a graph model on a whole drawing.

The network is stored as stages, each of which accepts any slice of the nodes. Running stage after stage over small
slices gives the result of one full pass, while the work stays in cache and uses all cores. A very large drawing is
partitioned, with a halo of context around each partition, to bound memory.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from planspot.core import UNKNOWN, Array, Drawing, Evidence, Spotting, Strokes, get_cpu_count
from planspot.core.arrays import compute_group_means
from planspot.core.geometry.boxes import compute_box_centres
from planspot.models.graph.chains import StrokeChains, find_drawing_chains
from planspot.models.graph.decoding import decode_prediction
from planspot.models.graph.features import FeatureExtractor, render_tiles
from planspot.models.graph.prediction import Links, Prediction
from planspot.models.graph.structure import NEAR, Graph
from planspot.models.graph.symbols.decoding import decode_symbols, label_strokes
from planspot.models.model_file import ModelFile
from planspot.models.priors import Posterior, Priors
from planspot.models.runtime import has_gpu, open_session
from planspot.rules import NameTable, classify_by_origin

CPU_SLICE, GPU_SLICE = 384, 1 << 16
LINKABLE_LOGIT = -4.0  # Links are skipped for nodes whose countable logits are this far below the maximum.
PARTITION_CHAINS = 200_000
HALO_MM = 12_000.0
SINGLE_LAYER_FRACTION = 0.97


class StageRunner:
    """Runs the ONNX stages of a graph model."""

    def __init__(self, model: ModelFile) -> None:
        self.model, self.slice_size = model, GPU_SLICE if has_gpu() else CPU_SLICE
        graphs = {name: content for name, content in model.members.items() if name.endswith(".onnx")}
        self.stages = {name.removesuffix(".onnx"): open_session(graph) for name, graph in graphs.items()}

    def _run_stage(self, stage: str, *inputs: Array) -> list[Array]:
        session = self.stages[stage]
        # The exporter omits unused inputs; each input's name contains its position.
        return session.run(None, {node.name: inputs[int(node.name[2:])] for node in session.get_inputs()})

    def predict(self, graph: Graph) -> Prediction:
        with ThreadPoolExecutor(get_cpu_count()) as pool:
            return self._run_stages(graph, partial(self._map_slices, pool))

    def _map_slices(
        self, pool: ThreadPoolExecutor, row_count: int, function: Callable[[slice], list[Array]]
    ) -> list[Array]:
        starts = range(0, max(row_count, 1), self.slice_size)
        first_slice, *rest = (slice(start, start + self.slice_size) for start in starts)
        sample = function(first_slice)
        outputs = [np.empty((row_count, *part.shape[1:]), part.dtype) for part in sample]

        def store_slice(rows: slice, parts: list[Array]) -> None:
            for output, part in zip(outputs, parts, strict=True):
                output[rows] = part

        store_slice(first_slice, sample)
        list(pool.map(lambda rows: store_slice(rows, function(rows)), rest))
        return outputs

    def _run_stages(self, graph: Graph, map_slices: Callable[..., list[Array]]) -> Prediction:
        config = self.model.config
        extractor = FeatureExtractor(graph, config.priors)
        frames = graph.compute_frames()

        def run_embed(rows: slice) -> list[Array]:
            features = extractor.compute_node_features(rows), extractor.compute_edge_features(rows)
            return self._run_stage("embed", *features)

        state, *edges = map_slices(len(graph), run_embed)
        neighbours = [graph.neighbours[:, :NEAR], graph.neighbours[:, NEAR:]]

        def run_publish(depth: int, state: Array, rows: slice) -> list[Array]:
            return self._run_stage(f"publish{depth}", state[rows])

        def run_update(depth: int, state: Array, published: list[Array], rows: slice) -> list[Array]:
            target, source, *means = published
            source = source if config.points else source[rows]
            pooled = (mean[graph.groups[name][rows]] for mean, name in zip(means, get_group_names(depth), strict=True))
            half = edges[depth % 2][rows], neighbours[depth % 2][rows]
            return self._run_stage(f"update{depth}", state[rows], target[rows], source, *pooled, *half)

        def get_group_names(depth: int) -> tuple[str, str]:
            return "run", config.contexts[depth]

        for depth in range(len(config.contexts)):
            if depth == config.fusion_depth:
                tiles = render_tiles(graph)
                [state] = self._run_stage("fuse", state, tiles.images, tiles.tile, tiles.position)
            published = map_slices(len(graph), partial(run_publish, depth, state))
            for index, name in enumerate(get_group_names(depth), 2):
                published[index] = compute_group_means(published[index], graph.groups[name])
            [state] = map_slices(len(graph), partial(run_update, depth, state, published))

        head_outputs = map_slices(len(graph), lambda rows: self._run_stage("describe", state[rows], frames[rows]))
        classes, kinds, centres, target, keys = head_outputs
        if config.optional_kinds:
            kinds = np.pad(kinds, ((0, 0), (0, 1)))
        best_countable = classes.max(1, where=self.model.taxonomy.countable, initial=-np.inf)
        linkable = np.flatnonzero(best_countable - classes.max(1) > LINKABLE_LOGIT)

        def run_links(part: slice) -> list[Array]:
            rows = linkable[part]
            tables = target[rows], keys[rows], centres[rows], keys, centres
            halves = [self._run_stage("links", *tables, edges[half][rows], neighbours[half][rows]) for half in (0, 1)]
            return [np.hstack([logits for [logits] in halves])]

        links = np.full(graph.neighbours.shape, np.nan, np.float32)
        if len(linkable):
            [links[linkable]] = map_slices(len(linkable), run_links)
        return Prediction.from_logits(graph, classes, kinds, centres, links)


def _bisect_rows(middles: Array, rows: Array) -> Iterator[Array]:
    if len(rows) <= PARTITION_CHAINS:
        yield np.sort(rows)
        return
    along = middles[rows, np.ptp(middles[rows], axis=0).argmax()]
    for half in np.array_split(rows[np.argpartition(along, len(rows) // 2)], 2):
        yield from _bisect_rows(middles, half)


def _find_halo(bounds: Array, middles: Array, local_rows: Array) -> Array:
    """Return the chains around a partition, nearest first, at most PARTITION_CHAINS of them."""
    low, high = middles[local_rows].min(0), middles[local_rows].max(0)
    distance = np.maximum(low - bounds[:, 2:], bounds[:, :2] - high).max(1)
    distance[local_rows] = np.inf
    rows = np.flatnonzero(distance < HALO_MM)
    return rows[np.argsort(distance[rows], kind="stable")[:PARTITION_CHAINS]]


def predict_in_partitions(paths: Strokes, predict: Callable[[Array], Prediction]) -> Prediction:
    """Apply `predict` to the rows of partitions of at most PARTITION_CHAINS chains, and join the results."""
    if len(paths) <= PARTITION_CHAINS:
        return predict(np.arange(len(paths)))
    middles = compute_box_centres(paths.bounds)
    outputs: dict[str, Array] = {}
    links = []
    for local_rows in _bisect_rows(middles, np.arange(len(paths))):
        rows = np.r_[local_rows, _find_halo(paths.bounds, middles, local_rows)].astype(np.int32)
        partition = predict(rows)
        for name in ("classes", "kinds", "centres", "shifts"):
            part = getattr(partition, name)
            if name not in outputs:
                outputs[name] = np.empty((len(paths), part.shape[1]), part.dtype)
            outputs[name][local_rows] = part[: len(local_rows)]
        kept = partition.links[partition.links.left < len(local_rows)]
        links.append((rows[kept.left], rows[kept.right], kept.probability))
    return Prediction(**outputs, links=Links(*map(np.concatenate, zip(*links, strict=True))))


def _find_chain_priors(chains: StrokeChains, priors: Priors) -> tuple[Array, Array]:
    """Return the layer and the block reference of each chain. A drawing that is nearly all on one layer has none."""
    drawing = priors.drawing
    rows = chains.find_main_strokes(priors.stroke_priorities)
    layer = drawing.layer[rows]
    has_layers = np.bincount(layer).max() < SINGLE_LAYER_FRACTION * len(layer)
    return layer if has_layers else np.full(len(rows), UNKNOWN), priors.reference[rows]


class GraphSpotter:
    """The `Spotter` of the graph architecture."""

    def __init__(self, model: ModelFile) -> None:
        self.model, self.taxonomy, self._runtime = model, model.taxonomy, StageRunner(model)

    def predict(self, chains: StrokeChains, priors: Priors | None = None) -> Prediction:
        """Return the network's output for `chains`, given the layers and blocks of `priors` if it takes them."""
        config = self.model.config
        chain_priors = _find_chain_priors(chains, priors) if priors and config.priors else None

        def predict_rows(rows: Array) -> Prediction:
            graph = Graph.from_paths(chains.paths[rows], config.partners)
            if chain_priors:
                graph = graph.with_priors(*(column[rows][graph.nodes.chain] for column in chain_priors))
            return self._runtime.predict(graph)

        return predict_in_partitions(chains.paths, predict_rows)

    def spot(self, drawing: Drawing, names: NameTable | None = None) -> Spotting:
        """Label every stroke: from geometry alone, or also from layers, blocks and entity types if given `names`."""
        label = classify_by_origin(drawing, names.taxonomy) if names else np.full(len(drawing), UNKNOWN)
        is_unlabelled = label == UNKNOWN
        label = np.where(is_unlabelled, self.taxonomy.background, label).astype(np.int32)
        evidence = np.where(is_unlabelled, Evidence.NONE, Evidence.ENTITY).astype(np.uint8)
        result = Spotting.from_drawing(drawing, label=label, evidence=evidence, taxonomy=self.taxonomy)
        rows = np.flatnonzero(is_unlabelled)
        # Dimensions and glyphs are already labelled; as input they would cost accuracy and time.
        drawn = drawing if is_unlabelled.all() else drawing[rows]
        chains = find_drawing_chains(drawn)
        if not len(chains.paths):
            return result

        priors = Priors(drawn, names) if names else None
        prediction = self.predict(chains, priors)
        posterior = Posterior.from_priors(priors, prediction.classes, chains.chain_index)
        if symbol_model := self.model.symbol_model:
            labels = decode_symbols(prediction, posterior, chains, priors, self.taxonomy, symbol_model)
            labels = label_strokes(labels, posterior, chains, drawn.strokes, self.taxonomy)
        else:
            labels = decode_prediction(prediction, posterior, chains.paths, self.taxonomy, self.model.calibrator)
            labels = labels[posterior.representative_index]
            if priors:
                labels = replace(labels, kind=priors.resolve_kinds(labels.label, labels.kind))
        columns = {name: getattr(result, name).copy() for name in ("label", "kind", "instance", "score")}
        for name, column in columns.items():
            column[rows] = getattr(labels, name)
        support = priors.get_evidence(labels.label) if priors else Evidence.MODEL
        evidence[rows] = np.where(labels.is_candidate, Evidence.CANDIDATE, support)
        return Spotting.from_drawing(drawing, taxonomy=self.taxonomy, evidence=evidence, **columns)
