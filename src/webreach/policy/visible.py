"""Outside text, made safe to show to a person."""

import re

# Controls can drive a terminal; direction overrides and tag characters make text read as something else.
_HARMFUL = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f"


def _spell(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()


def visible(text: str) -> str:
    """Spell out control characters, keeping tabs and line breaks."""
    return re.sub(f"[{_HARMFUL}]", _spell, text.replace("\r\n", "\n"))


def visible_line(text: str, max_chars: int | None = None) -> str:
    """Spell out every control character, so that the text stays on one line."""
    if max_chars is not None and len(text) > max_chars:
        text = text[: max_chars - 1] + "…"
    return text if text.isprintable() else re.sub(rf"[\t\n{_HARMFUL}]", _spell, text)
