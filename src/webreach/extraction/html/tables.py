"""Tables: tell data from layout, and lay merged cells out on a grid."""

import re
from itertools import zip_longest
from typing import NamedTuple

from turbohtml import Element

from webreach.extraction.html.characters import ink
from webreach.extraction.html.dom import child_elements, text_of

LINE_BREAK = " <br> "
"""The only way to part lines in a pipe table."""

_MAX_COLSPAN = 1000  # as in browsers
_MAX_SLOTS_PER_CELL = 16
_MAX_REPEATED_CHARS = 80
_PROSE_CELL_CHARS = 600
_LONG_CODE_LINES = 6
_MAX_HEADER_ROWS = 4
_BOLD = r"\*\*([^*]+)\*\*"


class Row(NamedTuple):
    element: Element
    cells: list[Element]
    group: Element


def rows_of(table: Element) -> list[Row]:
    """The table's own rows in the order shown: head first, foot last."""
    groups = child_elements(table)
    # Further heads and feet stay where they stand, as in a browser.
    head, foot = (next((group for group in groups if group.tag == tag), None) for tag in ("thead", "tfoot"))
    rows = []
    for group in sorted(groups, key=lambda group: (group is foot) - (group is head)):
        for row in [group] if group.tag == "tr" else child_elements(group):
            if row.tag == "tr":
                cells = [cell for cell in row if type(cell) is Element and cell.tag in ("td", "th")]
                rows.append(Row(row, cells, table if row is group else group))
    return rows


def integer_attribute(element: Element, name: str, default: int) -> int:
    """Read as a browser does: "3px" is 3. Markdown numbers a list with at most nine digits."""
    value = element.attr(name)
    digits = re.match(r"\s*\+?0*([0-9]{1,8})", value) if value else None
    return int(digits[1]) if digits else default


def is_data_table(table: Element, rows: list[Row] | None = None) -> bool:
    """Whether the cells relate by row and column. If not, the table only arranges the page."""
    if table.attr("role") in ("presentation", "none", "navigation"):
        return False
    rows = [row for row in (rows_of(table) if rows is None else rows) if row.cells]
    if not rows or table.select_one("h1,main,article"):
        return False
    widest = max(len(row.cells) for row in rows)
    has_header = any(cell.tag == "th" for row in rows[:3] for cell in row.cells) or rows[0].group.tag == "thead"
    if widest == 1:
        is_listing = rows[0].group.tag == "thead" or not table.select_one("pre,ul,ol,dl,p+p")
        return has_header and len(rows) > 1 and is_listing and not table.select_one("table,h2,h3")
    if len(rows) == 1:
        return (
            not table.select_one("pre,table,p,div,ul,ol,br,img,h2,h3,h4")
            and (widest > 2 or has_header)
            and len(table.text) < _PROSE_CELL_CHARS
        )
    if not table.select_one("table,p,div,br,pre,ul,ol,blockquote,h2,h3"):
        return True
    full_rows = sum(len(row.cells) == widest for row in rows)
    is_regular = full_rows >= 2 and 4 * full_rows >= 3 * len(rows)
    longest = max(len(text_of(cell)) for row in rows for cell in row.cells)
    if has_header:
        return is_regular or longest < 2 * _PROSE_CELL_CHARS or not table.select_one("table,h2,h3,blockquote")
    if table.select_one("table,h2,h3,blockquote,form,hr"):
        return is_regular and longest < _PROSE_CELL_CHARS / 2 and not table.select_one("h2,form,table table table")
    return longest < _PROSE_CELL_CHARS or (is_regular and widest > 2 and len(rows) > 2)


def has_text_outside_cells(table: Element, rows: list[Row]) -> bool:
    """The parser leaves none there, but a cell may since have been unwrapped, or renamed for its role."""
    captions = [child.text for child in child_elements(table) if child.tag == "caption"]
    inside = "".join(captions + [cell.text for row in rows for cell in row.cells])
    return ink(table.text) > ink(inside)


def holds_long_code(table: Element, rows: list[Row]) -> bool:
    """Such a table is written cell by cell, since a pipe table cannot hold a fenced block."""
    max_lines = _LONG_CODE_LINES if any(len(row.cells) > 1 for row in rows) else 0
    return any(pre.text.strip().count("\n") >= max_lines for pre in table.select("pre"))


def labels_of(rows: list[Row]) -> list[str]:
    """The first row as labels for the cells below it. Empty if it is no header, or some of it would be lost."""
    header, *body = rows
    if len(header.cells) < 2 or header_row_count(rows) != 1 or header.element.select_one("pre,img,math"):
        return []
    labels = [text_of(cell) for cell in header.cells]
    whole = [row.cells for row in body if len(row.cells) == len(labels)]
    are_used = all(any(cells[at].text.strip() for cells in whole) for at, label in enumerate(labels) if label)
    return labels if are_used and max(map(len, labels)) <= _MAX_REPEATED_CHARS else []


