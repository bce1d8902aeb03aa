"""FFmpeg's filters, on decoded frames."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import av
import av.filter
import numpy as np

from enface.arrays import Picture
from enface.media.colours import Filter, to_screen


def within(size: tuple[int, int], longest: int) -> tuple[int, int]:
    """The size, shrunk if need be so that neither side exceeds `longest`."""
    scale = min(1.0, longest / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def kind_of(frame: av.VideoFrame) -> tuple[object, ...]:
    """Frames of one kind can go through the same filters."""
    colours = frame.colorspace, frame.color_range, frame.color_primaries, frame.color_trc
    return frame.width, frame.height, frame.format.name, frame.interlaced_frame, *colours


def to_rgb(frame: av.VideoFrame, size: tuple[int, int], from_width: int) -> list[Filter]:
    method = "area" if size[0] < from_width else "bicubic"
    # FFmpeg's direct routes to packed RGB truncate, which darkens by a level or two. The
    # planar route rounds, and is faster than the packed one with the same flags.
    return [
        ("scale", f"{size[0]}:{size[1]}:flags={method}+accurate_rnd+full_chroma_int"),
        *to_screen(frame),
        ("format", "gbrp"),
        ("format", "rgb24"),
    ]


class Converter:
    """Single frames, whose size and format may change, to RGB pictures within `longest`."""

    def __init__(self, longest: int) -> None:
        self._longest = longest
        self._graph: av.filter.Graph
        self._kind: tuple[object, ...] = ()

    def __call__(self, frame: av.VideoFrame) -> Picture:
        size = frame.width, frame.height
        frame.time_base = Fraction(1)
        if self._kind != (kind := kind_of(frame)):
            self._graph = _graph(frame, to_rgb(frame, within(size, self._longest), frame.width))
            self._kind = kind
        self._graph.push(frame)
        return np.ascontiguousarray(self._graph.pull().to_ndarray())


def filtered(frames: Iterable[Any], filters: list[Filter]) -> Iterator[Any]:
    graph = None
    for frame in frames:
        graph = graph or _graph(frame, filters)
        graph.push(frame)
        yield from _pulled(graph)
    if graph:
        graph.push(None)
        yield from _pulled(graph)


def _graph(first: av.VideoFrame | av.AudioFrame, filters: list[Filter]) -> av.filter.Graph:
    graph = av.filter.Graph()
    graph.threads = 1
    if isinstance(first, av.VideoFrame):
        source = graph.add(
            "buffer",
            video_size=f"{first.width}x{first.height}",
            pix_fmt=first.format.name,
            time_base=str(first.time_base),
            colorspace=str(int(first.colorspace)),
            range=str(int(first.color_range)),
        )
        sink = graph.add("buffersink")
    else:
        source = graph.add_abuffer(
            sample_rate=first.sample_rate,
            format=first.format,
            layout=first.layout,
            time_base=first.time_base,
        )
        sink = graph.add("abuffersink")
    nodes = [graph.add(name, arguments or None) for name, arguments in filters]
    graph.link_nodes(source, *nodes, sink).configure()
    return graph


def _pulled(graph: av.filter.Graph) -> Iterator[Any]:
    while True:
        try:
            yield graph.pull()
        except av.BlockingIOError, av.EOFError:
            return
