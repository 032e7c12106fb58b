"""Splits shell text into statements, commands and words, without running or expanding it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from pants_flashinfer.core.base.source import Text

HEREDOC = r"(?<!<)<<-?[ \t]*\\?(?P<quote>['\"]?)(?P<delimiter>[A-Za-z_]\w*)(?P=quote)"
_TOKEN = re.compile(
    rf"""
      (?P<skip>[ \t]+ | \\[ \t]*\n | \#.*)
    | (?P<heredoc>{HEREDOC})
    | (?P<redirect>(?:\d|&)?>>?&?)
    | (?P<operator>&& | \|\| | [;|&()`\n])
    | (?P<word>(?:
          [^\s;|&()<>`\\'"$]+
        | '[^']*'
        | "[^"\\]*(?:\\[\s\S][^"\\]*)*"
        | \$\{{\{{[^\n}}]{{0,200}}\}}\}}
        | \$\{{[^\n}}]{{0,200}}\}}
        | \$\(\w+\)
        | \\\S
        | ['"$]
      )+)
    """,
    re.VERBOSE,
)
_KEYWORDS = {"if", "then", "else", "elif", "do", "while", "until", "{", "!", "time", "$", "%"}


@dataclass
class Command:
    words: list[Text] = field(default_factory=list)
    # The file that its output goes to.
    output: str = ""
    heredoc: Text | None = None
    # The operator that follows it.
    then: str = ""

    @property
    def text(self) -> str:
        return " ".join(word.value for word in self.words)


def heredoc_body(text: Text, start: int, delimiter: str) -> tuple[Text | None, int]:
    """The body that begins at `start`, and where the line of its delimiter ends."""
    ends = _lone_words(text.value).get(delimiter, [])
    index = bisect_left(ends, (start, 0))
    if index == len(ends):
        return None, start  # It was a shift, as in `$((1<<n))`.
    return text.cut(start, ends[index][0]), ends[index][1]


@lru_cache(maxsize=16)
def _lone_words(text: str) -> dict[str, list[tuple[int, int]]]:
    spans: dict[str, list[tuple[int, int]]] = {}
    for line in re.finditer(r"(?m)^[ \t]*(\w+)[ \t]*$", text):
        spans.setdefault(line[1], []).append(line.span())
    return spans


def statements(text: Text) -> Iterator[list[Command]]:
    """The commands of each logical line."""
    commands = [Command()]
    pending: list[tuple[Command, str]] = []
    redirecting = False
    position = 0
    while token := _TOKEN.search(text.value, position):
        position = token.end()
        command = commands[-1]
        if token.lastgroup == "word":
            if redirecting:
                command.output = command.output or token[0].strip("'\"")
            elif command.words or token[0] not in _KEYWORDS:
                command.words.append(text.group(token))
            redirecting = False
        elif token.lastgroup == "redirect":
            redirecting = True
        elif token.lastgroup == "heredoc":
            pending.append((command, token["delimiter"]))
        elif token.lastgroup == "operator":
            redirecting = False
            command.then = token[0]
            if token[0] != "\n":
                commands.append(Command())
                continue
            for owner, delimiter in pending:
                owner.heredoc, position = heredoc_body(text, position, delimiter)
            pending = []
            if command.words or len(commands) < 2 or commands[-2].then not in ("&&", "||", "|"):
                yield commands
                commands = [Command()]
    yield commands
