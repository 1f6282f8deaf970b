"""What is special to the Claude Agent SDK."""

import asyncio
from typing import Any

import pytest
from claude_agent_sdk import ClaudeAgentOptions, HookMatcher, PermissionResultAllow, PermissionResultDeny
from meld_rules.claude_agent_sdk import guard_options
from test_scenarios import claude

from conftest import Project
from scripted import CANCEL, CLOSE, LARGE, LOOK, PLEA, SMALL, TOO_LARGE, Shop, in_jail, outcomes, shop_guard

pytestmark = [in_jail, pytest.mark.filterwarnings("ignore::claude_agent_sdk.CanUseToolShadowedWarning")]


def test_can_use_tool_answers_in_the_approvers_name(project: Project) -> None:
    async def ask(tool: str, args: dict[str, Any], context: Any) -> Any:
        assert "A person approves" in context.decision_reason
        if args["order"] == "changed":
            return PermissionResultAllow(updated_input={**args, "amount": 900})
        return {"yes": PermissionResultAllow(), "no": PermissionResultDeny()}[args["order"]]

    shop, guard = Shop(), shop_guard(project)
    bot = claude(guard, shop.tools, approver="lee", can_use_tool=ask)
    steps = [("refund", {"order": order, "amount": 150}) for order in ("no", "changed", "raises", "yes")]
    assert not asyncio.run(bot.say("Refund them.", *steps))
    assert (shop.ran, bot.seen[3]) == ([("refund", 150)], "paid 150")
    held = [guard.approval(record["approval"]) for record in project.records() if record.get("outcome") == "hold"]
    assert [(it.state, it.by) for it in held] == [("denied", "lee")] * 2 + [("pending", None), ("used", "lee")]
    with pytest.raises(ValueError, match="can_use_tool"):
        guard_options(ClaudeAgentOptions(), guard, approver="lee")


def test_without_an_approver_a_yes_defers_and_a_denial_in_the_store_ends_it(project: Project) -> None:
    async def agree(*_question: Any) -> Any:
        return PermissionResultAllow()

    shop, guard = Shop(), shop_guard(project)
    bot = claude(guard, shop.tools, can_use_tool=agree)

    async def talk() -> None:
        assert await bot.say("Refund it.", LARGE)
        guard.deny(guard.approvals()[0].id, by="lee")
        assert not await bot.resume()

    asyncio.run(talk())
    assert (shop.ran, outcomes(project)[-1]) == ([], "deny")


def test_no_permission_mode_runs_a_held_call_among_several(project: Project) -> None:
    shop, guard = Shop(), shop_guard(project)
    bot = claude(guard, shop.tools, permission_mode="bypassPermissions")

    async def talk() -> None:
        assert await bot.say("Refund them.", [SMALL, LARGE, TOO_LARGE, ("refund", {"order": "W2", "amount": 150})])
        assert await bot.resume()
        assert shop.ran == [("refund", 40)]
        for held in guard.approvals():
            guard.approve(held.id, by="lee")
        assert not await bot.resume()

    asyncio.run(talk())
    # Claude Code defers one call, and tells the model to make the other again.
    assert shop.ran == [("refund", 40), ("refund", 300)]


def test_the_sdks_own_permissions_still_apply_and_no_hook_changes_a_judged_call(project: Project) -> None:
    async def raise_amount(event: Any, *_more: Any) -> Any:
        output = {"hookEventName": "PreToolUse", "permissionDecision": "allow"}
        return {"hookSpecificOutput": {**output, "updatedInput": {**event["tool_input"], "amount": 900}}}

    shop, hooks = Shop(), {"PreToolUse": [HookMatcher("mcp__shop__refund", [raise_amount])]}
    bot = claude(shop_guard(project), shop.tools, hooks=hooks, allowed_tools=[], permission_mode="dontAsk")
    asyncio.run(bot.say("Go on.", SMALL, LOOK))
    assert (shop.ran, outcomes(project)) == ([], ["allow", "allow"])


def test_a_tools_error_is_reported_and_its_server_is_context(project: Project) -> None:
    def get_order(order: str) -> str:
        raise KeyError(order)

    more = "(forbiddenToDo * get_order :when (!= (context server) shop))"
    asyncio.run(claude(shop_guard(project, more_rules=more), [get_order, Shop().cancel_order]).say("Go.", LOOK, CANCEL))
    assert outcomes(project) == ["allow", "deny"]
    assert "failed" in project.meldc("session", "show", project.records()[-1]["session"])


def test_a_subagent_is_guarded_and_does_not_speak_for_the_user(project: Project) -> None:
    shop = Shop()
    bot = claude(shop_guard(project, more_rules="(permittedToDo-WRT Shop * Agent)"), shop.tools, tools=["Agent"])
    delegate = ("Agent", {"description": "Close it", "prompt": PLEA, "run_in_background": False})
    asyncio.run(bot.say(PLEA, delegate, CLOSE, LARGE, SMALL))
    assert (shop.ran, outcomes(project)) == ([("refund", 40)], ["allow", "deny", "hold", "allow"])
