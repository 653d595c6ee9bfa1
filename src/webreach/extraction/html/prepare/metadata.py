"""What a page says about itself: its title and its date."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import turbohtml
from turbohtml import Element, Text

from webreach.extraction.html.characters import one_line
from webreach.extraction.html.dom import CONTENT, ClassIndex, text_of
from webreach.extraction.html.prepare.data.json_ld import JsonLd, kind_of, texts_in
from webreach.extraction.html.prepare.dates import dates_in

_MAX_TITLE_CHARS = 300
_MAX_READ_CHARS = 1200
_TITLE_SEPARATOR = re.compile(r" (?:[-|–—·•»/]|::) |[|｜]")
_WORD = re.compile(r"\w+")
_ASCII_SIGNS = bytes(code for code in range(128) if not _WORD.match(chr(code)))
_HOME_LINK = "a[href='/']"
_BREAKS = ("br", "div", "p")
_DATE_KEYS = (
    "article:published_time", "og:published_time", "datepublished", "citation_publication_date", "citation_date",
    "dc.date.issued", "dcterms.issued", "dcterms.created", "dc.date", "pubdate", "publishdate", "publish_date",
    "parsely-pub-date", "date",
)  # fmt: skip
_JSON_LD_DATE_KEYS = ("datePublished", "dateCreated", "datePosted")
_DATE_CLASSES = ("published", "entry-date", "post-date", "publish-date", "posted-on", "article-date", "date", "byline")
_NOT_THE_PAGE = r"Organization|Person|WebSite|Breadcrumb|Image|Comment|Review$|Video|ListItem"


def read_meta(elements: list[Element]) -> dict[str, str]:
    meta: dict[str, str] = {}
    for element in elements:
        key = element.attr("property") or element.attr("name") or element.attr("itemprop")
        if key and (content := element.attr("content")):
            meta.setdefault(key.lower(), content)
    return meta


def find_title(
    declared: str, meta: dict[str, str], json_ld: JsonLd, body: Element, url: str | None
) -> tuple[str | None, Element | None]:
    """The title without the site's name, and the heading that shows it."""
    site = key_of(meta.get("og:site_name", ""))
    stated = [declared, meta.get("og:title", ""), *_strings(json_ld, "headline")]
    stated = [line for text in dict.fromkeys(stated) if (line := one_line(turbohtml.unescape(text[:_MAX_READ_CHARS])))]
    first_level = body.select("h1")[:10]
    heading = _heading_that_shows(stated, site, chain(first_level[:5], islice(body.iter_elements("h2"), 3)))
    if heading is not None:
        return _heading_text(heading), heading
    in_content = [h for h in first_level if h.text.strip() and not h.closest("nav,aside,footer,body>header,#header")]
    texts = {key_of(h.text[:_MAX_READ_CHARS]) for h in in_content}
    own = in_content[0] if len(texts) == 1 and site not in texts else None
    if not stated:
        return (_heading_text(own) if own else "") or None, own
    title = _without_site(stated, site, url)
    if own is not None:
        words = _stems(_heading_text(own))
        if 2 * len(words & _stems(" ".join([title, *stated[1:]]))) >= len(words) > 0:  # the title, reworded
            return _heading_text(own), own
    return title[:_MAX_TITLE_CHARS], own


def _stems(text: str) -> set[str]:
    return {word[:5].rstrip("s") for word in re.findall(r"\w{3,}", text.lower())}


