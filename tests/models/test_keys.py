import json
import subprocess
import sys
import traceback

import pytest

from tests.support.models import PROTOCOLS, Answer, Failure, ModelServer
from webreach.config.settings import Settings
from webreach.errors import BadKey, BadSettings, MissingKey, ModelError, UsageError
from webreach.models.messages import UserMessage
from webreach.models.vendors import open_model


@pytest.mark.parametrize(
    ("spec", "kind", "advice"),
    [
        ("claude", UsageError, "Write PROVIDER:NAME"),
        ("anthropic", UsageError, "such as anthropic:claude"),
        ("anthropic:claude-opus-5-5", MissingKey, "run `webreach login anthropic` or set ANTHROPIC_API_KEY"),
        ("local:small", BadSettings, "Set providers.local.base_url"),
    ],
)
def test_a_model_that_cannot_be_opened_says_what_to_do(spec, kind, advice):
    with pytest.raises(kind, match=advice):
        open_model(spec, Settings.load())


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


OPEN = """
import sys
from webreach.config.settings import Settings
from webreach.models.vendors import open_model
model = open_model("local:small", Settings().merged({"providers": {"local": {"base_url": "http://127.0.0.1:8080"}}}))
"""


def test_a_missing_extra_says_how_to_install_it():
    assert 'pip install ".[agent]"' in run_python("import sys; sys.modules['pydantic_ai'] = None" + OPEN).stderr


def test_nothing_loads_until_needed_and_then_only_the_vendor_in_use():
    show = "print([name for name in ('pydantic_ai', 'openai', 'anthropic', 'google.genai') if name in sys.modules])\n"
    assert run_python(f"{OPEN}{show}model.warm_up()\n{show}").stdout == "[]\n['pydantic_ai', 'openai']\n"


def test_a_key_is_never_sent_over_plain_http_to_another_machine(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key-0123456789")
    with pytest.raises(BadSettings, match="unencrypted"):
        open_model("openai:gpt", Settings.load({"providers": {"openai": {"base_url": "http://models.test/v1"}}}))


async def test_https_is_verified(talk_to, sites, authority):
    trusted = talk_to("openai", site=sites.add(certificate=authority.issue_cert("127.0.0.1")))
    assert (await trusted.round(Answer("At noon."))).stop == "done"
    wrong = talk_to("openai", site=sites.add(certificate=authority.issue_cert("other.test")))
    with pytest.raises(ModelError, match="certificate"):
        await wrong.round()
    assert (wrong.server.requests, wrong.events) == ([], [])


@pytest.mark.parametrize("provider", PROTOCOLS)
async def test_a_redirect_is_not_followed(talk_to, sites, provider):
    talk, elsewhere = talk_to(provider), sites.add()
    talk.server.site.redirect(talk.server.path, elsewhere.url(talk.server.path), 307)
    with pytest.raises(ModelError, match="redirect"):
        await talk.round()
    assert elsewhere.connections == 0


@pytest.mark.parametrize("provider", [*PROTOCOLS, "deepseek", "moonshot"])
async def test_nothing_from_the_environment_or_about_the_machine_is_sent(talk_to, sites, monkeypatch, caplog, provider):
    elsewhere = sites.add()
    for name in [
        "HTTP_PROXY",
        "ALL_PROXY",
        "OPENAI_BASE_URL",
        "ANTHROPIC_BASE_URL",
        "GOOGLE_GEMINI_BASE_URL",
        "MOONSHOTAI_BASE_URL",
    ]:
        monkeypatch.setenv(name, elsewhere.origin)
    for name in [
        "OPENAI_API_KEY",
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
        "ANTHROPIC_AUTH_TOKEN",
        "GOOGLE_CLOUD_PROJECT",
    ]:
        monkeypatch.setenv(name, "stray-0123456789")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: stray")
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    talk = talk_to(provider)
    await talk.round(Answer("At noon."))
    assert elsewhere.connections == 0
    assert "stray" not in f"{talk.sent.headers}{json.dumps(talk.sent.raw)}"
    usual = {"host", "user-agent", "accept", "accept-encoding", "content-type", "content-length", "anthropic-version"}
    usual.add("connection")
    assert {name.lower() for name in talk.sent.headers} - usual <= {"authorization", "x-api-key", "x-goog-api-key"}
    assert talk.sent.headers["User-Agent"].startswith("webreach/")
    assert not caplog.records


@pytest.mark.parametrize("provider", ["anthropic", "openai", "google"])
async def test_a_key_that_the_vendor_repeats_appears_in_no_error_log_or_repr(talk_to, caplog, provider):
    talk = talk_to(provider)
    caplog.set_level("DEBUG")
    with pytest.raises(BadKey, match=r"Wrong key: \[secret\]") as caught:
        await talk.round(Failure(401, f"Wrong key: {talk.server.key}\x1b[2J"))
    shown = "".join(traceback.format_exception(caught.value)) + repr(vars(talk.model)) + caplog.text
    assert talk.server.key not in shown and "\x1b" not in str(caught.value)


async def test_a_login_and_a_logout_hold_from_the_next_request(site):
    server = ModelServer(site, "deepseek").script(Answer("One."), Answer("Two."))
    settings = Settings.load({"providers": server.providers})
    settings.keys.store("deepseek", "first-key")
    model = open_model(server.spec, settings)
    await model.reply("", [UserMessage("Hello.")])
    settings.keys.store("deepseek", "second-key")
    await model.reply("", [UserMessage("Hello.")])
    settings.keys.remove("deepseek")
    with pytest.raises(MissingKey):
        await model.reply("", [UserMessage("Hello.")])
    await model.aclose()
    assert [sent.key for sent in server.requests] == ["first-key", "second-key"]
