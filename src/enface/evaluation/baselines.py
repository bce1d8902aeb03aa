"""What an avatar must beat: three ways to make the picture without a network."""

import cv2
import numpy as np
from scipy.linalg import eigh

from enface.arrays import Floats, Picture
from enface.face.pose import REST_POSE
from enface.face.surface import Surface
from enface.media.pictures import remapped, shrunk, square_of
from enface.take.stored import Part, Take, chunks, spread

MOST_FRAMES = 3_000
INPUT_PX = 32
COMPONENTS = 64
MASK_EROSION = 0.05  # of the longer side
RIDGE = 1e-3  # of the first component's variance


class Baselines:
    """Fitted on a take's training frames. Each is drawn at the true pose, like the avatar."""

    def __init__(self, take: Take) -> None:
        self._take, self._surface = take, Surface(take.neutral)
        self._frames = spread(take.frames_of(Part.TRAIN), MOST_FRAMES)
        influences = np.full((len(self._frames), 1), 1 / len(self._frames), "f")
        if take.manifest.ego:
            influences = np.hstack([influences, self._fit_views()])
        self._pictures = np.zeros((influences.shape[1], 3 * take.manifest.size**2), np.float32)
        for rows in chunks(np.arange(len(self._frames))):
            frames = self._frames[rows]
            pairs = zip(take.front(frames), take.poses[frames], strict=True)
            at_rest = np.array([self._surface.to_rest(*pair)[..., :3] for pair in pairs], "f")
            self._pictures += influences[rows].T @ at_rest.reshape(len(rows), -1)

    def draw(self, ego: Picture | None, pose: Floats) -> dict[str, Picture]:
        """Without a glasses view there is only the mean face."""
        take, size = self._take, self._take.manifest.size
        from_rest = self._surface.reposing(REST_POSE, pose, size)

        def posed(flat: Floats) -> Picture:
            levels = np.rint(flat).clip(0, 255).astype(np.uint8)
            return remapped(levels.reshape(size, size, 3), from_rest)

        drawn = {"mean face": posed(self._pictures[0])}
        if ego is not None:
            view = self._view(ego) - self._mean_view
            nearest = self._frames[np.argmin(self._view_norms - 2 * self._views @ view)]
            from_nearest = self._surface.reposing(take.poses[nearest], pose, size)
            drawn["nearest frame"] = remapped(
                take.front(np.array([nearest]))[0, ..., :3], from_nearest
            )
            drawn["linear"] = posed(self._pictures[0] + view @ self._axes @ self._pictures[1:])
        return drawn

    def _fit_views(self) -> Floats:
        """How much each frame counts in the picture of each component of the glasses view."""
        take = self._take
        # The mask's margin shows the room, which would decide what is nearest.
        side = 1 + 2 * round(MASK_EROSION * max(take.ego_mask.shape))
        inner = self._shrunk(cv2.erode(take.ego_mask, np.ones((side, side), np.uint8))) > 127
        self._mask = inner if inner.any() else self._shrunk(take.ego_mask) > 127
        views = np.array([self._view(ego) for c in chunks(self._frames) for ego in take.ego(c)])
        self._mean_view = views.mean(0)
        self._views = views - self._mean_view
        self._view_norms = (self._views**2).sum(1)
        width = views.shape[1]
        top = (max(0, width - COMPONENTS), width - 1)
        energies, self._axes = eigh(self._views.T @ self._views, subset_by_index=top)
        # The components are uncorrelated, so ridge regression treats each alone.
        influences: Floats = self._views @ self._axes / (energies + RIDGE * energies.max() + 1e-9)
        return influences

    def _shrunk(self, picture: Picture) -> Picture:
        return shrunk(square_of(picture, self._take.view.crop, 4 * INPUT_PX), (INPUT_PX,) * 2)

    def _view(self, ego: Picture) -> Floats:
        face = self._shrunk(ego)[self._mask].astype(np.float32).ravel()
        levelled: Floats = face / (face.mean() + 1)
        return levelled
