"""Read server-sent events. Also JSON Lines and one JSON document, which some servers send in their place."""

from collections.abc import Iterator
from typing import Any

from webreach.services.reply import decode_json

StreamEvent = dict[str, Any]
DONE: StreamEvent = {"done": True}
"""Stands for the `[DONE]` that closes a stream in OpenAI's style."""


class NotEvents(ValueError):
    """Holds the text that could not be read as an event."""

    @property
    def is_cut(self) -> bool:
        """Whether the text starts as an event does, so that the stream was cut rather than something else sent."""
        return str(self).startswith(("{", "[D")) or any(word.startswith(str(self)) for word in ("data:", "event:"))


class EventReader:
    def __init__(self) -> None:
        self._unfinished_line: list[bytes] = []
        self._data: list[bytes] = []

    def feed(self, chunk: bytes) -> Iterator[StreamEvent]:
        """The events that this chunk completes."""
        self._unfinished_line.append(chunk)
        if b"\n" not in chunk and b"\r" not in chunk:
            return
        lines = b"".join(self._unfinished_line).splitlines(keepends=True)
        # A last carriage return may be half of a line end.
        self._unfinished_line = [] if lines[-1].endswith(b"\n") else [lines.pop()]
        for line in lines:
            if (event := self._take(line.strip().removeprefix(b"\xef\xbb\xbf"))) is not None:
                yield event

    def close(self) -> Iterator[StreamEvent]:
        """The last event, for a stream that does not end it with an empty line."""
        return self.feed(b"\n\n")

    def _take(self, line: bytes) -> StreamEvent | None:
        if not line:
            return self._finish() if self._data else None
        if line.startswith((b":", b"event:", b"id:", b"retry:")):
            return None
        if line.startswith(b"error:"):  # older llama.cpp
            line = b'{"error":%b}' % line.removeprefix(b"error:")
        if not (line := line.removeprefix(b"data:").lstrip()):
            return None
        # Nearly every event is one line, and not every server follows it with an empty one.
        if not self._data and (event := _parse(line)) is not None:
            return event
        self._data.append(line)
        return None

    def _finish(self) -> StreamEvent:
        text = b"\n".join(self._data)
        self._data.clear()
        if (event := _parse(text)) is None:
            raise NotEvents(text.decode(errors="replace"))
        return event


def _parse(data: bytes) -> StreamEvent | None:
    value = DONE if data == b"[DONE]" else decode_json(data)
    return value if isinstance(value, dict) else None
