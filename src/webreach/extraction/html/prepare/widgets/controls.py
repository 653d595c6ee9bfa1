"""The form controls that hold content: a list of the subject's variants, a box of text, a field and a gauge."""

import re
from collections.abc import Iterator
from itertools import takewhile

from turbohtml import Element, Text

from webreach.extraction.html.dom import (
    element_after,
    element_before,
    is_little,
    is_small,
    lineage,
    names_of,
    parent_of,
    prose_of,
    text_of,
    type_of,
)
from webreach.extraction.markdown import squeeze

DATED_TAGS = ("time", "relative-time", "time-ago", "local-time", "abbr", "data")
TAGS = (*DATED_TAGS, "input", "meter", "progress")
GAUGES = "[role=meter],[role=progressbar]"

_VARIANT = (
    r"(?<![a-z])(?:sizes?|colou?rs?|variants?|variations?|versions?|releases?|editions?|models?|flavou?rs?|materials?"
    r"|finish|capacity|storage|length|weight|(?:super_)?attribute|options\[|größe|farbe|taille|couleur|talla|taglia)"
    r"(?![a-z])|options\[|サイズ|尺码|размер"
)
_SETTING = (
    r"sort|order.?by|countr|region|currenc|lang|locale|quantit|qty|archive|filter|search|theme|font|(?:page|text).?size"
    r"|per.?page|limit|budget|(?<![a-z])m(?:in|ax)(?![a-z])|(?:company|team|party).?size"
)
_PRICE = r"[$€£¥₹] ?\d|\d ?(?:[€£円元₽]|kr|zł|USD|EUR|GBP|CHF)"
_RANGE = r"(?i)\d\D{0,4}(?:-|–|to) ?[$€£¥₹]?\d[\d,. ]*[$€£¥₹k]?$|^(?:under|over|below|above|up to|less than)"
_SOLD_OUT = r"(?i)sold.?out|out of stock|unavailable|not available|ausverkauft|épuisé|agotado"
_VERSION = r"(?i)(?:v|version )?\d+\.(?:\d+|x)\b"
_PROMPT = r"(?i)\W*(?:(?:please|choose|select|pick|bitte|choisi\w+)\b|$)"
_NOT_SHOWN = ("hidden", "password", "checkbox", "radio", "submit", "button", "reset", "image", "file")
_MAX_VALUE_CHARS = 50
_MAX_LABEL_CHARS = 200
_MAX_CHOICES = 60
_MIN_TEXT_CHARS = 80
_MIN_SOURCE_CHARS = 200
_MAX_SOURCES = 3


def choices(selects: list[Element], labels: list[Element]) -> Iterator[tuple[Element, str]]:
    """Each list whose choices are the subject's, with those in one line."""
    by_id = {label.attr("for"): label for label in labels} if selects else {}
    forms = filter(None, {select.closest("form") for select in selects})
    enquiries = {form for form in forms if form.select_one("[type=email],textarea")}
    for select in selects:
        if line := _choices_of(select, by_id, enquiries):
            yield select, line


def _choices_of(select: Element, labels: dict[str | None, Element], enquiries: set[Element]) -> str | None:
    label = labels.get(select.attr("id") or "") or element_before(select) or select.closest("label")
    caption = next(label.stripped_strings, "")[:40] if label else ""
    own = " ".join(select.attr(name) or "" for name in ("name", "id", "aria-label"))
    names = f"{own} {caption}".lower()
    form = select.closest("form")
    if select.closest("nav,footer,noscript") or re.search(_SETTING, names):
        return None
    options = [option for option in select.select("option") if _is_a_choice(option)]
    texts = [text_of(option) or option.attr("label") or "" for option in options[:_MAX_CHOICES]]
    if len(texts) < 2:
        return None
    sells = form is not None and re.search(r"cart|basket", f"{form.attr('action')} {form.attr('class')}")
    is_variant = re.search(_VARIANT, f"{names} {select.attr('class')}".lower())
    priced = sum(bool(re.search(_PRICE, text) and not re.search(_RANGE, text)) for text in texts)
    is_telling = 2 * priced >= len(texts) or any(re.search(_SOLD_OUT, text) for text in texts)
    is_counting = all(text.rstrip("+").isdecimal() for text in texts)
    if not (is_variant or is_telling or (sells and not is_counting) or all(re.match(_VERSION, t) for t in texts)):
        return None
    if form in enquiries and not sells and not is_telling:
        return None  # it asks about the visitor
    more = f"; and {len(options) - len(texts):,} more" if len(options) > len(texts) else ""
    return f" {'; '.join(_described(options, texts))}{more} "


def _is_a_choice(option: Element) -> bool:
    is_offered = option.attr("value") != "" or option.attr("disabled") is not None
    text = option.text or option.attr("label") or ""
    return is_offered and not option.matches("[hidden],[style*=none]") and not re.match(_PROMPT, text)


def _described(options: list[Element], texts: list[str]) -> Iterator[str]:
    for option, text in zip(options, texts, strict=False):
        group = option.closest("optgroup[label]")
        if option.attr("disabled") is None:
            state = "" if option.attr("selected") is None else " (selected)"
        elif option.attr("selected") is not None and not option.attr("value"):
            continue  # a prompt
        else:
            state = "" if re.search(_SOLD_OUT, text) else " (unavailable)"
        yield f"{group.attr('label')}: {text}{state}" if group else text + state


