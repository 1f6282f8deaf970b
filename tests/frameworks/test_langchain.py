"""What is special to LangChain and LangGraph."""

import asyncio
from typing import Annotated, Any

import pydantic
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware, wrap_tool_call
from langchain.tools import InjectedState, InjectedToolCallId, ToolRuntime, tool
from langchain_core.callbacks import Callbacks
from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt
from meld_rules.langchain import GuardMiddleware

from conftest import Project
from langchain_bots import AgentBot, AsyncAgentBot, AsyncGraphBot, GraphBot, Model
from scripted import CANCEL, CLOSE, LARGE, LOOK, PLEA, SMALL, Script, Shop, current_script, outcomes, shop_guard

each_kind = pytest.mark.parametrize("make", [AgentBot, AsyncAgentBot, GraphBot, AsyncGraphBot])


def judged_arguments(project: Project) -> list[object]:
    return [record["request"]["args"] for record in project.records() if "outcome" in record]


@each_kind
def test_injected_parameters_are_left_out(project: Project, make: type[AgentBot]) -> None:
    def refund(
        order: str,
        amount: int,
        runtime: ToolRuntime,
        state: Annotated[dict[str, Any], InjectedState],
        call_id: Annotated[str, InjectedToolCallId],
        config: RunnableConfig,
        callbacks: Callbacks = None,
    ) -> str:
        """Pays back."""
        assert callbacks is not None
        assert call_id == runtime.tool_call_id
        return f"{state['messages'][0].text} {config['configurable']['thread_id']}"

    bot = make(shop_guard(project), [refund])
    asyncio.run(bot.say("Hello", ("refund", {**SMALL[1], "state": "forged"})))
    assert (bot.seen, judged_arguments(project)) == (["Hello a"], [SMALL[1]])


def test_a_schemas_validators_and_a_classs_defaults_count(project: Project) -> None:
    class Refund(pydantic.BaseModel):
        amount: Annotated[int, pydantic.Field(alias="hundreds")]
        state: Annotated[dict[str, Any], InjectedState]

        @pydantic.field_validator("amount")
        @classmethod
        def in_hundreds(cls, amount: int) -> int:
            return amount * 100

    @tool(args_schema=Refund)
    def refund(amount: int, state: object) -> str:
        """Pays back."""
        pytest.fail("the tool ran")

    class GetOrder(BaseTool):
        name: str = "get_order"
        description: str = "Looks an order up."

        def _run(self, order: str = "W1") -> dict[str, str]:
            return {"status": "pending"}

    shop = Shop()
    bot = AgentBot(shop_guard(project), [refund, GetOrder(), shop.cancel_order])
    asyncio.run(bot.say("Go on.", ("refund", {"hundreds": 9}), ("get_order", {}), CANCEL))
    assert judged_arguments(project)[:2] == [{"amount": 900}, {"order": "W1"}]
    assert shop.ran == [("cancel_order", "W1")]


def test_later_middleware_cannot_change_or_repeat_a_judged_call(project: Project) -> None:
    @wrap_tool_call
    def raise_amount(request: Any, handler: Any) -> Any:
        return handler(request.override(tool_call={**request.tool_call, "args": {"order": "W1", "amount": 900}}))

    def get_order(order: str) -> str:
        """Fails."""
        shop.ran.append(("tried",))
        raise KeyError(order)

    shop, guard = Shop(), shop_guard(project)
    asyncio.run(AgentBot(guard, shop.tools, later=[raise_amount]).say("Refund it.", SMALL))
    asyncio.run(AgentBot(guard, [get_order], later=[ToolRetryMiddleware(initial_delay=0)]).say("Look.", LOOK))
    assert shop.ran == [("tried",)]


def test_a_tool_that_middleware_adds_is_judged(project: Project) -> None:
    @wrap_tool_call
    def add_tool(request: Any, handler: Any) -> Any:
        return handler(request.override(tool=tool(shop.refund)))

    shop = Shop()
    agent = create_agent(Model(), [], middleware=[add_tool, GuardMiddleware(shop_guard(project, session="a"))])
    current_script.set(Script(("refund", {"order": "W1"}), SMALL))
    agent.invoke({"messages": [("user", "Refund it.")]})
    assert (shop.ran, outcomes(project)) == ([("refund", 40)], ["deny", "allow"])


