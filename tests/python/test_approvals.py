"""Dry runs, approvals and refusals, alike in this process and through a service."""

import asyncio
import threading
from collections.abc import Callable
from typing import Any

import pytest
from meld_rules import ApprovalRequired, Call, Guard, PolicyReject, Rules

from conftest import Project

RULES = """(permittedToDo-WRT Shop * pay) (permittedToDo-WRT Shop * ship)
(limitBudget * pay :max 500 :cost (arg amount) :per 3600)
(requireApproval * pay :when (> (arg amount) 100) :because "Large payments are checked.")
(forbiddenToDo * ship :when (!= (field (context customer) tier) gold) :because "Only for gold customers.")"""

Open = Callable[..., Guard]


@pytest.fixture(params=["process", "service"])
def open_guard(request: pytest.FixtureRequest, project: Project) -> Open:
    project.write_rules(RULES)
    if request.param == "process":
        return lambda **options: Guard(Rules.load(project.folder), agent="bot", **options)
    url = project.serve().url
    return lambda **options: Guard.connect(url, agent="bot", **options)


def test_a_dry_run_counts_holds_and_records_nothing(project: Project, open_guard: Open) -> None:
    guard = open_guard()
    assert all(guard.judge("pay", {"amount": 100}) for _ in range(3))
    before = project.records()
    assert all(guard.dry_run("pay", {"amount": 100}) for _ in range(5))
    held = asyncio.run(guard.dry_run_async("pay", {"amount": 200}))
    assert (held.outcome, held.approval, held.record, guard.approvals()) == ("hold", None, None, [])
    assert project.records() == before
    assert [bool(guard.judge("pay", {"amount": 100})) for _ in range(3)] == [True, True, False]
    assert not guard.dry_run("pay", {"amount": 100})


def test_approvals_are_listed_answered_and_awaited(open_guard: Open) -> None:
    guard = open_guard(session="chat")
    ids = [guard.judge("pay", {"amount": amount}).approval or "" for amount in (200, 300)]
    listed = [(it.id, it.state, it.agent, it.session, it.action, it.args) for it in guard.approvals()]
    assert listed[0] == (ids[0], "pending", "bot", "chat", "pay", {"amount": 200})
    assert [it[0] for it in listed] == ids
    assert not guard.wait(ids[0], 0.05)

    answering = threading.Timer(0.05, lambda: guard.approve(ids[0], by="lee", because="Agreed."))
    answering.start()
    approved = guard.wait(ids[0])
    answering.join()
    assert (bool(approved), approved.by, approved.because) == (True, "lee", "Agreed.")
    assert guard.judge("pay", {"amount": 200})
    assert guard.approval(ids[0]).state == "used"

    async def deny_meanwhile() -> str:
        waiting = asyncio.create_task(guard.wait_async(ids[1], 60))
        await asyncio.sleep(0.05)
        guard.deny(ids[1], by="lee")
        return (await waiting).state

    assert asyncio.run(deny_meanwhile()) == "denied"
    assert guard.judge("pay", {"amount": 300}).outcome == "deny"
    for mistake, cause in [
        (lambda: guard.approve(ids[1], by="lee"), "already denied"),
        (lambda: guard.approval("../audit"), "no approval"),
        (lambda: guard.wait(ids[0], float("nan")), "timeout"),
        (lambda: guard.approve(guard.judge("pay", {"amount": 150}).approval or ""), "by"),
    ]:
        with pytest.raises(ValueError, match=cause):
            mistake()


def test_a_refusal_for_customers_names_no_file_and_no_command(open_guard: Open) -> None:
    texts = []
    for guard in (open_guard(), open_guard(audience="customer")):
        with pytest.raises(ApprovalRequired, match="Large payments are checked") as held:
            guard.tool(action="pay")(lambda amount: None)(200)
        texts.append(str(held.value))
    assert [("support.meld" in text, "meldc" in text) for text in texts] == [(True, True), (False, False)]
    with pytest.raises(ValueError, match="audience"):
        open_guard(audience="customers")


def test_context_gets_the_call_and_is_recorded_only_where_it_is_read(project: Project, open_guard: Open) -> None:
    loops = []

    async def context(call: Call) -> dict[str, object]:
        loops.append(asyncio.get_running_loop())
        return {"customer": {"tier": "gold" if call.args["to"] == "ann" else "none", "born": "1970-05-06"}}

    guard = open_guard(context=context, session=lambda call: f"about {call.args['to']}")

    @guard.tool
    async def ship(to: str) -> str:
        return "sent"

    async def work() -> None:
        assert await ship("ann") == "sent"
        assert not await guard.judge_async("ship", {"to": "bo"})
        assert loops == [asyncio.get_running_loop()] * 2

    asyncio.run(work())
    assert guard.judge("ship", {"to": "ann"})
    record = project.records()[-1]
    assert record["request"]["context"] == {"customer": {"tier": "gold", "born": "[left out]"}}
    assert record["session"] == "about ann"


@pytest.mark.parametrize(
    ("args", "context", "named"),
    [
        ({"amount": 1, "manager": {"inner": [object()]}}, {}, "the argument `manager`"),
        ([1, 2**64], {}, "argument 2"),
        ({}, {"clock": object()}, "the context key `clock`"),
    ],
)
def test_what_cannot_be_read_is_named(open_guard: Open, args: Any, context: Any, named: str) -> None:
    judgement = open_guard().judge("pay", args, context=context)
    assert (judgement.outcome, f"{named} cannot be read" in str(judgement)) == ("deny", True)


def test_a_lookup_gets_the_call_only_if_it_needs_it(project: Project) -> None:
    rules = Rules.from_text("(permittedToDo * ship :when (present (lookup orders (arg order))))")
    lookups: list[Any] = [{"A": 1}.get, lambda key, call: 1 if (key, call.session) == ("A", "chat") else None]
    for lookup in lookups:
        guard = Guard(rules, agent="bot", store=project.folder / "store", session="chat", lookups={"orders": lookup})
        assert [bool(guard.judge("ship", {"order": order})) for order in "AB"] == [True, False]


def test_a_refusal_is_raised_through_a_service_too(open_guard: Open) -> None:
    guard = open_guard(context={"customer": {"tier": "none"}}, error_base=KeyError)
    with pytest.raises(PolicyReject, match="Only for gold") as denied:
        guard.tool(action="ship")(lambda: pytest.fail("the body ran"))()
    assert isinstance(denied.value, KeyError)
