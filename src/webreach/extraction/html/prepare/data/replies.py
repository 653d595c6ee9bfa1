"""The replies of a thread that lie only in its data: JSON-LD, or the state that a framework renders from."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

import turbohtml
from turbohtml import Element, escape

from webreach.extraction.html.prepare.data.json_ld import JsonLd, decode_json, first_text, kind_of, listed
from webreach.extraction.html.prepare.data.rich_text import from_rich_text, from_text, plain
from webreach.extraction.html.prepare.data.state import states_in

_MAX_REPLIES = 300
_MAX_CHARS = 300_000
_MAX_REPLY_CHARS = 30_000
_MAX_VALUES = 100_000
_REPLY = r"comment(?!ary)|repl(?:y|ies)|answer|post_?stream|discussion_?post|forum_?post"
_THREAD = r"thread|topic|discussion|conversation|issue"
_ELSEWHERE = (
    r"related|recommend|similar|suggested_?topic|trending|popular|recent|latest|sidebar|i18n|translation|draft"
    r"|attrs|preview|sample|example|placeholder|theme|config|settings"
)
_BODY_KEYS = (
    "bodyhtml", "contenthtml", "cooked", "html", "rendered", "body", "text", "content", "message", "comment",
    "markdown", "raw",
)  # fmt: skip
_AUTHOR_KEYS = (
    "author", "user", "creator", "owner", "by", "createdby", "poster", "commenter", "authorname", "username",
    "authorid", "userid",
)  # fmt: skip
_NAME_KEYS = ("login", "username", "displayname", "name", "nickname", "handle")
_DATE_KEYS = ("createdat", "datecreated", "datepublished", "created", "publishedat", "postedat", "date")
_WITHHELD_KEYS = ("deleted", "isdeleted", "deletedat", "hidden", "ishidden", "isminimized", "removed", "spam")
_JSON_LD_KEYS = ("comment", "acceptedAnswer", "suggestedAnswer")
_FILLED = r"""\\?":\s*(?:[\[{]\s*[\[{"\\]|\d+[,}])"""
# Each begins with plain letters, which are found many times faster than a choice of them.
_HOLDS_REPLIES = (
    *(word + _FILLED for word in ("omments", "eplies", "nswers", "posts", "messages")),
    r'Comment(?:\\?"\s*,|:\w)',
    r'Reply\\?"\s*,',
)
_THREAD_ADDRESS = (
    r"thread|topic|forum|discuss|communit|question|answer|issue|comments|ticket|/(?:t|d|q|pull|posts?|item|bugs?)/"
)

Fields = dict[str, Any]


def may_be_thread(url: str | None, kinds: str, *, is_small: bool) -> bool:
    """`kinds` are those in the JSON-LD. A large page's state takes long to read, so that takes a sign."""
    if re.search(r"Discussion|SocialMedia|\bQAPage", kinds):
        return True
    # Under an article or a product they are readers' comments, which the main view leaves out.
    has_other_subject = re.search("Article|BlogPosting|Product|Recipe", kinds) is not None
    return not has_other_subject and (is_small or re.search(_THREAD_ADDRESS, (url or "").lower()) is not None)


def unshown_replies(body: Element, json_ld: JsonLd, sources: Iterable[tuple[str, str]]) -> str:
    """As HTML. `body` holds what is visible."""
    is_faq = any("FAQPage" in kind_of(item) for item in json_ld)  # its answers are the site's own
    states: list[Any] = [] if is_faq else [item for item in json_ld if not item.keys().isdisjoint(_JSON_LD_KEYS)]
    for kind, source in sources:
        if len(source) > 100 and any(re.search(sign, source) for sign in _HOLDS_REPLIES):
            states += states_in(kind, source)
    by_id: dict[str, Fields] = {}
    found = list(_reply_objects(states, by_id))
    shown = "".join(body.text[: 4 * _MAX_CHARS].split()) if found else ""
    letters = cache(lambda: _letters(shown))
    parts: dict[str, str] = {}
    chars = chars_read = 0
    for fields, accepted in found[: 4 * _MAX_REPLIES]:
        author, html = _author(fields, by_id), _body(fields)
        if (chars_read := chars_read + len(html)) > 4 * _MAX_CHARS:  # any number of objects can name one long string
            break
        text = plain(html).replace(" ", "")
        is_new = author and text and author + text[:200] not in parts
        if not is_new or _is_in(text, shown) or _is_in(_letters(text), letters()):
            continue
        if len(parts) == _MAX_REPLIES or (chars := chars + len(html)) > _MAX_CHARS:
            return "".join(parts.values()) + "<p>(More replies are left out.)</p>"
        day = re.match(r"\d{4}-\d\d-\d\d", first_text(_first_of(fields, _DATE_KEYS)))
        votes = first_text(_first_of(fields, ("upvotecount", "score")))
        marks = [day and day[0], re.fullmatch(r"-?\d{1,9}", votes) and f"score {votes}", accepted and "accepted answer"]
        label = "".join(f", {mark}" for mark in marks if mark)
        # Parsed alone, so that one reply's unclosed tags cannot take in the next.
        whole = turbohtml.parse(f"<body>{html}").select_one("body") if html.count("<") < 5000 else None
        inner = whole.inner_html if whole is not None else escape(plain(html))
        parts[author + text[:200]] = f"<p><b>{escape(author)}</b>{label}:</p><blockquote>{inner}</blockquote>"
    return "".join(parts.values())


