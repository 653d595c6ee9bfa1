"""Write out the icons that state a fact: ticks and crosses in tables and lists, and the stars of a rating."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice

from turbohtml import Element, Node, Text

from webreach.extraction.html.css.declarations import hiding_means
from webreach.extraction.html.css.selectors import unescape
from webreach.extraction.html.dom import (
    ClassIndex,
    child_elements,
    element_after,
    element_before,
    has_words,
    is_little,
    lineage,
    names_of,
    parent_of,
    replace,
    text_of,
)
from webreach.extraction.html.prepare.widgets.shapes import CROSS, DASH, TICK, sign_drawn_by

RATING = re.compile(
    r"(?i)(?<![\d.,])(\d\d?(?:[.,]\d\d?)?)\d*(?: ?stars?\b| ?Sterne| ?étoiles| ?estrellas"
    r"| ?(?:/|out of|of|von|sur|de|su|van|z|из) ?(?:5|10)(?!\d))"
)

TAGS = ("svg", "i", "mat-icon", "ion-icon", "iconify-icon")
GENERATES_A_SIGN = re.compile(rb"""content:["'](?:[-+]["']|\?|\\(?:2[067]|d7|00d7|f0[05]))""")

_OTHER_ICONS = "span:empty,span[class*=material-],li img"
_ICONS_IN_TABLES = "img,td[class]:empty,div:empty"
_CELL = "td,th,[role=cell],[role=gridcell]"
_PLACES = f"a,button,nav,label,summary,pre,[role=button],[onclick],[aria-expanded],{_CELL}"
_NAMES = ("class", "data-icon", "data-lucide", "data-feather", "data-testid", "icon", "name")
_ICON_FILE = r"(?:^|/)(?!clear\.)([\w-]{1,30})(?:\.\w+)?\.(?:svg|png|gif|webp)(?:\?|$)"
_STYLE = r"(?:-?(?:circled?|square|mark|box|fill(?:ed)?|outlined?|solid|round(?:ed)?|line|bold|thick|alt|big|small"
_STYLE += r"|lg|sm|o|icon|svg|green|red|gr[ae]y|white|black|blue|\d+(?:px|x\d+)?))*+$"
_SIGNS = (
    (CROSS, r"(?:^|-)(?:(?:not-?|un)(?:included|available|supported|checked)|excluded|cross|times|close|cancel|clear"
            r"|xmark|no|false)|(?:^|(?:icon|circle|square|lucide|feather|bi|bx|fa|ph|ti|octicon|tabler)-)x"),
    (TICK, r"(?:^|-)(?:check(?:ed)?|tick|yes|done|ok|true|included|available|supported)"),
    (DASH, r"(?:^|-)(?:minus|dash|remove)"),
)  # fmt: skip
_GLYPHS = {  # the private ones are those of the commonest icon font
    **dict.fromkeys("✓✔✅☑\uf00c\uf058", TICK), **dict.fromkeys("✕✖✗✘×❌\uf00d\uf057", CROSS),
    "☐": "☐", "–": DASH, "—": DASH,
}  # fmt: skip
_STARS = r"(?i)stars?(?![a-z])|(?<![a-z])rating"
_NUMBERS = ("one", "two", "three", "four", "five")
_STARS_IN_CLASS = rf"(?:stars?|rating)(?:[-_]{{0,2}}([1-5])(?:[-_]?([05]))?|[-_ ]({'|'.join(_NUMBERS)}))(?!\S)"
_UNLIT = r"empty|(?<![a-z])(?:off|o|far|regular|outlined?|inactive|gr[ae]y)(?![a-z])"
_LIT = r"(?<![a-z])(?:full|fill(?:ed)?|on|fas|solid|active|checked)(?![a-z])"
_RATING_DATA = ("data-rating", "data-stars", "data-score")
RATED = ":is([aria-label],[title]):is([aria-label*='5'],[aria-label*=star i],[title*='5'],[title*=star i])," + ",".join(
    f"[{name}]" for name in _RATING_DATA
)
_ASKS_FOR_A_RATING = "button,label,select,input,[role=radio],[role=radiogroup],[role=slider],nav"
_MAX_LABEL_CHARS = 80
_MAX_LEVELS = 5
_MAX_STARS = 150
_MAX_CHILDREN = 16


def signs(body: Element, tagged: Mapping[str, list[Element]]) -> Iterator[tuple[Element, str]]:
    """Each icon that says yes or no, with its text. A tick before every item of a list is only a bullet."""
    icons = [icon for tag in TAGS for icon in tagged[tag]] + body.select(_OTHER_ICONS)
    for table in tagged["table"]:
        icons += () if table.matches("table *") else table.select(_ICONS_IN_TABLES)
    in_rows: dict[Element, None] = {}
    for icon in icons:
        if (place := icon.closest(_PLACES)) is None:
            in_rows[icon] = None
        elif place.tag == "a" or not place.matches(_CELL):
            continue  # it says what a click does
        elif not _holds_only(place, icon):
            if not _is_named_beside(icon):
                in_rows[icon] = None
        elif label := _label_of(icon):
            # A table is written with the labels of the others.
            if icon.tag == "svg" or (place.tag != "td" and (icon.tag != "img" or _sign_of(icon))):
                yield icon, label
        elif sign := _sign_of(icon):
            yield icon, sign
    found = _signs_among(in_rows)
    yield from ((icon, f" {found[icon]} ") for icon in _telling(found))


def _signs_among(icons: Iterable[Element]) -> dict[Element, str]:
    """Most icons are pictures that stand once. They are only read if a sign is repeated, or is in a list."""
    copies: defaultdict[str, list[Element]] = defaultdict(list)
    for icon in icons:
        if not icon.select_one("svg,i,span,g g g"):  # which also spares reading nested ones again and again
            copies[icon.html].append(icon)
    if not any((len(same) > 1 or same[0].closest("li,td")) and _sign_of(same[0]) for same in copies.values()):
        return {}
    return {icon: sign for same in copies.values() if (sign := _sign_of(same[0])) for icon in same}


def _telling(found: dict[Element, str]) -> dict[Element, None]:
    """The signs that stand at the same depth in one box as others, from which they set their rows apart."""
    alike: defaultdict[tuple[Element, int], list[Element]] = defaultdict(list)
    for icon in found:
        for level, box in enumerate(lineage(icon, _MAX_LEVELS)):
            alike[box, level].append(icon)
    telling: dict[Element, None] = {}
    in_columns: set[Element] = set()  # in a row with more signs than texts, as in a table made of boxes
    for (box, _), icons in sorted(alike.items(), key=lambda group: group[0][1]):
        is_list, kinds = box.tag in ("ul", "ol"), {found[icon] for icon in icons}
        if len(icons) < 2 or box.tag == "body":
            continue
        if 0 < len(list(islice(box.stripped_strings, len(icons)))) < len(icons):
            in_columns.update(icons)
        if TICK in kinds:
            tells = (len(kinds) > 1 and (is_list or len(icons) > 2)) or not in_columns.isdisjoint(icons)
        else:
            tells = is_list and kinds == {CROSS} and all(map(_text_led_by, icons))
        if tells:
            telling.update(dict.fromkeys(icons))
    return telling


def settle(widgets: list[Element]) -> None:
    """Each sign that is shown becomes plain text, inside the block that it leads, so that the two cannot be parted."""
    for icon in widgets:
        if icon.tag != "td" and (sign := icon.text).strip() in (TICK, CROSS, DASH):
            if sign[0] == " " and (text := _text_led_by(icon)) is not None:
                text.insert_before(Text(sign))
                icon.extract()
            else:
                replace(icon, Text(sign))


def write_generated(rules: Mapping[Element, str]) -> None:
    """The signs that a sheet's `content` puts in an empty cell, before lines of code, or before items that differ."""
    lists: defaultdict[Element | None, dict[Element, str]] = defaultdict(dict)
    for box, style in rules.items():
        content = re.search(r"""content:\s*["']([^"']*)""", style)
        glyph = unescape(content[1]).strip()[:1] if content and not hiding_means(style) else ""
        place = box.closest(f"{_PLACES},li")
        if place is None or (place.tag != "pre" and not is_little(place)):
            continue
        if place.tag == "pre":
            if glyph in ("+", "-"):
                box.attrs["data-diff"] = "add" if glyph == "+" else "remove"
        elif glyph in _GLYPHS and place.tag == "li" and not place.text.strip().startswith((TICK, CROSS)):
            lists[parent_of(place)][place] = _GLYPHS[glyph]
        elif glyph in _GLYPHS and place.matches(_CELL) and not has_words(place):
            box.append(Text(_GLYPHS[glyph]))
    for items in lists.values():
        if len(kinds := set(items.values())) > 1 or kinds == {CROSS}:
            for item, sign in items.items():
                if text := next((node for node in item.descendants if type(node) is Text and node.data.strip()), None):
                    text.insert_before(Text(f"{sign} "))


def _text_led_by(icon: Element) -> Node | None:
    """The text after an icon, if none stands before it in its row."""
    for box in lineage(icon, 2):
        if box.matches(_CELL) or any(any(node.stripped_strings) for node in islice(box.previous_siblings, 4)):
            break
        for sibling in islice(box.next_siblings, 3):
            for node in islice(chain([sibling], sibling.descendants), _MAX_CHILDREN):
                if type(node) is Text and (text := node.data.strip()):
                    return None if text in (TICK, CROSS, DASH) else node
    return None


def _holds_only(cell: Element, icon: Element) -> bool:
    return is_little(cell) and text_of(cell) == text_of(icon)


def _is_named_beside(icon: Element) -> bool:
    """Text for screen readers says more than a sign, and is kept if it is all that a cell holds."""
    cell, label = icon.closest("td"), element_after(icon) or element_before(icon)
    if cell is None or label is None or not re.search(r"sr-|hidden|reader", label.attr("class") or ""):
        return False
    return len(text_of(label)) <= 30 and _holds_only(cell, label)


def _label_of(icon: Element) -> str:
    label = icon.attr("aria-label") or icon.attr("alt") or icon.attr("title")
    if not label and icon.tag == "svg" and (title := icon.select_one("title,text")):
        label = title.text
    return (label or "").strip()[:_MAX_LABEL_CHARS]


def _sign_of(icon: Element) -> str | None:
    tag = icon.tag
    if tag == "img":
        file = re.search(_ICON_FILE, (icon.attr("data-src") or icon.attr("src") or "")[-80:])
        label, width = _label_of(icon), icon.attr("width") or ""
        is_picture = len(label) > 16 or (len(width) > 2 and width.isdecimal())
        return None if is_picture else _sign_named(f"{file[1] if file else ''} {label.replace(' ', '-')}")
    names = [*filter(None, map(icon.attr, _NAMES)), (icon.attr("aria-label") or "").replace(" ", "-")]
    if tag != "svg":
        if not (text := icon.text.strip()):
            return _sign_named(" ".join(names))
        return _sign_named(text) if tag == "mat-icon" or "material" in (icon.attr("class") or "") else None
    if use := icon.select_one("use"):
        names.append((use.attr("href") or use.attr("xlink:href") or "").rpartition("#")[2])
    return _sign_named(" ".join(names)) or sign_drawn_by(icon)


@lru_cache(maxsize=512)
def _sign_named(names: str) -> str | None:
    """A name ends in what it draws, and perhaps in a style: `fa-circle-check`, `CloseIcon`, `bi-x-lg`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_:]+", "-", names[:200]).lower().replace(" ", "\n")
    return next((sign for sign, name in _SIGNS if re.search(f"(?m)(?:{name}){_STYLE}", words)), None)


def ratings(boxes: list[Element]) -> Iterator[tuple[Element, str]]:
    """Each row of stars among the `RATED` boxes whose value is only in an attribute, with that value in words."""
    return _unsaid({box: rating for box in boxes if (rating := _rating_of(box))})


def rate_by_looks(classes: ClassIndex) -> None:
    """Write the ratings that only a class, the width of a bar, or the number of lit stars gives."""
    named = dict.fromkeys(classes.containing("star", _STARS) + classes.containing("rating", _STARS))
    if not 0 < len(named) <= _MAX_STARS:
        return  # in a long listing they cost more than they tell
    rows = {row for row, count in Counter(map(parent_of, named)).items() if row is not None and count == 5}
    found = {}
    for box in (*(box for box in named if box.parent not in rows), *rows):
        is_drawn = not box.closest("a") and is_little(box) and not has_words(box)  # a link is a filter or a teaser
        if is_drawn and (stars := _stars_shown(box, is_a_row=box in rows)):
            found[box] = f"Rating: {stars:g}/5", f"{stars:g}"
    for box, words in list(_unsaid(found)):
        # A figure beside the stars is more exact than they are.
        if not any(re.fullmatch(r"[0-5][.,]\d\d?", number) for number in _numbers_beside(parent_of(box) or box)):
            box.append(Text(words))


def _stars_shown(box: Element, *, is_a_row: bool) -> float | None:
    names = (box.attr("class") or "").lower()
    if stated := re.search(_STARS_IN_CLASS, names):
        return _NUMBERS.index(stated[3]) + 1 if stated[3] else min(float(f"{stated[1]}.{stated[2] or 0}"), 5)
    if not is_a_row:
        bar = box if box.attr("style") else box.select_one(":scope>[style]")
        width = re.fullmatch(r"width: ?(100|[2-9]\d(?:\.\d+)?) ?%;? ?", bar.attr("style") or "") if bar else None
        # A bar for each number of stars shows shares of the votes.
        if not width or any(re.search("(?<!side)bar|progress|histogram", names_of(each)) for each in lineage(box, 2)):
            return None
        return round(float(width[1]) / 20, 1)
    stars = [(star.attr("class") or "").lower() for star in child_elements(box)]
    around = next(filter(is_little, islice(lineage(box, 1), 1, None)), box)
    if len(stars) != 5 or around.select_one("[style*=width][style*='%']"):
        return None  # a second row, cut to a width, covers this one
    lit = [0.5 if "half" in star else float(not re.search(_UNLIT, star)) for star in stars]
    if min(lit) == 1:
        lit = [float(bool(re.search(_LIT, star))) for star in stars]
    return sum(lit) if lit == sorted(lit, reverse=True) else None


def _unsaid(found: dict[Element, tuple[str, str]]) -> Iterator[tuple[Element, str]]:
    siblings = Counter((box.parent, box.tag) for box in found)
    for box, (words, value) in found.items():
        parent = parent_of(box)
        is_inner = any(outer in found for outer in islice(box.ancestors, 3))
        if parent is None or is_inner or siblings[parent, box.tag] > 2 or box.closest(_ASKS_FOR_A_RATING):
            continue  # one of five stars to click
        if value not in _numbers_beside(parent):
            yield box, f" {words} "


def _numbers_beside(parent: Element) -> list[str]:
    """Those in the largest wrapper that holds only a line."""
    numbers = []
    for box in filter(is_little, lineage(parent, 2)):
        if len(texts := list(islice(box.stripped_strings, 6))) < 6:
            numbers = re.findall(r"\d+(?:[.,]\d+)?", " ".join(texts)[:200])
    return [*numbers, *(number.removesuffix(".0") for number in numbers)]


def _rating_of(box: Element) -> tuple[str, str] | None:
    label = box.attr("aria-label") or box.attr("title") or ""
    names = f"{label} {box.attr('class')} {box.attr('role')}".lower()
    if len(label) <= _MAX_LABEL_CHARS and (stated := RATING.search(label)):
        if not re.search(r"(?<![a-z])(?:stars?|rat(?:ed|ing)s?|stern|étoile|estrella|stelle)(?!t)|img$", names):
            return None
        if re.search(r"slide|page|step|\b(?:rate|give|filter|select)\b|(?:&|and) up", label.lower()):
            return None
        rating = re.sub(r"(?<=\.\d\d)\d+", "", label), stated[1]
    else:
        name = next((name for name in _RATING_DATA if box.attr(name)), "")
        value = re.fullmatch(r"([1-9](?:\.\d\d?)?)\d*", box.attr(name) or "") if name else None
        if not value or float(value[0]) > 10 or not re.search(r"star|rating", f"{name} {names}"):
            return None
        rating = f"Rating: {value[1]}", value[1]
    is_drawn = (
        box.tag != "img"
        and is_little(box)
        and (box.tag == "svg" or not re.search(r"[^\W_]", box.text.replace("star", "")))
    )
    return rating if is_drawn and not box.select_one("img[alt*=' '],input") else None
