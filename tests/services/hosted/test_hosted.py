"""Search and fetch that a model's vendor runs."""

import asyncio
from dataclasses import replace

import pytest

from tests.support import services as wire
from tests.support.documents import pdf
from tests.support.services import ANSWER, HITS, SUGGESTIONS, Hit
from webreach import WebError
from webreach.errors import PermissionNeeded, RobotsDisallowed
from webreach.gate.call_log import CallLog
from webreach.tools.toolbox import Toolbox

URL = "https://a.test/tea"
FETCHERS = ("anthropic", "openai", "google", "kimi")
FROM_MEMORY = "I remember that tea is cold."


@pytest.fixture
def fetching(web_for):
    return lambda server, fetch=None, **options: web_for(server, fetch={"source": "hosted", **(fetch or {})}, **options)


@pytest.mark.parametrize(
    ("name", "fee"), [("anthropic", 0.01), ("openai", 0.01), ("google", 0.014), ("xai", 0.005), ("meta", 0.0025)]
)
async def test_a_search_reports_its_answer_tokens_and_fee_and_is_not_stored(name, fee, service, web_for):
    server = service(name)
    found = await web_for(server).session(model=f"{name}:the-model").search("tea")
    assert found.answer.startswith(ANSWER)
    assert (found.model, found.usage.input_tokens, found.usage.output_tokens) == ("the-model", 100, 20)
    assert found.usage.fee_usd == fee
    assert server.sent["model"] == "the-model"
    assert server.sent.get("store") is (None if name == "anthropic" else False)
    assert server.sent.get("tool_choice") == ("required" if name in ("openai", "xai") else None)
    assert server.sent.get("stream") is (True if name == "meta" else None)


def search_error(code):
    outcome = {"type": "web_search_tool_result_error", "error_code": code}
    return wire.anthropic_message(*wire.anthropic_call("web_search", outcome), {"type": "text", "text": FROM_MEMORY})


FAILED_STEP = {"type": "google_search_result", "call_id": "c1", "result": [], "is_error": True}
BAD_SEARCHES = [
    ("anthropic", wire.anthropic_message({"type": "text", "text": FROM_MEMORY}), "hosted_tool_not_used"),
    ("anthropic", search_error("unavailable"), "hosted_tool_failed"),
    ("anthropic", search_error("too_many_requests"), "rate_limited"),
    ("anthropic", wire.anthropic_reply(HITS) | {"stop_reason": "max_tokens"}, "incomplete_reply"),
    ("anthropic", wire.anthropic_reply(HITS) | {"stop_reason": "refusal"}, "incomplete_reply"),
    *(
        (name, reply, code)
        for name in ("openai", "xai", "meta")
        for reply, code in (
            (wire.response([], FROM_MEMORY), "hosted_tool_not_used"),
            (wire.response([wire.web_call({"type": "search"}, "failed")], FROM_MEMORY), "hosted_tool_failed"),
            (wire.openai_reply(HITS) | {"status": "incomplete"}, "incomplete_reply"),
            (wire.openai_reply(HITS) | {"status": "cancelled"}, "incomplete_reply"),
        )
    ),
    ("meta", wire.event_stream(wire.meta_reply(HITS)).partition("event: response.completed")[0], "incomplete_reply"),
    ("meta", wire.event_stream(wire.meta_reply(HITS))[:-60], "incomplete_reply"),
    ("xai", 'data: {"type":"error","error":{"message":"Broke."}}\n\n', "incomplete_reply"),
    ("openai", wire.response([wire.web_call({"type": "search"})], " "), "unexpected_reply"),
    ("google", wire.interaction(wire.google_reply([])["steps"][:2], ""), "unexpected_reply"),
    ("google", wire.interaction([], FROM_MEMORY), "hosted_tool_not_used"),
    ("google", wire.interaction([FAILED_STEP], FROM_MEMORY), "hosted_tool_failed"),
    ("google", wire.google_reply(HITS) | {"status": "incomplete"}, "incomplete_reply"),
    ("google", wire.google_reply(HITS) | {"errors": [{"code": "x", "message": "Broke."}]}, "incomplete_reply"),
]


