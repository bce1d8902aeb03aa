"""The names in a run's folder. They can be known without PyTorch."""

from pathlib import Path

CHECKPOINT = "checkpoint.pt"
PREVIEWS = "preview-*s.png"  # with the seconds spent
DRAFT = "checkpoint.partial"  # of a preview too
OWN_FILES = (CHECKPOINT, DRAFT, PREVIEWS, "events.out.tfevents.*")


def run_folder(avatar: Path) -> Path:
    return avatar.with_name(avatar.name + ".training")


def latest_preview(avatar: Path) -> Path | None:
    previews = run_folder(avatar).glob(PREVIEWS)
    return max(previews, key=lambda path: (len(path.name), path.name), default=None)
