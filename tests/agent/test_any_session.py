"""Properties that hold whatever the model, the user and the disk do, and whatever becomes of a session's file."""

import asyncio
import json
from collections import deque
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from tests.agent.scripted import Says, Scripted, call, entries, of_type, small_disk
from webreach import Answer, Settings
from webreach.agent.agent import Agent
from webreach.agent.compaction import RECAP_INSTRUCTIONS
from webreach.agent.conversation import DROPPED
from webreach.agent.events import CallFinished, CallStarted, Ending, UserSaid, event_json
from webreach.agent.google_terms import CLEARED
from webreach.cli.transcript.paint import Painter
from webreach.cli.transcript.transcript import Transcript
from webreach.errors import ModelUnavailable, SessionError, WindowFull
from webreach.models.interface import TextDelta
from webreach.models.messages import AssistantMessage, UserMessage, from_json

VERSION_1 = (Path(__file__).parent / "version_1.jsonl").read_bytes()
"""Every type of entry, as the first release writes them. It must stay readable, so never write it again."""

LONG = "The tide turns twice a day. " * 30
CALLS = {
    "read": {"path": "page"},
    "write": {"path": "notes", "content": "Noon."},
    "tool_search": {"query": "write"},
    "teleport": {},
}
STEPS = st.lists(st.sampled_from(list(CALLS)), min_size=1, max_size=3) | st.sampled_from(
    ["text", "empty", "ceiling", "lost", "lost halfway", "full", "full", "full halfway"]
)
TROUBLE = st.dictionaries(st.integers(1, 12), st.sampled_from(["esc", "cancel", "type", "disk full"]), max_size=2)


def derived(log):
    """What the model is sent, by docs/sessions.md alone."""
    sent = {}
    for entry in log[1:]:
        if entry["type"] == "recap":
            sent = {entry["n"]: entry["message"]} | {n: each for n, each in sent.items() if n not in entry["replaces"]}
        elif entry["type"] in ("dropped", "cleared"):
            note = DROPPED if entry["type"] == "dropped" else CLEARED
            sent |= {n: sent[n] | {"text": note} for n in entry["results"] if n in sent}
        elif "message" in entry and entry["message"].get("parts") != []:
            sent[entry["n"]] = entry["message"]
    return [*map(from_json, sent.values())]


class Session(RuleBasedStateMachine):
    def __init__(self, workspace):
        super().__init__()
        self.workspace, self.runner = workspace, asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self.steps, self.answers, self.trouble, self.events, self.typed = deque(), deque(), {}, [], []
        self.written = b""
        self.open()

    def open(self):
        model = Scripted(*[self.reply] * 1000, context_window=1500)
        options = {"model": model, "workspace": self.workspace, "on_event": self.watch}
        ask = lambda _: self.answers.popleft() if self.answers else True  # noqa: E731
        self.agent = Agent(Settings.load(project=self.workspace), ask=ask, **options)

    def teardown(self):
        self.runner.run(self.agent.aclose())
        self.runner.close()

    async def reply(self, request):
        await asyncio.sleep(0)
        step = self.steps.popleft() if self.steps else "done"
        if request.instructions == RECAP_INSTRUCTIONS:
            step = "done" if isinstance(step, list) or "halfway" in step else step
        else:
            assert request.messages == derived(entries(self.agent))
            assert isinstance(request.messages[0], UserMessage)
            assert not isinstance(request.messages[-1], AssistantMessage)
        if isinstance(step, list):
            return [call(name, **CALLS[name]) for name in step]
        if "halfway" in step:
            request.on_event(TextDelta("The tide"))
        if step.startswith(("lost", "full")):
            return ModelUnavailable("Lost.") if step.startswith("lost") else WindowFull("Full.")
        return {"done": "Done.", "text": LONG, "empty": "", "ceiling": Says("So far", stop="output_ceiling")}[step]

    def watch(self, event):
        self.events.append(event)
        match None if isinstance(event, Ending) else self.trouble.get(len(self.events)):
            case "esc":
                self.agent.interrupt()
            case "cancel":
                self.turn.cancel()
            case "type":
                self.typed.append(f"Line {len(self.events)}.")
                self.agent.say(self.typed[-1])
            case "disk full":
                self.fill_at(self.agent.session_path.stat().st_size + 200)

    @rule(steps=st.lists(STEPS, max_size=6), answers=st.lists(st.sampled_from([*Answer, None])), trouble=TROUBLE)
    def take_a_turn(self, steps, answers, trouble):
        async def turn():
            self.turn = asyncio.create_task(self.agent.run("Go."))
            with suppress(asyncio.CancelledError):
                await self.turn

        self.steps, self.answers, self.trouble = deque(steps), deque(answers), trouble
        self.events, self.typed = [], ["Go."]
        with small_disk() as self.fill_at:
            self.runner.run(turn())
        self.trouble = {}
        assert of_type(self.events, Ending) == self.events[-1:]
        assert [*(event.text for event in of_type(self.events, UserSaid)), *self.events[-1].unsent] == self.typed
        if "disk full" not in trouble.values():
            assert entries(self.agent)[-1]["type"] == "ending"

    @rule(steps=st.lists(STEPS, max_size=2))
    def compact(self, steps):
        self.steps = deque(steps)
        self.runner.run(self.agent.compact())

    @rule(lost_bytes=st.sampled_from([0, 0]) | st.integers(1, 2000))
    def stop_and_resume(self, lost_bytes):
        old = self.agent
        if not self.written:
            return
        self.runner.run(old.aclose())
        kept = self.written[: max(len(self.written) - lost_bytes, self.written.index(b"\n") + 1)]
        old.session_path.write_bytes(kept)
        self.written = kept[: kept.rindex(b"\n") + 1]
        self.open()
        self.agent.resume(old.session_id)
        if not lost_bytes:
            assert self.agent.history[: len(old.history)] == old.history
            assert (self.agent.spend, self.agent.tools) == (old.spend, old.tools)

    @invariant()
    def the_file_only_grows_and_no_call_has_two_results(self):
        if self.agent.session_path.exists():
            before, self.written = self.written, self.agent.session_path.read_bytes()
            assert self.written.startswith(before)
            assert self.written.endswith(b"\n")
        started, finished = ([e.id for e in of_type(self.agent.history, kind)] for kind in (CallStarted, CallFinished))
        assert started == finished == list(dict.fromkeys(finished))


