"""Text as a search sees it: without case or differences of spelling that a reader does not notice."""

import re
import unicodedata

# Soft hyphens, joiners, direction marks, variation selectors, and optional marks of Arabic, Hebrew and Hindi.
_UNSEEN = (
    "\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
    "\u061c\u0640\u064b-\u0652\u0670\u0591-\u05bd\u05bf\u05c1\u05c2\u093c"
)
# Turkish pairs I with ı and İ with i, and a query does not tell its language: all four are one letter here.
_ALIKE = {
    **dict.fromkeys("‘’‚‛ʼ′", "'"),
    **dict.fromkeys("“”„‟«»", '"'),
    **dict.fromkeys("‐–—―−", "-"),
    **dict(zip("ışţё\u0901", "ișțе\u0902", strict=True)),
}
_VARIABLE = re.compile(f"[{_UNSEEN}{''.join(_ALIKE)}]")

# Thai, Lao, Myanmar, Khmer, kana and Han. A space beside one of these is a line break or a matter of taste.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff"
_IDLE_SPACE = re.compile(f" (?:(?<=[{_UNSPACED}] )|(?=[{_UNSPACED}]))")


def fold(text: str) -> str:
    """One spelling for each case, Unicode form and run of whitespace. Whitespace at the ends is dropped."""
    if text.isascii():
        return " ".join(text.lower().split())
    plain = unicodedata.normalize("NFKC", text)
    if len(plain) > 3 * len(text) + 100:  # one ligature can spell out to 18 letters
        plain = text
    text = plain.casefold().replace("i\u0307", "i")
    text = _VARIABLE.sub(lambda match: _ALIKE.get(match[0], ""), text)
    return _IDLE_SPACE.sub("", " ".join(text.split()))


def space_between(left: str, right: str) -> str:
    """What whitespace between two folded texts folds to."""
    edges = f"{left[-1]} {right[0]}"
    return " " if edges.isascii() or not _IDLE_SPACE.search(edges) else ""
