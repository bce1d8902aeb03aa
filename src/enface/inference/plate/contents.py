"""The plate renderer's part of an avatar file."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from enface.arrays import Floats, Integers, Picture
from enface.avatar.manifest import AvatarManifest, PlateLayout
from enface.errors import EnfaceError
from enface.forms import Form, is_moderate
from enface.inference.plate.arrays import FaceModel, InvalidArrayError, MotionGraph
from enface.media.frame_store import FrameDecoder, StreamFormat, get_frontal_stream_names

MAX_STREAM_BYTES = 60 * 10**6


def get_member_name(stream_name: str) -> str:
    return f"{stream_name}.h264"


@dataclass(frozen=True)
class PlateContents:
    layout: PlateLayout
    fps: float
    face_model: FaceModel
    graph: MotionGraph
    blink_offset: Floats  # added to a code, it closes the eyes
    empty_room: Picture | None  # RGBA, only with the stream "recorded"
    streams: Mapping[str, tuple[bytes, Integers]]  # with their packet indices
    path: Path = Path("the avatar")  # for messages

    @classmethod
    def read(
        cls,
        manifest: AvatarManifest,
        arrays: Mapping[str, NDArray[Any]],
        read_member: Callable[[str, int], bytes],
        path: Path,
    ) -> PlateContents:
        """Check every array and every packet's checksum. No video is decoded."""
        layout, code_size = manifest.layout, len(arrays["rest_code"])
        assert isinstance(layout, PlateLayout)
        graph = MotionGraph.from_arrays(arrays, "plates")
        graph.validate(code_size)
        names = get_frontal_stream_names(manifest.has_background)
        forms = {f"{name}/index": Form("int64", len(graph.poses), 3) for name in names}
        forms["blink_offset"] = Form("float32", code_size)
        if manifest.has_background:
            forms["empty_room"] = Form("uint8", *layout.frame.size[::-1], 4)
        for name, form in forms.items():
            if not form.fits(arrays[name]):
                raise InvalidArrayError(name)
        if not is_moderate(arrays["blink_offset"]):
            raise InvalidArrayError("blink_offset")
        streams: dict[str, tuple[bytes, Integers]] = {
            name: (read_member(get_member_name(name), MAX_STREAM_BYTES), arrays[f"{name}/index"])
            for name in names
        }
        contents = cls(
            layout,
            manifest.motion_rate,
            FaceModel.from_arrays(arrays, code_size),
            graph,
            arrays["blink_offset"],
            arrays["empty_room"] if manifest.has_background else None,
            streams,
            path,
        )
        for name in names:
            contents.create_decoder(name).verify_checksums()
        return contents

    @property
    def origin(self) -> Floats:
        """The shift and zoom (6,) that a commanded pose counts from: those of the calmest clip."""
        base_poses = self.graph.poses[: self.graph.clips[0, 0]]
        return np.append(np.zeros(3, np.float32), base_poses[:, 3:].mean(0))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = self.face_model.to_arrays() | self.graph.to_arrays("plates")
        arrays |= {f"{name}/index": index for name, (_, index) in self.streams.items()}
        arrays["blink_offset"] = self.blink_offset
        return arrays if self.empty_room is None else arrays | {"empty_room": self.empty_room}

    def to_members(self) -> dict[str, bytes]:
        return {get_member_name(name): content for name, (content, _) in self.streams.items()}

    def create_decoder(self, name: str) -> FrameDecoder:
        content, index = self.streams[name]
        return FrameDecoder(
            io.BytesIO(content),
            index,
            StreamFormat(self.layout.frame.size, is_alpha=name == "alpha"),
            lambda detail: EnfaceError(
                f"{self.path} is damaged (its plate video {get_member_name(name)} {detail}); "
                "copy it again, or train it again from its take"
            ),
        )
