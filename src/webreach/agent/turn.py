"""One turn: rounds of asking the model and running its calls, until something ends it."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace

from webreach.agent.citations import Suggestion
from webreach.agent.compaction import is_full, make_room
from webreach.agent.conversation import Conversation, utf8_size
from webreach.agent.errors import NoRoom, RecapIncomplete, SessionError
from webreach.agent.events import LINES, Ending, EndingKind
from webreach.agent.instructions import INSTRUCTIONS, facts_text
from webreach.agent.interrupt import Interrupt, Interrupted
from webreach.agent.outcome import Outcome
from webreach.agent.questions import Questions
from webreach.agent.toolset import Toolset
from webreach.config.settings import Settings
from webreach.errors import Refused, UsageError, UserDeclined, WebError, WindowFull
from webreach.models.interface import Model, Reply, StreamEvent, TextDelta, Usage
from webreach.models.messages import AssistantMessage, Text, ToolCall, UserMessage
from webreach.services.results import Citation
from webreach.tools.search_text import suggestion_links

MAX_TOOL_OUTPUT_BYTES = 4 * 1024 * 1024
MAX_REQUESTS_FOR_ROOM = 4
"""An answer that fills the window each time would otherwise be asked for, and paid for, without end."""

_CUT_SHORT = "your last answer filled the window and was cut. There is room now: give it again, whole."
_NOT_RUN = {"declined": "the user declined an earlier call.", "interrupted": "the user interrupted the turn."}
_STOPPED = Outcome("Interrupted by the user before it finished. A request may already have been sent.", "interrupted")


@dataclass
class Turn:
    settings: Settings
    conversation: Conversation
    tools: Toolset
    interrupt: Interrupt
    questions: Questions
    typed: deque[str]
    """The prompt, and then each line that the user types while the turn runs."""
    ready_model: Callable[[], Coroutine[None, None, Model]]
    """The model, once it may be sent the conversation."""
    facts: Callable[[], dict[str, str]]

    _answer: str = ""
    _unmatched: tuple[str, ...] = ()
    _tool_output_bytes: int = 0
    _unanswered: list[str] = field(default_factory=list)
    _citations: list[Citation] = field(default_factory=list)
    _suggestions: list[Suggestion] = field(default_factory=list)

    async def run(self) -> Ending:
        self._first_entry = self.conversation.entries + 1
        self._tokens_before = self.conversation.spend.output_tokens
        try:
            why = await self._until_stopped()
            with suppress(Interrupted):
                self._unmatched = await self.interrupt.step(self.conversation.evidence.unmatched(self._answer))
        except asyncio.CancelledError:
            self._end("interrupted")
            raise
        return self._end(*why)

    async def _until_stopped(self) -> tuple[EndingKind, str, WebError | None]:
        try:
            return await self._rounds(), "", None
        except Interrupted:
            return "interrupted", "", None
        except WebError as error:
            return ending_for(error)

    async def _rounds(self) -> EndingKind:
        while True:
            model = await self.interrupt.step(self.ready_model())
            reply = await self.interrupt.step(self._ask(model))
            for call in reply.message.calls:
                if self._is_spent():
                    return "spend_ceiling"
                await self._run(call)
                if self.questions.declined:
                    return "declined"
                if self._tool_output_bytes > MAX_TOOL_OUTPUT_BYTES:
                    return "tool_output"
            if reply.stop not in ("done", "tool_calls"):
                return reply.stop
            if not reply.message.calls and not self.typed:
                return "done"
            if self._is_spent():
                return "spend_ceiling"

    async def _ask(self, model: Model) -> Reply:
        """Send the conversation, making room first if the window is full."""
        conversation, may_compact = self.conversation, self.settings.compaction.when == "full"
        self._join_news()
        if may_compact and is_full(conversation, model):
            await make_room(conversation, model, self._first_entry)  # if there is none to make, it may still fit
        for _ in range(MAX_REQUESTS_FOR_ROOM):
            self._join_news()
            try:
                return await self._stream(model)
            except WindowFull:
                if not may_compact:
                    raise NoRoom("compaction.when is never: use /compact or /clear.") from None
            if not await make_room(conversation, model, self._first_entry):
                break
            if isinstance(conversation.messages[-1], AssistantMessage):  # vendors refuse a request that ends so
                conversation.record("facts", UserMessage(facts_text({"news": _CUT_SHORT})), facts={})
        raise NoRoom("Nothing more can be freed. Ask for less at once, or use a model with a larger window.")

    def _join_news(self) -> None:
        known = self.conversation.facts
        if changed := {name: fact for name, fact in self.facts().items() if known.get(name) != fact}:
            self.conversation.record("facts", UserMessage(facts_text(changed)), facts=changed)
        while self.typed:
            self.conversation.record("user", UserMessage(self.typed[0]))
            self.typed.popleft()

    async def _stream(self, model: Model) -> Reply:
        """The answer is in the log, with its calls, before any of them runs."""
        conversation, shown = self.conversation, []

        def relay(event: StreamEvent) -> None:
            if isinstance(event, TextDelta):
                shown.append(event.text)
            conversation.emit(event)

        tools = self.tools.specs(conversation.found_tools)
        try:
            reply = await model.reply(INSTRUCTIONS, conversation.messages, tools, relay)
        except (WebError, asyncio.CancelledError):
            if shown:  # the user has read it, and may refer to it
                self._keep(AssistantMessage((Text("".join(shown)),), model.provider, model.name), "cut", Usage())
            raise
        self._keep(reply.message, reply.stop, reply.usage)
        return reply

    def _keep(self, message: AssistantMessage, stop: str, usage: Usage) -> None:
        self.conversation.record("answer", message, stop=stop, usage=asdict(usage))
        self._answer = self.settings.keys.secrets().redact(message.text)

    async def _run(self, call: ToolCall) -> None:
        if self.interrupt.requested:
            raise Interrupted
        self.conversation.announce_call()
        try:
            outcome = await self.interrupt.step(self.tools.run(call))
        except (Interrupted, asyncio.CancelledError):
            self.conversation.record_result(self.tools.with_bill(_STOPPED))
            raise
        except Exception as error:
            if error is self.questions.failure:
                raise
            outcome = Outcome.of_fault(error)
        self.conversation.record_result(self.tools.with_bill(outcome))
        self._tool_output_bytes += utf8_size(outcome.text) + sum(len(image.base64) for image in outcome.images)
        self._unanswered += () if self.questions.is_anyone_there else outcome.unanswered
        self._citations += outcome.citations
        self._suggestions += [
            Suggestion(*link) for html in outcome.search_suggestions for link in suggestion_links(html)
        ]

    def _is_spent(self) -> bool:
        ceiling = self.settings.agent.spend_ceiling
        return ceiling is not None and self.conversation.spend.output_tokens - self._tokens_before >= ceiling

    def _end(self, kind: EndingKind, line: str = "", error: WebError | None = None) -> Ending:
        conversation, redact = self.conversation, self.settings.keys.secrets().redact
        answer = self._answer
        if kind == "done" and not answer.strip():
            line = "The model ended the turn without an answer."
        if self._unanswered or kind == "declined" or isinstance(error, Refused):
            exit_status = 3
        else:
            exit_status = 0 if kind == "done" else 2 if isinstance(error, UsageError) else 1
        ending = Ending(
            kind,
            redact(line or LINES[kind]),
            answer,
            error.code if error else None,
            exit_status,
            unanswered=tuple(dict.fromkeys(self._unanswered)),
            cited=conversation.evidence.cited(answer),
            unmatched_quotations=self._unmatched,
            google_citations=tuple(dict.fromkeys(self._citations)),
            google_suggestions=tuple(dict.fromkeys(self._suggestions)),
        )
        live = replace(ending, unsent=tuple(map(redact, self.typed)))
        self.typed.clear()
        if conversation.entries >= self._first_entry:
            with suppress(SessionError):  # the next turn answers the waiting calls, or fails with the reason
                if isinstance(error, SessionError):
                    conversation.mend()
                conversation.answer_waiting(_NOT_RUN.get(kind, "the turn ended first."))
                conversation.record_ending(ending)
        conversation.emit(live)
        return live


def ending_for(error: WebError) -> tuple[EndingKind, str, WebError]:
    if isinstance(error, UserDeclined):
        return "declined", "You said no, so nothing was sent.", error
    if isinstance(error, NoRoom):
        return "window_full", f"{LINES['window_full']} {error}", error
    if isinstance(error, RecapIncomplete):
        return "recap_incomplete", str(error), error
    return "failed", str(error), error
