"""Rewrite the idioms of site generators as the plain HTML that they mean, and drop their controls."""

import re
from functools import lru_cache
from itertools import pairwise

from turbohtml import Element, Text

from webreach.extraction.html.css.declarations import compact
from webreach.extraction.html.dom import (
    HEADING_TAGS,
    HEADINGS,
    ClassIndex,
    child_elements,
    element_before,
    is_small,
    lineage,
    parent_of,
    text_of,
)
from webreach.extraction.html.links import PERMALINK_SIGNS
from webreach.extraction.html.render import grids, lists, values
from webreach.extraction.html.render.answers import label_answers
from webreach.extraction.html.render.code_markup import mark_code_blocks
from webreach.extraction.html.render.levels import stated_levels
from webreach.extraction.html.render.masked import unmask_texts
from webreach.extraction.html.render.prices import join_cents
from webreach.extraction.html.render.replies import quote_replies
from webreach.extraction.html.render.tasks import mark_tasks

_CONTROL_CLASSES = (
    *("headerlink", "hash-link", "anchorjs-link", "mw-editsection", "editsection", "viewcode-link", "doc-anchor"),
    *("mw-cite-backlink", "backrefs", "footnote-backref", "reversefootnote", "footnote-back", "footnote-return"),
    *("material-icons", "material-icons-outlined", "material-symbols-outlined", "material-symbols-rounded"),
    *("hideme", "test-arrow", "js-flavor-selector"),
)
_COPY_CLASS = r"(?i)(?:copy|clipboard)(?!right|writ)"
_COPY_TEXT = r"(?i)(?:cop(?:y|ied)(?: (?:code|to|clipboard|snippet|link|heading|section|this)){0,4}!? ?){0,2}"
_HEADING_CONTROL = r"(?<![a-z])(?:edit|permalink|share|actions?|controls?)(?![a-z])"
_SIGNATURE_CLASSES = ("sig", "code-header", "member-signature", "type-signature", "signature")
_LABEL_CLASSES = ("admonition-title", "rubric", "markdown-alert-title", "custom-block-title")
_BOX_CLASSES = ("block", "d-block", "inline-block", "badge", "tag", "label", "chip", "btn", "classifier")
_ROW_CLASSES = ("flex", "inline-flex", "d-flex", "grid")
_LINE_KEEPING_CLASSES = ("whitespace-pre-wrap", "whitespace-pre-line", "pre-wrap", "pre-line")
_TELLING_PROPERTIES = ("display", "white-space", "-left", "-start", "grid-t", "mso-list", "level", "depth", "indent")
_MAX_CONTROL_CHARS = 60
_MAX_STYLE_CHARS = 2000  # longer ones hold images


def rewrite_idioms(root: Element) -> None:
    classes = ClassIndex(root)
    unmask_texts(root, classes)
    _drop_controls(root, classes)
    mark_code_blocks(root, classes)
    _mark_signatures(classes)
    _set_side_notes_apart(classes)
    for element in root.select("[role]"):
        _apply_role(element)
    styled = [
        (box, style)
        for box in root.select("[style]")
        if (style := _if_telling((box.attr("style") or "")[:_MAX_STYLE_CHARS]))
    ]
    _restore_structure(root, classes, styled)
    for element, style in styled:
        _apply_style(element, style)
    for summary in root.iter_elements("summary"):
        _part_fields(summary)
    for note in classes.named(["admonitionblock"]):
        if (icon := note.select_one(".icon>i[title]:empty")) is not None:
            icon.tag, icon.text = "b", icon.attr("title") or ""
    for label in classes.named(_LABEL_CLASSES):
        label.wrap_children(Element("b"))
    for box in classes.named(_LINE_KEEPING_CLASSES):
        _keep_line_breaks(box)
    boxes = classes.named(_BOX_CLASSES)
    boxes += [child for row in classes.named(_ROW_CLASSES) for child in child_elements(row)]
    for box in boxes:
        if box.tag in ("span", "a") and box.parent is not None and not box.closest("pre,code"):
            box.insert_before(Text(" : " if box.has_class("classifier") and box.closest("dt") else " "))
            box.insert_after(Text(" "))


@lru_cache(maxsize=256)  # editors repeat a few styles on every element
def _if_telling(style: str) -> str:
    """In lower case. Empty if it says nothing of lines, indents or tables."""
    style = style.lower()
    return style if any(map(style.__contains__, _TELLING_PROPERTIES)) else ""


def _restore_structure(root: Element, classes: ClassIndex, styled: list[tuple[Element, str]]) -> None:
    """What a page shows by place, size and colour alone. `styled` has inline styles in lower case."""
    for element, style in styled:
        if "mso-list" in style:
            lists.list_paragraph(element)
    values.add_dates(root)
    join_cents(root, classes)
    mark_tasks(root, classes)
    grids.free_equations(root)
    grids.make_tables(classes, styled)
    values.join_labels(classes)
    label_answers(root, classes)
    levels = stated_levels(root, classes, styled)
    quote_replies(root, classes, levels)
    lists.nest_items(levels)


