"""A bounded, private record of what a model's calls sent, and what was refused."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from webreach.config.paths import locked

FORMAT_VERSION = 1


@dataclass
class Entry:
    """One call. Whatever sends for it counts here."""

    tool: str
    destination: str
    verdict: str = "refused"
    """`sent`, `cached` (allowed, but nothing had to leave), `ran` (a command) or `refused` (nothing left)."""
    why: str = ""
    error: str | None = None
    query: str | None = None
    sent: list[str] = field(default_factory=list)
    bytes_sent: int = 0
    bytes_received: int = 0
    cost_usd: float = 0.0
    time: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


_FIELDS = {each.name for each in fields(Entry)}


class CallLog:
    """JSON Lines in two files: when the current one is half the limit, it replaces the older one."""

    def __init__(self, file: Path, max_bytes: int) -> None:
        self._file = file
        self._older = file.with_suffix(".1.jsonl")
        self._max_bytes = max_bytes
        self._failed = False

    def append(self, entry: Entry) -> None:
        # The line break comes first, so that a line torn by a full disk cannot swallow the next one.
        line = "\n" + json.dumps({"v": FORMAT_VERSION, **vars(entry)})
        try:
            self._write(line.encode())
        except OSError as error:
            if not self._failed:
                logging.getLogger("webreach").warning("%s cannot be written: %s.", self._file, error.strerror)
            self._failed = True

    def entries(self) -> Iterator[dict[str, Any]]:
        """Oldest first."""
        for file in (self._older, self._file):
            for line in file.read_bytes().splitlines() if file.exists() else ():
                with suppress(ValueError):
                    if isinstance(entry := json.loads(line), dict) and entry.keys() >= _FIELDS:
                        yield entry

    def check_writable(self) -> None:
        """Raise OSError if a call could not be recorded now. Nothing is left behind."""
        import tempfile

        folder = next(each for each in self._file.parents if each.exists())
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(b"\n")
        if self._file.exists():
            self._file.open("ab").close()

    def _write(self, line: bytes) -> None:
        if not self._file.exists():
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        elif self._lacks_room_for(line):
            with locked(self._file.parent):
                if self._lacks_room_for(line):  # or another process has just made room
                    self._file.replace(self._older)
        # One write in append mode keeps the lines of several processes apart.
        with open(self._file, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(line)

    def _lacks_room_for(self, line: bytes) -> bool:
        with suppress(FileNotFoundError):
            return self._file.stat().st_size + len(line) > self._max_bytes // 2
        return False