def test_whatever_happens_each_call_has_one_result_and_what_is_sent_follows_from_the_log(workspace):
    (workspace / "page").write_text(LONG)
    run_state_machine_as_test(lambda: Session(workspace), settings=settings(max_examples=15, stateful_step_count=6))


async def resumed(home, workspace, data):
    """Resume these bytes, draw them and take a turn. None if they were refused, and left as they were."""
    (home / "sessions").mkdir(exist_ok=True)
    (file := home / "sessions/saved.jsonl").write_bytes(data)
    async with Agent(Settings.load(project=workspace), model=Scripted("Fine."), workspace=workspace) as agent:
        assert all(isinstance(each.workspace, str) for each in agent.sessions(everywhere=True))
        try:
            agent.resume("saved")
        except SessionError as error:
            assert (str(file) in str(error), file.read_bytes()) == (True, data)
            return None
        history = list(agent.history)
        Transcript(Painter(lambda: 80), len).redraw(history)
        assert (await agent.run("Go on.")).text == "Fine."
    assert file.read_bytes().startswith(data[: data.rfind(b"}\n") + 1])
    return history


async def test_a_version_1_session_resumes_whole(home, workspace):
    history = await resumed(home, workspace, VERSION_1)
    types = {event_json(event)["type"] for event in history}
    assert types == {"user_said", "answered", "call_started", "call_finished", "compacted", "cleared", "ending"}
    first = of_type(history, Ending)[0]
    assert (first.cited[0].standing, first.google_citations[0].title) == ("read", "Tides")


def places(value, path=()):
    inside = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [path, *(place for key, each in inside for place in places(each, (*path, key)))]


LOG = [json.loads(line) for line in VERSION_1.splitlines()]
ODD_VALUES = [None, True, -1, 3, 0.5, 10**400, float("nan"), "", "google", "\ud800\x1b[2J", [], [4], ["a"], [[]], {}]


def with_value(place, value):
    log = inner = json.loads(json.dumps(LOG))
    for key in place[:-1]:
        inner = inner[key]
    inner[place[-1]] = value
    return "".join(json.dumps(entry) + "\n" for entry in log).encode()


@settings(max_examples=40)
@given(place=st.sampled_from(places(LOG)[1:]), value=st.sampled_from(ODD_VALUES))
async def test_a_file_with_any_value_changed_either_works_or_is_refused_untouched(home, workspace, place, value):
    await resumed(home, workspace, with_value(place, value))


def place_of(entry_type, *keys):
    return next(at for at, entry in enumerate(LOG) if entry.get("type") == entry_type), *keys


@pytest.mark.parametrize(
    "data",
    [
        with_value(place_of("ending", "line"), 3),
        with_value(place_of("ending", "cited", 0, "standing"), "google"),
        with_value(place_of("result", "services"), "google"),
        with_value(place_of("recap", "replaces"), [place_of("answer")[0]]),
        VERSION_1[:-40] + b"\0" + VERSION_1[-39:],
        b" ".join(VERSION_1.rsplit(b"\n", 2)[:2]) + b"\n",
        b"\n" + VERSION_1.partition(b"\n")[2],
        VERSION_1.decode().encode("utf-16-be"),
    ],
    ids=["line", "standing", "services", "call parted", "whole last line", "last two joined", "no header", "UTF-16"],
)
async def test_damage_that_is_no_torn_line_is_refused(home, workspace, data):
    assert await resumed(home, workspace, data) is None
