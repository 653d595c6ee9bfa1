"""What is made of a service's hits, and of a caller's arguments."""

import inspect
import json
import re
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.services import EVERY, HITS, Hit, anthropic_message
from webreach import WebError
from webreach.errors import UsageError
from webreach.services.clean_results import clean_results
from webreach.services.engines.brave import BRAVE
from webreach.services.hosted.kimi import KIMI
from webreach.services.query import SearchRequest
from webreach.services.results import Hits, Result
from webreach.services.snippets import plain
from webreach.tools.toolbox import Toolbox


def tidied(*results, service=BRAVE, **request):
    return clean_results(Hits(results), SearchRequest("tea", **request), service)


@pytest.mark.parametrize(
    ("given_text", "shown"),
    [
        ("<strong>Tea</strong> &amp; <b><em>cake</em></b>&#x27;s", "Tea & cake's"),
        ('<span class="highlight">Tea</span>', "Tea"),
        ("Vec<T> where a < b, and the <b> tag", "Vec<T> where a < b, and the <b> tag"),
        ("&lt;b&gt;bold&lt;/b&gt;", "<b>bold</b>"),
        ("?a=1&copy=2", "?a=1&copy=2"),
    ],
)
def test_highlighting_goes_and_code_stays(given_text, shown):
    assert plain(given_text) == shown


def test_a_page_appears_once_however_it_is_spelled():
    spellings = [
        "https://a.test/x?b=1&a=2",
        "http://WWW.a.test/x/?a=2&b=1#top",
        "https://a.test/x?a=2&utm_source=z&b=1",
    ]
    others = ["https://a.test/x?b=2", "https://a.test/X?b=1&a=2", "https://a.test/#/one", "https://a.test/#/two"]
    assert [each.url for each in tidied(*(Result("T", url) for url in spellings + others)).results] == [
        spellings[0],
        *others,
    ]


def test_only_web_addresses_are_listed():
    urls = [
        "javascript:alert(1)",
        "file:///etc/hosts",
        "https://a.test@b.test/",
        "https://a.test/\nx",
        "https://a.test/a b",
    ]
    assert [each.url for each in tidied(*(Result("T", url) for url in urls)).results] == ["https://a.test/a%20b"]
    with pytest.raises(WebError, match="no result has a web address"):
        tidied(Result("T", ""))


@pytest.mark.parametrize(
    ("stamp", "date"),
    [
        ("2026-04-30T03:04:05", "2026-04-30"),
        ("April 30, 2026", "2026-04-30"),
        ("30 Apr 2026", "2026-04-30"),
        ("Thu, 30 Apr 2026 03:04:05 GMT", "2026-04-30"),
        ("2026/04/30", "2026-04-30"),
        ("2026-13-45", None),
        ("recently", None),
    ],
)
def test_a_date_is_iso_or_absent(stamp, date):
    assert tidied(Result("T", "https://a.test/", "", stamp)).results[0].published == date


def test_recency_is_applied_for_a_service_that_cannot():
    results = [Result("T", f"https://a.test/{n}", "", age) for n, age in enumerate(["2020-01-01", "2 days ago", None])]
    hits = tidied(*results, service=KIMI, recency="week")
    assert [each.url[-1] for each in hits.results] == ["1", "2"]
    assert "cannot filter by date" in hits.notes[0]


@given(st.text(), st.text(), st.text(max_size=40), st.integers(1, 50))
def test_any_text_comes_out_as_one_bounded_line(title, snippet, stamp, times):
    (result,) = tidied(Result(plain(title * times), "https://a.test/", plain(snippet * times), stamp)).results
    assert 0 < len(result.title) <= 200
    assert len(result.snippet) <= 500
    assert not re.search("[\x00-\x1f\x7f-\x9f\U000e0000-\U000e007e]", result.title + result.snippet)


def damaged(value):
    """The value with one part, at any depth, replaced by something of another type."""
    yield from (None, 7, [None], {"x": 1}, "\ud800")
    if isinstance(value, dict):
        yield from (value | {name: other} for name, part in value.items() for other in damaged(part))
    elif isinstance(value, list) and value:
        yield from ([other, *value[1:]] for other in damaged(value[0]))