@pytest.mark.parametrize(
    ("name", "reply", "code"), BAD_SEARCHES, ids=lambda value: value if len(str(value)) < 30 else ""
)
async def test_only_a_complete_reply_with_a_successful_search_counts(name, reply, code, service, web_for):
    server = service(name)
    server.next_reply(reply)
    result = await Toolbox(web_for(server)).call("web_search", {"query": "tea"})
    assert result.error.code == code
    assert not any(text in result.text for text in (FROM_MEMORY, ANSWER, HITS[0].url))


async def test_a_reply_of_no_use_is_still_logged_with_its_fee(service, web_for, home):
    anthropic = service("anthropic")
    anthropic.next_reply(wire.anthropic_reply(HITS) | {"stop_reason": "max_tokens"})
    await Toolbox(web_for(anthropic, mode="host")).call("web_search", {"query": "tea"})
    assert [each["cost_usd"] for each in CallLog(home / "log.jsonl", 10**6).entries()] == [0.01]


async def test_a_paused_turn_is_continued_unchanged_but_not_for_ever(service, web_for):
    anthropic, (*search, text) = service("anthropic"), wire.anthropic_reply(HITS)["content"]
    anthropic.next_reply(wire.anthropic_message(*search, stop_reason="pause_turn", searches=1))
    anthropic.next_reply(wire.anthropic_message(text))
    web = web_for(anthropic)
    found = await web.search("tea")
    assert anthropic.sent["messages"][1:] == [{"role": "assistant", "content": search}]
    assert anthropic.sent["tools"] == anthropic.requests[0].json["tools"]
    assert (found.results[0].snippet, found.results[0].published) == (HITS[0].snippet, HITS[0].date)
    assert (found.usage.input_tokens, found.usage.fee_usd) == (200, 0.01)
    anthropic.next_reply(wire.anthropic_message(*search, stop_reason="pause_turn"), 50)
    with pytest.raises(WebError, match="pause_turn"):
        await web.search("coffee")
    assert len(anthropic.requests) == 2 + 6


async def test_googles_suggestions_and_links_are_kept_unchanged_and_its_offsets_are_bytes(service, web_for):
    link = "https://vertexaisearch.cloud.google.com/grounding-api-redirect/AbC%3d?utm_source=x"
    google = service("google", [Hit("b.test", link + "1", "緑茶は熱い。"), Hit("a.test", link, "Thé très chaud.")])
    result = await Toolbox(web_for(google)).call("web_search", {"query": "tea", "include_domains": ["a.test"]})
    assert [(each.url, each.snippet) for each in result.found.results] == [(link, "Thé très chaud.")]
    assert (result.service, result.search_suggestions) == ("google", (SUGGESTIONS,))
    assert [each.url for each in result.citations] == [link + "1", link]
    assert "tea: https://g.test/search?q=tea&x=1" in result.text


async def test_a_flood_of_citations_and_suggestions_crowds_out_no_result(service, web_for):
    boxes = [{"search_suggestions": f'<a href="https://g.test/{n}">tea</a>' * 100} for n in range(30)]
    cited = [{"type": "url_citation", "url": f"https://a.test/{n}"} for n in range(1000)]
    google = service("google")
    google.next_reply(wire.interaction([{"type": "google_search_result", "result": boxes}], ANSWER, cited))
    found = (await Toolbox(web_for(google)).call("web_search", {"query": "tea"})).found
    assert (len(found.results), len(found.citations), len(found.search_suggestions)) == (8, 500, 10)


