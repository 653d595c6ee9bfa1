"""Put into words what a page shows by other means: icons, frames, controls, diagrams and lines through text."""

import re
from collections.abc import Container, Iterable, Mapping
from itertools import chain, takewhile

from turbohtml import Element, Text

from webreach.extraction.html.css.declarations import hiding_means, strikes
from webreach.extraction.html.dom import ClassIndex, lineage, names_of, select_each, text_of
from webreach.extraction.html.prepare.widgets import controls, frames, icons

TAGS = (*frames.TAGS, *icons.TAGS, *controls.TAGS, "text", "foreignobject", "label")
LAYS_OUT = re.compile(rb"display:(?:table-(?:row|cell|head)|(?:inline-)?(?:flex|grid))")

_LAYOUT = r"display: ?(?:table-[\w-]+|(?:inline-)?(?:flex|grid))|grid-template-columns:[^;]{1,80}"
_STRUCK_CLASSES = ("line-through", "!line-through", "text-decoration-line-through", "text-line-through")
# These name a price that no longer holds, and leave the line to a linked sheet.
_FORMER_PRICE = (
    r"(?i)^(?!.*(?:\bno|not|has|with)[-_])(?:.*(?:strike[-_]?(?:through|out|d)?|(?<![a-z])(?:old|was)[-_]?price"
    r"|price(?:[-_]{0,2}|.*--)(?:old|was|compare)|compare[-_]?(?:at[-_]?)?price|compare[-_]?at|crossed(?:[-_]?out)?))$"
)
_ONE_PRICE = r"(?=.*(?:[$€£¥₹円元₽₩₺]|zł|Kč|\bkr|Ft|lei|руб|CHF|,-)|.*\d[.,]\d\d\b)[^\d%]{0,20}\d[\d., ]*[^\d%]{0,8}"
_NOT_DRAWN = "defs,symbol,mask,clipPath,pattern,switch>:not(:first-child),[display=none],[font-size='0']"
_PRESENTATION = ("visibility", "opacity")
_MAX_SVG_DEPTH = 12


def fill(body: Element, tagged: Mapping[str, list[Element]]) -> list[Element]:
    """Give each widget its words, and return them all. They keep their tags, by which style sheets may hide them."""
    only_frames = tagged["frame"] + [frame for frame in tagged["iframe"] if frame.parent == body]
    if only_frames and not tagged["script"] and not body.text.strip():
        frames.link_frames(only_frames)
    rated, gauges = select_each(body, icons.RATED, controls.GAUGES)
    lists = controls.choices(tagged["select"], tagged["label"])
    words = chain(lists, icons.signs(body, tagged), icons.ratings(rated))
    contents = {widget: Text(text) for widget, text in words} | dict(frames.embeds(tagged))
    for select in tagged["select"]:
        select.clear()  # now, as a list of countries has more elements than most articles
    for widget, content in contents.items():
        widget.clear()
        widget.append(content)
    controls.mark_unavailable(tagged["input"], tagged["label"])
    filled = list(contents | dict.fromkeys(frame for frame in tagged["iframe"] if frame.select_one("*")))
    for element in dict.fromkeys(chain(*(tagged[tag] for tag in controls.TAGS), gauges)):
        if element not in contents and (value := controls.value_of(element)):
            element.append(Text(f" {value} "))
            if element.tag == "input":  # the others are written under their own tags
                filled.append(element)
    return filled


def reveal(
    body: Element, filled: list[Element], tagged: Mapping[str, list[Element]], hidden: Container[Element]
) -> None:
    """Give the widgets that have words an ordinary tag. `hidden` is what the style sheets hide."""
    for widget in filled:
        if widget.tag in (*frames.TAGS, "script"):
            widget.tag = "span" if widget.closest("p") else "div"
        elif widget.tag not in ("td", "a", "div", "p", "li"):
            widget.tag = "span"
    unseen = {box for box in tagged["textarea"] if box in hidden or _hides_itself(box)}
    controls.show_text_boxes(body, tagged["textarea"], tagged["script"], unseen)
    if labels := tagged["text"] + tagged["foreignObject"]:
        _write_diagrams(dict.fromkeys(label.closest("svg:not(svg *)") for label in labels), hidden)


def _hides_itself(element: Element) -> bool:
    """A drawing may give each property as an attribute."""
    style = "".join(f"{name}:{value};" for name in _PRESENTATION if (value := element.attr(name)))
    is_marked = element.matches("[hidden],.hidden,.d-none,.sr-only,.visually-hidden")
    return is_marked or hiding_means(style + (element.attr("style") or "")) is not None


def _write_diagrams(drawings: Iterable[Element | None], hidden: Container[Element]) -> None:
    for drawing in filter(None, drawings):
        names = f"{names_of(drawing)} {drawing.attr('aria-label')}".lower()
        if drawing.closest("a,button,[aria-hidden=true]") or re.search(r"logo|icon|avatar|badge", names):
            continue
        labels = []
        for label in drawing.select(":is(text,foreignObject):not(foreignObject *,text *)"):
            boxes = takewhile(drawing.__ne__, lineage(label, _MAX_SVG_DEPTH))
            if not label.closest(_NOT_DRAWN) and not any(box in hidden or _hides_itself(box) for box in boxes):
                labels.append(_words_of(label, hidden))
        labels = list(filter(None, labels))
        if len(labels) > 1 and sum(len(re.findall(r"[^\W\d]", label)) for label in labels) > 8:
            drawing.clear()
            drawing.append(Text(f"Diagram labels: {'; '.join(labels)}"))
            drawing.tag = "div"


def _words_of(label: Element, hidden: Container[Element]) -> str:
    for part in label.select("*"):
        if part.tag in ("title", "desc", "style", "script") or part in hidden or _hides_itself(part):
            part.extract()
        elif part.matches("br,p,div,li,td,tspan[x],tspan[dy]"):
            part.insert_before(Text(" "))
    return text_of(label)


def note_layout(by_sheets: Mapping[Element, str]) -> None:
    """Tables are rebuilt, and fields parted, from `style` attributes, long after the sheets are gone."""
    for box, declarations in by_sheets.items():
        if box.tag not in ("tr", "td", "th", "thead", "tbody") and not box.attr("style"):
            box.attrs["style"] = ";".join(re.findall(_LAYOUT, declarations))


def strike_out(body: Element, classes: ClassIndex, by_sheets: Iterable[Element]) -> None:
    """Mark the text that a style draws a line through, or an old price would read as the price."""
    styled = [each for each in body.select("[style*=line-through i]") if strikes(each.attr("style") or "")]
    named = chain.from_iterable(classes.containing(part, _FORMER_PRICE) for part in ("strike", "price", "compare"))
    prices = [each for each in named if len(text := text_of(each)) < 40 and re.fullmatch(_ONE_PRICE, text)]
    for element in dict.fromkeys(chain(styled, classes.named(_STRUCK_CLASSES), by_sheets, prices)):
        for part in element.select("td,th,li") if element.matches("table,tbody,tr,ul,ol") else [element]:
            if len(part) and not part.closest("s,del,strike,pre"):
                part.wrap_children(Element("s"))
