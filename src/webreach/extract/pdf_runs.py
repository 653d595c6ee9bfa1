"""A PDF page's text as runs: words in one type on one line, in the order in which they are drawn."""

import functools
import itertools
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from ctypes import byref, c_float, cast, create_string_buffer
from dataclasses import dataclass

from pypdfium2 import PdfTextPage, raw

from webreach.extract import pdfium
from webreach.extract.pdfium import Box, Handle

WORD_GAP_EMS = 0.15
CELL_GAP_EMS = 0.75
"""Wider than the space between words, so it may be the space between two cells."""

_MAX_SPACED_LETTERS = 5
_BOX = (c_float * 4)()

# PDFium reports a hyphen at a line's end as one of these two, and goes on without a break.
_WORD = re.compile(r"[^ \t\r\n\xa0\x02\ufffe]+[\x02\ufffe]?|[\x02\ufffe]")
_LINE = re.compile(r"[^\r\n\x02\ufffe]+[\x02\ufffe]?|[\x02\ufffe]")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# Besides those hyphens, the ligatures, quotes and dashes of TeX's fonts where a file does not name them.
_CONTROL_MEANINGS = dict(
    zip(
        "\x02\ufffe\x0b\x0c\x0e\x1b\x1c\x1d\x1e\x1f\x10\x11\x15\x16",
        ["-", "-", "ff", "fi", "ffi", "ff", "fi", "fl", "ffi", "ffl", "“", "”", "–", "—"],
        strict=True,
    )
)
# TeX's bitmap fonts name each glyph after its code ("a101" for e), and PDFium takes those for Zapf Dingbats' names.
_DINGBAT_LETTERS = re.compile("[❛❜❝❞❡❢❣❤✐❥❦❧♠♥♦♣✉✈✇]")
_FROM_DINGBATS = str.maketrans(
    "❛❜❝❞❡❢❣❤✐❥❦❧♠♥♦♣✉✈✇①②③❆❇❈❉❊❋●❍■❏❑▲▼◆❖◗❘❙❚❯❱❲❳❨❩✵✶✷✸✹✺✻✼✽✾✦✧✬✭✮✰✱✲✳✴✿❀❁❂❃❄✏✑✕✖",
    'abcdefghijklmnopuvwxyzABCDEFGHIJKLMNOQRSTUVWXYZ0123456789!"\'()+,-./:;<=>?""--',
) | str.maketrans({"✛": "ff", "✜": "fi", "✢": "fl", "✣": "ffi", "✤": "ffl"})
# Older TeX draws an accent, and then the letter under it. A lone ´ may be an apostrophe, and a ˜ part of a path.
_ACCENTS = dict(zip("¨´ˆ˜ˇ˘˚˝¸", "\u0308\u0301\u0302\u0303\u030c\u0306\u030a\u030b\u0327", strict=True))
_LOOSE_ACCENT = re.compile(r"[¨ˇ˘˚˝¸][A-Za-z]|[¨´ˆ][aeiouyıAEIOU]|(?<=\w)˜[ano]")
# TeX's large symbols stand at the codes of letters.
_LARGE_SYMBOL_FONT = re.compile("CMEX|MathExtension")
_LARGE_SYMBOLS = str.maketrans("PXQYRZS[T\\pqrs", "∑∑∏∏∫∫⋃⋃⋂⋂√√√√", "".join(map(chr, range(32))))
_BOLD_FONT = re.compile(r"bold|black|heavy|demi|-medi(?:ital)?$|cmbx|sfbx|cmssbx|sfsx|cmb\d|[a-z]TB\b", re.IGNORECASE)
_MONO_FONT = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|typewriter|nimbusmon|code\b|codepro|tt\d{1,4}$|xtt", re.I
)


@dataclass(slots=True)
class Run:
    """Measures are in points, on a page that is turned until the run reads from left to right."""

    text: str
    left: float
    right: float
    baseline: float
    """Grows downwards."""
    size: float
    turns: int
    """Quarter turns anticlockwise from upright."""
    follows_space: bool
    source: int
    """The address of its text object."""
    bold: bool = False
    mono: bool = False


def upright(box: Box, turns: int) -> Box:
    """Left, top, right and bottom as a run with these turns measures them."""
    left, bottom, right, top = box
    return (
        (left, -top, right, -bottom),
        (bottom, left, top, right),
        (-right, bottom, -left, top),
        (-top, -right, -bottom, -left),
    )[turns]


def read_runs(page: PdfTextPage) -> list[Run]:
    handle, text = cast(page.raw, Handle), _characters(page)
    matrix, size = (c_float * 6)(), c_float()
    runs: list[Run] = []
    by_font: dict[int, list[Run]] = defaultdict(list)
    for source, start, end in _stretches(handle, text):
        text_object = Handle(source)
        pdfium.char_matrix(handle, start, matrix)
        pdfium.text_size(text_object, byref(size))
        a, b, c, d, x, y = matrix[:]
        points = abs(size.value * (a * d - b * c)) / (math.hypot(a, b) or 1)
        if not math.isfinite(points + x + y):
            continue
        turns = round(math.atan2(b * size.value, a * size.value) / (math.pi / 2)) % 4
        baseline, same_font = (-y, x, y, -x)[turns], by_font[pdfium.text_font(text_object)]
        for first, words, left, right in _phrases(handle, text, start, end, turns, points):
            runs.append(Run(words, left, right, baseline, points, turns, text[first - 1] in " \t\xa0", source))
            same_font.append(runs[-1])
    in_dingbats = len(_DINGBAT_LETTERS.findall(text)) > max(len(text) / 10, 10)
    for font, members in by_font.items():
        _apply_font(font, members, in_dingbats)
    return [run for run in runs if run.text]


