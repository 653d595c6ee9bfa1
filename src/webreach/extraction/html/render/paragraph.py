"""One paragraph's text and inline markup, gathered during the walk and written when the paragraph ends.

Until then, a control character stands in the text for each piece of markup. So the paragraph is one string, which
can be searched and escaped whole. The renderer has taken all control characters out of the page's own text.
"""

import re
from collections.abc import Iterable
from itertools import islice, pairwise
from operator import add
from unicodedata import category

from webreach.extraction.html.characters import CONTROLS, tidy
from webreach.extraction.html.render.escaping import escape_brackets, escape_inline
from webreach.extraction.markdown import code_span

BOLD, ITALIC, STRUCK, LINK = "\x01", "\x02", "\x03", "\x04"
_END_BOLD, _END_ITALIC, _END_STRUCK, _END_LINK = "\x05", "\x06", "\x07", "\x08"
_CODE = "\x0e"
_ATOM = "\x0f"
BREAK = "\x10"
SEAM = "\x11"
"""Two boxes touch. CSS probably parts them, so a space goes in if the words seem to be two."""
FIELD_SEAM = "\x12"
"""A seam between two fields, such as an author and a date."""

_OPENERS = BOLD + ITALIC + STRUCK + LINK
_CLOSERS = _END_BOLD + _END_ITALIC + _END_STRUCK + _END_LINK
_CLOSER_OF = dict(zip(_OPENERS, _CLOSERS, strict=True))
_DELIMITERS = {BOLD: "**", _END_BOLD: "**", ITALIC: "*", _END_ITALIC: "*", STRUCK: "~~", _END_STRUCK: "~~"}
_MARKS = _OPENERS + _CLOSERS + BREAK + SEAM + FIELD_SEAM
_BLANK = _MARKS + " "
_GAP = re.compile(f"( ?[{_MARKS}][{_BLANK}]*)")
# Most paragraphs match neither of these. Each starts with a set of characters, which makes the search quick.
_MISPLACED = re.compile(
    f"[{_MARKS}](?:(?<=[{BREAK}{SEAM}{FIELD_SEAM}])|(?<=[{_OPENERS}])[ {_CLOSERS}]|(?<= [{_CLOSERS}])"
    f"|(?<=[{_CLOSERS}]) ?[{_OPENERS}])"
)
_MAYBE_UNREADABLE = re.compile(f"[{''.join(_DELIMITERS)}](?:(?<=\\S[{_OPENERS}])|(?<=[\\W_][{_CLOSERS}])\\S)")
_DELIMITER_RUN = f"[{BOLD}{_END_BOLD}{ITALIC}{_END_ITALIC}]+|[{STRUCK}{_END_STRUCK}]+"


