"""A PDF page's text as runs: words in one type on one line, in the order in which they are drawn."""

import functools
import itertools
import math
import re
from collections import defaultdict
from ctypes import byref, c_float, cast, create_string_buffer
from dataclasses import dataclass

from pypdfium2 import PdfTextPage, raw

from webreach.extract import pdfium
from webreach.extract.pdfium import Box, Handle

WORD_GAP_EMS = 0.15
CELL_GAP_EMS = 0.75
"""Wider than the space between words, so it may be the space between two cells."""

_MAX_SPACED_LETTERS = 4

# PDFium reports a hyphen at a line's end as one of these two, and goes on without a break.
_WORD = re.compile(r"[^ \t\r\n\xa0\x02\ufffe]+[\x02\ufffe]?|[\x02\ufffe]")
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
    matrix, size, box = (c_float * 6)(), c_float(), (c_float * 4)()
    to_size, char_box = byref(size), pdfium.char_box
    runs: list[Run] = []
    by_font: dict[int, list[Run]] = defaultdict(list)
    for source, start, end in _stretches(handle, len(text)):
        text_object, run = Handle(source), None
        pdfium.char_matrix(handle, start, matrix)
        pdfium.text_size(text_object, to_size)
        a, b, c, d, x, y = matrix[:]
        points = abs(size.value * (a * d - b * c)) / (math.hypot(a, b) or 1)
        if not math.isfinite(points + x + y):
            continue
        turns = round(math.atan2(b * size.value, a * size.value) / (math.pi / 2)) % 4
        # Where a box, which is left, top, right and bottom, begins and ends along the line.
        near, far, sign, baseline = ((0, 2, 1, -y), (3, 1, 1, x), (2, 0, -1, y), (1, 3, -1, -x))[turns]
        same_font, max_gap = by_font[pdfium.text_font(text_object)], CELL_GAP_EMS * points
        for word in _WORD.finditer(text, start, end):
            first, after = word.span()
            char_box(handle, first, box)
            letters, left, right = word[0], sign * box[near], sign * box[far]
            # Ghostscript writes spaces as the spacing of a few letters, where PDFium does not see them.
            if end - start <= _MAX_SPACED_LETTERS and after - first > 1:
                char_box(handle, first + 1, box)
                letters = " ".join(letters) if sign * box[near] - right > WORD_GAP_EMS * points else letters
            char_box(handle, after - 1, box)
            if sign * box[far] >= right:
                right = sign * box[far]
            else:  # written from right to left
                left = sign * box[near]
            if run and left - run.right < max_gap and run.left - right < max_gap:
                run.text += " " + letters
                if right > run.right:
                    run.right = right
                elif left < run.left:
                    run.left = left
            else:
                run = Run(letters, left, right, baseline, points, turns, text[first - 1] in " \t\xa0", source)
                runs.append(run)
                same_font.append(run)
    for font, members in by_font.items():
        _apply_font(font, members)
    return [run for run in runs if run.text]


def _characters(page: PdfTextPage) -> str:
    """One character for each of PDFium's indexes."""
    count = page.count_chars()
    text: str = page.get_text_range(errors="surrogatepass") if count else ""
    if len(text) == count:
        return text
    codes = map(pdfium.char_code, itertools.repeat(cast(page.raw, Handle)), range(count))
    return "".join([chr(code) if 0 <= code <= 0x10FFFF else "\0" for code in codes])


def _stretches(page: Handle, count: int) -> list[list[int]]:
    """The address, start and end of each text object. The spaces that PDFium adds belong to none."""
    stretches: list[list[int]] = []
    end = 0
    for source, characters in itertools.groupby(map(pdfium.char_object, itertools.repeat(page), range(count))):
        start, end = end, end + len(list(characters))
        if stretches and stretches[-1][0] == source:
            stretches[-1][2] = end
        elif source:
            stretches.append([source, start, end])
    return stretches


def _apply_font(font: int, runs: list[Run]) -> None:
    buffer = create_string_buffer(200)
    raw.FPDFFont_GetBaseFontName(cast(font, raw.FPDF_FONT), buffer, len(buffer))
    name = buffer.value.decode("latin-1").rpartition("+")[2]
    in_dingbats = "dingbat" not in name.lower() and sum(
        bool(_DINGBAT_LETTERS.search(run.text)) for run in runs
    ) * 2 > len(runs)
    meanings = _FROM_DINGBATS if in_dingbats else _LARGE_SYMBOLS if _LARGE_SYMBOL_FONT.search(name) else None
    for run in runs:
        if meanings:
            run.text = run.text.translate(meanings)
        if not run.text.isprintable():
            run.text = _printable(run.text)
    bold, mono = _style(name) if name else (False, _has_fixed_pitch(runs))
    for run in runs if bold or mono else ():
        run.bold, run.mono = bold, mono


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
