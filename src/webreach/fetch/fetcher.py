"""From an approved request to a converted page, through the cache."""

import asyncio
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial

from webreach.config.settings import Settings
from webreach.errors import HttpError, Refused, Unreadable, WebError
from webreach.extract.convert import warm_up
from webreach.extract.document import Document
from webreach.fetch.browser.rendered import RenderedSnapshot, Rendering
from webreach.fetch.browser.renderer import Render, Renderer
from webreach.fetch.browser.routes import hash_route, is_hash_route
from webreach.fetch.browser.zones import Zones
from webreach.fetch.cache import Fetched, PageCache
from webreach.fetch.download import Download, Downloader, Route, redirected
from webreach.fetch.failures import raise_for_status
from webreach.fetch.plain_copies import in_place_of, markdown_alternate, raw_file_address
from webreach.fetch.refresh import after_refresh
from webreach.fetch.robots import Robots
from webreach.fetch.shared_pages import SharedPages
from webreach.fetch.snapshot import Snapshot, Workshop, convert_download
from webreach.fetch.trip import Trip
from webreach.net.client import Client
from webreach.net.resolve import Resolver, system_resolver
from webreach.net.store import Store
from webreach.passages.query import Part, Query
from webreach.policy.request import Request

# The share of the deadline that a plain copy may use up before the page itself is read instead.
PLAIN_COPY_SHARE = 0.25


