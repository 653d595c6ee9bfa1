"""The language that a block of code is marked as."""

import re

from turbohtml import Element

from webreach.extract.html.tree import (
    is_small,
    lineage,
)

_LANGUAGE_CLASS = (
    r"(?:^|\s)(?:(?:mw-)?highlight-(?:source-|text-|lang-)?|lang(?:uage)?[-_:]|brush: ?|src-|syntax-)"
    r"([A-Za-z][\w+#.-]{0,24})(?=$|[\s;:{])"
)
_LANGUAGE_NAME = r"(?a)[a-z][\w+#.-]{0,24}"
_LANGUAGE_OF_A_PAGE = r"(?:en|de|fr|es|it|pt|nl|ja|zh|ko|ru)(?:[-_]\w+)?"
MAX_CLASS_CHARS = 1000  # more is not read: a wrapper's classes would be searched again for each block in it
_LANGUAGE_ATTRIBUTES = (
    "data-language",
    "data-lang",
    "data-code-language",
    "data-tagsearch-lang",
    "data-enlighter-language",
    "language",
    "syntax",
)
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


def language_of(pre: Element) -> str:
    """As the block, its `code` element or a close wrapper names it; else empty."""
    code = pre.select_one("code,[data-language]")
    for level, element in enumerate((*([code] if code else []), *lineage(pre, 9))):
        if level > 2 and (element.tag in ("body", "main", "article", "section") or not is_small(element, 12)):
            break
        value = (element.attr("class") or "")[:MAX_CLASS_CHARS]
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
