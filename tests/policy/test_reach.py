from ipaddress import IPv4Address, IPv6Address, ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webreach.errors import DomainNotAllowed, PrivateAddress
from webreach.policy.destination import parse_url
from webreach.policy.reach import Reach, classify

NOT_PUBLIC = """0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1 127.255.255.255
    172.16.0.0 172.31.255.255 192.0.0.9 192.0.2.1 192.88.99.1 192.168.0.0 192.168.255.255 198.18.0.0 198.19.255.255
    198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:0:7f00:1 ::ffff:10.0.0.1
    64:ff9b::7f00:1 64:ff9b:1::1 100::1 2001::1 2001:1ff::1 2001:db8::1 2002:808:808::1 3fff::1 5f00::1 fc00::1
    fe80::1%eth0 fec0::1 ff02::1"""
PUBLIC = """1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 169.253.255.255
    172.15.255.255 172.32.0.0 192.0.1.0 192.169.0.0 198.17.255.255 198.20.0.0 223.255.255.255 2001:200::1
    2606:4700::1111 64:ff9b::808:808 ::ffff:8.8.8.8"""
METADATA = """169.254.169.254 169.254.170.2 100.100.100.200 192.0.0.192 168.63.129.16 fd00:ec2::254 fd00:ec2::23
    fd20:ce::254 fd00:42::42 fd00:c1::a9fe:a9fe fd00:a9fe:a9fe::1 fe80::a9fe:a9fe%eth0 ::ffff:169.254.169.254
    64:ff9b::a9fe:a9fe 64:ff9b:1::a9fe:a9fe ::a9fe:a9fe ::ffff:0:a9fe:a9fe 2002:a9fe:a9fe::1 2001::5601:5601
    2600:1f00:64::a9fe:a9fe"""


def answer(reach, url, *addresses):
    to = parse_url(url)
    reach.check(to)
    reach.check_answers(to, [ip_address(each) for each in addresses])


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_a_non_public_answer_is_refused_even_beside_a_public_one(address):
    with pytest.raises(PrivateAddress, match="allow_private"):
        answer(Reach(), "https://docs.example/", "8.8.8.8", address)
    answer(Reach(allow_private=["*"]), "https://docs.example/", address)


@pytest.mark.parametrize("address", PUBLIC.split())
def test_the_neighbours_of_each_range_are_public(address):
    assert classify(ip_address(address)) is None


@pytest.mark.parametrize("address", METADATA.split())
@pytest.mark.parametrize("entry", ["*", "docs.example", "0.0.0.0/0", "::/0", "169.254.169.254"])
def test_no_entry_opens_cloud_metadata(address, entry):
    with pytest.raises(PrivateAddress, match="No setting opens"):
        answer(Reach(allow_private=[entry]), "http://docs.example/", address)


@given(st.ip_addresses(v=4))
def test_wrapping_an_address_in_ipv6_does_not_change_its_kind(address):
    for prefix in ("::ffff:0:0", "64:ff9b::"):
        assert classify(IPv6Address(int(IPv6Address(prefix)) + int(address))) == classify(IPv4Address(address))


@pytest.mark.parametrize(
    "host",
    ["localhost", "LOCALHOST.", "app.localhost", "printer.local", "wiki", "db.internal", "metadata.goog", "a.onion"],
)
def test_a_local_name_is_refused_without_a_lookup(host):
    with pytest.raises(PrivateAddress):
        Reach().check(parse_url(f"http://{host}/"))


@pytest.mark.parametrize(
    ("entry", "url", "address", "opened"),
    [
        ("127.0.0.1:8000", "http://127.0.0.1:8000/", "127.0.0.1", True),
        ("127.0.0.1:8000", "http://127.0.0.1:8001/", "127.0.0.1", False),
        ("127.0.0.1", "http://127.0.0.1:8001/", "127.0.0.1", True),
        ("127.0.0.1", "http://127.0.0.2/", "127.0.0.2", False),
        ("[::1]:8000", "http://[0::1]:8000/", "::1", True),
        ("::1", "http://[::1]:8000/", "::1", True),
        ("10.0.0.0/8", "http://wiki.internal/", "10.1.2.3", True),
        ("10.0.0.0/8", "http://wiki.internal/", "192.168.1.1", False),
        ("10.0.0.0/8", "http://wiki.internal/", "8.8.8.8", False),
        ("*.corp.example", "http://wiki.corp.example/", "10.1.2.3", True),
        ("wiki.corp.example", "http://10.1.2.3/", "10.1.2.3", False),
        ("localhost:3000", "http://localhost:3000/", "::1", True),
    ],
)
def test_an_entry_opens_what_it_names_and_no_more(entry, url, address, opened):
    if opened:
        answer(Reach(allow_private=[entry]), url, address)
    else:
        with pytest.raises(PrivateAddress):
            answer(Reach(allow_private=[entry]), url, address)


def test_a_fake_ip_vpn_is_named_with_the_range_to_open():
    with pytest.raises(PrivateAddress, match=r'VPN.*"198\.18\.0\.0/15"'):
        answer(Reach(), "https://docs.example/", "198.18.0.7")


def test_an_empty_domain_list_denies_all_and_opening_an_address_does_not_widen_it():
    with pytest.raises(DomainNotAllowed):
        Reach([]).check(parse_url("https://docs.example/"))
    with pytest.raises(DomainNotAllowed):
        Reach(["docs.example"], ["*"]).check(parse_url("http://127.0.0.1/"))


def test_an_entry_for_something_else_does_not_get_a_local_name_looked_up():
    with pytest.raises(PrivateAddress, match="local name"):
        Reach(allow_private=["127.0.0.1:8000", "wiki.internal"]).check(parse_url("http://printer.local/"))
