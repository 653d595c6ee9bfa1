"""Split a bash line into its simple commands, and tell whether those are all that it does."""

import re
from dataclasses import dataclass, field

Words = tuple[str, ...]

MAX_DEPTH = 16

# Programs and builtins whose arguments are another command.
LAUNCHERS = frozenset(
    """. ash bash builtin busybox caffeinate chroot chrt command csh dash doas env eval exec fish flock ionice ksh
    ltrace nice nohup nsenter parallel pkexec runuser script setsid sh source ssh stdbuf strace su sudo taskset tcsh
    time timeout trap unshare watch xargs zsh""".split()  # noqa: SIM905
)
_FIND_LAUNCHES = frozenset(("-exec", "-execdir", "-ok", "-okdir"))
# These change what a name runs, or evaluate even a quoted argument, as in `let 'a[$(b)]'`. So do three more with -v.
_SHELL_STATE = frozenset(
    """alias compgen declare enable export fc getopts hash jobs let local mapfile read readarray readonly shopt typeset
    unset wait""".split()  # noqa: SIM905
)
_TAKE_VARIABLES = frozenset(("printf", "test", "["))
_KEYWORDS = frozenset(
    "! { } [[ case coproc do done elif else esac fi for function if select then until while".split()  # noqa: SIM905
)

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*(?:\[.*\])?\+?=", re.DOTALL)
_BLANKS = re.compile(r"(?:[ \t]|\\\n)*+(?:#[^\n]*+)?")
_REDIRECTION = re.compile(r"(?:\d++|\{\w++\})?(?:<<<|(?P<document><<-?)|[<>]&-?|>[>|]|<>|[<>])|&>>?")
_ORDINARY = re.compile(r"""[^ \t\n;&|()<>'"\\$`]++""")
_ORDINARY_IN_QUOTES = re.compile(r'[^"\\$`]++')
_C_QUOTED = re.compile(r"\$'((?:[^'\\]|\\.)*+)'?", re.DOTALL)
_BACKQUOTED = re.compile(r"`((?:[^`\\]|\\.)*+)`?", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:\$|\{\w++\}|(?![{\[(\\]))")
_CODE_POINT = re.compile(r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|U0000([0-9a-fA-F]{4})|([0-7]{1,3})|[nt\n])")


@dataclass(frozen=True, slots=True)
class CommandLine:
    commands: tuple[Words, ...]
    """Each simple command, with its quotes removed."""
    plain: bool
    """Whether those commands, with those words, are all that the line does. Otherwise they are what could be seen."""
    redirected: Words
    """The files that it redirects to or from."""
    suspects: Words = ()
    """If the line was too intricate to follow: every word in it, since any of them may be run."""


def split_line(line: str) -> CommandLine:
    found = _Findings()
    _Scanner(line, found, 0).read_commands()
    suspects = _every_word(line) if found.intricate else ()
    return CommandLine(tuple(found.commands), found.plain and not found.intricate, tuple(found.redirected), suspects)


def program_name(word: str) -> str:
    """Without its folder, and in lower case, since some file systems take `RM` for `rm`."""
    return word.rpartition("/")[2].casefold()


def launches(words: Words) -> bool:
    name = program_name(words[0])
    return name in LAUNCHERS or (name == "find" and not _FIND_LAUNCHES.isdisjoint(words))


def _every_word(line: str) -> Words:
    """The line is read twice, because a backslash may only quote a character or may stand for one, as in $'\\x72m'."""
    readings = line.replace("\\\n", "") + "\n" + _CODE_POINT.sub(_character, line)
    return tuple(re.findall(r"[^\s\0;&|()<>{},$`]+", re.sub(r"""\$?['"]|\\|(?<=&)-""", "", readings)))


def _character(escape: re.Match[str]) -> str:
    return chr(int(escape[escape.lastindex], 8 if escape[4] else 16)) if escape.lastindex else " "


@dataclass
class _Findings:
    commands: list[Words] = field(default_factory=list)
    redirected: list[str] = field(default_factory=list)
    plain: bool = True
    intricate: bool = False
    has_launcher: bool = False


class _Scanner:
    """Follows bash through quotes, redirections, variables and substitutions. Any other syntax is `intricate`."""

    def __init__(self, text: str, found: _Findings, depth: int) -> None:
        self._text, self._found, self._depth = text, found, depth
        self._at = 0
        self._documents: list[tuple[str, bool]] = []
        """The here-documents that start on the next line: a pattern for each one's end, and whether it is expanded."""

    def read_commands(self, *, until_bracket: bool = False) -> None:
        text = self._text
        words: list[str] = []
        while (at := self._skip_blanks()) < len(text):
            if redirection := _REDIRECTION.match(text, at):
                self._read_redirection(redirection)
            elif (char := text[at]) in "\n;&|()":
                self._at += 1
                self._add(words)
                words = []
                if char == ")" and until_bracket:
                    return
                self._found.intricate |= char in "()"
                if char == "\n":
                    self._read_documents()
            else:
                word, unquoted = self._read_word()
                if "{" in unquoted and ("," in unquoted or ".." in unquoted):
                    self._found.plain = False
                words.append(word)
        self._add(words)

    def _skip_blanks(self) -> int:
        blanks = _BLANKS.match(self._text, self._at)
        self._at = blanks.end() if blanks else self._at
        return self._at

    def _add(self, words: list[str]) -> None:
        found, start = self._found, 0
        while start < len(words) and (words[start] in _KEYWORDS or _ASSIGNMENT.match(words[start])):
            found.plain = False  # PATH= or LD_PRELOAD= changes what a name runs
            found.intricate |= words[start] in _KEYWORDS or "[" in words[start]
            start += 1
        if not (command := tuple(words[start:])):
            return
        found.commands.append(command)
        program, *arguments = command
        names_variable = program in _TAKE_VARIABLES and any(word.startswith("-v") for word in arguments)
        if names_variable or (program in _SHELL_STATE and arguments) or (program != "[" and _may_expand(program)):
            found.intricate = True
        if launches(command):
            found.plain, found.has_launcher = False, True
            reads_a_pipe = all(word.startswith("-") for word in arguments)
            found.intricate |= reads_a_pipe or any(map(_may_expand, arguments))
            for word in arguments:
                if not _ORDINARY.fullmatch(word):  # as in sh -c 'a; b'
                    self._read_inner(word)

    def _read_inner(self, text: str) -> None:
        if self._depth < MAX_DEPTH:
            _Scanner(text, self._found, self._depth + 1).read_commands()
        else:
            self._found.intricate = True

    def _read_redirection(self, redirection: re.Match[str]) -> None:
        self._found.plain = False
        self._at = redirection.end()
        if redirection[0].endswith("&-"):  # closes a file, and names none
            return
        self._skip_blanks()
        target, unquoted = self._read_word()
        self._found.intricate |= not target
        if redirection["document"]:
            self._found.intricate |= not _ORDINARY.fullmatch(target)
            indent = r"\t*" if redirection["document"] == "<<-" else ""
            self._documents.append((rf"^{indent}{re.escape(target)}(?:$|(?=.*\)))", target == unquoted))
        elif redirection[0].endswith("<<<"):
            self._read_inner(target)
        elif target:
            self._found.redirected.append(target)

    def _read_documents(self) -> None:
        """A body is data, so a quote in it must not swallow the commands that follow it."""
        for ending, expanded in self._documents:
            end = re.compile(ending, re.MULTILINE).search(self._text, self._at)
            body = self._text[self._at : end.start() if end else None]
            self._at = end.end() if end else len(self._text)
            # Inside a substitution, bash may end the body at a line that goes on to a closing bracket.
            ends_in_doubt = self._text[self._at : self._at + 1] not in ("\n", "")
            if ends_in_doubt or self._found.has_launcher or (expanded and re.search(r"`|\$\(|\\\n", body)):
                self._found.intricate = True
                self._read_inner(body)
        self._documents = []

    def _read_word(self) -> tuple[str, str]:
        """The word, and those of its characters that stood outside quotes."""
        text, parts, unquoted = self._text, [], []
        while (at := self._at) < len(text):
            if ordinary := _ORDINARY.match(text, at):
                parts.append(ordinary[0])
                unquoted.append(ordinary[0])
                self._at = ordinary.end()
            elif text[at] == "\\":
                parts.append((text[at + 1 : at + 2] or "\\").replace("\n", ""))
                self._found.plain &= at + 1 < len(text)  # versions of bash differ on a final backslash
                self._at += 2
            elif text[at] == "'":
                if (end := text.find("'", at + 1)) < 0:
                    self._found.intricate, end = True, len(text)
                parts.append(text[at + 1 : end])
                self._at = end + 1
            elif text[at] == '"' or text.startswith('$"', at):
                self._found.plain &= text[at] == '"'
                self._at = text.index('"', at) + 1
                parts.append(self._read_double_quoted())
            elif quoted := _C_QUOTED.match(text, at):
                self._found.plain = False
                self._found.intricate |= "\\" in quoted[1]
                parts.append(quoted[1])
                self._at = quoted.end()
            elif text[at] in "$`":
                parts.append(self._read_substitution())
            else:
                break
        return "".join(parts), "".join(unquoted)

    def _read_double_quoted(self) -> str:
        text, parts = self._text, []
        while (at := self._at) < len(text):
            if ordinary := _ORDINARY_IN_QUOTES.match(text, at):
                parts.append(ordinary[0])
                self._at = ordinary.end()
            elif text[at] == '"':
                self._at += 1
                return "".join(parts)
            elif text[at] == "\\":
                escaped = text[at + 1 : at + 2]
                parts.append("" if escaped == "\n" else escaped if escaped in '$`"\\' else "\\" + escaped)
                self._at += 2
            elif text.startswith('$"', at):  # the anchor that ends a regular expression
                parts.append("$")
                self._at += 1
            else:
                parts.append(self._read_substitution())
        self._found.intricate = True
        return "".join(parts)

    def _read_substitution(self) -> str:
        """A variable as it was written, or a "$" in place of a value that cannot be known."""
        self._found.plain = False
        if variable := _VARIABLE.match(self._text, self._at):
            self._at = variable.end()
            return variable[0]
        if quoted := _BACKQUOTED.match(self._text, self._at):
            self._at = quoted.end()
            self._found.intricate |= "\\" in quoted[1]
            self._read_inner(quoted[1])
        elif self._text.startswith("$(", self._at) and self._depth < MAX_DEPTH and not self._documents:
            self._at += 2
            self._depth += 1
            self.read_commands(until_bracket=True)
            self._depth -= 1
            self._found.intricate |= bool(self._documents)
        else:
            self._found.intricate = True
            self._at += 1
        return "$"


def _may_expand(word: str) -> bool:
    return any(char in word for char in "$*?[{")
