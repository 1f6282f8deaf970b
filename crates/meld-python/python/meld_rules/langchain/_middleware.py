"""The adapter for `create_agent`."""

from collections.abc import Awaitable, Callable, Collection
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime

from meld_rules._adapter import DECLINED, Adapter
from meld_rules._guard import Guard
from meld_rules._waiting import on_thread
from meld_rules.langchain._messages import hear
from meld_rules.langchain._pause import settle_holds
from meld_rules.langchain._tools import AsyncHandler, Handler, Output, refusal, run, run_async


class GuardMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """Judges each tool call of an agent. Put it last in `middleware`. The session is the run's `thread_id`.

    With a checkpointer, a held call interrupts the run. `Command(resume=True)` has it judged again, and any other
    answer declines it. With `approver`, the answer also goes to the guard's store, in that name. `unguarded` names
    the provider's tools that may stay, though their calls cannot be judged. With `user_messages=False`, the user's
    messages are not reported as `userSays`.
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

    # LangGraph gives a node the `config` if it has such a parameter.
    def before_agent(self, state: AgentState[Any], runtime: Runtime[Any], config: RunnableConfig) -> None:  # type: ignore[override]
        hear(self._adapter, state["messages"], _is_reply, config, runtime)

    async def abefore_agent(self, state: AgentState[Any], runtime: Runtime[Any], config: RunnableConfig) -> None:  # type: ignore[override]
        await on_thread(lambda: self.before_agent(state, runtime, config))

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        self._adapter.refuse_unguarded(_provider_tools(request))
        return handler(request)

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        self._adapter.refuse_unguarded(_provider_tools(request))
        return await handler(request)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Handler) -> Output:
        if settle_holds(self._adapter, [request]):
            return refusal(request, DECLINED)
        return run(self._adapter, request, handler)

    async def awrap_tool_call(self, request: ToolCallRequest, handler: AsyncHandler) -> Output:
        if await on_thread(lambda: settle_holds(self._adapter, [request])):
            return refusal(request, DECLINED)
        return await run_async(self._adapter, request, handler)


def _is_reply(message: AnyMessage) -> bool:
    return isinstance(message, AIMessage | ToolMessage)


def _provider_tools(request: ModelRequest[Any]) -> list[str]:
    """Such a tool is a dictionary in the provider's own form, as `{"type": "web_search"}` or `{"google_search": {}}`."""
    tools = [tool for tool in request.tools if isinstance(tool, dict)]
    return [str(tool.get("name") or tool.get("type") or next(iter(tool), "")) for tool in tools]
