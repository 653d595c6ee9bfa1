"""Outside text, made safe to show to a person."""

import re

# Both are the inside of a regular expression's [...], and leave out NUL, tab and line feed.
CONTROLS = r"\x01-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f"
"""Controls can drive a terminal; direction overrides and tag characters make text read as something else."""
UNSEEN = (
    CONTROLS + r"\xad\u034f\u115f\u1160\u180e\u200b\u2060-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb\U000e0080-\U000e00ff"
)
"""Those, and the characters that take no room. Joiners and direction marks, which shape text, are not among them."""

_SPELLED = rf"\0\u2028\u2029{CONTROLS}"


def _spell(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()


def seen_words(text: str) -> str:
    """One line with single spaces, less the characters that nobody would see."""
    line = " ".join(text.split())
    return line if line.isascii() and line.isprintable() else " ".join(re.sub(rf"[\0{UNSEEN}]", "", line).split())


def visible(text: str) -> str:
    """Spell out control characters, keeping tabs and line breaks."""
    return re.sub(f"[{_SPELLED}]", _spell, text.replace("\r\n", "\n"))


def visible_line(text: str, max_chars: int | None = None) -> str:
    """Spell out every control character, so that the text stays on one line."""
    if max_chars is not None and len(text) > max_chars:
        text = text[: max_chars - 1] + "…"
    return text if text.isprintable() else re.sub(rf"[\t\n{_SPELLED}]", _spell, text)