def _reply_objects(states: list[Any], by_id: dict[str, Fields]) -> Iterator[tuple[Fields, bool]]:
    """Each with whether it is accepted. It fills `by_id`, for stores in which a reply only refers to its author."""
    pending: list[tuple[Any, str, str]] = [(state, "", "") for state in reversed(states)]
    visited = set()  # one object may be reached many ways, or from itself
    for _ in range(_MAX_VALUES):
        if not pending:
            break
        value, key, place = pending.pop()
        if isinstance(value, str):
            value = decode_json(value)
            states.append(value)  # kept alive, so that its id is not used again
        if id(value) in visited:
            continue
        visited.add(id(value))
        if isinstance(value, list):
            pending += [(each, key, place) for each in reversed(value) if isinstance(each, (dict, list))]
        elif isinstance(value, dict):
            kind = value.get("__typename") or value.get("@type") or value.get("type")
            role = _role_of(key[:60]) or (_role_of(kind[:60]) if isinstance(kind, str) else "")
            if role == "reply" or (place == "thread" and key in ("posts", "messages")):
                place = "reply"
            elif role == "thread":
                place = place or role
            by_id[key] = value
            if (role == "person" or place != "reply") and (own := first_text(value.get("id") or value.get("@id"))):
                by_id[own] = value if role == "person" else by_id.get(own, value)
            if place == "reply" and not value.get("title") and not value.get("headline"):
                fields = _fields(value)
                if _first_of(fields, _BODY_KEYS) and not _first_of(fields, _WITHHELD_KEYS):
                    accepted = _first_of(fields, ("isaccepted", "accepted", "acceptedanswer", "isanswer"))
                    yield fields, key == "acceptedAnswer" or accepted is True
            for inner, each in reversed(value.items()):
                holds_more = type(each) in (dict, list) or (type(each) is str and each[:2] == '{"')
                if holds_more and each and _role_of(inner[:60]) != "elsewhere":
                    pending.append((each, inner, place))


@lru_cache(maxsize=1024)
def _role_of(name: str) -> str:
    """Of a key or a type."""
    roles = {"elsewhere": _ELSEWHERE, "reply": _REPLY, "thread": _THREAD, "person": "user|author"}
    return next((role for role, pattern in roles.items() if re.search(pattern, name.lower())), "")


def _fields(value: Fields) -> Fields:
    return {key.lower().replace("_", ""): each for key, each in value.items()}


def _first_of(fields: Fields, keys: tuple[str, ...]) -> Any:
    return next(filter(None, map(fields.get, keys)), None)


def _author(fields: Fields, by_id: dict[str, Fields]) -> str:
    key = next((key for key in _AUTHOR_KEYS if fields.get(key)), "")
    author = next(iter(listed(fields.get(key))), None)
    if key.endswith("id") or type(author) is int:
        author = {"id": author}
    if isinstance(author, dict):
        referred = by_id.get(first_text(_first_of(author, ("__ref", "@id", "id"))) or "-", {})
        author = _first_of(_fields(author), _NAME_KEYS) or _first_of(_fields(referred), _NAME_KEYS)
    return first_text(author, 80).strip()


def _body(fields: Fields) -> str:
    content = _first_of(fields, _BODY_KEYS)
    if isinstance(content, dict):
        content = _first_of(_fields(content), (*_BODY_KEYS, "children"))
    if isinstance(content, list):
        return from_rich_text(content) or ""
    if not isinstance(content, str):
        return ""
    if '=\\"' in content or ">\\n" in content:  # escaped twice
        content = decode_json(f'"{content}"') or content
    return from_text(content if len(content) <= _MAX_REPLY_CHARS else content[:_MAX_REPLY_CHARS] + " […]")


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text[: 4 * _MAX_CHARS].lower())


def _is_in(text: str, seen: str) -> bool:
    """Data and page may differ in a quotation, a signature or an emoji, so pieces of it are looked for."""
    pieces = [text[at : at + 40] for at in {0, max(len(text) // 2 - 20, 0), max(len(text) - 40, 0)}]
    return 2 * sum(piece in seen for piece in pieces) > len(pieces)
