"""One request through pydantic-ai. Importing this module loads it; each vendor's SDK loads when it is asked for.

Each SDK is told the vendor's usual address and a stand-in key, so that it looks for neither in the environment.
The exchange supplies the real ones.
"""

import ssl
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, cast

import httpx2
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from webreach.config.providers import PROVIDERS
from webreach.models.dialects import CHAT, DIALECTS, MESSAGES, RESPONSES
from webreach.models.history import History, continues
from webreach.models.interface import Options, Prompt, ReasoningDelta, TextDelta, Usage
from webreach.models.messages import Part, well_formed
from webreach.models.transport import Exchange

_KEY = "set-by-the-exchange"


class PydanticAIAdapter:
    def __init__(self, provider: str, name: str, options: Options, takes_images: bool) -> None:
        self._provider, self._name, self._options = provider, name, options
        self._model = _build_model(provider, name, httpx2.AsyncBaseTransport())
        """Loads the SDK and describes the model. It can send nothing: each request gets one around its exchange."""
        self.context_window = None if provider == "local" else self._model.context_window
        self.takes_images = takes_images and self._model.profile.get("supports_image_input", True)
        self.history = History(provider, name, self._model.system, self.takes_images)

    async def stream(
        self,
        prompt: Prompt,
        exchange: Exchange,
        on_delta: Callable[[TextDelta | ReasoningDelta], object],
        without: Collection[str],
    ) -> tuple[tuple[Part, ...], Usage]:
        messages = self.history.convert(prompt.messages)
        instructions = well_formed(prompt.instructions)
        parameters = ModelRequestParameters(
            function_tools=[
                # Strict mode would make every optional argument required.
                ToolDefinition(
                    name=t.name, description=t.description, parameters_json_schema={**t.parameters}, strict=False
                )
                for t in prompt.tools
            ],
            instruction_parts=[ai.InstructionPart(instructions)] if instructions else [],
        )
        settings = self._settings(exchange.asked_fast, without)
        model = _build_model(self._provider, self._name, exchange)
        async with model_request_stream(
            model, messages, model_settings=settings, model_request_parameters=parameters, instrument=False
        ) as stream:
            had_text, last = False, None
            async for event in stream:
                match event:
                    case ai.PartStartEvent(part=ai.TextPart() as part):
                        # As AssistantMessage.text joins them.
                        on_delta(TextDelta("\n\n" * (had_text and not continues(last, part)) + part.content))
                        had_text = True
                    case ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text)):
                        on_delta(TextDelta(text))
                    case ai.PartStartEvent(part=ai.ThinkingPart(content=text)):
                        on_delta(ReasoningDelta("\n\n" * isinstance(last, ai.ThinkingPart) + text))
                    case ai.PartDeltaEvent(delta=ai.ThinkingPartDelta(content_delta=str(text))):
                        on_delta(ReasoningDelta(text))
                last = event.part if isinstance(event, ai.PartStartEvent) else last
            response = stream.get()
        return tuple(self.history.parts_of(response, prompt.messages)), self._usage(response)

    def _usage(self, response: ai.ModelResponse) -> Usage:
        cost = None
        if self._provider != "local":
            with suppress(LookupError, ValueError):
                cost = float(response.cost().total_price)
        counts = response.usage
        tokens = (counts.input_tokens, counts.output_tokens, counts.cache_read_tokens)
        return Usage(*tokens, cost) if all(0 <= each < 10**12 for each in tokens) else Usage()

    def _settings(self, fast: bool, without: Collection[str]) -> ModelSettings:
        provider, options = self._provider, self._options
        protocol = DIALECTS[provider].protocol
        settings: dict[str, Any] = {}
        body: dict[str, Any] = {}
        if options.max_output_tokens:
            settings["max_tokens"] = options.max_output_tokens
        if effort := options.reasoning:
            if provider == "local":
                body["reasoning_effort"] = "none" if effort == "off" else effort
            elif provider == "qwen":
                body["enable_thinking"] = effort != "off"
            elif provider == "mimo":
                body["thinking"] = {"type": "disabled" if effort == "off" else "enabled"}
            elif provider != "minimax" and self._model.profile.get("supports_thinking"):
                settings["thinking"] = effort != "off" and effort
        if protocol is not CHAT and provider not in ("xai", "meta") and "summary" not in without:
            settings["thinking_summary"] = True
        if protocol is MESSAGES:
            # The mark on the instructions outlives a compaction; the one on the last message moves with each round.
            settings |= {"anthropic_cache_instructions": True, "anthropic_cache_messages": True}
        if protocol is RESPONSES:
            settings["openai_store"] = False
        if provider == "minimax":
            body["reasoning_split"] = True
        if "stream_options" in without:
            from openai import omit

            body["stream_options"] = omit
        if fast and provider == "kimi":
            body["model"] = self._model.model_name.removesuffix("-highspeed") + "-highspeed"
        elif fast:
            settings |= {"anthropic_speed": "fast"} if protocol is MESSAGES else {"service_tier": "priority"}
        return cast(ModelSettings, settings | {"extra_body": body} if body else settings)


def _build_model(provider: str, name: str, transport: httpx2.AsyncBaseTransport) -> Model:
    http = httpx2.AsyncClient(transport=transport, trust_env=False, timeout=None)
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
        async_client_args={"ssl": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)},  # unused; spares loading the certificates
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
    if DIALECTS[provider].protocol is RESPONSES:
        if provider == "meta":
            profile["openai_supports_phase"] = True
        return OpenAIResponsesModel(name, provider=source, profile=profile)
    profile["openai_supports_strict_tool_definition"] = False
    profile["openai_chat_supports_max_completion_tokens"] = provider in ("minimax", "mimo")
    if provider != "local":  # which is sent whichever field it used itself
        profile["openai_chat_thinking_field"] = "reasoning_content"
        profile["openai_chat_send_back_thinking_parts"] = "field"
    if provider == "zai":
        from pydantic_ai.models.zai import ZaiModel

        return ZaiModel(name, provider=source, profile=profile)
    return OpenAIChatModel(name, provider=source, profile=profile)
