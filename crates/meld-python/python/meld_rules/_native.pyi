from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from os import PathLike
from typing import Any, Literal, TypeAlias, final

_Path: TypeAlias = str | PathLike[str]
_Decision: TypeAlias = Literal["PERMITTED", "FORBIDDEN", "UNDECIDABLE"]

__all__ = ["Gate", "Judgement", "PlanVerdict", "Rules", "Verdict", "merge_settings"]

@final
class Rules:
    """Compiled rules. They never change, and threads may share them."""

    @staticmethod
    def load(*paths: _Path, trust: Sequence[_Path] = ...) -> Rules:
        """Reads rule files and folders, a `meld.toml` or a bundle; with no path, the nearest `meld.toml`.

        With `trust`, it accepts only a bundle that the public key in one of these files signed.
        """

    @staticmethod
    def from_text(text: str, name: str = "rules.meld") -> Rules:
        """Compiles one text. Diagnostics and verdicts give it that name."""

    @staticmethod
    def from_bytes(bundle: bytes, *, trust: Sequence[_Path] = ...) -> Rules:
        """Opens a bundle."""

    def to_bytes(self) -> bytes:
        """The bundle."""

    @property
    def digest(self) -> str:
        """The bundle's digest, which audit records give too."""

    def decide(
        self,
        agent: str,
        action: str,
        args: Sequence[object] | Mapping[str, object] | None = None,
        *,
        roles: Collection[str] | None = None,
        context: Mapping[str, object] | None = None,
        time: datetime | str | None = None,
        session: str | None = None,
        history: Sequence[Mapping[str, object]] | None = None,
        lookups: Mapping[str, Mapping[str, object]] | None = None,
    ) -> Verdict:
        """Decides one request. One that cannot be read is UNDECIDABLE, with the reason `invalid_request`."""

    def decide_batch(self, requests: Iterable[Mapping[str, object]]) -> list[Verdict]:
        """Decides requests that have the keys of the JSON, in order."""

    def decide_plan(
        self, steps: Sequence[Mapping[str, object]], *, initial_state: Mapping[str, object] | None = None
    ) -> PlanVerdict:
        """Judges a sequence of steps. One that cannot be read raises `ValueError`."""

@final
class Verdict:
    """True only if it is PERMITTED."""

    def __bool__(self) -> bool: ...
    @property
    def decision(self) -> _Decision: ...
    @property
    def reason(self) -> str: ...
    @property
    def obligatory(self) -> bool: ...
    @property
    def needs(self) -> list[tuple[str, str]]:
        """For UNDECIDABLE, the table and key of each record that the rules look up and `lookups` lacks."""

    def explain(self) -> str:
        """The rules behind it, in words."""

    def to_dict(self) -> dict[str, Any]:
        """What `meldc decide --format json` writes."""

@final
class PlanVerdict:
    """True only if it is PERMITTED."""

    def __bool__(self) -> bool: ...
    @property
    def decision(self) -> _Decision: ...
    @property
    def violations(self) -> list[dict[str, Any]]: ...
    def to_dict(self) -> dict[str, Any]:
        """What `meldc plan --format json` writes."""

@final
class Judgement:
    """The guard's answer. True only if the call may run; as text, it tells the model why not."""

    def __bool__(self) -> bool: ...
    @property
    def outcome(self) -> Literal["allow", "hold", "deny"]: ...
    @property
    def findings(self) -> list[dict[str, Any]]: ...
    @property
    def approval(self) -> str | None: ...
    @property
    def link(self) -> str | None:
        """The address of a held call on the approvers' page, while a service has one for this store."""

    @property
    def record(self) -> int | None: ...

@final
class Gate:
    @staticmethod
    def open(rules: Rules, store: _Path | None, is_for_customers: bool) -> Gate: ...
    @staticmethod
    def connect(url: str, token: str | None, timeout: float, is_for_customers: bool) -> Gate: ...
    def judge(
        self,
        agent: str,
        action: str,
        request: Mapping[str, object],
        lookups: Sequence[tuple[str, Callable[[str, float], object]]],
        is_dry_run: bool,
    ) -> Judgement: ...
    def report(self, record: int, status: str, result: Sequence[object]) -> None: ...
    def event(self, event: Mapping[str, object]) -> int: ...
    def approvals(self) -> list[dict[str, Any]]: ...
    def wait(self, id: str, seconds: float) -> dict[str, Any]: ...
    def answer(self, id: str, approves: bool, by: str | None, because: str | None) -> dict[str, Any]: ...

def merge_settings(layers: list[tuple[str, bytes]]) -> dict[str, Any]: ...
