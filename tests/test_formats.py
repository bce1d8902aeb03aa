"""Files of every version of the formats, as enface wrote them then, still open."""

import json
import re
import shutil
import zipfile

import numpy as np
import pytest

import enface
from enface import Avatar, EnfaceError, Take
from enface.avatar.manifest import AvatarManifest
from enface.cli.main import main
from enface.take.manifest import TakeManifest
from tests.formats.make import RECIPES, SAMPLES, drawn, newest, summary


def versions(kind):
    """A version that is added fails here until `tests/formats/make.py` has made its samples."""
    return range(1, newest(kind) + 1)


def unpacked(version, folder):
    shutil.unpack_archive(SAMPLES / f"take-{version}.zip", folder)
    return folder


@pytest.mark.parametrize("version", versions(TakeManifest))
def test_a_take_opens_whole(version, tmp_path):
    take = Take.open(unpacked(version, tmp_path))
    assert json.loads((tmp_path / "take.json").read_text())["version"] == version
    assert (take.manifest.frames, take.manifest.rate, take.view.camera_size) == (60, 25, (64, 64))
    with np.load(SAMPLES / f"take-{version}.npz") as stored:
        for name, values in summary(take).items():
            # The square is resized from the streams, which processors round differently.
            tolerance = 0.05 if version > 1 and name == "front" else 1e-9
            np.testing.assert_allclose(values, stored[name], atol=tolerance, err_msg=name)


def test_a_version_1_take_trains_a_cut_out_avatar(tmp_path):
    take = Take.open(unpacked(1, tmp_path / "take"))
    avatar = enface.train(take, tmp_path / "me.avatar", epochs=1)
    assert (avatar.manifest.version, avatar.manifest.has_background) == (2, False)
    rgba = avatar.animator(background=None, label=False).step(None, 0)
    true_alpha = np.median(take.front(np.arange(60))[..., 3], 0)
    assert ((rgba[..., 3] > 127) == (true_alpha > 127)).mean() > 0.95


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("version", versions(AvatarManifest))
def test_an_avatar_draws_with_each_driver_as_it_did(version, recipe, tmp_path):
    avatar = Avatar.load(SAMPLES / f"{recipe}-{version}.avatar")
    assert (avatar.manifest.version, avatar.manifest.recipe) == (version, recipe)
    results = drawn(avatar, Take.open(unpacked(1, tmp_path)))
    with np.load(avatar.path.with_suffix(".npz")) as stored:
        assert results.keys() == stored.keys()
        for name, values in results.items():
            # Processors round differently, and the face tracker makes more of that.
            error = np.abs(values.astype(float) - stored[name]).mean()
            varying = stored[name][..., :3] if name.endswith("picture") else stored[name]
            assert error < 0.02 * varying.std(), name


def test_the_samples_name_no_folder():
    for path in (*SAMPLES.glob("*.zip"), *SAMPLES.glob("*.avatar")):
        with zipfile.ZipFile(path) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
        assert not re.search(rb"/(tmp|home|work|root|Users)/|site-packages|\w{4}\.py", content)


@pytest.mark.parametrize("kind", [TakeManifest, AvatarManifest])
def test_a_newer_version_asks_for_an_upgrade_whatever_else_it_holds(kind, tmp_path, capsys):
    header = {"format": kind.model_fields["format"].default, "version": newest(kind) + 1}
    path, content = tmp_path, json.dumps(header | {"size": "unheard of"})
    if kind is TakeManifest:
        (path / "take.json").write_text(content)
    else:
        with zipfile.ZipFile(path := path / "new.avatar", "w") as archive:
            archive.writestr("avatar.json", content)
            archive.writestr("new.bin", b"", zipfile.ZIP_LZMA)
    with pytest.raises(EnfaceError, match="upgrade enface"):
        (Take.open if kind is TakeManifest else Avatar.load)(path)
    assert main(["info", str(path)]) == 1
    assert "upgrade enface" in capsys.readouterr().err
