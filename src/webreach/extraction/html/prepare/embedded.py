"""Content that a page carries only as data: in JSON-LD, or in the state that a framework renders from."""

import re
from collections.abc import Iterator
from html import escape
from itertools import islice
from typing import Any

import turbohtml
from turbohtml import Element

from webreach.extraction.html.dom import text_of, type_of
from webreach.extraction.html.prepare.metadata import MAX_JSON_CHARS, JsonLd, decode_json, listed, texts_in

_TEASER_CHARS = 400
_EMPTY_PROSE_CHARS = 150
_MIN_CONTENT_CHARS = 120
_MAX_DEPTH = 60
_STATE_ATTRIBUTES = ("data-page", "data-props", "data-react-props", "props")
_BODY_KEYS = ("articleBody", "text", "reviewBody", "transcript", "description")
_DESCRIBED_TYPES = r"Product|Recipe|JobPosting|Event|HowTo|Course|Book|Movie|Dataset|VideoObject"
_PART_KEYS = ("step", "recipeInstructions", "itemListElement", "acceptedAnswer", "suggestedAnswer", "comment")
_ASSIGNMENT = r"(?:\b__\w++|[sS]tate|STATE|[dD]ata|DATA|Context)[\"'\]]{0,2}\s*=\s*(JSON\.parse\(\s*)?(?=[{\[\"])"
_FLIGHT_CHUNK = r"__next_f\.push\(\[1,\s*(?=\")"
_KEYED_STRING = r'(?s)\b(\w{1,30}):("(?:[^"\\]++|\\.)*+")'
_CONTENT_KEY = r"body|content|html|text|markdown|mdx?$|article|description|answer|paragraph|cooked|rendered"
_INTERFACE_KEY = (
    r"i18n|intl|locale|translation|^messages$|dictionar|strings|labels|seo|^meta|^head$|^og|nav|menu|footer|header"
    r"|cookie|consent|config|settings|related|recommend|error|notfound|banner|modal|promo|newsletter|style|css|script"
)
_SENTENCE_END = r"[.!?。！？؟।]"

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


def recover(body: Element, prose: str, json_ld: JsonLd, scripts: list[Element]) -> str:
    """HTML for the content that a page with little `prose` does not show."""
    is_empty = len(prose) < _EMPTY_PROSE_CHARS and not body.select_one("table,pre")
    described = "".join(dict.fromkeys(_from_json_ld(item, 0) for item in json_ld if _is_content(item, is_empty)))
    text = _plain(described)
    # A page with prose of its own gets more only where that prose is a teaser for the longer text.
    opening = _plain(described.partition("</h2>")[2] or described)[:60]
    times_longer = 1 if opening in prose else 1.5 if len(prose) < _TEASER_CHARS else 3
    is_teased = len(text) > times_longer * len(prose)
    if not (is_empty or is_teased) or "".join(text[-60:].split()) in "".join(body.text.split()):
        described = text = ""
    if is_empty:
        found = "".join(
            dict.fromkeys(part for kind, source in _payloads(body, scripts) for part in _from_script(kind, source))
        )
        if len(_plain(found)) > max(_MIN_CONTENT_CHARS, 2 * len(prose), 1.2 * len(text)):
            return found
    return described if len(text) > _MIN_CONTENT_CHARS / 2 else ""


def append_once(body: Element, content: Element) -> None:
    """Add recovered content. What the page does show of the same text, a teaser or the title, makes way."""
    recovered = text_of(content)
    for shown in body.select("p,h2")[:200]:
        if text_of(shown).rstrip(".… ") in recovered:
            shown.extract()
    if first := content.select_one("h1,h2,p"):
        title = body.select_one("h1")
        if title is not None and text_of(title) == text_of(first):
            first.extract()
        elif title is None and first.tag == "h2" and recovered.startswith(text_of(first)):
            first.tag = "h1"
    content.tag = "div"
    body.append(content)


def _plain(html: str) -> str:
    return " ".join(turbohtml.unescape(re.sub(r"<[^<>]*>", " ", html)).split())


