"""What the text of a selector tells, and matching it within limits on the work for one page."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from turbohtml import Element, SelectorSyntaxError

from webreach.extraction.html.dom import ClassIndex, count_elements

_MAX_CHARS = 2000  # of one selector, which nesting can double at each level
_MAX_DEPTH = 8
_TOKEN = re.compile(r"""(?s)\\(?:[0-9a-fA-F]{1,6}\s?|.)|"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|[()\[\]]""")
_ESCAPE = r"(?s)\\(?:([0-9a-fA-F]{1,6})\s?|(.))"
_INSIDE = "\0"
_CONDITION = re.compile(r"[.#][^\0- !-,./:-@\[-^`{-~]+|:(is|where|has)\(\0*\)")
_COMBINATOR = re.compile(r"[\s>+~]")
_PSEUDO_ELEMENT = re.compile(r"::|:(?:before|after)")
_STATE = (
    r":(checked|target|focus-within|focus-visible|focus|hover|active|open)(?![\w-])"
    r"|\[(open|aria-expanded|aria-selected|aria-pressed)\b[^\]\[]*+\]"
)
_OPENED_CLASS = r"\.(?:[\w-]*[-_])?(?:open|opened|expanded)"
_FOCUSABLE = ":is(a,button,input,select,textarea,summary,[tabindex])"
_CAN_BE = {
    "checked": ":is(input,option)", "target": "[id]", "open": ":is(details,dialog)", "focus": _FOCUSABLE,
    "focus-visible": _FOCUSABLE, "aria-expanded": "[aria-expanded]", "aria-selected": "[aria-selected]",
    "aria-pressed": "[aria-pressed]",
}  # fmt: skip

_MAX_WORK = 500_000  # in units of about a microsecond; the sheets of real sites need a few thousand
_MAX_SEARCH_SECONDS = 0.3
_BRIEF_SECONDS = 1e-4
_MAX_STEPS = 200_000_000  # at worst, in one call to the engine, which cannot be interrupted


def _outline(text: str) -> str:
    """Of the same length, with each escape as letters, and what stands in brackets blanked."""
    if "(" not in text and "[" not in text and "\\" not in text:
        return text
    parts: list[str] = []
    depth = done = 0
    for token in _TOKEN.finditer(text):
        sign, at = token[0][0], token.start()
        if sign in "([":
            if not depth:
                parts.append(text[done : (done := at + 1)])
            depth += 1
        elif sign in ")]" and depth:
            if not (depth := depth - 1):
                parts.append(_INSIDE * (at - done))
                done = at
        elif sign == "\\" and not depth:
            parts += text[done:at], "_" * len(token[0])
            done = token.end()
    return "".join(parts) + (_INSIDE * (len(text) - done) if depth else text[done:])


def _split(selector_list: str) -> Iterator[tuple[str, str]]:
    """Each selector, and its outline."""
    at = 0
    for outline in _outline(selector_list).split(","):
        yield selector_list[at : at + len(outline)], outline
        at += len(outline) + 1


def nested(inner: str, outer: str) -> str:
    """What a nested rule's selectors mean by themselves. Empty if that is too long."""
    if (inner.count(",") + inner.count("&") + 1) * len(outer) > 10 * _MAX_CHARS:
        return ""
    parent, whole = f":is({outer})", []
    for selector, _ in _split(inner):
        placed = re.sub(rf"{_TOKEN.pattern}|&", lambda at: parent if at[0] == "&" else at[0], selector)
        whole.append(placed if placed != selector else f"{parent} {selector}")
    return ",".join(whole)


def possible(selector_list: str, has: Callable[[str], bool], depth: int = 0) -> Iterator[tuple[str, list[str]]]:
    """The selectors that could match in a page that `has` some `.classes` and `#ids`.

    With each come its subjects: names of which a matching element bears one. There are none if it needs no name.
    """
    for selector, outline in _split(selector_list):
        subjects: list[str] = []
        end = 0
        for found in _CONDITION.finditer(outline):
            text = selector[found.start() : found.end()]
            if not found[1]:
                if not has(name := unescape(text) if "\\" in text else text):
                    break
                subjects, end = [name], found.end()
            elif depth < _MAX_DEPTH and len(selector) <= _MAX_CHARS:
                arms = [names for _, names in possible(text[len(found[1]) + 2 : -1], has, depth + 1)]
                if not arms:
                    break
                if found[1] != "has" and all(arms):
                    subjects, end = [name for names in arms for name in names], found.end()
        else:
            if 0 < len(selector.strip()) <= _MAX_CHARS and not _PSEUDO_ELEMENT.search(outline):
                yield selector.strip(), [] if _COMBINATOR.search(outline.rstrip(), end) else subjects


