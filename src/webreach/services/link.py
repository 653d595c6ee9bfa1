"""One call's exchanges with one service: paced, retried, bounded and counted."""

import asyncio
import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import urlencode

from webreach.config.routes import how_to_add_key
from webreach.config.settings import Settings
from webreach.errors import (
    BadKey,
    BrokenResponse,
    ConnectionFailed,
    QuotaSpent,
    RateLimited,
    SearchBlocked,
    ServiceError,
    WebError,
)
from webreach.net.client import Client
from webreach.net.resolve import Resolver
from webreach.policy.request import Request
from webreach.policy.secrets import MASK, MIN_SECRET_CHARS
from webreach.services.limits import wait_seconds
from webreach.services.pacing import Pacer
from webreach.services.prices import fee_usd
from webreach.services.reply import MAX_REPLY_BYTES, Reply
from webreach.services.results import Usage
from webreach.services.service import Source

MAX_ERROR_BYTES = 64 * 1024
MAX_AT_ONCE = 32
BACKOFF_SECONDS = (0.25, 0.75)

# Several vendors report these under a status that means something else.
_SPENT = re.compile(
    r"insufficient_quota|quota_(?:limited|exceeded)|usage_limit|billing_|credit balance|available credits", re.I
)
_WRONG_KEY = re.compile(r"api.key.(?:not.valid|invalid|expired)|(?:incorrect|invalid).api.key|token_invalid", re.I)


class Links:
    """What every call to a service shares. The user vouches for these addresses, so they have a pool of their own."""

    def __init__(self, settings: Settings, resolver: Resolver | None, pacer: Pacer) -> None:
        self.settings = settings
        self.pacer = pacer
        self.client = Client(
            user_agent=settings.fetch.user_agent, reach=None, resolver=resolver, max_per_host=MAX_AT_ONCE
        )
        self.queues: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.reached: set[str] = set()
        self.blocked: set[str] = set()
        self.usage = Usage()


