"""`webreach completion`."""

import argparse

import shtab

from webreach.cli.output import show

EXAMPLES = """\
examples:
  eval "$(webreach completion bash)"        in ~/.bashrc
  eval "$(webreach completion zsh)"         in ~/.zshrc, after compinit"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS, help="the shell")


def run(args: argparse.Namespace) -> int:
    show(shtab.complete(args.whole_parser(), args.shell))
    return 0
