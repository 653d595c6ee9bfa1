"""Change a file's text in the form that it was saved in, and show the change. Nothing here touches a file."""

import difflib
import re
from itertools import takewhile
from operator import eq

from webreach.errors import FileError

BOM = "\ufeff"
MAX_COMPARED_LINES = 2000


def lines_of(text: str) -> list[str]:
    text = text.removeprefix(BOM).replace("\r\n", "\n").replace(_usual_line_end(text), "\n")
    return text.removesuffix("\n").split("\n") if text else []


def rewritten(text: str, new: str) -> str:
    """`new`, with the byte order mark and the line ends of `text`."""
    new = _with_line_ends_of(text, new)
    return BOM + new.removeprefix(BOM) if text.startswith(BOM) else new


def replaced(text: str, old: str, new: str, replace_all: bool, name: str) -> tuple[str, int]:
    """The changed text, and the number of replacements."""
    # A model reads and writes "\n", whatever the file has.
    pattern = re.compile(r"(?:\r\n|(?<!\r)\n|\r(?!\n))".join(map(re.escape, re.split(r"\r?\n", old))))
    if not (first := pattern.search(text)):
        raise FileError(f"old_text is not in {name}. Read the file, and copy the text exactly, with its spaces.")
    if not replace_all and pattern.search(text, first.start() + 1):
        raise FileError(f"old_text occurs more than once in {name}. Include more around it, or set replace_all.")
    new = _with_line_ends_of(text, new)
    return pattern.subn(lambda _: new, text)


def diff(before: str, after: str) -> list[str]:
    """All of the change, since a yes covers all of it."""
    old, new = lines_of(before), lines_of(after)
    same_start = _shared_lines(old, new)
    same_end = _shared_lines(old[same_start:][::-1], new[same_start:][::-1])
    start, end = max(same_start - 3, 0), max(same_end - 3, 0)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if min(len(old), len(new)) > MAX_COMPARED_LINES:  # comparing is quadratic
        return [f"@@ line {start + 1}", *(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    lines = []
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes():
        lines.append(f"@@ line {start + group[0][1] + 1}")
        for kind, old_from, old_to, new_from, new_to in group:
            lines += [(" " if kind == "equal" else "-") + line for line in old[old_from:old_to]]
            lines += [f"+{line}" for line in new[new_from:new_to] if kind != "equal"]
    return lines


def _usual_line_end(text: str) -> str:
    if "\r" in text and "\n" not in text:  # as spreadsheets on a Mac still save
        return "\r"
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def _with_line_ends_of(text: str, new: str) -> str:
    end = _usual_line_end(text)
    return new if end == "\n" else re.sub(r"\r?\n", end, new)


def _shared_lines(old: list[str], new: list[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, old, new)))
