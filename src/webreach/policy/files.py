"""File patterns, as in `edit(src/**)`. They read like the lines of a .gitignore."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePath

from webreach.policy.wildcards import row_matches

_DATA = r"(json|jsonc|ya?ml|toml|ini|cfg|conf|config|properties|xml|txt|csv|sh|db|sqlite3?)"
# Wherever these are, even above the workspace.
_CREDENTIAL_FOLDERS = re.compile(
    r"\.(ssh|aws|azure|gnupg|kube|docker|oci|password-store|terraform\.d|mozilla|thunderbird)|keyrings|keychains"
)
_CREDENTIALS = re.compile(
    # Keys, and what tools keep their secrets in.
    r".*\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|ovpn|tfvars|tfstate|har|publishsettings)(\.json)?"
    r"|\.env[._-](?!example|sample|template|dist).*|env\.(prod|dev|stag|local|test)\w*"
    r"|id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub).*"
    r"|\.(envrc|netrc|npmrc|pypirc|pgpass|yarnrc(\.yml)?|htpasswd|my\.cnf|s3cfg|boto|dockercfg|terraformrc|gitconfig"
    r"|databrickscfg|dev\.vars|(mcp|claude)\.json|config|terraform|m2)|_netrc|rclone\.conf|wp-config\.php"
    r"|local\.settings\.json|appsettings\.\w+\.json|database\.ya?ml|\.gradle|\.sentryclirc|wg\d+\.conf"
    # What was typed into a shell or a database's client.
    r"|\..*[_.-]?history|fish_history|consolehost_history\.txt"
)
# Data that is named for what it holds. Source and prose that are about the subject are not.
_NAMED_FOR_SECRETS = re.compile(
    r"(?!.*(example|sample|template|schema))(.*[._ -])?"
    r"(credentials?|creds|secrets?|passw(or)?ds?|pass|token|cookies|(api|access|private)[_-]?keys?|service[_-]?account"
    rf"|adminsdk|kubeconfig)(([._ -].*)?\.{_DATA})?|(o?auth|keys|tokens|vault)\.{_DATA}"
)
_DATA_IN_A_SECRETS_FOLDER = re.compile(rf"(?s)(.*/)?\.?(secrets?|credentials)/(.*\.{_DATA}|(.*/)?[^./]+)")
_BACKUP = re.compile(r"(?:~|\.(?:bak|backup|old|orig|save|swp|\d+))+\Z")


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
        names = folded((*PurePath(self.name).parts, self.written.name))
        if any(_CREDENTIALS.fullmatch(_BACKUP.sub("", name)) for name in names):
            return True
        spaced = folded([re.sub("(?<=[a-z])(?=[A-Z])", "_", each.name) for each in (self.path, self.written)])
        if any(_NAMED_FOR_SECRETS.fullmatch(_BACKUP.sub("", name)) for name in spaced):
            return True
        if _DATA_IN_A_SECRETS_FOLDER.fullmatch("/".join(names[:-1])):
            return True
        if any(map(_CREDENTIAL_FOLDERS.fullmatch, folded(self.path.parts))):
            return True
        if ".git" in names and names[-2].startswith("config"):  # a remote's address may hold a token
            return True
        # Programs keep their settings and sign-ins in the home folder, under names that start with a dot.
        at_home = self.path.relative_to(self.home).parts if self.path.is_relative_to(self.home) else ()
        if not at_home or not at_home[0].startswith("."):
            return False
        return self.home.is_relative_to(self.workspace) or bool(re.fullmatch(rf"(hosts|config)\.{_DATA}", at_home[-1]))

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
