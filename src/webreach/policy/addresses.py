"""Which addresses and names are not public.

The table is our own because `ipaddress.is_global` passes multicast, NAT64 around loopback and more,
and its answers differ between Python versions.
"""

from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_network

from webreach.policy.destination import Address, Destination

METADATA = "a link-local or cloud metadata address"

# The first row that holds an address names it.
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


def unwrap(address: Address) -> Address:
    """The address that a connection really reaches: no zone id, and IPv4 taken out of mapped and NAT64 forms."""
    if isinstance(address, IPv4Address):
        return address
    address = IPv6Address(int(address))
    return _low_bits(address) if any(address in network for network in _REACHES_IPV4) else address


def classify(address: Address) -> str | None:
    """Say what kind of non-public address this is, or None if it is public."""
    address = unwrap(address)
    if isinstance(address, IPv6Address) and any(classify(inner) == METADATA for inner in _tunnelled(address)):
        return METADATA
    return next((kind for network, kind in _TABLE if address in network), None)


def is_local_name(host: str) -> bool:
    return "." not in host or host.endswith(_LOCAL_SUFFIXES)


def is_loopback(to: Destination) -> bool:
    return to.address.is_loopback if to.address else to.host == "localhost"


def is_metadata_name(host: str) -> bool:
    return host in _METADATA_NAMES


def _low_bits(address: IPv6Address) -> IPv4Address:
    return IPv4Address(int(address) & 0xFFFFFFFF)


def _tunnelled(address: IPv6Address) -> list[IPv4Address]:
    """IPv4 addresses inside forms that are not public anyway, but that `allow_private = ["*"]` would open."""
    inner = [address.sixtofour, *(address.teredo or ())]
    # The usual metadata address counts behind any prefix, such as an operator's own for NAT64.
    if int(address) & 0xFFFFFFFF == 0xA9FEA9FE or any(address in network for network in _MAY_HOLD_IPV4):
        inner.append(_low_bits(address))
    return [each for each in inner if each]
