"""Weighing the three cues against each other, and refusing what stays in doubt."""

from itertools import chain, islice

import numpy as np

from enface.arrays import Floats
from enface.errors import EnfaceError
from enface.take.sync.alignment import Alignment
from enface.take.sync.comparison import Comparison
from enface.take.sync.cue import Cue
from enface.take.sync.flash_pair import FlashPair
from enface.take.sync.following import follow, trimmed
from enface.take.sync.lip_shape import create_motion_cues
from enface.take.sync.motion import MotionCue
from enface.take.sync.searching import guesses
from enface.take.sync.signals import frame_period_s
from enface.take.sync.sound import SoundCue
from enface.take.trace import Trace

CHECK_THE_TAKE = "check that they are of the same take, or give --offset"
TALK = "record again while talking, or give --offset"
SOUND_LAG_S = 0.5  # how far sound may be from its own picture
# The share of its usual evidence that face motion needs where another cue has shown the place.
TO_REFINE_SOUND = 0.25
TO_CONFIRM_FLASH = 0.5
TO_CONFIRM_START = 0.65  # where the cameras started together
SAME_RATE = 0.005
SENTENCE_S = 3.5  # one short sentence moves the face much like another
MAX_FLASH_READINGS = 8  # with more, the take is long enough for face motion to have spoken
FAINT_CORRELATION = 0.35
TELLING_S = 8.0  # with less overlap, face motion cannot overrule sound


def align(
    front: Trace, ego: Trace, openings: Floats, lip_offsets: Floats | None
) -> tuple[str, Alignment]:
    """The first of flash, sound and motion that bears out the alignment, and the alignment.

    Clear face motion has the last word: only it follows the pictures from frame to frame.
    """
    together = Alignment.line(front.times_s[-1], 1.0, 0.0)
    frame_s = min(frame_period_s(front.times_s), frame_period_s(ego.times_s))
    flashes = FlashPair(front, ego)
    sound = SoundCue.of(front, ego)
    heard = sound and found(sound, [together], frame_s)
    motions, seen = [], None
    for motion in create_motion_cues(front, ego, openings, lip_offsets):
        motions.append(motion)
        if not motion.face_moves:
            continue
        seen = found(motion, [heard, together] if heard else [together], frame_s)
        if heard:
            seen = seen or confirmed(motion, heard, frame_s, TO_REFINE_SOUND)
        elif min(front.times_s[-1], ego.times_s[-1]) > SENTENCE_S:
            seen = seen or confirmed(motion, together, frame_s, TO_CONFIRM_START)
        if seen:
            break
    if seen:
        if flashes.bear_out(seen):
            return "flash", seen
        return ("sound" if heard and seen.share_near(heard, SOUND_LAG_S) > 0.5 else "motion"), seen
    if sound and heard:
        return _by_sound(sound, heard, flashes, motions[0])
    return "flash", _by_flash(flashes, motions, frame_s)


def found(cue: Cue, likely: list[Alignment], frame_s: float) -> Alignment | None:
    for guess in chain(likely, guesses(cue, likely[0].ticks_s[-1])):
        followed = follow(cue, guess, frame_s)
        if checked := followed and cue.checked(followed):
            return checked
    return None


def confirmed(
    motion: MotionCue, alignment: Alignment, frame_s: float, strictness: float
) -> Alignment | None:
    """Less evidence will do only near the known place and rate: stretching finds chance fits."""
    seen = follow(motion, alignment, frame_s, strictness)
    if not seen or abs(seen.rate / alignment.rate - 1) > SAME_RATE:
        return None
    return seen if seen.share_near(alignment, SOUND_LAG_S) > 0.9 else None


def _by_sound(
    sound: SoundCue, heard: Alignment, flashes: FlashPair, motion: MotionCue
) -> tuple[str, Alignment]:
    faces = Comparison.of(motion, heard, heard.ticks_s) if motion.face_moves else None
    if faces and faces.duration_s > TELLING_S:
        # Pictures that lose frames stray from their sound, and then fit for only a part.
        agreed = trimmed(heard, faces) if faces.evidence(FAINT_CORRELATION) else None
        if agreed is None:
            raise EnfaceError(
                f"the recordings share their sound but not the face's motion; {CHECK_THE_TAKE}"
            )
        heard = agreed
    if sound.fits_pictures and (corrected := flashes.corrected(heard, SOUND_LAG_S)):
        return "flash", corrected
    # The pictures may have strayed from their sound, but they began with it.
    start_s = np.array([max(heard.offset_s, 0)])
    for reading in flashes.alignments():
        if abs(reading.ego_s(start_s) - heard.ego_s(start_s)) < SOUND_LAG_S:
            return "flash", reading
    if not sound.fits_pictures:
        raise EnfaceError(
            "a recording's sound and picture differ in length, and nothing shows which is right; "
            + TALK
        )
    return "sound", heard


def _by_flash(flashes: FlashPair, motions: list[MotionCue], frame_s: float) -> Alignment:
    """All phones flash alike, so a face that moves must agree, and only one reading may remain."""
    readings = list(islice(flashes.alignments(), MAX_FLASH_READINGS))
    face_moves = motions[0].face_moves
    if face_moves:
        for motion in motions:
            seen = (confirmed(motion, reading, frame_s, TO_CONFIRM_FLASH) for reading in readings)
            if matches := [reading for reading in seen if reading and flashes.bear_out(reading)]:
                readings = matches
                break
        else:
            raise EnfaceError(
                f"the face does not clearly move alike in the two recordings; {CHECK_THE_TAKE}"
            )
    if not readings:
        raise EnfaceError(
            f"the recordings share no flash or sound, and the face is still or missing; {TALK}"
        )
    if len(readings) > 1 or (not face_moves and flashes.could_differ(readings[0])):
        raise EnfaceError(f"the flash repeats, and nothing shows which flash is which; {TALK}")
    return readings[0]
