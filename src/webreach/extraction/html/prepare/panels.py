"""Tabs and collapsed panels: find them, and put each tab's label on its panel."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import islice

from turbohtml import Element, Text

from webreach.extraction.html.dom import (
    HEADINGS,
    ClassIndex,
    child_elements,
    element_before,
    has_words,
    is_small,
    lineage,
    names_of,
    parent_of,
    text_of,
)

TAB_LABEL = "tab-label"  # the class of the line that we put over a panel
CONTROLS = "[aria-controls],[data-toggle],[data-bs-toggle],[data-tab],[data-tab-target]"

_TARGET_ATTRIBUTES = ("aria-controls", "data-bs-target", "data-target", "data-tab-target", "data-tab", "href")
_PANEL_CLASS = r"(?i)(?:^|[-_])tab(?:s|bed)?[-_]{0,2}(?:pane|panel|block|body|content|item)(?:$|_[\w-]{4,6}$)|^tab$"
_GROUP_CLASS = r"(?i)code-?group$|^tabs$|tabset$"
_BAR_NAME = r"tab|nav|label|switch"
_CONTROL = "[role=tab],button,a[href^='#']"
_LABEL_ATTRIBUTES = ("data-title", "data-label", "data-tab-title", "data-tab-name", "label", "title", "aria-label")
_MAX_LABEL_CHARS = 120
_MAX_TABS = 60


def open_panels(
    with_roles: list[Element], classes: ClassIndex, ids: dict[str, Element], hidden: Collection[Element]
) -> set[Element]:
    """Label the tab panels, and return every panel that a reader can open. `with_roles` includes CONTROLS."""
    opened: set[Element] = set()
    tab_of: dict[Element, Element] = {}
    panels: dict[Element, None] = {}
    sharing: defaultdict[Element, list[Element]] = defaultdict(list)
    for element in with_roles:
        role = element.attr("role")
        if element.tag.endswith("-tab") and (group := parent_of(element)) and is_small(group, 4 * _MAX_TABS):
            # Web components give themselves their roles, once their scripts run.
            children = child_elements(group)
            tabs = [child for child in children if child.tag == element.tag]
            boxes = [child for child in children if child.tag.endswith("panel")]
            if len(tabs) == len(boxes):
                panels[boxes[tabs.index(element)]] = None
                tab_of[boxes[tabs.index(element)]] = element
        elif role == "tabpanel":
            panels[element] = None
            if (tab := ids.get(element.attr("aria-labelledby") or "")) and tab.attr("role") == "tab":
                tab_of[element] = tab
        elif target := _target_of(element, ids):
            toggle = element.attr("data-toggle") or element.attr("data-bs-toggle")
            if role == "tab" or toggle in ("tab", "pill") or element.attr("data-tab"):
                panels[target] = None
                tab_of.setdefault(target, element)
                if role == "tab":
                    sharing[target].append(element)
            elif toggle in (None, "collapse") and _is_disclosure(element, target):
                opened.add(target)
    opened.update(panels)
    for panel, tabs in sharing.items():
        if len(tabs) > 1 and tabs[0].parent == tabs[1].parent and panel.select_one(".table-header,table"):
            del panels[panel], tab_of[panel]  # they filter the rows of one table, and label nothing
            for tab in tabs:
                tab.extract()
    panels.update(dict.fromkeys(classes.containing("tab", _PANEL_CLASS)))
    for group in classes.containing("group", _GROUP_CLASS) + classes.containing("tabs", _GROUP_CLASS):
        panels.update(dict.fromkeys(_panels_after_bar(group)))

    for parent in dict.fromkeys(parent_of(panel) for panel in panels):
        if parent is not None:
            siblings = [child for child in child_elements(parent) if child in panels]
            opened.update(_label(siblings, tab_of))
    for parent, count in Counter(parent_of(box) for box in hidden if box not in opened and len(box)).items():
        if parent is not None and is_small(parent, 4 * count + 6):
            # Whatever their names, boxes of which only one shows, under a bar with a label for each, are tabs.
            children = child_elements(parent)
            last = max((at for at, child in enumerate(children) if child in hidden), default=0)
            for boxes in (children[max(last - count, 0) : last + 1], children[last - count + 1 : last + 2]):
                is_a_set = len(boxes) == count + 1 == 1 + sum(box in hidden for box in boxes)
                if is_a_set and not parent.closest("nav,header") and (_find_bar(boxes) or _are_alternatives(boxes)):
                    opened.update(_label(boxes, {}))
                    break
    return opened


def _are_alternatives(boxes: list[Element]) -> bool:
    """Samples of code that a drop-down chooses among. Each takes its label from its one data attribute."""
    kinds = {(box.tag, *(name for name in box.attrs if name.startswith("data-"))) for box in boxes}
    if len(kinds) > 1 or len(kind := kinds.pop()) != 2 or not all(box.select_one("pre") for box in boxes):
        return False
    for box in boxes:
        box.attrs["data-label"] = box.attr(kind[1]) or ""
    return True


def _target_of(control: Element, ids: dict[str, Element]) -> Element | None:
    for name in _TARGET_ATTRIBUTES:
        if (value := control.attr(name)) and (target := ids.get(value.removeprefix("#"))) and target != control:
            return target
    return None


def _is_disclosure(control: Element, target: Element) -> bool:
    if control.attr("aria-haspopup") not in (None, "false") or target.matches("nav,dialog,[role]:not([role=region])"):
        return False
    return not re.search(r"menu|nav|modal|drawer|search", names_of(target)) and not control.closest("nav,body>header")


def _panels_after_bar(group: Element) -> list[Element]:
    """The panels of a widget that holds a bar of labels and then either the panels or one box of them."""
    children = child_elements(group)
    if len(children) < 2 or not (count := len(_tabs_in(children[0], None))) or children[0].select_one("pre,p"):
        return []
    panels = children[1:] if len(children) > 2 else child_elements(children[1])
    return panels if len(panels) == count > 1 else []


def _label(panels: list[Element], tab_of: dict[Element, Element]) -> list[Element]:
    """Move each tab's text into its panel. Return the panels that have a label."""
    panels = [panel for panel in panels if not _is_bar(panel)]
    if not panels or len(panels) > _MAX_TABS:
        return []
    tabs = [tab_of.get(panel) or _label_before(panel) for panel in panels]
    if not all(tabs) and (bar := _find_bar(panels)):
        tabs = list(bar)
    labelled = []
    for panel, tab in zip(panels, tabs, strict=True):
        if tab is None:
            label = next(filter(None, map(panel.attr, _LABEL_ATTRIBUTES)), "") if len(panels) > 1 else ""
        elif tab.select_one(HEADINGS) or tab.closest(HEADINGS) or panel in tab.ancestors or tab in panel.ancestors:
            continue  # an accordion, whose label already stands before its panel
        else:
            label = " ".join(" ".join(tab.strings).split())
        if not label or len(label) > _MAX_LABEL_CHARS or not has_words(panel):
            continue
        labelled.append(panel)
        if tab is not None:
            tab.extract()
        if next(panel.stripped_strings, "") != label or panel.select_one("pre"):
            panel.insert(0, Element("p", {"class": TAB_LABEL}, [Element("strong", None, [Text(label)])]))
    return labelled