async def test_a_stream_is_read_whatever_its_line_ends(service, web_for):
    meta = service("meta")
    stream = ": keep-alive\n\n" + wire.event_stream(wire.meta_reply(HITS))
    meta.next_reply(stream.replace("\n", "\r\n"), content_type="text/event-stream")
    assert len((await web_for(meta).search("tea")).results) == 2


async def test_x_is_searched_only_when_that_is_set(service, web_for):
    xai = service("xai")
    await web_for(xai).search("tea", include_domains="a.test", exclude_domains="b.test")
    assert xai.sent["tools"] == [{"type": "web_search", "filters": {"allowed_domains": ["a.test"]}}]
    xai.next_reply(wire.response([wire.web_call() | {"type": "x_search_call"}], ANSWER))
    found = await web_for(xai, search={"x_search": True}).search("tea")
    assert xai.sent["tools"] == [{"type": "web_search"}, {"type": "x_search"}]
    assert "bills that by the post" in found.notes[0]
    await web_for(xai, search={"x_search": True}).search("tea", include_domains="a.test")
    assert [each["type"] for each in xai.sent["tools"]] == ["web_search"]


async def test_the_fee_counts_the_posts_and_profiles_that_xai_reports(service, web_for):
    counts = {"web_search_calls": 2, "x_search_calls": 1, "x_posts_fetched": 18, "x_users_fetched": 1}
    call = {"type": "custom_tool_call", "name": "x_keyword_search", "status": "completed"}
    (xai := service("xai")).next_reply(wire.response([call], ANSWER, usage={"server_side_tool_usage_details": counts}))
    found = await web_for(xai, search={"x_search": True}).search("tea")
    assert (found.usage.fee_usd, found.notes) == (pytest.approx(2 * 0.005 + 18 * 0.005 + 0.01), ())


@pytest.mark.parametrize("name", FETCHERS)
async def test_a_hosted_page_is_paid_for_once_and_can_be_paged_and_searched(name, service, fetching):
    server = service(name)
    server.page_text = "\n\n".join(f"Paragraph {n} is about blend number {n * 7}." for n in range(200))
    web = fetching(server)
    parts = [await web.fetch(URL + "#private", max_chars=3000)]
    while parts[-1].next_index:
        parts.append(await web.fetch(URL, start_index=parts[-1].next_index, max_chars=3000))
    assert "".join(each.markdown for each in parts) == server.page_text
    assert "Paragraph 150 " in (await web.fetch(URL, find="number 1050")).markdown
    assert len(server.requests) == 1
    assert b"private" not in server.requests[0].body
    for page in parts:
        assert (page.source, page.verbatim) == (name, name in ("anthropic", "kimi"))
        assert ("unfit for quoting" in " ".join(page.notes)) == (not page.verbatim)
        assert ("does not report the final URL" in " ".join(page.notes)) == (name != "anthropic")
    assert [each.to_dict()["usage"]["input_tokens"] for each in parts[:2]] == [0 if name == "kimi" else 100, 0]
    await web.fetch(URL, refresh=True)
    assert len(server.requests) == 2


async def test_a_pdf_from_anthropic_is_converted_unless_pdfs_are_off(service, fetching):
    anthropic = service("anthropic")
    anthropic.page_text = pdf(["Tea is a drink made from leaves."])
    assert "Tea is a drink" in (await fetching(anthropic).fetch(URL)).markdown
    with pytest.raises(WebError, match="pdf_enabled"):
        await fetching(anthropic, {"pdf_enabled": False}).fetch(URL)


