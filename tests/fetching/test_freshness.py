"""The page as it is now."""

import asyncio
import threading
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.services import serve, settings_for
from tests.support.sites import article
from webreach.errors import PageChanged
from webreach.net.freshness import stated_seconds

LONG_AGO = "Tue, 01 Dec 2020 08:00:00 GMT"


@pytest.fixture
def later(monkeypatch):
    """`later(seconds)` moves the wall clock on, for the servers too."""
    clock, ahead = time.time, []
    monkeypatch.setattr(time, "time", lambda: clock() + sum(ahead))
    return ahead.append


def long_page(word):
    return article(*(f"Notice {n}: the {word} leaves the north quay when the tide allows it." for n in range(60)))


@pytest.mark.parametrize(
    "headers",
    [
        {"Cache-Control": "no-store"},
        {"Cache-Control": "private, No-Cache"},
        {"Cache-Control": "public, max-age=0, must-revalidate"},
        {"Cache-Control": 'max-age="600"', "Age": "600"},
        {"Cache-Control": "max-age=600, no-cache"},
        {"Cache-Control": "max-age=soon"},
        {"Pragma": "no-cache"},
        {"Expires": "0"},
        {"Expires": LONG_AGO},
        {"Vary": "*"},
    ],
)
async def test_a_page_that_may_not_be_reused_is_asked_for_again(site, make_web, headers):
    web = make_web()
    for state in ("running", "FAILED"):
        url = site.page("/", f"The job: {state}", headers=headers)
        page = await web.fetch(url)
        assert (page.markdown, page.cached) == (f"The job: {state}", False)
    site.page("/", "The job: restarted", headers=headers)
    assert (await web.fetch(url, find="job")).passages[0].text == "The job: restarted"


@pytest.mark.parametrize("content_type", ["application/json", "application/problem+json", "text/plain", "text/html"])
async def test_json_is_reused_only_if_its_server_says_so(site, make_web, content_type):
    web = make_web()
    for headers, expected in (({}, "b"), ({"Cache-Control": "max-age=60"}, "a")):
        for state in "ab":
            url = site.page(f"/{expected}", f'{{"state": "{state}"}}', content_type=content_type, headers=headers)
            page = await web.fetch(url)
        assert page.markdown == f'{{"state": "{expected}"}}'


@pytest.mark.parametrize(("stated", "seconds"), [(None, 900), ("max-age=30", 30), ("max-age=86400", 900)])
async def test_a_page_is_reused_for_the_shorter_of_its_own_time_and_ours(site, make_web, later, stated, seconds):
    web, url = make_web(), site.page("/", "Old.", headers={"Cache-Control": stated})
    await web.fetch(url)
    site.page("/", "New.")
    later(seconds - 5)
    assert (await web.fetch(url)).markdown == "Old."
    later(10)
    assert (await web.fetch(url)).markdown == "New."


async def test_a_redirect_that_may_not_be_reused_is_followed_again(site, make_web):
    web = make_web()
    for version in ("1", "2"):
        url = site.redirect("/latest", site.page(f"/{version}", version), headers={"Cache-Control": "no-cache"})
        assert (await web.fetch(url)).markdown == version


async def test_only_a_reader_who_has_begun_continues_in_the_old_version(site, make_web):
    web, url = make_web(), site.page("/", long_page("ferry"), headers={"Cache-Control": "no-store"})
    start = (await web.fetch(url, max_chars=500)).next_index
    site.page("/", long_page("barge"), headers={"Cache-Control": "no-store"})
    rest = await web.fetch(url, start_index=start)
    assert ("ferry" in rest.markdown, "barge" in rest.markdown, len(site.requests)) == (True, False, 1)
    assert "ferry" not in (await web.session().fetch(url, start_index=start)).markdown
    with pytest.raises(PageChanged):
        await web.fetch(url, start_index=start)


@pytest.mark.parametrize(
    ("validator", "condition", "value"),
    [("ETag", "If-None-Match", 'W/"7"'), ("Last-Modified", "If-Modified-Since", LONG_AGO)],
)
@pytest.mark.parametrize("lifetime", [{"Cache-Control": "no-cache"}, {}])
async def test_a_stale_page_is_revalidated(site, make_web, later, validator, condition, value, lifetime):
    def answer(exchange):
        if exchange.headers[condition] == value:
            exchange.reply(status=304, content_type=None)
        else:
            exchange.reply(article("High water at noon."), headers={validator: value, **lifetime})

    web, url = make_web(), site.redirect("/old", site.route("/", answer))
    for _ in range(3):
        page = await web.fetch(url)
        assert ("noon" in page.markdown, page.status, page.notes) == (True, 200, ())
        later(0 if lifetime else 1000)
    await web.fetch(url, refresh=True)
    assert [each.headers[condition] for each in site.requests if each.path == "/"] == [None, value, value, None]
    assert not any(each.headers[condition] for each in site.requests if each.path == "/old")
    site.page("/", article("High water at one."))
    later(1000)
    assert "at one" in (await web.fetch(url)).markdown


