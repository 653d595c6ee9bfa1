"""Google's search grounding and URL context, on the Interactions API."""

from webreach.errors import IncompleteReply, ToolFailed, ToolNotUsed, UnexpectedReply
from webreach.policy.destination import Destination
from webreach.services.clean_results import destination_of
from webreach.services.hosted.responses import citations_in
from webreach.services.query import SearchRequest, account_prompt
from webreach.services.reply import Fields, complaint_in
from webreach.services.results import Citation, Hits, Result, Retrieved
from webreach.services.service import Service, ServiceCall

MAX_SUGGESTION_BOXES = 10  # each search step brings one


async def search(call: ServiceCall, request: SearchRequest) -> Hits:
    body, outcomes = await _interact(call, request.as_prompt(), "google_search", "searching")
    text, citations = _output(call, body)
    suggestions = dict.fromkeys(filter(None, (each.text("search_suggestions") for each in outcomes)))
    results = tuple(Result(each.title, each.url, each.text) for each in citations)
    return Hits(results, text, citations=citations, search_suggestions=tuple(suggestions)[:MAX_SUGGESTION_BOXES])


async def fetch(call: ServiceCall, to: Destination) -> Retrieved:
    body, outcomes = await _interact(call, account_prompt(to), "url_context", "retrieving the page")
    retrieved = [each.text("url") for each in outcomes if each.text("status") == "success"]
    if to not in map(destination_of, retrieved):
        statuses = [each.text("status") for each in outcomes if each.text("status") != "success"]
        raise ToolFailed(f"Google did not retrieve {to.url}. Try another source.", quoted=complaint_in(statuses))
    text, citations = _output(call, body)
    if not (of_page := [each for each in citations if destination_of(each.url) == to]):
        raise ToolNotUsed.of(call.label, "citing the page")
    title = next((each.title for each in of_page if each.title), None)
    others = (*retrieved, *(each.url for each in citations))
    return Retrieved(text.encode(), title=title, other_urls=others, is_account=True, citations=citations)


async def _interact(call: ServiceCall, prompt: str, tool: str, doing: str) -> tuple[Fields, list[Fields]]:
    """A completed interaction, and the entries of the tool's successful results."""
    body = (await call.post({"model": call.model, "input": prompt, "store": False, "tools": [{"type": tool}]})).json()
    usage = body.child("usage")
    searches = sum(each.count("count") for each in usage.of_type("grounding_tool_count", "google_search")) or sum(
        len(each.child("arguments").values("queries")) or 1 for each in body.of_type("steps", "google_search_call")
    )
    call.used(
        searches,
        usage.count("total_input_tokens") + usage.count("total_tool_use_tokens"),
        usage.count("total_output_tokens") + usage.count("total_thought_tokens"),
    )
    errors = [
        body.raw.get("errors"),
        *(each.raw.get("error") for each in (body, *body.of_type("steps", "model_output"))),
    ]
    if body.text("status") != "completed" or any(errors):
        raise IncompleteReply.of(call.label, complaint_in([body.text("status"), *filter(None, errors)]))
    steps = body.of_type("steps", f"{tool}_result")
    if not steps:
        raise ToolNotUsed.of(call.label, doing)
    if not (succeeded := [each for each in steps if not each.raw.get("is_error")]):
        statuses = [each.text("status") for step in steps for each in step.children("result")]
        raise ToolFailed(
            f"Google failed in {doing}. Try again later, or another source.", quoted=complaint_in(statuses)
        )
    return body, [each for step in succeeded for each in step.children("result")]


def _output(call: ServiceCall, body: Fields) -> tuple[str, tuple[Citation, ...]]:
    parts = [part for step in body.of_type("steps", "model_output") for part in step.of_type("content", "text")]
    text = "".join(part.text("text") for part in parts)
    if not text.strip():
        raise UnexpectedReply.of(call.label, "it has no text")
    return text, citations_in(parts, offsets_count_bytes=True)


GOOGLE = Service(
    "google",
    "Google",
    "/v1beta/interactions",
    search,
    fetch,
    key_header="x-goog-api-key",
    default_model="gemini-flash-latest",
)
