"""Finding a run's session. The SDK shows its `session` and `conversation_id` to nothing but the runner."""

import contextlib
import contextvars
from collections.abc import Iterator, Mapping
from typing import Any

from agents import Agent, RunContextWrapper, RunResult, RunResultStreaming, RunState, Session
from agents.run import AgentRunner, get_default_agent_runner, set_default_agent_runner

from meld_rules._adapter import is_in_tool

# A `Session` is kept whole, since one that is stored at OpenAI gets its id only during the run.
_conversation: contextvars.ContextVar[Session | str | None] = contextvars.ContextVar("meld_conversation", default=None)


def session_of(run: RunContextWrapper[Any]) -> str | None:
    own = run.context
    session = own.get("session_id") if isinstance(own, Mapping) else getattr(own, "session_id", None)
    if session is not None:
        return str(session)
    conversation = _conversation.get()
    return conversation if conversation is None or isinstance(conversation, str) else str(conversation.session_id)


def watch_runs() -> None:
    """If another runner takes this one's place later, runs have no session, and so their history is unknown."""
    runner = get_default_agent_runner()
    if not isinstance(runner, _WatchingRunner):
        set_default_agent_runner(_WatchingRunner(runner))


class _WatchingRunner(AgentRunner):
    """Notes each run's conversation, and changes nothing else."""

    def __init__(self, runner: AgentRunner) -> None:
        self._runner = runner

    async def run(self, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResult:
        with _in_conversation(input, options):
            return await self._runner.run(starting_agent, input, **options)

    def run_sync(self, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResult:
        with _in_conversation(input, options):
            return self._runner.run_sync(starting_agent, input, **options)

    def run_streamed(self, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResultStreaming:
        with _in_conversation(input, options):
            return self._runner.run_streamed(starting_agent, input, **options)


@contextlib.contextmanager
def _in_conversation(input: object, options: Mapping[str, Any]) -> Iterator[None]:
    conversation = options.get("session")
    if conversation is None:
        conversation = options.get("conversation_id")
    if conversation is None and isinstance(input, RunState):
        conversation = input._conversation_id
    # An agent that a tool starts works for the same user.
    if conversation is None and is_in_tool.get():
        conversation = _conversation.get()
    token = _conversation.set(conversation)
    try:
        yield
    finally:
        _conversation.reset(token)
