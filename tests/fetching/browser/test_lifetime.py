"""Starting, losing and closing the browser. Each test here launches one of its own."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.fetching.browser.apps import TEXT, app, paths
from tests.support.sites import article
from webreach import Settings, Web
from webreach.errors import MissingExtra, RenderFailed, ScriptShell
from webreach.fetching.browser import chromium
from webreach.fetching.browser.locate import find_browser

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="Processes are inspected through /proc.")


def new_web(**fetch):
    return Web(Settings(fetch={"allow_private": ["127.0.0.1"], **fetch}))


@pytest.fixture
def launcher(browser_path, tmp_path):
    """Stands for the browser, and writes down each launch's process id, arguments and environment."""
    script = tmp_path / "chromium"
    script.write_text(
        f'#!/bin/sh\necho $$ >> {tmp_path}/pids\necho "$@" > {tmp_path}/arguments\nenv > {tmp_path}/environment\n'
        f'exec "{browser_path}" "$@"\n'
    )
    script.chmod(0o755)
    return script


def launched(launcher):
    return [int(line) for line in launcher.with_name("pids").read_text().split()]


def alive_in_group(leader):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, group = stat.read_text().rpartition(")")[2].split()[:3]
            found += [stat.parent.name] if int(group) == leader and state != "Z" else []
    return found


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.02)


@needs_proc
async def test_the_browser_is_reused_replaced_after_a_crash_and_gone_at_the_end(site, launcher, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "a-key-of-some-length")
    url = site.page("/", app(f"show('{TEXT}')"))
    site.route("/never", lambda exchange: exchange.pause(60))
    waits = site.page("/waits", app("show(await get('/never'))"))
    async with new_web(browser_path=str(launcher)) as web:
        pages = await asyncio.gather(web.fetch(url), web.fetch(url + "?again"))
        assert all(TEXT in page.markdown for page in pages)
        (first,) = launched(launcher)
        doomed = asyncio.create_task(web.fetch(waits))
        await until(lambda: "/never" in paths(site))
        os.kill(first, signal.SIGKILL)
        with pytest.raises(RenderFailed, match="crashed"):
            await doomed
        assert TEXT in (await web.fetch(url, refresh=True)).markdown
        _, second = launched(launcher)
        assert alive_in_group(second)
    await until(lambda: not alive_in_group(first) and not alive_in_group(second))
    assert "a-key-of-some-length" not in launcher.with_name("environment").read_text()
    assert ("--no-sandbox" in launcher.with_name("arguments").read_text()) is (os.geteuid() == 0)


@needs_proc
async def test_no_other_program_is_started_and_an_idle_browser_is_closed(site, launcher, tmp_path, monkeypatch):
    monkeypatch.setattr(chromium, "IDLE_SECONDS", 0.05)
    for opener in ("xdg-open", "xdg-email"):
        (tmp_path / opener).write_text(f"#!/bin/sh\ntouch {tmp_path}/opened\n")
        (tmp_path / opener).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    site.redirect("/mail", "mailto:a@harbour.test")
    script = """add('<iframe src=mailto:a@harbour.test></iframe><iframe src=/mail></iframe>');
        location = 'mailto:a@harbour.test'; await pause(300); show('Still here, after all.')"""
    async with new_web(browser_path=str(launcher)) as web:
        assert "Still here" in (await web.fetch(site.page("/", app(script)))).markdown
        await until(lambda: not alive_in_group(*launched(launcher)))
    assert not (tmp_path / "opened").exists()


@needs_proc
async def test_the_sandbox_is_kept_for_other_users_and_a_failed_start_is_named(site, launcher, monkeypatch):
    launcher.write_text(launcher.read_text().rpartition("exec")[0] + "exit 1\n")
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    async with new_web(browser_path=str(launcher), render="always") as web:
        with pytest.raises(RenderFailed, match=r"fetch\.browser_path"):
            await web.fetch(site.page("/", app("")))
        page = await web.fetch(site.page("/static", article(TEXT)))
    assert TEXT in page.markdown
    assert "could not render" in page.notes[0]
    assert "--no-sandbox" not in launcher.with_name("arguments").read_text()


async def test_without_a_browser_the_failure_says_how_to_get_one(site, tmp_path):
    url, missing = site.page("/", app("")), str(tmp_path / "absent")
    async with new_web(browser_path=missing) as web:
        with pytest.raises(ScriptShell, match=r"correct fetch\.browser_path"):
            await web.fetch(url)
        assert "<script>" in (await web.fetch(url, view="raw")).markdown
    async with new_web(browser_path=missing, render="always") as web:
        with pytest.raises(MissingExtra, match=r"correct fetch\.browser_path"):
            await web.fetch(url)
    async with new_web(render="never") as web:
        with pytest.raises(ScriptShell, match=r"set fetch\.render"):
            await web.fetch(url)


def test_playwright_is_neither_needed_nor_loaded_until_a_page_is_rendered(site):
    program = f"""
import sys, webreach
settings = webreach.Settings(fetch={{"allow_private": ["127.0.0.1"]}})
webreach.fetch({site.page("/", article(TEXT))!r}, settings=settings)
assert "playwright" not in sys.modules
sys.modules["playwright"] = None
webreach.fetch({site.page("/shell", app(""))!r}, settings=settings)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert "ScriptShell" in result.stderr
    assert 'pip install ".[browser]"' in result.stderr


def test_a_program_in_the_current_folder_is_never_taken_for_the_browser(tmp_path, monkeypatch):
    (tmp_path / "chromium").touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", ".")
    assert find_browser(Settings()) != "./chromium"
