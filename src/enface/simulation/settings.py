"""The choices that describe the two simulated cameras. Light enough for `--help` to import."""

from dataclasses import dataclass

from enface.errors import EnfaceError, check_range

TRUTH = "truth.csv"  # which marks a folder's videos as simulated
SYNTHETIC_SECONDS = 120.0
SYNTHETIC_FRONT_SIZE = (640, 480)
SIDE_RANGE_PX = (64, 4096)


@dataclass(frozen=True)
class Settings:
    slip_mm: float = 0.0
    slip_deg: float = 0.0  # a turn of the camera on its stalk
    camera_mm: tuple[float, float, float] = (60.0, 30.0, -65.0)  # head-fixed
    ego_rate: float | None = None  # frames a second; None for the frontal camera's
    late_start_s: float = 0.0  # of the ego camera; negative if the frontal one is late
    walking: bool = False  # with the frontal camera on a helmet
    flash: bool = False
    ego_sound: bool = True
    front_size: tuple[int, int] | None = None  # None for the first clip's, or the default
    ego_size: tuple[int, int] = (640, 480)

    def __post_init__(self) -> None:
        check_range("--slip-mm", self.slip_mm, 0, 20)
        check_range("--slip-deg", self.slip_deg, 0, 45)
        if len(self.camera_mm) != 3:
            raise EnfaceError("--camera-mm is not a position; give x, y and z")
        limits_mm = {"x": (-150, 150), "y": (-60, 120), "z": (-200, -30)}
        for (axis, limits), value in zip(limits_mm.items(), self.camera_mm, strict=True):
            check_range(f"the {axis} of --camera-mm", value, *limits)
        if self.ego_rate is not None:
            check_range("--ego-rate", self.ego_rate, 5, 240)
        check_range("--late-start", self.late_start_s, -3600, 3600)
        if self.front_size is not None:
            _check_size("--front-size", self.front_size)
        _check_size("--ego-size", self.ego_size)


def _check_size(name: str, size: tuple[int, int]) -> None:
    low, high = SIDE_RANGE_PX
    if len(size) != 2 or any(not low <= side <= high or side % 2 for side in size):
        raise EnfaceError(
            f"{name} cannot be {'x'.join(map(str, size))}; "
            f"give an even width and height from {low} to {high}"
        )
