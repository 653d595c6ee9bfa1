"""Presentation MathML to TeX. Symbols stay Unicode, which is shorter and reads the same."""

import re

from turbohtml import Element, Text

from webreach.extract.html.tree import child_elements, text_of

_MAX_DEPTH = 60
_FUNCTIONS = frozenset({
    "sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "log", "ln", "exp", "lim", "max", "min", "sup",
    "inf", "det", "gcd", "arg",
})  # fmt: skip
_SYMBOLS = str.maketrans(
    {"{": r"\{", "}": r"\}", "%": r"\%", "#": r"\#", "&": r"\&", "$": r"\$", "_": r"\_", "−": "-", "\\": r"\backslash "}
    | {"∑": r"\sum ", "∏": r"\prod ", "∫": r"\int "}
    | dict.fromkeys("\u2061\u2062\u2063\u2064", "")  # invisible operators
)
_OVER = {
    "^": "hat", "ˆ": "hat", "~": "tilde", "˜": "tilde", "→": "vec", "⃗": "vec", "˙": "dot", "¨": "ddot",
    "¯": "overline", "‾": "overline", "―": "overline", "⏞": "overbrace",
}  # fmt: skip
_FONTS = {"bold": "mathbf", "double-struck": "mathbb", "script": "mathcal", "fraktur": "mathfrak"}
_SCRIPTS = {"msub": "_", "msup": "^", "msubsup": "_^", "munder": "_", "mover": "^", "munderover": "_^"}
_SINGLE = re.compile(r".|\d+|\\[A-Za-z]+ ?|\\[a-z]+\{[^{}]*\}|\([^()]*\)")


def to_tex(element: Element, depth: int = 0) -> str:
    tag = _tag(element)
    if tag in ("annotation", "annotation-xml", "mphantom", "none", "mprescripts"):
        return ""
    children = child_elements(element)
    if not children or depth > _MAX_DEPTH:
        return _token(element)
    parts = [to_tex(child, depth + 1) for child in children]
    written = iter(parts)  # careless pages mix text with elements
    row = "".join(
        next(written) if isinstance(n, Element) else n.data.strip() if isinstance(n, Text) else "" for n in element
    )
    if tag == "mfrac" and len(parts) == 2:
        command = "binom" if element.attr("linethickness") in ("0", "0px", "0em") else "frac"
        return f"\\{command}{{{parts[0]}}}{{{parts[1]}}}"
    if tag == "msqrt":
        return f"\\sqrt{{{row}}}"
    if tag == "mroot" and len(parts) == 2:
        return f"\\sqrt[{parts[1]}]{{{parts[0]}}}"
    if tag == "mover" and len(parts) == 2 and parts[1] in _OVER:
        return f"\\{_OVER[parts[1]]}{{{parts[0]}}}"
    if tag in _SCRIPTS and len(parts) == len(_SCRIPTS[tag]) + 1:
        base = parts[0].rstrip() if _SINGLE.fullmatch(parts[0]) else f"{{{parts[0]}}}"
        return base + _scripts(_SCRIPTS[tag], parts[1:])
    if tag == "mmultiscripts":
        split = next((i for i, child in enumerate(children) if _tag(child) == "mprescripts"), len(parts))
        before = _scripts("_^", parts[split + 1 :])
        return (before and "{}" + before) + parts[0] + _scripts("_^", parts[1:split])
    if tag == "mfenced":
        inside = (element.attr("separators", ",") or "")[:1].join(parts)
        opening, closing = element.attr("open", "(") or "", element.attr("close", ")") or ""
        return opening.translate(_SYMBOLS) + inside + closing.translate(_SYMBOLS)
    if tag == "mtable":
        return "\\begin{matrix}" + " \\\\ ".join(parts) + "\\end{matrix}"
    if tag in ("mtr", "mlabeledtr"):
        return " & ".join(parts)
    return parts[0] if tag in ("semantics", "maction") else row


def _scripts(signs: str, scripts: list[str]) -> str:
    return "".join(f"{signs[i % len(signs)]}{{{script.strip()}}}" for i, script in enumerate(scripts) if script)


def _tag(element: Element) -> str:
    return element.tag.rpartition(":")[2]


def _token(element: Element) -> str:
    tag = _tag(element)
    if tag == "math":  # no markup inside: the author wrote TeX
        return element.text
    if tag == "mspace":
        return " "
    text = text_of(element).translate(_SYMBOLS)
    if text in _FUNCTIONS:
        return f"\\{text} "
    if tag in ("mtext", "ms") and text:
        return f"\\text{{{element.text.translate(_SYMBOLS)}}}"
    if font := _FONTS.get(element.attr("mathvariant") or ""):
        return f"\\{font}{{{text}}}"
    return f"\\mathrm{{{text}}}" if tag == "mi" and len(text) > 1 and text.isalpha() else text
