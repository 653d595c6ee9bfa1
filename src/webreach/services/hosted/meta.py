"""Meta's web search."""

from webreach.services.hosted.responses import PATH, respond
from webreach.services.query import SearchRequest
from webreach.services.results import Hits
from webreach.services.service import Service, ServiceCall


async def search(call: ServiceCall, request: SearchRequest) -> Hits:
    # Any tool_choice but auto is refused, and a long request that is not streamed ends in a 504.
    return (await respond(call, request.as_prompt(), {"tools": [{"type": "web_search"}], "stream": True})).hits()


META = Service("meta", "Meta", PATH, search, default_model="muse-spark-1.3")