class Fetcher:
    def __init__(self, settings: Settings, resolver: Resolver | None, store: Store | None) -> None:
        self._settings = options = settings.fetch
        zones = Zones(resolver or system_resolver)
        self._client = Client(
            user_agent=options.user_agent,
            reach=settings.reach,
            resolver=zones.resolve,
            max_per_host=options.max_per_host,
        )
        self._downloader = Downloader(settings, self._client)
        self.robots = Robots(self._downloader, options.user_agent).require_allowed if options.respect_robots else None
        self._workshop = Workshop(options.timeout_seconds)
        self._cache = PageCache(options.cache_bytes, options.cache_seconds)
        self._shared = SharedPages(store, self._cache, settings) if store else None
        self._renderer = Renderer(settings, self._client, zones, self._convert, self.robots)
        self._under_way: dict[Request, tuple[str, asyncio.Future[Fetched | WebError | None]]] = {}

    async def fetch(
        self, request: Request, trip: Trip, *, refresh: bool = False, raw: bool = False
    ) -> tuple[Fetched, bool]:
        """The page, and whether it came without a download of this call's own. For `raw`, nothing is rendered."""
        if request.method == "POST":
            return await self._load(request, trip, raw), False
        key = _cache_key(request)
        if refresh and key in self._under_way:  # it may have read the page before the change that the caller expects
            await asyncio.shield(self._under_way[key][1])
        fetched = None if refresh else self._cache.get(key, trip.session)
        if self._shared and not refresh:
            fetched = await self._shared.current(key, fetched)
        while not (fetched and self._suits(fetched.snapshot, trip, raw)):
            if key not in self._under_way:
                return await self._load_for_all(request, trip, raw), False
            fetched = await self._wait_for_other_call(key, trip)
        for hop in fetched.hops:
            trip.check(request if hop == key else hop)
        return fetched, True

    async def read(self, fetched: Fetched, query: Query) -> Part:
        snapshot = fetched.snapshot
        if query.view != "raw" and isinstance(snapshot.main, Document):
            snapshot.main.require_content(snapshot.download.status)
        if isinstance(snapshot, RenderedSnapshot) and is_hash_route(query.fragment):
            query = replace(query, fragment=None)  # it chose the page, and names no section
        if snapshot.reader.is_ready(query):
            part = snapshot.reader.read(query)
        else:
            part = await self._workshop.run(snapshot.download, partial(snapshot.reader.read, query))
        self._cache.reweigh(fetched)
        return part

    async def aclose(self) -> None:
        await self._renderer.aclose()
        await self._client.aclose()

    def _suits(self, snapshot: Snapshot, trip: Trip, raw: bool) -> bool:
        if raw:
            return True
        if isinstance(snapshot, RenderedSnapshot):
            return snapshot.suits(trip)
        return not self._renderer.is_needed(snapshot.download, snapshot.main)

    async def _wait_for_other_call(self, request: Request, trip: Trip) -> Fetched | None:
        session, pending = self._under_way[request]
        outcome = await asyncio.shield(pending)
        if isinstance(outcome, Fetched):
            return outcome if outcome.private_to in (None, trip.session) else None
        # A refusal was about that call, and an error may quote a page that only its session may see.
        if outcome is None or isinstance(outcome, Refused) or session != trip.session:
            return None
        raise outcome

    async def _load_for_all(self, request: Request, trip: Trip, raw: bool) -> Fetched:
        """If this call is cancelled its download ends with it, and one of those who waited starts anew."""
        pending: asyncio.Future[Fetched | WebError | None] = asyncio.Future()
        key = _cache_key(request)
        self._under_way[key] = (trip.session, pending)
        outcome: Fetched | WebError | None = None
        try:
            outcome = await self._load(request, trip, raw)
            self._cache.put(key, outcome)
            if self._shared:
                await self._shared.publish(key, outcome)
            return outcome
        except WebError as error:
            outcome = error
            if isinstance(error, HttpError) and error.status in (404, 410):
                self._cache.forget(key, trip.session)
            raise
        finally:
            del self._under_way[key]
            pending.set_result(outcome)

    async def _load(self, request: Request, trip: Trip, raw: bool) -> Fetched:
        warm_up()
        route = Route()
        file = raw_file_address(request.to) if request.method == "GET" else None
        download = file and await self._plain_copy(Request(file), trip, route)
        download = download or await self._download(request, trip, route)
        async with AsyncExitStack() as stack:
            render: Render | None = None
            while True:
                final, main = route.hops[-1], await self._convert(download)
                if isinstance(main, Document) and (onward := after_refresh(download, main, route)):
                    download = await self._download(onward, trip, route)
                    continue
                if isinstance(main, Document) and final.method == "GET" and self._settings.render != "always":
                    main = await self._prefer_markdown(main, final, trip, route)
                # As in a browser, a fragment outlives a redirect that names none.
                routed = next(filter(None, (hash_route(hop.to) for hop in reversed(route.hops))), "")
                if raw or not self._renderer.is_needed(download, main):
                    snapshot = Snapshot(download, main)
                    break
                render = render or await stack.enter_async_context(self._renderer.session(trip, route))
                outcome = await render(download, main, routed)
                if isinstance(outcome, Rendering):
                    snapshot = RenderedSnapshot(download, outcome)
                    break
                download = await self._download(outcome, trip, route)
        if snapshot.readable:
            snapshot.reader.document("main")
        hops = tuple(route.hops)
        if routed:  # not the page at its final address, so it is not kept under that
            final = _cache_key(request)
            hops += (final,)
        return Fetched(snapshot, hops, final, trip.session if route.credentialed or route.cookies.used else None)

    async def _download(self, request: Request, trip: Trip, route: Route) -> Download:
        download = await self._downloader.download(request, trip, route, self.robots)
        # AWS's bot check answers 202.
        if download.status >= 300 or "x-amzn-waf-action" in download.headers:
            await self._workshop.run(download, partial(raise_for_status, download, route.hops[-1].method))
        return download

    async def _convert(self, download: Download) -> Document | Unreadable:
        try:
            return await self._workshop.run(download, partial(convert_download, download, "main"))
        except Unreadable as error:
            return error

    async def _prefer_markdown(self, page: Document, request: Request, trip: Trip, route: Route) -> Document:
        """The page's declared Markdown stands in for its main view. The full and raw views stay the HTML's."""
        with suppress(WebError):
            if (url := markdown_alternate(page)) and (hop := redirected(request, url)).to.site == request.to.site:
                copy = await self._plain_copy(hop, trip, route)
                if copy and copy.kind == "text" and isinstance(main := await self._convert(copy), Document):
                    return in_place_of(page, request.to, main, copy.to)
        return page

    async def _plain_copy(self, request: Request, trip: Trip, route: Route) -> Download | None:
        """Decided like any other hop. If it is refused or fails, the page itself will do."""
        attempt = replace(route, hops=list(route.hops))
        with suppress(WebError, TimeoutError):
            async with asyncio.timeout(self._settings.timeout_seconds * PLAIN_COPY_SHARE):
                copy = await self._downloader.download(request, trip, attempt, self.robots)
            if copy.status == 200 and copy.kind != "html":
                route.hops, route.credentialed = attempt.hops, attempt.credentialed
                return copy
        return None


def _cache_key(request: Request) -> Request:
    """Requests are equal whatever their fragments, but each hash route is a page of its own. A key is never sent."""
    routed = hash_route(request.to)
    return replace(request, headers=(*request.headers, ("#", routed))) if routed else request
