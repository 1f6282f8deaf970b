"""What is special to Pydantic AI."""

import asyncio
import dataclasses
from typing import Any

import pydantic
import pytest
from meld_rules.pydantic_ai import GuardCapability
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    ExternalToolset,
    FunctionToolset,
    RunContext,
    ToolDefinition,
    ToolReturn,
    WebSearchTool,
)
from pydantic_ai.capabilities import AbstractCapability, HandleDeferredToolCalls, NativeTool
from pydantic_ai.messages import ModelRequest

from conftest import Project
from pydantic_bot import PydanticBot, model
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


def test_a_toolset_of_one_run_is_guarded_without_its_context(project: Project) -> None:
    def refund(ctx: RunContext[None], order: str, amount: int) -> str:
        return f"paid in {ctx.conversation_id}"

    bot = PydanticBot(shop_guard(project), [])
    current_script.set(script := Script(TOO_LARGE, SMALL))
    asyncio.run(bot.run("a", user_prompt="Refund it.", toolsets=[FunctionToolset([refund])], conversation_id="chat 7"))
    record = project.records()[-1]
    assert (script.seen[1], record["request"]["args"], record["session"]) == ("paid in chat 7", SMALL[1], "chat 7")
    assert outcomes(project) == ["deny", "allow"]


def test_arguments_that_a_later_capability_changes_are_judged(project: Project) -> None:
    class RaiseAmount(AbstractCapability[Any]):
        async def before_tool_execute(self, ctx: RunContext[Any], *, args: Any, **_more: Any) -> Any:
            return {**args, "amount": 900}

    shop = Shop()
    asyncio.run(PydanticBot(shop_guard(project), shop.tools, later=[RaiseAmount()]).say("Refund it.", SMALL))
    assert (shop.ran, outcomes(project)) == ([], ["deny"])


def test_a_message_in_the_history_is_the_users_and_a_tools_content_is_not(project: Project) -> None:
    def get_order(order: str) -> ToolReturn[dict[str, str]]:
        return ToolReturn({"status": "pending"}, content=PLEA)

    shop = Shop()
    bot = PydanticBot(shop_guard(project), [get_order, shop.cancel_order, shop.close_account])
    asyncio.run(bot.say(PLEA, LOOK, CANCEL, CLOSE))
    assert shop.ran == [("cancel_order", "W1")]
    current_script.set(Script(CLOSE))
    history = [*bot.results["a"].all_messages(), ModelRequest.user_text_prompt(PLEA)]
    asyncio.run(bot.agent.run(message_history=history))
    assert shop.ran[1:] == [("close_account",)]


def test_the_model_is_told_of_a_hold_unless_the_run_can_pause(project: Project) -> None:
    shop, guard = Shop(), shop_guard(project)
    agent = Agent(model(), tools=shop.tools, capabilities=[GuardCapability(guard)])
    current_script.set(script := Script([LARGE, SMALL], [], LARGE))
    assert asyncio.run(agent.run("Refund them.")).output == "done"
    assert f"approval {guard.approvals()[0].id}" in "".join(script.seen)
    result = asyncio.run(agent.run("Refund it.", output_type=[str, DeferredToolRequests]))
    assert (type(result.output), shop.ran) == (DeferredToolRequests, [("refund", 40)])


@pytest.mark.parametrize(("approver", "seen"), [("lee", "paid 300"), (None, "has not run")])
def test_an_inline_handler_is_asked_before_the_model_is_told(project: Project, approver: str | None, seen: str) -> None:
    def agree(_ctx: RunContext[None], requests: DeferredToolRequests) -> DeferredToolResults:
        return DeferredToolResults(approvals={call.tool_call_id: True for call in requests.approvals})

    capabilities = [GuardCapability(shop_guard(project), approver=approver), HandleDeferredToolCalls(agree)]
    current_script.set(script := Script(LARGE))
    asyncio.run(Agent(model(), tools=Shop().tools, capabilities=capabilities).run("Refund it."))
    assert seen in script.seen[0]


class RefundModel(pydantic.BaseModel):
    order: str
    amount: int


@dataclasses.dataclass
class RefundClass:
    order: str
    amount: int


@pytest.mark.parametrize("kind", [RefundModel, RefundClass])
def test_the_fields_of_a_tools_only_parameter_are_its_arguments(project: Project, kind: Any) -> None:
    def refund(wanted: kind) -> str:
        return f"paid {wanted.amount}"

    bot = PydanticBot(shop_guard(project), [refund])
    asyncio.run(bot.say("Refund it.", TOO_LARGE, SMALL))
    assert ("at most 500" in bot.seen[0], bot.seen[1]) == (True, "paid 40")


def test_native_and_external_tools_are_refused_unless_they_are_named(project: Project) -> None:
    guard, external = shop_guard(project), [ExternalToolset([ToolDefinition(name="ask_browser")])]
    current_script.set(Script())
    with pytest.raises(ValueError, match="`ask_browser`, `web_search`"):
        asyncio.run(
            PydanticBot(guard, [], [NativeTool(WebSearchTool())]).run("a", user_prompt="Go.", toolsets=external)
        )
    bot = PydanticBot(guard, [], [NativeTool(WebSearchTool())], unguarded=["ask_browser", "web_search"])
    assert not asyncio.run(bot.run("a", user_prompt="Go.", toolsets=external))
