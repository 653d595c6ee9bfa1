import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.agent.scripted import Says, Scripted, call, entries, of_type, small_disk
from tests.support.sites import article
from webreach import Answer
from webreach.agent.events import CallFinished, event_json
from webreach.errors import NoSuchSession, SessionDamaged, SessionError, SessionInUse
from webreach.models.interface import TextDelta

ROOT = Path(__file__).parents[2]


@pytest.fixture
async def saved(make_agent, site):
    """A closed session of two turns."""
    url = site.page("/", article("High water is at noon on Sunday."))
    calls = [call("web_fetch", url=url), call("tool_search", query="edit")]
    agent = make_agent(Says("Ebb, 潮\u2028.", calls, input_tokens=50), f"Noon: {url}", "Yes.")
    await agent.run("When is\nhigh water?")
    await agent.run("Sure? \udcff")
    await agent.aclose()
    return agent


async def test_a_session_is_private_versioned_json_lines_that_only_grow(saved, make_agent):
    before = saved.session_path.read_bytes()
    header = entries(saved)[0]
    assert (header["format"], header["version"], header["id"]) == ("webreach-session", 1, saved.session_id)
    assert [path.stat().st_mode & 0o777 for path in (saved.session_path, saved.session_path.parent)] == [0o600, 0o700]
    agent = make_agent("Short.", "More.")
    agent.resume()
    await agent.compact()
    await agent.run("More?")
    assert saved.session_path.read_bytes().startswith(before)


async def test_a_resume_gives_the_same_conversation_history_tools_and_spend(saved, make_agent, site):
    agent = make_agent(f'"High water is at noon" {site.url()}')
    agent.resume()
    assert list(agent.history) == [event for event in saved.events if not isinstance(event, TextDelta)]
    assert (agent.tools, agent.spend, agent.window_used) == (saved.tools, saved.spend, saved.window_used)
    assert agent.events == []
    ending = await agent.run("Quote it.")
    assert agent.script.requests[0].messages[:-2] == saved.script.requests[-1].messages
    assert ([each.standing for each in ending.cited], ending.unmatched_quotations) == (["read"], ())


async def test_a_session_is_locked_against_a_second_writer(saved, make_agent):
    first, second = make_agent(), make_agent()
    first.resume()
    with pytest.raises(SessionInUse):
        second.resume(saved.session_id)
    first.clear()
    second.resume(saved.session_id)


async def test_a_yes_for_the_session_is_not_restored_on_resume_or_kept_by_clear(make_agent, site):
    url = site.page("/", article("Tides."))
    steps = [step for _ in range(3) for step in (call("web_fetch", url=url), "Done.")]
    agent = make_agent(*steps, mode="ask", answers=[Answer.SESSION] * 3)
    await agent.run("One.")
    first = agent.session_id
    agent.clear()
    await agent.run("Two.")
    assert "One." not in agent.script.requests[-1].text
    agent.resume(first)
    await agent.run("Three.")
    assert len(agent.questions) == 3
    assert "allowed for this session: nothing" in agent.script.requests[-2].messages[-2].text


async def test_a_file_cut_at_any_point_resumes_with_every_whole_line(saved, make_agent):
    whole = saved.session_path.read_bytes()
    ends = [at for at, byte in enumerate(whole) if byte == 10]
    inside_a_letter = whole.index("潮".encode()) + 1
    for cut in [inside_a_letter, *(end + shift for end in ends[1:] for shift in (-9, 0, 1))]:
        saved.session_path.write_bytes(whole[:cut])
        agent = make_agent("Fine.")
        agent.resume(saved.session_id)
        assert (await agent.run("Go on.")).kind == "done"
        assert saved.session_path.read_bytes().startswith(whole[: max(end for end in ends if end <= cut)])
        assert [entry["n"] for entry in entries(agent)[1:]] == list(range(1, len(entries(agent))))
        await agent.aclose()


DAMAGE = {
    "garbled": lambda line: line[:20],
    "not an object": lambda line: b"[]",
    "missing": lambda line: b"",
    "unknown type": lambda line: line.replace(b'"type":"', b'"type":"x', 1),
    "no message": lambda line: line.replace(b'"message"', b'"m"'),
    "not UTF-8": lambda line: line.replace(b"text", b"\xff"),
}


@pytest.mark.parametrize("damage", DAMAGE)
async def test_damage_before_the_last_line_refuses_the_resume_and_leaves_the_file_alone(saved, make_agent, damage):
    lines = saved.session_path.read_bytes().split(b"\n")
    lines[3] = DAMAGE[damage](lines[3])
    saved.session_path.write_bytes(damaged := b"\n".join(lines) + b'{"torn')
    agent = make_agent("Still here.")
    with pytest.raises(SessionDamaged, match=rf"Line [45] of .*{saved.session_id}"):
        agent.resume()
    assert (await agent.run("Hello.")).kind == "done"
    assert saved.session_path.read_bytes() == damaged


