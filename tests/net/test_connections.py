import asyncio
import socket
import subprocess
import sys

import pytest
import trustme

from tests.support import hostile
from webreach import Web
from webreach.errors import BadCertificate, BrokenResponse, ConnectionFailed, NameNotFound, PrivateAddress

LOOPBACK_SPELLINGS = """127.0.0.1 127.1 2130706433 0x7f000001 0x7f.1 0177.0.0.1 127.0.0.1. 127.1.. １２７。０。０。１
    %31%32%37.0.0.1 ①②⑦.0.0.1 0 0.0.0.0 [::1] [::] [::ffff:127.0.0.1] [0:0:0:0:0:ffff:7f00:1] localhost LocalHost.
    app.localhost rebound.test"""


@pytest.mark.parametrize("host", LOOPBACK_SPELLINGS.split())
async def test_no_spelling_of_loopback_is_reached_by_default(sites, site, host):
    sites.answers["rebound.test"] = ["127.0.0.1"]
    async with Web(resolver=sites.resolve) as web:
        with pytest.raises(PrivateAddress):
            await web.fetch(f"http://{host}:{site.port}/")
    assert site.connections == 0


async def test_a_mixed_answer_is_refused_whole(sites, make_web):
    # 127.0.0.1 is open and stands in for a public address; 127.0.0.2 is closed.
    site = sites["mixed.test"]
    sites.answers["mixed.test"] = ["127.0.0.1", "127.0.0.2"]
    with pytest.raises(PrivateAddress, match=r"127\.0\.0\.2"):
        await make_web().fetch(site.page("/", "Open."))
    assert site.connections == 0


async def test_a_name_whose_answer_changes_is_dialled_at_the_answer_that_was_checked(sites, make_web):
    public = sites["rebind.test"]
    inside = sites.add(address="127.0.0.2", port=public.port)
    answers = iter([["127.0.0.1"], ["127.0.0.2"]])

    async def resolver(host):
        return next(answers)

    web, url = make_web(resolver=resolver), public.page("/", "Open.", headers={"Connection": "close"})
    assert (await web.fetch(url)).markdown.strip() == "Open."
    with pytest.raises(PrivateAddress):
        await web.fetch(url, refresh=True)
    assert inside.connections == 0


async def test_a_redirect_into_a_closed_address_is_never_requested(sites, site, make_web):
    for inside in (sites.add(address="127.0.0.2"), sites.add("inside.test", address="127.0.0.2")):
        with pytest.raises(PrivateAddress):
            await make_web().fetch(site.redirect("/", inside.url()))
        assert inside.connections == 0


@pytest.fixture
def stalled_listener():
    """Make an address at which connecting hangs: a listener whose queue is full."""
    sockets = []

    def make(address, port):
        sockets.append(socket.create_server((address, port), backlog=0))
        where = sockets[0].getsockname()
        for _ in range(3):
            sockets.append(socket.socket())
            sockets[-1].setblocking(False)
            sockets[-1].connect_ex(where)
        return where[1]

    yield make
    for each in sockets:
        each.close()


async def test_the_next_address_is_tried_when_one_refuses_or_hangs(sites, make_web, stalled_listener):
    site = sites["many.test"]
    stalled_listener("127.0.0.3", site.port)
    sites.answers["many.test"] = ["127.0.0.2", "127.0.0.3", "127.0.0.1"]
    page = await make_web(fetch={"allow_private": ["127.0.0.0/8"]}).fetch(site.page("/", "Third time."))
    assert page.markdown.strip() == "Third time."
    assert sites.lookups == ["many.test"]


async def test_failures_to_connect_name_their_cause(sites, make_web):
    site = sites["gone.test"]
    site.close()
    web = make_web(fetch={"allow_private": ["127.0.0.0/8"]})
    for answers in (["127.0.0.1"], ["127.0.0.1", "127.0.0.2"]):
        sites.answers["gone.test"] = answers
        with pytest.raises(ConnectionFailed, match="refused"):
            await web.fetch(site.url())
    with pytest.raises(NameNotFound, match=r"typo\.test"):
        await web.fetch("http://typo.test/")


