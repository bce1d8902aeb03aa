"""Which frames of a recording go into its take."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from enface.arrays import Booleans, Integers, Picture
from enface.errors import EnfaceError
from enface.media.pictures import resized
from enface.media.reading import Box
from enface.progress import log
from enface.take.framing import front_crops, in_view, is_off_centre
from enface.take.garbled import garbled
from enface.take.manifest import Dropped, Recording
from enface.take.scan import FrontScan
from enface.take.sync.pairing import Pairing, synchronise
from enface.take.trace import Trace

MIN_FRAMES = 24


class Glasses(NamedTuple):
    trace: Trace
    pairing: Pairing


@dataclass(frozen=True)
class Pair:
    """A frontal file, and its glasses file if it has one."""

    front: FrontScan
    glasses: Glasses | None
    garbled: Booleans  # for each frontal frame, in either view
    strangers: Booleans  # the frames that show someone else
    crop: Box  # the whole picture, until `framed`

    @classmethod
    def synchronised(
        cls, front: FrontScan, strangers: Booleans, ego: Trace | None, offset_s: float | None
    ) -> Pair:
        glasses, spoilt = None, front.garbled(strangers)
        if ego:
            trusted = np.where((spoilt | strangers)[:, None], np.nan, front.openings)
            try:
                pairing = synchronise(front.trace, ego, trusted, offset_s, front.points)
            except EnfaceError as error:
                absent = 1 - front.has_face.mean()
                note = f" ({absent:.0%} of it shows no face)" if absent > 0.25 else ""
                raise EnfaceError(
                    f"{front.trace.video.path}{note} and {ego.video.path}: {error}"
                ) from error
            offset = f"{pairing.offset_s:z.3f}"
            log.info("%s: offset %s s (%s)", ego.video.path, offset, pairing.method)
            glasses = Glasses(ego, pairing)
        return cls(front, glasses, spoilt, strangers, Box(0, 0, *front.view.size))

    @property
    def has_face(self) -> Booleans:
        return in_view(self.front.eyes, self.crop) & in_view(
            self.front.eyes, Box(0, 0, *self.front.view.size)
        )

    @property
    def paired(self) -> Booleans:
        if self.glasses is None:
            return np.ones(len(self.garbled), bool)
        found: Booleans = self.glasses.pairing.ego_frames >= 0
        return found

    @property
    def kept(self) -> Integers:
        return np.flatnonzero(self.has_face & self.paired & ~self.garbled & ~self.strangers)

    @property
    def kept_ego(self) -> tuple[Trace, Integers]:
        assert self.glasses
        return self.glasses.trace, self.glasses.pairing.ego_frames[self.kept]

    def screened(self, ego_mask: Picture) -> Pair:
        """Without the frames whose glasses view is garbled where the face is."""
        assert self.glasses
        ego, pairing = self.glasses
        height, width = ego.thumbnails.shape[1:]
        face = resized(ego_mask, (width, height)) > 0
        spoilt = garbled(
            np.arange(len(ego.thumbnails)),
            lambda frames: ego.thumbnails[frames][:, face, None],
            np.argwhere(face),
            ego.rate,
        )
        return replace(self, garbled=self.garbled | spoilt[pairing.ego_frames])

    def describe(self) -> Recording:
        if self.glasses is None:
            return Recording(front_frames=len(self.garbled))
        pairing = self.glasses.pairing
        return Recording(
            front_frames=len(self.garbled),
            sync_method=pairing.method,
            offset_s=pairing.offset_s,
            rate_ratio=pairing.rate_ratio,
        )


def framed(pairs: list[Pair]) -> list[Pair]:
    """Each with its crop, and without the frames whose face strays out of that."""
    eyes = {i: pair.front.eyes[pair.kept] for i, pair in enumerate(pairs) if len(pair.kept)}
    crops = front_crops(list(eyes.values()), [pairs[i].front.view.size for i in eyes])
    cropped = list(pairs)
    for (index, places), crop in zip(eyes.items(), crops, strict=True):
        cropped[index] = replace(pairs[index], crop=crop)
        if is_off_centre(places, crop):
            log.warning(
                "The face is near the edge of %s, so the avatar will be off centre and may lack "
                "a shoulder. Sit in the middle of the picture.",
                pairs[index].front.trace.video.path,
            )
    return cropped


def count_dropped(pairs: list[Pair]) -> Dropped:
    has_face = np.concatenate([pair.has_face for pair in pairs])
    paired = np.concatenate([pair.paired for pair in pairs])
    strangers = np.concatenate([pair.strangers for pair in pairs])
    spoilt = np.concatenate([pair.garbled for pair in pairs])
    return Dropped(
        no_face=int((paired & ~strangers & ~has_face).sum()),
        other_person=int((paired & strangers).sum()),
        garbled=int((paired & ~strangers & has_face & spoilt).sum()),
        unpaired=int((~paired).sum()),
    )


def usable(pairs: list[Pair]) -> list[Pair]:
    """The pairs that have frames left, if there are enough of those in all."""
    if (kept := sum(len(pair.kept) for pair in pairs)) < MIN_FRAMES:
        raise EnfaceError(
            f"only {kept} frames are usable (dropped: {count_dropped(pairs)}); "
            "record the face with each camera for a few seconds at least"
        )
    return [pair for pair in pairs if len(pair.kept)]
