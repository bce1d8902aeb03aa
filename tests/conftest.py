"""One small synthetic person, filmed, prepared and trained once for all tests."""

from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

import enface
from enface.media.reading import Video
from enface.media.writing import video_writer
from enface.training.loop import Budget
from enface.training.paper import EgocentricRecipe, Pix2PixRecipe
from enface.training.recipe import Job
from enface.training.recipes.fast.recipe import FastRecipe
from enface.training.settings import Settings

STEPS = 500  # a count, not a time, so that a slow machine trains the same avatar


@pytest.fixture(scope="session")
def footage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    return enface.simulate(folder, seed=1, seconds=30, front_size=(400, 300), ego_size=(320, 240))


@pytest.fixture(scope="session")
def take(footage, tmp_path_factory):
    return enface.prepare(footage.front, footage.ego, tmp_path_factory.mktemp("take"), size=192)


@pytest.fixture(scope="session")
def stranger(tmp_path_factory):
    """The frontal video of another person, whom no avatar has seen."""
    sizes = {"front_size": (400, 300), "ego_size": (64, 64)}
    return enface.simulate(tmp_path_factory.mktemp("stranger"), seed=8, seconds=14, **sizes).front


@pytest.fixture(scope="session")
def frontal_take(stranger, tmp_path_factory):
    return enface.prepare(stranger, output=tmp_path_factory.mktemp("frontal"), size=128)


@pytest.fixture(scope="session")
def room_take(stranger, tmp_path_factory):
    return enface.prepare(stranger, output=tmp_path_factory.mktemp("room"), keep_background=True)


@pytest.fixture(scope="session")
def room_avatar(room_take, tmp_path_factory):
    """It holds its room. Its driver is hardly trained."""
    path = tmp_path_factory.mktemp("room_avatar") / "room.avatar"
    return enface.train(room_take, path, consent=True, epochs=2)


@pytest.fixture(scope="session")
def recipe(take):
    torch.manual_seed(0)
    run = FastRecipe(Job({"": [take]}, take.manifest.size, torch.device("cpu"), consent=True))
    for learner in run.learners:  # in turn, as side by side they would race for random numbers
        for step in range(STEPS):
            learner.step(step / STEPS)
        learner.validate()
    return run


@pytest.fixture(scope="session")
def avatar(recipe, tmp_path_factory):
    path = tmp_path_factory.mktemp("avatar") / "me.avatar"
    recipe.avatar(minutes=1).write(path)
    return enface.Avatar.load(path)


@pytest.fixture(scope="session")
def paper_run(take, tmp_path_factory):
    """A function that sets up a small run of one of the paper's recipes."""
    runs = []

    def start(kind=EgocentricRecipe, people=None, size=128, **changes):
        torch.manual_seed(0)
        settings = Settings(**{"width": 8, "batch": 2, "perceptual": "none"} | changes | kind.fixed)
        job = Job(
            people or {"": [take]},
            size,
            torch.device("cpu"),
            Budget(seconds=60),
            settings,
            tmp_path_factory.mktemp("scratch"),
        )
        runs.append(kind(job))
        return runs[-1]

    yield start
    for run in runs:
        run.close()


@pytest.fixture(scope="session")
def paper_avatars(paper_run, tmp_path_factory):
    """By recipe: the avatar and its run."""
    trained = {}
    for kind in (EgocentricRecipe, Pix2PixRecipe):
        run = paper_run(kind, width=16, batch=1)
        for steps in (10, 140):
            for _ in range(steps):
                run.learner.step(0)
            run.learner.validate()
        path = tmp_path_factory.mktemp(kind.name) / "me.avatar"
        run.avatar(minutes=1).write(path)
        trained[kind.name] = SimpleNamespace(avatar=enface.Avatar.load(path), run=run)
    return trained


@pytest.fixture(scope="session")
def excerpt(tmp_path_factory):
    """A function that copies a video's first frames and sound, through `edit(number, rgb)`."""

    def copy(source, count, edit=lambda _, rgb: rgb, times_s=None):
        video, path = Video.open(source), tmp_path_factory.mktemp("excerpt") / source.name
        frames = list(islice(video.frames(), count))
        pictures = [edit(number, frame.rgb) for number, frame in enumerate(frames)]
        with video_writer(path, pictures[0].shape[1::-1], video.rate, video.sound()) as sink:
            for number, picture in enumerate(pictures):
                sink.write(picture, frames[number].time_s if times_s is None else times_s[number])
        return path

    return copy


@pytest.fixture(scope="session")
def short_stranger(stranger, excerpt):
    return excerpt(stranger, 25)


@pytest.fixture(scope="session")
def short_ego(footage, excerpt):
    return excerpt(footage.ego, 25)


@pytest.fixture(scope="session")
def real_footage():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real footage is not beside this checkout")
    return folder
