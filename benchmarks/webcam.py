"""The whole job on an ordinary home recording, at the size of a call."""

from pathlib import Path

import cv2
import numpy as np

from benchmarks.commands import enface
from benchmarks.report import Figure, show
from benchmarks.sitting import Sitting, evaluated
from benchmarks.step import step_speed
from enface.arrays import Picture
from enface.avatar.avatar import Avatar
from enface.avatar.file import AvatarParts
from enface.face.pose import fit_pose, to_picture_units
from enface.face.tracker import FaceTracker
from enface.inference.plate.contents import PlateContents
from enface.inference.plate.player import PlatePlayer
from enface.media.reading import Video
from enface.take.stored import Take

CALL_SIZE = (1280, 720)
PLAYBACK_S = 120
CHANGED_LEVELS = 8  # a pixel has changed if any channel differs by more
STEP_OPTIONS = {
    "Room": {"background": "recorded"},
    "Cut-out": {"background": "white"},
    "Room, face driver": {"background": "recorded", "driver": "face"},
    "Cut-out, face driver": {"background": "white", "driver": "face"},
}


def measure_webcam(work: Path, data: Path) -> list[bool]:
    source = ["--from", data / "home-webcam/speech.mp4"]
    sitting = Sitting(work / "home-webcam", source, ("--consent",), ("--keep-background",))
    costs = _measure_costs(sitting)
    scores, _ = evaluated(sitting.avatar, sitting.take)
    quality = [
        Figure("Mouth LPIPS", scores["mouth_lpips"], 4),
        Figure("Eye LPIPS", scores["eye_lpips"], 4),
        Figure("Mouth correlation", scores["mouth"]["correlation"], 3, 0.93),
        Figure("Mouth slope", scores["mouth"]["slope"]),
        *measure_natural_motion(sitting.avatar, sitting.take, sitting.footage / "ego.mp4"),
    ]
    steps = {
        name: step_speed(
            sitting.avatar,
            sitting.footage / ("front.mp4" if "driver" in options else "ego.mp4"),
            frame=CALL_SIZE,
            **options,
        )
        for name, options in STEP_OPTIONS.items()
    }
    return [show("A home recording", {"home-webcam": quality + costs}), show("1280x720", steps)]


def measure_natural_motion(avatar_path: Path, take_path: Path, ego_path: Path) -> list[Figure]:
    contents = AvatarParts.read(avatar_path).plates
    assert contents
    player = PlatePlayer(contents.graph.clips, contents.fps)
    order = [
        player.advance(1 / contents.fps, False) for _ in range(round(PLAYBACK_S * contents.fps))
    ]
    is_morph = contents.graph.clips[:, 3].repeat(contents.graph.clips[:, 0]) > 0
    angle = _track_widest_angle(Avatar.load(avatar_path), Take.open(take_path), ego_path)
    return [
        Figure("Calm recording played, s", (~is_morph).sum() / 2 / contents.fps, 1),
        Figure("Widest angle from the rest pose, degrees", angle, 1, highest=12),
        Figure("Largest join ÷ calm 99th percentile", compute_join_ratio(contents), highest=1),
        Figure("Longest repeat in two minutes, s", find_longest_repeat(order) / contents.fps, 1),
    ]


def compute_join_ratio(contents: PlateContents) -> float:
    """The most pixels that a step between clips or within a morph changes, over recorded steps'."""
    clips = contents.graph.clips
    decoder = contents.create_decoder(
        "recorded" if "recorded" in contents.streams else "foreground"
    )
    starts = clips[:, 0].cumsum() - clips[:, 0]
    first_images = [decoder.read(start) for start in starts]
    recorded: list[int] = []
    joins: list[int] = []
    for start, (length, _, end_node, is_morph) in zip(starts, clips, strict=True):
        image = decoder.read(start)
        for frame_index in range(start + 1, start + length):
            previous, image = image, decoder.read(frame_index)
            (joins if is_morph else recorded).append(_count_changes(previous, image))
        successors = np.flatnonzero(clips[:, 1] == end_node)
        joins += [_count_changes(image, first_images[clip]) for clip in successors]
    return max(joins) / float(np.quantile(recorded, 0.99))


def find_longest_repeat(order: list[int]) -> int:
    """The length of the longest run of frames that is played twice."""
    frames, longest = np.array(order), 0
    for lag in range(1, len(frames)):
        mismatches = np.flatnonzero(np.r_[True, frames[lag:] != frames[:-lag], True])
        longest = max(longest, int(np.diff(mismatches).max()) - 1)
    return longest


def _count_changes(first: Picture, second: Picture) -> int:
    return int((cv2.absdiff(first, second).max(2) > CHANGED_LEVELS).sum())


def _track_widest_angle(avatar: Avatar, take: Take, ego_path: Path) -> float:
    """As the tracker reads it from the finished frames."""
    animator, tracker, angles = avatar.animator("natural"), FaceTracker(), []
    for time_s, rgb in Video.open(ego_path).frames():
        points = tracker.track(animator.step(rgb, time_s))
        assert points is not None
        pose = fit_pose(to_picture_units(points, 0, 0, avatar.size)[None], take.neutral)
        angles.append(np.linalg.norm(pose[0, :3]))
    return float(max(angles))


def _measure_costs(sitting: Sitting) -> list[Figure]:
    frame = "{}x{}".format(*CALL_SIZE)
    assert sitting.trained
    options = ("--frame", frame, "-o", sitting.folder / "call.mp4", "--force")
    rendered = enface("render", sitting.avatar, sitting.footage / "ego.mp4", *options)
    manifest = Take.open(sitting.take).manifest
    take_mb = sum(file.stat().st_size for file in sitting.take.iterdir()) / 1e6
    return [
        Figure("`prepare`, frames a second", sitting.frames / sitting.prepared.seconds, 0),
        Figure("`prepare`, MB", sitting.prepared.peak_mb, 0),
        Figure("Take, MB a minute", take_mb * 60 * manifest.rate / manifest.frames, 0, highest=150),
        Figure("`train`, seconds", sitting.trained.seconds, 0),
        Figure("`train`, MB", sitting.trained.peak_mb, 0, highest=3000),
        Figure("Avatar, MB", sitting.avatar.stat().st_size / 1e6, 1, highest=60),
        Figure(f"`render` at {frame}, frames a second", sitting.frames / rendered.seconds, 0),
        Figure("`render`, MB", rendered.peak_mb, 0, highest=400),
    ]
