"""Which elements a page's own style sheets hide. Linked ones are never fetched."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from turbohtml import Element, SelectorSyntaxError

from webreach.extract.html.declarations import MAY_HIDE, Means, compact, hiding_means, pixels, without_comments
from webreach.extract.html.tree import ClassIndex

_VIEWPORT_PX = 1280
_MAX_MATCHES = 200_000  # for one page; the sheets that real sites inline need a few thousand
_MAX_RULES = 200_000
_MAX_SEARCHES = 30  # for rules that name no class or id of their own, each of which reads the whole page
_MAX_SELECTOR_CHARS = 300
_MAX_BODY_CHARS = 2000
_CONDITIONAL = r"@((?i:media|container|supports|[-a-z]{0,8}keyframes))([^{};@]*+)\{((?:[^{}]*+\{[^{}]*+\})*+)[^{}]*+\}"
_WIDTH_LIMIT = r"(min-width\s*:|max-width\s*:|width\s*[<>]=?)\s*([\d.]+[a-z]*)"
_SUBJECT = r"(?:([.#](?:[\w-]|\\.)++)|[\w\]*])(?:\[[^\]]*+\]|:not\([^()]*+\))*+$"
_LAST_NAME = re.compile(r"(?s).*([.#][\w-]+)")


class _Rule(NamedTuple):
    subject: str  # the `.class` or `#id` that the selector ends in, if any
    selector: str
    body: str
    position: int

    @property
    def is_important(self) -> bool:
        return b"!important" in compact(self.body)

    @property
    def precedence(self) -> tuple[bool, int, int, int]:
        selector = self.selector
        return self.is_important, selector.count("#"), selector.count(".") + selector.count("["), self.position


class StyleSheet:
    """A page's `<style>` rules as a desktop browser applies them, as far as they hide things."""

    def __init__(self, css: str, body: Element, classes: ClassIndex, ids: dict[str, Element]) -> None:
        self._body, self._classes, self._ids = body, classes, ids
        self._matches_left, self._searches_left = _MAX_MATCHES, _MAX_SEARCHES
        css = _on_desktop(without_comments(css))
        self._sources = css.split("}", _MAX_RULES)[:_MAX_RULES]
        self._compact = compact(css)
        self._setting: dict[Means, list[int]] = {}
        self._showing: dict[tuple[Means, str], list[_Rule]] = {}

    def hidden(self) -> Iterator[tuple[Element, Means, str]]:
        """Each hidden element, how it is hidden, and the declarations that do it."""
        settled: set[Element] = set()  # empty, or not displayed: no other rule can matter
        means_of: dict[int, Means | None] = {}
        for rule in self._rules(self._positions(MAY_HIDE)):
            if rule.position not in means_of:
                means_of[rule.position] = hiding_means(rule.body)
            if not (means := means_of[rule.position]):
                continue
            for element in self._candidates(rule):
                self._matches_left -= 1
                if element in settled or not self._matches(element, rule):
                    continue
                if element.tag != "img" and not element.text.strip() and not element.select_one("img"):
                    settled.add(element)
                elif not self._is_overridden(element, means, rule):
                    if means == "display":
                        settled.add(element)
                    yield element, means, rule.body
            if self._matches_left <= 0:
                return

    def _positions(self, declaration: re.Pattern[bytes]) -> Iterator[int]:
        """Those of the rules with such a declaration. One search of the whole sheet costs less than one of each."""
        position = end = 0
        while found := declaration.search(self._compact, end):
            position += self._compact.count(b"}", end, found.start())
            if position >= len(self._sources):
                return
            yield position
            if (end := self._compact.find(b"}", found.start())) < 0:
                return

    def _rules(self, positions: Iterable[int]) -> Iterator[_Rule]:
        """One for each selector. Few of a sheet's selectors end in a name that the page has."""
        for position in positions:
            head, _, body = self._sources[position].rpartition("{")
            if ":is(" in head or ":where(" in head:  # their commas do not part selectors
                continue
            for selector in head.rpartition("{")[2].rpartition(";")[2].split(","):
                last = _LAST_NAME.match(selector)
                if (last and not self._has(last[1]) and "\\" not in selector) or len(selector) > _MAX_SELECTOR_CHARS:
                    continue
                if (words := selector.split()) and (subject := re.search(_SUBJECT, words[-1])):
                    yield _Rule((subject[1] or "").replace("\\", ""), " ".join(words), body[:_MAX_BODY_CHARS], position)

    def _has(self, name: str) -> bool:
        return name[1:] in (self._classes if name[0] == "." else self._ids)

    def _candidates(self, rule: _Rule) -> list[Element]:
        if rule.subject.startswith("."):
            return self._classes.named([rule.subject[1:]])
        if rule.subject:
            return [self._ids[rule.subject[1:]]] if self._has(rule.subject) else []
        names = re.findall(r"[.#][\w-]+", rule.selector.partition(":not(")[0])
        may_match = (names or "[data-" in rule.selector) and all(map(self._has, names))
        if not may_match or not self._searches_left or not _is_cheap(rule.selector):
            return []
        self._searches_left -= 1
        try:
            return self._body.select(rule.selector)
        except SelectorSyntaxError:
            return []

    def _matches(self, element: Element, rule: _Rule) -> bool:
        self._matches_left -= 1
        try:
            return self._matches_left > 0 and _is_cheap(rule.selector) and element.matches(rule.selector)
        except SelectorSyntaxError:
            return False

    def _is_overridden(self, element: Element, means: Means, hiding: _Rule) -> bool:
        """Once the work allowed for a page is spent, every rule counts as overridden, so that no text is lost."""
        if means in (element.attr("style") or "").lower() and not hiding.is_important:
            return True
        subjects = [f".{name}" for name in (element.attr("class") or "").split()]
        if name := element.attr("id"):
            subjects.append(f"#{name}")
        for subject in subjects if hiding.subject else [*subjects, ""]:
            for rule in self._rules_that_set(means, subject):
                if self._matches(element, rule) and rule.precedence > hiding.precedence and not hiding_means(rule.body):
                    return True
                if self._matches_left <= 0:
                    break
            if self._matches_left <= 0:
                return True
        return False

    def _rules_that_set(self, means: Means, subject: str) -> list[_Rule]:
        """Only the rules that mention the subject are parsed."""
        if means not in self._setting:
            self._setting[means] = list(self._positions(re.compile(f"{means}:(?!none)".encode())))
        if (means, subject) not in self._showing:
            sources, setting = self._sources, self._setting[means]
            if subject:
                word = subject if re.fullmatch(r".[\w-]+", subject) else re.split(r"[^\w-]", subject)[-1]  # unescaped
                found = [at for at in setting if word in sources[at]]
            else:
                ends_in_a_name = re.compile(r"[^,{]*[.#][\w-]++\s*+\{").match
                found = [at for at in setting if not ends_in_a_name(sources[at])]
            self._matches_left -= len(found) + len(setting) // 50
            self._showing[means, subject] = [rule for rule in self._rules(found) if rule.subject == subject]
        return self._showing[means, subject]


def _is_cheap(selector: str) -> bool:
    """With these, matching one element may read all its siblings or descendants."""
    return ":has(" not in selector and "~" not in selector and ":nth" not in selector


def _on_desktop(css: str) -> str:
    """Each conditional block gives way to its rules, if they apply."""
    if "@" not in css:
        return css
    applies = cache(applies_on_desktop)
    return re.sub(
        _CONDITIONAL, lambda block: block[3] if block[1].lower() == "media" and applies(block[2]) else "", css
    )


def applies_on_desktop(media: str) -> bool:
    return any(map(_query_applies, media.lower().split(",")))


def _query_applies(query: str) -> bool:
    limits = re.findall(_WIDTH_LIMIT, query) if "(" in query else []
    if "print" in query or "not " in query or query.count("(") > len(limits):
        return False
    return all((pixels(size) <= _VIEWPORT_PX) == ("min" in kind or ">" in kind) for kind, size in limits)
