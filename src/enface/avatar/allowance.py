"""What an avatar's graphs may do, and how much of it.

No allowed operator loops, and none lets the data choose a shape. So ONNX Runtime infers every shape
as it loads a graph, and refuses one that declares another (see `Graph`). The declared shapes then
give the memory and the work of a run.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from enface.avatar.outline import Outline, Step, Tensor

# Those that the recipes export, and their near kin, which another exporter's release may choose.
PLAIN = {
    *("Abs", "Add", "Cast", "Clip", "Div", "Exp", "Identity", "Max", "Min", "Mul", "Neg", "Pow"),
    *("Reciprocal", "Round", "Sqrt", "Sub", "LeakyRelu", "Relu", "Sigmoid", "Tanh"),
    *("BatchNormalization", "InstanceNormalization", "LayerNormalization"),
    *("Concat", "Flatten", "Gather", "GridSample", "Transpose", "Gemm", "MatMul"),
}
WINDOWED = {"Conv", "ConvTranspose", "MaxPool"}
# Their inputs after the first decide the output's shape.
SHAPED = {
    *("Expand", "Pad", "Reshape", "Resize", "Slice", "Split", "Squeeze", "Unsqueeze"),
    *("ReduceMax", "ReduceMean", "ReduceMin", "ReduceSum"),
}
WINDOW_LISTS = {"kernel_shape": 2, "strides": 2, "dilations": 2, "output_padding": 2, "pads": 4}
WIDEST_WINDOW = 64
MOST_STEPS = 2000  # in a graph
MOST_VALUES = 2**26  # in a tensor that is worked out
PASS_WORK = 20  # to read or write a value takes about as long as so many multiplications in a layer


class Cost(NamedTuple):
    memory_bytes: float  # if every tensor that is worked out were kept
    multiplications: float


FAST_ALLOWANCE, PAPER_ALLOWANCE = Cost(1e9, 20e9), Cost(4e9, 2e12)


def cost_of(outline: Outline) -> Cost:
    """Of one run. A `ValueError` completes the sentence "The graph ..."."""
    if len(outline.steps) > MOST_STEPS:
        raise ValueError(f"has over {MOST_STEPS:,} steps")
    for tensor in (*outline.inputs, *(each for step in outline.steps for each in step.outputs)):
        if not 0 < tensor.size <= MOST_VALUES:
            raise ValueError(f"has a tensor that is empty or of over {MOST_VALUES:,} values")
    return total(map(_cost_of_step, outline.steps))


def total(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(sum, zip(*costs, strict=True)))


def _cost_of_step(step: Step) -> Cost:
    _check(step)
    given = [tensor for tensor in step.inputs if tensor]
    first, made = given[0], step.outputs[0]
    products = unfolded = 0
    if step.operator in ("Gemm", "MatMul"):
        is_turned = step.attributes.get("transA", {}).get("number")
        products = made.size * first.shape[0 if is_turned else -1]
    elif step.operator == "MaxPool":
        products = PASS_WORK * made.size * math.prod(step.attributes["kernel_shape"]["numbers"])
    elif step.operator in WINDOWED:
        # A convolution may lay out every window of its picture side by side.
        picture, kernel = made if step.operator == "Conv" else first, given[1]
        places = picture.size // picture.shape[1]
        products, unfolded = places * kernel.size, places * math.prod(kernel.shape[1:])
    if unfolded > MOST_VALUES:
        raise ValueError(f"has a convolution that unfolds to over {MOST_VALUES:,} values")
    # A step of many inputs may pass over its output once for each.
    passed = unfolded + sum(max(tensor.size, made.size) for tensor in given)
    return Cost(sum(each.nbytes for each in step.outputs), products + PASS_WORK * passed)


def _check(step: Step) -> None:
    if step.operator not in PLAIN | WINDOWED | SHAPED:
        raise ValueError(f"uses the operator {step.operator}, which enface does not allow")
    operands = step.inputs[:1] if step.operator in SHAPED else step.inputs
    settings = [tensor for tensor in step.inputs[len(operands) :] if tensor]
    if any(tensor.content is None for tensor in settings):
        raise ValueError(f"lets its data choose the shape of a {step.operator}")
    if not (operands and operands[0] and _is_usual(step, operands[0], settings)):
        raise ValueError(f"has a {step.operator} unlike any that enface writes")
    if any(tensor and not tensor.size for tensor in operands):
        raise ValueError("has empty weights")


def _is_usual(step: Step, first: Tensor, settings: list[Tensor]) -> bool:
    """Outside these forms, an operator can stop the process or escape the inference of shapes."""
    if step.operator in ("Div", "Pow"):  # a whole number divided by zero is a signal
        return first.dtype == "float32"
    if step.operator == "Pad":
        return bool(settings and (np.frombuffer(settings[0].content or b"", "<i8") >= 0).all())
    if step.operator in ("Gemm", "MatMul"):
        return bool(first.shape)
    if step.operator not in WINDOWED:
        return True
    lists = {name: each["numbers"] for name, each in step.attributes.items() if "numbers" in each}
    tensors = [*step.inputs[:2], step.outputs[0]]
    return (
        len(tensors) == (2 if step.operator == "MaxPool" else 3)
        and all(tensor and len(tensor.shape) == 4 for tensor in tensors)
        and ("kernel_shape" in lists or step.operator != "MaxPool")
        and all(len(values) == WINDOW_LISTS.get(name) for name, values in lists.items())
        and all(max(values) <= WIDEST_WINDOW for values in lists.values())
        and step.attributes.get("auto_pad", {}).get("text", b"NOTSET") == b"NOTSET"
    )
