import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

import enface
from enface import EnfaceError, Status
from enface.face.crowd import Crowd
from enface.media.pictures import write_picture
from enface.media.reading import Video
from enface.networks.boundary_decoder import BoundaryDecoder
from enface.networks.boundary_transformer import BoundaryTransformer
from enface.networks.hourglass import BoundaryEncoder
from enface.take.stored import Part
from enface.training import loop
from enface.training.loop import Budget
from enface.training.perceptual import SquaredFeatures
from enface.training.recipe import Job
from enface.training.reenactgan.portraits import TakePortraits, batch_of
from enface.training.reenactgan.recipe import ReenactGanRecipe
from enface.training.reenactgan.transforming import ShapeCoefficients
from enface.training.settings import Settings

TINY = {"width": 4, "batch": 2, "perceptual": "none"}
STEPS = {"encoder": 130, "copier": 60, "decoder": 25, "transformer": 3}


def started(people, others, **changes):
    torch.manual_seed(0)
    settings, cpu = Settings(**TINY | changes), torch.device("cpu")
    run = ReenactGanRecipe(
        Job(people, 128, cpu, Budget(seconds=60), settings, others=others, consent=True)
    )
    run.close()
    return run


@pytest.fixture(scope="module")
def run(take, frontal_take):
    """Two targets, two others and one synthetic person."""
    run = started({"Ada": [take], "Bo": [frontal_take]}, [take, frontal_take])
    for stage in run.stages:
        run.begin(stage)
        for learner in stage.learners:
            learner.validate()
            for _ in range(STEPS[learner.name]):
                learner.step(0)
            learner.validate()
    return run


@pytest.fixture(scope="module")
def reenactor(run, tmp_path_factory):
    path = tmp_path_factory.mktemp("reenactgan") / "two.avatar"
    run.avatar(minutes=1).write(path)
    return enface.Avatar.load(path)


@pytest.mark.parametrize(
    ("kind", "shape", "output", "millions", "gmac"),
    [
        (BoundaryEncoder, (256, 256, 3), (15, 64, 64), 6.7, 9.0),
        (BoundaryTransformer, (15, 64, 64), (15, 64, 64), 11.5, 3.4),
        (BoundaryDecoder, (15, 64, 64), (256, 256, 3), 54.4, 6.3),
    ],
)
def test_the_networks_have_the_papers_sizes(kind, shape, output, millions, gmac):
    with torch.device("meta"), FlopCounterMode(display=False) as counter:
        network = kind().eval()
        assert network(torch.zeros(1, *shape)).shape == (1, *output)
    assert sum(each.numel() for each in network.parameters()) / 1e6 == pytest.approx(
        millions, abs=0.06
    )
    assert counter.get_total_flops() / 2e9 == pytest.approx(gmac, abs=0.1)


def test_the_feature_loss_is_squared_on_the_two_named_layers():
    loss = SquaredFeatures(None)
    assert [loss.vgg.names[layer - 1] for layer in loss.layers] == ["relu2_2", "relu3_3"]
    pictures, truth = torch.rand(2, 1, 3, 32, 32, generator=torch.Generator().manual_seed(0))
    expected = sum(each.square().mean() for each in loss.differences(pictures, truth))
    assert float(loss(pictures, truth)) == pytest.approx(float(expected), rel=1e-4)


def test_each_stage_learns(run):
    assert len(run.cast.people) == len(run.transforming.transformers) == 5
    for learner in (run.encoding, run.copying, run.decoding):
        (_, before), (_, after) = learner.validations
        assert after < 0.9 * before, learner.name
    assert set(run.decoding.readings) == {
        "loss",
        "boundary",
        "content",
        "adversarial",
        "discriminator",
    }
    assert set(run.transforming.readings) == {
        "loss",
        "adversarial",
        "discriminator",
        "shape",
        "cycle",
    }


def test_joint_training_keeps_the_maps_as_boundaries(take):
    run = started({"": [take]}, [take] * 4, width=8, perceptual="vgg16", perceptual_patches=1)
    for _ in range(STEPS["encoder"]):
        run.encoding.step(0)
    run.encoding.validate()
    run.begin(run.stages[1])
    pulls = []
    for is_wanted in ("boundary".__eq__, "boundary".__ne__):
        run.decoding.summed = lambda terms, keep=is_wanted: sum(
            terms[k] for k in filter(keep, terms)
        )
        run.decoding.step(0)
        pulls.append(float(run.decoding.encoder.heads[-1].weight.grad.norm()))
    assert pulls[0] > pulls[1]


def test_the_decoders_losses_reach_the_encoder_and_the_transformers_do_not(take):
    run = started({"": [take]}, [take] * 4, perceptual="vgg16", perceptual_patches=1)
    run.decoding.step(0)  # the encoder's heads start at zero
    run.decoding.summed = lambda terms: terms["features"]
    run.decoding.step(0)
    assert run.decoding.encoder.stem[0].weight.grad.any()
    before = {name: each.clone() for name, each in run.decoding.encoder.state_dict().items()}
    run.transforming.step(0)
    assert all(torch.equal(before[k], v) for k, v in run.decoding.encoder.state_dict().items())
    assert all(each.grad is not None for each in run.transforming.network.parameters())


