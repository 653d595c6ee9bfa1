"""Text as content systems store it, to HTML: plain, Markdown, or a tree of nodes."""

import re
from typing import Any

import turbohtml
from turbohtml import escape

from webreach.extraction.html.prepare.data.json_ld import first_text, listed

MAX_DEPTH = 60
_MAX_MARKDOWN_CHARS = 500_000  # markdown-it is pure Python
_HTML = r"(?i)</(?:p|div|h[1-6]|li|pre|table|a|strong|em|b|span)>|<(?:br|p)\s*/?>"
_MARKDOWN = r"(?m)^(?:#{1,6} |```|[-*] .*\n[-*] )|\]\((?:https?:|/)|\*\*\w"
_HTML_TAGS = frozenset({
    "a", "article", "aside", "b", "blockquote", "br", "code", "dd", "div", "dl", "dt", "em", "figcaption", "figure",
    "footer", "h1", "h2", "h3", "h4", "h5", "h6", "header", "i", "img", "li", "main", "nav", "ol", "p", "pre",
    "section", "span", "strong", "sub", "sup", "table", "tbody", "td", "th", "thead", "tr", "ul",
})  # fmt: skip
# The node names of Contentful, ProseMirror, Slate, Lexical and mdast, in lower case and without punctuation.
_NODE_TAGS = {
    "paragraph": "p", "block": "p", "quote": "blockquote", "codeblock": "pre", "code": "pre", "inlinecode": "code",
    "hyperlink": "a", "link": "a", "hardbreak": "br", "linebreak": "br", "break": "br", "heading": "h2",
    "unorderedlist": "ul", "bulletlist": "ul", "bulletedlist": "ul", "list": "ul", "orderedlist": "ol",
    "numberedlist": "ol", "listitem": "li",
    "tablerow": "tr", "tablecell": "td", "tableheadercell": "th", "tableheader": "th",
} | {f"heading{level}": f"h{level}" for level in range(1, 7)}  # fmt: skip
_TYPE_KEYS = ("tagName", "tag", "nodeType", "_type", "type")
_TREE_MARKS = ("paragraph", "block", "p")


def plain(html: str) -> str:
    return " ".join(turbohtml.unescape(re.sub(r"<[^<>]*>", " ", html)).split())


def from_text(text: str, *, is_markdown: bool = False) -> str:
    """Content systems store text as HTML, as Markdown or plain."""
    if "&lt;/" in text and "</" not in text:
        text = turbohtml.unescape(text)
    if re.search(_HTML, text) and "```" not in text and not is_markdown:
        return f"<div>{text}</div>"
    if (is_markdown or re.search(_MARKDOWN, text)) and len(text) < _MAX_MARKDOWN_CHARS:
        from markdown_it import MarkdownIt

        return str(MarkdownIt("commonmark").enable("table").render(text))
    return "".join(f"<p>{escape(line)}</p>" for line in turbohtml.unescape(text).splitlines() if line.strip())


def from_rich_text(value: dict[str, Any] | list[Any]) -> str | None:
    """None unless `value` is a React element with text of its own, or a list of nodes with a paragraph in it."""
    if not isinstance(value, list):
        return None
    if _is_react_element(value):
        children = listed(value[3].get("children"))
        has_text = any(isinstance(child, list) and child[:2] == ["$", "p"] for child in children)
        return _from_node(value, 0) if has_text or value[1] in ("article", "p", "pre", "table", "ul", "ol") else None
    if any(isinstance(item, dict) and _kind_of_node(item) in _TREE_MARKS for item in value):
        return _from_node(value, 0)
    return None


def _is_react_element(value: list[Any]) -> bool:
    return len(value) >= 4 and value[0] == "$" and isinstance(value[1], str) and isinstance(value[3], dict)


def _kind_of_node(node: dict[str, Any]) -> str:
    name = next((node[key] for key in _TYPE_KEYS if isinstance(node.get(key), str)), "")
    return re.sub(r"[-_]", "", name.lower())


def _from_node(node: Any, depth: int, in_react: bool = False) -> str:
    if isinstance(node, str):
        if in_react and node.startswith("$"):  # a reference to another row, unless the sign is doubled
            return escape(node[1:]) if node.startswith("$$") else ""
        return escape(node)
    if type(node) in (int, float):
        return str(node)
    if depth > MAX_DEPTH or not isinstance(node, (list, dict)):
        return ""
    if isinstance(node, list):
        if not _is_react_element(node):
            return "".join(_from_node(item, depth + 1, in_react) for item in node)
        if node[1] in ("script", "style", "title", "svg", "nav", "footer"):
            return ""
        in_react = True
        node = {**node[3], "tagName": node[1] if node[1] in _HTML_TAGS else "a" if "href" in node[3] else "span"}
    fields = dict(node)
    for key in ("attrs", "data", "props", "properties", "dangerouslySetInnerHTML"):
        if isinstance(node.get(key), dict):
            fields |= node[key]
    kind = _kind_of_node(node)
    is_html = kind in _HTML_TAGS and (kind != "code" or "tagName" in node or "tag" in node)
    tag = kind if is_html else _NODE_TAGS.get(kind)
    level = first_text(fields.get("level") or fields.get("depth") or fields.get("style")).removeprefix("h")
    if kind in ("heading", "header", "block") and level in ("1", "2", "3", "4", "5", "6"):
        tag = f"h{level}"
    elif "listItem" in fields:
        tag = "li"
    keys = ("children", "content", "text", "value", "code", "items")
    content = next((fields[key] for key in keys if fields.get(key)), "")
    if isinstance(fields.get("__html"), str):
        inner = str(fields["__html"])
    elif tag in ("ul", "ol") and isinstance(content, list) and all(isinstance(item, str) for item in content):
        inner = "".join(f"<li>{escape(item)}</li>" for item in content)
    elif tag == "p" and isinstance(content, str) and re.search(_HTML, content):
        inner = content
    else:
        inner = _from_node(content, depth + 1, in_react)
    if tag is None:
        return inner
    attributes = {
        "href": fields.get("href") or fields.get("uri") or fields.get("url"),
        "data-language": fields.get("language") or fields.get("lang"),
        "class": fields.get("className"),
        "src": fields.get("src"),
        "alt": fields.get("alt"),
    }
    written = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items() if isinstance(value, str))
    return f"<{tag}{written}>" + ("" if tag in ("br", "img") else f"{inner}</{tag}>")
