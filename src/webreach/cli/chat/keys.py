"""What each key does in the chat, beyond the usual line editing."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from prompt_toolkit.filters import Condition, FilterOrBool, is_searching, to_filter
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys

if TYPE_CHECKING:
    from webreach.cli.chat.app import Chat

HELP = {
    "Enter": "send; during a turn, the line joins at the next round",
    "Alt-Enter, \\ Enter": "new line",
    "Esc": "stop the turn, or leave a dialog",
    "Shift-Tab": "change the mode: ask, allowEdits, fullAccess",
    "Ctrl-O": "unfold the latest result, then the one before it",
    "↑ ↓, Ctrl-R": "earlier prompts, and a search in them",
    "Tab": "complete a command",
    "Ctrl-C": "stop the turn or clear the line; twice to quit",
    "Ctrl-D": "quit",
}


def bindings(chat: "Chat") -> KeyBindings:
    keys = KeyBindings()

    def bind(*sequence: str, to: Callable[[], object], when: FilterOrBool = True) -> None:
        @keys.add(*sequence, filter=to_filter(when) & ~is_searching)
        def _(_: KeyPressEvent) -> None:
            with chat.reporting():
                to()

    at_prompt = Condition(lambda: chat.dialog is None)
    bind("enter", to=chat.enter)
    bind("escape", "enter", to=lambda: chat.screen.prompt.insert_text("\n"), when=at_prompt)
    bind("escape", to=chat.escape)
    bind("c-c", to=chat.control_c)
    bind(Keys.SIGINT, to=chat.control_c)
    bind("c-d", to=chat.control_d, when=Condition(lambda: not chat.screen.app.current_buffer.text))
    bind("s-tab", to=lambda: chat.agent.cycle_mode(), when=at_prompt)
    bind("c-o", to=lambda: chat.commands.show(""), when=at_prompt)
    bind("tab", to=chat.complete)
    bind("up", to=lambda: chat.move(-1))
    bind("down", to=lambda: chat.move(1))
    bind("c-z", to=lambda: chat.screen.app.suspend_to_background())

    @keys.add(Keys.BracketedPaste)
    def _(event: KeyPressEvent) -> None:
        text = event.data.replace("\r\n", "\n").replace("\r", "\n")
        event.current_buffer.insert_text(text.strip() if chat.dialog else text)

    return keys