@pytest.mark.parametrize(("losses", "more"), [("adversarial", set()), ("shape", {"shape"})])
def test_the_ablations_leave_losses_out(take, losses, more):
    learner = started({"": [take]}, [take] * 4, transformer=losses).transforming
    learner.step(0)
    assert set(learner.readings) == {"loss", "adversarial", "discriminator"} | more


def test_the_shape_coefficients_follow_the_heads_yaw_and_pitch(run, take, tmp_path):
    faces = TakePortraits([take], Part.TEST, tmp_path)
    batch = batch_of([faces[row] for row in range(len(faces))], Crowd.load().mean_face)
    coefficients = ShapeCoefficients(run.cast)(torch.from_numpy(batch.maps)).numpy()
    turns = take.poses[take.frames_of(Part.TEST), :2]
    assert coefficients.shape[1] == 3
    yaw, pitch = np.abs(np.corrcoef(turns.T, coefficients.T)[:2, 2:])
    assert yaw[0] > 0.95 and pitch[1:].max() > 0.7


def test_each_stage_starts_from_the_one_before(take):
    run = started({"": [take]}, [take] * 4)
    run.begin(run.stages[1])
    torch.testing.assert_close(run.encoding.encoder.state_dict(), run.decoding.encoder.state_dict())
    run.begin(run.stages[2])
    for each in run.transforming.transformers:
        torch.testing.assert_close(run.copying.transformer.state_dict(), each.state_dict())


def test_the_transformers_learn_their_cycle(take, monkeypatch):
    monkeypatch.setattr("enface.training.reenactgan.transforming.GENERATOR_RATE", 2e-3)
    learner = started({"": [take]}, [take] * 4, width=2).transforming
    learner.validate()
    for _ in range(10):
        learner.step(0)
    learner.validate()
    (_, before), (_, after) = learner.validations
    assert after < 0.99 * before


def test_draws_each_person_the_same_way_every_time(reenactor, short_stranger, tmp_path):
    camera = next(Video.open(short_stranger).frames()).rgb
    ada, again, bo = (
        reenactor.animator(person=name).step(camera, 0) for name in ("Ada", "Ada", "Bo")
    )
    assert ada.shape == (128, 128, 3) and np.array_equal(ada, again) and not np.array_equal(ada, bo)
    animator = reenactor.animator(person="Bo")
    animator.step(0 * camera, 0)
    assert animator.status is Status.FACE_LOST and reenactor.drivers == ["face"]
    enface.render(reenactor, short_stranger, tmp_path / "out.mp4", person="Bo")
    assert len(list(Video.open(tmp_path / "out.mp4").frames())) == 25


def test_is_evaluated_like_any_avatar(reenactor, avatar, frontal_take, short_stranger):
    assert (
        len(enface.evaluate([reenactor, avatar], driving=short_stranger, person="Bo").avatars) == 2
    )
    own, other = (
        enface.evaluate(reenactor, frontal_take, person=name, lpips=False).avatars[
            str(reenactor.path)
        ]
        for name in ("Bo", "Ada")
    )
    assert own.face_error.mean < other.face_error.mean


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"pose": "still"}, "leave out --pose"), ({"background": "red"}, "draws over black")],
)
def test_refuses_what_its_networks_cannot_do(reenactor, options, cause):
    with pytest.raises(EnfaceError, match=cause):
        reenactor.animator(person="Ada", **options)


def test_more_people_than_an_avatar_holds_are_refused_at_once(take, tmp_path):
    with pytest.raises(EnfaceError, match="room for 7 people"):
        enface.train(
            dict.fromkeys("abcdefgh", take), tmp_path / "a", recipe="reenactgan", consent=True
        )


def test_learns_from_wflw_and_resumes_in_a_later_stage(take, tmp_path, monkeypatch):
    faces, lines = TakePortraits([take], Part.TRAIN, tmp_path), []
    for row in range(3):
        picture, marks = faces[row]
        write_picture(tmp_path / f"{row}.png", picture[..., :3])
        lines.append(" ".join(map(str, [*marks.ravel(), *[0] * 10, f"{row}.png"])))
    (tmp_path / "list.txt").write_text("\n".join(lines))
    options = TINY | {"recipe": "reenactgan", "consent": True, "size": 128, "minutes": 0.02}
    options |= {"wflw": tmp_path / "list.txt", "others": [take] * 4, "transformer": "none"}
    stages, run = [], loop.run

    def stopped_once(lanes, *more):
        stages.append(lanes[0][0].name)
        spent_s = run(lanes, *more)
        if stages == ["encoder", "decoder"]:
            raise KeyboardInterrupt
        return spent_s

    monkeypatch.setattr(loop, "run", stopped_once)
    with pytest.raises(KeyboardInterrupt):
        enface.train(take, tmp_path / "me.avatar", **options)
    with pytest.raises(EnfaceError, match="other takes or settings"):  # an other as a target
        enface.train([take] * 2, tmp_path / "me.avatar", **options | {"others": [take] * 3})
    manifest = enface.train(take, tmp_path / "me.avatar", **options).manifest
    assert stages == ["encoder", "decoder", "decoder"] and not manifest.layout.has_transformer
    assert manifest.training.frames == len(faces)
    assert (
        manifest.training.epochs["encoder"] >= 2 / 3
        and str(tmp_path) not in manifest.model_dump_json()
    )
