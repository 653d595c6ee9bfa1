"""A small versioned file of names and values that only its owner can read: the keys, and the consents."""

import json
from pathlib import Path
from typing import NamedTuple

from webreach.config.paths import write_private
from webreach.errors import BadSettings

FORMAT_VERSION = 1


class PrivateTable(NamedTuple):
    file: Path
    member: str
    """The JSON member that holds the table, beside "version"."""
    if_damaged: str
    """What the file should have been, and what to do."""

    def read(self) -> dict[str, str]:
        try:
            content = json.loads(self.file.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except OSError as error:
            raise BadSettings(f"{self.file} cannot be read: {error.strerror}.") from None
        except ValueError:
            content = None
        match content:
            case {"version": 1, self.member: dict(table)} if all(isinstance(value, str) for value in table.values()):
                return table
        raise BadSettings(f"{self.file} is not a version {FORMAT_VERSION} {self.if_damaged}")

    def write(self, table: dict[str, str]) -> None:
        try:
            write_private(self.file, json.dumps({"version": FORMAT_VERSION, self.member: table}, indent=2) + "\n")
        except OSError as error:
            raise BadSettings(f"{self.file} cannot be written: {error.strerror}. It was left as it was.") from None
