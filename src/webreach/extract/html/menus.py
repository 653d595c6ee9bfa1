"""Empty large menus early. Selection would drop them, after every stage had read them."""

from turbohtml import Element

from webreach.extract.html.tree import CHROME, CONTENT, paragraphs_of

_NOT_CONTENT = f"{CHROME},dialog,noscript,[role=dialog],[id*=cookie i],[id*=consent i]"
_LANDMARKS = "nav,header,footer,#header,#footer,[role=navigation],[role^=menu]"
_MENU_ROLES = ("navigation", "menu", "menubar")
_MIN_LINKS = 8
_MAX_LANDMARKS = 100
_MAX_PROSE_CHARS = 400


def empty_menus(body: Element, enough_chars: int) -> None:
    """Only on a page with `enough_chars` of paragraphs elsewhere. On others, the menu may be what the page is for."""
    if len(paragraphs_of(body, enough_chars, _NOT_CONTENT)) < enough_chars:
        return
    for box in body.select(_LANDMARKS)[:_MAX_LANDMARKS]:
        if len(box.select("a")) < _MIN_LINKS or box.closest("body") is None or box.closest(CONTENT):
            continue
        is_menu = box.tag == "nav" or box.attr("role") in _MENU_ROLES
        if not box.select_one(f"{CONTENT},h1,pre") and (is_menu or _is_only_links(box)):
            box.clear()


def _is_only_links(box: Element) -> bool:
    """Notes and introductions also stand in footers and headers."""
    if box.select_one("li[id]>p,a[href^='#fn'],[role^=doc-],[class*=note],[rel=author],time"):
        return False
    return sum(len(p.text.strip()) for p in box.iter_elements("p") if not p.closest("a,li")) < _MAX_PROSE_CHARS
