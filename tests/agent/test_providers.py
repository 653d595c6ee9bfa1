"""Hosted tools, Google's results and consent, as the session moves between providers."""

import json

import pytest

from tests.agent.scripted import Says, Scripted, call, entries, of_type
from tests.support.services import Hit, serve, settings_for
from tests.support.sites import article
from webreach import Answer, Settings
from webreach.agent.events import CallFinished, Cleared
from webreach.agent.google_terms import CLEARED, Suggestion
from webreach.errors import MissingKey, UsageError

GOOGLES_WORDS = "Steep it for two minutes."


def search(query="tea"):
    return call("web_search", query=query)


def hosted(*services):
    return settings_for(*services, providers=["hosted"])


def last_error(agent):
    return of_type(agent.events, CallFinished)[-1].error


async def test_after_a_switch_a_search_names_the_new_model_or_goes_to_the_new_provider(make_agent, sites):
    anthropic, openai = serve(sites.add(), "anthropic"), serve(sites.add(), "openai")
    agent = make_agent(model=Scripted(search("a"), "A.", provider="anthropic", name="one"), **hosted(anthropic, openai))
    await agent.run("Go.")
    for provider, name in (("anthropic", "two"), ("openai", "three")):
        await agent.set_model(Scripted(search(name), "Done.", provider=provider, name=name))
        await agent.run("Again.")
    assert [each.json["model"] for each in (*anthropic.requests, *openai.requests)] == ["one", "two", "three"]
    assert openai.requests[0].headers["Authorization"] == f"Bearer {openai.key}"
    assert agent.spend.cost_usd > 6 * 0.01


async def test_login_and_logout_change_the_key_and_a_lost_source_is_refused_before_any_question(
    make_agent, site, monkeypatch
):
    service = serve(site, "anthropic")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    Settings.load().keys.store("anthropic", service.key)
    model = Scripted(search("a"), "A.", search("b"), "B.", search("c"), "C.", provider="anthropic")
    agent = make_agent(model=model, mode="ask", answers=[True, True], **hosted(service))
    await agent.run("One.")
    agent.login("anthropic", "another-key-0123456789")
    await agent.run("Two.")
    assert agent.logout("anthropic")
    await agent.run("Three.")
    assert [each.headers["x-api-key"] for each in site.requests] == [service.key, "another-key-0123456789"]
    assert (last_error(agent), len(agent.questions)) == ("tool_unavailable", 2)
    assert "web_search" in model.requests[-1].tools
    with pytest.raises(UsageError, match="not a provider"):
        agent.login("nobody", "key")


async def test_a_search_that_was_billed_counts_in_the_spend_even_if_it_failed(make_agent, site):
    service = serve(site, "anthropic")
    usage = {"input_tokens": 700, "output_tokens": 5, "server_tool_use": {"web_search_requests": 2}}
    service.next_reply({"content": [], "stop_reason": "max_tokens", "usage": usage})
    model = Scripted([search(), call("read", path=".")], "Done.", provider="anthropic")
    await (agent := make_agent(model=model, **hosted(service))).run("Go.")
    results = [(each.error, each.cost_usd) for each in of_type(agent.events, CallFinished)]
    assert results == [("incomplete_reply", 0.02), (None, 0)]
    assert (agent.spend.input_tokens, agent.spend.cost_usd) == (700, pytest.approx(0.04))


async def test_which_tools_appear_is_settled_at_the_start(make_agent, site):
    agent = make_agent(**hosted(serve(site, "anthropic")))
    await agent.set_model(model := Scripted(search(), "Done.", provider="anthropic"))
    await agent.run("Go.")
    assert ("web_search" in model.requests[0].tools, site.requests) == (False, [])
    agent.clear()
    assert "web_search" in agent.tools


@pytest.fixture
async def on_google(make_agent, sites):
    """A session in which Google answered a search, and one page was fetched here."""
    page = sites.add().page("/", article("A page fetched here."))
    tables = hosted(serve(sites.add(), "google"))
    answer = f"Two minutes, says https://a.test/green and {page}."
    agent = make_agent(model=Scripted([search(), call("web_fetch", url=page)], answer, provider="google"), **tables)
    agent.ending = await agent.run("How long?")
    assert GOOGLES_WORDS in agent.script.requests[-1].text
    return agent


async def test_googles_suggestions_and_citations_come_with_the_answer(on_google):
    ending = on_google.ending
    assert ending.google_suggestions == (Suggestion("tea", "https://g.test/search?q=tea&x=1"),)
    assert [each.url for each in ending.google_citations] == ["https://a.test/green", "https://b.test/black"]
    assert [each.standing for each in ending.cited] == ["searched", "read"]


