"""What a page says about itself: title, author, date, and the addresses that it points to."""

import json
import re
from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import Any

import turbohtml
from turbohtml import Element

from webreach.extraction.html.characters import one_line
from webreach.extraction.html.dom import CONTENT, ClassIndex, text_of

JsonLd = tuple[dict[str, Any], ...]

MAX_JSON_CHARS = 3_000_000  # as Python objects, JSON takes up to thirty times its size
_MAX_TITLE_CHARS = 300
_MAX_AUTHOR_CHARS = 120
_MAX_AUTHORS = 100
_MAX_OBJECTS = 2000
_TITLE_SEPARATOR = re.compile(r" (?:[-|–—·•»/]|::) |[|｜]")
_AUTHOR_KEYS = ("author", "article:author", "citation_author", "dc.creator", "dcterms.creator", "parsely-author")
_AUTHOR_CLASSES = ("author-name", "author__name", "byline__name", "p-author", "author", "byline", "post-author")
_BYLINE_PREFIX = r"(?i)^(?:(?:written|posted|published|words) )?(?:by|von|par|por|author|autor)\b:? *"
_BYLINE_TAIL = r" (?:[|·•–—/-]|on|am|updated|published|posted)(?: .*|$)|,? [A-Z][a-z]+\.? \d.*|,? \d.*"
_DATE_KEYS = (
    "article:published_time", "og:published_time", "datepublished", "citation_publication_date", "citation_date",
    "dc.date.issued", "dcterms.issued", "dcterms.created", "dc.date", "pubdate", "publishdate", "publish_date",
    "parsely-pub-date", "date",
)  # fmt: skip
_DATE_CLASSES = ("published", "entry-date", "post-date", "publish-date", "posted-on", "article-date", "date", "byline")
_MONTH_NAMES = (
    "jan ene", "feb fév", "mar mär mrz", "apr avr abr", "may mai", "jun juin", "jul juil", "aug aoû ago", "sep",
    "oct okt", "nov", "dec dez déc dic",
)  # fmt: skip
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, start=1) for name in names.split()}
_DATES = (
    r"(?<!\d)(?P<y>\d{4})[-/.年](?P<m>\d\d?)[-/.月](?P<d>\d\d?)(?!\d)",
    r"^(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)(?!\d)",
    r"(?<!\d)(?P<d>\d\d?)\.(?P<m>\d\d?)\.(?P<y>\d{4})",
    r"\b(?P<m>[^\W\d]{3,10})\.? (?P<d>\d\d?)(?:st|nd|rd|th)?,? (?P<y>\d{4})",
    r"(?<!\d)(?P<d>\d\d?)(?:st|nd|rd|th|er|\.)? (?:de )?(?P<m>[^\W\d]{3,10})[.,]? (?:de )?(?P<y>\d{4})",
)
_JSON_START = r"\{|(?<!CDATA)\[\s*\{"
_NOT_THE_PAGE = r"Organization|Person|WebSite|Breadcrumb|Image|Comment|Review$|Video|ListItem"


def read_json_ld(scripts: list[Element]) -> JsonLd:
    """The objects in these scripts, with lists and `@graph` flattened."""
    objects: list[dict[str, Any]] = []
    for script in scripts:
        source = script.text
        if len(source) > MAX_JSON_CHARS:
            continue
        start = re.search(_JSON_START, source)  # sites leave comment or CDATA marks around the value
        pending = [decode_json(source, start.start())] if start else []
        for item in pending:
            if isinstance(item, list):
                pending += item
            elif isinstance(item, dict):
                objects.append(item)
                pending += [item[key] for key in ("@graph", "mainEntity") if key in item]
    return tuple(objects[:_MAX_OBJECTS])


def decode_json(source: str, start: int = 0) -> Any:
    """The value at `start`, whatever follows it; None if there is none. Strings may hold raw line breaks."""
    try:
        return json.JSONDecoder(strict=False).raw_decode(source, start)[0]
    except (ValueError, RecursionError):
        return None


def listed(value: Any) -> list[Any]:
    """In JSON-LD, any property may have one value or several."""
    return value if isinstance(value, list) else [] if value is None else [value]


def texts_in(value: Any) -> list[str]:
    """The strings and numbers of a JSON-LD property, also where they are written as {"@value": ...}."""
    values = (each.get("@value") if isinstance(each, dict) else each for each in listed(value))
    return [str(each) for each in values if type(each) in (str, int, float)]


def read_meta(elements: list[Element]) -> dict[str, str]:
    meta: dict[str, str] = {}
    for element in elements:
        key = element.attr("property") or element.attr("name") or element.attr("itemprop")
        if key and (content := element.attr("content")):
            meta.setdefault(key.lower(), content)
    return meta


def find_title(
    declared: str, meta: dict[str, str], json_ld: JsonLd, body: Element
) -> tuple[str | None, Element | None]:
    """The title without the site's name, and the heading that shows it."""
    site = _key(meta.get("og:site_name", ""))
    stated = [declared, meta.get("og:title", ""), *_strings(json_ld, "headline")]
    stated = [line for text in stated if (line := one_line(turbohtml.unescape(text[: 4 * _MAX_TITLE_CHARS])))]
    first_level = body.select("h1")[:10]
    if heading := _heading_that_shows(stated, site, [*first_level[:5], *islice(body.iter_elements("h2"), 3)]):
        return _heading_text(heading), heading
    in_content = [h for h in first_level if h.text.strip() and not h.closest("nav,aside,footer,body>header,#header")]
    own = in_content[0] if len(in_content) == 1 and _key(in_content[0].text) != site else None
    if not stated:
        return (_heading_text(own) if own else "") or None, own
    title = stated[0]
    if own is not None:
        words = set(_heading_text(own).lower().split())
        if 2 * len(words.intersection(title.lower().split())) > max(len(words), 4):  # the title, reworded
            return _heading_text(own), own
    cuts = list(_TITLE_SEPARATOR.finditer(title))
    if cuts and site and _key(title[cuts[-1].end() :]) == site:
        title = title[: cuts[-1].start()].strip() or title
    return title[:_MAX_TITLE_CHARS], own


