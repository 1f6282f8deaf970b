"""Held calls."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Approval:
    """A call that was held for a person, as it stood when it was read. It is true only while it is approved."""

    id: str
    state: Literal["pending", "approved", "denied", "used", "expired"]
    agent: str
    session: str | None
    action: str
    args: Any
    """The arguments, with secrets masked."""
    findings: list[dict[str, Any]]
    """Why it was held."""
    by: str | None
    """Who answered."""
    because: str | None
    """Their reason."""

    def __bool__(self) -> bool:
        return self.state == "approved"


def read_approval(stored: dict[str, Any]) -> Approval:
    return Approval(
        id=stored["id"],
        state=stored["state"],
        agent=stored["agent"],
        session=stored.get("session"),
        action=stored["action"],
        args=stored["request"].get("args", []),
        findings=stored["findings"],
        by=stored["by"],
        because=stored["because"],
    )
