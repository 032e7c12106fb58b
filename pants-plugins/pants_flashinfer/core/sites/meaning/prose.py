"""Tells words for people from words for programs."""

from __future__ import annotations

import re
from functools import lru_cache

from pants_flashinfer.core.base.lazy import regex

_PROSE_NAME = regex(
    r"(?i)(?:^|[_.-])(?:body|comments?|desc|description|docs?|doc_?string|epilog|err|error|"
    r"examples?|help|hint|label|message|msg|notes?|placeholder|prompt|reason|summary|text|"
    r"title|usage|warning)s?_*$"
)
# Commands and functions that only show their arguments to a person.
_SPEAKS = regex(
    r"echo|print(?:f|ln)?|puts|log|exit|\w*(?:Error|Exception|Warning)|(?:\w*[_.]|\b)"
    r"(?:log|debug|info|warn|warning|error|exception|critical|die|fail|usage|msg|print|note)"
    r"(?:_once|_rank0)?"
)
# English that no command line has.
_FUNCTION_WORDS = frozenset(
    {
        *("an", "the", "this", "that", "it", "you", "your", "we"),
        *("is", "are", "was", "were", "be", "has", "have", "must", "should", "can", "will"),
        *("to", "of", "or", "and", "with", "from", "on", "by", "at", "since", "than", "when"),
        *("not", "please", "needs", "requires", "required"),
    }
)
_STARTS_A_SENTENCE = regex(r"[A-Z][a-z]+[:,]?|[A-Z]+:|please|try|use|see|then|or|to")
# A call with a string, a spaced comparison, an import or a chain of commands.
_CODE = regex(r"""\w\(\\?["']| [=!]= |^(?:from \S+ )?import |^assert | && """)
_FEWEST_WORDS = 3
_LONGEST_NAME = 40
INSTALLER = regex(r"pip|uv|conda|mamba|poetry|pdm", re.I)


def is_prose_name(name: str) -> bool:
    """Whether a variable or a key of this name has words for people."""
    return bool(_PROSE_NAME.search(name[-_LONGEST_NAME:]))


@lru_cache(maxsize=1024)
def speaks(command: str) -> bool:
    """Whether a command or a function of this name only shows its arguments."""
    return bool(_SPEAKS.fullmatch(command[-_LONGEST_NAME:]))


def is_sentence(text: str) -> bool:
    """Whether `text` reads as English. An install command may be quoted inside it."""
    words = text.split()
    if len(words) < 2 or not words[0][0].isalpha() or "/" in words[0] or _CODE.search(text):
        return False
    if _STARTS_A_SENTENCE.fullmatch(words[0]) and not words[1].startswith("-"):
        return len(words) >= _FEWEST_WORDS
    lead = []
    for word in words:
        if word.startswith(("-", "&&", "|")) or INSTALLER.fullmatch(word) or word == "install":
            break
        lead.append(word.lower().strip(",.:;"))
    is_function = "_" in words[0] and "=" not in words[0]
    return len(lead) >= _FEWEST_WORDS and not is_function and not _FUNCTION_WORDS.isdisjoint(lead)
