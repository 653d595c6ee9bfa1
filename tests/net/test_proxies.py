import select
import socket

import pytest

from webreach.errors import BadSettings, ConnectionFailed, NetworkError, PrivateAddress
from webreach.net.proxy import proxy_for
from webreach.policy.destination import parse_url


@pytest.fixture
def proxy(sites):
    """Answers plain requests itself, and tunnels CONNECT to that port on loopback."""

    def handle(exchange):
        if exchange.command != "CONNECT":
            return exchange.reply(f"Proxied {exchange.path}", content_type="text/plain")
        exchange.close_connection = True
        with socket.create_connection(("127.0.0.1", int(exchange.path.rpartition(":")[2]))) as far:
            exchange.write("HTTP/1.1 200 OK\r\nProxy Agent: careless\r\n\r\n")
            other = {far: exchange.connection, exchange.connection: far}
            while (ready := select.select(list(other), [], [], 10)[0]) and (data := ready[0].recv(65536)):
                other[ready[0]].sendall(data)
        return None

    site = sites.add()
    site.route("*", handle)
    return site


async def test_a_proxy_serves_a_name_that_does_not_resolve_here(proxy, make_web, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://ann:p%40ss@{proxy.authority}")
    page = await make_web(fetch={"allow_private": []}).fetch("http://unknown.test/a?b=1#c")
    assert page.markdown == "Proxied http://unknown.test/a?b=1"
    assert proxy.requests[0].headers["Proxy-Authorization"] == "Basic YW5uOnBAc3M="


async def test_careless_heads_are_mended_inside_a_tunnel_that_is_kept(sites, proxy, authority, make_web, monkeypatch):
    monkeypatch.setenv("https_proxy", proxy.authority)
    site = sites.add("secure.test", certificate=authority.issue_cert("secure.test"))
    head = "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nPowered By: hope\r\nContent-Length : 5\r\n\r\n"
    web, url = make_web(), site.route("/", lambda exchange: exchange.write(head + "Tide."))
    assert [(await web.fetch(url, body=body)).markdown for body in ("a" * 60_000, None, "b")] == ["Tide."] * 3
    assert site.connections == 1


async def test_https_is_tunnelled_by_name_and_the_site_never_sees_the_proxys_password(
    sites, proxy, authority, make_web, monkeypatch
):
    monkeypatch.setenv("https_proxy", f"ann:pass@{proxy.authority}")
    site = sites.add("secure.test", certificate=authority.issue_cert("secure.test"))
    assert (await make_web().fetch(site.page("/", "Tunnelled."))).markdown.strip() == "Tunnelled."
    assert [(each.method, each.target) for each in proxy.requests] == [("CONNECT", site.authority)]
    assert "Proxy-Authorization" not in site.requests[0].headers


@pytest.mark.parametrize("host", ["127.0.0.2", "inside.test", "localhost", "wiki"])
async def test_what_can_be_checked_here_is_refused_before_the_proxy_hears_of_it(
    sites, proxy, make_web, monkeypatch, host
):
    monkeypatch.setenv("HTTP_PROXY", proxy.origin)
    sites.answers["inside.test"] = ["127.0.0.2"]
    with pytest.raises(PrivateAddress):
        await make_web().fetch(f"http://{host}/")
    assert proxy.connections == 0


async def test_a_dead_proxy_is_named_and_not_bypassed(site, proxy, make_web, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://ann:hunter2@{proxy.authority}")
    proxy.close()
    with pytest.raises(ConnectionFailed, match="HTTP_PROXY") as caught:
        await make_web().fetch(site.url())
    assert "hunter2" not in str(caught.value)
    assert site.connections == 0


@pytest.mark.parametrize(
    ("no_proxy", "url", "direct"),
    [
        ("*", "http://a.test/", True),
        ("b.test, A.test", "http://x.a.test/", True),
        (".a.test", "http://a.test/", True),
        ("*.a.test", "http://x.a.test/", True),
        ("a.test", "http://nota.test/", False),
        ("a.test:8080", "http://a.test:8080/", True),
        ("a.test:8080", "http://a.test/", False),
        ("10.0.0.0/8", "http://10.1.2.3/", True),
        ("0.0.1", "http://127.0.0.1/", False),
        ("::1", "http://[::1]:8000/", True),
        ("[::1]:8000", "http://[::1]:8000/", True),
    ],
)
def test_no_proxy_exempts_names_addresses_and_ranges(monkeypatch, no_proxy, url, direct):
    monkeypatch.setenv("HTTP_PROXY", "http://proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (proxy_for(parse_url(url)) is None) == direct


def test_a_proxy_that_cannot_be_used_stops_the_request(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5://proxy.test:1080")
    with pytest.raises(BadSettings, match="ALL_PROXY names a socks5 proxy"):
        proxy_for(parse_url("https://a.test/"))


async def test_the_proxys_own_failures_name_the_proxy(proxy, make_web, monkeypatch):
    proxy.page("*", "Who are you?", status=407)
    for address in (proxy.origin, "http://no-such-proxy.test:3128"):
        monkeypatch.setenv("HTTP_PROXY", address)
        with pytest.raises(NetworkError, match="HTTP_PROXY"):
            await make_web().fetch("http://unknown.test/")
