"""MediaPipe's selfie segmentation model, on a crop around the head."""

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.assets import PERSON_SEGMENTER
from enface.face.litert import Model
from enface.preprocessing.head_frame import HeadFrame

INPUT_PX = 256
MAX_LOGIT = 4.0
CROP_SPANS = (-4.5, -3.0, 4.5, 6.0)  # left, top, right and bottom, from the center of the head


class PersonSegmenter:
    """Its outline is loose, and it often takes a chair for the person. Not thread-safe."""

    def __init__(self) -> None:
        self._model = Model(PERSON_SEGMENTER.read())

    def predict_logits(self, rgb: Picture, head: HeadFrame, flip: bool = False) -> Floats:
        """Return the log-odds (H, W) of the person. `flip` runs the model on the mirror image."""
        corners = head.center + head.span * np.reshape(CROP_SPANS, (2, 2))
        (left, top), (right, bottom) = corners.round().clip(0, rgb.shape[1::-1]).astype(int)
        crop = cv2.resize(rgb[top:bottom, left:right], (INPUT_PX, INPUT_PX))
        columns = slice(None, None, -1 if flip else 1)
        [output] = self._model(crop[:, columns].astype(np.float32) * np.float32(1 / 255))
        probability = cv2.resize(output[:, columns, 0], (right - left, bottom - top))
        probability = probability.clip(1e-4, 1 - 1e-4)
        logits = np.full(rgb.shape[:2], -MAX_LOGIT, np.float32)
        logits[top:bottom, left:right] = np.log(probability / (1 - probability))
        return logits.clip(-MAX_LOGIT, MAX_LOGIT)
