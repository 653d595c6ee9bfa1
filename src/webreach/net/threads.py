"""Run blocking work without holding up the event loop, a cancel, or the end of the process."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from webreach.errors import WebError

T = TypeVar("T")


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
