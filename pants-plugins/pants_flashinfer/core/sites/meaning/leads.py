"""Finds, quickly and with no parser, the places in a file that could state a version.

Most files that name a package only call it. What has no lead is not parsed. Each pattern here
starts with plain text, because `re` finds that ten times faster than a class of characters.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from pants_flashinfer.core.base.lazy import once_per_file, regex
from pants_flashinfer.core.sites.meaning.names import Names, Subject, downloads_with_variables

# What may follow the package's name, in lower case.
VERSIONED = r"""(?:\[[\w,]*\])?["']?(?: ?[=:?]{1,3} ?["']?v?|[-@ ]v)(?=\d)"""
_RANGE = r"""(?:\[[\w,]*\])? ?(?:(?:[<>~!=]=|[<>]) ?[\d{]|==["']?[${%])"""
_TABLE = r""" ?= ?\{\s*["']"""
_BOUND = r"""["'\]]*\s*(?::\s*\w+\s*)?[=:,]\s*["'](?:[<>~=^v]*\d+\.\d|[0-9a-f]{7})"""
_REF = r"\S{0,200}[@/](?:[0-9a-f]{7}|v\d+\.\d)"
_NO_ATTRIBUTE = r"(?!\.(?!git)[a-z_]+[ (),.:\n])"
_AFTER_NAME = (
    rf"{_NO_ATTRIBUTE}(?:[\w-]{{0,80}}(?:{_RANGE}|{_TABLE}|{_BOUND}|{VERSIONED}\d+\.\d)|{_REF})"
)
_WHAT_FOLLOWS = regex(
    rf"(?i)[\w-]{{0,80}}(?:(?P<range>{_RANGE})|(?P<table>{_TABLE})|(?P<bound>{_BOUND}))|{_REF}"
)
_WORD = regex(r"[\w-]*")
# Each matches from an installer to the end of what it may be given.
_INSTALLERS = {
    "install": regex(r"""install(?:\w*["']?[(=:,][^()]{0,200}|(?=[ \\]).{0,200})"""),
    "_packages": regex(r"""_packages["']?[(=:,][^()]{0,200}"""),
    '"pip"': regex(r""""pip"[(=:,][^()]{0,200}"""),
    "clone": regex(r"clone\b(?!\().{0,200}"),
}
_PIP = regex(r"pip.{0,9}\Z")
_REQUIRED_BY_VARIABLE = regex(r"""== ?["']?[${%]""")

# In a text's shape, each digit is 0, each other hex digit is a, and `>`, `~` and `!` are `<`.
_SHAPE = bytes.maketrans(b"123456789bcdef>~!", b"000000000aaaaa<<<")
# Each of these goes on from a number's first digit.
_DOTTED = rb"0{0,9}\.0{1,9}(?P<dotted>\.0)?"
_UNDERSCORED = rb"0{0,9}(?P<underscored>_0{1,9}_0)"
# A range with no dot, which ends where a requirement in a string or a command can.
_AFTER_AN_OPERATOR = (
    rb"""(?:(?<=<0)|(?<=< 0)|(?<=[<=]=0)|(?<=[<=]= 0))0{0,9}(?:["';]|,<|\.\*| \W)"""
)
_HEX = rb"(?P<commit>[0a]{24,})|[0a]{6}|(?<=a0)[0a]{0,5}(?<=[0a]{7})"
_NUMBER = re.compile(b"0(?:%s)" % b"|".join([_DOTTED, _UNDERSCORED, _AFTER_AN_OPERATOR, _HEX]))
_LOCAL_ADDRESSES = ("0.0.0.0", "127.0.0.1")
_COMMIT_OR_TAG = regex(r"v\d+\.\d|[0-9a-f]{7}")
_MOVES_OR_CHECKS_OUT = ("git ", "cd ", "pushd", "popd")
# How far a name can be from a number that follows it, and from one that only stands near it.
_LONGEST_LEAD, _LONGEST_TAIL = 100, 12
_NEAR = 400
# With more, most files name one, and it is quicker to look for versions first than for names.
FEW_PACKAGES = 4


class Numbers(NamedTuple):
    # Where each starts that has two dots or more. One with a single dot is too common to follow,
    # except right after the package's name.
    dotted: Sequence[int]
    # Where each long run of hex digits is.
    commits: Sequence[int]
    # How the dotted ones start, and any that is spelled with underscores, as `0.6` for `0_6_4`.
    series: set[str]
    # The text that leads up to each number that could be a version, a range or a commit.
    excerpt: str


@once_per_file
def numbers(text: str) -> Numbers:
    dotted, commits, series, parts, end = [], [], set(), [], 0
    for number in _NUMBER.finditer(text.encode().translate(_SHAPE)):
        start = number.start()
        if number.lastgroup == "commit":
            commits.append(start)
        elif number.lastgroup and not text.startswith(_LOCAL_ADDRESSES, start):
            if number.lastgroup == "dotted":
                dotted.append(start)
            series.add(text[start : number.end() - 2].replace("_", "."))
        if start - _LONGEST_LEAD > end:
            parts.append("\n")
            end = start - _LONGEST_LEAD
        parts.append(text[end : (end := max(end, number.end() + _LONGEST_TAIL))])
    return Numbers(dotted, commits, series, "".join(parts))


def near_a_version(text: str, packages: Sequence[Names]) -> list[Names]:
    """Those that are named near anything that could be a version or an install.

    The whole text is searched once for them all, and only excerpts for each one.
    """
    is_excerpt = len(packages) <= FEW_PACKAGES
    if is_excerpt:
        text = _around(
            text, sorted(at for names in packages for at in names.needle_positions(text))
        )
    surroundings, excerpt = _surroundings(text, is_excerpt), numbers(text).excerpt
    is_in_either = (surroundings + excerpt).lower().__contains__
    return [
        names
        for names in packages
        if any(map(is_in_either, names.needles))
        and (names.mentioned_in(surroundings) or named(excerpt, names))
    ]


def _around(text: str, positions: Iterable[int]) -> str:
    """What is near these positions, which are in order."""
    parts, end = [], 0
    for position in positions:
        if position - _NEAR > end:
            parts.append("\n")
            end = position - _NEAR
        parts.append(text[end : (end := position + _NEAR)])
    return "".join(parts)


def _surroundings(text: str, is_excerpt: bool) -> str:
    """All in which a mere mention of a package counts."""
    dotted = numbers(text).dotted
    variables = (match.start() for match in _REQUIRED_BY_VARIABLE.finditer(text))
    parts = [
        _around(text, sorted([*dotted, *numbers(text).commits, *variables])),
        *(each[0] for each in _installs(text)),
    ]
    return "\n".join([*parts, *(downloads_with_variables(text) if dotted or is_excerpt else ())])


def series_in(text: str, sought: Collection[str]) -> Iterable[str]:
    """Those of `sought` that a number in `text` may start with."""
    if len(sought) > FEW_PACKAGES:
        return numbers(text).series.intersection(sought)
    return (each for each in sought if f"{each}." in text or f"{each}_".replace(".", "_") in text)


@once_per_file
def named(text: str, names: Names) -> Sequence[tuple[int, int]]:
    """Each mention of the package that something like a version follows."""
    return list(names.mentions(text, _AFTER_NAME))


def stated(text: str, names: Names) -> Iterator[int]:
    """Where each of those starts that a reader may take for a statement.

    So does each install, and each commit near the package's repository.
    """
    for start, end in named(text, names):
        if after := _WHAT_FOLLOWS.match(text, end):
            before = _WORD.match(text[max(0, start - _LONGEST_LEAD) : start][::-1])
            word = _WORD.match(text, start - len(before[0] if before else ""))
            if _may_take(word[0] if word else "", after.lastgroup, names):
                yield start
    yield from (each.start() for each in _installs(text) if names.mentioned_in(each[0]))
    for start in numbers(text).commits if names.upstream else ():
        if names.upstream.partition("/")[2] in _around(text, [start]).lower():
            yield start


def _may_take(word: str, kind: str | None, names: Names) -> bool:
    """`num_requests > 0` is no range of `requests`."""
    if kind == "range":
        return bool(names.member(word))
    if kind == "table":
        return bool(names.role(word))
    return kind is None or names.subject(word) in (Subject.OURS, Subject.PERHAPS_OURS)


def has_any(text: str, names: Names) -> bool:
    return next(stated(text, names), None) is not None


@once_per_file
def _installs(text: str) -> list[re.Match[str]]:
    return [
        match
        for word, installer in _INSTALLERS.items()
        if word in text
        for match in installer.finditer(text)
        if not match[0].startswith(("install ", "installed", "installation", "installing"))
        or _PIP.search(text, max(0, match.start() - _LONGEST_TAIL), match.start())
    ]


@once_per_file
def is_of_note(text: str) -> bool:
    """Whether a text that does not name the package may still bear on its version."""
    if any(map(text.__contains__, _MOVES_OR_CHECKS_OUT)):
        return True
    return any(
        not text.startswith(_LOCAL_ADDRESSES, number.start())
        if number.lastgroup
        else _COMMIT_OR_TAG.search(text, max(0, number.start() - 6), number.end() + 2)
        for number in _NUMBER.finditer(text.encode().translate(_SHAPE))
    )
