"""A model behind the interface, in this process, that plays a script and keeps what it is sent."""

import inspect
import json
import resource
from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from webreach.models.interface import Reply, TextDelta, Usage
from webreach.models.messages import AssistantMessage, Reasoning, Text, ToolCall, ToolResult

_ids = count(1)


def call(name, arguments=None, **named):
    return ToolCall(f"call_{next(_ids)}", name, json.dumps(named) if arguments is None else arguments)


@dataclass
class Says:
    text: str = ""
    calls: tuple = ()
    stop: str | None = None
    input_tokens: int = 0
    output_tokens: int = 10
    reasoning: str = ""


@dataclass
class Request:
    instructions: str
    messages: list
    tools: list
    on_event: object

    @property
    def text(self):
        return "\n".join(message.text for message in self.messages)

    @property
    def results(self):
        return [message for message in self.messages if isinstance(message, ToolResult)]


class Scripted:
    """A step is text, a call, a list of calls, `Says`, an error to raise, or a function of the request giving one."""

    takes_images = True

    def __init__(self, *steps, provider="scripted", name="model", context_window=None):
        self.steps, self.requests = deque(steps), []
        self.provider, self.name, self.context_window = provider, name, context_window

    async def reply(self, instructions, messages, tools=(), on_event=None):
        request = Request(instructions, list(messages), [tool.name for tool in tools], on_event)
        self.requests.append(request)
        require_paired(messages)
        step = self.steps.popleft()
        step = step(request) if callable(step) else step
        step = await step if inspect.isawaitable(step) else step
        if isinstance(step, Exception):
            raise step
        if not isinstance(step, Says):
            step = Says(step) if isinstance(step, str) else Says(calls=step if isinstance(step, list) else [step])
        if step.text and on_event:
            on_event(TextDelta(step.text))
        parts = [Reasoning(step.reasoning)] * bool(step.reasoning) + [Text(step.text)] * bool(step.text)
        message = AssistantMessage((*parts, *step.calls), self.provider, self.name)
        stop = step.stop or ("tool_calls" if step.calls else "done")
        return Reply(message, stop, Usage(step.input_tokens, step.output_tokens, cost_dollars=0.01))

    def warm_up(self):
        pass

    async def aclose(self):
        pass


def require_paired(messages):
    """As every vendor does: each call is followed at once by exactly one result."""
    waiting = []
    for message in messages:
        if isinstance(message, ToolResult):
            assert waiting.pop(0) == message.call_id
        else:
            assert not waiting
            waiting = [each.id for each in getattr(message, "calls", ())]
    assert not waiting


def entries(agent):
    return [json.loads(line) for line in agent.session_path.read_bytes().splitlines()]


def of_type(events, kind):
    return [event for event in events if isinstance(event, kind)]


@contextmanager
def small_disk(max_file_bytes=None):
    """No file can grow past the size. It gives a function that sets the size later."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_at(size):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))

    try:
        fill_at(max_file_bytes or limits[0])
        yield fill_at
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
