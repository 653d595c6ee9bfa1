"""A page's only way out: each request that the browser makes is decided here, and sent by our own downloader."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field

from webreach.config.settings import Settings
from webreach.errors import PermissionNeeded, Refused, RequestRefused, ResponseTooLarge, WebError
from webreach.fetching.browser.rendered import Resource
from webreach.fetching.download import Downloader, RedirectChain
from webreach.gate.call_log import Entry
from webreach.gate.gate import Permit
from webreach.gate.page_posts import use_yes
from webreach.policy.destination import Destination, parse_link
from webreach.policy.request import HEADER_NAME, HEADER_VALUE, MAX_BODY_BYTES, Request, is_transport_header
from webreach.policy.rules import Rule

MAX_REQUESTS = 500
BUDGET_IN_PAGES = 4
"""All that a page loads and posts may be this many times `fetch.max_bytes`."""
MAX_HEADER_BYTES = 32 * 1024
MAX_HOSTS_NAMED = 3
MAX_HOST_CHARS = 60

# The body is handed over decoded and whole, and nothing is a download.
_NOT_PASSED_ON = ("content-encoding", "content-length", "transfer-encoding", "content-disposition", "alt-svc")
_NOT_DATA = "script|css|image|font|wasm"
_REASONS = {
    "denied": "a deny rule",
    "domain_not_allowed": "fetch.allowed_domains",
    "private_address": "a private address",
    "permission_needed": "an ask rule",
    "secret_in_request": "a secret in the request",
    "robots_disallowed": "robots.txt",
    "bad_url": "an address that is never fetched",
    "response_too_large": "over the size budget",
}

Headers = list[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Served:
    status: int
    headers: Headers
    body: bytes = field(default=b"", repr=False)


@dataclass(frozen=True, slots=True)
class Ways:
    """The downloaders that a page's requests choose from. `reading` and `public` attach no [fetch.headers]."""

    page: Downloader
    """The one that brought the page, and knows its robots.txt."""
    own: Downloader
    """For the page's origin."""
    reading: Downloader
    """For other origins, as far as this page may reach."""
    public: Downloader
    """Never reaches a private host."""


