"""Make each block of code one `pre` element, however a highlighter wrapped it."""

import re

from turbohtml import Element, Text

from webreach.extraction.html.dom import (
    ClassIndex,
    child_elements,
    element_after,
    element_before,
    is_small,
    lineage,
    names_of,
)
from webreach.extraction.html.render.code_text import (
    GUTTER,
    NUMBERS,
    are_labels,
    counts_lines_of_code,
    is_marked_as_gutter,
    language_of,
)

# Editors and older highlighters draw code without one enclosing <pre>: the widget, and the part that holds the lines.
_WIDGETS = {
    "CodeMirror": ".CodeMirror-code",
    "cm-editor": ".cm-content",
    "monaco-editor": ".view-lines",
    "ace_editor": ".ace_text-layer",
    "syntaxhighlighter": "td.code",
    "crayon-syntax": ".crayon-pre",
    "urvanov-syntax-highlighter-syntax": ".urvanov-syntax-highlighter-pre",
    "enlighter-default": ".enlighter-raw",
    "react-code-file-contents": ".react-code-lines",
}
_OLD_BLOCKS = ("xmp", "listing", "plaintext")
_BARE_BLOCKS = (
    "fragment", "w3-code", "codeblock", "code-block", "code", "highlight", "hljs", "sourceCode", "cm-content",
    "font-mono",
)  # fmt: skip
_CODE_CELL = r"(?<![a-z])(?:code|highlight|hljs|source|diff|blob)|(?<![a-z])lines?(?![a-z]|[-_]item)"


def mark_code_blocks(root: Element, classes: ClassIndex) -> None:
    """Make each block of code one `pre` element."""
    for name, selector in _WIDGETS.items():
        for widget in classes.named([name]) if name in classes else ():
            if lines := widget.select_one(selector):
                lines.extract()
                widget.clear()
                widget.append(lines)
                widget.tag = "pre"
    for table in list(root.iter_elements("table")):
        _unwrap_numbered_table(table)
    for box in classes.named(_BARE_BLOCKS):
        if box.tag == "div" and not box.select_one("pre,p,table,ul,h2,h3,img") and _holds_lines(box):
            _make_preformatted(box)
    for element in (*root.select("div[style*=monospace]"), *root.iter_elements(("code", *_OLD_BLOCKS))):
        if element.tag in _OLD_BLOCKS or _is_a_block_of_code(element):
            _make_preformatted(element)
    for pre in list(root.iter_elements("pre")):
        if _is_a_listing_of_links(pre):
            _make_lines(pre)
            continue
        for box in lineage(pre, 1):
            _drop_margins(box, pre)


def _is_a_listing_of_links(pre: Element) -> bool:
    """A server's index of a folder. As code it would lose the addresses, which are all that it is for."""
    if not pre.select_one(":scope>a[href]") or pre.select_one("code,span"):
        return False
    names = {link.text.strip() for link in pre.select("a[href]:not([href*='#'])")}
    lines = [line.strip() for line in pre.text.split("\n") if line.strip()]
    return len(lines) > 1 and 3 * sum(line.partition("  ")[0] in names for line in lines) >= 2 * len(lines)


def _make_lines(pre: Element) -> None:
    pre.tag = "div"
    pre.attrs["style"] = "white-space:pre"
    pre.remove("img")


def _make_preformatted(box: Element) -> None:
    box.tag = "pre"
    if box.select_one("br"):  # which alone ended its lines until now
        for node in box.descendants:
            if type(node) is Text and "\n" in node.data:
                before = node.previous_sibling
                starts_a_line = before is None or (isinstance(before, Element) and before.tag == "br")
                node.data = re.sub(r"\n[ \t]*", " ", node.data.lstrip(" \t\n") if starts_a_line else node.data)


def _drop_margins(box: Element, pre: Element) -> None:
    """Line numbers in a column of their own, and a badge that only names the language."""
    for neighbour in (element_before(box), element_after(box)):
        if neighbour is None or neighbour.tag not in ("div", "span", "pre"):
            continue
        text, names = neighbour.text, names_of(neighbour)
        is_badge = "lang" in names and text.strip().lower() == language_of(pre) != ""
        if is_badge or (re.search(GUTTER, names) and re.fullmatch(NUMBERS, text)):
            neighbour.clear()


def _holds_lines(box: Element) -> bool:
    if any(map(box.has_class, ("w3-code", "hljs", "whitespace-pre"))) or "pre" in (box.attr("style") or ""):
        return True
    if box.select_one("div.line,div.cm-line,div.code-line"):
        return True
    return not any(map(box.has_class, ("highlight", "fragment", "font-mono"))) and box.select_one("br") is not None


def _is_a_block_of_code(element: Element) -> bool:
    if element.tag == "code" and ((len(element) < 2 and "\n" not in element.text) or element.closest("pre")):
        return False
    style = (element.attr("style") or "").replace(" ", "")
    if element.tag == "div":
        is_indented_by_hand = "\xa0\xa0" in element.text and element.select_one("br,div") is not None
        return ("white-space:pre" in style or is_indented_by_hand) and not element.select_one("p,h1,h2,h3,table,pre")
    text = element.text.strip()
    has_breaks = len(element) > 1 and element.select_one("br,div") is not None
    if (
        not (has_breaks or "\n" in text)
        or element.select_one("pre,p,ul,img,table")
        or element.closest("td,th,h1,h2,h3,h4,dt,a")
    ):
        return False
    if has_breaks or "white-space:pre" in style or "display:block" in style:
        return True
    # One line break may be the source's own wrapping.
    looks_like_code = text.count("\n") > 1 or "lang" in (element.attr("class") or "")
    parent = element.parent
    return looks_like_code and parent is not None and is_small(parent, 4) and parent.text.strip() == text


def _unwrap_numbered_table(table: Element) -> None:
    """A table of line numbers beside code: one row in all, or one row for each line."""
    first = table.select_one("tr")
    cells = child_elements(first) if first else []
    if not 2 <= len(cells) <= 3 or cells[-1].tag != "td" or not all(re.fullmatch(NUMBERS, c.text) for c in cells[:-1]):
        return
    rows = table.select("tr")
    margins = [cell for row in rows for cell in child_elements(row)[:-1]]
    is_one_block = len(rows) == 1 and cells[-1].select_one("pre,code") is not None
    holds_code = (
        is_one_block or table.closest("pre") or re.search(_CODE_CELL, names_of(cells[-1]) + " " + names_of(table))
    )
    if not holds_code or any(re.search(r"[^\W\d]", cell.text) for cell in margins):
        return
    is_marked = is_marked_as_gutter(cells[0]) and all(is_marked_as_gutter(c) or not c.text.strip() for c in cells[1:-1])
    if not (is_marked or (is_one_block and len(cells) == 2 and counts_lines_of_code(*cells))):
        return
    if are_labels([number for cell in margins for text in cell.strings for number in re.findall(r"\d{1,9}", text)]):
        return
    for cell in margins:
        cell.extract()
    if is_one_block and cells[-1].select_one("pre"):
        for part in (table, *table.select("tbody,tr,td")):
            part.tag = "div"
    else:
        table.tag = "pre"
