"""Where a part of a long text ends."""

import unicodedata
from bisect import bisect_right

from webreach.passages.structure import Structure

# From best to worst. The cut falls just after one.
_BREAKS = (("\n",), (". ", "? ", "! ", "。", "।"), (", ", "; ", "، ", "，", "；"), (" ", "\t", ","))


def part_end(structure: Structure, start: int, max_chars: int) -> int:
    """The best place to stop: after `start`, and at most `max_chars` on."""
    text, limit = structure.lines, start + max_chars
    if limit >= len(text):
        return len(text)
    index = bisect_right(structure.heading_starts, limit) - 1
    if index >= 0 and structure.heading_starts[index] > limit - max_chars // 8:
        end = structure.heading_starts[index]
    else:
        end = _block_start(structure, start, limit) or break_before(text, start + max_chars // 2, limit)
    # A heading belongs with what follows it.
    while (heading := structure.heading_at(end - 1)) and heading.start > start + max_chars // 2:
        if text[heading.line_end : end].strip("\r\n =-"):
            break
        end = heading.start
    return end


def _block_start(structure: Structure, start: int, limit: int) -> int | None:
    text, max_chars = structure.lines, limit - start
    fence = structure.fence_at(limit - 1)
    if fence and fence.end > limit:
        # A short part is worth it only if the next can then hold the block whole.
        least_chars = max_chars // 4 if fence.end - fence.start <= max_chars else max_chars * 3 // 4
        return fence.start if fence.start > start + least_chars else None
    in_table = structure.is_markdown and text.rfind("\n|", start, limit) == text.rfind("\n", start, limit)
    floor = start + max_chars // (4 if in_table else 2)
    for blank_line in ("\n\n", "\n\r\n"):
        if (found := text.rfind(blank_line, floor, limit)) >= 0:
            fence = structure.fence_at(found)
            return min(fence.end + 1, limit) if fence else found + len(blank_line)
    return None


def break_before(text: str, floor: int, limit: int) -> int:
    """The last good break after `floor` and up to `limit`: a line's end, a sentence's, a word's, or a letter's."""
    if limit >= len(text):
        return len(text)
    for marks in _BREAKS:
        if ends := [found + len(mark) for mark in marks if (found := text.rfind(mark, floor, limit)) >= 0]:
            return max(ends)
    for end in range(limit, max(floor, limit - 12), -1):
        in_escape = "\\" in text[max(0, end - 5) : end] and text[end] != "\\"
        if not (in_escape or text[end - 1] == "\r" or unicodedata.category(text[end]).startswith("M")):
            return end
    return limit
