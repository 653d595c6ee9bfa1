"""The tools for a model: their definitions, and one call that runs a request and never raises for it."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from webreach.errors import ToolUnavailable, WebError
from webreach.extract.document import Image
from webreach.passages.query import Query
from webreach.policy.request import parse_header_line
from webreach.policy.visible import visible_line
from webreach.services.results import Citation, Usage
from webreach.tools.arguments import read_arguments
from webreach.tools.definitions import ToolDefinition, fetch_definition, search_definition
from webreach.tools.found import Found, HostedPage
from webreach.tools.page import Page
from webreach.tools.text import error_text, page_text
from webreach.tools.web import PASSAGE_CHARS, Web

# What a search keeps from its passages, for the boundary and one result.
MIN_LIST_CHARS = 600


@dataclass(frozen=True, slots=True)
class ToolResult:
    text: str
    error: WebError | None = None
    page: Page | None = None
    found: Found | None = None
    """As much of a search as `text` holds."""

    @staticmethod
    def of_error(error: WebError) -> "ToolResult":
        return ToolResult(error_text(error), error)

    @property
    def image(self) -> Image | None:
        return self.page.image if self.page else None

    @property
    def service(self) -> str | None:
        """Who answered: a service's name, or `local`."""
        return self.found.service if self.found else self.page.source if self.page else None

    @property
    def services(self) -> frozenset[str]:
        """Everyone whose output is in the text, including who fetched the pages that a search read."""
        fetchers = [page.source for page in self.found.pages] if self.found else []
        return frozenset(filter(None, [self.service, *fetchers]))

    @property
    def result_urls(self) -> tuple[str, ...]:
        return tuple(result.url for result in self.found.results) if self.found else ()

    @property
    def pages_read(self) -> dict[str, str]:
        """By final URL, the page's own words that the text holds. A model's account of a page has none."""
        if self.page:
            return {
                self.page.url: ""
                if isinstance(self.page, HostedPage) and not self.page.verbatim
                else self.page.markdown
            }
        pages, passages = (self.found.pages, self.found.passages) if self.found else ((), ())
        return {
            page.final_url: "\n\n".join(each.text for each in passages if each.url == page.final_url and page.verbatim)
            for page in pages
            if page.final_url
        }

    @property
    def usage(self) -> Usage:
        return self._served.usage if self._served else Usage()

    @property
    def citations(self) -> tuple[Citation, ...]:
        return self._served.citations if self._served else ()

    @property
    def search_suggestions(self) -> tuple[str, ...]:
        return self.found.search_suggestions if self.found else ()

    @property
    def _served(self) -> Found | HostedPage | None:
        return self.page if isinstance(self.page, HostedPage) else self.found


class Toolbox:
    """Which tools appear is settled when it is made."""

    def __init__(self, web: Web) -> None:
        self.web = web
        sources = web.sources()
        known = (search_definition(can_read=bool(sources["web_fetch"])), fetch_definition(web.settings))
        self.definitions: dict[str, ToolDefinition] = {each.name: each for each in known if sources[each.name]}

    async def call(self, name: str, arguments: object) -> ToolResult:
        """`arguments` is a mapping or its JSON. Expected failures become results; cancellation passes through."""
        try:
            if name not in self.definitions:
                known = ", ".join(self.definitions) or "none"
                raise ToolUnavailable(
                    f"There is no tool '{visible_line(name, 60)}' here. Nothing was sent. Tools: {known}."
                )
            run = self._search if name == "web_search" else self._fetch
            return await run(**read_arguments(arguments, self.definitions[name].schema))
        except WebError as error:
            return ToolResult.of_error(error)

    async def _search(self, max_chars: int | None = None, **options: Any) -> ToolResult:
        from webreach.tools.search_text import search_text

        limit = Query(max_chars=max_chars or None).max_chars or self.web.settings.fetch.max_chars
        share = max(min(limit * 2 // 3, limit - MIN_LIST_CHARS), 1)
        found = await self.web.search(max_chars=share if max_chars else min(share, PASSAGE_CHARS), **options)
        text, shown = search_text(found, limit)
        return ToolResult(text, found=shown)

    async def _fetch(self, url: str, headers: list[str] | None = None, **options: Any) -> ToolResult:
        options["max_chars"] = options.get("max_chars") or self.web.settings.fetch.max_chars
        posted = options.get("method") == "POST" or "body" in options
        write = partial(page_text, view=options.get("view", "main"), found=bool(options.get("find")), posted=posted)
        page = await self.web.fetch(
            url, headers=dict(map(parse_header_line, headers or ())), measure=lambda page: len(write(page)), **options
        )
        return ToolResult(write(page), page=page)
