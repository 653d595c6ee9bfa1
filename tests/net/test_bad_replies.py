import asyncio
import gzip
import sys

import pytest

from tests.support import hostile
from tests.support.mcp_client import stdio_client, text_of
from tests.support.sites import article
from webreach.errors import BadRedirect, BrokenResponse, ResponseTooLarge, TimedOut


@pytest.mark.parametrize("coding", hostile.COMPRESS)
async def test_a_compressed_page_is_read_whole_and_a_cut_one_is_an_error(site, make_web, coding):
    text = "".join(f"Line {n}.\n" for n in range(50_000))
    options = {"content_type": "text/plain", "headers": {"Content-Encoding": coding}}
    assert (await make_web().fetch(site.page("/", hostile.COMPRESS[coding](text.encode()), **options))).markdown == text
    with pytest.raises(BrokenResponse, match="cut short"):
        await make_web().fetch(site.route("/cut", hostile.cut_short(coding)))
    with pytest.raises(BrokenResponse, match="damaged"):
        await make_web().fetch(site.page("/plain", "<p>Words that were never compressed.</p>", **options))


async def test_two_codings_are_undone_and_each_is_capped(site, make_web):
    twice = {"content_type": "text/plain", "headers": {"Content-Encoding": "gzip, gzip"}}
    web = make_web()
    assert (await web.fetch(site.page("/", gzip.compress(gzip.compress(b"Twice.")), **twice))).markdown == "Twice."
    never_yields = b"\x1f\x8b\x08\0\0\0\0\0\0\x03" + b"\0\0\0\xff\xff" * 1_000_000
    with pytest.raises(ResponseTooLarge):
        limits = {"max_bytes": hostile.MIB, "max_document_bytes": hostile.MIB}
        await make_web(fetch=limits).fetch(site.page("/empty", gzip.compress(never_yields), **twice))


async def test_a_body_short_of_its_length_is_an_error(site, make_web):
    with pytest.raises(BrokenResponse):
        await make_web().fetch(site.route("/", hostile.short_of_its_length))


async def test_the_cap_is_exact(site, make_web):
    web = make_web(fetch={"max_bytes": 5000})
    assert (await web.fetch(site.page("/fits", "a" * 5000, content_type="text/plain"))).total_chars == 5000
    for name, body, headers in (
        ("plain", b"a" * 5001, {}),
        ("gz", gzip.compress(b"a" * 5001), {"Content-Encoding": "gzip"}),
    ):
        with pytest.raises(ResponseTooLarge, match="5,000 bytes"):
            await web.fetch(site.page(f"/{name}", body, content_type="text/plain", headers=headers))


@pytest.mark.parametrize("drip", [hostile.dripped_headers, hostile.dripped_body])
async def test_the_deadline_ends_a_drip_and_closes_its_socket(site, make_web, drip):
    web = make_web(fetch={"timeout_seconds": 0.5})
    with pytest.raises(TimedOut, match=r"0\.5 s"):
        await web.fetch(site.route("/", drip))
    assert await asyncio.to_thread(site.hung_up.wait, 10)


async def test_the_deadline_spans_all_hops(site, make_web):
    site.route("*", lambda e: e.pause(0.2) and e.reply(status=302, headers={"Location": e.path + "x"}))
    with pytest.raises(TimedOut):
        await make_web(fetch={"timeout_seconds": 0.7}).fetch(site.url())


async def test_ten_redirects_are_followed_and_eleven_are_not(site, make_web):
    site.page("/0", "Arrived.")
    for n in range(1, 12):
        site.redirect(f"/{n}", f"/{n - 1}")
    assert (await make_web().fetch(site.url("/10"))).url == site.url("/0")
    assert site.connections == 1
    with pytest.raises(BadRedirect, match="more than 10"):
        await make_web().fetch(site.url("/11"))