def _is_bar(box: Element) -> bool:
    return len(box) < 4 * _MAX_TABS and {child.tag for child in child_elements(box)} == {"button"}


def _label_before(panel: Element) -> Element | None:
    before = element_before(panel)
    return before if before is not None and before.tag == "label" else None


def _find_bar(panels: list[Element]) -> list[Element]:
    """Tabs that are tied to their panels only by order stand just before them, or before a box around them."""
    for box in lineage(panels[0], 2):
        for sibling in islice((node for node in box.previous_siblings if isinstance(node, Element)), 2):
            if sibling.tag in ("p", "pre", "table"):
                continue
            is_named = re.search(_BAR_NAME, names_of(sibling))
            if (is_named or sibling.select_one(_CONTROL)) and (tabs := _tabs_in(sibling, len(panels))):
                is_bar = is_named or _is_control(tabs[0])
                if is_bar and len(text_of(sibling)) <= sum(len(text_of(tab)) + 1 for tab in tabs) + 20:
                    return tabs
    return []


def _is_control(tab: Element) -> bool:
    return tab.matches(_CONTROL) or tab.select_one("a[href^='#']") is not None


def _tabs_in(bar: Element, count: int | None) -> list[Element]:
    for selector in ("[role=tab]", "label", "button", "li", "a"):
        tabs = bar.select(selector)
        if tabs and count in (None, len(tabs)) and (len(tabs) > 1 or selector == "[role=tab]"):
            return tabs
    return []
