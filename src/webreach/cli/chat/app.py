"""The chat: joins the agent, the screen and the user's keys."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress

from prompt_toolkit.document import Document
from rich.console import RenderableType

from webreach.agent.agent import Agent
from webreach.agent.events import Event, UserSaid
from webreach.agent.tools.workspace import PROMPTS_FILE
from webreach.cli.agent_options import on_termination
from webreach.cli.chat.dialogs import Choice, Dialog, Entry, Option, Permission, Steps, menu
from webreach.cli.chat.history import Prompts
from webreach.cli.chat.keys import bindings
from webreach.cli.chat.screen import Screen, status_line
from webreach.cli.chat.slash_commands import Commands, is_command
from webreach.cli.transcript.paint import BAD, FAINT, WARNING, one_line, verbatim, words
from webreach.cli.transcript.transcript import FRAME_SECONDS, Transcript, question_lines
from webreach.config.paths import Paths
from webreach.config.settings import Settings
from webreach.errors import UsageError, WebError
from webreach.gate.questions import Answer, Question
from webreach.policy.display import visible_line

HINT_SECONDS = 3
MAX_PASSING_QUESTION_ROWS = 5
"""A longer question, such as a diff, stays in the scrollback."""

_AGAIN_TO_QUIT = "Ctrl-C again quits."


class Chat:
    def __init__(self, agent: Agent, load_settings: Callable[[], Settings]) -> None:
        self.load_settings = load_settings
        self.attach(agent)
        self.prompts = Prompts(Paths.of_user().state_dir / PROMPTS_FILE, lambda: self.agent.web.gate.secrets())
        self.commands = Commands(self)
        self.dialog: Dialog | None = None
        self.screen = Screen(self.prompts, bindings(self), self._frame)
        self.transcript = Transcript(self.screen.painter, self.screen.write)
        self._steps: Steps | None = None
        self._permission: Permission | None = None
        self._work: asyncio.Task[None] | None = None
        self._in_turn = self._stopping = False
        self._waiting: list[str] = []
        """Lines that were sent, and have not joined the conversation yet."""
        self._completions: list[Option] = []
        self._completion_at = 0
        self._hint = ("", 0.0)
        self.screen.prompt.on_text_changed += lambda _: self._prompt_changed()
        self.screen.reply.on_text_changed += lambda _: self._reply_changed()

    def attach(self, agent: Agent) -> None:
        self.agent, agent.ask, agent.on_event = agent, self._ask, self._take

    async def run(self, first_prompt: str) -> int:
        on_termination(self.quit)
        self.commands.welcome()
        if first_prompt.strip():
            self.prompts.append_string(first_prompt)
            self._send(first_prompt)
        ticking = asyncio.create_task(self._tick())
        try:
            with self.transcript.showing_warnings(), suppress(EOFError):  # the terminal may go
                await self.screen.app.run_async(set_exception_handler=False)
        finally:
            ticking.cancel()
            if work := self._work:
                work.cancel()
                await asyncio.wait([work])
            await self.agent.aclose()
        if (path := self.agent.session_path) and path.exists():
            self.transcript.show(verbatim(("To go on: ", FAINT), f"webreach chat --resume {self.agent.session_id}"))
        self.screen.flush()
        return 0

    # Keys

    def enter(self) -> None:
        prompt, permission = self.screen.prompt, self._permission
        if self.dialog:
            self._answer_dialog()
        elif permission and (permission.chosen or permission.spelled_by(prompt.text)):
            self._answer_permission(permission)
        elif prompt.document.text_before_cursor.endswith("\\"):
            prompt.delete_before_cursor()
            prompt.insert_text("\n")
        elif line := (self._completions[self._completion_at].value if self._completions else prompt.text).strip():
            self._submit(line)

    def escape(self) -> None:
        if self.dialog:
            self._open(None)
        elif self._completions:
            self._completions = []
        elif self._work:
            self._stopping = True
            self.agent.interrupt()

    def control_c(self) -> None:
        if self._work and self._stopping:
            self._work.cancel()
        elif self.dialog or self._work:
            self._completions = []
            self.escape()
        elif self.screen.prompt.text:
            self._clear_prompt()
        elif self._current_hint() == _AGAIN_TO_QUIT:
            self.quit()
        else:
            self.hint(_AGAIN_TO_QUIT)

    def control_d(self) -> None:
        self.escape() if self.dialog else self.quit()

    def move(self, step: int) -> None:
        prompt = self.screen.prompt
        if isinstance(choice := self.dialog, Choice):
            choice.at = (choice.at + step) % max(len(choice.matching(self.screen.reply.text)), 1)
        elif self.dialog:
            return
        elif self._completions:
            self._completion_at = (self._completion_at + step) % len(self._completions)
        elif self._permission:
            self._permission.move(step)
        else:
            prompt.auto_up() if step < 0 else prompt.auto_down()
            self._completions = []  # or a command in the history would trap the arrow keys

    def complete(self) -> None:
        if self._completions and not self.dialog:
            value = self._completions[self._completion_at].value
            self.screen.prompt.document = Document(value if " " in value else f"{value} ")

    def quit(self) -> None:
        if self.screen.app.is_running and not self.screen.app.is_done:
            self.screen.app.exit()

    # What commands use

    @property
    def is_working(self) -> bool:
        return self._work is not None

    def hint(self, text: str) -> None:
        """Say something under the prompt, for a moment."""
        self._hint = (text, time.monotonic() + HINT_SECONDS)

    def start(self, work: Callable[[], Coroutine[None, None, None]]) -> None:
        self.transcript.begin()
        self._work = asyncio.create_task(self._reported(work))
        self._work.add_done_callback(self._work_ended)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except WebError as error:
            self.transcript.note(str(error), BAD)

    # Lines, turns and questions

    def _submit(self, line: str) -> None:
        command = self.commands.find(line) if is_command(line) else None  # a mistake stays there to be mended
        if is_command(line) and command is None:
            return
        if remembered := self.commands.without_secrets(line) if command else line:
            self.prompts.append_string(remembered)
        self._clear_prompt()
        if command:
            self._steps = command()
            self._advance(None)
        else:
            self._send(line)

    def _send(self, line: str) -> None:
        if self._work is None:
            try:
                self.agent.require_model()
            except UsageError as error:
                self.transcript.note(f"{self.commands.advice(error)} Then ↑ brings your prompt back.", WARNING)
                return
            self._waiting.append(line)
            self.start(self._turn)
        else:
            self._waiting.append(line)
            if self._in_turn:
                self.agent.say(line)

    async def _turn(self) -> None:
        # Lines that came before the turn could start go with its first.
        self._waiting = ["\n\n".join(self._waiting)]
        self._in_turn = True
        try:
            await self.agent.run(self._waiting[0])
        finally:
            self._in_turn = False
            self._put_back()

    async def _reported(self, work: Callable[[], Coroutine[None, None, None]]) -> None:
        try:
            await work()
        except WebError as error:
            self.transcript.note(str(error), BAD)
            self._stopping = True  # a prompt that waits behind a failed /model was not meant for the old model

    def _work_ended(self, work: "asyncio.Task[None]") -> None:
        stopped, self._work, self._stopping = self._stopping or work.cancelled(), None, False
        if not work.cancelled() and (error := work.exception()) and self.screen.app.is_running:
            self.screen.app.exit(exception=error)
        elif self._waiting and not stopped:
            self.start(self._turn)
        else:
            self._put_back()
        self.screen.app.invalidate()

    def _put_back(self) -> None:
        if self._waiting:
            prompt = self.screen.prompt
            prompt.document = Document("\n".join(filter(None, [*self._waiting, prompt.text])))
            self._waiting = []

    def _take(self, event: Event) -> None:
        if isinstance(event, UserSaid):
            del self._waiting[:1]
        self.transcript.take(event)

    async def _ask(self, question: Question) -> Answer:
        self._permission = permission = Permission(question)
        permission.line_changed(self.screen.prompt.text)
        self.screen.app.invalidate()
        try:
            return await permission.answer
        finally:
            self._permission = None
            self.transcript.begin("Running" if self.transcript.call else "Waiting for the model")

    def _answer_permission(self, permission: Permission) -> None:
        answer = permission.chosen
        if permission.spelled_by(self.screen.prompt.text):
            self._clear_prompt()
        if answer is None:
            self.hint("That was typed before the question could be read. Answer again.")
            return
        self._permission, self._hint = None, ("", 0)
        if not permission.answer.done():
            permission.answer.set_result(answer)
        if answer is Answer.SESSION:
            self.transcript.show(words(f"  Allowed for this session: {permission.question.grant}", FAINT), gap=False)

    def _clear_prompt(self) -> None:
        self.screen.prompt.reset()
        self._prompt_changed()  # a reset does not report its change

    def _prompt_changed(self) -> None:
        text = self.screen.prompt.text
        self._completions, self._completion_at = self.commands.completions(text), 0
        if text:
            self._hint = ("", 0)
        if self._permission:
            self._permission.line_changed(text)

    # Dialogs

    def _advance(self, answer: str | None) -> None:
        steps = self._steps
        self._open(None)
        if steps:
            with suppress(StopIteration):
                self._open(next(steps) if answer is None else steps.send(answer), steps)

    def _open(self, dialog: Dialog | None, steps: Steps | None = None) -> None:
        self.dialog, self._steps, screen = dialog, steps, self.screen
        screen.masked = isinstance(dialog, Entry) and dialog.secret
        screen.reply.reset()
        screen.app.clipboard.set_text("")  # Ctrl-Y must not bring back a key
        screen.use(screen.reply if dialog else screen.prompt)

    def _answer_dialog(self) -> None:
        typed = self.screen.reply.text.strip()
        if isinstance(self.dialog, Choice) and (options := self.dialog.matching(typed)):
            self._advance(options[self.dialog.at].value)
        elif isinstance(self.dialog, Entry) and (answer := typed or self.dialog.default):
            self._advance(answer)

    def _reply_changed(self) -> None:
        if isinstance(self.dialog, Choice):
            self.dialog.at = 0

    # Drawing

    async def _tick(self) -> None:
        self.commands.warm_up()  # only now, since it would hold up the first frame
        moved = False
        while True:
            await asyncio.sleep(FRAME_SECONDS)
            moves = bool(self._work or self._current_hint())
            if moves or moved:
                self.screen.app.invalidate()
            moved = moves

    def _current_hint(self) -> str:
        return self._hint[0] if time.monotonic() < self._hint[1] else ""

    def _frame(self) -> None:
        screen, paint = self.screen, self.screen.painter.lines
        hint = self._current_hint()
        status = status_line(self.agent, screen.painter.width, in_turn=self._in_turn)
        screen.below = paint(*([words(f"  {hint}", WARNING)] if hint else []), status)
        if self._completions and not self.dialog and not hint:
            screen.below = paint(*menu(self._completions, self._completion_at, screen.free_rows - 1), status)
        above: list[str] = []
        if self.dialog:
            above = ["", *paint(*self._dialog_lines(self.dialog))]
        elif self._permission:
            above, screen.placeholder = self._permission_lines(self._permission), self._permission.hint
        elif self._work:
            above, screen.placeholder = self.transcript.live(self._how_to_stop()), ""
        else:
            screen.placeholder = "Ask anything, or type / for commands"
        waiting = [one_line((f"  ↳ waiting: {visible_line(line, 200)}", FAINT)) for line in self._waiting[-3:]]
        screen.above = [*above, *([] if self._permission else paint(*waiting)), ""][-screen.free_rows - 1 :]

    def _how_to_stop(self) -> str:
        if not self._stopping:
            return "Esc stops"
        call = self.transcript.call
        return "stopping after this command; Ctrl-C kills it" if call and call.name == "bash" else "stopping"

    def _dialog_lines(self, dialog: Dialog) -> list[RenderableType]:
        screen, title = self.screen, words(dialog.title, "bold")
        if isinstance(dialog, Entry):
            screen.placeholder = dialog.default or ("Paste it; Esc cancels" if dialog.secret else "Esc cancels")
            return [title]
        screen.placeholder = "↑↓ or type, then Enter; Esc cancels"
        options = dialog.matching(screen.reply.text)
        return [title, *(menu(options, dialog.at, screen.free_rows - 3) or [words("  Nothing matches.", FAINT)])]

    def _permission_lines(self, permission: Permission) -> list[str]:
        paint, screen = self.screen.painter.lines, self.screen
        choices = paint(*permission.drawn())
        room = screen.free_rows - len(choices)
        if not permission.scrolled_rows:
            lines = paint(*question_lines(permission.question))
            if len(lines) <= min(MAX_PASSING_QUESTION_ROWS, room):
                return [*lines, *choices]
            screen.write(lines)
            permission.scrolled_rows = len(lines)
        if permission.scrolled_rows > room:
            return [*paint(words(f"Scroll up to read all {permission.scrolled_rows:,} rows.", WARNING)), *choices]
        return choices
