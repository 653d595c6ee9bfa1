"""What the next part of a cached page costs over each transport, and with Redis well, hanging and dead.

    python -m benchmarks.gateway PAGE.html

The page must be longer than two parts. Needs redis-server, and Linux: the servers' CPU time is read from /proc.
"""

import argparse
import asyncio
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import AsyncExitStack, closing, contextmanager
from pathlib import Path
from statistics import median

from mcp import Client, StdioServerParameters

from benchmarks.loopback import child_running, serving
from tests.support.mcp_client import Gateway

SERVER = [sys.executable, "-m", "webreach", "mcp", "--allow-private", "127.0.0.1", "--render", "never"]
CALLS = 500
AT_ONCE = 100
PART_CHARS = 5000


@contextmanager
def running(line: list[str], **options) -> Iterator[subprocess.Popen]:
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def gateway(log: Path, env: dict[str, str]) -> Iterator[tuple[str, int]]:
    with closing(Gateway(log, "--render", "never", env=env)) as server:
        yield server.url, server.process.pid


def cpu_seconds(pid: int) -> float:
    return sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


async def read(client: Client, url: str, start_index: int = 0) -> str:
    result = await client.call_tool("web_fetch", {"url": url, "start_index": start_index, "max_chars": PART_CHARS})
    assert not result.is_error, result.content[0].text
    return result.content[0].text


async def next_part(label: str, client: Client, pid: int, url: str) -> None:
    start_index = int(re.findall(r"start_index=(\d+)", await read(client, url))[-1])
    before, seconds = cpu_seconds(pid), []
    for _ in range(CALLS):
        started = time.perf_counter()
        await read(client, url, start_index)
        seconds.append(time.perf_counter() - started)
    print(f"| {label} | {1000 * median(seconds):.1f} | {1000 * (cpu_seconds(pid) - before) / CALLS:.1f} |")


async def measure(url: str, folder: Path) -> None:
    env = os.environ | {"WEBREACH_HOME": str(folder)}
    print("| The next part | Round trip, median ms | Server CPU, ms |\n|---|--:|--:|")
    for era, mode in (("2026", "auto"), ("2025", "legacy")):
        async with Client(StdioServerParameters(command=SERVER[0], args=SERVER[1:], env=env), mode=mode) as client:
            await next_part(f"stdio, {era}", client, int(child_running("--allow-private")), url)
        with gateway(folder / "log", env) as (address, pid):
            async with Client(address, mode=mode) as client:
                await next_part(f"HTTP, {era}", client, pid, url)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    env["WEBREACH_REDIS_URL"] = f"redis://127.0.0.1:{port}"
    async with AsyncExitStack() as stack:
        redis = stack.enter_context(running(["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]))
        address, pid = stack.enter_context(gateway(folder / "log", env))
        client = await stack.enter_async_context(Client(address))
        await next_part("HTTP, 2026, Redis well", client, pid, url)
        await asyncio.gather(*(read(client, f"{url}?{number}") for number in range(AT_ONCE)))
        events = Counter(json.loads(line)["event"] for line in (folder / "log").read_text().splitlines())
        for state, number in (("hanging", signal.SIGSTOP), ("dead", signal.SIGKILL)):
            redis.send_signal(number)
            await next_part(f"HTTP, 2026, Redis {state}", client, pid, url)
    print(f"\nWith {AT_ONCE} new pages at once, a sound Redis was taken for down {events['redis_down']} times.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("page", type=Path)
    body = parser.parse_args().page.read_bytes()
    with serving(lambda site: site.page("/page", body)) as origin, tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(f"{origin}/page", Path(folder)))


if __name__ == "__main__":
    main()