class Paragraph:
    def __init__(self) -> None:
        self.parts: list[str] = []
        """The walk appends text, `BREAK` and the seams directly."""
        self._open = ""  # the openers in force; they may stay so over several paragraphs
        self._is_link_written = False  # a link around several blocks is written once
        self._has_emphasis = False
        # What each mark of its kind stands for, in order.
        self._targets: list[str] = []
        self._codes: list[str] = []
        self._atoms: list[str] = []

    def open(self, opener: str, target: str = "") -> bool:
        """False, and nothing to close, if markup of that kind is open already. A link has a `target`."""
        if opener in self._open:
            return False
        self._open += opener
        self.parts.append(opener)
        if opener == LINK:
            self._targets.append(target)
        else:
            self._has_emphasis = True
        return True

    @property
    def is_in_link(self) -> bool:
        return LINK in self._open

    def close(self) -> None:
        opener, self._open = self._open[-1], self._open[:-1]
        if opener == LINK and self._is_link_written:
            self._is_link_written = False
        else:
            self.parts.append(_CLOSER_OF[opener])

    def span(self, text: str, opener: str, target: str = "") -> None:
        """Markup around plain text. Spaces go outside it now, which saves arranging the paragraph later."""
        words = text.strip()
        if not words or opener in self._open:
            self.parts.append(text)
            return
        before, after = " " * text[0].isspace(), " " * text[-1].isspace()
        self.parts.append(f"{before}{opener}{words}{_CLOSER_OF[opener]}{after}")
        if opener == LINK:
            self._targets.append(target)
        else:
            self._has_emphasis = True

    def code(self, text: str) -> None:
        self.parts.append(_CODE)
        self._codes.append(text)

    def atom(self, markdown: str) -> None:
        """Markdown that is finished, such as an image."""
        self.parts.append(_ATOM)
        self._atoms.append(markdown)

    def take(self) -> str:
        """The Markdown so far. Line starts are not escaped, and an empty line parts what two breaks parted."""
        text = tidy("".join(self.parts))
        self.parts.clear()
        if text.isprintable() and not self._open:  # so it holds no mark of ours
            return escape_inline(text)
        targets, has_emphasis = self._targets, self._has_emphasis
        self._targets, self._has_emphasis = [], False
        if self._open:
            text += self._carry_over(text, targets)
        if targets or has_emphasis or BREAK in text or SEAM in text or FIELD_SEAM in text:
            if _MISPLACED.search(text):
                text, targets = _arranged(text, targets)
            if targets and self._codes and "]:" in "".join(self._codes) and _could_define_a_link(text):
                text, targets = text.replace(LINK, "").replace(_END_LINK, ""), []
            if has_emphasis and _MAYBE_UNREADABLE.search(text):
                text = _without_unreadable_emphasis(text)
        text = escape_inline(text)
        if targets:
            text = _with_links(text, targets)
        if has_emphasis:
            for mark, delimiter in _DELIMITERS.items():
                text = text.replace(mark, delimiter)
        if self._codes:
            text, self._codes = _with_code(text, self._codes), []
        if self._atoms:
            text, self._atoms = _filled(text, _ATOM, self._atoms), []
        return text

    def _carry_over(self, text: str, targets: list[str]) -> str:
        """Open again, for the next paragraph, the markup that is in force. Return what closes it in this one."""
        closers = ""
        for opener in self._open:
            if opener == LINK:
                if self._is_link_written:
                    continue
                self._is_link_written = bool(text.rpartition(LINK)[2].strip(_BLANK + _ATOM))
                if not self._is_link_written:
                    self.parts.append(LINK)
                    self._targets.append(targets[-1])
            else:
                self.parts.append(opener)
                self._has_emphasis = True
            closers = _CLOSER_OF[opener] + closers
        return closers


def _arranged(text: str, targets: list[str]) -> tuple[str, list[str]]:
    """Move spaces outside markup, drop markup around nothing, and join neighbours of one kind."""
    if not text.strip(_BLANK):
        return "", []
    pieces = _GAP.split(text)  # words, a gap, words, and so on
    next_target = iter(targets).__next__
    kept_targets: list[str] = []
    target, depth = "", 0
    for at in range(1, len(pieces), 2):
        before, gap, after = pieces[at - 1 : at + 2]
        closers = openers = ""
        for mark in gap:
            if mark in _OPENERS:
                openers += mark
                if mark == LINK:
                    target = next_target()
            elif mark in _CLOSERS:
                if openers:
                    openers = openers[:-1]
                else:
                    closers += mark
        space = _space_in(before, gap, after) if before and after else ""
        while closers and openers and "\n" not in space and closers[-1] == _CLOSER_OF[openers[0]]:
            if openers[0] == LINK and target != kept_targets[-1]:
                break
            closers, openers = closers[:-1], openers[1:]
        if LINK in openers:
            kept_targets.append(target)
        depth -= len(closers)
        pieces[at] = closers + (space[:1] if depth else space) + openers  # markup cannot cross an empty line
        depth += len(openers)
    return "".join(pieces), kept_targets


def _space_in(before: str, gap: str, after: str) -> str:
    if BREAK in gap:
        return "\n" * min(gap.count(BREAK), 2)
    is_seam = SEAM in gap or FIELD_SEAM in gap
    return " " if " " in gap or (is_seam and _are_two_words(before, after, are_fields=FIELD_SEAM in gap)) else ""


