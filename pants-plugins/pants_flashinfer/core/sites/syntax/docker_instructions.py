"""Splits a Dockerfile into instructions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from pants_flashinfer.core.base.lazy import once_per_file, regex
from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites.syntax import shell_words

# Parser directives come before any other line, and their names may have any case.
DIRECTIVES = r"(?:[ \t]*#[ \t]*(?i:syntax|escape|check)[ \t]*=.*\n)*"
_BACKTICK_ESCAPES = regex(rf"{DIRECTIVES}#[ \t]*(?i:escape)[ \t]*=[ \t]*`")
_COMMENT_LINE = regex(r"(?m)^[ \t]*#.*")
_KEYWORD = r"(?m)^[ \t]*(?:(?i:ONBUILD)[ \t]+)?(?P<keyword>[A-Za-z]+)"
_HEREDOC = regex(shell_words.HEREDOC)


@once_per_file
def instructions(text: Text) -> Sequence[tuple[str, Text]]:
    """Each keyword with its arguments, joined as Docker joins them. Heredocs keep their lines."""
    escape = "`" if _BACKTICK_ESCAPES.match(text.value) else r"\\"
    continuation = re.compile(rf"{escape}[ \t]*\n\s*")
    pattern = re.compile(rf"{_KEYWORD}(?P<rest>(?:.*{escape}[ \t]*\n(?:[ \t]*\n)*)*.*)")
    text = text.blanked(_COMMENT_LINE)
    found, position = [], 0
    while instruction := pattern.search(text.value, position):
        keyword, start, position = instruction["keyword"].upper(), *instruction.span("rest")
        line = continuation.sub(lambda match: " " * len(match[0]), instruction["rest"])
        for heredoc in _HEREDOC.finditer(line if keyword in ("RUN", "COPY") else ""):
            _, position = shell_words.heredoc_body(text, position, heredoc["delimiter"])
        arguments = Text(line + text.value[start + len(line) : position], text.start + start)
        found.append((keyword, arguments))
    return found


def assignments(arguments: Text) -> Iterator[tuple[Text, Text | None]]:
    """The names and values of an ARG, an ENV or a LABEL."""
    for word in shell_words.words(arguments):
        name, equals, _ = word.value.partition("=")
        yield word.cut(0, len(name)), word.cut(len(name) + 1) if equals else None
