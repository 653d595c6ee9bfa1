"""`webreach log`."""

import argparse
from collections import deque
from typing import Any

from webreach.cli.output import note, show, show_json
from webreach.config.paths import Paths
from webreach.config.settings import Settings
from webreach.errors import BadSettings
from webreach.gate.call_log import CallLog
from webreach.policy.display import visible_line


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--last", type=int, default=50, metavar="N", help="how many calls (default 50; 0: all)")
    parser.add_argument("--refused", action="store_true", help="only calls that were refused")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def run(args: argparse.Namespace) -> int:
    settings = Settings.load()
    options, file = settings.log, Paths.of_user().log_file
    try:
        entries = CallLog(file, options.max_bytes).entries()
        wanted = deque((e for e in entries if not args.refused or e["verdict"] == "refused"), max(args.last, 0) or None)
    except OSError as error:
        raise BadSettings(f"{file} cannot be read: {error.strerror}.") from None
    mask = settings.keys.all_secrets().with_tokens().redact  # one may have been logged before it was known as secret
    for entry in wanted:
        entry |= {name: entry[name] and mask(entry[name]) for name in ("destination", "query", "why")}
        entry["sent"] = [*map(mask, entry["sent"])]
        if args.json:
            show_json(entry)
        else:
            show(_describe(entry))
    if not options.enabled:
        note("log.enabled is off, so no new calls are recorded.")
    elif not wanted:
        note(f"Nothing is recorded in {file}.")
    return 0


def _describe(entry: dict[str, Any]) -> str:
    facts = [entry["why"]]
    if entry["verdict"] == "sent":
        facts.append(f"{entry['bytes_sent']:,} bytes out, {entry['bytes_received']:,} in")
        facts += [f"failed: {entry['error']}"] if entry["error"] else []
    if entry["cost_usd"]:
        facts.append(f"about ${entry['cost_usd']:.4f}")
    lines = [
        f"{entry['time']}  {entry['tool']:<10} {entry['verdict']:<7} {entry['destination']}",
        *([f"query: {entry['query']}"] if entry["query"] else []),
        *(f"also {url}" for url in entry["sent"] if url != entry["destination"]),
        "; ".join(facts),
    ]
    return "\n    ".join(map(visible_line, lines))