@pytest.mark.parametrize("name", [each for each in EVERY if each != "duckduckgo"])
async def test_no_damage_to_a_reply_raises_anything_but_a_named_error(name, service, web_for):
    server = service(name)
    toolbox = Toolbox(web_for(server, search={"cache_seconds": 0}))
    for reply in list(damaged(server.write(HITS[:1])))[:: 3 if len(name) % 2 else 2]:
        server.next_reply(reply if isinstance(reply, dict) else "null")
        result = await toolbox.call("web_search", {"query": "tea"})
        assert (result.text + json.dumps(result.found and result.found.to_dict(), ensure_ascii=False)).encode()


@pytest.mark.parametrize("name", ["anthropic", "openai", "google"])
async def test_half_a_surrogate_pair_never_reaches_a_citation(name, service, web_for):
    server = service(name)
    server.next_reply(json.dumps(server.write(HITS)).replace("Green", "\\ud83c"))
    assert (await web_for(server).search("tea")).citations[0].title == "\ufffd tea"


@pytest.mark.parametrize("flaw", [b"\xe7\xb7", b"\t", b"\n"])
async def test_a_snippet_that_is_cut_inside_a_character_or_not_escaped_costs_no_result(flaw, service, web_for):
    brave = service("brave")
    brave.next_reply(json.dumps(brave.write(HITS)).encode().replace(b"two minutes.", flaw))
    assert [each.url for each in (await web_for(brave).search("tea")).results] == [hit.url for hit in HITS]


async def test_a_paused_turn_of_any_depth_ends_in_a_named_error(service, web_for):
    toolbox = Toolbox(web_for(anthropic := service("anthropic")))
    paused = json.dumps(anthropic_message({"type": "text", "text": "NEST"}, stop_reason="pause_turn"))
    room = sys.getrecursionlimit() - len(inspect.stack(0))
    for depth in range(room - 30, room):
        replies = iter([paused.replace('"NEST"', "[" * depth + "]" * depth), "{}"])
        anthropic.site.route(anthropic.path, lambda exchange, replies=replies: exchange.reply(next(replies)))
        assert (await toolbox.call("web_search", {"query": "tea"})).error.code == "unexpected_reply"


async def test_a_key_that_an_error_repeats_is_masked_however_it_is_escaped_or_cut(service, web_for):
    exa = service("exa")
    exa.next_reply(json.dumps({"error": "x" * 280 + exa.key}).replace("-", "\\u002d"), status=400)
    with pytest.raises(WebError) as caught:
        await web_for(exa).search("tea")
    assert caught.value.quoted == "x" * 280 + "[secret]"


@pytest.mark.parametrize(
    "arguments",
    [
        {"query": " \u200b"},
        {"query": None},
        {"query": "x" * 2001},
        {"max_results": 0},
        {"max_results": "3"},
        {"recency": "hour"},
        {"include_domains": ["*"]},
        {"exclude_domains": [3]},
        {"read": -1},
        {"max_chars": 0},
    ],
)
async def test_a_bad_argument_is_named_and_nothing_is_sent(arguments, service, web_for):
    brave = service("brave")
    with pytest.raises(UsageError, match=next(iter(arguments))):
        await web_for(brave).search(**{"query": "tea"} | arguments)
    assert brave.site.connections == 0


@pytest.mark.parametrize(("asked", "count"), [({}, 8), ({"max_results": 50}, 20)])
async def test_eight_results_by_default_and_twenty_at_most(asked, count, service, web_for):
    searxng = service("searxng", [Hit("T", f"https://a.test/{n}") for n in range(40)])
    assert len((await web_for(searxng).search("tea", **asked)).results) == count


async def test_a_query_is_sent_as_written(service, web_for):
    query = 'C++ & "naïve" #1 100% 緑茶 a=b&count=1'
    for name, field in (("brave", "q"), ("duckduckgo", "q"), ("tavily", "query")):
        await web_for(server := service(name)).search(query)
        assert server.sent[field] == query
