"""Finds the numbers in a text that could be a version, a range or a commit.

`re` finds plain text ten times faster than a class of characters, so it searches the text's shape.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from pants_flashinfer.core.base.lazy import once_per_file, regex
from pants_flashinfer.core.base.versions import SHORT_COMMIT

# In a shape, each digit is 0, each other hex digit is a, and `>`, `~` and `!` are `<`.
_SHAPE = bytes.maketrans(b"123456789bcdef>~!", b"000000000aaaaa<<<")
# Most numbers are passed over at once, by what follows their first digit.
_FIRST_DIGIT = rb"""0(?<!00)(?![^0a._"';, ](?<!a0[\s\S]))"""
# Each of these goes on from that digit.
_SEPARATED = rb"0{0,9}(?:(?P<dotted>\.0{1,9}\.0)|(?P<underscored>_0{1,9}_0))"
# With one dot it is a measurement, unless it is quoted, tagged, assigned or compared.
_ONE_DOT = rb"""(?:(?<=[=:?<^"'vV]0)|(?<=[=:?<] 0))0{0,9}\.0+"""
_HEX = rb"[0a]{6}(?P<commit>[0a]{18,})?|(?<=a0)[0a]{0,5}(?<=[0a]{7})"
# A range with no dot, which ends where a requirement in a string or a command can.
_AFTER_AN_OPERATOR = rb"(?<=[<= ]0)(?:(?<=<0)|(?<=< 0)|(?<=[<=]=0)|(?<=[<=]= 0))"
_RANGE = _AFTER_AN_OPERATOR + rb"""0{0,9}(?:["';]|,<|\.\*| \W)"""
_NUMBER = re.compile(b"%s(?:%s)" % (_FIRST_DIGIT, b"|".join([_SEPARATED, _ONE_DOT, _HEX, _RANGE])))
HAS_NUMBER = regex(r"\d\.\d")
_LOCAL_ADDRESSES = ("0.0.0.0", "127.0.0.1")
_COMMIT_OR_TAG = regex(r"v\d+\.\d|[0-9a-f]{7}")
# How far a name can be from a number that follows it.
LONGEST_LEAD = 70
_LONGEST_TAIL = 12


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
        if start - LONGEST_LEAD > end:
            parts.append("\n")
            end = start - LONGEST_LEAD
        parts.append(text[end : (end := max(end, number.end() + _LONGEST_TAIL))])
    return Numbers(dotted, commits, series, "".join(parts))


def has_a_version(text: str) -> bool:
    """Whether it has one with two dots or underscores, a tag, or a commit."""
    return any(
        not text.startswith(_LOCAL_ADDRESSES, number.start())
        if number.lastgroup
        else _COMMIT_OR_TAG.search(text, max(0, number.start() - SHORT_COMMIT), number.end())
        for number in _NUMBER.finditer(text.encode().translate(_SHAPE))
    )
