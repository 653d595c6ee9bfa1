"""What is filled in on a PDF form."""

import bisect
from collections import defaultdict
from ctypes import POINTER, cast, create_string_buffer

from pypdfium2 import PdfPage, raw

from webreach.extract.pdf.runs import CELL_GAP_EMS, Run

_TICK = "☒"
_MAX_FIELDS = 2000
_MAX_BOX_POINTS = 40  # a push button has a state too


def take_ticks(page: PdfPage) -> list[tuple[float, float]]:
    """Where boxes are ticked. Their marks, which are shapes or letters of a symbol font, are taken off the page."""
    ticks = []
    for index in reversed(range(min(raw.FPDFPage_GetAnnotCount(page), _MAX_FIELDS))):
        field, state, box = raw.FPDFPage_GetAnnot(page, index), create_string_buffer(16), raw.FS_RECTF()
        state_bytes = raw.FPDFAnnot_GetStringValue(field, b"AS", cast(state, POINTER(raw.FPDF_WCHAR)), len(state))
        is_on = state_bytes > 2 and state.raw.decode("utf-16-le", "ignore").rstrip("\0") != "Off"
        is_shown = not raw.FPDFAnnot_GetFlags(field) & raw.FPDF_ANNOT_FLAG_HIDDEN
        is_ticked = is_on and is_shown and raw.FPDFAnnot_GetSubtype(field) == raw.FPDF_ANNOT_WIDGET
        raw.FPDFAnnot_GetRect(field, box)
        raw.FPDFPage_CloseAnnot(field)
        if is_ticked and max(abs(box.right - box.left), abs(box.top - box.bottom)) < _MAX_BOX_POINTS:
            ticks.append(((box.left + box.right) / 2, (box.top + box.bottom) / 2))
            raw.FPDFPage_RemoveAnnot(page, index)
    return ticks


def add_ticks(runs: list[Run], ticks: list[tuple[float, float]]) -> None:
    """Each goes beside the nearest words on its line, and to those on its right if in doubt."""
    for x, y in ticks if runs else ():
        _, label = min((_distance(run, x, y), number) for number, run in enumerate(runs))
        run = runs[label]
        run.text = f"{_TICK} {run.text}" if x < run.left + run.size else f"{run.text} {_TICK}"


def with_values_after_labels(printed: list[Run], values: list[Run]) -> list[Run]:
    """The values are drawn last. A label stands to the left of its value, or else above it."""
    from_top = sorted(range(len(printed)), key=lambda number: printed[number].baseline)
    baselines = [printed[number].baseline for number in from_top]
    following: dict[int, list[Run]] = defaultdict(list)
    label = len(printed)
    for value in values:
        high, level, low = (bisect.bisect(baselines, value.baseline + ems * value.size) for ems in (-2.5, -0.6, 0.6))
        beside = [(printed[n].right, n) for n in from_top[level:low] if printed[n].left < value.left]
        above = [
            (printed[n].baseline, printed[n].left, n) for n in from_top[high:level] if printed[n].left < value.right
        ]
        # Without either, it is a further line of the value before.
        label = max(beside)[-1] if beside else max(above)[-1] if above else label
        while not beside and label + 1 < len(printed) and _runs_on(printed[label], printed[label + 1]):
            label += 1
        following[label].append(value)
    return [run for n, own in enumerate(printed) for run in (own, *following[n])] + following[len(printed)]


def _runs_on(run: Run, after: Run) -> bool:
    return abs(after.baseline - run.baseline) + abs(after.left - run.right) < CELL_GAP_EMS * run.size


def _distance(run: Run, x: float, y: float) -> float:
    return max(run.left - x, 3 * (x - run.right), 0) + 30 * max(abs(run.baseline + y) - 0.7 * run.size, 0)
