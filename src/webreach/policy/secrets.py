"""Find the user's own secrets in text that is about to leave, or to be shown."""

import json
import re
from base64 import b64encode
from collections.abc import Container, Iterator, Mapping
from copy import copy
from typing import Self
from urllib.parse import quote, unquote

from webreach.policy.tokens import tokens_in

# Shorter values, such as the "none" that a local server takes as its key, would match ordinary text.
MIN_SECRET_CHARS = 8
MASK = "[secret]"

# Wrapped base64 and spaced hex still decode. A form turns base64's "+" into a space, and JSON escapes "/" and quotes.
_SEPARATORS = b" \t\r\n:+\\"
_ESCAPED = r"&#?\w{1,8};|%[0-9A-Fa-f]{2}|\\u00[0-9A-Fa-f]{2}|\\\W"
_EVER_LARGER = (r"[^\s&?\"'<>]+", r"[^\n]+", r"(?s).+")  # a word, a line, all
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
        self._public_tokens: Container[str] | None = None

    def with_tokens(self, public: Container[str] | None = ()) -> Self:
        """These secrets, and anything shaped like a well-known token that is not `public`. With None, all are."""
        wider = copy(self)
        wider._public_tokens = public
        return wider

    def found_in(self, text: str) -> str | None:
        """The names of the secrets that the text holds, plain or URL-, hex- or base64-encoded."""
        names: list[str] = []
        for reading in _readings(text):
            folded = _fold(reading) if self._folded else b""
            names += [name for spelling, name in self._folded if spelling in folded]
            names += self._tokens_in(reading).values()
        return ", ".join(dict.fromkeys(names)) or None

    def redact(self, text: str) -> str:
        """Mask as little as will do: the secret itself or, where it is spelt oddly, what holds it."""
        if self.found_in(text) is None:
            return text
        if spellings := sorted([*self._names, *self._tokens_in(text)], key=len, reverse=True):
            text = re.sub("|".join(map(re.escape, spellings)), MASK, text, flags=re.IGNORECASE)
        for stretch in _EVER_LARGER:
            if self.found_in(text) is None:
                break
            text = re.sub(stretch, lambda found: MASK if self.found_in(found[0]) else found[0], text)
        return text

    def redact_bytes(self, data: bytes) -> bytes:
        """Mask an echo in a body, where HTML, JSON or a URL may have escaped its punctuation."""
        for spelling in sorted(self._names, key=len, reverse=True):
            pattern = "".join(char if char.isalnum() else f"(?:{_ESCAPED}|{re.escape(char)})" for char in spelling)
            data = re.sub(pattern.encode(errors="replace"), MASK.encode(), data)
        return data

    def _tokens_in(self, text: str) -> dict[str, str]:
        public = self._public_tokens
        return {} if public is None else {token: kind for token, kind in tokens_in(text) if token not in public}


def tokens_spelt_in(text: str) -> set[str]:
    """In every reading that `Secrets` would try."""
    return {token for reading in _readings(text) for token, _ in tokens_in(reading)}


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
