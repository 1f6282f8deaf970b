"""Reaching all tools of an agent, and of the agents that it hands over to."""

import weakref
from collections.abc import Awaitable, Callable, Collection
from typing import Any, ClassVar, TypeVar

from agents import (
    Agent,
    FunctionTool,
    GuardrailFunctionOutput,
    Handoff,
    InputGuardrail,
    ProgrammaticToolCallingTool,
    RunContextWrapper,
    Tool,
    ToolSearchTool,
    TResponseInputItem,
)
from agents.tool_context import ToolContext

from meld_rules._adapter import Adapter, Message
from meld_rules._guard import Guard
from meld_rules.openai_agents._session import session_of, watch_runs
from meld_rules.openai_agents._tool import guarded, watch_server

AnyAgent = TypeVar("AnyAgent", bound=Agent[Any])

# What each run's input ended with. A handoff may show the same again, without the calls that came after it.
_heard: weakref.WeakKeyDictionary[RunContextWrapper[Any], list[str]] = weakref.WeakKeyDictionary()


def guard_agent(
    agent: AnyAgent,
    guard: Guard,
    *,
    approver: str | None = None,
    unguarded: Collection[str] = (),
    user_messages: bool = True,
) -> AnyAgent:
    """From now on, judges each call of the agent's function tools and MCP tools. It gives the same agent back.

    That covers its clones, and the agents that it hands over to or uses as tools, unless they have a guard of their
    own. The session is the run's `session` or `conversation_id`, unless its context has a `session_id`.

    A held call becomes one of the run's `interruptions`. With `approver`, approving it there also approves it in the
    guard's store, in that name. `unguarded` names the hosted and other tools that may stay, though their calls cannot
    be judged. With `user_messages=False`, the input is not reported as `userSays`.
    """
    _guard(agent, Adapter(guard, approver, user_messages, unguarded))
    watch_runs()
    return agent


class _Guarded(Agent[Any]):
    """The runner asks for an agent's tools at each turn. A clone has its original's class, and so stays guarded."""

    _meld: ClassVar[Adapter]

    async def get_all_tools(self, run_context: RunContextWrapper[Any]) -> list[Tool]:
        _guard_others(self, self._meld)
        for server in self.mcp_servers:
            watch_server(server)
        tools = await super().get_all_tools(run_context)
        # These two only lead to calls of function tools.
        seen = FunctionTool | ToolSearchTool | ProgrammaticToolCallingTool
        self._meld.refuse_unguarded(tool.name for tool in tools if not isinstance(tool, seen))
        return [guarded(tool, self, self._meld) if isinstance(tool, FunctionTool) else tool for tool in tools]


def _guard(agent: Agent[Any], adapter: Adapter) -> None:
    kind = type(agent)
    if isinstance(agent, _Guarded):
        bases: tuple[type, ...] = (kind,)
    else:
        bases = (_Guarded, kind)
        agent.input_guardrails = [InputGuardrail(_hear, name="meld", run_in_parallel=False), *agent.input_guardrails]
    agent.__class__ = type(kind.__name__, bases, {"_meld": adapter, "__module__": kind.__module__})
    _guard_others(agent, adapter)


def _guard_others(agent: Agent[Any], adapter: Adapter) -> None:
    """Does not wait for a handoff, since a stored run may be resumed in any of these agents."""
    others: list[object] = [tool._agent_instance for tool in agent.tools if isinstance(tool, FunctionTool)]
    for handoff in agent.handoffs:
        if not isinstance(handoff, Handoff):
            others.append(handoff)
            continue
        others.append(handoff._agent_ref and handoff._agent_ref())
        if not isinstance(handoff.on_invoke_handoff, _GuardedHandoff):
            handoff.on_invoke_handoff = _GuardedHandoff(handoff.on_invoke_handoff, adapter)
    for other in others:
        if isinstance(other, Agent) and not isinstance(other, _Guarded):
            _guard(other, adapter)


class _GuardedHandoff:
    """A handoff may choose its agent only when it is called."""

    def __init__(self, invoke: Callable[[RunContextWrapper[Any], str], Awaitable[Any]], adapter: Adapter) -> None:
        self._invoke, self._adapter = invoke, adapter

    async def __call__(self, context: RunContextWrapper[Any], arguments: str) -> Any:
        agent = await self._invoke(context, arguments)
        if not isinstance(agent, _Guarded):
            _guard(agent, self._adapter)
        return agent


async def _hear(
    context: RunContextWrapper[Any], agent: Agent[Any], input: str | list[TResponseInputItem]
) -> GuardrailFunctionOutput:
    # An agent that runs as a tool has a tool's context, and a model wrote its input.
    if isinstance(agent, _Guarded) and not isinstance(context, ToolContext):
        messages = _new_messages(input)
        texts = [text for _, text in messages]
        if texts and texts != _heard.get(context):
            _heard[context] = texts
            await agent._meld.hear_async(messages, session_of(context), context)
    return GuardrailFunctionOutput(output_info=None, tripwire_triggered=False)


def _new_messages(input: str | list[Any]) -> list[Message]:
    """The user's messages after the last thing that an agent or a tool said."""
    if isinstance(input, str):
        return [(None, input)]
    replies = [place for place, item in enumerate(input) if item.get("role") not in ("user", "system", "developer")]
    start = replies[-1] if replies else 0
    texts = [
        (place, _text_of(it["content"])) for place, it in enumerate(input[start:], start) if it.get("role") == "user"
    ]
    # A message that got no reply stays at the end of a history, where the next run finds it again.
    if replies:
        return [((place, hash(text), hash(repr(input[start]))), text) for place, text in texts]
    return [(None if place == len(input) - 1 else hash(text), text) for place, text in texts]


def _text_of(content: str | list[dict[str, Any]]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part.get("type") == "input_text")