def header_row_count(rows: list[Row]) -> int:
    count = 0
    for row in rows:
        is_header = row.group.tag == "thead" or (
            any(cell.tag == "th" for cell in row.cells)
            and all(cell.tag == "th" or (at == 0 and not cell.text.strip()) for at, cell in enumerate(row.cells))
        )
        # A lone wide cell under the header opens a section of the body.
        if not is_header or (
            count and len(row.cells) == 1 and len(rows[count - 1].cells) > 1 and row.group.tag != "thead"
        ):
            break
        count += 1
    return min(count, _MAX_HEADER_ROWS) if count < len(rows) else 1


def pipe_table(rows: list[Row], texts: list[list[str]], header_rows: int) -> tuple[str, str]:
    """The text of a title row across the table, and the table. `texts` holds the Markdown of each cell of `rows`."""
    title = ""
    may_have_title = header_rows and len(rows) > 2 and len(rows[0].cells) == 1 < len(rows[1].cells)
    if may_have_title and integer_attribute(rows[0].cells[0], "colspan", 1) > 1:
        title, rows, texts, header_rows = texts[0][0], rows[1:], texts[1:], header_row_count(rows[1:])
    grid = _on_grid(rows, texts, header_rows)
    width = max(map(len, grid))
    if width * len(grid) <= _MAX_SLOTS_PER_CELL * sum(map(len, grid)):  # else the rows stay ragged
        columns = [column for column in zip_longest(*grid, fillvalue="") if any(column)]
        grid, width = [list(line) for line in zip(*columns, strict=True)], len(columns)
    if not width:
        return title, ""
    if not header_rows and len(grid) > 1 and all(re.fullmatch(_BOLD, text) for text in grid[0][1:] or grid[0]):
        header_rows, grid[0] = 1, [re.sub(f"^{_BOLD}$", r"\1", text) for text in grid[0]]
    header = [
        " / ".join(dict.fromkeys(line[at] for line in grid[:header_rows] if at < len(line) and line[at]))
        for at in range(width)
    ]
    lines = [_line(header), "|" + "---|" * width, *(_line(line) for line in grid[header_rows:] if any(line))]
    return title, "\n".join(lines)


def row_as_line(texts: list[str]) -> str:
    # Before punctuation, a last `_` could open emphasis and `&copy` would become an entity.
    spaced = [re.sub(r"(?:_|&#?\w++)$", r"\g<0> ", text) for text in texts if text]
    return (": " if len(texts) == 2 else "; ").join(spaced).rstrip()


def _line(cells: list[str]) -> str:
    return "|" + "".join([" " + text.replace("|", "\\|") + " |" if text else " |" for text in cells])


def _on_grid(rows: list[Row], texts: list[list[str]], header_rows: int) -> list[list[str]]:
    """Each row's texts by column, with merged cells repeated. If that would take far more room, spans are ignored."""
    if not any(row.element.select_one("[colspan],[rowspan]") for row in rows):
        return texts
    slots_left = _MAX_SLOTS_PER_CELL * sum(map(len, texts))
    placed: list[list[tuple[int, int, str, bool]]] = []  # first column, end column, text, continued from above
    hanging: list[tuple[int, int, str, int]] = []  # first column, end column, text, last row
    for y, (row, row_texts) in enumerate(zip(rows, texts, strict=True)):
        if hanging:
            hanging = sorted(item for item in hanging if item[3] >= y and row.group == rows[y - 1].group)
            slots_left -= len(hanging)
            if slots_left < 0:
                return texts
        line = [(start, end, text, True) for start, end, text, _ in hanging]
        above, passed, x = len(line), 0, 0
        for cell, text in zip(row.cells, row_texts, strict=True):
            while passed < above and line[passed][0] <= x:
                x = max(x, line[passed][1])
                passed += 1
            across = min(integer_attribute(cell, "colspan", 1) or 1, _MAX_COLSPAN)
            down = integer_attribute(cell, "rowspan", 1)
            line.append((x, x + across, text, False))
            if down != 1:
                hanging.append((x, x + across, text, y + (down or len(rows)) - 1))
            x += across
        placed.append(line)

    # Columns in which no cell starts exist only because of a span.
    starts = sorted({start for line in placed for start, _, _, _ in line})
    if len(starts) * len(rows) > _MAX_SLOTS_PER_CELL * sum(map(len, texts)):
        return texts
    column_of = {start: at for at, start in enumerate(starts)}
    chars_left = 4000 + 8 * sum(len(text) for row_texts in texts for text in row_texts)
    grid = []
    for y, line in enumerate(placed):
        cells = [""] * len(starts)
        for start, end, text, is_continued in line:
            at = column_of[start]
            may_repeat = len(text) <= _MAX_REPEATED_CHARS and chars_left > 0
            cells[at] = text if may_repeat or not is_continued else "" if y < header_rows else "↑"
            chars_left -= len(text) * is_continued
            if may_repeat and len(line) > 1 and (y < header_rows or len(text) <= _MAX_REPEATED_CHARS / 2):
                while (at := at + 1) < len(starts) and starts[at] < end:
                    cells[at] = text
                    chars_left -= len(text)
        grid.append(cells)
    return grid
