"""`webreach logout`."""

import argparse

from webreach.cli.output import note
from webreach.config.providers import KEY_HOLDERS
from webreach.config.settings import Settings
from webreach.config.training import Consents


def configure(parser: argparse.ArgumentParser) -> None:
    names = ", ".join(KEY_HOLDERS)
    parser.add_argument("provider", choices=KEY_HOLDERS, type=str.lower, metavar="PROVIDER", help=names)


def run(args: argparse.Namespace) -> int:
    settings = Settings.load()
    keys = settings.keys
    note(f"Removed the {args.provider} key." if keys.remove(args.provider) else f"No {args.provider} key was stored.")
    Consents(settings).forget(args.provider)
    if key := keys.get(args.provider):
        note(f"{key.source} is still set, and will be used.")
    return 0
