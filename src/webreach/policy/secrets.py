"""Find the user's secrets, and well-known kinds of token, in text that is about to leave or to be shown."""

import json
import re
from base64 import b64encode
from collections.abc import Container, Iterator, Mapping
from copy import copy
from typing import Self
from urllib.parse import quote, unquote

# Shorter values, such as the "none" that a local server takes as its key, would match ordinary text.
MIN_SECRET_CHARS = 8
MASK = "[secret]"

# Wrapped base64 and spaced hex still decode. A form turns base64's "+" into a space, and JSON escapes "/" and quotes.
_SEPARATORS = b" \t\r\n:+\\"
_ESCAPED = r"&#?\w{1,8};|%[0-9A-Fa-f]{2}|\\u00[0-9A-Fa-f]{2}|\\\W"
_EVER_LARGER = (r"[^\s&?\"'<>]+", r"[^\n]+", r"(?s).+")  # a word, a line, all
_TO_URL_SAFE = str.maketrans("+/", "-_")

_WORD, _URL_SAFE = "[A-Za-z0-9]", "[A-Za-z0-9_-]"
_BREAK = r"(?:\s|\\[nr]){0,16}+"
_PEM = (
    rf"[A-Z0-9 +]{{0,20}}PRIVATE[ +]KEY-----(?:{_BREAK}[A-Za-z0-9+/=]{{40,}}+)++"
    rf"(?:{_BREAK}[A-Za-z0-9+/=]*+{_BREAK}-----END[A-Z0-9 +]{{0,32}}-----)?"
)

# What it is, its prefixes, and what follows one. Lengths are a little under the issuers' own.
_SHAPES = (
    ("a GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), rf"{_WORD}{{30,}}"),
    ("a GitHub token", ("github_pat_",), r"[A-Za-z0-9_]{40,}"),
    ("a GitLab token", ("glpat-",), rf"{_URL_SAFE}{{20,}}(?:\.\w+)*"),
    # A signed address carries the key's id by design.
    ("an AWS access key", ("AKIA", "ASIA"), r"(?<!Credential=....)(?<!AWSAccessKeyId=....)[A-Z0-9]{16}"),
    ("a Google API key", ("AIza",), rf"{_URL_SAFE}{{35}}"),
    ("a Google access token", ("ya29.",), r"[\w.-]{40,}"),
    ("a Google client secret", ("GOCSPX-",), rf"{_URL_SAFE}{{24,}}"),
    ("a Slack token", ("xoxb-", "xoxp-", "xoxa-", "xoxe-", "xoxs-", "xapp-"), r"\d[A-Za-z0-9-]{18,}"),
    ("a Stripe key", ("sk_live_", "rk_live_", "sk_test_", "whsec_"), rf"{_WORD}{{20,}}"),
    ("a model vendor's key", ("sk-ant-", "sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-v1-"), rf"{_URL_SAFE}{{20,}}"),
    ("a model vendor's key", ("sk-", "sk-kimi-", "xai-", "gsk_", "pplx-"), rf"{_WORD}{{32,}}"),
    ("a Tavily key", ("tvly-",), rf"(?:dev-|prod-)?{_WORD}{{24,}}"),
    ("a Hugging Face token", ("hf_",), rf"{_WORD}{{34,}}"),
    ("an npm token", ("npm_",), rf"{_WORD}{{36,}}"),
    ("a PyPI token", ("pypi-AgE",), rf"{_URL_SAFE}{{50,}}"),
    ("a Docker Hub token", ("dckr_pat_",), rf"{_URL_SAFE}{{24,}}"),
    ("a DigitalOcean token", ("dop_v1_",), r"[0-9a-f]{64}"),
    ("a Shopify token", ("shpat_", "shpss_"), r"[0-9a-f]{32}"),
    ("a SendGrid key", ("SG.",), rf"{_URL_SAFE}{{22}}\.{_URL_SAFE}{{43}}"),
    ("a Vault token", ("hvs.",), rf"{_URL_SAFE}{{24,}}"),
    ("a JSON Web Token", ("eyJ",), rf"{_URL_SAFE}{{10,2000}}+\.eyJ{_URL_SAFE}{{10,8000}}+\.{_URL_SAFE}{{20,}}"),
    ("a private key", ("-----BEGIN",), _PEM),
)
# Not inside a word, though an escape such as %20 or \n may end just before it.
_START = r"(?:(?<!{word}{prefix})|(?<=%[0-9A-Fa-f]{{2}}{prefix})|(?<=\\[nrt]{prefix}))"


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
        return (
            {} if public is None else {token: kind for token, kind in _shaped_like_tokens(text) if token not in public}
        )


def tokens_spelt_in(text: str) -> set[str]:
    """In every reading that `Secrets` would try."""
    return {token for reading in _readings(text) for token, _ in _shaped_like_tokens(reading)}


def _shaped_like_tokens(text: str) -> Iterator[tuple[str, str]]:
    """Each token, and what it is. Most text has none of the prefixes, and no pattern is compiled for it."""
    for kind, prefixes, rest in _SHAPES:
        for prefix in (re.escape(each) for each in prefixes if each in text):
            pattern = f"{prefix}{_START.format(word=_WORD, prefix=prefix)}{rest}(?!{_WORD})"
            yield from ((token, kind) for token in re.findall(pattern, text))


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
        yield from (encoded, encoded.translate(_TO_URL_SAFE))
