"""Find the figures that facts are made of: prices, times, dates, ratings and ways to get in touch."""

import numpy as np

from webreach.extraction.html.contact import holds_contact
from webreach.extraction.html.select.blocks import Bools
from webreach.extraction.html.select.words import CURRENCY, DIGIT, HashedWords

KINDS = 10
NUMBER, PRICE, CENTS, RATING, PERCENT, TIME, YEAR, DATE, COUNT, CONTACT = range(KINDS)
_MAX_CONTACT_CHARS = 600
_AROUND = np.arange(2)[:, None]


def find_figures(texts: list[str], words: HashedWords) -> Bools:
    """Return a row for each kind of figure: which of the texts hold one. `words` starts with their openings."""
    blocks = len(texts)
    limits = words.sizes[:blocks].cumsum()
    is_digit = np.zeros(limits[-1] + 1, np.bool_)
    is_digit[1:] = words.kinds[: limits[-1]] == DIGIT
    edges = (is_digit[1:] != is_digit[:-1]).nonzero()[0]
    starts, ends = edges[::2], edges[1::2]  # of each run of digits
    owners, sizes = limits.searchsorted(starts, "right"), ends - starts
    first, second = words.codes.take(starts + _AROUND, mode="clip")
    mark, later_mark = words.codes.take(ends + _AROUND, mode="clip")
    beside = words.kinds.take(np.array([starts - 2, starts - 1, ends, ends + 1]), mode="clip")

    # The size of the run that follows across one or two marks, as in 4.5, 10:30 and (555) 0100; otherwise zero.
    follows, then = np.zeros((2, len(starts)), np.int64)
    follows[:-1] = sizes[1:] * ((starts[1:] - ends[:-1] <= 2) & (owners[1:] == owners[:-1]))
    then[:-1] = follows[1:] * (follows[:-1] > 0)
    is_decimal = (mark == ord(".")) | (mark == ord(","))
    found = np.array([
        sizes > 0,
        (beside == CURRENCY).any(axis=0),
        is_decimal & (follows == 2) & (then == 0),
        (sizes == 1) & (first <= ord("5")) & (follows == 1) & (is_decimal | (mark == ord("/"))),
        (mark == ord("%")) | (later_mark == ord("%")),
        (mark == ord(":")) & (sizes <= 2) & (follows == 2),
        (sizes == 4) & ((first == ord("2")) & (second == ord("0")) | (first == ord("1")) & (second == ord("9"))),
        (follows <= 2) & (then > 0) & (sizes + follows + then <= 8) & (mark != ord(":")) & (mark != ord(" ")),
        mark == ord(")"),
    ])  # fmt: skip
    kinds, runs = found.nonzero()
    figures = np.zeros((KINDS, blocks), np.bool_)
    figures[kinds, owners[runs]] = True
    figures[CONTACT] = [
        (has_number or "@" in text) and len(text) <= _MAX_CONTACT_CHARS and holds_contact(text)
        for text, has_number in zip(texts, figures[NUMBER].tolist(), strict=True)
    ]
    return figures