def _drop_controls(root: Element, classes: ClassIndex) -> None:
    for control in classes.named(_CONTROL_CLASSES):
        # Some generators put the permalink's class on a link around the whole heading, or on a note's number.
        is_number = control.tag == "a" and control.text.strip("[]. ").isdigit()
        if len(control.text) < _MAX_CONTROL_CHARS and not is_number and not _is_whole_heading(control):
            control.clear()  # its id still names the place
    for tooltip in classes.named(["notable-traits"]):
        tooltip.clear()
    copiers = classes.containing("copy", _COPY_CLASS) + classes.containing("clipboard", _COPY_CLASS)
    if root.select_one("pre") is not None:
        copiers += root.select("[role=button],a[href='#']")
    for control in copiers + list(root.iter_elements(("button", "clipboard-copy"))):
        if (
            re.fullmatch(_COPY_TEXT, text_of(control))
            and not control.select_one("img")
            and control.tag not in ("code", "pre")
        ):
            if control.tag == "button" or not control.closest("code"):
                control.clear()
        elif control.tag == "button" and control.attr("aria-expanded") is None and _is_beside_code(control):
            control.clear()
    for heading in root.iter_elements(HEADING_TAGS):
        if not is_small(heading, 1):
            _drop_controls_in_heading(heading)
    for link in classes.named(["src", "srclink"]):
        if link.tag == "a" and link.text.lower() in ("source", "[src]"):
            link.clear()
            if isinstance(before := link.previous_sibling, Text):
                before.data = before.data.rstrip(" ·")


def _drop_controls_in_heading(heading: Element) -> None:
    for mark in heading.select("[aria-hidden=true]"):
        if mark.text.strip() in PERMALINK_SIGNS:
            mark.clear()
    words = heading.text.lstrip()
    for control in heading.select("button:not([aria-expanded]),a[class],span[class]"):
        is_control = control.tag == "button" or re.search(_HEADING_CONTROL, control.attr("class") or "")
        if is_control and len(label := control.text.strip()) < 30 and not words.startswith(label):
            control.clear()


def _is_whole_heading(control: Element) -> bool:
    parent = parent_of(control)
    if parent is None or parent.tag not in HEADING_TAGS:
        return False
    return is_small(parent, 5) and text_of(parent) == text_of(control)


def _is_beside_code(button: Element) -> bool:
    boxes = (box for box in lineage(button, 1) if is_small(box, 10) and len(box.text) < _MAX_CONTROL_CHARS)
    return any(before is not None and before.tag == "pre" for before in map(element_before, boxes))


def _mark_signatures(classes: ClassIndex) -> None:
    """A signature is code. As such it needs no escapes, and sheds the links on each of its types."""
    for signature in classes.named(_SIGNATURE_CLASSES):
        is_api = (
            signature.tag in ("dt", "h3", "h4")
            or signature.has_class("member-signature")
            or signature.has_class("type-signature")
        )
        if not is_api or signature.select_one("pre"):
            continue
        signature.remove("[class*=tooltip]")
        for part in signature.select("dd,div,br"):
            part.insert_before(Text(" "))
        code = Element("code", None, [Text(text_of(signature).replace("( ", "(").replace(" )", ")"))])
        targets = [Element("span", {"id": target.attr("id")}) for target in signature.select("[id]")]
        signature.clear()
        signature.extend([*targets, code])


def _part_fields(row: Element) -> None:
    """A row lays out its fields, such as a version and a date, with no space between them in the source."""
    for before, field in pairwise(row):
        if (
            type(before) is Element
            and type(field) is Element
            and field.tag in ("span", "time", "small")
            and (left := before.text)[-1:].isalnum()
            and field.text[:1].isalnum()
            and (len(left) > 1 or left.isdigit())  # an animation takes a word letter by letter
        ):
            field.insert_before(Text(" "))


def _set_side_notes_apart(classes: ClassIndex) -> None:
    for note in classes.named(["sidenote", "marginnote"]):
        if note.tag == "span":
            note.insert(0, Text(" ("))
            note.append(Text(")"))


def _apply_role(element: Element) -> None:
    role = element.attr("role")
    if role == "heading":
        level = element.attr("aria-level")
        if not element.matches(HEADINGS) and not element.select_one(HEADINGS):
            element.tag = f"h{level}" if level in ("1", "2", "3", "4", "5", "6") else "h2"
    elif role in ("table", "grid", "treegrid"):
        if element.tag != "table" and not element.select_one("table,[role=table],[role=grid]"):
            grids.roles_to_table(element)
    elif role == "list":
        lists.list_by_role(element)


def _apply_style(element: Element, style: str) -> None:
    if "white-space" in style and re.search(r"white-space\s*:\s*(?:pre|break-spaces)", style):
        _keep_line_breaks(element)
    if re.search(r"display: ?(?:inline-)?(?:flex|grid)", style) and not element.closest("pre,code"):
        _part_fields(element)
    if "block" in style and element.tag == "span" and b"display:block" in compact(style):
        element.tag = "span" if element.closest("pre,code,a") else "div"


def _keep_line_breaks(box: Element) -> None:
    if box.closest("pre,code"):
        return
    nodes = list(box)
    for node in nodes:
        if isinstance(node, Text) and "\n" in (node.data if len(nodes) > 1 else node.data.strip()):
            first, *lines = node.data.split("\n", 5000)
            node.replace_with(Text(first), *(part for line in lines for part in (Element("br"), Text(line))))
