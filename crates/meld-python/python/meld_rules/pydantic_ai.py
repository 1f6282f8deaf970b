"""Guards the tools of a Pydantic AI agent. It needs the extra `meld-rules[pydantic-ai]`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

from pydantic import BaseModel
from pydantic_ai import (
    ApprovalRequired,
    CallDeferred,
    DeferredToolRequests,
    DeferredToolResults,
    RunContext,
    ToolDenied,
    ToolReturn,
)
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, HandleDeferredToolCalls
from pydantic_ai.messages import ModelRequest, SystemPromptPart, TextContent, UserPromptPart
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

from meld_rules._adapter import Adapter, Attempt, Message, result_of, running_tool
from meld_rules._guard import Guard
from meld_rules._wrapper import status_after

__all__ = ["GuardCapability"]


class GuardCapability(AbstractCapability[Any]):
    """Judges each call of the agent's tools and toolsets. The session is the run's `conversation_id`.

    A held call becomes one of `DeferredToolRequests.approvals`. If the run can neither end with those nor handle
    them, the model is told of the hold. With `approver`, approving it there also approves it in the guard's store,
    in that name. `unguarded` names the native and external tools that may stay, though their calls cannot be judged.
    With `user_messages=False`, prompts are not reported as `userSays`.
    """

    def __init__(
        self,
        guard: Guard,
        *,
        approver: str | None = None,
        unguarded: Collection[str] = (),
        user_messages: bool = True,
    ) -> None:
        super().__init__()
        self._adapter = Adapter(guard, approver, user_messages, unguarded)

    @classmethod
    def get_serialization_name(cls) -> None:
        """A guard cannot be written in an agent's spec."""

    def get_ordering(self) -> CapabilityOrdering:
        # So it sees the arguments after all others have changed them, and the calls that they make themselves.
        # It also gets only the held calls that the application's handlers have left.
        return CapabilityOrdering(position="innermost", wrapped_by=[HandleDeferredToolCalls])

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _GuardedToolset(toolset, self._adapter)

    async def before_run(self, ctx: RunContext[Any]) -> None:
        await self._adapter.hear_async(_new_messages(ctx), ctx.conversation_id, ctx)

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        offered = request_context.model_request_parameters
        # A search for tools only finds them. Their calls still come here.
        native = [tool.kind for tool in offered.native_tools if tool.kind != "tool_search"]
        external = [tool.name for tool in offered.function_tools if tool.kind == "external"]
        self._adapter.refuse_unguarded(native + external)
        return request_context

    async def handle_deferred_tool_calls(
        self, ctx: RunContext[Any], *, requests: DeferredToolRequests
    ) -> DeferredToolResults | None:
        if _can_pause(ctx):
            return None
        held = {call: pause for call, pause in requests.metadata.items() if pause.keys() >= {"approval", "message"}}
        return DeferredToolResults(approvals={call: ToolDenied(pause["message"]) for call, pause in held.items()})


@dataclass
class _GuardedToolset(WrapperToolset[Any]):
    adapter: Adapter

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        attempt = Attempt(name, _arguments(tool_args, tool), ctx.conversation_id, ctx)
        judged = await self.adapter.judge_async(attempt, says_yes=ctx.tool_call_approved)
        # Handlers are asked only once about a call.
        if judged.pause is not None and (_can_pause(ctx) or not ctx.tool_call_approved):
            raise ApprovalRequired({**judged.pause, "message": judged.text})
        if not judged:
            return ToolDenied(judged.text)
        try:
            with running_tool():
                output = await super().call_tool(name, tool_args, ctx, tool)
        except CallDeferred:
            # The work goes on elsewhere, so its status stays unknown.
            raise
        except Exception as error:
            await self.adapter.report_async(judged, status_after(error))
            raise
        if isinstance(output, ToolDenied):
            await self.adapter.report_async(judged, "failed")
        else:
            result = output.return_value if isinstance(output, ToolReturn) else output
            await self.adapter.report_async(judged, "ok", result_of(result))
        return output


def _can_pause(ctx: RunContext[Any]) -> bool:
    """Whether the run may end with `DeferredToolRequests`. Nothing public shows a run's own `output_type`."""
    submitter: Any = getattr(ctx, "_output_submitter", None)
    try:
        return bool(submitter.ctx.deps.output_schema.allows_deferred_tools)
    except AttributeError:
        # If it cannot, Pydantic AI raises an error, and the call does not run either.
        return True


def _arguments(given: dict[str, Any], tool: ToolsetTool[Any]) -> dict[str, Any]:
    """If a tool's only parameter is a model or a dataclass, the tool's schema has its fields as the arguments."""
    if len(given) != 1 or given.keys() == tool.tool_def.parameters_json_schema.get("properties", {}).keys():
        return given
    (only,) = given.values()
    if isinstance(only, BaseModel):
        return dict(only)
    return {field.name: getattr(only, field.name) for field in fields(only)} if is_dataclass(only) else given


def _new_messages(ctx: RunContext[Any]) -> list[Message]:
    if ctx.prompt is not None:
        return [(None, _text_of(ctx.prompt))]
    # A chat interface puts the new message at the end of the history. Beside a tool's result, the text is the tool's.
    last = ctx.messages[-1] if ctx.messages else None
    if isinstance(last, ModelRequest) and all(isinstance(it, UserPromptPart | SystemPromptPart) for it in last.parts):
        return [(None, _text_of(it.content)) for it in last.parts if isinstance(it, UserPromptPart)]
    return []


def _text_of(content: str | Sequence[object]) -> str:
    if isinstance(content, str):
        return content
    parts = [part.content if isinstance(part, TextContent) else part for part in content]
    return "\n".join(part for part in parts if isinstance(part, str))
