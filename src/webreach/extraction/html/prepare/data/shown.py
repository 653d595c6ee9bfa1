"""Whether a text already gives a value, however it writes it."""

import re
from functools import cached_property
from itertools import pairwise

from webreach.extraction.html.prepare.dates import dates_in

_MAX_CHARS = 300_000
_NUMBER = r"\d{1,3}(?:[,.' \xa0\u202f]\d{3}){1,4}(?:[.,]\d\d?)?(?!\d)|\d+(?:[.,]\d+)?"
_CURRENCY = r"[$€£¥₹₩₽₺₪฿円元]|\b(?:[A-Z]{3}|kr|zł|Kč|Ft|lei|Rs|Fr|руб|[Ee]uros?|dollars?)\b|[.,]-"
_TIME = r"(?i)(?<![\d:])(\d\d?)(?:[:.h](\d\d)(?!\d) ?([ap](?=\.?m\b))?| ?([ap])\.?m\b| ?(?:h|uhr)\b)"
_WORD = r"[\u2e80-\u9fff]|\d+|[^\W\d_\u2e80-\u9fff]+"


def number_in(text: str) -> float | None:
    """1,299.00, 1.299,00 and 1299 are one number."""
    found = re.search(_NUMBER, text[:40])
    if found is None:
        return None
    digits = re.sub(r"(?<!^0)[,.' \xa0\u202f](?=\d{3}(?!\d))", "", found[0])
    whole, _, fraction = digits.replace(",", ".").partition(".")
    return float(f"{whole}.{fraction.replace('.', '')}")


class Shown:
    def __init__(self, markdown: str) -> None:
        self.text = re.sub(r"\]\([^()\s]*+\)", "]", markdown[:_MAX_CHARS]).replace("\\", "").replace("*", "")

    @cached_property
    def _lowered(self) -> str:
        return self.text.lower()

    @cached_property
    def _pairs(self) -> set[tuple[str, str]]:
        return set(pairwise(re.findall(_WORD, self._lowered)))

    @cached_property
    def _times(self) -> set[tuple[int, int]]:
        return {
            (int(hour) % 12 + (12 if half.lower() == "p" else 0) if half else int(hour), int(minute or 0))
            for hour, minute, half in ((h, m, a or b) for h, m, a, b in re.findall(_TIME, self.text))
        }

    def words(self, value: str) -> bool:
        if (value := value.lower()) in self._lowered:
            return True
        pairs = list(pairwise(re.findall(_WORD, value)))
        if len(pairs) < 8 and sum(self.any_of(a) and self.any_of(b) for a, b in pairs) < 0.6 * len(pairs):
            return False  # without splitting the whole text
        return bool(pairs) and sum(map(self._pairs.__contains__, pairs)) >= 0.6 * len(pairs)

    def any_of(self, *phrases: str) -> bool:
        return any(map(self._lowered.__contains__, phrases))

    def number(self, value: float, beside: str = "") -> bool:
        """With `beside`, only where that pattern stands next to it."""
        text, digits = self.text, f"{value:.0f}" if value.is_integer() else str(int(value))
        opening = digits[: len(digits) % 3 or 3]
        at = text.find(opening)
        for _ in range(2000):
            if at < 0:
                break
            is_start = not re.search(r"\d[.,]?$", text[max(at - 2, 0) : at])
            if is_start and (found := re.match(_NUMBER, text[at : at + 30])) and number_in(found[0]) == value:
                end = at + found.end()
                if re.search(beside, f"{text[max(at - 8, 0) : at]} {text[end : end + 9]}"):
                    return True
            at = text.find(opening, at + 1)
        return False

    def price(self, value: float) -> bool:
        return self.number(value, _CURRENCY if value.is_integer() and value < 1000 else "")

    def times(self, value: str) -> bool:
        times = [(int(hour), int(minute)) for hour, minute in re.findall(r"(\d\d?):(\d\d)", value)]
        return all(time in self._times for time in times)

    def moment(self, value: str) -> bool:
        return value[:10] in dates_in(self.text) and self.times(value[10:16])

    def phone(self, value: str) -> bool:
        return re.sub(r"\D", "", value)[-7:] in re.sub(r"[-. ()/\xa0‑–]", "", self.text)
