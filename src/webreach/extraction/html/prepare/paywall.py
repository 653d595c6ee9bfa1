"""Whether a paywall or a demand to sign in cuts an article short.

Many pages call themselves closed and send the whole text, and more ask for subscribers. So it takes a prompt that
stands where the text stops, or the page's own word together with a sign that text is missing.
"""

import re
from collections.abc import Iterator
from itertools import accumulate, chain, islice

from turbohtml import Element, Text

from webreach.extraction.html.characters import ink
from webreach.extraction.html.dom import CHROME, CONTENT, ClassIndex, lineage, names_of, parent_of, text_of
from webreach.extraction.html.prepare.data.json_ld import JsonLd, listed, texts_in

_TEASER_CHARS = 2500
_BARE_CHARS = 600
_MAX_PROMPT_CHARS = 300
_PARAGRAPH_CHARS = 120
_WALL_NAME = r"(?i)(?:pay|reg\w*|login|signup).?wall|unauthori[sz]ed|restrict(?:ed|ion).(?:content|message)"
_GATE_NAME = rf"{_WALL_NAME}|(?<![a-z])(?:gate|locked|restrict|upgrade|premium|member|subscriber)"
_IN_GATE_NAMES = ("wall", "gate", "locked", "restrict", "upgrade")
# Every prompt has one of these, and they are much faster to look for than the prompts.
_CLUES = (
    "reading", "to read", "the rest", "subscribers", "member", "nlock", "o access th", "o view th", "users", "lesen",
    "free articles", "abonnenten", " lire", "abonnés", "vous reste", "ara seguir", "ara continuar", "xclusiv",
    "suscriptores", "leggere", "abbonati", "erder ", "läsa", "czytać", "подпис", "чтение", "читать", "続き", "会員",
    "有料", "全文", "阅读", "閱讀", "회원",
)  # fmt: skip
_MAX_TRIES = 20
_MAX_READ_CHARS = 20_000
_GOES_ON = (
    r"to (?:continue|keep|finish) reading(?! (?:our|stories|articles))|(?:continue|keep) reading (?:this|your|with|by"
    r"|for free)|(?:to read|unlock|to access|to view) (?:the (?:rest|full|whole|entire|complete)|this(?! page| site"
    r"| feature))(?: of)?(?: th[ise]+)?(?: \w+)? ?(?:article|story|post|content|report|[.,!]|$)|to read on\b"
    r"|read the rest of|(?:this|the rest of th[ise]+) (?:\w+ ){1,3}is (?:only |exclusively )?(?:for|(?:available"
    r"|reserved|exclusive|restricted) (?:only )?(?:to|for)) (?:[\w+,]+ ){0,6}(?:subscribers|members|users)"
    r"|members?.only (?:story|article|post)|(?:reached|used|read all|out of) (?:\w+ ){0,4}free articles"
    r"|(?:um|sie|jetzt|und) (?:\w+ ){0,3}weiter(?:zu)?lesen|weiterlesen mit|(?:ganzen|vollständigen|diesen) artikel"
    r" (?:zu )?lesen|lesen sie (?:diesen artikel|weiter) mit|(?:nur|exklusiv) für abonnenten|pour (?:lire la suite"
    r"|continuer à lire)|(?:article|suite) (?:est )?réservée? aux abonnés|il vous reste [\d.,]+ ?%"
    r"|para (?:seguir|continuar) le[ny]\w+|(?:artículo|contenido) (?:es )?(?:exclusivo|solo) para suscriptores"
    r"|(?:conteúdo|matéria) (?:é )?exclusiv. para assinantes|per continuare a leggere|riservato agli abbonati"
    r"|verder (?:te )?lezen|lees verder met|för att (?:fortsätta )?läsa|aby (?:prze)?czytać|чтобы (?:продолжить чтение"
    r"|(?:до|про)?читать)|только (?:для )?подписчик|доступ\w+ (?:только )?по подписке|続きを(?:読むには|お読み)"
    r"|(?:会員限定(?:記事)?|有料記事)です|[后後以即可]可?(?:继续|繼續|查看|阅读|閱讀)(?:阅读|閱讀|全文)|회원 ?전용"
)
_WAY_IN = (
    r"subscri|member|sign.?(?:in|up)|log.?in|regist|account|trial|upgrade|\babo(?!ut|ve)|anmeld|connect|suscr|sesión|assin"
    r"|lesen sie|abbona|accedi|inlog|prenumer|zaloguj|подпис|войдите|会員|ログイン|订阅|訂閱|登录|登入|로그인|구독"
)
_OVERLAY = "dialog,[role$=dialog],[class*=modal i],[class*=overlay i],[class*=popup i]"
_NOT_THE_TEXT = f"{CHROME},form,#comments,[class*=comment i]:not(body,main,article),[class*=related i]:not(body)"


