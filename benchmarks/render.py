"""Time script-built pages through webreach, against Playwright used as usual: a fresh context, then network idle.

    python -m benchmarks.render [--runs N] [FOLDER...]

A FOLDER is a built single-page application with an index.html. Both sides reuse a warm browser. The peer only returns
HTML; webreach's time includes its policy checks and the conversion to Markdown. Calls come half a second
apart, in which webreach opens its next blank page.
"""

import argparse
import asyncio
import os
import tempfile
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from playwright.async_api import async_playwright

from webreach import Settings, Web
from webreach.fetching.browser.chromium import NO_NETWORK
from webreach.fetching.browser.locate import find_browser

SHELL = '<!doctype html><title>App</title><div id="root"></div><script type="module">{}</script>'
FILL = (
    "root.innerHTML = '<h1>Tides</h1>' + Array.from({{length: {}}}, (_, n) => "
    "`<p>High water number ${{n}} is at noon, <b>weather</b> permitting, and lasts an hour.</p>`).join('');"
)
PEER_PATIENCE_MS = 5000


class Files(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        pass


def write_pages(root: Path) -> dict[str, Path]:
    load = "await (await fetch('data.json')).json();"
    scripts = {
        "small": load + FILL.format(20),
        "40 modules": "await Promise.all(Array.from({length: 40}, (_, n) => import(`./m.js?${n}`)));" + FILL.format(20),
        "1,000 paragraphs": load + FILL.format(1000),
        "10,000 paragraphs": load + FILL.format(10_000),
        "polling": FILL.format(20) + "setInterval(() => fetch('data.json').then((r) => r.json()), 100);",
    }
    for name, script in scripts.items():
        (root / name).mkdir()
        (root / name / "index.html").write_text(SHELL.format(script))
        (root / name / "data.json").write_text("{}")
        (root / name / "m.js").write_text("export default 1;" + "// padding\n" * 2000)
    return {name: root / name for name in scripts}


async def compare(folders: dict[str, Path], runs: int) -> None:
    settings = Settings(fetch={"allow_private": ["127.0.0.1"]})
    async with Web(settings) as web, async_playwright() as driver:
        print("| Page | Characters | webreach, ms | Playwright, ms | Times as fast |\n|---|--:|--:|--:|--:|")
        for name, folder in folders.items():
            server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=str(folder)))
            threading.Thread(target=server.serve_forever, daemon=True).start()
            address = f"127.0.0.1:{server.server_port}"
            # The peer's browser can reach this one server, and nothing else.
            exceptions = [f"{NO_NETWORK[0]}, EXCLUDE 127.0.0.1", f"--proxy-bypass-list=<-loopback>;{address}"]
            browser = await driver.chromium.launch(
                executable_path=find_browser(settings),
                args=[*NO_NETWORK, *exceptions],
                chromium_sandbox=os.geteuid() != 0,
            )
            ours, theirs = [], []
            for _ in range(runs + 1):
                began = time.perf_counter()
                page = await web.fetch(f"http://{address}/", refresh=True)
                ours.append(time.perf_counter() - began)
                await asyncio.sleep(0.5)  # so that neither side is timed during the other's tidying up
                theirs.append(await time_peer(browser, f"http://{address}/"))
                await asyncio.sleep(0.5)
            mine, peer = median(ours[1:]) * 1000, median(theirs[1:]) * 1000
            verdict = f"{peer:.0f} | {peer / mine:.1f}" if peer < PEER_PATIENCE_MS else "never idle |"
            print(f"| {name} | {page.total_chars:,} | {mine:.0f} | {verdict} |", flush=True)
            await browser.close()
            server.shutdown()


async def time_peer(browser, url: str) -> float:
    from playwright.async_api import TimeoutError as NeverIdle

    began = time.perf_counter()
    async with await browser.new_context() as context:
        page = await context.new_page()
        try:
            await page.goto(url, wait_until="networkidle", timeout=PEER_PATIENCE_MS)
        except NeverIdle:
            return float("inf")
        await page.content()
        return time.perf_counter() - began


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        chosen = {folder.name: folder for folder in arguments.folders} or write_pages(Path(scratch))
        asyncio.run(compare(chosen, arguments.runs))
