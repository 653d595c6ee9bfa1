"""Finds the tables on a PDF page: first those whose rules box in every cell, then others by how their cells align."""

import bisect
import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from webreach.extraction.pdf.drawing import SLACK_POINTS, RuleLine, RuleLines, within
from webreach.extraction.pdf.lines import (
    BULLET,
    CELL_LEADING_EMS,
    COLUMN_EMS,
    FIGURE,
    LIST_MARK,
    Line,
    Table,
    close_gaps,
    in_rows,
    is_level,
)
from webreach.extraction.pdf.reading_order import has_prose

_MAX_ROW_GAP_EMS = 3.5
_MAX_LOOSE_ROW_GAP_EMS = 2.2
"""A row further off than this must line up with the one before."""
_MAX_COLUMNS = 60
_NUMBERING = re.compile(r"[A-Z]?[\d.]+|\(?[ivx]+[.)]|[A-Z][.)]|\W|\[\w+\]")
_FORMULA = re.compile(r"[=∑∏∫√∂]|<sub>|^(?:[^\d\-–—]|\(\d+\))$")

_Row = list[Line]

_MIN_FILLED_SHARE = 0.3  # a chart or a form is emptier
_MAX_CELL_LINES = 40

_Cells = dict[tuple[int, int], list[Line]]
"""By row and column."""


def with_ruled_tables(pieces: list[Line], rules: RuleLines) -> list[Line | Table]:
    """Each table stands where its first piece did."""
    table_of: dict[int, Table] = {}
    for grid in sorted(_grids(rules), key=lambda grid: grid.level[-1].place - grid.level[0].place):
        if table := _ruled_table([piece for piece in pieces if id(piece) not in table_of], grid):
            table_of |= {id(piece): table for piece in table.pieces}
    parts = (table_of.get(id(piece), piece) for piece in pieces)
    return list({id(part): part for part in parts}.values())


def _grids(rules: RuleLines) -> Iterator[RuleLines]:
    """Each set of rules that meet."""
    groups: list[tuple[set[RuleLine], set[RuleLine]]] = []
    for rule in rules.upright:
        near = within(rules.level, rule.start - SLACK_POINTS, rule.end + SLACK_POINTS)
        level = {other for other in near if other.start - SLACK_POINTS <= rule.place <= other.end + SLACK_POINTS}
        if len(level) < 2:
            continue
        met = [group for group in groups if not level.isdisjoint(group[0])]
        groups = [group for group in groups if level.isdisjoint(group[0])]
        groups.append((level.union(*(group[0] for group in met)), {rule}.union(*(group[1] for group in met))))
    return (RuleLines(sorted(level), sorted(upright)) for level, upright in groups if len(level) > 2)


def _borders(rules: list[RuleLine], crossing: list[RuleLine]) -> list[float]:
    """A table may be open at its sides."""
    places = {rule.place for rule in rules}
    ends = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    return sorted(places.union(ends))


def _middle(piece: Line) -> float:
    return piece.baseline - 0.3 * piece.size


def _ruled_table(pieces: list[Line], grid: RuleLines) -> Table | None:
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


def _cells(pieces: list[Line], grid: RuleLines, xs: list[float], ys: list[float]) -> _Cells:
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
    cells: _Cells = defaultdict(list)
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


@dataclass(slots=True, eq=False)
class _Column:
    left: float
    right: float
    rows: set[int]


def lines_and_tables(block: list[Line], rules: RuleLines) -> list[Line | Table]:
    drawn = {id(piece): number for number, piece in enumerate(block)}
    rearranged: dict[int, list[Line | Table]] = {}
    for rows in _candidates(in_rows(block), drawn):
        pieces = sorted(itertools.chain(*rows), key=lambda piece: drawn[id(piece)])
        if parts := _arrange(rows, pieces, rules):
            rearranged |= {id(piece): [] for piece in pieces} | {id(pieces[0]): parts}
    result: list[Line | Table] = []
    for is_rearranged, group in itertools.groupby(block, lambda piece: id(piece) in rearranged):
        members = list(group)
        result += (
            (part for piece in members for part in rearranged[id(piece)]) if is_rearranged else close_gaps(members)
        )
    return result


