import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import enface
from enface import EnfaceError
from enface.cli.main import main
from enface.media.pictures import resized
from enface.media.reading import Video
from enface.take.stored import Part
from enface.training.paper import Pix2PixRecipe

SMALL = ["--recipe", "egocentric", "--width", "4", "--batch", "2", "--perceptual", "none"]


@pytest.fixture(scope="module")
def walker(tmp_path_factory):
    """Another person, with the frontal camera on their head and a faster glasses camera."""
    folder = tmp_path_factory.mktemp("walker")
    sizes = {"front_size": (400, 300), "ego_size": (240, 240)}
    footage = enface.simulate(
        folder / "footage", seed=6, seconds=6, walking=True, ego_rate=30, **sizes
    )
    return footage, enface.prepare(footage.front, footage.ego, folder / "take", offset=0, size=128)


@pytest.mark.parametrize("recipe", ["egocentric", "pix2pix"])
def test_validation_error_falls(paper_avatars, recipe):
    early, late = (error for _, error in paper_avatars[recipe].run.learner.validations)
    assert late < 0.5 * early


def test_validation_error_falls_with_the_perceptual_loss(paper_run):
    learner = paper_run(perceptual="vgg16", perceptual_patches=1, frames=50).learner
    for _ in range(2):
        for _ in range(30):
            learner.step(0)
        learner.validate()
    assert learner.validations[1][1] < learner.validations[0][1]
    assert learner.readings["perceptual"] > 0


def test_at_256_px_with_whole_frames_judged(paper_run, take, tmp_path):
    run = paper_run(size=256, perceptual="vgg16", batch=1, frames=2)
    run.learner.step(0)
    assert run.learner.readings["perceptual"] > 0
    assert run.learner.last_frames(np.arange(2))[0].shape == (2, 3, 256, 256)


def test_natural_motion_keeps_to_the_poses_that_trained(paper_run):
    [arrays] = (each.arrays for each in paper_run(frames=60)._people.values())
    assert len(arrays.motion) > 25
    assert np.abs(arrays.motion.clip(*arrays.pose_range) - arrays.motion).max() < 1e-4


def test_each_ablation_changes_what_it_names(paper_run):
    def last_frame(**settings):
        run = paper_run(frames=12, **settings)
        assert len(run.training) == 12
        return np.split(run.training.read(np.array([11]))[0][0, -run.window.channels :], [3])

    ego, face = last_frame()
    assert 0.2 < ego.any(0).mean() < 0.8
    covered = [face.any(0).mean()]
    for kind in ("contours", "landmarks"):
        same_ego, marks = last_frame(conditioning=kind)
        assert np.array_equal(same_ego, ego)
        assert np.argwhere(marks.any(0)).mean(0) == pytest.approx(
            np.argwhere(face.any(0)).mean(0), abs=6
        )
        covered.append(marks.any(0).mean())
    assert 0 < max(covered[1:]) < 0.7 * covered[0]
    assert last_frame(conditioning="none")[1].size == 0
    for whole, _ in (last_frame(keep_ego_background=True), last_frame(kind=Pix2PixRecipe)):
        assert whole.any(0).mean() > 0.99 and np.array_equal(whole[ego > 0], ego[ego > 0])


@pytest.mark.parametrize("recipe", ["egocentric", "pix2pix"])
def test_renders_over_black_and_refuses_any_other_background(
    paper_avatars, short_ego, tmp_path, recipe
):
    avatar = paper_avatars[recipe].avatar
    frames = list(Video.open(enface.render(avatar, short_ego, tmp_path / "a.mp4")).frames())
    assert len(frames) == 25
    assert frames[-1].rgb[20:40, -10:].mean() < frames[-1].rgb[54:74, 54:74].mean() / 2
    for background in ("white", None):
        with pytest.raises(EnfaceError, match="draws over black"):
            avatar.animator(background=background)


