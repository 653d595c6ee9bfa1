"""In a process of webreach's own, every page is converted in a child."""

import asyncio
import os
import subprocess
import sys
import threading

import pytest

from tests.support.documents import pdf
from tests.support.sites import article
from webreach.errors import Unreadable, WebError
from webreach.extraction import convert as converting
from webreach.extraction import pool as workers
from webreach.fetching.download import Download
from webreach.fetching.snapshot import LARGE_BYTES, Workshop
from webreach.policy.destination import parse_url

PAGE = article("High water is at noon in the café.")


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr(converting, "_every_page_in_workers", True)
    monkeypatch.setattr(workers, "_pool", pool := workers._Pool())
    yield pool
    pool.end_idle()


def test_a_worker_that_was_killed_as_it_waited_is_replaced_and_an_idle_one_ends(pool):
    first = converting.convert(PAGE)
    (killed,) = pool._idle
    killed.process.kill()
    killed.process.wait()
    assert converting.convert(PAGE) == first
    (idle,) = pool._idle
    pool.end_idle(for_seconds=60)
    assert idle.process.poll() is None
    pool.end_idle(for_seconds=0)
    assert idle.process.returncode is not None


@pytest.mark.parametrize("fault", ["no interpreter", "no package"])
def test_where_no_worker_can_start_a_page_is_still_read_and_a_pdf_says_why(pool, monkeypatch, tmp_path, fault):
    if fault == "no interpreter":
        monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    else:
        monkeypatch.setattr(workers, "_import_path", list)
    converting.warm_up()
    assert "at noon in the café" in converting.convert(PAGE).markdown
    with pytest.raises(Unreadable, match="could not start"):
        converting.convert(pdf(["Words."]))


async def test_a_limit_on_threads_is_named(pool, site, make_web, monkeypatch):
    start = threading.Thread.start

    def start_only_the_sites(thread):
        if threading.current_thread() is threading.main_thread():
            raise RuntimeError("can't start new thread")
        start(thread)

    url = site.page("/", PAGE)
    monkeypatch.setattr(threading.Thread, "start", start_only_the_sites)
    assert "at noon" in converting.convert(PAGE).markdown
    with pytest.raises(WebError, match="process limits"):
        await make_web().fetch(url)
    monkeypatch.setattr(threading.Thread, "start", start)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a worker's memory")
def test_a_generous_stack_limit_does_not_use_up_a_workers_memory(tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf(["Words."]))
    line = ["sh", "-c", 'ulimit -s 262144; exec "$0" -m webreach extract a.pdf', sys.executable]
    assert "Words." in subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=60).stdout


@pytest.mark.parametrize(("count", "slow_bytes"), [(3, 1000), (12, LARGE_BYTES // 2), (12, LARGE_BYTES * 2)])
@pytest.mark.parametrize("cores", [1, 64])
async def test_a_burst_of_slow_pages_does_not_hold_up_a_small_one(pool, monkeypatch, count, slow_bytes, cores):
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    monkeypatch.setattr(sys.modules[Workshop.__module__], "TURN_SECONDS", 0.01)
    workshop, finish = Workshop(30), threading.Event()

    def run(size_bytes, work):
        return workshop.run(Download(parse_url("http://a.test/"), 200, None, bytes(size_bytes), "html"), work)

    slow = [asyncio.create_task(run(slow_bytes, finish.wait)) for _ in range(count)]
    await asyncio.sleep(0)
    try:
        assert await asyncio.wait_for(run(50_000, lambda: "read"), 10) == "read"
    finally:
        finish.set()
        await asyncio.gather(*slow)
