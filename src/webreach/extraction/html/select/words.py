"""Count kinds of characters and hash words for many strings at once, in any script."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from webreach.extraction.html.select.blocks import Hashes, Ints

Kinds = np.ndarray[Any, np.dtype[np.uint8]]

# Kinds of characters. Those from DIGIT on make up words; a WIDE one (Chinese, Japanese) is a word by itself.
SPACE, SYMBOL, STOP, COMMA, COLON, QUESTION, DIVIDER, CURRENCY, BRACKET, QUOTE, COPYRIGHT, ELLIPSIS = range(12)
DIGIT, LOWER, UPPER, CASELESS, WIDE = range(12, 17)
KINDS = 17
_STEM_CHARS = 6  # "comment", "comments" and "commentlist" are one word

_MARKS = {
    SPACE: " \t\n\r\f\0\xa0\u3000",
    STOP: ".!。！।۔",
    COMMA: ",;，、；،؛",
    COLON: ":：",
    QUESTION: "?？؟",
    DIVIDER: "|/·•›→←>–—｜",
    CURRENCY: "$€£¥₹₽₩￥₺₪₫₴฿円",
    BRACKET: "()[]{}=_（）【】",
    QUOTE: '"“”„«»「」',
    COPYRIGHT: "©",
    ELLIPSIS: "…",
}
_CASED_BELOW = 0x530  # Latin, Greek and Cyrillic
_MULTIPLIERS = np.array([0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F, 0x165667B1, 0x7FEB352D], np.uint32)[:, None]
_OFFSETS = np.arange(_STEM_CHARS)[:, None]


class HashedWords(NamedTuple):
    hashes: Hashes
    owners: Ints  # the index of each word's string
    bounds: Ints  # where each string's words start, and where the last one's end
    kinds: Kinds  # of every character, with a space after each string
    sizes: Ints  # of each string, with that space
    codes: Ints  # of every character


@cache
def _tables() -> tuple[Kinds, Hashes]:
    """Return each character's kind, and the code that it is hashed as."""
    cased = [*map(chr, range(_CASED_BELOW))]
    kinds = np.full(0x10000, CASELESS, np.uint8)
    kinds[:_CASED_BELOW] = [UPPER if char.isupper() else LOWER if char.isalpha() else SYMBOL for char in cased]
    kinds[0x300:0x370] = kinds[0x1E00:0x2000] = LOWER
    kinds[0x2000:0x3040] = kinds[0xD800:0xF900] = kinds[0xFE00:0xFE70] = kinds[0xFF00:] = SYMBOL
    kinds[0x3040:0xA000] = WIDE
    kinds[0x30:0x3A] = kinds[0x660:0x66A] = kinds[0x6F0:0x6FA] = DIGIT
    for kind, chars in _MARKS.items():
        kinds[_codes(chars)] = kind
    folded = np.arange(0x10000, dtype=np.uint32)
    folded[:_CASED_BELOW] = [ord(char.lower()[0]) for char in cased]
    folded[kinds == DIGIT] = ord("0")  # numbers differ only in length
    return kinds, folded


def _codes(text: str) -> Ints:
    return np.array([text]).view(np.uint32).astype(np.int64)


def kinds_of(text: str) -> Kinds:
    return _tables()[0].take(_codes(text), mode="clip")


def split_words(texts: list[str], identifiers: list[str]) -> HashedWords:
    """Find the words of both lists, taken as one. In `identifiers`, digits and a camelCase hump also end a word."""
    strings = texts + identifiers
    sizes = np.array([-1, *map(len, strings)]) + 1
    offsets = sizes.cumsum()
    codes = _codes(" ".join(strings) + "  ")
    kind_of, folded = _tables()
    kinds = kind_of.take(codes, mode="clip")

    first = offsets[len(texts)]
    in_word = kinds >= DIGIT
    in_word[first:] = kinds[first:] > DIGIT
    narrow = in_word & (kinds != WIDE)
    joined = np.zeros(len(codes) + 1, np.bool_)  # does a character continue the word before it?
    joined[1:-1] = narrow[1:] & narrow[:-1]
    joined[first + 1 : -1] &= (kinds[first + 1 :] != UPPER) | (kinds[first:-1] != LOWER)
    starts = (in_word & ~joined[:-1]).nonzero()[0]
    lengths = (in_word & ~joined[1:]).nonzero()[0] + 1 - starts

    letters = folded.take(codes.take(starts + _OFFSETS, mode="clip"), mode="clip")
    letters *= _MULTIPLIERS
    letters ^= letters >> 15
    letters *= lengths > _OFFSETS
    bounds = starts.searchsorted(offsets)
    owners = np.arange(len(strings)).repeat(bounds[1:] - bounds[:-1])
    return HashedWords(letters.sum(axis=0, dtype=np.uint32), owners, bounds, kinds, sizes[1:], codes)
