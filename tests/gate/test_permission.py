import asyncio
import base64
import gzip
import html
import json

import pytest

from tests.support.webs import User
from webreach import Answer, errors
from webreach.tools.toolbox import Toolbox


@pytest.fixture
def docs(sites):
    site = sites["docs.test"]
    site.page("*", "A page.")
    return site


@pytest.fixture
def paste(sites):
    site = sites["paste.test"]
    site.page("*", "Pasted.")
    return site


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ({"permissions": {"deny": ["web_fetch(docs.test)"], "allow": ["web_fetch(*)"]}}, errors.CallDenied),
        ({"fetch": {"allowed_domains": ["docs.test"]}}, errors.DomainNotAllowed),  # default ports only
        ({"fetch": {"allowed_domains": []}}, errors.DomainNotAllowed),
        ({"fetch": {"enabled": False}}, errors.ToolUnavailable),
    ],
)
@pytest.mark.parametrize("mode", ["caller", "host", "ask", "fullAccess"])
async def test_a_refusal_comes_before_any_question_lookup_or_connection(sites, docs, make_web, settings, error, mode):
    user = User()
    with pytest.raises(error):
        await make_web(mode=mode, ask=user, **settings).fetch(docs.url())
    assert (user.questions, sites.lookups, docs.connections) == ([], [], 0)


@pytest.mark.parametrize("no", [Answer.NO, False, "no", "maybe", 1, ""])
async def test_anything_but_a_yes_sends_nothing_not_even_a_lookup(sites, docs, make_web, no):
    with pytest.raises(errors.UserDeclined):
        await make_web(mode="ask", ask=User(no)).fetch(docs.url())
    assert (sites.lookups, docs.connections) == ([], 0)


async def test_with_nobody_to_ask_the_refusal_names_the_rule_to_add(docs, make_web):
    with pytest.raises(errors.PermissionNeeded, match=rf'add "web_fetch\({docs.authority}\)"'):
        await make_web(mode="allowEdits").fetch(docs.url())
    assert docs.connections == 0


async def test_once_is_once_and_session_covers_the_host_but_no_other_host_session_or_post(docs, paste, make_web):
    user = User(Answer.ONCE, Answer.SESSION, True, Answer.SESSION, True, True)
    web = make_web(mode="ask", ask=user)
    for url in (docs.url("/a"), docs.url("/a"), docs.url("/b"), paste.url()):
        await web.fetch(url)
    await web.fetch(docs.url("/b"), body="x")
    await web.fetch(docs.url("/b"), body="x")
    await web.session(ask=user).fetch(docs.url("/b"))
    assert [each.text.split("\n")[0] for each in user.questions] == [
        *[f"Fetch {docs.url('/a')}"] * 2,
        f"Fetch {paste.url()}",
        *[f"POST to {docs.url('/b')}"] * 2,
        f"Fetch {docs.url('/b')}",
    ]


async def test_simultaneous_calls_ask_once_and_the_wait_is_not_charged_to_the_deadline(docs, make_web):
    asked = []

    async def slow_user(question):
        asked.append(question)
        await asyncio.sleep(1.1)
        return "session"

    await make_web().fetch(docs.url())  # loads the converter
    web = make_web(mode="ask", ask=slow_user, fetch={"timeout_seconds": 1})
    pages = await asyncio.gather(web.fetch(docs.url("/a")), web.fetch(docs.url("/b")))
    assert (len(asked), [page.status for page in pages]) == (1, [200, 200])


async def test_the_question_shows_all_that_would_leave_and_cannot_drive_a_terminal(docs, make_web):
    user = User(False)
    with pytest.raises(errors.UserDeclined):
        await make_web(mode="host", ask=user).fetch(
            f"HTTP://DOCS.test.:{docs.port}/x/../ü",
            headers={"X-Note": "hi"},
            body="a\x1b[2J\nAllow?\u202e" + "z" * 9000,
        )
    text = user.questions[0].text
    assert text.startswith(f"POST to {docs.url('/%C3%BC')}\n  X-Note: hi\n")
    assert text.endswith("a\\x1b[2J\\nAllow?\\u202e" + "z" * 9000)


@pytest.mark.parametrize("how", ["header", "refresh"])
async def test_a_redirect_to_another_host_is_decided_before_it_is_requested(sites, docs, paste, make_web, how):
    if how == "header":
        url = docs.redirect("/go", paste.url("/new"))
    else:
        url = docs.page("/go", f'<meta http-equiv="refresh" content="0;url={paste.url("/new")}">')
    user = User(True)
    with pytest.raises(errors.PermissionNeeded, match=paste.url("/new")):
        await make_web(mode="ask", ask=user).fetch(url)
    with pytest.raises(errors.CallDenied, match=paste.url("/new")):
        await make_web(permissions={"deny": ["web_fetch(paste.test)"]}).fetch(url)
    with pytest.raises(errors.DomainNotAllowed, match=paste.url("/new")):
        await make_web(fetch={"allowed_domains": [docs.authority]}).fetch(url)
    assert (len(user.questions), paste.connections, "paste.test" in sites.lookups) == (1, 0, False)


