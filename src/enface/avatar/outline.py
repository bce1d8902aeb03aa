"""An ONNX graph's steps and the shapes that it declares, read before anything runs it.

The schema is the part of `onnx.proto` that a plain network needs. It has no field for weights in
another file, for a subgraph or function, or for the model's own session settings.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from enface.avatar.wire import BYTES, FLOAT, NUMBER, Field, Message, UnknownField, read_message

MOST_FIELDS = 100_000
MOST_AXES = 6
OLDEST_OPSET = 18  # older ones have operators whose shapes cannot be inferred
TYPES = {1: "float32", 2: "uint8", 5: "int16", 6: "int32", 7: "int64", 9: "bool"}

_NOTES = Field("notes", {1: Field("key", BYTES), 2: Field("value", BYTES)}, True)  # an exporter's
_SHAPE = {1: Field("axes", {1: Field("length", NUMBER)}, True)}
_TYPE = {1: Field("tensor", {1: Field("type", NUMBER), 2: Field("shape", _SHAPE)})}
_VALUE = {1: Field("name", BYTES), 2: Field("type", _TYPE), 4: _NOTES}
_WEIGHTS = {
    1: Field("shape", NUMBER, True),
    2: Field("type", NUMBER),
    8: Field("name", BYTES),
    9: Field("content", BYTES),
    16: _NOTES,
}
_ATTRIBUTE = {
    1: Field("name", BYTES),
    2: Field("float", FLOAT),
    3: Field("number", NUMBER),
    4: Field("text", BYTES),
    8: Field("numbers", NUMBER, True),
    20: Field("type", NUMBER),
}
_NODE = {
    1: Field("inputs", BYTES, True),
    2: Field("outputs", BYTES, True),
    3: Field("name", BYTES),
    4: Field("operator", BYTES),
    5: Field("attributes", _ATTRIBUTE, True),
    7: Field("domain", BYTES),
    9: _NOTES,
}
_GRAPH = {
    1: Field("nodes", _NODE, True),
    2: Field("name", BYTES),
    5: Field("weights", _WEIGHTS, True),
    11: Field("inputs", _VALUE, True),
    12: Field("outputs", _VALUE, True),
    13: Field("values", _VALUE, True),
    16: _NOTES,
}
_MODEL = {
    1: Field("version", NUMBER),
    2: Field("producer", BYTES),
    3: Field("producer's version", BYTES),
    7: Field("graph", _GRAPH),
    8: Field("operator set", {1: Field("domain", BYTES), 2: Field("version", NUMBER)}),
}


class Tensor(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    content: memoryview | None = None  # of weights

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * np.dtype(self.dtype).itemsize


class Step(NamedTuple):
    operator: str
    inputs: list[Tensor | None]  # None for an optional one that is left out
    outputs: list[Tensor]
    attributes: dict[str, Message]


@dataclass(frozen=True)
class Outline:
    inputs: list[Tensor]
    steps: list[Step]
    outputs: list[Tensor]

    @classmethod
    def read(cls, content: bytes) -> Outline:
        """A `ValueError` completes the sentence "The graph ..."."""
        try:
            model = read_message(content, _MODEL, MOST_FIELDS)
            operators = model["operator set"]
            if operators.get("domain") or not OLDEST_OPSET <= operators["version"] < 100:
                raise ValueError("needs another set of operators")
            return cls._of(model["graph"])
        except UnknownField:
            raise ValueError(
                "has a part that enface never writes, such as outside weights, a loop or settings"
            ) from None
        except KeyError:
            raise ValueError("has a tensor of unknown type, shape or origin") from None

    @classmethod
    def _of(cls, graph: Message) -> Outline:
        declared: dict[bytes, Tensor] = {}
        for value in (*graph["inputs"], *graph["outputs"], *graph.get("values", ())):
            tensor = _declared(value["type"]["tensor"])
            if declared.setdefault(bytes(value["name"]), tensor) != tensor:
                raise ValueError("gives a tensor two shapes")
        known: dict[bytes, Tensor] = {}

        def define(name: memoryview, weights: Tensor | None = None) -> Tensor:
            tensor = weights or declared[bytes(name)]
            if bytes(name) in known or len(tensor.shape) > MOST_AXES:
                raise ValueError("has a tensor with too many axes, or two with one name")
            known[bytes(name)] = tensor
            return tensor

        for weights in graph.get("weights", ()):
            define(weights["name"], _weights(weights))
        inputs, steps = [define(value["name"]) for value in graph["inputs"]], []
        for node in graph["nodes"]:
            operator = ".".join(_text(node[key]) for key in ("domain", "operator") if node.get(key))
            given = [known[bytes(name)] if name else None for name in node.get("inputs", ())]
            listed = node.get("attributes", ())
            attributes = {_text(attribute["name"]): attribute for attribute in listed}
            if len(attributes) < len(listed):
                raise ValueError("gives an attribute twice")
            steps.append(Step(operator, given, list(map(define, node["outputs"])), attributes))
        return cls(inputs, steps, [known[bytes(value["name"])] for value in graph["outputs"]])


def _declared(tensor: Message) -> Tensor:
    shape = tuple(axis["length"] for axis in tensor["shape"].get("axes", ()))
    return Tensor(shape, TYPES[tensor["type"]])


def _weights(weights: Message) -> Tensor:
    tensor = Tensor(tuple(weights.get("shape", ())), TYPES[weights["type"]], weights["content"])
    if len(tensor.shape) > MOST_AXES or tensor.nbytes != len(weights["content"]):
        raise ValueError("has weights that do not fill their shape")
    return tensor


def _text(content: memoryview) -> str:
    return ascii(bytes(content[:40]))[2:-1]
