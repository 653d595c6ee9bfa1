"""File patterns, as in `edit(src/**)`. They read like the lines of a .gitignore."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePath

from webreach.policy.wildcards import row_matches

_CREDENTIALS = re.compile(
    r".*\.(env|pem|key)|\.env\.(?!example|sample|template|dist).*|id_(rsa|dsa|ecdsa|ed25519)"
    r"|\.(envrc|netrc|npmrc|pypirc|pgpass|git-credentials|ssh|aws|gnupg|kube|docker)"
)


@dataclass(frozen=True, slots=True)
class Location:
    path: PurePath
    """Absolute, with links resolved."""
    written: PurePath
    """Absolute, by the names that the model gave."""
    workspace: PurePath
    home: PurePath
    resolve: Callable[[PurePath], PurePath]
    """Follows links, for the names in a pattern."""

    @property
    def name(self) -> str:
        return self.path.relative_to(self.workspace).as_posix()

    @property
    def may_hold_credentials(self) -> bool:
        """By its own name or a folder's. Whatever a model reads goes to its provider."""
        return any(map(_CREDENTIALS.fullmatch, folded((*PurePath(self.name).parts, self.written.name))))

    @property
    def is_run_by_git(self) -> bool:
        """A hook, or a line of its settings, is a command that runs unasked."""
        return ".git" in folded(PurePath(self.name).parts)


@dataclass(frozen=True, slots=True)
class FilePattern:
    base: str
    """`/`, `~`, a drive such as `C:/`, or `.` for the workspace."""
    parts: tuple[str, ...]

    def permits(self, file: Location) -> bool:
        """Only where the file really is counts, so a link cannot carry a permission elsewhere."""
        base = self._base(file)
        return file.path.is_relative_to(base) and _within(self.parts, file.path.relative_to(base).parts)

    def catches(self, file: Location) -> bool:
        """Match by either name, in any case, and where the pattern's own links lead."""
        fixed = tuple(takewhile(lambda part: "*" not in part, self.parts))
        start = self._base(file).joinpath(*fixed)
        return any(
            _within(folded((*root.parts, *self.parts[len(fixed) :])), folded(path.parts))
            for root in (start, file.resolve(start))
            for path in (file.path, file.written)
        )

    def _base(self, file: Location) -> PurePath:
        return file.home if self.base == "~" else file.workspace / self.base


def folded(parts: Sequence[str]) -> tuple[str, ...]:
    """As the most forgiving file system compares names: Unicode's canonical caseless match."""
    return tuple(unicodedata.normalize("NFD", unicodedata.normalize("NFD", part).casefold()) for part in parts)


def _within(pattern: Sequence[str], parts: Sequence[str]) -> bool:
    return row_matches((*pattern, "**"), parts, "**")  # a folder covers what it holds


def parse_file_pattern(text: str, *, allowing: bool) -> FilePattern:
    """Raise ValueError, with a sentence for the user, if the text is not a pattern."""
    path = text.replace("\\", "/")
    parts = tuple(part for part in path.split("/") if part not in ("", "."))
    if not text or ".." in parts:
        raise ValueError(f"{text!r} is not a file pattern; write *.lock, src/**, ./notes.md or ~/.ssh, without '..'")
    # Taken as names, these would guard nothing, and nobody would notice.
    if not allowing and re.search(r"""\A(?:[!"']|\$\{?HOME|%\w+%)|, |\{[^{},]*,|\?|\[\w-\w""", text):
        raise ValueError(
            f"{text!r} is not a file pattern: only * and ** are special. Write a rule for each name, without quotes, "
            "and * for any such character in a name"
        )
    if path.startswith("/"):
        return FilePattern("/", parts)
    if re.match(r"(?:~|[A-Za-z]:)(?:/|\Z)", path):
        return FilePattern("~" if parts[0] == "~" else f"{parts[0]}/", parts[1:])
    return FilePattern(".", parts if "/" in path.rstrip("/") else ("**", *parts))
