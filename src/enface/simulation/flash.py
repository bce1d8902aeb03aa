"""The paper's sync signal: a dark phone screen that turns white for one frame every 10 s."""

from fractions import Fraction

from enface.arrays import Picture

FIRST_S = 1.0
PERIOD_S = 10.0
DARK, WHITE = 16, 255
GAMMA = 2.2


def lit_share(time_s: float, rate: Fraction, front_rate: Fraction) -> float:
    """How much of a flash's light falls in the exposure that is centred on `time_s`, 0 to 1.

    A flash fills exactly one frame at `front_rate`, and exposures last a whole frame at `rate`.
    """
    due_s = FIRST_S + PERIOD_S * max(0, round((time_s - FIRST_S) / PERIOD_S))
    flash_s = float(round(due_s * front_rate) / front_rate)
    half_flash_s, half_exposure_s = 0.5 / front_rate, 0.5 / rate
    begins_s = max(flash_s - half_flash_s, time_s - half_exposure_s)
    ends_s = min(flash_s + half_flash_s, time_s + half_exposure_s)
    return max(0.0, ends_s - begins_s) * rate


def draw_phone(picture: Picture, lit: float, on_right: bool) -> None:
    """Draw in a bottom corner of `picture` itself."""
    height, width = picture.shape[:2]
    unit = max(1, min(height, width) // 48)
    left = width - 6 * unit if on_right else unit
    screen = picture[height - 9 * unit : height - unit, left : left + 5 * unit]
    screen[:] = round(DARK + (WHITE - DARK) * lit ** (1 / GAMMA))
