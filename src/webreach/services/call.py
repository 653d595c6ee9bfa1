"""One call's exchanges with one service: paced, retried, bounded and counted."""

import asyncio
import json
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from webreach.config.routes import how_to_add_key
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
from webreach.policy.request import Request
from webreach.policy.secrets import MASK, MIN_SECRET_CHARS
from webreach.services.reply import MAX_ERROR_BYTES, MAX_REPLY_BYTES, Reply, is_quota_spent, is_wrong_key
from webreach.services.results import Bill, Usage, fee_usd

if TYPE_CHECKING:
    from webreach.services.client import Pool
    from webreach.services.service import Source

BACKOFF_SECONDS = (0.25, 0.75)


class Link:
    def __init__(
        self, pool: "Pool", source: "Source", bill: Bill, seconds: float, max_wait_seconds: float = math.inf
    ) -> None:
        """A wait that would outlast the call's `seconds`, or is longer than `max_wait_seconds`, is an error instead."""
        self.settings = pool.settings
        self.label = source.service.label
        self.model = source.route.model
        self.bill = Bill(part_of=bill)
        self.sent: list[str] = []
        self.bytes_sent = self.bytes_received = 0
        self._pool = pool
        self._source = source
        self._account = source.account
        self._ends_at = asyncio.get_running_loop().time() + seconds
        self._interval_seconds = pool.settings.search.min_interval_ms / 1000
        self._max_wait_seconds = max(max_wait_seconds, self._interval_seconds)

    async def get(self, query: Mapping[str, object]) -> Reply:
        to = self._source.to
        target = to.target + ("&" if "?" in to.target else "?") + urlencode(_given(query))
        return await self._send(Request(replace(to, target=target), "GET", self._headers({})), MAX_REPLY_BYTES)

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
        self.bill.add(Usage(input_tokens, output_tokens, searches, fee))

    async def back_off(self, seconds: float, *, blocked: bool = False) -> None:
        if blocked:
            self._pool.blocked.add(self._account)
        await self._pool.pacer.hold(self._account, seconds)

    def _headers(self, more: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
        headers = {"Accept": "application/json", **more}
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
                failure = (explain(reply) if explain else None) or self._failure(reply)
                wait = reply.wait_seconds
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
        async with self._pool.queue_for(self._account):
            while wait := await self._pool.pacer.claim(self._account, self._interval_seconds):
                if not self._can_wait(wait):
                    raise self._too_soon(wait)
                await asyncio.sleep(wait)
            self._pool.blocked.discard(self._account)

    def _too_soon(self, seconds: float) -> WebError:
        opening = f"{self.label} must not be called for another {math.ceil(seconds)} s, because"
        ending = "Nothing was sent to it. Try again then."
        if self._account in self._pool.blocked:
            return SearchBlocked(f"{opening} it has blocked searches from this address. {ending}")
        return RateLimited(f"{opening} of its rate limit, a block or search.min_interval_ms. {ending}", 429)

    def _can_wait(self, seconds: float) -> bool:
        return seconds <= self._max_wait_seconds and asyncio.get_running_loop().time() + seconds < self._ends_at

    async def _exchange(self, request: Request, max_bytes: int) -> Reply:
        self.sent.append(request.to.origin + request.to.path)
        self.bytes_sent += len(request.body or request.to.target.partition("?")[2])
        async with self._pool.client.send(request) as response:
            if self._account not in self._pool.reached:
                # Connecting delayed the first request, so the service would see the second one too soon after it.
                self._pool.reached.add(self._account)
                await self.back_off(self._interval_seconds)
            try:
                body = await (
                    response.read(max_bytes) if response.status < 300 else response.read_start(MAX_ERROR_BYTES)
                )
            finally:
                self.bytes_received += response.wire_bytes
        # Some servers repeat the key. It is masked here, before a cut can leave half of it.
        if response.status >= 300:
            body = self.settings.keys.secrets().redact_bytes(body)
        elif (key := self._source.route.key) and len(key.value) >= MIN_SECRET_CHARS:
            body = body.replace(key.value.encode(), MASK.encode())
        return Reply(self.label, response.status, response.headers, body)

    def _failure(self, reply: Reply) -> WebError | None:
        route, status = self._source.route, reply.status
        if status < 300:
            return None
        answer, said = f"{self.label} answered HTTP {status}", reply.complaint
        if status < 400:
            return ServiceError(f"{answer}, a redirect, which is not followed. The user can check its address.")
        if is_quota_spent(status, said):
            return QuotaSpent(f"{answer}: its quota or credit is spent. The user can add to it.", quoted=said)
        if route.key and is_wrong_key(status, said):
            advice = how_to_add_key(self.settings, route.provider)
            return BadKey(f"{answer}: it refused the key from {route.key.source}. The user can {advice}.", quoted=said)
        if status == 429:
            when = f"in {math.ceil(reply.wait_seconds)} s" if reply.wait_seconds else "later"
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