def _phrases(
    page: Handle, text: str, start: int, end: int, turns: int, size: float
) -> Iterator[tuple[int, str, float, float]]:
    """A text object's words between wide gaps: their index, their text, and their left and right."""
    # Which of a box's left, top, right and bottom begin and end it along the line.
    near, far, sign = ((0, 2, 1), (3, 1, 1), (2, 0, -1), (1, 3, -1))[turns]
    box, measure, max_gap = _BOX, pdfium.char_box, CELL_GAP_EMS * size
    # Ghostscript writes spaces as the spacing of a few letters, where PDFium does not see them.
    may_be_spaced = end - start <= _MAX_SPACED_LETTERS
    words: list[str] = []
    low = high = 0.0
    for word in _WORD.finditer(text, start, end):
        first, after = word.span()
        measure(page, first, box)
        letters, left, first_right = word[0], sign * box[near], sign * box[far]
        if may_be_spaced and after - first > 1:
            measure(page, first + 1, box)
            letters = " ".join(letters) if sign * box[near] - first_right > WORD_GAP_EMS * size else letters
        measure(page, after - 1, box)
        right = sign * box[far]
        if right < first_right:  # written from right to left
            left, right = sign * box[near], first_right
        if words and (left - high >= max_gap or low - right >= max_gap):
            yield start, " ".join(words), low, high
            words = []
        if not words:
            start, low, high = first, left, right
        elif right > high:
            high = right
        elif left < low:
            low = left
        words.append(letters)
    if words:
        yield start, " ".join(words), low, high


def _characters(page: PdfTextPage) -> str:
    """One character for each of PDFium's indexes."""
    count = page.count_chars()
    text: str = page.get_text_range(errors="surrogatepass") if count else ""
    if len(text) == count:
        return text
    codes = map(pdfium.char_code, itertools.repeat(cast(page.raw, Handle)), range(count))
    return "".join([chr(code) if 0 <= code <= 0x10FFFF else "\0" for code in codes])


def _stretches(page: Handle, text: str) -> Iterator[tuple[int, int, int]]:
    """The address, start and end of each text object on each line. The spaces that PDFium adds belong to none."""
    for line in _LINE.finditer(text):
        start, end = line.span()
        source = pdfium.char_object(page, start)
        if source != pdfium.char_object(page, end - 1):
            for index, owner in enumerate(map(pdfium.char_object, itertools.repeat(page), range(start, end)), start):
                if owner != source and owner:
                    yield from [(source, start, index)] if source else ()
                    source, start = owner, index
        if source:
            yield source, start, end


def _apply_font(font: int, runs: list[Run], in_dingbats: bool) -> None:
    buffer = create_string_buffer(200)
    raw.FPDFFont_GetBaseFontName(cast(font, raw.FPDF_FONT), buffer, len(buffer))
    name = buffer.value.decode("latin-1").rpartition("+")[2]
    meanings = _LARGE_SYMBOLS if _LARGE_SYMBOL_FONT.search(name) else _FROM_DINGBATS if in_dingbats else None
    for run in runs:
        if meanings:
            run.text = run.text.translate(meanings)
        if not run.text.isprintable():
            run.text = _printable(run.text)
        if not run.text.isascii():
            run.text = _LOOSE_ACCENT.sub(_accented, run.text)
    bold, mono = _style(name) if name else (False, _has_fixed_pitch(runs))
    for run in runs if bold or mono else ():
        run.bold, run.mono = bold, mono


def _accented(match: re.Match[str]) -> str:
    accent, letter = match[0][0], match[0][1]
    return unicodedata.normalize("NFC", letter.replace("ı", "i") + _ACCENTS[accent])


def _printable(text: str) -> str:
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")  # joins the halves of astral characters
    return " ".join(_UNPRINTABLE.sub(lambda match: _CONTROL_MEANINGS.get(match[0], ""), text).split())


@functools.lru_cache(maxsize=512)
def _style(font_name: str) -> tuple[bool, bool]:
    return bool(_BOLD_FONT.search(font_name)), bool(_MONO_FONT.search(font_name))


def _has_fixed_pitch(runs: list[Run]) -> bool:
    """For bitmap fonts, which have no name."""
    words = {run.text: run for run in runs if len(run.text) > 3 and run.text.isascii() and not run.text.isdigit()}
    pitches = sorted((run.right - run.left) / len(text) / (run.size or 1) for text, run in words.items())
    return len(pitches) > 2 and 0.48 < pitches[len(pitches) // 5] > 0.99 * pitches[-1 - len(pitches) // 5]
