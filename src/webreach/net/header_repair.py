"""Mend the slips in a reply's head that browsers pass over and the HTTP parser would refuse."""

import re
import ssl
from typing import Any

import httpcore2

MAX_HEAD_BYTES = 100 * 1024  # the parser's own limit

_END = re.compile(rb"\n\r?\n")
_FIELD = re.compile(rb"([-!#$%&'*+.^_`|~0-9A-Za-z]+)[ \t]*:(.*)", re.DOTALL)
_LINE_END = re.compile(rb"\r?\n(?![ \t])")  # an indented line continues the one before
_BLANKS = bytes.maketrans(b"\0\v\f\r\n", b"     ")


def mend(head: bytes) -> bytes:
    """Drop lines that are no header, and say `chunked` once. Lengths that conflict are left to be refused."""
    status, *lines = _LINE_END.split(head.rstrip(b"\r\n"))
    kept, is_chunked = [status], False
    for field in filter(None, map(_FIELD.fullmatch, lines)):
        name, value = field[1], field[2].translate(_BLANKS)
        if name.lower() == b"transfer-encoding":
            is_chunked |= b"chunked" in value.lower()
        else:
            kept.append(name + b":" + value)
    return b"\r\n".join([*kept, *[b"Transfer-Encoding: chunked"] * is_chunked, b"", b""])


class MendingStream(httpcore2.AsyncNetworkStream):
    """Requests are not pipelined, so whatever is read after a write begins with a head."""

    def __init__(self, stream: httpcore2.AsyncNetworkStream) -> None:
        self._stream = stream
        self._head_is_next = False
        self._held = b""
        self._hung_up = False

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if not self._head_is_next:
            chunk = await self._stream.read(max_bytes, timeout)
            self._hung_up = not chunk
            return chunk
        data, self._held, searched = bytearray(self._held), b"", 0
        while not (end := _END.search(data, searched)):
            may_be_head = len(data) <= MAX_HEAD_BYTES and b"HTTP/".startswith(data[:5])
            if not may_be_head or not (more := await self._stream.read(max_bytes, timeout)):
                self._head_is_next = False
                return bytes(data)  # the parser names the fault
            searched = max(len(data) - 2, 0)
            data += more if data else more.lstrip(b"\r\n")  # some servers end the reply before with a spare line
        head, rest = mend(bytes(data[: end.end()])), bytes(data[end.end() :])
        if head[8:10] == b" 1":  # an interim reply, such as early hints: the real one follows
            self._held = rest.lstrip(b"\r\n")
            return head
        self._head_is_next = False
        return head + rest

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._head_is_next = True
        await self._stream.write(buffer, timeout)

    async def aclose(self) -> None:
        await self._stream.aclose()

    async def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore2.AsyncNetworkStream:
        return MendingStream(await self._stream.start_tls(ssl_context, server_hostname, timeout))

    def get_extra_info(self, info: str) -> Any:
        """Also "hung_up", because the parser raises the same error for a cut body and for a malformed one."""
        return self._hung_up if info == "hung_up" else self._stream.get_extra_info(info)
