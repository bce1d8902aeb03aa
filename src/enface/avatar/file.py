"""The avatar file. docs/formats.md describes its members."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from enface.arrays import Floats, Integers, Picture
from enface.avatar.allowance import FAST_ALLOWANCE, PAPER_ALLOWANCE, Cost, cost_of, total
from enface.avatar.manifest import (
    MANIFEST,
    AvatarManifest,
    Layout,
    PlateLayout,
    Window,
    opened_avatar,
)
from enface.avatar.outline import Outline
from enface.avatar.wire import Malformed
from enface.face.boundaries import BOUNDARIES, MAP_PX
from enface.face.points import POINT_COUNT, is_face
from enface.forms import Form, is_moderate
from enface.inference.plate.arrays import InvalidArrayError
from enface.inference.plate.contents import PlateContents
from enface.manifests import damaged, over_limit

EGO_DRIVER, FACE_DRIVER, RENDERER = "ego_driver.onnx", "face_driver.onnx", "renderer.onnx"
GENERATOR, ENCODER = "generator.onnx", "encoder.onnx"
ARRAYS = "arrays.safetensors"
MOST_ARRAY_BYTES = 100 * 10**6
SOME, POSES = range(1, 1025), range(1, 10**6 + 1)  # the lengths of axes that are not fixed


@dataclass(frozen=True)
class PersonArrays:
    rest_code: Floats
    neutral: Floats  # (478, 3): the face that poses are measured from
    motion: Floats | None = None  # (N, 6): a loop of poses. Plates have their own motion
    pose_range: Floats | None = None  # (2, 6): the lowest and highest in training
    texture: Integers | None = None  # layers: int16 RGBA. With a window, the albedo: uint8 RGB
    usual_crop: Picture | None = None  # the mean of the glasses view in training
    ego_mask: Picture | None = None  # `fast` has it in its driver
    mean_face: Floats | None = None  # (478, 3): what a driving face is aligned to
    light_weights: Floats | None = None  # these three are for following the light
    light_range: Floats | None = None
    shadings: Floats | None = None


@dataclass(frozen=True)
class AvatarParts:
    manifest: AvatarManifest
    graphs: dict[str, bytes]  # by member
    people: dict[str, PersonArrays]  # by the names of `manifest.views`
    plates: PlateContents | None = None

    def write(self, path: Path) -> None:
        arrays = {
            _key(person, name): np.ascontiguousarray(array)
            for person, held in self.people.items()
            for name, array in vars(held).items()
            if array is not None
        }
        members = self.graphs
        if self.plates:
            arrays |= {k: np.ascontiguousarray(v) for k, v in self.plates.to_arrays().items()}
            members = members | self.plates.to_members()
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(MANIFEST, self.manifest.model_dump_json(indent=2))
            for member, content in members.items():
                archive.writestr(member, content)
            archive.writestr(ARRAYS, safetensors.numpy.save(arrays))

    @classmethod
    def read(cls, path: Path) -> AvatarParts:
        """It may be anyone's file, so all is checked against its limits, and nothing is run."""
        with opened_avatar(path) as (archive, manifest):
            try:
                arrays = safetensors.numpy.load(archive.read(ARRAYS, MOST_ARRAY_BYTES))
            except safetensors.SafetensorError as error:
                raise damaged(path, error) from error
            members, forms = _contents(manifest)
            people = {
                person: PersonArrays(**{name: arrays[_key(person, name)] for name in forms})
                for person in manifest.views
            }
            graphs = {member: archive.read(member) for member in members}
            plates = None
            try:
                for held in people.values():
                    for name, form in forms.items():
                        if not (
                            form.fits(array := getattr(held, name)) and _makes_sense(name, array)
                        ):
                            raise InvalidArrayError(name)
                if isinstance(manifest.layout, PlateLayout):
                    plates = PlateContents.read(manifest, arrays, archive.read, path)
            except InvalidArrayError as error:
                raise damaged(path, f"its {error} has the wrong shape, type or values") from error
        is_fast = isinstance(manifest.layout, PlateLayout | Layout)
        _check_graphs(graphs, FAST_ALLOWANCE if is_fast else PAPER_ALLOWANCE, path)
        return cls(manifest, graphs, people, plates)


def own_graphs(number: int) -> tuple[str, str]:
    """The decoder and the transformer of a `reenactgan` avatar's person, counted from 0."""
    return f"decoder-{number}.onnx", f"transformer-{number}.onnx"


def _key(person: str, name: str) -> str:
    return f"{person}/{name}" if person else name


def _contents(manifest: AvatarManifest) -> tuple[list[str], dict[str, Form]]:
    """The graphs of such an avatar, and the form of each array of a person."""
    layout, face = manifest.layout, Form("float32", POINT_COUNT, 3)
    forms = {
        "neutral": face,
        "motion": Form("float32", POSES, 6),
        "pose_range": Form("float32", 2, 6),
    }
    if isinstance(layout, Window):
        square = (layout.size, layout.size)
        forms |= dict.fromkeys(("texture", "usual_crop"), Form("uint8", *square, 3))
        forms |= {"rest_code": Form("float32", *square, 3), "ego_mask": Form("uint8", *square)}
        return [GENERATOR], forms
    if isinstance(layout, PlateLayout | Layout):
        members = []
        if isinstance(layout, Layout):
            members, side = [RENDERER], layout.texture_size
            forms["texture"] = Form("int16", side, side, 4)
        else:
            forms = {"neutral": face}
        forms["rest_code"] = Form("float32", SOME)
        if "ego" in manifest.drivers:
            members, forms["usual_crop"] = [*members, EGO_DRIVER], Form("uint8", SOME, SOME, 3)
        if "face" in manifest.drivers:
            members, forms["mean_face"] = [*members, FACE_DRIVER], face
        if manifest.follows_light:
            forms["light_weights"] = Form("float32", SOME, SOME)
            forms["light_range"] = Form("float32", 2, SOME)
            forms["shadings"] = Form("float32", SOME, SOME, SOME, 3)
        return members, forms
    count = 2 if layout.has_transformer else 1
    members = [member for k in range(len(manifest.views)) for member in own_graphs(k)[:count]]
    maps = Form("float32", len(BOUNDARIES), MAP_PX, MAP_PX)
    return [ENCODER, *members], forms | {"rest_code": maps, "mean_face": face}


def _makes_sense(name: str, array: Floats) -> bool:
    if name in ("neutral", "mean_face"):
        return is_face(array)
    if name.endswith("_range") and (array[0] > array[1]).any():
        return False
    return array.dtype.kind != "f" or is_moderate(array)


def _check_graphs(graphs: dict[str, bytes], allowance: Cost, path: Path) -> None:
    costs = []
    for member, content in graphs.items():
        try:
            outline = Outline.read(content)
            costs.append(cost_of(outline))
        except Malformed as error:
            raise damaged(path, f"{member} {error}") from error
        except ValueError as error:
            raise over_limit(path, f"{member} {error}") from error
        # The painter enlarges each of a layer's channels before it could notice their number.
        if member == RENDERER and any(each.shape[-1:] > (4,) for each in outline.outputs):
            raise damaged(path, "its layers have too many channels")
    memory_bytes, multiplications = total(costs)
    if memory_bytes > allowance.memory_bytes:
        raise over_limit(path, f"its networks need over {allowance.memory_bytes / 1e9:g} GB")
    if multiplications > allowance.multiplications:
        most = f"{allowance.multiplications / 1e9:,g} billion"
        raise over_limit(path, f"its networks need over {most} multiplications for a frame")
