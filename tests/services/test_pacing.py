"""Spacing, rate limits, retries and the cache."""

import asyncio
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.services import HITS, brave_reply
from webreach import Settings, Web, WebError
from webreach.errors import RateLimited
from webreach.net.retry import MAX_HOLD_SECONDS, wait_seconds


async def test_searches_made_at_once_leave_an_interval_apart(service, web_for):
    web = web_for(brave := service("brave"), search={"min_interval_ms": 60})
    started = time.monotonic()
    await asyncio.gather(*(web.session().search(f"tea {n}") for n in range(4)))
    assert time.monotonic() - started >= 0.18  # a lower bound, which no load can break
    assert len(brave.requests) == 4


async def test_a_given_pacer_decides_when_a_service_is_free(service):
    class Busy:
        async def claim(self, service, interval_seconds):
            assert brave.key not in service
            return 600

    brave = service("brave")
    async with Web(Settings.load(brave.settings), pacer=Busy()) as web:
        with pytest.raises(RateLimited, match="600 s"):
            await web.search("tea")
    assert brave.site.connections == 0


async def test_a_short_rate_limit_is_waited_out(service, web_for):
    exa = service("exa")
    exa.next_reply({"error": "Slow down."}, status=429, headers={"retry-after-ms": 100})
    started = time.monotonic()
    found = await web_for(exa).search("tea")
    assert time.monotonic() - started >= 0.1
    assert (len(found.results), found.usage.searches, len(exa.requests)) == (2, 1, 2)


@pytest.mark.parametrize(
    ("status", "headers"),
    [(429, {"Retry-After": 90}), (200, {"X-RateLimit-Remaining": "0, 900", "X-RateLimit-Reset": "90, 86400"})],
)
async def test_a_wait_past_the_deadline_is_reported_and_obeyed_by_later_calls(status, headers, service, web_for):
    brave = service("brave")
    brave.next_reply(brave_reply(HITS), status=status, headers=headers)
    web = web_for(brave)
    await asyncio.gather(web.search("tea"), return_exceptions=True)
    with pytest.raises(RateLimited, match=r"another \d\d s"):
        await web.search("coffee")
    assert len(brave.requests) == 1


async def test_a_failing_service_is_tried_three_times(service, web_for):
    anthropic = service("anthropic")
    anthropic.next_reply({"type": "error", "error": {"type": "overloaded_error"}}, 5, status=529)
    web = web_for(anthropic)
    with pytest.raises(WebError, match="overloaded_error"):
        await web.search("tea")
    assert len(anthropic.requests) == 3
    assert (await web.search("tea")).results


async def test_a_repeat_is_neither_sent_nor_billed(service, web_for):
    web = web_for(brave := service("brave"))
    first, second = await asyncio.gather(web.search("green tea"), web.search(" green\n tea "))
    assert (first.usage.fee_usd, second.usage.fee_usd, second.cached) == (0.005, 0, True)
    await web.search("green tea", recency="day")
    assert len(brave.requests) == 2


async def test_the_cache_expires(service, web_for):
    web = web_for(service("brave"), search={"cache_seconds": 0.01})
    await web.search("tea")
    await asyncio.sleep(0.02)
    assert not (await web.search("tea")).cached


def test_every_vendors_way_to_state_a_wait_is_read():
    soon = datetime.now(UTC) + timedelta(seconds=360)
    for headers in (
        {"retry-after": "360"},
        {"retry-after": format_datetime(soon, usegmt=True)},
        {"x-ratelimit-remaining-requests": "0", "x-ratelimit-reset-requests": "5m59s1000ms"},
        {"anthropic-ratelimit-tokens-remaining": "0", "anthropic-ratelimit-tokens-reset": soon.isoformat()},
        {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(soon.timestamp()))},
    ):
        assert 300 < wait_seconds(429, headers) <= 360
    unlimited = {"x-ratelimit-limit": "50, 0", "x-ratelimit-remaining": "49, 0", "x-ratelimit-reset": "1, 500"}
    assert wait_seconds(200, unlimited) == 0


@given(st.text("0123456789.-+:, eTZmshinfa²", max_size=30))
def test_any_header_gives_a_bounded_wait(text):
    headers = {"retry-after": text, "x-ratelimit-remaining": "0", "x-ratelimit-reset": text}
    assert 0 <= wait_seconds(429, headers) <= MAX_HOLD_SECONDS


def test_a_web_that_was_closed_searches_again_on_another_loop(service):
    web = Web(Settings.load(service("brave").settings))

    async def search_at_once(*queries):
        async with web:
            return await asyncio.gather(*map(web.search, queries))

    for queries in (("tea", "tea", "coffee"), ("cocoa", "cocoa", "mate")):
        assert [each.cached for each in asyncio.run(search_at_once(*queries))] == [False, True, False]
