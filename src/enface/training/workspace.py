"""The folder beside an avatar with its run's previews, logs and, until it ends, a checkpoint."""

import io
import pickle
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.utils.tensorboard import SummaryWriter

from enface.arrays import Picture
from enface.errors import EnfaceError
from enface.media.pictures import encoded
from enface.outputs import check_output, writing
from enface.training import team
from enface.training.folder import CHECKPOINT, DRAFT, OWN_FILES, PREVIEWS, run_folder
from enface.training.learner import Learner


def checkpoint_room(learners: Sequence[Learner]) -> int:
    """Bytes for two checkpoints, each with four numbers for a weight, as one replaces the other."""
    return 8 * sum(each.nbytes for learner in learners for each in learner.network.parameters())


class Workspace:
    """Every member of a team has one, and the leader's has the files."""

    def __init__(self, avatar: Path, fingerprint: str, force: bool) -> None:
        """A checkpoint is resumed if it has this `fingerprint` of the takes and settings."""
        self.folder = run_folder(avatar)
        self._checkpoint, self._fingerprint = self.folder / CHECKPOINT, fingerprint
        self._logs: SummaryWriter | None = None
        if len(set(team.gathered(fingerprint))) > 1:
            raise EnfaceError("the machines have different takes or settings; give each the same")
        self._saved = team.led(lambda: self._claim(force))

    def resume(self, learners: Sequence[Learner]) -> float:
        """Bring the learners to where the last run stopped. Gives the seconds that it spent."""
        saved, self._saved = self._saved, None
        if saved is None:
            team.led(lambda: shutil.rmtree(self.folder, ignore_errors=True))
            return 0.0
        for learner in learners:
            learner.restore(saved["learners"][learner.name])
        return float(saved["spent_s"])

    def save(
        self, learners: Sequence[Learner], spent_s: float, preview: Callable[[], Picture]
    ) -> None:
        def write() -> None:
            with writing(self._checkpoint):
                self.folder.mkdir(exist_ok=True)
                self._write_checkpoint(learners, spent_s)
                picture = preview()
                name = PREVIEWS.replace("*", f"{spent_s:04.0f}")
                self._write_whole(self.folder / name, encoded(picture, ".png"))
                self._log(learners, picture)

        team.led(write)

    def close(self) -> None:
        if self._logs:
            self._logs.close()

    def finish(self) -> None:
        if team.rank() == 0:
            (self.folder / DRAFT).unlink(missing_ok=True)  # a killed run's
            self._checkpoint.unlink(missing_ok=True)

    def _write_checkpoint(self, learners: Sequence[Learner], spent_s: float) -> None:
        states = {learner.name: learner.state() for learner in learners}
        content = io.BytesIO()  # torch.save would not say that a disk is full
        torch.save(
            {"fingerprint": self._fingerprint, "spent_s": spent_s, "learners": states}, content
        )
        self._write_whole(self._checkpoint, content.getbuffer())

    def _write_whole(self, path: Path, content: bytes | memoryview) -> None:
        draft = self.folder / DRAFT
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _log(self, learners: Sequence[Learner], preview: Picture) -> None:
        self._logs = self._logs or SummaryWriter(self.folder.absolute())
        for learner in learners:
            for name, value in (learner.readings | {"epochs": learner.epochs}).items():
                self._logs.add_scalar(f"{learner.name}/{name}", float(value), learner.steps)
            while learner.validations:
                step, error = learner.validations.pop(0)
                self._logs.add_scalar(f"{learner.name}/validation_error", error, step)
        self._logs.add_image("preview", preview, learners[0].steps, dataformats="HWC")
        self._logs.flush()

    def _claim(self, force: bool) -> dict[str, Any] | None:
        """The checkpoint to resume from. Without one, the folder must be free to empty."""
        try:
            saved: dict[str, Any] = torch.load(self._checkpoint, "cpu", weights_only=True)
        except OSError, RuntimeError, EOFError, pickle.UnpicklingError:
            saved = {}
        if saved.get("fingerprint") == self._fingerprint:
            return saved
        if self._checkpoint.exists() and not force:
            raise EnfaceError(
                f"{self.folder} holds an unfinished run that is damaged or had other takes or "
                "settings; repeat that run's command, or add --force to start again"
            )
        check_output(self.folder, True, owns=lambda file: any(map(file.match, OWN_FILES)))
        return None
