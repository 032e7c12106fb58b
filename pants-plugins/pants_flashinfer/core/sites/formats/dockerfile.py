"""What each instruction of a Dockerfile says about the version."""

from __future__ import annotations

from collections.abc import Iterator

from pants_flashinfer.core.base.lazy import once_per_file, regex
from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.meaning import leads, values
from pants_flashinfer.core.sites.meaning.checkouts import joined
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.meaning.shell import LIVE_FILE, Shell
from pants_flashinfer.core.sites.statement import Statement, cleared
from pants_flashinfer.core.sites.syntax import shell_words
from pants_flashinfer.core.sites.syntax.docker_instructions import assignments, instructions

_FLAGS = regex(r"\A(?:\s+--\S+)+")
_EXEC_FORM_PUNCTUATION = regex(r'\A\s*\[|\]\s*\Z|(?<=")\s*,')


class _Stage:
    """A stage starts with the folder and the clones of the stage that it is built on."""

    def __init__(self, base: _Stage | None = None) -> None:
        self.workdir: str = base.workdir if base else "/"
        self.clones: dict[str, str] = dict(base.clones) if base else {}


def read(text: Text, names: Names) -> Iterator[Statement]:
    shell = Shell(names)
    stage, stages = _Stage(), dict[str, _Stage]()
    for keyword, arguments in instructions(text):
        if keyword == "FROM":
            words = shell_words.words(arguments.blanked(_FLAGS)) or [Text("")]
            stage = _Stage(stages.get(words[0].value.lower()))
            stages[words[-1].value.lower()] = stage
            yield from values.image(words[0], names)
        elif keyword == "WORKDIR":
            stage.workdir = joined(stage.workdir, arguments.value)
        elif keyword in ("RUN", "CMD", "ENTRYPOINT"):
            shell.checkouts.folder, shell.checkouts.clones = stage.workdir, stage.clones
            yield from shell.read(_as_shell(arguments))
        elif keyword in ("ARG", "ENV", "LABEL") and leads.matters(arguments.value, names):
            yield from _variables(keyword, arguments, shell)
        elif keyword in ("ADD", "COPY") and names.mentioned_in(arguments.value):
            yield from _copies(arguments, shell, names)
    yield from shell.checkouts.floating()


def _variables(keyword: str, arguments: Text, shell: Shell) -> Iterator[Statement]:
    pairs = list(assignments(arguments))
    if keyword == "ENV" and len(pairs) == 2 and pairs[0][1] is None:
        pairs = [(pairs[0][0], shell_words.words(arguments)[1])]  # The old form, `ENV NAME value`.
    for name, value in pairs:
        if value is None:
            continue
        if keyword == "LABEL" and name.unquoted().value == "version":
            yield cleared(value, reasons.ANOTHER_THING.about("the image itself"))
        for each in shell.assignment(name.unquoted().value, value):
            # A commit in a label records a build. It does not choose one.
            yield each.of_other_code() if keyword == "LABEL" else each


def _copies(arguments: Text, shell: Shell, names: Names) -> Iterator[Statement]:
    command = shell_words.commands(arguments)[0]
    if command.heredoc and command.words and LIVE_FILE.fullmatch(command.words[-1].value):
        yield from shell.read(command.heredoc)
    for word in command.words:
        is_image = word.value.startswith("--from=") and ":" in word.value
        yield from values.image(word, names) if is_image else values.url(word, names)


@once_per_file
def _as_shell(arguments: Text) -> Text:
    arguments = arguments.blanked(_FLAGS)
    if arguments.value.lstrip().startswith('["'):
        return arguments.blanked(_EXEC_FORM_PUNCTUATION)
    return arguments
