"""History and lookups from Python."""

import asyncio
import contextlib
import datetime
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest
from meld_rules import ApprovalRequired, Guard, PolicyReject, Rules

from conftest import Project

RULES = """(permittedToDo-WRT Shop * *) (actionParameter refund order Text) (actionParameter ship order Text)
(forbiddenToDo * (refund ?order) :when (called (refund ?order)))
(forbiddenToDo * (ship ?order)
  :when (!= (field (lookup orders ?order) customer) (field (at (calls log_in) 0) result.id)))
(forbiddenToDo * close :when (not (called userSays :args ((text yes)) :within 60)))"""


def guard_of(project: Project, **options: Any) -> Guard:
    project.write_rules(RULES)
    return Guard(Rules.load(project.folder), agent="bot", **{"session": "s1", **options})


def log_in(guard: Guard) -> None:
    guard.report(guard.judge("log_in"), "ok", {"id": "ann"})


def test_decide_takes_history_time_and_records_and_says_what_it_needs() -> None:
    rules, history = Rules.from_text(RULES), [{"agent": "bot", "action": "log_in", "result": {"id": "ann"}}]
    assert rules.decide("bot", "ship", [7], history=history).needs == [("orders", "7")]
    assert rules.decide("bot", "ship", [7], history=history, lookups={"orders": {"7": {"customer": "ann"}}})
    said = [{"agent": "user", "action": "userSays", "args": {"text": "yes"}, "time": "2026-01-05T10:00:00Z"}]
    times = [datetime.datetime(2026, 1, 5, 10, minute, tzinfo=datetime.timezone.utc) for minute in (1, 2)]
    assert [rules.decide("bot", "close", history=said, time=it).decision for it in times] == ["PERMITTED", "FORBIDDEN"]


class ReadTimeoutError(Exception):
    """As an HTTP client has one."""


def wrapped() -> Exception:
    error = RuntimeError()
    error.__cause__ = ConnectionResetError()
    return error


@pytest.mark.parametrize(
    ("error", "again"),
    [
        (None, "deny"),
        (ValueError(), "allow"),
        (ReadTimeoutError(), "hold"),
        (wrapped(), "hold"),
        (SystemExit(), "hold"),
    ],
)
@pytest.mark.parametrize("kind", ["plain", "coroutine", "generator"])
def test_a_tool_reports_how_it_ended(project: Project, error: BaseException | None, again: str, kind: str) -> None:
    guard = guard_of(project)

    def plain(order: str) -> object:
        if error:
            raise error
        return object()

    async def coroutine(order: str) -> object:
        return plain(order)

    def generator(order: str) -> Iterator[object]:
        yield plain(order)

    with contextlib.suppress(type(error) if error else ()):
        if kind == "coroutine":
            asyncio.run(guard.tool(coroutine, action="refund")("A"))
        else:
            result = guard.tool(action="refund")(plain if kind == "plain" else generator)("A")
            assert kind == "plain" or len(list(result)) == 1
    assert guard.judge("refund", ["A"]).outcome == again
    assert guard.judge("refund", ["A"], session="s2")


def test_of_threads_that_share_a_guard_one_passes(project: Project) -> None:
    guard = guard_of(project, session=lambda: "made for each call")
    with ThreadPoolExecutor(12) as pool:
        assert sum(map(bool, pool.map(lambda _: guard.judge("refund", ["A"]), range(24)))) == 1


def test_events_and_reports_by_hand(project: Project) -> None:
    guard = guard_of(project)
    assert not guard.judge("userSays", {"text": "yes"})
    assert not guard.judge("close")
    guard.event("userSays", {"text": "yes"})
    closed = guard.judge("close")
    guard.report(closed, "ok")
    with pytest.raises(ValueError, match="reported already"):
        guard.report(closed, "failed")
    with pytest.raises(ValueError, match="needs a `session`"):
        guard_of(project, session=None).event("userSays")
    with pytest.raises(ApprovalRequired):
        guard_of(project, session=None).tool(lambda: None, action="close")()


def test_a_plain_lookup_runs_on_the_callers_thread_and_its_failure_denies(project: Project) -> None:
    threads: set[int] = set()

    def orders(key: str) -> object:
        threads.add(threading.get_ident())
        if key == "stop":
            raise KeyboardInterrupt
        return {"A": {"customer": "ann"}, "B": {"customer": "bo"}, "odd": object()}[key]

    guard = guard_of(project, lookups={"orders": orders})
    log_in(guard)
    judgements = [guard.judge("ship", [key]) for key in ("A", "B", "C", "odd")]
    assert [[it["cause"] for it in judged.findings] for judged in judgements] == [
        [],
        ["forbidden"],
        ["lookup"],
        ["lookup"],
    ]
    assert "raised `KeyError`" in str(judgements[2])
    assert threads == {threading.get_ident()}
    with pytest.raises(KeyboardInterrupt):
        guard.judge("ship", ["stop"])


def test_an_async_lookup_runs_on_the_tools_own_loop(project: Project) -> None:
    loops: list[asyncio.AbstractEventLoop] = []

    async def orders(key: str) -> object:
        loops.append(asyncio.get_running_loop())
        return await asyncio.to_thread(lambda: {"customer": "ann" if key == "A" else "bo"})

    guard = guard_of(project, lookups={"orders": orders})
    log_in(guard)

    @guard.tool
    async def ship(order: str) -> str:
        return "sent"

    async def work() -> None:
        assert await asyncio.gather(*(ship("A") for _ in range(8))) == ["sent"] * 8
        with pytest.raises(PolicyReject):
            await ship("B")
        assert set(loops) == {asyncio.get_running_loop()}
        assert guard.judge("ship", ["A"])

    asyncio.run(work())
    assert guard.judge("ship", ["A"])
