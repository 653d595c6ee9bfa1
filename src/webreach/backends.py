"""What sessions share. Each part is built on first use, so that start-up imports no HTTP client or parser."""

from functools import cached_property
from typing import TYPE_CHECKING

from webreach.config.settings import Settings
from webreach.net.resolve import Resolver

if TYPE_CHECKING:
    from webreach.config.training import Consents
    from webreach.fetching.fetcher import Fetcher
    from webreach.fetching.hosted import HostedPages
    from webreach.net.redis import Store
    from webreach.searching.call import Progress
    from webreach.services.client import Pacer, Pool
    from webreach.services.query import SearchRequest


class Backends:
    def __init__(
        self, settings: Settings, resolver: Resolver | None, pacer: "Pacer | None", store: "Store | None"
    ) -> None:
        self.settings = settings
        self.interrupted_searches: dict[SearchRequest, Progress] = {}
        self._resolver = resolver
        self._pacer = pacer
        self._store = store

    @cached_property
    def fetcher(self) -> "Fetcher":
        from webreach.fetching.fetcher import Fetcher

        return Fetcher(self.settings, self._resolver, self._store)

    @cached_property
    def pool(self) -> "Pool":
        from webreach.services.client import Pool

        return Pool(self.settings, self._resolver, self._pacer)

    @cached_property
    def hosted(self) -> "HostedPages":
        from webreach.fetching.hosted import HostedPages

        return HostedPages(self.settings, self._resolver)

    @cached_property
    def consents(self) -> "Consents":
        from webreach.config.training import Consents

        return Consents(self.settings)

    @cached_property
    def rendering_remarks(self) -> tuple[str, ...]:
        """What a question adds when a browser may load the page."""
        from webreach.fetching.browser.locate import REMARK, find_browser

        return (REMARK,) if find_browser(self.settings) else ()

    async def aclose(self) -> None:
        fetcher = vars(self).pop("fetcher", None)
        try:
            if "pool" in vars(self):
                await self.pool.client.aclose()
        finally:
            if fetcher is not None:
                await fetcher.aclose()
