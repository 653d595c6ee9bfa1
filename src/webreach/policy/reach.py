"""May this place be reached at all? No rule, mode or answer widens this."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from ipaddress import IPv4Network, IPv6Network, ip_network

from webreach.errors import DomainNotAllowed, PrivateAddress
from webreach.policy.addresses import FAKE_IP_RANGE, METADATA, classify, is_local_name, is_metadata_name, unwrap
from webreach.policy.destination import Address, Destination
from webreach.policy.patterns import HostPattern, parse_pattern

Network = IPv4Network | IPv6Network


def parse_opening(text: str) -> HostPattern | Network:
    """Read one entry of `allow_private`."""
    try:
        return ip_network(text, strict=False)
    except ValueError:
        if re.fullmatch(r"[\d.]+/\d+|\d+(?:\.\d+){0,2}", text):  # to a URL parser, "192.168" is 192.0.0.168
            raise ValueError(f"{text!r} is not a whole address or range, such as 192.168.0.0/16") from None
        pattern = parse_pattern(text)
    if pattern.segments:
        raise ValueError(f"{text!r} is not a host, host:port or range; to limit paths, use fetch.allowed_domains")
    return pattern


class Reach:
    def __init__(self, allowed_domains: Iterable[str] | None = None, allow_private: Iterable[str] = ()) -> None:
        self._domains = None if allowed_domains is None else [parse_pattern(entry) for entry in allowed_domains]
        openings = [parse_opening(entry) for entry in allow_private]
        self._open_hosts = [each for each in openings if isinstance(each, HostPattern)]
        self._open_ranges = [each for each in openings if not isinstance(each, HostPattern)]

    def check(self, to: Destination) -> None:
        """Everything that can be judged without a lookup, which would itself tell a name server the name."""
        if is_metadata_name(to.host):
            raise PrivateAddress(f"{to.host} is a cloud metadata service, which no setting opens.")
        if to.address is not None:
            self.check_answers(to, [to.address])
        elif not self._may_open_an_answer(to.port):
            self.check_answers(to, [])
        if self._domains is not None and not any(pattern.permits(to) for pattern in self._domains):
            raise DomainNotAllowed(
                f'{to.url} is outside fetch.allowed_domains. The user can add "{to.site}" there to allow it.'
            )

    def check_answers(self, to: Destination, answers: Sequence[Address]) -> None:
        """Refuse the whole lookup if any answer is forbidden. A local name must be opened, whatever it leads to."""
        named = any(pattern.catches(to) for pattern in self._open_hosts)
        closed = [] if named else [address for address in answers if not self._is_open(address, to)]
        for address in answers:
            kind = classify(address)
            subject = f"{to.host} is" if to.address else f"{to.host} leads to {address}, which is"
            if kind == METADATA:
                raise PrivateAddress(f"{subject} {kind}. No setting opens it.")
            if kind and address in closed:
                raise PrivateAddress(f"{subject} {kind}. {_how_to_open(to, address)}")
        if to.address is None and is_local_name(to.host) and not named and (closed or not answers):
            raise PrivateAddress(f"{to.host} is a local name. {_how_to_open(to, None)}")

    def _may_open_an_answer(self, port: int) -> bool:
        """Whether a local name is worth looking up: some entry opens an address at this port."""
        addresses = (each for each in self._open_hosts if ":" in each.host or each.host.replace(".", "").isdigit())
        return bool(self._open_ranges) or any(each.port in (None, port) for each in addresses)

    def _is_open(self, address: Address, to: Destination) -> bool:
        address = unwrap(address)
        literal = replace(to, host=str(address))
        return any(address in network for network in self._open_ranges) or any(
            pattern.catches(literal) for pattern in self._open_hosts
        )


def _how_to_open(to: Destination, address: Address | None) -> str:
    fake_ip = to.address is None and address is not None and address in FAKE_IP_RANGE
    entry = FAKE_IP_RANGE if fake_ip else f"{to.bracketed}:{to.port}"
    when = "If a VPN in fake-IP mode gave this answer" if fake_ip else "To reach it"
    return f'{when}, the user can add "{entry}" to fetch.allow_private, or pass --allow-private {entry}.'
