"""What a model is asked, what it streams and what it replies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from webreach.models.messages import AssistantMessage, Message

Stop = Literal["done", "tool_calls", "output_ceiling", "filter", "pause"]
Effort = Literal["off", "low", "medium", "high"]


@dataclass(frozen=True, slots=True)
class Options:
    """None leaves a choice to the model's own default."""

    speed: Literal["standard", "fast"] = "standard"
    reasoning: Effort | None = None
    max_output_tokens: int | None = None
    context_window: int | None = None
    stall_seconds: float = 300
    """How long the server may stay silent."""
    backoff_seconds: float = 1
    """The wait before the first retry. It doubles for the second."""


@dataclass(frozen=True, slots=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON Schema."""


@dataclass(frozen=True, slots=True)
class Prompt:
    """The arguments of one round."""

    instructions: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec]


@dataclass(frozen=True, slots=True)
class TextDelta:
    text: str


@dataclass(frozen=True, slots=True)
class ReasoningDelta:
    text: str


@dataclass(frozen=True, slots=True)
class Retrying:
    """The request failed before any of the answer arrived, and is sent again after a wait."""

    attempt: int
    wait_seconds: float
    reason: str


@dataclass(frozen=True, slots=True)
class SpeedLowered:
    """The vendor refused fast speed, so the request is sent again at standard speed."""

    reason: str


StreamEvent = TextDelta | ReasoningDelta | Retrying | SpeedLowered


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0
    """All of the request, cached or not."""
    output_tokens: int = 0
    """Reasoning included."""
    cached_tokens: int = 0
    cost_dollars: float | None = None
    """At list price, when that is known."""
    estimated: bool = False
    """The server reported no usage, so the counts come from the text's length."""


@dataclass(frozen=True, slots=True)
class Reply:
    message: AssistantMessage
    """It holds calls only when `stop` is "tool_calls": the calls of an unfinished answer are dropped."""
    stop: Stop
    usage: Usage = Usage()


class Model(Protocol):
    provider: str
    name: str
    context_window: int | None
    """In tokens. None while unknown: a vendor's is known after `warm_up`, a local server's after the first reply."""
    takes_images: bool

    def warm_up(self) -> None:
        """Load the vendor's library now rather than in the first round. It blocks for a second or more."""
        ...

    async def reply(
        self,
        instructions: str,
        messages: Sequence[Message],
        tools: Sequence[ToolSpec] = (),
        on_event: Callable[[StreamEvent], object] | None = None,
    ) -> Reply:
        """Run one round, with its retries. Raises a ServiceError. Cancelling it closes the connection."""
        ...

    async def aclose(self) -> None: ...
