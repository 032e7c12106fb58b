"""The options of the `pin` goal."""

from __future__ import annotations

from enum import Enum

from pants.engine.goal import GoalSubsystem
from pants.option.option_types import BoolOption, EnumOption, StrListOption, StrOption
from pants.util.strutil import help_text


class Format(Enum):
    text = "text"
    json = "json"
    markdown = "markdown"


class PinSubsystem(GoalSubsystem):
    name = "pin"
    help = help_text(
        """
        Make every statement of a pinned version agree with the lockfile.

        With no targets it covers every pin. It writes all of its files or none, then reports what
        `check` would still find, and exits as `check` would.
        """
    )

    to = StrOption(
        default=None,
        metavar="<version>",
        help=help_text(
            """
            First edit the constraint to this version, commit or git URL, and relock. `latest` is
            the newest release that would pass, and never an older one.
            """
        ),
    )
    also = StrListOption(
        metavar="<name>[==<version>]",
        help=help_text(
            """
            Move another package in the same bump, with all its sites, whether or not it has a pin.
            With no version, it moves as little as resolves.
            """
        ),
    )
    init = BoolOption(
        default=False,
        help="Adopt this repository: write a pin at the version that it states.",
    )
    package = StrOption(
        default=None, metavar="<name>", help="With `--init`, adopt this package and not FlashInfer."
    )
    keep = StrListOption(
        metavar="<glob>",
        help=help_text(
            """
            Record in the pin's `keep` that the versions which differ in these files are deliberate.
            `<glob>@<version>` keeps that version alone.
            """
        ),
    )
    why = StrOption(
        default=None,
        metavar="<path>[:<line>]",
        help="Say how each version there was read, by which rule, and how to overrule that.",
    )
    outdated = BoolOption(
        default=False, help="Say what is newer and what stands in its way, and write nothing."
    )
    dry_run = BoolOption(default=False, help="Print the diff, and write nothing.")
    list = BoolOption(default=False, help="List every site, and write nothing.")
    format = EnumOption(
        default=Format.text, help="How to print. `markdown` is the text of a pull request."
    )


class TrailingOptions:
    """Pants takes a flag that follows a target's address for a global one."""

    also = StrListOption(
        metavar="<name>[==<version>]",
        advanced=True,
        help="The same as `[pin].also`, as in `pin --to=2.10.0 //:torch --also=torchvision`.",
    )
