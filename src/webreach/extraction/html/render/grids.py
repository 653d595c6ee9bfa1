"""Make tables of the boxes that roles or CSS lay out as one, and undo the tables that only align formulas."""

import re

from turbohtml import Element, Text

from webreach.extraction.html.dom import HEADINGS, ClassIndex, child_elements, lineage, parent_of
from webreach.extraction.html.tables import rows_of

_ROLE_TAGS = {"cell": "td", "gridcell": "td", "columnheader": "th", "rowheader": "th"}
_END = r"(?:$|[\s;]|--|__\w{5}\b)"
_TABLE = r"(?i:table|tabular)$"
_GROUP = rf"(?i)(?:head(?:er|ing)?|body|foot(?:er)?|rows|(?:row|header|footer)-group){_END}"
_ROW = rf"(?:(?<![A-Za-z])(?:tr|row)|Row){_END}"
_CELL = r"(?:(?<![A-Za-z])(?:t[dh]|cell)|Cell)$"
_HEADER = r"(?i)(?<![a-z])th(?![a-z])|head|font-(?:semi)?bold|font-weight: ?(?:bold|[67]00)"
_COLUMNS = r"(?<![\w:-])grid-cols-(\d)\b|grid-template-columns: ?(?:repeat\((\d),|((?:[\w.%]+ ){1,8}[\w.%]+) ?(?:;|$))"
_NOT_IN_A_CELL = f"{HEADINGS},table,pre,form,article,ul,ol"
_BOXES = ("div", "span", "section", "ul", "li", "p", "header")
_MAX_CELL_CHARS = 300
_EQUATION_NUMBER = r"[(\[][\w.′'* -]{1,12}[)\]]"


def roles_to_table(box: Element) -> None:
    table = Element("table")
    for row in box.select("[role=row]"):
        cells = row.select("[role=cell],[role=gridcell],[role=columnheader],[role=rowheader]")
        for cell in cells:
            cell.tag = _ROLE_TAGS[cell.attr("role") or "cell"]
            for span in ("colspan", "rowspan"):
                cell.attrs[span] = cell.attr(f"aria-{span}") or "1"
        table.append(Element("tr", None, cells))
    box.append(table)


def make_tables(classes: ClassIndex, styled: list[tuple[Element, str]]) -> None:
    boxes: list[Element | None] = [*classes.containing("tab", _TABLE)]
    grids = [*map(parent_of, classes.named(["table-header"])), *classes.containing("grid-cols-", "^grid")]
    cells = classes.containing("cell", _CELL) + classes.named(["td", "th"])
    for element, style in styled:
        if "table" in style and re.search(r"display: ?(?:inline-)?table", style):
            if "table-cell" in style:
                cells.append(element)
            else:
                boxes.append(parent_of(element) if re.search(_ROW, style) else element)
        elif "grid-template-columns" in style:
            grids.append(element)
    for row in dict.fromkeys(parent_of(cell) for cell in cells if cell.tag in _BOXES):
        if row is not None and (box := parent_of(row)) is not None:
            boxes.append(parent_of(box) if re.search(_GROUP, _hints(box)) else None)
            boxes.append(box)
    for box in dict.fromkeys(boxes):
        if box is not None and box.tag in (*_BOXES, "figure", "main", "article"):
            _rows_to_table(box)
    for box in dict.fromkeys(grids):
        if box is not None and box.tag == "div":
            _grid_to_table(box)


def _hints(box: Element) -> str:
    return f"{box.attr('class') or ''} {box.attr('style') or ''}"


