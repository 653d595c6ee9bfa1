"""A text cut into chunks of about a sentence: what `find` searches, scores and builds passages from."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise

from webreach.passages.find.context import PageContext
from webreach.passages.markup import LINK_TARGET, LINK_TEXT
from webreach.passages.paging import break_before

Span = tuple[int, int]

_MIN_CHUNK_CHARS = 60
_MAX_CHUNK_CHARS = 400
_MIN_GROUP_CHARS = 120
_MAX_GROUP_CHARS = 1500
_MAX_SHORT_CHUNKS = 200_000  # past this, short blocks are joined, which bounds memory

_BLANK_LINES = re.compile(r"\n[ \t\r>]*+\n(?>(?:[ \t\r]*+\n)*)")
_INK = re.compile(r"\S")
# A full stop after a lone letter or a short number is an initial or an ordinal. Thai ends a sentence with a space.
_SENTENCE_END = re.compile(
    r"""[.!?।؟。！？\n\u0e01-\u0e5b](?:
        (?<=[。！？])[”」』）]*
      | (?<=[\u0e01-\u0e5b])[ ](?=[\u0e01-\u0e5b])
      | (?<=\n)(?=[ ]*+(?:[-*+][ ]|\||\d+[.)][ ]))
      | (?<=[.!?।؟])(?<!\b\w\.)(?<!\b\d\d\.)[)"”»*]*+(?:[ ]*\r?\n|[ ]++)(?![a-z]))""",
    re.VERBOSE,
)
_LINK = re.compile(rf"\[{LINK_TEXT}\]{LINK_TARGET}")


class Chunks:
    """Parallel arrays with an item for each chunk, in page order."""

    def __init__(self, context: PageContext, spans: Iterable[Span]) -> None:
        self.context = context
        self.structure = context.structure
        self.starts = array("I")
        self.ends = array("I")
        self.is_code = bytearray()
        self.blocks = array("I")
        """The number of its paragraph, list, table or code block."""
        self.groups = array("I")
        """The number of its stretch of related text: a paragraph, with the short blocks and the code beside it."""
        group, group_start, is_open = 0, 0, False
        for number, (start, end, is_code) in enumerate(self._blocks(spans)):
            table = context.table_at(start)
            # Code goes with the text before it, and so does whatever a heading or a short label introduces.
            is_open = start not in context.topics and not table and (is_open or is_code)
            if not is_open:
                group, group_start = group + bool(number), start
            is_open = end - group_start < _MIN_GROUP_CHARS and self.structure.text[end - 1] not in ".!?。।"
            while start < end:
                if start - group_start >= (_MAX_CHUNK_CHARS if table else _MAX_GROUP_CHARS):
                    group, group_start = group + 1, start
                self.starts.append(start)
                if end - start < 2 * _MIN_CHUNK_CHARS:
                    start = end
                else:
                    row_end = table and self.structure.lines.find(
                        "\n", start + _MIN_CHUNK_CHARS, start + _MAX_CHUNK_CHARS
                    )
                    start = min(row_end + 1, end) if row_end and row_end > 0 else self._chunk_end(start, end, is_code)
                self.ends.append(start)
                self.is_code.append(is_code)
                self.blocks.append(number)
                self.groups.append(group)

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def size_bytes(self) -> int:
        return 17 * len(self)

    def at(self, offset: int) -> int:
        """The chunk that holds the offset, or the last before it."""
        return max(0, bisect_right(self.starts, offset) - 1)

    def block_of(self, chunk: int) -> tuple[int, int]:
        """The first and the last chunk of the same block."""
        block = self.blocks[chunk]
        return bisect_left(self.blocks, block), bisect_right(self.blocks, block) - 1

    def _blocks(self, spans: Iterable[Span]) -> Iterator[tuple[int, int, bool]]:
        text = self.structure.text
        fences = (edge for fence in self.structure.fences for edge in (fence.start, fence.end))
        headers = (edge for table in self.context.tables for edge in (table.start, table.body_start))
        edges = sorted({*self.context.topic_starts, *fences, *headers})
        for low, high in spans:
            for start, end in pairwise([low, *edges[bisect_right(edges, low) : bisect_left(edges, high)], high]):
                is_code = self.structure.fence_at(start) is not None
                for gap in () if is_code else _BLANK_LINES.finditer(text, start, end):
                    if gap.start() - start < _MAX_CHUNK_CHARS and len(self.starts) > _MAX_SHORT_CHUNKS:
                        continue
                    if _INK.search(text, start, gap.start()):
                        yield start + (text[start] == "\n"), gap.start(), False
                    start = gap.end()
                if _INK.search(text, start, end):
                    yield start + (text[start] == "\n"), end, is_code

    def _chunk_end(self, start: int, block_end: int, is_code: bool) -> int:
        text = self.structure.text
        limit = start + _MAX_CHUNK_CHARS
        if not is_code and (found := _SENTENCE_END.search(text, start + _MIN_CHUNK_CHARS, min(limit, block_end))):
            end = found.end()
        elif limit < block_end:
            end = break_before(text, start + _MAX_CHUNK_CHARS // 3, limit)
        else:
            return block_end
        if is_code or not self.structure.is_markdown:
            return end
        # Markup is removed chunk by chunk, so a chunk holds its links, code spans and quotation marks whole.
        if text.count("`", start, end) % 2:
            end = text.find("`", end, min(block_end, end + _MAX_CHUNK_CHARS)) + 1 or end
        opening = end
        for _ in range(2):  # an image may stand inside a link
            opening = text.rfind("[", start, opening)
            if opening < 0:
                break
            if link := _LINK.match(text, opening, min(block_end, end + 4000)):
                end = max(end, link.end())
        return end - text.startswith("\n>", end - 1)
