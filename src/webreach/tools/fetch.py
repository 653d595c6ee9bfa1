"""The fetch tool: an approved request, from the download to the part that was asked for."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from webreach.net.deadline import deadline
from webreach.passages.query import Query
from webreach.policy.request import Request
from webreach.tools.backends import Backends
from webreach.tools.gate import Gate
from webreach.tools.page import Page
from webreach.tools.record import Entry
from webreach.tools.versions import Versions

if TYPE_CHECKING:
    from webreach.fetch.cache import Fetched

# However much a wrapper takes of a small budget, a page gets this much of it.
MIN_PAGE_CHARS = 200

Measure = Callable[[Page], int]


@dataclass(frozen=True, slots=True)
class Outcome:
    page: Page
    fetched: "Fetched"


class Fetch:
    """One call."""

    def __init__(self, gate: Gate, backends: Backends, versions: Versions) -> None:
        self._gate = gate
        self._backends = backends
        self._versions = versions
        self.within: AbstractAsyncContextManager[None] = nullcontext()
        """A further time limit, which begins once every question is answered."""

    async def run(
        self, request: Request, query: Query, entry: Entry, *, refresh: bool = False, measure: Measure | None = None
    ) -> Outcome:
        options = self._backends.settings.fetch
        remarks = self._backends.rendering_remarks if self._gate.ask and request.method == "GET" else ()
        trip = await self._gate.admit(request, entry, *remarks)
        try:
            async with (
                self.within,
                deadline(options.timeout_seconds, f"Fetching {request.to.url}", "fetch.timeout_seconds"),
            ):
                fetched, cached = await self._backends.fetcher.fetch(
                    request, trip, refresh=refresh, raw=query.view == "raw"
                )
                return Outcome(await self._read(request, fetched, cached, query, measure), fetched)
        finally:
            entry.bytes_sent, entry.bytes_received = trip.bytes_sent, trip.bytes_received

    async def _read(
        self, request: Request, fetched: "Fetched", cached: bool, query: Query, measure: Measure | None
    ) -> Page:
        fetcher, snapshot = self._backends.fetcher, fetched.snapshot
        part = await fetcher.read(fetched, query)
        document = snapshot.reader.document(query.text_view)
        notes = snapshot.notes
        if request.method == "GET":
            notes += await self._versions.check(request.to, fetched, query, cached)

        def page() -> Page:
            url, status = snapshot.download.to.url, snapshot.download.status
            return Page.of(
                document, part, query, url=url, status=status, cached=cached, notes=notes, source=snapshot.source
            )

        if measure and (limit := query.max_chars):
            room = limit
            while (excess := measure(page()) - limit) > 0 and room > MIN_PAGE_CHARS:
                room = max(min(room, len(part.markdown) + len(part.rest_outline)) - excess, MIN_PAGE_CHARS)
                part = await fetcher.read(fetched, replace(query, max_chars=room))
        if request.method == "GET":
            await self._versions.remember(request.to, fetched, query, part.next_index)
        if self._gate.only_seen_urls:
            # Not `markdown` after a find: it may repeat the query, which the model wrote.
            texts = [each.text for each in part.passages] if query.find else [part.markdown]
            self._gate.seen.add_from_text("\n".join(texts), snapshot.download.to)
        return page()
