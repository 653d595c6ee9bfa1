"""Tell a page whose content scripts have yet to bring from one that is merely short, or that has no text to bring."""

import re
from collections.abc import Mapping
from enum import IntEnum
from functools import cached_property

from turbohtml import Element, Text

from webreach.extraction.html.dom import BLOCK_TAGS, CHROME, CONTENT, HEADING_TAGS, lazy_children, text_of
from webreach.extraction.markdown import squeeze

# Sentences that any page of a site might show, and sentences that hold a place.
_ABOUT_THE_SITE = (
    r"^(?:©|\(c\) ?\d|copyright ?(?:©|\(c\)|\d{4})|powered by )|^.{0,40}© ?\d{4}|all rights reserved"
    r"|alle rechte vorbehalten|tous droits réservés|derechos reservados|все права защищены|版权所有"
    r"|\b(?:we use|site uses)(?: \w+){0,3} cookies|(?:verwende|nutz|utilis|utiliz|использу)\w+(?: \w+){0,2} cookie"
)
_SKIP = r"(?:skip|jump) (?:to|navigation)(?: \w+){0,3}|zum \w*inhalt(?: springen)?|aller au contenu(?: principal)?"
_LOADING = (
    r"(?:now )?loading|initiali[sz]ing|fetching|retrieving|(?:wird|werden) geladen|lädt|lade[nr]?"
    r"|chargement|cargando|caricamento"
    r"|carregando|a carregar|laddar|indlæser|ladataan|ładowanie|wczytywanie|načítání|yükleniyor|memuat|đang tải"
    r"|загрузка|завантаження|φόρτωση|جاري? التحميل"
    r"|جارٍ التحميل|טוען|กำลังโหลด|正在加载|加载中"
    r"|載入中|読み込み中|로딩 ?중|불러오는 중"
    r"|please wait|one moment|bitte warten|veuillez patienter|请稍[候等后]"
)
_LOADED_THING = r"app|application|page|content|data|results|dashboard|en cours|in corso|please wait|a moment|\d+ ?%"
_PLACEHOLDER = (
    r"[^.!]*(?:(?:enable|turn on|requires?|needs?|without|activ\w+|aktivier\w+|habilit\w+|включите)[^.!]*javascript"
    r"|javascript[^.!]*(?:enabled|disabled|required|turned|not available|aktivier|有効|无法)"
    r"|please (?:wait while|enable|turn it on)|reload the page)[^.!]*[.!…]*"
    rf"|(?:\w+ ){{0,2}}(?:{_LOADING})(?:,? ?[\w']+){{0,6}} ?(?:\.\.\.|…)"
    rf"|(?:^|(?<=[.!] ))(?:{_LOADING})(?:[,.]? (?:the |your )?(?:{_LOADED_THING})){{0,2}}[.!]?$"
    r"|\{\{[^{}]*\}\}"  # a template that was never filled
)
_IN_PLACEHOLDERS = rf"javascript|please|reload|\{{|{_LOADING}"  # much faster to look for

# What boxes are called, once `_name_of` has put a hyphen between the words.
_MOUNT_NAME = (
    r"(?:.+-)?(?:app|application|spa|mount|mount-point|outlet|viewport)(?:-(?:root|container|mount|shell|view|main))?"
    r"|(?:(?:app|react|vue|svelte|ember|ng|main|page|site)-)?(?:root|content|main|view)"
    r"|next|nuxt|gatsby|svelte|react|vue|elm|blazor|swagger-ui|redoc|rapi-doc"
)
_MOUNT_MARKUP = "main,[role=main],[ng-app],[ng-view],[ui-view],[data-reactroot],[data-v-app],[v-cloak],[data-page^='{']"
_SLOT_NAME = r"(?:^|-)(?:root|app|content|container|results|list|table|grid|view|page|island)$"
_SLOT_MARKUP = "[hx-trigger~=load],turbo-frame[src],[data-react-class],[data-component],[data-svelte],[style*=contents]"
_PROGRESS_NAME = (
    r"(?<![a-z])(?<!lazy-)(?:spinner|skeleton|shimmer|loader|loading|splash|animate-(?:pulse|spin))(?![a-z])"
)
_PROGRESS_MARKUP = "[aria-busy=true],[role=progressbar]:not([aria-valuenow],[style*=width]),progress:not([value])"
_EXTRA_NAME = (
    r"(?<![a-z])(?:modal|portal|dialog|popup|popover|overlay|toast|tooltip|snackbar|notification|announcer|drawer|chat"
    r"|intercom|comment|disqus|share|social|fb|ad|advert|banner|cookie|consent|captcha|recaptcha|newsletter|search|map"
    r"|player|countdown|clock|particle|background|bg|icon|pre-?loader|widget|analytic|feedback|toggle|button|spacer"
    r"|divider|top|header|footer|nav|menu|sidebar)s?(?![a-z])"
)
_FURNITURE_NAME = r"(?<!has-)(?<!with-)(?<![a-z])(?:footer|copyright|(?:cookie|consent)s?-(?:banner|notice|bar))(?: |$)"
_MENU_NAME = r"(?<![a-z])(?:header|nav|navbar|navigation|menu|topbar|sidebar)(?![a-z])"
_DECORATION_NAME = r"logo|spinner|load(?:ing|er)|splash"

