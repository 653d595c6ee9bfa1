"""A page's table of contents, with offsets and sizes."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from webreach.passages.paging import part_end
from webreach.passages.structure import Heading, Structure, label

_LEGEND = "[start_index] heading (size in characters)\n"
_REST_LEGEND = "Further on, as [start_index] heading (size):\n"
_MAX_REST_CHARS = 1200
_MIN_REST_CHARS = 120
_MIN_STRETCH_CHARS = 2000
_MAX_STRETCHES = 40
_OPENING_CHARS = 60


class _OutlineEntry(NamedTuple):
    start: int
    end: int
    depth: int
    heading: Heading | None
    """None for a PDF page or a stretch of text, which its opening words stand for."""


class Outline:
    def __init__(self, structure: Structure) -> None:
        self._structure = structure
        self._entries = sorted(_entries(structure), key=lambda entry: (entry.start, entry.depth))
        self._starts = [entry.start for entry in self._entries]
        self._by_importance = sorted(self._entries, key=lambda entry: (entry.depth, entry.start - entry.end))
        self._whole: str | None = None

    @property
    def size_bytes(self) -> int:
        return 150 * len(self._entries) + 2 * len(self._whole or "")

    def text(self) -> str:
        if self._whole is None:
            self._whole = _LEGEND + "".join(map(self._line, self._entries)) if self._entries else ""
        return self._whole

    def shortened(self, max_chars: int) -> tuple[str, int] | None:
        """The outline without its deepest entries, and their number. None if even its top level is too long."""
        lines = self._most_important(0, max_chars - len(_LEGEND))
        # A lone title is no outline: the top level is the first with several entries.
        by_depth = Counter(entry.depth for entry in self._entries)
        top = min((depth for depth, entries in by_depth.items() if entries > 1), default=max(by_depth))
        if len(lines) < sum(entries for depth, entries in by_depth.items() if depth <= top):
            return None
        return _LEGEND + "".join(lines), len(self._entries) - len(lines)

    def first_part(self, max_chars: int) -> tuple[int, str]:
        """Where the first part of a long page ends, and an outline of the rest that fits beside it."""
        room = min(max_chars // 8, _MAX_REST_CHARS)
        if room >= _MIN_REST_CHARS:
            end = part_end(self._structure, 0, max_chars - room)
            if lines := self._most_important(end, room - len(_REST_LEGEND)):
                return end, _REST_LEGEND + "".join(lines)
        return part_end(self._structure, 0, max_chars), ""

    def _most_important(self, start: int, max_chars: int) -> list[str]:
        """The lines from `start` on that fit, in page order: shallow before deep, and then large before small."""
        chosen = []
        if bisect_left(self._starts, start) < len(self._starts):
            for entry in self._by_importance:
                if entry.start >= start:
                    line = self._line(entry)
                    max_chars -= len(line)
                    if max_chars < 0:
                        break
                    chosen.append((entry.start, entry.depth, line))
        return [line for _, _, line in sorted(chosen)]

    def _line(self, entry: _OutlineEntry) -> str:
        structure = self._structure
        page = structure.page_at(entry.start)
        if entry.heading:
            name = f"{'#' * entry.heading.level} {label(structure.title(entry.start, entry.heading.line_end))}"
        else:
            start = structure.line_around(entry.start, 100)[1] if page else entry.start  # after the page's marker
            name = label(structure.title(start, min(entry.end, start + 500)), _OPENING_CHARS)
        return f"[{entry.start}] {name} ({entry.end - entry.start}{f', page {page}' if page else ''})\n"


def _entries(structure: Structure) -> Iterator[_OutlineEntry]:
    size = len(structure.text)
    depths: dict[int, int] = {}
    for heading in structure.headings:
        depths[heading.start] = depths[heading.parent.start] + 1 if heading.parent else 0
        yield _OutlineEntry(heading.start, heading.section_end, depths[heading.start], heading)
    # Where headings leave most of the page unmapped, PDF pages or even stretches stand in for them.
    for start, end in pairwise([0, *structure.heading_starts, size]):
        if end - start > size // 2 and (end - start > 2 * _MIN_STRETCH_CHARS or start not in depths):
            starts = [page for page in structure.page_starts if start <= page < end] or _stretches(
                structure, start, end
            )
            for low, high in pairwise([*starts, end]):
                if low not in depths:
                    yield _OutlineEntry(low, high, depths.get(start, -1) + 1, None)


def _stretches(structure: Structure, start: int, end: int) -> Sequence[int]:
    step = max(_MIN_STRETCH_CHARS, (end - start) // _MAX_STRETCHES)
    starts = [start]
    while starts[-1] + step < end:
        starts.append(part_end(structure, starts[-1], step))
    return starts
