"""The slash commands."""

import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from rich.padding import Padding
from rich.table import Table

from webreach.agent.instructions import MODES
from webreach.cli.chat import keys
from webreach.cli.chat.dialogs import Choice, Option, Steps
from webreach.cli.chat.setup import Setup, short_path
from webreach.cli.commands.login import NAMES
from webreach.cli.transcript.paint import ACCENT, FAINT, WARNING, verbatim, words
from webreach.errors import MissingKey, NoModel, UsageError, WebError
from webreach.policy.display import visible_line
from webreach.version import __version__

if TYPE_CHECKING:
    from webreach.cli.chat.app import Chat

_ALIASES = {"/exit": "/quit", "/q": "/quit", "/new": "/clear", "/config": "/settings", "/?": "/help"}


@dataclass(frozen=True)
class Command:
    run: Callable[[str], Steps | None]
    summary: str
    argument: str = ""
    values: Callable[[], list[Option]] = list
    in_a_turn: bool = False


def is_command(line: str) -> bool:
    """A prompt may start with a path, such as /etc/hosts."""
    return bool(re.match(r"/[\w?-]*(?:\s|$)", line))


class Commands:
    def __init__(self, chat: "Chat") -> None:
        self._chat = chat
        setup = Setup(chat)
        self._all = {
            "/help": Command(self.help, "list the commands and keys", in_a_turn=True),
            "/model": Command(setup.model, "change the model", "[PROVIDER:NAME]", setup.vendors),
            "/mode": Command(self.mode, "change what runs without a question", "[MODE]", _modes),
            "/settings": Command(setup.settings, "choose the search provider and the default model"),
            "/login": Command(setup.login, "store a key", "[PROVIDER]", setup.key_holders),
            "/logout": Command(setup.logout, "remove a stored key", "[PROVIDER]", setup.stored_keys),
            "/show": Command(self.show, "unfold the result marked #N", "[N]", in_a_turn=True),
            "/resume": Command(self.resume, "take up an earlier session", "[ID]"),
            "/clear": Command(self.clear, "start a new session"),
            "/compact": Command(self.compact, "replace the conversation by a recap"),
            "/quit": Command(lambda _: chat.quit(), "leave; the session is kept", in_a_turn=True),
        }

    def find(self, line: str) -> Callable[[], Steps | None] | None:
        """The command, ready to run. If it cannot run now, a hint says why."""
        name, argument = _parts(line)
        if (command := self._all.get(name)) is None:
            near = get_close_matches(name, self._all, 1)
            self._chat.hint(
                "There is no such command. " + (f"Did you mean {near[0]}?" if near else "/help lists them.")
            )
        elif self._chat.is_working and not command.in_a_turn:
            self._chat.hint(f"{name} works between turns. Wait, or stop this one with Esc.")
        elif argument and not command.argument:
            self._chat.hint(f"{name} takes no argument.")
        else:
            return lambda: command.run(argument)
        return None

    def without_secrets(self, line: str) -> str:
        name, argument = _parts(line)
        return name if name == "/login" and argument not in NAMES else line

    def completions(self, text: str) -> list[Option]:
        if not text.startswith("/") or "\n" in text:
            return []
        name, space, start = text.lower().partition(" ")
        if not space:
            options = [Option(each, command.summary) for each, command in self._all.items() if each.startswith(name)]
            return sorted(options, key=lambda option: option.value != name)
        if not start or name not in self._all:
            return []
        with suppress(WebError):  # running the command reports it
            values = (each for each in self._all[name].values() if each.value.lower().startswith(start))
            return [Option(f"{name} {each.value}", each.remark, each.name) for each in values]
        return []

    def welcome(self) -> None:
        agent, transcript = self._chat.agent, self._chat.transcript
        search = agent.web.sources()["web_search"]
        transcript.show(
            verbatim(("webreach", f"bold {ACCENT}"), (f" {__version__}  {short_path(agent.workspace)}", FAINT)),
            words(f"Search: {search or 'not set up'} · /settings changes it · Shift-Tab: mode · Ctrl-O: unfold", FAINT),
            gap=False,
        )
        transcript.redraw(agent.history)

    def warm_up(self) -> None:
        """Load the model's library while the user types, or say what is missing."""
        try:
            model = self._chat.agent.require_model()
        except UsageError as error:
            self._chat.transcript.note(self.advice(error), WARNING)
        else:
            threading.Thread(target=_quietly, args=(model.warm_up,), daemon=True).start()

    def advice(self, error: UsageError) -> str:
        if isinstance(error, NoModel):
            return "No model is chosen yet. Type /model to choose one and give its key."
        if isinstance(error, MissingKey):
            return f"{error} Or type /login {(self._chat.agent.model_name or '').partition(':')[0]} here."
        return str(error)

    def help(self, _: str) -> None:
        commands = {f"{name} {command.argument}": command.summary for name, command in self._all.items()}
        for title, rows in (("Commands", commands), ("Keys", keys.HELP)):
            grid = Table.grid(padding=(0, 2))
            grid.add_column(style=ACCENT, overflow="fold", width=min(22, self._chat.screen.painter.width // 3))
            grid.add_column(overflow="fold")
            for row in rows.items():
                grid.add_row(*map(words, row))
            self._chat.transcript.show(words(title, "bold"), Padding(grid, (0, 0, 0, 2)))

    def mode(self, name: str) -> Steps:
        agent = self._chat.agent
        agent.mode = name or (yield Choice("Mode", _modes(), list(MODES).index(agent.mode)))

    def show(self, number: str) -> None:
        transcript = self._chat.transcript
        folded = [at for at, fold in enumerate(transcript.folds, 1) if not fold.opened]
        number = number.removeprefix("#") or str(folded[-1] if folded else "")
        if not number:
            self._chat.hint("Nothing is folded.")
        elif re.fullmatch(r"[0-9]{1,9}", number) and 1 <= int(number) <= len(transcript.folds):
            transcript.unfold(int(number))
        else:
            self._chat.hint(f"Nothing is marked #{visible_line(number, 12)}.")

    def resume(self, session_id: str) -> Steps:
        agent, transcript = self._chat.agent, self._chat.transcript
        if not session_id:
            here = [each for each in agent.sessions() if each.id != agent.session_id]
            others = here or [each for each in agent.sessions(everywhere=True) if each.id != agent.session_id]
            if not others:
                transcript.note("There is no earlier session.")
                return
            options = [
                Option(
                    each.id,
                    f"{each.updated.astimezone():%Y-%m-%d %H:%M}  {each.id}"
                    + ("" if here else f"  {short_path(Path(each.workspace))}"),
                    visible_line(each.title, 40),
                )
                for each in others
            ]
            session_id = yield Choice("Resume a session" + ("" if here else " from another folder"), options)
        agent.resume(session_id)
        transcript.note(f"── Session {agent.session_id}, with {visible_line(agent.model_name or 'no model')}", ACCENT)
        transcript.redraw(agent.history)

    def clear(self, _: str) -> None:
        self._chat.agent.clear()
        self._chat.transcript.redraw([])
        self._chat.transcript.note("── New session. /resume lists the earlier ones.", ACCENT)

    def compact(self, _: str) -> None:
        async def compact() -> None:
            if line := (await self._chat.agent.compact()).line:
                self._chat.transcript.note(line, WARNING)

        if self._chat.agent.history:
            self._chat.start(compact)
        else:
            self._chat.transcript.note("There is nothing to compact yet.")


def _parts(line: str) -> tuple[str, str]:
    name, *argument = line.split(None, 1)
    return _ALIASES.get(name.lower(), name.lower()), "".join(argument)


def _modes() -> list[Option]:
    return [
        Option(mode, meaning.partition(" ")[2].strip("()").replace("the user is", "you are"))
        for mode, meaning in MODES.items()
    ]


def _quietly(warm_up: Callable[[], None]) -> None:
    with suppress(WebError):  # the first turn reports it
        warm_up()
