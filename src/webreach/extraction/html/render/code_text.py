"""What a block of code holds: its lines, without gutter and buttons, and the language that it is marked as."""

import re
from functools import lru_cache
from itertools import islice, pairwise

from turbohtml import Element, Node, Text

from webreach.extraction.html.characters import visible
from webreach.extraction.html.dom import BLOCK_TAGS, is_small, lineage, names_of
from webreach.extraction.html.render.code_changes import sign_named, with_signs

_LANGUAGE_CLASS = (
    r"(?:^|\s)(?:(?:mw-)?highlight-(?:source-|text-|lang-)?|lang(?:uage)?[-_:]|brush: ?|src-|syntax-)"
    r"([A-Za-z][\w+#.-]{0,24})(?=$|[\s;:{])"
)
_LANGUAGE_NAME = r"(?a)[a-z][\w+#.-]{0,24}"
_LANGUAGE_OF_A_PAGE = r"(?:en|de|fr|es|it|pt|nl|ja|zh|ko|ru)(?:[-_]\w+)?"
_MAX_CLASS_CHARS = 1000  # more is not read: a wrapper's classes would be searched again for each block in it
_LANGUAGE_ATTRIBUTES = (
    "data-language", "data-lang", "data-code-language", "data-tagsearch-lang", "data-enlighter-language", "language",
    "syntax",
)  # fmt: skip
_NO_LANGUAGE = frozenset({
    "none", "text", "plain", "plaintext", "txt", "default", "auto", "nohighlight", "undefined", "null", "generic",
    "code", "wrap", "wrapper", "container", "block", "line", "lines", "highlight", "highlighter", "highlighted",
    "output",
})  # fmt: skip
_BARE_LANGUAGES = frozenset({
    "bash", "c", "clojure", "console", "cpp", "csharp", "css", "dart", "diff", "dockerfile", "elixir", "erlang", "go",
    "graphql", "haskell", "html", "http", "ini", "java", "javascript", "js", "json", "jsx", "julia", "kotlin", "lisp",
    "lua", "makefile", "markdown", "matlab", "nginx", "nix", "ocaml", "perl", "php", "powershell", "py", "python",
    "r", "ruby", "rust", "scala", "scss", "sh", "shell", "sql", "swift", "toml", "ts", "tsx", "typescript", "xml",
    "yaml", "yml", "zsh", "mermaid",
})  # fmt: skip

GUTTER = (
    r"(?<!time)(?<!dead)(?<!head)(?<!air)(?<!hot)(?<!pipe)line[-_]{0,2}n(?:o(?![a-z]{2})|um|b?r)|(?<!no-)gutter|blob-num"
    r"|ln-n|(?:code|crayon|highlighter)-nums\b|(?<![\w-])(?:lnt?|gl|lnr|hl lin|number-?line|code-?number)(?![\w-])"
    r"|select-none|user-select: ?none|unselectable|no-?select"
)
_GUTTER_ATTRIBUTES = "[data-line-number],[data-line-num],[data-linenumber],[data-lineno],[unselectable=on]"
_LINE_ANCHOR = r"(?i)(?:^|[^a-z])(?:l|ln|line)[-_.]?0*(\d+)$"
_MAY_BE_NUMBERED = r"^$|basic|^vb|fortran|cobol|console|log|[ct]sv"
_LINE = r"(?:^|[\s_-])(?:code)?line(?:$|\s|_\w{4,6}\b)"
NUMBERS = r"[\d\s.:|]*"
_NUMBER_TOKEN = r"number|numeric|color|(?<![\w-])(?:mi?|dv|pl-c1)(?![\w-])"
_MAY_BE_CHANGED = "ins,del,[data-diff],.new,.old," + ",".join(
    f"[class*={word} i]" for word in ("add", "ins", "plus", "remov", "del", "minus")
)
_SIGNS = {"ins": "+", "del": "-", "+": "+", "-": "-"}
_CONTROL = r"copy|clipboard|toolbar|tooltip|popup|code-?(?:header|title)|language-(?:label|name)"
_NEEDS_WALK = (
    "br,hr,div,p,li,tr,pre,button,[class*=line i],[class*=ln],[class*=num],[class*=gutter],[class*=select],"
    "[class*=copy i],[class*=popup],[style*=select],[style*=block],[data-line],[data-nosnippet],[aria-hidden],"
    "ins,del,[class*=diff],[data-diff],.added,.removed,.ins,.del"
)


