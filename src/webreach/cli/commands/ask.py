"""`webreach ask`."""

import argparse
import asyncio
import sys

from webreach.cli.agent_options import add_agent_flags, on_termination, open_agent
from webreach.errors import UsageError

EXAMPLES = """\
examples:
  webreach ask "What changed in the latest Python release?"
  make 2>&1 | webreach ask --allow 'web_search(*)' "Why does this fail?" > answer.md

The answer goes to stdout; calls and sources go to stderr.
exit status: 0 done, 1 failed, 2 bad usage or settings, 3 a call lacked the yes that it needed"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prompt", nargs="*", metavar="PROMPT", help="the question; text piped to stdin is added to it")
    parser.add_argument("--json", "--jsonl", action="store_true", help="print every event as a line of JSON")
    add_agent_flags(parser)
    parser.epilog = EXAMPLES


def run(args: argparse.Namespace) -> int:
    from webreach.cli.piped import read_piped

    typed = " ".join(word for word in args.prompt if word != "-")
    named = "-" in args.prompt
    piped = read_piped(needed=named or not typed.strip()) if named or not sys.stdin.isatty() else ""
    if not (prompt := "\n\n".join(part for part in (typed, piped) if part.strip())):
        raise UsageError('There is no prompt. Give one as in `webreach ask "What is new?"`, or pipe it to stdin.')
    try:
        return asyncio.run(_ask(args, prompt))
    except asyncio.CancelledError:
        return 143  # as a shell reports SIGTERM


async def _ask(args: argparse.Namespace, prompt: str) -> int:
    from webreach.cli.transcript.one_turn import run_turn

    async with open_agent(args) as agent:
        agent.require_model()
        turn = asyncio.create_task(run_turn(agent, prompt, as_json=args.json))
        on_termination(turn.cancel)
        return (await turn).exit_status
