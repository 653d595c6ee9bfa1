"""From an approved request to a converted page, through the cache."""

import asyncio
import time
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial

from webreach.config.settings import Settings
from webreach.errors import HttpError, Refused, Unreadable, WebError
from webreach.extraction.convert import warm_up
from webreach.extraction.document import Document, TextView
from webreach.extraction.sniff import declared_type
from webreach.fetching.browser.locate import find_browser
from webreach.fetching.browser.private_hosts import Zones
from webreach.fetching.browser.rendered import RenderedSnapshot, Rendering
from webreach.fetching.browser.renderer import Render, Renderer
from webreach.fetching.cache import Fetched, PageCache
from webreach.fetching.download import ACCEPT_HTML, Download, Downloader, Route, after_refresh, redirected
from webreach.fetching.http_errors import raise_for_status
from webreach.fetching.plain_copies import markdown_alternate, raw_file_address
from webreach.fetching.robots import Robots
from webreach.fetching.shared_cache import SharedPages
from webreach.fetching.snapshot import Snapshot, Workshop, convert_download
from webreach.fetching.style_sheets import MAX_SECONDS, StyleSheets
from webreach.gate.permit import Trip
from webreach.net.client import Client
from webreach.net.freshness import Freshness
from webreach.net.redis import Store
from webreach.net.resolve import Resolver, system_resolver
from webreach.passages.query import Part, Query
from webreach.policy.destination import is_hash_route
from webreach.policy.request import Request

# The share of the deadline that a plain copy may use up before the page itself is read instead.
PLAIN_COPY_SHARE = 0.25


