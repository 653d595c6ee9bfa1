"""Public pages and private hosts. `allow_private` opens a host to the user's calls, not to strangers' scripts."""

from collections.abc import Sequence
from ipaddress import ip_address

from cachetools import LRUCache

from webreach.config.tables import FetchSettings
from webreach.errors import PrivateAddress
from webreach.net.resolve import Resolver
from webreach.policy.destination import Address, Destination
from webreach.policy.reach import FAKE_IP_RANGE, Reach, classify, is_local_name

MAX_NAMES = 4096


class PublicReach(Reach):
    """The user's destination policy, less every private host that it opens."""

    def __init__(self, settings: FetchSettings) -> None:
        super().__init__(settings.allowed_domains, settings.allow_private)

    def check_answers(self, to: Destination, answers: Sequence[Address]) -> None:
        super().check_answers(to, answers)
        if _looks_private(to) or any(map(_is_private, answers)):
            raise PrivateAddress(f"{to.host} is private, and a page's script may not reach it.")


class PrivateHosts:
    """Watches lookups to learn which names are private. Asking again later would let a name server change sides."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._always_private: LRUCache[str, bool] = LRUCache(MAX_NAMES)

    async def resolve(self, host: str) -> Sequence[str]:
        answers = await self._resolver(host)
        private = bool(answers) and all(_is_private(ip_address(answer)) for answer in answers)
        self._always_private[host] = self._always_private.get(host, True) and private
        return answers

    def is_private(self, page: Destination) -> bool:
        return _looks_private(page) or self._always_private.get(page.host, False)


def _looks_private(to: Destination) -> bool:
    return bool(classify(to.address)) if to.address else is_local_name(to.host)


def _is_private(answer: Address) -> bool:
    # Behind a VPN in fake-IP mode, every public name leads into that range.
    return bool(classify(answer)) and answer not in FAKE_IP_RANGE
