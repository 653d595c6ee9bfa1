"""The server's log: one JSON object a line, with the user's secrets masked."""

import json
import logging
from datetime import UTC, datetime

from webreach.config.keys import Keys
from webreach.errors import BadSettings


class JsonLines(logging.Formatter):
    def __init__(self, keys: Keys) -> None:
        super().__init__()
        self._keys = keys

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
        }
        if record.name == "webreach.gateway":
            line |= {"event": record.msg, **getattr(record, "facts", {})}
        else:
            line |= {"event": "message", "logger": record.name, "message": self._redact(record.getMessage())}
        if record.exc_info:
            line["traceback"] = self._redact(self.formatException(record.exc_info))
        return json.dumps(line)

    def _redact(self, text: str) -> str:
        try:
            return self._keys.mask(text)
        except BadSettings:
            return "(withheld: the keys file cannot be read, so secrets cannot be masked)"