async def test_a_later_version_is_refused_and_an_editors_line_ends_are_not(saved, make_agent):
    whole = saved.session_path.read_bytes()
    saved.session_path.write_bytes(whole.replace(b'"version": 1', b'"version": 2', 1))
    with pytest.raises(SessionError, match="Upgrade"):
        make_agent().resume()
    saved.session_path.write_bytes(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n") + b"\r\n")
    (agent := make_agent()).resume()
    assert agent.history == saved.history


async def test_sessions_are_listed_newest_first_and_continue_keeps_to_the_workspace(saved, make_agent):
    other = make_agent("Hi.")
    await other.run("Second \x1b[2J")
    await other.aclose()
    os.utime(saved.session_path, (1, 1))
    agent = make_agent()
    assert [each.title for each in agent.sessions()] == ["Second \\x1b[2J", "When is high water?"]
    other.session_path.write_text(other.session_path.read_text().replace(str(other.workspace), "/elsewhere"))
    agent.resume()
    assert (agent.session_id, len(agent.sessions(everywhere=True))) == (saved.session_id, 2)
    agent.resume(other.session_id[:8])
    assert agent.session_id == other.session_id


@pytest.mark.parametrize("name", [None, "nothing", "../log", "*", ""])
async def test_resuming_what_does_not_exist_says_so(make_agent, name):
    with pytest.raises(NoSuchSession, match="no session"):
        make_agent().resume(name)


@pytest.mark.parametrize("fails_at", ["answer", "result"])
async def test_nothing_runs_that_the_log_cannot_take_and_the_session_recovers(make_agent, workspace, fails_at):
    (workspace / "big").write_text(big := "x" * 15_000)
    calls = [call("read", path="big"), call("write", path="a", content="a")]
    agent = make_agent(Says(big if fails_at == "answer" else "", calls), "Back.")
    with small_disk(10_000):
        ending = await agent.run("Go.")
    assert (ending.kind, ending.error, (workspace / "a").exists()) == ("failed", "session_error", False)
    assert (await agent.run("Again.")).kind == "done"
    assert entries(agent)[-1]["text"] == "Back."
    assert not any("Not run" in each.text for each in of_type(agent.events, CallFinished) if each.name == "read")


async def test_a_session_that_cannot_be_begun_leaves_no_file_and_hands_the_prompt_back(make_agent):
    agent = make_agent("Back.")
    with small_disk(50):
        ending = await agent.run("Go.")
    assert ("File too large" in ending.line, ending.unsent, agent.session_path.exists()) == (True, ("Go.",), False)
    assert (await agent.run("Go.")).text == "Back."


# One process imports webreach, then forks a run for each point, which kills itself right after showing that event.
KILLED_RUNS = """
import asyncio, json, os, signal, sys
from tests.agent.scripted import Says, Scripted, call
from webreach import Settings
from webreach.agent.agent import Agent
from webreach.agent.events import event_json

async def run(point):
    shown = []
    def show(event):
        shown.append(event_json(event))
        if len(shown) == point:
            print(json.dumps([agent.session_id, shown]), flush=True)
            os.kill(os.getpid(), signal.SIGKILL)
    calls = [call("write", path="a", content="1"), call("bash", command="cat a"), call("read", path="a")]
    model = Scripted(Says("Working.", calls), "One. " * 99, "Recap.", call("read", path="."), "Two.")
    agent = Agent(Settings.load(), model=model, mode="fullAccess", on_event=show)
    await agent.run("First.")
    await agent.compact()
    await agent.run("Second.")

for point in range(1, 100):
    if not os.fork():
        asyncio.run(run(point))
        os._exit(0)
    if (status := os.wait()[1]) != signal.SIGKILL:
        sys.exit(status != 0)
"""


async def test_a_kill_at_any_point_loses_nothing_that_was_shown_as_finished(make_agent, workspace):
    environment = os.environ | {"PYTHONPATH": os.environ["PYTHONPATH"] + os.pathsep + str(ROOT)}
    done = subprocess.run([sys.executable, "-c", KILLED_RUNS], cwd=workspace, env=environment, capture_output=True)
    runs = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, len(runs)) == (0, 21), done.stderr
    for session_id, shown in runs:
        agent = make_agent("Resumed.")
        agent.resume(session_id)
        finished = [event for event in shown if event["type"] not in ("text_delta", "compacting")]
        assert json.loads(json.dumps([*map(event_json, agent.history)]))[: len(finished)] == finished
        assert (await agent.run("Go on.")).text == "Resumed."


async def test_a_call_cut_short_by_a_kill_is_reported_as_uncertain_and_never_run_again(make_agent, workspace):
    program = KILLED_RUNS.replace("cat a", "echo ran >> count; kill -9 $PPID").replace("range(1, 100)", "[0]")
    environment = os.environ | {"PYTHONPATH": os.environ["PYTHONPATH"] + os.pathsep + str(ROOT)}
    subprocess.run([sys.executable, "-c", program], cwd=workspace, env=environment, check=True)
    agent = make_agent(model=Scripted("Resumed."))
    agent.resume()
    await agent.run("Go on.")
    _, uncertain, waiting = (result.text for result in agent.script.requests[0].results)
    assert ("may or may not have run" in uncertain, waiting.startswith("Not run")) == (True, True)
    assert (workspace / "count").read_text() == "ran\n"


async def test_a_file_written_from_the_documented_format_resumes(make_agent, home):
    lines = [line for line in (ROOT / "docs/sessions.md").read_text().splitlines() if line.startswith("{")]
    header, user, answer, result = map(json.loads, lines)
    written = [
        header,
        {"n": 1, "type": "user", "message": user},
        {"n": 2, "type": "answer", "message": answer, "stop": "tool_calls", "usage": {"input_tokens": 9, "later": 1}},
        {"n": 3, "type": "result", "message": result, "later": 1},
    ]
    (home / "sessions").mkdir()
    (home / f"sessions/{header['id']}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in written))
    agent = make_agent(model=None)
    agent.resume(header["id"])
    assert (agent.model_name, agent.history[-1].text, agent.spend.input_tokens) == ("local:small", "Noon.", 9)
