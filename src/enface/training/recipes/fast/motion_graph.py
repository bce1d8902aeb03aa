"""Joining calm segments into a motion graph.

Nodes are frames at which the head nearly pauses, so the walk can reverse or branch there. An edge
is the recording between two neighboring nodes, or a morph between two similar ones.
"""

import math
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from enface.arrays import Floats, Integers, Picture
from enface.avatar.manifest import MAX_PLATE_FPS
from enface.errors import EnfaceError
from enface.face.points import OUTLINE
from enface.face.pose import to_frame_pixels
from enface.media.pictures import over, premultiplied, shrunk
from enface.take.stored import Take
from enface.training.recipes.fast.calm_segments import LIMIT_TIERS, HeadMotion, select_calm_segments
from enface.training.recipes.fast.morphing import Morph

MAX_EDGE_S = 2.0
MIN_EDGE_COUNT = 3  # fewer could only be played as a loop
TRIM_FRACTION = 0.2  # of a segment, at each end, in which to look for a pause
MAX_MORPH_COUNT = 12
MAX_MORPH_TRIALS = 48
MORPH_DURATION_RANGE_S = (0.3, 1.1)
MORPH_SPEED_QUANTILE = 0.8  # of the calm frames' speeds: a morph is never faster
MIN_MORPH_SPEED = 0.03  # eye spans a second
MAX_GHOSTING = 0.02  # eye spans squared
THUMBNAIL_WIDTH = 96


@dataclass(frozen=True)
class Edge:
    frames: Integers  # of the take, from node to node; for a morph, only its two nodes
    step_count: int  # plate frames in each direction
    morph: Morph | None = None

    @property
    def nodes(self) -> tuple[int, int]:
        return int(self.frames[0]), int(self.frames[-1])

    def compute_morph_weights(self) -> Floats:
        """(step_count + 1,) from 0 to 1, starting and ending at rest."""
        return np.asarray((1 - np.cos(np.linspace(0, np.pi, self.step_count + 1))) / 2)


def get_frame_stride(take: Take) -> int:
    return math.ceil(take.manifest.rate / MAX_PLATE_FPS)


def build_edges(take: Take) -> list[Edge]:
    """The edges of a connected graph, under the strictest limits that leave enough of them.

    The first is the calmest.
    """
    motion = HeadMotion.from_take(take)
    for limits in LIMIT_TIERS:
        if segments := select_calm_segments(take, motion, limits):
            edges = _connect_segments(take, segments, motion)
            frame_count = sum(np.ptp(edge.frames) for edge in edges if not edge.morph)
            if frame_count >= (1 - 2 * TRIM_FRACTION) * limits.sufficient_s * take.manifest.rate:
                return edges
    raise EnfaceError(
        f"{take.path} has no calm stretch to play the avatar's body from; record again, and "
        "include 20 seconds of facing the camera quietly with your hands down"
    )


def _connect_segments(take: Take, segments: list[Integers], motion: HeadMotion) -> list[Edge]:
    stride = get_frame_stride(take)
    fps = take.manifest.rate / stride
    max_steps = min(MAX_EDGE_S * fps, sum(map(len, segments)) / stride / MIN_EDGE_COUNT)
    paths = [_trim_to_pauses(segment[::stride], motion) for segment in segments]
    edges = [
        Edge(frames, len(frames) - 1)
        for path in paths
        for frames in _split_at_pauses(path, motion, max_steps)
    ]
    components = DisjointSet(node for edge in edges for node in edge.nodes)
    for edge in edges:
        components.merge(*edge.nodes)
    morphs = _find_morphs(take, edges, components, motion, fps)

    def count_steps(nodes: set[int]) -> int:
        return sum(edge.step_count for edge in edges if edge.nodes[0] in nodes)

    def compute_base_cost(edge: Edge) -> float:
        return motion.compute_cost(edge.frames) + fps / edge.step_count

    largest = max(components.subsets(), key=count_steps)
    ordered = sorted(edges, key=compute_base_cost) + morphs
    return [edge for edge in ordered if edge.nodes[0] in largest]


