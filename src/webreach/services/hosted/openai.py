"""OpenAI's web search tool. It has no fetch, so its model is asked to open one page and give an account of it."""

from webreach.errors import ToolNotUsed
from webreach.policy.destination import Destination
from webreach.services.clean_results import destination_of
from webreach.services.hosted.responses import PATH, respond
from webreach.services.query import SearchRequest, account_prompt
from webreach.services.results import Hits, Retrieved
from webreach.services.service import Service, ServiceCall

MAX_TOOL_CALLS = 5


async def search(call: ServiceCall, request: SearchRequest) -> Hits:
    # Without a location, even an empty one, results are chosen for the United States.
    location = {"type": "approximate"} | ({"country": request.country} if request.country else {})
    tool: dict[str, object] = {"type": "web_search", "user_location": location}
    if request.include:
        tool["filters"] = {"allowed_domains": request.include_hosts}
    include = ["web_search_call.action.sources", "web_search_call.results"]
    return (await respond(call, request.as_prompt(), _using(tool) | {"include": include})).hits()


async def fetch(call: ServiceCall, to: Destination) -> Retrieved:
    tool = {"type": "web_search", "filters": {"allowed_domains": [to.host]}}
    response = await respond(call, account_prompt(to), _using(tool), "opening the page")
    actions = [each.child("action") for each in response.calls]
    opened = [each.text("url") for each in actions if each.text("type") in ("open_page", "find_in_page")]
    if not opened:
        raise ToolNotUsed.of(call.label, "opening the page")
    named = list(filter(None, opened))
    # The address that the model asked for says nothing of where a redirect led.
    elsewhere = named[-1] if named and to not in map(destination_of, named) else None
    # The filter lets subdomains through, so every page that the text may rest on is reported.
    others = (*named, *(each.url for each in response.citations))
    return Retrieved(
        response.text.encode(),
        final_url=elsewhere,
        other_urls=others,
        is_account=True,
        citations=response.citations,
    )


def _using(tool: object) -> dict[str, object]:
    return {"tools": [tool], "tool_choice": "required", "max_tool_calls": MAX_TOOL_CALLS}


OPENAI = Service("openai", "OpenAI", PATH, search, fetch, default_model="gpt-6-luna")
