"""Remove the characters that no reader sees. Joiners and direction marks, which shape text, stay."""

import re

from webreach.extraction.markdown import squeeze

CONTROLS = "".join(map(chr, [*range(0x09), *range(0x0E, 0x1C), 0x7F]))
"""The ASCII control characters that are not white space."""
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f]")
_DROPPED = (
    "\x80-\x9f\xad\u034f\u115f\u1160\u180e\u200b\u202a-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufeff\uffa0\ufff9-\ufffb"
    "\U000e0000-\U000e00ff"
)
_SHAPING = "\u200c-\u200f\ufe00-\ufe0f\U000e0100-\U000e01ef"
_SUSPECT = re.compile(f"[{_DROPPED}{_SHAPING}]")
_UNTIDY = re.compile(rf"[\s{_DROPPED}{_SHAPING}]")
_USUAL = bytes(range(0x20, 0x7F)) + CONTROLS.encode()
_SHORT_CHARS = 50
# Three flags are spelled with tag characters.
_FLAGS = "|".join("".join(chr(0xE0000 + ord(c)) for c in f"{region}\x7f") for region in ("gbeng", "gbsct", "gbwls"))
# In Thai, Lao, Myanmar and Khmer, a zero-width space is what parts words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_WORD_BREAK = f"(?<=[{_UNSPACED}])\u200b(?!\u200b)|(?<!\u200b)\u200b(?=[{_UNSPACED}])"


def visible(text: str) -> str:
    return _visible_beyond_ascii(_CONTROL.sub("", text))


def one_line(text: str) -> str:
    """Visible text with single spaces."""
    text = tidy(text)
    return text if text.isprintable() else tidy(_CONTROL.sub("", text))


def tidy(text: str) -> str:
    """As `one_line`, but `CONTROLS` stay."""
    if len(text) > _SHORT_CHARS:
        # Most prose is tidy already, and its few unusual characters tell so sooner than splitting it would.
        text = text.strip()
        unusual = text.encode("utf-8", "surrogatepass").translate(None, _USUAL)
        if "  " not in text and not (unusual and _UNTIDY.search(unusual.decode("utf-8", "surrogatepass"))):
            return text
        text = squeeze(text)
    else:
        text = " ".join(text.split())
    if text.isascii():
        return text
    cleaned = _visible_beyond_ascii(text)
    return text if cleaned is text else squeeze(cleaned)


def ink(text: str) -> int:
    """The size of a text without the white space that lays out its source."""
    return len(text) - text.count(" ") - text.count("\n") - text.count("\t")


def _visible_beyond_ascii(text: str) -> str:
    if text.isascii() or not _SUSPECT.search(text):
        return text
    text = re.sub(f"(\U0001f3f4(?:{_FLAGS})|{_WORD_BREAK})|[{_DROPPED}]", r"\1", text)
    return re.sub(f"[{_SHAPING}]{{4,}}", "", text)  # so long a run shapes nothing, but can carry a message
