"""Exa."""

from webreach.services.query import SearchRequest
from webreach.services.reply import Fields
from webreach.services.results import Hits, Result
from webreach.services.service import Service, ServiceCall
from webreach.services.snippets import plain


async def search(call: ServiceCall, request: SearchRequest) -> Hits:
    # Each result past the tenth costs extra, so spares are asked for only if our own filter is left work to do.
    only_hosts = not any(each.segments or each.port for each in (*request.include, *request.exclude))
    exa_filters_all = only_hosts and not (request.include and request.exclude)
    reply = await call.post(
        {
            "query": request.query,
            "numResults": request.max_results if exa_filters_all else request.count,
            "type": "auto",
            "contents": {"highlights": True},
            "startPublishedDate": request.since and f"{request.since}T00:00:00.000Z",
            "includeDomains": request.include_hosts,
            "excludeDomains": None if request.include else request.exclude_hosts,  # both together may be refused
            "userLocation": request.country,
            "moderation": True if request.safe_search == "strict" else None,
        }
    )
    body = reply.json()
    billed = body.child("costDollars").raw.get("total")
    call.used(1, fee=billed if isinstance(billed, int | float) and 0 <= billed < 1000 else None)
    return Hits(tuple(map(_result, body.children("results", required=True))))


def _result(entry: Fields) -> Result:
    highlights = " … ".join(text for text in entry.values("highlights") if isinstance(text, str))
    return Result(
        plain(entry.text("title")),
        entry.text("url"),
        plain(highlights or entry.text("text")),
        entry.text("publishedDate"),
    )


EXA = Service("exa", "Exa", "/search", search, key_header="x-api-key", filters_dates=True, has_safe_search=True)