def mark_unavailable(inputs: list[Element], labels: list[Element]) -> None:
    """Among radio buttons that can be chosen, one that cannot is only greyed."""
    radios = [each for each in inputs if each.attr("type") == "radio"]
    offered = {radio.attr("name") for radio in radios if radio.attr("disabled") is None}
    greyed = [radio for radio in radios if radio.attr("disabled") is not None and radio.attr("name") in offered]
    by_id = {label.attr("for"): label for label in labels} if greyed else {}
    for label in {by_id.get(radio.attr("id") or "") or radio.closest("label") for radio in greyed}:
        if label is not None and is_little(label) and label.text.strip() and not re.search(_SOLD_OUT, label.text):
            label.append(Text(" (unavailable)"))


def stated_by(element: Element) -> str:
    """For one of the `DATED_TAGS`."""
    return element.attr("datetime") or element.attr("value" if element.tag == "data" else "title") or ""


def value_of(element: Element) -> str | None:
    """What one of the `TAGS` or `GAUGES` shows, if only an attribute holds it."""
    if element.tag == "input":
        is_fixed = element.attr("readonly") is not None or element.attr("disabled") is not None
        if not is_fixed or type_of(element) in _NOT_SHOWN:
            return None
        is_for_sharing = any(re.search("share|embed", names_of(box)) for box in lineage(element, 1))
        return None if is_for_sharing else element.attr("value")
    if element.tag not in DATED_TAGS:
        return _reading_of(element) if is_little(element) else None
    # Empty elements also hold data for scripts, and hAtom's date of change for crawlers.
    if not 0 < len(stated := stated_by(element)) <= _MAX_VALUE_CHARS or element.has_class("updated"):
        return None
    if not is_little(element) or _words_in(element):
        return None
    return stated if element.tag != "data" or 0 < len(_words_near(element)) <= _MAX_LABEL_CHARS else None


def _reading_of(gauge: Element) -> str | None:
    """A bar at zero, or without a label, is a script's: it shows a download or a place in the page."""
    value = _number(gauge.attr("value") or gauge.attr("aria-valuenow"))
    most = _number(gauge.attr("max") or gauge.attr("aria-valuemax") or ("1" if gauge.attr("value") else "100"))
    if not value or (value == "0" and "meter" not in (gauge.tag, gauge.attr("role"))):
        return None
    beside = _words_near(gauge)
    label = "" if 0 < len(beside) <= _MAX_LABEL_CHARS else gauge.attr("aria-label") or gauge.attr("title")
    is_written = any(map(str.isdigit, _words_in(gauge))) or (value in re.findall(r"[\d.]+", beside) and not label)
    if is_written or (label is None and gauge.tag != "meter"):
        return None
    reading = gauge.attr("aria-valuetext") or (f"{value}%" if most == "100" else f"{value}/{most}")
    return f"{label or ''} {reading}"


def _words_near(element: Element) -> str:
    near = takewhile(lambda box: is_small(box, 12) and is_little(box), lineage(element, 2))
    return next(filter(None, map(_words_in, near)), "")


def _words_in(box: Element) -> str:
    """Text for screen readers would pass for the value, and then be hidden."""
    text = box.text
    for unseen in box.select(".sr-only,.visually-hidden"):
        text = text.replace(unseen.text, "", 1)
    return squeeze(text)


def _number(text: str | None) -> str:
    return f"{float(text):.2f}".rstrip("0").rstrip(".") if text and re.fullmatch(r"-?\d{0,12}\.?\d{1,20}", text) else ""


def show_text_boxes(body: Element, boxes: list[Element], scripts: list[Element], hidden: set[Element]) -> None:
    """Make a block of each `textarea` that holds more than a prompt."""
    sources_left = _MAX_SOURCES
    for box in boxes:
        text = box.text.strip()
        if box.attr("readonly") is None and re.search(r"\{%|<%|^<.*\{\{", text):
            continue  # a script's template
        is_content = len(text) >= _MIN_TEXT_CHARS or "\n" in text or (text and box.attr("readonly") is not None)
        if not is_content or _is_drawn_beside(box, text):
            continue
        if box not in hidden:
            box.tag = "pre"
        elif len(text) > _MIN_SOURCE_CHARS and sources_left:
            sources_left -= 1
            if _is_the_pages_source(body, box, text, scripts):
                box.insert_before(Element("pre", None, list(box)))


def _is_drawn_beside(box: Element, text: str) -> bool:
    """An editor shows the text again, in colours."""
    line = text.partition("\n")[0][:80]
    return any(
        twin and twin.tag != "textarea" and line in twin.text for twin in (element_before(box), element_after(box))
    )


def _is_the_pages_source(body: Element, box: Element, text: str, scripts: list[Element]) -> bool:
    """Whether a script that names the hidden box makes the page out of its text."""
    parent = parent_of(box)
    if parent is None or text[0] in "<{[" or len(parent.text.strip()) > len(text) or box.closest("form"):
        return False
    names = [name for each in lineage(box, 1) if (name := each.attr("id"))]
    if not any(re.search(rf"""["'#]{re.escape(name)}["']""", script.text) for name in names for script in scripts):
        return False
    return len(prose_of(body, 2 * len(text))) < 2 * len(text)
