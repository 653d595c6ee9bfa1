"""One request through pydantic-ai. Importing this module loads it; each vendor's SDK loads when it is asked for."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, cast

import httpx2
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from webreach.models.history import History, continues
from webreach.models.interface import Options, Prompt, ReasoningDelta, TextDelta, Usage
from webreach.models.messages import Part, well_formed
from webreach.models.protocols import CHAT, MESSAGES, RESPONSES, VENDORS
from webreach.models.sdks import build_model
from webreach.models.transport import Exchange, Transport


class Library:
    def __init__(self, provider: str, name: str, options: Options, takes_images: bool) -> None:
        self._provider, self._options = provider, options
        http = httpx2.AsyncClient(transport=Transport(), trust_env=False, timeout=None)
        self._model = build_model(provider, name, http)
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
        async with model_request_stream(
            self._model, messages, model_settings=settings, model_request_parameters=parameters, instrument=False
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
        return tuple(self.history.parts_of(response, prompt.messages, exchange.stream.malformed)), self._usage(response)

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
        protocol = VENDORS[provider].protocol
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
