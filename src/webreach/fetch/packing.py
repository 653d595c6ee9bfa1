"""A snapshot as JSON and plain bytes, so that nothing read back from a shared store can run."""

import json
from dataclasses import replace
from io import BytesIO
from typing import Any, get_args

from webreach.errors import BadUrl
from webreach.extract.document import Document, Image
from webreach.extract.kinds import Kind
from webreach.fetch.browser.permission import Resource
from webreach.fetch.browser.rendered import RenderedSnapshot, Rendering
from webreach.fetch.download import Download
from webreach.fetch.snapshot import Snapshot
from webreach.policy.destination import parse_url
from webreach.policy.request import Request

DAMAGE = (ValueError, TypeError, LookupError, AttributeError, RecursionError, BadUrl)
"""What reading an entry raises when it is not one of ours."""


def pack(snapshot: Snapshot) -> tuple[bytes, bytes]:
    """The facts about a readable snapshot, and its bodies one after another."""
    main, bodies = snapshot.main, [snapshot.download.body]
    assert isinstance(main, Document)
    document = main.to_fields()
    if main.image:
        document["image"] = [main.image.media_type, len(main.image.data)]
        bodies.append(main.image.data)
    facts = {
        "download": _describe(snapshot.download),
        "sheets": snapshot.download.sheets,
        "document": document,
        "notes": snapshot.notes,
        "source": snapshot.source,
    }
    if isinstance(snapshot, RenderedSnapshot):
        facts["shown"] = _describe(snapshot.rendering.shown)
        bodies.append(snapshot.rendering.shown.body)
        # Rules judge a request by its address and method. A script's headers and body may hold its tokens.
        facts["decided"] = [
            [each.request.to.url, each.request.method, each.is_own, was_permitted]
            for each, was_permitted in snapshot.rendering.decided.items()
        ]
    return json.dumps(facts).encode(), b"".join(bodies)


def unpack(packed: bytes, data: bytes) -> Snapshot:
    facts, bodies = json.loads(packed), BytesIO(data)
    download, notes = _download(facts["download"], bodies), tuple(facts["notes"])
    download = replace(download, sheets=facts["sheets"] and {url: str(css) for url, css in facts["sheets"].items()})
    main = Document(**facts["document"])
    if not isinstance(main.markdown, str) or not isinstance(main.anchors, dict):
        raise ValueError("not a document")
    image = facts["document"]["image"]
    main = replace(main, notes=tuple(main.notes), image=image and Image(_take(bodies, image[1]), image[0]))
    if "shown" in facts:
        decided = {Resource(Request(parse_url(url), verb), own): was for url, verb, own, was in facts["decided"]}
        snapshot: Snapshot = RenderedSnapshot(
            download, Rendering(_download(facts["shown"], bodies), main, notes, decided)
        )
    else:
        snapshot = Snapshot(download, main, notes=notes, source=facts["source"])
    return snapshot


def _describe(download: Download) -> list[Any]:
    return [download.to.url, download.status, download.content_type, download.kind, len(download.body)]


def _download(described: list[Any], bodies: BytesIO) -> Download:
    url, status, content_type, kind, size = described
    if kind not in get_args(Kind):
        raise ValueError("not a download")
    return Download(parse_url(url), status, content_type, _take(bodies, size), kind)


def _take(bodies: BytesIO, size: int) -> bytes:
    if len(body := bodies.read(size)) != size:
        raise ValueError("cut short")
    return body
