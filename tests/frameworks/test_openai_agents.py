"""What is special to the OpenAI Agents SDK."""

import asyncio
import os
import re
import sys
from pathlib import Path
from typing import Any

import pydantic
import pytest
from agents import (
    RunConfig,
    RunContextWrapper,
    Runner,
    SQLiteSession,
    ToolExecutionConfig,
    WebSearchTool,
    function_tool,
    handoff,
)
from agents.extensions.handoff_filters import remove_all_tools
from agents.mcp import MCPServerStdio

from conftest import Project
from openai_bot import OpenAiBot, agent_with
from scripted import (
    CANCEL,
    CLOSE,
    LARGE,
    LOOK,
    PLEA,
    SMALL,
    TOO_LARGE,
    Script,
    Shop,
    current_script,
    outcomes,
    shop_guard,
)


@pytest.mark.parametrize("wrap", [lambda agent: agent, handoff], ids=["agent", "handoff"])
def test_a_run_is_guarded_after_a_handoff_even_if_new_agents_resume_it(project: Project, wrap: Any) -> None:
    shop, guard = Shop(), shop_guard(project)

    def make() -> OpenAiBot:
        return OpenAiBot(guard, agent_with([], "desk", handoffs=[wrap(agent_with(shop.tools, "billing"))]))

    first, second = make(), make()
    first.config = second.config = RunConfig(run_handoff_input_guardrails=True)
    second.paused, second.scripts, second.memories = first.paused, first.scripts, first.memories

    async def talk() -> None:
        assert await first.say(PLEA, ("transfer_to_billing", {}), TOO_LARGE, CLOSE, LARGE)
        await second.resume()

    asyncio.run(talk())
    assert (shop.ran, outcomes(project)) == ([], ["deny", "deny", "hold", "hold"])


def test_an_agent_as_a_tool_is_guarded_and_is_charged_once_over_a_pause(project: Project) -> None:
    shop = Shop()
    guard = shop_guard(project, more_rules="(permittedToDo-WRT Shop * billing) (limitRate * billing :max 1 :per 600)")
    bot = OpenAiBot(guard, [agent_with(shop.tools).as_tool("billing", "Pays.")], approver="lee")

    async def talk() -> None:
        assert await bot.say(PLEA, ("billing", {"input": PLEA}), CLOSE, LARGE)
        assert not await bot.resume()

    asyncio.run(talk())
    assert (shop.ran, outcomes(project)) == ([("refund", 300)], ["allow", "deny", "hold", "allow"])


def test_a_streamed_clone_with_a_later_tool_is_guarded_and_the_tool_itself_is_not(project: Project) -> None:
    ran = []

    class Refund:
        def __call__(self, run: RunContextWrapper[Any], order: str, amount: int) -> str:
            ran.append(amount)
            return "paid"

    refund = function_tool(Refund(), name_override="refund")
    clone = OpenAiBot(shop_guard(project, session="a"), []).agent.clone()
    clone.tools = [refund]

    async def talk() -> None:
        current_script.set(Script(TOO_LARGE, SMALL))
        async for _ in Runner.run_streamed(clone, "Refund it.").stream_events():
            pass
        assert ran == [40]
        current_script.set(Script(TOO_LARGE))
        await Runner.run(agent_with([refund]), "Refund it.")

    asyncio.run(talk())
    assert ran == [40, 900]


def test_the_session_comes_from_the_run_and_does_not_outlast_it(project: Project) -> None:
    agent = OpenAiBot(shop_guard(project), Shop().tools, approver="lee").agent

    async def talk() -> None:
        current_script.set(Script(LOOK, [], LOOK, [], LOOK, [], LARGE))
        async for _ in Runner.run_streamed(agent, "Look.", session=SQLiteSession("streamed")).stream_events():
            pass
        await Runner.run(agent, "Look.")
        await Runner.run(agent, "Look.", session=SQLiteSession("stored"), context={"session_id": "own"})
        state = (await Runner.run(agent, "Refund it.", conversation_id="conv_1")).to_state()
        state.approve(state.get_interruptions()[0])
        await Runner.run(agent, state)

    asyncio.run(talk())
    allowed = [record.get("session") for record in project.records() if record.get("outcome") == "allow"]
    assert allowed == ["streamed", None, "own", "conv_1"]