def is_cut(
    body: Element, classes: ClassIndex, meta: dict[str, str], json_ld: JsonLd, *, may_be_one: bool, is_recovered: bool
) -> bool:
    """`may_be_one` if it may be an article. `body` holds what is visible, and with `is_recovered` its data's text."""
    closed = [item for item in json_ld if _is_no(item.get("isAccessibleForFree"))]
    is_declared = bool(closed) or meta.get("article:content_tier", "").lower() == "locked"
    if not (is_declared or may_be_one or meta.get("og:type") == "article"):
        return False
    sizes = accumulate(len(paragraph.text) for paragraph in islice(body.iter_elements("p"), 200))
    is_short = all(size <= _TEASER_CHARS for size in sizes)
    named = (box for part in ("wall", "unauth", "restrict") for box in classes.containing(part, _WALL_NAME))
    walls = [*body.select("[id*=paywall]")[:3], *named] if is_short else []
    prompts = _prompts(body, classes, reads_all=is_short or is_declared)
    offers = (wall for wall in walls[:10] if _offers_a_way_in(wall, is_declared=is_declared))
    prompt = None if is_recovered else next(chain(prompts, offers), None)
    if prompt is None and not (is_declared or walls):
        return False

    paragraphs = [p for p in body.select("p:not(p *)")[:1000] if not p.closest(_NOT_THE_TEXT)]
    texts = [text for p in paragraphs if len(text := text_of(p)) > _PARAGRAPH_CHARS / 2]
    counts = (int(n) for item in json_ld for n in texts_in(item.get("wordCount")) if n.isdecimal() and len(n) < 7)
    stated_words, words = next(counts, 0), sum(text.count(" ") + 1 for text in texts)
    if words > 0.85 * stated_words > 0:
        return False
    closed_chars = _closed_chars(body, closed)
    if prompt is not None and _ends_the_text(prompt, body):
        is_over_the_text = any(box.matches(_OVERLAY) for box in lineage(prompt, 4) if box.tag != "body")
        return (closed_chars or 0) < _TEASER_CHARS and (is_short or not is_over_the_text)
    unfinished = [text.rstrip(")] ").endswith(("...", "…")) for text in texts]
    trails_off = any(unfinished[-2:]) and sum(unfinished) == 1  # several are a list of teasers
    if not is_declared:
        return bool(walls) and trails_off
    if (closed_chars or 0) > _BARE_CHARS:
        return False
    if stated_words:
        shown = (body.select_one("main") or body) if words < 20 else None  # text that is not set in paragraphs
        chars = sum(map(len, texts)) if shown is None else len(text_of(shown))
        return words < 0.6 * stated_words and chars < 4 * stated_words and (shown is not None or words > chars / 12)
    return is_short and bool(texts) and (trails_off or closed_chars == 0 or sum(map(len, texts)) < _BARE_CHARS)


def _is_no(value: object) -> bool:
    return value is False or (isinstance(value, str) and value.lower().endswith(("false", "no")))


