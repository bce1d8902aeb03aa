"""MJPEG over HTTP, and RTSP."""

import time

import av

from enface.addresses import without_secrets
from enface.errors import EnfaceError
from enface.media.cameras.demuxing import shots_of
from enface.media.cameras.source import ENDED, MOST_PIXELS, STALL_S, STALLED, CameraFault, Shots

# The format is fixed, so that a camera cannot send FFmpeg on to files or playlists.
FORMATS = {"http": "mpjpeg", "https": "mpjpeg", "rtsp": "rtsp", "rtsps": "rtsp"}
OPTIONS = {
    "protocol_whitelist": "http,https,tcp,tls,rtp,crypto",
    "http_proxy": "",  # or one from the environment would see the face and the password
    "probesize": "32",
    "analyzeduration": "0",
    "max_pixels": str(MOST_PIXELS),
    "rtsp_transport": "tcp",  # lost UDP packets would smear the picture
    "allowed_media_types": "video",
}
# The wait for an answer is twice what the last one took, so that a dead link is soon given up.
# It is long at first, and then on every few tries, in case the camera has become slower.
LONGEST_WAIT_S, PATIENT_EVERY = 6.0, 8
LOCKOUT_PAUSE_S = 5.0  # cameras lock out those who try a wrong password too often


class NetworkCamera:
    def __init__(self, url: str) -> None:
        scheme, _, rest = url.strip().partition("://")
        self.name, self._url = without_secrets(url.strip()), f"{scheme.lower()}://{rest}"
        if scheme.lower() not in FORMATS:
            raise EnfaceError(f"{self.name} is no camera's address; give an http or rtsp one")
        self._format, self._wait_s, self._unanswered = FORMATS[scheme.lower()], LONGEST_WAIT_S, 0

    def shots(self) -> Shots:
        began_s, self._unanswered = time.perf_counter(), self._unanswered + 1
        wait_s = self._wait_s if self._unanswered % PATIENT_EVERY else LONGEST_WAIT_S
        try:
            with av.open(
                self._url,
                "r",
                self._format,
                options=dict(OPTIONS),
                timeout=(wait_s, STALL_S),
            ) as container:
                self._wait_s = min(
                    max(STALL_S, 2 * (time.perf_counter() - began_s)), LONGEST_WAIT_S
                )
                self._unanswered = 0
                yield from shots_of(container)
        except av.FFmpegError as error:
            raise _fault(error) from None  # FFmpeg's error holds the whole address


def _fault(error: av.FFmpegError) -> CameraFault:
    match error:
        case av.error.ExitError():
            return CameraFault(STALLED)
        case av.error.EOFError():
            return CameraFault(ENDED)
        case av.error.HTTPUnauthorizedError() | av.error.HTTPForbiddenError():
            return CameraFault("refuses the user name or password", LOCKOUT_PAUSE_S)
        case av.error.HTTPNotFoundError():
            return CameraFault("has no stream at that address")
        case av.error.InvalidDataError():
            return CameraFault("sends something that is not a video stream")
    return CameraFault(f"cannot be reached ({error.strerror})")
