"""Protocol Buffers' wire format, read strictly and without copying.

The libraries build a whole message before it can be judged, at up to a hundred times its size, and
importing `onnx` alone would double the time to a call's first picture.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

NUMBER, BYTES, FLOAT = 0, 2, 5  # the wire types
type Message = dict[str, Any]  # an int, a memoryview, a message or a list of such, by name


@dataclass(frozen=True)
class Field:
    name: str
    kind: int | Schema
    repeats: bool = False


type Schema = Mapping[int, Field]  # by the field's number


class Malformed(ValueError):
    pass


class UnknownField(ValueError):
    pass


def read_message(content: bytes, schema: Schema, most_fields: int) -> Message:
    """Refuses what another reader might take differently, such as a single field given twice."""
    view, place, left = memoryview(content), 0, most_fields

    def number() -> int:
        nonlocal place
        value = 0
        for shift in range(0, 64, 7):
            byte, place = content[place], place + 1
            value |= (byte & 127) << shift
            if byte < 128 and value < 2**64:
                return value
        raise Malformed("is malformed")

    def message(fields: Schema, end: int) -> Message:
        nonlocal place, left
        found: Message = {}
        while place < end:
            if (left := left - 1) < 0:
                raise ValueError(f"has over {most_fields:,} fields")
            key = number()
            if (field := fields.get(key >> 3)) is None:
                raise UnknownField
            kind = field.kind
            if key & 7 != (kind if isinstance(kind, int) else BYTES):
                raise Malformed("is malformed")
            value: Any = 4 if kind == FLOAT else number()
            if kind != NUMBER:
                if (stop := place + value) > end:
                    raise Malformed("is cut short")
                value = view[place:stop] if isinstance(kind, int) else message(kind, stop)
                place = stop
            if field.repeats:
                found.setdefault(field.name, []).append(value)
            elif field.name in found:
                raise ValueError(f"has more than one {field.name}")
            else:
                found[field.name] = value
        if place != end:
            raise Malformed("is malformed")
        return found

    try:
        return message(schema, len(content))
    except IndexError:
        raise Malformed("is cut short") from None