class Subrequests:
    def __init__(
        self,
        settings: Settings,
        page: Destination,
        ways: Ways,
        permit: Permit,
        chain: RedirectChain,
    ) -> None:
        self.page = page
        self.domain = ""
        """The page's registrable domain, once the browser has told it."""
        self.decided: dict[Resource, bool] = {}
        """Each request, and whether the rules let it through."""
        self._settings, self._ways, self._permit, self._chain = settings, ways, permit, chain
        self._requests_left = MAX_REQUESTS
        self._bytes_left = settings.fetch.max_bytes * BUDGET_IN_PAGES
        self._missing: defaultdict[str, dict[str, None]] = defaultdict(dict)

    async def answer(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> Served | None:
        """One hop; the browser follows a redirect by asking again. `body` is None if it could not be read."""
        site, post = "", None
        if method == "POST" and self._requests_left > 0:
            post = Entry("web_post", url)
            self._permit.page_posts.append(post)
        try:
            to = parse_link(url, self.page)
            site = to.site
            request = self._request(method, to, headers, body)
            way = await self._choose_way(request, post)
            reply = await self._send(request, way, post or self._permit.entry)
        except WebError as error:
            self.miss(self._reason(error, method), site)
            if post:
                post.error, post.why = error.code, post.why or error.message
            return None
        if reply.status >= 400:
            self.miss(f"failed (HTTP {reply.status})", site)
        return reply

    def miss(self, what: str, site: str) -> None:
        self._missing[what][site[:MAX_HOST_CHARS]] = None

    def notes(self) -> tuple[str, ...]:
        kinds = []
        for what, sites in list(self._missing.items())[:8]:
            named = [site for site in sites if site]
            more = f" and {len(named) - MAX_HOSTS_NAMED} more" if len(named) > MAX_HOSTS_NAMED else ""
            kinds.append(f"{what}: {', '.join(named[:MAX_HOSTS_NAMED])}{more}" if named else what)
        if not kinds:
            return ()
        return (f"Content may be missing, as not all of the page's requests were served: {'; '.join(kinds)}.",)

    def _request(self, method: str, to: Destination, headers: Mapping[str, str], body: bytes | None) -> Request:
        self._requests_left -= 1
        if self._requests_left < 0:
            raise RequestRefused(f"over {MAX_REQUESTS} requests")
        if method not in ("GET", "HEAD", "POST"):
            raise RequestRefused("a method other than GET or POST")
        if method == "POST" and not self._settings.fetch.allow_post:
            raise RequestRefused("fetch.allow_post")
        kept = tuple((name, value) for name, value in headers.items() if _is_sendable(name, value))
        if body is None or len(body) > MAX_BODY_BYTES or sum(len(n) + len(v) for n, v in kept) > MAX_HEADER_BYTES:
            raise RequestRefused("a request that is too large")
        self._spend(len(body))
        return Request(to, "POST", kept, body) if method == "POST" else Request(to, "GET", kept)

    async def _choose_way(self, request: Request, post: Entry | None) -> Downloader:
        to = request.to
        # A sandboxed frame, or a request that another site redirected, says "null" here.
        sender = next((value for name, value in request.headers if name.lower() == "origin"), self.page.origin)
        same_origin = to.origin == self.page.origin == sender
        resource = Resource(request, same_origin or bool(self.domain and f".{to.host}".endswith(f".{self.domain}")))
        if post and resource.needs_yes(self._permit) and use_yes(self._permit, request):
            self._chain.credentialed = True  # what one session's yes brought is not for the others
            is_named, why = True, "the user's yes"
        else:
            self.decided[resource] = False
            decision = resource.require_permitted(self._permit)
            self.decided[resource] = True
            is_named, why = isinstance(decision.because, Rule), decision.reason
        if post:
            post.why = why
        if to.origin == self.page.origin:
            await self._ways.page.obey_robots(to, self._permit)
        if same_origin:
            return self._ways.own
        return self._ways.reading if request.method == "GET" or is_named else self._ways.public

    async def _send(self, request: Request, downloader: Downloader, entry: Entry) -> Served:
        self._spend(0)
        hop = RedirectChain()  # cookies are the browser's affair
        chunks = []
        async with downloader.send(request, entry, hop) as response:
            self._chain.credentialed |= hop.credentialed
            if 300 <= response.status < 400:  # the browser would hand another scheme to another program
                for location in response.headers.get_list("location"):
                    parse_link(location, request.to)
            async with aclosing(response.chunks(self._settings.fetch.max_bytes)) as stream:
                async for chunk in stream:
                    self._spend(len(chunk))
                    chunks.append(chunk)
        body, headers = b"".join(chunks), passed_on(response.headers.multi_items())
        if body and not re.search(_NOT_DATA, response.headers.get("content-type", "")):
            self._chain.depends_on(response.headers)
        if hop.credentialed:  # a server can echo the headers that it was sent
            secrets = self._settings.keys.secrets()
            body, headers = secrets.redact_bytes(body), [(name, secrets.redact(value)) for name, value in headers]
        return Served(response.status, headers, body)

    def _spend(self, size_bytes: int) -> None:
        self._bytes_left -= size_bytes
        if self._bytes_left < 0:
            raise ResponseTooLarge("The page has used up its byte budget.")

    @staticmethod
    def _reason(error: WebError, method: str) -> str:
        if isinstance(error, RequestRefused):
            return f"refused ({error.message})"
        if isinstance(error, PermissionNeeded) and method == "POST":
            return "refused (a POST that no web_post rule allows)"
        if isinstance(error, Refused | ResponseTooLarge):
            return f"refused ({_REASONS.get(error.code, error.code)})"
        return f"failed ({error.code.replace('_', ' ')})"


def passed_on(headers: Iterable[tuple[str, str]]) -> Headers:
    return [(name, value) for name, value in headers if name.lower() not in _NOT_PASSED_ON]


def _is_sendable(name: str, value: str) -> bool:
    """The user's own User-Agent and Accept-Language stand, and we do not pose as a browser."""
    is_ours = name.lower().startswith(("user-agent", "accept-language", "sec-ch-"))
    return bool(HEADER_NAME.fullmatch(name) and HEADER_VALUE.fullmatch(value)) and not (
        is_ours or is_transport_header(name)
    )
