"""Command patterns, as in `bash(git log *)`."""

import shlex
from dataclasses import dataclass
from itertools import pairwise

from webreach.policy.shell import CommandLine, Words, launches, program_name, split_line
from webreach.policy.wildcards import name_matches, row_matches


@dataclass(frozen=True, slots=True)
class CommandPattern:
    words: Words

    @property
    def blanket(self) -> bool:
        return self.words == ("*",)

    def permits(self, command: Words) -> bool:
        """Word for word, so that `git *` does not cover `./git`."""
        return row_matches(self.words, command, "*", _stays_within)

    def catches(self, line: CommandLine) -> bool:
        """Match the program in any folder, behind a launcher, with options between the words and more after them."""
        if self.blanket:
            return True
        return any(
            self._found_in(command, at_any_word=bool(line.suspects) or launches(command))
            for command in (*line.commands, line.suspects)
            if command
        )

    def _found_in(self, command: Words, *, at_any_word: bool) -> bool:
        program = program_name(self.words[0])
        programs = command if at_any_word else command[:1]
        reached = {at + 1 for at, word in enumerate(programs) if _guards(program, program_name(word))}
        for before, wanted in pairwise(("", *self.words[1:])):
            if reached and wanted != "*":
                # An option may stand after the operands.
                reached = _after(wanted, command, reached, anywhere=before == "*" or wanted.startswith("-"))
        return bool(reached)


def _after(wanted: str, command: Words, starts: set[int], *, anywhere: bool) -> set[int]:
    """The places behind each match of `wanted` that only options and their values part from one of `starts`."""
    places, in_reach = set(), False
    for at, word in enumerate(command):
        in_reach |= at in starts
        if in_reach and _guards(wanted, word):
            places.add(at + 1)
        in_reach &= anywhere or word.startswith("-") or command[at - 1].startswith("-")
    return places


def _guards(pattern: str, word: str) -> bool:
    """Other agents write `git push:*` for `git push *`."""
    return name_matches(pattern, word) or pattern == f"{word}:*"


def _stays_within(pattern: str, word: str) -> bool:
    """`build/*` does not cover `build/../..`, nor `build/.?/`, which bash before 5.2 expands to it."""
    climbs = any(part == ".." or part.startswith((".*", ".?", ".[", "..*")) for part in word.split("/"))
    return word == pattern or (name_matches(pattern, word) and not climbs)


def parse_command_pattern(text: str, *, allowing: bool) -> CommandPattern:
    """Raise ValueError, with a sentence for the user, for a pattern that could never match."""
    line = split_line(text.replace("*", "x"))
    try:
        words = tuple(shlex.split(text))
    except ValueError:
        words = ()
    if not words or line.redirected or [len(command) for command in line.commands] != [len(words)]:
        raise ValueError(f"{text!r} is not one simple command; write a rule for each, such as bash(git log *)")
    if allowing and not line.plain:
        raise ValueError(f"{text!r} substitutes, assigns or runs another command, so only bash(*) can allow it")
    return CommandPattern(words)
