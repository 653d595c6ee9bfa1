"""`webreach search`."""

import argparse
import asyncio

from webreach.cli.options import add_for_model_flag, add_settings_flags, load_settings
from webreach.cli.output import note, show, show_json
from webreach.cli.progress import ProgressBar
from webreach.config.tables import SEARCH_CHOICES
from webreach.searching.found import Found
from webreach.services.query import RECENCY_DAYS
from webreach.tools.text import listing, passages_by_page, remarks, unread
from webreach.web import Web

EXAMPLES = """\
examples:
  webreach search asyncio cancel scope --include-domains docs.python.org
  webreach search "when does Python 3.11 lose support" --read 3
  webreach search rust release notes --recency month --provider brave --json"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add = parser.add_argument
    add("query", nargs="+", metavar="QUERY", help="the words to search for")
    add("--max-results", "-n", type=int, default=8, metavar="N", help="default 8, at most 20")
    add("--recency", choices=RECENCY_DAYS, type=str.lower, help="only pages from the last day, week, month or year")
    for verb, what in (("include", "only"), ("exclude", "never")):
        flags = (f"--{verb}-domains", f"--{verb}-domain")
        add(*flags, action="append", metavar="DOMAIN", help=f"{what} this site; can be repeated")
    add("--read", type=int, default=0, metavar="N", help="also read the top N results, for their best passages")
    add("--max-chars", type=int, metavar="N", help="with --read: characters of passages (default 6000)")
    add("--provider", action="append", metavar="NAME", help=f"{', '.join(SEARCH_CHOICES)} or a vendor; can be repeated")
    add("--model", metavar="PROVIDER:NAME", help="search with this vendor's hosted tool, on your key")
    add("--language", metavar="CODE", help="such as de or pt-BR")
    levels = ("off", "moderate", "strict")
    add("--safe-search", choices=levels, type=str.lower, help="how much adult content to leave out")
    add("--json", action="store_true", help="print JSON, with the service, usage and notes")
    add_for_model_flag(parser)
    add_settings_flags(parser)


def run(args: argparse.Namespace) -> int:
    if args.for_model:
        from webreach.cli.for_model import run_for_model

        names = ("max_results", "recency", "include_domains", "exclude_domains", "max_chars")
        arguments = {name: getattr(args, name) for name in names}
        return run_for_model(args, "web_search", arguments | {"query": " ".join(args.query), "read": args.read or None})
    found = asyncio.run(_search(args))
    if args.json:
        show_json(found.to_dict())
        return 0
    if text := "\n\n".join(filter(None, [listing(found), *passages_by_page(found)])):
        show(text)
    usage = found.usage
    cost = [f"about ${usage.fee_usd:.4g}"] if usage.fee_usd else []
    cost += [f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"] if found.model else []
    source = f"Answered by {found.service}" + (f" ({'; '.join(cost)})." if cost else ".")
    for line in (*remarks(found), *unread(found), source):
        note(line)
    return 0


async def _search(args: argparse.Namespace) -> Found:
    flags = {
        "providers": [name.strip() for each in args.provider or () for name in each.split(",")]
        or (args.model and ["hosted"]),
        "hosted_model": args.model,
        "language": args.language,
        "safe_search": args.safe_search,
        "timeout_seconds": args.timeout,
    }
    given = {key: value for key, value in flags.items() if value is not None}
    settings = load_settings(args).merged({"search": given}, source="command line")
    progress = ProgressBar("Searching", 1)

    async with Web(settings, ask=progress.ask, pool=args.pool) as web:
        with progress:
            return await web.search(
                " ".join(args.query),
                args.max_results,
                recency=args.recency,
                include_domains=args.include_domains,
                exclude_domains=args.exclude_domains,
                read=args.read,
                max_chars=args.max_chars,
            )
