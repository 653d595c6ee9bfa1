"""What permission is asked for."""

import shlex
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from webreach.policy.destination import Destination
from webreach.policy.display import visible, visible_line
from webreach.policy.request import Request

if TYPE_CHECKING:
    from webreach.policy.files import Location
    from webreach.policy.shell import CommandLine


@dataclass(frozen=True, slots=True)
class WebCall:
    tool: Literal["web_fetch", "web_post", "web_search"]
    to: Destination
    """For a search, the service."""
    details: tuple[str, ...] = ()
    """What else leaves, one line each, as a question shows it."""

    @classmethod
    def of(cls, request: Request, *remarks: str) -> "WebCall":
        details = [f"{name}: {value}" for name, value in request.headers]
        if request.to.hash_route:
            details.append(f"Route, which the page's scripts can read: #{request.to.hash_route}")
        if request.body:
            details.append(f"Body ({len(request.body):,} bytes): {request.body.decode(errors='backslashreplace')}")
        return cls("web_post" if request.method == "POST" else "web_fetch", request.to, (*details, *remarks))

    @property
    def rule(self) -> str:
        """The allow rule that would cover this call."""
        return f"{self.tool}({self.to.site})"

    @property
    def rules(self) -> tuple[str, ...]:
        return (self.rule,)

    @property
    def grant(self) -> str | None:
        """What "yes, for this session" covers. Every POST needs its own yes."""
        return None if self.tool == "web_post" else self.rule

    def describe(self) -> str:
        first = {
            "web_fetch": f"Fetch {self.to.url}",
            "web_post": f"POST to {self.to.url}",
            "web_search": f"Search with {self.to.site}",
        }[self.tool]
        return "\n  ".join([first, *map(visible_line, self.details)])


class FileCall(NamedTuple):
    tool: Literal["read", "write", "edit"]
    file: "Location"
    change: str = ""
    """What would change, as a diff."""

    @property
    def rule(self) -> str:
        return f"{'read' if self.tool == 'read' else 'edit'}(./{visible_line(self.file.name)})"

    @property
    def rules(self) -> tuple[str, ...]:
        return (self.rule,)

    @property
    def grant(self) -> str | None:
        return self.rule

    def describe(self) -> str:
        return _indented(f"{self.tool.capitalize()} {visible_line(self.file.name)}", self.change)


class CommandCall(NamedTuple):
    text: str
    line: "CommandLine"
    tool: Literal["bash"] = "bash"

    @classmethod
    def of(cls, text: str) -> "CommandCall":
        from webreach.policy.shell import split_line

        return cls(text, split_line(text))

    @property
    def rules(self) -> tuple[str, ...]:
        """The allow rules that together would cover this call."""
        exact = [f"bash({visible_line(shlex.join(command))})" for command in self.line.commands]
        return tuple(dict.fromkeys(exact)) if self.line.plain and exact else ("bash(*)",)

    @property
    def grant(self) -> str | None:
        """This very line. One with a substitution may do something else next time, so it is asked about each time."""
        return f"bash({self.text})" if self.line.plain and self.text.isprintable() else None

    def describe(self) -> str:
        return _indented("Run a command", self.text.replace("\r", "\\r"))


def _indented(heading: str, text: str) -> str:
    return "\n  ".join([heading, *visible(text).splitlines()])


Call = WebCall | FileCall | CommandCall