def subject_tag(selector: str) -> str:
    """The tag that a matching element has. Empty if any will do."""
    tag = re.match(r"[a-z][a-z\d-]*+(?![^:\[])", _COMBINATOR.split(_outline(selector))[-1])
    return tag[0] if tag and "\\" not in selector else ""


def unescape(name: str) -> str:
    return re.sub(_ESCAPE, lambda escape: escape[2] or chr(min(int(escape[1], 16), 0x10FFFF)), name)


def in_any_state(selector: str) -> str | None:
    """What it can match once a reader has clicked, pointed or tabbed. None if that makes no difference."""
    if ":" not in selector and "[" not in selector:
        return None
    loose, count = re.subn(
        rf"(?<!\\)(?::not\((?:{_STATE}|{_OPENED_CLASS})\)|{_STATE})",
        lambda state: _CAN_BE.get(state[3] or state[4], ":is(*)"),
        selector,
    )
    return loose if count else None


def _reach(selector: str) -> tuple[bool, int]:
    """Whether matching one element may read the whole page, and how many nested passes over siblings it may make."""
    selector = selector.lower()
    counts_siblings = ":nth-" in selector or "-of-type" in selector
    of_clauses = len(re.findall(r"\sof\b", selector)) if counts_siblings else 0
    return ":has(" in selector, selector.count("~") - selector.count("~=") + counts_siblings + of_clauses


class Matcher:
    """Selectors that read much of the page have an allowance of their own, and cannot starve the plain ones."""

    def __init__(self, body: Element, classes: ClassIndex) -> None:
        self._body, self._classes = body, classes
        self._steps: dict[str, int] = {}
        self._search_seconds_left = _MAX_SEARCH_SECONDS
        self._thread_seconds = time.thread_time()
        self.work_left: float = _MAX_WORK

    def matches(self, element: Element, selector: str) -> bool | None:
        """None if finding out would cost too much. What the engine cannot parse matches nothing."""
        self.work_left -= 1 + len(selector) / 100
        if not self._can_afford(selector):
            return None
        is_plain, started = self._steps[selector] == 1, time.perf_counter()
        try:
            return element.matches(selector)
        except (SelectorSyntaxError, RecursionError):
            return False
        finally:
            if is_plain:
                self.work_left -= self._seconds_since(started) * 1e6
            else:
                self._search_seconds_left -= self._seconds_since(started)

    def _seconds_since(self, started: float) -> float:
        """The thread's clock takes longer to read than most matches, so it only checks a time that may be a wait."""
        seconds = time.perf_counter() - started
        if seconds < _BRIEF_SECONDS:
            return seconds
        before, self._thread_seconds = self._thread_seconds, time.thread_time()
        return min(seconds, self._thread_seconds - before)

    def select(self, selector: str, subjects: list[str]) -> list[Element]:
        """`subjects` are the `.classes` and `#ids` of which a match bears one, if it needs any."""
        if not self._can_afford(selector):
            return []
        if subjects:
            candidates = self._classes.named(name[1:] for name in subjects if name[0] == ".")
            candidates += [each for name in subjects if name[0] == "#" for each in self._by_id[name[1:]]]
        elif self._steps[selector] * self._size <= _MAX_STEPS:
            return self._search(selector)
        else:
            candidates = self._search("*")
        return [each for each in candidates if self._can_afford(selector) and self.matches(each, selector)]

    def _search(self, selector: str) -> list[Element]:
        started = time.thread_time()
        try:
            return self._body.select(selector) if self._search_seconds_left > 0 else []
        except (SelectorSyntaxError, RecursionError):
            return []
        finally:
            self._search_seconds_left -= time.thread_time() - started

    def _can_afford(self, selector: str) -> bool:
        """Matching usually takes far fewer steps than it could, so only the time that it does take is charged."""
        if (steps := self._steps.get(selector)) is None:
            reads_the_page, passes = _reach(selector)
            steps = (self._size if reads_the_page else 1) * (self._width**passes if passes else 1)
            self._steps[selector] = steps
        return self.work_left > 0 and (steps == 1 or (steps <= _MAX_STEPS and self._search_seconds_left > 0))

    @cached_property
    def _by_id(self) -> defaultdict[str | None, list[Element]]:
        found = defaultdict(list)
        for element in self._body.select("[id]"):
            found[element.attr("id")].append(element)
        return found

    @cached_property
    def _size(self) -> int:
        return count_elements(self._body) + 1

    @cached_property
    def _width(self) -> int:
        """The most children that an element has, to the next power of two."""
        width = 16
        while self._body.select(f":nth-child({width + 1})"):
            width *= 2
        return width
