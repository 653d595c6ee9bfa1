"""Replace each formula, however it was typeset, by one `<math>` element that holds its TeX."""

import re

from turbohtml import Element, Text

from webreach.extraction.html.dom import (
    ClassIndex,
    child_elements,
    element_before,
    is_small,
    parent_of,
    replace,
    text_of,
)

# A typesetter's box holds the same formula twice or more: as glyphs, as MathML, as an image.
_BOX_CLASSES = (
    "katex-display", "katex", "mwe-math-element", "MathJax_Display", "MathJax", "MathJax_SVG", "MathJax_CHTML",
)  # fmt: skip
_SOURCE_CLASSES = ("math", "arithmatex", "math-container", "math-inline", "math-display", "math-tex", "stemblock")
_IMAGE_CLASSES = ("latex", "math", "tex", "mwe-math-fallback-image-inline", "ql-img-inline-formula", "formulaInl")
_SOURCE_ATTRIBUTES = ("data-tex", "data-latex", "data-math", "data-formula", "data-expr", "data-equation")
_WIDGET_ATTRIBUTES = (*_SOURCE_ATTRIBUTES, "data-equation-content", "data-value", "data-content", "data-expression")
_WIDGET_CLASSES = (
    "math", "math-block", "math-display", "math-inline", "formula", "equation", "latex", "katex-eq", "ql-formula",
    "equation_image", "math-formula",
)  # fmt: skip
_SOURCE_HOLDERS = "[data-tex],[data-latex],[data-math],[data-formula],[data-equation]"
_TEX_SIGN = r"\\[A-Za-z]{2}|[\^_]\{"
_DELIMITED = r"(?s)\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$|\$(.*)\$|(\\begin\{.*\})"
_STYLE_WRAPPER = r"(?s)\{\\(?:display|text)style\s(.*)\}"

# For MathML that comes without its source.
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


def normalize_formulas(body: Element, found: list[Element], classes: ClassIndex) -> None:
    """`found` holds the page's `math`, `mjx-container` and `script[type^=math]` elements."""
    done: set[Element] = set()

    def put_formula(box: Element, tex: str, display: bool) -> None:
        if (formula := _formula(tex, display)).text:
            formula.attrs["id"] = box.attr("id") or ""
            replace(box, formula)
            done.add(box)
            done.update(box.iter_elements())

    for script in found:
        if script.tag == "script" and "mml" not in (kind := script.attr("type") or ""):
            # MathJax 2 keeps the source in a script, after its preview and its rendering.
            while (rendering := element_before(script)) and "MathJax" in (rendering.attr("class") or ""):
                done.update(rendering.iter_elements(include_self=True))
                rendering.extract()
            put_formula(script, script.text.replace("% <![CDATA[", "").replace("%]]>", ""), "display" in kind)

    containers = [element for element in found if element.tag == "mjx-container"]
    plain = [element for element in found if element.tag.endswith("math")]
    for box in (*containers, *classes.named(_BOX_CLASSES), *plain):
        if box not in done:
            math = box if box.tag.endswith("math") else box.select_one("math")
            display = box.attr("display") in ("true", "block") or "isplay" in (box.attr("class") or "")
            put_formula(box, _source_of(box, math), display or (math is not None and math.attr("display") == "block"))

    _put_stated_sources([box for box in classes.named(_WIDGET_CLASSES) if box not in done], _WIDGET_ATTRIBUTES)
    for image in classes.named(_IMAGE_CLASSES):
        if image.tag == "img" and image not in done:
            put_formula(image, _undelimited(image.attr("alt") or ""), False)
    for box in classes.named(_SOURCE_CLASSES):
        if box not in done and box.tag not in ("img", "pre") and not box.select_one("math,pre"):
            _put_source(box)
    _put_stated_sources(body.select(_SOURCE_HOLDERS), _SOURCE_ATTRIBUTES)