def _without_site(stated: list[str], site: str, url: str | None) -> str:
    """The first of the stated titles, less the parts at its ends that name the site."""
    labels = re.findall(r"([^./]{3,})\.", "".join((url or "").lower().split("/")[2:3]).removeprefix("www."))
    names = [name for name in (site, *map(key_of, labels[-1:])) if name]

    def is_site(part: str) -> bool:
        key = key_of(part)
        return len(key) > 2 and any(key in name or (name in key and len(key) < len(name) + 15) for name in names)

    title = stated[0]
    while (cuts := list(_TITLE_SEPARATOR.finditer(title))) and cuts[-1].start():
        head = title[: cuts[-1].start()].strip()
        if is_site(title[: cuts[0].start()]) and not is_site(title[cuts[-1].end() :]):
            return title[cuts[0].end() :].strip() or title if key_of(title[: cuts[0].start()]) in names else title
        if not (is_site(title[cuts[-1].end() :]) or head in stated[1:] or ("|" in cuts[-1][0] and len(head) > 15)):
            break
        title = head
    return title


def key_of(text: str) -> str:
    if text.isascii():  # several times faster
        return text.lower().encode().translate(None, _ASCII_SIGNS).decode()
    return "".join(_WORD.findall(text.lower()))


def _heading_text(heading: Element) -> str:
    text = heading.text
    if heading.select_one("br,div,p"):
        nodes = islice(heading.descendants, 200)
        text = "".join(
            node.data if type(node) is Text else " " * (type(node) is Element and node.tag in _BREAKS) for node in nodes
        )
    return one_line(text[:_MAX_READ_CHARS]).strip("¶#§🔗 ")[:_MAX_TITLE_CHARS]


def _heading_that_shows(stated: list[str], site: str, headings: Iterator[Element]) -> Element | None:
    wholes = [key_of(title) for title in stated]
    first, first_key = None, ""
    for heading in headings:
        key = key_of(heading.text[:_MAX_READ_CHARS])
        within = [title for title, whole in zip(stated, wholes, strict=True) if key in whole]
        if not (key and within) or key == site or heading.select_one(_HOME_LINK) or heading.closest(_HOME_LINK):
            continue
        is_most = heading.tag == "h1" and any(key in whole and 2 * len(key) > len(whole) for whole in wholes)
        if is_most or key in wholes or any(key == key_of(part) for title in within for part in _parts(title)):
            if first is not None:
                # Of two headings that each show one part of the title, the first is the site's name.
                return first if first_key in key or key in first_key else heading
            if heading.closest(CONTENT):
                return heading
            first, first_key = heading, key
    return first


def _parts(title: str) -> list[str]:
    heads = [title[: cut.start()] for cut in _TITLE_SEPARATOR.finditer(title)]
    return [*heads[:20], max(_TITLE_SEPARATOR.split(title), key=len)]


def find_published(
    meta: dict[str, str], json_ld: JsonLd, body: Element, times: list[Element], classes: ClassIndex, url: str | None
) -> str | None:
    texts = chain((text for key in _JSON_LD_DATE_KEYS for text in _strings(json_ld, key)), map(meta.get, _DATE_KEYS))
    shown = _shown_dates(body, times, classes, url)
    return next((day for text in chain(texts, shown) if text for day in dates_in(text[:120])), None)


def _shown_dates(body: Element, times: list[Element], classes: ClassIndex, url: str | None) -> Iterator[str]:
    marked = body.select("[itemprop=datePublished]") + times
    for element in chain(marked[:3], (each for name in _DATE_CLASSES for each in classes.named([name])[:1])):
        if is_about_the_page(element):
            yield element.attr("datetime") or element.attr("content") or text_of(element)
    if in_path := re.search(r"/(?:19|20)\d\d/\d\d/\d\d/", url or ""):
        yield in_path[0]


def is_about_the_page(element: Element) -> bool:
    elsewhere = "nav,aside,#comments,.comments,.comment,.sidebar,#sidebar,.related,body>footer"
    return element.closest("body") is not None and element.closest(elsewhere) is None


def about_the_page(json_ld: JsonLd, key: str) -> list[dict[str, Any]]:
    return [item for item in json_ld if key in item and not re.search(_NOT_THE_PAGE, kind_of(item))]


def _strings(json_ld: JsonLd, key: str) -> list[str]:
    return [text for item in about_the_page(json_ld, key)[:20] for text in texts_in(item[key])[:3]]
