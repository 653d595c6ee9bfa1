"""One version of a page: its body, and the views converted from it so far."""

import asyncio
from dataclasses import replace
from functools import partial

from webreach.errors import Unreadable
from webreach.extraction.document import Document, TextView, has_full_view
from webreach.extraction.job import Job
from webreach.extraction.pool import ConversionPool
from webreach.fetching.download import Download
from webreach.gate.gate import Permit
from webreach.net.tasks import Locks
from webreach.passages.query import Part, Query
from webreach.passages.reader import Reader
from webreach.policy.request import Request

Converted = Document | Unreadable
"""A view, or why there is none."""


class _NotConverted(Exception):
    def __init__(self, view: TextView) -> None:
        self.view = view


class Snapshot:
    def __init__(
        self, download: Download, main: Converted, *, notes: tuple[str, ...] = (), source: str = "local"
    ) -> None:
        self.download = replace(download, headers={})
        self.main = main
        """Without a main view, the raw one can still be read."""
        self.notes = notes
        self.source = source
        self.views: dict[TextView, Converted] = {"main": main}
        if not has_full_view(download.kind):
            self.views["full"] = main
        # The reader holds no reference to the snapshot, so that one dropped from the cache is freed at once.
        self.reader = Reader(partial(_view, self.views))

    @property
    def readable(self) -> bool:
        return isinstance(self.main, Document) and self.main.obstacle is None

    @property
    def size_bytes(self) -> int:
        sheet_chars = sum(map(len, (self.download.sheets or {}).values()))
        return 2048 + len(self.download.body) + sheet_chars + self.reader.size_bytes

    def source_of(self, view: TextView) -> Download:
        return self.download

    def own(self, query: Query) -> Query:
        """The query as it applies to this page."""
        return query

    def sheets_wanted(self, view: TextView) -> tuple[str, ...]:
        """For the main view, or one that has been read."""
        return self.reader.document(view).style_sheets if self.readable else ()

    def posts_wanted(self, permit: Permit) -> list[Request]:
        """Only a rendered page makes any."""
        return []


class Converter:
    """Has the pool do a fetch's heavy work. Cancelling a call stops its conversion."""

    def __init__(self, pool: ConversionPool, timeout_seconds: float) -> None:
        self.pool = pool
        self._timeout_seconds = timeout_seconds
        self._locks = Locks()

    async def convert(self, download: Download, view: TextView = "main") -> Converted:
        try:
            job = Job.of(download.body, download.content_type, download.to.url, view, download.sheets)
            with self.pool.converting(job, self._timeout_seconds) as conversion:
                return await asyncio.wrap_future(conversion.document)
        except Unreadable as error:
            return error

    async def read(self, snapshot: Snapshot, query: Query) -> Part:
        """Only the reading itself shows which views it needs. What it has indexed by then is kept."""
        reader, views, converted = snapshot.reader, snapshot.views, []
        try:
            while True:
                try:
                    if reader.is_ready(query):
                        return reader.read(query)
                    work = self.pool.reading(partial(reader.read, query), len(snapshot.download.body))
                    return await asyncio.wrap_future(work)
                except _NotConverted as missing:
                    view = missing.view
                async with self._locks[snapshot, view]:
                    if view not in views:
                        views[view] = await self.convert(snapshot.source_of(view), view)
                        converted.append(view)
        finally:
            for view in converted:
                if isinstance(views[view], Unreadable):  # the next call tries again
                    del views[view]


def _view(views: dict[TextView, Converted], view: TextView) -> Document:
    if (converted := views.get(view)) is None:
        raise _NotConverted(view)
    if isinstance(converted, Unreadable):
        raise converted
    return converted
