"""Calling the functions that fetch records, plain or async, from the thread that judges."""

import asyncio
import contextvars
import inspect
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")
Lookup = Callable[[str], object]

# The loop of the coroutine for which this thread judges. A client that was made there works only there.
_loop: contextvars.ContextVar[asyncio.AbstractEventLoop | None] = contextvars.ContextVar("meld_loop", default=None)


async def on_thread(work: Callable[[], Result]) -> Result:
    """Runs `work` where it may wait, and the async lookups that it makes on this loop."""
    loop = asyncio.get_running_loop()

    def run() -> Result:
        _loop.set(loop)
        return work()

    # A lookup may need the loop's own threads, so these must not all be waiting for lookups.
    executor = ThreadPoolExecutor(1)
    try:
        return await loop.run_in_executor(executor, contextvars.copy_context().run, run)
    finally:
        executor.shutdown(wait=False)


def blocking(lookup: Lookup) -> Callable[[str, float], object]:
    """A function of a key and the seconds that are left."""

    def fetch(key: str, seconds: float) -> object:
        record = lookup(key)
        return _wait(record, seconds) if inspect.isawaitable(record) else record

    return fetch


def _wait(record: Awaitable[object], seconds: float) -> object:
    async def limited() -> object:
        return await asyncio.wait_for(record, seconds)

    if (loop := _loop.get()) is not None and not _runs_here(loop):
        return asyncio.run_coroutine_threadsafe(limited(), loop).result(seconds)
    # This thread may be running a loop of its own, which is blocked now.
    with ThreadPoolExecutor(1) as executor:
        return executor.submit(asyncio.run, limited()).result()


def _runs_here(loop: asyncio.AbstractEventLoop) -> bool:
    try:
        return asyncio.get_running_loop() is loop
    except RuntimeError:
        return False