_COUNTS_VISITS = (
    r"(?i)(?<![\w-])(?:[\w-]*analytics|gtag|gtm|googletagmanager|matomo|piwik|plausible|umami|usefathom|goatcounter|hotjar"
    r"|clarity|beacon|stats|insights|pixel|fbevents|track(?:ing|er)?|adsbygoogle)(?:\.(?:min\.)?js|\.\w+[./]|/)"
)
_COUNTS_VISITS_INLINE = r"dataLayer|\b(?:gtag|ga|fbq|ym|plausible)\(|\b_(?:paq|gaq)\b"
_BUNDLE = (
    r"(?i)bundle|chunk|runtime|/_(?:next|nuxt|app|astro)/|/static/js/|[.-](?=[a-z]*\d)\w{8,20}\.m?js"
    r"|\b(?:app|main|index|client)(?:\.min)?\.m?js"
)
_PRELOAD = r"(?i)<link\b[^<>]{0,300}\b(?:rel=[\"']?modulepreload|as=[\"']?script)"

# A page with more than this is taken to have content, and is read no further.
_MAX_ELEMENTS = 3000
_MAX_LINES = 4
_MAX_CHARS = 350

_MAX_LINE_CHARS = 400
_MAX_LABEL_CHARS = 50
_MAX_HEADINGS = 4
_MAX_HEADING_CHARS = 200


class _Sign(IntEnum):
    """How surely a box waits for the page's content."""

    NONE = 0
    SLOT = 1
    """It waits for something, which may be a detail."""
    MOUNT = 2


# The most that a shell shows besides its headings: lines of text, their characters, and links.
_MAX_SHOWN = {_Sign.SLOT: (1, 160, 3), _Sign.MOUNT: (3, 300, 10)}


