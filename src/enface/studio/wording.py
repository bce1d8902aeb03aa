"""The library's messages, which speak of options and paths, in the page's words."""

import os
import re
from pathlib import Path

WORDS = {
    "as --front": "as the frontal video",
    "both --front and --ego": "both videos",
    "--front and --ego": "the frontal and glasses views",
    "give --offset": "give an offset",
    "--offset": "offset",
    ", or mark the face with --ego-mask": "",
    "give --rotate": "set Rotate to",
    " --flip": " and Flip to",
    "give --driver face": "choose the webcam driver",
    "--driver face": "the webcam driver",
    ", or a folder of numbered frames": "",
    "give --opentrack a free port, as in 4243 or 0.0.0.0:4243": "close the program that has it",
    "and run again": "and try again",
}
VIDEO = re.compile(r"recordings[/\\][^/\\]+[/\\](front|ego)\.mp4")
CLEAN_PLATE = re.compile(r"(--clean-plate )?recordings[/\\][^/\\]+[/\\]clean_plate\.png")
VIDEOS = {"front": "the frontal video", "ego": "the glasses video"}
SAID = ("trouble", "error", "advice", "notes", "state", "no_virtual_camera")  # fields with messages


def reworded(value: object, library: Path, is_said: bool = False) -> object:
    """A copy of JSON data. Other text, such as a name, stays as it is."""
    if isinstance(value, dict):
        return {key: reworded(each, library, key in SAID) for key, each in value.items()}
    if isinstance(value, list):
        return [reworded(each, library, is_said) for each in value]
    if isinstance(value, str) and is_said:
        for old, new in {f"{library}{os.sep}": "", **WORDS}.items():
            value = value.replace(old, new)
        value = CLEAN_PLATE.sub("the picture", value)
        return VIDEO.sub(lambda found: VIDEOS[found[1]], value)
    return value
