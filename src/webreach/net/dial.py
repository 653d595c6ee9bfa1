"""Resolve once, check every answer, and connect only to an address that was checked."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from ipaddress import ip_address
from itertools import zip_longest
from typing import Any

import httpcore2

from webreach.errors import NameNotFound
from webreach.net.header_repair import MendingStream
from webreach.net.resolve import Resolver
from webreach.policy.destination import Address, Destination
from webreach.policy.reach import Reach

NEXT_ADDRESS_SECONDS = 0.25  # RFC 8305: how long one address gets before the next is tried beside it
MAX_ADDRESSES_TRIED = 8
OPTIONAL_LOOKUP_SECONDS = 2


async def look_up(host: str, resolver: Resolver) -> list[Address]:
    try:
        return [ip_address(host)]
    except ValueError:
        pass
    try:
        answers = await resolver(host)
    except OSError:
        answers = []
    if not answers:
        raise NameNotFound(f"The name {host} was not found. Check its spelling, and the network connection.")
    return [ip_address(answer) for answer in dict.fromkeys(answers)]


async def check_if_known(to: Destination, resolver: Resolver, reach: Reach) -> None:
    """For a name that a proxy or a vendor will resolve again. It may be known there alone, as in some sandboxes."""
    answers = []
    with suppress(NameNotFound, TimeoutError):
        async with asyncio.timeout(OPTIONAL_LOOKUP_SECONDS):
            answers = await look_up(to.host, resolver)
    reach.check_answers(to, answers)


class Dialer(httpcore2.AnyIOBackend):
    """Every connection of a pool is opened here. The URL keeps its name, so TLS and the pool's key stay right."""

    def __init__(self, resolver: Resolver, reach: Reach | None) -> None:
        self._resolver = resolver
        self._reach = reach

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore2.AsyncNetworkStream:
        addresses = await look_up(host, self._resolver)
        if self._reach is not None:
            literal = addresses[0] if ":" in host or host == str(addresses[0]) else None
            self._reach.check_answers(Destination("http", host, port, "/", address=literal), addresses)
        # Dialling the name would resolve it again, and the second answer might be private.
        if len(addresses) == 1:
            return await self._connect(addresses[0], port)
        return await self._first_to_connect(_alternate_families(addresses)[:MAX_ADDRESSES_TRIED], port)

    async def _connect(self, address: Address, port: int) -> httpcore2.AsyncNetworkStream:
        return MendingStream(await super().connect_tcp(str(address), port))

    async def _first_to_connect(self, addresses: list[Address], port: int) -> httpcore2.AsyncNetworkStream:
        attempts: list[asyncio.Task[httpcore2.AsyncNetworkStream]] = []
        winner = None
        try:
            while winner is None:
                if addresses:
                    attempts.append(asyncio.create_task(self._connect(addresses.pop(0), port)))
                running = [attempt for attempt in attempts if not attempt.done()]
                if not running:
                    return attempts[0].result()  # all failed: raise for the preferred address
                patience = NEXT_ADDRESS_SECONDS if addresses else None
                await asyncio.wait(running, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
                winner = next((attempt for attempt in attempts if attempt.done() and not attempt.exception()), None)
            return winner.result()
        finally:
            losers = [attempt for attempt in attempts if attempt is not winner]
            for attempt in losers:
                attempt.cancel()
            for outcome in await asyncio.gather(*losers, return_exceptions=True):
                if not isinstance(outcome, BaseException):
                    await outcome.aclose()


def _alternate_families(addresses: Sequence[Address]) -> list[Address]:
    """A network with broken IPv6 fails every address of that family alike."""
    preferred = [each for each in addresses if each.version == addresses[0].version]
    others = [each for each in addresses if each.version != addresses[0].version]
    return [each for pair in zip_longest(preferred, others) for each in pair if each is not None]
