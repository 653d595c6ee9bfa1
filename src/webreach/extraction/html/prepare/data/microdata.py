"""Read microdata and a product's meta tags into the shape of JSON-LD."""

import re
from typing import Any

from turbohtml import Document, Element

from webreach.extraction.html.dom import parent_of
from webreach.extraction.html.prepare.data.json_ld import JsonLd

_MAX_PROPERTIES = 3000
_MAX_VALUE_CHARS = 2000
_ONLY_ABOUT_TEXT = r"Web(?!App)|Site|WP|List|Article|Blog|Creative|Person|Image|Comment|(?<!Job)Posting|Counter|Page"
_WITH_LONG_TEXT = ("articleBody", "text", "description", "reviewBody", "mainContentOfPage", "mainEntityOfPage")


def read_microdata(document: Document) -> JsonLd:
    """The items that are no property of another one."""
    kinds = {scope: scope.attr("itemtype") or "" for scope in document.select("[itemtype]")[:_MAX_PROPERTIES]}
    wanted = {kind for kind in set(kinds.values()) if not re.search(_ONLY_ABOUT_TEXT, kind[:200])}
    if not wanted:
        return ()
    items: dict[Element, dict[str, Any]] = {
        scope: {"@type": kind.strip().rstrip("/").rpartition("/")[2]} for scope, kind in kinds.items()
    }
    parts = set()
    for element in document.select("[itemprop]")[:_MAX_PROPERTIES]:
        scope = (parent_of(element) or element).closest("[itemscope],[itemtype]")
        if scope is None or scope == element or scope not in items:
            continue
        for name in (element.attr("itemprop") or "").split()[:4]:
            if element in items and name not in ("mainEntity", "mainContentOfPage", "about"):
                parts.add(element)
            if kinds[scope] in wanted and name not in _WITH_LONG_TEXT and name != "@type":
                items[scope].setdefault(name, []).append(items.get(element) or _value(element, name))
    return tuple(item for scope, item in items.items() if scope not in parts)


def _value(element: Element, name: str) -> str:
    value = element.attr("content") or element.attr("datetime") or element.attr("value")
    if not value and (element.tag == "link" or name in ("url", "availability", "telephone", "email")):
        value = (element.attr("href") or "").removeprefix("tel:")
    if not value and element.select_one("[itemprop]") is None:
        value = element.text
    return (value or "")[:_MAX_VALUE_CHARS]


def product_in_meta(meta: dict[str, str]) -> dict[str, Any] | None:
    def stated(name: str) -> str | None:
        return meta.get(f"product:{name}") or meta.get(f"og:{name}")

    offer = {
        "price": stated("sale_price:amount") or stated("price:amount"),
        "priceCurrency": stated("price:currency"),
        "availability": stated("availability"),
    }
    return {"@type": "Product", "offers": offer} if offer["price"] or offer["availability"] else None
