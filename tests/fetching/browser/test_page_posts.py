"""A page's POST is decided like one by whoever made the call."""

import json

import pytest

from tests.fetching.browser.apps import ANYONE, TEXT, app, on_the_browsers_loop
from tests.support import mcp_client
from tests.support.webs import User
from webreach import Answer, errors
from webreach.fetching.browser import readiness

pytestmark = on_the_browsers_loop

NEEDS_POST = """fetch("/graphql", {method: "POST", body: `query&at=${Date.now()}`})
    .then((reply) => reply.text()).then(show, () => show("Sorry, something went wrong."))"""


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(readiness, "EMPTY_SECONDS", 0.3)


def posts(site):
    return [each.body.partition(b"&")[0].decode() for each in site.requests if each.method == "POST"]


def logged(home):
    entries = [json.loads(line) for line in (home / "log.jsonl").read_text().split("\n") if line]
    return [(each["tool"], each["verdict"], each["destination"].rpartition("/")[2]) for each in entries]


@pytest.mark.parametrize(
    "script",
    [
        NEEDS_POST,
        NEEDS_POST.replace("Sorry, something went wrong.", "No open positions."),
        "show(await (await fetch('/graphql', {method: 'POST'})).text())",
    ],
)
async def test_with_nobody_to_ask_it_is_not_sent_and_the_rule_is_named(site, make_web, home, script):
    site.page("/graphql", TEXT)
    with pytest.raises(errors.PermissionNeeded, match=rf"web_post\({site.authority}\)"):
        await make_web(mode="host").fetch(site.page("/app", app(script)))
    assert (posts(site), logged(home)[0]) == ([], ("web_post", "refused", "graphql"))


async def test_a_page_that_has_content_without_it_leads_to_no_question(site, make_web):
    user, url = User(), site.page("/", app(f"await post('/seen'); show('{TEXT}')"))
    page = await make_web(mode="host", ask=user).fetch(url)
    assert (TEXT in page.markdown, "POST" in page.notes[1], user.questions, posts(site)) == (True, True, [], [])


async def test_a_no_sends_nothing(site, make_web):
    with pytest.raises(errors.UserDeclined):
        await make_web(mode="host", ask=User(Answer.NO)).fetch(site.page("/", app(NEEDS_POST)))
    assert posts(site) == []


async def test_a_yes_covers_what_was_shown_once_and_for_that_session(site, make_web, home):
    site.page("/graphql", TEXT)
    erase = "get('/graphql', {method: 'POST', body: 'erase'})"
    script = f"await {NEEDS_POST}; if (root.innerText.includes('noon')) await {erase}"
    user, url = User(Answer.SESSION), site.page("/app", app(script))
    web = make_web(mode="host", ask=user)
    assert TEXT in (await web.fetch(url)).markdown
    assert TEXT in (await web.fetch(url, find="noon")).markdown
    (question,) = user.questions
    assert (f"POST to {site.url('/graphql')}" in question.text, "query&at=" in question.text) == (True, True)
    assert {("web_post", "sent", "graphql"), ("web_post", "refused", "graphql")} <= set(logged(home))
    with pytest.raises(errors.PermissionNeeded):
        await web.session().fetch(url)
    assert posts(site) == ["query"]


async def test_a_yes_does_not_cover_the_same_post_about_something_else(site, make_web):
    accounts = iter(["1111111111", "2222222222"])
    site.route("/account", lambda exchange: exchange.reply(next(accounts)))
    script = "show(await (await fetch('/close', {method: 'POST', body: 'id=' + await get('/account')})).text())"
    with pytest.raises(errors.ScriptShell):
        await make_web(mode="host", ask=User(Answer.ONCE)).fetch(site.page("/", app(script)))
    assert posts(site) == []


@pytest.mark.parametrize("status", ["Status: FAILED, 3 tests", "Passed with 0 failures and 1 error."])
async def test_a_short_page_about_a_failure_is_no_apology(site, make_web, status):
    url = site.page("/", app(f"await post('/metrics'); await get('/missing'); show('{status}')"))
    assert (status in (await make_web(mode="host").fetch(url)).markdown, posts(site)) == (True, [])


@pytest.mark.parametrize(("mode", "allow"), [("host", ["web_post(*)"]), ("fullAccess", [])])
async def test_a_rule_or_mode_that_lets_the_caller_post_lets_the_page(site, make_web, home, mode, allow):
    site.page("/graphql", TEXT)
    page = await make_web(mode=mode, permissions={"allow": allow}).fetch(site.page("/app", app(NEEDS_POST)))
    assert (TEXT in page.markdown, posts(site)) == (True, ["query"])
    assert logged(home) == [("web_post", "sent", "graphql"), ("web_fetch", "sent", "app")]


async def test_a_denied_post_is_never_asked_about_and_the_apology_is_no_success(site, make_web):
    user = User()
    web = make_web(mode="host", ask=user, permissions={"deny": ["web_post(*)"]})
    with pytest.raises(errors.ScriptShell, match=r"a deny rule.*went wrong"):
        await web.fetch(site.page("/", app(NEEDS_POST)))
    assert (user.questions, posts(site)) == ([], [])


async def test_a_post_to_another_site_needs_a_yes_even_from_the_users_own_call(sites, site, make_web):
    other = sites["search.test"]
    url = site.page("/", app(NEEDS_POST.replace("/graphql", other.page("/graphql", TEXT, headers=ANYONE))))
    with pytest.raises(errors.PermissionNeeded, match=r"search\.test"):
        await make_web().fetch(url)
    assert other.connections == 0
    assert TEXT in (await make_web(ask=User(Answer.ONCE)).fetch(url)).markdown


async def test_a_page_whose_data_may_not_be_reused_is_rendered_again(site, make_web):
    web, url = make_web(), site.page("/", app("show(await get('/state'))"), headers={"ETag": '"1"'})
    for state in ("running", "finished"):
        site.page("/state", f"The job is {state}.", headers={"Cache-Control": "no-store"})
        assert state in (await web.fetch(url)).markdown


@pytest.mark.parametrize("era", mcp_client.ERAS.values())
async def test_over_mcp_one_question_sends_it_once(site, browser_path, era):
    site.page("/graphql", TEXT)
    user, url = mcp_client.User(), site.page("/", app(NEEDS_POST))
    async with mcp_client.stdio_client(mode=era, elicitation_callback=user) as client:
        assert TEXT in await mcp_client.fetch(client, url)
    assert (len(user.questions), posts(site)) == (1, ["query"])
