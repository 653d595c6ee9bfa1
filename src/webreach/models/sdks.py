"""Build pydantic-ai's model for one vendor, importing only that vendor's SDK.

Each SDK is told the vendor's usual address and a stand-in key, so that it looks for neither in the environment.
The transport supplies the real ones.
"""

from collections.abc import Callable
from typing import Any

import httpx2
from pydantic_ai.models import Model

from webreach.config.providers import PROVIDERS
from webreach.models.protocols import RESPONSES, VENDORS

_KEY = "set-by-the-transport"


def build_model(provider: str, name: str, http: httpx2.AsyncClient) -> Model:
    base_url = PROVIDERS[provider].base_url or "http://localhost/v1"
    if provider == "anthropic":
        return _anthropic(name, base_url, http)
    if provider == "google":
        return _google(name, base_url, http)
    return _openai_style(provider, name, base_url, http)


def _anthropic(name: str, base_url: str, http: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.profiles.anthropic import AnthropicModelProfile
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(api_key=_KEY, base_url=base_url, http_client=http, max_retries=0)
    # Whether a model has a fast speed is for the vendor to say: the library's list ages.
    profile = AnthropicModelProfile(anthropic_supports_fast_speed=True)
    profile["restricts_tool_call_id_characters"] = False  # History fits each id once; the library would in every round
    return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=client), profile=profile)


def _google(name: str, base_url: str, http: httpx2.AsyncClient) -> Model:
    from google.genai import Client
    from google.genai.types import HttpOptions, HttpRetryOptions
    from pydantic_ai.models.google_interactions import GoogleInteractionsModel
    from pydantic_ai.providers.google import GoogleProvider

    options = HttpOptions(
        base_url=base_url,
        api_version="v1beta",
        httpx_async_client=http,
        httpx_client=httpx2.Client(transport=httpx2.BaseTransport(), trust_env=False),
        retry_options=HttpRetryOptions(attempts=1),
    )
    client = Client(vertexai=False, api_key=_KEY, http_options=options)
    return GoogleInteractionsModel(name, provider=GoogleProvider(client=client))


def _openai_style(provider: str, name: str, base_url: str, http: httpx2.AsyncClient) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.grok import grok_model_profile
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers import infer_provider_class
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    client = AsyncOpenAI(api_key=_KEY, base_url=base_url, http_client=http, max_retries=0)
    known = {"kimi": "moonshotai", "moonshot": "moonshotai", "qwen": "alibaba"}.get(provider, provider)
    source: Any
    if provider == "xai":
        source = OpenAICompatibleProvider(provider, openai_client=client, profile=grok_model_profile)
    elif provider in ("minimax", "mimo", "local"):
        source = OpenAICompatibleProvider(provider, openai_client=client)
    else:
        make: Callable[..., Any] = infer_provider_class(known)
        source = make(openai_client=client)
    profile = OpenAIModelProfile()
    if VENDORS[provider].protocol is RESPONSES:
        _skip_type_walk(client.responses, "input")
        if provider == "meta":
            profile["openai_supports_phase"] = True
        return OpenAIResponsesModel(name, provider=source, profile=profile)
    _skip_type_walk(client.chat.completions, "messages")
    profile["openai_supports_strict_tool_definition"] = False
    profile["openai_chat_supports_max_completion_tokens"] = provider in ("minimax", "mimo")
    if provider != "local":  # which is sent whichever field it used itself
        profile["openai_chat_thinking_field"] = "reasoning_content"
        profile["openai_chat_send_back_thinking_parts"] = "field"
    if provider == "zai":
        from pydantic_ai.models.zai import ZaiModel

        return ZaiModel(name, provider=source, profile=profile)
    return OpenAIChatModel(name, provider=source, profile=profile)


def _skip_type_walk(resource: Any, field: str) -> None:
    """The SDK walks every message by its type hints, looking for aliases and files. Ours are plain JSON already.

    The walk is most of the cost of a long conversation, and what goes in `extra_body` is spared it.
    """
    create = resource.create

    def create_directly(*, extra_body: dict[str, Any] | None = None, **arguments: Any) -> Any:
        return create(**arguments | {field: []}, extra_body={**(extra_body or {}), field: arguments[field]})

    resource.create = create_directly
