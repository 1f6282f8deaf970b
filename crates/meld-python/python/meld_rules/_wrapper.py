"""A guarded function, of the same kind as the original, since frameworks look at that to know how to call it."""

import contextlib
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Generator
from typing import Any

# Takes a status, and the result if that is known.
Report = Callable[[str, tuple[object, ...]], None]
# Judges a call, and raises unless it may run. A call in a session gives its way to report.
Admit = Callable[[], Report | None]
# Runs what may block, so that the event loop goes on.
OffLoop = Callable[[Callable[[], Any]], Awaitable[Any]]

# An error whose class has one of these words in its name leaves open whether the work was done.
_LOST = ("Timeout", "Connect", "Transport", "Network", "Cancelled")


def wrap(
    function: Callable[..., Any], prepare: Callable[[tuple[object, ...], dict[str, object]], Admit], off_loop: OffLoop
) -> Callable[..., Any]:
    """`prepare` reads a call's arguments on the caller's thread. A call that is cancelled or left is not reported."""

    def plain(*args: object, **kwargs: object) -> object:
        report = prepare(args, kwargs)() or _ignore
        try:
            result = function(*args, **kwargs)
        except Exception as error:
            report(status_after(error), ())
            raise
        report(*_ending(result))
        return result

    def generator(*args: object, **kwargs: object) -> Generator[object, object, object]:
        report = prepare(args, kwargs)() or _ignore
        try:
            result = yield from function(*args, **kwargs)
        except Exception as error:
            report(status_after(error), ())
            raise
        report("ok", ())
        return result

    async def report_off_loop(report: Report | None, status: str, result: tuple[object, ...]) -> None:
        if report is not None:
            await off_loop(lambda: report(status, result))

    async def coroutine(*args: object, **kwargs: object) -> object:
        report = await off_loop(prepare(args, kwargs))
        try:
            result = await function(*args, **kwargs)
        except Exception as error:
            await report_off_loop(report, status_after(error), ())
            raise
        await report_off_loop(report, *_ending(result))
        return result

    async def stream(*args: object, **kwargs: object) -> AsyncIterator[object]:
        report = await off_loop(prepare(args, kwargs))
        try:
            async with contextlib.aclosing(function(*args, **kwargs)) as items:
                async for item in items:
                    yield item
        except Exception as error:
            await report_off_loop(report, status_after(error), ())
            raise
        await report_off_loop(report, "ok", ())

    if inspect.iscoroutinefunction(function):
        return coroutine
    if inspect.isasyncgenfunction(function):
        return stream
    return generator if inspect.isgeneratorfunction(function) else plain


def _ignore(status: str, result: tuple[object, ...]) -> None:
    """For a call outside any session."""


def _ending(result: object) -> tuple[str, tuple[object, ...]]:
    """A function that gives a future or a generator has not done its work yet."""
    is_pending = inspect.isawaitable(result) or inspect.isgenerator(result) or inspect.isasyncgen(result)
    return ("unknown", ()) if is_pending or hasattr(result, "add_done_callback") else ("ok", (result,))


def status_after(error: BaseException) -> str:
    """After a timeout or a lost connection the work may have been done. HTTP clients have classes of their own."""
    seen: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in seen:
        names = [kind.__name__ for kind in type(cause).__mro__]
        if any(word in name for name in names for word in _LOST):
            return "unknown"
        seen.append(cause)
        cause = cause.__cause__ or cause.__context__
    return "failed"
