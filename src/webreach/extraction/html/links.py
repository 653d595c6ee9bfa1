"""Where links lead and which images are worth their tokens."""

import re
from functools import lru_cache
from urllib.parse import unquote, unquote_plus

from ada_url import join_url
from turbohtml import Element

from webreach.extraction.html.characters import visible
from webreach.extraction.html.dom import is_small

PERMALINK_SIGNS = ("¶", "#", "§", "🔗")

_MAX_URL_CHARS = 2000
_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*):")
# Most addresses are ones that a URL parser would leave as they are, and calling it costs ten times this test.
_NORMAL_URL = re.compile(
    r"https?://(?:(?!xn--)[a-z0-9-]++\.)++[a-z]++(?:/(?![./])[\w.~+,=:@-]*+)++(?:\?[\w.=&%+,:/-]++)?(?:#[\w.-]++)?",
    re.ASCII,
)
_SCHEMES = frozenset(("http", "https", "ftp", "mailto", "tel"))
_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-url", "data-orig-file", "src")
_LAZY_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_PLACEHOLDER = (
    r"(?:^|[/_-])(?:blank|spacer|pixel|placeholder|transparent|1x1|load(?:ing|er)|spinner|lazy|clear|grey|empty)"
    r"(?:[-_]?(?:\d\w*|image|img|load))?\.(?:gif|png|svg)(?:$|\?)"
)
_CANDIDATE = r"([^\s,]\S*?)(?:,(?=\s)|$|\s+([\d.]{0,9})[^,]*)"  # in a srcset: the address, and its size
_ICON_CLASS = r"emoji|emoticon|smil(?:ey|ie)|avatar|icon(?<![a-z]icon)(?![a-z])"
_ICON_PX = 48

_RENDERING_SERVICE = (
    r"(?:latex\.codecogs\.com/[\w.]+|/(?:mime|math)tex(?:\.cgi)?)\?(.+)"
    r"|(?:/latex\.php\?latex|/math\?(?:math|formula)|/equation\?tex|[?&]cht=tx&(?:[^&]*+&){0,4}chl)=([^&]+)"
)


def absolute(reference: str, base_url: str | None) -> str | None:
    """None for what cannot be followed, such as a script. Without a base, a relative reference stays as it is."""
    if len(reference) > _MAX_URL_CHARS:
        return None
    if _NORMAL_URL.fullmatch(reference):
        return reference
    if base_url and reference[:1] == "/" and _NORMAL_URL.fullmatch(url := _origin_of(base_url) + reference):
        return url
    url = visible(reference).strip()
    if base_url:
        try:
            url = join_url(base_url, url)
        except ValueError:
            return None
    else:
        url = re.sub(r"[\t\n]", "", url)
    scheme = _SCHEME.match(url)
    is_sibling_file = url.startswith("file:") and (base_url or "").startswith("file:")
    return url if url and (not scheme or scheme[1].lower() in _SCHEMES or is_sibling_file) else None


@lru_cache(maxsize=8)
def _origin_of(url: str) -> str:
    try:
        return join_url(url, "/")[:-1]
    except ValueError:
        return ""


def is_image_file(url: str) -> bool:
    return re.search(r"(?i)\.(?:png|jpe?g|gif|webp|avif|svg)(?:$|\?)", url) is not None


def image_source(image: Element) -> str | None:
    """The real address of an image, which lazy loaders keep out of `src`."""
    for name in _LAZY_SOURCES:
        if (source := image.attr(name)) and _is_real(source):
            return source
    holders = [image]
    if isinstance(picture := image.parent, Element) and picture.tag == "picture" and is_small(picture, 100):
        holders += [picture.select_one("source") or image]
    for holder in holders:
        for name in _LAZY_SETS:
            candidates = re.findall(_CANDIDATE, (holder.attr(name) or "")[: 4 * _MAX_URL_CHARS])
            if real := [(len(size), size, source) for source, size in candidates if _is_real(source)]:
                return str(max(real)[2])
    # Loaders name the attribute as they please.
    values = ((name, image.attr(name) or "") for name in image.attrs if "srcset" not in name)
    others = (value for name, value in values if "src" in name or (name[:5] == "data-" and is_image_file(value)))
    return next(filter(_is_real, others), None)


def _is_real(source: str) -> bool:
    source = source.strip()
    ending = source[-60:].lower()
    is_placeholder = (".gif" in ending or ".png" in ending or ".svg" in ending) and re.search(_PLACEHOLDER, ending)
    return source not in ("", "#") and source[:5].lower() not in ("data:", "blob:") and not is_placeholder


def is_icon(image: Element) -> bool:
    sizes = [
        size for size in (image.attr("width"), image.attr("height")) if size and size.isdecimal() and len(size) < 6
    ]
    return (
        (bool(sizes) and max(map(int, sizes)) <= _ICON_PX)
        or _is_named_as_icon(image.attr("class") or "")
        or "avatar" in (image.attr("src") or "")
    )


def _is_named_as_icon(names: str) -> bool:
    names = names.lower()  # a few quick searches spare most images the pattern
    return any(map(names.__contains__, ("icon", "emoji", "smil", "avatar"))) and bool(re.search(_ICON_CLASS, names))


def tex_in_image_url(url: str) -> str | None:
    found = re.search(_RENDERING_SERVICE, url) if "?" in url else None
    if found is None:
        return None
    return unquote(found[1]).replace("&space;", " ") if found[1] else unquote_plus(found[2])
