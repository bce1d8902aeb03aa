"""From the colours that a file is tagged with to those of an ordinary screen."""

import av
import numpy as np

from enface.arrays import Floats

Filter = tuple[str, str]  # an FFmpeg filter and its arguments

# The numbers of ITU-T H.273, which FFmpeg uses too.
UNTAGGED, BT709, BT601, BT2020, DISPLAY_P3, PQ, HLG = 2, 1, 6, 9, 12, 16, 18
MATRICES = (BT709, 4, 5, BT601, 7, BT2020)  # FFmpeg's scaler refuses the others
LIMITED_RANGE = 1
HD_ROWS = 720

# In linear light, to BT.709's primaries.
TO_BT709 = {
    BT2020: [[1.6605, -0.5876, -0.0729], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1188]],
    DISPLAY_P3: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0982]],
}
BT709_LUMA = (0.2126, 0.7152, 0.0722)
SCREEN_GAMMA, HLG_GAMMA = 2.4, 1.2
WHITE_NITS, PEAK_NITS = 203, 1000  # ITU-R BT.2408
KNEE = 0.6  # of white. Brighter light is squeezed into what is left, and dimmer is kept as it is
# BT.2100's curves, from a signal `v` to a share of the peak.
HDR_LIGHT = {
    PQ: "st(0,pow({v},1/78.84375));"
    f"{10_000 / PEAK_NITS}*pow(max(ld(0)-0.8359375,0)/(18.8515625-18.6875*ld(0)),6.277395)",
    HLG: "pow(if(lte({v},0.5),{v}*{v}/3,(exp(({v}-0.55991073)/0.17883277)+0.28466892)/12),"
    f"{HLG_GAMMA})",
}


def settle_tags(frame: av.VideoFrame) -> None:
    """Put what browsers assume in place of missing tags, and of those that mean nothing."""
    if frame.colorspace not in MATRICES and not frame.format.is_rgb:
        frame.colorspace = BT709 if frame.height >= HD_ROWS else BT601
    if frame.color_trc not in HDR_LIGHT:
        frame.color_trc = UNTAGGED
    if frame.color_primaries not in TO_BT709:
        frame.color_primaries = BT2020 if frame.color_trc in HDR_LIGHT else UNTAGGED


def to_screen(frame: av.VideoFrame) -> list[Filter]:
    """What must follow the scaler for frames like this one. Most need nothing.

    The scaler can map tones too, but takes seconds to set up, and dims a face by a quarter.
    """
    if len(frame.format.components) == 1 and frame.color_range == LIMITED_RANGE:
        return [("format", "gbrp"), _curve("({v}*255-16)/219")]  # it takes all grey as full range
    is_hdr = frame.color_trc in HDR_LIGHT
    if not is_hdr and frame.color_primaries not in TO_BT709:
        return []
    mix: Floats = np.array(TO_BT709.get(frame.color_primaries, np.eye(3)))
    if frame.color_trc == HLG:  # its gamma is meant for luminance: on each colour, it saturates
        mix = (np.eye(3) + (HLG_GAMMA - 1) * np.array(BT709_LUMA)) / HLG_GAMMA @ mix
    shares = (
        f"{row}{column}={mix[y, x]}"
        for y, row in enumerate("rgb")
        for x, column in enumerate("rgb")
    )
    light = "{v}"
    if is_hdr:
        over = f"max({{v}}*{PEAK_NITS / WHITE_NITS}-{KNEE},0)"
        light = f"min({{v}}*{PEAK_NITS / WHITE_NITS},{KNEE})+{over}/(1+{over}/{1 - KNEE})"
    return [
        ("format", "gbrp16le"),
        _curve(HDR_LIGHT.get(frame.color_trc, f"pow({{v}},{SCREEN_GAMMA})")),
        ("colorchannelmixer", ":".join(shares)),
        _curve(f"pow({light},1/{SCREEN_GAMMA})"),
    ]


def _curve(formula: str) -> Filter:
    """The same for each colour, from `v` to a result that are both from 0 to 1."""
    level = f"maxval*({formula.format(v='(val/maxval)')})+0.5"
    return "lutrgb", ":".join(f"{colour}='{level}'" for colour in "rgb")
