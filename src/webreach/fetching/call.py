"""The fetch tool: an approved request, from the download to the part that was asked for."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from webreach.backends import Backends
from webreach.errors import WebError
from webreach.extraction.document import Document
from webreach.fetching.page import Page
from webreach.fetching.plain_copies import has_gaps, is_markdown_copy, is_stub
from webreach.fetching.versions import Versions
from webreach.gate.call_log import Entry
from webreach.gate.gate import Gate
from webreach.gate.page_posts import log_posts, require_yes
from webreach.gate.permit import Trip
from webreach.net.freshness import age_notes
from webreach.net.tasks import deadline
from webreach.passages.query import Query
from webreach.policy.request import Request

if TYPE_CHECKING:
    from webreach.fetching.cache import Fetched

# However much a wrapper takes of a small budget, a page gets this much of it.
MIN_PAGE_CHARS = 200

_MARKDOWN = 'This is the site\'s Markdown version of the page, which may differ. For the page, use view="full".'
_SEARCHED_HTML = 'The site\'s Markdown version has no exact match, so its page was searched. Offsets need view="full".'
_NO_HTML = "This is the site's Markdown version, which may lack some of the page. The page itself could not be read."

Measure = Callable[[Page], int]


@dataclass(frozen=True, slots=True)
class Outcome:
    page: Page
    fetched: "Fetched"
    remarks: tuple[str, ...] = ()
    """Of the page's notes, those on which version was read."""


@dataclass(frozen=True, slots=True)
class Reading:
    """A version of a page, and what is wanted of it."""

    request: Request
    query: Query
    fetched: "Fetched"
    cached: bool
    notes: tuple[str, ...] = ()


class Fetch:
    """One call."""

    def __init__(self, gate: Gate, backends: Backends, versions: Versions) -> None:
        self._gate = gate
        self._backends = backends
        self._versions = versions
        self.within: AbstractAsyncContextManager[None] = nullcontext()
        """A further time limit, which begins once every question is answered."""
        self.may_ask_again = True
        """Whether a page that needs a POST may lead to a further question."""

    async def run(
        self, request: Request, query: Query, entry: Entry, *, refresh: bool = False, measure: Measure | None = None
    ) -> Outcome:
        seconds = self._backends.settings.fetch.timeout_seconds
        in_time = partial(deadline, seconds, f"Fetching {request.to.url}", "fetch.timeout_seconds")
        remarks = self._backends.rendering_remarks if self._gate.ask and request.method == "GET" else ()
        trip = await self._gate.admit(request, entry, *remarks)
        try:
            async with self.within, in_time():
                reading = await self._choose(await self._get(request, query, trip, refresh), trip, refresh)
                snapshot = reading.fetched.snapshot
                may_load_again = self.may_ask_again and request.method == "GET" and query.view != "raw"
                if not may_load_again or not (posts := snapshot.posts_wanted(trip)):
                    return await self._read(reading, trip, measure)
            shown = snapshot.main.quoted if isinstance(snapshot.main, WebError) else ""
            await require_yes(self._gate, trip, request.to, posts, shown)
            async with in_time():
                return await self._read(await self._get(reading.request, reading.query, trip, True), trip, measure)
        finally:
            entry.bytes_sent, entry.bytes_received = trip.bytes_sent, trip.bytes_received
            log_posts(self._gate, trip, request.to)

    async def _get(self, request: Request, query: Query, trip: Trip, refresh: bool) -> Reading:
        continues = await self._versions.has_read(request, query)
        fetched, cached = await self._backends.fetcher.fetch(
            request, trip, refresh=refresh, raw=query.view == "raw", continues=continues
        )
        return Reading(request, query, fetched, cached)

    async def _choose(self, reading: Reading, trip: Trip, refresh: bool) -> Reading:
        """A server's Markdown may be less than its page, so the HTML is read wherever that could matter."""
        request, query, main = reading.request, reading.query, reading.fetched.snapshot.main
        if not isinstance(main, Document) or not is_markdown_copy(request, main):
            return reading
        from webreach.fetching.download import ACCEPT_HTML

        as_html = replace(request, headers=(*request.headers, ACCEPT_HTML))
        if query.view in ("full", "raw") or is_stub(main.markdown):
            return await self._get(as_html, query, trip, refresh)
        notes: tuple[str, ...] = ()
        if not has_gaps(main.markdown):
            if await self._matches_exactly(reading):
                return replace(reading, notes=() if query.start_index else (_MARKDOWN,))
            query, notes = replace(query, view="full"), (_SEARCHED_HTML,)
        try:
            html = await self._get(as_html, query, trip, refresh)
        except WebError:
            return replace(reading, notes=(_NO_HTML,))
        if not html.fetched.snapshot.readable:
            return replace(reading, notes=(_NO_HTML,))
        return replace(html, notes=notes) if html.fetched.snapshot.download.kind == "html" else reading

    async def _matches_exactly(self, reading: Reading) -> bool:
        for text in reading.query.find:
            part = await self._backends.fetcher.read(reading.fetched, Query(find=(text,), max_chars=1000))
            if not any(passage.exact for passage in part.passages):
                return False
        return True

    async def _read(self, reading: Reading, trip: Trip, measure: Measure | None) -> Outcome:
        from webreach.fetching.style_sheets import doubt_notes

        request, query, fetched, cached = reading.request, reading.query, reading.fetched, reading.cached
        fetcher = self._backends.fetcher
        part = await fetcher.read(fetched, query)
        shown_view = "full" if any(each.view == "full" for each in part.passages) else query.text_view
        if shown_view == "full" and fetched.snapshot.source == "local" and fetched.snapshot.sheets_wanted("full"):
            fetched = await fetcher.with_styled_full_view(fetched, trip)
            part = await fetcher.read(fetched, query)
        snapshot = fetched.snapshot
        document = snapshot.reader.document(query.text_view)
        remarks = (*reading.notes, *(age_notes("The page", fetched.freshness.checked_at) if cached else ()))
        notes = snapshot.notes + remarks + doubt_notes(snapshot, shown_view)
        if request.method == "GET":
            notes += await self._versions.check(request, fetched, query, cached)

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
            await self._versions.remember(request, fetched, query, part.next_index)
        if self._gate.only_seen_urls:
            # Not `markdown` after a find: it may repeat the query, which the model wrote.
            texts = [each.text for each in part.passages] if query.find else [part.markdown]
            self._gate.seen.add_from_text("\n".join(texts), snapshot.download.to)
        return Outcome(page(), fetched, remarks)
