"""The style sheets that a desktop screen applies to a page, in the order of the cascade."""

import re
from collections.abc import Iterator, Mapping

from turbohtml import Document, Element

from webreach.extract.html.declarations import without_comments
from webreach.extract.html.links import absolute
from webreach.extract.html.rules import Sheet, applies_on_desktop, is_supported

_MAX_IMPORT_DEPTH = 8
_MAX_PREAMBLE_CHARS = 50_000
_STATEMENT = r"""(?i)\s*+(?:<!--\s*+)?@(import|charset|layer)((?:"[^"]*+"|'[^']*+'|\([^()]*+\)|[^;{"'])*+)(?:;|\Z)"""
_IMPORT = (
    r"""(?is)\s*(?:url\(\s*)?(?:"([^"]*)"|'([^']*)'|([^\s)]*))\s*\)?\s*"""
    r"(layer(?:\(([\w\s.-]*)\))?)?\s*(?:supports(\((?:[^()]|\([^()]*\))*\)))?(.*)"
)


def applying(root: Document | Element) -> list[Element]:
    """The `style` and `link` elements that style a page on a desktop screen."""
    return list(filter(_applies, root.select("style,link[rel~=stylesheet i],link[as=style]")))


def in_cascade_order(
    elements: list[Element], page_url: str | None, given: Mapping[str, str]
) -> tuple[list[Sheet], tuple[str, ...]]:
    """The page's own sheets among the `given` ones, and the URLs of those that are missing."""
    sheets: list[Sheet] = []
    seen: dict[str, None] = {}

    # From last to first, as a sheet that is linked twice counts where it is last.
    def add(css: str, url: str | None, layers: str, depth: int) -> None:
        sheets.append(Sheet(layers + css, is_linked=depth > 0))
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


def _applies(element: Element) -> bool:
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


def _imports(css: str) -> Iterator[tuple[str, str]]:
    """Each import that applies: its address, and the opening of the layer that it goes into."""
    css, at = without_comments(css[:_MAX_PREAMBLE_CHARS]), 0
    while statement := re.compile(_STATEMENT).match(css, at):
        at = statement.end()
        if statement[1].lower() == "import" and (parts := re.match(_IMPORT, statement[2])):
            reference = parts[1] or parts[2] or parts[3]
            if reference and is_supported(parts[6] or "") and applies_on_desktop(parts[7]):
                yield reference, f"@layer {parts[5] or ''}{{" if parts[4] else ""