def _candidates(rows: list[_Row], drawn: dict[int, int]) -> Iterator[list[_Row]]:
    """Stretches of rows with several pieces, and the lone pieces that may be further lines of their cells."""
    end = taken = 0
    while end < len(rows):
        start, full, end = end, end, end + 1
        if len(rows[start]) == 1:
            continue
        while end < len(rows) and _may_follow(rows[full], rows[end - 1], rows[end]):
            full, end = end if len(rows[end]) > 1 else full, end + 1
        # A lone piece above or below is a cell's only if it is drawn among the cells, or stands off the margin.
        numbers = [drawn[id(piece)] for row in rows[start : full + 1] for piece in row]
        among = range(min(numbers), max(numbers))
        while start > taken and drawn[id(rows[start - 1][0])] in among:
            start -= 1
        lone = ((number, rows[number][0]) for number in range(full + 1, end))
        outside = (
            number for number, piece in lone if drawn[id(piece)] not in among and piece.left < rows[full][0].right
        )
        end = taken = next(outside, end)
        if end - start > 1:
            yield rows[start:end]


def _may_follow(full: _Row, above: _Row, row: _Row) -> bool:
    size = min(above[0].size, row[0].size)
    gap_ems = (row[0].baseline - above[0].baseline) / size
    if gap_ems > _MAX_ROW_GAP_EMS or row[0].size > 1.08 * full[0].size:
        return False
    if len(row) == 1:
        return not _gaps_crossed(full, row)
    if gap_ems > _MAX_LOOSE_ROW_GAP_EMS:
        return abs(len(row) - len(full)) <= 1 and not (_gaps_crossed(full, row) or _gaps_crossed(row, full))
    # A heading over several columns crosses a gap too, but leaves others open.
    return _gaps_crossed(full, row) < len(full) - 1


def _gaps_crossed(row: _Row, by: _Row) -> int:
    return sum(any(piece.left < a.right and b.left < piece.right for piece in by) for a, b in itertools.pairwise(row))


