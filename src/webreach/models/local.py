"""Ask a local server how large its context window is."""

import asyncio
from contextlib import suppress

from webreach.config.routes import Route
from webreach.errors import WebError
from webreach.models.transport import endpoint, key_headers
from webreach.net.client import Client
from webreach.policy.request import Request
from webreach.services.reply import MAX_REPLY_BYTES, Reply

TIMEOUT_SECONDS = 2


async def ask_context_window(client: Client, route: Route) -> int | None:
    """The list of models has no standard field for it, and many servers do not say."""
    request = Request(endpoint(route, "/models"), headers=tuple(key_headers(route)))
    with suppress(WebError, TimeoutError):
        async with asyncio.timeout(TIMEOUT_SECONDS), client.send(request) as response:
            listing = Reply(route.provider, response.status, response.headers, await response.read(MAX_REPLY_BYTES))
        for model in (models := listing.json().children("data")):
            if len(models) == 1 or model.text("id") == route.model:  # a server with one model answers to any name
                size = (
                    model.child("meta").count("n_ctx") or model.count("max_model_len") or model.count("context_length")
                )
                return size or None
    return None
