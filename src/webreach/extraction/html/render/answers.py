"""Say in words what a thread shows by place and colour: a post's score, and which answer was accepted."""

import re
from itertools import takewhile

from turbohtml import Element, Text

from webreach.extraction.html.dom import ClassIndex, is_small, lineage, names_of, text_of

_MARKED = (
    "[itemprop=upvoteCount],[itemprop~=acceptedAnswer],[aria-label*=vote i],[aria-label*=score i],"
    "[aria-label^=accepted i]"
)
_SCORE_CLASS = (
    r"(?i)(?<!down)(?<!down[-_])(?:vote[rs]?|voting|score)(?:[-_]{0,2}(?:count|num|number|total|value|post|data))*$"
)
_NUMBER = r"[-−+]?\d{1,7}(?:[.,]\d{1,3})?[kKM]?"
_POST = r"vot[ei]|answer|question|comment|repl(?:y|ies)|thread|(?<![a-z])post(?![a-z])"
_LABELLED = r"(?i)\b(?:(?:up)?votes|vote(?!\s*(?:up|down))|score|points?|likes?)\b|\?|^\W*(?!up|down)[^\W\d]+\W*$"
_ACCEPTED_CLASS = r"(?i)^(?!.*(?:has|not?|un|with|answered)[-_]?accepted).*accepted(?:[-_]?(?:answer|solution|reply))?$"
_SOLUTION_CLASSES = ("is-solution", "message--solution", "post--solution")
_CHOSEN_CLASS = r"(?i)^(?:is[-_]?)?(?:(?:best|chosen)[-_]?answer|answer[-_]{0,2}(?:best|chosen))$"
_SAYS_ACCEPTED = r"(?i)\b(?:accepted|best) (?:answer|solution)|marked as|^\W*(?:accepted|solution)\b"
_OPENING_CHARS = 200
_MAX_LABEL_CHARS = 60


def label_answers(root: Element, classes: ClassIndex) -> None:
    scores = [box for part in ("vot", "score") for box in classes.containing(part, _SCORE_CLASS)]
    accepted = classes.containing("accepted", _ACCEPTED_CLASS) + classes.named(_SOLUTION_CLASSES)
    accepted += classes.containing("answer", _CHOSEN_CLASS)
    for box in root.select(_MARKED):
        label = (box.attr("aria-label") or "").lower()
        if "acceptedAnswer" in (box.attr("itemprop") or ""):
            # A list of frequent questions marks every answer so.
            if box.closest("[itemtype$=QAPage]") or box.select_one("[itemprop=upvoteCount]"):
                accepted.append(box)
        elif label.startswith("accepted"):
            accepted.append(box)
        elif "down" not in label:
            scores.append(box)
    for box in dict.fromkeys(scores):
        _label_score(box)
    answers = dict.fromkeys(filter(_is_in_a_post, accepted))
    for box in answers:
        is_outermost = not any(outer in answers for outer in box.ancestors)
        if is_outermost and not re.search(_SAYS_ACCEPTED, text_of(box)[:_OPENING_CHARS]):
            box.tag = box.tag if box.text.strip() else "div"  # an icon
            box.insert(0, Element("p", None, [Element("b", None, [Text("Accepted answer")])]))


def _label_score(box: Element) -> None:
    if not is_small(box, 7) or not re.fullmatch(_NUMBER, number := box.text.strip()) or not _is_in_a_post(box):
        return
    if box.tag == "td" or box.closest("pre,code"):
        return  # its column names it
    near = list(takewhile(lambda outer: is_small(outer, 12), lineage(box, 2)))
    around = next((outer for outer in near if outer.text.strip() != number), box)
    beside = " ".join(around.stripped_strings).replace(number, "", 1)
    if len(beside) > _MAX_LABEL_CHARS or around.select_one("p") or not re.search(_LABELLED, beside):
        box.text = f" Score: {number} "


def _is_in_a_post(box: Element) -> bool:
    """Games and reviews have scores too, and papers and cards are accepted."""
    hints = (f"{names_of(each)} {each.attr('itemprop')} {each.attr('aria-label')}".lower() for each in lineage(box, 3))
    return any(re.search(_POST, each) for each in hints)
