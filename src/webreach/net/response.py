"""A reply's body, read within bounds."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, aclosing, suppress
from typing import Any

import httpx2

from webreach.errors import BrokenResponse, NetworkError, ResponseTooLarge

ACCEPT_ENCODING = "gzip, br, zstd"
EXCERPT_SECONDS = 1
_CODINGS = {"gzip": "gzip", "x-gzip": "gzip", "deflate": "deflate", "br": "br", "zstd": "zstd"}
_MAX_CODINGS = 2


class Response:
    def __init__(self, host: str, status: int, headers: httpx2.Headers, wire: AsyncGenerator[bytes, None]) -> None:
        self.host = host
        self.status = status
        self.headers = headers
        self.wire_bytes = 0
        self.max_bytes = 0
        """The cap on the body, as sent and after each decoding. A reader may move it between chunks."""
        self._wire = wire

    @property
    def declared_bytes(self) -> int | None:
        """The size on the wire, if the server gave it."""
        length = self.headers.get("content-length", "")
        return int(length) if length.isdecimal() else None

    async def read(self, max_bytes: int) -> bytes:
        async with aclosing(self.chunks(max_bytes)) as chunks:
            return b"".join([chunk async for chunk in chunks])

    async def read_start(self, wanted_bytes: int) -> bytes:
        """What comes quickly of an error's body. A damaged or stalled one must not hide the status."""
        start = bytearray()
        with suppress(TimeoutError, NetworkError):
            # A decoder hands over up to a mebibyte at once.
            async with (
                asyncio.timeout(EXCERPT_SECONDS),
                aclosing(self.chunks(wanted_bytes + 2 * 1024 * 1024)) as chunks,
            ):
                async for chunk in chunks:
                    start += chunk
                    if len(start) >= wanted_bytes:
                        break
        return bytes(start[:wanted_bytes])

    async def chunks(self, max_bytes: int) -> AsyncGenerator[bytes, None]:
        self.max_bytes = max_bytes
        named = (name.strip().lower() for name in self.headers.get_list("content-encoding", split_commas=True))
        # Browsers ignore an unknown coding, and servers do send "utf-8" or "none" here.
        codings = [_CODINGS[name] for name in named if name in _CODINGS]
        if len(codings) > _MAX_CODINGS:
            raise BrokenResponse(f"{self.host} compressed its reply {len(codings)} times over. Try another source.")
        async with AsyncExitStack() as stack:
            stream = await stack.enter_async_context(aclosing(self._from_wire()))
            # Each layer is capped on its own: one made of empty blocks takes in any amount and yields nothing.
            for coding in reversed(codings):
                stream = await stack.enter_async_context(aclosing(self._decoded(stream, coding)))
            async for chunk in stream:
                yield chunk

    def too_large(self) -> ResponseTooLarge:
        return ResponseTooLarge(
            f"The reply from {self.host} is too large: over the limit of {self.max_bytes:,} bytes. Try a smaller page."
        )

    async def _from_wire(self) -> AsyncGenerator[bytes, None]:
        async with aclosing(self._wire) as chunks:
            async for chunk in chunks:
                self.wire_bytes += len(chunk)
                if self.wire_bytes > self.max_bytes:
                    raise self.too_large()
                yield chunk

    async def _decoded(self, source: AsyncIterator[bytes], coding: str) -> AsyncGenerator[bytes, None]:
        layer = httpx2.Response(200, headers={"content-encoding": coding}, content=source)
        # httpx2 takes a cut brotli or deflate stream for the whole, and refuses a whole gzip stream with a comment
        # after it, which page caches append. Only the decompressor knows whether its stream reached its end.
        decoder: Any = layer._get_content_decoder()
        total, last_to_yield, is_sound = 0, None, False
        with suppress(httpx2.DecodingError):
            async with aclosing(layer.aiter_bytes()) as chunks:
                async for chunk in chunks:
                    total, last_to_yield = total + len(chunk), decoder.decompressor
                    if total > self.max_bytes:
                        raise self.too_large()
                    yield chunk
                    if len(chunk) >= 256 * 1024:
                        await asyncio.sleep(0)  # a few bytes can expand for long without another read
            last_to_yield, is_sound = decoder.decompressor, True
        last = last_to_yield or decoder.decompressor
        ended = is_sound and last.is_finished() if coding == "br" else last.eof  # a failed brotli decoder raises
        if layer.num_bytes_downloaded and (
            not ended or (last is not decoder.decompressor and _is_member(last.unused_data))
        ):
            raise BrokenResponse(
                f"The {coding} reply from {self.host} is damaged or cut short, so none of it is shown. Try again."
            )


def _is_member(rest: bytes) -> bool:
    """Whether what follows a finished stream is the start of another, rather than stray text."""
    return rest.startswith((b"\x1f", b"\x28\xb5"))
