"""Encoding a motion graph's clips, and describing the face in each of their frames."""

import io

import cv2
import numpy as np
from scipy.signal import savgol_filter

from enface.ahead import side_by_side
from enface.arrays import Floats, Integers, Picture
from enface.inference.plate.arrays import MotionGraph
from enface.media.frame_store import FrameEncoder, StreamFormat, StreamName
from enface.media.pictures import resized
from enface.take.stored import Take, spread
from enface.training.recipes.fast.dataset import Dataset
from enface.training.recipes.fast.expression_codes import Codes
from enface.training.recipes.fast.motion_graph import Edge

# The streams together, of an avatar's 60 MB. The face model and the drivers take under 26 MB.
MAX_VIDEO_BYTES = 33 * 10**6
# Each is tried only if the one before gives more than that.
CONSTANT_RATE_FACTORS = (18, 22, 26, 30, 36, 51)
ALPHA_RATE_FACTOR_OFFSET = 2
POSE_SMOOTHING_FRAMES = 5
ROOM_FRAME_COUNT = 120
ROOM_MARGIN_FRACTION = 0.012  # of the frame's height: beside the person, the matte is not trusted
INPAINTING_WIDTH = 320


def describe_clips(edges: list[Edge], dataset: Dataset, codes: Codes) -> MotionGraph:
    """The dataset holds every frame of `edges`."""
    rows = dataset.get_training_rows(0)
    textures, nodes = dataset.textures, np.unique([edge.nodes for edge in edges])
    poses = textures.poses.copy()
    plate_frames = np.unique(np.concatenate([edge.frames for edge in edges]))
    plate_rows = rows[np.searchsorted(dataset.frame_indices[rows], plate_frames)]
    stride = np.diff(edges[0].frames[:2])
    is_break = (np.diff(plate_frames) != stride) | (np.diff(dataset.run_indices[plate_rows]) != 0)
    for run in np.split(plate_rows, 1 + np.flatnonzero(is_break)):
        if len(run) >= POSE_SMOOTHING_FRAMES:
            poses[run] = savgol_filter(poses[run], POSE_SMOOTHING_FRAMES, 2, axis=0)

    def collect(values: Floats) -> Floats:
        pieces = []
        for edge in edges:
            path = values[rows[np.searchsorted(dataset.frame_indices[rows], edge.frames)]]
            if edge.morph:
                path = path[0] + np.multiply.outer(edge.compute_morph_weights(), path[1] - path[0])
            pieces += [path[:-1], path[:0:-1]]
        return np.concatenate(pieces, dtype=np.float32)

    clips = [
        (edge.step_count, *np.searchsorted(nodes, edge.nodes)[::direction], bool(edge.morph))
        for edge in edges
        for direction in (1, -1)
    ]
    arrays = map(collect, (poses, codes.expression, textures.gains, codes.light))
    return MotionGraph(np.array(clips, np.int32), *arrays)


def encode_streams(take: Take, edges: list[Edge], fps: float) -> dict[str, tuple[bytes, Integers]]:
    """Each stream and its packet index, at the best quality that fits `MAX_VIDEO_BYTES`."""
    for rate_factor in CONSTANT_RATE_FACTORS:

        def encode(name: StreamName, rate_factor: int = rate_factor) -> tuple[bytes, Integers]:
            is_alpha, file = name == "alpha", io.BytesIO()
            crf = min(51, rate_factor + is_alpha * ALPHA_RATE_FACTOR_OFFSET)
            # With no lookahead, quality does not pulse from one keyframe to the next.
            options = {"preset": "veryfast", "tune": "fastdecode", "crf": str(crf), "mbtree": "0"}
            encoder = FrameEncoder(file, StreamFormat(take.geometry.size, is_alpha), fps, options)
            for edge in edges:
                _encode_edge(take, name, edge, encoder)
            index = encoder.finish()
            return file.getvalue(), index

        streams: dict[str, tuple[bytes, Integers]] = dict(
            zip(take.stream_names, side_by_side(encode, take.stream_names, 2), strict=True)
        )
        if sum(len(content) for content, _ in streams.values()) <= MAX_VIDEO_BYTES:
            break
    return streams


def estimate_empty_room(take: Take, base_frame: int) -> Picture:
    """The room as in `base_frame`, with what the person hides taken from other frames.

    Its alpha marks the band around the person in which stray hairs were removed.
    """
    frames = np.append(base_frame, spread(take.find_plate_candidates(), ROOM_FRAME_COUNT))
    margin = np.ones((1 + 2 * round(ROOM_MARGIN_FRACTION * take.geometry.size[1]),) * 2, np.uint8)
    images = zip(
        *(take.iterate_frames(name, frames) for name in ("recorded", "alpha")), strict=True
    )
    base, base_alpha = next(images)
    is_hidden = cv2.dilate(base_alpha, np.ones((7, 7), np.uint8)) > 0
    is_border = (cv2.dilate(base_alpha, margin, iterations=4) > 0) & ~is_hidden
    room, best_errors = base.copy(), np.where(is_hidden, np.inf, 0)
    for image, alpha in images:
        is_visible = cv2.dilate(alpha, margin) == 0
        if (compared := is_border & is_visible).any():
            # Furniture moves and light changes, so the most similar frame gives each pixel.
            error = cv2.absdiff(image, base)[compared].mean()
            is_better = is_visible & (error < best_errors)
            room[is_better], best_errors[is_better] = image[is_better], error
    is_unseen = np.isinf(best_errors)
    size = INPAINTING_WIDTH, max(8, INPAINTING_WIDTH * room.shape[0] // room.shape[1])
    hole = cv2.dilate(resized(is_unseen.astype(np.uint8) * 255, size), np.ones((3, 3), np.uint8))
    inpainted = cv2.inpaint(resized(room, size), hole, 3, cv2.INPAINT_TELEA)
    room[is_unseen] = resized(inpainted, take.geometry.size)[is_unseen]
    band = cv2.blur(cv2.dilate(base_alpha, margin, iterations=3), margin.shape)
    without_hairs = cv2.medianBlur(room, len(margin) // 4 * 2 + 3)
    return cv2.merge([np.where(band[..., None] > 0, without_hairs, room), band])


def _encode_edge(take: Take, name: StreamName, edge: Edge, encoder: FrameEncoder) -> None:
    """Forward and then backward. A clip starts on its node and stops before the next."""
    images = list(take.iterate_frames(name, edge.frames))
    if edge.morph:
        first, second = images
        weights = edge.compute_morph_weights()[1:-1].tolist()
        images = [first, *(edge.morph.blend(first, second, weight) for weight in weights), second]
    for clip in (images[:-1], images[:0:-1]):
        for position, image in enumerate(clip):
            encoder.write(image, is_keyframe=position == 0)
