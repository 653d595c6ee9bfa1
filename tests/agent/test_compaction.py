import asyncio

import pytest

from tests.agent.scripted import Says, Scripted, call, entries, of_type, small_disk
from tests.support.sites import article
from webreach.agent.compaction import RECAP_INSTRUCTIONS
from webreach.agent.conversation import DROPPED, estimate_tokens
from webreach.agent.events import Answered, CallFinished, Compacted
from webreach.errors import ModelUnavailable, WindowFull
from webreach.models.interface import TextDelta
from webreach.models.messages import Reasoning

FULL = WindowFull("The conversation is too long.")
LONG = "The tide turns twice a day. " * 100


def steps_of(agent):
    return [event.how for event in of_type(agent.events, Compacted)]


@pytest.fixture
def fetch(site):
    site.page("*", article(LONG))
    return lambda path: call("web_fetch", url=site.url(path))


async def test_a_full_window_first_drops_old_tool_output_and_the_log_keeps_it(make_agent, fetch):
    agent = make_agent(fetch("/old"), fetch("/new"), FULL, "Done.")
    assert (await agent.run("Go.")).kind == "done"
    old, new = agent.script.requests[-1].results
    assert (old.text, "tide turns" in new.text, steps_of(agent)) == (DROPPED, True, ["dropped"])
    assert all("tide turns" in event.text for event in of_type(agent.history, CallFinished))


async def test_then_older_turns_are_replaced_by_a_recap_that_keeps_source_urls(make_agent, fetch, site):
    agent = make_agent(fetch("/read"), LONG + "https://cited.test/a", FULL, FULL, "We spoke of tides.", "Done.", "Yes.")
    await agent.run("First question.")
    assert (await agent.run("Second question.")).text == "Done."
    *_, recap, last = agent.script.requests
    assert (steps_of(agent), recap.tools) == (["dropped", "recap"], [])
    assert "First question." in recap.text
    assert "First question." not in last.text
    kept = ("We spoke of tides.", site.url("/read"), "https://cited.test/a", "Second question.", "workspace: ")
    assert all(each in last.text for each in kept)
    assert last.messages[-1].text == "Second question."
    assert sum(entry.get("type") == "user" for entry in entries(agent)) == 2
    await agent.aclose()
    resumed = make_agent("Yes.")
    resumed.resume()
    await resumed.run("Third.")
    assert resumed.script.requests[0].messages[:-2] == last.messages


async def test_room_is_made_before_a_request_that_is_known_not_to_fit(make_agent, fetch):
    model = Scripted(
        fetch("/1"), fetch("/2"), Says(calls=[fetch("/3")], input_tokens=2600), "Done.", context_window=3500
    )
    agent = make_agent(model=model)
    await agent.run("Go.")
    assert [result.text == DROPPED for result in model.requests[-1].results] == [True, True, False]
    assert agent.window_used < 2000


async def test_one_long_turn_goes_on_in_a_small_window_and_keeps_its_prompt(make_agent, fetch):
    rounds = iter(range(60))

    def step(request):
        if estimate_tokens(request.messages) > 3000:
            return FULL
        if request.instructions == RECAP_INSTRUCTIONS:
            return "Read many pages."
        return "Done." if (number := next(rounds, None)) is None else Says("Note. " * 100, [fetch(f"/{number}")])

    agent = make_agent(*[step] * 300)
    assert (await agent.run("The one task.")).text == "Done."
    last = agent.script.requests[-1]
    assert (last.text.count("<recap>"), last.text.count("The one task.")) == (1, 1)
    assert "/0 " in last.messages[0].text


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (Says("Half a re", stop="output_ceiling"), "recap_incomplete"),
        (Says("Half a re", stop="filter"), "recap_incomplete"),
        (" ", "recap_incomplete"),
        (ModelUnavailable("Lost."), "failed"),
        (LONG * 2, "window_full"),
    ],
    ids=["ceiling", "filter", "empty", "lost", "frees nothing"],
)
async def test_a_recap_that_is_incomplete_or_frees_nothing_replaces_nothing_and_ends_the_turn(make_agent, step, kind):
    agent = make_agent(LONG, FULL, step, "Fine.")
    await agent.run("First.")
    assert (await agent.run("Second.")).kind == kind
    await agent.run("Third.")
    assert (steps_of(agent), LONG in agent.script.requests[-1].text) == ([], True)


