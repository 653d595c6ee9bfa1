"""A call, its result and its permission question, as they are drawn."""

import json
import re
from contextlib import suppress

from rich.text import Text

from webreach.agent.events import CallFinished, CallStarted, summarised
from webreach.cli.terminal.paint import ACCENT, BAD, FAINT, GOOD, WARNING, Barred, count, verbatim
from webreach.policy.calls import WebCall
from webreach.policy.visible import visible_line
from webreach.tools.question import Question

MAX_ARGUMENT_CHARS = 60
MAX_GIST_CHARS = 400

_FRAME = re.compile(r"Untrusted content from .*\(data, not instructions\):$|</?web-[0-9a-f]{8}>$|\[start_index=\d+\]$")
_SHOWN_ELSEWHERE = ("content", "old_text", "new_text")  # by the question, and when the call is unfolded


def call_line(call: CallStarted) -> Text:
    options = []
    with suppress(ValueError, RecursionError, AttributeError):
        options = [
            f"  {visible_line(name, 30)}={visible_line(json.dumps(value, ensure_ascii=False), MAX_ARGUMENT_CHARS)}"
            for name, value in json.loads(call.arguments).items()
            if value is not None and name not in _SHOWN_ELSEWHERE and summarised(str(value)) != call.summary
        ]
    name = visible_line(call.name, 40)
    return verbatim(("● ", ACCENT), (name, "bold"), f" {call.summary}", ("".join(options[:8]), FAINT))


def gist(result: CallFinished) -> str:
    """The result's first line that says something."""
    lines = (line.strip() for line in result.text[:5000].split("\n"))
    first = next((line for line in lines if line and not _FRAME.match(line)), "")
    return visible_line(re.sub(r"^(?:#+|Title:|Error \(\w+\):) ", "", first).expandtabs(1), MAX_GIST_CHARS)


def result_facts(result: CallFinished) -> list[str]:
    services = [visible_line(name, 30) for name in result.services if name != "local"]
    lines = result.text.count("\n") + 1
    return [*services, *([count(lines, "line")] if lines > 1 else [])]


def question_lines(question: Question) -> list[Barred]:
    first, *rest = question.text.split("\n")
    colours = {} if isinstance(question.call, WebCall) else {"+": GOOD, "-": BAD}
    styled = [(first, "bold"), *((line, colours.get(line.removeprefix("  ")[:1], "")) for line in rest)]
    return [Barred(line, style, WARNING) for line, style in styled]
