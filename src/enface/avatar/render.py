"""From a video of the glasses view, or of any face, to one of the avatar."""

from collections import Counter
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from statistics import median

from enface.ahead import ahead, opencv_on_one_thread, side_by_side
from enface.avatar.avatar import Avatar
from enface.avatar.compositing import DEFAULT_BACKGROUND, TRANSPARENT, Background, is_transparent
from enface.avatar.driving import Status, no_face_in
from enface.avatar.ego_driver import GLASSES_PX
from enface.avatar.poses import HeadPoser
from enface.avatar.realigning import AIMS, MIN_LIKENESS
from enface.errors import EnfaceError
from enface.face.points import TRACKING_PX
from enface.face.pose import POSE_FIELDS
from enface.media.reading import Frame, Video
from enface.media.writing import ENCODINGS, Encoding, FrameFolder, Sink, video_writer
from enface.outputs import PathLike, staged
from enface.progress import counted, log

CHECK_EVERY = 25  # frames
MAX_FINISHED_FRAMES = 2  # that wait for the encoder
# It already has a thread beside the renderer's, and its lookahead and threads each hold frames.
X264_OPTIONS = {"threads": "1", "rc-lookahead": "0", "bf": "0", "x264-params": "sync-lookahead=0"}


@opencv_on_one_thread()
def render(
    avatar: Avatar | PathLike,
    video: PathLike,
    output: PathLike,
    *,
    driver: str | None = None,
    pose: PathLike | None = None,
    background: Background = DEFAULT_BACKGROUND,
    label: bool = True,
    person: str | None = None,
    through: Avatar | PathLike | None = None,
    frame: tuple[int, int] | None = None,
    blur: bool = False,
    light: str = "recorded",
    force: bool = False,
) -> Path:
    """Write an .mp4 or .webm with the video's timing and sound, or a folder of PNG frames."""
    output, alpha = Path(output), is_transparent(background)
    encoding = _encoding_of(output, alpha)
    avatar, own = Avatar.of(avatar), Avatar.of(through) if through else None
    source = Video.open(video)
    animator = avatar.animator(
        pose,
        background,
        driver=driver,
        label=label,
        person=person,
        through=own,
        frame=frame,
        blur=blur,
        light=light,
    )
    if glasses := animator.glasses:
        glasses.check_camera(source.size, str(source.path))
    inputs = [source.path, avatar.path, *([own.path] if own else [])]
    likenesses, statuses = [], Counter[Status]()

    def draw(seen: Frame) -> Frame:
        if glasses and statuses.total() % CHECK_EVERY == 0:
            likenesses.append(glasses.likeness(seen.rgb))
        picture = animator.step(seen.rgb, seen.time_s)
        statuses[animator.status] += 1
        return Frame(seen.time_s, picture)

    with staged(output, force, inputs, None if encoding else FrameFolder.owns) as draft:
        sink: AbstractContextManager[Sink]
        if encoding:
            sound = source.sound() if source.has_sound else None
            options = X264_OPTIONS if encoding.video_codec == "libx264" else None
            sink = video_writer(
                draft, animator.size, source.rate, sound, alpha, options, shows_avatar=True
            )
        else:
            sink = nullcontext(FrameFolder(draft))
        with sink as frames_out:
            frames = source.frames(source.size_within(GLASSES_PX if glasses else TRACKING_PX))
            # Decoding, drawing and encoding have a thread each.
            drawn = side_by_side(draw, ahead(frames), lanes=1, lead=MAX_FINISHED_FRAMES)
            for time_s, picture in counted(drawn, "Rendering", source.expected_frames):
                frames_out.write(picture, time_s)
            if statuses[Status.FACE_LOST] and not statuses[Status.LIVE]:
                if own:
                    raise EnfaceError(
                        f"no face is found in what {own.path} draws; train it for longer"
                    )
                raise no_face_in(source.path)
    _report_limits(animator.poser)
    if lost := statuses[Status.FACE_LOST]:
        log.warning("%d of %d frames show no face; the avatar rests there.", lost, statuses.total())
    for aim in filter(statuses.get, AIMS):
        log.warning("In %d of %d frames the avatar is %s.", statuses[aim], statuses.total(), aim)
    if glasses and median(likenesses) < MIN_LIKENESS:
        log.warning(
            "%s does not look like this avatar's glasses view, so the result may be wrong. Check "
            "that it is from the glasses camera, on the same person and the same way up. "
            "A view from the front needs --driver face.",
            source.path,
        )
    return output


def _encoding_of(output: Path, alpha: bool) -> Encoding | None:
    """None for a folder of frames."""
    encoding = ENCODINGS.get(output.suffix.lower())
    if output.suffix and encoding is None:
        raise EnfaceError(
            f"cannot write {output.suffix} files; name an .mp4, a .webm, "
            "or a folder with no suffix for PNG frames"
        )
    if alpha and encoding and not encoding.holds_alpha:
        raise EnfaceError(
            f"{output.suffix} cannot be {TRANSPARENT}; name a .webm, or a folder for PNG frames"
        )
    return encoding


def _report_limits(poser: HeadPoser) -> None:
    if poser.was_limited:
        angles = zip(POSE_FIELDS[:3], *poser.limits, strict=False)
        log.warning(
            "Some poses were held to what this avatar can draw: %s degrees, and small shifts.",
            ", ".join(f"{name} {low:.0f} to {high:.0f}" for name, low, high in angles),
        )
