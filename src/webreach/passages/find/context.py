"""What a reader needs to know about a place in a page: its headings, its table's header, its code fence."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from webreach.passages.structure import MAX_LANDMARKS, Structure, label

_MAX_TERM_CHARS = 600
_MAX_NAME_CHARS = 60
_MAX_HEADER_CHARS = 1000
_TITLE_SHARE = 0.9  # a heading over this much of the page is its title
_TABLE = re.compile(r"\n[ \t>]*+\|?[ :]*+-[-: ]*+\|[-|: ]*+\r?(?=\n)(?P<rows>(?>(?:\n[^\n|]*+\|.*)*))")
_STYLED_LINE = re.compile(r"\n\n(\*\*.{1,200}\*\*|`.{1,200}`[^\n.:]{0,60})(?<![.:!?]\*\*)(?=\n\n)")
_MIN_STYLED_TERMS = 8
_QUOTED = re.compile(r'"[^"]+"')
_WORD = re.compile(r"[^\W_]+")
_PARAMETERS = re.compile(r"(?<=\w)\(.*")


class TableSpan(NamedTuple):
    start: int
    body_start: int
    end: int


class _Term(NamedTuple):
    end: int
    anchor: str


class PageContext:
    def __init__(self, structure: Structure) -> None:
        self.structure = structure
        self.tables = _tables(structure)
        self._table_starts = [table.start for table in self.tables]
        anchored, styled = _anchored_terms(structure), _styled_terms(structure)
        self._terms = styled | anchored if len(styled) > len(anchored) else anchored
        self.topics = {*structure.heading_starts, *self._terms}
        """Where each heading and each defined term starts."""
        self.topic_starts = sorted(self.topics)

    @property
    def size_bytes(self) -> int:
        return 200 * (len(self.tables) + len(self._terms)) + 60 * len(self.topics)

    def table_at(self, offset: int) -> TableSpan | None:
        index = bisect_right(self._table_starts, offset) - 1
        return self.tables[index] if index >= 0 and offset < self.tables[index].end else None

    def topic_around(self, offset: int) -> tuple[int, int]:
        """From the heading or defined term before the offset to the next. The start is -1 above the first."""
        starts = self.topic_starts
        index = bisect_right(starts, offset)
        return starts[index - 1] if index else -1, starts[index] if index < len(starts) else len(self.structure.text)

    def section_end(self, start: int) -> int:
        """Where what begins with this line ends: a heading's section, a term's definition, or the text to a heading."""
        heading = self.structure.heading_at(start)
        if heading and heading.start == start:
            return heading.section_end
        end = self.structure.next_heading_start(start)
        if term := self._terms.get(start):
            stack_end = term.end
            for other in self.topic_starts[
                bisect_right(self.topic_starts, start) : bisect_left(self.topic_starts, end)
            ]:
                if other - stack_end <= 4:  # several names for one definition
                    stack_end = self._terms[other].end
                elif not self._terms[other].anchor.startswith((f"{term.anchor}.", f"{term.anchor}-")):  # not a member
                    return other
        return end

    def path(self, offset: int, *, brief: bool = False) -> tuple[str, ...]:
        """The PDF page, headings and defined term above the offset, outermost first.

        A brief path leaves out the page's title, and a heading or term that starts at the offset itself.
        """
        structure = self.structure
        names = []
        topic = self.topic_around(offset)[0]
        if topic in self._terms and not (brief and topic == offset):
            names.append(_PARAMETERS.sub("()", structure.title(topic, self._terms[topic].end)))
        heading = structure.heading_at(offset)
        while heading:
            is_title = not heading.parent and heading.section_end - heading.start > _TITLE_SHARE * len(structure.text)
            if not (brief and (heading.start == offset or (is_title and topic > heading.start))):
                names.append(structure.title(heading.start, heading.line_end))
            heading = heading.parent
        if page := structure.page_at(offset):
            names.append(f"page {page}")
        return tuple(reversed(names))

    def path_line(self, offset: int) -> str:
        return " > ".join(label(name, _MAX_NAME_CHARS) for name in self.path(offset, brief=True))

    def frame(self, start: int, end: int) -> tuple[str, str]:
        """What must stand before and after a slice for its table rows and code to stay rows and code."""
        structure = self.structure
        before = after = ""
        if (fence := structure.fence_at(start)) and start >= fence.body_start:
            before = fence.marks + "\n"
        elif (
            (table := self.table_at(start))
            and table.body_start <= start
            and table.body_start - table.start <= _MAX_HEADER_CHARS
            and structure.lines[start - 1] == "\n"
        ):
            before = structure.text[table.start : table.body_start]
        if (fence := structure.fence_at(end - 1)) and end <= fence.body_end:
            after = "\n" + fence.marks
        return before, after


def _tables(structure: Structure) -> list[TableSpan]:
    text = structure.text
    if structure.is_csv:
        return _csv_table(structure.lines)
    return [
        TableSpan(text.rfind("\n", 0, match.start()) + 1, match.start("rows") + 1, match.end())
        for match in (islice(_TABLE.finditer(text), MAX_LANDMARKS) if structure.is_markdown and "|" in text else ())
        if not structure.fence_at(match.start())
    ]


def _csv_table(text: str) -> list[TableSpan]:
    """The header is the first line that has about as many fields as most, under any titles and remarks."""
    lines = text[:20_000].split("\n")[:50]
    delimiter = max(",;\t|", key=lambda mark: sum(mark in line for line in lines))
    rows = [_QUOTED.sub("x", line).split(delimiter) for line in lines]
    if not any(fields[-1].strip() for fields in rows if len(fields) > 1):  # every record ends with a delimiter
        rows = [fields[:-1] or fields for fields in rows]
    widths = Counter(len(fields) for fields in reversed(rows) if len(fields) > 1).most_common(1)
    usual = widths[0][0] if widths else 1
    start = None
    for (offset, end), fields in zip(
        pairwise(accumulate((len(line) + 1 for line in lines), initial=0)), rows, strict=True
    ):
        filled = sum(bool(field.strip()) for field in fields)
        if len(fields) >= usual and filled >= min(2, usual):
            start = offset if start is None else start
            # Empty fields after the first are merged cells, over a second row of names.
            if offset > start or all(field.strip() for field in fields[1:]):
                return [TableSpan(start, end, len(text))] if end < len(text) else []
    return []


def _anchored_terms(structure: Structure) -> dict[int, _Term]:
    """By their starts, the lines that a reference manual defines, such as a function's signature.

    Such a line is short, is not a sentence, and has an anchor that is named after it.
    """
    terms: dict[int, _Term] = {}
    for name, offset in () if structure.page_starts else structure.anchors.items():
        words = _WORD.findall(name.casefold())
        if not words or words[-1].isdigit():
            continue
        start, end = structure.line_around(offset, _MAX_TERM_CHARS)
        if start in terms or offset - start > 8 or end - offset >= _MAX_TERM_CHARS or structure.fence_at(start):
            continue
        if ((heading := structure.heading_at(start)) and heading.start == start) or structure.text.startswith(
            "|", start
        ):
            continue
        line = structure.title(start, end).casefold()
        if words[-1] in "".join(_WORD.findall(line[:80])) and not line.endswith((".", "!", "?", "。")):
            terms[start] = _Term(end, name)
    return terms


def _styled_terms(structure: Structure) -> dict[int, _Term]:
    """Terms without anchors: lone lines of bold or code, if a page has many. Unlike "Example", they do not recur."""
    lines = list(islice(_STYLED_LINE.finditer(structure.text), MAX_LANDMARKS)) if structure.is_markdown else []
    uses = Counter(line[1] for line in lines)
    terms = {
        line.start(1): _Term(line.end(), "")
        for line in lines
        if uses[line[1]] <= 2 and not structure.fence_at(line.start(1))
    }
    return terms if len(terms) >= _MIN_STYLED_TERMS else {}
