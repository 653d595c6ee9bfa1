"""Runs a conversion in a child process, under a deadline and a memory limit."""

import atexit
import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from webreach import errors
from webreach.extraction.document import Document
from webreach.extraction.job import Job
from webreach.extraction.sniff import describe_size
from webreach.extraction.worker import OUT_OF_MEMORY_STATUS, Message, receive, send

# Starting a worker costs ten times what a page does, so one that did a light job waits a while for the next.
IDLE_SECONDS = 300
MAX_WORKERS = 8
_LIGHT_JOB_CPU_SECONDS = 0.5
_GRACE_SECONDS = 0.1  # for a cancelled job to end by itself, which saves its worker
_POLL_SECONDS = 0.01

_BASE_MEMORY_BYTES = 256 * 2**20
# Zipped XML is tight, and a spreadsheet takes 500 times its size. Its converter refuses expanding files itself.
_MEMORY_PER_BODY_BYTE = {"pdf": 100, "office": 1000, "html": 100, "feed": 100}
_MAX_MEMORY_BYTES = 2048 * 2**20

_START = "import sys; sys.path += sys.argv[1:]; from webreach.extraction.worker import serve; serve({})"
# What an interpreter may need to start. No keys, and no PATH on which a library could find other programs.
_INHERITED = ("SYSTEMROOT", "PYTHONHOME", "PYTHONPYCACHEPREFIX", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_NAMES = {"pdf": "PDF", "office": "document", "html": "page", "feed": "feed"}


class NoWorker(errors.Unreadable):
    """The fault is the system's or the installation's, not the body's."""

    def __init__(self, why: object) -> None:
        super().__init__(
            f"The process that converts documents could not start: {why}. "
            "Check this system's process limits, or restart webreach if it was moved or upgraded."
        )


class _Worker:
    def __init__(self, *, warm: bool) -> None:
        """A `warm` one loads the HTML converter first, so that the loading does not count as a heavy job."""
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-S", "-P", "-c", _START.format(warm), *_import_path()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=environment | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"},
                start_new_session=True,  # Ctrl-C is for the parent to handle
            )
        except OSError as error:
            raise NoWorker(error) from error
        self.reply: Message | None = None

    def begin(self, request: Message) -> threading.Event:
        """The event is set once `reply` is there, or the worker is gone."""
        done = threading.Event()
        try:
            threading.Thread(target=self._exchange, args=(request, done), daemon=True).start()
        except RuntimeError as error:
            raise NoWorker(error) from error
        return done

    def _exchange(self, request: Message, done: threading.Event) -> None:
        assert self.process.stdin and self.process.stdout
        self.reply = None
        try:
            with contextlib.suppress(OSError, ValueError):  # the worker died, or was killed
                send(self.process.stdin, *request)
                self.reply = receive(self.process.stdout)
        finally:
            done.set()

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        self.close_pipes()

    def close_pipes(self) -> None:
        for pipe in (self.process.stdin, self.process.stdout):
            with contextlib.suppress(OSError):
                assert pipe
                pipe.close()


class _Pool:
    def __init__(self) -> None:
        self.slots = threading.Semaphore(MAX_WORKERS)
        self._lock = threading.Lock()
        self._idle: dict[_Worker, float] = {}  # since when, the latest last
        self._busy: set[_Worker] = set()
        self._sweeper: threading.Timer | None = None

    def have_one_ready(self) -> None:
        if not self._idle and not self._busy:
            self.give_back(_Worker(warm=True))

    def take(self, *, warm: bool) -> _Worker:
        with self._lock:
            while self._idle and (last := next(reversed(self._idle))).process.poll() is not None:
                del self._idle[last]  # something killed it as it waited
                last.end()
            worker = self._idle.popitem()[0] if self._idle else _Worker(warm=warm)
            self._busy.add(worker)
        return worker

    def give_back(self, worker: _Worker) -> None:
        worker.reply = None
        with self._lock:
            self._idle[worker] = time.monotonic()
            self._busy.discard(worker)
            if self._sweeper is None:
                self._sweep_later()

    def end(self, worker: _Worker) -> None:
        self._busy.discard(worker)
        worker.end()

    def end_idle(self, for_seconds: float = 0) -> None:
        with self._lock:
            for worker, since in list(self._idle.items()):
                if time.monotonic() - since >= for_seconds:
                    del self._idle[worker]
                    worker.end()
            self._sweeper = None
            if self._idle:
                self._sweep_later()

    def end_all(self) -> None:
        """A busy one would end by itself, but stay a zombie in a container that has no init."""
        for worker in list(self._busy):
            worker.process.kill()
            worker.process.wait()
        self.end_idle()

    def _sweep_later(self) -> None:
        sweeper = threading.Timer(IDLE_SECONDS / 5, self.end_idle, (IDLE_SECONDS,))
        sweeper.daemon = True
        with contextlib.suppress(RuntimeError):  # at the process limit; the next job tries again
            sweeper.start()
            self._sweeper = sweeper

    def disown(self) -> None:
        """After a fork the workers are still the original's, and sharing their pipes would mix up replies."""
        for worker in self._idle:
            worker.close_pipes()
            worker.process.returncode = 0
        _Pool.__init__(self)