class Link:
    def __init__(self, links: Links, source: Source, *, ends_at: float, max_wait_seconds: float = math.inf) -> None:
        """A wait that would pass `ends_at` on the loop's clock, or last too long, is reported instead."""
        self.settings = links.settings
        self.label = source.service.label
        self.model = source.route.model
        self.usage = Usage()
        self.sent: list[str] = []
        self.bytes_sent = self.bytes_received = 0
        self._links = links
        self._source = source
        self._account = source.account
        self._ends_at = ends_at
        self._interval_seconds = links.settings.search.min_interval_ms / 1000
        self._max_wait_seconds = max(max_wait_seconds, self._interval_seconds)

    async def get(self, query: Mapping[str, object], headers: Mapping[str, str] | None = None) -> Reply:
        to = self._source.to
        target = to.target + ("&" if "?" in to.target else "?") + urlencode(_given(query))
        return await self._send(Request(replace(to, target=target), "GET", self._headers(headers)), MAX_REPLY_BYTES)

    async def post(
        self,
        body: Mapping[str, object],
        headers: Mapping[str, str] | None = None,
        *,
        as_form: bool = False,
        path: str | None = None,
        max_bytes: int = MAX_REPLY_BYTES,
    ) -> Reply:
        """Fields that are None or an empty list are left out."""
        kind, write = ("application/x-www-form-urlencoded", urlencode) if as_form else ("application/json", json.dumps)
        to = self._source.route.endpoint(path) if path else self._source.to
        all_headers = self._headers({"Content-Type": kind, **(headers or {})})
        return await self._send(Request(to, "POST", all_headers, write(_given(body)).encode()), max_bytes)

    def used(self, searches: int, input_tokens: int = 0, output_tokens: int = 0, fee: float | None = None) -> None:
        """Count what a reply cost before judging it: one that is of no use is billed too."""
        fee = fee_usd(self._source.service.name, self.model, searches) if fee is None else fee
        used = Usage(input_tokens, output_tokens, searches, fee)
        self.usage += used
        self._links.usage += used

    async def back_off(self, seconds: float, *, blocked: bool = False) -> None:
        if blocked:
            self._links.blocked.add(self._account)
        await self._links.pacer.hold(self._account, seconds)

    def _headers(self, more: Mapping[str, str] | None) -> tuple[tuple[str, str], ...]:
        headers = {"Accept": "application/json", **(more or {})}
        name, key = self._source.service.key_header, self._source.route.key
        if name and key:
            headers[name] = f"Bearer {key.value}" if name == "Authorization" else key.value
        return tuple(headers.items())

    async def _send(self, request: Request, max_bytes: int) -> Reply:
        backoffs = iter(BACKOFF_SECONDS)
        while True:
            await self._take_turn()
            wait = 0.0
            failure: WebError | None
            try:
                reply = await self._exchange(request, max_bytes)
            except (ConnectionFailed, BrokenResponse) as error:
                failure, passing = error, True
            else:
                explain = self._source.service.explain
                failure = explain(reply) if explain else None  # first, as it may find a wait in the body
                wait = wait_seconds(reply.status, reply.headers)
                failure = failure or self._failure(reply, wait)
                if wait and not isinstance(failure, QuotaSpent | BadKey):
                    await self.back_off(wait)
                if failure is None:
                    return reply
                passing = _may_pass(reply, failure)
            backoff = next(backoffs, None)
            if not passing or backoff is None or not self._can_wait(max(wait, backoff)):
                raise failure
            await asyncio.sleep(backoff)

    async def _take_turn(self) -> None:
        async with self._links.queues[self._account]:  # first come, first served
            while wait := await self._links.pacer.claim(self._account, self._interval_seconds):
                if not self._can_wait(wait):
                    raise self._too_soon(wait)
                await asyncio.sleep(wait)
            self._links.blocked.discard(self._account)

    def _too_soon(self, seconds: float) -> WebError:
        opening = f"{self.label} must not be called for another {math.ceil(seconds)} s, because"
        ending = "Nothing was sent to it. Try again then."
        if self._account in self._links.blocked:
            return SearchBlocked(f"{opening} it has blocked searches from this address. {ending}")
        return RateLimited(f"{opening} of its rate limit, a block or search.min_interval_ms. {ending}", 429)

    def _can_wait(self, seconds: float) -> bool:
        return seconds <= self._max_wait_seconds and asyncio.get_running_loop().time() + seconds < self._ends_at

    async def _exchange(self, request: Request, max_bytes: int) -> Reply:
        self.sent.append(request.to.origin + request.to.path)
        self.bytes_sent += len(request.body or request.to.target.partition("?")[2])
        async with self._links.client.send(request) as response:
            if self._account not in self._links.reached:
                # Connecting delayed the first request, so the service would see the second one too soon after it.
                self._links.reached.add(self._account)
                await self.back_off(self._interval_seconds)
            try:
                body = await (
                    response.read(max_bytes) if response.status < 300 else response.read_start(MAX_ERROR_BYTES)
                )
            finally:
                self.bytes_received += response.wire_bytes
        if (key := self._source.route.key) and len(key.value) >= MIN_SECRET_CHARS:
            body = body.replace(key.value.encode(), MASK.encode())  # before a cut can leave half of it
        return Reply(self.label, response.status, response.headers, body)

    def _failure(self, reply: Reply, wait: float) -> WebError | None:
        route, status = self._source.route, reply.status
        if status < 300:
            return None
        answer, said = f"{self.label} answered HTTP {status}", reply.complaint
        if status < 400:
            return ServiceError(f"{answer}, a redirect, which is not followed. The user can check its address.")
        if status == 402 or (status < 500 and _SPENT.search(said)):
            return QuotaSpent(f"{answer}: its quota or credit is spent. The user can add to it.", quoted=said)
        if route.key and (status == 401 or (status < 500 and _WRONG_KEY.search(said))):
            advice = how_to_add_key(self.settings, route.provider)
            return BadKey(f"{answer}: it refused the key from {route.key.source}. The user can {advice}.", quoted=said)
        if status == 429:
            when = f"in {math.ceil(wait)} s" if wait else "later"
            return RateLimited(f"{answer}: a rate limit. Try again {when}.", status, quoted=said)
        if status in (401, 403):
            cause = "this key or this client" if route.key else "this client"
            return SearchBlocked(
                f"{answer}: it does not serve {cause}. The user can choose another service.", quoted=said
            )
        advice = "Try again later." if status >= 500 else "Change the request, or the user can check the settings."
        return ServiceError(f"{answer}. {advice}", quoted=said)


def _may_pass(reply: Reply, failure: WebError) -> bool:
    if type(failure) not in (RateLimited, ServiceError) or reply.headers.get("x-should-retry") == "false":
        return False
    return reply.status in (408, 409, 429) or reply.status >= 500


def _given(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None and value != []}
