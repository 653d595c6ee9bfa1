"""The formats that are read as they stand: JSON, XML, source, Markdown, CSV, plain text."""

import re

from webreach.extraction.document import Document
from webreach.extraction.sniff import SNIFF_BYTES, declared_type, looks_like_json, url_suffix

_SUFFIX_TYPES = {
    "md": "text/markdown",
    "markdown": "text/markdown",
    "mdx": "text/markdown",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
}
_TEXT_TYPE = re.compile(r"text/(?!html)|.*(?:json|[/+]xml$|yaml|toml|script|sql|x-sh|x-tex)")
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(.*?)\n\1[ \t]*(?:\n|$)", re.DOTALL)
_TITLE_FIELD = re.compile(r"""^title[ \t]*[:=][ \t]*(?![>|])(["']?)(.+)\1$""", re.MULTILINE)
_FENCE_OR_TITLE = re.compile(r"^(```|~~~)(?s:.*?)(?:^\1|\Z)|^#[ \t]+(\S.*)|^(\S.*)\n={2,}[ \t]*$", re.MULTILINE)


def convert_text(text: str, content_type: str | None, url: str | None) -> Document:
    head = text[:SNIFF_BYTES]
    media_type = _media_type(head, declared_type(content_type), url_suffix(url))
    title = markdown_title(head) if media_type == "text/markdown" else None
    return Document(text, content_type=media_type, title=title)


def _media_type(head: str, declared: str | None, suffix: str | None) -> str:
    if declared == "text/x-markdown":
        return "text/markdown"
    if declared and declared != "text/plain" and _TEXT_TYPE.match(declared):
        return declared
    if suffix in _SUFFIX_TYPES:
        return _SUFFIX_TYPES[suffix]
    if declared != "text/plain" and looks_like_json(head):
        return "application/json"
    if declared != "text/plain" and head.lstrip().startswith("<?xml"):
        return "application/xml"
    return "text/plain"


def markdown_title(text: str) -> str | None:
    head = "\n".join(line.rstrip() for line in text[:SNIFF_BYTES].lstrip().splitlines())
    if front := _FRONT_MATTER.match(head):
        if field := _TITLE_FIELD.search(front[2]):
            return field[2]
        head = head[front.end() :]
    for match in _FENCE_OR_TITLE.finditer(head):
        if title := match[2] or match[3]:
            return re.sub(r" #+$", "", title).strip()
    return None
