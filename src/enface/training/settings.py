"""The settings that only the papers' recipes take. Each paper's page in docs/ explains its own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from enface.avatar.manifest import Conditioning
from enface.errors import EnfaceError, check_choice, check_range
from enface.networks.unet import WIDTH
from enface.outputs import PathLike
from enface.take.splits import PAPER_TRAIN_FRAMES

# The last of the losses that *ReenactGAN*'s transformer has: each adds to those before it.
Losses = Literal["none", "adversarial", "shape", "cycle"]
# At twice the paper's width, a generator just fits in an avatar.
RANGES = {"width": 128, "batch": 1_000_000, "frames": 10_000_000, "perceptual_patches": 1000}


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's."""

    width: int = WIDTH
    batch: int = 12
    frames: int = PAPER_TRAIN_FRAMES
    conditioning: Conditioning = "face"
    keep_ego_background: bool = False
    perceptual: PathLike = "vgg16"
    perceptual_patches: int | None = None
    transformer: Losses = "cycle"
    wflw: PathLike | None = None

    def __post_init__(self) -> None:
        for name, most in RANGES.items():
            if (value := getattr(self, name)) is not None:
                check_range(flag(name), value, 1, most)
                if not isinstance(value, int):
                    raise EnfaceError(f"{flag(name)} is {value}; give a whole number")
        check_choice("--conditioning", self.conditioning, get_args(Conditioning))
        check_choice("--transformer", self.transformer, get_args(Losses))
        if self.wflw and not Path(self.wflw).is_file():
            raise EnfaceError(
                f"--wflw is {str(self.wflw)!r}, which is no file; "
                "give WFLW's list of annotations, list_98pt_rect_attr_train.txt"
            )
        if self.vgg_face and not self.vgg_face.is_file():
            raise EnfaceError(
                f"--perceptual is {str(self.perceptual)!r}, which is no file; "
                "give vgg16, none, or a file of VGG-Face's weights"
            )
        if self.perceptual == "none" and self.perceptual_patches:
            raise EnfaceError("--perceptual-patches needs a perceptual loss; leave one of them out")

    @property
    def vgg_face(self) -> Path | None:
        return None if self.perceptual in ("vgg16", "none") else Path(str(self.perceptual))

    def described(self) -> dict[str, Any]:
        """For a manifest, which names no file."""
        perceptual = "vgg-face" if self.vgg_face else self.perceptual
        return vars(self) | {"perceptual": perceptual, "wflw": bool(self.wflw)}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
