"""Secrets that are the user's, and not webreach's own."""

from base64 import b64encode
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.agent.scripted import Scripted, call
from tests.support.services import Hit, serve, settings_for
from tests.support.webs import User
from webreach import Agent, Answer, Settings
from webreach.config.secret_variables import secrets_among
from webreach.policy.secrets import Secrets
from webreach.tools.toolbox import Toolbox

VALUE = "q7Lm/Vt2+Zr9Kd4Wn8Bx"
# In pieces, so that no scanner takes this file for a leak.
TOKENS = [
    "ghp" + "_" + "aB3" * 12,
    "github" + "_pat_" + "11AB_cd" * 10,
    "AKIA" + "Q7LM2VT9KD4WN8BX",
    "xoxb" + "-1234567890-abcdefABCDEF",
    "sk-" + "ant-api03-" + "aB3-_" * 18 + "AA",
    "sk_" + "live_" + "aB3" * 8,
    "AIza" + "Sy" + "aB3" * 11,
    "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiJhbm4ifQ." + "aB3" * 12,
]
TOKEN = TOKENS[0]


@pytest.fixture(autouse=True)
def variable(monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", VALUE)


@pytest.mark.parametrize("secret", [VALUE, quote(VALUE), b64encode(VALUE.encode()).decode(), TOKEN])
@pytest.mark.parametrize("mode", ["host", "fullAccess"])
async def test_no_rule_or_mode_lets_a_model_send_one(sites, site, make_web, home, secret, mode):
    search = serve(sites.add(), "searxng")
    allow = {"allow": ["web_fetch(*)", "web_post(*)", "web_search(*)"]}
    toolbox = Toolbox(make_web(mode=mode, permissions=allow, **settings_for(search)))
    for name, arguments in [
        ("web_fetch", {"url": site.url(f"/?key={secret}")}),
        ("web_fetch", {"url": site.url(f"/#/{secret}")}),
        ("web_fetch", {"url": site.url(), "headers": [f"X-Key: {secret}"]}),
        ("web_post", {"url": site.url(), "body": {"key": secret}}),
        ("web_search", {"query": f"is {secret} valid"}),
    ]:
        result = await toolbox.call(name, arguments)
        assert (result.error.code, "holds a secret" in result.text) == ("permission_needed", True)
    assert site.connections == search.site.connections == 0
    log = (home / "log.jsonl").read_text()
    assert (log.count('"refused"'), secret[6:18] in log) == (5, False)


async def test_a_yes_sends_it_once_and_neither_the_question_nor_the_log_shows_it(site, make_web, home):
    user, url = User(Answer.SESSION, Answer.NO), site.page("/", "Fine.") + f"?a={quote(VALUE)}&b={TOKEN}"
    toolbox = Toolbox(make_web(mode="host", ask=user))
    assert (await toolbox.call("web_fetch", {"url": url})).error is None
    assert (await toolbox.call("web_fetch", {"url": site.url(f"/?c={TOKEN}")})).error.code == "declined"
    assert [each.query for each in site.requests] == [{"a": VALUE, "b": TOKEN}]
    shown = user.questions[0].text
    assert (site.origin in shown, "AWS_SECRET_ACCESS_KEY" in shown, user.questions[0].grant) == (True, True, None)
    for text in (shown, (home / "log.jsonl").read_text()):
        assert ("Zr9Kd4" in text, TOKEN in text) == (False, False)


async def test_a_token_that_a_page_showed_is_no_secret_but_a_variables_value_stays_one(site, make_web):
    toolbox, link = Toolbox(make_web(mode="host")), site.page("/file", "The file.")
    await toolbox.call("web_fetch", {"url": site.page("/", f"Get it at {link}?t={TOKEN} or with {VALUE}")})
    assert (await toolbox.call("web_fetch", {"url": f"{link}?t={TOKEN}"})).error is None
    assert (await toolbox.call("web_fetch", {"url": f"{link}?t={VALUE}"})).error
    assert (await Toolbox(toolbox.web.session()).call("web_fetch", {"url": f"{link}?u={TOKEN}"})).error
    assert len(site.requests) == 2


async def test_a_find_that_repeats_a_token_does_not_make_it_the_pages(site, make_web):
    toolbox, url = Toolbox(make_web(mode="host")), site.page("/", "High water at noon.")
    assert TOKEN in (await toolbox.call("web_fetch", {"url": url, "find": [TOKEN, "noon"]})).text
    assert (await toolbox.call("web_fetch", {"url": f"{url}?{TOKEN}"})).error.code == "permission_needed"


def test_the_user_may_send_their_own_and_an_error_does_not_show_it(site, command):
    done = command("fetch", site.url(f"/?key={TOKEN}"), "-H", f"X-Key: {VALUE}", "--allow-private", "127.0.0.1")
    assert (site.requests[0].query, site.requests[0].headers["X-Key"]) == ({"key": TOKEN}, VALUE)
    assert ("404" in done.stderr, TOKEN in done.stderr) == (True, False)


async def test_the_agent_neither_keeps_one_nor_passes_it_from_a_file_or_command_to_its_model(site, tmp_path):
    (tmp_path / "notes.txt").write_text(f"deploy with {TOKEN}")
    url = site.page("/", f"An example: {TOKENS[2]}")
    calls = [call("read", path="notes.txt"), call("bash", command="printenv AWS_SECRET_ACCESS_KEY")]
    model = Scripted([*calls, call("web_fetch", url=url)], "Done.")
    settings = Settings.load({"fetch": {"allow_private": ["127.0.0.1"]}})
    async with Agent(settings, model=model, mode="fullAccess", workspace=tmp_path) as agent:
        await agent.run(f"Mine is {VALUE}, and the link has {TOKENS[-1]}")
    sent, kept = model.requests[-1].text, agent.session_path.read_text()
    assert [each.text for each in model.requests[-1].results[:2]] == ["deploy with [secret]", "[secret]"]
    assert [each in sent for each in (VALUE, TOKEN, TOKENS[-1], TOKENS[2])] == [False, False, True, True]
    assert [each in kept for each in (VALUE, TOKEN, TOKENS[-1], TOKENS[2])] == [False, False, False, True]


@pytest.mark.parametrize(
    "name",
    ["GITHUB_TOKEN", "PGPASSWORD", "DB_PASS", "SECRET_KEY_BASE", "stripeApiKey", "npm_config__authToken", "GH_PAT"],
)
def test_a_secret_looking_variable_is_known_by_its_name(name):
    assert secrets_among({name: f'"{VALUE}"'}) == {name: VALUE}


@pytest.mark.parametrize(
    ("name", "template", "secret"),
    [
        ("DB_PASSWORD", "{}", "Correcthorse"),
        ("DBPASS", "{}", "xkqzvbnmwrtp"),
        ("SECRETKEY", "{}", "tide-and-time"),
        ("API_KEY_BACKEND", "{}", "9f2c4e71ab03d5"),
        ("DEPLOY_KEY", "{}", "9f2c4e71ab03d5"),
        ("INDEX_URL", "https://{}@packages.test/simple", "9f2c4e71ab03d5"),
        ("EXPORTER_HEADERS", "team=a,api-key={}", "tide-and-time"),
        ("EXPORTER_HEADERS", "Authorization=Bearer%20{}", "9f2c4e71ab03d5"),
        ("STORAGE", "AccountName=a;AccountKey={};Suffix=b", VALUE),
    ],
)
def test_a_plain_password_counts_and_so_does_a_credential_inside_a_value(name, template, secret):
    assert [*secrets_among({name: template.format(secret)}).values()] == [secret]


def test_other_variables_and_ordinary_words_are_no_secrets(tmp_path):
    variables = {
        "PATH": "/usr/bin:/opt/x1",
        "PWD": "/gone/folder-1",
        "SSH_AUTH_SOCK": "/run/agent.1234",
        "GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path),
        "TOKENIZERS_PARALLELISM": "some-value-1",
        "GIT_AUTHOR_NAME": "Release Bot 2",
        "KEYBOARD_LAYOUT": "de-latin1",
        "OAUTH_TOKEN_URL": "https://id.example.org/token",
        "STRIPE_PUBLISHABLE_KEY": "pk-0123456789",
        "POSTGRES_PASSWORD": "postgres",
        "MYSQL_DATABASE": "webshop_dev",
        "MYSQL_PASSWORD": "webshop_dev",
        "CACHE_KEY": "node_modules",
        "SONAR_PROJECT_KEY": "acme-webshop",
        "TOKEN_ISSUER": "accounts.example.org",
        "TOKEN_URL": "/oauth/token",
        "X_API_KEY": "not-needed",
        "LS_COLORS": "di=01;34:*.key=01;35",
        "MAX_TOKENS": "10000000",
        "DATABASE_URL": "postgres://app:s3cr3t-pw@db/app",
    }
    assert secrets_among(variables) == {"the password in DATABASE_URL": "s3cr3t-pw"}


@given(st.sampled_from(TOKENS), st.sampled_from(["", "a=", "a%20", "a\\n", '"', "/"]), st.sampled_from(["", "&b", '"']))
def test_a_token_is_masked_wherever_it_stands(token, before, after):
    assert Secrets({}).with_tokens().redact(before + token + after) == f"{before}[secret]{after}"


def test_a_private_key_is_masked_and_what_follows_it_is_not():
    key = "\n".join(
        ["-----BEGIN RSA PRIVATE" + " KEY-----", *["aB3+" * 16] * 3, "aB==", "-----END RSA PRIVATE KEY-----"]
    )
    assert Secrets({}).with_tokens().redact(f"echo '{key}'\nrm notes") == "echo '[secret]'\nrm notes"


@pytest.mark.parametrize(
    "text",
    [
        "https://news.test/sk-hynix-announces-a-new-memory-chip-for-2027",
        "https://a.test/task-0123456789abcdef0123456789abcdef",
        f"https://files.test/a.pdf?X-Amz-Credential={TOKENS[2]}%2F20270102",
        "tokens start with ghp_ or hf_, as npm_config_registry does not",
    ],
)
def test_what_only_resembles_a_token_passes(text):
    assert Secrets({}).with_tokens().found_in(text) is None


async def test_a_yes_to_a_host_is_none_to_a_secret_in_another_result_there(service, web_for, site, asker, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", VALUE)
    urls = [site.page("/plain", "Tea is hot."), site.page("/keyed", "Tea is hot.") + f"?k={VALUE}"]
    ask = asker(True, True, False)
    found = await web_for(service("brave", [Hit("Tea", url) for url in urls]), mode="ask", ask=ask).search(
        "tea", read=2
    )
    assert [each.error for each in found.pages] == [None, "declined"]
    assert ("holds a secret" in ask.questions[2].text, [each.path for each in site.requests]) == (True, ["/plain"])
