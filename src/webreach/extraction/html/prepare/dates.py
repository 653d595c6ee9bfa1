"""Dates as people write them."""

import re
from collections.abc import Iterator
from datetime import date

_MONTH_NAMES = (
    "jan ene", "feb fév", "mar mär mrz", "apr avr abr", "may mai", "jun juin", "jul juil", "aug aoû ago", "sep",
    "oct okt", "nov", "dec dez déc dic",
)  # fmt: skip
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, start=1) for name in names.split()}
_DATES = (
    r"(?<!\d)(?P<y>\d{4})[-/.年](?P<m>\d\d?)[-/.月](?P<d>\d\d?)(?!\d)",
    r"^(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)(?!\d)",
    r"(?<!\d)(?P<d>\d\d?)\.(?P<m>\d\d?)\.(?P<y>\d{4})",
    r"\b(?P<m>[^\W\d]{3,10})\.? (?P<d>\d\d?)(?:st|nd|rd|th)?,? (?P<y>\d{4})",
    r"(?<!\d)(?P<d>\d\d?)(?:st|nd|rd|th|er|\.)? (?:de )?(?P<m>[^\W\d]{3,10})[.,]? (?:de )?(?P<y>\d{4})",
)


def dates_in(text: str) -> Iterator[str]:
    """In ISO 8601, the surest forms first."""
    for pattern in _DATES:
        for found in re.finditer(pattern, text):
            name = found["m"].lower()
            month = int(name) if name.isdecimal() else _MONTHS.get(name[:3]) or _MONTHS.get(name[:4], 0)
            try:
                day = date(int(found["y"]), month, int(found["d"]))
            except ValueError:
                continue
            if day.year > 1000 and day != date(1970, 1, 1):  # what unset timestamps print as
                yield day.isoformat()
