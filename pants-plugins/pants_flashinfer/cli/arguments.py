"""The command line."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

_DESCRIPTION = """\
Holds every statement of the FlashInfer version, or of any other pinned package,
against the lockfile. It reads pants.toml, the pins in BUILD files and the lock,
and needs no Pants. It never locks or builds, and says what it cannot check."""
_EPILOG = """\
examples:
  pants-flashinfer check                      report what differs from the lock
  pants-flashinfer pin                        rewrite it
  pants-flashinfer pin --why=Dockerfile:12    say how that line was read

It exits with 0 if there is no error, 1 if there is, and 2 for a wrong command line.
It remembers what it read in $XDG_CACHE_HOME/pants-flashinfer, by default under ~/.cache."""


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="pants-flashinfer",
        description=_DESCRIPTION,
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    _add_root(parser, default=None)
    commands = parser.add_subparsers(dest="command", required=True, metavar="<command>")

    def command(name: str, summary: str, formats: Sequence[str]) -> argparse.ArgumentParser:
        description = f"{summary.capitalize()}."
        own = commands.add_parser(name, help=summary, description=description, allow_abbrev=False)
        own.add_argument(
            "pins",
            nargs="*",
            metavar="<pin>",
            help="an address, such as //:flashinfer (default: every pin)",
        )
        _add_root(own, default=argparse.SUPPRESS)
        own.add_argument(
            "--format", choices=formats, default="text", help="how to print (default: text)"
        )
        own.add_argument(
            "--no-cache", action="store_true", help="read every file, and remember nothing"
        )
        return own

    check = command("check", "report every version that differs from the lock", ["text", "json"])
    check.add_argument(
        "--staged",
        action=argparse.BooleanOptionalAction,
        help="judge what is staged and no untracked file (the default in a commit hook)",
    )
    pin = command(
        "pin",
        "rewrite what differs from the lock, in all files or none",
        ["text", "json", "markdown"],
    )
    pin.add_argument("--dry-run", action="store_true", help="print the diff, and write nothing")
    instead = pin.add_mutually_exclusive_group().add_argument
    instead("--list", action="store_true", help="list every site, and write nothing")
    instead(
        "--why",
        metavar="<path>[:<line>]",
        help="say how each version there was read, and how to overrule that",
    )
    instead(
        "--keep",
        action="append",
        metavar="<glob>[@<version>]",
        help="record in the pin that what differs in these files is deliberate",
    )
    instead(
        "--to",
        metavar="<locked>",
        help="also lower what is newer than the lock. Any other version needs `pants pin --to`",
    )
    return parser.parse_args(arguments)


def _add_root(parser: argparse.ArgumentParser, default: object) -> None:
    parser.add_argument(
        "--root",
        metavar="<folder>",
        default=default,
        help="the folder of pants.toml, which paths count from (default: the nearest one above)",
    )
