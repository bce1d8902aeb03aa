"""The architecture and the losses, against the numbers in the paper."""

import math
from fractions import Fraction

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn

from enface.networks.patch_discriminator import PatchDiscriminator
from enface.networks.unet import UNet
from enface.training import perceptual
from enface.training.adversarial_learner import Objective, adversarial_terms
from enface.training.paper import EgocentricRecipe, Pix2PixRecipe
from enface.training.perceptual import Perceptual
from enface.training.settings import Settings

CONVOLUTIONS = ["1_1", "1_2", "2_1", "2_2", "3_1", "3_2", "3_3", "4_1", "4_2", "4_3", "5_1"]


def millions(network):
    return round(sum(weights.numel() for weights in network.parameters()) / 1e6, 1)


def pictures(*shape, seed=0):
    return torch.rand(*shape, generator=torch.Generator().manual_seed(seed)) * 2 - 1


@pytest.fixture(scope="module")
def vgg16():
    return Perceptual(None)


def test_the_generator_is_section_4_1s():
    with torch.device("meta"):
        generator, levels = UNet(), []
        for down in generator.down:
            down.register_forward_hook(lambda _, __, out: levels.append(tuple(out.shape[1:3])))
        assert generator(torch.empty(1, 66, 256, 256)).shape == (1, 33, 256, 256)
    assert levels == [(64, 128), (128, 64), (256, 32), (512, 16), (512, 8), (512, 4), (512, 2)]
    kinds = [
        (type(layer), layer.kernel_size, layer.stride)
        for layer in generator.modules()
        if hasattr(layer, "kernel_size")
    ]
    assert kinds == [(nn.Conv2d, (4, 4), (2, 2))] * 7 + [(nn.ConvTranspose2d, (4, 4), (2, 2))] * 7
    assert millions(generator) == 42.0


def test_the_recipes_defaults_are_the_papers(paper_run):
    assert (Settings().width, Settings().batch, Settings().frames) == (64, 12, 7500)
    assert EgocentricRecipe.default_budget.epochs == 100
    run = paper_run(width=64, frames=4)
    assert (millions(run.learner.generator), run.learner.objective.content_weight) == (42.0, 10)
    discriminator = run.learner.discriminator
    assert (discriminator.condition.in_channels, discriminator.picture.in_channels) == (66, 33)
    learner = paper_run(frames=4).learner
    learner.step(0.9)
    [group] = learner.optimiser.param_groups
    assert (group["lr"], group["betas"][0], group["weight_decay"]) == (0.0002, 0.5, 0)


def test_pix2pix_is_the_published_one(paper_run):
    run = paper_run(Pix2PixRecipe, size=256, width=64, frames=4)
    learner, generator = run.learner, run.learner.generator
    assert (learner.objective.content_weight, learner.objective.perceptual) == (100, None)
    assert learner.discriminator.condition.in_channels == 3
    assert (millions(generator), millions(learner.discriminator)) == (54.4, 2.8)
    assert sum(isinstance(layer, nn.Dropout) for layer in generator.modules()) == 3


def test_the_discriminator_judges_70_px_of_every_frame_and_condition():
    torch.manual_seed(0)
    discriminator = PatchDiscriminator(66, 33, 4).eval()
    inputs, drawn = (pictures(1, count, 256, 256).requires_grad_() for count in (66, 33))
    logits = discriminator(discriminator.condition(inputs), drawn)
    assert logits.shape == (1, 1, 30, 30)
    for slopes in torch.autograd.grad(logits[0, 0, 15, 15], (inputs, drawn)):
        seen = slopes[0] != 0
        assert seen.any((1, 2)).all()
        assert (seen.any((0, 1)).sum(), seen.any((0, 2)).sum()) == (70, 70)


def test_the_game_does_not_saturate_and_each_player_moves_only_itself():
    discriminator = PatchDiscriminator(3, 3, 4)
    nn.init.zeros_(discriminator.rest[-1].weight)
    nn.init.constant_(verdict := discriminator.rest[-1].bias, math.log(0.01 / 0.99))
    drawn = pictures(1, 3, 64, 64).requires_grad_()
    terms = adversarial_terms(discriminator, pictures(1, 3, 64, 64), drawn, -drawn.detach())
    assert terms["adversarial"].item() == pytest.approx(-math.log(0.01))
    assert terms["discriminator"].item() == pytest.approx(-(math.log(0.01) + math.log(0.99)) / 2)
    for name, moved in (("adversarial", [True, False]), ("discriminator", [False, True])):
        slopes = torch.autograd.grad(terms[name], (drawn, verdict), allow_unused=True)
        assert [slope is not None for slope in slopes] == moved


