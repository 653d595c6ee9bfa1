"""The user's own SearXNG instance."""

import re

from webreach.errors import EnginesDown, JsonOff, WebError
from webreach.services.query import SearchRequest
from webreach.services.reply import ServiceReply, complaint_in
from webreach.services.results import Hits
from webreach.services.service import Service, ServiceCall
from webreach.services.snippets import plain

MAX_CHARS_WITH_OPERATORS = 400  # what the strictest engines behind an instance take

# Such a word picks an engine, a language or a timeout, and `!!` redirects to another site.
_COMMAND = re.compile(r"(?<!\S)[!:<]\S*")


async def search(call: ServiceCall, request: SearchRequest) -> Hits:
    reply = await call.get(
        {
            "q": request.with_site_operators(_COMMAND.sub(r'"\g<0>"', request.query), MAX_CHARS_WITH_OPERATORS),
            "format": "json",
            "time_range": request.recency,
            "language": request.locale,
            "safesearch": request.safe_search and ("off", "moderate", "strict").index(request.safe_search),
        }
    )
    call.used(1)
    body = reply.json()
    results = tuple(each.result("content", "publishedDate") for each in body.children("results", required=True))
    answers = [each.get("answer") if isinstance(each, dict) else each for each in body.values("answers")]
    answers += [each.text("content") for each in body.children("infoboxes")]
    answer = next((each for each in answers if each and isinstance(each, str)), "")
    down = body.values("unresponsive_engines")
    if down and not results and not answer:
        raise EnginesDown(
            "SearXNG has no results because its engines did not answer. Try again later.",
            quoted=complaint_in("; ".join(map(complaint_in, down[:50]))),
        )
    notes = (f"{len(down)} of SearXNG's engines did not answer, so results may be missing.",) if down else ()
    return Hits(results, plain(answer), notes if len(results) < request.max_results else ())


def explain(reply: ServiceReply) -> WebError | None:
    if reply.status == 403:
        return JsonOff(
            "SearXNG answered HTTP 403, which means that its JSON format is off. Its operator can add json to "
            "search.formats in the instance's settings.yml."
        )
    return None


SEARXNG = Service("searxng", "SearXNG", "/search", search, explain=explain, filters_dates=True, has_safe_search=True)
