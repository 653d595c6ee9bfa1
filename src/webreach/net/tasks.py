"""How calls wait: under one deadline, for threads that can be left behind, and for each other."""

import asyncio
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from typing import TypeVar
from weakref import WeakValueDictionary

from webreach.errors import TimedOut
from webreach.extraction.lane import Lane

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
    """In a lane of its own. Unlike `asyncio.to_thread`, nothing waits for the thread once its caller has given up."""
    return await asyncio.wrap_future(Lane(cores=1, max_jobs=1).submit(work))


class Locks:
    """Calls on one event loop that ask with equal keys take turns. A lock lasts only while one of them needs it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    def __getitem__(self, key: Hashable) -> asyncio.Lock:
        return self._locks.setdefault((asyncio.get_running_loop(), key), asyncio.Lock())
