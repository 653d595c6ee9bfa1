"""The versions that readers were shown, in the store that replicas share."""

import hashlib
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from webreach.extract.document import TextView
from webreach.net.store import PREFIX, Store
from webreach.tools.versions import MAX_AGE_SECONDS, MAX_VERSIONS, main_text

if TYPE_CHECKING:
    from webreach.fetch.snapshot import Snapshot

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


class StoreLedger:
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
