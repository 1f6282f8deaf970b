"""Guards the tools of an agent of the Claude Agent SDK. It needs the extra `meld-rules[claude-agent-sdk]`."""

import copy
import dataclasses
import re
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

from claude_agent_sdk import (
    CanUseTool,
    ClaudeAgentOptions,
    HookCallback,
    HookContext,
    HookMatcher,
    PermissionResult,
    PermissionResultAllow,
    PermissionResultDeny,
    ToolPermissionContext,
)
from claude_agent_sdk.types import HookEvent

from meld_rules._adapter import DECLINED, UNJUDGED, Adapter, Attempt, Judged, log, result_of
from meld_rules._guard import Guard
from meld_rules._waiting import on_thread

__all__ = ["guard_options"]

# `can_use_tool` is asked from within the hook, and a person may take long.
_HOOK_SECONDS = 86_400
# Claude Code does not tell the end of a call that its own permissions stop.
_MAX_RUNNING = 10_000
# Claude Code sends what these tools schedule as if the user had typed it.
_PROMPTING_TOOLS = ["CronCreate", "ScheduleWakeup"]
# This comes as a prompt when a background task ends, and may hold a subagent's words.
_NOTIFICATION = "<task-notification>"
# An error like this leaves open whether the work was done.
_LOST = re.compile(r"time[ds]? ?out|connect|transport|network|cancel|abort", re.IGNORECASE)


def guard_options(
    options: ClaudeAgentOptions, guard: Guard, *, approver: str | None = None, user_messages: bool = True
) -> ClaudeAgentOptions:
    """A copy of the options, with hooks that judge each tool call. The session is Claude Code's.

    The tool `mcp__shop__refund` is the action `refund`, with `shop` as the context key `server`. An allowed call
    must still pass the SDK's own permissions.

    A held call is put to `can_use_tool`, if there is one. With `approver`, its answer also goes to the guard's
    store, in that name. A call that is still held ends the run as its `deferred_tool_use`, and is judged again when
    the session is resumed. With `user_messages=False`, prompts are not reported as `userSays`.
    """
    if approver is not None and options.can_use_tool is None:
        raise ValueError("`approver` passes on the answers of `can_use_tool`, which these options do not have")
    own = _Hooks(Adapter(guard, approver, user_messages), options)
    hooks = {event: list(matchers) for event, matchers in (options.hooks or {}).items()}
    hooks["PreToolUse"] = [
        dataclasses.replace(matcher, hooks=[_hook_keeping_input(hook) for hook in matcher.hooks])
        for matcher in hooks.get("PreToolUse", [])
    ]
    added: dict[HookEvent, HookMatcher] = {
        "PreToolUse": HookMatcher(hooks=[own.before_tool], timeout=_HOOK_SECONDS, on_failure="block"),
        "PostToolUse": HookMatcher(hooks=[own.after_tool]),
        "PostToolUseFailure": HookMatcher(hooks=[own.after_failure]),
        "UserPromptSubmit": HookMatcher(hooks=[own.on_prompt], on_failure="block"),
    }
    for event, matcher in added.items():
        hooks.setdefault(event, []).append(matcher)
    return dataclasses.replace(
        options,
        hooks=hooks,
        can_use_tool=options.can_use_tool and _callback_keeping_input(options.can_use_tool),
        disallowed_tools=[*options.disallowed_tools, *(_PROMPTING_TOOLS if user_messages else [])],
    )