def _are_two_words(before: str, after: str, *, are_fields: bool) -> bool:
    left, right = before[-1], after[0]
    if left in CONTROLS or right in CONTROLS:
        return _ATOM in (left, right)
    if left.isdigit() and re.match(r"(?:st|nd|rd|th)\b", after):
        return False
    if are_fields and left.isalnum() and right.isalnum() and (left.isdigit() or len(before) > 1):
        return True  # but not after a drop capital
    if are_fields and left in ":%)" and right.isalnum() and not (left == ":" and before[-2:-1].isdigit()):
        return True
    if right.isupper():
        return left.islower() or left.isdigit() or left in ".,:;!?)%"
    if right.isdigit() or right in "$€£":
        return left.islower() or left == ":" or (left.isdigit() and not right.isdigit())
    return left.isdigit() and right.islower() and len(after) > 2


def _could_define_a_link(text: str) -> bool:
    """A paragraph that starts [`a]: b`](c) is read as a definition, and vanishes."""
    return re.search(f"(?:^|\n\n)[{_OPENERS}]*{LINK}[^{_END_LINK}]*{_CODE}", text) is not None


def _without_unreadable_emphasis(text: str) -> str:
    """Markdown reads `*` as emphasis only beside certain characters; elsewhere it would show as a stray star."""
    for _ in range(3):  # dropping one span changes what stands beside another
        padded = f" {text} "
        if not (unreadable := _unreadable_marks(padded)):
            return text
        cuts = [0, *sorted(unreadable), len(padded) - 1]
        text = "".join([padded[start + 1 : end] for start, end in pairwise(cuts)])
    return text.translate(dict.fromkeys(map(ord, _DELIMITERS)))


def _unreadable_marks(text: str) -> list[int]:
    """Where the spans start and end that break CommonMark's rules for a run of delimiters."""
    unreadable: list[int] = []
    opened: list[tuple[int, bool]] = []  # each opener's place, and whether it is readable
    for run in re.finditer(_DELIMITER_RUN, text):
        before, after = text[run.start() - 1], text[run.end()]
        can_open = not _is_punctuation(after) or _parts_words(before)
        can_close = not _is_punctuation(before) or _parts_words(after)
        # Inside other stars, a run that could also close would close those.
        is_in_stars = any(text[start] != STRUCK for start, _ in opened) and run[0][0] != STRUCK
        only_opens = before.isspace() or (_parts_words(before) and not _is_punctuation(after))
        if run[0][0] in _CLOSERS or (is_in_stars and not only_opens):
            can_open = False
        for at, mark in enumerate(run[0], run.start()):
            if mark in _OPENERS:
                opened.append((at, can_open))
            else:
                start, could_open = opened.pop()
                if not (could_open and can_close):
                    unreadable += start, at
    return unreadable


def _is_punctuation(character: str) -> bool:
    """To some reader of Markdown. All of our own markup is."""
    return character in CONTROLS or category(character)[0] in "PS"


def _parts_words(character: str) -> bool:
    """Space, or punctuation to every reader: GFM, unlike CommonMark 0.31, counts no symbol beyond ASCII."""
    return not character.isalnum() if character.isascii() else category(character)[0] == "P"


def _with_links(text: str, targets: list[str]) -> str:
    pieces = text.replace(_END_LINK, LINK).split(LINK)  # text, a label, text, and so on
    for at, target in zip(range(1, len(pieces), 2), targets, strict=True):
        label = pieces[at]
        if label.startswith(("http://", "https://")) and target in (label, f"{label}/"):
            pieces[at] = f"<{label}>"
        else:
            pieces[at] = f"[{escape_brackets(label)}]({target})"
            if pieces[at - 1].endswith("!"):
                pieces[at - 1] = pieces[at - 1][:-1] + "\\!"
    return "".join(pieces)


def _with_code(text: str, codes: list[str]) -> str:
    if _CODE * 2 not in text:
        return _filled(text, _CODE, map(code_span, codes))
    # Two code spans that touch would be read as one with backticks inside.
    rest = iter(codes)
    return re.sub(f"{_CODE}+", lambda run: code_span("".join(islice(rest, len(run[0])))), text)


def _filled(text: str, mark: str, values: Iterable[str]) -> str:
    first, *rest = text.split(mark)
    return first + "".join(map(add, values, rest))