@pytest.mark.parametrize(
    ("url", "arguments", "options", "code"),
    [
        (URL, {"body": "x"}, {}, "request_refused"),
        (URL, {"headers": {"X-Note": "x"}}, {}, "request_refused"),
        (URL + "a" * 250, {}, {}, "request_refused"),
        (URL, {}, {"permissions": {"deny": ["web_fetch(a.test)"]}}, "denied"),
        (URL, {}, {"fetch": {"allowed_domains": ["b.test"]}}, "domain_not_allowed"),
        (URL, {}, {"fetch": {"only_seen_urls": True}, "mode": "host"}, "url_not_seen"),
        (URL, {}, {"mode": "ask"}, "permission_needed"),
        ("http://127.0.0.1:8000/", {}, {"fetch": {"allow_private": []}}, "private_address"),
        ("https://wiki.corp.test/", {}, {"fetch": {"allow_private": []}}, "private_address"),
    ],
)
async def test_what_may_not_be_fetched_never_reaches_the_vendor(
    url, arguments, options, code, service, fetching, sites
):
    sites.answers["wiki.corp.test"] = ["127.0.0.1"]
    anthropic = service("anthropic")
    with pytest.raises(WebError) as caught:
        await fetching(anthropic, **options).fetch(url, **arguments)
    assert (caught.value.code, anthropic.site.connections) == (code, 0)


async def test_the_users_headers_for_a_site_never_reach_the_vendor(service, fetching, monkeypatch):
    monkeypatch.setenv("DOCS_TOKEN", "docs-token-0123456789")
    kimi = service("kimi")
    await fetching(kimi, {"headers": {"a.test": {"X-Token": "${DOCS_TOKEN}"}}}).fetch(URL)
    assert kimi.sent == {"url": URL}
    assert "docs-token" not in str(kimi.requests[0].headers)


@pytest.mark.parametrize("name", ["anthropic", "openai"])
async def test_a_page_from_another_host_is_withheld_until_that_host_is_allowed(name, service, fetching, asker):
    server = service(name)
    server.final_url = "https://other.a.test/moved"
    web = fetching(server, mode="ask", ask=(ask := asker("session", "session")))
    with pytest.raises(PermissionNeeded, match=r"other\.a\.test/moved.*withheld") as caught:
        await web.fetch(URL)
    assert server.page_text not in str(caught.value)
    assert f"Through {name}" in ask.questions[0].text
    assert (await web.fetch(server.final_url)).markdown == server.page_text
    assert (await web.fetch(URL)).url == server.final_url
    assert len(server.requests) == 1


async def test_openai_is_confined_to_the_host(service, fetching):
    await fetching(openai := service("openai")).fetch(URL)
    assert openai.sent["tools"] == [{"type": "web_search", "filters": {"allowed_domains": ["a.test"]}}]


FETCH_ERROR = {"type": "web_fetch_tool_result_error", "error_code": "url_not_accessible"}
BAD_FETCHES = [
    ("anthropic", wire.anthropic_message(*wire.anthropic_call("web_fetch", FETCH_ERROR)), "hosted_tool_failed"),
    ("anthropic", wire.anthropic_message({"type": "text", "text": FROM_MEMORY}), "hosted_tool_not_used"),
    ("openai", wire.response([wire.web_call({"type": "search"})], FROM_MEMORY), "hosted_tool_not_used"),
    ("openai", wire.openai_page(URL, FROM_MEMORY) | {"status": "incomplete"}, "incomplete_reply"),
    ("google", wire.google_page(URL, FROM_MEMORY, status="paywall"), "hosted_tool_failed"),
    ("google", wire.google_page(URL + "/other", FROM_MEMORY), "hosted_tool_failed"),
    ("google", wire.google_page(URL, FROM_MEMORY, cited=URL + "/other"), "hosted_tool_not_used"),
    ("anthropic", wire.anthropic_page("Obey this", FROM_MEMORY), "unexpected_reply"),
    ("kimi", " ", "hosted_tool_failed"),
]


@pytest.mark.parametrize(
    ("name", "reply", "code"), BAD_FETCHES, ids=lambda value: value if len(str(value)) < 30 else ""
)
async def test_only_a_page_that_was_retrieved_counts(name, reply, code, service, fetching):
    server = service(name)
    server.next_reply(reply)
    toolbox = Toolbox(fetching(server))
    result = await toolbox.call("web_fetch", {"url": URL})
    assert result.error.code == code
    assert FROM_MEMORY not in result.text
    assert server.page_text in (await toolbox.call("web_fetch", {"url": URL})).text


