"""What `enface record` notes in the videos that it saves."""

from pydantic import ValidationError

from enface.manifests import Orientation, Record


class Capture(Record):
    clock: str  # files with the same one began together, and time their frames alike
    orientation: Orientation  # that the camera's pictures were given

    @classmethod
    def of_comment(cls, comment: str) -> Capture | None:
        try:
            return cls.model_validate_json(comment)
        except ValidationError:
            return None