_pool = _Pool()
atexit.register(_pool.end_all)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_pool.disown)


def start_a_worker() -> None:
    """Unless one is there already. It loads the HTML converter as it waits."""
    with contextlib.suppress(NoWorker):
        _pool.have_one_ready()


def convert_in_worker(job: Job, body: bytes, timeout_seconds: float, stop: threading.Event | None) -> Document:
    deadline = time.monotonic() + timeout_seconds
    subject = f"{_NAMES[job.kind]} ({describe_size(len(body))})"
    max_memory_bytes = min(_BASE_MEMORY_BYTES + _MEMORY_PER_BODY_BYTE[job.kind] * len(body), _MAX_MEMORY_BYTES)

    def wait(until: Callable[..., bool]) -> None:
        while True:
            if stop is not None and stop.is_set():
                raise errors.WebError("The conversion was cancelled.")
            if time.monotonic() >= deadline:
                raise errors.TimedOut(
                    f"This {subject} was not converted within {timeout_seconds:.3g} s. "
                    "Raise fetch.timeout_seconds, or look for a smaller version."
                )
            if until(timeout=_POLL_SECONDS):
                return

    wait(_pool.slots.acquire)
    try:
        worker, reusable = _pool.take(warm=job.kind == "html"), False
        try:
            header = {"job": job, "timeout_seconds": timeout_seconds, "max_memory_bytes": max_memory_bytes}
            done = worker.begin((header, body))
            if not done.wait(min(_GRACE_SECONDS, timeout_seconds)):
                wait(done.wait)
            if worker.reply is None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    worker.process.wait(1)
                raise _cause_of_death(worker.process.returncode, job, subject, max_memory_bytes)
            reusable = worker.reply[0]["cpu_seconds"] < _LIGHT_JOB_CPU_SECONDS  # or it holds much memory
            return _read_reply(*worker.reply)
        finally:
            if reusable:
                _pool.give_back(worker)
            else:
                _pool.end(worker)
    finally:
        _pool.slots.release()


def _import_path() -> list[str]:
    """Our own import path, less the current directory, where a stranger's file could pose as a module."""
    home = Path(__file__).parents[2]
    excluded = set()
    with contextlib.suppress(OSError):
        excluded = {Path.cwd()} - {home}
    folders = [Path(entry) for entry in sys.path]
    return [str(folder) for folder in [*folders, home] if folder.is_absolute() and folder not in excluded]


def _read_reply(header: dict[str, Any], markdown: bytes) -> Document:
    facts = header.get("document")
    if isinstance(facts, dict):
        facts.update(notes=tuple(facts["notes"]), style_sheets=tuple(facts["style_sheets"]), image=None)
        return Document(markdown.decode(), **facts)
    classes = {kind.__name__: kind for kind in errors.Unreadable.__subclasses__()}
    raise classes.get(str(header["error"]), errors.Unreadable)(header["message"])


def _cause_of_death(status: int | None, job: Job, subject: str, max_memory_bytes: int) -> errors.WebError:
    if status == 1:  # Python's own failure. A job's exceptions come back as replies.
        return NoWorker("it failed to load")
    # Native code aborts or traps when it is refused memory.
    out_of_memory = {OUT_OF_MEMORY_STATUS, -signal.SIGABRT, -signal.SIGILL, -getattr(signal, "SIGTRAP", signal.SIGILL)}
    if status not in out_of_memory:
        advice = "Try again, or try another copy."  # something else may have killed it
        return errors.Unreadable(f"The converter stopped on this {subject}, with status {status}. {advice}")
    limit = f"more than {max_memory_bytes // 2**20:,} MB of memory"
    if job.kind in ("html", "feed"):
        return errors.PageTooComplex(f'Converting this {subject} takes {limit}. Read it with view="raw".')
    return errors.ExpandingDocument(f"This {subject} expands to {limit} and was not read. Look for another version.")