class ShellSurvey:
    """What a page with little prose shows of its own, and which of its boxes are waiting to be filled."""

    def __init__(self, body: Element, scripts: list[Element]) -> None:
        self._body, self._scripts = body, scripts
        self._headings: list[str] = []  # and whatever else stands in a header
        self._lines: list[str] = []
        self._links = self._menu_links = self._pictures = self._fields = 0
        self._has_furniture = self._has_placeholder = self._has_filled_mount = False
        self._empty_boxes: list[str] = []  # their names
        self._sign = _Sign.NONE
        self._elements_left = _MAX_ELEMENTS
        self._pieces: list[str] = []  # of the line that is being read
        self._links_in_line = 0
        self._read_box(body, in_menu=False, in_extra=False)

    @property
    def has_own_words(self) -> bool:
        """Besides menus, notices and placeholders."""
        return bool(self._headings or self._lines) or self._elements_left < 0

    def is_shell(self, html: str, *, asks_for_scripts: bool) -> bool:
        if not self._scripts or self._elements_left < 0:
            return False
        sign = max(self._sign, _Sign.SLOT if self._has_placeholder else _Sign.NONE)
        can_build = not all(map(_counts_visits, self._scripts))
        if self.has_own_words:
            if self._empty_boxes and not self._has_filled_mount and (asks_for_scripts or self._loads_an_app(html)):
                sign = max(sign, _Sign.SLOT)
            if not (sign and can_build):
                return False
        elif not (sign or asks_for_scripts):
            is_splash = (
                can_build and self._pictures == 1 and not self._body.select_one("img[alt]:not([alt='']),video,audio")
            )
            shows_something = self._links or self._menu_links or self._fields or (self._pictures and not is_splash)
            return not shows_something and (can_build or not self._has_furniture)
        max_lines, max_chars, max_links = _MAX_SHOWN[sign or _Sign.SLOT]
        chars = sum(map(len, self._lines))
        is_little = len(self._lines) <= max_lines and chars <= max_chars and self._links <= max_links
        return (
            is_little and len(self._headings) <= _MAX_HEADINGS and sum(map(len, self._headings)) <= _MAX_HEADING_CHARS
        )

    def why_no_text(self, tagged: Mapping[str, list[Element]]) -> str | None:
        """For a page that is no shell. `tagged` has the elements, by tag, that were taken out of it."""
        frames = tagged["frame"] + tagged["iframe"]
        if self.has_own_words or self._menu_links or self._links > len(frames):
            return None
        has_text = bool(self._body.text.strip())
        has_media = self._body.select_one("img") or any(tagged[tag] for tag in ("svg", "canvas", "object", "embed"))
        if any(frame.attr("src") for frame in frames):
            reason = "it only frames other pages, which can be fetched by their own addresses"
        elif self._pictures or (has_media and not has_text):
            reason = "it shows only images or other media"
        elif self._has_placeholder:
            reason = "it shows a placeholder, and has no script that could replace it"
        elif self._fields:
            reason = "it shows only a form"
        elif has_text:
            reason = "it shows only navigation or notices"
        else:
            reason = "its body is empty, or all of it is hidden"
        return f'The page has no text of its own: {reason}. Use view="raw" to read its source.'

    def _loads_an_app(self, html: str) -> bool:
        own = [script for script in self._scripts[:50] if not _counts_visits(script)]
        sources = " ".join((script.attr("src") or "")[-200:] for script in own)
        if any(script.attr("type") == "module" for script in own) or any(
            f"{name}." in sources for name in self._empty_boxes
        ):
            return True
        return bool(re.search(_BUNDLE, sources) or re.search(_PRELOAD, html[:100_000]))

    @cached_property
    def _ids_in_scripts(self) -> set[str]:
        source = "".join(script.text[:20_000] for script in self._scripts[:20])
        return set(re.findall(r"""(?:ById\(\s*["'`]|["'`]#)([\w-]{1,60})["'`]""", source))

    def _size(self) -> int:
        return len(self._headings) + len(self._lines) + self._links + self._pictures + self._fields

    def _read_box(self, box: Element, *, in_menu: bool, in_extra: bool) -> None:
        self._end_line(self._lines)
        size, lines, name = self._size(), len(self._lines), _name_of(box)
        if box.tag != "body" and not box.matches(CONTENT):
            in_menu = (
                in_menu or box.tag == "header" or box.attr("role") == "banner" or bool(re.search(_MENU_NAME, name))
            )
            in_extra = in_extra or _is_extra(box, name)
        else:
            in_menu = in_extra = False
        self._read_children(box, in_menu=in_menu, in_extra=in_extra)
        self._end_line(self._headings if box.tag in HEADING_TAGS or in_menu else self._lines, is_waiting=not in_extra)
        if in_extra or box.tag == "body":
            return
        shows_progress, is_mount = _shows_progress(box, name), _is_mount(box)
        label = self._lines[-1] if self._size() == size + 1 and len(self._lines) > lines else ""
        if 0 < len(label) < _MAX_LABEL_CHARS and (shows_progress or (is_mount and label.endswith(("...", "…")))):
            self._lines.pop()  # "Loading", in any language
        if self._size() > size:
            self._has_filled_mount |= is_mount and len(self._lines) > lines
        elif is_mount:
            self._sign = max(self._sign, _Sign.SLOT if self._has_filled_mount else _Sign.MOUNT)
        elif shows_progress or self._is_slot(box):
            self._sign = max(self._sign, _Sign.SLOT)
        elif (box.tag in ("div", "section", "ul", "ol", "table", "tbody") and box.attr("id")) or "-" in box.tag:
            self._empty_boxes.append(box.attr("id") or box.tag)

    def _is_slot(self, box: Element) -> bool:
        if box.tag in (*HEADING_TAGS, "p", "span", "td"):
            return False
        is_named = not self._has_filled_mount and any(re.search(_SLOT_NAME, name) for name in _own_names(box))
        return is_named or box.matches(_SLOT_MARKUP) or box.attr("id") in self._ids_in_scripts

    def _read_children(self, parent: Element, *, in_menu: bool, in_extra: bool) -> None:
        for node in lazy_children(parent):
            if type(node) is Text:
                self._pieces.append(node.data)
            elif type(node) is Element:
                self._elements_left -= 1
                if self._elements_left < 0:
                    return
                self._read(node, in_menu=in_menu, in_extra=in_extra)

    def _read(self, element: Element, *, in_menu: bool, in_extra: bool) -> None:
        tag, name = element.tag, _name_of(element)
        if _is_furniture(element, name):
            self._has_furniture |= bool(element.text.strip())
        elif tag == "a" and (href := element.attr("href")) is not None:
            if len(text_of(element)) > _MAX_LABEL_CHARS or element.closest("h1,h2") or element.select_one("h1,h2,p"):
                self._read_children(element, in_menu=in_menu, in_extra=in_extra)
            elif in_menu:
                self._has_furniture = True
                self._menu_links += not element.closest(CHROME)  # a box of that name may be an index
            elif not re.fullmatch(r"#[\w-]*", href):
                self._links_in_line += 1
        elif tag in ("img", "video", "audio"):
            is_decoration = re.search(_DECORATION_NAME, f"{name} {element.attr('alt')} {element.attr('src')}".lower())
            self._pictures += not (in_menu or is_decoration)
        elif tag == "input":
            self._fields += not (in_menu or in_extra or element.attr("type") == "hidden")
        elif tag in BLOCK_TAGS or "-" in tag or tag in ("app", "redoc", "progress") or _shows_progress(element, name):
            self._read_box(element, in_menu=in_menu, in_extra=in_extra)
        elif tag not in ("button", "label"):
            self._read_children(element, in_menu=in_menu, in_extra=in_extra)

    def _end_line(self, lines: list[str], *, is_waiting: bool = True) -> None:
        if not (self._pieces or self._links_in_line):
            return
        text = squeeze("".join(self._pieces)).lower().replace("’", "'")
        links, self._links_in_line, self._pieces = self._links_in_line, 0, []
        is_short = 0 < len(text) <= _MAX_LINE_CHARS
        if is_short and re.search(_ABOUT_THE_SITE, text):
            self._has_furniture = True
            return
        self._links += links
        if is_short and re.search(_IN_PLACEHOLDERS, text):
            text, placeholders = re.subn(_PLACEHOLDER, "", text)
            self._has_placeholder |= is_waiting and placeholders > 0
        if re.search(r"\w", text) and not re.fullmatch(_SKIP, text):
            lines.append(text)
            has_text = len(self._lines) > _MAX_LINES or sum(map(len, self._lines)) > _MAX_CHARS
            has_links = (self._headings or len(self._lines) > 1) and self._links > _MAX_SHOWN[_Sign.MOUNT][2]
            if has_text or has_links or len(self._headings) > _MAX_HEADINGS:
                self._elements_left = -1


