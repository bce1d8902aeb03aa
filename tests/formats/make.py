"""Make the samples of the formats' present versions: `python tests/formats/make.py`.

Run it once, when a version is added. Samples that exist stay as they are, as users' files do.
"""

import shutil
import tempfile
import zipfile
from pathlib import Path

import numpy as np

import enface
from enface.avatar.manifest import AvatarManifest
from enface.inference.backends.base import RenderOptions
from enface.inference.backends.square import SquareRenderer
from enface.media.pictures import resized
from enface.take.manifest import TakeManifest
from enface.take.stored import CONTACT_SHEET, Part

SAMPLES = Path(__file__).parent
RECIPES = {
    "fast": {"epochs": 40, "consent": True},
    "egocentric": {"epochs": 5, "width": 2, "batch": 1, "perceptual": "none"},
    "reenactgan": {"epochs": 1, "width": 2, "batch": 2, "perceptual": "none", "consent": True},
}
FRAME, POSE, STORED_PX, STORED_NUMBERS = 30, (4, -2, 3), 64, 500


def newest(kind):
    return kind.model_fields["version"].default


def summary(take):
    """A number for each row of each array."""
    frames = np.arange(take.manifest.frames)
    arrays = {name: getattr(take, name)(frames) for name in ("front", "ego", "points")}
    arrays |= {
        name: getattr(take, name) for name in ("poses", "times_s", "runs", "neutral", "ego_mask")
    }
    arrays |= {part.name: take.frames_of(part) for part in Part}
    if take.manifest.frame:
        arrays |= {
            f"{name} stream": np.array(list(take.iterate_frames(name, frames)))
            for name in take.stream_names
        }
    return {name: rows.reshape(len(rows), -1).mean(1, float) for name, rows in arrays.items()}


def drawn(avatar, take):
    """For each driver, the code that it reads from one frame of the take, and the picture."""
    frame, results = np.array([FRAME]), {}
    views = {"ego": take.ego(frame)[0], "face": resized(take.front(frame)[0, ..., :3], (256, 256))}
    for driver in avatar.drivers:
        reader = avatar.ego_driver() if driver == "ego" else avatar.face_driver()
        code = reader.read(views[driver], 0).code
        pose = np.array([*POSE, 0, 0, 0], np.float32)
        renderer = avatar.person().create_renderer(RenderOptions(label=False))
        if isinstance(renderer, SquareRenderer):
            picture = renderer.painter.paint(code, pose, 0)
        else:
            picture = renderer.render_frame(code, pose, 0)
        results[f"{driver} picture"] = resized(picture, (STORED_PX, STORED_PX))
        results[f"{driver} code"] = code.ravel()[:: 1 + code.size // STORED_NUMBERS]
    return results


def narrow_the_fast_networks():
    """At their usual widths they would take 6 MB. The format does not depend on that."""
    from enface.networks import driver, face_transformer
    from enface.training.recipes.fast import face_model

    driver.LAYERS = ((4, 2), (8, 2), (8, 2), (8, 1), (8, 2))
    driver.HIDDEN = face_transformer.HIDDEN = 16
    face_model.RANKS = dict.fromkeys(face_model.RANKS, 4)


def packed(folder, path):
    with zipfile.ZipFile(path, "x", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for file in sorted(set(folder.iterdir()) - {folder / CONTACT_SHEET}):  # 1 MB, for eyes
            archive.write(file, file.name)


def make(scratch):
    footage = enface.simulate(
        scratch / "footage", seed=1, seconds=2.4, front_size=(400, 300), ego_size=(64, 64)
    )
    takes = {
        size: enface.prepare(
            footage.front,
            footage.ego,
            scratch / f"{size}",
            offset=0,
            size=size,
            keep_background=True,
        )
        for size in (64, 128)  # the papers' recipes need the larger
    }
    if not (path := SAMPLES / f"take-{newest(TakeManifest)}.zip").exists():
        packed(takes[64].path, path)
        np.savez_compressed(path.with_suffix(".npz"), **summary(takes[64]))
    shutil.unpack_archive(SAMPLES / "take-1.zip", scratch / "first")
    narrow_the_fast_networks()
    for recipe, options in RECIPES.items():
        path = SAMPLES / f"{recipe}-{newest(AvatarManifest)}.avatar"
        if not path.exists():
            size = 64 if recipe == "fast" else 128
            avatar = enface.train(
                takes[size], scratch / path.name, recipe=recipe, size=size, **options
            )
            shutil.unpack_archive(avatar.path, scratch / recipe, "zip")
            packed(scratch / recipe, path)
            results = drawn(avatar, enface.Take.open(scratch / "first"))
            np.savez_compressed(path.with_suffix(".npz"), **results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(Path(folder))
