"""A trained person, or several."""

from pathlib import Path
from typing import get_args

import numpy as np

from enface.avatar.animator import Animator
from enface.avatar.chain import ChainedDriver
from enface.avatar.compositing import DEFAULT_BACKGROUND, Background
from enface.avatar.driving import Drives
from enface.avatar.ego_driver import EgoDriver
from enface.avatar.file import AvatarParts
from enface.avatar.light import LIGHTS, LightReader
from enface.avatar.manifest import DriverName
from enface.avatar.poses import HeadPoser
from enface.avatar.steadier import Steadier
from enface.errors import EnfaceError, check_choice
from enface.inference.backends.base import Backend, RenderOptions
from enface.inference.backends.registry import create_backends
from enface.manifests import damaged
from enface.media.pictures import GREY
from enface.outputs import PathLike


class Avatar:
    def __init__(self, path: Path, parts: AvatarParts) -> None:
        self.path, self.manifest = path, parts.manifest
        try:
            self._people = create_backends(parts)
        except EnfaceError:
            raise
        except Exception as error:  # ONNX Runtime's errors have no class in common
            raise damaged(path, "its networks do not run") from error

    @classmethod
    def load(cls, path: PathLike) -> Avatar:
        return cls(Path(path), AvatarParts.read(Path(path)))

    @classmethod
    def of(cls, given: Avatar | PathLike) -> Avatar:
        return given if isinstance(given, Avatar) else cls.load(given)

    @property
    def size(self) -> int:
        """The side of its square pictures, in pixels."""
        return self.manifest.layout.size

    @property
    def people(self) -> list[str]:
        """The names that `train --person` gave, if any."""
        return list(self.manifest.people)

    @property
    def drivers(self) -> list[DriverName]:
        """The first is the default."""
        return self.manifest.drivers

    @property
    def takes_pose(self) -> bool:
        return next(iter(self._people.values())).supports_pose

    def person(self, name: str | None = None) -> Backend:
        if name is None and len(self._people) == 1:
            return next(iter(self._people.values()))
        if not self.people:
            raise EnfaceError(f"{self.path} holds one person, with no name; leave out --person")
        if name not in self._people:
            raise EnfaceError(
                f"{self.path} holds {', '.join(self.people)}; choose one with --person"
            )
        return self._people[name]

    def chosen_driver(self, driver: str | None, is_chained: bool = False) -> str:
        if driver is None:
            return "face" if is_chained else self.drivers[0]
        check_choice("--driver", driver, get_args(DriverName))
        return driver

    def ego_driver(self, person: str | None = None) -> EgoDriver:
        """A new one, for one stream."""
        if (driver := self.person(person).create_ego_driver()) is None:
            raise EnfaceError(
                f"no glasses camera can drive {self.path}, as it has only the face driver; "
                "give it a video of a face, or train on a take that was prepared with --ego"
            )
        return driver

    def face_driver(self, person: str | None = None) -> Drives:
        """A new one, for one stream."""
        if (driver := self.person(person).create_face_driver()) is None:
            raise EnfaceError(
                f"no face can drive {self.path}; if its person agrees, "
                "train it again with --consent and the recipe fast or reenactgan"
            )
        return driver

    def animator(
        self,
        pose: PathLike | None = None,
        background: Background = DEFAULT_BACKGROUND,
        *,
        driver: str | None = None,
        label: bool = True,
        person: str | None = None,
        through: Avatar | PathLike | None = None,
        frame: tuple[int, int] | None = None,
        blur: bool = False,
        light: str = "recorded",
        smooth: bool = False,
    ) -> Animator:
        """`pose` is "natural", "still", "follow" or a pose file; by default it suits the `driver`.

        `background` is a colour, a picture or its file, "recorded" for the avatar's own room, or
        None for RGBA pictures. `through` is the wearer's own avatar, which turns the glasses view
        into a face that drives this one. `frame` is the pictures' width and height. `smooth`
        steadies the expression and the pose.
        """
        shown, is_face = self.person(person), self.chosen_driver(driver, bool(through)) == "face"
        glasses = None if is_face else self.ego_driver(person)
        drives = glasses or self.face_driver(person)
        if through:
            if not is_face:
                raise EnfaceError("--through drives with a face; leave out --driver")
            own = _own_animator(Avatar.of(through))
            drives, glasses = ChainedDriver(own, drives), own.glasses
        if is_face and not label:
            raise EnfaceError(
                "a face-driven picture could pass for the real person, so it always has its "
                "label; leave out --no-label"
            )
        if pose == "follow" and not is_face:
            raise EnfaceError(
                "the glasses camera cannot tell the head's pose, so there is none to follow; "
                "give --pose natural, still or a file"
            )
        poser = HeadPoser(pose, is_face, shown.supports_pose, shown.pose_model)
        steadier = Steadier(codes_too=shown.supports_code_smoothing) if smooth else None
        rest_code, blink_offset = shown.arrays.rest_code, shown.blink_offset
        check_choice("--light", light, LIGHTS)
        if light == "follow":
            if is_face or not glasses:
                raise EnfaceError(
                    "--light follow needs the glasses driver; leave it out for a face"
                )
            glasses.light = LightReader.from_arrays(shown.arrays)
            if not glasses.light:
                raise EnfaceError(
                    f"{self.path} cannot follow the light; "
                    "train it with --recipe fast on a take from a colour glasses camera"
                )
            rest_code = np.append(rest_code, glasses.light.usual)
            if blink_offset is not None:
                blink_offset = np.append(blink_offset, glasses.light.usual)
        options = RenderOptions(background, frame, blur, label, light == "follow", smooth)
        renderer = shown.create_renderer(options)
        return Animator(drives, renderer, poser, rest_code, blink_offset, glasses, steadier)


def _own_animator(own: Avatar) -> Animator:
    if len(own.people) > 1:
        raise EnfaceError(f"{own.path} holds several people; give --through an avatar of one")
    # A cut-out, so that no face on a poster in its room can drive.
    return own.animator(
        background=GREY if own.manifest.has_background else DEFAULT_BACKGROUND,
        driver="ego",
        label=False,
    )
