"""robots.txt (RFC 9309), for users who turn `fetch.respect_robots` on."""

import asyncio
import time
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from webreach.errors import Refused, RobotsDisallowed, UnsupportedType
from webreach.fetching.download import Downloader, Route
from webreach.gate.permit import Trip
from webreach.net.tasks import in_thread
from webreach.policy.destination import Destination
from webreach.policy.request import Request

if TYPE_CHECKING:
    from protego import Protego

MAX_ROBOTS_BYTES = 500 * 1024  # RFC 9309, section 2.5
MAX_AGE_SECONDS = 3600
MAX_ORIGINS = 256


class Robots:
    def __init__(self, downloader: Downloader, user_agent: str) -> None:
        self._downloader = downloader
        self._product = user_agent.partition("/")[0]
        self._known: dict[str, tuple[float, Protego]] = {}
        self._loading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def require_allowed(self, to: Destination, trip: Trip) -> None:
        async with self._loading.setdefault(to.origin, asyncio.Lock()):
            known = self._known.pop(to.origin, None)
            if known is None or time.monotonic() - known[0] > MAX_AGE_SECONDS:
                known = (time.monotonic(), await self._load(to, trip))
            self._known[to.origin] = known
        if len(self._known) > MAX_ORIGINS:
            del self._known[next(iter(self._known))]
        if not known[1].can_fetch(to.url, self._product):
            raise RobotsDisallowed(
                f"The robots.txt of {to.authority} disallows {to.path}, and fetch.respect_robots is on. "
                "Try another source."
            )

    async def _load(self, to: Destination, trip: Trip) -> "Protego":
        from protego import Protego

        request = Request(replace(to, target="/robots.txt"), headers=(("Accept", "text/plain, */*;q=0.5"),))
        check = trip.check
        # Leave to read one path of a host is leave to read its robots.txt. Redirects are decided as usual.
        trip.check = lambda hop: None if hop is request else check(hop)
        try:
            reply = await self._downloader.download(request, trip, Route())
        except UnsupportedType:
            return Protego.parse("")
        except Refused as error:
            raise type(error)(
                f"The robots.txt of {to.authority} cannot be read, and fetch.respect_robots is on. {error}"
            ) from None
        finally:
            trip.check = check
        if reply.status >= 500:
            raise RobotsDisallowed(
                f"The robots.txt of {to.authority} answered HTTP {reply.status}, which counts as a no while "
                "fetch.respect_robots is on. Try again later."
            )
        text = reply.body[:MAX_ROBOTS_BYTES].decode("utf-8-sig", "replace") if reply.status < 300 else ""
        return await in_thread(partial(Protego.parse, text))