async def test_a_date_of_this_very_second_is_not_used_to_revalidate(site, make_web):
    headers = {"Cache-Control": "no-cache", "Last-Modified": formatdate(time.time() + 5, usegmt=True)}
    web, url = make_web(), site.page("/", "Now.", headers=headers)
    await web.fetch(url), await web.fetch(url)
    assert [each.headers["If-Modified-Since"] for each in site.requests] == [None, None]


async def test_an_unchanged_body_is_not_converted_again(site, make_web):
    web, url = make_web(), site.page("/", long_page("ferry"), headers={"Cache-Control": "no-store"})
    first, second = await web.fetch(url), await web.fetch(url)
    assert (second.markdown is first.markdown, len(site.requests)) == (True, 2)


async def test_simultaneous_calls_still_share_one_request(site, make_web):
    web, url = make_web(), site.page("/", {"state": "running"}, headers={"Cache-Control": "no-store"})
    await asyncio.gather(*(web.fetch(url) for _ in range(20)))
    assert len(site.requests) == 1


async def test_asking_again_for_an_offset_is_no_continuation(site, make_web):
    web, live = make_web(), {"content_type": "text/plain", "headers": {"Cache-Control": "no-store"}}
    for first in ({}, {"max_chars": 100}):
        url = site.page("/", "step ok\n" * 60, **live)
        await web.fetch(url, **first)
        await web.fetch(url, start_index=400)
        site.page("/", "step ok\n" * 60 + "FAILED", **live)
        with pytest.raises(PageChanged):
            await web.fetch(url, start_index=400)


@pytest.mark.parametrize("cause", ["no-store", "post"])
async def test_a_download_that_began_before_a_change_does_not_answer_a_call_made_after_it(site, make_web, cause):
    state, asked, go = ["old"], threading.Event(), threading.Event()

    def answer(exchange):
        text = state[0]
        if exchange.seen.method == "GET":
            asked.set(), go.wait(30)
        exchange.reply(text, headers={"Cache-Control": cause})

    web, url = make_web(), site.route("/", answer)
    early = asyncio.create_task(web.fetch(url))
    await asyncio.to_thread(asked.wait, 30)
    state[0] = "new"
    if cause == "post":
        await web.fetch(url, body="a=1")
    late = asyncio.create_task(web.fetch(url))
    await asyncio.sleep(0)
    go.set()
    assert ((await early).markdown, (await late).markdown) == ("old", "new")


async def test_a_post_ends_the_reuse_of_what_it_may_have_changed(site, make_web):
    web, cart = make_web(), site.page("/cart", "Empty.")
    await web.fetch(cart)
    site.page("/cart", "One ticket.")
    await web.fetch(site.redirect("/add", cart, status=303), body="item=ticket")
    assert (await web.fetch(cart)).markdown == "One ticket."


async def test_a_result_over_a_minute_old_says_its_age(sites, site, make_web, later):
    web, url = make_web(**settings_for(serve(sites.add(), "searxng"))), site.page("/", "Noon.")
    for seconds, said in ((0, ""), (50, ""), (130, "3 minutes old")):
        later(seconds)
        for result in (await web.fetch(url), await web.search("tea")):
            assert (said in "".join(result.notes), bool(result.notes)) == (True, bool(said))


@given(st.dictionaries(st.sampled_from(["cache-control", "expires", "date", "age", "pragma"]), st.text()))
def test_no_header_gives_an_error_or_a_negative_time(headers):
    assert (stated_seconds(headers) or 0) >= 0


@given(st.lists(st.integers(0, 10**6), min_size=1), st.lists(st.sampled_from(["public", 'no-cache="a, b"', "x=y"])))
def test_the_shortest_max_age_counts_whatever_stands_around_it(ages, others):
    line = ", ".join([*others, *(f"Max-Age={age}" for age in ages), "s-maxage=0"])
    assert stated_seconds({"cache-control": line}) == min(ages)


async def test_a_page_is_not_confirmed_by_the_one_that_refreshes_to_it_under_a_hash_route(site, make_web):
    headers = {"Last-Modified": LONG_AGO, "Cache-Control": "no-cache"}

    def unchanged(exchange):
        status = 304 if exchange.seen.headers["If-Modified-Since"] else 200
        body = '<meta http-equiv="refresh" content="0;url=/new">Moved' * (status == 200)
        exchange.reply(body, status=status, headers=headers)

    web, url = make_web(), site.route("/old", unchanged)
    for state in ("running", "FAILED"):
        site.page("/new", f"The job: {state}", headers=headers)
        assert (await web.fetch(f"{url}#/jobs")).markdown == f"The job: {state}"
