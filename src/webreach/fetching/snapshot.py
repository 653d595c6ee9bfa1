"""One version of a page: its body, and the views converted from it so far."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cache
from typing import TypeVar

from webreach.errors import Unreadable
from webreach.extraction.convert import convert, pages_at_once
from webreach.extraction.document import Document, TextView, has_full_view
from webreach.fetching.download import Download
from webreach.gate.permit import Trip
from webreach.net.tasks import in_thread
from webreach.passages.reader import Reader
from webreach.policy.request import Request

T = TypeVar("T")

SMALL_BYTES = 256 * 1024
LARGE_BYTES = 1024 * 1024
TURN_SECONDS = 0.25  # longer than a worker takes to start

_job = threading.local()


class Workshop:
    """Conversions run on threads, in queues by size so that large ones cannot hold up small ones."""

    def __init__(self, timeout_seconds: float) -> None:
        self._timeout_seconds = timeout_seconds
        turns = asyncio.Semaphore(pages_at_once())
        self._small = _Queue(turns, max_jobs=4)
        self._medium = _Queue(turns, max_jobs=2)
        self._large = _Queue(asyncio.Semaphore(pages_at_once()), max_jobs=3)

    async def run(self, download: Download, work: Callable[[], T]) -> T:
        stop = threading.Event()

        def stoppable() -> T:
            _job.stop, _job.timeout_seconds = stop, self._timeout_seconds
            return work()

        async with self._queue_for(download).turn():
            try:
                return await in_thread(stoppable)
            finally:
                stop.set()

    def _queue_for(self, download: Download) -> "_Queue":
        if len(download.body) > LARGE_BYTES or download.kind in ("pdf", "office"):
            return self._large
        return self._medium if len(download.body) > SMALL_BYTES else self._small


class _Queue:
    """More jobs at once than there are cores for would end no sooner. So only a slow job gets company."""

    def __init__(self, turns: asyncio.Semaphore, max_jobs: int) -> None:
        self._jobs = asyncio.Semaphore(max_jobs)
        self._turns = turns

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        async with self._jobs:
            await self._turns.acquire()
            end_turn = cache(self._turns.release)  # whichever comes first ends it, once
            timer = asyncio.get_running_loop().call_later(TURN_SECONDS, end_turn)
            try:
                yield
            finally:
                timer.cancel()
                end_turn()


def convert_download(download: Download, view: TextView) -> Document:
    """Runs inside `Workshop.run`, whose caller can cancel it."""
    return convert(
        download.body,
        url=download.to.url,
        content_type=download.content_type,
        view=view,
        sheets=download.sheets,
        timeout_seconds=_job.timeout_seconds,
        stop=_job.stop,
    )


class Snapshot:
    def __init__(
        self, download: Download, main: Document | Unreadable, *, notes: tuple[str, ...] = (), source: str = "local"
    ) -> None:
        self.download = replace(download, headers={})
        self.main = main
        """The main view, or why there is none. The raw view can still be read."""
        self.notes = notes
        self.source = source
        self.reader = Reader(self._loader(self.download, main))

    @property
    def readable(self) -> bool:
        return isinstance(self.main, Document) and self.main.obstacle is None

    @property
    def size_bytes(self) -> int:
        sheet_chars = sum(map(len, (self.download.sheets or {}).values()))
        return 2048 + len(self.download.body) + sheet_chars + self.reader.size_bytes

    def sheets_wanted(self, view: TextView) -> tuple[str, ...]:
        """For the main view, or one that has been read."""
        return self.reader.document(view).style_sheets if self.readable else ()

    def posts_wanted(self, trip: Trip) -> list[Request]:
        """Only a rendered page makes any."""
        return []

    @staticmethod
    def _loader(download: Download, main: Document | Unreadable) -> Callable[[TextView], Document]:
        """Holds no reference to the snapshot, so that one dropped from the cache is freed at once."""

        def load(view: TextView) -> Document:
            if view == "raw" or (view == "full" and has_full_view(download.kind)):
                return convert_download(download, view)
            if isinstance(main, Unreadable):
                raise main
            return main

        return load