async def test_a_switch_clears_googles_results_from_what_is_sent_records_it_and_keeps_them_in_the_log(on_google):
    await on_google.set_model(Scripted("Same.", provider="google", name="other"))
    assert of_type(on_google.events, Cleared) == []
    await on_google.set_model(other := Scripted("Hello.", "Again."))
    await on_google.run("And now?")
    await on_google.run("And then?")
    cleared, local = other.requests[0].results
    assert (cleared.text, "A page fetched here." in local.text) == (CLEARED, True)
    assert [each["results"] for each in entries(on_google) if each.get("type") == "cleared"] == [[4]]
    assert GOOGLES_WORDS in entries(on_google)[4]["message"]["text"]
    assert GOOGLES_WORDS in of_type(on_google.history, CallFinished)[0].text


async def test_a_resume_with_another_provider_clears_them_too(on_google, make_agent):
    await on_google.aclose()
    agent = make_agent("Hello.")
    agent.resume()
    assert isinstance(agent.history[-1], Cleared)
    await agent.run("And now?")
    assert GOOGLES_WORDS not in agent.script.requests[0].text


async def test_nothing_is_cleared_while_no_provider_is_set_up(on_google, make_agent):
    await on_google.aclose()
    before = on_google.session_path.read_bytes()
    agent = make_agent(model="anthropic:claude", providers={"google": {"training": "allow"}})
    agent.resume()
    assert (await agent.run("Hello?")).error == "missing_key"
    with pytest.raises(MissingKey):
        await agent.set_model("openai:gpt")
    assert agent.session_path.read_bytes() == before
    await agent.set_model(google := Scripted("Hello.", provider="google"))
    await agent.run("Hello?")
    assert GOOGLES_WORDS in google.requests[0].text


async def test_a_result_with_no_recorded_source_is_cleared_when_the_session_leaves_google(on_google, make_agent):
    await on_google.aclose()
    unsourced = [{key: value for key, value in entry.items() if key != "services"} for entry in entries(on_google)]
    text = "".join(json.dumps(entry) + "\n" for entry in unsourced)
    for log, expected in ((text, [True, True]), (text.replace('"google"', '"openai"'), [False, False])):
        on_google.session_path.write_text(log)
        agent = make_agent("Hello.")
        agent.resume()
        await agent.run("And now?")
        assert [result.text == CLEARED for result in agent.script.requests[0].results] == expected
        await agent.aclose()


async def test_a_recap_carries_none_of_googles_results_to_another_provider(on_google):
    on_google.script.steps.append(Says("Tea takes a while."))
    assert (await on_google.compact()).kind == "done"
    await on_google.set_model(other := Scripted("Hello."))
    await on_google.run("And now?")
    for request in (on_google.script.requests[-1], other.requests[0]):
        assert GOOGLES_WORDS not in request.text
        assert "b.test" not in request.text


async def test_a_route_that_may_train_is_asked_about_once_before_anything_leaves(make_agent, site):
    tables = hosted(serve(site, "google"))
    del tables["providers"]["google"]["training"]
    model = Scripted(search(), "Done.", "Again.", provider="google")
    agent = make_agent(model=model, answers=[Answer.NO, Answer.ONCE], **tables)
    refused = await agent.run("Private question.")
    assert (refused.kind, refused.exit_status, model.requests, site.connections) == ("declined", 3, [], 0)
    await agent.run("Public question.")
    assert (len(agent.questions), len(site.requests)) == (2, 1)
    assert "Private question." not in model.requests[0].text
    assert (await make_agent(model=model, **tables).run("Another session.")).kind == "done"


async def test_the_yes_to_training_is_dropped_when_the_key_changes(make_agent):
    model = Scripted("One.", provider="deepseek")
    agent = make_agent(model=model, answers=[True, None, None])
    agent.login("deepseek", "first-key-0123456789")
    await agent.run("One.")
    agent.login("deepseek", "second-key-0123456789")
    ending = await agent.run("Two.")
    assert (ending.error, ending.exit_status, len(model.requests)) == ("permission_needed", 3, 1)
    assert (await agent.compact()).error == "permission_needed"


async def test_one_no_while_a_search_reads_its_results_ends_the_turn_without_more_questions(make_agent, sites, site):
    hits = [Hit(name, sites[name].page("/", article("Tea."))) for name in ("a.test", "b.test", "c.test")]
    tables = serve(site, "searxng", hits).settings
    steps = call("web_search", query="tea", read=3), call("bash", command="true"), "Done."
    agent = make_agent(*steps, mode="ask", answers=[True, Answer.NO, True], **tables)
    assert ((await agent.run("Go.")).kind, len(agent.questions)) == ("declined", 2)
    assert [sites[hit.title].connections for hit in hits] == [0, 0, 0]
    assert ((await agent.run("Run it.")).kind, last_error(agent)) == ("done", None)
