"""What replicas share through their store, besides pages: the versions that readers were shown, and search pacing."""

import hashlib
import re
from collections.abc import Iterable
from math import ceil
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from webreach.extraction.document import TextView
from webreach.fetching.versions import MAX_AGE_SECONDS, MAX_VERSIONS, main_text
from webreach.net.redis import PREFIX, Store
from webreach.services.client import LocalPacer

if TYPE_CHECKING:
    from webreach.fetching.snapshot import Snapshot

_VERSION = re.compile(rb"[a-z]+ \w+ \w+")

# Sorted sets, scored by the server's clock: the order of two readings must not depend on their replicas' clocks.
_RECENT = "return redis.call('ZRANGEBYSCORE', KEYS[1], redis.call('TIME')[1] - ARGV[1], '+inf')"
_ADD = """
local now = redis.call('TIME')
for _, key in ipairs(KEYS) do
  redis.call('ZADD', key, now[1] + now[2] / 1e6, ARGV[1])
  redis.call('ZREMRANGEBYRANK', key, 0, -1 - ARGV[2])
  redis.call('EXPIRE', key, ARGV[3])
end
"""


# A service is busy while its key lives, so the replicas need not agree on the time.
_CLAIM = """
local left = redis.call('PTTL', KEYS[1])
if left > 0 then return left end
if tonumber(ARGV[1]) > 0 then redis.call('SET', KEYS[1], '', 'PX', ARGV[1]) end
return 0
"""
_HOLD = """
if tonumber(ARGV[1]) > math.max(redis.call('PTTL', KEYS[1]), 0) then redis.call('SET', KEYS[1], '', 'PX', ARGV[1]) end
return 0
"""


class SharedVersionLog:
    """Its keys do not depend on a replica's settings or release, so two that read a page differently notice."""

    spans_replicas = True

    def __init__(self, store: Store) -> None:
        self._store = store
        self._digests: WeakKeyDictionary[Snapshot, dict[TextView, str]] = WeakKeyDictionary()

    def digests(self, snapshot: "Snapshot", view: TextView) -> str:
        known = self._digests.setdefault(snapshot, {})
        if view not in known:
            text = snapshot.reader.document(view).markdown
            known[view] = f"{_digest(text)} {_digest(main_text(snapshot), snapshot.download.body)}"
        return known[view]

    async def recent(self, key: str) -> list[str] | None:
        replies = await self._store.run(("EVAL", _RECENT, 1, _name(key), MAX_AGE_SECONDS))
        return replies and [each.decode() for each in replies[0] if _VERSION.fullmatch(each)]

    async def add(self, keys: Iterable[str], version: str) -> None:
        names = [_name(key) for key in keys]
        await self._store.run(("EVAL", _ADD, len(names), *names, version, MAX_VERSIONS, MAX_AGE_SECONDS))


def _name(key: str) -> str:
    return f"{PREFIX}shown:{_digest(key)}"


def _digest(text: str, body: bytes = b"") -> str:
    digest = hashlib.sha256(text.encode(errors="replace"))
    digest.update(body)
    return digest.hexdigest()[:32]


class SharedPacer:
    """A replica also keeps its own pace, which is all that remains while the store is down."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._own = LocalPacer()

    async def claim(self, service: str, interval_seconds: float) -> float:
        if wait := await self._own.claim(service, 0) or await self._run(_CLAIM, service, interval_seconds):
            return wait
        return await self._own.claim(service, interval_seconds)

    async def hold(self, service: str, seconds: float) -> None:
        await self._own.hold(service, seconds)
        await self._run(_HOLD, service, seconds)

    async def _run(self, script: str, service: str, seconds: float) -> float:
        replies = await self._store.run(("EVAL", script, 1, f"{PREFIX}busy:{service}", ceil(seconds * 1000)))
        return int(replies[0]) / 1000 if replies else 0
