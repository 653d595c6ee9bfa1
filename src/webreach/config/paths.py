"""Where webreach keeps the user's files, and the variables that move them."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

PROJECT_FILE = ".webreach.toml"


def from_environment(variable: str) -> str:
    return unquoted(os.environ.get(variable, ""))


def unquoted(text: str) -> str:
    """Windows' `set` and `echo`, and Docker's --env-file, keep the quotes that a shell would remove."""
    text = text.strip()
    return text[1:-1].strip() if text[:1] in ("'", '"') and text.find(text[0], 1) == len(text) - 1 else text


class Paths(NamedTuple):
    config_dir: Path
    state_dir: Path

    @classmethod
    def of_user(cls) -> "Paths":
        if home := from_environment("WEBREACH_HOME"):
            folder = Path(home).expanduser().absolute()
            return cls(folder, folder)
        import platformdirs

        return cls(platformdirs.user_config_path("webreach", False), platformdirs.user_state_path("webreach", False))

    @property
    def config_file(self) -> Path:
        return self.config_dir / "config.toml"

    @property
    def keys_file(self) -> Path:
        return self.config_dir / "keys.json"

    @property
    def consent_file(self) -> Path:
        return self.config_dir / "consent.json"

    @property
    def log_file(self) -> Path:
        return self.state_dir / "log.jsonl"

    @property
    def seen_tokens_file(self) -> Path:
        return self.state_dir / "seen-tokens"

    @property
    def sessions_dir(self) -> Path:
        return self.state_dir / "sessions"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Take turns with other processes. Windows and some network drives cannot lock a folder, and go without."""
    with ExitStack() as stack:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, readable by its owner alone. A failed write leaves the old file whole."""
    import tempfile

    path = path.resolve()  # people link their dotfiles into place
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