def _is_content(item: dict[str, Any], page_is_empty: bool) -> bool:
    kind = " ".join(texts_in(item.get("@type")))
    if "articleBody" in item:
        return True
    return page_is_empty and ("text" in item or "acceptedAnswer" in item or bool(re.search(_DESCRIBED_TYPES, kind)))


def _from_json_ld(item: Any, depth: int) -> str:
    if isinstance(item, str):
        return _from_text(item)
    if depth > 6 or not isinstance(item, dict):
        return ""
    body = next(filter(None, ("\n".join(texts_in(item.get(key))) for key in _BODY_KEYS)), "")
    name = next(iter(texts_in(item.get("headline") or item.get("name"))), "")
    html = "" if body.startswith(name.rstrip(".…")) else f"<h2>{escape(turbohtml.unescape(name))}</h2>"
    html += _from_text(body)
    for offer in listed(item.get("offers")):
        if isinstance(offer, dict) and (price := texts_in(offer.get("price"))):
            html += f"<p>{escape(' '.join(price + texts_in(offer.get('priceCurrency'))))}</p>"
    if ingredients := texts_in(item.get("recipeIngredient")):
        html += "<ul>" + "".join(f"<li>{escape(turbohtml.unescape(line))}</li>" for line in ingredients) + "</ul>"
    for key in _PART_KEYS:
        parts = [_from_json_ld(part, depth + 1) for part in listed(item.get(key))]
        is_sequence = key in ("step", "recipeInstructions") and len(parts) > 1
        html += "<ol>" + "".join(f"<li>{part}</li>" for part in parts) + "</ol>" if is_sequence else "".join(parts)
    return html


def _from_script(kind: str, source: str) -> Iterator[str]:
    if len(source) > MAX_JSON_CHARS:
        return
    if "markdown" in kind:
        yield _from_text(source, is_markdown=True)
    elif "json" in kind:
        state = decode_json(source, len(source) - len(source.lstrip()))
        if isinstance(state, list):
            state = list(_unflattened(state, max_chars=4 * len(source)))
        yield from _from_state(state, "", 0)
    elif kind == "flight":
        yield from _from_flight(source)
    elif "html" in kind or "template" in kind:
        if "<h1" in source and not re.search(r"\{\{|<%|\$\{", source):  # finished markup, with no blanks to fill
            yield source
    else:
        for assignment in islice(re.finditer(_ASSIGNMENT, source), 20):
            state = decode_json(source, assignment.end())
            yield from _from_state(decode_json(state) if isinstance(state, str) else state, "", 0)
        if "__NUXT__" in source or "__sveltekit" in source:  # JavaScript, of which only the strings are JSON
            for key, string in re.findall(_KEYED_STRING, source):
                yield from _from_state(decode_json(string), key.lower(), 0)


def _payloads(body: Element, scripts: list[Element]) -> Iterator[tuple[str, str]]:
    """Each one's type and source."""
    chunks = []  # Next.js cuts one stream of React elements into many scripts, at any character
    for script in scripts:
        kind, source = type_of(script), script.text
        if "__next_f" in source[:60]:
            if (start := re.search(_FLIGHT_CHUNK, source)) and isinstance(
                chunk := decode_json(source, start.end()), str
            ):
                chunks.append(chunk)
        elif "ld+json" not in kind:
            yield kind, source
    yield "flight", "".join(chunks)
    for holder in body.select(",".join(f"[{name}]" for name in _STATE_ATTRIBUTES))[:20]:
        yield from (("json", source) for source in map(holder.attr, _STATE_ATTRIBUTES) if source)


def _from_flight(stream: str) -> Iterator[str]:
    data, at = stream.encode(errors="replace"), 0
    row_start = re.compile(rb"([0-9a-f]*):(?:T([0-9a-f]{1,8}),)?")
    while row := row_start.match(data, at):
        if row[2]:  # a long string, preceded by its length in bytes
            at = row.end() + int(row[2], 16)
            yield from _from_state(data[row.end() : at].decode(errors="replace"), "text", 0)
        else:
            at = data.find(b"\n", row.end()) + 1 or len(data)
            yield from _from_state(decode_json(data[row.end() : at].decode(errors="replace")), "", 0)


