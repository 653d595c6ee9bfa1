import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.documents import pdf, slow_pdf
from webreach.errors import TimedOut, WebError
from webreach.extraction.convert import MAX_IN_PROCESS_BYTES, convert

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads the process table in /proc")

READ = (
    "import pathlib; from webreach.extraction.convert import convert\n"
    "print(convert(pathlib.Path('a.pdf').read_bytes()).markdown, flush=True)"
)


def children(pid):
    return {int(child) for task in Path(f"/proc/{pid}/task").glob("*/children") for child in read(task).split()}


def read(path):
    try:
        return Path(path).read_text()
    except OSError:
        return ""


def is_running(pid):
    return read(f"/proc/{pid}/stat").rpartition(") ")[2][:1] not in ("", "Z")


def eventually(condition):
    deadline = time.monotonic() + 10
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def test_simultaneous_conversions_each_get_their_own_text():
    with ThreadPoolExecutor(8) as threads:
        documents = list(threads.map(lambda n: convert(pdf([f"File {n}."])), range(24)))
    assert [document.markdown for document in documents] == [f"[page 1]\n\nFile {n}." for n in range(24)]


def test_a_slow_document_ends_at_the_deadline():
    with pytest.raises(TimedOut, match="timeout_seconds"):
        convert(slow_pdf(), timeout_seconds=0.1)


@needs_proc
def test_stopping_kills_the_worker():
    convert(pdf(["Words."]))
    before, stop = children(os.getpid()), threading.Event()
    threading.Timer(0.1, stop.set).start()
    with pytest.raises(WebError, match="cancelled"):
        convert(slow_pdf(), stop=stop)
    assert children(os.getpid()) < before


def test_a_very_large_page_gives_the_same_document_and_obeys_the_deadline():
    page = "<title>Tides</title><h1 id='top'>Tides</h1><p>High water is at noon in the café.</p><!--{}-->"
    large = page.format(" " * MAX_IN_PROCESS_BYTES["html"])
    assert convert(large, url="https://a.test/") == convert(page.format(""), url="https://a.test/")
    with pytest.raises(TimedOut):
        convert(large, timeout_seconds=0.001)


def test_a_script_without_a_main_guard_works_beside_a_strangers_modules(tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf(["Words."]))
    (tmp_path / "pypdfium2.py").write_text("raise SystemExit")
    result = subprocess.run([sys.executable, "-X", "dev", "-c", READ], cwd=tmp_path, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("[page 1]\n\nWords.\n", "")


@needs_proc
def test_a_worker_has_none_of_our_keys_and_dies_with_its_parent(tmp_path):
    (tmp_path / "a.pdf").write_bytes(slow_pdf(20_000))
    environment = os.environ | {"BRAVE_API_KEY": "not-a-real-key"}
    with subprocess.Popen([sys.executable, "-c", READ], cwd=tmp_path, env=environment) as parent:
        try:
            (worker,) = eventually(lambda: children(parent.pid))
            eventually(lambda: "pdfium" in read(f"/proc/{worker}/maps"))
            assert "not-a-real-key" not in Path(f"/proc/{worker}/environ").read_text()
        finally:
            parent.kill()
    eventually(lambda: not is_running(worker))


@needs_proc
def test_a_process_that_ends_during_a_conversion_leaves_no_zombie(tmp_path):
    (tmp_path / "a.pdf").write_bytes(slow_pdf(20_000))
    script = f"import threading; threading.Thread(target=exec, args=({READ!r}, {{}}), daemon=True).start(); input()"
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stdin=subprocess.PIPE) as parent:
        (worker,) = eventually(lambda: children(parent.pid))
        eventually(lambda: "pdfium" in read(f"/proc/{worker}/maps"))
        parent.communicate(b"\n")
    assert not Path(f"/proc/{worker}").exists()


@needs_proc
def test_a_forked_process_does_not_share_its_parents_worker(tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf(["Words."]))
    script = f"import os\n{READ}\nif os.fork(): os.wait()\n{READ}"
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert result.stdout.count("Words.") == 3
