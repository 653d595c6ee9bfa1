"""May this place be reached at all? No rule, mode or answer widens this."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network

from webreach.errors import DomainNotAllowed, PrivateAddress
from webreach.policy.destination import Address, Destination
from webreach.policy.hosts import HostPattern, parse_pattern

AddressRange = IPv4Network | IPv6Network

METADATA = "a link-local or cloud metadata address"

# Our own, because `ipaddress.is_global` passes multicast, NAT64 around loopback and more, and differs between Python
# versions. The first row that holds an address names it.
_TABLE = [
    (ip_network(network), kind)
    for kind, networks in {
        METADATA: "169.254.0.0/16 100.100.100.200 192.0.0.192 168.63.129.16 fd00:ec2::254 fd00:ec2::23 fd20:ce::254"
        " fd00:42::42 fd00:a9fe:a9fe::1",
        "an address of this machine": "0.0.0.0/8 127.0.0.0/8 ::/127",
        "a private address": "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 fc00::/7 fe80::/10 fec0::/10",
        "a carrier or VPN address": "100.64.0.0/10",
        "a benchmarking address": "198.18.0.0/15",
        "a documentation address": "192.0.2.0/24 198.51.100.0/24 203.0.113.0/24 2001:db8::/32 3fff::/20",
        "a reserved address": "192.0.0.0/24 192.88.99.0/24 224.0.0.0/3 2001::/23 2002::/16 ::/3 4000::/2 8000::/1",
    }.items()
    for network in networks.split()
]
FAKE_IP_RANGE = ip_network("198.18.0.0/15")
"""VPNs in fake-IP mode answer every lookup from here."""

_REACHES_IPV4 = (IPv6Network("::ffff:0:0/96"), IPv6Network("64:ff9b::/96"))
_MAY_HOLD_IPV4 = (IPv6Network("::/96"), IPv6Network("::ffff:0:0:0/96"), IPv6Network("64:ff9b:1::/48"))

# Only a Tor proxy knows .onion, and RFC 7686 forbids asking a name server.
_LOCAL_SUFFIXES = (".localhost", ".local", ".localdomain", ".internal", ".lan", ".home.arpa", ".onion")
_METADATA_NAMES = frozenset({"metadata.google.internal", "metadata.goog", "instance-data.ec2.internal"})


class Reach:
    def __init__(self, allowed_domains: Iterable[str] | None = None, allow_private: Iterable[str] = ()) -> None:
        self._domains = None if allowed_domains is None else [parse_pattern(entry) for entry in allowed_domains]
        openings = [parse_opening(entry) for entry in allow_private]
        self._open_hosts = [each for each in openings if isinstance(each, HostPattern)]
        self._open_ranges = [each for each in openings if not isinstance(each, HostPattern)]

    def check(self, to: Destination) -> None:
        """Everything that can be judged without a lookup, which would itself tell a name server the name."""
        if to.host in _METADATA_NAMES:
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
        address = _unwrap(address)
        literal = replace(to, host=str(address))
        return any(address in network for network in self._open_ranges) or any(
            pattern.catches(literal) for pattern in self._open_hosts
        )


def parse_opening(text: str) -> HostPattern | AddressRange:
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


def classify(address: Address) -> str | None:
    """Say what kind of non-public address this is, or None if it is public."""
    address = _unwrap(address)
    if isinstance(address, IPv6Address) and any(classify(inner) == METADATA for inner in _tunnelled(address)):
        return METADATA
    return next((kind for network, kind in _TABLE if address in network), None)


def is_local_name(host: str) -> bool:
    return "." not in host or host.endswith(_LOCAL_SUFFIXES)


def is_loopback(to: Destination) -> bool:
    return to.address.is_loopback if to.address else to.host == "localhost"


def _unwrap(address: Address) -> Address:
    """The address that a connection really reaches: no zone id, and IPv4 taken out of mapped and NAT64 forms."""
    if isinstance(address, IPv4Address):
        return address
    address = IPv6Address(int(address))
    return _low_bits(address) if any(address in network for network in _REACHES_IPV4) else address


def _low_bits(address: IPv6Address) -> IPv4Address:
    return IPv4Address(int(address) & 0xFFFFFFFF)


def _tunnelled(address: IPv6Address) -> list[IPv4Address]:
    """IPv4 addresses inside forms that are not public anyway, but that `allow_private = ["*"]` would open."""
    inner = [address.sixtofour, *(address.teredo or ())]
    # The usual metadata address counts behind any prefix, such as an operator's own for NAT64.
    if int(address) & 0xFFFFFFFF == 0xA9FEA9FE or any(address in network for network in _MAY_HOLD_IPV4):
        inner.append(_low_bits(address))
    return [each for each in inner if each]


def _how_to_open(to: Destination, address: Address | None) -> str:
    fake_ip = to.address is None and address is not None and address in FAKE_IP_RANGE
    entry = FAKE_IP_RANGE if fake_ip else f"{to.bracketed}:{to.port}"
    when = "If a VPN in fake-IP mode gave this answer" if fake_ip else "To reach it"
    return f'{when}, the user can add "{entry}" to fetch.allow_private, or pass --allow-private {entry}.'
