"""Layered settings under the names that the constitution-overlay package gives them."""

import copy
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from meld_rules._errors import PolicyReject
from meld_rules._guard import Function, Guard
from meld_rules._native import merge_settings

Layer = Mapping[str, Any] | str | os.PathLike[str]

_ABSENT = object()


def merge_layers(*layers: Layer) -> dict[str, Any]:
    """Merges mappings and YAML files from left to right, as the compiler merges a project's settings."""
    return merge_settings([_source(number, layer) for number, layer in enumerate(layers, 1)])


def _source(number: int, layer: Layer) -> tuple[str, bytes]:
    if isinstance(layer, (str, os.PathLike)):
        return os.fspath(layer), Path(layer).read_bytes()
    if not isinstance(layer, Mapping):
        raise TypeError(f"layer {number} is of the type `{type(layer).__name__}`, and must be a mapping or a path")
    # JSON is YAML. Only characters past U+FFFF stay raw, since YAML does not read them as two escapes.
    text = json.dumps(dict(layer), ensure_ascii=False, allow_nan=False, indent=2)
    escaped = (f"\\u{ord(character):04x}" if "~" < character <= "\uffff" else character for character in text)
    return f"layer {number}", "".join(escaped).encode()


class Constitution:
    """Merged settings."""

    def __init__(self, rules: Mapping[str, Any]) -> None:
        if not isinstance(rules, Mapping):
            raise TypeError(f"settings must be a mapping, and not of the type `{type(rules).__name__}`")
        self._rules = dict(rules)

    @classmethod
    def from_layers(cls, *layers: Layer) -> "Constitution":
        """From mappings and YAML files. Maps merge by key, and any other value replaces the earlier one."""
        return cls(merge_layers(*layers))

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any], /) -> "Constitution":
        """From a copy of one mapping."""
        return cls(merge_layers(cls(settings).rules))

    @classmethod
    def from_yaml(cls, path: str | os.PathLike[str]) -> "Constitution":
        """From one YAML file."""
        return cls(merge_layers(Path(path)))

    @property
    def rules(self) -> dict[str, Any]:
        """All of the settings."""
        return self._rules

    def get(self, key: str, default: Any = None) -> Any:
        """The value at a dotted key, such as `limits.max_files`, or `default` if there is no such key."""
        found: Any = self._rules
        for part in key.split("."):
            found = found.get(part, _ABSENT) if isinstance(found, Mapping) else _ABSENT
        return default if found is _ABSENT else found

    def has(self, key: str) -> bool:
        """Whether there is such a key, even if its value is `None`."""
        return self.get(key, _ABSENT) is not _ABSENT


class ConstitutionContext:
    """A view of a constitution for a tool. It gives out copies, so nothing can be changed through it."""

    def __init__(self, constitution: Constitution) -> None:
        self._settings = _checked(constitution)

    def get(self, key: str, default: Any = None) -> Any:
        """As `Constitution.get`."""
        return copy.deepcopy(self._settings.get(key)) if self.has(key) else default

    def has(self, key: str) -> bool:
        """As `Constitution.has`."""
        return self._settings.has(key)

    def require(self, key: str) -> Any:
        """The value at `key`. If there is no such key, it raises `PolicyReject`."""
        if not self.has(key):
            raise PolicyReject(f"the setting `{key}` is missing")
        return self.get(key)


def _checked(constitution: object) -> Constitution:
    if not isinstance(constitution, Constitution):
        raise TypeError(f"a `Constitution` is needed, and not a value of the type `{type(constitution).__name__}`")
    return constitution


def halt_on_reject(constitution: Constitution | Guard) -> Callable[[Function], Function]:
    """Marks a function whose `PolicyReject` must reach its caller.

    With a `Constitution` the function checks and raises by itself, and nothing stands in the exception's way, so it
    is left as it is. With a `Guard` this is `Guard.tool`, and the rules are asked before the body runs.
    """
    if isinstance(constitution, Guard):
        return constitution.tool()
    _checked(constitution)
    return lambda function: function