async def test_tls_is_verified_for_the_name_even_when_another_shares_its_connection(sites, authority, make_web):
    site = sites.add("secure.test", certificate=authority.issue_cert("secure.test"))
    sites.answers["other.test"] = ["127.0.0.1"]
    web = make_web()
    assert (await web.fetch(site.page("/", "Verified."))).markdown.strip() == "Verified."
    with pytest.raises(BadCertificate, match="mismatch"):
        await web.fetch(f"https://other.test:{site.port}/")
    assert len(site.requests) == 1


async def test_a_certificate_from_an_unknown_authority_gets_no_request(sites, make_web):
    site = sites.add("secure.test", certificate=trustme.CA().issue_cert("secure.test"))
    with pytest.raises(BadCertificate, match="SSL_CERT_FILE"):
        await make_web().fetch(site.page("/", "Unverified."))
    assert site.requests == []


async def test_https_to_a_plain_port_is_a_clear_failure(site, make_web):
    with pytest.raises(ConnectionFailed, match=r"TLS failed.*only http://"):
        await make_web().fetch(f"https://{site.authority}/")


async def test_cancelling_stops_a_call_while_resolving_connecting_or_reading(site, make_web, stalled_listener):
    async def silent_resolver(host):
        await asyncio.Event().wait()

    web = make_web(resolver=silent_resolver, fetch={"timeout_seconds": 600})
    urls = ["http://slow.test/", f"http://127.0.0.1:{stalled_listener('127.0.0.1', 0)}/"]
    calls = [asyncio.create_task(web.fetch(url)) for url in (*urls, site.route("/", hostile.dripped_body))]
    while not site.requests:
        await asyncio.sleep(0.01)
    for call in calls:
        assert call.cancel()
    await asyncio.wait(calls, timeout=10)
    assert all(call.cancelled() for call in calls)
    assert await asyncio.to_thread(site.hung_up.wait, 10)


def test_a_lookup_that_hangs_does_not_keep_the_process_alive():
    script = (
        "import socket, threading, sys; socket.getaddrinfo = lambda *a, **k: threading.Event().wait()\n"
        "from webreach.cli.main import main; sys.exit(main(['fetch', 'slow.test', '--timeout', '0.3']))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60, check=False)
    assert (done.returncode, "timed out" in done.stderr) == (1, True)


async def test_requests_to_one_host_are_bounded_and_do_not_hold_up_another(sites, make_web):
    busy, waiting = sites["busy.test"], []
    busy.route("*", lambda exchange: (waiting.append(1), exchange.pause(60)))
    web = make_web(fetch={"max_per_host": 2})
    calls = [asyncio.create_task(web.fetch(busy.url(f"/{n}"))) for n in range(6)]
    while len(waiting) < 2:
        await asyncio.sleep(0.01)
    assert (await web.fetch(sites["free.test"].page("/", "Free."))).markdown.strip() == "Free."
    assert busy.connections == 2
    for call in calls:
        call.cancel()
    await asyncio.wait(calls)


async def test_a_get_survives_a_kept_connection_that_dies_and_a_post_is_not_repeated(site, make_web):
    def first_on_each_connection(exchange):
        exchange.close_connection = getattr(exchange, "used", False)
        exchange.used = True
        if not exchange.close_connection:
            exchange.reply("Served.")

    web, url = make_web(), site.route("/", first_on_each_connection)
    await web.fetch(url)
    assert (await web.fetch(url, refresh=True)).markdown.strip() == "Served."
    with pytest.raises(BrokenResponse):
        await web.fetch(url, body="once")
    assert [each.method for each in site.requests].count("POST") == 1


def test_the_suite_refuses_to_leave_loopback(home):
    with pytest.raises(PermissionError):
        sys.audit("socket.getaddrinfo", "outside.test", 80, 0, 0, 0)  # the event alone: no lookup is made
    home.with_suffix(".ledger").unlink()
