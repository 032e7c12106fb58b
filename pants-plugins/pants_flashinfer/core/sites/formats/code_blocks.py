"""Code inside another file: a document's code block, or a notebook's cell."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import Text, Unreadable
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.formats import dockerfile, json_toml, line_files, python, yaml_file
from pants_flashinfer.core.sites.meaning import prose
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.meaning.shell import Trust, read_script
from pants_flashinfer.core.sites.statement import VERSION_KINDS, Statement, not_live
from pants_flashinfer.core.sites.syntax import comments
from pants_flashinfer.core.sites.syntax.excerpt import Excerpt

_READERS: dict[str, Callable[[Text, Names], Iterable[Statement]]] = {
    "toml": json_toml.read_toml,
    "json": json_toml.read_json,
    "yaml": yaml_file.read,
    "yml": yaml_file.read,
    "dockerfile": dockerfile.read,
    "docker": dockerfile.read,
    "python": python.read,
    "py": python.read,
    "requirements": line_files.read_requirements,
}
_NOT_CODE = regex(r"diff|patch|log|output|traceback|pycon|mermaid")
_PROMPT = regex(r"(?m)^[ \t]*(?:>+ |[!%](?=\w))")
_LOGICAL_LINE = regex(r"(?m)^(?:.*\\\n)*.*")
_AFTER_A_PROMPT = regex(r"\s*(?:\S*\$|>) ")
# How installers and loggers start their lines.
_PRINTED = regex(r"\s*(?:[A-Z][a-z]+ \w|[A-Z]{4,}[: ]\s*\S+ |\[?\d\d\d\d-\d\d)")
# A notebook runs these lines in a shell.
_MAGIC = regex(r"(?m)^[ \t]*[!%](?:.*\\\n)*.*")


def read(code: Excerpt, language: str, names: Names) -> Iterator[Statement]:
    """What the code states, placed in the file that it is part of."""
    text = code.text
    found = [not_live(comment, reasons.COMMENT) for comment in comments.find(text, comments.ANY)]
    if _NOT_CODE.match(language):
        found.append(not_live(text, reasons.OUTPUT))
    else:
        found += _statements(text, language, names)
    for each in found:
        placed = each._replace(
            text=code.in_file(each.text), clause=each.clause and code.in_file(each.clause)
        )
        # A version with an escape inside cannot be edited. It is left to be found as unclear.
        if each.kind not in VERSION_KINDS or placed.text.value == each.text.value:
            yield placed


def _statements(text: Text, language: str, names: Names) -> list[Statement]:
    found = []
    if language in ("python", "py"):
        for line in text.find(_MAGIC):
            found += read_script(line.blanked(_PROMPT), names)
        text = Text(_MAGIC.sub(lambda line: _as_no_op(line[0]), text.value), text.start)
    if language in _READERS:
        try:
            if read_here := list(_READERS[language](text, names)):
                return [*found, *read_here]
        except Unreadable:
            pass  # A fragment. What a shell would make of it is the best guess.
    output = list(_output(text))
    found += [not_live(line, reasons.OUTPUT) for line in output]
    return found + read_script(text.without(output).blanked(_PROMPT), names, Trust.EXAMPLE)


def _as_no_op(line: str) -> str:
    indent = len(line) - len(line.lstrip())
    return f"{line[:indent]}0".ljust(len(line))


def _output(text: Text) -> Iterator[Text]:
    """The lines of a terminal's transcript that nobody typed."""
    lines = [line for line in text.find(_LOGICAL_LINE) if line.value.strip()]
    if any(_AFTER_A_PROMPT.match(line.value) for line in lines) and "<<" not in text.value:
        yield from (line for line in lines if not _AFTER_A_PROMPT.match(line.value))
    elif any(_PRINTED.match(line.value) and prose.is_sentence(line.value) for line in lines):
        for line in lines:
            is_typed = re.search(r"\b(?:install|clone|checkout)\b|^\S+(?<!=)=[^=]", line.value)
            if prose.is_sentence(line.value) or not is_typed:
                yield line
