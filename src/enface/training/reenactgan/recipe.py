"""The networks of *ReenactGAN*, its three stages, and its avatar."""

import math
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

from enface.arrays import Picture
from enface.avatar.archive import MOST_UNPACKED_BYTES
from enface.avatar.compositing import stamp_label
from enface.avatar.file import ENCODER, AvatarParts, PersonArrays, own_graphs
from enface.avatar.manifest import AvatarManifest, Consent, Crop
from enface.errors import EnfaceError
from enface.face.boundaries import BOUNDARIES, CROP_PX, MAP_PX
from enface.face.crowd import Crowd
from enface.face.points import at_rest, openings
from enface.media.pictures import resized
from enface.networks.boundary_decoder import BoundaryDecoder
from enface.networks.boundary_transformer import BoundaryTransformer
from enface.networks.hourglass import BoundaryEncoder
from enface.networks.patch_discriminator import PatchDiscriminator
from enface.networks.unet import WIDTH
from enface.progress import log
from enface.take.splits import PAPER_VALIDATION_FRAMES
from enface.take.stored import Part, Take, spread
from enface.training import team
from enface.training.devices import quick_type
from enface.training.export import to_onnx
from enface.training.head_motion import MOTION_RATE, motion_loop, pose_range
from enface.training.learner import Learner
from enface.training.loop import Budget
from enface.training.memory import check_training_memory, reusing_memory
from enface.training.perceptual import SquaredFeatures
from enface.training.recipe import Job, Recipe, Stage, preview_sheet
from enface.training.reenactgan.copying import CopyingLearner
from enface.training.reenactgan.decoding import DecoderLearner
from enface.training.reenactgan.encoding import EncoderLearner
from enface.training.reenactgan.portraits import Member, batch_of, read_portrait
from enface.training.reenactgan.stage import Cast
from enface.training.reenactgan.transforming import TransformerLearner
from enface.training.reenactgan.wflw import Wflw

CAST = 5  # the paper's people; synthetic ones make up the number
SYNTHETIC_FRAMES = (24, 500)  # of each: a quarter of a target's, within these limits
TIMED_VALIDATION_FRAMES = 8  # of each person; all would use up a time budget
SHARES = (0.3, 0.4, 0.3)  # of a time budget: encoder, decoders, transformers
TRANSFORMER_BATCH_SHARE = 4 / 16
VALUES_FOR_A_WIDTH = 60  # at each pixel of a crop, through encoder, decoder and discriminator