def test_only_a_conditioned_network_takes_a_pose(paper_avatars, take):
    [ego] = take.ego(np.array([0]))
    avatar = paper_avatars["egocentric"].avatar
    left, right = (avatar.animator().step(ego, 0, (yaw, 0, 0)) for yaw in (-15, 15))
    assert np.abs(left.astype(int) - right).max() > 20
    avatar = paper_avatars["pix2pix"].avatar
    for ask in (
        lambda: avatar.animator("still"),
        lambda: avatar.animator().step(ego, 0, (5, 0, 0)),
    ):
        with pytest.raises(EnfaceError, match="no pose conditioning"):
            ask()


def test_a_head_mounted_frontal_camera_keeps_the_face_still(walker):
    footage, take = walker
    true_yaw = np.genfromtxt(footage.truth, delimiter=",", names=True)["yaw"]
    assert take.manifest.frames > 140
    assert take.poses[:, 0].std() < min(1.5, true_yaw.std() / 3)


def test_one_model_of_a_sitter_and_a_walker_draws_each(paper_run, take, walker, tmp_path):
    people = {"Zoë / <b>": [take], "walker": [walker[1]]}
    run = paper_run(people=people, width=16, batch=2, frames=100)
    for _ in range(200):
        run.learner.step(0)
    run.learner.validate()
    run.avatar(minutes=1).write(tmp_path / "both.avatar")
    avatar = enface.Avatar.load(tmp_path / "both.avatar")
    assert avatar.people == list(people)
    drawn, truths = [], []
    for name, [own] in people.items():
        frames = own.frames_of(Part.TEST)[:1]
        animator = avatar.animator(person=name, label=False)
        drawn.append(animator.step(own.ego(frames)[0], 0, own.poses[frames[0]]).astype(int))
        truths.append(resized(own.front(frames)[0, ..., :3], (128, 128)))
    errors = np.abs(np.array(drawn)[:, None] - truths).mean((2, 3, 4))
    assert errors.trace() < 0.8 * np.fliplr(errors).trace()
    for person in (None, "nobody"):
        with pytest.raises(EnfaceError, match="walker; choose one with --person"):
            avatar.animator(person=person)


def test_several_people_from_the_command_line(take, walker, tmp_path, capfd):
    footage, walked = walker
    avatar, people = tmp_path / "a.avatar", [f"--person=a={take.path}", f"--person=b={walked.path}"]
    for words in (
        ["train", *people, *SMALL, "--frames", "10", "--epochs", "1", "-o", avatar],
        ["render", avatar, footage.ego, "--person", "b", "-o", tmp_path / "b.mp4"],
        ["evaluate", avatar, "--take", walked.path, "--person", "b", "--no-lpips"],
        ["info", avatar],
    ):
        assert main(list(map(str, words))) == 0
    said = capfd.readouterr().out
    assert "egocentric, 128 px" in said and "Person          b" in said and "10 steps" in said


def test_a_killed_run_resumes_and_stops_at_its_epochs(take, tmp_path, caplog):
    output = tmp_path / "me.avatar"
    checkpoint = tmp_path / "me.avatar.training" / "checkpoint.pt"
    program = "from enface.training import loop; loop.ROUND_S = 0.5; import enface.__main__"
    words = ["train", take.path, "-o", output, *SMALL, "--frames", "40"]
    with subprocess.Popen([sys.executable, "-c", program, *words]) as process:
        while not checkpoint.exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
    assert (
        sum(path.stat().st_size for path in tmp_path.rglob("*"))
        < 3 * checkpoint.stat().st_size + 3e6
    )
    steps = torch.load(checkpoint)["learners"]["generator"]["steps"]
    settings = {"recipe": "egocentric", "batch": 2, "perceptual": "none", "frames": 40}
    with pytest.raises(EnfaceError, match="unfinished run"):
        enface.train(take, output, width=8, **settings)
    caplog.set_level("INFO", "enface")
    avatar = enface.train(take, output, width=4, epochs=(steps + 2.5) / 20, **settings)
    assert "Resuming" in caplog.text
    assert avatar.manifest.training.steps == {"generator": steps + 3}
    logs = EventAccumulator(str(checkpoint.parent)).Reload().Scalars("generator/content")
    assert logs[-1].step == steps + 3
