"""The tests' web server in a process of its own, so that serving never competes with the client for the GIL."""

import multiprocessing
import re
import resource
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.sites import Site


@contextmanager
def serving(build: Callable[[Site], object]) -> Iterator[str]:
    """`build` adds the routes. Yields the origin."""

    def serve() -> None:
        site = Site()
        build(site)
        origins.put(site.origin)
        site.closed.wait()

    context = multiprocessing.get_context("fork")
    origins = context.SimpleQueue()
    process = context.Process(target=serve, daemon=True)
    process.start()
    try:
        yield origins.get()
    finally:
        process.kill()
        process.join()


def children(pid: int | str = "self") -> list[str]:
    tasks = list(Path(f"/proc/{pid}/task").iterdir())
    return [child for task in tasks if task.exists() for child in (task / "children").read_text().split()]


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def child_running(word: str) -> str:
    return next(pid for pid in children() if word.encode() in Path(f"/proc/{pid}/cmdline").read_bytes())


def resident_mb(pid: int | str) -> float:
    """Of a process and its children. A page that they share counts once for each."""
    own = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return (int(own[1]) / 1024 if own else 0) + sum(map(resident_mb, children(pid)))


def footprint(pid: int | str) -> dict[str, float]:
    status = Path(f"/proc/{pid}/status").read_text()
    return {
        "MB": round(resident_mb(pid)),
        "threads": int(re.search(r"Threads:\s*(\d+)", status)[1]),
        "files and sockets": len(list(Path(f"/proc/{pid}/fd").iterdir())),
        "children": len(children(pid)),
    }
