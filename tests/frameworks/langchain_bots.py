"""LangChain's agent, and a graph with a tool node, each run in the plain way and the async one."""

import asyncio
from collections.abc import Sequence
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition
from langgraph.types import Command
from meld_rules import Guard
from meld_rules.langchain import GuardedToolNode, GuardMiddleware

from scripted import Bot, current_script


class Model(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *_tools: Any, **_options: Any) -> "Model":
        return self

    def _generate(self, messages: list[BaseMessage], *_more: Any, **_options: Any) -> ChatResult:
        calls = current_script.get().next_calls([it.text for it in messages if isinstance(it, ToolMessage)])
        tool_calls = [{"id": id, "name": name, "args": args} for id, name, args in calls]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("done", tool_calls=tool_calls))])


class AgentBot(Bot):
    is_async = False

    def __init__(self, guard: Guard, tools: Sequence[Any], **options: Any) -> None:
        super().__init__()
        self.saver = InMemorySaver()
        self.graph = self.build(guard, tools, **options)
        self.config: dict[str, Any] = {}
        self.interrupts: list[Any] = []

    def build(self, guard: Guard, tools: Sequence[Any], later: Sequence[Any] = (), **options: Any) -> Any:
        middleware = [GuardMiddleware(guard, **options), *later]
        return create_agent(Model(), tools, middleware=middleware, checkpointer=self.saver)

    async def _say(self, session: str, text: str) -> bool:
        return await self.run(session, {"messages": [("user", text)]})

    async def _resume(self, session: str, says_yes: bool) -> bool:
        return await self.run(session, Command(resume={pause.id: says_yes for pause in self.interrupts}))

    async def run(self, session: str, input: Any) -> bool:
        config = {"configurable": {"thread_id": session}, **self.config}
        if self.is_async:
            state = await self.graph.ainvoke(input, config)
        else:
            state = await asyncio.to_thread(self.graph.invoke, input, config)
        self.interrupts = state.get("__interrupt__", [])
        return bool(self.interrupts)


class AsyncAgentBot(AgentBot):
    is_async = True


class GraphBot(AgentBot):
    def build(self, guard: Guard, tools: Sequence[Any], later: Sequence[Any] = (), **options: Any) -> Any:
        graph = StateGraph(MessagesState)
        graph.add_node("model", lambda state: {"messages": [Model().invoke(state["messages"])]})
        graph.add_node("tools", GuardedToolNode(tools, guard, **options))
        graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
        return graph.compile(checkpointer=self.saver)


class AsyncGraphBot(GraphBot):
    is_async = True
