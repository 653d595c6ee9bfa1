"""Convert a body that the caller already has."""

from typing import get_args

from webreach.errors import UsageError
from webreach.extraction.convert import convert
from webreach.extraction.document import Document, TextView
from webreach.policy.destination import with_scheme


def extract(
    body: bytes | str, url: str | None = None, content_type: str | None = None, *, view: TextView = "main"
) -> Document:
    """No network is used. `url` makes links absolute, and `content_type` is the header that came with the body."""
    if not isinstance(body, bytes | bytearray | memoryview | str):
        raise UsageError(f"body must be bytes or text, not {type(body).__name__}. Read the file first.")
    if view not in get_args(TextView):
        raise UsageError(f"view must be one of {', '.join(get_args(TextView))}, not {view!r}.")
    url = with_scheme(url) if url else None
    document = convert(body if isinstance(body, str) else bytes(body), url=url, content_type=content_type, view=view)
    document.require_content()
    return document
