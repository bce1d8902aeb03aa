"""One picture on which to check a take: the pairing, the crops, the mask and the matte."""

import cv2
import numpy as np

from enface.arrays import Integers, Picture
from enface.face.points import INNER_LIPS, LEFT_EYE, OUTLINE, RIGHT_EYE, openings
from enface.face.pose import to_pixels
from enface.media.pictures import captioned, over, resized
from enface.take.stored import Part, Take, spread

TILE_PX = 192
COLUMNS, ROWS = 3, 4
BACKDROP = (96, 104, 116)


def contact_sheet(take: Take) -> Picture:
    frames = np.resize(_telling_frames(take), COLUMNS * ROWS)
    part_of = {int(frame): part for part in Part for frame in take.frames_of(part)}
    tiles = []
    for frame, front, points in zip(frames, take.front(frames), take.points(frames), strict=True):
        frontal = over(resized(front, (TILE_PX, TILE_PX)), BACKDROP)
        for line in (OUTLINE, INNER_LIPS, LEFT_EYE, RIGHT_EYE):
            for x, y in to_pixels(points[line[::2], :2], TILE_PX).round().astype(int):
                cv2.circle(frontal, (x, y), 0, (0, 255, 0))
        caption = f"{take.times_s[frame]:.1f} s, {part_of[frame].name.lower()}"
        views = [_marked_ego(take, frame), frontal] if take.manifest.ego else [frontal]
        tiles.append(captioned(np.hstack(views), caption))
    return np.vstack([np.hstack(tiles[i : i + COLUMNS]) for i in range(0, len(tiles), COLUMNS)])


def _telling_frames(take: Take) -> Integers:
    """From each stretch in turn its widest mouth, or its blink: these show a fault in the sync."""
    stretches = np.array_split(spread(np.arange(take.manifest.frames), 2_400), COLUMNS * ROWS)
    chosen = []
    for index, frames in enumerate(s for s in stretches if len(s)):
        gaps = openings(take.points(frames))
        chosen.append(frames[gaps[:, 1].argmin() if index % 3 == 1 else gaps[:, 0].argmax()])
    return np.array(chosen)


def _marked_ego(take: Take, frame: int) -> Picture:
    [ego] = take.ego(np.array([frame]))
    marked = np.where(take.ego_mask[..., None] > 0, ego, ego // 3)
    left, top, side = np.multiply(take.view.crop, ego.shape[1]).round().astype(int)
    cv2.rectangle(marked, (left, top), (left + side, top + side), (0, 255, 0))
    return resized(marked, (round(TILE_PX * ego.shape[1] / ego.shape[0]), TILE_PX))
