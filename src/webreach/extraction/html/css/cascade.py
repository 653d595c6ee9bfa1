"""Which elements style sheets hide: the cascade, as far as it decides that."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from turbohtml import Element, SelectorSyntaxError
from turbohtml.convert import css_specificity

from webreach.extraction.html.css import selectors
from webreach.extraction.html.css.declarations import (
    MAY_HIDE,
    Hiding,
    Means,
    Property,
    compact,
    hiding_means,
    is_important,
    strikes,
)
from webreach.extraction.html.css.rules import StyleRule, StyleRules, StyleSheet
from webreach.extraction.html.css.selectors import Matcher
from webreach.extraction.html.dom import ClassIndex, has_words, lineage

_LOADING_CLASS = r"(?i)no-?js|loading|preload"  # a script takes it off the root
# These wait for a script to define a component, take an attribute off, or put a class on.
_UNTIL_LOADED = (
    r"(?i):not\(:defined\)|\.lazyload|\[[\w\\:-]*cloak\]"
    r"|:not\([.\[][\w-]*(?:loaded|hydrated|initiali[sz]ed|amphtml|(?<!al)ready)"
    r"|(?<![\w.#-])(?:html|body|:root)[^\s:]*:not\([^)]*(?:load|js\b|active)"
)
_EVERY_SUCH_ELEMENT = r"(?:body\s*>?\s*)?(?:[\w*-]+|\[(?!data-)[\w-]+\])"
_STRIKES = re.compile(rb"line-through")
_GENERATED = r"::?(?:before|after)\b"
_NEVER_STYLED = ("noscript", "math")  # a browser hides what we read in place of a script or a drawn formula

_Precedence = tuple[bool, tuple[float, ...], tuple[int, int, int], tuple[int, int]]


class _Setting(NamedTuple):
    """One selector of a rule that sets the property by which some element is hidden."""

    selector: str
    rule: StyleRule


class Cascade:
    """A page's rules as a desktop browser applies them. Whatever costs too much to find out counts as shown."""

    def __init__(self, sheets: Sequence[StyleSheet], body: Element, classes: ClassIndex, ids: Container[str]) -> None:
        self._rules, self._matcher = StyleRules(sheets), Matcher(body, classes)
        self._classes, self._ids = classes, ids
        self._root_names = {name for root in lineage(body, 1) for name in _names(root)}
        self._means_of = cache(hiding_means)
        self._settings: dict[Property, defaultdict[str, list[_Setting]]] = {}

    def hidden(self, doubtful: Container[Element]) -> dict[Element, Hiding]:
        """Linked sheets hide only what is `doubtful`: one that could not be read might have shown the rest again."""
        hidden: dict[Element, Hiding] = {}
        settled: set[Element] = set()  # empty, or not displayed: no other rule can matter
        for rule, selector, subjects in self._selectors(MAY_HIDE, self._has_once_loaded):
            if not rule.block.applies or not (means := self._means_of(rule.declarations)):
                continue
            if not (found := self._matcher.select(selector, subjects)) or _lasts_until_loaded(selector, means):
                continue
            is_passing = selectors.in_any_state(selector) is not None
            precedence = self._precedence(_Setting(selector, rule), means)
            for element in found:
                self._matcher.work_left -= 1
                if self._matcher.work_left <= 0:
                    return hidden
                if element in settled or (rule.block.is_linked and element not in doubtful):
                    continue
                if element.tag in _NEVER_STYLED or is_empty(element):
                    settled.add(element)
                    continue
                is_shown, can_be_shown = self._overrides(element, means, precedence)
                if not is_shown:
                    hidden[element] = Hiding(means, rule.declarations, selector, is_passing or can_be_shown)
                    if means == "display" and not hidden[element].opens:
                        settled.add(element)
        return hidden

    def struck(self) -> list[Element]:
        found: dict[Element, None] = {}
        for rule, selector, subjects in self._selectors(_STRIKES, self._has):
            if rule.block.applies and strikes(rule.declarations):
                found.update(dict.fromkeys(self._matcher.select(selector, subjects)))
        return [element for element in found if not element.closest("s,del") and self._stays_struck(element)]

    def declared(self, declaration: re.Pattern[bytes], *, is_generated: bool) -> dict[Element, str]:
        """The strongest rule that has the declaration: for each element, or for its `::before` and `::after`."""
        found: list[tuple[_Precedence, list[Element], str]] = []
        for rule in self._rules.declaring(declaration, self._has):
            self._matcher.work_left -= 1 + len(rule.block.selector) / 20
            if self._matcher.work_left <= 0:
                return {}  # a rule that is left might overrule the others
            owners, count = re.subn(_GENERATED, "", rule.block.selector)
            if rule.block.applies and bool(count) == is_generated and declaration.search(compact(rule.declarations)):
                for selector, subjects in selectors.possible(owners, self._has):
                    if elements := self._matcher.select(selector, subjects):
                        self._matcher.work_left -= len(elements)
                        found.append(
                            (self._precedence(_Setting(selector, rule), "display"), elements, rule.declarations)
                        )
        return {element: style for _, elements, style in sorted(found, key=itemgetter(0)) for element in elements}

    def _stays_struck(self, element: Element) -> bool:
        if "text-decoration" in (element.attr("style") or "") or self._matcher.work_left <= 0:
            return False
        settings = self._settings_for(element, "text-decoration")
        applied = [each for each in settings if each.rule.block.applies and self._matcher.matches(element, each[0])]
        last = max(applied, key=lambda each: self._precedence(each, "text-decoration"), default=None)
        return last is not None and strikes(last.rule.declarations)

    def selectors_that_display(self, element: Element) -> Iterator[str]:
        for selector, rule in self._settings_for(element, "display"):
            if rule.block.applies and self._matcher.matches(element, selector):
                yield selector

    def _has(self, name: str) -> bool:
        return name[1:] in (self._classes if name[0] == "." else self._ids) or name in self._root_names

    def _has_once_loaded(self, name: str) -> bool:
        return self._has(name) and not (name in self._root_names and re.search(_LOADING_CLASS, name))

    def _selectors(
        self, declaration: re.Pattern[bytes], has: Callable[[str], bool]
    ) -> Iterator[tuple[StyleRule, str, list[str]]]:
        for rule in self._rules.declaring(declaration, has):
            self._matcher.work_left -= 1 + len(rule.block.selector) / 20
            for selector, subjects in selectors.possible(rule.block.selector, has):
                if self._matcher.work_left <= 0:
                    return
                yield rule, selector, subjects
            if self._matcher.work_left <= 0:
                return

    def _overrides(self, element: Element, means: Means, precedence: _Precedence) -> tuple[bool, bool]:
        """Whether another rule shows the element now, and whether one would after something that a reader does."""
        inline = (element.attr("style") or "").lower()
        if means in inline and (not precedence[0] or is_important(inline, means)):
            return True, True
        can_be_shown = False
        for setting in self._settings_for(element, means):
            matches = self._matcher.matches(element, setting.selector) is not False
            if not matches:
                loose = None if can_be_shown else selectors.in_any_state(setting.selector)
                if loose is None or self._matcher.matches(element, loose) is False:
                    continue
            if self._matcher.work_left <= 0:
                break
            if self._precedence(setting, means) > precedence and self._means_of(setting.rule.declarations) != means:
                if matches:
                    return True, True
                can_be_shown = True
        return self._matcher.work_left <= 0, can_be_shown

    def _precedence(self, setting: _Setting, means: Property) -> _Precedence:
        self._matcher.work_left -= 3
        selector, rule = setting
        important = is_important(rule.declarations, means)
        layer = self._rules.rank_of(rule.block.layers)
        try:
            specificity = css_specificity(selector.replace(":open", "[open]"))[0]
        except SelectorSyntaxError:
            specificity = (0, 0, 0)
        return important, tuple(-rank for rank in layer) if important else layer, specificity, rule.position

    def _settings_for(self, element: Element, means: Property) -> Iterator[_Setting]:
        """The rules that could set that property on the element."""
        if means not in self._settings:
            by_subject = self._settings.setdefault(means, defaultdict(list))
            sets = re.compile(f"{means}{'' if means == 'text-decoration' else ':(?!none)'}".encode())
            for rule, selector, subjects in self._selectors(sets, self._has):
                if means in rule.declarations.lower():
                    for subject in subjects or [selectors.subject_tag(selector)]:
                        by_subject[subject].append(_Setting(selector, rule))
        for subject in (*_names(element), element.tag.lower(), ""):
            yield from self._settings[means].get(subject, ())


def _lasts_until_loaded(selector: str, means: Means) -> bool:
    if means in ("opacity", "visibility") and re.fullmatch(_EVERY_SUCH_ELEMENT, selector):
        return True  # they keep their room, for a script to show them in
    return re.search(_UNTIL_LOADED, selector) is not None


def _names(element: Element) -> list[str]:
    return [*(f".{name}" for name in (element.attr("class") or "").split()), f"#{element.attr('id') or ''}"]


def is_empty(element: Element) -> bool:
    return element.tag != "img" and not has_words(element) and not element.select_one("img")
