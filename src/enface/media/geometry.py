"""What players do to a frame's shape, and decoders do not."""

from dataclasses import dataclass
from fractions import Fraction

import av
import numpy as np

from enface.media.colours import Filter


@dataclass(frozen=True)
class Geometry:
    size: tuple[int, int]  # width and height as shown
    pixel_aspect: Fraction
    turns: tuple[Filter, ...]
    is_sideways: bool

    @classmethod
    def of(cls, first: av.VideoFrame, pixel_aspect: Fraction) -> Geometry:
        turns, is_sideways = [], False
        if (matrix := first.side_data.get("DISPLAYMATRIX")) is not None:
            # A stored point (p, q) is shown at (ap + cq, bp + dq).
            a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
            if is_sideways := abs(b) > abs(a):
                turns.append(("transpose", "cclock_flip"))
                a, d = c, b
            turns += [(name, "") for name, sign in (("hflip", a), ("vflip", d)) if sign < 0]
        width, height = max(1, round(first.width * pixel_aspect)), first.height
        size = (height, width) if is_sideways else (width, height)
        return cls(size, pixel_aspect, tuple(turns), is_sideways)

    def corrections(self, frame: av.VideoFrame) -> list[Filter]:
        """For frames like this one. Another shape than the first's goes between black bars."""
        width, height = self.size[::-1] if self.is_sideways else self.size
        own = np.array([frame.width * float(self.pixel_aspect), frame.height])
        fitted = np.maximum(1, own * np.min([width, height] / own))
        filters = [("bwdif", "mode=send_frame")] if frame.interlaced_frame else []
        if np.allclose(fitted, (width, height), rtol=0.02, atol=1):
            filters.append(("scale", f"{width}:{height}"))
        else:
            filters += [
                ("scale", "{:.0f}:{:.0f}".format(*fitted)),
                ("format", "yuv444p|yuv444p10le|gbrp"),  # `pad` rounds halved colour to even sizes
                ("pad", f"{width}:{height}:-1:-1"),
            ]
        return [*filters, *self.turns]
