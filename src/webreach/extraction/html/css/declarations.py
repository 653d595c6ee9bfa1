"""Whether a block of CSS declarations hides its element."""

import re
from typing import Literal, NamedTuple

from turbohtml import Element

from webreach.extraction.html.dom import lineage

Means = Literal["display", "visibility", "opacity", "font-size", "position", "clip", "height", "color"]
"""How an element is hidden, by the property that another rule would have to set in order to show it."""
Property = Means | Literal["text-decoration"]


class Hiding(NamedTuple):
    means: Means
    style: str = ""
    """The declarations that do it."""
    selector: str = ""
    opens: bool = False
    """Whether the style sheet shows it once a reader clicks, points or tabs."""


MAY_HIDE = re.compile(
    rb":(?:none(?<=display:none)|hidden(?<=ity:hidden)|collapse(?<=ity:collapse)"
    rb"|0(?<=city:0|size:0|font:0|ight:0|idth:0)(?<!line-height:0)(?<!right:0)(?<!min-width:0)(?!\.[2-9])"
    rb"|1px(?<=size:1px|font:1px|ight:1px|idth:1px)|\.[01](?<=city:..|size:..)"
    rb"|-\d\d(?:\d|r?em)|999\dpx|\d{5}px|rect\(|inset\(|scale\(0\)|opacity\(0|translate[xy]?\(-\d{4}"
    rb"|(?<=color:)(?<!-color:)(?:transparent|rgba\([\d,]+,0\)|(?:#fff|white)\w*;background))"
)
"""A quick first look at `compact` CSS. It starts with a literal, which the engine finds far sooner than a choice."""

_SINGLE_PROPERTIES = ("display", "visibility", "opacity", "text-decoration")  # the other means take several
_LOWER_CASE = bytes(range(256)).lower()
_LENGTH = re.compile(r"(-?(?:\d{1,9}\.?\d{0,9}|\.\d{1,9}))([a-z%]*)")
_PX_PER_UNIT = {"em": 16.0, "rem": 16.0, "pt": 1.33, "%": 0.16, "vw": 12.8, "vh": 8.0}
_COLOR_NAMES = {"#fff": "white", "#ffffff": "white", "rgb(255,255,255)": "white", "#000": "black", "#000000": "black"}


def compact(css: str) -> bytes:
    """In lower case and without white space, so that a declaration has one spelling."""
    return css.encode("ascii", "replace").translate(_LOWER_CASE, b" \t\n\r\f")


def without_comments(css: str) -> str:
    return re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", css)


def _values(style: str) -> dict[str, str]:
    pairs = [item.partition(":") for item in style.lower().split(";")]
    return {name.strip(): value.partition("!")[0].strip() for name, _, value in pairs}


def hiding_means(style: str) -> Means | None:
    """How a block of declarations hides its element, if it does."""
    if "/*" in style:
        style = without_comments(style)
    short = compact(style)
    if not MAY_HIDE.search(short) and not (b"color" in short and b"background" in short):
        return None
    values = _values(style)
    get = values.get
    if get("display") == "none" or get("content-visibility") == "hidden":
        return "display"
    if get("visibility") in ("hidden", "collapse"):
        return "visibility"
    if pixels(get("opacity")) < 0.05 or get("transform") == "scale(0)" or get("filter") == "opacity(0)":
        return "opacity"
    if pixels(get("font-size") or get("font")) <= 1 and not get("font-size", "").endswith(("vw", "vh")):
        return "font-size"
    if _is_off_screen(values):
        return "position"
    clip = get("clip") or get("clip-path")
    if clip and re.match(r"rect\(\s*(?:[01](?:px)?[\s,]*){4}\)|inset\(\s*(?:50|100)%\s*\)", clip):
        return "clip"
    if _has_no_room(values):
        return "height"
    return "color" if _has_no_contrast(values) else None


def strikes(style: str) -> bool:
    values = _values(style)
    return "line-through" in (values.get("text-decoration-line") or values.get("text-decoration") or "")


def is_important(style: str, means: Property) -> bool:
    if "!" not in style:
        return False
    name = means if means in _SINGLE_PROPERTIES else ""
    return any(name.encode() in item and item.endswith(b"!important") for item in compact(style).split(b";"))


def _is_off_screen(values: dict[str, str]) -> bool:
    if values.get("position") in ("absolute", "fixed", "relative"):
        for side in values.keys() & ("left", "top", "right"):
            offset = pixels(values[side])
            if values[side].endswith("%"):
                if offset <= -150:  # about ten times the size of its box
                    return True
            elif offset <= -999 or (side != "top" and 9990 <= offset < float("inf")):
                return True
    transform = values.get("transform")
    if transform and re.match(r"translate[xy]?\(\s*-(?:999\d|\d{5,})px", transform):  # a carousel moves less far
        return True
    return pixels(values.get("text-indent")) <= -999 or pixels(values.get("margin-left")) <= -2000


def _has_no_room(values: dict[str, str]) -> bool:
    if "hidden" not in (values.get("overflow"), values.get("overflow-y")):
        return False
    if any(name.startswith("padding-") for name in values):
        return False  # the old way to keep an aspect ratio
    sides = ("max-height",) if "flex" in values else ("height", "max-height", "width")  # a flex item grows from 1px
    return any(values.get(side) in ("0", "0px", "1px") for side in sides)


def _has_no_contrast(values: dict[str, str]) -> bool:
    color = _color(values.get("color"))
    if color in ("", "inherit", "initial", "unset", "revert"):
        return False
    if color == _color(values.get("background-color") or values.get("background")):
        return True
    return color == "transparent" and not any("background" in name for name in values)


def pixels(value: str | None) -> float:
    """Infinite for what is not a length."""
    length = _LENGTH.match(value) if value else None
    return float(length[1]) * _PX_PER_UNIT.get(length[2], 1) if length else float("inf")


def _color(value: str | None) -> str:
    value = "".join((value or "").lower().split())
    return "transparent" if value.startswith("rgba(") and value.endswith(",0)") else _COLOR_NAMES.get(value, value)


def paints(css: str) -> bool:
    """Whether a style sheet may set a background other than white."""
    return re.search(rb"@import|background[-a-z]*:(?!(?:#fff|#ffffff|white)[;}])", compact(css)) is not None


def is_white_on_white(element: Element) -> bool:
    """For a page whose style sheets paint nothing, where an element's ancestors tell what lies behind it."""
    if _color(_values(element.attr("style") or "").get("color")) != "white":
        return False
    for box in lineage(element, 50):
        values = _values(box.attr("style") or "")
        behind = box.attr("bgcolor") or next((values[name] for name in values if name.startswith("background")), None)
        if behind or "bg-" in (box.attr("class") or "") or box.attr("background"):
            return _color(behind) == "white"
    return True
