"""The frames of a camera that FFmpeg has opened."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing

import av
from av.container import InputContainer

from enface.media.cameras.source import (
    ENDED,
    MOST_PIXELS,
    STALL_S,
    STALLED,
    CameraFault,
    Jpegs,
    Shot,
    Shots,
    packet_of,
)

POLL_S = 0.002
IDLE_S = 0.001  # a longer wait for a packet shows that none was queued
MOST_BUSY_S = 1.5


def shots_of(container: InputContainer) -> Shots:
    if not container.streams.video:
        raise CameraFault("sends no video", pause_s=1)
    stream = container.streams.video[0]
    with closing(_packets(container)) as packets:
        if stream.codec_context.name == "mjpeg":
            yield from map(Jpegs().shot, packets)
        else:
            stream.codec_context.options = {"max_pixels": str(MOST_PIXELS)}
            stream.codec_context.thread_type = "SLICE"  # frame threads would each hold a frame back
            yield from _decoded(stream, packets)
    raise CameraFault(ENDED)


def _decoded(stream: av.VideoStream, packets: Iterator[bytes]) -> Shots:
    """Each frame rests on the last, so all are decoded. A backlog goes with its connection."""
    asked_s = caught_up_s = time.perf_counter()
    for packet in packets:
        arrived_s = time.perf_counter()
        if arrived_s - asked_s > IDLE_S:
            caught_up_s = arrived_s
        elif arrived_s - caught_up_s > MOST_BUSY_S:
            raise CameraFault("sends more than can be decoded in time; lower its resolution")
        try:
            frames = stream.codec_context.decode(packet_of(packet))
            yield from (Shot.of_frame(frame, arrived_s) for frame in frames)
        except av.InvalidDataError:
            yield Shot(lambda: None)
        asked_s = time.perf_counter()


def _packets(container: InputContainer) -> Generator[bytes]:
    """Copies: a device's own packets point into memory that goes when it is closed."""
    last_s = time.perf_counter()
    while time.perf_counter() - last_s < STALL_S:
        try:
            for content in filter(None, map(bytes, container.demux(container.streams.video[0]))):
                yield content
                last_s = time.perf_counter()
            return
        except av.BlockingIOError:  # a device with no new frame yet
            time.sleep(POLL_S)
    raise CameraFault(STALLED)