def code_of(pre: Element) -> str:
    """The code as a reader would copy it, without blank lines at its ends."""
    framed = pre.select(":scope div code")
    if len(framed) == 1 and 2 * len(framed[0].text) > len(pre.text) and len(pre.select("code")) == 1:
        pre = framed[0]  # the rest is the frame's title and buttons
    text = pre.text
    if "\n" not in text and len(runs := pre.select(":scope>span[id]")) == len(pre) > 1:
        for run in runs:  # an editor's paragraphs, which its style sheet makes blocks
            run.tag = "div"
    if text.lstrip()[:1].isdecimal() or pre.select_one(_NEEDS_WALK):
        text = _CodeLines(pre).text
    code = visible(text.replace("\xa0", " ")).rstrip()
    first_word = len(code) - len(code.lstrip())
    return code[code.rfind("\n", 0, first_word) + 1 :]


def language_of(pre: Element) -> str:
    """As the block, its `code` element or a close wrapper names it; else empty."""
    code = pre.select_one("code,[data-language]")
    for level, element in enumerate((*([code] if code else []), *lineage(pre, 9))):
        if level > 2 and (element.tag in ("body", "main", "article", "section") or not is_small(element, 12)):
            break
        value = (element.attr("class") or "")[:_MAX_CLASS_CHARS]
        names = [element.attr(name) for name in _LANGUAGE_ATTRIBUTES] + re.findall(_LANGUAGE_CLASS, value)
        if element.tag in ("pre", "code") or re.search(r"highlight|code|source", value, re.IGNORECASE):
            bare = (*value.replace("sp-", "").split(), element.attr("lang"))
            names += [name for name in bare if name in _BARE_LANGUAGES]
            if "sourceCode" in value or "hljs" in value:
                names += [name for name in value.split()[:2] if name.isalpha() and name.islower() and name != "hljs"]
        for name in map(str.lower, filter(None, names)):
            is_language = re.fullmatch(_LANGUAGE_NAME, name) and name not in _NO_LANGUAGE
            if is_language and not (level > 0 and re.fullmatch(_LANGUAGE_OF_A_PAGE, name)):
                return name
    return ""


def is_marked_as_gutter(box: Element) -> bool:
    """By its own name or attributes, or by those of what it starts with."""
    return any(
        re.search(GUTTER, f"{_hints_of(part)} {names_of(part)}")
        or part.matches(_GUTTER_ATTRIBUTES)
        or _is_line_anchor(part)
        for part in (box, *islice(box.iter_elements(), 3))
    )


def _is_line_anchor(element: Element) -> bool:
    """A number that names its line, as `#L7` does, or that links to itself."""
    number = element.text.strip().lstrip("0")
    name, target = element.attr("id") or element.attr("name") or "", (element.attr("href") or "").partition("#")[2]
    named = [found[1] for each in (name, target) if (found := re.search(_LINE_ANCHOR, each[-40:]))]
    return number in named or (number == name == target == "1")


def counts_lines_of_code(margin: Element, cell: Element) -> bool:
    """Whether a cell holds the numbers from one to the count of the lines beside it, and those are source code."""
    numbers, pre = " ".join(margin.strings).replace(":", " ").split(), cell.select_one("pre,code") or cell
    lines = _CodeLines(pre).text.strip("\n").count("\n") + 1
    is_source = bool(language_of(pre)) or pre.select_one("span,font") is not None
    is_column = lines > 1 or margin.select_one("pre") is not None  # else it may be the number of a step
    return is_source and is_column and [n.lstrip("0") for n in numbers] == [str(n) for n in range(1, lines + 1)]