def _hyphenated(name: str) -> str:
    name = name[:300]
    if "_" in name or name != name.lower():
        name = re.sub(r"(?<=[a-z])(?=[A-Z])|_+", "-", name).lower()
    return name.strip("-")


def _name_of(element: Element) -> str:
    custom_tag = element.tag if "-" in element.tag else ""
    return _hyphenated(f"{custom_tag} {element.attr('id') or ''} {element.attr('class') or ''}")


def _own_names(box: Element) -> list[str]:
    """Its id, and its tag if that is made up. Classes say how a box looks, and many boxes share them."""
    return [_hyphenated(box.attr("id") or ""), "" if box.tag in BLOCK_TAGS else box.tag]


def _is_mount(box: Element) -> bool:
    names = [*_own_names(box), *(name for name in ("app", "root") if box.has_class(name))]
    return box.tag not in HEADING_TAGS and (
        box.matches(_MOUNT_MARKUP) or any(re.fullmatch(_MOUNT_NAME, n) for n in names)
    )


def _shows_progress(element: Element, name: str) -> bool:
    return bool(re.search(_PROGRESS_NAME, name)) or element.matches(_PROGRESS_MARKUP)


def _is_extra(box: Element, name: str) -> bool:
    """A box that may wait for something, which is not what the page is for."""
    if not re.search(_EXTRA_NAME, name) or re.search(r"-(?:app|results)(?: |$)", name):
        return False
    return box.select_one(f"{CONTENT},h1") is None


def _is_furniture(element: Element, name: str) -> bool:
    if element.tag == "header" or element.attr("role") == "banner":
        # A short page's heading and tagline often stand in one, and one that is left unclosed holds the whole page.
        parts = element.select("h1,h2,p")
        holds_page = element.select_one(CONTENT) or any(len(text_of(part)) > _MAX_HEADING_CHARS for part in parts[:50])
        return not (holds_page or 0 < len(parts) <= _MAX_HEADINGS)
    is_marked = element.tag in ("nav", "footer", "aside") or element.attr("role") in ("navigation", "contentinfo")
    if is_marked:
        return element.select_one("main") is None  # left unclosed, it holds the page
    may_be_named = "footer" in name or "co" in name
    return may_be_named and bool(re.search(_FURNITURE_NAME, name)) and element.select_one(f"{CONTENT},h1") is None


def _counts_visits(script: Element) -> bool:
    if source := script.attr("src"):
        return re.search(_COUNTS_VISITS, source[:300]) is not None
    return len(code := script.text) < 1500 and re.search(_COUNTS_VISITS_INLINE, code) is not None