def test_equation_1_weighs_every_frame_of_the_window(vgg16):
    truth = pictures(1, 33, 32, 32)
    drawn = truth.clone()
    drawn[:, 6:9] += 0.22
    terms = Objective(10, vgg16).likeness_terms(drawn, truth, None)
    assert terms["content"].item() == pytest.approx(10 * 0.22 / 11)
    one_frame = vgg16.distance(drawn[:, 6:9], truth[:, 6:9]).item()
    assert terms["perceptual"].item() == pytest.approx(0.0025 * one_frame / 11, rel=1e-3)


def test_the_five_layers_are_each_blocks_first_convolution(vgg16):
    names = [vgg16.vgg.names[number - 1] for number in vgg16.layers]
    assert names == [f"conv{block}_1" for block in range(1, 6)]
    features = vgg16.vgg(pictures(1, 3, 32, 32))
    shapes = [tuple(layer.shape[1:3]) for layer in features]
    assert shapes == [(64, 32), (128, 16), (256, 8), (512, 4), (512, 2)]
    assert all(layer.min() < 0 for layer in features)


@pytest.mark.parametrize("name", ["face.pth", "face.safetensors"])
def test_vgg16_is_scaled_like_a_network_of_whole_grey_levels(vgg16, tmp_path, caplog, name):
    """The same filters, saved as VGG-Face is: for levels that are not divided."""
    layers = [layer for layer in vgg16.vgg.features if isinstance(layer, nn.Conv2d)]
    weights = {"fc6.weight": torch.zeros(3)}
    for number, layer in zip(CONVOLUTIONS, layers, strict=True):
        weights |= {
            f"conv{number}.weight": layer.weight.contiguous(),
            f"conv{number}.bias": 57.6 * layer.bias,
        }
    save = torch.save if name.endswith("pth") else safetensors.torch.save_file
    save(weights, tmp_path / name)
    caplog.set_level("INFO", "enface")
    face = Perceptual(tmp_path / name)
    assert "VGG-Face from" in caplog.text
    pair = pictures(1, 3, 32, 32), pictures(1, 3, 32, 32, seed=1)
    assert face.distance(*pair).item() == pytest.approx(vgg16.distance(*pair).item(), rel=0.03)


def test_says_when_it_stands_in_for_vgg_face(caplog):
    caplog.set_level("INFO", "enface")
    Perceptual(None)
    assert "VGG-16 from the hub" in caplog.text


def test_taking_frames_a_few_at_a_time_changes_nothing(vgg16, monkeypatch):
    monkeypatch.setattr(perceptual, "perceptual_pictures", lambda _: Fraction(2 * 32**2, 256**2))
    drawn, truth = pictures(5, 3, 32, 32).requires_grad_(), pictures(5, 3, 32, 32, seed=1)
    whole, pieces = vgg16.distance(drawn, truth), vgg16(drawn, truth)
    assert pieces.item() == pytest.approx(whole.item(), rel=1e-4)
    expected, found = (torch.autograd.grad(3 * loss, drawn)[0] for loss in (whole, pieces))
    assert (found - expected).norm() < 0.02 * expected.norm()


def test_patches_favour_no_pixel_and_pair_up():
    drawn = torch.zeros(2, 6, 128, 128, requires_grad=True)
    truth = torch.arange(12.0).view(2, 6, 1, 1).expand(drawn.shape)

    def judge(ours, theirs):
        assert ours.shape == (1000, 3, 64, 64)
        assert torch.equal(theirs % 3, torch.arange(3.0).view(3, 1, 1).expand_as(theirs))
        return ours.sum()

    terms = Objective(0, judge, 1000).likeness_terms(drawn, truth, np.random.default_rng(0))
    [visits] = torch.autograd.grad(terms["perceptual"], drawn)
    assert visits.min() / visits.mean() > 0.5 and visits.max() / visits.mean() < 1.5
