"""Runs the Python examples of docs/frameworks.md as they are written."""

import contextlib
import os
import re
import sys
import threading
import types
from collections.abc import Callable, Iterator
from typing import Any

import pytest
from agents import function_tool
from claude_agent_sdk import PermissionResultAllow
from meld_rules import Guard

import langchain_bots
import openai_bot
import pydantic_bot
from conftest import CHECKOUT, Project
from scripted import LARGE, SMALL, TOO_LARGE, Script, Shop, current_script, in_jail, outcomes, shop_guard

MANUAL = (CHECKOUT / "docs/frameworks.md").read_text()
EXAMPLES = dict(re.findall(r"<!-- file: (\w+)\.py -->\n```python\n(.*?)```", MANUAL, re.DOTALL))
LOCAL_GUARD = 'Guard(Rules.load("rules"), agent="bot")'


def for_langchain(shop: Shop) -> dict[str, Any]:
    return {"model": langchain_bots.Model(), "tools": shop.tools}


def for_openai(shop: Shop) -> dict[str, Any]:
    tools = [function_tool(tool) for tool in shop.tools]
    return {"model": openai_bot.model(), "tools": tools, "confirm": lambda name, arguments: name == "refund"}


def for_pydantic(shop: Shop) -> dict[str, Any]:
    return {"model": pydantic_bot.model(), "tools": shop.tools}


def for_claude(shop: Shop) -> dict[str, Any]:
    from claude_bot import environment, server_with

    async def ask_lee(*_question: object) -> PermissionResultAllow:
        return PermissionResultAllow()

    os.environ.update(environment(current_script.get()))
    return {"server": server_with(shop.tools), "ask_lee": ask_lee}


SHOPS: dict[str, Callable[[Shop], dict[str, Any]]] = {
    "langchain_agent": for_langchain,
    "langgraph_agent": for_langchain,
    "openai_agent": for_openai,
    "pydantic_agent": for_pydantic,
    "claude_agent": for_claude,
}


@contextlib.contextmanager
def person_approving(guard: Guard) -> Iterator[None]:
    has_ended = threading.Event()

    def approve() -> None:
        while not has_ended.wait(0.05):
            for held in guard.approvals():
                guard.approve(held.id, by="lee")

    person = threading.Thread(target=approve)
    person.start()
    try:
        yield
    finally:
        has_ended.set()
        person.join()


def test_every_example_is_run_and_is_short() -> None:
    assert (EXAMPLES.keys(), MANUAL.count("```python")) == (SHOPS.keys(), len(SHOPS))
    assert max(example.count("\n") for example in EXAMPLES.values()) < 15


@pytest.mark.filterwarnings("ignore::claude_agent_sdk.CanUseToolShadowedWarning")
@pytest.mark.parametrize("name", [pytest.param(name, marks=[in_jail] if "claude" in name else []) for name in SHOPS])
@pytest.mark.parametrize("place", ["process", "service"])
def test_an_example_allows_denies_and_holds(
    project: Project, monkeypatch: pytest.MonkeyPatch, name: str, place: str
) -> None:
    shop, guard, example = Shop(), shop_guard(project), EXAMPLES[name]
    (project.folder.parent / "rules").symlink_to(project.folder)
    monkeypatch.chdir(project.folder.parent)
    monkeypatch.setattr(os, "environ", {**os.environ})
    current_script.set(Script(TOO_LARGE, SMALL, LARGE))
    monkeypatch.setitem(sys.modules, "shop", types.SimpleNamespace(**SHOPS[name](shop)))
    assert LOCAL_GUARD in example
    if place == "service":
        example = example.replace(LOCAL_GUARD, f'Guard.connect("{project.serve().url}", agent="bot")')
    with person_approving(guard) if "guard.wait" in example else contextlib.nullcontext():
        exec(example, {"__name__": "__main__"})  # noqa: S102 - It is the manual's own text.
    # The example for a graph stops at the pause.
    resumed = [] if name == "langgraph_agent" else [("refund", 300)]
    assert (shop.ran, outcomes(project)[:3]) == ([("refund", 40), *resumed], ["deny", "allow", "hold"])
