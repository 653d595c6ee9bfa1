"""A session is not sent to another model than its own, unless the user names one."""

import shutil
from pathlib import Path

import pytest

from tests.agent.scripted import Scripted
from tests.support.models import Answer, Failure, ModelServer
from webreach import Agent, Web, errors


@pytest.fixture
def local(sites):
    return ModelServer(sites.add())


@pytest.fixture
def vendor(sites, home, local, monkeypatch):
    """The default model."""
    vendor = sites.add()
    monkeypatch.setenv("OPENAI_API_KEY", "key-0123456789")
    monkeypatch.setenv("WEBREACH_PROVIDERS_LOCAL_BASE_URL", local.base_url)
    (home / "config.toml").write_text(
        f'[agent]\nmodel = "openai:large"\n[providers.openai]\nbase_url = "{vendor.origin}"\n'
    )
    return vendor


@pytest.mark.parametrize("first", [Answer("Noted."), Failure(400, "No.")], ids=["answered", "failed"])
def test_continue_goes_on_with_the_sessions_model(command, local, vendor, first):
    local.script(first, Answer("Still here."))
    command("ask", "--model", local.spec, "My diagnosis is private.")
    assert (command("ask", "--continue", "Go on.").stdout, vendor.connections) == ("Still here.\n", 0)


async def test_a_model_that_cannot_be_used_is_named_and_nothing_is_sent(vendor, local, workspace, monkeypatch):
    for model, name in ((local.script(Answer("Noted.")).spec, local.spec), (Scripted("Noted."), "scripted:model")):
        async with Agent(model=model, workspace=workspace) as first:
            await first.run("Private.")
        monkeypatch.delenv("WEBREACH_PROVIDERS_LOCAL_BASE_URL", raising=False)
        async with Agent(workspace=workspace) as agent:
            agent.resume(first.session_id)
            ending = await agent.run("Go on.")
        assert (ending.exit_status, f"last used {name}" in ending.line, "--model" in ending.line) == (2, True, True)
    assert vendor.connections == 0


async def test_a_version_1_session_keeps_its_model(vendor, home, workspace):
    (home / "sessions").mkdir()
    shutil.copy(Path(__file__).with_name("version_1.jsonl"), home / "sessions/d2894527e46b.jsonl")
    async with Agent(workspace=workspace) as agent:
        agent.resume("d289")
        answers = [event.model for event in agent.history if hasattr(event, "model")]
        assert agent.model_name == answers[-1] != "openai:large"


async def test_a_switch_is_for_the_session_that_it_was_made_in(vendor, local, workspace):
    async with Agent(model=local.script(Answer("Noted.")).spec, workspace=workspace) as first:
        await first.run("Private.")
    async with Agent(workspace=workspace) as agent:
        await agent.set_model(other := Scripted("Hello."))
        await agent.run("Something else.")
        agent.resume(first.session_id)
        assert (agent.model_name, len(other.requests)) == (local.spec, 1)


async def test_a_model_that_the_user_names_gets_the_session(vendor, local, workspace):
    async with Agent(model=local.script(Answer("Noted.")).spec, workspace=workspace) as first:
        await first.run("Private.")
    async with Agent(model=(other := Scripted("Seen.")), workspace=workspace) as agent:
        agent.resume()
        await agent.run("Go on.")
    assert ("Private." in other.requests[0].text, len(local.requests)) == (True, 1)


async def test_a_plain_web_and_agent_obey_the_users_settings(home, site, workspace):
    (home / "config.toml").write_text('[fetch]\nallow_private = ["*"]\n[permissions]\ndeny = ["web_fetch(127.0.0.1)"]')
    async with Web() as web, Agent(workspace=workspace) as agent:
        for each in (web, agent.web):
            with pytest.raises(errors.CallDenied):
                await each.fetch(site.url())
    assert site.connections == 0
