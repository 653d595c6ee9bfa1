"""A site's style sheets, for a page that cannot tell without them whether a label such as "Sold out" is shown."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakValueDictionary

from webreach.config.settings import Settings
from webreach.errors import BadUrl, Refused, RequestRefused, WebError
from webreach.extraction.document import TextView
from webreach.extraction.sniff import decode
from webreach.fetching.download import Downloader, Route
from webreach.fetching.snapshot import Snapshot
from webreach.gate.permit import Trip
from webreach.net.client import Client
from webreach.net.freshness import Freshness
from webreach.policy.destination import Destination, parse_link
from webreach.policy.request import Request

MAX_SECONDS = 2.0
MAX_SHEETS = 16
MAX_SHEET_BYTES = 1024 * 1024
MAX_HELD_BYTES = 16 * 1024 * 1024
FAILURE_SECONDS = 60
"""So that a sheet that hangs costs a site's pages one wait, not one each."""

_UNREAD = "Not all of the page's style sheets were read, so a label such as a stock status may be one that it hides."


class _Sheet(NamedTuple):
    css: str | None
    hops: tuple[Request, ...]
    freshness: Freshness


class StyleSheets:
    def __init__(
        self, settings: Settings, client: Client, robots: Callable[[Destination, Trip], Awaitable[None]] | None
    ) -> None:
        max_bytes = min(settings.fetch.max_bytes, MAX_SHEET_BYTES)
        limits = replace(settings.fetch, max_bytes=max_bytes, max_document_bytes=max_bytes)
        self._downloader = Downloader(replace(settings, fetch=limits), client)
        self._robots, self._max_age_seconds = robots, settings.fetch.cache_seconds
        self._held: dict[Destination, _Sheet] = {}
        self._loading: WeakValueDictionary[Destination, asyncio.Lock] = WeakValueDictionary()

    async def read(self, urls: Iterable[str], page: Destination, trip: Trip, until: float) -> dict[str, str]:
        """The CSS of those that could be read by the loop's time `until`. None of them leads to a question."""
        urls = _on_site(urls, page)[:MAX_SHEETS]
        sheets = await asyncio.gather(*(self._read(parse_link(url, page), page, trip, until) for url in urls))
        return {url: css for url, css in zip(urls, sheets, strict=True) if css is not None}

    async def _read(self, to: Destination, page: Destination, trip: Trip, until: float) -> str | None:
        asked_at = time.time()
        with suppress(Refused):
            async with self._loading.setdefault(to, asyncio.Lock()):
                if not (sheet := self._held.get(to)) or not sheet.freshness.holds_for(asked_at):
                    self._hold(to, sheet := await self._download(to, page, trip, until))
            for hop in sheet.hops:
                trip.check(hop)
            return sheet.css
        return None

    async def _download(self, to: Destination, page: Destination, trip: Trip, until: float) -> _Sheet:
        async def before_hop(hop: Destination, trip: Trip) -> None:
            if not _is_on_site(hop, page):
                raise RequestRefused("A style sheet is read only from its page's site.")
            if self._robots:
                await self._robots(hop, trip)

        route, request = Route(), Request(to, headers=(("Accept", "text/css, */*;q=0.1"),))
        try:
            async with asyncio.timeout_at(until):
                got = await self._downloader.download(request, trip, route, before_hop)
        except Refused:
            raise
        except (WebError, TimeoutError):
            got = None
        if got is None or got.status != 200 or got.kind != "text":
            return _Sheet(None, (), Freshness.of({}, time.time(), min(FAILURE_SECONDS, self._max_age_seconds)))
        freshness = Freshness.of(got.headers, time.time(), self._max_age_seconds)
        return _Sheet(decode(got.body, got.content_type, None), tuple(route.hops), freshness)

    def _hold(self, to: Destination, sheet: _Sheet) -> None:
        self._held.pop(to, None)
        self._held[to] = sheet
        while sum(4096 + len(each.css or "") for each in self._held.values()) > MAX_HELD_BYTES:
            del self._held[next(iter(self._held))]


def doubt_notes(snapshot: Snapshot, view: TextView) -> tuple[str, ...]:
    """Once the site's own sheets are read, another's, such as a font service's, are no cause for doubt."""
    wanted, download = snapshot.sheets_wanted(view), snapshot.download
    return (_UNREAD,) if wanted and (not download.sheets or _on_site(wanted, download.to)) else ()


def _on_site(urls: Iterable[str], page: Destination) -> list[str]:
    chosen = []
    for url in urls:
        with suppress(BadUrl):
            chosen += [url] if _is_on_site(parse_link(url, page), page) else []
    return chosen


def _is_on_site(to: Destination, page: Destination) -> bool:
    """Its host, or one under it. A sibling may be a stranger on shared hosting."""
    return f".{to.site}".endswith(f".{page.site}")
