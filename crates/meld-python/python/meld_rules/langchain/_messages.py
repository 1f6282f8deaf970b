"""Finding the user's new messages in a graph's state."""

from collections.abc import Callable, Hashable, Sequence

from langchain_core.messages import AnyMessage, HumanMessage
from langchain_core.runnables import RunnableConfig

from meld_rules._adapter import Adapter, Message
from meld_rules.langchain._tools import session_of


def hear(
    adapter: Adapter,
    messages: Sequence[AnyMessage],
    is_old: Callable[[AnyMessage], bool],
    config: RunnableConfig,
    runtime: object,
    batch: Hashable = None,
) -> None:
    """Reports the user's messages after the last that `is_old`. Those without an id are known by `batch` and place."""
    outer_nodes = config.get("configurable", {}).get("checkpoint_ns", "").split("|")[:-1]
    if any(node.startswith("tools:") for node in outer_nodes):
        # A tool has started this agent, so a model wrote its prompt.
        return
    new: list[Message] = []
    for place, message in reversed(list(enumerate(messages))):
        if is_old(message):
            break
        # LangChain gives a summary that a model wrote as a user's message, with this mark.
        if isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs:
            new.append((message.id or (batch, place), str(message.text)))
    adapter.hear(new[::-1], session_of(config), runtime)
