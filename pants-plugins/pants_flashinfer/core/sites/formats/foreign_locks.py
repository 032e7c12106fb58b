"""Other tools' lockfiles, which only those tools may change."""

from __future__ import annotations

from collections.abc import Iterator

from pants_flashinfer.core.base.lazy import all_matches, regex
from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.base.versions import VERSION
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.statement import Kind, Statement, cleared

# What relocks each, with `{}` for the package.
_COMMANDS = {
    "poetry.lock": "poetry update --lock {}",
    "uv.lock": "uv lock --upgrade-package {}",
    "pdm.lock": "pdm update {}",
    "pipfile.lock": "pipenv upgrade {}",
    "pixi.lock": "pixi update {}",
    "conda-lock.yml": "conda-lock lock --update {}",
    "pylock.toml": "pip lock",
}
_LOCK_NAME = regex(r".*\.lock|.*-lock\.(?:json|ya?ml)|pylock\..*toml")
_NAME = r"(?P<name>[\w.-]{1,100})"
_VERSION = rf"(?P<version>{VERSION})"
_ENTRIES = [
    regex(rf"""\bname ?[=:] "?{_NAME}"?\s{{1,20}}version ?[=:] ["']?{_VERSION}"""),
    # Pipenv's.
    regex(rf'"{_NAME}": \{{[^{{}}]*?"version": "=={_VERSION}'),
    # Compiled requirements.
    regex(rf"(?m)^{_NAME}(?:\[[\w, -]*\])? ?(?:===? ?|@ \S*?[/@]v?){_VERSION}"),
]
_HEADER = regex(r"\A(?:\s*#.*\n){1,20}")
_TOOL = r"pip-compile|uv|pdm|rye|poetry|pipenv|hatch-pip-compile|pip-compile-multi"
_GENERATED = regex(rf"(?i)generated (?:by|via|with|using) `?(?P<tool>{_TOOL})\b(?!-)")
_COMMAND_IN_HEADER = regex(r"(?m)^#.*(?:command|run):\n(?:#\n)?# +(\S.*)")
# Both pip-compile and uv write this under each requirement, with or without a header.
_ANNOTATED = regex(r"(?m)^[\w.\[\],-]+==\S+.*\n(?: +--hash.*\n)* {4}# via\b")


def is_lock(file_name: str, text: str) -> bool:
    return bool(_LOCK_NAME.fullmatch(file_name)) or _is_compiled(text)


def _is_compiled(text: str) -> bool:
    header = _HEADER.match(text)
    if header and _GENERATED.search(header[0]):
        return True
    return "# via" in text and "```" not in text and bool(_ANNOTATED.search(text))


def read(text: Text, names: Names, file_name: str) -> Iterator[Statement]:
    for pattern in _ENTRIES:
        for entry in all_matches(pattern, text.value):
            if member := names.member(entry["name"]):
                yield Statement(
                    text.group(entry, "version"),
                    reasons.LOCKED_ELSEWHERE,
                    Kind.FOREIGN,
                    member=member,
                    command=_command(file_name, text.value, member),
                )
    yield cleared(text, reasons.ANOTHER_THING.about("an entry in another tool's lock"))


def _command(file_name: str, text: str, member: str) -> str:
    if file_name in _COMMANDS:
        return _COMMANDS[file_name].format(member)
    header = _HEADER.match(text)
    command = _COMMAND_IN_HEADER.search(header[0]) if header else None
    return command[1].strip() if command else ""
