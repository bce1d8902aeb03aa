"""The `fast` recipe's face driver with each of its losses changed in turn."""

from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from benchmarks.faces import blinks, driven, figures, frontal_avatar, frontal_take
from benchmarks.report import show
from benchmarks.sitting import REAL, Sitting, videos_in
from enface.avatar.file import FACE_DRIVER, AvatarParts
from enface.face.crowd import Crowd
from enface.take.stored import Part, Take
from enface.training.face_learner import BATCH, FaceLearner
from enface.training.faces import crowd_faces
from enface.training.recipes.fast.dataset import Dataset, load_dataset
from enface.training.recipes.fast.expression_codes import Codes, fit_codes

STEPS = 2500
TRIALS: dict[str, dict[str, float]] = {
    "All three": {"cycle": 1, "shape": 1, "likeness": 1},
    "No cycle": {"shape": 1, "likeness": 1},
    "No shape": {"cycle": 1, "likeness": 1},
    "No likeness": {"cycle": 1, "shape": 1},
    "Adversarial for likeness": {"cycle": 1, "shape": 1, "adversarial": 0.02},
}


class Trial(FaceLearner):
    """With a discriminator that tells the target's codes from those read off other people."""

    def __init__(self, dataset: Dataset, codes: Codes, name: str) -> None:
        crowd = Crowd.load()
        super().__init__(dataset, codes, crowd.mean_face, crowd_faces(crowd), torch.device("cpu"))
        self._shares = TRIALS[name]
        self._judge = nn.Sequential(
            nn.Linear(self._codes.shape[1], 128),
            *(nn.LeakyReLU(0.2), nn.Linear(128, 128), nn.LeakyReLU(0.2), nn.Linear(128, 1)),
        )
        self._judging = torch.optim.Adam(self._judge.parameters(), 1e-3, betas=(0.5, 0.99))

    def summed(self, terms: dict[str, Tensor]) -> Tensor:
        if "adversarial" in self._shares:
            *strangers, _, _ = self._acted.sample(BATCH // 2, self.random)
            fake = self.transformer.estimate(*(self.tensor(each).float() for each in strangers))
            real = self.tensor(self.random.choice(self._codes, len(fake)))
            self._judging.zero_grad()
            (softplus(-self._judge(real)) + softplus(self._judge(fake.detach()))).mean().backward()
            self._judging.step()
            terms["adversarial"] = softplus(-self._judge(fake)).mean()
        return super().summed({name: share * terms[name] for name, share in self._shares.items()})


def face_losses(work: Path, data: Path) -> None:
    """On the faces that the defaults were chosen with, and not on the test's."""
    take = Take.open(frontal_take(work, data, REAL[0]))
    parts = AvatarParts.read(frontal_avatar(work, data, REAL[0]))
    dataset = load_dataset([take], take.frames_of(Part.TRAIN)[:1])
    codes = fit_codes(dataset)
    paths = {name: work / f"faces/losses-{number}.avatar" for number, name in enumerate(TRIALS)}
    for name, path in paths.items():
        torch.manual_seed(0)
        trial = Trial(dataset, codes, name)
        for step in range(STEPS):
            trial.step(step / STEPS)
        replace(parts, graphs=parts.graphs | {FACE_DRIVER: trial.graph()}).write(path)
    synthetic = Sitting(work / "faces/synthetic-1", ["--seed", 1, "--seconds", 30])
    people = [videos_in(data / "grid-s1/other-day"), [synthetic.footage / "front.mp4"]]
    results = driven(list(paths.values()), people)
    show("Losses", {name: figures(results[p]) + blinks(results[p]) for name, p in paths.items()})
