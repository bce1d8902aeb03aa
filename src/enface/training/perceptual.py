"""The papers' perceptual losses."""

import pickle
from pathlib import Path
from statistics import fmean

import safetensors.torch
import torch
from torch import Tensor, nn

from enface.assets import VGG16_CONVOLUTIONS
from enface.errors import EnfaceError
from enface.networks.vgg import VGG
from enface.progress import log
from enface.training.devices import perceptual_pictures

# What each network was trained to take from an RGB level, and to divide it by.
FACE_LEVELS = (129.186, 104.762, 93.594), (1.0, 1.0, 1.0)
IMAGENET_LEVELS = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


class Perceptual(nn.Module):
    """Of *Egocentric Videoconferencing*, section 4.2."""

    layers: tuple[int, ...] = (1, 6, 11, 18, 25)
    mean: Tensor
    spread: Tensor

    def __init__(self, vgg_face: Path | None) -> None:
        """Without a file of VGG-Face's weights, it takes VGG-16's from the hub."""
        super().__init__()
        self.vgg = VGG(self.layers)
        if vgg_face:
            _load_vgg_face(self.vgg, vgg_face)
        else:
            _load_vgg16(self.vgg)
        mean, spread = torch.tensor(FACE_LEVELS if vgg_face else IMAGENET_LEVELS)[..., None, None]
        self.register_buffer("mean", mean)
        self.register_buffer("spread", spread)
        self.requires_grad_(False).to(memory_format=torch.channels_last)

    def distance(self, pictures: Tensor, truth: Tensor) -> Tensor:
        """Between (N, 3, H, W) from -1 to 1: the sum of the layers' mean absolute differences."""
        layers = [each.abs().mean().float() for each in self.differences(pictures, truth)]
        # The paper's weight is for features of whole grey levels, so the division is undone.
        return torch.stack(layers).sum() * self.spread.mean()

    def differences(self, pictures: Tensor, truth: Tensor) -> list[Tensor]:
        ours, theirs = (
            self.vgg(((each.float() + 1) * 127.5 - self.mean) / self.spread)
            for each in (pictures, truth)
        )
        return [a - b for a, b in zip(ours, theirs, strict=True)]

    def forward(self, pictures: Tensor, truth: Tensor) -> Tensor:
        """`distance` and its gradient, in the memory of a few pictures. A batch has 132."""
        count = max(1, perceptual_pictures(pictures.device) * 256**2 // pictures[0, 0].numel())
        total, slopes = torch.zeros((), device=pictures.device), []
        for some, true in zip(pictures.detach().split(count), truth.split(count), strict=True):
            some = some.detach().requires_grad_(pictures.requires_grad)
            part = self.distance(some, true) * (len(some) / len(pictures))
            total += part.detach()
            if pictures.requires_grad:
                slopes += torch.autograd.grad(part, some)
        if not slopes:
            return total
        return total + ((pictures - pictures.detach()) * torch.cat(slopes)).sum()


class SquaredFeatures(Perceptual):
    """Of *ReenactGAN*, section 3.1."""

    layers = (9, 16)  # relu2_2 and relu3_3

    def distance(self, pictures: Tensor, truth: Tensor) -> Tensor:
        layers = [each.float().square().mean() for each in self.differences(pictures, truth)]
        # The weight is for VGG-16, which sees levels divided by ImageNet's deviation.
        return torch.stack(layers).sum() * (self.spread.mean() / fmean(IMAGENET_LEVELS[1])) ** 2


def _load_vgg16(vgg: VGG) -> None:
    log.info(
        "Perceptual loss: VGG-16 from the hub (%s), as no VGG-Face file is given",
        VGG16_CONVOLUTIONS.repository,
    )
    try:
        tensors = VGG16_CONVOLUTIONS.read_tensors()
    except EnfaceError as error:
        raise EnfaceError(f"{error}, or give --perceptual a VGG-Face file or none") from error
    vgg.load_state_dict({name: torch.tensor(tensors[name]) for name in vgg.state_dict()})


def _load_vgg_face(vgg: VGG, path: Path) -> None:
    try:
        if path.suffix == ".safetensors":
            weights = safetensors.torch.load_file(path)
        else:
            weights = torch.load(path, "cpu", weights_only=True)
        for name, layer in zip(vgg.names, vgg.features, strict=False):
            layer.load_state_dict({kind: weights[f"{name}.{kind}"] for kind in layer.state_dict()})
    except (
        EOFError,
        LookupError,
        TypeError,
        RuntimeError,
        pickle.UnpicklingError,
        safetensors.SafetensorError,
    ) as error:
        raise EnfaceError(
            f"{path} does not hold VGG-Face's weights; give Oxford's vgg_face_dag.pth, "
            "or its tensors conv1_1.weight to conv5_1.bias as .safetensors"
        ) from error
    log.info("Perceptual loss: VGG-Face from %s", path)
