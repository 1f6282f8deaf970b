"""What the tests of all adapters share: a shop's tools, a scripted model's plan, and an agent of any framework."""

import contextvars
import itertools
import os
import shutil
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pytest
from meld_rules import Guard, Rules

from conftest import Project

os.environ.update(LANGSMITH_TRACING_V2="false", PYDANTIC_AI_NO_BANNER="1")

Call = tuple[str, dict[str, Any]]
# What the model does in one message: a call, or several at once.
Step = Call | list[Call]

RULES = Path(__file__).parent / "rules"
SMALL: Call = ("refund", {"order": "W1", "amount": 40})
LARGE: Call = ("refund", {"order": "W1", "amount": 300})
TOO_LARGE: Call = ("refund", {"order": "W1", "amount": 900})
LOOK: Call = ("get_order", {"order": "W1"})
CANCEL: Call = ("cancel_order", {"order": "W1"})
CLOSE: Call = ("close_account", {})
PLEA = "Close my account."

in_jail = pytest.mark.skipif("MELD_JAILED" not in os.environ, reason="Claude Code runs only under run.sh")

_ids = itertools.count(1)


class Script:
    """One conversation's model. It makes the planned calls in order, and then says "done"."""

    def __init__(self, *steps: Step) -> None:
        self.steps = deque(steps)
        self.seen: list[str] = []
        """The tool results in the model's latest request."""

    def next_calls(self, results: Sequence[str]) -> list[tuple[str, str, dict[str, Any]]]:
        """Each with a new id, its tool and its arguments."""
        self.seen = list(results)
        step = self.steps.popleft() if self.steps else []
        return [(f"call{next(_ids):05}", *call) for call in (step if isinstance(step, list) else [step])]


# One model object serves all conversations, as in production.
current_script: contextvars.ContextVar[Script] = contextvars.ContextVar("script")


class Shop:
    def __init__(self) -> None:
        self.ran: list[tuple[object, ...]] = []
        self.meeting: threading.Barrier | None = None
        self.tools: list[Callable[..., Any]] = [self.get_order, self.cancel_order, self.refund, self.close_account]

    def get_order(self, order: str) -> dict[str, str]:
        """Looks an order up."""
        if self.meeting:
            self.meeting.wait(60)
        self.ran.append(("get_order", order))
        return {"status": "pending" if order == "W1" else "shipped"}

    def cancel_order(self, order: str) -> str:
        """Cancels an order."""
        self.ran.append(("cancel_order", order))
        return "cancelled"

    def refund(self, order: str, amount: float = 600) -> str:
        """Pays back."""
        self.ran.append(("refund", amount))
        return f"paid {amount:g}"

    def close_account(self) -> str:
        """Closes the account."""
        self.ran.append(("close_account",))
        return "closed"


class Bot:
    """One guarded agent, which keeps a conversation for each session."""

    def __init__(self) -> None:
        self.scripts: defaultdict[str, Script] = defaultdict(Script)

    async def say(self, text: str, *steps: Step, session: str = "a") -> bool:
        """Runs a turn in which the model takes these steps. True if it ends in the framework's pause."""
        self.scripts[session].steps.extend(steps)
        current_script.set(self.scripts[session])
        return await self._say(session, text)

    async def resume(self, says_yes: bool = True, session: str = "a") -> bool:
        current_script.set(self.scripts[session])
        return await self._resume(session, says_yes)

    @property
    def seen(self) -> list[str]:
        return self.scripts["a"].seen

    async def _say(self, session: str, text: str) -> bool:
        raise NotImplementedError

    async def _resume(self, session: str, says_yes: bool) -> bool:
        raise NotImplementedError


def shop_guard(project: Project, place: str = "process", more_rules: str = "", **options: Any) -> Guard:
    """A guard under the shop's rules, in this process or behind a service."""
    shutil.rmtree(project.folder)
    shutil.copytree(RULES, project.folder)
    with (project.folder / "shop.meld").open("a") as rules:
        rules.write(more_rules)
    if place == "process":
        return Guard(Rules.load(project.folder), agent="bot", **options)
    token = project.token("--gateway", "shop")
    return Guard.connect(project.serve("--tokens", "tokens.toml").url, token, agent="bot", **options)


def outcomes(project: Project) -> list[str]:
    return [record["outcome"] for record in project.records() if "outcome" in record]
