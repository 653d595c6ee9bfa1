"""A queue of blocking work. It runs on threads and belongs to no event loop, so any loop or thread may use it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from webreach.errors import WebError

T = TypeVar("T")

TURN_SECONDS = 0.25  # longer than a worker takes to start


class Lane:
    """More jobs at once than there are `cores` would end no sooner. So only one that outlasts its turn gets company."""

    def __init__(self, cores: int, max_jobs: int) -> None:
        self._cores, self._max_jobs = cores, max_jobs
        self._lock = threading.RLock()
        self._waiting: dict[Future[Any], Callable[[], object]] = {}
        self._turn_ends: dict[Future[Any], float] = {}
        """Of the jobs that run."""
        self._timer: threading.Timer | None = None

    def submit(self, work: Callable[[], T]) -> Future[T]:
        """Cancelling the future drops work that has not begun, and with it what the work holds."""
        future: Future[T] = Future()
        with self._lock:
            self._waiting[future] = work
        future.add_done_callback(self._leave)
        self._start_due()
        return future

    def _leave(self, future: Future[Any]) -> None:
        with self._lock:
            self._waiting.pop(future, None)

    def _start_due(self, *, by_timer: bool = False) -> None:
        with self._lock:
            self._timer = None if by_timer else self._timer
            while self._waiting and len(self._turn_ends) < self._max_jobs:
                now = time.monotonic()
                turns = [end - now for end in self._turn_ends.values() if end > now]
                if len(turns) >= self._cores:
                    self._timer = self._timer or later(min(turns), lambda: self._start_due(by_timer=True))
                    return
                future = next(iter(self._waiting))
                work = self._waiting.pop(future)
                if future.set_running_or_notify_cancel():
                    try:
                        threading.Thread(target=self._run, args=(future, work), name="webreach", daemon=True).start()
                        self._turn_ends[future] = now + TURN_SECONDS
                    except RuntimeError:
                        future.set_exception(
                            WebError("No thread could be started. Check this system's process limits.")
                        )

    def _run(self, future: Future[T], work: Callable[[], T]) -> None:
        try:
            try:
                result = work()
            finally:
                with self._lock:  # before the caller hears of it, whose next job should find the turn free
                    del self._turn_ends[future]
            future.set_result(result)
        except BaseException as error:
            future.set_exception(error)
        del future, work  # an error's traceback holds this frame, and would keep the body until a collection
        self._start_due()


def later(seconds: float, action: Callable[[], object]) -> threading.Timer | None:
    """None at the system's limit on threads."""
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    with suppress(RuntimeError):
        timer.start()
        return timer
    return None
