"""Two processes of one run, under torchrun on loopback."""

import os
import socket
import subprocess
import sys

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import enface
from enface.training.paper import Pix2PixRecipe

# The command as users run it, which also saves what each member ends with.
MEMBER = """
import os, sys, torch
from enface.cli.main import main
from enface.training import loop

learners = []

def run(lanes, *others, run=loop.run):
    spent_s = run(lanes, *others)
    learners.extend(learner for lane in lanes for learner in lane)
    ends = {each.name: each.network.state_dict() for each in learners}
    draws = [each.random.random() for each in learners]
    batches = [list(map(int, e.next_windows())) for e in learners if hasattr(e, "next_windows")]
    torch.save((ends, draws, batches), f"member-{os.environ['RANK']}.pt")
    return spent_s

loop.run = run
sys.exit(main())
"""


def torchrun(folder, *words):
    (folder / "member.py").write_text(MEMBER)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    launch = ["--nproc-per-node", 2, "--master-addr", "127.0.0.1", "--master-port", port]
    command = [sys.executable, "-m", "torch.distributed.run", *launch, "member.py", *words]
    loopback = {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
    return subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=os.environ | loopback,
        capture_output=True,
        text=True,
        timeout=300,
    )


@pytest.mark.parametrize(
    "options",
    [
        "--recipe egocentric --width 4 --batch 4 --frames 20 --perceptual none --epochs 2",
        "--size 64 --minutes 0.05 --consent",
        "--recipe reenactgan --consent --width 2 --batch 2 --size 128 --perceptual none "
        "--minutes 0.03 --others TAKE TAKE TAKE TAKE",
    ],
)
def test_members_end_with_equal_weights_and_write_one_avatar(take, tmp_path, options):
    options = [take.path if word == "TAKE" else word for word in options.split()]
    words = ["train", take.path, "-o", "out/me.avatar", "--device", "cpu", *options]
    result = torchrun(tmp_path, *words)
    assert (result.returncode, result.stdout) == (0, "out/me.avatar\n"), result.stderr
    assert result.stderr.count("Training on CPU in 2 processes") == 1
    assert sorted(path.name for path in tmp_path.glob("out/*")) == [
        "me.avatar",
        "me.avatar.training",
    ]
    (first, *our_data), (second, *their_data) = (
        torch.load(tmp_path / f"member-{rank}.pt") for rank in (0, 1)
    )
    for name, weights in first.items():
        torch.testing.assert_close(weights, second[name], rtol=0, atol=0)
    assert our_data[0] != their_data[0]
    training = enface.Avatar.load(tmp_path / "out/me.avatar").manifest.training
    assert training.processes == 2
    if "--epochs" in options:
        assert training.steps == {"generator": 10}
        assert len({*our_data[1][0], *their_data[1][0]}) == 4


def test_a_team_resumes_what_one_process_began(take, tmp_path, monkeypatch):
    def stop(self, minutes):
        raise KeyboardInterrupt

    monkeypatch.setattr(Pix2PixRecipe, "avatar", stop)
    settings = {"recipe": "pix2pix", "width": 4, "batch": 4, "frames": 20}
    with pytest.raises(KeyboardInterrupt):
        enface.train(take, tmp_path / "me.avatar", epochs=1, **settings)
    options = [f"--{name}={value}" for name, value in settings.items()]
    result = torchrun(tmp_path, "train", take.path, "-o", "me.avatar", "--epochs", 3, *options)
    assert "Resuming" in result.stderr and result.returncode == 0
    first, second = (torch.load(tmp_path / f"member-{rank}.pt")[0] for rank in (0, 1))
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    logs = EventAccumulator(str(tmp_path / "me.avatar.training")).Reload()
    assert [event.step for event in logs.Scalars("generator/validation_error")] == [5, 10, 15]


def test_the_leaders_refusal_stops_every_member_cleanly(take, tmp_path):
    (tmp_path / "me.avatar").write_text("precious")
    result = torchrun(tmp_path, "train", take.path, "-o", "me.avatar", "--device", "cpu")
    refusals = {line for line in result.stderr.splitlines() if "already exists" in line}
    assert refusals == {"enface: me.avatar already exists; add --force to replace it"}
    assert result.returncode != 0
    assert "[rank1]: Traceback" not in result.stderr
    assert (tmp_path / "me.avatar").read_text() == "precious"
