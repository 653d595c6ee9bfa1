"""The official MCP client, talking to real `webreach mcp` processes."""

import asyncio
import json
import os
import re
import subprocess
import sys
import time
from contextlib import asynccontextmanager
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult

ERAS = {"2026": "auto", "2025": "legacy"}
"""The client's `mode` for each era of the protocol."""

SERVER = [sys.executable, "-m", "webreach", "mcp", "--allow-private", "127.0.0.1"]


def stdio_client(*flags, env=None, **options):
    return Client(
        StdioServerParameters(command=SERVER[0], args=[*SERVER[1:], *flags], env=env or dict(os.environ)), **options
    )


@asynccontextmanager
async def http_client(url, token=None, *, headers=(), cookies=True, **options):
    """With `cookies=False` it forgets them, as clients built on Node's fetch do."""
    jar = CookieJar(None if cookies else DefaultCookiePolicy(allowed_domains=[]))
    headers = {**dict(headers), **({"Authorization": f"Bearer {token}"} if token else {})}
    # Without verify=False each client would spend 30 ms loading authorities that plain http never needs.
    async with (
        httpx2.AsyncClient(headers=headers, cookies=jar, timeout=60, verify=False, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        yield client


class Gateway:
    """A `webreach mcp --http` process on a free loopback port. Its log goes to `log_file`."""

    def __init__(self, log_file, *flags, env):
        self.log_file = log_file
        with log_file.open("wb") as log:
            line = [*SERVER, "--http", "--port", "0", *flags]
            self.process = subprocess.Popen(line, env=env, cwd=log_file.parent, stdout=log, stderr=log)

    @property
    def url(self):
        wait_until(lambda: self.events("listening") or self.process.poll() is not None)
        assert self.events("listening"), self.log_file.read_text()
        return self.events("listening")[0]["url"]

    @property
    def origin(self):
        return self.url.removesuffix("/mcp")

    def events(self, *names):
        lines = [json.loads(line) for line in self.log_file.read_text().split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if line["event"] in names]

    def client(self, token=None, **options):
        return http_client(self.url, token, **options)

    def close(self):
        self.process.kill()
        self.process.wait()


class User:
    """An elicitation callback that gives `answer`, and keeps the questions."""

    def __init__(self, answer="once"):
        self.answer, self.questions, self.before_answering = answer, [], lambda: None

    async def __call__(self, context, question):
        self.questions.append(question)
        self.before_answering()
        if self.answer in ("decline", "cancel"):
            return ElicitResult(action=self.answer)
        return ElicitResult(action="accept", content={"session": True} if self.answer == "session" else {})


def text_of(result):
    return "\n".join(block.text for block in result.content if block.type == "text")


async def fetch(client, url, **arguments):
    return text_of(await client.call_tool("web_fetch", {"url": url, **arguments}))


async def post(client, url, body, **arguments):
    return text_of(await client.call_tool("web_post", {"url": url, "body": body, **arguments}))


def page_of(text):
    """What stands inside the untrusted boundary."""
    inside = re.search(r"<(web-\w+)>\n(.*)\n</\1>", text, re.DOTALL)
    assert inside, text
    return inside[2]


def next_index(text):
    found = re.search(r"To continue, use start_index=(\d+)\.\Z", text)
    return found and int(found[1])


def wait_until(condition, seconds=30):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "It never happened."
        time.sleep(0.01)


async def until(condition):
    await asyncio.to_thread(wait_until, condition)
