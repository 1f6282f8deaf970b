"""Judging blocks, so it runs on a thread. From there it calls the host's functions, which may be async."""

import asyncio
import contextvars
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

# The loop of the coroutine for which this thread judges. A client that was made there works only there.
_loop: contextvars.ContextVar[asyncio.AbstractEventLoop | None] = contextvars.ContextVar("meld_loop", default=None)


async def on_thread(work: Callable[[], Result]) -> Result:
    """Runs `work` where it may wait for long, and the async functions that it calls on this loop."""
    loop = asyncio.get_running_loop()

    def run() -> Result:
        _loop.set(loop)
        return work()

    # A lookup may need the loop's own threads, so these must not all be waiting for lookups or for a service.
    executor = ThreadPoolExecutor(1)
    try:
        return await loop.run_in_executor(executor, contextvars.copy_context().run, run)
    finally:
        executor.shutdown(wait=False)


def resolved(value: object, seconds: float) -> object:
    """The value, or what it gives within `seconds` if it can be awaited."""
    if not inspect.isawaitable(value):
        return value

    async def limited() -> object:
        return await asyncio.wait_for(value, seconds)

    if (loop := _loop.get()) is not None and not _runs_here(loop):
        return asyncio.run_coroutine_threadsafe(limited(), loop).result(seconds)
    # This thread may be running a loop of its own, which is blocked now.
    with ThreadPoolExecutor(1) as executor:
        context = contextvars.copy_context()
        return executor.submit(lambda: context.run(asyncio.run, limited())).result()


def _runs_here(loop: asyncio.AbstractEventLoop) -> bool:
    try:
        return asyncio.get_running_loop() is loop
    except RuntimeError:
        return False
