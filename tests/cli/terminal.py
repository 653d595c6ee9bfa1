"""The command as a process on a real pseudo-terminal, and the screen that a user would see."""

import fcntl
import multiprocessing
import os
import select
import struct
import termios
import time

import pyte

from tests.cli.launch import launch

ENTER, ESC, TAB, SHIFT_TAB, UP, DOWN = "\r", "\x1b", "\t", "\x1b[Z", "\x1b[A", "\x1b[B"
CTRL_C, CTRL_D, CTRL_O, CTRL_R = "\x03", "\x04", "\x0f", "\x12"
IDLE, LISTENING = "› Ask anything", "or ↑↓, then Enter"

_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(
    [
        *("webreach.cli.chat.app", "webreach.models.adapter", "webreach.searching.call", "webreach.fetching.fetcher"),
        *("pydantic_ai.models.openai", "openai.resources.chat.completions"),
        "webreach.extraction.html.select.main_content",
        *("webreach.extraction.html.convert", "pydantic_ai.providers.openai_compatible", "genai_prices.data"),
    ]
)


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


class _Screen(pyte.Screen):
    """Keeps what scrolls off the top."""

    def __init__(self, columns, rows):
        super().__init__(columns, rows)
        self.scrolled = []

    def row(self, number):
        return "".join(self.buffer[number][column].data for column in range(self.columns)).rstrip()

    def index(self):
        if self.cursor.y == self.lines - 1:
            self.scrolled.append(self.row(0))
        super().index()


class Terminal:
    def __init__(self, args, folder, *, columns=100, rows=30, env=(), **redirected):
        self._near, self._far = os.openpty()
        self._screen = _Screen(columns, rows)
        self._stream = pyte.ByteStream(self._screen)
        self.raw = b""
        self.resize(columns, rows)
        environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        environment |= {"TERM": "xterm-256color", **dict(env)}
        self.process = _processes.Process(
            target=launch, args=([*map(str, args)], environment, folder, os.ttyname(self._far), redirected)
        )
        self.process.start()

    @property
    def visible(self):
        return "\n".join(map(self._screen.row, range(self._screen.lines))).rstrip()

    @property
    def text(self):
        """The scrollback and the screen."""
        return "\n".join([*self._screen.scrolled, self.visible])

    @property
    def status(self):
        return self.visible.rpartition("\n")[2]

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self._far)[3] & termios.ECHO)

    def type(self, *keys):
        os.write(self._near, "".join(keys).encode())
        return self

    def send(self, line):
        return self.type(line, ENTER)

    def resize(self, columns, rows):
        self._screen.resize(rows, columns)
        fcntl.ioctl(self._near, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def sees(self, *texts):
        return self.until(lambda: all(text in self.text for text in texts), texts)

    def until(self, condition, what=""):
        give_up = time.monotonic() + 40
        while self._read() or not condition():
            assert time.monotonic() < give_up, f"Waited for {what} in:\n{self.text}"
        return self

    def finish(self):
        self.until(lambda: self.process.exitcode is not None and not self._read(), "the end")
        return self.process.exitcode

    def close(self):
        self.process.kill()
        self.process.join()
        self.process.close()
        os.close(self._near)
        os.close(self._far)

    def _read(self):
        if ready := bool(select.select([self._near], [], [], 0.01)[0]):
            self.raw += (data := os.read(self._near, 1 << 20))
            self._stream.feed(data)
        return ready