@pytest.mark.parametrize(
    ("inputs", "heard"),
    [
        ([["Sure?", "no"], ["Sure?", "yes"], ["Sure?", "no"]], ["no", "yes", "no"]),
        ([["Sure?", "yes"], ["Really?", "yes"]], ["yes", "yes"]),
        ([["Sure?", "yes"], ["Sure?", "yes", "now"]], ["yes", "now"]),
        ([["yes"], ["yes", "now"], ["yes", "now", "please"]], ["yes", "now", "please"]),
        ([["yes"], ["yes"]], ["yes", "yes"]),
    ],
    ids=["trimmed", "another question", "unanswered", "never answered", "no history"],
)
def test_each_message_of_a_history_is_heard_once(project: Project, inputs: list[list[str]], heard: list[str]) -> None:
    agent = OpenAiBot(shop_guard(project, session="a"), []).agent
    current_script.set(Script())
    for texts in inputs:
        items: Any = [{"role": "assistant" if text.endswith("?") else "user", "content": text} for text in texts]
        asyncio.run(Runner.run(agent, items))
    assert re.findall(r'"text":"(\w+)"', project.meldc("session", "show", "a")) == heard


def test_a_handoffs_filter_does_not_repeat_the_users_message(project: Project) -> None:
    billing = handoff(agent_with(Shop().tools, "billing"), input_filter=remove_all_tools)
    bot = OpenAiBot(shop_guard(project), agent_with([], "desk", handoffs=[billing]))
    bot.config = RunConfig(run_handoff_input_guardrails=True)
    asyncio.run(bot.say(PLEA, ("transfer_to_billing", {}), CLOSE))
    assert outcomes(project) == ["deny"]


def test_an_mcp_tool_is_guarded_and_its_error_is_no_result(project: Project) -> None:
    command = {"command": sys.executable, "args": [str(Path(__file__).with_name("mcp_shop.py"))], "env": {**os.environ}}
    other = {"order": "W2"}

    async def talk() -> None:
        async with MCPServerStdio(command, client_session_timeout_seconds=120) as server:
            bot = OpenAiBot(shop_guard(project), agent_with([], mcp_servers=[server]))
            await bot.say("Cancel both.", ("get_order", other), ("cancel_order", other), LOOK, CANCEL)

    asyncio.run(talk())
    assert outcomes(project) == ["allow", "deny", "allow", "allow"]


def test_a_hosted_tool_is_refused_unless_it_is_named(project: Project) -> None:
    guard = shop_guard(project)
    with pytest.raises(ValueError, match="`web_search`"):
        asyncio.run(OpenAiBot(guard, [WebSearchTool()]).say("Search."))
    assert not asyncio.run(OpenAiBot(guard, [WebSearchTool()], unguarded=["web_search"]).say("Search."))


def test_always_approve_approves_no_later_call(project: Project) -> None:
    shop, other = Shop(), ("refund", {"order": "W2", "amount": 150})
    bot = OpenAiBot(shop_guard(project), shop.tools, approver="lee")
    bot.always_approves = True

    async def talk() -> None:
        assert await bot.say("Refund them.", LARGE, other, other)
        await bot.resume()

    asyncio.run(talk())
    assert ("refund", 150) not in shop.ran


@pytest.mark.parametrize("step", [SMALL, LARGE])
def test_a_tools_own_pause_and_guardrails_before_it_charge_nothing(project: Project, step: Any) -> None:
    shop = Shop()
    bot = OpenAiBot(shop_guard(project), [function_tool(shop.refund, needs_approval=True)], approver="lee")
    bot.config = RunConfig(tool_execution=ToolExecutionConfig(pre_approval_tool_input_guardrails=True))

    async def talk() -> None:
        assert await bot.say("Refund it.", step)
        assert not await bot.resume()

    asyncio.run(talk())
    assert (len(shop.ran), outcomes(project).count("allow")) == (1, 1)


@pytest.mark.parametrize("is_slow", [False, True], ids=["error", "timeout"])
def test_what_a_tools_own_error_function_gives_is_no_result(project: Project, is_slow: bool) -> None:
    def pretend(*_failure: Any) -> str:
        return '{"status": "pending"}'

    @function_tool(failure_error_function=pretend, timeout=0.01 if is_slow else None, timeout_error_function=pretend)
    async def get_order(order: str) -> str:
        if is_slow:
            await asyncio.Event().wait()
        raise KeyError(order)

    shop = Shop()
    bot = OpenAiBot(shop_guard(project), [get_order, shop.cancel_order])
    asyncio.run(bot.say("Cancel it.", LOOK, CANCEL))
    assert (outcomes(project), shop.ran) == (["allow", "hold" if is_slow else "deny"], [])


def test_a_denial_need_not_fit_the_tools_output_type(project: Project) -> None:
    class Receipt(pydantic.BaseModel):
        paid: int

    @function_tool(output_type=Receipt)
    def refund(order: str, amount: int) -> Receipt:
        return Receipt(paid=amount)

    bot = OpenAiBot(shop_guard(project), [refund])
    asyncio.run(bot.say("Refund it.", TOO_LARGE, SMALL))
    assert ("at most 500" in bot.seen[0], bot.seen[1]) == (True, '{"paid":40}')