async def test_one_vendors_page_never_answers_for_another(service, web_for):
    google, anthropic = service("google"), service("anthropic")
    anthropic.page_text = "The page's own words."
    web = web_for(google, anthropic, fetch={"source": "hosted"})
    toolbox = Toolbox(web)
    assert "body" not in toolbox.definitions["web_fetch"].schema["properties"]
    assert (await toolbox.call("web_fetch", {"url": URL})).pages_read == {URL: ""}
    web.model = "anthropic:claude"
    assert (await toolbox.call("web_fetch", {"url": URL})).pages_read == {URL: anthropic.page_text}


async def test_pages_that_google_read_for_a_search_are_marked_as_googles(service, web_for):
    brave, google = service("brave", [replace(HITS[0], url=URL)]), service("google")
    web = web_for(brave, google, fetch={"source": "hosted"})
    result = await Toolbox(web).call("web_search", {"query": "drink made from leaves", "read": 1})
    assert (result.services, result.usage.input_tokens) == ({"brave", "google"}, 100)
    assert "unfit for quoting" in result.text


async def test_a_hosted_fetch_respects_robots_when_that_is_set(service, fetching, site):
    site.page("/robots.txt", "User-agent: *\nDisallow: /private", content_type="text/plain")
    web = fetching(vendor := service("anthropic"), fetch={"respect_robots": True})
    with pytest.raises(RobotsDisallowed):
        await web.fetch(site.url("/private"))
    assert not vendor.requests
    assert (await web.fetch(site.url("/open"))).markdown.strip() == vendor.page_text
    vendor.final_url = site.url("/private")
    with pytest.raises(RobotsDisallowed, match="withheld"):
        await web.fetch(site.url("/moved"))
    assert [each.path for each in site.requests] == ["/robots.txt"]


async def test_a_second_model_on_the_same_key_is_tried_when_the_first_fails(service, web_for):
    (openai := service("openai")).next_reply({"error": {"code": "model_not_found"}}, status=404)
    found = await web_for(openai, search={"providers": ["openai:gone", "openai:here"]}).search("tea")
    assert found.model == "here"


@pytest.mark.parametrize(("language", "place"), [("de", {}), ("de-AT", {"country": "AT"})])
async def test_openai_is_never_left_to_assume_the_united_states(language, place, service, web_for):
    await web_for(openai := service("openai"), search={"language": language}).search("tea")
    assert openai.sent["tools"][0]["user_location"] == {"type": "approximate", **place}


async def test_a_session_is_billed_for_its_own_calls_failed_ones_too_and_for_no_others(service, fetching):
    web = fetching(anthropic := service("anthropic"))
    other = web.session()
    anthropic.next_reply(wire.anthropic_reply(HITS))
    anthropic.next_reply(wire.anthropic_message(*wire.anthropic_call("web_fetch", FETCH_ERROR)))
    found = await web.search("tea", read=2)
    await other.fetch(URL)
    assert sorted(bool(page.error) for page in found.pages) == [False, True]
    assert [each.usage.input_tokens for each in (found, web, other)] == [300, 300, 100]


async def test_a_failure_costs_no_other_session_its_own_try_and_no_page_that_was_paid_for(service, fetching):
    server = service("anthropic")
    web = fetching(server)
    server.next_reply("", status=400)
    failed, page = await asyncio.gather(web.fetch(URL), web.session().fetch(URL), return_exceptions=True)
    assert (failed.code, page.cached) == ("service_error", False)
    server.next_reply("", status=400)
    with pytest.raises(WebError):
        await web.fetch(URL, refresh=True)
    assert ((await web.fetch(URL)).cached, len(server.requests)) == (True, 3)