def _unflattened(table: list[Any], max_chars: int) -> Iterator[dict[str, Any]]:
    """Nuxt flattens its state into one list, whose objects give each value's position in it."""
    for item in table:
        if isinstance(item, dict):
            resolved = dict(item)
            for key, at in item.items():
                if type(at) is int and 0 <= at < len(table) and isinstance(table[at], str):
                    resolved[key] = table[at]
                    max_chars -= len(table[at])  # any number of objects can name one long string
            if max_chars < 0:
                return
            yield resolved


def _from_state(value: Any, key: str, depth: int) -> list[str]:
    """The passages in an application's state, told from its labels and settings by key and by shape."""
    if isinstance(value, str):
        if value.startswith(('{"', '[{"')):
            return _from_state(decode_json(value), key, depth + 1)
        is_label = "description" in key and len(value) < 200
        return [_from_text(value)] if re.search(_CONTENT_KEY, key) and not is_label and _is_prose(value) else []
    if depth > _MAX_DEPTH or not isinstance(value, (dict, list)):
        return []
    if (html := _from_rich_text(value)) is not None:
        return [html] if _is_prose(_plain(html)) else []
    if isinstance(value, list):
        return [part for item in value for part in _from_state(item, key, depth + 1)]
    parts = [
        part
        for name, item in value.items()
        if not re.search(_INTERFACE_KEY, name.lower().replace("description", ""))
        for part in _from_state(item, name.lower(), depth + 1)
    ]
    title = next((value[name] for name in ("title", "headline", "heading", "question") if name in value), None)
    if parts and isinstance(title, str) and not parts[0].startswith(("<h1", "<h2")):
        parts[0] = f"<h2>{escape(title)}</h2>{parts[0]}"
    return parts


def _is_prose(text: str) -> bool:
    sample = text[:1000]
    has_words = sample.count(" ") >= 8 or (len(sample) >= 20 and len(sample.encode(errors="replace")) > 2 * len(sample))
    is_program = re.match(
        r"\s*(?:[(!]?function|var |const |window\.|\"use |/\*|<svg|[.#@:][\w-]+[^\n{]{0,80}\{)", sample
    )
    return has_words and not is_program and "{{" not in sample[:200] and re.search(_SENTENCE_END, sample) is not None


def _from_text(text: str, *, is_markdown: bool = False) -> str:
    """Content systems store text as HTML, as Markdown or plain."""
    if "&lt;/" in text and "</" not in text:
        text = turbohtml.unescape(text)
    if re.search(_HTML, text) and "```" not in text and not is_markdown:
        return f"<div>{text}</div>"
    if (is_markdown or re.search(_MARKDOWN, text)) and len(text) < _MAX_MARKDOWN_CHARS:
        from markdown_it import MarkdownIt

        return str(MarkdownIt("commonmark").enable("table").render(text))
    return "".join(f"<p>{escape(line)}</p>" for line in turbohtml.unescape(text).splitlines() if line.strip())


def _from_rich_text(value: dict[str, Any] | list[Any]) -> str | None:
    """None unless `value` is a React element with text of its own, or a list of nodes with a paragraph in it."""
    if not isinstance(value, list):
        return None
    if _is_react_element(value):
        return (
            _from_node(value, 0)
            if value[1] in ("article", "p", "pre", "table", "ul", "ol") or _has_text(value)
            else None
        )
    if any(isinstance(item, dict) and _kind_of_node(item) in _TREE_MARKS for item in value):
        return _from_node(value, 0)
    return None


def _is_react_element(value: list[Any]) -> bool:
    return len(value) >= 4 and value[0] == "$" and isinstance(value[1], str) and isinstance(value[3], dict)


def _has_text(element: list[Any]) -> bool:
    children = element[3].get("children")
    if not isinstance(children, list):
        return False
    return any(isinstance(child, list) and child[:2] == ["$", "p"] for child in children)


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
    if depth > _MAX_DEPTH or not isinstance(node, (list, dict)):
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
    tag = (
        kind if kind in _HTML_TAGS and (kind != "code" or "tagName" in node or "tag" in node) else _NODE_TAGS.get(kind)
    )
    level = "".join(texts_in(fields.get("level") or fields.get("depth") or fields.get("style"))).removeprefix("h")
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
