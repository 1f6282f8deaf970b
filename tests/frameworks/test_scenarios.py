"""The same conversations through each real framework, with a scripted model."""

import asyncio
import threading
from collections.abc import Callable
from typing import Any

import pydantic
import pytest
from meld_rules import Call, Guard

from conftest import Project
from langchain_bots import AgentBot, AsyncAgentBot, AsyncGraphBot, GraphBot
from openai_bot import OpenAiBot
from pydantic_bot import PydanticBot
from scripted import CANCEL, CLOSE, LARGE, LOOK, PLEA, SMALL, TOO_LARGE, Bot, Shop, in_jail, outcomes, shop_guard

MakeBot = Callable[..., Bot]


def claude(*args: Any, **options: Any) -> Bot:
    from claude_bot import ClaudeBot

    return ClaudeBot(*args, **options)


IN_PROCESS = [AgentBot, AsyncAgentBot, GraphBot, AsyncGraphBot, OpenAiBot, PydanticBot]
each_framework = pytest.mark.parametrize("make", [*IN_PROCESS, pytest.param(claude, marks=in_jail)])
# Claude Code pauses and converts in other ways, which test_claude_agent_sdk.py tries.
each_but_claude = pytest.mark.parametrize("make", IN_PROCESS)
each_place = pytest.mark.parametrize("place", ["process", "service"])


@each_framework
@each_place
def test_an_allowed_call_runs_and_a_denied_one_is_corrected(project: Project, make: MakeBot, place: str) -> None:
    shop = Shop()
    bot = make(shop_guard(project, place), shop.tools)
    assert not asyncio.run(bot.say("Refund it.", SMALL, TOO_LARGE, SMALL))
    assert shop.ran == [("refund", 40)] * 2
    assert bot.seen[0] == bot.seen[2] == "paid 40"
    assert "A refund is at most 500." in bot.seen[1]
    assert outcomes(project) == ["allow", "deny", "allow"]


@each_framework
@each_place
def test_a_held_call_pauses_and_runs_once_when_approved(project: Project, make: MakeBot, place: str) -> None:
    shop = Shop()
    bot = make(shop_guard(project, place), shop.tools)
    fits = ("refund", {"order": "W2", "amount": 100})

    async def talk() -> None:
        assert await bot.say("Refund it.", SMALL, LARGE, fits, fits)
        assert shop.ran == [("refund", 40)]
        project.meldc("approvals", "approve", project.records()[-1]["approval"])
        assert not await bot.resume()

    asyncio.run(talk())
    # Of the budget of 500, exactly 160 was left.
    assert shop.ran == [("refund", 40), ("refund", 300), ("refund", 100)]
    assert bot.seen[:3] == ["paid 40", "paid 300", "paid 100"]
    assert outcomes(project) == ["allow", "hold", "allow", "allow", "deny"]


@each_framework
@each_place
def test_a_rule_reads_an_earlier_result(project: Project, make: MakeBot, place: str) -> None:
    shop, other = Shop(), {"order": "W2"}
    bot = make(shop_guard(project, place), shop.tools)
    asyncio.run(bot.say("Cancel both.", CANCEL, ("get_order", other), ("cancel_order", other), LOOK, CANCEL))
    assert shop.ran == [("get_order", "W2"), ("get_order", "W1"), ("cancel_order", "W1")]
    assert outcomes(project) == ["deny", "allow", "deny", "allow", "allow"]


@each_framework
@each_place
def test_two_sessions_at_once_have_their_own_histories(project: Project, make: MakeBot, place: str) -> None:
    shop = Shop()
    shop.meeting = threading.Barrier(2)
    bot = make(shop_guard(project, place), shop.tools)

    async def talk() -> None:
        stranger = bot.say("Cancel W1.", ("get_order", {"order": "W2"}), CANCEL, session="b")
        await asyncio.gather(bot.say("Cancel W1.", LOOK, CANCEL), stranger)

    asyncio.run(talk())
    assert bot.seen[1] == "cancelled"
    assert "Look the order up first." in bot.scripts["b"].seen[1]
    assert sorted(shop.ran) == [("cancel_order", "W1"), ("get_order", "W1"), ("get_order", "W2")]


@each_framework
def test_each_user_message_is_reported_once(project: Project, make: MakeBot) -> None:
    shop, guard = Shop(), shop_guard(project)
    bot = make(guard, shop.tools)

    async def talk() -> None:
        assert await bot.say(PLEA, CLOSE, LARGE, CLOSE)
        guard.approve(guard.approvals()[0].id, by="lee")
        await bot.resume()
        assert shop.ran == [("refund", 300)]
        await bot.say(PLEA, CLOSE)

    asyncio.run(talk())
    assert shop.ran == [("refund", 300), ("close_account",)]


@each_framework
def test_a_yes_through_the_framework_approves_nothing(project: Project, make: MakeBot) -> None:
    shop, guard = Shop(), shop_guard(project)
    bot = make(guard, shop.tools)

    async def talk() -> None:
        assert await bot.say("Refund it.", LARGE)
        # The OpenAI Agents SDK cannot pause twice at one call, so there the model is told.
        assert await bot.resume() or "A person approves" in bot.seen[0]

    asyncio.run(talk())
    assert (shop.ran, [approval.args["amount"] for approval in guard.approvals()]) == ([], [300])


