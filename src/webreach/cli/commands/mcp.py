"""`webreach mcp`."""

import argparse
import asyncio
import logging
import sys

from webreach import collector
from webreach.cli.options import add_settings_flags, load_settings
from webreach.errors import UsageError
from webreach.mcp.logs import JsonLines
from webreach.policy.rules import MODE_NAMES, Mode

EXAMPLES = """\
examples:
  webreach mcp                       for one client, which starts it
  webreach mcp --mode ask            ask the user about each host
  webreach mcp --http --port 8000    for many clients, at http://127.0.0.1:8000/mcp

Any other --host needs a bearer token in WEBREACH_TOKEN. Replicas share pages through WEBREACH_REDIS_URL."""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    parser.add_argument(
        "--mode", choices=MODE_NAMES, help="ask: ask for each host. By default only a POST is asked about"
    )
    parser.add_argument("--http", action="store_true", help="serve streamable HTTP at /mcp, instead of stdio")
    parser.add_argument("--host", metavar="H", help="with --http: the address to listen on (default 127.0.0.1)")
    parser.add_argument("--port", type=int, metavar="N", help="with --http: the port (default 8000; 0 picks one)")
    add_settings_flags(parser)


def run(args: argparse.Namespace) -> int:
    if not args.http and (args.host is not None or args.port is not None):
        raise UsageError("--host and --port go with --http. Add it, or leave them out to serve stdio.")
    settings, mode = load_settings(args), Mode(args.mode or Mode.HOST)
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonLines(settings.keys))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.captureWarnings(True)
    if args.http:
        from webreach.mcp.gateway.app import serve_http

        logging.getLogger("webreach.gateway").setLevel(logging.INFO)
        serving = serve_http(
            settings, mode, args.pool, args.host or "127.0.0.1", 8000 if args.port is None else args.port
        )
    else:
        from webreach.mcp.stdio import serve_stdio

        serving = serve_stdio(settings, mode, args.pool)
    collector.tune_for_serving()
    asyncio.run(serving)
    return 0
