"""The four wire protocols, and the dialect of one that each provider speaks."""

from dataclasses import dataclass

from webreach.models.stream_repair import ChatStream, InteractionsStream, MessagesStream, ResponsesStream, Stream


@dataclass(frozen=True, slots=True)
class Protocol:
    path: str
    sdk: str
    stream: type[Stream]
    key_header: str = "Authorization"
    key_prefix: str = "Bearer "


MESSAGES = Protocol("/v1/messages", "anthropic", MessagesStream, "x-api-key", "")
RESPONSES = Protocol("/responses", "openai", ResponsesStream)
INTERACTIONS = Protocol("/v1beta/interactions", "google.genai", InteractionsStream, "x-goog-api-key", "")
CHAT = Protocol("/chat/completions", "openai", ChatStream)


@dataclass(frozen=True, slots=True)
class Dialect:
    protocol: Protocol
    example: str
    has_fast_speed: bool = False
    needs_reasoning: bool = False
    """It refuses an earlier answer without `reasoning_content`, even one that another vendor wrote."""
    image_models: str = ""
    """A pattern found in the names of the models that take images. Empty: try any."""


DIALECTS = {
    "anthropic": Dialect(MESSAGES, "claude-opus-5-5", has_fast_speed=True),
    "openai": Dialect(RESPONSES, "gpt-6.1-sol", has_fast_speed=True),
    "google": Dialect(INTERACTIONS, "gemini-3.8-flash", has_fast_speed=True),
    "xai": Dialect(RESPONSES, "grok-4.7"),
    "meta": Dialect(RESPONSES, "muse-spark-1.3"),
    "kimi": Dialect(CHAT, "kimi-for-coding", has_fast_speed=True, needs_reasoning=True),
    "moonshot": Dialect(CHAT, "kimi-k3", needs_reasoning=True),
    "deepseek": Dialect(CHAT, "deepseek-v4-pro", needs_reasoning=True, image_models="flash|vision"),
    "minimax": Dialect(CHAT, "MiniMax-M3", image_models=r"m[3-9]"),
    "zai": Dialect(CHAT, "glm-5.3", image_models=r"\dv"),
    "qwen": Dialect(CHAT, "qwen3.8-max"),
    "mimo": Dialect(CHAT, "mimo-v2.5-pro", needs_reasoning=True),
    "local": Dialect(CHAT, "NAME, where NAME is what your server calls it"),
}