def are_labels(numbers: list[str]) -> bool:
    """A gutter counts by ones. Numbers that never do belong to their lines, as in BASIC, whatever they are called."""
    return len(numbers) > 1 and all(int(after) - int(before) > 1 for before, after in pairwise(numbers))


class _CodeLines:
    """The text of a block whose lines are elements, with or without line breaks between them."""

    def __init__(self, pre: Element) -> None:
        self._parts: list[str] = []
        self._just_ended = False  # a line element supplied a break that the source may repeat
        self._numbers: dict[int, Element] = {}  # where in the parts an element that holds only a number starts a line
        self._gutter: dict[int, str] = {}  # where in the parts a number was left out
        self._signs: dict[int, str] = {}  # which parts were added or removed
        self._may_be_a_diff = pre.select_one(_MAY_BE_CHANGED) is not None
        self._walk(pre)
        if self._numbers_count_the_lines():
            self._settle_numbers(pre)
        elif are_labels(list(self._gutter.values())) and len(self._gutter) > "".join(self._parts).strip().count("\n"):
            for at, label in self._gutter.items():
                if at < len(self._parts):
                    self._parts[at] = label + " " * (not self._parts[at][:1].isspace()) + self._parts[at]
        self.text = with_signs(self._parts, self._signs) if self._signs else "".join(self._parts)

    def _numbers_count_the_lines(self) -> bool:
        """Each number starts a line, or is a box of its own before the line. Statuses, years and ranks do so too."""
        if not self._numbers:
            return False
        numbers = [int(self._parts[at]) for at in self._numbers]
        boxes = sum(self._parts[at].endswith("\n") for at in self._numbers)
        lines = "".join(self._parts).strip().count("\n") + 1 - boxes
        is_on_every_line = lines == len(numbers) or (boxes == len(numbers) and 0 <= len(numbers) - lines < lines)
        return is_on_every_line and numbers == list(range(numbers[0], numbers[0] + len(numbers)))

    def _settle_numbers(self, pre: Element) -> None:
        """Drop them if they show themselves to be a gutter. Else keep each with its line, and apart from its words."""
        parts, starts = self._parts, list(self._numbers)
        lines = ["".join(parts[at + 1 : end]) for at, end in pairwise([*starts, len(parts)])]
        if not "".join(lines).strip():
            return
        # A gutter leaves it to a style sheet to part number and line. It also numbers blank lines, and the lines of a
        # language that has no such numbers.
        is_styled_apart = len(starts) > 1 and int(parts[starts[0]]) == 1 and not lines[0][:1].isspace()
        is_gutter = is_marked_as_gutter(self._numbers[starts[0]]) or (
            is_styled_apart and (any(map(str.isspace, lines)) or not re.search(_MAY_BE_NUMBERED, language_of(pre)))
        )
        if not is_gutter and len(starts) == 1:
            return
        for (at, number), line in zip(self._numbers.items(), lines, strict=True):
            if is_gutter:
                parts[at] = ""
            elif parts[at].endswith("\n") or (
                parts[at][-1] != " " and line[:1].isalnum() and _is_token(number.next_sibling)
            ):
                parts[at] = parts[at].rstrip() + " "

    def _at_line_start(self) -> bool:
        return not self._parts or self._parts[-1].endswith("\n")

    def _walk(self, parent: Element) -> None:
        parts = self._parts
        for node in parent:
            if type(node) is Text:
                text = node.data
                if self._just_ended:
                    is_source_layout = text.isspace() and "\n" in text and parent.tag not in ("pre", "code", "span")
                    text = "" if is_source_layout else text.removeprefix("\n")
                    self._just_ended = is_source_layout
                elif text.isspace() and parent.tag in ("tr", "tbody", "table", "ol"):
                    continue
                elif not parts and text.isspace() and "\n" in text and not _is_token(node.next_sibling):
                    continue  # the source's own layout, and not the first line's indent
                if text:
                    parts.append(text)
            elif type(node) is Element:
                start = len(parts)
                self._element(node)
                if self._may_be_a_diff and (sign := _sign_of(node)):
                    self._signs.update(dict.fromkeys(range(start, len(parts)), sign))

    def _element(self, element: Element) -> None:
        tag = element.tag
        if tag in ("br", "hr"):
            if not self._just_ended:
                self._parts.append("\n")
            self._just_ended = False
            return
        hints = _hints_of(element)
        named_control, named_gutter, named_line = _named_as(hints)
        if tag == "button" or (named_control and tag != "code" and _is_control(element, hints)):
            return
        is_aside = element.attr("data-nosnippet") is not None or element.attr("aria-hidden") == "true"
        if (is_aside or named_gutter) and _is_gutter(element, hints, self._at_line_start()):
            if re.fullmatch(r"\d{1,9}", number := element.text.strip()):
                self._gutter.setdefault(len(self._parts), number)
            return
        if self._at_line_start() and not named_line and _may_be_a_line_number(element, hints):
            self._numbers[len(self._parts)] = element
            self._parts.append(element.text + "\n" * (tag in BLOCK_TAGS))
            self._just_ended = tag in BLOCK_TAGS
            return
        is_line = tag in BLOCK_TAGS and tag not in ("td", "th")
        if not is_line and not named_line and element.attr("data-line") is None and "y:block" not in hints:
            self._walk(element)
            return
        if not self._at_line_start():
            if not is_line:  # a highlighter's token that happens to be named so, as in "comment line"
                self._walk(element)
                return
            self._parts[-1] += "\n"
        self._just_ended = False
        size = len(self._parts)
        self._walk(element)
        is_blank_line = len(self._parts) == size and (
            tag in ("tr", "li") or "line" in hints or not is_line or (tag == "div" and not hints.strip())
        )
        if is_blank_line or not self._at_line_start():
            self._parts.append("\n")
            self._just_ended = True


