"""Brave's Search API."""

from webreach.errors import QuotaSpent, UnexpectedReply, WebError
from webreach.net.retry import MAX_HOLD_SECONDS, spent_windows
from webreach.services.query import SearchRequest
from webreach.services.reply import ServiceReply
from webreach.services.results import Hits
from webreach.services.service import Service, ServiceCall

MAX_CHARS, MAX_WORDS = 400, 50

# Brave refuses a whole search for a code that is not in its lists.
_LANGUAGES = (
    "ar bg bn ca cs da de en es et eu fi fr gl gu he hi hr hu is it kn ko lt lv ml mr ms nb nl pa pl ro ru sk sl sr sv "
    "ta te th tr uk vi"
)
_COUNTRIES = (
    "AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA SE TR TW US ZA"
)
_OWN_SPELLINGS = {"ja": "jp", "no": "nb", "pt": "pt-br", "pt-PT": "pt-pt", "zh": "zh-hans", "en-GB": "en-gb"}
_OWN_SPELLINGS |= {"zh-TW": "zh-hant", "zh-HK": "zh-hant"}


async def search(call: ServiceCall, request: SearchRequest) -> Hits:
    language = _OWN_SPELLINGS.get(request.locale or "") or _OWN_SPELLINGS.get(request.language or "")
    language = language or (request.language if request.language in _LANGUAGES.split() else None)
    reply = await call.get(
        {
            "q": request.with_site_operators(request.query, MAX_CHARS, MAX_WORDS),
            "count": request.count,
            "result_filter": "web",
            "text_decorations": "false",
            "freshness": request.recency and f"p{request.recency[0]}",
            "search_lang": language,
            "country": request.country if request.country in _COUNTRIES.split() else None,
            "safesearch": request.safe_search,
        }
    )
    call.used(1)
    body = reply.json()
    has_web = body.raw.get("web") is not None
    # A search that found nothing has no `web`, so the rest must show that this is a search at all.
    if not has_web and (body.raw.get("error") or (body.text("type") != "search" and "query" not in body.raw)):
        raise UnexpectedReply.of(call.label, "it is not a search result")
    listed = body.child("web").children("results", required=has_web)
    results = tuple(each.result("description", "page_age" if each.text("page_age") else "age") for each in listed)
    return Hits(results, notes=request.notes_on_language(call.label, known=bool(language)))


def explain(reply: ServiceReply) -> WebError | None:
    if reply.status == 429 and any(reset > MAX_HOLD_SECONDS for reset in spent_windows(reply.headers)):
        return QuotaSpent("Brave's quota for this month is spent. The user can raise it.", quoted=reply.complaint)
    return None


BRAVE = Service(
    "brave",
    "Brave",
    "/res/v1/web/search",
    search,
    explain=explain,
    key_header="X-Subscription-Token",
    max_query_chars=MAX_CHARS,
    max_query_words=MAX_WORDS,
    filters_dates=True,
    has_safe_search=True,
)
