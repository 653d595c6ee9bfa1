"""Find consent walls. They are set aside, not deleted: the full view puts back those that a browser shows."""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element

from webreach.extraction.html.dom import CHROME, CONTENT, ClassIndex, lazy_children, lineage, names_of

_NAME = r"(?i)cookie|consent|gdpr|(?<![a-z])cmp(?:box|-?container|-?ui)"
_OVERLAY = r"banner|notice|bar|wall|popup|overlay|modal|dialog"
_COOKIE_WORDS = ("cookie", "куки", "クッキー", "쿠키", "çerez", "تعريف الارتباط", "کوکی")
_PRIVACY_WORDS = (
    "consent", "privacy", "datenschutz", "einwilligung", "confidentialit", "privacidad", "partners", "隐私",
)  # fmt: skip
_TOPIC_WORDS = _COOKIE_WORDS + _PRIVACY_WORDS
_AGREEMENTS = (
    "ok", "accept", "agree", "i accept", "i agree", "i understand", "allow", "got it", "yes", "alle", "akzeptier",
    "zustimm", "einverstanden", "verstanden", "tout accept", "j'accept", "acept", "aceit", "accett", "akcept",
    "zgadzam", "kabul", "приня", "приним", "соглас", "понятно", "хорошо", "同意", "接受", "全部接受", "すべて", "承諾",
    "reject", "decline", "동의", "موافق", "أوافق", "قبول",
)  # fmt: skip
_BUTTONS = "button,[role=button],input[type=button],input[type=submit]"
_MAX_LABEL_CHARS = 40
_MIN_UNNAMED_BYTES = 80  # bytes, since a sentence takes about as many in any script
_MAX_UNNAMED_BYTES = 3000
_MAX_TRIED = 200
_MAX_LAYER_ELEMENTS = 40
_MIN_PAGE_CHARS = 100
_MAX_NOTICE_CHARS = 400
_LAYER_TAGS = ("div", "section", "aside", "form", "dialog")
_FIXED = r"(?i)position:\s*fixed"
_OWN_USE = r"(?i)\b(?:we use|site uses)(?: \w+){0,3} cookies"


def find_walls(body: Element, classes: ClassIndex, ids: dict[str, Element], dialogs: list[Element]) -> list[Element]:
    named = [e for part in ("cookie", "consent", "gdpr", "cmp") for e in classes.containing(part, _NAME)]
    all_ids = " ".join(ids).lower()
    for part in ("cookie", "consent", "gdpr", "cmpbox", "didomi"):
        if part in all_ids:
            named += [element for name, element in ids.items() if part in name.lower()]
    has_landmark = bool(named) and body.select_one("main,article,h1") is not None
    candidates = [
        *(box for box in dialogs[:_MAX_TRIED] if _is_a_consent_dialog(box)),
        *(box for box in list(dict.fromkeys(named))[:_MAX_TRIED] if _is_a_named_wall(box, has_landmark)),
        *_unnamed_walls(body),
    ]
    walls = {box: None for box in candidates if not box.select_one("main,article,pre") and _mentions(box, _TOPIC_WORDS)}
    walls.update(dict.fromkeys(_layers_over_the_page(body)))
    return [wall for wall in walls if not any(box in walls for box in wall.ancestors)]


def _mentions(box: Element, words: tuple[str, ...]) -> bool:
    return any(map(box.text[:5000].lower().__contains__, words))


def _is_a_consent_dialog(box: Element) -> bool:
    if _mentions(box, _COOKIE_WORDS) and (_mentions(box, _PRIVACY_WORDS) or re.search(_NAME, names_of(box))):
        return True
    return any(map(_agrees, islice(box.iter_elements(("button", "a")), _MAX_TRIED)))


def _is_a_named_wall(box: Element, has_landmark: bool) -> bool:
    # A page about cookies has sections of that name too, but they offer no choice or lie inside its content.
    if box.closest(CONTENT) and not re.search(_OVERLAY, names_of(box)):
        return False
    # Sites also put a class such as `cookies-not-set` on the wrapper of everything.
    if box.select_one("h1") or (not has_landmark and len(box.select("a[href]")) > 15):
        return False
    has_button = box.select_one(f"{_BUTTONS},a[class*=accept i],a[id*=accept i]") is not None
    if has_button or any(map(_agrees, islice(box.iter_elements("a"), 10))):
        return True
    # Some notices only inform.
    is_notice = box.tag != "section" and re.search(_OVERLAY, names_of(box)) and len(box.text) < _MAX_NOTICE_CHARS
    return bool(is_notice and re.search(_OWN_USE, box.text))


def _layers_over_the_page(body: Element) -> Iterator[Element]:
    """Small children of `body` that ask for consent. They may have any markup, as the page itself lies elsewhere."""
    for box in islice(lazy_children(body), _MAX_TRIED):
        if type(box) is not Element or box.tag not in _LAYER_TAGS or not _asks_for_consent(box):
            continue
        titles = [title for title in body.select("h1")[:_MAX_TRIED] if box not in title.ancestors]
        if not titles or any(_mentions(title, _TOPIC_WORDS) for title in titles):
            continue
        paragraphs = (p for p in islice(body.iter_elements("p"), _MAX_TRIED) if box not in p.ancestors)
        if sum(len(p.text) for p in paragraphs if not p.closest(CHROME)) >= _MIN_PAGE_CHARS:
            yield box


def _asks_for_consent(box: Element) -> bool:
    if box.select_one("p") is None:
        return False
    inside = list(islice(box.iter_elements(), _MAX_LAYER_ELEMENTS))
    if len(inside) == _MAX_LAYER_ELEMENTS or len(text := box.text.lower()) > _MAX_UNNAMED_BYTES:
        return False
    if sum(map(text.__contains__, _TOPIC_WORDS)) < 2 or box.select_one("pre,code,table"):
        return False
    names = names_of(box)
    if (re.search(_NAME, names) and re.search(_OVERLAY, names)) or re.search(_FIXED, box.attr("style") or ""):
        return True
    return any(map(_agrees, box.select(f"{_BUTTONS},a[href='#'],[class*=btn],[class*=button]")))


def _agrees(control: Element) -> bool:
    label = control.text.strip() or control.attr("value") or ""
    return len(label) < _MAX_LABEL_CHARS and label.lower().startswith(_AGREEMENTS)


def _unnamed_walls(body: Element) -> Iterator[Element]:
    """The smallest box around a button that agrees and a few sentences about cookies."""
    for button in filter(_agrees, body.select("button,a[href='#']")[:_MAX_TRIED]):
        for box in lineage(button, 3):
            if (
                box == body
                or (size := len(box.text.strip().encode(errors="replace"))) > _MAX_UNNAMED_BYTES
                or box.select_one("h1,table,code")
            ):
                break
            if size > _MIN_UNNAMED_BYTES and _mentions(box, _COOKIE_WORDS):
                # Inside the content, one button is more likely a player's or a form's.
                if not box.closest(CONTENT) or len(box.select(_BUTTONS)) > 1:
                    yield box
                break
