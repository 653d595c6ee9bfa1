"""Match selectors within limits on the work for one page."""

import time
from collections import defaultdict
from functools import cached_property

from turbohtml import Element, SelectorSyntaxError

from webreach.extraction.html.css.selectors import reach
from webreach.extraction.html.dom import ClassIndex, count_elements

_MAX_WORK = 500_000  # in units of about a microsecond; the sheets of real sites need a few thousand
_MAX_SEARCH_SECONDS = 0.3
_MAX_STEPS = 200_000_000  # at worst, in one call to the engine, which cannot be interrupted


class Matcher:
    """Selectors that read much of the page have an allowance of their own, and cannot starve the plain ones."""

    def __init__(self, body: Element, classes: ClassIndex) -> None:
        self._body, self._classes = body, classes
        self._steps: dict[str, int] = {}
        self._search_seconds_left = _MAX_SEARCH_SECONDS
        self.work_left: float = _MAX_WORK

    def matches(self, element: Element, selector: str) -> bool | None:
        """None if finding out would cost too much. What the engine cannot parse matches nothing."""
        self.work_left -= 1 + len(selector) / 100
        if not self._can_afford(selector):
            return None
        is_plain, started = self._steps[selector] == 1, time.thread_time()
        try:
            return element.matches(selector)
        except (SelectorSyntaxError, RecursionError):
            return False
        finally:
            if is_plain:
                self.work_left -= (time.thread_time() - started) * 1e6
            else:
                self._search_seconds_left -= time.thread_time() - started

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
            reads_the_page, passes = reach(selector)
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