class Fetcher:
    def __init__(self, settings: Settings, resolver: Resolver | None, store: Store | None) -> None:
        self._settings = options = settings.fetch
        self._has_browser = partial(find_browser, settings)
        zones = Zones(resolver or system_resolver)
        self._client = Client(
            user_agent=options.user_agent,
            reach=settings.reach,
            resolver=zones.resolve,
            max_per_host=options.max_per_host,
        )
        self._downloader = Downloader(settings, self._client)
        self.robots = Robots(self._downloader, options.user_agent).require_allowed if options.respect_robots else None
        self._sheets = StyleSheets(settings, self._client, self.robots)
        self._workshop = Workshop(options.timeout_seconds)
        self._cache = PageCache(options.cache_bytes, options.cache_seconds)
        self._shared = SharedPages(store, self._cache, settings) if store else None
        self._renderer = Renderer(settings, self._client, zones, self._convert, self.robots)
        self._under_way: dict[Request, tuple[str, asyncio.Future[Fetched | WebError | None]]] = {}
        self._overtaken: set[Request] = set()
        """Of those, the ones whose page has changed since they began."""

    async def fetch(
        self, request: Request, trip: Trip, *, refresh: bool = False, raw: bool = False, continues: bool = False
    ) -> tuple[Fetched, bool]:
        """The page, and whether it came without a request of this call's own. For `raw`, nothing is rendered.

        A call that `continues` from a part already read wants the version that it began with, fresh or not.
        """
        if request.method == "POST":
            return await self._post(request, trip, raw), False
        key, asked_at = _cache_key(request), time.time()
        if refresh:
            if key in self._under_way:  # it may have read the page before the change that the caller expects
                await asyncio.shield(self._under_way[key][1])
            self._cache.expire(request.to, trip.session)
            held = None
        else:
            held = self._cache.get(key, trip.session)
            if self._shared:
                held = await self._shared.current(key, held)
        while True:
            if held and not self._suits(held.snapshot, trip, raw):
                held = None
            if held and held.freshness.holds_for(asked_at, continuing_seconds=self._settings.cache_seconds * continues):
                break
            if key not in self._under_way:
                return await self._load_for_all(request, trip, raw, held), False
            held = await self._wait_for_other_call(key, trip)
        for hop in held.hops:
            trip.check(request if hop == key else hop)
        return held, True

    async def read(self, fetched: Fetched, query: Query) -> Part:
        snapshot = fetched.snapshot
        if query.view != "raw" and isinstance(snapshot.main, Document):
            snapshot.main.require_content(snapshot.download.status)
        if isinstance(snapshot, RenderedSnapshot) and is_hash_route(query.fragment or ""):
            query = replace(query, fragment=None)  # it chose the page, and names no section
        if snapshot.reader.is_ready(query):
            part = snapshot.reader.read(query)
        else:
            part = await self._workshop.run(snapshot.download, partial(snapshot.reader.read, query))
        self._cache.reweigh(fetched)
        return part

    async def with_styled_full_view(self, fetched: Fetched, trip: Trip) -> Fetched:
        """Text outside the main content may need style sheets too. They are read only when it is to be shown."""
        snapshot = await self._styled(fetched.snapshot, "full", trip)
        if snapshot is not fetched.snapshot:
            self._cache.swap(fetched, snapshot)
            if self._shared:
                self._shared.count_as_one(fetched.snapshot, snapshot)
        return replace(fetched, snapshot=snapshot)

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

    async def _post(self, request: Request, trip: Trip, raw: bool) -> Fetched:
        """It may change what it was sent to, and where it leads (RFC 9111, section 4.4)."""
        route = Route()
        try:
            return await self._load(request, trip, route, raw, None)
        finally:
            for hop in route.hops:
                await self._forget(Request(hop.to), trip)

    async def _forget(self, request: Request, trip: Trip) -> None:
        self._cache.forget(request, trip.session)
        self._overtaken.update(key for key in self._under_way if key.to == request.to)
        if self._shared:
            await self._shared.forget(request)

    async def _load_for_all(self, request: Request, trip: Trip, raw: bool, held: Fetched | None) -> Fetched:
        """If this call is cancelled its download ends with it, and one of those who waited starts anew."""
        pending: asyncio.Future[Fetched | WebError | None] = asyncio.Future()
        key = _cache_key(request)
        self._under_way[key] = (trip.session, pending)
        outcome: Fetched | WebError | None = None
        try:
            outcome = await self._load(request, trip, Route(), raw, held)
            if key in self._overtaken:
                outcome = replace(outcome, freshness=replace(outcome.freshness, until=0))
            self._cache.put(key, outcome)
            if self._shared:
                await self._shared.publish(key, outcome)
            return outcome
        except WebError as error:
            outcome = error
            if isinstance(error, HttpError) and error.status in (404, 410):
                await self._forget(key, trip)
            raise
        finally:
            del self._under_way[key]
            self._overtaken.discard(key)
            pending.set_result(outcome)

    async def _load(self, request: Request, trip: Trip, route: Route, raw: bool, held: Fetched | None) -> Fetched:
        """`held` is a version that is no longer fresh. If the server still has that one, it is not converted again."""
        warm_up()
        await asyncio.sleep(0)  # calls that were made together are all waiting by now
        asked_at = time.time()
        if held and (isinstance(held.snapshot, RenderedSnapshot) or held.snapshot.download.sheets is not None):
            held = None  # more than its body went into it
        if held and not any(name.lower().startswith("if-") for name, _ in request.headers):
            route.conditions = {held.final: held.freshness.conditions}
        file = raw_file_address(request.to) if request.method == "GET" else None
        download = file and await self._plain_copy(Request(file), trip, route)
        download = download or await self._download(request, trip, route)
        snapshot, download = await self._follow(download, trip, route, raw, held)
        if snapshot.readable:
            snapshot.reader.document("main")
        hops, final = tuple(route.hops), route.hops[-1]
        if route.hash_route:  # not the page at its final address, so it is not kept under that
            final = _cache_key(request)
            hops += (final,)
        earlier = held.freshness.headers if held and download.status == 304 else {}
        freshness = Freshness.of(
            {**earlier, **download.headers},
            asked_at,
            min(route.max_seconds, self._settings.cache_seconds),
            is_data=snapshot.download.is_json,
        )
        is_private = route.credentialed or route.cookies.used
        return Fetched(snapshot, hops, final, freshness, trip.session if is_private else None)

    async def _follow(
        self, download: Download, trip: Trip, route: Route, raw: bool, held: Fetched | None
    ) -> tuple[Snapshot, Download]:
        """Go where a page's refresh or scripts send its reader. Returns the page there, and the reply that it is of."""
        async with AsyncExitStack() as stack:
            render: Render | None = None
            while True:
                download = _with_true_type(download)
                is_held = held and held.final == route.hops[-1]
                if held and is_held and (route.is_unchanged(download) or download.repeats(held.snapshot.download)):
                    return held.snapshot, download
                main = await self._convert(download)
                if isinstance(main, Document) and (onward := after_refresh(download, main, route)):
                    download = await self._download(onward, trip, route)
                elif raw or not self._renderer.is_needed(download, main):
                    return await self._styled(Snapshot(download, main), "main", trip), download
                elif copy := await self._copy_of_shell(main, route.hops[-1], trip, route):
                    download = copy
                else:
                    render = render or await stack.enter_async_context(self._renderer.session(trip, route))
                    outcome = await render(download, main, route.hash_route)
                    if isinstance(outcome, Rendering):
                        return RenderedSnapshot(download, outcome), download
                    download = await self._download(outcome, trip, route)

    async def _styled(self, snapshot: Snapshot, view: TextView, trip: Trip) -> Snapshot:
        """With the linked sheets that this view asks for, as far as they can be read."""
        seconds = min(MAX_SECONDS, self._settings.timeout_seconds * PLAIN_COPY_SHARE)
        until = asyncio.get_running_loop().time() + seconds
        for _ in range(2):  # the second round is for what the sheets import
            download = snapshot.download
            if not (more := await self._sheets.read(snapshot.sheets_wanted(view), download.to, trip, until)):
                break
            download = replace(download, sheets={**(download.sheets or {}), **more})
            # Offsets in a main view that has been read must go on working.
            snapshot = Snapshot(download, await self._convert(download) if view == "main" else snapshot.main)
            if view != "main":
                await self._workshop.run(download, partial(snapshot.reader.document, view))
        return snapshot

    async def _download(self, request: Request, trip: Trip, route: Route) -> Download:
        download = await self._downloader.download(request, trip, route, self.robots)
        # AWS's bot check answers 202.
        if (download.status >= 300 and not route.is_unchanged(download)) or "x-amzn-waf-action" in download.headers:
            await self._workshop.run(download, partial(raise_for_status, download, route.hops[-1].method))
        return download

    async def _convert(self, download: Download) -> Document | Unreadable:
        try:
            return await self._workshop.run(download, partial(convert_download, download, "main"))
        except Unreadable as error:
            return error

    async def _copy_of_shell(
        self, page: Document | Unreadable, request: Request, trip: Trip, route: Route
    ) -> Download | None:
        """A declared Markdown copy may be stale or partial, so it is read only where nothing else can be."""
        url = markdown_alternate(page) if isinstance(page, Document) and page.obstacle else None
        if url and request.method == "GET" and ACCEPT_HTML not in request.headers and not self._has_browser():
            hops = route.hops
            with suppress(WebError):
                if (hop := redirected(request, url)).to.site == request.to.site:
                    copy = await self._plain_copy(hop, trip, route)
                    if copy and (copy.status == 304 or (copy.kind == "text" and not copy.is_json)):
                        return _as_markdown(copy)
                    route.hops = hops  # an error that was served as a success is no part of the page
        return None

    async def _plain_copy(self, request: Request, trip: Trip, route: Route) -> Download | None:
        """Decided like any other hop. If it is refused or fails, the page itself will do."""
        attempt = replace(route, hops=list(route.hops))
        with suppress(WebError, TimeoutError):
            async with asyncio.timeout(self._settings.timeout_seconds * PLAIN_COPY_SHARE):
                copy = await self._downloader.download(request, trip, attempt, self.robots)
            if (copy.status == 200 and copy.kind != "html") or attempt.is_unchanged(copy):
                route.hops, route.credentialed = attempt.hops, attempt.credentialed
                return copy
        return None


def _with_true_type(download: Download) -> Download:
    """Some servers label as plain text the Markdown that they chose for us."""
    varies = "accept" in map(str.strip, download.headers.get("vary", "").lower().split(","))
    if (
        varies
        and download.body.startswith((b"# ", b"---", b"> "))
        and declared_type(download.content_type) == "text/plain"
    ):
        return _as_markdown(download)
    return download


def _as_markdown(download: Download) -> Download:
    return replace(download, content_type=f"text/markdown;{(download.content_type or '').partition(';')[2]}")


def _cache_key(request: Request) -> Request:
    """Requests are equal whatever their fragments, but each hash route is a page of its own. A key is never sent."""
    routed = request.to.hash_route
    return replace(request, headers=(*request.headers, ("#", routed))) if routed else request
