import json
import resource
import subprocess
import sys

import numpy as np
import pytest

from enface.cli.main import main
from enface.demonstration import demonstrate
from enface.errors import EnfaceError
from enface.media.reading import Video
from enface.take.stored import Part, Take


@pytest.fixture
def run(capfd):
    def command(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return command


def test_from_recordings_to_a_video(run, footage, excerpt, short_ego, tmp_path):
    front, ego = excerpt(footage.front, 100), excerpt(footage.ego, 100)
    take, avatar, video = (tmp_path / name for name in ("my täke", "me: 1.avatar", "-%d.mp4"))
    status, said, _ = run("prepare", "--front", front, "--ego", ego, "--size", 96, "-o", take)
    assert status == 0 and "0 with no whole face, 0 of another person, 0 garbled" in said
    assert run("train", take, "--minutes", 0.02, "-o", avatar)[:2] == (0, f"{avatar}\n")
    rendering = ("render", avatar, short_ego, "-o", video, "--background", "red", "--no-label")
    assert run(*rendering)[:2] == (0, f"{video}\n")
    corner = next(Video.open(video).frames()).rgb[:12, :12]
    assert np.median(corner, (0, 1)) == pytest.approx([255, 0, 0], abs=6)
    assert "--force" in run(*rendering)[2]
    assert run(*rendering, "--force")[0] == 0

    table = run("evaluate", avatar, "--take", take, "--no-lpips")[1]
    assert all(word in table for word in ("mean face", "nearest frame", "linear", "Flicker"))
    scores = json.loads(run("evaluate", avatar, "--take", take, "--json", "--no-lpips")[1])
    assert f"{scores['avatars'][str(avatar)]['face_error']['mean']:.2f}" in table


def test_info(run, take, avatar):
    assert "750 (30 s), 192 px" in run("info", take.path)[1]
    assert "fast, 192 px" in run("info", avatar.path)[1]
    assert json.loads(run("info", take.path, "--json")[1])["frames"] == 750
    assert json.loads(run("info", avatar.path, "--json")[1])["recipe"] == "fast"


@pytest.mark.parametrize(
    "line",
    [
        "dance",
        "info absent",
        "info text",
        "info .",
        "simulate -o out --seconds -1",
        "simulate -o out --from text",
        "prepare --front text --ego EGO -o out",
        "prepare --ego EGO -o out",
        "train text -o out",
        "train -o out",
        "train text --person a=text -o out",
        "train --person text -o out",
        "train --person a=text -o out",
        "render AVATAR EGO -o out.mp4 --person ann",
        "render text EGO -o out.mp4",
        "render AVATAR text -o out.mp4",
        "render AVATAR EGO -o text/out.mp4",
        "render AVATAR EGO -o out.mp4 --background text",
        "render AVATAR EGO -o out.mp4 --pose text",
        "evaluate AVATAR --take absent",
        "demo -o .",
    ],
)
def test_a_mistake_gets_one_line(run, avatar, short_ego, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text").write_text("not what was asked for")
    known = {"AVATAR": avatar.path, "EGO": short_ego}
    status, said, complaint = run(*(known.get(word, word) for word in line.split()))
    assert status != 0 and said == ""
    assert complaint.startswith("enface: ") and complaint.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["text"]


@pytest.mark.parametrize(
    "line",
    [
        "prepare --front FRONT --ego EGO -o out",
        "train TAKE --minutes 0.01 --size 64 -o out",
        "render AVATAR EGO -o out.mp4",
    ],
)
def test_running_out_of_room_leaves_no_output(avatar, take, footage, tmp_path, line):
    known = {"AVATAR": avatar.path, "EGO": footage.ego, "FRONT": footage.front, "TAKE": take.path}
    result = subprocess.run(
        [sys.executable, "-m", "enface", *(known.get(word, word) for word in line.split())],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert result.stderr.splitlines()[-1].startswith("enface: cannot write out")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("line", "own"),
    [
        ("render AVATAR EGO -o mine", "mine/202401.png"),
        ("render AVATAR EGO -o mine", "mine"),
        ("simulate -o mine", "mine/front.mp4"),
        ("prepare --front FRONT --ego EGO -o mine", "mine/poses.npy"),
    ],
)
def test_force_spares_what_enface_did_not_write(
    run, avatar, footage, tmp_path, monkeypatch, line, own
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).write_text("precious")
    known = {"AVATAR": avatar.path, "EGO": footage.ego, "FRONT": footage.front}
    assert run(*(known.get(word, word) for word in line.split()), "--force")[0] == 1
    assert (tmp_path / own).read_text() == "precious"


def test_help_loads_nothing_heavy():
    program = "import sys, enface.cli.main; print({'numpy', 'torch', 'av'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_the_demo_ends_in_a_side_by_side_video(tmp_path):
    video = Video.open(demonstrate(tmp_path, minutes=0.02, seconds=4))
    pictures = np.array([frame.rgb for frame in video.frames()]).astype(int)
    assert len(pictures) == len(Take.open(tmp_path / "take").frames_of(Part.TEST))
    ego, result, truth = np.split(pictures[:, 24:], 3, axis=2)
    assert 0 < np.abs(result - truth).mean() < np.abs(ego - truth).mean() / 3
    assert video.has_sound
    with pytest.raises(EnfaceError, match="--force"):
        demonstrate(tmp_path)
