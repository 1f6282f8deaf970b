"""What an object is to the rules, if JSON has no such type."""

import dataclasses
import datetime
import enum
import os
import uuid
from collections.abc import Mapping


def plain(value: object) -> object:
    """The next step towards JSON. An object that cannot be seen into is an error, since a screen would miss it."""
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, (bytes, bytearray)):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise ValueError("bytes that are not UTF-8 cannot be put to the rules") from None
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (list, tuple)):
        return list(value)
    if isinstance(value, (set, frozenset)):
        # In one order, so that a call which is made again is the same call.
        return sorted(value, key=repr)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(type(value), "__pydantic_fields__"):
        # Not `model_dump`, which leaves out or rewrites what the tool will still see.
        return {**vars(value), **(getattr(value, "__pydantic_extra__", None) or {})}
    raise TypeError(
        f"a value of the type `{type(value).__name__}` cannot be put to the rules; "
        "if the model does not choose it, name its parameter in `ignore=`"
    )
