"""CPU time that one round costs, beside pydantic-ai alone.

    python -m benchmarks.model_requests

Both get the same conversation and settings, and both price the reply. The server is a thread of its own, and only the
calling thread's time is counted.
"""

import asyncio
import gc
import os
import statistics
import time

import httpx2
from pydantic_ai.direct import model_request_stream

from tests.support.models import PROTOCOLS, Answer, ModelServer
from tests.support.sites import Site
from webreach.config.settings import Settings
from webreach.models.history import History
from webreach.models.messages import AssistantMessage, Reasoning, Text, ToolCall, ToolResult, UserMessage
from webreach.models.vendors import open_model

TURNS = 9
CASES = ((1, 20), (1, 200), (100, 20), (1000, 20))
"""Earlier rounds, and words in the answer."""
SETTINGS = {
    "anthropic": {"thinking_summary": True, "anthropic_cache_instructions": True, "anthropic_cache_messages": True},
    "openai": {"thinking_summary": True, "openai_store": False},
    "google": {"thinking_summary": True},
}


def conversation(server, rounds):
    messages = [UserMessage("Find the tides.")]
    for n in range(rounds):
        reasoning = Reasoning("Think. " * 20, {"id": f"rs_{n}", "signature": f"{n:0400}"})
        call = ToolCall(f"call_{n}", "web_search", '{"query": "tides"}')
        messages.append(AssistantMessage((reasoning, Text("Looking."), call), server.provider, server.name))
        messages.append(ToolResult(call.id, call.name, "A line of a result, près de la mer.\n" * 55))
    return messages


def plain_model(server, http):
    options = {"api_key": server.key, "base_url": server.base_url, "http_client": http}
    if server.provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(server.name, provider=AnthropicProvider(**options))
    if server.provider == "google":
        from pydantic_ai.models.google_interactions import GoogleInteractionsModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleInteractionsModel(server.name, provider=GoogleProvider(**options))
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    kind = OpenAIResponsesModel if server.provider == "openai" else OpenAIChatModel
    return kind(server.name, provider=OpenAIProvider(**options))


async def median_ms(*works):
    """They take turns, so that load falls on all alike. The first turn loads the libraries, and does not count."""
    taken = [[] for _ in works]
    for _ in range(TURNS + 1):
        for work, times in zip(works, taken, strict=True):
            gc.collect()  # or a full collection can fall on the same side in every turn
            start = time.thread_time()
            await work()
            times.append(time.thread_time() - start)
    return [statistics.median(times[1:]) * 1000 for times in taken]


async def measure(provider, rounds, words):
    server = ModelServer(Site(), provider)
    server.default = Answer(" tide" * words)
    os.environ.update(server.env)
    messages = conversation(server, rounds)
    model = open_model(server.spec, Settings().merged({"providers": server.providers}))
    async with httpx2.AsyncClient(timeout=600, trust_env=False) as http:
        plain = plain_model(server, http)
        history = History(provider, server.name, plain.system, images=False).convert(messages)

        async def alone():
            async with model_request_stream(plain, history, model_settings=SETTINGS.get(provider)) as stream:
                async for _ in stream:
                    pass
            if provider != "local":
                stream.get().cost()

        ours, theirs = await median_ms(lambda: model.reply("", messages), alone)
    await model.aclose()
    server.site.close()
    print(f"| {server.protocol.title()} | {rounds:,} | {words} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.2f} |")


def main():
    print("| Protocol | Earlier rounds | Words streamed | webreach, ms | pydantic-ai alone, ms | Times as fast |")
    print("|---|--:|--:|--:|--:|--:|")
    for provider in PROTOCOLS:
        for rounds, words in CASES:
            asyncio.run(measure(provider, rounds, words))


if __name__ == "__main__":
    main()
