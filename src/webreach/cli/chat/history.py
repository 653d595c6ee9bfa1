"""Earlier prompts, for the Up key and Ctrl-R. The file is private, and no prompt with a key enters it."""

import json
import re
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import suppress
from pathlib import Path

from prompt_toolkit.history import History

from webreach.config.paths import write_private
from webreach.policy.secrets import Secrets

MAX_PROMPTS = 1000
MAX_PROMPT_CHARS = 20_000

# A key that is pasted before `/login` is not yet one of our secrets. This is looser than the shapes of tokens that
# `Secrets` knows, since leaving a prompt out by mistake costs next to nothing.
_LIKE_A_KEY = re.compile(r"(?<![\w/-])(?:sk-|tvly-|xai-|AIza|BSA)[\w.-]{20,}")


class PromptHistory(History):
    def __init__(self, file: Path, secrets: Callable[[], Secrets]) -> None:
        super().__init__()
        self._file, self._secrets = file, secrets
        self._dropped: set[str] = set()

    async def load(self) -> AsyncGenerator[str, None]:
        async for prompt in super().load():
            if prompt not in self._dropped:
                yield prompt

    def get_strings(self) -> list[str]:
        return [prompt for prompt in super().get_strings() if prompt not in self._dropped]

    def load_history_strings(self) -> Iterable[str]:
        with suppress(OSError):  # a chat works without its history
            yield from reversed(self._read())

    def append_string(self, string: str) -> None:
        """Some of prompt_toolkit's own keys call this too."""
        if self.get_strings()[-1:] != [string] and not _has_key(string, self._secrets()):
            super().append_string(string)

    def store_string(self, string: str) -> None:
        if len(string) <= MAX_PROMPT_CHARS:
            with suppress(OSError):
                self._write([*self._read(), string])

    def drop_keys(self) -> None:
        """Call this when there is a new key."""
        secrets = self._secrets()
        self._dropped.update(prompt for prompt in self.get_strings() if _has_key(prompt, secrets))
        with suppress(OSError):
            self._write(self._read())

    def _read(self) -> list[str]:
        """Oldest first. Another chat may have added to the file."""
        prompts, secrets = [], self._secrets()
        for line in self._file.read_bytes().splitlines() if self._file.is_file() else []:
            with suppress(ValueError, RecursionError):
                if isinstance(prompt := json.loads(line), str) and not _has_key(prompt, secrets):
                    prompts.append(prompt)
        return prompts

    def _write(self, prompts: list[str]) -> None:
        write_private(self._file, "".join(json.dumps(prompt) + "\n" for prompt in prompts[-MAX_PROMPTS:]))


def _has_key(prompt: str, secrets: Secrets) -> bool:
    return bool(_LIKE_A_KEY.search(prompt) or secrets.found_in(prompt))
