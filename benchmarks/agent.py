"""What a round and a resume cost, through the library and through the command.

    python -m benchmarks.agent

The model is a scripted Chat Completions server on loopback that answers at once. In each round it reads a file of
10 KB. Times are the CPU of webreach's own process, as medians.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks.loopback import serving
from tests.support.models import Answer, Call, ModelServer
from tests.support.pseudo_terminal import PseudoTerminal
from webreach import Settings
from webreach.agent.agent import Agent
from webreach.agent.events import CallFinished
from webreach.models.interface import Reply, Usage
from webreach.models.messages import AssistantMessage, Text, ToolCall

USUAL_ROUNDS = 30
LAST_ROUNDS = 10
PAGE = "The tide at the harbour mouth turns twice a day, about fifty minutes later each time.\n" * 116
READ = '{"path": "page.txt"}'
COMMAND = [sys.executable, "-m", "webreach"]

# The least that a program on the same model library does for one answer.
LIBRARY_ALONE = """
import asyncio, sys
from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import ModelRequest
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

async def main():
    model = OpenAIChatModel("small", provider=OpenAIProvider(base_url=sys.argv[1], api_key="none"))
    async with model_request_stream(model, [ModelRequest.user_text_prompt("Hello.")]) as stream:
        async for _ in stream:
            pass
asyncio.run(main())
"""


class Reader:
    """A model in this process. It reads the file `rounds` times, and notes the CPU time at which each round began."""

    provider, name, context_window, takes_images = "local", "small", None, False

    def __init__(self, rounds):
        self.rounds, self.times = rounds, []

    async def reply(self, instructions, messages, tools=(), on_event=None):
        self.times.append(time.process_time())
        if len(self.times) > self.rounds:
            return Reply(AssistantMessage((Text("Done."),), self.provider, self.name), "done", Usage())
        call = ToolCall(f"call_{len(self.times)}", "read", READ)
        return Reply(AssistantMessage((Text("Reading."), call), self.provider, self.name), "tool_calls", Usage())

    async def aclose(self):
        pass


def serve_model(site):
    """After the prompt "Read on." it reads the file LAST_ROUNDS times. Any other prompt it answers at once."""

    def step(_):
        _, asked, since = site.requests.pop().body.partition(b"Read on.")
        server.requests.clear()
        reads = asked and since.count(b"Reading.") < LAST_ROUNDS
        return Answer("Reading.", calls=[Call("read", READ)]) if reads else Answer("High water is at **noon**.")

    server = ModelServer(site)
    server.default = step


async def session_of(rounds):
    """A saved session, and the loop's own time for one of its last rounds."""
    model = Reader(rounds)
    async with Agent(Settings.load(), model=model) as agent:
        while (await agent.run("Begin.")).kind == "tool_output":
            pass
    return agent.session_path, median(later - earlier for earlier, later in pairwise(model.times[-LAST_ROUNDS:]))


async def resume_seconds(path):
    async with Agent(Settings.load(), model=Reader(0)) as agent:
        start = time.process_time()
        agent.resume(path.stem)
        return time.process_time() - start


def parse_seconds(path):
    start = time.process_time()
    with path.open("rb") as file:
        _ = [json.loads(line) for line in file]
    return time.process_time() - start


async def round_seconds(path):
    times = []

    def note(event):
        if isinstance(event, CallFinished):
            times.append(time.process_time())

    async with Agent(Settings.load(), on_event=note) as agent:
        agent.resume(path.stem)
        ending = await agent.run("Read on.")
    assert len(times) == LAST_ROUNDS, ending
    return median(later - earlier for earlier, later in pairwise(times))


def process_seconds(*line):
    process = subprocess.Popen(line, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, line
    return used.ru_utime + used.ru_stime


def first_prompt_seconds(*flags):
    """Of the thread that draws. The model's library is loaded by another, once the prompt is there."""
    with PseudoTerminal("chat", *flags) as terminal:
        terminal.wait_for("Ask anything")
        return int(Path(f"/proc/{terminal.process.pid}/schedstat").read_text().split()[0]) / 1e9


def on_session(rounds, runs, *, whole):
    """Each figure for a session of this many rounds. Every run starts from the same file."""
    path, loop_alone = asyncio.run(session_of(rounds))
    saved = path.read_bytes()
    measures = {
        "Library: resume": lambda: asyncio.run(resume_seconds(path)),
        "Parsing the session's JSON alone": lambda: parse_seconds(path),
    }
    if whole:
        measures |= {
            "Library: a round, with its request": lambda: asyncio.run(round_seconds(path)),
            "`webreach ask --continue`, one answer": lambda: process_seconds(*COMMAND, "ask", "-c", "Hello."),
            f"The same, with {LAST_ROUNDS} calls first": lambda: process_seconds(*COMMAND, "ask", "-c", "Read on."),
            "`webreach chat --continue`, to the first prompt": lambda: first_prompt_seconds("-c"),
        }
    times = {name: [] for name in measures}
    for _ in range(runs):
        for name, measure in measures.items():
            times[name].append(measure())
            path.write_bytes(saved)
    path.unlink()
    figures = {"Library: a round, the loop alone": loop_alone} | {name: median(each) for name, each in times.items()}
    return f"{rounds:,} rounds, {len(saved) / 1e6:.1f} MB", figures


def print_table(heading, columns):
    print(f"| {heading} | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for name in next(iter(columns.values())):
        times = (figures.get(name) for figures in columns.values())
        cells = ("" if each is None else f"{each * 1000:,.{int(each < 0.01)}f} ms" for each in times)
        print(f"| {name} | {' | '.join(cells)} |")


def main(base_url, runs):
    sizes = {USUAL_ROUNDS: True, 10 * USUAL_ROUNDS: True, 5000: False}
    print_table("In a session of", dict(on_session(rounds, runs, whole=whole) for rounds, whole in sizes.items()))
    measures = {
        "`webreach chat`, to the first prompt": first_prompt_seconds,
        "`webreach ask`, one answer": lambda: process_seconds(*COMMAND, "ask", "Hello."),
        "The same answer from pydantic-ai alone": lambda: process_seconds(
            sys.executable, "-c", LIBRARY_ALONE, base_url
        ),
    }
    times = [{name: measure() for name, measure in measures.items()} for _ in range(runs)]
    print()
    print_table("A new session", {"CPU": {name: median(each[name] for each in times) for name in measures}})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, serving(serve_model) as origin:
        os.chdir(folder)
        Path("page.txt").write_text(PAGE)
        Path("home").mkdir()
        Path("home/config.toml").write_text(
            f'agent.model = "local:small"\nproviders.local.base_url = "{origin}/v1"\n'
            f'search = {{ providers = ["searxng"], searxng_url = "{origin}" }}\n'
        )
        os.environ["WEBREACH_HOME"] = str(Path("home").absolute())
        os.environ["BRAVE_API_KEY"] = "a-key-to-mask-0123456789abcdef"  # so that masking has work to do
        main(f"{origin}/v1", args.runs)
