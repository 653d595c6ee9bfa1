"""Replicas that share a real Redis, as processes behind a real nginx."""

import asyncio
import signal
from contextlib import closing

import httpx2
import pytest

from tests.mcp.pages import all_entries, entries, held_page, long_page
from tests.mcp.programs import PASSWORD, Nginx, RedisServer
from tests.support.mcp_client import Gateway, User, fetch, http_client, next_index, post, text_of, until
from tests.support.services import serve
from tests.support.sites import Site, article

TOKEN = "token-of-the-team"


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with closing(RedisServer(tmp_path_factory.mktemp("redis"))) as server:
        yield server


@pytest.fixture(scope="module")
def searxng():
    with closing(Site()) as site:
        yield serve(site, "searxng")


@pytest.fixture(scope="module")
def pair(lasting_environment, redis, searxng, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replicas")
    env = lasting_environment | {"WEBREACH_REDIS_URL": redis.url, "WEBREACH_TOKEN": TOKEN}
    env |= {"WEBREACH_SEARCH_SEARXNG_URL": searxng.site.origin, "WEBREACH_SEARCH_MIN_INTERVAL_MS": "600000"}
    with closing(Gateway(folder / "a", env=env)) as one, closing(Gateway(folder / "b", env=env)) as other:
        yield one, other


@pytest.fixture
def nginx(pair, tmp_path):
    with closing(Nginx(tmp_path, pair)) as nginx:
        yield nginx


def health(replica):
    return httpx2.get(f"{replica.origin}/health", verify=False).json()


async def test_a_question_asked_by_one_replica_is_answered_at_the_other_and_the_post_is_sent_once(pair, nginx, site):
    before = [len(replica.events("call")) for replica in pair]
    async with http_client(nginx.url, TOKEN, elicitation_callback=User()) as client:
        assert "saved" in await post(client, site.page("/", {"saved": True}), body="n=1")
    assert [len(replica.events("call")) - count for replica, count in zip(pair, before, strict=True)] == [1, 1]
    assert [seen.body for seen in site.requests] == [b"n=1"]


@pytest.mark.parametrize(("stated", "requests"), [("no-store", 4), ("no-cache", 4), ("max-age=600", 1)])
async def test_every_replica_obeys_a_pages_freshness(pair, site, stated, requests):
    for turn, replica in enumerate(pair * 2):
        url = site.page("/", f"State {turn}.", headers={"Cache-Control": stated})
        async with replica.client(TOKEN) as client:
            assert f"State {turn if requests > 1 else 0}." in await fetch(client, url)
    assert len(site.requests) == requests


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_documented_hash_keeps_a_client_with_the_teams_token_on_one_replica(pair, site, tmp_path, mode):
    before = [len(replica.events("call")) for replica in pair]
    with closing(Nginx(tmp_path, pair, sticky=True)) as nginx:
        async with http_client(nginx.url, TOKEN, mode=mode) as client:
            for _ in range(4):
                await fetch(client, site.page("/", article("High water.")))
    assert {len(replica.events("call")) - count for replica, count in zip(pair, before, strict=True)} == {0, 4}


async def test_one_replicas_search_holds_back_the_others(pair, searxng):
    async with pair[0].client(TOKEN) as one, pair[1].client(TOKEN) as other:
        assert "Green tea" in text_of(await one.call_tool("web_search", {"query": "tea"}))
        assert "(rate_limited)" in text_of(await other.call_tool("web_search", {"query": "coffee"}))
    assert len(searxng.requests) == 1


async def test_a_2025_client_is_known_on_every_replica_but_cannot_be_asked(nginx, site):
    url = site.page("/", long_page("old"))
    async with (
        http_client(nginx.url, TOKEN, mode="legacy", elicitation_callback=User()) as reader,
        http_client(nginx.url, TOKEN, mode="legacy") as other,
    ):
        start = next_index(await fetch(reader, url, max_chars=1000))
        site.page("/", long_page("new"))
        assert next_index(await fetch(other, url, max_chars=1000, refresh=True)) == start
        for _ in range(2):
            assert "(page_changed)" in await fetch(reader, url, start_index=start)
        for _ in range(2):
            assert entries(await fetch(other, url, start_index=start))[-1] == "new-059"
        assert f'add "web_post({site.authority})"' in await post(reader, url, body="n=1")
    assert len(site.requests) == 2


async def test_a_2025_clients_cancellation_reaches_the_replica_that_runs_its_call_and_no_other_call(nginx, sites):
    mine, theirs = sites.add(), sites.add()
    (url, _), (other_url, release) = held_page(mine, "/"), held_page(theirs, "/")
    async with (
        http_client(nginx.url, TOKEN, mode="legacy") as one,
        http_client(nginx.url, TOKEN, mode="legacy") as other,
    ):
        kept = asyncio.create_task(fetch(other, other_url))  # both calls have the same request id
        await until(lambda: theirs.requests)
        cancelled = asyncio.create_task(fetch(one, url))
        await until(lambda: mine.requests)
        cancelled.cancel()
        assert await asyncio.to_thread(mine.hung_up.wait, 15)  # the deadline would end it after 30
        release.set()
        assert "The tide is in." in await kept


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_document_is_read_whole_while_a_replica_is_killed(pair, redis, start_gateway, site, tmp_path, mode):
    doomed = start_gateway(WEBREACH_REDIS_URL=redis.url, WEBREACH_TOKEN=TOKEN)
    url, parts = site.page("/", long_page("old", 200)), []
    with closing(Nginx(tmp_path, (doomed, pair[0]))) as nginx:
        async with http_client(nginx.url, TOKEN, mode=mode) as client:
            while (start := next_index(parts[-1]) if parts else 0) is not None:
                parts.append(await fetch(client, url, max_chars=1500, start_index=start))
                site.page("/", long_page("new", 200))  # a second download would show
                if len(parts) == 5:
                    doomed.close()
    assert 0 < len(doomed.events("call")) < 5 < len(parts)
    assert entries("".join(parts)) == all_entries("old", 200)
    assert len(site.requests) == 1
    assert not any("change" in part for part in parts)


async def test_calls_succeed_while_redis_hangs_and_sharing_resumes(pair, redis, site):
    async with pair[0].client(TOKEN) as one, pair[1].client(TOKEN) as other:
        redis.process.send_signal(signal.SIGSTOP)
        try:
            first = await fetch(one, url := site.page("/", long_page("old")), max_chars=1000)
            second = await fetch(other, url, start_index=next_index(first))
            assert health(pair[0]) == {"status": "ok", "redis": "down"}
        finally:
            redis.process.send_signal(signal.SIGCONT)
        assert entries(first + second) == all_entries("old")
        assert "cannot compare" in first and "cannot compare" in second
        await until(lambda: all(replica.events("redis_up") for replica in pair))
        for client in (one, other):
            assert "After." in await fetch(client, site.page("/after", article("After.")))
    assert [seen.path for seen in site.requests] == ["/", "/", "/after"]
    assert not any(PASSWORD in replica.log_file.read_text() for replica in pair)
