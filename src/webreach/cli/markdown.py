"""Markdown, drawn for a terminal."""

from typing import ClassVar

from markdown_it import MarkdownIt
from rich import markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table

from webreach.policy.display import visible


class MarkdownParser(MarkdownIt):
    def __init__(self) -> None:
        # Rich drops HTML, and an entity could spell a character that `visible` has just ruled out. Both stay text.
        super().__init__("commonmark", {"html": False})
        self.enable(["table", "strikethrough"]).disable("entity")

    def normalizeLinkText(self, link: str) -> str:
        """A percent escape in a bare link could spell such a character too, if it were decoded for display."""
        return link


class _WholeTable(markdown.TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"  # by default a long word is cut
            yield table


class Markdown(markdown.Markdown):
    """Outside text, with nothing lost and nothing that can drive the terminal."""

    elements: ClassVar[dict[str, type[markdown.MarkdownElement]]] = {
        **markdown.Markdown.elements,
        "table_open": _WholeTable,
    }

    def __init__(self, text: str) -> None:
        super().__init__("", code_theme="ansi_dark")
        self.parsed = MarkdownParser().parse(visible(text))