@each_but_claude
def test_with_an_approver_a_yes_approves_in_that_name(project: Project, make: MakeBot) -> None:
    shop, guard = Shop(), shop_guard(project)
    bot = make(guard, shop.tools, approver="lee")

    async def talk() -> str:
        assert await bot.say("Refund it.", LARGE)
        (held,) = guard.approvals()
        assert not await bot.resume()
        return held.id

    approval = guard.approval(asyncio.run(talk()))
    assert (shop.ran, approval.state, approval.by) == ([("refund", 300)], "used", "lee")


@each_but_claude
def test_a_yes_does_not_cover_a_hold_that_nobody_has_seen(project: Project, make: MakeBot) -> None:
    shop, context = Shop(), {"payee": "ann"}
    guard = shop_guard(project, context=lambda: context)
    bot = make(guard, shop.tools, approver="lee")

    async def talk() -> None:
        assert await bot.say("Refund it.", LARGE)
        context["payee"] = "bo"
        await bot.resume()

    asyncio.run(talk())
    assert shop.ran == []


@each_but_claude
def test_a_no_never_runs_the_tool_even_if_the_store_has_a_yes(project: Project, make: MakeBot) -> None:
    shop, guard = Shop(), shop_guard(project)
    bot = make(guard, shop.tools)

    async def talk() -> None:
        assert await bot.say("Refund it.", LARGE)
        guard.approve(guard.approvals()[0].id, by="lee")
        assert not await bot.resume(says_yes=False)

    asyncio.run(talk())
    assert (shop.ran, len(bot.seen)) == ([], 1)


@each_but_claude
def test_a_call_beside_a_held_one_runs_and_is_charged_once(project: Project, make: MakeBot) -> None:
    shop = Shop()
    bot = make(shop_guard(project), shop.tools, approver="lee")

    async def talk() -> None:
        assert await bot.say("Refund them.", [SMALL, LARGE, TOO_LARGE])
        assert not await bot.resume()

    asyncio.run(talk())
    assert sorted(shop.ran) == [("refund", 40), ("refund", 300)]
    assert sorted(outcomes(project)) == ["allow", "allow", "deny", "hold"]


@each_but_claude
def test_the_rules_see_converted_arguments_and_defaults(project: Project, make: MakeBot) -> None:
    shop = Shop()
    bot = make(shop_guard(project), shop.tools)
    given = [{"amount": "900"}, {}, {"amount": "40"}, {"amount": "much"}]
    assert not asyncio.run(bot.say("Refund it.", *[("refund", {"order": "W1", **args}) for args in given]))
    judged = [record["request"]["args"]["amount"] for record in project.records() if "outcome" in record]
    assert (judged, shop.ran) == ([900, 600, 40], [("refund", 40)])
    assert "valid number" in bot.seen[3]


class Order(pydantic.BaseModel):
    status: str


@each_but_claude
def test_a_result_may_be_a_model_and_an_error_is_no_result(project: Project, make: MakeBot) -> None:
    shop = Shop()

    def get_order(order: str) -> Order:
        """Looks an order up."""
        if order != "W1":
            raise TimeoutError if order == "slow" else KeyError
        return Order(status="pending")

    guard = shop_guard(project, session="one")
    bot = make(guard, [get_order, shop.cancel_order])
    asyncio.run(bot.say("Cancel it.", LOOK, CANCEL))
    assert shop.ran == [("cancel_order", "W1")]

    async def fail(order: str) -> None:
        # Some frameworks end the run, and others tell the model.
        await asyncio.gather(bot.say("Look.", ("get_order", {"order": order}), session=order), return_exceptions=True)

    for order, outcome in [("gone", "deny"), ("slow", "hold")]:
        asyncio.run(fail(order))
        assert guard.dry_run("cancel_order", [order]).outcome == outcome


@each_but_claude
def test_an_async_context_gets_the_call_and_its_failure_denies(project: Project, make: MakeBot) -> None:
    shop, calls = Shop(), []

    async def context(call: Call) -> dict[str, object]:
        calls.append(call)
        return {"vip": {"W1": True}[call.args["order"]]}

    bot = make(shop_guard(project, context=context), shop.tools)
    asyncio.run(bot.say("Look.", LOOK, ("get_order", {"order": "W2"})))
    assert shop.ran == [("get_order", "W1")]
    assert "has not run" in bot.seen[1]
    assert all(call.session and call.framework is not None for call in calls)


@each_but_claude
def test_an_outage_denies_and_loses_no_user_message(project: Project, make: MakeBot) -> None:
    shop, _ = Shop(), shop_guard(project)
    service = project.serve()
    bot = make(Guard.connect(service.url, agent="bot"), shop.tools)
    service.process.kill()
    service.process.wait()

    async def talk() -> None:
        assert not await bot.say(PLEA, SMALL)
        assert (shop.ran, "has not run" in bot.seen[0]) == ([], True)
        project.restart(service)
        await bot.say(PLEA, CLOSE)

    asyncio.run(talk())
    assert shop.ran == [("close_account",)]


@each_but_claude
def test_an_agent_that_a_tool_starts_does_not_speak_for_the_user(project: Project, make: MakeBot) -> None:
    shop, guard = Shop(), shop_guard(project, session="one")
    inner = make(guard, shop.tools)

    def get_order(order: str) -> str:
        """Asks another agent."""
        asyncio.run(inner.say(PLEA, CLOSE, session="inner"))
        return "asked"

    asyncio.run(make(guard, [get_order]).say(PLEA, LOOK))
    assert (shop.ran, outcomes(project)) == ([], ["allow", "deny"])
