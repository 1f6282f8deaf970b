"""The adapter for a graph of one's own."""

import contextvars
from collections.abc import Callable, Collection, Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode

from meld_rules._adapter import DECLINED, Adapter
from meld_rules._guard import Guard
from meld_rules._waiting import on_thread
from meld_rules.langchain._messages import hear
from meld_rules.langchain._pause import settle_holds
from meld_rules.langchain._tools import AsyncHandler, Handler, Output, refusal, run, run_async

# The ids of the calls that a person has declined, while their node runs.
_declined: contextvars.ContextVar[Collection[str | None]] = contextvars.ContextVar("meld_declined", default=())


class GuardedToolNode(ToolNode):
    """A `ToolNode` that judges each call. It has the options of `GuardMiddleware`, and passes others to `ToolNode`.

    If one of several calls is held, none of them runs until the graph is resumed.
    """

    def __init__(
        self,
        tools: Sequence[BaseTool | Callable[..., Any]],
        guard: Guard,
        *,
        approver: str | None = None,
        user_messages: bool = True,
        messages_key: str = "messages",
        **options: Any,
    ) -> None:
        super().__init__(
            tools, messages_key=messages_key, wrap_tool_call=self._guard, awrap_tool_call=self._guard_async, **options
        )
        self._adapter, self._key = Adapter(guard, approver, user_messages), messages_key
        # It runs nothing, and gives back each call as the real node will see it.
        self._reader = ToolNode(list(self.tools_by_name.values()), messages_key=messages_key, wrap_tool_call=_echo)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        token = _declined.set(self._settle(input, config, kwargs))
        try:
            return super().invoke(input, config, **kwargs)
        finally:
            _declined.reset(token)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        token = _declined.set(await on_thread(lambda: self._settle(input, config, kwargs)))
        try:
            return await super().ainvoke(input, config, **kwargs)
        finally:
            _declined.reset(token)

    def _guard(self, request: ToolCallRequest, handler: Handler) -> Output:
        if request.tool_call["id"] in _declined.get():
            return refusal(request, DECLINED)
        return run(self._adapter, request, handler)

    async def _guard_async(self, request: ToolCallRequest, handler: AsyncHandler) -> Output:
        if request.tool_call["id"] in _declined.get():
            return refusal(request, DECLINED)
        return await run_async(self._adapter, request, handler)

    def _settle(self, input: Any, config: RunnableConfig | None, options: dict[str, Any]) -> set[str | None]:
        echoes = self._messages_in(self._reader.invoke(input, config, **options))
        requests: list[ToolCallRequest] = [echo.artifact for echo in echoes]
        if not requests:
            return set()
        return settle_holds(self._adapter, requests, lambda: self._hear(requests[0]))

    def _hear(self, request: ToolCallRequest) -> None:
        """Reports what the user has said since tools last ran."""
        messages: list[Any] = convert_to_messages(self._messages_in(request.state))
        asking = [place for place, it in enumerate(messages) if isinstance(it, AIMessage) and it.tool_calls]
        if asking:
            batch, runtime = messages[asking[-1]].tool_calls[0]["id"], request.runtime
            hear(self._adapter, messages[: asking[-1]], _is_result, runtime.config, runtime, batch)

    def _messages_in(self, state: Any) -> Any:
        if isinstance(state, list):
            return state
        return state.get(self._key, []) if isinstance(state, dict) else getattr(state, self._key, [])


def _echo(request: ToolCallRequest, handler: Handler) -> ToolMessage:
    return ToolMessage("", tool_call_id=request.tool_call["id"], artifact=request)


def _is_result(message: AnyMessage) -> bool:
    return isinstance(message, ToolMessage)
