"""Finds, quickly and with no parser, the places in a file that could state a version.

Most files that name a package only call it. What has no lead is not parsed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from pants_flashinfer.core.base.lazy import once_per_file, regex
from pants_flashinfer.core.sites.meaning.names import Names

# After the package's name, in lower case: a range or a table, a commit, or a value that is bound.
_COMPARED = r"(?:\[[\w,]*\])? ?[<>~!=]=? ?[\d{]"
_BOUND = r"""["'\]]*\s*(?::\s*\w+\s*)?[=:,]\s*["'](?:[<>~=^v]*\d+\.\d|[0-9a-f]{7})"""
VERSIONED = r"""(?:\[[\w,]*\])?["']?(?: ?[=:?]{1,3} ?["']?v?|[-@ ]v)(?=\d)"""
_AFTER_NAME = (
    rf"(?!\.(?!git)[a-z_]+[ (),.:\n])"
    rf"(?:[\w-]{{0,80}}(?:{_COMPARED}|{_BOUND}|{VERSIONED}\d+\.\d)|\S{{0,200}}[@/][0-9a-f]{{7}})"
)
# Each matches from an installer to the end of what it may be given.
_INSTALLERS = [
    regex(r"""install(?:\w*["']?[(=:,][^()]{0,200}|.{0,200})"""),
    regex(r"""_packages["']?[(=:,][^()]{0,200}"""),
    regex(r""""pip"[(=:,][^()]{0,200}"""),
    regex(r"clone\b(?!\().{0,200}"),
]
_PIP = regex(r"pip.{0,9}\Z")
# A number with one dot is too common to follow, except right after the package's name.
_TWO_DOTS = regex(r"\.\d{1,9}\.\d")
_LOCAL_ADDRESSES = ("0.0.0.0", "127.0.0.1")
_DIGITS = "0123456789"
_LONGEST_NUMBER = 10


@once_per_file
def dotted_numbers(text: str) -> Sequence[int]:
    """Where each number with two dots or more starts."""
    starts = []
    for dots in _TWO_DOTS.finditer(text):
        lead = text[max(0, dots.start() - _LONGEST_NUMBER) : dots.start()]
        start = dots.start() - len(lead) + len(lead.rstrip(_DIGITS))
        if start < dots.start() and not text.startswith(_LOCAL_ADDRESSES, start):
            starts.append(start)
    return starts


@once_per_file
def named(text: str, names: Names) -> Sequence[tuple[int, int]]:
    """Each mention of the package that something like a version follows."""
    return list(names.mentions(text, _AFTER_NAME))


def has_any(text: str, names: Names) -> bool:
    return bool(named(text, names)) or next(installed(text, names), None) is not None


def installed(text: str, names: Names) -> Iterator[int]:
    """Where each command or call starts that may install the package."""
    return (each.start() for each in _installs(text) if names.mentioned_in(each[0]))


@once_per_file
def _installs(text: str) -> list[re.Match[str]]:
    return [
        match
        for installer in _INSTALLERS
        for match in installer.finditer(text)
        if not match[0].startswith(("install ", "installed", "installation", "installing"))
        or _PIP.search(text, max(0, match.start() - 12), match.start())
    ]