def _arrange(rows: list[_Row], pieces: list[Line], rules: RuleLines) -> list[Line | Table]:
    """A table, or columns of prose one after the other. Nothing if the pieces are neither."""
    columns = _columns(rows) if max(map(len, rows)) <= _MAX_COLUMNS else []
    covered = [
        [n for n, c in enumerate(columns) if piece.left <= c.right and c.left <= piece.right] for piece in pieces
    ]
    if len(columns) < 2 or sum(len(numbers) > 1 for numbers in covered) * 8 > len(pieces):
        return []
    places = [numbers[0] for numbers in covered]
    by_column = [
        [piece for piece, place in zip(pieces, places, strict=True) if place == n] for n in range(len(columns))
    ]
    is_drawn_by_column = places == sorted(places)
    gutter, baselines = (columns[0].right + columns[1].left) / 2, [row[0].baseline for row in rows]
    inner_rules = sum(rules.between_rows(gutter, above, below) for above, below in itertools.pairwise(baselines))
    is_grid = inner_rules > 0 and rules.between_columns(columns[0].right, columns[1].left, baselines[len(rows) // 2])
    if not inner_rules and all(_is_prose(lines, may_be_narrow=is_drawn_by_column) for lines in by_column):
        return [line for lines in by_column for line in close_gaps(sorted(lines, key=lambda line: line.baseline))]
    is_beside_prose = any(_is_paragraph(by_column[n], pieces) for n in (0, -1))
    if not is_grid and (is_beside_prose or _is_code_or_list(pieces, by_column, is_ruled=inner_rules > 0)):
        # The numbers of a list, or the page numbers of a table of contents, may be drawn all at once.
        has_numbers = any(all(_NUMBERING.fullmatch(piece.text) for piece in by_column[n]) for n in (0, -1))
        is_apart = is_drawn_by_column and has_numbers and min(map(len, by_column)) > 2
        return [*close_gaps(list(itertools.chain(*rows)))] if is_apart else []

    # Most tables are drawn cell by cell, so a cell's next line is the next piece drawn, in the same column.
    cells = [(places[0], [pieces[0]])]
    for (last, last_place), (piece, place) in itertools.pairwise(zip(pieces, places, strict=True)):
        may_go_on = (is_grid and inner_rules > 1) or _has_wrapped(last, piece, columns[place])
        is_next_line = may_go_on and not is_drawn_by_column and not _starts_row(last, piece, rules)
        if place == last_place and (is_next_line or is_level(last, piece)):
            cells[-1][1].append(piece)
        else:
            cells.append((place, [piece]))
    table = _aligned_table(cells, len(columns))
    full_rows = sum(sum(map(bool, row)) > 1 for row in table.rows)
    is_dense = len(cells) > (0.3 if is_grid else 0.6) * len(table.rows) * len(columns)
    return [table] if is_dense and full_rows >= (2 if inner_rules or len(columns) > 2 else 3) else []


def _columns(rows: list[_Row]) -> list[_Column]:
    """The commonest kind of row speaks first. A cell over columns that a row has kept apart does not merge them."""
    uses = Counter(len(row) for row in rows if len(row) > 1)
    columns: list[_Column] = []
    for number, row in enumerate(sorted(rows, key=lambda row: (-uses[len(row)], -len(row)))):
        for piece in row:
            met = [column for column in columns if piece.left <= column.right and column.left <= piece.right]
            if len(met) == 1:
                met[0].left, met[0].right = min(met[0].left, piece.left), max(met[0].right, piece.right)
                met[0].rows.add(number)
            elif all(first.rows.isdisjoint(second.rows) for first, second in itertools.combinations(met, 2)):
                edges = [piece.left, piece.right, *(edge for column in met for edge in (column.left, column.right))]
                merged = _Column(min(edges), max(edges), {number}.union(*(column.rows for column in met)))
                columns = [column for column in columns if column not in met] + [merged]
    return sorted(columns, key=lambda column: column.left)


def _is_prose(lines: list[Line], *, may_be_narrow: bool) -> bool:
    """Whether most lines are about as long as the longest, and go on with a sentence."""
    widths = sorted(line.right - line.left for line in lines)
    if len(lines) < 3 or widths[len(widths) // 2] < 0.8 * widths[-1]:
        return False
    if may_be_narrow and sum(line.text[0].islower() and " " in line.text for line in lines) * 2 >= len(lines):
        return True
    return widths[-1] > COLUMN_EMS * lines[0].size and sum(line.text[0].isupper() for line in lines) * 2 < len(lines)


def _is_paragraph(lines: list[Line], pieces: list[Line]) -> bool:
    """Whether a column is prose that is drawn in one go, before or after all else."""
    is_in_one_go = lines in (pieces[: len(lines)], pieces[-len(lines) :])
    return is_in_one_go and has_prose(lines)


def _is_code_or_list(pieces: list[Line], by_column: list[list[Line]], *, is_ruled: bool) -> bool:
    """Aligned too, and no tables: listings, lists, tables of contents and formulas."""
    is_numbered = all(_NUMBERING.fullmatch(p.text) or LIST_MARK.fullmatch(p.text + " ") for p in by_column[0])
    words = list(itertools.chain(*by_column[is_numbered:]))
    # Dots that lead to a row of figures are a table's.
    leaders = sum(". . ." in piece.text or "....." in piece.text for lines in by_column[-2:] for piece in lines)
    return (
        sum(piece.mono for piece in words) > 0.85 * len(words)
        or (is_numbered and len(by_column) == 2 and not is_ruled and not all(FIGURE.fullmatch(p.text) for p in words))
        or leaders * 8 > len(pieces)
        or sum(bool(BULLET.fullmatch(piece.text)) for piece in by_column[0]) * 2 > len(by_column[0])
        or (not is_ruled and sum(bool(_FORMULA.search(piece.text)) for piece in pieces) > 0.3 * len(pieces))
    )


def _has_wrapped(last: Line, piece: Line, column: _Column) -> bool:
    """Whether the piece's first word would not have fitted after the last, one line up."""
    word_width = (piece.right - piece.left) / len(piece.text) * (len(piece.text.partition(" ")[0]) + 2)
    is_full = last.right - last.left + word_width + last.size > column.right - column.left
    return is_full and piece.baseline - last.baseline < CELL_LEADING_EMS * piece.size


def _starts_row(last: Line, piece: Line, rules: RuleLines) -> bool:
    are_figures = bool(FIGURE.fullmatch(last.text) and FIGURE.fullmatch(piece.text))
    is_below = last.baseline < piece.baseline
    return are_figures or not is_below or rules.between_rows(piece.left + 1, last.baseline, piece.baseline)


def _aligned_table(cells: list[tuple[int, list[Line]]], width: int) -> Table:
    """From each cell's column and lines."""
    rows: list[list[list[Line]]] = []
    bottom = -math.inf
    for place, lines in sorted(cells, key=lambda cell: cell[1][0].baseline):
        is_below = not rows or lines[0].baseline > bottom + 0.7 * lines[0].size
        if is_below or (rows[-1][place] and not is_level(rows[-1][place][-1], lines[0])):
            rows.append([[] for _ in range(width)])
            bottom = lines[-1].baseline
        rows[-1][place] += lines
        bottom = max(bottom, lines[-1].baseline)
    return Table(rows, [line for _, lines in cells for line in lines])