class ReenactGanRecipe(Recipe):
    name = "reenactgan"
    default_budget = Budget(epochs=100)
    sizes = (128, 256)
    enlarges = True
    options = (
        "consent",
        "others",
        "person",
        "width",
        "batch",
        "perceptual",
        "perceptual_patches",
        "transformer",
        "wflw",
    )
    lacks = "which reads a face's boundaries in all the training frames"
    defaults: ClassVar[dict[str, Any]] = {"batch": 16}

    @classmethod
    def check(cls, job: Job) -> None:
        job.need_consent("--recipe reenactgan makes")
        with torch.device("meta"):
            width = job.settings.width
            own = _weights(BoundaryDecoder(width, job.size), BoundaryTransformer(width))
            room = 0.99 * MOST_UNPACKED_BYTES / 4 - _weights(BoundaryEncoder(width))
        if len(job.people) * own > room:
            raise EnfaceError(
                f"at --width {width} an avatar has room for {int(room / own)} people; "
                "lower --width, or move some from --person to --others"
            )

    def __init__(self, job: Job) -> None:
        batch = math.ceil(job.settings.batch / team.size())
        settings = replace(job.settings, batch=batch * team.size())
        super().__init__(replace(job, settings=settings))
        width, device = settings.width, job.device
        with team.together():
            labelled = Wflw(Path(settings.wflw)) if settings.wflw else None
            self._check_memory(batch)
        with team.together():
            features = None
            if settings.perceptual != "none":
                features = SquaredFeatures(settings.vgg_face).to(device)
            self.cast = cast = self._cast(labelled)
        pace = WIDTH / width  # Adam's best rate rises as layers narrow
        self.encoding = EncoderLearner(BoundaryEncoder(width), cast, pace, batch, device)
        self.decoding = DecoderLearner(
            BoundaryEncoder(width),
            self._decoders(),
            cast,
            features,
            settings.perceptual_patches,
            pace,
            batch,
            device,
        )
        self.copying, self.transforming = None, None
        if settings.transformer != "none":
            self.copying = CopyingLearner(BoundaryTransformer(width), cast, pace, batch, device)
            self.transforming = TransformerLearner(
                self.decoding.encoder,
                self._transformers(),
                cast,
                settings.transformer,
                math.ceil(batch * TRANSFORMER_BATCH_SHARE),
                device,
            )
        lanes: list[list[Learner | None]] = [
            [self.encoding, self.copying],
            [self.decoding],
            [self.transforming],
        ]
        shares = SHARES if self.transforming else SHARES[:-1]
        self.stages = [
            Stage(share / sum(shares), [list(filter(None, lane))])
            for share, lane in zip(shares, lanes, strict=False)
        ]
        self._held = ExitStack()
        self._held.enter_context(reusing_memory())

    def begin(self, stage: Stage) -> None:
        learner = stage.learners[0]
        log.info(
            "Stage %d of %d: the %s", self.stages.index(stage) + 1, len(self.stages), learner.name
        )
        if learner is self.decoding and not learner.steps:
            self.encoding.rewind()
            self.decoding.encoder.load_state_dict(self.encoding.encoder.state_dict())
        elif learner is self.transforming:
            self.decoding.rewind()
            if self.transforming and self.copying and not learner.steps:
                self.copying.rewind()
                for transformer in self.transforming.transformers:
                    transformer.load_state_dict(self.copying.transformer.state_dict())

    @torch.no_grad()
    def preview(self) -> Picture:
        """The first target, driven by each person."""
        for learner in self.learners:
            learner.network.eval()
        faces = [member.validation[len(member.validation) // 2] for member in self.cast.people]
        seen, size = batch_of(faces, self.cast.mean_face).seen, (self.job.size,) * 2
        encoder = (self.decoding if self.decoding.steps else self.encoding).encoder
        maps = encoder(self.decoding.tensor(seen))
        strips = {"Source": list(seen), "Boundaries": _flattened(maps)}
        if self.transforming and self.transforming.steps:
            maps = self.transforming.transformers[0](maps)
            strips["Transformed"] = _flattened(maps)
        strips["Result"] = list(map(stamp_label, self.decoding.players[0][0](maps).cpu().numpy()))
        return preview_sheet({name: [resized(p, size) for p in s] for name, s in strips.items()})

    def avatar(self, minutes: float) -> AvatarParts:
        for learner in self.learners:
            learner.keep_best()
        crop = torch.zeros(1, CROP_PX, CROP_PX, 3, dtype=torch.uint8)
        maps = torch.zeros(1, len(BOUNDARIES), MAP_PX, MAP_PX)
        graphs = {ENCODER: to_onnx(self.decoding.encoder, crop=crop)}
        for number, (decoder, _) in enumerate(self.decoding.players):
            decoder_name, transformer_name = own_graphs(number)
            graphs[decoder_name] = to_onnx(decoder, maps=maps)
            if self.transforming:
                graphs[transformer_name] = to_onnx(
                    self.transforming.transformers[number], maps=maps
                )
        frames = sum(len(member.training) for member in self.cast.targets)
        manifest = AvatarManifest(
            recipe=self.name,
            layout=Crop(size=self.job.size, has_transformer=bool(self.transforming)),
            ego=None,
            people=dict.fromkeys(filter(None, self.job.people)),
            consent=Consent(),
            motion_rate=MOTION_RATE,
            training=self.summary(minutes).model_copy(update={"frames": frames}),
        )
        people = {name: self._arrays(takes) for name, takes in self.job.people.items()}
        return AvatarParts(manifest, graphs, people)

    def close(self) -> None:
        self._held.close()

    def _cast(self, labelled: Wflw | None) -> Cast:
        job, mean_face = self.job, Crowd.load().mean_face
        targets = [Member.of_takes(takes, job.scratch) for takes in job.people.values()]
        others = [Member.of_takes([take], job.scratch) for take in job.others]
        if (missing := CAST - len(targets) - len(others)) > 0:
            log.info("Filming %d synthetic people, to make a cast of %d", missing, CAST)
            count = int(np.clip(len(targets[0].training) // 4, *SYNTHETIC_FRAMES))
            others += [Member.synthetic(number, count, mean_face) for number in range(missing)]
        validated = TIMED_VALIDATION_FRAMES if job.budget.is_timed else PAPER_VALIDATION_FRAMES
        return Cast(targets, others, labelled, mean_face, validated)

    def _decoders(self) -> list[tuple[BoundaryDecoder, PatchDiscriminator]]:
        width = self.job.settings.width
        return [
            (BoundaryDecoder(width, self.job.size), PatchDiscriminator(0, 3, width))
            for _ in self.job.people
        ]

    def _transformers(self) -> list[tuple[BoundaryTransformer, PatchDiscriminator]]:
        width = self.job.settings.width
        return [
            (BoundaryTransformer(width), PatchDiscriminator(0, len(BOUNDARIES), width))
            for _ in range(max(CAST, len(self.job.people) + len(self.job.others)))
        ]

    def _check_memory(self, batch: int) -> None:
        settings, device = self.job.settings, self.job.device
        with torch.device("meta"):
            players = [each for pair in (*self._decoders(), *self._transformers()) for each in pair]
            weights = _weights(*players) + 2 * _weights(BoundaryEncoder(settings.width))
        crops = batch * (len(self.job.people) + 1)
        values = crops * CROP_PX**2 * VALUES_FOR_A_WIDTH * settings.width
        working = values * quick_type(device).itemsize
        check_training_memory(weights, working, settings.perceptual != "none", device)

    def _arrays(self, takes: list[Take]) -> PersonArrays:
        first, mean_face = takes[0], self.cast.mean_face
        frames = first.frames_of(Part.TRAIN)
        rows = spread(np.arange(len(frames)), 1000)
        resting = rows[at_rest(openings(first.points(frames[rows])))]
        facing = resting[np.linalg.norm(first.poses[frames[resting], :2], axis=1).argmin()]
        seen = batch_of([read_portrait(first, first.frames_of(Part.TRAIN)[facing])], mean_face).seen
        return PersonArrays(
            rest_code=self.decoding.encoder(torch.from_numpy(seen))[0].numpy(),
            neutral=first.neutral,
            motion=motion_loop(takes),
            pose_range=pose_range(first.poses[frames]),
            mean_face=mean_face,
        )


def _weights(*networks: nn.Module) -> int:
    return sum(weights.numel() for network in networks for weights in network.parameters())


def _flattened(maps: torch.Tensor) -> list[Picture]:
    grey = (255 * maps.amax(1).clamp(0, 1)).byte().cpu().numpy()
    return list(grey[..., None].repeat(3, -1))
