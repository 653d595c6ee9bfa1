"""The page cache that a gateway's replicas share. The store says which version is current; memory saves loading it."""

import hashlib
import json
import os
import time
from contextlib import suppress
from dataclasses import asdict
from typing import Any
from weakref import WeakKeyDictionary

from webreach.config.settings import Settings
from webreach.fetch.cache import Fetched, PageCache
from webreach.fetch.freshness import Freshness
from webreach.fetch.packing import DAMAGE, pack, unpack
from webreach.fetch.snapshot import Snapshot
from webreach.net.store import PREFIX, Command, Store
from webreach.policy.destination import parse_url
from webreach.policy.request import Request
from webreach.version import __version__

# The settings under [fetch] that bear neither on what may be read nor on how it reads.
_NEUTRAL = ("timeout_seconds", "max_chars", "max_per_host", "cache_bytes", "only_seen_urls", "allow_post")


class SharedPages:
    """`at:URL` leads to a final URL or to a stamp, and `page:STAMP` holds one version, which never changes."""

    def __init__(self, store: Store, cache: PageCache, settings: Settings) -> None:
        self._store = store
        self._cache = cache
        self._max_age_seconds = settings.fetch.cache_seconds
        self._prefix = f"{PREFIX}{_policy_digest(settings)}:"
        self._stamps: WeakKeyDictionary[Snapshot, str] = WeakKeyDictionary()
        """Of the pages in memory, those that have been in the store."""

    async def current(self, request: Request, held: Fetched | None) -> Fetched | None:
        """The version that every replica serves, given the one in this replica's memory."""
        if not _is_plain(request) or (held and not _may_share(held)):
            return held
        # A page that was downloaded while the store was down is newer than what the store has.
        if held is None or held.snapshot in self._stamps:
            with suppress(*DAMAGE):
                if shared := await self._load(request, held):
                    return shared
        if held:
            await self.publish(request, held)
        return held

    async def publish(self, request: Request, fetched: Fetched) -> None:
        snapshot, freshness = fetched.snapshot, fetched.freshness
        if not freshness.may_store:
            await self.forget(request)
        life_ms = int((freshness.checked_at + self._max_age_seconds - time.time()) * 1000)
        if not _is_plain(request) or not _may_share(fetched) or life_ms <= 0 or not self._store.up:
            return
        stamp, parts = self._stamps.get(snapshot) or os.urandom(16).hex(), pack(snapshot)
        size = sum(map(len, parts))
        lead, own = (list(map(_spell, hops)) for hops in fetched.split(request))
        pointers: dict[Request, Any] = {request: {"hops": lead, "final": _spell(fetched.final)}}
        pointers[fetched.final] = {"hops": own, "stamp": stamp, "size": size}
        for pointer in pointers.values():
            pointer |= {"checked_at": freshness.checked_at, "until": freshness.until}
        commands: list[Command] = [
            ("SET", key, part, "PX", life_ms) for key, part in zip(self._page_keys(stamp), parts, strict=True)
        ]
        commands += [("SET", self._key(at), json.dumps(to), "PX", life_ms) for at, to in reversed(pointers.items())]
        if await self._store.run(*commands, size_bytes=size):
            self._stamps[snapshot] = stamp

    def count_as_one(self, snapshot: Snapshot, successor: Snapshot) -> None:
        """Or the successor would be published as a newer version."""
        if snapshot in self._stamps:
            self._stamps[successor] = self._stamps[snapshot]

    async def forget(self, request: Request) -> None:
        await self._store.run(("DEL", self._key(request)))

    async def _load(self, request: Request, held: Fetched | None) -> Fetched | None:
        final, lead, pointer = request, [], await self._pointer(request)
        route_until = pointer.get("until", 0)
        if "final" in pointer:
            final, lead = _read(pointer["final"]), pointer["hops"]
            pointer = await self._pointer(final)
        if "stamp" not in pointer:
            return None
        if held and self._stamps[held.snapshot] == pointer["stamp"]:
            return held
        replies = await self._store.run(("MGET", *self._page_keys(pointer["stamp"])), size_bytes=pointer["size"])
        if not replies or None in replies[0]:
            return None
        snapshot = unpack(*replies[0])
        hops = tuple(map(_read, (*lead, *pointer["hops"])))
        ahead = max(pointer["checked_at"] - time.time(), 0)  # as another replica's clock may be
        freshness = Freshness(pointer["checked_at"] - ahead, min(pointer["until"], route_until) - ahead)
        if final not in hops or time.time() - freshness.checked_at >= self._max_age_seconds:
            return None
        self._stamps[snapshot] = pointer["stamp"]
        self._cache.put(request, fetched := Fetched(snapshot, hops, final, freshness))
        return fetched

    async def _pointer(self, request: Request) -> dict[str, Any]:
        replies = await self._store.run(("GET", self._key(request)))
        return dict(json.loads(replies[0])) if replies and replies[0] else {}

    def _key(self, request: Request) -> str:
        return f"{self._prefix}at:{hashlib.sha256(json.dumps(_spell(request)).encode()).hexdigest()}"

    def _page_keys(self, stamp: str) -> tuple[str, str]:
        return f"{self._prefix}page:{stamp}", f"{self._prefix}body:{stamp}"


def _may_share(fetched: Fetched) -> bool:
    is_public = fetched.private_to is None and fetched.freshness.may_store
    return is_public and fetched.snapshot.readable and all(map(_is_plain, fetched.hops))


def _is_plain(request: Request) -> bool:
    """A header that a caller set may be a key, whatever it is called. "#" is none: it marks a hash route's page."""
    return request.method == "GET" and all(name == "#" for name, _ in request.headers)


def _spell(request: Request) -> list[str]:
    return [request.to.url, *(route for _, route in request.headers)]


def _read(spelt: list[str]) -> Request:
    return Request(parse_url(spelt[0]), headers=tuple(("#", route) for route in spelt[1:]))


def _policy_digest(settings: Settings) -> str:
    """Only replicas that would have fetched the same share pages.

    A reader's own rules judge a cached page's hops, but cannot see what else was decided on the way: the addresses
    behind a name, robots.txt, sizes, and what a browser loaded.
    """
    fetch = {name: value for name, value in asdict(settings.fetch).items() if name not in _NEUTRAL}
    policy = [__version__, fetch, sorted(settings.permissions.deny), sorted(settings.permissions.ask)]
    return hashlib.sha256(json.dumps(policy, sort_keys=True).encode()).hexdigest()[:32]
