"""`webreach logout`."""

import argparse

from webreach.cli.commands.login import NAMES
from webreach.cli.output import note
from webreach.config.settings import Settings
from webreach.config.training import Consents


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("provider", choices=NAMES, type=str.lower, metavar="PROVIDER", help=", ".join(NAMES))


def run(args: argparse.Namespace) -> int:
    settings = Settings.load()
    keys = settings.keys
    note(f"Removed the {args.provider} key." if keys.remove(args.provider) else f"No {args.provider} key was stored.")
    Consents(settings).forget(args.provider)
    if key := keys.get(args.provider):
        note(f"{key.source} is still set, and will be used.")
    return 0
