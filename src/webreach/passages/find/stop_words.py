"""Which of a question's words tell what it is about."""

import re
from collections.abc import Callable
from itertools import pairwise

from webreach.passages.find.normalize import fold, space_between

# A question's own words are rare in the page that answers it, so they would weigh most while telling least.
ASKING = re.compile(
    r"(?<![^\s¿])(?:{})(?![^\s?,؟;])|{}".format(
        fold(
            "what|what's|which|who|whom|whose|when|where|why|how many|how much|how|do i|can i|does|did"
            "|welche[mnrs]?|wer|wen|wem|wann|wo|warum|wie viele|wie"
            "|qué|cuál|cuáles|quién|quiénes|cuándo|dónde|cómo|cuánt[oa]s?|quel(?:le)?s?|pourquoi|combien|quantos|quale"
            "|cine|când|unde|câți|câte|hangi|hangisi|kim|kimdir|nedir|kaç|nerede|nasıl|ne zaman"
            "|как(?:ой|ая|ое|ие|ого|ом|ую|их|им|ов|ова|ово)?|кто|где|когда|почему|сколько"
            "|ποι(?:ος|α|ο|οι|ες|ον|ου|αν)|τι|πότε|πού|πώς|πόσ(?:ο|α|οι|ες)"
            "|ما|ماذا|متى|أين|كيف|كم|لماذا|هل|क्या|कौन|किस|किसने|कब|कहाँ|कैसे|कितने|कितनी|क्यों|gì|nào|bao nhiêu"
        ),
        fold("为什么|什么|哪些|哪个|哪里|多少|哪|谁|อะไร|เมื่อใด|เมื่อไร|ที่ไหน|เท่าใด|เท่าไร|อย่างไร|ใคร"),
    )
)
# On the page, "the" and "tea" can be just as common. Only a list tells them apart.
_FILLER_WORDS = fold(
    "an as at be by if in is it of on or to we and any are but can for had has its not the was you from have that this "
    "were will with am im zu das dem den der des die ein ist mit und von eine au de du en et la le un est les une "
    "el es se con del las los por que una da do di il che per ve bir "
    "на не по из это что για και του της το في من का की के है में"
).split()
_WORD = re.compile(r"[^\s!-/:-@\[-`{-~]+")  # \w would split a word at each combining mark


def telling_stems(question: str, is_rare: Callable[[str], bool]) -> re.Pattern[str]:
    """Matches folded text that has one of the question's telling words, in any inflection."""
    text = fold(question)
    plain = set(_WORD.findall(ASKING.sub(" ", text))).difference(_FILLER_WORDS)
    stems: set[str] = set()
    for word in _WORD.findall(text):
        if not space_between(word, word):  # a script without spaces, where this may be many words
            stems.update(map("".join, pairwise(word)) if word[1:] else word)
        elif (word[1:] or "가" <= word <= "힣") and (word in plain or is_rare(word)):
            stems.add(word[: max(4, min(len(word) * 3 // 4, 8))])
            if "\u0590" <= word[0] <= "\u06ff":  # Arabic and Hebrew join articles to the front of a word
                stems.add(word[-max(4, len(word) - 3) :])
    # So few letters would be found inside many other words.
    patterns = (rf"\b{stem}" if len(stem) < 4 and stem.isascii() else stem for stem in map(re.escape, sorted(stems)))
    return re.compile("|".join(patterns) or "(?!)")
