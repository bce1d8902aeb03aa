"""Small videos of the kinds that devices save, written without enface's own writer."""

import struct
from fractions import Fraction

import av
import numpy as np

RATE = 25
TICK = Fraction(1, 90_000)
SOUND_HZ = 48_000
UNTAGGED = 2
# FFmpeg's number for each matrix, and its shares of red and blue in luma.
BT709, BT601, BT2020 = 1, 6, 9
LUMA = {BT709: (0.2126, 0.0722), BT601: (0.299, 0.114), BT2020: (0.2627, 0.0593)}
PQ, HLG = 16, 18
NEARLY_LOSSLESS = {
    "libx264": {"qp": "2", "preset": "superfast"},
    "libx265": {"x265-params": "lossless=1:log-level=none:pools=none", "preset": "ultrafast"},
    "libvpx": {"qmin": "0", "qmax": "2", "b": "50M", "deadline": "realtime"},
    "mjpeg": {"qmin": "1", "qmax": "1"},
}


def yuv_frame(signal, matrix=BT709, full=False, bits=8, **tags):
    """4:2:0 from RGB in 0 to 1, by the standards' own formulas."""
    red, blue = LUMA[matrix]
    luma = signal @ [red, 1 - red - blue, blue]
    chroma = [(signal[..., 2] - luma) / (2 - 2 * blue), (signal[..., 0] - luma) / (2 - 2 * red)]
    black, luma_span, chroma_span = (0, 255, 255) if full else (16, 219, 224)
    planes = [black + luma_span * luma, *(128 + chroma_span * c[::2, ::2] for c in chroma)]
    frame = av.VideoFrame(*luma.shape[::-1], "yuv420p" if bits == 8 else "yuv420p10le")
    for plane, levels in zip(frame.planes, planes, strict=True):
        rows = np.frombuffer(plane, np.uint8 if bits == 8 else np.uint16).reshape(plane.height, -1)
        rows[:, : plane.width] = np.rint(levels * 2 ** (bits - 8))
    tags = {"colorspace": matrix, "color_range": 2 if full else 1} | tags
    for name, value in tags.items():
        setattr(frame, name, value)
    return frame


def save(
    path,
    frames,
    codec="libx264",
    *,
    options=None,
    layout=None,
    rate=RATE,
    start_s=0,
    times_s=None,
    aspect=None,
    sound=None,
    tags=None,
):
    """`layout` is the container's options. `sound` is its start, its samples and maybe a rate."""
    with av.open(f"file:{path}", "w", container_options=layout) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, rate, NEARLY_LOSSLESS.get(codec, {}) | (options or {}))
        context, first = stream.codec_context, frames[0]
        context.width, context.height = first.width, first.height
        context.pix_fmt, context.thread_count = first.format.name, 1
        context.time_base = Fraction(1, rate) if times_s is None else TICK
        for tag in ("colorspace", "color_range", "color_primaries", "color_trc"):
            setattr(context, tag, getattr(first, tag))
        if aspect:
            context.sample_aspect_ratio = aspect
        packets = _sound_packets(container, *sound) if sound else []
        for number, frame in enumerate(frames):
            time_s = start_s + number / rate if times_s is None else times_s[number]
            frame.pts, frame.time_base = round(time_s / TICK), TICK
            packets += stream.encode(frame)
        packets += stream.encode(None)
        container.mux(sorted(packets, key=lambda packet: float(packet.dts * packet.time_base)))
    return path


def _sound_packets(container, start_s, samples, rate_hz=SOUND_HZ):
    stream = container.add_stream("libopus" if "webm" in container.format.name else "aac", rate_hz)
    block = av.AudioFrame.from_ndarray(np.float32([samples]), "fltp", "mono")
    block.sample_rate, block.time_base = SOUND_HZ, Fraction(1, SOUND_HZ)
    block.pts = round(start_s * SOUND_HZ)
    return stream.encode(block) + stream.encode(None)


def hdr_signal(rgb, transfer):
    """An SDR picture as BT.2100 holds it, with its white at 203 nits (ITU-R BT.2408)."""
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    nits = 203 * (rgb / 255) ** 2.4 @ np.transpose(to_bt2020)
    if transfer == PQ:
        power = (nits / 10_000) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    luminance = nits @ [0.2627, 0.6780, 0.0593] / 1000
    scene = nits / 1000 / np.maximum(luminance, 1e-9)[..., None] ** (0.2 / 1.2)
    upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)


def with_matrix(path, matrix):
    """Have an MP4 show a stored point (p, q) at (ap + cq, bp + dq)."""
    content = bytearray(path.read_bytes())
    a, b, c, d = (entry << 16 for entry in matrix)
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(content)
    return path


def joined(path, *parts):
    """As camcorders' and broadcasts' streams are."""
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path
