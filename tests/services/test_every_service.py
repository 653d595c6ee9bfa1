"""What holds whichever service answers."""

import asyncio

import pytest

from tests.support.services import EVERY, HITS, KEY_VARIABLES, Hit
from webreach import WebError
from webreach.errors import BadKey, TimedOut

every = pytest.mark.parametrize("name", EVERY)


@every
async def test_results_come_back_in_order_with_the_service_named(name, service, web_for):
    server = service(name)
    found = await web_for(server).search("how long to steep tea")
    assert [(each.url, each.snippet) for each in found.results] == [(hit.url, hit.snippet) for hit in HITS]
    assert [each.title for each in found.results] == [hit.url if name == "xai" else hit.title for hit in HITS]
    assert (found.service, found.cached, found.usage.searches) == (name, False, 1)
    assert len(server.requests) == 1
    assert "how long to steep tea" in str(server.sent)


@every
async def test_a_search_that_finds_nothing_is_an_empty_list(name, service, web_for):
    assert (await web_for(service(name, [])).search("tea")).results == ()


@every
async def test_domains_and_the_count_hold_even_if_the_service_ignores_them(name, service, web_for):
    hosts = ["nota.test", "a.test.evil.test", "ads.a.test", "www.a.test", "docs.a.test", "x.a.test"]
    web = web_for(service(name, [Hit("Tea", f"https://{host}/", "Hot.") for host in hosts]))
    found = await web.search("tea", 2, include_domains=["https://A.test/"], exclude_domains="ads.a.test")
    assert [each.url for each in found.results] == ["https://www.a.test/", "https://docs.a.test/"]
    assert found.answer is None


@every
@pytest.mark.parametrize("body", ["<html><p>Welcome</p></html>", "{}", "[]", '{"results": [{"title": "cut'])
async def test_a_reply_in_another_format_is_an_error_and_never_no_results(name, body, service, web_for):
    server = service(name)
    server.next_reply(body)
    with pytest.raises(WebError) as caught:
        await web_for(server).search("tea")
    assert caught.value.code in ("unexpected_reply", "incomplete_reply")


@pytest.mark.parametrize("name", KEY_VARIABLES)
async def test_a_bad_key_is_named_by_its_source_and_never_shown(name, service, web_for, monkeypatch):
    server = service(name)
    monkeypatch.setenv(KEY_VARIABLES[name], "a-wrong-key-0123456789")
    with pytest.raises(BadKey, match=KEY_VARIABLES[name]) as caught:
        await web_for(server).search("tea")
    assert "a-wrong-key" not in str(caught.value)
    assert len(server.requests) == 1


@every
async def test_a_redirect_from_a_service_is_not_followed(name, service, web_for, sites):
    server, elsewhere = service(name), sites.add()
    server.next_reply("", status=307, headers={"Location": elsewhere.url()})
    with pytest.raises(WebError, match="redirect"):
        await web_for(server).search("tea")
    assert elsewhere.connections == 0


@pytest.mark.parametrize(
    ("name", "suffix", "path"),
    [
        ("brave", "/", "/res/v1/web/search"),
        ("brave", "/res/v1", "/res/v1/web/search"),
        ("brave", "/res/v1/web/search", "/res/v1/web/search"),
        ("brave", "/brave", "/brave/res/v1/web/search"),
        ("searxng", "/searx/", "/searx/search"),
        ("searxng", "/search", "/search"),
        ("duckduckgo", "/html/", "/html/"),
        ("anthropic", "/v1/", "/v1/messages"),
        ("openai", "/v1", "/v1/responses"),
        ("openai", "/gateway/openai", "/gateway/openai/responses"),
        ("google", "/v1beta", "/v1beta/interactions"),
        ("kimi", "/coding/v1", "/coding/v1/search"),
        ("kimi", "/v1", "/v1/search"),
    ],
)
async def test_a_base_url_may_hold_any_start_of_the_path(name, suffix, path, service, web_for):
    server = service(name)
    server.site.route(path, server.site.routes[server.path])
    await web_for(server, providers={name: {"base_url": server.site.origin + suffix, "training": "allow"}}).search(
        "tea"
    )
    assert [each.path for each in server.requests] == [path]


def hang(server):
    def route(exchange):
        exchange.start(content_type="application/json")
        while exchange.pause(0.01):
            exchange.write(" ")

    server.site.route(server.path, route)


async def test_a_reply_that_drips_meets_the_deadline(service, web_for):
    hang(brave := service("brave"))
    with pytest.raises(TimedOut, match=r"search\.timeout_seconds"):
        await web_for(brave, search={"timeout_seconds": 0.1}).search("tea")


async def test_a_service_that_hangs_leaves_time_for_the_next(service, web_for):
    hang(brave := service("brave"))
    found = await web_for(brave, service("exa"), search={"timeout_seconds": 1}).search("tea")
    assert found.service == "exa"
    assert "Brave timed out" in found.notes[0]


async def test_cancelling_hangs_up_and_tries_nobody_else(service, web_for):
    brave, exa = service("brave"), service("exa")
    hang(brave)
    task = asyncio.create_task(web_for(brave, exa).search("tea"))
    while not brave.requests:
        await asyncio.sleep(0.005)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert await asyncio.to_thread(brave.site.hung_up.wait, 10)
    assert exa.site.connections == 0


async def test_an_endless_reply_is_cut_off(service, web_for):
    brave = service("brave")
    brave.next_reply(b" " * (9 * 1024 * 1024))
    with pytest.raises(WebError) as caught:
        await web_for(brave).search("tea")
    assert caught.value.code == "response_too_large"
