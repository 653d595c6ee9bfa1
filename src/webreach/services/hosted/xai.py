"""xAI's web search, and its search of X."""

from webreach.services.hosted.responses import PATH, respond
from webreach.services.query import SearchRequest
from webreach.services.results import Hits
from webreach.services.service import Service, ServiceCall

MAX_DOMAINS = 5


async def search(call: ServiceCall, request: SearchRequest) -> Hits:
    tools: list[dict[str, object]] = [{"type": "web_search"}]
    if 0 < len(request.include_hosts) <= MAX_DOMAINS:
        tools[0]["filters"] = {"allowed_domains": request.include_hosts}
    elif request.exclude_hosts:  # both lists together are refused
        tools[0]["filters"] = {"excluded_domains": request.exclude_hosts[:MAX_DOMAINS]}
    if request.x_search and request.may_admit("x.com"):  # or posts would be paid for, and then dropped
        tools.append({"type": "x_search"} | ({"from_date": str(request.since)} if request.since else {}))
    response = await respond(call, request.as_prompt(), {"tools": tools, "tool_choice": "required"})
    if "x_posts_fetched" not in response.tool_usage.raw and any(
        e.text("type") != "web_search_call" for e in response.calls
    ):
        return response.hits("X was searched too. xAI bills that by the post, and gave no count for the estimated fee.")
    return response.hits()


XAI = Service("xai", "xAI", PATH, search, default_model="grok-4.7")
