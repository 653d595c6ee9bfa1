"""Heads as careless servers and proxies write them."""

import time
from contextlib import suppress

import h11
import pytest
from hypothesis import given
from hypothesis import strategies as st

from webreach import Settings, WebError, fetch
from webreach.errors import BrokenResponse
from webreach.net.header_repair import mend

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n"
SIZED = b"Content-Length: 9\r\n\r\nLow\n\ntide"
CHUNKS = b"\r\n9\r\nLow\n\ntide\r\n0\r\n\r\n"

REPLIES = {
    "a space in a name": OK + b"Powered By: hope\r\n" + SIZED,
    "a space before the colon": OK + b"Content-Length : 9\r\n\r\nLow\n\ntide",
    "a line that is no header": OK + b"PHP Warning in index.php\r\n: x\r\n" + SIZED,
    "a name outside ASCII": OK + "Größe: 1\r\n".encode() + SIZED,
    "control characters in a value": OK + b"Set-Cookie: a=\0\x0b\rb\r\n" + SIZED,
    "a folded value": OK + b"Content-Security-Policy: a;\r\n b\r\n" + SIZED,
    "bare line feeds": (OK + SIZED).replace(b"\r", b""),
    "chunked twice": OK + b"Transfer-Encoding: chunked\r\n" * 2 + CHUNKS,
    "chunked twice in a line": OK + b"transfer-encoding: Chunked, chunked\r\n" + CHUNKS,
    "identity": OK + b"Transfer-Encoding: identity\r\n" + SIZED,
    "a spare line first": b"\r\n" + OK + SIZED,
    "early hints": b"HTTP/1.1 103 Early Hints\r\nBad Name: x\r\n\r\n" + OK + b"Bad Name: x\r\n" + SIZED,
}


@pytest.mark.parametrize("piece_bytes", [7, 10_000])
@pytest.mark.parametrize("slip", REPLIES)
async def test_a_head_that_a_browser_takes_gives_the_page_and_keeps_the_connection(site, make_web, slip, piece_bytes):
    def reply(exchange):
        for start in range(0, len(REPLIES[slip]), piece_bytes):
            exchange.write(REPLIES[slip][start : start + piece_bytes])
            time.sleep(0.001)

    web, url = make_web(), site.route("/", reply)
    assert [(await web.fetch(url, refresh=True)).markdown for _ in range(2)] == ["Low\n\ntide"] * 2
    assert site.connections == 1


@pytest.mark.parametrize("start", [b"\x15\x03\x01 not HTTP", OK + b"X: " + b"x" * 200_000])
async def test_what_never_becomes_a_head_is_refused_without_waiting(site, make_web, start):
    def reply(exchange):
        exchange.write(start)
        exchange.pause(60)

    with pytest.raises(BrokenResponse):
        await make_web().fetch(site.route("/", reply))


@given(st.lists(st.sampled_from([b"a", b":", b" ", b"\t", b"\r", b"\0", b"\xe9", b"\x0c", b"\r\nb", b"\n c"])))
def test_the_parser_takes_any_mended_head_and_finds_the_headers_that_were_sound(pieces):
    connection = h11.Connection(h11.CLIENT)
    connection.send(h11.Request(method="GET", target="/", headers=[("Host", "a.test")]))
    connection.receive_data(mend(OK + b"x" + b"".join(pieces) + b"\r\nLocation: /next\r\n\r\n"))
    headers = dict(connection.next_event().headers)
    assert (headers[b"content-type"], headers[b"location"]) == (b"text/plain", b"/next")
    assert connection.trailing_data[0] == b""


NAMES = [
    b"Content-Type",
    b"Content-Encoding",
    b"Content-Length",
    b"Location",
    b"Refresh",
    b"Set-Cookie",
    b"Retry-After",
]
WORDS = [b"text/html", b"; charset=", b"idna", b"\xff", b"\xc2\xb2", b"0;url=", b"/", b"a=b", b"; Max-Age=", b"9" * 30]
VALUES = st.lists(st.sampled_from([*WORDS, b"gzip", b"br", b"zstd", b",", b"%", b"["]), max_size=3).map(b"".join)


def test_any_status_and_headers_give_a_page_or_a_named_error(site):
    settings = Settings(fetch={"allow_private": [site.authority], "allowed_domains": [site.authority]})

    @given(st.sampled_from([200, 204, 302, 429]), st.lists(st.tuples(st.sampled_from(NAMES), VALUES), max_size=3))
    def check(status, headers):
        def reply(exchange):
            exchange.close_connection = True
            exchange.write(b"\r\n".join([b"HTTP/1.1 %d X" % status, *map(b": ".join, headers), b"", b"<p>Tide.</p>"]))

        site.route("*", reply)
        with suppress(WebError):
            assert fetch(site.url(), refresh=True, settings=settings).status == status

    check()
