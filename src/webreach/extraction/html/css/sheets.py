"""A page's style sheets: those that a desktop screen applies, what they hide, and whether to read the linked ones."""

import re
from collections.abc import Container, Iterator, Mapping

from turbohtml import Document, Element

from webreach.extraction.html.css import states
from webreach.extraction.html.css.cascade import Cascade
from webreach.extraction.html.css.declarations import Hiding, without_comments
from webreach.extraction.html.css.rules import StyleSheet, applies_on_desktop, is_supported
from webreach.extraction.html.dom import ClassIndex
from webreach.extraction.html.links import absolute

_MAX_IMPORT_DEPTH = 8
_MAX_PREAMBLE_CHARS = 50_000
_MAX_SEARCHED_CHARS = 6000
_STATEMENT = r"""(?i)\s*+(?:<!--\s*+)?@(import|charset|layer)((?:"[^"]*+"|'[^']*+'|\([^()]*+\)|[^;{"'])*+)(?:;|\Z)"""
_IMPORT = (
    r"""(?is)\s*(?:url\(\s*)?(?:"([^"]*)"|'([^']*)'|([^\s)]*))\s*\)?\s*"""
    r"(layer(?:\(([\w\s.-]*)\))?)?\s*(?:supports(\((?:[^()]|\([^()]*\))*\)))?(.*)"
)


class Styling:
    def __init__(self, root: Document | Element, base_url: str | None, linked: Mapping[str, str] | None) -> None:
        """`linked` is the CSS, by URL, of the linked sheets that were read."""
        self._elements = list(filter(_applies, root.select("style,link[rel~=stylesheet i],link[as=style]")))
        self._base_url, self._linked = base_url, linked
        self.sheets = [StyleSheet(element.text) for element in self._elements if element.tag == "style"]
        self._missing: tuple[str, ...] = ()
        if linked is not None:
            self.sheets, self._missing = _in_cascade_order(self._elements, base_url, linked)
        self._cascade: Cascade | None = None

    def hidden(self, body: Element, classes: ClassIndex, ids: Container[str]) -> dict[Element, Hiding]:
        if not self.sheets:
            return {}
        self._cascade = Cascade(self.sheets, body, classes, ids)
        return self._cascade.hidden(states.doubtful(body) if self._linked else ())

    def struck(self) -> list[Element]:
        """What the sheets draw a line through. Ask after `hidden`."""
        return self._cascade.struck() if self._cascade else []

    def declared(self, declaration: re.Pattern[bytes], *, is_generated: bool = False) -> dict[Element, str]:
        """Ask after `hidden`. Large sheets are not searched: they cost much, and their classes have telling names."""
        if self._cascade is None or sum(len(sheet.css) for sheet in self.sheets) > _MAX_SEARCHED_CHARS:
            return {}
        return self._cascade.declared(declaration, is_generated=is_generated)

    def wanted(self, body: Element, settled: Container[Element]) -> tuple[str, ...]:
        """The URLs of the sheets that could tell whether all the text that is still in the page is shown.

        What is `settled` is known to be hidden, and was kept because it opens.
        """
        if self._linked is not None:
            return self._missing
        has_links = any(element.tag == "link" for element in self._elements)
        if not has_links and not any("@import" in sheet.css for sheet in self.sheets):
            return ()
        if all(element in settled or self._is_settled(element) for element in states.in_a_state(body)):
            return ()
        return _in_cascade_order(self._elements, self._base_url, {})[1]

    def _is_settled(self, element: Element) -> bool:
        """A rule for every badge does not tell whether the one for "Sold out" is shown."""
        if element.matches("[style*=display i],[style*=visibility i],[role=tab]"):
            return True
        return self._cascade is not None and any(
            map(states.names_a_state, self._cascade.selectors_that_display(element))
        )


def _applies(element: Element) -> bool:
    """Whether a `style` or `link` element styles the page on a desktop screen."""
    media = element.attr("media")
    if element.tag == "link":
        rel = (element.attr("rel") or "").lower().split()
        # To load a sheet without blocking, a page preloads it or links it for print, and switches it on when it is in.
        on_load = element.attr("onload") or ""
        is_on = ("stylesheet" in rel or "stylesheet" in on_load) and element.attr("disabled") is None
        if not is_on or "alternate" in rel or not (element.attr("href") or "").strip():
            return False
        if "media" in on_load.lower():
            media = None
    if (element.attr("type") or "text/css").lower().partition(";")[0].strip() != "text/css":
        return False
    # One in a template styles that shadow tree alone.
    place = element.closest("html,noscript,template")
    return place is not None and place.tag == "html" and (not media or applies_on_desktop(media))


def _in_cascade_order(
    elements: list[Element], page_url: str | None, given: Mapping[str, str]
) -> tuple[list[StyleSheet], tuple[str, ...]]:
    """The page's own sheets among the `given` ones, and the URLs of those that are missing."""
    sheets: list[StyleSheet] = []
    seen: dict[str, None] = {}

    # From last to first, as a sheet that is linked twice counts where it is last.
    def add(css: str, url: str | None, layers: str, depth: int) -> None:
        sheets.append(StyleSheet(layers + css, is_linked=depth > 0))
        if depth < _MAX_IMPORT_DEPTH:
            for reference, layer in reversed(list(_imports(css))):
                follow(reference, url, layers + layer, depth + 1)

    def follow(reference: str, base_url: str | None, layers: str, depth: int) -> None:
        url = (absolute(reference, base_url) or "").partition("#")[0]
        if url.startswith(("http://", "https://")) and url not in seen:
            seen[url] = None
            if url in given:
                add(given[url].removeprefix("\ufeff"), url, layers, depth)

    for element in reversed(elements):
        if element.tag == "style":
            add(element.text, page_url, "", 0)
        else:
            follow(element.attr("href") or "", page_url, "", 1)
    return sheets[::-1], tuple(url for url in reversed(seen) if url not in given)


def _imports(css: str) -> Iterator[tuple[str, str]]:
    """Each import that applies: its address, and the opening of the layer that it goes into."""
    css, at = without_comments(css[:_MAX_PREAMBLE_CHARS]), 0
    while statement := re.compile(_STATEMENT).match(css, at):
        at = statement.end()
        if statement[1].lower() == "import" and (parts := re.match(_IMPORT, statement[2])):
            reference = parts[1] or parts[2] or parts[3]
            if reference and is_supported(parts[6] or "") and applies_on_desktop(parts[7]):
                yield reference, f"@layer {parts[5] or ''}{{" if parts[4] else ""
