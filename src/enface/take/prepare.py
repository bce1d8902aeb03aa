"""From recordings to a take."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path

import cv2
import numpy as np

from enface.ahead import ahead, opencv_on_one_thread
from enface.arrays import Integers, Picture
from enface.errors import EnfaceError, check_choice, check_range
from enface.face.points import POINT_COUNT
from enface.face.pose import to_picture_units
from enface.manifests import (
    EgoView,
    FrameGeometry,
    Orientation,
    check_size,
)
from enface.media.frame_store import get_frontal_stream_names
from enface.media.pictures import crop_with_padding, write_picture
from enface.media.reading import Frame, Video
from enface.outputs import PathLike, as_paths, put_back, staged
from enface.preprocessing.clean_plate import CleanPlate
from enface.preprocessing.recording_matte import matte_recording
from enface.progress import counted, log
from enface.take.contact import contact_sheet
from enface.take.ego_region import crop_around, find_mask, read_mask
from enface.take.manifest import MANIFEST, SplitKind, TakeManifest
from enface.take.motion import find_runs, fit_head, smoothed
from enface.take.resolution import compute_storage_scale, size_for_detail
from enface.take.rows import Rows, row_writer
from enface.take.scan import scan_ego, scan_front
from enface.take.selection import Pair, count_dropped, framed, usable
from enface.take.splits import block_split, paper_split
from enface.take.stored import CONTACT_SHEET, Take, chunks, count_parts
from enface.take.strangers import find_strangers
from enface.take.streams import write_stream
from enface.take.swapped import check_not_swapped
from enface.take.sync.lip_shape import measure_lip_offsets
from enface.take.trace import THUMBNAIL_PX

SHORT_S = 60.0
MAX_RATE_DIFFERENCE = 0.25
STORED_EGO_PX = 256  # the shorter side: no recipe reads more


@opencv_on_one_thread()
def prepare(
    front: PathLike | Sequence[PathLike],
    ego: PathLike | Sequence[PathLike] | None = None,
    output: PathLike | None = None,
    *,
    offset: float | None = None,
    split: SplitKind = "blocks",
    ego_mask: PathLike | None = None,
    size: int | None = None,
    keep_background: bool = False,
    clean_plate: PathLike | None = None,
    force: bool = False,
) -> Take:
    """Synchronise, track, crop and matte recordings, and store them as the take `output`.

    Several `front` files pair with as many `ego` files, in order. `offset` is how many seconds
    later the glasses camera started. Without `ego`, the take is for an avatar that faces drive.
    `size` is by default 256 or 512 px, by the detail that the footage has. `keep_background`
    stores the room too. `clean_plate` is an image of the empty room from the frontal camera.
    """
    if output is None:
        raise EnfaceError('the take has no folder; give one, as in prepare(front, output="take")')
    if not ego and (offset is not None or ego_mask is not None):
        raise EnfaceError("--offset and --ego-mask are about the glasses video; give --ego too")
    check_choice("--split", split, ("blocks", "paper"))
    if size is not None:
        check_size(size)
    if offset is not None:
        check_range("--offset", offset, -86_400, 86_400)
    fronts, egos = _open_pairs(as_paths(front), as_paths(ego or ()))
    mask = None if ego_mask is None else read_mask(Path(ego_mask), _stored_size(egos[0]))
    plate = None if clean_plate is None else CleanPlate.read(Path(clean_plate), fronts)

    with staged(Path(output), force, owns=Take.owns) as folder:
        folder.mkdir()
        scratch = folder.parent.parent
        scans = [scan_front(video, scratch) for video in fronts]
        rate = scans[0].trace.rate
        pairs = [
            Pair.synchronised(scan, strangers, scan_ego(other, scratch) if other else None, offset)
            for scan, strangers, other in zip_longest(scans, find_strangers(scans), egos)
        ]
        if egos and mask is None:
            mask = _find_mask(usable(pairs), rate, _stored_size(egos[0]))
        pairs = framed(pairs if mask is None else [pair.screened(mask) for pair in pairs])
        kept = usable(pairs)
        size = size or size_for_detail(kept)
        count = sum(len(pair.kept) for pair in kept)
        parts = paper_split(count) if split == "paper" else block_split(count, rate)
        _store_head(folder, kept, rate)
        geometry = _store_front(folder, kept, rate, keep_background, plate)
        view = None
        if mask is not None:
            _store_ego(folder, kept, mask, rate)
            turn = egos[0].capture.orientation if egos[0].capture else Orientation()
            view = EgoView(camera_size=egos[0].size, crop=crop_around(mask), orientation=turn)
        np.save(folder / "parts.npy", parts)
        manifest = TakeManifest(
            size=size,
            rate=rate,
            frames=count,
            split=split,
            split_frames=count_parts(parts),
            dropped=count_dropped(pairs),
            recordings=[pair.describe() for pair in pairs],
            ego=view,
            own_mask=ego_mask is not None,
            frame=geometry,
            resampled=_find_resampled_ranges(kept),
            has_background=keep_background,
        )
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2))
        write_picture(folder / CONTACT_SHEET, contact_sheet(Take.open(folder)))
    if count / rate < SHORT_S:
        log.warning(
            "This take is only %.0f s long: the avatar will miss expressions. "
            "Two or three minutes give a good one.",
            count / rate,
        )
    return Take.open(output)


def _open_pairs(fronts: list[Path], egos: list[Path]) -> tuple[list[Video], list[Video]]:
    if not fronts or len(egos) not in (0, len(fronts)):
        raise EnfaceError(
            f"there are {len(fronts)} frontal and {len(egos)} glasses videos; "
            "give one --ego file for each --front file, in the same order"
        )
    for path in fronts:
        put_back(path.parent)  # which may be a folder of `simulate`'s
    front_videos, ego_videos = [Video.open(p) for p in fronts], [Video.open(p) for p in egos]
    for front, ego in zip(front_videos, ego_videos, strict=False):
        if front.path.samefile(ego.path):
            raise EnfaceError(f"{ego.path} is both --front and --ego; give each camera's own file")
        if ego.size_within(THUMBNAIL_PX) != ego_videos[0].size_within(THUMBNAIL_PX):
            raise EnfaceError(
                f"{ego.path} is not the shape of {egos[0]}; a take needs one glasses camera"
            )
        check_not_swapped(front, ego)
    return front_videos, ego_videos


def _stored_size(ego: Video) -> tuple[int, int]:
    shrink = min(1.0, STORED_EGO_PX / min(ego.size))
    return round(ego.size[0] * shrink), round(ego.size[1] * shrink)


def _find_mask(pairs: list[Pair], rate: float, size: tuple[int, int]) -> Picture:
    egos = [pair.kept_ego for pair in pairs]
    owners = np.repeat(np.arange(len(egos)), [len(frames) for _, frames in egos])
    numbers = np.concatenate([frames for _, frames in egos])

    def thumbnails(rows: Integers) -> Picture:
        own = (rows[owners[rows] == owner] for owner in range(len(egos)))
        return np.concatenate(
            [trace.thumbnails[numbers[some]] for (trace, _), some in zip(egos, own, strict=True)]
        )

    openings = np.concatenate([pair.front.openings[pair.kept] for pair in pairs])
    lip_offsets = np.concatenate([measure_lip_offsets(p.front.points)[p.kept] for p in pairs])
    return find_mask(thumbnails, openings, rate, size, lip_offsets)


def _store_head(folder: Path, pairs: list[Pair], rate: float) -> None:
    """Store the points, the neutral face, the poses, the times and the runs."""
    times_s, follows_on, start_s = [], [], 0.0
    with row_writer(folder / "points.npy", (POINT_COUNT, 3), np.float32) as stored:
        for pair in pairs:
            for chunk in chunks(pair.kept):
                for points in to_picture_units(pair.front.points[chunk], *pair.crop[:3]):
                    stored.append(points)
            times_s.append(start_s + pair.front.trace.times_s[pair.kept])
            start_s += pair.front.trace.times_s[-1] + 1 / rate
            follows_on.append(np.diff(pair.kept, prepend=-2) == 1)
    neutral, poses = fit_head(Rows(folder / "points.npy"))
    runs = find_runs(poses, neutral, np.concatenate(follows_on))
    np.save(folder / "neutral.npy", neutral)
    np.save(folder / "poses.npy", smoothed(poses, runs, rate))
    np.save(folder / "times.npy", np.concatenate(times_s))
    np.save(folder / "runs.npy", runs)


def _store_front(
    directory: Path,
    pairs: list[Pair],
    fps: float,
    keep_background: bool,
    clean_plate: CleanPlate | None,
) -> FrameGeometry:
    """Store whole frames. Each file's square is mapped onto that of the first."""
    source_size = pairs[0].front.view.size
    scale = compute_storage_scale(source_size)
    width, height = (round(scale * side) for side in source_size)
    left, top, side = (round(scale * value) for value in pairs[0].crop[:3])
    with ExitStack() as stack:
        encoders = [
            stack.enter_context(write_stream(directory, name, (width, height), fps))
            for name in get_frontal_stream_names(keep_background)
        ]
        for pair in pairs:
            view, zoom = pair.front.view, side / pair.crop.width
            if pair.crop == pairs[0].crop:
                zoom = scale  # without the rounding error of `side`
            size = round(zoom * view.size[0]), round(zoom * view.size[1])
            corner = round(zoom * pair.crop.left) - left, round(zoom * pair.crop.top) - top
            mattes = matte_recording(view, pair.kept, pair.front.points, size, clean_plate)
            for rgb, matte in counted(ahead(mattes), "Matting", len(pair.kept)):
                for encoder, image in zip(encoders, (*matte, rgb), strict=False):
                    box = (*corner, width, height)
                    encoder.write(crop_with_padding(image, box, cv2.BORDER_REPLICATE))
    return FrameGeometry(size=(width, height), square=(left, top, side))


