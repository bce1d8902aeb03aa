import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import enface
from enface import EnfaceError
from enface.media.pictures import read_picture
from enface.take.stored import Part
from enface.training import loop
from enface.training.head_motion import motion_loop
from enface.training.learner import Learner
from enface.training.recipe import Job
from enface.training.recipes.fast.recipe import POOR_DRIVER_ERROR, FastRecipe

QUICK = {"minutes": 0.02, "size": 64}


class Line(Learner):
    """One weight that climbs, and is best at 1."""

    def __init__(self):
        network = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.zeros_(network.weight)
        groups = [{"params": network.parameters(), "lr": 0.05}]
        super().__init__("line", network, groups, torch.device("cpu"), batch=2, frames=10)

    def loss(self, progress):
        return -self.network.weight.sum()

    def validation_error(self):
        return abs(self.network.weight.item() - 1)


def test_keeps_the_best_weights_and_not_the_last():
    learner = Line()
    for _ in range(80):
        learner.step(0)
        learner.validate()
    assert learner.network.weight.item() > 2
    learner.keep_best()
    assert learner.network.weight.item() == pytest.approx(1, abs=0.05)


def test_an_epoch_budget_validates_after_each_epoch_and_at_the_end():
    learner, validated = Line(), []
    learner.validation_error = lambda: validated.append(learner.steps) or 1.0
    loop.run([[learner]], loop.Budget(epochs=2.5), 0, lambda spent_s: None)
    assert (learner.steps, validated) == (13, [5, 10, 13])


def test_learns_from_training_frames_alone(take, recipe):
    training, validation = np.split(recipe.dataset.frame_indices, [recipe.dataset.training_count])
    assert np.array_equal(training, take.frames_of(Part.TRAIN))
    assert np.array_equal(validation, take.frames_of(Part.VALIDATION))


def test_warns_of_an_avatar_that_has_learned_nothing(take, recipe, caplog):
    untrained = FastRecipe(Job({"": [take]}, 64, torch.device("cpu")))
    for learner in untrained.learners:
        learner.validate()
    untrained.avatar(minutes=0)
    assert "hardly follow your face" in caplog.text
    assert recipe.learners[0].best_error < POOR_DRIVER_ERROR


def test_trains_on_several_takes_with_previews(take, tmp_path, caplog):
    caplog.set_level("INFO", "enface")
    avatar = enface.train([take.path, take], tmp_path / "me.avatar", device="cpu", **QUICK)
    assert avatar.size == 64
    assert avatar.manifest.training.frames == 2 * take.manifest.split_frames["train"]
    assert "Training on CPU" in caplog.text
    previews = list((tmp_path / "me.avatar.training").glob("*.png"))
    assert previews and all(read_picture(preview).any() for preview in previews)
    logs = EventAccumulator(str(tmp_path / "me.avatar.training")).Reload()
    for name, error in avatar.manifest.training.validation_errors.items():
        logged = logs.Scalars(f"{name}/validation_error")
        assert min(event.value for event in logged) == pytest.approx(error)
        assert logged[-1].step == avatar.manifest.training.steps[name]
    assert logs.Images("preview")


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_resumes(take, tmp_path, caplog, stop):
    output = tmp_path / "me.avatar"
    checkpoint = tmp_path / "me.avatar.training" / "checkpoint.pt"
    words = ["train", take.path, "-o", output, "--size", "64", "--minutes", "0.4"]
    with subprocess.Popen(
        [sys.executable, "-m", "enface", *words], stderr=subprocess.PIPE, text=True
    ) as process:
        while not checkpoint.exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(stop)
        said = process.communicate()[1]
    assert not output.exists()
    assert "Traceback" not in said
    assert ("to resume" in said) == (stop == signal.SIGTERM)
    saved = torch.load(checkpoint)

    with pytest.raises(EnfaceError, match="unfinished run"):
        enface.train(take.path, output, minutes=0.02, size=96)
    caplog.set_level("INFO", "enface")
    avatar = enface.train(take.path, output, minutes=(saved["spent_s"] + 0.1) / 30, size=64)
    assert "Resuming" in caplog.text
    assert avatar.manifest.training.steps["driver"] > saved["learners"]["driver"]["steps"] > 1
    assert {path.name for path in tmp_path.iterdir()} == {"me.avatar", "me.avatar.training"}


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"recipe": "slow"}, "choose from fast"),
        ({"minutes": 0}, "--minutes"),
        ({"minutes": float("nan")}, "--minutes"),
        ({"size": 100}, "multiple of 32"),
        ({"size": 512}, "prepare it again"),
        ({"device": "abacus"}, "--device"),
        ({"minutes": 1, "epochs": 1}, "two budgets"),
        ({"epochs": -1}, "--epochs"),
        ({"width": 16}, "--width does not apply to --recipe fast"),
        ({"keep_ego_background": True}, "does not apply to --recipe fast"),
        ({"recipe": "pix2pix", "conditioning": "face"}, "it is for egocentric$"),
        ({"recipe": "pix2pix", "perceptual": "none"}, "--perceptual does not apply"),
        ({"recipe": "pix2pix", "size": 192}, "only 128 or 256 px"),
        ({"recipe": "pix2pix", "size": 256}, "prepare it again"),
        ({"recipe": "pix2pix", "width": 0}, "--width"),
        ({"recipe": "pix2pix", "batch": 2.5}, "whole number"),
        ({"recipe": "egocentric", "batch": 100_000}, r"needs about [\d.]+ GB of memory"),
        ({"recipe": "egocentric", "conditioning": "mesh"}, "choose from face"),
        ({"recipe": "egocentric", "perceptual": "absent.pth"}, "no file"),
        ({"recipe": "egocentric", "perceptual": __file__}, "does not hold VGG-Face"),
        ({"recipe": "egocentric", "perceptual": "none", "perceptual_patches": 4}, "needs a"),
    ],
)
def test_refuses_bad_settings_before_it_starts(take, tmp_path, choice, cause):
    with pytest.raises(EnfaceError, match=cause):
        enface.train(take.path, tmp_path / "me.avatar", **choice)
    assert not list(tmp_path.iterdir())


def test_more_people_than_a_manifest_lists_are_refused_at_once(take, tmp_path):
    with pytest.raises(EnfaceError, match="room for 32 people"):
        enface.train(dict.fromkeys(map(str, range(33)), take), tmp_path / "a", recipe="pix2pix")


def test_natural_motion_never_jumps_even_where_it_loops(take):
    loop = motion_loop([take, take])
    steps = np.abs(loop - np.roll(loop, 1, 0))[:, :3]
    assert steps.max() < 1.5 * np.abs(np.diff(take.poses, axis=0))[:, :3].max()
    assert loop[:, 0].std() > 0.7 * take.poses[:, 0].std()


def test_an_avatar_names_no_folder_of_its_maker(avatar):
    with zipfile.ZipFile(avatar.path) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    for folder in (Path(enface.__file__).parent, Path(torch.__file__).parent, avatar.path.parent):
        assert bytes(folder) not in content
