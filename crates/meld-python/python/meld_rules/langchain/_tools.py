"""Judging one tool call, running it, and reporting how it ended."""

import functools
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.pydantic import get_fields
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from meld_rules._adapter import UNJUDGED, Adapter, Attempt, Judged, log, read_attempt, result_of, running_tool
from meld_rules._wrapper import status_after

Output = ToolMessage | Command[Any]
Handler = Callable[[ToolCallRequest], Output]
AsyncHandler = Callable[[ToolCallRequest], Awaitable[Output]]


def session_of(config: RunnableConfig) -> str | None:
    thread = config.get("configurable", {}).get("thread_id")
    return None if thread is None else str(thread)


def attempt_of(request: ToolCallRequest) -> Attempt | Judged:
    name = request.tool.name if request.tool else request.tool_call["name"]

    def read() -> Attempt:
        args = _arguments(request.tool, request.tool_call["args"])
        return Attempt(name, args, session_of(request.runtime.config), request.runtime)

    return read_attempt(name, read)


def refusal(request: ToolCallRequest, text: str) -> ToolMessage:
    return ToolMessage(text, name=request.tool_call["name"], tool_call_id=request.tool_call["id"], status="error")


def run(adapter: Adapter, request: ToolCallRequest, handler: Handler) -> Output:
    attempt = attempt_of(request)
    judged = adapter.judge(attempt) if isinstance(attempt, Attempt) else attempt
    if not judged:
        return refusal(request, judged.text)
    watch = _Watch(request)
    try:
        with running_tool():
            output = handler(watch.request)
    except Exception as error:
        adapter.report(judged, _status_after(error))
        raise
    adapter.report(judged, *watch.ending(output))
    return output


async def run_async(adapter: Adapter, request: ToolCallRequest, handler: AsyncHandler) -> Output:
    attempt = attempt_of(request)
    judged = await adapter.judge_async(attempt) if isinstance(attempt, Attempt) else attempt
    if not judged:
        return refusal(request, judged.text)
    watch = _Watch(request)
    try:
        with running_tool():
            output = await handler(watch.request)
    except Exception as error:
        await adapter.report_async(judged, _status_after(error))
        raise
    await adapter.report_async(judged, *watch.ending(output))
    return output


def _status_after(error: Exception) -> str:
    """A tool that pauses or hands over has done part of its work."""
    return "unknown" if isinstance(error, GraphBubbleUp) else status_after(error)


def _injected(tool: BaseTool) -> frozenset[str]:
    """The parameters that the graph fills in, whatever the model says."""
    shown = tool.tool_call_schema
    if isinstance(shown, dict):
        return frozenset()
    return frozenset(get_fields(tool.get_input_schema()).keys() - get_fields(shown).keys())


def _arguments(tool: BaseTool | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments as the tool's function gets them: converted by its schema, and with their defaults."""
    if tool is None or isinstance(tool.args_schema, dict):
        return dict(given)
    injected = _injected(tool)
    chosen = {name: value for name, value in given.items() if name not in injected}
    if tool.args_schema is None:
        return {name: field["default"] for name, field in tool.args.items() if "default" in field} | chosen
    parsed = _without(tool.args_schema, injected)(**chosen)
    return {name: value for name, value in parsed if name not in injected}


@functools.lru_cache(1024)
def _without(schema: type, injected: frozenset[str]) -> Any:
    """The schema with these fields optional. Unlike `tool_call_schema`, a subclass keeps the validators."""
    if not injected:
        return schema
    fields = {"__module__": __name__, "__annotations__": dict.fromkeys(injected, Any), **dict.fromkeys(injected)}
    return type(schema.__name__, (schema,), fields)


class _Watch:
    """Puts a stand-in for the tool into an allowed request, since other middleware may still come before the tool.

    The stand-in runs the call that was judged, once. It also sees the result and the error before they become text.
    """

    def __init__(self, request: ToolCallRequest) -> None:
        self.request = request
        self._given = dict(request.tool_call["args"])
        self._has_started = False
        self._error: Exception | None = None
        self._results: list[object] = []
        if request.tool is not None:
            self.request = request.override(tool=self._stand_in(self._observed(request.tool)))

    def ending(self, output: object) -> tuple[Any, ...]:
        """The status, and the result if that is known."""
        if self._error is not None:
            return (_status_after(self._error),)
        if isinstance(output, ToolMessage) and output.status == "error":
            return ("failed",)
        if self.request.tool is not None and not self._has_started:
            return ("unknown",)
        if not isinstance(output, ToolMessage):
            return ("ok",)
        if isinstance(output.artifact, dict) and "structured_content" in output.artifact:
            return "ok", output.artifact["structured_content"]
        if self._results and not isinstance(self._results[0], ToolMessage):
            return "ok", result_of(self._results[0])
        return "ok", result_of(output.content)

    def _observed(self, tool: BaseTool) -> BaseTool:
        if not isinstance(tool, StructuredTool) or tool.response_format != "content":
            return tool
        function, coroutine = tool.func, tool.coroutine
        observed = tool.model_copy()
        if function is not None:

            @functools.wraps(function)
            def plain(*args: object, **kwargs: object) -> object:
                self._results.append(function(*args, **kwargs))
                return self._results[-1]

            observed.func = plain
        if coroutine is not None:

            @functools.wraps(coroutine)
            async def awaited(*args: object, **kwargs: object) -> object:
                self._results.append(await coroutine(*args, **kwargs))
                return self._results[-1]

            observed.coroutine = awaited
        return observed

    def _stand_in(self, tool: BaseTool) -> BaseTool:
        def invoke(call: Any, config: RunnableConfig | None = None, **options: Any) -> object:
            if not self._start(tool, call["args"]):
                return refusal(self.request, UNJUDGED)
            try:
                return tool.invoke(call, config, **options)
            except Exception as error:
                self._error = error
                raise

        async def ainvoke(call: Any, config: RunnableConfig | None = None, **options: Any) -> object:
            if not self._start(tool, call["args"]):
                return refusal(self.request, UNJUDGED)
            try:
                return await tool.ainvoke(call, config, **options)
            except Exception as error:
                self._error = error
                raise

        return tool.model_copy(update={"invoke": invoke, "ainvoke": ainvoke})

    def _start(self, tool: BaseTool, args: Mapping[str, Any]) -> bool:
        names = (self._given.keys() | tool.args.keys()) - _injected(tool)
        if self._has_started or any(args.get(name) != self._given.get(name) for name in names):
            log.error("a call of %r was changed or repeated after it was judged; put GuardMiddleware last", tool.name)
            return False
        self._has_started = True
        return True
