"""Finds, quickly and with no parser, the places in a file that could state a version.

Most files that name a package only call it. What has no lead is not parsed. Each pattern here
starts with plain text, because `re` finds that ten times faster than a class of characters.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from pants_flashinfer.core.base.lazy import once_per_file, regex
from pants_flashinfer.core.sites.meaning.names import (
    ESCAPED_SPACES,
    Names,
    Subject,
    downloads_with_variables,
)
from pants_flashinfer.core.sites.syntax.numbers import (
    HAS_NUMBER,
    LONGEST_LEAD,
    has_a_version,
    numbers,
)

# What may follow the package's name, in lower case.
VERSIONED = r"""(?:\[[\w,]*\])?["']?(?: ?[=:?]{1,3} ?["']?v?|[-@ ]v)(?=\d)"""
_RANGE = r"""(?:\[[\w,]*\])? ?(?:(?:[<>~!=]=|[<>]) ?[\d{]|==["']?[${%])"""
_TABLE = r""" ?= ?\{\s*["']"""
_BOUND = r"""["'\]]*\s*(?::\s*\w+\s*)?[=:,]\s*["'](?:[<>~=^v]*\d+\.\d|[0-9a-f]{7})"""
_REF = r"\S{0,200}(?:[@#]|/(?:archive|tags|download|tarball|zipball)/)(?:[0-9a-f]{7}|v\d+\.\d)"
_NO_ATTRIBUTE = r"(?!\.(?!git)[a-z_]+[ (),.:\n])"
_AFTER_NAME = (
    rf"{_NO_ATTRIBUTE}(?:[\w-]{{0,80}}(?:{_RANGE}|{_TABLE}|{_BOUND}|{VERSIONED}\d+\.\d)|{_REF})"
)
_WHAT_FOLLOWS = regex(
    rf"(?i)[\w-]{{0,80}}(?:(?P<range>{_RANGE})|(?P<table>{_TABLE})|(?P<bound>{_BOUND}))|{_REF}"
)
_WORD = regex(r"[\w-]*")
_FILE_NAME = regex(r"[\w.-]*")
# Each matches from an installer to the end of what it may be given.
_INSTALLERS = [
    regex(r"""install(?:\w*["']?[(=:,][^()]{0,200}|(?=[ \\]).{0,200})"""),
    # `_packages` and `"pip"`.
    regex(r"""p(?:ackages(?<=_packages)["']?|ip"(?<="pip"))[(=:,][^()]{0,200}"""),
    regex(r"clone\b(?<!_clone)(?!\().{0,200}"),
]
_IS_GIVEN_A_VERSION = regex(r"(?<![a-z])v?\d+\.\d|[0-9a-f]{7}|[<>=] ?\d")
_COMMENT_LINE = regex(r"[ \t]*(?:#|//) ")
# It opens a comment that has a script's requirements.
INLINE_METADATA = "# /// script"
_IS_ASSIGNED = regex(r"""[=:(,]\s*["']?v?\Z""")
_QUOTED_NUMBER = regex(r"""["']v?(?:\d+\.\d|[0-9a-f]{7})""")
_SHORT_COMMIT = regex(r"(?:=|: |checkout )(?=\d*[a-f])[0-9a-f]{7}")
_PIP = regex(r"pip.{0,9}\Z")
_REQUIRED_BY_VARIABLE = regex(r"""== ?["']?[${%]""")

_MOVES_OR_CHECKS_OUT = ("git ", "cd ", "pushd", "popd")
# How far a name can be from a version that only stands near it.
_NEAR = 400
_LONGEST_INSTALLER = 12
# With more, most files name one, and it is quicker to look for versions first than for names.
FEW_PACKAGES = 4


def near_a_version(text: str, packages: Sequence[Names], can_float: bool = True) -> list[Names]:
    """Those that are named near what could be a version or, with `can_float`, an install.

    The whole text is searched once for them all, and only excerpts for each one.
    """
    is_excerpt = len(packages) <= FEW_PACKAGES
    if is_excerpt:
        text = _around(
            text, sorted(at for names in packages for at in names.needle_positions(text))
        )
    installs = [each[0] for each in _installs(text)] if can_float else []
    surroundings = "\n".join([*installs, *_near_versions(text, is_excerpt)])
    excerpt = numbers(text).excerpt
    if not (surroundings or excerpt):
        return []
    return [
        names
        for names in perhaps_in(surroundings + excerpt, packages)
        if names.mentioned_in(surroundings) or named(excerpt, names)
    ]


def perhaps_in(text: str, packages: Iterable[Names]) -> Iterable[Names]:
    """All that `text` names, among some that it only seems to."""
    lower = text.lower()
    return {names: 0 for names in packages for needle in names.needles if needle in lower}


def _around(text: str, positions: Iterable[int]) -> str:
    """What is near these positions, which are in order."""
    parts, end = [], 0
    for position in positions:
        if position - _NEAR > end:
            parts.append("\n")
            end = position - _NEAR
        parts.append(text[end : (end := position + _NEAR)])
    return "".join(parts)


def _near_versions(text: str, is_excerpt: bool) -> list[str]:
    """All in which a mere mention of a package counts."""
    dotted, commits, _, excerpt = numbers(text)
    positions = [*dotted, *commits]
    # A variable in a requirement matters only if something can give it a version.
    if is_excerpt or positions or _QUOTED_NUMBER.search(excerpt):
        positions += (match.start() for match in _REQUIRED_BY_VARIABLE.finditer(text))
    parts = [_around(text, sorted(positions))] if positions else []
    parts += (
        excerpt[max(0, each.start() - LONGEST_LEAD) : each.end()]
        for each in _SHORT_COMMIT.finditer(excerpt)
    )
    if is_excerpt or any(_IS_ASSIGNED.search(text, max(0, at - LONGEST_LEAD), at) for at in dotted):
        parts += downloads_with_variables(text)
    return parts


def series_in(text: str, sought: Collection[str]) -> Iterable[str]:
    """Those of `sought` that a number in `text` may start with."""
    if len(sought) > FEW_PACKAGES:
        return numbers(text).series.intersection(sought)
    return (each for each in sought if f"{each}." in text or f"{each}_".replace(".", "_") in text)


@once_per_file
def named(text: str, names: Names) -> Sequence[tuple[int, int]]:
    """Each mention of the package that something like a version follows."""
    return list(names.mentions(text, _AFTER_NAME))


def stated(text: str, names: Names, can_float: bool = True) -> Iterator[int]:
    """Where each lead starts that a reader may take for a statement."""
    for start in _leads(text, names, can_float):
        if not _is_commented(text, start) or INLINE_METADATA in text:
            yield start


def _is_commented(text: str, position: int) -> bool:
    line = text[max(0, position - _NEAR) : position].rpartition("\n")
    return bool((line[1] or position <= _NEAR) and _COMMENT_LINE.match(line[2]))


def _leads(text: str, names: Names, can_float: bool) -> Iterator[int]:
    """Names with a version, installs, and commits near the package's repository."""
    for start, end in named(text, names):
        if after := _WHAT_FOLLOWS.match(text, end):
            word = _WORD.match(text, start - len(_word_before(text, start)))
            if _may_take(word[0] if word else "", after.lastgroup, names):
                yield start
    for each in _installs(text):
        if (can_float or _IS_GIVEN_A_VERSION.search(each[0])) and names.mentioned_in(each[0]):
            yield each.start()
    for start in numbers(text).commits if names.upstream else ():
        nearby = _around(text, [start]).lower()
        if re.search(rf"{re.escape(names.upstream.partition('/')[2])}(?![\w/-])", nearby):
            yield start


def _may_take(word: str, kind: str | None, names: Names) -> bool:
    """`num_requests > 0` is no range of `requests`."""
    if kind == "range":
        return bool(names.member(word))
    if kind == "table":
        return bool(names.role(word))
    return kind is None or names.subject(word) in (Subject.OURS, Subject.PERHAPS_OURS)


def has_any(text: str, names: Names, can_float: bool = True) -> bool:
    return next(stated(text, names, can_float), None) is not None


def has_a_key(text: str, names: Names) -> bool:
    """Whether a script or a configuration has a word that a version could belong to.

    There, the version can be any way off. `pull-requests` and `test_torch.py` are no such words.
    """
    if names.perhaps_local:
        return True
    for start, end in names.mentions(text):
        before, after = _word_before(text, start), _FILE_NAME.match(text, end, end + _NEAR)
        rest = text[start : after.end() if after else end].removesuffix(".git").rstrip(".-")
        # The letter before a name may be a flag's, as in `-DTORCH_VERSION`.
        words = [before + rest, rest] if before[-1:].isalpha() else [before + rest]
        is_key = any(names.role(word) or names.member(word) for word in words)
        if (is_key or HAS_NUMBER.search(rest)) and not _is_commented(text, start):
            return True
    return bool(names.upstream) and names.upstream.partition("/")[2] in text.lower()


def _word_before(text: str, position: int) -> str:
    if text.endswith(ESCAPED_SPACES, 0, position):
        return ""
    backwards = _WORD.match(text[max(0, position - LONGEST_LEAD) : position][::-1])
    return backwards[0][::-1] if backwards else ""


@once_per_file
def _installs(text: str) -> list[re.Match[str]]:
    return [
        match
        for installer in _INSTALLERS
        for match in installer.finditer(text)
        if not match[0].startswith(("install ", "installed", "installation", "installing"))
        or _PIP.search(text, max(0, match.start() - _LONGEST_INSTALLER), match.start())
    ]


def matters(text: str, names: Names) -> bool:
    """Whether a part of a file needs reading. Most parts are about something else."""
    return any(map(text.lower().__contains__, names.clues)) or is_of_note(text)


@once_per_file
def is_of_note(text: str) -> bool:
    """Whether a text that does not name the package may still bear on its version."""
    if any(map(text.__contains__, _MOVES_OR_CHECKS_OUT)):
        return True
    return has_a_version(text)
