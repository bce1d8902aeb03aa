"""An ONNX graph as a function."""

from typing import Any

import onnxruntime
from numpy.typing import NDArray

onnxruntime.disable_telemetry_events()  # for a program that imported it before enface
FATAL_ONLY = 4


class Graph:
    def __init__(self, content: bytes, on_all_cores: bool = False) -> None:
        """`AvatarParts.read` vets a file's graphs.

        By default it runs on the calling thread, as a small graph gains nothing from more.
        """
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 0 if on_all_cores else 1
        options.inter_op_num_threads = 1
        options.add_session_config_entry("session.force_spinning_stop", "1")  # rest between runs
        # The vetting trusts the declared shapes, and bytes that it read as ONNX could pass for ORT.
        options.add_session_config_entry("session.strict_shape_type_inference", "1")
        options.add_session_config_entry("session.load_model_format", "ONNX")
        options.log_severity_level = FATAL_ONLY  # errors are raised as well as logged
        self._session = onnxruntime.InferenceSession(
            content, options, ["CPUExecutionProvider"], enable_fallback=False
        )
        self._names = [tensor.name for tensor in self._session.get_inputs()]

    def __call__(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """Inputs and outputs are without the batch axis."""
        feed = {name: array[None] for name, array in zip(self._names, inputs, strict=True)}
        return [output[0] for output in self._session.run(None, feed)]

    def first(self, *inputs: NDArray[Any]) -> NDArray[Any]:
        return self(*inputs)[0]
