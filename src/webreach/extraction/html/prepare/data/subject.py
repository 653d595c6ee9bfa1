"""Pick, from all that a page's data describes, the things that the page itself is about."""

import re
from typing import Any

import turbohtml
from turbohtml import Element

from webreach.extraction.html.prepare.data.json_ld import JsonLd, first_text, kind_of, listed
from webreach.extraction.html.prepare.data.microdata import product_in_meta

Item = dict[str, Any]

_THING = (
    r"Product|Vehicle|\bCar\b|\bBook\b|Course\b|Application|Game|Movie|Event\b|Festival|Recipe|JobPosting|Service\b"
)
_ABOUT_THE_OWNER = (
    r"(?i)(?<![a-z])(?:conta[ck]t\w*|kontakt\w*|about.us|impressum|hours|öffnungszeiten|horaires|horarios?|find.us"
    r"|visit.us|directions)(?![a-z])"
)
_ABOUT_ITS_WORK = (
    r"(?:^|/)(?:our-)?(?:servi[cz]\w+|\w*leistungen|locations?|standorte?|branch(?:es)?|offices?|stores)(?:/|$)"
)
_A_POST = r"blog|(?:^|/)(?:news|posts?|articles?|20\d\d)\b"
_ANY_FIRM = r"Organization|Corporation|^(?:Online)?Store$|Place"
_HOME = r"[^/]+(?:/[a-z]{2}(?:-\w\w)?)?(?:/index\.\w+|/home)?"
_OF_A_BUSINESS = ("address", "telephone", "openingHours", "openingHoursSpecification")
_OF_AN_OFFER = ("offers", "aggregateRating", "hasVariant")
_PARTS = (*_OF_AN_OFFER, "address", "location", "provider", "hiringOrganization", "openingHoursSpecification")
_NEVER_THE_SUBJECT = re.compile(
    r"Article|(?<!Job)Posting|Page|WebSite|List|Person|Image|Review|Offer|Rating|Address|ContactPoint"
)
_MAX_ITEMS = 200


def find_subject(
    items: JsonLd, meta: dict[str, str], title: str, heading: Element | None, url: str | None, *, in_article: bool
) -> list[Item]:
    """Several items if each describes the same thing. `title` is without the site's name."""
    titles = [title] if heading is None else [title, heading.text[:1000]]
    subject = _among(items, titles, url or "", in_article=in_article) if items else []
    if not in_article and (product := product_in_meta(meta)):
        subject.append({**product, "name": subject[0].get("name") if subject else title})
    return subject


def _among(items: JsonLd, titles: list[str], url: str, *, in_article: bool) -> list[Item]:
    things, businesses, videos = [], [], []
    by_id = {key: item for item in items if len(item) > 2 and isinstance(key := item.get("@id"), str)}
    for item in items[:_MAX_ITEMS]:
        if _NEVER_THE_SUBJECT.search(kind := kind_of(item)):
            continue
        item = item | {key: [_referred(each, by_id) for each in listed(item[key])] for key in _PARTS if key in item}
        if any(key in item for key in _OF_A_BUSINESS):
            businesses.append(item)
        elif "Video" in kind and "Game" not in kind:
            videos.append(item)
        elif re.search(_THING, kind) or (any(key in item for key in _OF_AN_OFFER) and "Organization" not in kind):
            things.append(item)
    if in_article:  # its products are what it mentions
        things = [item for item in things if re.search("Recipe|Event|JobPosting", kind_of(item)) or "offers" in item]
    page = _bare(url)
    if not (named := _named_by(things, titles, page)):
        videos = [] if in_article else _named_by(videos, titles, page, is_strict=True)
        return videos + (businesses and _business(businesses, titles, page, in_article=in_article))
    if "Group" in kind_of(named[0]):
        named[0].setdefault("hasVariant", [item for item in things if "isVariantOf" in item])
    providers = [each for each in named[0].get("provider", ())[:1] if isinstance(each, dict) and _street(each)]
    return named + _contact_of(providers or businesses) if "Service" in kind_of(named[0]) else named


