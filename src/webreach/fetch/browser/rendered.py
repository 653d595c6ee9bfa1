"""A page as the browser showed it."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import NamedTuple

from webreach.errors import ScriptShell, Unreadable
from webreach.extract.document import Document, TextView
from webreach.fetch.browser.permission import Resource
from webreach.fetch.download import Download
from webreach.fetch.snapshot import Snapshot, convert_download
from webreach.fetch.trip import Trip, likeness
from webreach.passages.reader import Reader
from webreach.policy.request import Request

MAX_POSTS_ASKED = 8

Convert = Callable[[Download], Awaitable[Document | Unreadable]]


class Rendering(NamedTuple):
    shown: Download
    """The HTML that the scripts built."""
    main: Document | Unreadable
    notes: tuple[str, ...]
    decided: Mapping[Resource, bool]


class RenderedSnapshot(Snapshot):
    """The raw view stays the downloaded body. The others come from what was shown."""

    def __init__(self, download: Download, rendering: Rendering) -> None:
        super().__init__(download, rendering.main, notes=rendering.notes)
        self.rendering = rendering
        self._extra_bytes = len(rendering.shown.body) + sum(map(_size_bytes, rendering.decided))
        self.reader = Reader(partial(_load, self.download, self._loader(rendering.shown, rendering.main)))

    @property
    def size_bytes(self) -> int:
        return super().size_bytes + self._extra_bytes

    def sheets_wanted(self, view: TextView) -> tuple[str, ...]:
        return ()  # the browser has applied them

    def suits(self, trip: Trip) -> bool:
        """Whether this reader's rules would have let through just the same requests."""
        return all(resource.is_permitted(trip) == was for resource, was in self.rendering.decided.items())

    def posts_wanted(self, trip: Trip) -> list[Request]:
        """If the page stayed without content: the POSTs that it lacked a yes for, those to its own site first."""
        held = [each for each in self.rendering.decided if isinstance(self.main, ScriptShell) and each.needs_yes(trip)]
        held.sort(key=lambda each: (not each.is_own, likeness(each.request)))
        return list({likeness(each.request): each.request for each in held}.values())[:MAX_POSTS_ASKED]


def is_empty(main: Document | Unreadable) -> bool:
    return isinstance(main, Document) and (main.obstacle == "script_shell" or not main.markdown.strip())


def _load(download: Download, from_shown: Callable[[TextView], Document], view: TextView) -> Document:
    return convert_download(download, view) if view == "raw" else from_shown(view)


def _size_bytes(resource: Resource) -> int:
    request = resource.request
    return 500 + len(request.to.target) + len(request.body or b"") + sum(120 + len(v) for _, v in request.headers)