def _trim_to_pauses(frames: Integers, motion: HeadMotion) -> Integers:
    reach = max(1, int(TRIM_FRACTION * len(frames)))
    # Of two equal pauses, the one that loses fewer frames wins.
    speeds, loss = motion.speeds[frames], np.linspace(0, 0.03, reach)
    start, end = (speeds[:reach] + loss).argmin(), (speeds[::-1][:reach] + loss).argmin()
    return frames[start : len(frames) - end]


def _split_at_pauses(frames: Integers, motion: HeadMotion, max_steps: float) -> list[Integers]:
    """Neighboring pieces share a frame."""
    if len(frames) <= max(max_steps + 1, 3):
        return [frames]
    margin = max(1, int(max_steps / 3))
    cut = margin + int(motion.speeds[frames[margin:-margin]].argmin())
    halves = frames[: cut + 1], frames[cut:]
    return [piece for half in halves for piece in _split_at_pauses(half, motion, max_steps)]


def _find_morphs(
    take: Take, edges: list[Edge], components: DisjointSet, motion: HeadMotion, fps: float
) -> list[Edge]:
    """First those that connect the segments, which updates `components`; then more branches."""
    nodes = np.unique([edge.nodes for edge in edges])
    images = dict(zip(nodes.tolist(), _read_images(take, nodes), strict=True))
    size = THUMBNAIL_WIDTH, max(8, THUMBNAIL_WIDTH * take.geometry.size[1] // take.geometry.size[0])
    thumbnails = {node: shrunk(image, size) for node, image in images.items()}
    neighbors = {edge.nodes for edge in edges}
    pairs = sorted(
        (pair for pair in combinations(images, 2) if pair not in neighbors),
        key=lambda pair: cv2.norm(thumbnails[pair[0]], thumbnails[pair[1]], cv2.NORM_L2),
    )
    calm_speeds = motion.speeds[np.concatenate([edge.frames for edge in edges])]
    max_speed = max(MIN_MORPH_SPEED, float(np.quantile(calm_speeds, MORPH_SPEED_QUANTILE)))
    morphs: list[Edge] = []
    tried: set[tuple[int, int]] = set()

    def try_pair(first: int, second: int) -> None:
        max_distance = max_speed * MORPH_DURATION_RANGE_S[1] * 2 / np.pi  # eased: see `Edge`
        distance = float(np.linalg.norm(motion.positions[first] - motion.positions[second]))
        if distance > max_distance or len(tried) == MAX_MORPH_TRIALS or (first, second) in tried:
            return
        tried.add((first, second))
        morph = Morph(images[first], images[second], take.eye_span_px)
        distance = max(distance, morph.measure_displacement())
        faces = _draw_faces(take, np.array([first, second]))
        if distance <= max_distance and morph.measure_ghosting(faces) <= MAX_GHOSTING:
            duration_s = max(MORPH_DURATION_RANGE_S[0], distance / max_speed * np.pi / 2)
            morphs.append(Edge(np.array([first, second]), max(2, round(duration_s * fps)), morph))
            components.merge(first, second)

    for pair in pairs:
        if not components.connected(*pair):
            try_pair(*pair)
    for max_degree in (1, 2):  # dead ends first
        for pair in pairs:
            degrees = (sum(node in edge.nodes for edge in edges + morphs) for node in pair)
            if len(morphs) < MAX_MORPH_COUNT and min(degrees) <= max_degree:
                try_pair(*pair)
    return morphs


def _read_images(take: Take, frames: Integers) -> list[Picture]:
    if take.manifest.has_background:
        return list(take.iterate_frames("recorded", frames))
    layers = zip(*(take.iterate_frames(name, frames) for name in take.stream_names), strict=True)
    return [over(premultiplied(cv2.merge(pair)), (128, 128, 128)) for pair in layers]


def _draw_faces(take: Take, frames: Integers) -> Picture:
    """A mask of the inner face in these frames, which the face model redraws."""
    mask = np.zeros(take.geometry.size[::-1], np.uint8)
    for outline in to_frame_pixels(take.points(frames)[:, OUTLINE, :2], take.geometry.square):
        inner = outline + 0.15 * (outline.mean(0) - outline)
        cv2.fillPoly(mask, [inner.round().astype(np.int32)], (255,))
    return mask
