"""Markdown that is still arriving. What can no longer change is drawn once; only the rest is drawn again."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from markdown_it.token import Token
from rich import markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.syntax import Syntax
from rich.text import Text

from webreach.cli.markdown import Markdown, MarkdownParser
from webreach.cli.transcript.paint import Painter, verbatim, words
from webreach.policy.display import visible

MAX_LIVE_CHARS = 3000
MAX_NESTING = 16
MIN_CELL_COLUMNS = 7

# A link's definition comes after the text that uses it has been drawn, so both stay text.
_PARSER = MarkdownParser().disable("reference")


@dataclass
class _Block:
    """What is drawn in one go: a paragraph, a table, a code block and so on, or one item of a list."""

    tokens: list[Token]
    first_line: int
    past_line: int
    continues_list: bool = False


class _Heading(markdown.Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text.stylize("bold")
        yield self.text


class _Item(markdown.ListItem):
    def render_number(self, console: Console, options: ConsoleOptions, number: int, last_number: int) -> RenderResult:
        # The first items are drawn before the last one's number is known.
        return super().render_number(console, options, number, max(number, 10))


class _Drawing(Markdown):
    elements: ClassVar[dict[str, type[markdown.MarkdownElement]]] = {
        **Markdown.elements,
        "heading_open": _Heading,
        "list_item_open": _Item,
    }

    def __init__(self, tokens: list[Token]) -> None:
        super().__init__("")
        self.parsed = tokens
        self.hyperlinks = False  # a link's text can lie, so its address stands beside it
        for inline in (token.children for token in tokens if token.children):
            for token in inline:
                title = f' "{token.attrs["title"]}"' if "title" in token.attrs else ""
                if token.type == "softbreak":
                    token.type = "hardbreak"
                elif token.type == "link_open":
                    token.attrs["href"] = f"{token.attrs['href']}{title}"
                elif token.type == "image":
                    token.type, token.children = "text", None
                    token.content = f"[image: {token.content}] ({token.attrs['src']}{title})"
            inline[:] = [token for token in inline if token.markup != "autolink"]  # its text is its address


class MarkdownStream:
    def __init__(self, painter: Painter) -> None:
        self._painter = painter
        self._open = ""
        """The text that is not drawn for good yet."""
        self._stand_in = ""
        """When the open text goes on with a list, an item that takes the place of those before it."""
        self._parsed_chars = 0
        self._live: tuple[tuple[str, int], list[str]] = (("", 0), [])

    def add(self, text: str) -> None:
        self._open += text

    def settled(self) -> list[str]:
        """The lines that have become final since the last call."""
        end = self._open.rfind("\n") + 1
        # A long table or code block is parsed ever more rarely as it grows.
        if end <= self._parsed_chars * (1.25 if end > MAX_LIVE_CHARS else 1):
            return []
        self._parsed_chars = end
        blocks, source = self._parse(self._open[:end])
        if not blocks:
            return []
        last = blocks[-1]
        if last.tokens[0].type == "paragraph_open" and last.past_line < len(source) - 1:  # a blank line has ended it
            self._stand_in, still_open = "", source[last.past_line :]
        else:
            self._stand_in, still_open = _item_before(blocks.pop()), source[last.first_line :]
        self._parsed_chars = len(whole_lines := "\n".join(still_open))
        self._open = whole_lines + self._open[end:]
        return self._draw(blocks, source)

    def live(self) -> list[str]:
        """The end of the open text, as it would look if nothing more came."""
        if self._live[0] != (state := (self._open, self._painter.width)):
            if len(self._open) > MAX_LIVE_CHARS:
                self._live = state, self._painter.lines(words(self._open[-MAX_LIVE_CHARS:].rstrip()))
            else:
                self._live = state, self.rest()
        return self._live[1]

    def rest(self) -> list[str]:
        return self._draw(*self._parse(self._open))

    def _parse(self, text: str) -> tuple[list[_Block], list[str]]:
        """The blocks, and the source lines that they refer to."""
        text = self._stand_in + visible(text)
        blocks = list(_blocks(_PARSER.parse(text)))
        return blocks[1:] if self._stand_in else blocks, text.split("\n")

    def _draw(self, blocks: list[_Block], source: list[str]) -> list[str]:
        lines = []
        for block in blocks:
            lines += [] if block.continues_list else [""]
            if block.tokens[0].type == "fence":
                lines += self._painter.lines(_code(block.tokens[0]))
            elif _fits(block.tokens, self._painter.width) and not _has_surplus_cells(block.tokens, source):
                drawn = "\n".join(self._painter.lines(_Drawing(block.tokens)))
                lines += drawn.strip("\n").splitlines()
            else:
                lines += self._painter.lines(verbatim("\n".join(source[block.first_line : block.past_line]).rstrip()))
        return lines


def _blocks(tokens: list[Token]) -> Iterator[_Block]:
    for whole in _at_level(tokens, 0):
        opening, closing = whole[0], whole[-1]
        if opening.type not in ("bullet_list_open", "ordered_list_open"):
            yield _Block(whole, *opening.map or (0, 0))
            continue
        for at, item in enumerate(_at_level(whole[1:-1], 1)):
            numbered = opening.copy(attrs={"start": int(opening.attrs.get("start", 1)) + at})
            first_line, past_line = item[0].map or (0, 0)
            yield _Block([numbered, *item, closing], first_line, past_line, continues_list=at > 0)


def _at_level(tokens: list[Token], level: int) -> Iterator[list[Token]]:
    start = 0
    for at, token in enumerate(tokens, 1):
        if token.level == level and token.nesting <= 0:
            yield tokens[start:at]
            start = at


def _item_before(block: _Block) -> str:
    """Its text is indented so far that the next item cannot be taken for a part of it."""
    if not block.continues_list:
        return ""
    opening = block.tokens[0]
    number = int(opening.attrs["start"]) - 1 if opening.type == "ordered_list_open" else ""
    return f"{number}{opening.markup}    drawn\n\n"


def _fits(tokens: list[Token], width: int) -> bool:
    """Rich leaves out what it has no room for, and the parser what is nested too deeply."""
    depth = max(token.level for token in tokens)
    columns = sum(token.type == "th_open" for token in tokens)
    return depth <= MAX_NESTING and depth * 2 + max(columns, 1) * MIN_CELL_COLUMNS <= width


def _has_surplus_cells(tokens: list[Token], source: list[str]) -> bool:
    """The parser drops the cells that a table's head has no column for, as after the bar in `a | b`."""
    columns = 0
    for token in tokens:
        columns = 0 if token.type == "table_open" else columns + (token.type == "th_open")
        if token.type == "tr_open" and token.map and columns:
            row = source[token.map[0]].strip().lstrip("> \t").removeprefix("|")
            if any(map(str.strip, re.split(r"(?<!\\)\|", row)[columns:])):
                return True
    return False


def _code(fence: Token) -> Text:
    """Neither indented nor wrapped, so that it can be copied."""
    code = fence.content.removesuffix("\n")
    text = Syntax("", (fence.info.split() or ["text"])[0], theme="ansi_dark").highlight(code + "\n")
    text.right_crop(1)
    text.no_wrap, text.overflow, text.justify = True, "ignore", None
    return text
