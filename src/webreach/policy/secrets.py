"""Find the user's own secrets in text that is about to leave, or to be shown."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

# Shorter values, such as the "none" that a local server takes as its key, would match ordinary text.
MIN_SECRET_CHARS = 8
MASK = "[secret]"

# Wrapped base64 and spaced hex still decode. A form turns base64's "+" into a space, and JSON escapes "/" and quotes.
_SEPARATORS = b" \t\r\n:+\\"
_ESCAPED = r"&#?\w{1,8};|%[0-9A-Fa-f]{2}|\\u00[0-9A-Fa-f]{2}|\\\W"
_URL_SAFE = str.maketrans("+/", "-_")


class Secrets:
    def __init__(self, values_by_name: Mapping[str, str]) -> None:
        self._names = {
            spelling: name
            for name, value in values_by_name.items()
            if len(_fold(unquote(value))) >= MIN_SECRET_CHARS
            for spelling in _spellings(value)
        }
        self._folded = [(_fold(spelling), name) for spelling, name in self._names.items()]

    def found_in(self, text: str) -> str | None:
        """The name of a secret that the text holds, plain or URL-, hex- or base64-encoded."""
        if not self._names:
            return None
        for reading in _readings(text):
            folded = _fold(reading)
            if name := next((name for spelling, name in self._folded if spelling in folded), None):
                return name
        return None

    def redact(self, text: str) -> str:
        if self.found_in(text) is None:
            return text
        longest_first = sorted(self._names, key=len, reverse=True)
        masked = re.sub("|".join(map(re.escape, longest_first)), MASK, text, flags=re.IGNORECASE)
        return masked if self.found_in(masked) is None else MASK

    def redact_bytes(self, data: bytes) -> bytes:
        """Mask an echo in a body, where HTML, JSON or a URL may have escaped its punctuation."""
        for spelling in sorted(self._names, key=len, reverse=True):
            pattern = "".join(char if char.isalnum() else f"(?:{_ESCAPED}|{re.escape(char)})" for char in spelling)
            data = re.sub(pattern.encode(errors="replace"), MASK.encode(), data)
        return data


def _readings(text: str) -> Iterator[str]:
    for _ in range(4):  # an address inside an address is encoded once more for each level
        yield text
        if "\\" in text:  # base64, wrapped inside JSON
            yield text.replace("\\n", "").replace("\\r", "")
        if "%" not in text:
            return
        text = unquote(text)


def _fold(text: str) -> bytes:
    # A host name is lower-cased on its way out, and gives away nearly as much.
    return text.encode(errors="replace").translate(None, _SEPARATORS).lower()


def _spellings(value: str) -> Iterator[str]:
    data = value.encode(errors="replace")
    yield from (value, unquote(value), quote(data, safe=""), data.hex())
    yield from (json.dumps(value)[1:-1], data.decode("latin-1"))  # as a body may hold letters outside ASCII
    # Inside a longer message the value starts at one of three alignments. Its edges mix with its neighbours.
    for shift, mixed in enumerate((0, 2, 3)):
        encoded = b64encode(bytes(shift) + data).decode()[mixed : (shift + len(data)) * 4 // 3]
        yield from (encoded, encoded.translate(_URL_SAFE))