def _offers_a_way_in(wall: Element, *, is_declared: bool) -> bool:
    """Whatever its words. A wall's name is also given to the text behind it, and to a count of free articles."""
    if wall.tag == "p" or wall.closest("body") is None or wall.closest(CHROME) or ink(wall.text) > _BARE_CHARS:
        return False
    text = wall.text.lower()
    is_offer = wall.select_one("a,button,form") is not None and (is_declared or re.search(_WAY_IN, text) is not None)
    return (is_offer or "unauthori" in text) and not re.search("left|remaining", text)


def _prompts(body: Element, classes: ClassIndex, *, reads_all: bool) -> Iterator[Element]:
    """Elements that say that the text goes on for those who pay or sign in."""
    boxes = [box for name in _IN_GATE_NAMES for box in classes.containing(name, _GATE_NAME)[:3]]
    boxes += [body] if reads_all else []
    for box in dict.fromkeys(boxes):
        text = box.text[:_MAX_READ_CHARS].lower()
        places = [(text.rfind(clue), text.find(clue)) for clue in _CLUES if clue in text]
        near = (" ".join(text[max(at - 80, 0) : at + 80].split()) for pair in places for at in set(pair))
        if box.closest("body") is None or not any(re.search(_GOES_ON, each) for each in near):
            continue
        texts = (node for node in islice(box.descendants, 20_000) if type(node) is Text)
        clued = (node for node in texts if any(map(node.data[:_MAX_PROMPT_CHARS].lower().__contains__, _CLUES)))
        for node in islice(clued, _MAX_TRIES):
            if (holder := parent_of(node)) is not None and _is_prompt(node, holder):
                yield holder


def _is_prompt(node: Text, holder: Element) -> bool:
    if holder.closest("nav,blockquote,q,pre,code,body>footer,body>header,#comments,.comments"):
        return False
    block = holder.closest("p,li,h1,h2,h3,h4,div,section,aside") or holder
    words = text_of(block if len(block) < 12 and block.select_one("p,div") is None else node).lower()
    if len(words) > _MAX_PROMPT_CHARS or not re.search(rf"^[^\"“„]*?(?:{_GOES_ON})", words):
        return False
    around = [box for box in lineage(block, 2) if box is block or not box.matches(f"body,{CONTENT}")]
    is_named = any(re.search(_GATE_NAME, names_of(box)) for box in around)
    texts = (box.text for box in around)
    near = [text.lower() for text in texts if len(text) < _TEASER_CHARS and ink(text) < 3 * _MAX_PROMPT_CHARS]
    return is_named or any(re.search(_WAY_IN, text) for text in (words, *near))


def _ends_the_text(prompt: Element, body: Element) -> bool:
    article = prompt.closest("article")
    if article is not None and article.select_one("h1") is None and len(body.select("article")) > 2:
        return False  # one of a list of teasers
    whole = prompt.closest(CONTENT) or body
    offers = [box for box in lineage(prompt, 4) if box != whole and re.search(_GATE_NAME, names_of(box))]
    offer = next((box for box in reversed(offers) if len(text_of(box)) < _TEASER_CHARS), prompt)
    chars = 0
    for node in islice(offer.following, 2000):
        if type(node) is Element and node.tag == "p" and not node.closest(f"{_NOT_THE_TEXT},p p"):
            if len(text := text_of(node)) > _PARAGRAPH_CHARS / 2 and whole in node.ancestors:
                chars += 0 if re.search(_WAY_IN, text.lower()) else len(text)
            if chars > _BARE_CHARS:
                return False
    return True


def _closed_chars(body: Element, closed: list[dict[str, object]]) -> int | None:
    """How much is shown of the parts that the page names as closed. None if it names none."""
    parts = [part for item in closed[:5] for part in (item, *listed(item.get("hasPart"))[:5]) if isinstance(part, dict)]
    stated = (selector for part in parts for selector in texts_in(part.get("cssSelector"))[:3])
    selectors = [selector for selector in stated if re.fullmatch(r"[.#][A-Za-z_][\w-]*", selector)]
    return sum(len(text_of(each)) for each in body.select(",".join(selectors))[:50]) if selectors else None