def _business(businesses: list[Item], titles: list[str], page: str, *, in_article: bool) -> list[Item]:
    """Sites repeat their owner's data on every page, and some call every page an article."""
    path = page.partition("/")[2]
    is_about_work = re.search(_ABOUT_ITS_WORK, path) is not None
    # A trade is what its whole site is about.
    is_trade = not all(re.search(_ANY_FIRM, kind) for item in businesses for kind in kind_of(item).split())
    if not is_about_work and (re.search(_A_POST, path) or (in_article and not is_trade)):
        return []
    here = [item for item in businesses if path and _address(item) == page]
    here = here or [item for item in businesses if set() < _words(_street(item, "addressLocality")) <= _words(path)]
    named = _named_by(here or businesses, titles, page)
    found = named or here or businesses
    is_own_page = named or re.fullmatch(_HOME, page) or re.search(_ABOUT_THE_OWNER, f"{path} {titles[0]}")
    if is_own_page and len(set(map(_name, found))) == 1 and len(set(map(_street, found)) - {""}) < 2:
        return found
    return _contact_of(found) if is_own_page or is_about_work or is_trade else []


def _contact_of(businesses: list[Item]) -> list[Item]:
    """Without the name and rating, which are not the page's. Branches stay apart, and other firms are a list."""
    if len({"".join(_name(item).split()[:1]) for item in businesses}) > 1:
        return []
    if len(set(map(_street, businesses)) - {""}) > 1:
        return [{"branches": businesses}]
    return [{key: item[key] for key in (*_OF_A_BUSINESS, "email") if key in item} for item in businesses]


def _street(item: Item, part: str = "streetAddress") -> str:
    address = next(iter(listed(item.get("address"))), None)
    return first_text(address.get(part) if isinstance(address, dict) else address, 200).lower()


def _referred(value: Any, by_id: dict[str, Item]) -> Any:
    is_reference = isinstance(value, dict) and len(value) <= 2 and isinstance(value.get("@id"), str)
    return by_id.get(value["@id"], value) if is_reference else value


def _named_by(items: list[Item], titles: list[str], page: str, *, is_strict: bool = False) -> list[Item]:
    if not items:
        return []
    title_words = [_words(title) for title in titles]
    is_list = len(set(map(_name, items))) > 2
    scores = [_likeness(item, title_words, page, is_strict=is_strict or is_list) for item in items]
    best = [item for item, score in zip(items, scores, strict=True) if score == max(scores) > 0]
    # Things of different names that fit equally well are a list, unless they share this page as its variants.
    is_one = len(set(map(_name, best))) == 1 or all(_address(item) == page for item in best)
    return best if is_one else []


def _likeness(item: Item, titles: list[set[str]], page: str, *, is_strict: bool) -> float:
    name = _words(_name(item))
    shared = [(len(name & title), len(name), len(title)) for title in titles if name and title]
    same = max((both / max(own, other) for both, own, other in shared), default=0)
    within = max((both / min(own, other) for both, own, other in shared), default=0)
    address = _address(item)
    if same >= 0.85:
        return 2 + same
    if address and page and address != page:
        return 0
    if address and "/" in page:
        return 1 + same if within > 0 or not name else 0
    return same if not is_strict and within >= 0.7 and same >= 0.25 else 0


def _name(item: Item) -> str:
    return turbohtml.unescape(first_text(item.get("name") or item.get("title"), 300)).strip().lower()


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+", text.lower()))


def _address(item: Item) -> str:
    stated = first_text(item.get("url"))
    return _bare(stated) if "://" in stated else ""


def _bare(url: str) -> str:
    return re.sub(r"^\w+://(?:www\.)?|[?#].*", "", url[:2000].lower()).rstrip("/")
