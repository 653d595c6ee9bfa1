"""The library's front door. Every other front end is built on it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Self
from urllib.parse import unquote

from webreach.backends import Backends
from webreach.config.providers import parse_model
from webreach.config.settings import Settings
from webreach.errors import ToolUnavailable, UsageError
from webreach.fetching.call import Fetch, Measure
from webreach.fetching.page import Page
from webreach.fetching.versions import Versions
from webreach.gate.gate import Gate
from webreach.gate.questions import Ask
from webreach.net.resolve import Resolver
from webreach.passages.query import Query, View
from webreach.policy.destination import parse_url
from webreach.policy.request import build_request
from webreach.policy.rules import Mode

if TYPE_CHECKING:
    from webreach.config.routes import Route
    from webreach.net.redis import Store
    from webreach.searching.found import Found
    from webreach.services.client import Pacer
    from webreach.services.query import Recency
    from webreach.services.results import Bill, Usage
    from webreach.services.select import Chooser

MAX_READ = 10
PASSAGE_CHARS = 6000


class Web:
    """One session with the web. Use it as `async with Web() as web`, on one event loop.

    Without `settings` the user's own apply; `Settings()` reads none. `ask` answers permission questions.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        ask: Ask | None = None,
        mode: Mode | str = Mode.CALLER,
        model: str | None = None,
        resolver: Resolver | None = None,
        pacer: "Pacer | None" = None,
        store: "Store | None" = None,
    ) -> None:
        if not isinstance(settings, Settings | None):
            raise UsageError("settings must be a webreach.Settings, such as Settings.load({'fetch': {...}}).")
        self.settings = settings or Settings.load()
        self.search_providers: Sequence[str] = self.settings.search.providers
        """Stands in for `search.providers` in this session, and may be changed between calls."""
        self._begin_session(ask, mode, model, None)
        self._backends = Backends(self.settings, resolver, pacer, store)

    def session(
        self,
        *,
        ask: Ask | None = None,
        mode: Mode | str | None = None,
        model: str | None = None,
        versions: Versions | None = None,
    ) -> Self:
        """Another session on the same connections and cache, with its own grants, seen URLs and private pages."""
        other = copy(self)
        other._begin_session(ask, mode or self.gate.mode, model or self.model, versions)
        return other

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._backends.aclose()

    async def fetch(
        self,
        url: str,
        find: str | Sequence[str] | None = None,
        start_index: int = 0,
        max_chars: int | None = None,
        *,
        view: View = "main",
        context_chars: int | None = None,
        refresh: bool = False,
        method: str | None = None,
        headers: Mapping[str, str] | None = None,
        body: str | bytes | None = None,
        measure: Measure | None = None,
    ) -> Page:
        """Read a page as Markdown: all of it, a part from `start_index`, or the passages that match `find`.

        With `measure`, the length that it gives for a page (as wrapped for a model) is what must fit `max_chars`.
        """
        if not isinstance(url, str):
            raise UsageError("url must be text, such as 'https://example.org/'.")
        finds = tuple(find) if isinstance(find, list | tuple) else () if find in (None, "") else (find,)
        query = Query(view, start_index, max_chars, finds, context_chars)
        with self.gate.recording("web_fetch", url) as entry:
            self.gate.refuse_secrets(url)  # before an error about the address can quote a part of one
            request = build_request(parse_url(url), method, headers, body)
            if request.method == "POST" and start_index:
                raise UsageError("start_index would send the POST again, as its reply is not kept. Raise max_chars.")
            query = replace(query, fragment=unquote(request.to.fragment) or None)
            return (await self._new_fetch(self.gate).run(request, query, entry, refresh=refresh, measure=measure)).page

    async def search(
        self,
        query: str,
        max_results: int = 8,
        *,
        recency: "Recency | None" = None,
        include_domains: str | Sequence[str] | None = None,
        exclude_domains: str | Sequence[str] | None = None,
        read: int = 0,
        max_chars: int | None = None,
    ) -> "Found":
        """Search the web. `read` also fetches that many top results, for their best passages within `max_chars`."""
        from webreach.searching.call import Search
        from webreach.services.query import build_search

        if type(read) is not int or read < 0:
            raise UsageError(f"read must be a whole number from 0 to {MAX_READ}.")
        budget = Query(max_chars=max_chars).max_chars or PASSAGE_CHARS
        options = self.settings.search
        request = build_search(options, query, max_results, recency, include_domains, exclude_domains)
        search = Search(self.gate, self._backends, request, self._session_bill())
        with search.resumable():
            found = await search.run(self.chooser())
            if not read:
                return found
            from webreach.searching.read_results import read_results

            if read > MAX_READ and len(found.results) > MAX_READ:
                found = replace(found, notes=(*found.notes, f"At most {MAX_READ} results are read."))
            # A vendor's model takes longer over any page than a slow server does.
            hosted = self.settings.fetch.source == "hosted"
            seconds = self.settings.fetch.timeout_seconds if hosted else options.read_seconds
            new_fetch = partial(self._new_fetch, bill=search.bill)
            found = await read_results(found, min(read, MAX_READ), budget, seconds, self.gate, new_fetch)
            return replace(found, usage=search.bill.usage)

    @property
    def usage(self) -> "Usage":
        """What services have billed to this session so far, for calls that failed too."""
        return self._session_bill().usage

    def chooser(self) -> "Chooser":
        """Says who would answer each tool now, and why."""
        from webreach.services.select import Chooser

        return Chooser(self.settings, self.model, self.search_providers)

    def sources(self) -> dict[str, str | None]:
        """Who would answer each tool now: a service's name, `local`, or None for a tool that nothing can answer."""
        names: dict[str, str | None] = {"web_search": None, "web_fetch": None}
        with suppress(ToolUnavailable):
            names["web_search"] = self.chooser().for_search().sources[0].service.name
        if self.settings.fetch.enabled:
            with suppress(ToolUnavailable):
                hosted = self.settings.fetch.source == "hosted"
                names["web_fetch"] = self.chooser().for_hosted_fetch().service.name if hosted else "local"
        return names

    async def require_consent(self, route: "Route") -> None:
        """Before anything goes to a route that may train on it, ask once and keep the yes."""
        from webreach.gate.training import require_consent

        await require_consent(self.gate, self._backends.consents, route)

    def _begin_session(self, ask: Ask | None, mode: Mode | str, model: str | None, versions: Versions | None) -> None:
        if mode not in tuple(Mode):
            raise UsageError(f"mode must be one of {', '.join(Mode)}.")
        if model is not None:
            parse_model(model)
        self.model = model
        """PROVIDER:NAME. Hosted tools follow it, and it may be changed between calls."""
        self.gate = Gate(self.settings, Mode(mode), ask)
        self._versions = versions or Versions()
        self._bill: Bill | None = None

    def _session_bill(self) -> "Bill":
        from webreach.services.results import Bill

        self._bill = self._bill or Bill()
        return self._bill

    def _new_fetch(self, gate: Gate, bill: "Bill | None" = None) -> Fetch:
        if self.settings.fetch.source == "local":
            return Fetch(gate, self._backends, self._versions)
        from webreach.fetching.hosted import HostedFetch

        return HostedFetch(gate, self._backends, self._versions, self.chooser(), bill or self._session_bill())
