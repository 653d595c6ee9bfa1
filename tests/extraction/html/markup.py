"""Shorthands for the HTML tests. They use the full view, so that what they check does not depend on selection."""

import turbohtml
from markdown_it import MarkdownIt

from webreach.extraction.html.convert import convert_html

URL = "https://site.test/docs/page"
PROSE = "The ferry leaves the north quay at seven and is back before the tide turns, unless the wind is easterly."
_READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def document(html, view="full"):
    return convert_html(html, url=URL, view=view)


def markdown(html):
    return document(html).markdown


def read_back(text):
    """The tree that a Markdown reader makes of our output."""
    return turbohtml.parse(_READER.render(text)).select_one("body")