def _hints_of(element: Element) -> str:
    return f"{element.attr('class') or ''} {element.attr('style') or ''}"[:_MAX_CLASS_CHARS].lower()


def _sign_of(element: Element) -> str:
    stated = element.attr("data-diff")
    return _SIGNS.get(stated or element.tag) or sign_named(f"diff {stated}" if stated else _hints_of(element))


@lru_cache(maxsize=256)  # a highlighter gives thousands of tokens the same few classes
def _named_as(hints: str) -> tuple[bool, bool, bool]:
    """Whether an element's classes and style name a control, a gutter, a line."""
    return bool(re.search(_CONTROL, hints)), bool(re.search(GUTTER, hints)), bool(re.search(_LINE, hints))


def _may_be_a_line_number(element: Element, hints: str) -> bool:
    texts = list(islice(element.strings, 2))
    digits = texts[0].strip(" ") if len(texts) == 1 and is_small(element, 1) else ""
    return digits.isdecimal() and len(digits) < 8 and not re.search(_NUMBER_TOKEN, hints)


def _is_token(node: Node | None) -> bool:
    return type(node) is Element and node.tag == "span" and not any(_named_as(_hints_of(node)))


def _is_control(element: Element, hints: str) -> bool:
    return "popup" in hints or (len(element.text) < 40 and not element.select_one("code,pre") and "token" not in hints)


def _is_gutter(element: Element, hints: str, at_line_start: bool) -> bool:
    text = element.text
    if not re.fullmatch(NUMBERS, text) or (text.isspace() and not re.search(GUTTER, hints)):
        return False
    if re.search(r"\bline(?:\s|$)", hints) or (element.tag == "code" and "line-numbers" in hints):
        return False  # the code itself, with a class that asks for numbers
    return (at_line_start and "token" not in hints and "hljs-num" not in hints) or "\n" in text.strip()
