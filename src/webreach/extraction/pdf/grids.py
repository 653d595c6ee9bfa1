"""Finds the tables on a PDF page whose rules box in every cell. Their cells need no guessing."""

import bisect
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator

from webreach.extraction.pdf.drawing import SLACK_POINTS, Rule, Rules, within
from webreach.extraction.pdf.lines import CELL_LEADING_EMS, FIGURE, Line, Table, close_gaps, in_rows

_MIN_FILLED_SHARE = 0.3  # a chart or a form is emptier
_MAX_CELL_LINES = 40

Cells = dict[tuple[int, int], list[Line]]
"""By row and column."""


def with_ruled_tables(pieces: list[Line], rules: Rules) -> list[Line | Table]:
    """Each table stands where its first piece did."""
    table_of: dict[int, Table] = {}
    for grid in sorted(_grids(rules), key=lambda grid: grid.level[-1].place - grid.level[0].place):
        if table := _table([piece for piece in pieces if id(piece) not in table_of], grid):
            table_of |= {id(piece): table for piece in table.pieces}
    parts = (table_of.get(id(piece), piece) for piece in pieces)
    return list({id(part): part for part in parts}.values())


def _grids(rules: Rules) -> Iterator[Rules]:
    """Each set of rules that meet."""
    groups: list[tuple[set[Rule], set[Rule]]] = []
    for rule in rules.upright:
        near = within(rules.level, rule.start - SLACK_POINTS, rule.end + SLACK_POINTS)
        level = {other for other in near if other.start - SLACK_POINTS <= rule.place <= other.end + SLACK_POINTS}
        if len(level) < 2:
            continue
        met = [group for group in groups if not level.isdisjoint(group[0])]
        groups = [group for group in groups if level.isdisjoint(group[0])]
        groups.append((level.union(*(group[0] for group in met)), {rule}.union(*(group[1] for group in met))))
    return (Rules(sorted(level), sorted(upright)) for level, upright in groups if len(level) > 2)


def _borders(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """A table may be open at its sides."""
    places = {rule.place for rule in rules}
    ends = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    return sorted(places.union(ends))


def _middle(piece: Line) -> float:
    return piece.baseline - 0.3 * piece.size


def _table(pieces: list[Line], grid: Rules) -> Table | None:
    xs, ys = _borders(grid.upright, grid.level), _borders(grid.level, grid.upright)
    inside = [p for p in pieces if ys[0] < _middle(p) < ys[-1] and xs[0] < (p.left + p.right) / 2 < xs[-1]]
    cells = _cells(inside, grid, xs, ys)
    # A title above the first full row, or a note below the last, is text in a frame.
    full_rows = [row for row, count in Counter(row for row, _ in cells).items() if count > 1]
    if len(full_rows) < 2:
        return None
    first, last = min(full_rows), max(full_rows)
    lines = {(row, column): in_rows(cell) for (row, column), cell in cells.items() if column or first <= row <= last}
    rows, columns = (sorted({place[axis] for place in lines}) for axis in (0, 1))
    if len(lines) < _MIN_FILLED_SHARE * len(rows) * len(columns) or _lacks_rules(lines):
        return None
    table = [[close_gaps(list(itertools.chain(*lines.get((row, column), ())))) for column in columns] for row in rows]
    return Table([row for group in table for row in _ungrouped(group)], [p for place in lines for p in cells[place]])


def _ungrouped(row: list[list[Line]]) -> list[list[list[Line]]]:
    """Several rows may share one box. Then each cell has as many lines, and in one they are single words."""
    filled = [cell for cell in row if cell]
    count = len(filled[0])
    if count < 3 or len(filled) < 2 or any(len(cell) != count for cell in filled):
        return [row]
    has_values = any(all(" " not in line.text for line in cell) for cell in filled)
    return [[cell[n : n + 1] for cell in row] for n in range(count)] if has_values else [row]


def _cells(pieces: list[Line], grid: Rules, xs: list[float], ys: list[float]) -> Cells:
    """A cell that spans several rows or columns counts as the first of them."""
    spans: dict[tuple[int, int], dict[int, list[Line]]] = defaultdict(lambda: defaultdict(list))
    for piece in sorted(pieces, key=_middle):
        x, y = min(piece.left + piece.size / 2, (piece.left + piece.right) / 2), _middle(piece)
        row = own_row = bisect.bisect(ys, y) - 1
        column = max(bisect.bisect(xs, x) - 1, 0)
        while column and not grid.between_columns(xs[column], xs[column], y):
            column -= 1
        while row and not grid.between_rows(x, ys[row], ys[row]):
            row -= 1
        spans[row, column][own_row].append(piece)
    cells: Cells = defaultdict(list)
    for (first_row, column), by_row in spans.items():
        # The labels of the rows often have no rules between them.
        starts = sum(not lines[0].text[0].islower() for lines in by_row.values())
        are_labels = starts > 0.7 * len(by_row) and (len(by_row) > 2 or _stand_apart(list(by_row.values())))
        for own_row, lines in by_row.items():
            cells[own_row if are_labels else first_row, column] += lines
    return cells


def _stand_apart(groups: list[list[Line]]) -> bool:
    above, below = groups[0][-1], groups[-1][0]
    return below.baseline - above.baseline > CELL_LEADING_EMS * below.size


def _lacks_rules(cells: dict[tuple[int, int], list[list[Line]]]) -> bool:
    """Whether the boxes hold several rows or columns each."""
    figures = breaks = 0
    first_column = min(column for _, column in cells)
    for (_, column), rows in cells.items():
        if len(rows) > _MAX_CELL_LINES:
            return True
        count = sum(bool(FIGURE.fullmatch(piece.text)) for row in rows for piece in row)
        figures += count if count > 1 else 0
        if column == first_column:  # a label that has merely wrapped has lines of about one length
            widths = [row[-1].right - row[0].left for row in rows]
            breaks += sum(width < 0.5 * max(widths) for width in widths[:-1])
    return figures * 8 > len(cells) or breaks > max(len({row for row, _ in cells}), 2)
