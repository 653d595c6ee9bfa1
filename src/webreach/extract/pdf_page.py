"""One page of a PDF, read into lines and tables."""

import itertools
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from ctypes import byref, c_int, create_string_buffer
from dataclasses import dataclass

from pypdfium2 import PdfDocument, PdfPage, PdfTextPage, raw

from webreach.extract.markdown import one_line
from webreach.extract.pdf_lines import Line, Rules, blocks_in_reading_order, close_gaps, split_at_gaps
from webreach.extract.pdf_runs import Run, read_runs, upright
from webreach.extract.pdf_shapes import Shapes
from webreach.extract.pdf_tables import Table, lines_and_tables
from webreach.extract.pdf_visibility import visible_runs

_MAX_LINKS = 1000
_MAX_ADDRESS_BYTES = 4096
_MAX_CAPTION_CHARS = 60
_MAX_STAMP_POINTS = 8


@dataclass(slots=True)
class Sheet:
    number: int
    top: float
    bottom: float
    parts: list[Line | Table]
    """In reading order."""
    links: list[tuple[str, str]]
    """Words, and their address."""
    is_picture: bool
    """Something is drawn, with next to no text."""


def read_page(pdf: PdfDocument, index: int, *, is_form: bool, layered: bool) -> Sheet:
    with ExitStack() as stack:
        page = stack.enter_context(closing(pdf[index]))
        text_page = page.get_textpage()
        links = list(itertools.islice(_links(page, text_page), _MAX_LINKS))
        # What is filled in is no part of the page until it is flattened, which takes effect on loading it again.
        if is_form and raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS:
            page = stack.enter_context(closing(pdf[index]))
            text_page = page.get_textpage()
        shapes, page_box = Shapes(page), page.get_bbox()
        runs = visible_runs(page, read_runs(text_page), shapes, layered=layered)
    chars: Counter[int] = Counter()
    for run in runs:
        chars[run.turns] += len(run.text)
    turns = max(chars, key=chars.__getitem__, default=0)
    boxes = [upright(box, turns) for box in shapes.rules]
    rules = Rules([b for b in boxes if b[2] - b[0] > b[3] - b[1]], [b for b in boxes if b[2] - b[0] <= b[3] - b[1]])
    blocks = blocks_in_reading_order(split_at_gaps([run for run in runs if run.turns == turns], rules), rules)
    parts = [part for block in blocks for part in lines_and_tables(block, rules)]
    parts += _turned_lines([run for run in runs if run.turns != turns])
    is_picture = shapes.picture_share > 0.7 and chars.total() < _MAX_CAPTION_CHARS if runs else shapes.has_drawing
    _, top, _, bottom = upright(page_box, turns)
    return Sheet(index + 1, top, bottom, parts, links, is_picture)


def _turned_lines(runs: list[Run]) -> list[Line]:
    lines = close_gaps(split_at_gaps(runs, Rules([], [])))
    for line in lines:  # a stamp up the margin or an axis label is no heading, however large
        line.size = min(line.size, _MAX_STAMP_POINTS)
    return lines


def _links(page: PdfPage, text_page: PdfTextPage) -> Iterator[tuple[str, str]]:
    position, annotation, box = c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, byref(position), byref(annotation)):
        address = create_string_buffer(_MAX_ADDRESS_BYTES)
        raw.FPDFAction_GetURIPath(page.pdf, raw.FPDFLink_GetAction(annotation), address, len(address))
        url = address.value.decode("utf-8", "replace")
        if url.startswith(("https://", "http://")) and raw.FPDFLink_GetAnnotRect(annotation, box):
            # Through the middle only: the box often touches the neighbouring lines and letters.
            (left, right), middle = sorted((box.left, box.right)), (box.top + box.bottom) / 2
            words = one_line(text_page.get_text_bounded(left + 1, middle - 1, right - 1, middle + 1)).strip(".,;:() ")
            if len(words) > 1 and words not in url:  # an address that is written out needs no markup
                yield words, url