class _Hooks:
    def __init__(self, adapter: Adapter, options: ClaudeAgentOptions) -> None:
        self._adapter = adapter
        self._ask = options.can_use_tool and _callback_keeping_input(options.can_use_tool)
        self._servers = set(options.mcp_servers) if isinstance(options.mcp_servers, Mapping) else set()
        self._running: OrderedDict[tuple[str, str], Judged] = OrderedDict()

    async def on_prompt(self, event: Any, _id: str | None, _context: HookContext) -> Any:
        if not event.get("agent_id") and _NOTIFICATION not in event["prompt"]:
            await self._adapter.hear_async([(None, event["prompt"])], event["session_id"], event)
        return {}

    async def before_tool(self, event: Any, _id: str | None, _context: HookContext) -> Any:
        attempt = self._attempt(event)
        if attempt is None:
            return _decision("deny", UNJUDGED)
        judged = await self._adapter.judge_async(attempt)
        has_said_yes = False
        if judged.pause is not None and self._ask is not None:
            has_said_yes = await self._put_to_person(self._ask, event, judged.text, judged.pause["approval"])
            if not has_said_yes:
                return _decision("deny", DECLINED)
            judged = await self._adapter.judge_async(attempt)
        # Only the main agent's run can be resumed at a call.
        if judged.pause is not None and not event.get("agent_id"):
            return _decision("defer", judged.text)
        if not judged:
            return _decision("deny", judged.text)
        self._running[event["session_id"], event["tool_use_id"]] = judged
        if len(self._running) > _MAX_RUNNING:
            self._running.popitem(last=False)
        # "allow" skips the SDK's own question, so it is given only where that has just been answered.
        return _decision("allow", judged.text) if has_said_yes else {}

    async def after_tool(self, event: Any, _id: str | None, _context: HookContext) -> Any:
        if judged := self._running.pop((event["session_id"], event["tool_use_id"]), None):
            if event["tool_input"].get("run_in_background"):
                return {}
            await self._adapter.report_async(judged, "ok", result_of(event["tool_response"]))
        return {}

    async def after_failure(self, event: Any, _id: str | None, _context: HookContext) -> Any:
        if judged := self._running.pop((event["session_id"], event["tool_use_id"]), None):
            may_have_run = event.get("is_interrupt") or _LOST.search(event["error"])
            await self._adapter.report_async(judged, "unknown" if may_have_run else "failed")
        return {}

    async def _put_to_person(self, ask: CanUseTool, event: Any, reason: str, approval: str) -> bool:
        context = ToolPermissionContext(
            tool_use_id=event["tool_use_id"], agent_id=event.get("agent_id"), decision_reason=reason
        )
        says_yes = isinstance(await ask(event["tool_name"], event["tool_input"], context), PermissionResultAllow)
        await on_thread(lambda: self._adapter.answer(approval, approves=says_yes))
        return says_yes

    def _attempt(self, event: Any) -> Attempt | None:
        name, args, session = event["tool_name"], event["tool_input"], event["session_id"]
        if not name.startswith("mcp__"):
            return Attempt(name, args, session, event)
        rest = name.removeprefix("mcp__")
        # Both a server's name and a tool's may hold two underscores.
        readings = [(rest[:at], rest[at + 2 :]) for at in range(len(rest)) if rest.startswith("__", at)]
        readings = [reading for reading in readings if reading[0] in self._servers] or readings
        if len(readings) != 1:
            log.error("a call of %r is denied, since its server is not clear; name it in `mcp_servers`", name)
            return None
        server, tool = readings[0]
        return Attempt(tool, args, session, event, {"server": server})


def _decision(decision: str, reason: str) -> dict[str, Any]:
    output = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": output}


def _is_changed(tool: str, given: object, updated: object) -> bool:
    """The guard judges the arguments that the model gave, so no others may reach the tool."""
    # That tool takes the user's answers in this way.
    if updated is None or updated == given or tool == "AskUserQuestion":
        return False
    log.error("a call of %r is denied, since a hook or `can_use_tool` changed the arguments that were judged", tool)
    return True


def _hook_keeping_input(hook: HookCallback) -> HookCallback:
    async def checked(event: Any, id: str | None, context: HookContext) -> Any:
        output: Any = await hook(copy.deepcopy(event), id, context)
        updated = (output or {}).get("hookSpecificOutput", {}).get("updatedInput")
        return _decision("deny", UNJUDGED) if _is_changed(event["tool_name"], event["tool_input"], updated) else output

    return checked


def _callback_keeping_input(ask: CanUseTool) -> CanUseTool:
    async def checked(tool: str, given: dict[str, Any], context: ToolPermissionContext) -> PermissionResult:
        shown = copy.deepcopy(given)
        answer = await ask(tool, shown, context)
        if not isinstance(answer, PermissionResultAllow):
            return answer
        updated = shown if answer.updated_input is None else answer.updated_input
        if _is_changed(tool, given, updated):
            return PermissionResultDeny(message=UNJUDGED)
        return dataclasses.replace(answer, updated_input=updated)

    return checked