def peak_megabytes_of_children():
    from pathlib import Path

    children = [pid for task in Path("/proc/self/task").iterdir() for pid in (task / "children").read_text().split()]
    servers = [pid for pid in children if b"\0mcp\0" in Path(f"/proc/{pid}/cmdline").read_bytes()]
    return max(int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) for pid in servers) / 1024


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")
async def test_one_server_outlives_every_bad_reply_in_under_300_megabytes(site):
    spans = "<table>" + "<tr><td colspan=100000 rowspan=100000>cell</td><td>next</td></tr>" * 1000 + "</table>"
    good = site.page("/good", article("The tide turns at noon."))
    expected = {
        site.route("/endless", hostile.endless): "response_too_large",
        site.route("/blocks", hostile.empty_gzip_blocks): "response_too_large",
        **{site.route(f"/{each}", hostile.expanding(each)): "response_too_large" for each in ("gzip", "br", "zstd")},
        site.route("/moved", hostile.expanding("gzip", status=302, headers={"Location": good})): "The tide turns",
        site.route("/failed", hostile.expanding("gzip", status=500)): "HTTP 500",
        site.redirect("/loop", "/loop"): "bad_redirect",
        site.page("/refresh", '<meta http-equiv="refresh" content="0;url=/moving">'): "bad_redirect",
        site.route("/cut", hostile.cut_short("gzip")): "broken_response",
        site.page("/deep", "<div>" * 100_000 + "bottom"): "page_too_complex",
        site.page("/spans", article(spans)): "cell",
    }
    site.redirect("/moving", "/refresh")
    async with stdio_client() as client:
        for url, outcome in expected.items():
            assert outcome in text_of(await client.call_tool("web_fetch", {"url": url})), url
        assert "The tide turns" in text_of(await client.call_tool("web_fetch", {"url": good, "refresh": True}))
        assert peak_megabytes_of_children() < 300


async def test_a_comment_after_a_whole_gzip_stream_is_ignored_but_a_cut_second_member_is_not(site, make_web):
    options = {"content_type": "text/plain", "headers": {"Content-Encoding": "gzip"}}
    first, second = gzip.compress(b"First. "), gzip.compress(b"Second, and rather longer than the first.")
    for n, (body, text) in enumerate([(first + b"\n", "First. "), (first + first + b"<!-- -->", "First. First. ")]):
        assert (await make_web().fetch(site.page(f"/{n}", body, **options))).markdown == text
    for n, body in enumerate([first + second[:5], first + second[:-12], first[:-8] + bytes(8), b"never gzip"]):
        with pytest.raises(BrokenResponse):
            await make_web().fetch(site.page(f"/bad{n}", body, **options))


async def test_a_reply_that_is_not_http_says_what_is_wrong_with_it(site, make_web):
    with pytest.raises(BrokenResponse, match=r"not valid HTTP.*conflicting Content-Length"):
        await make_web().fetch(site.page("/", "A page.", headers={"content-length": "3"}))


CHUNKED = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


@pytest.mark.parametrize(
    ("sent", "verdict"),
    [
        ("SSH-2.0-Server\r\n\r\n", "not valid HTTP"),
        ("HTTP/1.1 200 OK\r\nContent-Length: many\r\n\r\n", "not valid HTTP"),
        (CHUNKED + "A page.\r\n", "not valid HTTP"),
        ("", "broke off"),
        ("HTTP/1.1 200 OK\r\nContent-", "broke off"),
        ("HTTP/1.1 200 OK\r\nContent-Length: 90\r\n\r\nA pa", "broke off"),
        (CHUNKED + "7\r\nA pa", "broke off"),
    ],
)
async def test_a_malformed_reply_is_told_from_one_that_broke_off(site, make_web, sent, verdict):
    def reply(exchange):
        exchange.close_connection = True
        exchange.write(sent)

    with pytest.raises(BrokenResponse, match=verdict):
        await make_web().fetch(site.route("/", reply))
