"""Join a price whose cents are set apart, small or raised, in place of a decimal point."""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element, Node, Text

from webreach.extraction.html.dom import ClassIndex, is_small, lineage, names_of

_CURRENCY = r"(?:[$€£¥₹₽₺₩₪₱]|\b(?:USD|EUR|GBP|CHF|kr|zł|Kč|lei)(?![a-zA-Z]))"
_CENTS = rf"([.,]?) ?(\d\d)( ?{_CURRENCY}?\*?)"
_WHOLE = rf"({_CURRENCY} ?)?(?<![\d.,])(\d{{1,3}}(?:[.,' ]\d{{3}})+|\d{{1,7}}) ?([.,]?)( ?{_CURRENCY})?$"
_CENTS_CLASS = r"(?:(?<![A-Za-z])(?:cents|pence|fraction|decimals?|minor|sup(?:er)?)|Cents|Fraction|Decimals?)(?![a-z])"
_PRICE = r"price|amount|cost|money|preis|prix"
_NEAR_NODES = 6


def join_cents(root: Element, classes: ClassIndex) -> None:
    parts = list(root.iter_elements("sup"))
    prices = classes.containing("price", "")
    for word in ("cents", "fraction", "decimal", "pence", "minor", "sup") if prices else ("cents", "fraction"):
        parts += classes.containing(word, _CENTS_CLASS)
    # With no name of their own, they are known as the last of a price's parts: sign, whole number, cents.
    for price in prices:
        if 1 < len(price) < 8 and re.fullmatch(rf"{_CURRENCY} ?\d+ \d\d", " ".join(islice(price.stripped_strings, 4))):
            parts += price.select(":scope>:is(span,small):last-child:not([class])")
    for part in parts:
        if is_small(part, 4) and (cents := re.fullmatch(_CENTS, part.text.strip())) and not part.select_one("a"):
            _join(part, cents)


def _join(part: Element, cents: re.Match[str]) -> None:
    before = list(islice(_texts_before(part), 3))[::-1]
    whole = re.search(_WHOLE, " ".join(text.data.strip()[-30:] for text in before).replace("\xa0", " "))
    if whole is None or part.closest("pre,code"):
        return
    after = "".join(node.text[:9] for node in islice(part.next_siblings, 2)).strip()
    has_currency = whole[1] or whole[4] or cents[3].strip("*") or re.match(rf"{_CURRENCY}(?! ?\d)", after)
    if not has_currency and not any(re.search(_PRICE, names_of(box)) for box in lineage(part, 2)):
        return
    point = whole[3] or cents[1] or ("," if "." in whole[2] else ".")
    for text in reversed(before):  # back to the last digit, over a point or a sign
        kept = re.sub(r"\D*+$", "", text.data[-30:])
        text.data = text.data[:-30] + kept
        if kept:
            text.data += f"{point}{cents[2]}{whole[4] or ''}{cents[3]}"
            break
    part.clear()


def _texts_before(part: Element) -> Iterator[Text]:
    """The nearest first, as far as a line break or a large box."""
    for box in lineage(part, 2):
        for sibling in islice(box.previous_siblings, _NEAR_NODES):
            nodes: list[Node] = [sibling, *islice(sibling.descendants, 2 * _NEAR_NODES)]
            if len(nodes) > 2 * _NEAR_NODES or (type(sibling) is Element and sibling.tag in ("br", "td", "li", "p")):
                return
            yield from (node for node in reversed(nodes) if type(node) is Text and node.data.strip())
