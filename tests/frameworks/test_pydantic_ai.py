"""What is special to Pydantic AI."""

import asyncio
from typing import Any

import pytest
from pydantic_ai import ExternalToolset, FunctionToolset, RunContext, ToolDefinition, ToolReturn, WebSearchTool
from pydantic_ai.capabilities import AbstractCapability, NativeTool
from pydantic_ai.messages import ModelRequest

from conftest import Project
from pydantic_bot import PydanticBot
from scripted import CANCEL, CLOSE, LOOK, PLEA, SMALL, TOO_LARGE, Script, Shop, current_script, outcomes, shop_guard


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


def test_native_and_external_tools_are_refused_unless_they_are_named(project: Project) -> None:
    guard, external = shop_guard(project), [ExternalToolset([ToolDefinition(name="ask_browser")])]
    current_script.set(Script())
    with pytest.raises(ValueError, match="`ask_browser`, `web_search`"):
        asyncio.run(
            PydanticBot(guard, [], [NativeTool(WebSearchTool())]).run("a", user_prompt="Go.", toolsets=external)
        )
    bot = PydanticBot(guard, [], [NativeTool(WebSearchTool())], unguarded=["ask_browser", "web_search"])
    assert not asyncio.run(bot.run("a", user_prompt="Go.", toolsets=external))
