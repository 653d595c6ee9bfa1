"""Start each item of a checklist with `[x]` or `[ ]`, however the page draws its box."""

import re
from itertools import islice

from turbohtml import Element, Text

from webreach.extraction.html.dom import ClassIndex, child_elements, element_after, lineage, names_of, parent_of
from webreach.extraction.html.render.lists import put_in_front

_ATTRIBUTES = ("data-checked", "aria-checked", "data-task-state", "data-task", "data-list")
_STATED = ",".join(f"[{name}]" for name in _ATTRIBUTES) + ",input[type=checkbox]"
_STATES = {
    **dict.fromkeys(("true", "checked", "done", "x"), True),
    **dict.fromkeys(("false", "unchecked", "todo", " "), False),
}
_DRAWN = r"(?i)(?:^|[-_])(?:(?:un)?checked|done|completed?|checkbox-o(?:n|ff)|check-square(?:-o)?|square-check)$"
_EMPTY_BOX_CLASSES = ("fa-square", "fa-square-o", "bi-square")
_DONE = r"(?<!un)(?<!not-)checked|(?<![a-z])(?<!not-)(?:done|complete)|checkbox-on|check-square|square-check"
_PLAINLY_DONE = ".checked,.done,.completed,.is-checked,.is-done,.is-completed"
_TASKS = r"(?<![a-z])(?:task|to-?do|che?cklist|check-list|chcklst)"
_WRITTEN = r"\s*(?:\[.\]|[☐☑☒✓✔✅⬜])"


def mark_tasks(root: Element, classes: ClassIndex) -> None:
    states: dict[Element, bool] = {}
    sure: set[Element] = set()  # items that say their state in a way that only tasks do
    loose: dict[Element, bool] = {}  # outside any list
    drawn = [sign for part in ("check", "done", "complete") for sign in classes.containing(part, _DRAWN)]
    for sign in drawn + classes.named(_EMPTY_BOX_CLASSES):
        if item := _item_of(sign):
            names = (sign.attr("class") or "").lower()
            states[item] = states.get(item) or re.search(_DONE, names) is not None
            if sign != item and "box" in names and not sign.text.strip():
                sure.add(item)
        elif re.search(rf"{_TASKS}(?:[-_]?item)?(?:[- _]+|\s.*\bis-)(?:done|completed|checked)\b", names_of(sign)):
            loose[sign] = True
    for sign in root.select(_STATED):
        if (is_done := _state_of(sign)) is None:
            continue
        if sign.tag in ("ul", "ol"):
            states |= dict.fromkeys(child_elements(sign), is_done)
            sure.update(child_elements(sign))
        elif item := _item_of(sign):
            is_fixed = item == sign or sign.attr("disabled") is not None
            if sign.tag != "input" or is_fixed or item in states or _is_named(item):  # else it is a form's control
                states[item] = is_done or states.get(item, False)
                if is_fixed:
                    sure.add(item)
                if sign.tag == "input":
                    sign.extract()
        elif sign.attr("data-task-state") or (sign.attr("role") == "checkbox" and not sign.closest("form,a,button")):
            loose[sign if sign.text.strip() else _label_of(sign)] = is_done
    marks = loose if any(loose.values()) else {}  # else they are more likely a shop's filters
    for box in filter(None, dict.fromkeys(map(parent_of, states))):
        marks |= _marks_in([item for item in child_elements(box) if item.tag == "li"], states, sure)
    for item, is_done in marks.items():
        if not re.match(_WRITTEN, item.text) and (item.tag != "li" or item.text.strip()):
            put_in_front(item, "[x] " if is_done else "[ ] ")


def _marks_in(items: list[Element], states: dict[Element, bool], sure: set[Element]) -> dict[Element, bool]:
    stated = {item: states[item] for item in items if item in states}
    if not sure.isdisjoint(items) or len(set(stated.values())) > 1:
        return stated
    # Only what is done has a class. But where every item has a tick, that is the list's bullet.
    is_plain = len(stated) < len(items) and all(item.matches(_PLAINLY_DONE) for item in stated)
    return dict.fromkeys(items, False) | stated if stated and (is_plain or _is_named(next(iter(stated)))) else {}


def _state_of(sign: Element) -> bool | None:
    if sign.tag == "input":
        return sign.attr("checked") is not None if sign.attr("type") == "checkbox" else None
    if sign.attr("role") not in (None, "checkbox", "listitem"):
        return None  # a switch, or one choice of several
    return _STATES.get(next(filter(None, map(sign.attr, _ATTRIBUTES)), "").lower())


def _item_of(sign: Element) -> Element | None:
    """The item that the sign is, or stands at the start of."""
    for box in lineage(sign, 3):
        if box.tag == "li":
            return box
        if any(node.text.strip() for node in islice(box.previous_siblings, 8)):
            break
    return None


def _is_named(item: Element) -> bool:
    return any(re.search(_TASKS, f"{names_of(box)} {box.attr('data-type')}".lower()) for box in lineage(item, 1))


def _label_of(sign: Element) -> Element:
    """The words that an empty box stands before."""
    if isinstance(after := sign.next_sibling, Text) and after.data.strip():
        return sign
    return next((after for box in lineage(sign, 2) if (after := element_after(box)) is not None), sign)
