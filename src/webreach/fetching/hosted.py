"""A fetch that a model's vendor makes. It is decided as a local one is, and kept so that paging and find work."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import fields, replace
from functools import partial
from weakref import WeakValueDictionary

from webreach.backends import Backends
from webreach.config.settings import Settings
from webreach.errors import (
    Refused,
    RequestRefused,
    ResponseTooLarge,
    ToolFailed,
    UnexpectedReply,
)
from webreach.extraction.html.characters import visible
from webreach.extraction.sniff import SNIFF_BYTES, sniff
from webreach.fetching.cache import Fetched, PageCache
from webreach.fetching.call import Fetch, Measure, Outcome, Reading
from webreach.fetching.download import Download, max_bytes_for
from webreach.fetching.snapshot import Snapshot, Workshop, convert_download
from webreach.fetching.versions import Versions
from webreach.gate.call_log import Entry
from webreach.gate.gate import Gate
from webreach.gate.permit import Trip
from webreach.gate.training import require_consent
from webreach.net.dial import check_if_known
from webreach.net.freshness import Freshness
from webreach.net.resolve import Resolver, system_resolver
from webreach.net.tasks import deadline
from webreach.passages.query import Query
from webreach.policy.destination import Destination
from webreach.policy.request import Request
from webreach.searching.found import HostedPage
from webreach.services.call import Link
from webreach.services.clean_results import destination_of
from webreach.services.results import Bill, Citation, Retrieved
from webreach.services.select import Chooser
from webreach.services.service import Source
from webreach.services.snippets import MAX_TITLE_CHARS, clean_line

RobotsCheck = Callable[[Destination, Trip], Awaitable[None]]


class HostedFetch(Fetch):
    """One call."""

    def __init__(self, gate: Gate, backends: Backends, versions: Versions, chooser: Chooser, bill: Bill) -> None:
        super().__init__(gate, backends, versions)
        self._chooser = chooser
        self._bill = bill

    async def run(
        self, request: Request, query: Query, entry: Entry, *, refresh: bool = False, measure: Measure | None = None
    ) -> Outcome:
        gate, backends = self._gate, self._backends
        gate.screen(request)
        source = self._chooser.for_hosted_fetch()
        _require_plain(request, source)
        trip = await gate.admit(
            request, entry, f"Through {source.name} at {source.to.site}, which is sent this address"
        )
        await require_consent(gate, backends.consents, source.route)
        seconds = backends.settings.fetch.timeout_seconds
        link = Link(backends.pool, source, self._bill, seconds)
        doing, robots = f"Fetching {request.to.url} through {link.label}", backends.fetcher.robots
        try:
            async with self.within, deadline(seconds, doing, "fetch.timeout_seconds"):
                continues = await self._versions.has_read(request, query)
                fetched, cached = await backends.hosted.get(
                    request, trip, source, link, robots, refresh=refresh, continues=continues
                )
                outcome = await self._read(Reading(request, query, fetched, cached), trip, measure)
        finally:
            entry.sent, entry.cost_usd = trip.sent + link.sent, link.bill.usage.fee_usd
            entry.bytes_sent, entry.bytes_received = link.bytes_sent, trip.bytes_received + link.bytes_received
        backends.hosted.cache.reweigh(fetched)  # reading a page may make it grow
        snapshot = fetched.snapshot
        assert isinstance(snapshot, _HostedSnapshot)
        page = HostedPage(
            **{each.name: getattr(outcome.page, each.name) for each in fields(outcome.page)},
            model=source.route.model or None,
            verbatim=snapshot.verbatim,
            usage=link.bill.usage,
            citations=snapshot.citations,
        )
        return replace(outcome, page=page)


class _HostedSnapshot(Snapshot):
    verbatim: bool
    citations: tuple[Citation, ...]


class HostedPages:
    """The pages that vendors have fetched, for every session."""

    def __init__(self, settings: Settings, resolver: Resolver | None) -> None:
        self._settings = options = settings.fetch
        # An intranet address must not reach the vendor.
        self._require_public = partial(check_if_known, resolver=resolver or system_resolver, reach=settings.reach)
        self._workshop = Workshop(options.timeout_seconds)
        self.cache = PageCache(options.cache_bytes, options.cache_seconds)
        self._under_way: WeakValueDictionary[tuple[Request, str], asyncio.Lock] = WeakValueDictionary()

    async def get(
        self,
        request: Request,
        trip: Trip,
        source: Source,
        link: Link,
        robots: RobotsCheck | None,
        *,
        refresh: bool,
        continues: bool,
    ) -> tuple[Fetched, bool]:
        """The page, and whether it was at hand. One model's account never answers for another's."""
        asked_at, continuing_seconds = time.time(), self._settings.cache_seconds * continues
        async with self._under_way.setdefault((request, source.identity), asyncio.Lock()):
            fetched = None if refresh else self.cache.get(request, source.identity)
            if fetched and not fetched.freshness.holds_for(asked_at, continuing_seconds=continuing_seconds):
                fetched = None
            cached = fetched is not None
            if fetched is None:
                await self._require_public(request.to)
                if robots:
                    await robots(request.to, trip)
                fetched = await self._load(request, source, link)
                # Kept even if it is withheld below: once its host is allowed, it need not be paid for again.
                self.cache.put(request, fetched)
        for hop in fetched.hops:
            try:
                trip.check(hop)
                if hop.to.host != request.to.host:
                    await self._require_public(hop.to)
                if robots and hop != request:
                    await robots(hop.to, trip)
            except Refused as error:
                why = error.message.split("which was not requested. ")[-1]
                where = f"{source.service.label} reports content from {hop.to.url} for {request.to.url}"
                raise type(error)(f"{where}, so the page is withheld. {why}") from None
        return fetched, cached

    async def _load(self, request: Request, source: Source, link: Link) -> Fetched:
        assert source.service.fetch is not None
        got = await source.service.fetch(link, request.to)
        final = _reported(got.final_url, link) if got.final_url else request
        others = [_reported(url, link) for url in dict.fromkeys(got.other_urls)]
        download = self._download(got, final.to, link.label)
        document = await self._workshop.run(download, partial(convert_download, download, "main"))
        if download.kind == "text":
            document = replace(document, markdown=visible(document.markdown.replace("\0", "")))
        document = replace(document, title=clean_line(got.title or "", MAX_TITLE_CHARS) or document.title)
        notes = _notes(got, link.label, request.to, final.to)
        snapshot = _HostedSnapshot(download, document, notes=notes, source=source.service.name)
        snapshot.verbatim, snapshot.citations = not got.is_account, got.citations
        hops = dict.fromkeys([request, final, *others])
        freshness = Freshness.of({}, time.time(), self._settings.cache_seconds, is_data=download.is_json)
        return Fetched(snapshot, tuple(hops), final, freshness, source.identity)

    def _download(self, got: Retrieved, to: Destination, label: str) -> Download:
        if not got.body.strip():
            raise ToolFailed(f"{label} returned no text for {to.url}. Try another source.")
        kind = sniff(got.body[:SNIFF_BYTES], got.content_type, to.url)
        if len(got.body) > (limit := max_bytes_for(kind, self._settings)):
            raise ResponseTooLarge(f"The page from {label} is over the limit of {limit:,} bytes. Try a smaller page.")
        return Download(to, 200, got.content_type, got.body, kind)


def _reported(url: str, link: Link) -> Request:
    if (to := destination_of(url)) is None:
        raise UnexpectedReply.of(link.label, "it names a source that is not a web address")
    return Request(to)


def _require_plain(request: Request, source: Source) -> None:
    service = source.service
    if request.method == "POST" or request.headers:
        raise RequestRefused(
            f"{service.label} fetches pages here (fetch.source is hosted), and is given only an address. Nothing was "
            "sent. Leave out method, headers and body."
        )
    if service.max_url_chars and len(request.to.url) > service.max_url_chars:
        raise RequestRefused(
            f"{service.label} fetches addresses of at most {service.max_url_chars} characters. Nothing was sent."
        )


def _notes(got: Retrieved, label: str, asked: Destination, final: Destination) -> tuple[str, ...]:
    what = (
        f"This is an account of the page by {label}'s model, not the page's own words. It is unfit for quoting, and "
        "may leave things out."
        if got.is_account
        else f"{label} fetched this page, perhaps from a cache of its own."
    )
    hidden = f"{label} does not report the final URL, so a redirect to another host cannot be ruled out."
    moved = [f"{label} gave this page when asked for {asked.url}."] if final != asked else []
    return (what, *moved) if got.final_url and not got.is_account else (what, *moved, hidden)
