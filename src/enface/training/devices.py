"""Where training runs."""

import torch

from enface.errors import EnfaceError, check_choice
from enface.training import team


def choose_device(wanted: str) -> torch.device:
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available() and team.size() == 1,  # it has no collectives
        "cpu": True,
    }
    check_choice("--device", wanted, ["auto", *present])
    if wanted == "auto":
        wanted = next(name for name, found in present.items() if found)
    if not present[wanted]:
        raise EnfaceError(f"PyTorch finds no {wanted} device for this run; leave out --device")
    if wanted != "cuda":
        return torch.device(wanted)
    if team.size_here() > torch.cuda.device_count():
        raise EnfaceError(
            f"torchrun started {team.size_here()} processes for {torch.cuda.device_count()} GPUs; "
            "give --nproc-per-node gpu"
        )
    return torch.device(wanted, team.rank_here())


def quick_type(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it: there it doubles a convolution's speed."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def perceptual_pictures(device: torch.device) -> int:
    """How many pictures of 256 px go through VGG at once. A few would leave a GPU waiting."""
    return 22 if device.type == "cuda" else 4


def mixed_precision(device: torch.device) -> torch.autocast:
    kind = "cuda" if device.type == "cuda" else "cpu"
    return torch.autocast(kind, torch.bfloat16, enabled=quick_type(device) == torch.bfloat16)
