"""Guards the tools of a LangChain agent or a LangGraph graph. It needs the extra `meld-rules[langchain]`."""

from meld_rules.langchain._middleware import GuardMiddleware
from meld_rules.langchain._node import GuardedToolNode

__all__ = ["GuardMiddleware", "GuardedToolNode"]
