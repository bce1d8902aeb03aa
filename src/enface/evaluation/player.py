"""An avatar that acts out a take's frames."""

import cv2
import numpy as np

from enface.arrays import Floats, Integers, Picture
from enface.avatar.avatar import Avatar
from enface.avatar.compositing import label_area
from enface.avatar.manifest import Crop, PlateLayout
from enface.face.boundaries import CROP_PX, alignment, landmarks
from enface.media.pictures import resized
from enface.take.stored import Take

ANY_POSE = np.array([90, 90, 90, 2, 2, 2])


class Player:
    def __init__(
        self,
        avatar: Avatar,
        person: str | None,
        driver: str | None,
        take: Take,
        frames: Integers,
        light: str = "recorded",
    ) -> None:
        self.avatar, self._person, self._take, self._light = avatar, person, take, light
        self.driver = avatar.chosen_driver(driver) if take.manifest.ego else driver or "face"
        if self.driver == "ego":
            avatar.ego_driver(person).check_camera(
                take.view.camera_size, f"the camera of {take.path}"
            )
        self._shown = avatar.person(person)
        self._poses = dict(
            zip(frames, take.poses_from(self._shown.arrays.neutral, frames), strict=True)
        )
        self._begin()

    def draw(
        self, frame: int, follows_on: bool, ego: Picture | None, front: Picture, points: Floats
    ) -> Picture:
        """Over black, in the take's framing. `points` are in the pixels of `front`."""
        if not follows_on:
            self._begin()
        pose = self._poses[frame] if self.avatar.takes_pose else None
        camera = ego if self.driver == "ego" else front
        picture = self._animator.step(camera, self._take.times_s[frame], pose)
        if self.driver == "face":  # the label is no error. Pictures that are shown get it back
            picture[label_area(picture)] = 0
        if isinstance(self.avatar.manifest.layout, Crop):
            return self._put_back(picture, points)
        return resized(picture, (self._take.manifest.size,) * 2)

    def _begin(self) -> None:
        """A new stream, so that nothing reaches over a cut."""
        self._animator = self.avatar.animator(
            background="black",
            driver=self.driver,
            label=self.driver == "face",
            person=self._person,
            light=self._light,
        )
        if isinstance(
            self.avatar.manifest.layout, PlateLayout
        ):  # the face is scored where the true one is
            self._animator.poser.set_limits(-ANY_POSE, ANY_POSE)

    def _put_back(self, crop: Picture, points: Floats) -> Picture:
        assert self._shown.arrays.mean_face is not None
        return cv2.warpAffine(
            resized(crop, (CROP_PX, CROP_PX)),
            alignment(landmarks(points)[:, :2], self._shown.arrays.mean_face),
            (self._take.manifest.size,) * 2,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
