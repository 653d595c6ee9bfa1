"""Drop what a browser would never show, and keep what it shows after a click or an animation."""

import re
from collections import Counter
from collections.abc import Container
from functools import lru_cache
from itertools import takewhile

from turbohtml import Comment, Element, Node, Text

from webreach.extraction.html.characters import ink
from webreach.extraction.html.css.cascade import is_empty
from webreach.extraction.html.css.declarations import Hiding, Means, compact, hiding_means, is_white_on_white
from webreach.extraction.html.css.states import is_for_a_condition
from webreach.extraction.html.dom import (
    HEADINGS,
    ClassIndex,
    child_elements,
    element_after,
    element_before,
    is_small,
    lineage,
    names_of,
    parent_of,
    prose_of,
    text_of,
)
from webreach.extraction.html.prepare.widgets.icons import RATING

# The usual frameworks define these in style sheets that are linked, and so seldom read.
_HIDDEN_CLASSES = ("hidden", "d-none", "is-hidden", "hide", "u-hidden", "ng-hide", "display-none")
_SHOWN_WHEN_WIDE = r"\b(?:sm|md|lg|xl|tablet|desktop|print)[:-]!?(?:block|flex|grid|inline|table|contents|show|visible)"
_SCREEN_READER_CLASSES = (
    "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only", "show-for-sr",
    "element-invisible", "u-visually-hidden", "is-sr-only",
)  # fmt: skip
_PANEL = (
    r"(?<![a-z])tab(?:s|bed|pane|panel|content|item)?(?![a-z])|tabpanel|tabbed|accordion|collaps|expand|toggle|faq"
    r"|answer|spoiler|disclos|(?:read|show|see|view)[-_]?more|more[-_]?(?:text|content)|full[-_]?(?:text|desc)"
    r"|truncat|(?<![a-z])(?:less|more)(?![a-z])|code-?group|switcher|panel|(?<![a-z])pane(?![a-z])"
)
_POPUP = r"modal|popup|popover|dialog|tooltip|menu|(?<![a-z])nav|overlay|drawer|error|success|search|cart"
_MENUS = "nav,header,footer"
_POPUP_ROLES = ("dialog", "alertdialog", "menu", "listbox", "tooltip", "alert", "status", "navigation")
_ANIMATED = r"(?<!text-)transform:(?!scale\(0\)|none)|transition|anim|will-change|fade|reveal|blur\("
_ANIMATION_ATTRIBUTES = ("data-w-id", "data-aos", "data-anim", "data-framer", "data-sal")
_CAROUSEL = r"carousel|slide|swiper|slick|rotat"
_BY_POSITION = r":nth-|:(?:first|last)-|~(?!=)|\+"
_FROM_HERE_ON = r"\(\s*1?n\s*\+|:not\(:(?:nth|first)-|~(?!=)"
_CLICKABLE = "button,label,input[type=checkbox],[role=button],[onclick],a:not([href*='/'],[href*='.'])"
_SHORT_LABEL_CHARS = 30
_MAX_SHOWN_PARTS = 200
_PAGE_CHARS = 150
_BLANK_CHARS = 60


def drop_hidden(body: Element, hidden: dict[Element, Hiding], panels: set[Element]) -> None:
    """`panels` are those that a tab or a button opens."""
    alike = Counter(map(_kind, hidden))
    page: _WholePage | None = None
    veils: set[str] = set()
    dropped: list[tuple[int, Element]] = []
    for element, hiding in hidden.items():
        if element in panels:
            continue
        if element.tag == "img" and hiding.means == "opacity" and hiding.selector:
            continue  # it fades in once it has loaded
        text = element.text
        if text.strip() and _opens_later(element, hiding, alike[_kind(element)]):
            continue
        size = ink(text) if len(text) > _PAGE_CHARS and not _is_popup(element) else 0
        if size > _PAGE_CHARS and (page := page or _WholePage(body, hidden)).is_veiled_by(element, size):
            veils.add(_kind(element))
        else:
            dropped.append((size, element))
    size, largest = max(dropped, key=lambda item: item[0], default=(0, body))
    place = Comment("")
    if size > _PAGE_CHARS and largest.parent is not None:
        largest.insert_before(place)
    veils.difference_update(("", *_HIDDEN_CLASSES))
    for _, element in dropped:
        if not veils or _kind(element) not in veils:
            if hidden[element].means == "visibility" and element.parent is not None:
                _lift_shown_parts(element, hidden)
            element.extract()
    # A page that shows nothing at all is waiting for a script to reveal it.
    is_blank = place.parent is not None and len(prose_of(body, _BLANK_CHARS)) < _BLANK_CHARS
    if is_blank and len(largest.select(f"p,li,{HEADINGS}")) > 1:
        place.replace_with(largest)


