"""Runs of text as lines, and lines as blocks in reading order.

The order in which a page is drawn is nearly always the order in which it is read, so it is kept unless the positions
plainly contradict it.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from webreach.extract.pdf_runs import CELL_GAP_EMS, WORD_GAP_EMS, Run
from webreach.extract.pdfium import Box

COLUMN_EMS = 11
"""No column of prose is narrower."""
BULLET = re.compile("[•◦▪▫■□●○‣⁃∙·▶►\uf0a7\uf0b7] *")
LIST_MARK = re.compile(rf"{BULLET.pattern}|(?:[-–*]|\(?\d{{1,2}}[.)]|\(?[a-z]\)|\[\d{{1,3}}\]) ")

_MAX_SCRIPT_CHARS = 12
_MAX_CELL_EMS = 10
_MAX_RULED_CELL_EMS = 30
_MAX_BLOCKS = 200  # more are the labels of a map, which have no order


@dataclass(slots=True)
class Line:
    """A line of text, or the part of one between two wide gaps."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool
    mono: bool
    runs: list[Run]


class Rules(NamedTuple):
    """A page's straight lines, measured as its text is."""

    level: list[Box]
    upright: list[Box]

    def between_rows(self, x: float, top: float, bottom: float) -> bool:
        return any(top < rule[1] < bottom and rule[0] <= x <= rule[2] for rule in self.level)

    def between_columns(self, left: float, right: float, y: float) -> bool:
        return any(left <= rule[2] and rule[0] <= right and rule[1] < y < rule[3] for rule in self.upright)


def split_at_gaps(runs: list[Run], rules: Rules) -> list[Line]:
    groups: list[list[Run]] = []
    left = right = 0.0
    for run in runs:
        main = groups[-1][0] if groups else run
        size = max(run.size, main.size)
        if (
            groups
            and abs(run.baseline - main.baseline) < 0.6 * size
            and max(run.left - right, left - run.right) < CELL_GAP_EMS * size
            and not (rules.upright and run.left > right + 1 and rules.between_columns(right, run.left, run.baseline))
        ):
            groups[-1].append(run)
            left, right = min(left, run.left), max(right, run.right)
        else:
            groups.append([run])
            left, right = run.left, run.right
    return [_line(group) for group in groups]


def close_gaps(pieces: list[Line]) -> list[Line]:
    """Whole lines from pieces that are no table's cells."""
    rows: list[list[Line]] = []
    for piece in pieces:
        if rows and is_level(rows[-1][-1], piece):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    return [_line([run for piece in row for run in piece.runs]) if len(row) > 1 else row[0] for row in rows]


def is_level(first: Line, second: Line) -> bool:
    return abs(first.baseline - second.baseline) < 0.7 * max(first.size, second.size)


def fills_column(line: Line) -> bool:
    return line.right - line.left > COLUMN_EMS * line.size


def _line(runs: list[Run]) -> Line:
    if len(runs) == 1:
        run = runs[0]
        return Line(run.text, run.left, run.right, run.baseline, run.size, run.bold, run.mono, runs)
    main = max(runs, key=lambda run: len(run.text) * run.size**3)  # a long subscript does not outweigh its base
    chars = sum(len(run.text) for run in runs)
    mono = sum(len(run.text) for run in runs if not run.mono) * 10 <= chars
    pitch = (main.right - main.left) / len(main.text) or main.size
    text, left, right = "", runs[0].left, runs[0].left
    for run in runs:
        if text and (run.follows_space or max(run.left - right, left - run.right) > WORD_GAP_EMS * main.size):
            text += " " * (min(max(round((run.left - left) / pitch) - len(text), 1), 80) if mono else 1)
        rise = (main.baseline - run.baseline) / main.size
        if run.size < 0.88 * main.size and abs(rise) > 0.1 and len(run.text) < _MAX_SCRIPT_CHARS and not mono:
            opening, closing = ("<sup>", "</sup>") if rise > 0 else ("<sub>", "</sub>")
            text = (text.removesuffix(closing) if text.endswith(closing) else text + opening) + run.text + closing
        else:
            text += run.text
        left, right = min(left, run.left), max(right, run.right)
    bold = all(run.bold for run in runs if not run.mono) and any(run.bold for run in runs)
    return Line(text, left, right, main.baseline, main.size, bold, mono, runs)


def blocks_in_reading_order(pieces: list[Line], rules: Rules) -> list[list[Line]]:
    """A block is drawn from top to bottom, but for the cells of a table."""
    blocks: list[list[Line]] = []
    for piece in pieces:
        if blocks and _goes_on(blocks[-1][-1], piece, rules):
            blocks[-1].append(piece)
        else:
            blocks.append([piece])
    if not 1 < len(blocks) <= _MAX_BLOCKS:
        return blocks
    joined: list[list[Line]] = []
    for block in blocks:
        if host := next((earlier for earlier in reversed(joined) if _adds_cells(earlier, block)), None):
            host += block
        else:
            joined.append(block)
    return _top_first(joined)


def _goes_on(last: Line, piece: Line, rules: Rules) -> bool:
    drop_ems = (piece.baseline - last.baseline) / max(piece.size, last.size)
    if drop_ems > -1.5:
        return drop_ems < _MAX_RULED_CELL_EMS
    # Up and to the right is the next cell if it is near, and the next column if it is far.
    is_ruled = rules.between_rows(last.left, piece.baseline - 2 * piece.size, piece.baseline)
    return piece.left > last.right and -drop_ems < (_MAX_RULED_CELL_EMS if is_ruled else _MAX_CELL_EMS)


def _adds_cells(earlier: list[Line], block: list[Line]) -> bool:
    """Whether a block is a further column of a table, or the values of a form: short, and level with short labels."""
    if any(fills_column(piece) or LIST_MARK.match(piece.text + " ") for piece in block):
        return False
    levels = {round(piece.baseline) + step: piece for piece in earlier for step in (-1, 0, 1)}
    labels = (levels.get(round(piece.baseline)) for piece in block)
    beside = [label for label, piece in zip(labels, block, strict=True) if label and label.right < piece.left]
    return len(beside) >= 0.8 * len(block) and sum(map(fills_column, beside)) * 2 < len(beside)


def _top_first(blocks: list[list[Line]]) -> list[list[Line]]:
    """In drawing order, except that a block waits for those straight above it, such as a title that is drawn last."""
    boxes = [
        (min(p.left for p in b), min(p.baseline for p in b), max(p.right for p in b), max(p.baseline for p in b))
        for b in blocks
    ]
    above = {
        number: {n for n, other in enumerate(boxes) if other[3] < top and other[0] < right and left < other[2]}
        for number, (left, top, right, _) in enumerate(boxes)
    }
    order = []
    while above:
        order.append(next(number for number, others in above.items() if above.keys().isdisjoint(others)))
        del above[order[-1]]
    return [blocks[number] for number in order]
