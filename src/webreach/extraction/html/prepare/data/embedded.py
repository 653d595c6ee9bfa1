"""Content that a page carries only as data: in JSON-LD, or in the state that a framework renders from."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import turbohtml
from turbohtml import Element, escape

from webreach.extraction.html.dom import text_of
from webreach.extraction.html.prepare.data.json_ld import JsonLd, decode_json, kind_of, listed, texts_in
from webreach.extraction.html.prepare.data.rich_text import MAX_DEPTH, from_rich_text, from_text, plain
from webreach.extraction.html.prepare.data.state import assignments, flight_rows

_TEASER_CHARS = 400
_EMPTY_PROSE_CHARS = 150
_MIN_CONTENT_CHARS = 120
_BODY_KEYS = ("articleBody", "text", "reviewBody", "description")
_DESCRIBED_TYPES = r"Product|Recipe|JobPosting|Event|HowTo|Course|Book|Movie|Dataset|VideoObject"
_PART_KEYS = ("step", "recipeInstructions", "itemListElement", "acceptedAnswer", "suggestedAnswer", "comment")
_PASSAGES = "p,pre,ul,ol,table"
_MAX_VALUES = 20_000
_STATE_NAME = r"^__|(?:[sS]tate|STATE|[dD]ata|DATA|Context)$"
_MAKER_KEYS = ("author", "channel", "owner", "uploader", "creator", "artist")
_MEDIA_KEY = r"(?i)duration|length|video"
_KEYED_STRING = r'(?s)\b(\w{1,30}):("(?:[^"\\]++|\\.)*+")'
_CONTENT_KEY = r"body|content|html|text|markdown|mdx?$|article|description|answer|paragraph|cooked|rendered"
_INTERFACE_KEY = (
    r"i18n|intl|locale|translation|^messages$|dictionar|strings|labels|seo|^meta|^head$|^og|nav|menu|footer|header"
    r"|cookie|consent|config|settings|related|recommend|error|notfound|banner|modal|promo|newsletter|style|css|script"
)
_SENTENCE_END = r"[.!?。！？؟।]"


def recover(body: Element, prose: str, json_ld: JsonLd, sources: Iterable[tuple[str, str]], title: str) -> str:
    """HTML for the content that a page with little `prose` does not show."""
    is_empty = len(prose) < _EMPTY_PROSE_CHARS and not body.select_one("table,pre")
    described = "".join(dict.fromkeys(_from_json_ld(item, 0) for item in json_ld if _is_content(item, is_empty)))
    text = plain(described)
    # A page with prose of its own gets more only where that prose is a teaser for the longer text.
    opening = plain(described.partition("</h2>")[2] or described)[:60]
    times_longer = 1 if opening in prose else 1.5 if len(prose) < _TEASER_CHARS else 3
    is_teased = len(text) > times_longer * len(prose)
    if not (is_empty or is_teased) or "".join(text[-60:].split()) in "".join(body.text.split()):
        described = text = ""
    if is_empty:
        found = "".join(dict.fromkeys(part for kind, source in sources for part in _from_script(kind, source, title)))
        words = plain(found)
        is_enough = len(words.encode(errors="replace")) > _MIN_CONTENT_CHARS  # some scripts say more per character
        if is_enough and len(words) > max(2 * len(prose), 1.2 * len(text)):
            return found
    return described if len(text) > _MIN_CONTENT_CHARS / 2 else ""


def append_once(body: Element, content: Element, replies: Element | None) -> None:
    """Add recovered content. What the page does show of the same text, a teaser or the title, makes way."""
    if replies is not None:  # they follow, with their authors
        said = set(map(text_of, replies.select(_PASSAGES)))
        for passage in content.select(_PASSAGES):
            if text_of(passage) in said:
                passage.extract()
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


def _is_content(item: dict[str, Any], page_is_empty: bool) -> bool:
    kind = kind_of(item)
    if "articleBody" in item:
        return True
    return page_is_empty and ("text" in item or "acceptedAnswer" in item or bool(re.search(_DESCRIBED_TYPES, kind)))


def _from_json_ld(item: Any, depth: int) -> str:
    if isinstance(item, str):
        return from_text(item)
    if depth > 6 or not isinstance(item, dict):
        return ""
    body = next(filter(None, ("\n".join(texts_in(item.get(key))) for key in _BODY_KEYS)), "")
    name = next(iter(texts_in(item.get("headline") or item.get("name"))), "")
    html = "" if body.startswith(name.rstrip(".…")) else f"<h2>{escape(turbohtml.unescape(name))}</h2>"
    html += from_text(body) + "".join(map(from_text, texts_in(item.get("transcript"))))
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


def _from_script(kind: str, source: str, title: str) -> Iterator[str]:
    if "markdown" in kind:
        yield from_text(source, is_markdown=True)
    elif "json" not in kind and ("html" in kind or "template" in kind):
        if "<h1" in source and not re.search(r"\{\{|<%|\$\{", source):  # finished markup, with no blanks to fill
            yield source
    elif kind == "flight":
        for row in flight_rows(source):
            yield from _from_state(row, "text" if isinstance(row, str) else "", 0)
    elif "json" in kind:
        state = decode_json(source, len(source) - len(source.lstrip()))
        if isinstance(state, list):
            state = list(_unflattened(state, max_chars=4 * len(source)))
        yield from _titled(state, title, _from_state(state, "", 0))
    else:
        for name, state in assignments(source):
            # A variable of any other name more often holds settings.
            yield from _titled(state, title, _from_state(state, "", 0) if re.search(_STATE_NAME, name) else [])
        if "__NUXT__" in source or "__sveltekit" in source:  # JavaScript, of which only the strings are JSON
            for key, string in re.findall(_KEYED_STRING, source):
                yield from _from_state(decode_json(string), key.lower(), 0)


def _titled(state: Any, title: str, passages: list[str]) -> list[str]:
    """Without passages: the object that bears the page's title, as a video's does, with its maker and description."""
    pending = [] if passages else [state]
    for value in islice(pending, _MAX_VALUES):
        if isinstance(value, dict):
            own = value.get("title") or value.get("name")
            if isinstance(own, str) and 3 * len(own) > len(title) and own in title:
                texts = [
                    text for key in value if re.search("(?i)desc(?:ription|$)", key) for text in texts_in(value[key])
                ]
                maker = next(filter(None, map(value.get, _MAKER_KEYS)), None)
                names = texts_in(maker.get("name") if isinstance(maker, dict) else maker)[:1]
                if texts and (names or any(re.search(_MEDIA_KEY, key) for key in value)):
                    byline = "".join(f"<p>{escape(name)}</p>" for name in names)
                    return [f"<h2>{escape(own)}</h2>{byline}{from_text(max(texts, key=len))}"]
        if isinstance(value, (dict, list)):
            pending += value.values() if isinstance(value, dict) else value
    return passages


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
        return [from_text(value)] if re.search(_CONTENT_KEY, key) and not is_label and _is_prose(value) else []
    if depth > MAX_DEPTH or not isinstance(value, (dict, list)):
        return []
    if (html := from_rich_text(value)) is not None:
        return [html] if _is_prose(plain(html)) else []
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
