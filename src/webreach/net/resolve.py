"""Names to addresses."""

import socket
from collections.abc import Awaitable, Callable, Sequence

from webreach.net.tasks import in_thread

Resolver = Callable[[str], Awaitable[Sequence[str]]]
"""Returns a name's addresses, best first, or raises OSError."""


async def system_resolver(host: str) -> Sequence[str]:
    answers = await in_thread(lambda: socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
    return [str(answer[4][0]) for answer in answers]
