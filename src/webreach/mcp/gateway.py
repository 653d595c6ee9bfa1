"""Many clients, over streamable HTTP: start, serve and stop."""

import asyncio
import logging
import socket
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress

import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from webreach.config.settings import Settings
from webreach.errors import UsageError
from webreach.mcp.access import Access
from webreach.mcp.cancellations import Cancellations
from webreach.mcp.endpoints import Endpoints
from webreach.mcp.ledger import StoreLedger
from webreach.mcp.pacing import SharedPacer
from webreach.mcp.server import Calls, build_server
from webreach.mcp.sessions import IDLE_SECONDS, Sessions
from webreach.mcp.signals import on_stop_signal
from webreach.net.store import Store
from webreach.policy.request import MAX_BODY_BYTES
from webreach.policy.rules import Mode
from webreach.tools.toolbox import Toolbox
from webreach.tools.versions import MemoryLedger
from webreach.tools.web import Web
from webreach.version import __version__

# The largest POST body that a call may carry, with every byte of it escaped in JSON, and room for the rest.
MAX_MESSAGE_BYTES = 8 * MAX_BODY_BYTES
MAX_LEDGER_KEYS = 50_000
# Longer than nginx and the cloud balancers keep an idle connection, so that they are never the ones surprised.
KEEP_ALIVE_SECONDS = 75

_log = logging.getLogger("webreach.gateway")


class _HttpServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Left to us: under uvicorn's own handler, the SDK's streams end at once, with their calls unanswered."""
        yield

    def hang_up(self) -> None:
        """On clients that are stuck halfway through a request or a reply, which uvicorn would wait for."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()


async def serve_http(settings: Settings, mode: Mode, host: str, port: int) -> None:
    """Returns after a signal, once the calls in flight are answered."""
    options = settings.gateway
    access = Access(options, host)
    async with AsyncExitStack() as stack:
        store = Store(options.redis_url, options.redis_url_env) if options.redis_url else None
        listener = stack.enter_context(_listen(host, port))
        if store:
            stack.push_async_callback(store.aclose)
            await store.run(("PING",))
        web = await stack.enter_async_context(
            Web(settings, mode=mode, store=store, pacer=SharedPacer(store) if store else None)
        )
        toolbox = Toolbox(web)
        sessions = Sessions(toolbox, StoreLedger(store) if store else MemoryLedger(MAX_LEDGER_KEYS))
        calls = Calls(sessions.caller_of, options.max_calls, Cancellations(store).covers)
        manager = StreamableHTTPSessionManager(
            build_server(toolbox.definitions, calls),
            stateless=store is not None,
            session_idle_timeout=IDLE_SECONDS,
            max_sessions=options.max_sessions,
            max_request_body_size=MAX_MESSAGE_BYTES,
        )
        endpoints = Endpoints(manager, access, store)
        http = _HttpServer(
            uvicorn.Config(
                endpoints,
                interface="asgi3",
                lifespan="off",
                ws="none",
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                timeout_keep_alive=KEEP_ALIVE_SECONDS,
                timeout_graceful_shutdown=int(options.shutdown_seconds) + 5,
            )
        )
        signals = asyncio.Semaphore(0)
        on_stop_signal(signals.release)
        async with manager.run():
            serving = asyncio.create_task(http.serve([listener]))
            serving.add_done_callback(lambda _: signals.release())
            _log.info("listening", extra={"facts": {"url": _url_of(listener), "version": __version__}})
            await signals.acquire()
            _log.info("stopping")
            http.should_exit = True  # closes the listener first, so that a balancer turns to another replica
            ends_at = time.monotonic() + options.shutdown_seconds
            await _drain(endpoints, calls, signals, options.shutdown_seconds)
            if not await _falls_idle(endpoints):
                http.hang_up()  # while the SDK still runs, so that it can end their requests
                await _falls_idle(endpoints)
        await asyncio.wait([serving], timeout=max(ends_at - time.monotonic(), 0.3))  # replies may still be on their way
        http.hang_up()
        await serving
    _log.info("stopped")


async def _drain(endpoints: Endpoints, calls: Calls, signals: asyncio.Semaphore, seconds: float) -> None:
    """Let the calls in flight finish. When the time is up, or on a second signal, tell their clients so."""

    async def finished() -> None:
        await asyncio.sleep(0.2)  # uvicorn notices within a tenth of a second, and accepts until then
        await endpoints.idle.wait()

    endings = [asyncio.create_task(finished()), asyncio.create_task(signals.acquire())]
    await asyncio.wait(endings, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    for ending in endings:
        ending.cancel()
    await calls.interrupt()


async def _falls_idle(endpoints: Endpoints) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(endpoints.idle.wait(), 0.5)
    return endpoints.idle.is_set()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        why = str(getattr(error, "strerror", error)).partition(" (")[0].rstrip(".")
        raise UsageError(f"Cannot listen on {host}:{port}: {why}. Try another --host or --port.") from None
    # asyncio sets this only on sockets that it made. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/mcp"
