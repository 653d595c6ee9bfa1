"""Parse HTML within limits on its size and nesting."""

import re

import turbohtml
from turbohtml import Document, Element

from webreach.errors import PageTooComplex
from webreach.extract.html.tree import BLOCK_TAGS, child_elements, count_elements

MAX_ELEMENTS = 400_000  # the densest real pages of 10 MB, highlighted source files, have about 280,000
MAX_DEPTH = 100  # of the tree that later stages see, so that they may recurse

# The parser searches its stack of open elements for many tags, so its work is up to deep elements times tags.
_MAX_STACK_WORK = 1_000_000_000
_ALWAYS_CHEAP_TAGS = 10_000
# One tag can make the parser reopen sixteen unclosed formatting elements, so the size of a tree cannot be told from
# its source. A long page is tried a step at a time, and one step can neither take long nor fill the memory.
_STEP_TAGS = 60_000
_STEP = re.compile(rf"(?:[^<]*+<){{{_STEP_TAGS}}}+")
_DEEP = ">".join("*" * 200)  # as XPath this is quadratic on a wide tree
_KEPT_HEIGHT = 20
_TOO_DEEP = "/".join("*" * (MAX_DEPTH - _KEPT_HEIGHT))
_ADVICE = 'Read its source with view="raw", or try a smaller page.'


def parse(html: str) -> Document:
    document = _parse_in_steps(html)
    # Browsers that run scripts skip a noscript unparsed, so an unclosed iframe in one goes unnoticed by its author.
    if any(
        "</noscript>" in frame.text.lower() for frame in document.iter_elements("iframe") if frame.closest("noscript")
    ):
        return _parse_in_steps(re.sub(r"(?i)(<noscript[^<>]*>\s*<)iframe", r"\1img", html))
    return document


def _parse_in_steps(html: str) -> Document:
    tags = html.count("<")
    if tags > 2 * MAX_ELEMENTS + _STEP_TAGS:
        raise _too_many_elements()
    end = 0
    for tags_read in range(_STEP_TAGS, tags, _STEP_TAGS):
        if step := _STEP.match(html, end):
            end = step.end()
            _parse_checked(html[:end], tags_read, tags)
    return _parse_checked(html, tags, tags)


def _parse_checked(html: str, tags_read: int, tags: int) -> Document:
    document = turbohtml.parse(html, positions=False, allow_declarative_shadow_roots=False)
    if tags_read > _ALWAYS_CHEAP_TAGS:
        if (elements := count_elements(document)) > MAX_ELEMENTS:
            raise _too_many_elements()
        if elements * tags > _MAX_STACK_WORK and len(document.select(_DEEP)) * tags > _MAX_STACK_WORK:
            raise PageTooComplex(f"The page nests its elements far more deeply than a browser shows. {_ADVICE}")
    return document


def _too_many_elements() -> PageTooComplex:
    return PageTooComplex(f"The page has more than {MAX_ELEMENTS:,} elements. {_ADVICE}")


def limit_depth(body: Element) -> None:
    """Unwrap the long chains that unclosed tags make, and keep the paragraphs, lists and tables that hang on them."""
    if count_elements(body) < _ALWAYS_CHEAP_TAGS and not body.xpath(_TOO_DEEP):
        return  # on a tree of the usual size, XPath tells this in a third of the time
    for top in body.select("body" + ">*" * (MAX_DEPTH - _KEPT_HEIGHT)):
        elements = list(top.iter_elements(include_self=True))
        height: dict[Element, int] = {}
        for element in reversed(elements):
            height[element] = 1 + max((height[child] for child in child_elements(element)), default=0)
        for element in elements:
            if height[element] > _KEPT_HEIGHT:
                if element.tag in BLOCK_TAGS:
                    element.insert_before(Element("div"))
                    element.insert_after(Element("div"))
                element.unwrap()
