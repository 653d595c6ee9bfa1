"""Write page text so that Markdown reads it as text, with as few backslashes as that takes.

A control character in the text stands for a piece of our own markup, as `paragraph` describes.
"""

import re

_OURS = r"\0-\x08\x0e-\x1b"
_INLINE = re.compile(
    rf"""
    (?=[\\`*_(<&~])(?:
      \\(?=[!-/:-@\[-`{{-~\n{_OURS}]|$)
    | `
    | (?<![ ])\* | \*(?![ ])
    | (?<![^\W_])(?<!_)_++(?![ \n]|$)             # only runs that could open emphasis
    | (?<=\])\(
    | <(?=[A-Za-z/!?{_OURS}]|[^\s<@]*+@)
    | &(?=\#?\w+;)
    | (?<=[^\s!-/:-@\[-`{{-}}])~ | (?<=\S)~(?![^\W_])  # one tilde is enough to close a strikethrough
    | ~(?=[~{_OURS}])
    )""",
    re.VERBOSE,
)
_LINE_START = re.compile(
    r"""^(?:
      (?=\#{1,6}(?:[ ]|$) | > | [-+*](?:[ ]|$) | =+$ | [-|:][-|: ]*+$ | _[_ ]*+$)
    | [0-9]{1,9}(?=[.)](?:[ ]|$))
    )""",
    re.VERBOSE | re.MULTILINE,
)
_DEFINITION = r"(?s)\[(?:[^\[\]\\]|\\.)*+\]:"
# TeX that a script would have typeset. Backslashes added to it would change its meaning.
_TEX = rf"""(?x)
      \$\$ [^${_OURS}]{{1,2000}}+ \$\$
    | \\\( (?:[^\\{_OURS}]|\\[^(){_OURS}]){{1,500}}+ \\\)
    | \\\[ (?:[^\\{_OURS}]|\\[^\[\]{_OURS}]){{1,2000}}+ \\\]
    | \$(?=\S) [^$\n{_OURS}]{{1,300}}+ (?<=\S)\$(?!\d)
"""
_TEX_SIGN = r"\\[A-Za-z]{2}|[_^]\{|^(?:\\[(\[]|\$\$).*\w ?[=^_]|^\\\([A-Za-z]\\\)$"


def escape_inline(text: str) -> str:
    for character in "_*<`~\\":  # these quick searches cost a third of one by a pattern
        if character in text:
            break
    else:
        if ("]" not in text or "](" not in text) and ("&" not in text or ";" not in text):
            return text
    written, start = [], 0
    if "$" in text or "\\" in text:
        for formula in re.finditer(_TEX, text):
            if re.search(_TEX_SIGN, formula[0]):
                written += [_escaped(text[start : formula.start()] + "\0")[:-1], safe_tex(formula[0])]
                start = formula.end()
    return "".join(written) + _escaped(text[start:])


def _escaped(text: str) -> str:
    return _INLINE.sub(lambda found: "\\" + "\\".join(found[0]), text)


def escape_line_starts(text: str) -> str:
    if "\n" in text or (not text[0].isalpha() and _LINE_START.match(text)):
        text = _LINE_START.sub(r"\g<0>\\", text)
    return "\\" + text if "]:" in text and re.match(_DEFINITION, text) else text


def escape_heading(text: str) -> str:
    """Markdown drops the hashes that end a heading."""
    bare = text.rstrip("#")
    return f"{bare}\\{text[len(bare) :]}" if bare != text and bare[-1:] in ("", " ") else text


def escape_brackets(text: str) -> str:
    """For text that is already escaped and goes inside a link."""
    if "[" not in text and "]" not in text:
        return text
    return re.sub(r"\\.|([\[\]])", lambda found: "\\" + found[1] if found[1] else found[0], text)


def safe_tex(tex: str) -> str:
    """TeX ignores spaces, so a space can keep a formula from being read as a tag or a link."""
    tex = re.sub(r"<(?=\S)", "< ", tex).replace("](", "] (").replace("`", "'")
    return " ".join(tex.split())
