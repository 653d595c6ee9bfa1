"""The stdio server as a process: what it writes, how it ends, and what its settings hide."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from mcp.types import ElicitResult

from tests.mcp.pages import held_page
from tests.support.mcp_client import ERAS, SERVER, User, fetch, page_of, stdio_client, text_of, wait_until
from tests.support.services import serve
from tests.support.sites import article

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}

WITH_A_BUG = """
import os, sys
from webreach.cli.main import main
from webreach.errors import WebError
from webreach.web import Web

fetch = Web.open

def faulty(self, url, query, **options):
    if url.endswith("/half"):
        raise WebError("Half of a character: \\ud83d")
    if url.endswith("/bug"):
        print("a library's chatter", flush=True)
        raise RuntimeError("the key is " + os.environ["BRAVE_API_KEY"])
    return fetch(self, url, query, **options)

Web.open = faulty
sys.exit(main(["mcp", "--allow-private", "127.0.0.1"]))
"""


class Wire:
    def __init__(self, process):
        self.process = process

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def send(self, method, params=None, **more):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {}, **more}).encode())

    def fetch(self, url):
        self.send("tools/call", {"name": "web_fetch", "arguments": {"url": url}}, id=url)

    def read(self):
        return json.loads(self.process.stdout.readline())


@contextmanager
def running(line=SERVER):
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            wire = Wire(process)
            wire.send("initialize", HELLO, id=0)
            assert wire.read()["result"]["serverInfo"]["name"] == "webreach"
            wire.send("notifications/initialized")
            yield wire
        finally:
            process.kill()


def test_a_bug_or_a_bad_line_costs_one_call_and_leaves_only_protocol_on_stdout(site, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "brave-key-0451-abcdef")
    with running([sys.executable, "-c", WITH_A_BUG]) as wire:
        wire.fetch(site.url("/bug"))
        failure = wire.read()["result"]
        wire.fetch(site.url("/half"))
        assert "Half of a character" in wire.read()["result"]["content"][0]["text"]
        wire.write(b"\xff not JSON\r\n")
        wire.fetch(site.page("/", article("Still here.")))
        while "result" not in (reply := wire.read()):
            assert reply["error"]["code"] == -32700
        rest, log = wire.process.communicate()
    assert failure["isError"]
    assert failure["content"][0]["text"].startswith("Error (internal_error): ")
    assert "Still here." in reply["result"]["content"][0]["text"]
    assert (rest, wire.process.returncode) == (b"", 0)
    assert b"RuntimeError: the key is [secret]" in log
    assert "0451" not in json.dumps(failure) + log.decode()


@pytest.mark.parametrize("ending", ["stdin closes", "SIGTERM"])
def test_the_server_ends_soon_and_quietly_with_a_call_in_flight(site, ending):
    with running() as wire:
        wire.fetch(held_page(site, "/slow")[0])
        wait_until(lambda: site.requests)
        wire.process.send_signal(signal.SIGTERM) if ending == "SIGTERM" else wire.process.stdin.close()
        assert wire.process.wait(15) == 0  # the call's deadline is 30
        assert wire.process.stderr.read() == b""


def test_requests_that_were_piped_in_are_answered_although_stdin_has_closed(site):
    with running() as wire:
        wire.fetch(url := site.page("/", article("High water.")))
        wire.read()  # loads the parsers, which can be slow on a busy machine
        wire.send("tools/list", id=1)
        wire.fetch(url)
        replies = [json.loads(line) for line in wire.process.communicate()[0].splitlines()]
    assert {reply["id"] for reply in replies if "result" in reply} == {1, url}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_stdout_that_cannot_be_written_is_a_plain_error():
    with Path("/dev/full").open("wb") as full:
        ping = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'
        done = subprocess.run(SERVER, input=ping, stdout=full, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert b"No space left" in done.stderr


def test_a_client_that_has_stopped_reading_cannot_keep_the_server_alive(site):
    url = site.page("/", "More than a pipe holds.\n" * 20_000, content_type="text/plain")
    with running() as wire:
        wire.send("tools/call", {"name": "web_fetch", "arguments": {"url": url, "max_chars": 400_000}}, id=1)
        wire.process.stdout.read(1)
        wire.process.terminate()
        assert wire.process.wait(15) == 0


def test_listing_the_tools_loads_no_parser_or_http_client():
    heavy = "{'turbohtml', 'numpy', 'httpcore2', 'redis', 'playwright', 'pydantic_ai', 'webreach.fetching.fetcher'}"
    script = f"import sys; from webreach.cli.main import main; main(['mcp']); print({heavy} & sys.modules.keys())"
    with running([sys.executable, "-c", script]) as wire:
        wire.send("tools/list", id=1)
        assert wire.read()["result"]["tools"]
        assert wire.process.communicate()[0].strip() == b"set()"


async def test_what_is_turned_off_is_not_offered_and_cannot_be_called(site, monkeypatch):
    monkeypatch.setenv("WEBREACH_FETCH_ALLOW_POST", "false")
    monkeypatch.setenv("WEBREACH_SEARCH_ENABLED", "false")
    async with stdio_client(elicitation_callback=User()) as client:
        (tool,) = (await client.list_tools()).tools
        assert (tool.name, tool.annotations.read_only_hint, tool.annotations.destructive_hint) == (
            "web_fetch",
            True,
            False,
        )
        assert not {"method", "headers", "body"} & tool.input_schema["properties"].keys()
        assert "(bad_argument)" in await fetch(client, site.url(), body="n=1")
        assert "(tool_unavailable)" in text_of(await client.call_tool("web_search", {"query": "tides"}))
    assert site.connections == 0


@pytest.mark.parametrize("era", ERAS)
async def test_a_search_that_asks_again_for_its_second_service_reaches_each_once(sites, era):
    brave, exa, user, sent = serve(sites.add(), "brave"), serve(sites.add(), "exa"), User(), []
    brave.next_reply({"error": "No such plan."}, status=402, times=2)
    user.before_answering = lambda: sent.append((len(brave.requests), len(exa.requests)))
    env = os.environ | brave.environment | exa.environment | {"WEBREACH_SEARCH_PROVIDERS": "brave,exa"}
    async with stdio_client("--mode", "ask", env=env, mode=ERAS[era], elicitation_callback=user) as client:
        text = text_of(await client.call_tool("web_search", {"query": "green tea", "max_results": "2"}))
    assert "https://a.test/green" in page_of(text)
    assert all("green tea" in question.message for question in user.questions)
    assert [*sent, (len(brave.requests), len(exa.requests))] == [(0, 0), (1, 0), (1, 1)]


async def test_a_search_with_more_questions_than_a_client_takes_still_returns_what_was_allowed(sites, site):
    hosts = [sites.add() for _ in range(10)]
    urls = [each.page("/", article("Green tea.")) for each in hosts]
    site.page("/search", {"results": [{"url": url, "title": url, "content": "Tea."} for url in urls]})
    env = os.environ | {"WEBREACH_SEARCH_PROVIDERS": "searxng", "WEBREACH_SEARCH_SEARXNG_URL": site.origin}
    async with stdio_client("--mode", "ask", env=env, elicitation_callback=User()) as client:
        text = text_of(await client.call_tool("web_search", {"query": "tea", "max_results": 10, "read": 10}))
    assert [len(each.requests) for each in (site, *hosts)] == [1] * 10 + [0]
    assert f'add "web_fetch({hosts[-1].authority})"' in text


async def test_in_ask_mode_an_answer_counts_only_for_the_question_that_was_shown(site):
    async with stdio_client("--mode", "ask", elicitation_callback=User()) as client:

        async def attempt(url, **carried):
            return await client.session.call_tool("web_fetch", {"url": url}, allow_input_required=True, **carried)

        shown = site.page("/shown", article("Shown."))
        yes = dict.fromkeys((await attempt(shown)).input_requests, ElicitResult(action="accept"))
        assert (await attempt(site.url("/other"), input_responses=yes, request_state="[1]")).input_requests
        assert site.connections == 0
        assert "Shown." in text_of(await attempt(shown, input_responses=yes))
    assert [seen.path for seen in site.requests] == ["/shown"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process table in /proc")
def test_one_child_converts_page_after_page_and_is_replaced_if_it_dies(site):
    def children():
        tasks = Path(f"/proc/{wire.process.pid}/task")
        return [int(pid) for listing in tasks.glob("*/children") for pid in listing.read_text().split()]

    def read(words):
        wire.fetch(site.page(f"/{words}", article(words)))
        return wire.read()["result"]["content"][0]["text"]

    with running() as wire:
        assert children() == []
        assert "Assam" in read("Assam")
        (worker,) = children()
        assert "Sencha" in read("Sencha")
        assert children() == [worker]
        os.kill(worker, signal.SIGKILL)
        wait_until(lambda: re.search(r"(?s)State:\sZ.*Threads:\s1\n", Path(f"/proc/{worker}/status").read_text()))
        assert "Oolong" in read("Oolong")
        assert "turbohtml" not in Path(f"/proc/{wire.process.pid}/maps").read_text()
