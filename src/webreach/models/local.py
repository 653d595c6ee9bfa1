"""Ask a local server how large its context window is."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from webreach.config.routes import Route
from webreach.errors import WebError
from webreach.models.transport import endpoint, key_headers
from webreach.net.client import Client
from webreach.policy.destination import Destination
from webreach.policy.request import Request
from webreach.services.reply import MAX_REPLY_BYTES, ServiceReply

TIMEOUT_SECONDS = 2


async def ask_context_window(client: Client, route: Route) -> int | None:
    """The list of models has no standard field for it, and many servers do not say."""
    to = endpoint(route, "/models")
    size = await _listed_window(client, route, to, "data")
    if not size and to.path.endswith("/v1/models"):
        # Ollama cuts a long conversation without saying so, and tells its window only in its list of loaded models.
        loaded = replace(to, target=to.target.replace("/v1/models", "/api/ps"))
        size = await _listed_window(client, route, loaded, "models")
    return size or None


async def _listed_window(client: Client, route: Route, to: Destination, list_name: str) -> int:
    request = Request(to, headers=tuple(key_headers(route)))
    with suppress(WebError, TimeoutError):
        async with asyncio.timeout(TIMEOUT_SECONDS), client.send(request) as response:
            listing = ServiceReply(
                route.provider, response.status, response.headers, await response.read(MAX_REPLY_BYTES)
            )
        for model in (models := listing.json().children(list_name)):
            name = model.text("id") or model.text("model")
            # A server with one model answers to any name.
            if len(models) == 1 or name in (route.model, f"{route.model}:latest"):
                return (
                    model.child("meta").count("n_ctx") or model.count("max_model_len") or model.count("context_length")
                )
    return 0