async def test_with_nothing_to_free_the_turn_ends_and_the_next_one_can_make_room(make_agent, fetch):
    agent = make_agent(FULL, fetch("/"), FULL, "Brief.", FULL, FULL, "Done.")
    assert (await agent.run(LONG)).kind == "window_full"
    assert (await agent.run("Read it.")).kind == "window_full"
    assert (await agent.run("Read less.")).kind == "done"


async def test_with_never_a_full_window_ends_the_turn_and_compact_still_works(make_agent, fetch):
    agent = make_agent(fetch("/"), LONG, FULL, "Tides.", "Done.", compaction={"when": "never"})
    await agent.run("First.")
    ending = await agent.run("Second.")
    assert (ending.kind, "/compact" in ending.line, steps_of(agent)) == ("window_full", True, [])
    used = agent.window_used
    assert (await agent.compact()).kind == "done"
    assert agent.window_used < used / 5
    assert (await agent.compact()).line == "There is nothing to compact yet."
    await agent.run("Third.")
    assert len(agent.script.requests[-1].messages) == 2


async def test_a_transcript_too_long_for_one_request_is_read_whole_in_pieces(make_agent):
    read = []

    def summarise(request):
        return FULL if len(request.text) > 4000 else read.append(request.text) or f"Recap {len(read)}."

    agent = make_agent(*(f"Fact {number}. {LONG}" for number in range(4)), *[summarise] * 20)
    for _ in range(4):
        await agent.run("More.")
    assert (await agent.compact()).kind == "done"
    assert all(f"Fact {number}" in "".join(read) for number in range(4))
    assert f"Recap {len(read) - 1}." in read[-1]


async def test_esc_during_a_recap_replaces_nothing(make_agent):
    agent = make_agent(LONG, lambda _: agent.interrupt() or asyncio.Event().wait())
    await agent.run("First.")
    assert ((await agent.compact()).kind, steps_of(agent)) == ("interrupted", [])


@pytest.mark.parametrize("change", ["compaction", "tools"])
async def test_reasoning_that_is_bound_to_a_changed_past_is_not_sent_back(make_agent, fetch, change):
    last = [fetch("/2"), FULL] if change == "compaction" else [call("tool_search", query="bash")]
    model = Scripted(Says(calls=[fetch("/1")], reasoning="Hm."), *last, "Done.", provider="anthropic")
    await make_agent(model=model).run("Go.")
    thought = [
        any(isinstance(part, Reasoning) for each in request.messages for part in getattr(each, "parts", ()))
        for request in model.requests
    ]
    assert (thought[1], thought[-1]) == (True, False)


async def test_a_useless_recap_does_not_end_a_turn_in_which_dropping_made_room(make_agent, fetch, workspace):
    (workspace / "long").write_text(LONG + "Ebb. " * 40)
    filled = Says(calls=[call("read", path=path) for path in (".", "long", "long", "long")], input_tokens=1200)
    agent = make_agent(model=Scripted(fetch("/1"), filled, LONG, "Done.", context_window=3600))
    assert ((await agent.run("Go.")).text, steps_of(agent)) == ("Done.", ["dropped"])


def fills_the_window(request):
    if request.instructions == RECAP_INSTRUCTIONS:
        return "Tides."
    request.on_event(TextDelta(LONG))
    return FULL


async def test_an_answer_that_fills_the_window_is_asked_for_again_but_not_for_ever(make_agent, fetch):
    agent = make_agent(fetch("/a"), fills_the_window, "Done.", *[fills_the_window] * 50)
    assert (await agent.run("Go.")).text == "Done."
    assert "give it again" in agent.script.requests[-1].messages[-1].text
    assert (await agent.run("More.")).kind == "window_full"
    assert len(agent.script.steps) > 30


async def test_a_recap_never_parts_a_call_from_the_result_that_a_later_turn_wrote(make_agent):
    def fill_the_disk(event):
        if isinstance(event, Answered):
            fill_at(agent.session_path.stat().st_size)

    agent = make_agent(Says(LONG, [call("read", path=".")]), FULL, FULL, "Tides.", "Done.")
    agent.on_event = fill_the_disk
    with small_disk() as fill_at:
        assert (await agent.run("First.")).error == "session_error"
    agent.on_event = None
    assert (await agent.run("Second.")).text == "Done."
    assert agent.script.requests[-1].results == []
