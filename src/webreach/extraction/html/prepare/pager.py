"""The address at which a list, a thread or an article goes on.

Blogs and manuals also call another article "next". So a link counts only if its address is that of a later page, or if
it follows the current number in a pager. An address that plainly names the next page needs no label that we know.
"""

import re
from itertools import chain, islice

from ada_url import join_url
from turbohtml import Element, Node

from webreach.extraction.html.dom import CHROME, lineage, names_of, parent_of, text_of

_MAX_ADDRESS_CHARS = 1000
_MAX_LABEL_CHARS = 40
_MAX_LINKS_TRIED = 3000
_MAX_LABELS_TRIED = 300
_ARTICLE_CHARS = 1500
_TEASER_CHARS = 200
_ARROWS = "›»>→⟩❯▶►▸＞〉⇒"
_AROUND_LABEL = f" \t\r\n\xa0[]()|.…«‹<←{_ARROWS}"
_NEXT_WORDS = (
    "next", "older", "more", "load more", "show more", "view more", "weiter", "nächste", "ältere", "vor", "suiv",
    "siguiente", "próxim", "seguinte", "success", "avanti", "prossim", "volgende", "nästa", "neste", "næste",
    "seuraava", "następn", "dalej", "další", "ďalš", "következő", "următo", "sonraki", "ileri", "επόμεν", "след",
    "далее", "дальше", "впер", "наступ", "далі", "التالي", "بعد", "הבא", "अगल", "berikut", "selanjut", "tiếp",
    "ถัดไป", "下一", "下页", "下頁", "后页", "次", "다음",
)  # fmt: skip
_NEXT = rf"(?<![a-z])(?:{'|'.join(_NEXT_WORDS)})"
_PAGE_WORDS = ("page", "pagi", "pági", "seite", "stron", "стран", "trang", "halaman", "الصفحة", "go to")
_WORDS = _NEXT_WORDS + _PAGE_WORDS
_ICON_WORDS = ("next", "weiter", "suivant", "след", "下一", "次", "다음", "chevron-right", "angle-right", "arrow-right")
_BACK = r"prev|newer|last|first|vorh|vorig|précéd|anterior"
_ONE_ITEM = r"(?:post|article|entry|story|product|image|photo|beitrag|artikel|thread|topic)(?![a-z])|[篇章]|記事"
_PAGER_NAME = r"pagina|pager|paging|page-?_?(?:nav|num|link|list)|(?<![a-z])(?:pages|pg)(?![a-z])|seiten"
_ELSEWHERE_NAME = (
    r"(?:carousel|(?<!has-)slider|slick|swiper|calendar|related|teaser|lightbox|disabled|suggest|recommend|breadcrumb"
    r"|comments?.pag)(?![:\]])"
)
_CURRENT_NAME = r"current|(?<!in)active|selected"

_PAGE = r"(?:pag(?:e|ed|ina|ing)|pg|seite|strona|strana|sayfa|sida|side|sivu|halaman|trang)"
# Each gives a number, and leaves the list's own address when it is taken out.
_NUMBERED = (
    rf"[?&;](?![^=&]*(?:per|comment|review))(?:[\w%.-]*(?:[_.-]|%5b))?(?:cur(?:rent)?)?{_PAGE}"
    r"(?:_?(?:no|nr|num|number|index)|n_\d|%5d)?"
    rf"=(\d{{1,6}})(?!\w|%2c)|(?<!comment)(?<!per)[/_,.-]{_PAGE}[/_:=-]?(\d{{1,6}})(?![\w-])"
)
_OFFSET = (
    r"[?&;/](?:(?:limit)?start(?:_?at|_?index)?|offset|skip|from|st|s|o)=(\d{1,7})(?![\w-])"
    r"|-(?:o[ar]?|s)(\d*[05])(?=[-.])"
)
_MAYBE_NUMBERED = (
    r"[?&;]p[inp]?=(\d{1,4})(?!\w)|[/_-]p[/-]?(\d{1,4})(?![\w-])"
    r"|(?<!/\d{4})(?:/index)?(?:[/_,]|-(?=\d+\.))([1-9]\d?)(?=(?:/|\.\w{3,5})?(?:\?|$))"
)
_CURSOR = r"[?&](?:\w*(?:cursor|after|token)|next\w*|before|until|max_id|continu\w+|updated-max|\w*from)=[^&]"
_WHICH_LIST = r"[?&;](?:(?:t|t?id|topic)=\d+|p=\d{5,}|title=[^&]*)"
_NUMBER_IN_PATH = re.compile(r"\d(?<!\d{5})(?:/?(?:$|[#?])|\.\w{3,5}$|(?<=[05])-)")
_PLAIN_ADDRESS = re.compile(r"https?://[a-z0-9.-]+/[!-~]*$")