def _lift_shown_parts(box: Element, hidden: Container[Node]) -> None:
    """Unlike `display`, `visibility` can be set again further in."""
    for part in box.select("[style*=visibility i][style*=visible i]")[:_MAX_SHOWN_PARTS]:
        between = takewhile(box.__ne__, lineage(part, 20))
        is_shown = b"visibility:visible" in compact(part.attr("style") or "")
        if is_shown and box in part.ancestors and not any(each in hidden for each in between):
            box.insert_before(part)


def _kind(element: Element) -> str:
    """The first class, which by custom names the component that an element is."""
    return (element.attr("class") or "").strip().partition(" ")[0]


@lru_cache(maxsize=256)
def _names_a_panel(names: str) -> bool:
    return re.search(_PANEL, names) is not None


def _is_popup(element: Element) -> bool:
    return element.attr("role") in _POPUP_ROLES or element.tag in ("dialog", "nav")


def find_hidden(
    body: Element, by_sheets: dict[Element, Hiding], classes: ClassIndex, *, is_unpainted: bool
) -> dict[Element, Hiding]:
    """What is hidden as the page loads, and how.

    `is_unpainted` says that only attributes can give an element a background.
    """
    hidden: dict[Element, Hiding] = {}
    for element in classes.named(_HIDDEN_CLASSES):
        if not re.search(_SHOWN_WHEN_WIDE, element.attr("class") or ""):
            hidden[element] = Hiding("display")
    for element in classes.named(_SCREEN_READER_CLASSES):
        if "not-sr-only" not in (element.attr("class") or ""):
            hidden[element] = Hiding("clip")
    for element, hiding in by_sheets.items():
        if element.closest("body") and not is_empty(element):  # it may have been, or held only, a script or an icon
            hidden[element] = hiding
    means_of: dict[str, Means | None] = {}
    for element in body.select("[style],[hidden],[popover],dialog"):
        style = element.attr("style") or ""
        if style not in means_of:
            means_of[style] = hiding_means(style)
        if inline_means := means_of[style]:
            hidden[element] = Hiding(inline_means, style)
        elif element.attr("hidden") is not None or _is_closed(element):
            hidden[element] = Hiding("display", style)
        elif is_unpainted and "color" in style.lower() and is_white_on_white(element):
            hidden[element] = Hiding("color", style)
    return hidden


def _is_closed(element: Element) -> bool:
    return element.attr("open") is None if element.tag == "dialog" else element.attr("popover") is not None


def _opens_later(element: Element, hiding: Hiding, hidden_alike: int) -> bool:
    means = hiding.means
    if element.matches("[hidden=until-found i]"):
        return True
    if means in ("font-size", "color"):
        # Both are inherited, and a container often sets them for its children to set again.
        has_own_text = any(type(child) is Text and child.data.strip() for child in element)
        resets = "[style*=font i],[style*=color i]" + ("" if has_own_text else ",[class]")
        return element.select_one(resets) is not None
    if means in ("clip", "position"):
        return element.matches("thead,thead>tr") or _names_an_icon_in_a_cell(element) or _is_a_rating(element)
    if _is_popup(element):
        return False
    names, style = names_of(element), compact(hiding.style).decode()
    if _continues_a_series(element, hiding.selector):
        return True
    if element.tag in ("button", "a") or re.search(_POPUP, names):
        return False
    if hiding.opens and not re.search(f"{_POPUP}|dropdown", hiding.selector.lower()) and not element.closest(_MENUS):
        return True
    if means in ("opacity", "visibility") and _makes_an_entrance(element, means, f"{style} {names}"):
        return True
    if (
        _names_a_panel(names.strip() or hiding.selector.lower())
        or element.attr("aria-labelledby")
        or element.attr("data-state") in ("closed", "inactive")
    ):
        return True
    if "max-height" in style and "transition" in style:
        return True
    parent = element.closest("table") if element.tag == "tr" else parent_of(element)
    if parent is None or element.tag == "span" or is_for_a_condition(element):
        return False
    if _names_a_panel(names_of(parent)) or _names_a_panel(_data_of(element)):
        return True
    before = element_before(element)
    if before is None or element.closest(_MENUS):
        return False
    if _is_a_toggle(before):
        return True
    if hidden_alike < 2 or not (_kind(element) or _kind(parent)):
        return False
    is_next_in_a_set = (
        _kind(before) == _kind(element) not in ("", *_HIDDEN_CLASSES) and len(element.select("li,p,a")) > 2
    )
    return is_next_in_a_set or _heads_an_item(before, parent)


