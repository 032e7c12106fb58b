"""Dockerfiles: their instructions, and what each says about the version."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites.meaning import values
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.meaning.shell import LIVE_FILE, Shell
from pants_flashinfer.core.sites.statement import BESIDE_HASH, Statement
from pants_flashinfer.core.sites.syntax.shell_words import HEREDOC, heredoc_body, statements

_COMMENT_LINE = re.compile(r"(?m)^[ \t]*#.*")
_INSTRUCTION = re.compile(
    r"(?m)^[ \t]*(?:(?i:ONBUILD)[ \t]+)?(?P<keyword>[A-Za-z]+)"
    r"(?P<rest>(?:.*\\[ \t]*\n(?:[ \t]*\n)*)*.*)"
)
_CONTINUATION = re.compile(r"\\[ \t]*\n\s*")
_FLAGS = re.compile(r"\A(?:\s+--\S+)+")
_EXEC_FORM_PUNCTUATION = re.compile(r'\A\s*\[|\]\s*\Z|(?<=")\s*,')
_HEREDOC = re.compile(HEREDOC)


def instructions(text: Text) -> Iterator[tuple[str, Text]]:
    """Each keyword with its arguments, joined as Docker joins them. Heredocs keep their lines."""
    text = text.blanked(_COMMENT_LINE)
    position = 0
    while instruction := _INSTRUCTION.search(text.value, position):
        keyword, start, position = instruction["keyword"].upper(), *instruction.span("rest")
        line = _CONTINUATION.sub(lambda match: " " * len(match[0]), instruction["rest"])
        for heredoc in _HEREDOC.finditer(line if keyword in ("RUN", "COPY") else ""):
            _, position = heredoc_body(text, position, heredoc["delimiter"])
        yield keyword, Text(line + text.value[start + len(line) : position], text.start + start)


def words(arguments: Text) -> list[Text]:
    return [word for each in statements(arguments) for command in each for word in command.words]


def assignments(arguments: Text) -> Iterator[tuple[Text, Text | None]]:
    """The names and values of an ARG, an ENV or a LABEL."""
    for word in words(arguments):
        name, equals, _ = word.value.partition("=")
        yield word.cut(0, len(name)), word.cut(len(name) + 1) if equals else None


def read(text: Text, names: Names) -> Iterator[Statement]:
    shell = Shell(names)
    workdir = ""
    for keyword, arguments in instructions(text):
        if keyword in ("FROM", "WORKDIR"):
            workdir = arguments.value.strip() if keyword == "WORKDIR" else ""
        if keyword in ("RUN", "CMD", "ENTRYPOINT") and (
            "git" in arguments.value or names.mentioned_in(arguments.value)
        ):
            shell.checkouts.enter(workdir)
            yield from shell.read_as_one(_as_shell(arguments))
        elif not names.mentioned_in(arguments.value):
            continue
        elif keyword == "FROM":
            for base in words(arguments.blanked(_FLAGS))[:1]:
                yield from values.image(base, names)
        elif keyword in ("ARG", "ENV", "LABEL"):
            pairs = list(assignments(arguments))
            if keyword == "ENV" and len(pairs) == 2 and pairs[0][1] is None:
                pairs = [(pairs[0][0], words(arguments)[1])]
            for name, value in pairs:
                for hit in shell.assignment(name.unquoted().value, value) if value else ():
                    # A commit in a label records a build. It does not choose one.
                    yield hit.of_other_code() if keyword == "LABEL" else hit
        elif keyword in ("ADD", "COPY"):
            for command in next(statements(arguments)):
                if (
                    command.heredoc
                    and command.words
                    and LIVE_FILE.fullmatch(command.words[-1].value)
                ):
                    yield from shell.read(command.heredoc)
            for word in words(arguments):
                is_image = word.value.startswith("--from=") and ":" in word.value
                for hit in (values.image if is_image else values.url)(word, names):
                    yield hit.held(BESIDE_HASH) if "--checksum" in arguments.value else hit


def _as_shell(arguments: Text) -> Text:
    arguments = arguments.blanked(_FLAGS)
    if arguments.value.lstrip().startswith('["'):
        return arguments.blanked(_EXEC_FORM_PUNCTUATION)
    return arguments