def find_next_page(
    body: Element, links: list[Element], url: str | None, base_url: str | None, *, is_article: bool
) -> str | None:
    """`links` holds the `link` elements."""
    own = (url.partition("#")[0] if url and _PLAIN_ADDRESS.match(url) else _address(url, url)) or ""
    for link in links:
        target = _target(link, own, base_url) if "next" in (link.attr("rel") or "").lower() else None
        if target and _is_later(target, own, is_vouched=True, is_one_item=link.attr("title") is not None):
            return target
    if not (suspects := _suspects(body, own, is_article=is_article)):
        return None
    path, number = _without(_NUMBERED, own)
    following = 2 if number is None else number + 1
    labelled = (
        (link, " ".join(label.split()))
        for link in suspects
        if not (label := link.text.strip(_AROUND_LABEL)[:200].lower()) or label.isdecimal() or label.startswith(_WORDS)
    )
    said = (link for link, label in islice(labelled, _MAX_LABELS_TRIED) if _leads_on(link, label, own, base_url))
    numbered = (
        link
        for link in suspects
        if str(following) in (href := link.attr("href") or "") and ("pag" in href.lower() or "seite" in href)
        if _without(_NUMBERED, _target(link, own, base_url) or "") == (path, following) and not _is_elsewhere(link)
    )
    found = next(chain(said, numbered), None)
    if found is None or _pages_other_articles(found, is_article=is_article):
        return None
    return _target(found, own, base_url)


def _suspects(body: Element, own: str, *, is_article: bool) -> list[Element]:
    """Links whose addresses could be those of later pages. This sees every link, so it is kept cheap."""
    host, _, path = own.partition("?")[0].partition("//")[2].removeprefix("www.").partition("/")
    stem = "".join(re.findall(r"/[^/A-Za-z.]*([A-Za-z][A-Za-z-]{2,11})", f"/{path}".replace("index.", ""))[-1:])
    is_own = is_article and len(stem) == 12  # an article goes on under its own address
    links = body.select(f"a[href*='{stem}'],a[href^='?']") if is_own else body.iter_elements("a")
    return [
        link
        for link in links
        if (href := link.attr("href"))
        and ("=" in href or "pag" in href or ((stem in href or href[0] not in "/h#") and _NUMBER_IN_PATH.search(href)))
        and (href[0] != "h" or "//" not in href or host in href[: len(host) + 12].lower())
        and link.select_one("a") is None
    ][:_MAX_LINKS_TRIED]


def _leads_on(link: Element, label: str, own: str, base_url: str | None) -> bool:
    number = re.fullmatch(r"(?:(?:go to )?[^\W\d]{4,8} ?)?(\d{1,5})", label)
    if not (_follows_current(link, int(number[1]), own, base_url) if number else _says_next(link, label)):
        return False
    if (target := _target(link, own, base_url)) is None or _is_elsewhere(link):
        return False
    in_pager = any(re.search(_PAGER_NAME, _name(box)) for box in lineage(link, 4) if box.tag != "body")
    if number and in_pager and "comment" not in target:
        return True
    may_skip = link.text.strip() in ("»", ">>", "››")  # to the end
    is_vouched = (in_pager and not may_skip) or bool(number) or "next" in (link.attr("rel") or "") or "page" in label
    is_one_item = re.search(_ONE_ITEM, f"{label} {_name(link)}") is not None
    return _is_later(target, own, is_vouched=is_vouched, is_one_item=is_one_item)


def _name(element: Element) -> str:
    return f"{names_of(element)} {element.attr('aria-label') or ''} {element.attr('title') or ''}".lower()[:300]


def _says_next(link: Element, label: str) -> bool:
    if link.attr("rel") == "next":
        return True
    if label:
        return len(label) < _MAX_LABEL_CHARS and re.search(_NEXT, label) is not None and not re.search(_BACK, label)
    if (link.attr("aria-label") or link.attr("title") or "").lower().startswith(_NEXT_WORDS):
        return True
    # An arrow or an icon. A double arrow leads to the last page or the next, which only its address can tell.
    if link.text.strip()[:1] not in tuple(_ARROWS):
        icon = link.select_one("[alt],[aria-label],[class]") or link
        names = f"{_name(link)} {names_of(parent_of(link) or link)} {_name(icon)} {icon.attr('alt')}"
        if not any(map(names[:600].lower().__contains__, _ICON_WORDS)):
            return False
    return not re.search(_BACK, _name(link))


