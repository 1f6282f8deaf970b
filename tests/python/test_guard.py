"""Guarded functions."""

import asyncio
import inspect
import multiprocessing
import pickle
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from meld_rules import ApprovalRequired, Guard, PolicyReject, Rules, halt_on_reject

from conftest import Project


def guard_of(project: Project, rules: str = "") -> Guard:
    if rules:
        project.write_rules(rules)
    return Guard(Rules.load(project.folder), agent="helpdesk")


def test_arguments_go_by_name_with_their_defaults_and_the_body_waits_for_approval(project: Project) -> None:
    ran: list[float] = []

    @guard_of(project).tool
    def refund(order: str, /, amount: float = 250, *notes: str, **more: object) -> str:
        """Pays back."""
        ran.append(amount)
        return order

    assert refund("A-1", 5, "late", agent="boss") == "A-1"
    assert project.records()[-1]["request"] == {
        "agent": "helpdesk",
        "action": "refund",
        "args": {"order": "A-1", "amount": 5, "notes": ["late"], "agent": "boss"},
    }
    with pytest.raises(ApprovalRequired, match="A supervisor signs off") as held:
        refund("A-2")
    copy = pickle.loads(pickle.dumps(held.value))
    assert (ran, copy.findings[0]["cause"], isinstance(copy, PolicyReject)) == ([5], "requireApproval", True)
    project.meldc("approvals", "approve", copy.approval)
    refund("A-2", amount=250)
    with pytest.raises(PolicyReject, match="budget") as denied:
        refund("A-2")
    assert (type(denied.value), ran) == (PolicyReject, [5, 250])
    with pytest.raises(TypeError, match="`order` is given twice"):
        refund("A-3", 1, order="other")
    assert (refund.__name__, refund.__doc__) == ("refund", "Pays back.")
    assert list(inspect.signature(refund).parameters) == ["order", "amount", "notes", "more"]


def test_each_kind_of_function_stays_that_kind_and_does_not_start_if_refused(project: Project) -> None:
    tool = guard_of(project, "(permittedToDo * act :when (= (arg go) true))").tool(action="act")
    ran: list[str] = []

    @tool
    def generator(go: bool) -> Iterator[bool]:
        ran.append("generator")
        yield go

    @tool
    async def coroutine(go: bool) -> list[bool]:
        ran.append("coroutine")
        return [go]

    @tool
    async def stream(go: bool) -> AsyncIterator[bool]:
        ran.append("stream")
        yield go

    async def collect(go: bool) -> list[bool]:
        return [item async for item in stream(go)]

    for run in (
        lambda go: list(generator(go)),
        lambda go: asyncio.run(coroutine(go)),
        lambda go: asyncio.run(collect(go)),
    ):
        with pytest.raises(PolicyReject):
            run(False)
        assert run(True) == [True]
    assert ran == ["generator", "coroutine", "stream"]
    assert inspect.isgeneratorfunction(generator)
    assert inspect.iscoroutinefunction(coroutine)
    assert inspect.isasyncgenfunction(stream)


def test_an_object_that_cannot_be_read_denies_unless_it_is_ignored(project: Project) -> None:
    guard = guard_of(project)

    class Desk:
        @guard.tool(ignore=["session"])
        def refund(self, amount: int, session: object) -> int:
            return amount

    @halt_on_reject(guard)
    def reply(cls: object) -> None:
        pytest.fail("the body ran")

    assert Desk().refund(5, object()) == 5
    with pytest.raises(PolicyReject, match="ignore="):
        reply(object())
    with pytest.raises(PolicyReject, match="`iban`"):
        reply({"nested": {"DE89370400440532013000"}})
    assert [record.get("outcome") for record in project.records()] == [None, "allow", "deny", "deny"]
    with pytest.raises(ValueError, match="ignore"):
        guard.tool(ignore=["sesion"])(Desk.refund)


def test_the_host_gives_roles_and_context_and_a_failing_store_denies(project: Project) -> None:
    rules = Rules.from_text("(permittedToDo clerk act :when (= (context shift) day))")
    shifts = iter(["day", "night", "night", "day"])
    store = project.folder / "store"
    guard = Guard(rules, agent="bot", roles=["clerk"], context=lambda: {"shift": next(shifts)}, store=store)
    judgements = [guard.judge("act"), guard.judge("act"), guard.judge("act", context={"shift": "day"})]
    assert [(bool(it), it.outcome) for it in judgements] == [(True, "allow"), (False, "hold"), (True, "allow")]
    (store / "guard.db").unlink()
    assert guard.judge("act").findings[0]["cause"] == "store"
    with pytest.raises(ValueError, match="store="):
        Guard(rules, agent="bot")


def test_shadow_mode_comes_from_the_project(project: Project) -> None:
    with (project.folder / "meld.toml").open("a") as manifest:
        manifest.write('[guard]\nmode = "shadow"\n')
    assert guard_of(project).judge("closeAccount")
    assert project.records()[-1]["outcome"] == "deny"


def test_threads_and_forks_share_one_limit(project: Project) -> None:
    guard = guard_of(project, "(permittedToDo * act) (limitRate * act :max 25 :per 3600)")
    assert guard.judge("act")

    def work() -> None:
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(guard.judge, ["act"] * 15))

    children = [multiprocessing.get_context("fork").Process(target=work) for _ in range(3)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    work()
    assert [record.get("outcome") for record in project.records()].count("allow") == 25
    assert project.meldc("audit", "verify").startswith("ok: 62 records")


def test_guarded_functions_are_tools_of_the_official_mcp_server(project: Project) -> None:
    guard, server = Guard(Rules.load(project.folder), agent="helpdesk", error_base=ToolError), MCPServer("desk")

    @server.tool()
    @guard.tool
    def refund(amount: float = 20) -> str:
        """Pays back."""
        return f"paid {amount}"

    @server.tool()
    @guard.tool(ignore=["context"])
    async def reply(text: str, context: Context) -> str:
        return f"sent {text}"

    async def talk() -> list[tuple[bool, str]]:
        async with Client(server) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert tools["refund"].description == "Pays back."
            assert tools["refund"].input_schema["properties"]["amount"]["default"] == 20
            assert list(tools["reply"].input_schema["properties"]) == ["text"]
            calls = [("refund", {}), ("refund", {"amount": 400}), ("reply", {"text": "Hi"}), ("reply", {"text": "Hi"})]
            results = [await client.call_tool(*call) for call in calls]
            return [(result.is_error, result.content[0].text) for result in results]

    paid, held, sent, limited = asyncio.run(talk())
    assert (paid, sent) == ((False, "paid 20"), (False, "sent Hi"))
    assert (held[0], limited[0]) == (True, True)
    assert "holding this call" in held[1]
    assert "try again in" in limited[1]
    with pytest.raises(ApprovalRequired) as caught:
        refund(400)
    assert pickle.loads(pickle.dumps(caught.value)).approval == caught.value.approval
