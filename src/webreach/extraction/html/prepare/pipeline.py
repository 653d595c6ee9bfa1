"""Parse a page, read what it says about itself, and leave in its tree what a reader could see."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from turbohtml import Comment, Document, Element, Text

from webreach.extraction.html.characters import one_line
from webreach.extraction.html.css.declarations import paints
from webreach.extraction.html.css.sheets import Styling
from webreach.extraction.html.dom import (
    CHROME,
    CONTENT,
    ClassIndex,
    element_after,
    is_small,
    limit_depth,
    paragraphs_of,
    parse,
    prose_of,
    replace,
    text_of,
    type_of,
)
from webreach.extraction.html.links import absolute
from webreach.extraction.html.prepare import cookie_banners, metadata, panels, streamed, visibility
from webreach.extraction.html.prepare.math import normalize_formulas
from webreach.extraction.html.prepare.obstacles import Verdict, judge

_NEVER_TEXT = (
    "script", "style", "template", "svg", "iframe", "frame", "select", "datalist", "textarea", "object", "embed",
    "canvas", "noembed", "noframes", "title", "meta", "link", "base", "rp",
)  # fmt: skip
_GATHERED = [*_NEVER_TEXT, "noscript", "math", "mml:math", "m:math", "mjx-container", "time", "video", "audio", "table"]
_MAX_REFRESH_SECONDS = 1
_TEASED_PROSE_CHARS = 1500  # up to here, what a page shows may be only the opening of the article in its JSON-LD
_THIN_PROSE_CHARS = 900  # a page that shows more prose is content, whatever else it holds

_NOT_CONTENT = f"{CHROME},dialog,noscript,[role=dialog],[id*=cookie i],[id*=consent i]"
_LANDMARKS = "nav,header,footer,#header,#footer,[role=navigation],[role^=menu]"
_MENU_ROLES = ("navigation", "menu", "menubar")
_MIN_MENU_LINKS = 8
_MAX_LANDMARKS = 100
_MAX_MENU_PROSE_CHARS = 400

_SetAside = list[tuple[Comment, Element]]
"""Elements taken out of the tree, each with the mark that holds its place."""


class Prepared(NamedTuple):
    body: Element
    """What is visible, at most `dom.MAX_DEPTH` deep. Each formula is one `math` element that holds TeX."""
    url: str | None
    base_url: str | None
    title: str | None
    heading: Element | None
    """The heading that shows the title."""
    description: str | None
    author: str | None
    published: str | None
    refresh_url: str | None
    markdown_url: str | None
    verdict: Verdict
    is_recovered: bool
    """Whether the content came from embedded data. If so it is the last element of `body`."""
    consent_walls: _SetAside
    wanted_sheets: Callable[[], tuple[str, ...]]
    """The linked style sheets that could tell whether all that is then left in `body` is shown."""


def prepare(html: str, url: str | None, *, keeps_menus: bool, sheets: Mapping[str, str] | None = None) -> Prepared:
    document = parse(html)
    body = document.select_one("body") or _body_for_frames(document)
    tagged = _by_tag(document)
    # These read elements that are about to be removed.
    base_url = (document.base_url(url or "") or None) if tagged["base"] else url
    refresh_url = _refresh_url(document, tagged["meta"], base_url)
    declared_title = next((title.text for title in tagged["title"] if not title.closest("svg")), "")
    meta = metadata.read_meta(tagged["meta"])
    json_ld = metadata.read_json_ld([s for s in tagged["script"] if "ld+json" in type_of(s)])

    for element in body.select("[role]"):
        if not (role := element.attr("role") or "").islower():
            element.attrs["role"] = role.lower()  # browsers ignore its case, and selectors do not
    styling = Styling(document, base_url, sheets)
    classes, settled, asks_for_scripts, consent_walls = _keep_visible(body, tagged, styling, keeps_menus=keeps_menus)
    enough_chars = _TEASED_PROSE_CHARS if any("articleBody" in item for item in json_ld) else _THIN_PROSE_CHARS
    prose = prose_of(body, enough_chars)
    is_thin = len(prose) < _THIN_PROSE_CHARS
    is_recovered = len(prose) < enough_chars and _add_embedded(body, prose, json_ld, tagged["script"])
    limit_depth(body)

    title, heading = metadata.find_title(declared_title, meta, json_ld, body)
    verdict = Verdict()
    if is_thin and not is_recovered and not refresh_url:
        verdict = judge(html, body, one_line(declared_title), prose, tagged, asks_for_scripts=asks_for_scripts)
    marked = body.select("[rel~=author i],[itemprop~=author],[itemprop=datePublished]")
    dated = [element for element in marked if element.attr("itemprop") == "datePublished"]
    authors = [element for element in marked if element.attr("itemprop") != "datePublished"]
    return Prepared(
        body=body,
        url=url,
        base_url=base_url,
        title=title,
        heading=heading,
        description=one_line(meta.get("description") or meta.get("og:description") or "") or None,
        author=metadata.find_author(meta, json_ld, authors, classes),
        published=metadata.find_published(meta, json_ld, dated + tagged["time"], classes, url),
        refresh_url=refresh_url,
        markdown_url=_markdown_url(tagged["link"], base_url),
        verdict=verdict,
        is_recovered=is_recovered,
        consent_walls=consent_walls,
        wanted_sheets=partial(styling.wanted, body, settled),
    )


def _by_tag(root: Document | Element) -> defaultdict[str, list[Element]]:
    tagged = defaultdict(list)
    for element in root.iter_elements(_GATHERED):
        tagged[element.tag].append(element)
    return tagged


def _body_for_frames(document: Document) -> Element:
    body = Element("body", None, document.select("frame"))
    if document.root is not None:
        document.root.append(body)
    return document.select_one("body") or body


def _keep_visible(
    body: Element, tagged: defaultdict[str, list[Element]], styling: Styling, *, keeps_menus: bool
) -> tuple[ClassIndex, set[Element], bool, _SetAside]:
    """Return the classes of what is left, what is hidden or opens, whether the page asks for scripts, and its walls."""
    rules_see_menus = any(":has(" in sheet.css for sheet in styling.sheets)
    if not keeps_menus and not rules_see_menus:
        _empty_menus(body)
    ids = {element.attr("id") or "": element for element in reversed(body.select("[id]"))}
    streamed.place_streamed(body, ids)
    streamed.attach_shadow_trees(tagged["template"])
    for control in tagged["select"]:
        control.clear()  # now, as a list of countries has more elements than most articles
    classes = ClassIndex(body)
    tex_scripts = [script for script in tagged["script"] if type_of(script).startswith("math/")]
    normalize_formulas(
        tex_scripts + tagged["mjx-container"] + tagged["math"] + tagged["mml:math"] + tagged["m:math"], classes
    )
    by_sheets = styling.hidden(body, classes, ids)  # now, as selectors count the scripts and icons that go next
    if not keeps_menus and rules_see_menus:
        _empty_menus(body)

    _keep_words_of_widgets(body, tagged)
    for tag in _NEVER_TEXT:
        for element in tagged[tag]:
            if element.tag == tag:
                element.extract()
    for player in tagged["video"] + tagged["audio"]:
        player.clear()  # its children are for browsers that cannot play it
    asks_for_scripts = streamed.open_noscripts(body, tagged["noscript"])

    with_roles = body.select(f"[role^=tab],[role$=dialog],dialog,[slot],{panels.CONTROLS}")
    dialogs = [element for element in with_roles if (element.attr("role") or element.tag).endswith("dialog")]
    hidden = visibility.find_hidden(body, by_sheets, classes, is_unpainted=_is_unpainted(styling, tagged))
    opened = panels.open_panels(with_roles, classes, ids, hidden)
    walls = []
    for wall in cookie_banners.find_walls(body, classes, ids, dialogs):
        replace(wall, place := Comment(""))
        if hidden.pop(wall, None) is None or wall in opened:
            walls.append((place, wall))
    visibility.drop_hidden(body, hidden, opened)
    _join_footnote_labels(classes)  # now, so that selection cannot part them
    return classes, opened.union(hidden), asks_for_scripts, walls


def _empty_menus(body: Element) -> None:
    """Only on a page with enough paragraphs elsewhere. On others, the menu may be what the page is for."""
    if len(paragraphs_of(body, _THIN_PROSE_CHARS, _NOT_CONTENT)) < _THIN_PROSE_CHARS:
        return
    for box in body.select(_LANDMARKS)[:_MAX_LANDMARKS]:
        if len(box.select("a")) < _MIN_MENU_LINKS or box.closest("body") is None or box.closest(CONTENT):
            continue
        is_menu = box.tag == "nav" or box.attr("role") in _MENU_ROLES
        if not box.select_one(f"{CONTENT},h1,pre") and (is_menu or _is_only_links(box)):
            box.clear()


def _is_only_links(box: Element) -> bool:
    """Notes and introductions also stand in footers and headers."""
    if box.select_one("li[id]>p,a[href^='#fn'],[role^=doc-],[class*=note],[rel=author],time"):
        return False
    return sum(len(p.text.strip()) for p in box.iter_elements("p") if not p.closest("a,li")) < _MAX_MENU_PROSE_CHARS


def _is_unpainted(styling: Styling, tagged: defaultdict[str, list[Element]]) -> bool:
    """Whether no style sheet, of its own or from a script, can set a background other than white."""
    if any("stylesheet" in (link.attr("rel") or "").lower() for link in tagged["link"]):
        return False
    return not any(script.attr("src") for script in tagged["script"]) and not any(
        paints(sheet.css) for sheet in styling.sheets
    )


def _keep_words_of_widgets(body: Element, tagged: defaultdict[str, list[Element]]) -> None:
    for icon in tagged["svg"]:
        if (cell := icon.closest("td")) and is_small(cell, 10) and text_of(cell) == text_of(icon):
            replace(icon, Text(icon.attr("aria-label") or icon.text))
    for table in tagged["table"]:
        if "navigation" in (table.attr("summary") or "").lower():  # how menus were marked before there were roles
            table.attrs["role"] = "navigation"
    for box in tagged["textarea"]:
        if box.attr("readonly") is not None and "\n" in box.text.strip():
            box.tag = "pre"
    frames = tagged["frame"] + [frame for frame in tagged["iframe"] if frame.parent == body]
    if frames and not tagged["script"] and not body.text.strip():
        streamed.link_frames(frames)


def _join_footnote_labels(classes: ClassIndex) -> None:
    """Some generators set a note's number apart from its text: in a link, a span, a term or a table cell."""
    if "footnote" not in classes and "citation" not in classes:
        return
    for label in classes.named(["label", "footnote-number", "footnote-label"]):
        note = label.closest(".footnote,.citation")
        text = element_after(label)
        if note is None or text is None:
            continue
        if text.has_class("backrefs"):
            text = element_after(text) or text
        number = label.text.strip().strip("[]")
        label.clear()
        first = text if text.tag == "p" else text.select_one("p") or text
        first.insert(0, Text(f"[{number}] "))
        if note.tag == "table":
            note.attrs["role"] = "presentation"


def _add_embedded(body: Element, prose: str, json_ld: metadata.JsonLd, scripts: list[Element]) -> bool:
    from webreach.extraction.html.prepare import embedded  # few pages need it, and it loads a table of entities

    html = embedded.recover(body, prose, json_ld, scripts)
    content = parse(f"<body><article>{html}").select_one("body") if html else None
    if content is None:
        return False
    _keep_visible(content, _by_tag(content), Styling(content, None, None), keeps_menus=True)
    embedded.append_once(body, content)
    return True


def _refresh_url(document: Document, metas: list[Element], base_url: str | None) -> str | None:
    if not any((meta.attr("http-equiv") or "").lower() == "refresh" for meta in metas):
        return None
    delay_seconds, target = document.meta_refresh(base_url or "") or (0, "")
    return target if target and target != base_url and delay_seconds <= _MAX_REFRESH_SECONDS else None


def _markdown_url(links: list[Element], base_url: str | None) -> str | None:
    for link in links:
        is_markdown = type_of(link).startswith(("text/markdown", "text/x-markdown"))
        if is_markdown and "alternate" in (link.attr("rel") or "").lower().split() and (href := link.attr("href")):
            return absolute(href, base_url)
    return None
