"""The straight lines on a PDF page, measured as its text is."""

import bisect
import itertools
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from webreach.extract.pdf.pdfium import Box

SLACK_POINTS = 2.5
"""Lines that are this close are one line, or meet."""

_MAX_RULES = 500  # in each direction. A page with more is a map or a chart.
_PLACE = attrgetter("place")


class Rule(NamedTuple):
    place: float
    """How far down a level rule lies, or how far to the right an upright one stands."""
    start: float
    end: float


class Rules(NamedTuple):
    """Each list is sorted."""

    level: list[Rule]
    upright: list[Rule]

    @classmethod
    def from_boxes(cls, boxes: Iterable[Box]) -> "Rules":
        level, upright = [], []
        for left, top, right, bottom in boxes:
            if right - left > bottom - top:
                level.append(Rule((top + bottom) / 2, left, right))
            else:
                upright.append(Rule((left + right) / 2, top, bottom))
        return cls(
            list(itertools.islice(_joined(level), _MAX_RULES)), list(itertools.islice(_joined(upright), _MAX_RULES))
        )

    def between_rows(self, x: float, top: float, bottom: float) -> bool:
        return any(rule.start <= x <= rule.end for rule in within(self.level, top, bottom))

    def between_columns(self, left: float, right: float, y: float) -> bool:
        return any(rule.start < y < rule.end for rule in within(self.upright, left - 0.5, right + 0.5))


def within(rules: list[Rule], low: float, high: float) -> list[Rule]:
    return rules[bisect.bisect_left(rules, low, key=_PLACE) : bisect.bisect_right(rules, high, key=_PLACE)]


def _joined(rules: list[Rule]) -> Iterator[Rule]:
    """Word processors draw a table's borders cell by cell."""
    in_line: list[list[Rule]] = []
    for rule in sorted(rules):
        if in_line and rule.place - in_line[-1][0].place <= SLACK_POINTS:
            in_line[-1].append(rule)
        else:
            in_line.append([rule])
    for group in in_line:
        place = group[len(group) // 2].place
        (start, end), *others = sorted(rule[1:] for rule in group)
        for next_start, next_end in others:
            if next_start > end + SLACK_POINTS:
                yield Rule(place, start, end)
                start = next_start
            end = max(end, next_end)
        yield Rule(place, start, end)
