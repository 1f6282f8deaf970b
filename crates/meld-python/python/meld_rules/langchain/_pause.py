"""Turning holds into LangGraph's interrupts.

A node starts again from its top when it is resumed. So all its held calls are settled before any of its tools runs,
and each step is a LangGraph task, whose result the checkpoint keeps. A resumed node thus comes back to the same
interrupt and reads the answer, even if the call has been approved in the store meanwhile.
"""

import contextvars
from collections.abc import Callable, Sequence
from typing import Any

from langgraph.func import task
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import interrupt

from meld_rules._adapter import Adapter, Attempt
from meld_rules.langchain._tools import attempt_of

Pause = dict[str, Any] | None


def settle_holds(
    adapter: Adapter, requests: Sequence[ToolCallRequest], hear: Callable[[], None] = lambda: None
) -> list[ToolCallRequest]:
    """Pauses until no call is held, and gives those that a person has declined. `hear` reports user messages first."""
    settings = requests[0].runtime.config.get("configurable", {})
    if settings.get("__pregel_checkpointer") is None:
        # Nothing could resume the run, so the model is told of the hold instead.
        hear()
        return []
    answers = settings["__pregel_scratchpad"]
    if not answers.resume and answers.get_null_resume(False) is None:
        hear()
        # Tasks show in the graph's stream, so they are used only where they are needed.
        if not any(isinstance(it, Attempt) and adapter.would_hold(it) for it in map(attempt_of, requests)):
            return []
    _step(hear)
    return [request for request in requests if not _settle(adapter, request)]


def _hold(adapter: Adapter, request: ToolCallRequest) -> Pause:
    attempt = attempt_of(request)
    pause = adapter.hold(attempt) if isinstance(attempt, Attempt) else None
    return None if pause is None else {**pause, "args": request.tool_call["args"]}


def _settle(adapter: Adapter, request: ToolCallRequest) -> bool:
    """False if a person says no."""
    while True:
        pause, is_new = _step(lambda: _hold(adapter, request))
        if pause is None:
            return True
        says_yes = interrupt(pause) is True
        # An answer that was there before the question is to a tool's own interrupt.
        approval = None if is_new else pause["approval"]
        _step(lambda: adapter.answer(approval, approves=says_yes) if approval else None)  # noqa: B023
        if not says_yes:
            return False


def _step(work: Callable[[], Pause]) -> tuple[Pause, bool]:
    """What `work` gives, or gave before the run was paused, and whether it has run only now."""
    context, has_run = contextvars.copy_context(), False

    @task
    def meld_approval() -> Pause:
        nonlocal has_run
        has_run = True
        return context.run(work)

    return meld_approval().result(), has_run
