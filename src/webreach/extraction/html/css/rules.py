"""The rules of style sheets, each with the selector, condition and layer that the blocks around it give it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import repeat
from typing import NamedTuple

from webreach.extraction.html.css import selectors
from webreach.extraction.html.css.declarations import compact, pixels

_VIEWPORT_PX = 1280
_WIDTH_LIMIT = r"(min-width\s*:|max-width\s*:|width\s*[<>]=?)\s*([\d.]+[a-z]*)"
_OTHER_BROWSERS = r"-(?:ms|moz|o|apple)-|-webkit-(?:touch|hyphens|overflow|backdrop|nbsp|marquee)"
_MAX_PIECES = 200_000
_MAX_DECLARATION_CHARS = 2000
_MAX_LAYER_DEPTH = 8
_SHEET_END = "\0"
_OUTSIDE_LAYERS = float("inf")
_SIMPLE_RULE = re.compile(r"[^,;({\[\\@]{0,300}([.#][\w-]++)(?:[\s:>][\w\s:>-]*+)?\{")  # and its last name
_NAME = re.compile(r"[.#][\w-]+")
# Harmless text, and then a comment, or a string, address or escape that may hold punctuation.
_OPAQUE = re.compile(
    r"""(?s)(?:[^/"'\\(]++|\((?:(?<!url\()|(?=\s*+["'])|[^)\\{};]*+\))"""
    r"""|"[^"\\{};\n]*+"|'[^'\\{};\n]*+'|\\[^{};]|/(?!\*))*+"""
    r"""(/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|\([^)]*+|\\.?|\Z)"""
)


class StyleSheet(NamedTuple):
    css: str
    is_linked: bool = False


class _RuleBlock(NamedTuple):
    """What holds between a pair of braces."""

    outer: "_RuleBlock | None"
    is_linked: bool
    selector: str = ""
    applies: bool | None = True
    """None if that depends on what is not known here, such as the size of a container."""
    layers: tuple[str, ...] = ()


class StyleRule(NamedTuple):
    block: _RuleBlock
    declarations: str
    position: tuple[int, int]


class StyleRules:
    """Few rules matter, so a sheet is only cut at each `}`, and a piece is parsed when a search lands in it."""

    def __init__(self, sheets: Sequence[StyleSheet]) -> None:
        # Components bring their sheet each time that they are used. Unless it orders layers, only the last counts.
        last = {sheet: at for at, sheet in enumerate(sheets)}
        self._sheets = [sheet for at, sheet in enumerate(sheets) if last[sheet] == at or "@layer" in sheet.css.lower()]
        # A sheet ends whatever it leaves open.
        self._css = f"}}{_SHEET_END}}}".join(_plain(sheet.css) for sheet in self._sheets)
        self._compact = compact(self._css)

    def declaring(self, declaration: re.Pattern[bytes], has: Callable[[str], bool]) -> Iterator[StyleRule]:
        """The rules in or next to whose `compact` text `declaration` is found.

        Most of those for a `.class` or `#id` that the page lacks are left out.
        """
        at = end = 0
        while end >= 0 and (found := declaration.search(self._compact, end)):
            at += self._compact.count(b"}", end, found.start())
            if at >= len(self._pieces):
                return
            end = self._compact.find(b"}", found.start())
            piece = self._pieces[at]
            simple = _SIMPLE_RULE.fullmatch(piece, 0, piece.rfind("{") + 1)
            if not simple or (has(simple[1]) and all(map(has, _NAME.findall(piece, 0, simple.start(1))))):
                yield from self._rules_in(at)

    def _rules_in(self, at: int) -> Iterator[StyleRule]:
        starts, blocks = self._nesting
        block = blocks[bisect_right(starts, at) - 1]
        *openings, last = self._pieces[at].split("{")
        for index, opening in enumerate(openings):
            declarations, _, prelude = opening.rpartition(";")
            if declarations and block.selector and block.applies is not False:
                yield StyleRule(block, declarations[:_MAX_DECLARATION_CHARS], (at, index))
            block = _enter(block, prelude, at)
        if block.selector and block.applies is not False:
            yield StyleRule(block, last[:_MAX_DECLARATION_CHARS], (at, len(openings)))

    def rank_of(self, layers: tuple[str, ...]) -> tuple[float, ...]:
        """Layers rank in the order of their first mention, and below the rules around them."""
        return *(self._layer_order.get(name, len(self._pieces)) for name in layers), _OUTSIDE_LAYERS

    @cached_property
    def _layer_order(self) -> dict[str, int]:
        order: dict[str, int] = {}
        for at, piece in enumerate(self._pieces):
            if "@" in piece:
                for names in re.findall(r"(?i)@layer\b([^{;]*)", piece):
                    for name in re.findall(r"[\w-]+", names) or [str(at)]:
                        order.setdefault(name, len(order))
        return order

    @cached_property
    def _pieces(self) -> list[str]:
        return self._css.split("}", _MAX_PIECES)[:_MAX_PIECES]

    @cached_property
    def _nesting(self) -> tuple[list[int], list[_RuleBlock]]:
        """The pieces at which the enclosing block changes, and that block. Most open one block and close it."""
        roots = (_RuleBlock(None, sheet.is_linked) for sheet in self._sheets)
        starts, blocks = [0], [block := next(roots)]
        for at, opened in enumerate(map(str.count, self._pieces, repeat("{"))):
            if opened == 1:
                continue
            if opened:
                for opening in self._pieces[at].split("{")[:-2]:
                    block = _enter(block, opening.rpartition(";")[2], at)
            else:
                block = next(roots) if self._pieces[at] == _SHEET_END else block.outer or block
            starts.append(at + 1)
            blocks.append(block)
        return starts, blocks


def _plain(css: str) -> str:
    """Without comments, and with every brace and semicolon that is not punctuation written as an escape."""
    return _OPAQUE.sub(_defuse, css.replace(_SHEET_END, "\ufffd"))


def _defuse(found: re.Match[str]) -> str:
    before, token = found.string[found.start() : found.start(1)], found[1]
    if token.startswith("/*"):
        return before
    if "\\" in token:  # drop the backslashes before punctuation, which gets its own
        token = re.sub(r"(?s)\\(?:([{};])|.)", lambda at: at[1] or at[0], token)
    return before + token.replace("{", "\\7b ").replace("}", "\\7d ").replace(";", "\\3b ")


def _enter(outer: _RuleBlock, prelude: str, at: int) -> _RuleBlock:
    _, is_linked, selector, applies, layers = outer
    prelude = prelude.strip().removeprefix("<!--").lstrip()
    if prelude[:1] != "@":
        selector = selectors.nested(prelude, selector) if selector else prelude
        applies = applies if selector else False
    elif prelude[:6].lower() == "@layer":
        layers = (*layers, *(re.findall(r"[\w-]+", prelude[6:]) or [str(at)]))[:_MAX_LAYER_DEPTH]
    elif applies is not False and (holds := _holds(prelude[:1000].lower())) is not True:
        applies = holds
    return _RuleBlock(outer, is_linked, selector, applies, layers)


@lru_cache(maxsize=256)
def _holds(at_rule: str) -> bool | None:
    if at_rule.startswith("@media"):
        return applies_on_desktop(at_rule[6:])
    if at_rule.startswith("@supports"):
        return is_supported(at_rule[9:])
    return None if at_rule.startswith(("@container", "@scope")) else False


def is_supported(condition: str) -> bool | None:
    """A current browser is taken to have every feature but those of another vendor."""
    is_negated, is_foreign = re.search(r"(?<![\w:-])not\b", condition), re.search(_OTHER_BROWSERS, condition)
    if (is_negated or is_foreign) and re.search(r"\)\s*(?:and|or)\b", condition):
        return None
    return bool(is_negated) == bool(is_foreign)


def applies_on_desktop(media: str) -> bool:
    return media in ("all", "screen") or any(map(_query_applies, media.lower().split(",")))


def _query_applies(query: str) -> bool:
    limits = re.findall(_WIDTH_LIMIT, query) if "(" in query else []
    if re.search(r"print|speech|handheld|not ", query) or query.count("(") > len(limits):
        return False
    return all((pixels(size) <= _VIEWPORT_PX) == ("min" in kind or ">" in kind) for kind, size in limits)