def _continues_a_series(element: Element, selector: str) -> bool:
    """Whether a rule hides it for its place among its like, as in a carousel or a list under "Show more"."""
    if not re.search(_BY_POSITION, selector) and ":not(" not in selector:
        return False
    parent, neighbours = parent_of(element), filter(None, (element_before(element), element_after(element)))
    if parent is None or element.closest("nav") or not any(each.tag == element.tag for each in neighbours):
        return False
    if re.search(_CAROUSEL, f"{names_of(element)} {names_of(parent)}"):
        return True
    return bool(re.search(_FROM_HERE_ON, selector)) and _has_a_control(parent.closest("table") or parent)


def _has_a_control(series: Element) -> bool:
    """Without something to click, beside it or at its end, the rest of a series is never shown."""
    if _names_a_panel(names_of(series)):
        return True
    beside = filter(None, (element_before(series), element_after(series), series.select_one(":scope>:last-child")))
    return any(
        _is_a_toggle(box) or box.matches(_CLICKABLE) or (is_small(box, 4) and box.select_one(_CLICKABLE))
        for box in beside
    )


def _data_of(element: Element) -> str:
    return " ".join((element.attr(name) or "")[:60] for name in element.attrs if name.startswith("data-")).lower()


def _heads_an_item(label: Element, item: Element) -> bool:
    """An accordion whatever its names: items that each hold a short label and then a hidden body."""
    return is_small(item, 8) and len(child_elements(item)) == 2 and 3 < len(text_of(label)) < 200 and label.tag != "a"


def _names_an_icon_in_a_cell(element: Element) -> bool:
    """In a comparison table, text for screen readers is often all that tells a tick from a cross."""
    label = text_of(element)
    if len(label) > _SHORT_LABEL_CHARS:
        return False
    cell = next((box for box in lineage(element, 3) if box.tag in ("td", "th")), None)
    return cell is not None and is_small(cell, 10) and text_of(cell) == label


def _is_a_rating(element: Element) -> bool:
    """Text for screen readers is often all that tells how many stars are filled."""
    label, parent = text_of(element), parent_of(element)
    if len(label) > 2 * _SHORT_LABEL_CHARS or not (stated := RATING.search(label)) or parent is None:
        return False
    if not re.search(r"(?i)\b(?:stars?|rated|rating)\b", label) or element.closest("button,label,nav"):
        return False
    return is_small(parent, 16) and parent.text.count(stated[1]) == label.count(stated[1])


def _makes_an_entrance(element: Element, means: Means, hints: str) -> bool:
    if re.search(_ANIMATED, hints):
        return True
    if any(name.startswith(_ANIMATION_ATTRIBUTES) for name in element.attrs):
        return True
    return means == "opacity" and bool(element.attr("class")) and len(element.select(f"p,li,[class],{HEADINGS}")) > 2


def _is_a_toggle(control: Element) -> bool:
    if control.attr("aria-haspopup") not in (None, "false"):
        return False
    if control.attr("aria-expanded") is not None or control.attr("onclick") is not None:
        return True
    if control.tag in ("button", "dt") or (control.tag == "label" and _is_for_a_checkbox(control)):
        return True
    return is_small(control, 6) and any(type(c) is Element and c.attr("aria-expanded") is not None for c in control)


def _is_for_a_checkbox(label: Element) -> bool:
    box = element_before(label)
    return box is not None and box.matches("[type=checkbox],[type=radio]") and box.attr("id") == label.attr("for")


class _WholePage:
    def __init__(self, body: Element, hidden: Container[Node]) -> None:
        self._hidden = hidden
        self._size = ink(body.text)
        self._titles = len(body.select("h1"))

    def is_veiled_by(self, element: Element, size: int) -> bool:
        """Whether this is the page itself, hidden until its scripts or fonts have loaded."""
        if (main := parent_of(element)) and main.tag == "main" and is_small(main, 20):
            shows_nothing = all(child in self._hidden or not child.text.strip() for child in main)
            if shows_nothing and 2 * size > ink(main.text):
                return True
        if 2 * size < self._size:
            return element.tag == "main" and 5 * size > self._size
        titles = len(element.select("h1"))
        if titles or self._titles:
            return 2 * titles > self._titles or (titles > 0 and size > 0.9 * self._size)
        return self._size - size < 100 or element.tag == "main" or element.select_one("main,article") is not None
