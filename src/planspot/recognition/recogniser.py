"""Recognise images of single lines of text, offline.

The model is PaddleOCR's PP-OCRv6 recogniser (Apache-2.0), which the `rapidocr` wheel contains in ONNX format. Only that
file is used: `rapidocr` and its OpenCV are never imported, so nothing can be downloaded.
"""

import logging
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from planspot.core import Array, PlanspotError, get_cpu_count

logger = logging.getLogger(__name__)

MODEL_FILE = "rapidocr/models/PP-OCRv6_rec_small.onnx"
IMAGE_HEIGHT = 48  # In pixels, as the model requires.
IMAGE_MARGIN = 7  # In pixels, around the lettering.
MAX_PAGE_COLUMNS = 30_000  # Time is proportional to image width. This is about 1,200 characters.
MAX_ASPECT_RATIO = 45  # Longer lines are notes, which are not read.
MIN_CONFIDENCE = 0.7
BLANK_INDEX = 0


def recognise_lines(images: Iterable[Array]) -> Iterator[tuple[str, float]]:
    """Yield the text and its confidence from 0 to 1 for each image, until their widths exceed MAX_PAGE_COLUMNS.

    Args:
        images: The lines of one page, most important first, dark on light, as uint8 of shape (IMAGE_HEIGHT, width).
            A repeated image is recognised and counted once.

    Raises:
        PlanspotError: The model is not installed.
    """
    seen: set[bytes] = set()
    column_count = 0
    for image in images:
        pixels = image.tobytes()
        column_count += 0 if pixels in seen else image.shape[1]
        if column_count > MAX_PAGE_COLUMNS:
            logger.debug("Stopped recognising text after %d distinct lines", len(seen))
            return
        seen.add(pixels)
        yield _recognise_pixels(pixels)


@lru_cache(maxsize=1024)  # The pages of a set repeat their title block.
def _recognise_pixels(pixels: bytes) -> tuple[str, float]:
    session, characters = _load_model()
    image = np.frombuffer(pixels, np.uint8).reshape(IMAGE_HEIGHT, -1).astype(np.float32) / 127.5 - 1
    probabilities = session.run(None, {"x": np.tile(image, (1, 3, 1, 1))})[0][0]
    # Greedy CTC decoding: the best class per step, without repeats and blanks.
    best = probabilities.argmax(1)
    steps = np.flatnonzero((best != BLANK_INDEX) & (np.diff(best, prepend=BLANK_INDEX) != 0))
    text = "".join(characters[index] for index in best[steps]).strip()
    return text, float(probabilities[steps, best[steps]].mean()) if text else 0.0


@cache
def _load_model() -> tuple[Any, list[str]]:
    """Return the inference session, and the character of each output class."""
    from importlib.metadata import PackageNotFoundError, distribution

    import onnxruntime

    try:
        graph = Path(str(distribution("rapidocr").locate_file(MODEL_FILE))).read_bytes()
    except (PackageNotFoundError, OSError) as error:
        raise PlanspotError(f"the text recogniser {MODEL_FILE} is missing; reinstall planspot") from error
    onnxruntime.disable_telemetry_events()  # The TraceLogging backend on Windows ignores ORT_DISABLE_TELEMETRY.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = get_cpu_count()
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    return session, ["", *session.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]
