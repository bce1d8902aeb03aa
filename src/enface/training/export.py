"""A network as an ONNX graph."""

import logging
import warnings

import onnx_ir.passes.common
import torch
from torch import Tensor, nn

# It reports each missing torchvision operator.
logging.getLogger("torch.onnx").setLevel(logging.ERROR)


def to_onnx(network: nn.Module, **examples: Tensor) -> bytes:
    """The graph for inputs of these names and shapes."""
    with warnings.catch_warnings(action="ignore"):  # about the exporter's own insides
        program = torch.onnx.export(
            network, tuple(examples.values()), input_names=list(examples), verbose=False
        )
    assert program is not None
    # The exporter notes each node's source file, and so the user's folders.
    onnx_ir.passes.common.ClearMetadataAndDocStringPass()(program.model)
    content: bytes = program.model_proto.SerializeToString()
    return content
