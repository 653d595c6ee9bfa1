"""What is particular to each search service."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.services import ANSWER, CHALLENGE, HITS, Hit, duckduckgo_reply, searxng_reply
from webreach import Settings, Web, WebError
from webreach.errors import EnginesDown, SearchBlocked, UsageError
from webreach.searching.call import search_call

WEEK_AGO = (datetime.now(UTC) - timedelta(7)).date()
MONTH_SPENT = {"X-RateLimit-Remaining": "1, 0", "X-RateLimit-Reset": "1, 86400"}
WITH_OPERATORS = "tea (site:a.test OR site:b.test) -site:c.test"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "brave",
            {"q": WITH_OPERATORS, "freshness": "pw", "search_lang": "pt-br", "country": "BR", "safesearch": "strict"}
            | {"count": "20", "text_decorations": "false"},
        ),
        (
            "tavily",
            {
                "query": "tea",
                "time_range": "week",
                "language": "pt",
                "include_published_date": True,
                "include_domains": ["a.test", "b.test"],
                "exclude_domains": ["c.test"],
            },
        ),
        (
            "exa",
            {"query": "tea", "numResults": 20, "startPublishedDate": f"{WEEK_AGO}T00:00:00.000Z", "moderation": True}
            | {"includeDomains": ["a.test", "b.test"], "contents": {"highlights": True}},
        ),
        (
            "searxng",
            {"q": WITH_OPERATORS, "format": "json", "time_range": "week", "language": "pt-BR", "safesearch": "2"},
        ),
        ("duckduckgo", {"q": WITH_OPERATORS, "b": "", "df": "w", "kl": "br-pt", "kp": "1"}),
        ("kimi", {"text_query": "tea", "limit": 20, "enable_page_crawling": False}),
    ],
)
async def test_arguments_and_settings_are_sent_in_the_services_own_terms(name, expected, service, web_for):
    server = service(name)
    web = web_for(server, search={"language": "pt_br", "safe_search": "strict"})
    await web.search("tea", 5, recency="week", include_domains=["a.test", "b.test"], exclude_domains=["c.test"])
    assert {key: server.sent[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("name", "status", "body", "headers", "code"),
    [
        ("brave", 429, {"error": {"code": "RATE_LIMITED"}}, MONTH_SPENT, "quota_spent"),
        ("brave", 422, {"error": {"code": "VALIDATION"}}, {}, "service_error"),
        ("tavily", 432, {"detail": {"error": "Over the plan."}}, {}, "quota_spent"),
        ("tavily", 433, {"detail": {"error": "Over the limit."}}, {}, "quota_spent"),
        ("tavily", 429, {"detail": {"error": "Slow down."}}, {"Retry-After": 60}, "rate_limited"),
        ("tavily-keyless", 403, {"error": {"code": "daily_cap", "message": "No more."}}, {}, "quota_spent"),
        ("tavily-keyless", 200, {"error": {"code": "cap", "retry_after_seconds": 90}}, {}, "rate_limited"),
        ("exa", 402, {"error": "No credits.", "tag": "NO_MORE_CREDITS"}, {}, "quota_spent"),
        ("searxng", 403, "<h1>Forbidden</h1>", {}, "searxng_json_off"),
        ("openai", 429, {"error": {"code": "insufficient_quota"}}, {}, "quota_spent"),
        ("openai", 429, {"error": {"message": "Too fast. See /billing."}}, {"Retry-After": 900}, "rate_limited"),
        ("anthropic", 400, {"error": {"message": "Your credit balance is too low."}}, {}, "quota_spent"),
        ("google", 400, {"error": {"code": 400, "message": "API key not valid."}}, {}, "bad_key"),
        ("xai", 400, {"code": 3, "error": "Incorrect API key provided."}, {}, "bad_key"),
        ("meta", 402, {"error": {"code": "billing_not_configured"}}, {}, "quota_spent"),
        ("kimi", 403, {"error": {"type": "access_terminated_error"}}, {}, "search_blocked"),
    ],
)  # fmt: skip
async def test_each_failure_has_its_name_and_is_not_retried_in_vain(
    name, status, body, headers, code, service, web_for
):
    server = service(name)
    server.next_reply(body, status=status, headers=headers)
    with pytest.raises(WebError) as caught:
        await web_for(server).search("tea")
    assert (caught.value.code, len(server.requests)) == (code, 1)


async def test_exa_gets_one_list_of_domains_and_is_asked_for_spare_results_only_if_we_must_filter(service, web_for):
    web = web_for(exa := service("exa"))
    for wish, sent in (
        ({"exclude_domains": "c.test"}, {"numResults": 8, "excludeDomains": ["c.test"]}),
        ({"include_domains": "a.test/green"}, {"numResults": 20, "includeDomains": ["a.test"]}),
        (
            {"include_domains": "a.test", "exclude_domains": "c.a.test"},
            {"numResults": 20, "includeDomains": ["a.test"]},
        ),
    ):
        await web.search("tea", **wish)
        assert {name: value for name, value in exa.sent.items() if name.endswith(("Results", "Domains"))} == sent


async def test_keyless_tavily_is_sent_no_key_even_if_there_is_one(service, web_for, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-0123456789")
    found = await web_for(tavily := service("tavily-keyless")).search("tea")
    headers = tavily.requests[0].headers
    assert (headers["Authorization"], headers["X-Tavily-Access-Mode"]) == (None, "keyless")
    assert (found.answer, found.usage.fee_usd) == (ANSWER, 0)


async def test_a_query_that_a_service_cannot_take_is_not_sent_to_it(service, web_for):
    brave = service("brave")
    with pytest.raises(UsageError, match="51 words, and Brave takes 50"):
        await web_for(brave).search("tea " * 51)
    assert (await web_for(brave, service("exa")).search("tea " * 51)).service == "exa"
    assert brave.requests == []
    await web_for(brave).search("tea " * 50, include_domains="a.test")
    assert len(brave.sent["q"].split()) == 50


async def test_searxng_with_every_engine_down_is_an_error_and_with_some_a_note(service, web_for):
    searxng, down = service("searxng"), {"unresponsive_engines": [["brave", "Zeitüberschreitung"]]}
    searxng.next_reply(searxng_reply([]) | down)
    searxng.next_reply(searxng_reply(HITS) | down | {"answers": [{"answer": "42"}]})
    web = web_for(searxng)
    with pytest.raises(EnginesDown, match="brave: Zeitüberschreitung"):
        await web.search("tea")
    found = await web.search("tea")
    assert (len(found.results), found.answer) == (2, "42")
    assert "engines did not answer" in found.notes[0]


@pytest.mark.parametrize(
    ("name", "sent"),
    [("searxng", '"!!g" css "!important" ":hover" a!=b'), ("duckduckgo", '"!!g" css "!important" :hover a!=b')],
)
async def test_a_word_of_the_query_is_never_a_command_to_the_service(name, sent, service, web_for):
    await web_for(server := service(name)).search("!!g css !important :hover a!=b")
    assert server.sent["q"] == sent


async def test_duckduckgo_advertisements_are_left_out(service, web_for):
    ads = (
        '<div class="result result--ad"><h2><a href="https://shop.test/">Buy</a></h2></div>'
        '<div class="result web-result"><h2><a href="https://duckduckgo.com/y.js?ad=1">Buy</a></h2></div>'
        '<div class="web-result"><h2><a href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fduckduckgo.com%2Fy.js%3Fa">'
        "Buy</a></h2></div>"
    )
    ddg = service("duckduckgo")
    ddg.next_reply(duckduckgo_reply(HITS).replace('class="results">', f'class="results">{ads}'))
    assert [each.url for each in (await web_for(ddg).search("tea")).results] == [hit.url for hit in HITS]


async def test_a_duckduckgo_link_is_unwrapped_only_once(service, web_for):
    ddg = service("duckduckgo", [Hit("Loop", "/l/?uddg=" * 1000 + "https://c.test/"), *HITS])
    assert [each.url for each in (await web_for(ddg).search("tea")).results] == [hit.url for hit in HITS]


@pytest.mark.parametrize("status", [202, 200])
async def test_a_blocked_duckduckgo_gives_its_instant_answer_says_so_and_is_left_alone(status, service, web_for):
    ddg = service("duckduckgo")
    ddg.next_reply(CHALLENGE, status=status)
    web = web_for(ddg)
    for query in ("tea", "coffee"):
        found = await web.search(query)
        assert [each.url for each in found.results] == ["https://wiki.test/Tea", *(hit.url for hit in HITS)]
        assert (found.service, found.answer, len(found.notes)) == ("duckduckgo", ANSWER, 1)
        assert "blocked" in found.notes[0]
    assert [each.path for each in ddg.requests] == ["/html/", "/", "/"]


async def test_a_block_with_no_instant_answer_is_an_error(service, web_for):
    ddg = service("duckduckgo", [])
    ddg.next_reply(CHALLENGE, status=202)
    web = web_for(ddg)
    with pytest.raises(SearchBlocked, match="webreach login brave"):
        await web.search("tea")
    with pytest.raises(SearchBlocked, match="Nothing was sent to it"):
        await web.search("coffee")


async def test_a_block_whose_instant_answer_is_outside_the_domains_is_an_error(service, web_for):
    ddg = service("duckduckgo")
    ddg.next_reply(CHALLENGE, status=202)
    with pytest.raises(SearchBlocked):
        await web_for(ddg).search("tea", include_domains="c.test")


async def test_a_later_service_is_preferred_to_an_instant_answer(service, web_for):
    ddg = service("duckduckgo")
    ddg.next_reply(CHALLENGE, status=202)
    found = await web_for(ddg, service("exa")).search("tea")
    assert found.service == "exa"
    assert [each.path for each in ddg.requests] == ["/html/"]


async def test_one_yes_covers_the_instant_answer_on_the_same_host(service, web_for, asker):
    ddg = service("duckduckgo")
    ddg.next_reply(CHALLENGE, status=202)
    assert (await web_for(ddg, mode="ask", ask=asker(True)).search("tea")).answer == ANSWER


@pytest.mark.parametrize(
    ("rules", "effect"),
    [
        ({"deny": ["web_search(duckduckgo.com)"], "allow": ["web_search(*.duckduckgo.com)"]}, "deny"),
        ({"deny": ["web_search(*.duckduckgo.com)"], "allow": ["web_search(duckduckgo.com)"]}, "deny"),
        ({"allow": ["web_search(duckduckgo.com)"]}, "allow"),
        ({"allow": ["web_fetch(duckduckgo.com)"]}, "ask"),
    ],
)
def test_a_rule_for_duckduckgo_dot_com_covers_the_hosts_that_answer_for_it(rules, effect):
    web = Web(Settings(permissions=rules), mode="ask")
    sources = web.chooser().for_search().sources
    assert [web.gate.decide(search_call(web.gate, each)).effect for each in sources] == [effect, effect]


@pytest.mark.parametrize(
    ("language", "brave_codes", "region"),
    [
        ("en-IE", ("en", None), "ie-en"),
        ("de-LU", ("de", None), "de-de"),
        ("ja-JP", ("jp", "JP"), "jp-jp"),
        ("zh-TW", ("zh-hant", "TW"), "tw-tzh"),
        ("ca", ("ca", None), "ct-ca"),
        ("fa-IR", (None, None), "wt-wt"),
    ],
)
async def test_only_language_codes_that_a_service_knows_are_sent(language, brave_codes, region, service, web_for):
    brave, duckduckgo = service("brave"), service("duckduckgo")
    for server in (brave, duckduckgo):
        found = await web_for(server, search={"language": language}).search("tea")
        assert any("does not offer the language" in note for note in found.notes) == (language == "fa-IR")
    assert ((brave.sent.get("search_lang"), brave.sent.get("country")), duckduckgo.sent["kl"]) == (brave_codes, region)
