"""Scripted model servers on loopback. One script streams in any of the four wire protocols.

    server = ModelServer(site, "anthropic")
    server.script(Answer(calls=[Call("web_search", {"query": "tides"})]), Failure(529), Answer("High at noon."))

A step may also be a function of the `Sent` request that returns a step. Like the vendors, the server
answers 400 to a conversation in which a call lacks its result, or a result its call.
"""

import json
import select
import threading
from collections import deque
from dataclasses import dataclass, field
from itertools import count

from tests.support.model_wire import WIRE, Sent
from webreach.config.providers import PROVIDERS

PROTOCOLS = ("anthropic", "openai", "google", "local")
"""One provider for each wire protocol."""

MODELS = {
    "anthropic": ("messages", "", "claude-opus-5-5"),
    "openai": ("responses", "/v1", "gpt-6.1-sol"),
    "google": ("interactions", "", "gemini-3.8-flash"),
    "xai": ("responses", "/v1", "grok-4.7"),
    "meta": ("responses", "/v1", "muse-spark-1.3"),
    "kimi": ("chat", "/coding/v1", "kimi-for-coding"),
    "moonshot": ("chat", "/v1", "kimi-k3"),
    "deepseek": ("chat", "", "deepseek-v4-pro"),
    "minimax": ("chat", "/v1", "MiniMax-M3"),
    "zai": ("chat", "/api/paas/v4", "glm-5.3"),
    "qwen": ("chat", "/compatible-mode/v1", "qwen3.8-max"),
    "mimo": ("chat", "/v1", "mimo-v2.5-pro"),
    "local": ("chat", "/v1", "small"),
}


@dataclass
class Call:
    name: str
    arguments: dict | str = field(default_factory=dict)
    """A string is sent as it is, so it may be malformed."""
    id: str | None = None

    @property
    def text(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass
class Answer:
    text: str = ""
    reasoning: str = ""
    calls: list[Call] | tuple[Call, ...] = ()
    stop: str | None = None
    """output_ceiling, filter, pause (Messages only), or a protocol's own word."""
    input_tokens: int = 100
    output_tokens: int = 10
    cached_tokens: int = 0
    cut: bool = False
    """Hang up in place of the closing events."""
    stall: bool = False
    """Fall silent in place of the closing events."""
    hold: threading.Event | None = None
    """Send the closing events only once this is set."""
    pace_seconds: float = 0
    """A pause after each event."""


@dataclass
class Failure:
    status: int | None = 500
    """None hangs up without a reply."""
    message: str = "Scripted failure."
    retry_after: float | str | None = None
    body: dict | str | None = None
    """In place of the protocol's usual error."""

    @classmethod
    def window_full(cls):
        return cls(400, _WINDOW_FULL)


_WINDOW_FULL = "window full"


@dataclass
class Raw:
    """Events exactly as given: a dict is sent as JSON, a string as it is."""

    events: list
    content_type: str = "text/event-stream"


class ModelServer:
    def __init__(self, site, provider="local", name=None):
        self.site, self.provider = site, provider
        self.protocol, prefix, usual_name = MODELS[provider]
        self.name = name or usual_name
        self.spec = f"{provider}:{self.name}"
        self.key = f"key-for-{provider}-0123456789abcdefghij"
        self.base_url = site.origin + prefix
        self.providers = {provider: {"base_url": self.base_url}}
        self.toml = f'[providers.{provider}]\nbase_url = "{self.base_url}"\n'
        self.env = dict.fromkeys(PROVIDERS[provider].key_variables[:1], self.key)
        self.requests: list[Sent] = []
        self.default = Failure(400, "The script has no more steps.")
        """The step that answers once the script is spent."""
        self.waiting = threading.Event()
        """Set when an answer begins to stall or hold."""
        self.hung_up = site.hung_up  # which a write that comes too late sets too
        """Set when the client leaves such an answer."""
        self.wire = WIRE[self.protocol]
        self._steps, self._numbers = deque(), count(1)
        self.path = prefix + self.wire.path
        site.route(self.path, self.serve)

    def script(self, *steps):
        self._steps.extend(steps)
        return self

    def serve(self, exchange):
        sent = self.wire.read(exchange.seen)
        self.requests.append(sent)
        if sent.unpaired:
            step = Failure(400, f"Calls and results do not pair up: {sent.unpaired}.")
        else:
            step = self._steps.popleft() if self._steps else self.default
        step = step(sent) if callable(step) else step
        if isinstance(step, Failure):
            self._fail(exchange, step)
        elif isinstance(step, Raw):
            exchange.start(content_type=step.content_type)
            for event in step.events:
                exchange.write(event if isinstance(event, str | bytes) else self.wire.frame(event))
        else:
            self._stream(exchange, step, sent)

    def _fail(self, exchange, failure):
        if failure.status is None:
            exchange.close_connection = True
            return
        usual = self.wire.window_full if failure.message is _WINDOW_FULL else None
        body = failure.body or usual or self.wire.error(failure.status, failure.message)
        exchange.reply(body, status=failure.status, headers={"Retry-After": failure.retry_after})

    def _stream(self, exchange, answer, sent):
        opening, closing = self.wire.events(answer, sent, next(self._numbers))
        exchange.start(content_type="text/event-stream", headers=self.wire.headers(sent))
        for event in opening:
            exchange.write(self.wire.frame(event))
            exchange.pause(answer.pace_seconds)
        if (answer.stall or answer.hold) and not self._wait(exchange, answer.hold or threading.Event()):
            return
        if not answer.cut:
            exchange.write("".join(map(self.wire.frame, closing)))

    def _wait(self, exchange, release):
        self.waiting.set()
        while not release.is_set():
            if self.site.closed.is_set():
                return False
            if select.select([exchange.connection], [], [], 0.01)[0]:
                self.hung_up.set()
                return False
        return True