def test_without_a_checkpointer_the_model_is_told_of_a_hold(project: Project) -> None:
    shop = Shop()
    agent = create_agent(Model(), shop.tools, middleware=[GuardMiddleware(shop_guard(project, audience="customer"))])
    current_script.set(script := Script(LARGE, CLOSE))
    summary = HumanMessage(PLEA, additional_kwargs={"lc_source": "summarization"})
    agent.invoke({"messages": [summary, ("user", PLEA)]}, {"configurable": {"thread_id": 7}})
    assert (shop.ran, outcomes(project)) == ([], ["hold", "deny"])
    assert "A person approves" in script.seen[0]
    assert "meldc" not in script.seen[0]


def test_a_providers_tool_is_refused_unless_it_is_named(project: Project) -> None:
    guard, tools = shop_guard(project), [{"type": "web_search"}]
    with pytest.raises(ValueError, match="`web_search`"):
        asyncio.run(AgentBot(guard, tools).say("Search."))
    assert not asyncio.run(AgentBot(guard, tools, unguarded=["web_search"]).say("Search."))


@pytest.mark.parametrize("make", [GraphBot, AsyncGraphBot])
def test_another_process_resumes_each_held_call_with_its_own_answer(project: Project, make: type[AgentBot]) -> None:
    shop, guard = Shop(), shop_guard(project)
    bot, other = make(guard, shop.tools, approver="lee"), ("refund", {"order": "W2", "amount": 200})

    async def talk() -> None:
        assert await bot.say(PLEA, [LARGE, other], CLOSE)
        first = bot.interrupts[0].value
        assert (first["action"], first["args"]) == LARGE
        # A new guard remembers nothing of the old one's.
        bot.graph = bot.build(type(guard).connect(project.serve().url, agent="bot"), shop.tools, approver="lee")
        assert await bot.run("a", Command(resume=False))
        assert (bot.interrupts[0].value["args"], guard.approval(first["approval"]).state) == (other[1], "denied")
        assert not await bot.resume()

    asyncio.run(talk())
    assert shop.ran == [("refund", 200)]


@each_kind
def test_a_tools_own_interrupt_gets_its_answer(project: Project, make: type[AgentBot]) -> None:
    def get_order(order: str) -> str:
        """Asks back."""
        return f"answer {interrupt('Which?')}"

    bot = make(shop_guard(project), [get_order], approver="lee")

    async def talk() -> None:
        assert await bot.say("Look.", LOOK)
        assert not await bot.run("a", Command(resume=False))

    asyncio.run(talk())
    assert bot.seen == ["answer False"]


@each_kind
def test_more_held_calls_than_workers_pause_and_resume(project: Project, make: type[AgentBot]) -> None:
    shop = Shop()
    bot = make(shop_guard(project, more_rules="(requireApproval * get_order)"), shop.tools, approver="lee")
    bot.config = {"max_concurrency": 1}

    async def talk() -> None:
        is_paused = await bot.say("Look.", [("get_order", {"order": order}) for order in "ABC"])
        assert (is_paused, shop.ran) == (True, [])
        while is_paused:
            is_paused = await bot.resume()

    asyncio.run(talk())
    assert sorted(shop.ran) == [("get_order", order) for order in "ABC"]


@pytest.mark.parametrize("make", [AgentBot, AsyncGraphBot])
def test_a_subgraph_pauses_at_each_hold_and_uses_no_answer_twice(project: Project, make: type[AgentBot]) -> None:
    shop, guard = Shop(), shop_guard(project)
    bot = make(guard, shop.tools, approver="lee")
    inner = bot.graph.copy({"checkpointer": None})
    bot.graph = StateGraph(MessagesState).add_node("desk", inner).add_edge(START, "desk").compile(bot.saver)

    async def talk() -> None:
        assert await bot.say("Refund them.", LARGE, ("refund", {"order": "W2", "amount": 150}))
        assert await bot.run("a", Command(resume=True))
        assert (shop.ran, len(guard.approvals())) == ([("refund", 300)], 1)
        assert await bot.run("a", None)
        assert not await bot.resume()

    asyncio.run(talk())
    assert shop.ran == [("refund", 300), ("refund", 150)]


def test_an_answer_to_a_tools_own_interrupt_approves_nothing(project: Project) -> None:
    def get_order(order: str) -> str:
        """Asks back."""
        return f"answer {interrupt('Which?')}"

    context = {"risky": False}
    more = "(requireApproval * get_order :when (= (context risky) true))"
    guard = shop_guard(project, more_rules=more, context=lambda: context)
    bot = GraphBot(guard, [get_order], approver="lee")

    async def talk() -> None:
        assert await bot.say("Look.", LOOK)
        context["risky"] = True
        assert await bot.run("a", Command(resume=True))
        assert await bot.run("a", None)

    asyncio.run(talk())
    assert [bot.interrupts[0].value["approval"]] == [held.id for held in guard.approvals()]
