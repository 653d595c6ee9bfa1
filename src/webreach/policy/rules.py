"""Has the user agreed to this call? `deny` beats `ask` beats `allow`, then the mode speaks."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Literal, NamedTuple, cast, get_args

from webreach.policy.calls import Call, CommandCall, FileCall, WebCall
from webreach.policy.hosts import HostPattern, parse_pattern

if TYPE_CHECKING:  # only the agent has these, and every fetch would pay for loading them
    from webreach.policy.commands import CommandPattern
    from webreach.policy.files import FilePattern

Effect = Literal["deny", "ask", "allow"]
EFFECTS: tuple[Effect, ...] = ("deny", "ask", "allow")

ModeName = Literal["ask", "allowEdits", "fullAccess"]
MODE_NAMES: tuple[ModeName, ...] = get_args(ModeName)
"""The modes that a user can choose."""

WEB_TOOLS = ("web_fetch", "web_post", "web_search")
FILE_TOOLS = ("read", "write", "edit")


class Mode(StrEnum):
    """What happens to a call that no rule mentions."""

    ASK = "ask"
    ALLOW_EDITS = "allowEdits"
    FULL_ACCESS = "fullAccess"
    CALLER = "caller"
    """The user's own code or command line wrote the call."""
    HOST = "host"
    """A model wrote the call, and the application that hosts the model approves reads."""

    def effect_for(self, call: Call) -> Effect:
        if self in (Mode.CALLER, Mode.FULL_ACCESS):
            return "allow"
        if isinstance(call, FileCall):
            if call.tool == "read":
                return "ask" if call.file.may_hold_credentials else "allow"
            return "allow" if self is Mode.ALLOW_EDITS and not call.file.is_run_by_git else "ask"
        return "allow" if self is Mode.HOST and call.tool in ("web_fetch", "web_search") else "ask"


class Rule(NamedTuple):
    effect: Effect
    tool: str
    pattern: "HostPattern | FilePattern | CommandPattern"
    text: str

    def covers(self, call: Call) -> bool:
        """Whoever guards reading a host or a file means writing to it too."""
        allowing = self.effect == "allow"
        match self.pattern, call:
            case HostPattern() as hosts, WebCall(tool=tool, to=to):
                if allowing:
                    return self.tool == tool and hosts.permits(to)
                return (self.tool == tool or (self.tool, tool) == ("web_fetch", "web_post")) and hosts.catches(to)
            case _, FileCall(tool=tool, file=file) if self.tool in FILE_TOOLS:
                files = cast("FilePattern", self.pattern)
                same_tool = (self.tool == "read") == (tool == "read")  # write and edit do the same to a file
                if allowing:
                    return same_tool and files.permits(file)
                return (same_tool or self.tool == "read") and files.catches(file)
            case _, CommandCall(line=line) if self.tool == "bash":
                commands = cast("CommandPattern", self.pattern)
                return commands.blanket if allowing else commands.catches(line)
        return False


def parse_rule(text: str, effect: Effect) -> Rule:
    """Read `tool(pattern)`; a bare `tool` means `tool(*)`. Raise ValueError with a sentence for the user."""
    shape = re.fullmatch(r"(\w+)\s*(?:\((.*)\))?", text.strip(), re.DOTALL)
    if not shape:
        raise ValueError(f"{text!r} is not a rule; write tool(pattern), such as web_fetch(example.org)")
    tool, pattern = shape[1], "*" if shape[2] is None else shape[2].strip()
    text = f"{tool}({pattern})"
    if tool in WEB_TOOLS:
        return Rule(effect, tool, parse_pattern(pattern), text)
    if tool in FILE_TOOLS:
        from webreach.policy.files import parse_file_pattern

        return Rule(effect, tool, parse_file_pattern(pattern, allowing=effect == "allow"), text)
    if tool == "bash":
        from webreach.policy.commands import parse_command_pattern

        return Rule(effect, tool, parse_command_pattern(pattern, allowing=effect == "allow"), text)
    raise ValueError(f"{shape.string!r} names no tool; the tools are {', '.join((*WEB_TOOLS, *FILE_TOOLS))}, bash")


class Rules:
    """The user's rules, filed by host so that a long list costs no more than a short one."""

    def __init__(self, *, allow: Iterable[str] = (), ask: Iterable[str] = (), deny: Iterable[str] = ()) -> None:
        self._by_host: defaultdict[str, list[Rule]] = defaultdict(list)
        self._local: list[Rule] = []
        for effect, texts in zip(EFFECTS, (deny, ask, allow), strict=True):
            for text in texts:
                rule = parse_rule(text, effect)
                filed = self._by_host[rule.pattern.host] if isinstance(rule.pattern, HostPattern) else self._local
                filed.append(rule)

    def covering(self, call: Call) -> Iterator[Rule]:
        if not isinstance(call, WebCall):
            yield from (rule for rule in self._local if rule.covers(call))
            if isinstance(call, CommandCall):
                yield from self._allowing_every_command(call)
            return
        labels = call.to.host.split(".")
        for start in range(len(labels) + 1):
            yield from (rule for rule in self._by_host.get(".".join(labels[start:]), ()) if rule.covers(call))

    def _allowing_every_command(self, call: CommandCall) -> list[Rule]:
        """A rule for each of a plain line's commands, or none at all."""
        allowing = [
            (rule, cast("CommandPattern", rule.pattern))
            for rule in self._local
            if (rule.effect, rule.tool) == ("allow", "bash")
        ]
        found = []
        for command in call.line.commands if call.line.plain else ():
            if not (rule := next((rule for rule, pattern in allowing if pattern.permits(command)), None)):
                return []
            found.append(rule)
        return found


class Decision(NamedTuple):
    effect: Effect
    because: Rule | Mode | Literal["grant"]

    @property
    def reason(self) -> str:
        match self.because:
            case Rule(effect=effect, text=text):
                return f"the {effect} rule {text}"
            case Mode.CALLER:
                return "the default for a call that the user wrote"
            case Mode.HOST:
                return "the default for a call from a host application"
            case Mode():
                return f"the mode {self.because}"
            case _:
                return "a yes for this session"


def decide(call: Call, rules: Rules, mode: Mode, grants: Container[str] = ()) -> Decision:
    """A grant stands in for the answer to a question. It never lifts a deny rule."""
    rule = min(rules.covering(call), key=lambda rule: EFFECTS.index(rule.effect), default=None)
    decision = Decision(rule.effect, rule) if rule else Decision(mode.effect_for(call), mode)
    if decision.effect == "ask" and call.grant is not None and call.grant in grants:
        return Decision("allow", "grant")
    return decision
