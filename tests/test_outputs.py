from pathlib import Path

import pytest

from enface import EnfaceError
from enface.outputs import staged


def write(path, text, force=False):
    with staged(path, force) as draft:
        draft.write_text(text)


def test_replaces_only_with_force(tmp_path):
    path = tmp_path / "new folder" / "out"
    write(path, "first")
    with pytest.raises(EnfaceError, match="--force"):
        write(path, "second")
    assert path.read_text() == "first"
    write(path, "second", force=True)
    assert path.read_text() == "second"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device here is always full")
def test_a_full_disk_gets_one_line_and_spares_the_old_output(tmp_path):
    path = tmp_path / "out"
    write(path, "old")
    with pytest.raises(EnfaceError, match="disk is full"), staged(path, True) as draft:
        draft.symlink_to("/dev/full")
        draft.write_text("new")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_force_spares_a_folder_with_other_files(tmp_path):
    (tmp_path / "thesis.txt").touch()
    with (
        pytest.raises(EnfaceError, match="other files"),
        staged(tmp_path, True, owns=lambda file: file.suffix == ".png"),
    ):
        pass
    assert (tmp_path / "thesis.txt").exists()


def test_the_current_folder_is_never_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(EnfaceError, match="current folder"), staged(Path(), True, owns=bool):
        pass


def test_two_runs_cannot_write_one_output(tmp_path):
    with staged(tmp_path / "out", False) as draft:
        draft.write_text("first")
        with pytest.raises(EnfaceError, match="another run"):
            write(tmp_path / "out", "second")
    assert (tmp_path / "out").read_text() == "first"
