"""What lets a call end when it should: one deadline over all of it, and threads that nothing waits for."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from typing import TypeVar

from webreach.errors import TimedOut, WebError

T = TypeVar("T")


@asynccontextmanager
async def deadline(seconds: float, doing: str, setting: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise TimedOut(
            f"{doing} timed out after {seconds:g} s. Try again later, or the user can raise {setting}."
        ) from None


async def in_thread(work: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, nothing waits for the thread once its caller has given up."""
    outcome: Future[T] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

    try:
        threading.Thread(target=run, name="webreach-work", daemon=True).start()
    except RuntimeError:
        raise WebError("No thread could be started. Check this system's process limits.") from None
    return await asyncio.wrap_future(outcome)
