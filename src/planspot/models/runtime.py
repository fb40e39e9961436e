"""ONNX Runtime sessions."""

import onnxruntime

from planspot.core import PlanspotError, get_cpu_count

# The TraceLogging backend of Windows builds ignores ORT_DISABLE_TELEMETRY.
onnxruntime.disable_telemetry_events()


def has_gpu() -> bool:
    return "CUDAExecutionProvider" in onnxruntime.get_available_providers()


def open_session(graph: bytes, all_cores: bool = False) -> onnxruntime.InferenceSession:
    """Load a serialised ONNX `graph`, on the GPU if there is one, with one thread or with `all_cores`.

    Raises:
        PlanspotError: The graph is invalid.
    """
    providers = ["CUDAExecutionProvider"] * has_gpu() + ["CPUExecutionProvider"]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = get_cpu_count() if all_cores else 1, 4
    # Spinning threads would take the cores from the NumPy work between two calls.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(graph, options, providers)
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise PlanspotError(f"the model is damaged: {error}") from error
