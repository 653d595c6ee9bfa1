"""How calls wait: under one deadline, for threads that can be left behind, and for each other."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Hashable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from typing import TypeVar
from weakref import WeakValueDictionary

from webreach.errors import NoThread, TimedOut

T = TypeVar("T")


@asynccontextmanager
async def deadline(seconds: float, doing: str, setting: str) -> AsyncIterator[None]:
    """Timeouts on each read would never end a reply that drips."""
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
        raise NoThread from None
    return await asyncio.wrap_future(outcome)


class Locks:
    """Calls on one event loop that ask with equal keys take turns. A lock lasts only while one of them needs it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    def __getitem__(self, key: Hashable) -> asyncio.Lock:
        return self._locks.setdefault((asyncio.get_running_loop(), key), asyncio.Lock())
