"""A random walk over the motion graph."""

import numpy as np

from enface.arrays import Integers

MAX_STEP_S = 10.0  # a longer jump of the clock skips only this much
# Relative probabilities of the next clip.
REVERSAL_WEIGHT = 0.03
SECOND_MORPH_WEIGHT = 0.02
MORPH_WEIGHT = 0.5
MAX_AGE_CLIPS = 40  # a clip that was played longer ago is as likely as a new one


class PlatePlayer:
    """Plays one stream. The same times give the same frames."""

    def __init__(self, clips: Integers, fps: float) -> None:
        self._lengths, self._start_nodes, self._end_nodes, self._is_morph = clips.T
        self._first_frames = self._lengths.cumsum() - self._lengths
        self._fps = fps
        self._rng = np.random.default_rng(0)
        self._ages = np.full(len(clips) // 2, MAX_AGE_CLIPS)  # shared by both directions
        self._clip = 0
        self._position = 0.5  # in frames; starting mid-frame tolerates rounding of the clock
        self._frames_to_base = self._compute_frames_to_base()

    def advance(self, elapsed_s: float, returns_to_base: bool) -> int:
        """The plate frame after `elapsed_s`. The base clips are 0 and 1."""
        self._position += min(abs(elapsed_s), MAX_STEP_S) * self._fps
        while self._position >= self._lengths[self._clip]:
            self._position -= self._lengths[self._clip]
            options = np.flatnonzero(self._start_nodes == self._end_nodes[self._clip])
            if returns_to_base:
                self._clip = options[self._frames_to_base[options].argmin()]
            else:
                self._clip = self._sample_clip(options)
        return int(self._first_frames[self._clip] + self._position)

    def _sample_clip(self, options: Integers) -> int:
        self._ages += 1
        self._ages[self._clip // 2] = 1
        weights = np.sqrt(self._ages[options // 2].clip(4, MAX_AGE_CLIPS))
        morph_weight = SECOND_MORPH_WEIGHT if self._is_morph[self._clip] else MORPH_WEIGHT
        weights[self._is_morph[options] > 0] *= morph_weight
        # Where there are few clips, only reversals can keep the walk from becoming a loop.
        weights[options == self._clip ^ 1] *= max(REVERSAL_WEIGHT, 1 / len(self._ages))
        return int(self._rng.choice(options, p=weights / weights.sum()))

    def _compute_frames_to_base(self) -> Integers:
        """For each clip, the fewest frames from its start to that of clip 0 or 1 (Bellman-Ford)."""
        is_next = self._end_nodes[:, None] == self._start_nodes
        distances = np.where(np.arange(len(is_next)) < 2, 0, np.inf)
        while True:
            updated = np.where(is_next, distances, np.inf).min(1) + self._lengths
            if not (updated < distances).any():
                return distances
            distances = np.minimum(distances, updated)
