"""Tavily, with a key or in its keyless mode."""

from contextlib import suppress
from functools import partial

from webreach.errors import QuotaSpent, RateLimited, UnexpectedReply, WebError
from webreach.net.retry import MAX_HOLD_SECONDS
from webreach.services.query import SearchRequest
from webreach.services.reply import ServiceReply
from webreach.services.results import Hits
from webreach.services.service import Service, ServiceCall
from webreach.services.snippets import plain


async def search(call: ServiceCall, request: SearchRequest, *, keyless: bool = False) -> Hits:
    language = request.language if len(request.language or "") == 2 else None  # it takes ISO 639-1 codes
    reply = await call.post(
        {
            "query": request.query,
            "max_results": request.count,
            "search_depth": "basic",
            "include_answer": True,
            "include_published_date": True,  # otherwise only a search for news has dates
            "language": language,
            "time_range": request.recency,
            "include_domains": request.include_hosts,
            "exclude_domains": request.exclude_hosts,
        },
        {"X-Tavily-Access-Mode": "keyless"} if keyless else None,
    )
    call.used(1)
    body = reply.json()
    results = tuple(each.result("content", "published_date") for each in body.children("results", required=True))
    return Hits(results, plain(body.text("answer")), request.notes_on_language(call.label, known=bool(language)))


def explain(reply: ServiceReply) -> WebError | None:
    if reply.status in (432, 433):
        return QuotaSpent(
            "Tavily's credits or spending limit are spent. The user can raise them.", quoted=reply.complaint
        )
    return None


def explain_keyless(reply: ServiceReply) -> WebError | None:
    """The refusal is known by its envelope: its status is not documented."""
    with suppress(UnexpectedReply):
        if reply.status < 500 and (error := reply.json().child("error")).text("code"):
            seconds = error.count("retry_after_seconds")
            advice = "The user can run `webreach login tavily` and choose tavily, or choose another service."
            if seconds:
                reply.wait_seconds = reply.wait_seconds or min(seconds, MAX_HOLD_SECONDS)
                message = f"Tavily's keyless mode has a rate limit. Try again in {seconds} s. {advice}"
                return RateLimited(message, reply.status, quoted=reply.complaint)
            return QuotaSpent(f"Tavily's keyless mode refused the search. {advice}", quoted=reply.complaint)
    return explain(reply)


TAVILY = Service("tavily", "Tavily", "/search", search, explain=explain, max_query_chars=400, filters_dates=True)
KEYLESS = TAVILY._replace(
    name="tavily-keyless", search=partial(search, keyless=True), explain=explain_keyless, key_header=None
)
