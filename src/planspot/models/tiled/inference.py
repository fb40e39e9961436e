"""Run a tiled model on a whole drawing, through overlapping windows."""

from collections.abc import Callable
from functools import partial

import numpy as np
import onnxruntime
from scipy.spatial import cKDTree

from planspot.core import UNKNOWN, Array, Drawing, Evidence, Spotting, Taxonomy
from planspot.core.arrays import factorize
from planspot.core.geometry.contact import group_by_contact
from planspot.models.model_file import ModelFile
from planspot.models.priors import Priors
from planspot.models.runtime import open_session
from planspot.models.tiled.config import TiledModelConfig
from planspot.models.tiled.decoding import ChunkPrediction, decode_outputs
from planspot.models.tiled.features import ChunkInputs, compute_chunk_inputs, select_longest_strokes
from planspot.models.tiled.tiling import WindowMerger, iterate_windows
from planspot.rules import NameTable, classify_by_origin

Infer = Callable[[ChunkInputs], dict[str, Array]]
GRAPH_MEMBER = "chunk.onnx"
CONTACT_MM = 10.0
SMOOTHING = 0.05  # Distributed over all classes, so that a name can override even a confident model.


def _run_session(session: onnxruntime.InferenceSession, inputs: ChunkInputs) -> dict[str, Array]:
    names = [output.name for output in session.get_outputs()]
    outputs = session.run(names, {node.name: inputs[node.name] for node in session.get_inputs()})
    return dict(zip(names, outputs, strict=True))


class TiledSpotter:
    """The `Spotter` of the tiled architecture. `infer` maps one chunk's inputs to the network's outputs."""

    def __init__(self, config: TiledModelConfig, taxonomy: Taxonomy, infer: Infer) -> None:
        self.config, self.taxonomy, self.infer = config, taxonomy, infer

    @staticmethod
    def from_model(model: ModelFile[TiledModelConfig]) -> "TiledSpotter":
        session = open_session(model.members.get(GRAPH_MEMBER, b""), all_cores=True)
        return TiledSpotter(model.config, model.taxonomy, partial(_run_session, session))

    def predict_chunk(self, chunk: Drawing, priors: bool = False) -> ChunkPrediction:
        """Label one window. Strokes beyond `most_strokes` copy the labels of the nearest processed one."""
        rows = select_longest_strokes(chunk.strokes, self.config.most_strokes)
        inputs = compute_chunk_inputs(chunk[rows], self.config, priors)
        prediction = decode_outputs(self.infer(inputs), inputs, self.config, self.taxonomy)
        if len(rows) == len(chunk):
            return prediction
        middles = chunk.strokes.ends.mean(1)
        nearest = cKDTree(middles[rows]).query(middles)[1]
        nearest[rows] = np.arange(len(rows))
        return prediction[nearest]

    def spot(self, drawing: Drawing, names: NameTable | None = None) -> Spotting:
        """Label every stroke: as the papers do, or also from layers, blocks and entity types if given `names`."""
        if not len(drawing):
            return Spotting.from_drawing(drawing, taxonomy=self.taxonomy)
        merger = WindowMerger(drawing.strokes, self.taxonomy)
        for sample_window in iterate_windows(drawing, self.config.chunk_mm):
            merger.add_window(sample_window, self.predict_chunk(sample_window.drawing, priors=names is not None))
        probabilities = merger.compute_probabilities()
        label, evidence = probabilities.argmax(1), np.full(len(drawing), Evidence.MODEL, np.uint8)
        symbol, kind = merger.assign_instances(label), np.full(len(drawing), UNKNOWN, np.int32)
        if names:
            probabilities, symbol, priors = _apply_priors(drawing, names, probabilities, symbol)
            by_origin = classify_by_origin(drawing, names.taxonomy)
            label = np.where(by_origin == UNKNOWN, probabilities.argmax(1), by_origin)
            evidence = np.where(by_origin == UNKNOWN, priors.get_evidence(label), Evidence.ENTITY).astype(np.uint8)
            kind = priors.resolve_kinds(label, kind)
        return Spotting.from_drawing(
            drawing,
            label=label.astype(np.int32),
            kind=kind,
            instance=self._number_instances(drawing, label, symbol),
            score=np.where(evidence == Evidence.ENTITY, 1, probabilities.max(1).clip(max=1)).astype(np.float32),
            evidence=evidence,
            taxonomy=self.taxonomy,
        )

    def _number_instances(self, drawing: Drawing, label: Array, symbol: Array) -> Array:
        """Number instances from 0. Strokes that only a name made countable are grouped by contact."""
        is_thing, instance = self.taxonomy.countable[label], np.full(len(label), UNKNOWN, np.int32)
        if (is_loose := is_thing & (symbol == UNKNOWN)).any():
            symbol[is_loose] = symbol.max() + 1 + group_by_contact(drawing.strokes[is_loose], CONTACT_MM)
        instance[is_thing] = factorize((symbol * len(self.taxonomy) + label)[is_thing])
        return instance


def _apply_priors(
    drawing: Drawing, names: NameTable, probabilities: Array, symbol: Array
) -> tuple[Array, Array, Priors]:
    """Return the probabilities and instances after layer and block priors, and those priors."""
    priors = Priors(drawing, names)
    probabilities = probabilities + (1 + SMOOTHING - probabilities.sum(1, keepdims=True)) / probabilities.shape[1]
    posterior = priors.compute_posterior(probabilities / (1 + SMOOTHING), np.arange(len(drawing)))
    return (
        posterior.classes,
        np.where(posterior.reference_index == UNKNOWN, symbol, symbol.max() + 1 + posterior.reference_index),
        priors,
    )