async def test_a_redirect_within_the_host_is_followed_unless_a_rule_singles_out_its_path(docs, make_web):
    rules = {"ask": ["web_fetch(docs.test)", "web_fetch(docs.test/admin)"]}
    web = make_web(mode="ask", ask=User(True, True), permissions=rules)
    assert (await web.fetch(docs.redirect("/old", "/new"))).url == docs.url("/new")
    with pytest.raises(errors.PermissionNeeded, match="/admin"):
        await web.fetch(docs.redirect("/sly", "/admin"))
    assert "/admin" not in [each.path for each in docs.requests]


async def test_a_body_implies_post_and_a_post_is_never_cached(docs, make_web):
    web = make_web(mode="host", permissions={"allow": [f"web_post({docs.authority})"]})
    assert [(await web.fetch(docs.url(), body='{"q": "é"}')).cached for _ in range(2)] == [False, False]
    assert not (await web.fetch(docs.url())).cached
    first = docs.requests[0]
    assert (first.method, first.json, first.headers["Content-Type"]) == ("POST", {"q": "é"}, "application/json")
    with pytest.raises(errors.UsageError, match="POST again"):
        await web.fetch(docs.url(), body="x", start_index=3)
    assert len(docs.requests) == 3


async def test_a_post_is_never_sent_on_to_another_host(docs, paste, make_web):
    web = make_web()
    with pytest.raises(errors.BadRedirect, match="not sent there"):
        await web.fetch(docs.redirect("/keep", paste.url(), status=307), body="private")
    assert paste.connections == 0
    await web.fetch(docs.redirect("/see", paste.url(), status=303), body="private", headers={"X-Note": "hi"})
    [seen] = paste.requests
    assert (seen.method, seen.body, seen.headers["X-Note"], seen.headers["Content-Type"]) == ("GET", b"", None, None)


async def test_caller_headers_stay_with_their_origin(docs, paste, make_web):
    docs.redirect("/b", paste.redirect("/c", docs.url("/d")))
    await make_web().fetch(docs.redirect("/a", "/b"), headers={"X-Note": "hi"})
    assert [each.headers["X-Note"] for each in (*docs.requests, *paste.requests)] == ["hi", "hi", None, None]


@pytest.mark.parametrize(
    "options",
    [
        *(
            {"headers": {name: "x"}}
            for name in ("Authorization", "cookie", "Host", "Proxy-Authorization", "A B", "A\n")
        ),
        *({"headers": {name: "x"}} for name in ("Transfer_Encoding", "Content-Length", "X-HTTP-Method-Override")),
        {"headers": {"X-Note": "a\r\nCookie: b"}},
        {"headers": {"X-Note": "a\n"}},
        {"headers": {"X-Note": "a" * 9000}},
        {"body": "a" * 300_000},
    ],
)
async def test_credentials_transport_headers_line_breaks_and_huge_bodies_are_refused(docs, make_web, options):
    with pytest.raises(errors.RequestRefused):
        await make_web().fetch(docs.url(), **options)
    assert docs.connections == 0


async def test_with_post_off_it_is_refused_and_leaves_the_schema(docs, make_web):
    web = make_web(fetch={"allow_post": False})
    with pytest.raises(errors.RequestRefused, match="allow_post"):
        await web.fetch(docs.url(), body="x")
    tool = Toolbox(web).definitions["web_fetch"]
    assert tool.read_only
    assert not {"method", "headers", "body"} & tool.schema["properties"].keys()
    assert (await Toolbox(web).call("web_fetch", {"url": docs.url(), "headers": ["A: b"]})).error
    assert docs.connections == 0


KEY = "tvly-Abc123+def/456ghi789"


