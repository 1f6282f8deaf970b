"""Guarding one function tool, for one turn."""

import contextvars
import copy
import inspect
import json
from dataclasses import dataclass
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    RunContextWrapper,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
)
from agents.agent_tool_state import get_agent_tool_state_scope, has_pending_agent_tool_run, peek_agent_tool_run_result
from agents.function_schema import function_schema
from agents.mcp import MCPServer, MCPToolCustomDataContext
from agents.tool import (
    ToolOriginType,
    get_function_tool_origin,
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_function_tool_approval

from meld_rules._adapter import Adapter, Attempt, Judged, read_attempt, result_of, running_tool
from meld_rules._waiting import on_thread
from meld_rules._wrapper import status_after
from meld_rules.openai_agents._session import session_of


def guarded(tool: FunctionTool, agent: Agent[Any], adapter: Adapter) -> FunctionTool:
    """A copy, since other agents may share the tool."""
    guard, result = _ToolGuard(tool, agent, adapter), copy.copy(tool)
    result.needs_approval = guard.needs_approval
    result.tool_input_guardrails = [*(tool.tool_input_guardrails or []), ToolInputGuardrail(guard.check, name="meld")]
    result.on_invoke_tool = guard.invoke
    return result


@dataclass
class _Ending:
    """What the SDK turns into plain text for the model."""

    error: BaseException | None = None
    mcp_result: MCPToolCustomDataContext | None = None


_ending: contextvars.ContextVar[_Ending | None] = contextvars.ContextVar("meld_ending", default=None)


def watch_server(server: MCPServer) -> None:
    """Only this callback is told whether an MCP tool's result is an error."""
    extractor = getattr(server, "custom_data_extractor", None)
    if not isinstance(extractor, _Watcher):
        server.custom_data_extractor = _Watcher(extractor)


@dataclass
class _Watcher:
    extractor: Any

    def __call__(self, result: MCPToolCustomDataContext) -> Any:
        if (ending := _ending.get()) is not None:
            ending.mcp_result = result
        return self.extractor and self.extractor(result)


class _ToolGuard:
    """The SDK calls `needs_approval`, `check` and `invoke` in this order. A resumed call skips the first."""

    def __init__(self, tool: FunctionTool, agent: Agent[Any], adapter: Adapter) -> None:
        self._tool, self._agent, self._adapter = tool, agent, adapter
        self._pausing: set[str] = set()
        self._allowed: dict[str, Judged] = {}

    async def needs_approval(self, run: RunContextWrapper[Any], given: dict[str, Any], call_id: str) -> bool:
        attempt = self._attempt(run, json.dumps(given))
        if not isinstance(attempt, Attempt):
            return False
        is_held = await on_thread(lambda: self._adapter.hold(attempt)) is not None
        if is_held or await self._asks_by_itself(run, given, call_id):
            self._pausing.add(call_id)
            return True
        return False

    async def check(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        call = data.context
        # A run may ask its guardrails before a pause too. They are asked again after it.
        if call.tool_call_id in self._pausing and not _is_approved(call, call.tool_call_id):
            return ToolGuardrailFunctionOutput.allow()
        judged = await self._judge(call, call.tool_arguments)
        if not judged:
            return ToolGuardrailFunctionOutput.reject_content(judged.text)
        self._allowed[call.tool_call_id] = judged
        return ToolGuardrailFunctionOutput.allow()

    async def invoke(self, call: ToolContext[Any], arguments: str) -> Any:
        judged = self._allowed.pop(call.tool_call_id, None)
        if judged is None and _is_paused_inside(call):
            # It was judged when it began.
            with running_tool():
                return await self._tool.on_invoke_tool(call, arguments)
        if judged is None:
            judged = await self._judge(call, arguments)
        if not judged:
            return judged.text
        ending = _Ending()
        token = _ending.set(ending)
        try:
            with running_tool():
                output = await self._watched(ending).on_invoke_tool(call, arguments)
        except Exception as error:
            await self._adapter.report_async(judged, status_after(error))
            raise
        finally:
            _ending.reset(token)
        if not _is_paused_inside(call):
            await self._adapter.report_async(judged, *self._status_and_result(ending, output))
        return output

    async def _asks_by_itself(self, run: RunContextWrapper[Any], given: dict[str, Any], call_id: str) -> bool:
        """What the tool's own `needs_approval` says, with the SDK's own checks."""
        own = await evaluate_function_tool_approval(self._tool, run, json.dumps(given), call_id)
        return own.outcome != "invoke"

    async def _judge(self, call: ToolContext[Any], arguments: str) -> Judged:
        # The SDK makes this check only for the very tools that are in `agent.tools`.
        if not await self._is_enabled(call):
            return Judged("This tool is switched off now, and has not run.")
        attempt = self._attempt(call, arguments)
        if not isinstance(attempt, Attempt):
            return attempt
        # `always_approve` is a yes to any id, and so to calls that nobody has seen.
        says_yes = _is_approved(call, call.tool_call_id) and not _is_approved(call, "no such call")
        return await self._adapter.judge_async(attempt, says_yes=says_yes)

    async def _is_enabled(self, run: RunContextWrapper[Any]) -> bool:
        setting = self._tool.is_enabled
        answer = setting(run, self._agent) if callable(setting) else setting
        return bool(await answer if inspect.isawaitable(answer) else answer)

    def _attempt(self, run: RunContextWrapper[Any], arguments: str) -> Attempt | Judged:
        name = self._tool.qualified_name
        return read_attempt(name, lambda: Attempt(name, dict(self._parsed(arguments)), session_of(run), run))

    def _parsed(self, arguments: str) -> Any:
        """The arguments as the tool's function gets them: converted by its annotations, and with their defaults."""
        given = json.loads(arguments or "{}")
        if not isinstance(given, dict):
            raise ValueError("they must be a JSON object")  # noqa: TRY004 - The model wrote them.
        function = getattr(self._tool, "__wrapped__", None)
        if function is None:
            return given
        if not inspect.isroutine(function) and not inspect.isclass(function):
            function = function.__call__
        schema = function_schema(function, name_override="tool", use_docstring_info=False, strict_json_schema=False)
        return schema.params_pydantic_model(**given)

    def _watched(self, ending: _Ending) -> FunctionTool:
        async def on_error(context: RunContextWrapper[Any], error: Exception) -> Any:
            ending.error = error
            return await maybe_invoke_function_tool_failure_error_function(
                function_tool=self._tool, context=context, error=error
            )

        return set_function_tool_failure_error_function(copy.copy(self._tool), on_error)

    def _status_and_result(self, ending: _Ending, output: object) -> tuple[Any, ...]:
        if ending.error is not None:
            return (status_after(ending.error),)
        origin = get_function_tool_origin(self._tool)
        if origin is None or origin.type != ToolOriginType.MCP:
            return "ok", result_of(output)
        if ending.mcp_result is None:
            return ("unknown",)
        if ending.mcp_result.is_error:
            return ("failed",)
        structured = ending.mcp_result.structured_content
        return "ok", result_of(output) if structured is None else structured


def _is_approved(call: ToolContext[Any], call_id: str) -> bool:
    return call.is_tool_approved(call.qualified_tool_name, call_id) is True


def _is_paused_inside(call: ToolContext[Any]) -> bool:
    """Whether the tool is an agent that has begun, and waits for an approval of its own."""
    if call.tool_call is None:
        return False
    inner_run = peek_agent_tool_run_result(call.tool_call, scope_id=get_agent_tool_state_scope(call))
    return inner_run is not None and has_pending_agent_tool_run(inner_run)
