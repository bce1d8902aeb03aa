"""A TensorFlow Lite model as a function."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from ai_edge_litert.interpreter import Interpreter

from enface.arrays import Floats

STDERR = 2
_redirecting = Lock()


class Model:
    """Runs on the calling thread. Not to be shared between threads."""

    def __init__(self, content: bytes) -> None:
        with _silenced():
            self._interpreter = Interpreter(model_content=content, num_threads=1)
            self._interpreter.allocate_tensors()
        self._inputs = [tensor["index"] for tensor in self._interpreter.get_input_details()]
        self._outputs = [tensor["index"] for tensor in self._interpreter.get_output_details()]

    def __call__(self, *inputs: Floats) -> list[Floats]:
        """Inputs and outputs are float32, without the batch axis."""
        for tensor, array in zip(self._inputs, inputs, strict=True):
            self._interpreter.set_tensor(tensor, array[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(tensor)[0] for tensor in self._outputs]


@contextmanager
def _silenced() -> Iterator[None]:
    """LiteRT's C++ announces its CPU delegate, and Python has no switch for that."""
    with _redirecting, open(os.devnull, "w") as nowhere:  # noqa: PTH123
        original = os.dup(STDERR)
        os.dup2(nowhere.fileno(), STDERR)
        try:
            yield
        finally:
            os.dup2(original, STDERR)
            os.close(original)
