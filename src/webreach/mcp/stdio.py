"""One client, on stdin and stdout."""

import asyncio
import json
import os
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, Self, cast

from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCError, JSONRPCResponse

from webreach.config.settings import Settings
from webreach.extraction.pool import ConversionPool
from webreach.mcp.questions import ask_the_caller
from webreach.mcp.server import Caller, Calls, build_server, on_stop_signal
from webreach.policy.rules import Mode
from webreach.tools.toolbox import Toolbox
from webreach.web import Web

# Requests that were piped in are still answered. The official clients wait two seconds before they send a signal.
LAST_ANSWERS_SECONDS = 1.5
MAX_CLOSING_SECONDS = 3


async def serve_stdio(settings: Settings, mode: Mode, pool: ConversionPool) -> None:
    """Returns when the client has gone, or on a signal."""
    web = Web(settings, mode=mode, ask=ask_the_caller, pool=pool)
    caller = Caller(Toolbox(web))
    calls = Calls(lambda context: caller)
    server = build_server(caller.toolbox.definitions, calls)
    lines = _Lines()
    try:
        # The SDK points the real stdout at stderr meanwhile, so that no library's print reaches the client.
        async with stdio_server(stdin=cast(Any, lines)) as (reading, writing):
            replies = _Replies(writing, lines)
            serving = asyncio.create_task(server.run(reading, replies, server.create_initialization_options()))
            serving.add_done_callback(lambda _: lines.end())
            on_stop_signal(lines.end)
            await lines.ended.wait()
            # A write that the client never reads cannot be cancelled, and would keep the process for ever.
            asyncio.get_running_loop().call_later(MAX_CLOSING_SECONDS, os._exit, 0)
            await serving
    except* ConnectionError:  # stdout was closed
        pass
    except* OSError as errors:
        raise errors.exceptions[0] from None  # alone, the command reports it in one line
    finally:
        await calls.interrupt()
        await web.aclose()


class _Lines:
    """The lines of stdin. The SDK's own reader cannot be stopped while it waits for one, even by a signal."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._queue: asyncio.Queue[bytes] = asyncio.Queue()
        self._unanswered: set[int | str] = set()
        self._stdin_closed = False
        self.ended = asyncio.Event()
        # Children get an empty stdin, so that none can take a message.
        wire, empty = os.dup(0), os.open(os.devnull, os.O_RDONLY)
        os.dup2(empty, 0)
        os.close(empty)
        threading.Thread(target=self._read, args=(wire,), name="webreach-stdin", daemon=True).start()

    def end(self) -> None:
        self._queue.put_nowait(b"")
        self.ended.set()

    def settle(self, request_id: object) -> None:
        self._unanswered -= {request_id}
        if self._stdin_closed and not self._unanswered:
            self.end()

    async def __aiter__(self) -> AsyncIterator[str]:
        while line := await self._queue.get():
            if not line.isspace():
                yield line.decode("utf-8-sig", "replace")

    def _take(self, line: bytes) -> None:
        with suppress(ValueError, RecursionError):
            match json.loads(line):
                case {"method": "notifications/cancelled", "params": {"requestId": int() | str() as request_id}}:
                    self.settle(request_id)
                case {"method": _, "id": int() | str() as request_id}:
                    self._unanswered.add(request_id)
        self._queue.put_nowait(line)

    def _close(self) -> None:
        self._stdin_closed = True
        self._loop.call_later(LAST_ANSWERS_SECONDS if self._unanswered else 0, self.end)

    def _read(self, wire: int) -> None:
        with suppress(RuntimeError):  # the loop has closed
            with suppress(OSError), open(wire, "rb") as file:
                for line in file:
                    self._loop.call_soon_threadsafe(self._take, line)
            self._loop.call_soon_threadsafe(self._close)


class _Replies:
    """The SDK's stream to stdout, which also tells the lines what has been answered."""

    def __init__(self, stream: Any, lines: _Lines) -> None:
        self._stream = stream
        self._lines = lines

    async def send(self, item: SessionMessage, /) -> None:
        await self._stream.send(item)
        if isinstance(item.message, JSONRPCResponse | JSONRPCError):
            self._lines.settle(item.message.id)

    async def aclose(self) -> None:
        await self._stream.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
