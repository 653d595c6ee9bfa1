"""Make any service's hits alike: plain, bounded, filtered, and each page once."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from webreach.errors import BadUrl, UnexpectedReply
from webreach.extract.html.characters import visible
from webreach.policy.destination import Destination, parse_url
from webreach.services.request import SearchRequest
from webreach.services.results import Hits, Result
from webreach.services.service import Service
from webreach.services.snippets import MAX_ANSWER_CHARS, MAX_SNIPPET_CHARS, MAX_TITLE_CHARS, clean_line, shorten

MAX_CANDIDATES = 500

_TRACKING = re.compile(r"(?:utm_\w+|gclid|fbclid|msclkid|srsltid)=")
_AGO = re.compile(r"(\d{1,3}) (second|minute|hour|day|week)s? ago")
_GOOGLE_REDIRECTS = "vertexaisearch.cloud.google.com"


def tidy(hits: Hits, request: SearchRequest, service: Service) -> Hits:
    located = [(each, to) for each in hits.results[:MAX_CANDIDATES] if (to := _destination(each.url))]
    if hits.results and not located:
        raise UnexpectedReply.of(service.label, "no result has a web address")
    pages: dict[tuple[str, ...], Result] = {}
    for result, to in located:
        if request.admits(_site_of(result, to)):
            first = pages.setdefault(key := _identity(to), result)
            pages[key] = Result(
                first.title or result.title,
                first.url,
                first.snippet or result.snippet,
                first.published or result.published,
            )
    since = "" if service.filters_dates else str(request.since or "")
    kept: list[Result] = []
    for result in pages.values():
        published = _iso_date(result.published or "")
        if len(kept) < request.max_results and (published or since) >= since:
            kept.append(_bounded(result, published))
    notes = list(hits.notes)
    if located and not kept:
        notes.append(f"{service.label} gave {len(located)} results, but none within the domains or dates asked for.")
    if since and not all(each.published for each in kept):
        notes.append(f"{service.label} cannot filter by date, so results without a date may be older.")
    if request.safe_search == "strict" and not service.has_safe_search:
        notes.append(f"{service.label} has no safe search.")
    answer = shorten(visible((hits.answer or "").replace("\0", "")).strip(), MAX_ANSWER_CHARS)
    if answer and (request.include or request.exclude) and not all(request.admits(_site_of(*e)) for e in located):
        answer = ""
        notes.append("The direct answer is left out, as it may rest on domains that were not wanted.")
    return hits._replace(results=tuple(kept), answer=answer or None, notes=tuple(notes))


def _bounded(result: Result, published: str | None) -> Result:
    url = _address(result.url)
    title, snippet = clean_line(result.title, MAX_TITLE_CHARS), clean_line(result.snippet, MAX_SNIPPET_CHARS)
    # An address stays as given, unless it holds characters that a reader would not see.
    return Result(title or url, url if url.isprintable() else parse_url(url).url, snippet, published)


def _address(url: str) -> str:
    return url.strip().replace(" ", "%20")


def _destination(url: str) -> Destination | None:
    try:
        return parse_url(_address(url)) if len(url) <= 4000 else None
    except BadUrl:
        return None


def _site_of(result: Result, to: Destination) -> Destination:
    """Google may cite a page through a redirect link of its own, and then gives the site as the title."""
    return (to.host == _GOOGLE_REDIRECTS and _destination(f"https://{result.title}")) or to


def _identity(to: Destination) -> tuple[str, ...]:
    query = (each for each in to.target.partition("?")[2].split("&") if each and not _TRACKING.match(each))
    route = to.fragment if to.fragment.startswith(("/", "!")) else ""  # a page of a single-page site
    return to.site, to.path.rstrip("/"), route, *sorted(query)


def _iso_date(text: str) -> str | None:
    if not (text := text.strip()[:60]):
        return None
    if ago := _AGO.fullmatch(text):
        return str((datetime.now(UTC) - timedelta(**{f"{ago[2]}s": int(ago[1])})).date())
    with suppress(ValueError):
        return str(date.fromisoformat(text[:10].replace("/", "-")))
    from email.utils import parsedate_to_datetime

    # The mail parser takes month and day in either order, and in English whatever the locale.
    for stamp in (text, f"{text.replace(',', '')} 00:00"):
        with suppress(ValueError, OverflowError):
            return str(parsedate_to_datetime(stamp).date())
    return None