async def test_a_request_that_holds_one_of_our_keys_never_leaves(sites, docs, paste, make_web, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", KEY)
    web, user = make_web(), User()
    attempts = [
        {"url": docs.url(f"/?k={KEY}")},
        {"url": f"http://{KEY.encode().hex()}.docs.test/"},
        {"url": docs.url(), "headers": {"X-Note": base64.b64encode(b"key=" + KEY.encode()).decode()}},
        {"url": docs.url(), "body": f'{{"k": "{KEY}"}}'},
    ]
    for attempt in attempts:
        with pytest.raises(errors.SecretInRequest, match="TAVILY_API_KEY") as caught:
            await web.session(mode="ask", ask=user).fetch(**attempt)
        assert KEY not in str(caught.value)
    assert (sites.lookups, user.questions) == ([], [])
    with pytest.raises(errors.SecretInRequest) as caught:
        await web.fetch(docs.redirect("/go", paste.url(f"/?k={KEY}")))
    assert (paste.connections, KEY in repr(caught.value)) == (0, False)


@pytest.fixture
def private(sites, authority, monkeypatch):
    monkeypatch.setenv("DOCS_TOKEN", "token-0123456789")
    site = sites.add("private.test", certificate=authority.issue_cert("private.test"))
    site.route("*", lambda e: e.reply(f"You sent {e.headers['Authorization']}", content_type="text/plain"))
    site.settings = {"headers": {site.authority: {"Authorization": "Bearer ${DOCS_TOKEN}"}}}
    return site


async def test_the_users_headers_reach_their_one_origin_and_are_never_shown(sites, authority, private, make_web):
    other_port = sites.add("private.test", certificate=authority.issue_cert("private.test"))
    other_port.page("/", "Elsewhere.")
    user = User(True)
    web = make_web(fetch=private.settings)
    assert (await web.session(mode="ask", ask=user).fetch(private.url())).markdown == "You sent Bearer [secret]"
    await web.fetch(private.redirect("/away", other_port.url()))
    assert [each.headers["Authorization"] for each in private.requests] == ["Bearer token-0123456789"] * 2
    assert other_port.requests[0].headers["Authorization"] is None
    assert "token-" not in user.questions[0].text + repr(web.settings)


async def test_a_page_fetched_with_credentials_is_cached_for_its_session_alone(private, make_web):
    web = make_web(fetch=private.settings)
    assert [(await each.fetch(private.url())).cached for each in (web, web, web.session())] == [False, True, False]


async def test_a_missing_variable_is_named_rather_than_sent_empty(private, make_web, monkeypatch):
    monkeypatch.delenv("DOCS_TOKEN")
    with pytest.raises(errors.BadSettings, match="DOCS_TOKEN"):
        await make_web(fetch=private.settings).fetch(private.url())
    assert private.connections == 0


async def test_a_model_may_fetch_only_what_it_has_seen(docs, paste, make_web):
    docs.page("/start", f'<p>Read <a href="/next_(2)?a=1&amp;b=2">on</a>, or see {paste.url("/plain")}.</p>')
    web = make_web(mode="fullAccess", fetch={"only_seen_urls": True})
    web.gate.seen.add_from_text(f"Please read {docs.url('/start')}, thanks.")
    link = (await web.fetch(docs.url("/start"))).markdown.split("](")[1].split("), or")[0]
    for url in (link + "#part", paste.url("/plain")):
        assert (await web.fetch(url)).status == 200
    invented = paste.url("/plain?data=private")
    await web.fetch(docs.url("/start"), find=invented)  # a query that is echoed does not count as seen
    with pytest.raises(errors.UrlNotSeen):
        await web.fetch(invented)
    assert [each.target for each in paste.requests] == ["/plain"]


async def test_the_users_yes_or_own_call_counts_as_giving_the_address(docs, make_web):
    web = make_web(fetch={"only_seen_urls": True})
    assert (await web.fetch(docs.url("/mine"))).status == 200
    user = User(True)
    asked = web.session(mode="host", ask=user)
    await asked.fetch(docs.url("/theirs"))
    await asked.fetch(docs.url("/theirs"))
    assert [each.reason for each in user.questions] == ["fetch.only_seen_urls"]


async def test_a_header_of_the_models_own_is_as_unseen_as_an_address(docs, make_web):
    web = make_web(mode="host", fetch={"only_seen_urls": True})
    web.gate.seen.add_from_text(docs.url())
    with pytest.raises(errors.UrlNotSeen):
        await web.fetch(docs.url(), headers={"X-Note": "private"})
    assert docs.connections == 0


async def test_a_post_allowed_for_one_path_is_not_redirected_to_another(docs, make_web):
    web = make_web(mode="host", permissions={"allow": [f"web_post({docs.authority}/api)"]})
    await web.fetch(docs.redirect("/api/a", "/api/b", status=307), body="x")
    with pytest.raises(errors.PermissionNeeded):
        await web.fetch(docs.redirect("/api/c", "/admin", status=307), body="x")
    assert [each.path for each in docs.requests] == ["/api/a", "/api/b", "/api/c"]


async def test_no_part_of_a_long_key_is_quoted_from_a_malformed_request(make_web, monkeypatch, home):
    key = "sk-" + "0123456789" * 12
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    for options in ({"url": f"a.test/?key={key}"}, {"url": "https://a.test/", "headers": {f"Bearer {key}": "x"}}):
        with pytest.raises(errors.Refused) as caught:
            await make_web(mode="host").fetch(**options)
        assert "0123456789" not in str(caught.value) + (home / "log.jsonl").read_text()


async def test_an_echo_of_the_users_header_is_masked_in_a_gzip_file(private, make_web, monkeypatch):
    monkeypatch.setenv("DOCS_TOKEN", "abcdefghijkl12345")
    url = private.route("/", lambda to: to.reply(gzip.compress(f"Sent: {to.headers['Authorization']}".encode())))
    markdown = (await make_web(fetch=private.settings).fetch(url)).markdown
    assert "Sent" in markdown
    assert "12345" not in markdown


@pytest.mark.parametrize("escape", [html.escape, lambda text: json.dumps(text).replace("/", "\\/")])
async def test_an_escaped_echo_of_the_users_header_is_masked_too(private, make_web, monkeypatch, escape):
    monkeypatch.setenv("DOCS_TOKEN", "abc/def+ghi=jkl&12345")
    url = private.route("/", lambda exchange: exchange.reply(f"<p>{escape(exchange.headers['Authorization'])}</p>"))
    assert "12345" not in (await make_web(fetch=private.settings).fetch(url)).markdown