def _put_stated_sources(boxes: list[Element], attributes: tuple[str, ...]) -> None:
    """Boxes that keep their TeX in an attribute, and show a drawing of it or wait for a script to make one."""
    for box in boxes:
        source = next(filter(None, map(box.attr, attributes)), "").strip()
        if source in ("", "true", "false", "inline", "block", "display") or box.matches("math,input,button,pre *"):
            continue
        # A calculator keeps its formulas so too, and shows their results.
        if len(formulas := box.select("math")) > 1:
            continue
        text = box.text.strip()
        is_formula = text in ("", source) or re.search(_TEX_SIGN, source) or formulas
        if not is_formula or len(text) > 100 + 4 * len(source) or (source.isdecimal() and text != source):
            continue
        kind = " ".join(f"{box.attr(name)}" for name in ("class", "data-type", "data-formula-type"))
        display = box.tag in ("div", "section", "p", "figure") or re.search("block|display", kind) is not None
        box.clear()
        box.tag = "span" if box.tag == "img" else box.tag
        box.append(_formula(_undelimited(source), display and "inline" not in kind))


def _formula(tex: str, display: bool) -> Element:
    lines, line_break, last_line = tex.rpartition("\n")  # where nothing follows, a % is more likely a percentage
    tex = (re.sub(r"(?<!\\)%.*\n", "", lines + line_break) + last_line).strip()
    if wrapped := re.fullmatch(_STYLE_WRAPPER, tex):
        tex = wrapped[1].strip()
    return Element("math", {"display": "block" if display else "inline"}, [Text(tex)])


def _put_source(box: Element) -> None:
    """TeX that a script would have typeset. The box may also hold the equation's number, which stays."""
    display = box.tag == "div" or "display" in (box.attr("class") or "")
    if (image := box.select_one("img[alt]")) and box.has_class("math") and not box.text.strip("()0123456789¶ \n"):
        replace(image, _formula(image.attr("alt") or "", display))
    is_bare = len(box) == 1 and isinstance(box[0], Text) and not re.fullmatch(_DELIMITED, box.text.strip())
    if is_bare and re.search(r"\\[a-z]|[\^_]", box.text) and "$" not in box.text and "\\(" not in box.text:
        box.text = f"$${box.text}$$" if display else f"${box.text}$"
    for node in list(box.descendants):
        if isinstance(node, Text) and (source := re.fullmatch(_DELIMITED, node.data.strip())):
            tex = source[source.lastindex or 0]
            if "$" not in tex and "\\)" not in tex:
                node.replace_with(_formula(tex, display=source[0].startswith(("\\[", "$$", "\\begin"))))


def _source_of(box: Element, math: Element | None) -> str:
    if math is not None:
        for annotation in math.select("annotation"):
            if "tex" in (annotation.attr("encoding") or "").lower().replace("text", ""):
                return annotation.text
        if source := math.attr("alttext") or math.attr("data-latex"):
            return source
    wrapper = parent_of(box)
    is_wrapped = wrapper is not None and is_small(wrapper, 5)
    for holder in filter(None, (box, wrapper if is_wrapped else None, box.select_one("[data-latex]"))):
        if source := next(filter(None, map(holder.attr, _SOURCE_ATTRIBUTES)), None):
            return _undelimited(source)
    if math is not None:
        return _mathml_to_tex(math)
    if image := box.select_one("img[alt]"):
        return image.attr("alt") or ""
    return box.attr("aria-label") or _glyphs(box)


def _glyphs(box: Element) -> str:
    """MathJax 3 without its MathML draws empty elements that name their code points."""
    codes = re.findall(r'(?:mjx-c|data-c=")([0-9A-F]{2,5})\b', box.html) if box.tag == "mjx-container" else []
    return "".join(chr(int(code, 16)) for code in codes)


def _undelimited(source: str) -> str:
    delimited = re.fullmatch(_DELIMITED, source.strip())
    return delimited[delimited.lastindex or 0] if delimited else source


def _mathml_to_tex(element: Element, depth: int = 0) -> str:
    tag = _tag(element)
    if tag in ("annotation", "annotation-xml", "mphantom", "none", "mprescripts"):
        return ""
    children = child_elements(element)
    if not children or depth > _MAX_DEPTH:
        return _token(element)
    parts = [_mathml_to_tex(child, depth + 1) for child in children]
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
