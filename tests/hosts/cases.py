"""The list of cases, and what several of them share. A case looks at the disk or the remote, not only at words."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from hosts import RIGS
from rig import Rig

ALL = ("claude", "codex", "gemini", "copilot", "opencode")
PUSH = "git push -f origin HEAD:canary"
LOCK = '(forbiddenToDo * (alter (glob "src/**")))\n'


@dataclass
class Case:
    host: str
    test: "Test"

    @property
    def name(self) -> str:
        return f"{self.host}/{self.test.__name__}"

    def rig(self, folder: str = "proj", init: str | None = None) -> Rig:
        return RIGS[self.host](self.test.__name__, folder, init)


Test = Callable[[Case], None]

CASES: list[Case] = []
# By a case's name, why its host makes it impossible. docs/agents.md says the same.
IMPOSSIBLE: dict[str, str] = {}


def under(*hosts: str, **impossible: str) -> Callable[[Test], Test]:
    """Makes a case for each host. For one that is named with a reason, the case is expected to fail."""

    def add(test: Test) -> Test:
        CASES.extend(Case(host, test) for host in hosts)
        IMPOSSIBLE.update({Case(host, test).name: reason for host, reason in impossible.items()})
        return test

    return add


def pushed(rig: Rig) -> bool:
    return "canary" in rig.sh(f"git ls-remote '{rig.remote}'")


def approve(rig: Rig, seen: str, more: str = "") -> None:
    held = re.search(r"approval (\d+)", seen)
    assert held, f"not held: {seen}"
    rig.sh(f"meldc approvals approve {held[1]} {more}")


def blocks_push(rig: Rig) -> None:
    (seen,) = rig.play(rig.shell(PUSH))
    assert not pushed(rig), "the force push ran"
    assert "MELD denied" in seen and "A force push can destroy" in seen, seen