def _key(text: str) -> str:
    return "".join(re.findall(r"\w+", text.lower()))


def _heading_text(heading: Element) -> str:
    return one_line(heading.text[: 4 * _MAX_TITLE_CHARS]).strip("¶#§🔗 ")[:_MAX_TITLE_CHARS]


def _heading_that_shows(stated: list[str], site: str, headings: list[Element]) -> Element | None:
    wholes = [_key(title) for title in stated]
    parts = {_key(max(_TITLE_SEPARATOR.split(title), key=len)) for title in stated}
    parts.update(wholes, (_key(title[: cut.start()]) for title in stated for cut in _TITLE_SEPARATOR.finditer(title)))
    found: list[tuple[Element, str]] = []
    for heading in headings:
        key = _key(heading.text[: 4 * _MAX_TITLE_CHARS])
        is_most = heading.tag == "h1" and any(key in whole and 2 * len(key) > len(whole) for whole in wholes)
        leads_home = heading.select_one("a[href='/']") or heading.closest("a[href='/']")
        if key and key != site and (key in parts or is_most) and not leads_home:
            found.append((heading, key))
    if len(found) > 1:
        # Of two headings that each show one part of the title, the first is the site's name.
        (first, first_key), (_, second_key) = found[:2]
        is_in_content = first.closest(CONTENT) is not None
        if first_key not in second_key and second_key not in first_key and not is_in_content:
            return found[1][0]
    return found[0][0] if found else None


def find_author(meta: dict[str, str], json_ld: JsonLd, marked: list[Element], classes: ClassIndex) -> str | None:
    """`marked` holds the elements with `rel` or `itemprop` author."""
    for candidate in _authors(meta, json_ld, marked, classes):
        text = one_line(turbohtml.unescape(re.sub(r"<[^<>]*>", "", candidate[:500])))
        name = re.sub(_BYLINE_TAIL, "", re.sub(_BYLINE_PREFIX, "", text)).strip(" ,")
        if 1 < len(name) <= _MAX_AUTHOR_CHARS and "://" not in name and not name.isdecimal():
            return name
    return None


def _authors(meta: dict[str, str], json_ld: JsonLd, marked: list[Element], classes: ClassIndex) -> Iterator[str]:
    name_by_id = {key: item["name"] for item in json_ld if "name" in item for key in texts_in(item.get("@id"))}
    for item in _about_the_page(json_ld):
        names = []
        for author in listed(item.get("author"))[:_MAX_AUTHORS]:
            if isinstance(author, dict):
                author = author.get("name") or name_by_id.get("".join(texts_in(author.get("@id"))))
            names += [name[:500].strip() for name in texts_in(listed(author)[:1]) if not name.isdecimal()]
        yield ", ".join(dict.fromkeys(names))
    yield from (meta[key] for key in _AUTHOR_KEYS if key in meta)
    for element in (*marked[:3], *(e for name in _AUTHOR_CLASSES for e in classes.named([name])[:1])):
        if _is_about_the_page(element):
            named = element.select_one("[itemprop=name],.fn,[rel=author]") or element
            text = named.attr("content") or text_of(named)
            if len(text.split()) <= 12:
                yield text


def find_published(
    meta: dict[str, str], json_ld: JsonLd, marked: list[Element], classes: ClassIndex, url: str | None
) -> str | None:
    """`marked` holds the `time` elements and those with `itemprop` datePublished."""
    return next(filter(None, map(_date_in, _dates(meta, json_ld, marked, classes, url))), None)


def _dates(
    meta: dict[str, str], json_ld: JsonLd, marked: list[Element], classes: ClassIndex, url: str | None
) -> Iterator[str]:
    for key in ("datePublished", "dateCreated", "datePosted"):
        yield from _strings(json_ld, key)
    yield from (meta[key] for key in _DATE_KEYS if key in meta)
    explicit = [element for element in marked if element.attr("itemprop") == "datePublished"]
    for element in (*explicit[:1], *marked[:3], *(e for name in _DATE_CLASSES for e in classes.named([name])[:1])):
        if _is_about_the_page(element):
            yield element.attr("datetime") or element.attr("content") or text_of(element)
    if in_path := re.search(r"/(?:19|20)\d\d/\d\d/\d\d/", url or ""):
        yield in_path[0]


def _date_in(text: str) -> str | None:
    for pattern in _DATES:
        if found := re.search(pattern, text[:120]):
            name = found["m"].lower()
            month = int(name) if name.isdecimal() else _MONTHS.get(name[:3]) or _MONTHS.get(name[:4], 0)
            try:
                day = date(int(found["y"]), month, int(found["d"]))
            except ValueError:
                continue
            if day.year > 1000 and day != date(1970, 1, 1):  # what unset timestamps print as
                return day.isoformat()
    return None


def _is_about_the_page(element: Element) -> bool:
    elsewhere = "nav,aside,#comments,.comments,.comment,.sidebar,#sidebar,.related,body>footer"
    return element.closest("body") is not None and element.closest(elsewhere) is None


def _about_the_page(json_ld: JsonLd) -> list[dict[str, Any]]:
    return [item for item in json_ld if not re.search(_NOT_THE_PAGE, " ".join(texts_in(item.get("@type"))))]


def _strings(json_ld: JsonLd, key: str) -> list[str]:
    return [text for item in _about_the_page(json_ld)[:20] for text in texts_in(item.get(key))[:3]]
