"""A run that is killed at any of its dealings with the disk loses nothing, and hinders nothing."""

import os
import shutil
import signal
import subprocess
import sys
import zipfile

import pytest

from enface import EnfaceError, Take, assets
from enface.cli.main import main
from enface.outputs import check_output, stage_of, staged
from tests.formats.make import SAMPLES

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks, and sends SIGKILL")

# In the folder named N, a run is stopped just before its Nth dealing. This prints the last N.
REPLACE = """
import itertools, os, shutil, signal, sys
from pathlib import Path
from enface.outputs import staged

stop, event_names = int(sys.argv[1]), ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
for moment in itertools.count(1):
    folder = shutil.copytree("start", Path(str(moment)))
    if not os.fork():
        counted = itertools.count(1)
        def watch(event, _):
            if event in event_names and next(counted) == moment:
                signal.raise_signal(stop)
        try:
            sys.addaudithook(watch)
            owns = bool if os.path.isdir("new") else None
            with staged(folder / "out", True, owns=owns) as draft:
                (shutil.copytree if owns else shutil.copy)("new", draft)
        finally:
            os._exit(next(counted) <= moment)
    if os.waitstatus_to_exitcode(os.wait()[1]) == 1:
        sys.exit(print(moment))
"""


def fill(path, text, is_folder):
    for file in [path / "a", path / "b"] if is_folder else [path]:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)


def content(path):
    return [file.read_text() for file in (path.iterdir() if path.is_dir() else [path])]


def stopped_everywhere(folder, stop):
    command = [sys.executable, "-c", REPLACE, str(int(stop))]
    moments = int(subprocess.check_output(command, cwd=folder))
    assert moments > 10
    return [folder / str(moment) / "out" for moment in range(1, moments + 1)]


@pytest.mark.parametrize(
    ("stop", "is_folder"), [("SIGKILL", False), ("SIGKILL", True), ("SIGINT", True)]
)
def test_an_output_is_the_old_or_the_new_and_whole(tmp_path, stop, is_folder):
    fill(tmp_path / "start" / "out", "old", is_folder)
    fill(tmp_path / "new", "new", is_folder)
    found, owns = [], bool if is_folder else None
    for path in stopped_everywhere(tmp_path, signal.Signals[stop]):
        assert path.exists() or (stop, is_folder) == ("SIGKILL", True)
        with pytest.raises(EnfaceError, match="already exists"), staged(path, False, owns=owns):
            pass
        with pytest.raises(ZeroDivisionError), staged(path, True, owns=owns):
            _ = 1 / 0
        found.append(content(path))
        with staged(path, True, owns=owns) as draft:
            fill(draft, "next", is_folder)
        assert list(path.parent.iterdir()) == [path]
    old, new = ([text] * (1 + is_folder) for text in ("old", "new"))
    assert (found[0], found[-1]) == (old, new)
    assert all(each in (old, new) for each in found)


def test_what_was_replaced_never_comes_back(tmp_path):
    fill(tmp_path / "start" / "out", "old", True)
    fill(tmp_path / "new", "new", True)
    for path in stopped_everywhere(tmp_path, signal.SIGKILL):
        if path.exists():
            shutil.rmtree(path)
            check_output(path, False, owns=bool)
            assert not path.exists()


@pytest.mark.parametrize("read", [Take.open, lambda path: main(["info", str(path)])])
def test_a_take_that_was_set_aside_opens(tmp_path, read):
    work = stage_of(tmp_path / "take") / "work"
    shutil.unpack_archive(SAMPLES / "take-1.zip", work / "old")
    (work / "new" / "take").mkdir(parents=True)
    read(tmp_path / "take")
    assert list(tmp_path.iterdir()) == [tmp_path / "take"]
    assert Take.open(tmp_path / "take").manifest.frames == 60


def test_a_folder_with_nothing_finished_needs_no_force(tmp_path):
    stage_of(tmp_path / "footage").mkdir()
    check_output(tmp_path, False, owns=lambda file: "footage" in file.name)


def test_a_download_clears_away_a_killed_one(tmp_path, monkeypatch):
    whole = assets.FACE_DETECTOR.read()
    monkeypatch.setenv(assets.FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setattr(assets, "ASSETS", [assets.FACE_DETECTOR])
    fill(tmp_path / ".download", "half", True)

    def fetch(asset, folder):
        with zipfile.ZipFile(folder / "models.whl", "w") as wheel:
            wheel.writestr(asset.member, whole)
        return folder / "models.whl"

    monkeypatch.setattr(assets, "_fetch_wheel", fetch)
    assert assets.FACE_DETECTOR.read() == whole
    assert not (tmp_path / ".download").exists()