def _is_elsewhere(link: Element) -> bool:
    boxes = [box for box in lineage(link, 3) if box.tag not in ("body", "html", "main", "article")]
    is_named = any(box.attr("aria-disabled") == "true" or re.search(_ELSEWHERE_NAME, names_of(box)) for box in boxes)
    return is_named or link.closest("aside") is not None


def _pages_other_articles(link: Element, *, is_article: bool) -> bool:
    """Whether it belongs to a list of links, such as "More stories", that follows the page's own text."""
    for box in lineage(link, 6):
        if box.select_one("h1") is not None:
            break
        if sum(len(text_of(each)) > _MAX_LABEL_CHARS / 2 for each in box.select("a:not(a *)")[:200]) > 2:
            before = [node for node in islice(box.preceding, 5000) if type(node) is Element]
            if is_article and not any(node.tag in ("h1", "h2") for node in before):
                return True  # in the site's header
            sizes = [len(text_of(p)) for p in before if p.tag == "p" and not p.closest(f"{CHROME},a,p p")]
            chars = sum(size for size in sizes if is_article or size > _TEASER_CHARS)
            return chars > max(_ARTICLE_CHARS, len(text_of(box)) // 2)
    return False


def _follows_current(link: Element, number: int, own: str, base_url: str | None) -> bool:
    """Whether the number before it is one less, and is that of this page."""
    item: Node = link
    for _ in range(3):
        for before in islice(item.previous_siblings, 6):
            if shown := re.search(r"(\d{1,5})\D{0,20}$", before.text.rstrip()[-40:]):
                return int(shown[1]) == number - 1 and _is_current(before, own, base_url)
        item = parent_of(item) or item
    return False


def _is_current(item: Node, own: str, base_url: str | None) -> bool:
    if not isinstance(item, Element) or (link := item if item.tag == "a" else item.select_one("a")) is None:
        return True
    if any(each.attr("aria-current") not in (None, "false") for each in (item, link)):
        return True
    href = link.attr("href") or "#"
    is_named = re.search(_CURRENT_NAME, f"{names_of(item)} {names_of(link)}")
    return bool(is_named) or href == "#" or _address(href, base_url) == own


def _address(reference: str | None, base_url: str | None) -> str | None:
    try:
        address = join_url(base_url or reference, reference).partition("#")[0] if reference else ""
    except ValueError:
        return None
    return address if address.startswith(("http://", "https://")) and len(address) <= _MAX_ADDRESS_CHARS else None


def _target(link: Element, own: str, base_url: str | None) -> str | None:
    """Its address, if that is another one on this host."""
    target = _address(link.attr("href"), base_url)
    hosts = {each.split("/")[2].removeprefix("www.") for each in (target, own) if each}
    return target if target != own and len(hosts) == 1 else None


def _is_later(target: str, own: str, *, is_vouched: bool, is_one_item: bool) -> bool:
    """With `is_vouched`, markup says that it is the next, and the list may have another address than this page."""
    for pattern in (_NUMBERED, _OFFSET, _MAYBE_NUMBERED):
        (path, number), (own_path, own_number) = _without(pattern, target), _without(pattern, own)
        if number is None:
            continue
        is_same_list = path == own_path
        if pattern is _OFFSET:
            return number > (own_number or 0) and (is_same_list or (is_vouched and "=" in target))
        is_next = number in (1, 2) if own_number is None else number == own_number + 1
        if pattern is _NUMBERED:  # some sites count from 0
            return (is_next and is_same_list) or (is_vouched and (is_next or own_number is None))
        return is_next and is_same_list and not (is_one_item and own_number)
    signs = (path == own_path, is_vouched, re.search(_CURSOR, target.lower()) is not None)
    return sum(signs) > 1 and "?" in target and not is_one_item


def _without(pattern: str, address: str) -> tuple[str, int | None]:
    """What names the list, without the number that `pattern` finds, and that number."""
    address = "/" + "".join(address.lower().split("/", 3)[3:])
    found = re.search(pattern, address)
    path = address.partition("?")[0]
    if found:
        path = path[: found.start()] + path[found.end() :]
    digits = "".join(filter(None, found.groups())) if found else ""
    path = re.sub(r"(?:/index)?\.\w{3,5}$", "", path).rstrip("/")
    return path + "".join(each[1:] for each in re.findall(_WHICH_LIST, address)), int(digits) if digits else None
