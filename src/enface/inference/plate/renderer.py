"""Finished frames from a plate avatar: playback, the face, the light and the background."""

import math

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.avatar.compositing import (
    DEFAULT_BACKGROUND,
    RECORDED,
    Background,
    blur_background,
    is_named,
    load_background,
    stamp_label,
)
from enface.avatar.easing import eased
from enface.avatar.framing import check_frame_size
from enface.face.points import MESH_POINT_COUNT, OUTER_EYE_CORNERS, eye_span
from enface.face.pose import pivot, posed, to_frame_pixels
from enface.inference.plate import kernels
from enface.inference.plate.contents import PlateContents
from enface.inference.plate.kernels import view_packed
from enface.inference.plate.player import PlatePlayer
from enface.inference.plate.viewport import Viewport
from enface.inference.plate.warping import FaceWarper
from enface.media.pictures import GREY, covering

HANDOVER_S = 0.2  # the time constant between the plate's own pose and a commanded one
MIN_COMMAND_WEIGHT = 0.01
LIGHT_MAP_STEP_PX = 16
MAX_LOG_GAIN = 1.0


class PlateRenderer:
    """Renders one stream."""

    def __init__(
        self,
        contents: PlateContents,
        background: Background = DEFAULT_BACKGROUND,
        *,
        frame: tuple[int, int] | None = None,
        blur: bool = False,
        label: bool = True,
        shadings: Floats | None = None,
        smooth: bool = False,
    ) -> None:
        """With `shadings` (L, h, w, 3), each code ends in the light's L coefficients."""
        self.size = check_frame_size(frame, contents.layout.size)
        self._contents, self._label = contents, label
        self._shadings, self._smooth = shadings, smooth
        self._origin, geometry = contents.origin, contents.layout.frame
        rest = contents.face_model.mesh.vertices[:MESH_POINT_COUNT]
        face = to_frame_pixels(posed(rest, self._origin, pivot(rest))[:, :2], geometry.square)
        self._face_box = face.min(0), np.ptp(face, axis=0)
        eye_center = face[OUTER_EYE_CORNERS].mean(0)
        self._viewport = Viewport(geometry, self.size, eye_center, float(eye_span(face)))

        room = contents.empty_room
        if is_named(background, DEFAULT_BACKGROUND):
            background = GREY if room is None else RECORDED
        self._shows_room = False
        self._background: Picture | None
        if room is not None and is_named(background, RECORDED):
            self._shows_room, room = not blur, cv2.cvtColor(room, cv2.COLOR_RGBA2RGB)
            self._background = covering(room, self.size)  # beside a plate that is too narrow
            self._background[self._viewport.area] = self._viewport.project(room)
            self._background = blur_background(self._background)
        else:
            self._background = load_background(background, self.size, blur)
        if self._background is not None:
            self._background = cv2.cvtColor(self._background, cv2.COLOR_RGB2RGBA)
        self._colors = contents.create_decoder("recorded" if self._shows_room else "foreground")
        self._alphas = contents.create_decoder("alpha")
        self.player = PlatePlayer(contents.graph.clips, contents.fps)
        self._warper = FaceWarper(contents)
        self._last_time_s: float | None = None
        self._command, self._command_weight = self._origin, 0.0

    def render_frame(
        self, code: Floats, pose: Floats | None, time_s: float, is_frozen: bool = False
    ) -> Picture:
        """With no `pose`, the head moves as recorded. `is_frozen` stops the body."""
        is_first = self._last_time_s is None
        elapsed_s = 0.0 if self._last_time_s is None else time_s - self._last_time_s
        self._last_time_s = time_s
        frame_index = self.player.advance(0 if is_frozen else elapsed_s, pose is not None)
        pose = self._blend_pose(pose, frame_index, math.inf if is_first else elapsed_s)
        if self._shadings is not None:
            code, light = np.split(code, [-len(self._shadings)])

        image = self._colors.read(frame_index, as_rgba=True)
        if pose is not None or not self._shows_room:
            kernels.set_alpha(self._alphas.read(frame_index), view_packed(image))
        self._warper.draw_face(
            image, frame_index, code, pose, self._shows_room and pose is not None
        )
        if self._shadings is not None:
            image = self._relight(image, light - self._contents.graph.lights[frame_index])
        image = self._composite(image)
        return stamp_label(image) if self._label else image

    def continue_from(self, previous: object) -> None:
        if isinstance(previous, PlateRenderer):
            self.player, self._last_time_s = previous.player, previous._last_time_s

    def _blend_pose(self, pose: Floats | None, frame_index: int, elapsed_s: float) -> Floats | None:
        """The pose to draw, or None for the plate's own."""
        weight = float(pose is not None)
        if self._smooth:
            weight = eased(self._command_weight, weight, elapsed_s, HANDOVER_S)
        self._command_weight = weight
        if pose is not None:
            self._command = self._origin + pose
        elif weight < MIN_COMMAND_WEIGHT:
            return None
        plate_pose = self._contents.graph.poses[frame_index]
        return np.asarray(plate_pose + weight * (self._command - plate_pose), np.float32)

    def _relight(self, image: Picture, light: Floats) -> Picture:
        """The gain is known on the face, and continues outward from its edges."""
        assert self._shadings is not None
        log_gain = np.tensordot(light, self._shadings, 1).clip(-MAX_LOG_GAIN, MAX_LOG_GAIN)
        corner, extent = self._face_box
        cells_per_px = log_gain.shape[1::-1] / np.maximum(extent, 1)
        to_cells = np.column_stack(
            [
                np.diag(LIGHT_MAP_STEP_PX * cells_per_px),
                (LIGHT_MAP_STEP_PX / 2 - corner) * cells_per_px - 0.5,
            ]
        )
        size = image.shape[1], image.shape[0]
        coarse = cv2.warpAffine(
            np.exp(np.pad(log_gain, ((0, 0), (0, 0), (0, 1))), dtype=np.float32),  # alpha stays
            to_cells,
            (size[0] // LIGHT_MAP_STEP_PX, size[1] // LIGHT_MAP_STEP_PX),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return cv2.multiply(image, cv2.resize(coarse, size), dtype=cv2.CV_8U)

    def _composite(self, plate: Picture) -> Picture:
        viewport = self._viewport
        image = viewport.project(plate)
        if not self._shows_room:
            image = viewport.fade_sides(image)
        if self._background is None:
            output = np.zeros((*self.size[::-1], 4), np.uint8)
            output[viewport.area] = cv2.copyTo(image, cv2.extractChannel(image, 3))
            return output
        if not self._shows_room:
            kernels.composite_over(
                view_packed(self._background), viewport.left, viewport.top, view_packed(image)
            )
        if not viewport.fills_frame:
            image, visible = self._background.copy(), image
            image[viewport.area] = visible
        return cv2.cvtColor(image, cv2.COLOR_RGBA2RGB)
