"""Progress on a terminal, for work that takes long enough to wonder about."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from webreach.cli.prompt import ask_on_terminal
from webreach.tools.question import Answer, Question

if TYPE_CHECKING:
    import rich.progress

DELAY_SECONDS = 0.3


class Progress:
    def __init__(self, label: str, total: int) -> None:
        self._label = label
        self._total = total
        self._done = 0
        self._pauses = 0
        self._bar: rich.progress.Progress | None = None
        self._timer: asyncio.TimerHandle | None = None

    def __enter__(self) -> "Progress":
        if sys.stderr.isatty():
            self._timer = asyncio.get_running_loop().call_later(DELAY_SECONDS, self._appear)
        return self

    def __exit__(self, *_: object) -> None:
        if self._timer:
            self._timer.cancel()
        if self._bar:
            self._bar.stop()

    def advance(self) -> None:
        self._done += 1
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self._done)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Take the bar off the screen while something else is written."""
        self._pauses += 1
        if self._bar:
            self._bar.stop()
        try:
            yield
        finally:
            self._pauses -= 1
            if self._bar and not self._pauses:
                self._bar.start()

    async def ask(self, question: Question) -> Answer | None:
        with self.paused():
            return await ask_on_terminal(question)

    def _appear(self) -> None:
        from rich import console, progress

        count = [progress.BarColumn(), progress.MofNCompleteColumn()] if self._total > 1 else []
        self._bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn(self._label),
            *count,
            progress.TimeElapsedColumn(),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._bar.add_task("", total=self._total, completed=self._done)
        if not self._pauses:
            self._bar.start()