def _find_resampled_ranges(pairs: list[Pair]) -> list[tuple[int, int]]:
    first, stops = pairs[0], np.cumsum([len(pair.kept) for pair in pairs]).tolist()
    return [
        (stop - len(pair.kept), stop)
        for pair, stop in zip(pairs, stops, strict=True)
        if (pair.crop, pair.front.view.size) != (first.crop, first.front.view.size)
        or abs(pair.front.trace.rate / first.front.trace.rate - 1) > MAX_RATE_DIFFERENCE
    ]


def _store_ego(directory: Path, pairs: list[Pair], mask: Picture, fps: float) -> None:
    np.save(directory / "ego_mask.npy", mask)
    height, width = mask.shape
    with write_stream(directory, "ego", (width, height), fps) as encoder:
        for trace, frames in (pair.kept_ego for pair in pairs):
            images = ahead(_picked(trace.video.frames((width, height)), frames))
            for rgb in counted(images, "Storing the glasses view", len(frames)):
                encoder.write(rgb)


def _picked(frames: Iterator[Frame], wanted: Integers) -> Iterator[Picture]:
    """The pictures with these numbers, which may repeat but never fall."""
    repeats = np.bincount(np.maximum.accumulate(wanted))
    for times, frame in zip(repeats, frames, strict=False):
        yield from [frame.rgb] * times
