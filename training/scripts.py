"""Make a page look as if written in another script, so that the model knows none of its words."""

import re

from webreach.extraction.html.select.blocks import Layout

SCRIPTS = ("cyrillic", "arabic", "chinese")
_FIRST_LETTERS = {"cyrillic": 0x430, "arabic": 0x627}


def disguise(text: str, script: str) -> str:
    if script in _FIRST_LETTERS:
        lower = {ord("a") + at: chr(_FIRST_LETTERS[script] + at * 7 % 20) for at in range(26)}
        return text.translate(lower | {code - 32: letter.upper() for code, letter in lower.items()})
    # Like Chinese: a character for about three letters, no spaces, its own punctuation.
    text = re.sub(r"([^\W\d_]{1,4}) ?", lambda match: chr(0x4E00 + sum(match[1].lower().encode()) * 31 % 5000), text)
    return text.replace(". ", "。").replace(", ", "，")


def disguise_layout(layout: Layout, script: str) -> None:
    texts = [disguise(text, script) for text in layout.texts]
    sizes = zip(layout.link_chars, texts, layout.texts, strict=True)
    layout.link_chars = [chars * len(new) // len(old) for chars, new, old in sizes]
    layout.texts = texts
