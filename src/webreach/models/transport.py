"""The only way out for the vendors' libraries.

They are given a stand-in key and never learn the address. Each request leaves through our own client, with
headers that we choose, so nothing that a library reads from the environment or adds about this machine is sent.
"""

import asyncio
import json
from collections.abc import AsyncGenerator, Awaitable
from contextlib import AsyncExitStack, aclosing, suppress
from contextvars import ContextVar
from typing import Any, Self, TypeVar

import httpcore2
import httpx2

from webreach.config.routes import Route
from webreach.config.settings import Settings
from webreach.errors import BadCertificate, ModelError, ModelUnavailable, NetworkError, ResponseTooLarge, WebError
from webreach.models.failures import explain, quote
from webreach.models.protocols import VENDORS
from webreach.models.streams import DONE, Event, NotEvents, read_events
from webreach.net.client import Client
from webreach.net.response import Response
from webreach.net.retry_after import retry_after_seconds
from webreach.policy.destination import Destination
from webreach.policy.request import Request

T = TypeVar("T")

MAX_REPLY_BYTES = 256 * 1024 * 1024  # each token of a long answer comes in an event of a few hundred bytes
MAX_ERROR_BYTES = 64 * 1024
USAGE_SECONDS = 2
"""How long to wait, after the stop reason, for the usage and the last event."""
LINGER_SECONDS = 0.25
"""How long to wait, after the last event, for the end of the body. Reaching it lets the connection be used again."""

_PASSED_HEADERS = ("accept", "content-type", "anthropic-version", "anthropic-beta", "api-revision")
_BROKEN = (httpcore2.NetworkError, httpcore2.ProtocolError)
_current: ContextVar["Exchange"] = ContextVar("exchange")


class Transport(httpx2.AsyncBaseTransport):
    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        return await _current.get().send(request)


def endpoint(route: Route, path: str) -> Destination:
    if route.provider == "local" and not route.to.path.strip("/"):
        path = "/v1" + path
    return route.endpoint(path)


def key_headers(route: Route) -> list[tuple[str, str]]:
    protocol = VENDORS[route.provider].protocol
    return [(protocol.key_header, protocol.key_prefix + route.key.value)] if route.key else []


class Exchange:
    """One attempt. Inside its block the libraries' requests are sent; leaving it closes whatever is still open."""

    def __init__(self, client: Client, settings: Settings, route: Route, fast: bool, stall_seconds: float) -> None:
        self._client, self._settings, self.route = client, settings, route
        self._protocol = VENDORS[route.provider].protocol
        self.asked_fast, self._stall_seconds = fast, stall_seconds
        self._open = AsyncExitStack()
        self._failure: WebError | None = None
        self._fast_by_header = False
        self.stream = self._protocol.stream()

    @property
    def served_fast(self) -> bool:
        return self.stream.fast or self._fast_by_header or (self.asked_fast and self.route.provider == "kimi")

    async def __aenter__(self) -> Self:
        self._token = _current.set(self)
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        _current.reset(self._token)
        await self._open.aclose()
        # The libraries wrap our error in their own.
        if self._failure and isinstance(error, Exception):
            raise self._failure from None

    async def send(self, request: httpx2.Request) -> httpx2.Response:
        headers = [(name, request.headers[name]) for name in _PASSED_HEADERS if name in request.headers]
        to = endpoint(self.route, self._protocol.path)
        if self.route.provider == "local" and to.scheme == "http":
            # llama.cpp offers to keep a connection and hangs up after the stream. A new one costs no handshake here.
            headers.append(("Connection", "close"))
        outgoing = Request(to, "POST", (*headers, *key_headers(self.route)), await request.aread())
        self.stream.ended = False
        try:
            response = await self._in_time(self._open.enter_async_context(self._client.send(outgoing)))
            if not 200 <= response.status < 300:
                raise await self._refusal(response)
        except WebError as error:
            raise self._record(error) from None
        self._fast_by_header = response.headers.get("x-gemini-service-tier") == "priority"
        frames = await self._open.enter_async_context(aclosing(self._frames(response)))
        return httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=frames)

    async def _refusal(self, response: Response) -> WebError:
        body: Any = ""
        with suppress(WebError, ValueError, RecursionError, *_BROKEN):
            body = (await self._in_time(response.read_start(MAX_ERROR_BYTES))).decode(errors="replace")
            body = json.loads(body)
        wait = retry_after_seconds(response.headers)
        return explain(self._settings, self.route, body, response.status, fast=self.asked_fast, wait=wait)

    async def _frames(self, response: Response) -> AsyncGenerator[bytes, None]:
        stream, who = self.stream, self.route.provider
        try:
            async with aclosing(self._chunks(response)) as chunks, aclosing(read_events(chunks)) as events:
                async for event in events:
                    if stream.ended:
                        continue
                    if error := stream.error_in(event):
                        raise explain(self._settings, self.route, error, fast=self.asked_fast)
                    if event is DONE and who == "local":
                        stream.stop = stream.stop or "stop"  # not every server gives a reason
                    for mended in stream.mend(event):
                        yield _frame(mended)
        except NotEvents as error:
            if not str(error).startswith(("{", "data", "[D")):
                advice = f"{who} did not answer as a model does. Check providers.{who}.base_url."
                raise self._record(ModelError(advice, quoted=quote(self._settings, str(error)))) from None
            stream.stop = stream.stop if stream.ended else None
        except WebError as error:
            raise self._record(error) from None
        if stream.stop is None:
            raise self._record(ModelUnavailable(f"The reply from {who} broke off before its end. Try again."))
        for event in stream.closing():
            yield _frame(event)

    async def _chunks(self, response: Response) -> AsyncGenerator[bytes, None]:
        """A broken connection reads as an early end: whether the answer is whole shows in its events."""
        async with aclosing(response.chunks(MAX_REPLY_BYTES)) as chunks:
            with suppress(StopAsyncIteration, TimeoutError, *_BROKEN):
                while not self.stream.ended:
                    async with asyncio.timeout(USAGE_SECONDS if self.stream.stop else None):
                        chunk = await self._in_time(anext(chunks))
                    yield chunk
                async with asyncio.timeout(LINGER_SECONDS):
                    async for _ in chunks:
                        pass

    async def _in_time(self, step: Awaitable[T]) -> T:
        try:
            async with asyncio.timeout(self._stall_seconds):
                return await step
        except TimeoutError:
            raise ModelUnavailable(
                f"{self.route.provider} sent nothing for {self._stall_seconds:g} seconds. "
                "Try again, or raise agent.stall_seconds."
            ) from None

    def _record(self, error: WebError) -> WebError:
        if isinstance(error, BadCertificate | ResponseTooLarge):
            error = ModelError(error.message)
        elif isinstance(error, NetworkError):
            error = ModelUnavailable(error.message)
        self._failure = error
        return error


def _frame(event: Event) -> bytes:
    name = event.get("type") or event.get("event_type")
    return ((f"event: {name}\n" if name else "") + f"data: {json.dumps(event)}\n\n").encode()
