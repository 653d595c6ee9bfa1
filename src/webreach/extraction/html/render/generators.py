"""Rewrite the idioms of site generators as the plain HTML that they mean, and drop their controls."""

import re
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
from webreach.extraction.html.render.code_markup import mark_code_blocks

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
_ROLE_TAGS = {"cell": "td", "gridcell": "td", "columnheader": "th", "rowheader": "th"}
_MAX_CONTROL_CHARS = 60


def rewrite_idioms(root: Element) -> None:
    classes = ClassIndex(root)
    _drop_controls(root, classes)
    mark_code_blocks(root, classes)
    _mark_signatures(classes)
    _set_side_notes_apart(classes)
    for element in root.select(
        "[role=heading],[role=table],[role=grid],[role=treegrid],[style*=white-space i],span[style*=display i]"
    ):
        _apply_role_or_style(element)
    for summary in root.iter_elements("summary"):
        _part_fields(summary)
    for grid in dict.fromkeys(parent_of(cell) for cell in classes.named(["table-header"])):
        if grid is not None and grid.tag == "div":
            _grid_to_table(grid)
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


def _part_fields(summary: Element) -> None:
    """A summary lays out its fields, such as a version and a date, with no space between them in the source."""
    for before, field in pairwise(summary):
        if (
            type(before) is Element
            and type(field) is Element
            and field.tag in ("span", "time", "small")
            and before.text[-1:].isalnum()
            and field.text[:1].isalnum()
        ):
            field.insert_before(Text(" "))


def _set_side_notes_apart(classes: ClassIndex) -> None:
    for note in classes.named(["sidenote", "marginnote"]):
        if note.tag == "span":
            note.insert(0, Text(" ("))
            note.append(Text(")"))


def _apply_role_or_style(element: Element) -> None:
    role = element.attr("role")
    if role == "heading":
        level = element.attr("aria-level")
        if not element.matches(HEADINGS) and not element.select_one(HEADINGS):
            element.tag = f"h{level}" if level in ("1", "2", "3", "4", "5", "6") else "h2"
    elif role in ("table", "grid", "treegrid"):
        if element.tag != "table" and not element.select_one("table,[role=table],[role=grid]"):
            _roles_to_table(element)
    else:
        style = compact(element.attr("style") or "")
        if b"white-space:pre" in style or b"white-space:break-spaces" in style:
            _keep_line_breaks(element)
        if element.tag == "span" and b"display:block" in style and not element.closest("pre,code,a"):
            element.tag = "div"


def _roles_to_table(box: Element) -> None:
    table = Element("table")
    for row in box.select("[role=row]"):
        cells = row.select("[role=cell],[role=gridcell],[role=columnheader],[role=rowheader]")
        for cell in cells:
            cell.tag = _ROLE_TAGS[cell.attr("role") or "cell"]
            for span in ("colspan", "rowspan"):
                cell.attrs[span] = cell.attr(f"aria-{span}") or "1"
        table.append(Element("tr", None, cells))
    box.append(table)


def _grid_to_table(grid: Element) -> None:
    """A CSS grid whose cells follow each other without rows, headers first, as Javadoc writes its summaries."""
    cells = child_elements(grid)
    width = next((at for at, cell in enumerate(cells) if not cell.has_class("table-header")), 0)
    if width < 2 or len(cells) % width:
        return
    for at, cell in enumerate(cells):
        cell.tag = "th" if at < width else "td"
    rows = [Element("tr", None, cells[at : at + width]) for at in range(0, len(cells), width)]
    grid.append(Element("table", None, rows))


def _keep_line_breaks(box: Element) -> None:
    if box.closest("pre,code"):
        return
    nodes = list(box)
    for node in nodes:
        if isinstance(node, Text) and "\n" in (node.data if len(nodes) > 1 else node.data.strip()):
            first, *lines = node.data.split("\n", 5000)
            node.replace_with(Text(first), *(part for line in lines for part in (Element("br"), Text(line))))
