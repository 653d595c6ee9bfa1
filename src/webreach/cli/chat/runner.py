"""The chat's agent, and the one piece of work that runs at a time: a turn, or a slash command that has to wait."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress

from prompt_toolkit.document import Document

from webreach.agent.agent import Agent
from webreach.agent.events import Event, UserSaid
from webreach.cli.chat.screen import Screen
from webreach.cli.transcript.paint import BAD, WARNING
from webreach.cli.transcript.transcript import Transcript
from webreach.config.settings import Settings
from webreach.errors import MissingKey, NoModel, UsageError, WebError
from webreach.extraction.pool import ConversionPool

Work = Callable[[], Coroutine[None, None, None]]


class Runner:
    def __init__(self, agent: Agent, screen: Screen) -> None:
        self.agent, agent.on_event = agent, self._take
        self.transcript = Transcript(screen.painter, screen.write)
        self.work: asyncio.Task[None] | None = None
        self.in_turn = self.stopping = False
        self.waiting: list[str] = []
        """Lines that were sent, and have not joined the conversation yet."""
        self._screen = screen

    def warm_up(self) -> None:
        """Load the model's library while the user types, or say what is missing."""
        try:
            model = self.agent.require_model()
        except UsageError as error:
            self.transcript.note(self._advice(error), WARNING)
        else:
            threading.Thread(target=_quietly, args=(model.warm_up,), daemon=True).start()

    def send(self, line: str) -> None:
        try:
            if self.work is None:
                self.agent.require_model()
        except UsageError as error:
            self.transcript.note(f"{self._advice(error)} Then ↑ brings your prompt back.", WARNING)
            return
        self.waiting.append(line)
        if self.work is None:
            self.start(self._turn)
        elif self.in_turn:
            self.agent.say(line)

    def start(self, work: Work) -> None:
        self.transcript.begin()
        self.work = asyncio.create_task(self._reported(work))
        self.work.add_done_callback(self._work_ended)

    def stop(self) -> None:
        self.stopping = True
        self.agent.interrupt()

    async def reopen(self, settings: Settings) -> None:
        """An agent's settings are fixed, so a new one takes the session over."""
        old, pool = self.agent, ConversionPool(in_workers=True)
        new = Agent(settings, model=old.model_name, mode=old.mode, ask=old.ask, on_event=old.on_event, pool=pool)
        await old.aclose()
        self.agent = new
        if old.session_path and old.session_path.exists():
            new.resume(old.session_id)
        new.model_named_for = old.model_named_for

    async def aclose(self) -> None:
        if work := self.work:
            work.cancel()
            await asyncio.wait([work])
        await self.agent.aclose()

    def _advice(self, error: UsageError) -> str:
        if isinstance(error, NoModel):
            return "No model is chosen yet. Type /model to choose one and give its key."
        if isinstance(error, MissingKey):
            return f"{error} Or type /login {(self.agent.model_name or '').partition(':')[0]} here."
        return str(error)

    async def _turn(self) -> None:
        # Lines that came before the turn could start go with its first.
        self.waiting = ["\n\n".join(self.waiting)]
        self.in_turn = True
        try:
            await self.agent.run(self.waiting[0])
        finally:
            self.in_turn = False
            self._put_back()

    async def _reported(self, work: Work) -> None:
        try:
            await work()
        except WebError as error:
            self.transcript.note(str(error), BAD)
            self.stopping = True  # a prompt that waits behind a failed /model was not meant for the old model

    def _work_ended(self, work: asyncio.Task[None]) -> None:
        stopped, self.work, self.stopping = self.stopping or work.cancelled(), None, False
        if not work.cancelled() and (error := work.exception()) and self._screen.app.is_running:
            self._screen.app.exit(exception=error)
        elif self.waiting and not stopped:
            self.start(self._turn)
        else:
            self._put_back()
        self._screen.app.invalidate()

    def _put_back(self) -> None:
        if self.waiting:
            prompt = self._screen.prompt
            prompt.document = Document("\n".join(filter(None, [*self.waiting, prompt.text])))
            self.waiting = []

    def _take(self, event: Event) -> None:
        if isinstance(event, UserSaid):
            del self.waiting[:1]
        self.transcript.take(event)


def _quietly(warm_up: Callable[[], None]) -> None:
    with suppress(WebError):  # the first turn reports it
        warm_up()
