"""From a body of any kind to a Document. Each converter loads on first use."""

import os
import threading
from collections.abc import Mapping
from functools import cache

from webreach.errors import UsageError
from webreach.extraction.document import Document, TextView
from webreach.extraction.job import Job, load_html_converter, run
from webreach.extraction.sniff import SNIFF_BYTES, sniff, unsupported_type

# Markup beyond this is converted in a child, which can be killed at the deadline and gives its memory back.
MAX_IN_PROCESS_BYTES = {"html": 2_000_000, "feed": 500_000}

_every_page_in_workers = False


def convert_every_page_in_workers() -> None:
    """For a process that is webreach's own. Pages then use other cores, and never hold up its event loop.

    The library does not, because `sys.executable` is no Python in a program that is frozen or embeds one.
    """
    global _every_page_in_workers
    _every_page_in_workers = True


def pages_at_once() -> int:
    """How many conversions gain from running together. Under the GIL, that is one."""
    return min(max((os.cpu_count() or 1) - 1, 1), 4) if _every_page_in_workers else 1


def warm_up() -> None:
    """Start loading the HTML converter, which takes about as long as a download."""
    if _every_page_in_workers:
        from webreach.extraction.pool import start_a_worker

        start_a_worker()
    else:
        _load_in_background()


@cache
def _load_in_background() -> None:
    # Not a daemon: a thread that is stopped in the middle of an import can crash the process as it ends.
    threading.Thread(target=load_html_converter, name="webreach-warm-up").start()


def convert(
    body: bytes | str,
    *,
    url: str | None = None,
    content_type: str | None = None,
    view: TextView = "main",
    sheets: Mapping[str, str] | None = None,
    timeout_seconds: float = 30,
    stop: threading.Event | None = None,
) -> Document:
    """Blocks, and may run on any thread. `timeout_seconds` and `stop` end a conversion that runs in a child.

    `sheets` is the CSS, by URL, of the `style_sheets` that an earlier conversion of this body asked for. The result
    then lists those that are still missing, which include what the given ones import.
    """
    if isinstance(body, str):
        body = body.removeprefix("\ufeff").encode("utf-8", "replace")
        content_type = f"{(content_type or '').partition(';')[0]}; charset=utf-8"
    kind = sniff(body[:SNIFF_BYTES], content_type, url)
    if kind == "binary":
        raise unsupported_type(content_type, len(body))
    if kind == "image":
        from webreach.extraction.formats.image import convert_image

        return convert_image(body)
    if kind in ("pdf", "office") and view == "raw":
        raise UsageError('This is a PDF or Office document, which has no raw text. Read it with view="main".')
    job = Job(kind, content_type, url, view, None if sheets is None else dict(sheets))
    needs_worker = kind in ("pdf", "office") or len(body) > MAX_IN_PROCESS_BYTES.get(kind, len(body))
    if view != "raw" and (needs_worker or (kind == "html" and _every_page_in_workers)):
        from webreach.extraction.pool import NoWorker, convert_in_worker

        try:
            return convert_in_worker(job, body, timeout_seconds, stop)
        except NoWorker:  # an ordinary page is then converted here, as in the library
            if needs_worker:
                raise
    return run(job, body)