def _rows_to_table(box: Element) -> None:
    rows: list[tuple[Element, bool]] = []  # and whether it is named as a header
    for child in child_elements(box):
        hints = _hints(child)
        is_group = re.search(_GROUP, hints) is not None
        inner = [row for row in child_elements(child) if re.search(_ROW, _hints(row))] if is_group else []
        is_header = re.search(_HEADER, hints) is not None
        if inner or re.search(_ROW, hints) or (is_group and is_header and len(child_elements(child)) > 1):
            rows += [(row, is_header or bool(re.search(_HEADER, _hints(row)))) for row in inner or [child]]
        elif rows and child.text.strip():
            break
    if len(rows) < 2 or box.closest("pre,code") or any(row.tag not in _BOXES for row, _ in rows):
        return
    for row, _ in rows:
        row.tag = "div" if row.tag == "span" else row.tag
    cells = [child_elements(row) for row, _ in rows]
    # Where a cell is missing, the others would stand under the wrong headers.
    widths = {sum(_span(cell) for cell in each) for each in cells}
    if len(widths) > 1 or widths.pop() < 2 or not all(_holds_only_cells(row) for row, _ in rows):
        return
    rows[0][0].insert_before(table := Element("table"))
    for (_, is_header), each in zip(rows, cells, strict=True):
        table.append(Element("tr", None, [_cell(cell, is_header or _is_header(cell)) for cell in each]))


def _grid_to_table(grid: Element) -> None:
    """Cells that follow each other without rows. Only a first row of headers tells them from a grid of cards."""
    cells = child_elements(grid)
    headers = next((at for at, cell in enumerate(cells) if not _is_header(cell)), 0) or _set_apart(cells)
    if headers < 2:
        return
    is_declared = all(cell.has_class("table-header") for cell in cells[:headers])
    width = headers if is_declared else 0
    if columns := re.search(_COLUMNS, _hints(grid)):
        width = int(columns[1] or columns[2] or len(columns[3].split()))
    if width < 2 or not 0 <= headers - width <= 1 or len(cells) % width or not (is_declared or _holds_only_cells(grid)):
        return
    cells = [_cell(cell, at < width) for at, cell in enumerate(cells)]
    rows = [Element("tr", None, cells[at : at + width]) for at in range(0, len(cells), width)]
    grid.append(Element("table", None, rows))


def _set_apart(cells: list[Element]) -> int:
    """How many of the first cells share a class that no other has."""
    names = [cell.attr("class") for cell in cells]
    count = names.count(names[0]) if names and names[0] else 0
    return count if 2 * count < len(cells) and len(set(names[:count])) == 1 else 0


def _holds_only_cells(row: Element) -> bool:
    return not row.select_one(_NOT_IN_A_CELL) and all(
        len(node.text.strip()) <= (_MAX_CELL_CHARS if type(node) is Element else 0)
        for node in row
        if isinstance(node, Text | Element)
    )


def _is_header(cell: Element) -> bool:
    return cell.tag in ("b", "strong") or re.search(_HEADER, _hints(cell)) is not None


def _span(cell: Element) -> int:
    columns = re.search(r"colspan[-_](\d\d?)", cell.attr("class") or "")
    return int(columns[1]) if columns else 1


def _cell(content: Element, is_header: bool) -> Element:
    if content.tag == "li":
        content.tag = "div"
    span = _span(content)
    return Element("th" if is_header else "td", {"colspan": str(span)} if span > 1 else None, [content])


def free_equations(root: Element) -> None:
    """A table that only centres formulas, or aligns their parts, and numbers them."""
    for table in dict.fromkeys(formula.closest("table") for formula in root.iter_elements("math")):
        if table is None or table.select_one("th,table,img,caption"):
            continue
        rows = [
            (row.element, row.element.select("math"), _words_beside_formulas(row.element)) for row in rows_of(table)
        ]
        is_named = any(re.search(r"eqn|equation|formula|numblk", _hints(box)) for box in lineage(table, 1))
        is_numbered = any(words for _, _, words in rows)
        is_aligned = is_named or is_numbered or all(len(formulas) < 2 for _, formulas, _ in rows)
        if not is_aligned or not all(re.fullmatch(f"(?:{_EQUATION_NUMBER}|[.,;])*", words) for _, _, words in rows):
            continue
        names = [Element("span", {"id": box.attr("id")}) for box in table.select("[id]")]
        table.clear()
        table.tag = "div"
        table.extend(names)
        for _, formulas, words in rows:
            tex = Text(" ".join(formula.text for formula in formulas))
            table.append(Element("div", None, [Element("math", {"display": "block"}, [tex]), Text(words)]))


def _words_beside_formulas(row: Element) -> str:
    texts = (node for node in row.descendants if type(node) is Text)
    return "".join(text.data.strip() for text in texts if (box := parent_of(text)) is None or box.tag != "math")
